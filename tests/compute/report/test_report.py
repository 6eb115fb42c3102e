"""The report's numbers, against scikit-learn's metrics on the model's own predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeClassifier
from xgboost import XGBRegressor
from zoo import KINDS, make_table, make_target

from treeviz import compute
from treeviz._models.outputs import Outputs
from treeviz._models.quantities import LossKind
from treeviz.compute._common.loading import load
from treeviz.compute._report import report as reporting
from treeviz.compute._report.bins import observed_in_bins
from treeviz.compute._report.quality import Metric, OwnScorer
from treeviz.compute._report.result import Omission

DEFAULTS = dict.fromkeys(reporting.ReportOptions.__dataclass_fields__)
DEFAULTS |= {"level": 0.9, "random_state": 0, "max_memory": 2**32}


def report(model, X, y=None, sample_weight=None, **options):
    predictor, data = load(model, X, y=y, sample_weight=sample_weight, offset=options.get("offset"))
    options["sample_weight"] = sample_weight
    return reporting.compute_report(predictor, data, reporting.ReportOptions(**DEFAULTS | options))


def assert_scores(scores, expected):
    assert list(scores) == list(expected)
    assert_allclose(list(scores.values()), list(expected.values()), rtol=1e-5)


def test_a_regressors_scores_are_weighted_and_its_training_scores_stand_beside_them():
    model, X, y = KINDS["histogram"].fit(0)
    table, signal = make_table(0, 160, text="category")
    weights = np.random.default_rng(0).random(len(X))
    train = table[:120], signal[:120]
    quality = report(model, X, y, weights, train=train, scoring="neg_mean_absolute_error").quality
    for scores, (rows, true), own in ((quality.scores, (X, y), weights), (quality.training_scores, train, None)):
        predicted = model.predict(rows)
        expected = {
            OwnScorer("neg_mean_absolute_error"): metrics.mean_absolute_error(true, predicted, sample_weight=own),
            Metric.R2: metrics.r2_score(true, predicted, sample_weight=own),
            Metric.RMSE: metrics.root_mean_squared_error(true, predicted, sample_weight=own),
        }
        assert_scores(scores, expected)


def test_a_classifiers_scores():
    model, X, y = KINDS["forest-binary"].fit(0)
    second = model.predict_proba(X)[:, 1]
    expected = {Metric.AUC: metrics.roc_auc_score(y, second), LossKind.BRIER: metrics.brier_score_loss(y, second)}
    assert_scores(report(model, X, y).quality.scores, expected)
    assert_scores(report(model, X, y, scoring="roc_auc").quality.scores, expected)
    assert list(report(model, X[y == 1], y[y == 1]).quality.scores) == [LossKind.BRIER]

    model, X, y = KINDS["gradient-labels"].fit(0)
    probabilities = model.predict_proba(X)
    brier = ((probabilities - (y[:, None] == model.classes_)) ** 2).sum(axis=1).mean()
    expected = {Metric.MEAN_AUC: metrics.roc_auc_score(y, probabilities, multi_class="ovr"), LossKind.BRIER: brier}
    assert_scores(report(model, X, y).quality.scores, expected)


def test_a_classifier_without_probabilities_gets_its_accuracy():
    X, signal = make_table(0, gaps=False)
    y = make_target(signal, "labels")
    model = RidgeClassifier().fit(X, y)
    assert_scores(report(model, X, y).quality.scores, {Metric.ACCURACY: model.score(X, y)})


def test_a_poisson_booster_is_scored_by_its_deviance_with_the_offsets():
    X, signal = make_table(0, 200)
    generator = np.random.default_rng(0)
    offset = np.log(generator.uniform(0.2, 3, len(X)))
    y = generator.poisson(np.exp(offset + signal / 3))
    model = XGBRegressor(objective="count:poisson", n_estimators=20, max_depth=2).fit(X, y, base_margin=offset)
    found = report(model, X, y, offset=offset)
    predicted = model.predict(X, base_margin=offset)
    assert_allclose(found.quality.scores[Metric.POISSON_DEVIANCE], metrics.mean_poisson_deviance(y, predicted), 1e-5)
    assert_allclose(found.quality.bins[0].predicted.mean(), predicted.mean(), rtol=0.02)
    assert found.has_offsets


def test_a_quantile_model_is_scored_by_pinball_loss_and_set_beside_observed_quantiles():
    X, y = make_table(0, 30)
    model = HistGradientBoostingRegressor(loss="quantile", quantile=0.8, max_iter=1, min_samples_leaf=30).fit(X, y)
    quality = report(model, X, y).quality
    assert_scores(quality.scores, {LossKind.PINBALL: metrics.mean_pinball_loss(y, model.predict(X), alpha=0.8)})
    assert quality.bins[0].observed.tolist() == [np.quantile(y, 0.8, method="inverted_cdf")]


@pytest.mark.slow
@given(st.integers(0, 2**31), st.integers(1, 200))
def test_bins_hold_every_row_once_in_the_order_of_the_predictions(seed, n_rows):
    generator = np.random.default_rng(seed)
    predicted, weights = generator.integers(0, 30, n_rows) / 10, generator.uniform(0.1, 2, n_rows)
    true = generator.normal(size=n_rows)
    bins = observed_in_bins(Outputs().targets[0], true, predicted, weights)
    # Going up the predictions, a bin ends where the mean so far is the bin's own.
    rows, observed = pd.DataFrame({"predicted": predicted, "true": true, "weight": weights}), []
    for mean in bins.predicted:
        parts = (rows[rows["predicted"] <= edge] for edge in np.unique(rows["predicted"]))
        part = next(each for each in parts if np.isclose(np.average(each["predicted"], weights=each["weight"]), mean))
        observed.append(np.average(part["true"], weights=part["weight"]))
        rows = rows.drop(part.index)
    assert rows.empty
    assert_allclose(bins.observed, observed)
    assert ((bins.low <= bins.observed) & (bins.observed <= bins.high)).all()


def test_each_answer_is_that_of_its_own_function():
    model, X, y = KINDS["lgb"].fit(0)
    found = report(model, X, y, row=5, method="shap", calibration=(X, y), features=["d", ("b", "a")])
    importances = compute.importances(model, X, y, method=["permutation", "impurity"])
    assert_frame_equal(found.importances.to_frame(), importances.to_frame())
    assert_frame_equal(found.contributions.to_frame(), compute.contributions(model, X, row=5, method="shap").to_frame())
    assert_frame_equal(found.intervals.to_frame(), compute.intervals(model, X, y, calibration=(X, y)).to_frame())
    assert found.tree.fidelity == compute.tree_graph(model, X, tree="surrogate").fidelity
    assert found.effects.to_frame().index.tolist() == [("d",), ("a", "b")]


def test_a_background_gives_reasons_in_probabilities():
    model, X, _ = KINDS["xgb-binary"].fit(0)
    reasons = report(model, X, row=2, background=X[:9]).contributions
    assert_allclose(reasons.base, model.predict_proba(X[:9])[:, 1].mean(), atol=1e-6)
    assert_allclose(reasons.prediction, model.predict_proba(X)[2, 1], atol=1e-6)


def test_trees_and_forests_show_their_own_rules():
    assert report(*KINDS["tree"].fit(0)).tree.fidelity is None
    model, X, y = KINDS["forest"].fit(0)
    assert report(model, X, y).tree.tree == compute.tree_graph(model, X).tree


def test_a_long_table_is_sampled_but_any_row_can_be_explained(monkeypatch):
    monkeypatch.setattr(reporting, "_MAX_ROWS", 30)
    monkeypatch.setattr(reporting, "_MAX_SHUFFLED_ROWS", 20)
    model, X, y = KINDS["forest"].fit(0)
    found = report(model, X, y, row=-1)
    assert (found.n_rows, found.n_sampled, found.n_shuffled, found.row_label) == (40, 30, 20, X.index[-1])
    assert_allclose(found.contributions.prediction, model.predict(X)[-1])
    assert report(model, X, y, np.arange(40) < 7).n_shuffled == 7
    sampled = found.intervals.to_frame()
    assert len(sampled) == 30
    assert_allclose(found.quality.scores[Metric.R2], model.score(X, y))
    monkeypatch.setattr(reporting, "_MAX_SCORED_NUMBERS", 10)
    quality = report(model, X, y).quality
    assert quality.n_rows == 30
    assert_allclose(quality.scores[Metric.R2], metrics.r2_score(sampled["true"], sampled["predicted"]))


def test_a_column_of_weights_weighs_the_training_rows_too():
    model, X, y = KINDS["tree"].fit(0)
    weights = np.arange(len(X)) + 1.0
    weighted = X.assign(exposure=weights)
    quality = report(model, weighted[:20], y[:20], "exposure", train=(weighted, y)).quality
    assert quality.is_training_weighted
    assert_allclose(quality.training_scores[Metric.R2], model.score(X, y, weights))
    assert not report(model, weighted[:20], y[:20], "exposure", train=(X, y)).quality.is_training_weighted


def test_rows_that_equal_train_are_training_rows_for_any_model():
    model, X, y = KINDS["logistic"].fit(0)
    assert report(model, X, y, train=(X.reset_index(drop=True), np.array(y)), features=[]).seen_rows == "training rows"
    assert report(model, X[:20], y[:20], train=(X[20:], y[20:]), features=[]).seen_rows is None


@pytest.mark.parametrize(
    ("name", "n_rows", "expected"),
    [
        ("logistic", 40, {"QUALITY_NEEDS_Y", "IMPORTANCES_NEED_Y", "ROW_NEEDS_TREES", "INTERVALS_NEED_CALIBRATION"}),
        ("isolation", 40, {"QUALITY_HAS_NO_LOSS", "INTERVALS_NEED_TARGET_SCALE"}),
        ("lgb", 1, {"QUALITY_NEEDS_Y", "EFFECTS_NEED_VARIATION", "RULES_NEED_ROWS", "INTERVALS_NEED_CALIBRATION"}),
    ],
)
def test_what_cannot_be_answered_has_its_reason(name, n_rows, expected):
    model, X, _ = KINDS[name].fit(0)
    found = report(model, X[:n_rows])
    assert {answer.name for answer in vars(found).values() if isinstance(answer, Omission)} == expected
