"""The scores are scikit-learn's, and their intervals hold the truth."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from echoes import CLASSIFIER, REGRESSOR, amounts, events, rows
from exposures import LIBRARIES, claims, poisson_booster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import FixedThresholdClassifier
from zoo import KINDS, shared_fit
from zoo_objectives import ALPHA, TASK_OF, fitted, is_installed

from treeviz import compute
from treeviz._models.objectives import Family
from treeviz.compute._common.study import load_study

OF_NUMBERS = {
    "root_mean_squared_error": metrics.root_mean_squared_error,
    "mean_absolute_error": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}
OF_PROBABILITIES = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
    "brier_score": metrics.brier_score_loss,
}
OF_DECISIONS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "precision": partial(metrics.precision_score, zero_division=np.nan),
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "false_positive_rate": lambda y, flagged, **weights: 1 - metrics.recall_score(y, flagged, pos_label=0, **weights),
    "selection_rate": lambda y, flagged, sample_weight: np.average(flagged, weights=sample_weight),
}


def scores(*arguments, **options):
    return compute.performance(*arguments, **options).to_frame()


def assert_scores(found, formulas, y, predicted, weights=None, tolerance=1e-9):
    expected = [formula(y, predicted, sample_weight=weights) for formula in formulas.values()]
    assert_allclose(found[list(formulas)], expected, rtol=tolerance, atol=tolerance)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    n_rows=st.integers(2, 60),
    threshold=st.sampled_from([None, 0, 0.3, 1]),
    weighs=st.booleans(),
)
def test_two_classes_with_ties_and_weights(seed, n_rows, threshold, weighs):
    X, y = events(seed, n_rows)
    X, y[:2] = X.round(1).clip(0.1, 0.9), (0, 1)
    weights = np.r_[1, 2, np.random.default_rng(seed).integers(0, 4, n_rows - 2)] / 3 if weighs else None
    found = scores(CLASSIFIER, X, y, threshold=threshold, sample_weight=weights)
    flagged = CLASSIFIER.predict(X) if threshold is None else (X["p"] >= threshold).astype(int)
    assert_scores(found["value"], OF_PROBABILITIES, y, X["p"], weights)
    assert_scores(found["value"], OF_DECISIONS, y, flagged, weights)
    guess = DummyClassifier().fit(X, y, weights)
    assert_scores(found["baseline"], OF_PROBABILITIES, y, guess.predict_proba(X)[:, 1], weights)
    assert found.loc["accuracy", "baseline"] == pytest.approx(guess.score(X, y, weights))
    known = found.dropna()
    assert ((known["lower"] <= known["value"] + 1e-12) & (known["value"] <= known["upper"] + 1e-12)).all()


@settings(max_examples=10)
@given(seed=st.integers(0, 999), n_rows=st.integers(2, 60), unit=st.sampled_from([1e-9, 1, 1e12]))
def test_numbers_with_weights(seed, n_rows, unit):
    (X, y), weights = amounts(seed, n_rows), np.random.default_rng(seed).exponential(size=n_rows)
    found = scores(REGRESSOR, X * unit, y * unit, sample_weight=weights)
    found.iloc[:2] /= unit
    assert_scores(found["value"], OF_NUMBERS, y, X["p"], weights)
    assert_scores(found["baseline"], OF_NUMBERS, y, np.full(n_rows, np.average(y, weights=weights)), weights)


def test_several_classes_and_one_against_the_rest():
    X, y = make_classification(300, n_classes=3, n_informative=4, random_state=0)
    y, weights = np.array(["c", "a", "b"])[y], np.linspace(0.5, 2, 150)
    model = RandomForestClassifier(10, random_state=0).fit(X[:150], y[:150])
    X, y = X[150:], y[150:]
    chances, decided = model.predict_proba(X), model.predict(X)
    result = compute.performance(model, X, y, sample_weight=weights)
    found = result.to_frame()["value"]
    of_chances = {"roc_auc_ovr": partial(metrics.roc_auc_score, multi_class="ovr"), "log_loss": metrics.log_loss}
    assert_scores(found, of_chances, y, chances, weights)
    assert_scores(found, {name: OF_DECISIONS[name] for name in ("accuracy", "balanced_accuracy")}, y, decided, weights)
    assert found["brier_score"] == pytest.approx(
        np.average(((chances - (y[:, None] == model.classes_)) ** 2).sum(1), weights=weights)
    )
    assert_allclose(result.tables["confusion"], metrics.confusion_matrix(y, decided, sample_weight=weights))

    assert_scores(scores(model, X, y, target="a")["value"], OF_DECISIONS, y == "a", decided == "a")
    found = scores(model, X, y, target="a", threshold=0.3, scoring="jaccard")["value"]
    assert_scores(found, OF_DECISIONS | {"jaccard": metrics.jaccard_score}, y == "a", chances[:, 0] >= 0.3)
    assert_scores(found, OF_PROBABILITIES, y == "a", chances[:, 0])


def test_a_models_own_cut_off_decides():
    X, y = make_classification(200, random_state=0, flip_y=0.3)
    model = FixedThresholdClassifier(RandomForestClassifier(10, random_state=0), threshold=0.3).fit(X[:100], y[:100])
    for target, cut_off in ((1, 0.3), (0, 0.7)):
        result = compute.performance(model, X[100:], y[100:], target=target)
        assert_scores(result.to_frame()["value"], OF_DECISIONS, y[100:] == target, model.predict(X[100:]) == target)
        assert result.tables["summary"]["threshold"].item() == pytest.approx(cut_off)


@pytest.mark.parametrize("name", ["gradient-labels", "xgb-binary", "lgb-labels", "cat", "one-hot"])
def test_each_library_on_categories_and_gaps(name):
    model, X, y = shared_fit(KINDS[name], 0)
    found = scores(model, X, y)["value"]
    formulas = {"accuracy": metrics.accuracy_score} if "accuracy" in found else OF_NUMBERS
    assert_scores(found, formulas, y, model.predict(X), tolerance=1e-5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_offsets_and_the_gain_by_exposure(library):
    (model, predict), (X, y, offset) = poisson_booster(library), claims(1)
    result = compute.performance(model, X, y, offset=offset)
    formulas = OF_NUMBERS | {"mean_poisson_deviance": metrics.mean_poisson_deviance}
    assert_scores(result.to_frame()["value"], formulas, y, predict(X, offset), tolerance=1e-5)
    by_rate = pd.DataFrame({"exposure": np.exp(offset), "y": y}).groupby(-predict(X, 0 * offset).round(5)).sum()
    reached, gain = np.r_[[[0, 0]], by_rate.cumsum() / by_rate.sum()], result.tables["gain"]
    assert gain.index.name == "exposure"
    assert_allclose(gain["caught"], np.interp(gain.index, *reached.T), atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("family", "name"), [key for key in TASK_OF if is_installed(key[1])])
def test_every_objective_is_scored_or_refused(family, name):
    model, X, y = fitted(family, name)
    targets = compute.prepare(model).outputs.targets
    target = targets[-1].key if targets[0].n_outputs > 1 and not targets[0].shares_y else None
    if name == "IsolationForest":
        with pytest.raises(ValueError, match="cannot be compared with y"):
            scores(model, X, y)
        return
    first = scores(model, X, y, target=target).iloc[0]
    assert first["lower"] <= first["value"] <= first["upper"] and np.isfinite(first["baseline"])


def test_the_losses_of_other_objectives():
    model, X, y = fitted(Family.LIGHTGBM, "quantile")
    guess = np.full(len(y), np.quantile(y, ALPHA, method="inverted_cdf"))
    expected = [metrics.mean_pinball_loss(y, each, alpha=ALPHA) for each in (model.predict(X), guess)]
    assert_allclose(scores(model, X, y).loc["mean_pinball_loss", ["value", "baseline"]], expected)
    for name, score, power in (("gamma", "mean_gamma_deviance", 2), ("tweedie", "mean_tweedie_deviance", 1.3)):
        model, X, y = fitted(Family.LIGHTGBM, name)
        assert scores(model, X, y).loc[score, "value"] == pytest.approx(
            metrics.mean_tweedie_deviance(y, model.predict(X), power=power)
        )
    model, X, y = fitted(Family.LIGHTGBM, "lambdarank")
    signs = np.sign(np.subtract.outer(model.predict(X), model.predict(X)))[np.subtract.outer(y, y) > 0]
    assert_allclose(scores(model, X, y).loc["misordered_pairs", ["value", "baseline"]], [(1 - signs.mean()) / 2, 0.5])


def test_scorers_come_first_and_errors_are_positive():
    X, y = amounts(0, 80)
    own = metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.9, greater_is_better=False)
    found = scores(REGRESSOR, X, y, scoring=["neg_median_absolute_error", "r2", own])
    assert list(found.index[:3]) == ["median_absolute_error", "r2", "mean_pinball_loss"]
    expected = [np.median(np.abs(y - X["p"])), np.median(np.abs(y - y.mean()))]
    assert_allclose(found.iloc[0][["value", "baseline"]], expected)
    assert found["value"].iloc[2] == pytest.approx(metrics.mean_pinball_loss(y, X["p"], alpha=0.9))
    with pytest.raises(ValueError, match="cannot judge"):
        scores(REGRESSOR, X, y, scoring="accuracy")


def test_a_perfect_score_on_few_rows_is_not_certain():
    found = scores(CLASSIFIER, rows([0.1, 0.2, 0.3, 0.7, 0.8, 0.9]), [0, 0, 0, 1, 1, 1])
    perfect = found.loc[["roc_auc", "average_precision", "accuracy", "recall", "f1", "balanced_accuracy"]]
    assert (perfect["value"] == 1).all() and (perfect["lower"] < 0.7).all()


@pytest.mark.slow
@pytest.mark.parametrize(("model", "make"), [(REGRESSOR, amounts), (CLASSIFIER, events)])
def test_the_intervals_hold_the_true_scores(model, make):
    """A short version of benchmarks/truth_performance.py, with a period for each of 300 tables."""
    X, y = make(0, 60_000)
    weights = np.random.default_rng(1).exponential(size=len(y))
    study = load_study({"model": model, "X": X, "y": y, "sample_weight": weights, "over": np.arange(len(y)) % 300})
    result = compute.performance(study, None, freq=1)
    tables = result.tables["periods"].join(result.to_frame()["value"].rename("truth"))
    coverage = tables["truth"].between(tables["lower"], tables["upper"]).groupby("score").mean()
    assert coverage.between(0.91, 0.99).all(), coverage
