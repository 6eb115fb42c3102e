"""The tables of an Importances, written by hand."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treeviz
from treeviz.compute import Importances, Measure

RISES = pd.DataFrame({"oob": [2.0, 1.0]}, ["a", "b"])
METHODS = pd.DataFrame({"chosen": True, "metric": "brier", "baseline": 4.0}, ["oob"])
LABELS = st.integers(-9, 9) | st.text("ab", max_size=2) | st.tuples(st.integers(0, 3), st.text("ab", max_size=1))


def written(**tables):
    return Importances({"importances": RISES, "methods": METHODS} | tables, Measure("oob"))


def test_two_tables_are_enough_to_draw():
    result = written()
    assert (result.baseline, result.repeats, result.groups, result.raw_impurity) == (4.0, {}, {}, None)
    assert [bar.get_width() for bar in treeviz.plot_importances(result).patches] == [0.5, 0.25]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"importances": RISES.set_axis(["a", "a"])}, "repeats a label"),
        ({"importances": RISES.add_suffix("s")}, "lacks the column 'oob'"),
        ({"methods": METHODS.assign(chosen=False)}, "no chosen method"),
        ({"methods": METHODS.assign(metric="mse")}, "'squared_error'"),
        ({"methods": METHODS.set_axis(["mdi"])}, "'impurity'"),
        ({"margins": RISES}, "lacks the column 'oob_clear'"),
    ],
)
def test_tables_that_do_not_fit_together_are_refused(tables, message):
    with pytest.raises(ValueError, match=message):
        written(**tables)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.dictionaries(LABELS, st.lists(LABELS, min_size=1, max_size=3), min_size=1, max_size=3))
def test_groups_of_any_labels_survive_a_save(tmp_path_factory, groups):
    names = pd.Index([name for name, members in groups.items() for _ in members], tupleize_cols=False)
    table = pd.DataFrame({"feature": [each for members in groups.values() for each in members]}, names)
    path = tmp_path_factory.mktemp("groups") / "result"
    written(groups=table).save(path)
    assert treeviz.load(path).groups == groups
    assert treeviz.load(path).agrees_with("groups", groups)
