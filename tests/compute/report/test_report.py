"""The report's answers are those of their own functions."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from zoo import KINDS

from treeviz import compute

reporting = importlib.import_module("treeviz.compute._report.report")


def codes(report):
    return {note.code.removeprefix("report.note_") for note in report.notes}


def test_each_answer_is_that_of_its_own_function():
    model, X, y = KINDS["lgb"].fit(0)
    found = compute.report(model, X, y, row=5, method="path", calibration=(X, y), features=["d", ("b", "a")]).results
    expected = {
        "importances": compute.importances(model, X, y),
        "contributions": compute.contributions(model, X, row=5, method="path"),
        "intervals": compute.intervals(model, X, y, calibration=(X, y)),
        "rules": compute.tree_graph(model, X, tree="surrogate"),
    }
    for question, result in expected.items():
        assert_frame_equal(found[question].to_frame(), result.to_frame())
    assert found["effects"].to_frame().index.tolist() == [("d",), ("a", "b")]


def test_a_background_gives_reasons_in_probabilities():
    model, X, _ = KINDS["xgb-binary"].fit(0)
    reasons = compute.report(model, X, row=2, background=X[:9]).results["contributions"]
    assert_allclose(reasons.base, model.predict_proba(X[:9])[:, 1].mean(), atol=1e-6)
    assert_allclose(reasons.prediction, model.predict_proba(X)[2, 1], atol=1e-6)


def test_trees_and_forests_show_their_own_rules():
    assert compute.report(*KINDS["tree"].fit(0)).results["rules"].fidelity is None
    model, X, y = KINDS["forest"].fit(0)
    assert compute.report(model, X, y).results["rules"].tree == compute.tree_graph(model, X).tree


def test_a_long_table_is_sampled_but_any_row_can_be_explained(monkeypatch):
    monkeypatch.setattr(reporting, "_MAX_ROWS", 30)
    monkeypatch.setattr(reporting, "_MAX_SHUFFLED_ROWS", 20)
    model, X, y = KINDS["forest"].fit(0)
    found = compute.report(model, X, y, row=-1)
    assert [note.values["rows"].values["count"] for note in found.notes if "rows" in note.values] == [40, 30, 20]
    assert found.results["contributions"].index.tolist() == [X.index[-1]]
    assert_allclose(found.results["contributions"].prediction, model.predict(X)[-1])
    assert len(found.results["intervals"].index) == 30


def test_rows_that_equal_train_are_training_rows_for_any_model():
    model, X, y = KINDS["logistic"].fit(0)
    same = compute.report(model, X, y, train=(X.reset_index(drop=True), np.array(y)), features=[])
    assert {"training_rows", "intervals_need_calibration"} <= codes(same)
    assert "training_rows" not in codes(compute.report(model, X[:20], y[:20], train=(X[20:], y[20:]), features=[]))


@pytest.mark.parametrize(
    ("name", "n_rows", "expected"),
    [
        ("logistic", 40, {"quality_needs_y", "importances_need_y", "row_needs_trees", "intervals_need_calibration"}),
        ("isolation", 40, {"quality_has_no_loss", "intervals_need_calibration"}),
        ("lgb", 1, {"quality_needs_y", "effects_need_variation", "rules_need_rows", "intervals_need_calibration"}),
    ],
)
def test_what_cannot_be_answered_has_its_reason(name, n_rows, expected):
    model, X, _ = KINDS[name].fit(0)
    assert codes(compute.report(model, X[:n_rows])) == {"report.text_rows", *expected}
