"""The tables of a PartialDependence: what they hold, what its constructor refuses, and selecting a target."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute
from treeviz.results.dependence import Grid, grid_index
from treeviz.results.measure import Measure, Target
from treeviz.results.result import with_targets

X = pd.DataFrame({"a": np.arange(40.0), "b": np.arange(40) % 3})
Y = X["a"] ** 2 * (1 + X["b"])
MODEL = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, Y)
COLUMNS = ["average", "lower", "upper", "count", "weight"]


def test_actual_means_come_with_students_intervals():
    table = compute.pdp(MODEL, X, "a", y=Y, method="marginal", grid_resolution=4).tables["average"]
    bins = Y.to_numpy().reshape(4, 10)
    expected = stats.t.interval(0.95, 9, bins.mean(axis=1), stats.sem(bins, axis=1))
    assert_allclose(table[["observed_lower", "observed_upper"]].T, expected)
    assert_allclose(table["bin_end"], [9, 19, 29, np.nan])


def test_the_steps_hold_the_models_own_predictions_and_their_band():
    result = compute.pdp(MODEL, X, "a")
    steps = result.tables["steps"].query("is_point")
    curves = np.column_stack([MODEL.predict(X.assign(a=value)) for value in steps.index])
    assert_allclose(result.tables["curves"][steps["cell"]], curves)
    assert_allclose(steps[["average", "lower", "upper"]].T, [curves.mean(axis=0), *np.quantile(curves, [0.1, 0.9], 0)])


def test_without_its_data_a_result_draws_what_needs_no_rows():
    curve, pair = (compute.pdp(MODEL, X, feature, y=Y).without_data() for feature in ("a", ("a", "b")))
    assert curve.tables["average"]["observed"].isna().all()  # each would be one row's y
    ax = tv.plot_pdp(curve, ax=Figure().subplots())
    assert ax.lines
    assert not ax.collections
    with pytest.raises(ValueError, match=r"rug= needs .* save\(data=False\)"):
        tv.plot_pdp(curve, rug=True, ax=Figure().subplots())
    figure = tv.plot_pdp(pair, ax=Figure().subplots()).figure
    assert any("not marked" in text.get_text() for text in figure.findobj(lambda each: hasattr(each, "get_text")))


@pytest.mark.parametrize(
    ("index", "kinds", "more", "message"),
    [
        ([2, 1], ["numeric"], {}, "rising numbers"),
        (["p", "q"], ["numeric"], {}, "rising numbers"),
        ([1, 2], ["text"], {}, "'categorical'"),
        ([1, 2], ["numeric", "numeric"], {}, "a line for each"),
        (pd.MultiIndex.from_tuples([(1, 1), (2, 2)]), ["numeric", "numeric"], {}, "each value or pair"),
        ([1, 2], ["numeric"], {"curves": pd.DataFrame([[1.0, 2.0]])}, "column 'cell'"),
        ([1, 2], ["numeric"], {"sample": pd.DataFrame({"value": [1], "weight": [1]})}, "'totals'"),
    ],
)
def test_tables_that_do_not_fit_together_are_refused(index, kinds, more, message):
    tables = {"average": pd.DataFrame(1.0, index, COLUMNS), "features": pd.DataFrame({"kind": kinds})}
    with pytest.raises(ValueError, match=message):
        compute.PartialDependence(tables | more, Measure("pdp"))


LABELS = st.integers(2, 2**60) | st.text("ab", max_size=2) | st.tuples(st.integers(0, 2), st.just("x"))
GRIDS = st.tuples(st.lists(LABELS, min_size=1, max_size=4, unique=True), st.booleans())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(GRIDS, min_size=1, max_size=2), st.integers(0, 2))
def test_a_selected_target_keeps_its_numbers_and_every_label(specs, chosen):
    grids = [
        Grid(name=name, points=pd.Index(labels, tupleize_cols=False), has_missing=has_missing, is_categorical=True)
        for name, (labels, has_missing) in enumerate(specs)
    ]
    targets = [Target(key) for key in range(3)]
    index = with_targets(grid_index(grids, as_levels=True), targets)
    numbers = np.arange(len(index))
    tables = {
        "average": pd.DataFrame(dict.fromkeys(COLUMNS, numbers), index),
        "features": pd.DataFrame({"kind": ["categorical"] * len(grids)}),
    }
    selected = compute.PartialDependence(tables, Measure("pdp", targets)).select(target=chosen)
    assert list(selected.to_frame()["average"]) == list(numbers.reshape(3, -1)[chosen])
    assert [(list(grid.points), grid.has_missing) for grid in selected.grids] == specs
