"""The report's answers are those of their own functions."""

import importlib

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.ensemble import GradientBoostingClassifier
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
        "rules": compute.tree_graph(model, X, tree="surrogate", max_leaves=6),
    }
    for question, result in expected.items():
        assert_frame_equal(found[question].to_frame(), result.to_frame())
    assert found["effects"].to_frame().index.tolist() == [("d",), ("a", "b")]


def test_a_background_gives_reasons_in_probabilities():
    model, X, _ = KINDS["xgb-binary"].fit(0)
    reasons = compute.report(model, X, row=2, background=X[:9]).results["contributions"]
    assert_allclose(reasons.base, model.predict_proba(X[:9])[:, 1].mean(), atol=1e-6)
    assert_allclose(reasons.prediction, model.predict_proba(X)[2, 1], atol=1e-6)


def test_a_lone_tree_shows_its_own_rules_and_a_forest_a_sketch():
    assert compute.report(*KINDS["tree"].fit(0), questions="rules").results["rules"].tree == 0
    assert compute.report(*KINDS["forest"].fit(0), questions="rules").results["rules"].tree == "surrogate"


def test_a_classifier_explains_a_flagged_row_in_probabilities_against_its_own_rows():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(900, 2))
    y = X[:, 0] + 0.5 * generator.normal(size=900) > 1.7
    model = GradientBoostingClassifier(n_estimators=20, random_state=0).fit(X, y)
    found = compute.report(model, X, questions=["effects", "contributions"]).results
    chances, reasons = model.predict_proba(X)[:, 1], found["contributions"]
    assert model.predict(X)[reasons.index[0]]
    assert_allclose(reasons.prediction, chances[reasons.index[0]], atol=1e-6)
    assert_allclose(reasons.base, chances.mean(), atol=1e-3)

    effect = found["effects"].tables["by_row"].iloc[:, 0].to_numpy()
    moved = [model.predict_proba(np.c_[np.full(900, value), X[:, 1]])[:, 1].mean() for value in X[:30, 0]]
    assert_allclose(effect[:30] - effect[0], np.array(moved) - moved[0], atol=1e-6)


def test_a_row_with_an_offset_is_explained_in_the_predictions_own_units():
    generator = np.random.default_rng(0)
    X, offset = generator.normal(size=(200, 2)), generator.normal(size=200)
    model = LGBMRegressor(objective="poisson", n_estimators=5, verbose=-1, n_jobs=1)
    model.fit(X, generator.poisson(np.exp(X[:, 0] + offset)), init_score=offset)
    reasons = compute.report(model, X, offset=offset, row=7, questions="contributions").results["contributions"]
    assert_allclose(reasons.prediction, model.booster_.predict(X)[7] * np.exp(offset[7]))


def test_a_regressor_explains_a_row_with_a_high_prediction():
    model, X, _ = KINDS["forest"].fit(0)
    predicted = compute.report(model, X, questions="contributions").results["contributions"].prediction
    assert np.mean(model.predict(X) <= predicted + 1e-9) >= 0.95


def test_a_page_on_one_case_needs_a_goal_and_training_rows():
    model, X, y = KINDS["forest"].fit(0)
    questions, goal = ["neighbors", "counterfactuals"], model.predict(X).mean()
    assert {"changes_need_goal", "neighbors_need_train"} <= codes(compute.report(model, X, questions=questions))
    found = compute.report(model, X, row=3, goal=goal, train=(X, y), questions=questions).results
    assert list(found) == questions
    assert_frame_equal(found["neighbors"].to_frame(), compute.neighbors(model, X, row=3, train=(X, y)).to_frame())
    expected = compute.counterfactuals(model, X, row=3, goal=goal)
    assert_frame_equal(found["counterfactuals"].to_frame(), expected.to_frame())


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
        ("isolation", 40, {"quality_has_no_loss", "intervals_need_target_scale"}),
        ("lgb", 1, {"quality_needs_y", "effects_need_variation", "rules_need_rows", "intervals_need_calibration"}),
    ],
)
def test_what_cannot_be_answered_has_its_reason(name, n_rows, expected):
    model, X, _ = KINDS[name].fit(0)
    found = codes(compute.report(model, X[:n_rows], row=0))
    assert found == {"report.text_unchecked_rows", *expected}
