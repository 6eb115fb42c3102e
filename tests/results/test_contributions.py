"""Contributions from elsewhere, to shap and back, and their parts."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from contribution_pictures import X, classifier, clouds, levels, one_line, plot, regressor, row_labels
from drawing import pixels
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier

from treeviz import compute

from_values = compute.Contributions.from_values
VALUES = pd.DataFrame({"a": [2.0, -1.0, 0.5], "b": [-0.5, 0.5, 1.0]}, list("pqr"))
DATA = pd.DataFrame({"a": [1, 2, 3], "b": list("xyx")}, list("pqr"))
NUMBERS = X[["age", "debt", "noise"]]


@pytest.fixture
def shap():
    return pytest.importorskip("shap")


def test_labels_come_from_whichever_table_has_them():
    for values, data in [(VALUES, DATA.to_numpy()), (VALUES.to_numpy(), DATA), (VALUES, DATA[["b", "a"]].assign(c=0))]:
        result = from_values(values, base=10, data=data)
        pd.testing.assert_frame_equal(result.to_frame(), VALUES)
        pd.testing.assert_frame_equal(result.tables["data"], DATA)
        assert_allclose(result.prediction, [11.5, 9.5, 11.5])


def test_several_classes_come_as_an_array_a_list_or_a_dict():
    expected = from_values({"no": -VALUES, "yes": VALUES}, {"yes": 0.3, "no": 0.7})
    assert_allclose(expected.select(target="yes").prediction, 0.3 + VALUES.sum(axis=1))
    for values in (np.dstack([-VALUES, VALUES]), [-VALUES, VALUES]):
        result = from_values(values, [[0.7, 0.3]] * 3, DATA, classes=["no", "yes"])
        pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame())
        assert_allclose(result.base, expected.base)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": None}, "pass base="),
        ({"base": [1, 2]}, "one number, or one per row"),
        ({"base": pd.Series([1, 2, 3], list("rqp"))}, "base has another index"),
        ({"data": DATA[:2]}, r"data has the shape \(2, 2\)"),
        ({"data": DATA[::-1]}, "another index"),
        ({"values": VALUES.reset_index(drop=True), "data": DATA.reset_index(drop=True)[::-1]}, "another index"),
        ({"data": DATA[["a"]]}, "lacks the columns 'b'"),
        ({"values": VALUES.where(VALUES > 0)}, "values is missing"),
        ({"values": VALUES[:0]}, "at least one row"),
        ({"values": VALUES[["a", "a"]]}, "two columns of one name"),
        ({"values": [VALUES, VALUES]}, r"pass the shape \(2,\) or \(3, 2\)"),
        ({"classes": ["no", "yes"]}, "one label for each"),
        ({"scale": "raw"}, "'log-odds'"),
    ],
)
def test_what_does_not_fit_together_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        from_values(**{"values": VALUES, "base": 0} | options)


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ({}, "Contribution to model output"),
        ({"classes": ["bad"]}, "Contribution to model output for bad"),
        ({"method": "shap", "scale": "log-odds", "classes": ["bad"]}, "Contribution to log-odds of bad"),
        ({"method": "path", "scale": "response"}, "Contribution to predicted value"),
    ],
)
def test_the_label_says_only_what_is_known(options, label):
    assert plot(from_values(VALUES, 0, DATA, **options)).get_xlabel() == label


def test_an_unknown_scale_shares_no_axis_with_a_known_one():
    with pytest.raises(ValueError, match="different units"):
        plot({"a": from_values(VALUES, 0), "b": from_values(VALUES, 0, scale="response")}, kind="bar")


def test_given_values_draw_what_the_models_own_do():
    own = compute.contributions(classifier(), X)
    given = from_values(own.to_frame(), own.base, X, method="shap", scale="log-odds")
    assert pixels(plot(given, row=3).figure) == pixels(plot(own, row=3).figure)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 19), min_size=1, max_size=5), st.permutations(range(3)))
def test_a_part_is_what_computing_it_gives(rows, classes):
    options = {"target": classes[0], "versus": classes[1]}
    part = compute.contributions(classifier(3), X[:20], sample_weight="debt").select(rows=rows, **options)
    direct = compute.contributions(classifier(3), X.iloc[rows], sample_weight="debt", **options)
    assert part.measure == direct.measure
    for name, table in direct.tables.items():
        pd.testing.assert_frame_equal(part.tables[name], table, atol=1e-6)
    probabilities = classifier(3).predict_proba(X.iloc[rows])
    assert_allclose(part.prediction, np.log(probabilities[:, classes[0]] / probabilities[:, classes[1]]), atol=1e-4)


@pytest.mark.slow
def test_an_explanation_is_drawn_whole_by_row_and_by_output(shap):
    # As many rows as features and classes, so that no shape tells them apart
    model = RandomForestClassifier(3, max_depth=3, random_state=0).fit(NUMBERS, X["job"])
    explanation, expected = shap.TreeExplainer(model)(NUMBERS[:3]), model.predict_proba(NUMBERS[:3])
    assert_allclose(from_values(explanation).prediction, expected.T.ravel())
    for ax in (plot(explanation, row=1, target=2), plot(explanation[1], target=2), plot(explanation[1, :, 2])):
        assert levels(ax)[-1] == pytest.approx(expected[1, 2])
        assert any(label.startswith(f"age = {NUMBERS['age'][1]:.3f}"[:-1]) for label in row_labels(ax))
    assert one_line(ax.get_xlabel()) == "Model output"
    assert len(plot(explanation, kind="bar").containers) == 3
    ax = plot({"clerk": explanation[:, :, 0], "cook": explanation[:, :, 1]}, feature="age")
    assert_allclose(clouds(ax)[1].get_offsets(), np.c_[NUMBERS["age"][:3], explanation.values[:, 0, 1]])
    with pytest.raises(ValueError, match="only one feature"):
        plot(explanation[:, "age", 0])


@pytest.mark.slow
@pytest.mark.parametrize("n_classes", [2, 3])
def test_shap_draws_what_to_shap_gives(shap, n_classes):
    result = compute.contributions(classifier(n_classes), X[:30])
    explanation = result.to_shap()
    back = from_values(explanation)
    assert_allclose(back.values, result.values)
    assert_allclose(back.base, result.base)
    assert back.tables["data"]["job"].tolist() == X["job"][:30].tolist()
    one = explanation if n_classes == 2 else explanation[:, :, 1]
    for draw, shown, text in [
        (shap.plots.waterfall, one[3], f"{X['job'][3]} = job"),
        (shap.plots.beeswarm, one, "debt"),
        (shap.plots.bar, one, "debt"),
        (shap.plots.scatter, one[:, "job"], "cook"),
    ]:
        draw(shown, show=False)
        ticks = [label for ax in plt.gcf().axes for label in ax.get_yticklabels() + ax.get_xticklabels()]
        assert text in [label.get_text().strip() for label in ticks]
        plt.close("all")


def test_without_shap_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match="pip install shap"):
        compute.contributions(regressor(), X, row=0).to_shap()
