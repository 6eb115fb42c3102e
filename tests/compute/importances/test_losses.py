"""The default losses, offsets and thresholds, against brute force and the libraries' own metrics."""

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost
from exposures import LIBRARIES, claims, poisson_booster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import FixedThresholdClassifier
from zoo import make_table
from zoo_objectives import ALPHA, TASK_OF, fitted, is_installed

from treeviz import compute
from treeviz._models.objectives import Family
from treeviz.compute._common import losses
from treeviz.compute._common.losses import default_loss
from treeviz.compute._importances.shuffler import shuffles


def brute_force(loss, X):
    """The rise in `loss(table)` for each feature and each of two shuffles."""
    orders = shuffles(len(X), 2, np.random.RandomState(0))
    return [[loss(X.assign(**{name: X[name].to_numpy()[order]})) - loss(X) for order in orders] for name in X]


def permuted(model, X, y, **options):
    return compute.importances(model, X, y, method="permutation", n_repeats=2, **options).repeats["permutation"]


def wrong_pairs(score, grade, weights):
    pairs = np.outer(weights, weights) * (grade[:, None] > grade)
    return np.sum(pairs * ((score[:, None] < score) + (score[:, None] == score) / 2)) / pairs.sum()


def partial_likelihood(log_hazard, y, weights):
    weights = weights / weights[weights > 0].mean()
    events = np.flatnonzero((y > 0) & (weights > 0))
    at_risk = [np.sum((weights * np.exp(log_hazard))[np.abs(y) >= y[row]]) for row in events]
    return np.average(np.log(at_risk) - log_hazard[events], weights=weights[events])


ROWS = st.lists(st.tuples(st.integers(-3, 3), st.integers(-9, 9).filter(bool), st.integers(0, 3)), max_size=30)


@given(ROWS)
def test_the_losses_that_compare_rows_equal_their_definitions(rows):
    score, y, weights = np.array([*rows, (0, 1, 1), (1, 2, 1)], float).T
    assert losses.misordered_pairs(score, y, weights) == pytest.approx(wrong_pairs(score, y, weights))
    assert losses.cox(score, y, weights) == pytest.approx(partial_likelihood(score, y, weights))


def test_coxs_loss_equals_xgboosts_own():
    X, _, _ = claims(0)
    days = np.random.default_rng(0).exponential(np.exp(-X["a"])) * np.where(X["b"] < 0.2, -1, 1)
    model = xgboost.XGBRegressor(objective="survival:cox", n_estimators=3, max_depth=2)
    model.fit(X, days, eval_set=[(X, days)], verbose=False)
    loss = default_loss(compute.prepare(model).outputs, days[:, None])
    own = model.evals_result()["validation_0"]["cox-nloglik"][-1]
    assert loss(model.predict(X)[:, None].astype(float)) == pytest.approx(own, rel=1e-5)


def pinball(y, predicted):
    return metrics.mean_pinball_loss(y, predicted, alpha=ALPHA)


def expectile(y, predicted):
    return np.mean(np.where(y > predicted, ALPHA, 1 - ALPHA) * (y - predicted) ** 2)


def two_quantiles(y, predicted):
    return (pinball(y, predicted[:, 0]) + metrics.mean_pinball_loss(y, predicted[:, 1], alpha=0.9)) / 2


def ranking(y, predicted):
    return wrong_pairs(predicted.round(9), y, np.ones(len(y)))


OBJECTIVES = {
    (Family.XGBOOST, "reg:quantileerror"): pinball,
    (Family.LIGHTGBM, "quantile"): pinball,
    (Family.CATBOOST, "Quantile"): pinball,
    (Family.BOOSTING, "quantile"): pinball,
    (Family.OTHERS, "QuantileRegressor"): pinball,
    (Family.CATBOOST, "MultiQuantile"): two_quantiles,
    (Family.CATBOOST, "Expectile"): expectile,
    (Family.CATBOOST, "RMSEWithUncertainty"): lambda y, predicted: np.mean((y - predicted[:, 0]) ** 2),
    (Family.XGBOOST, "survival:cox"): lambda y, predicted: partial_likelihood(np.log(predicted), y, np.ones(len(y))),
    (Family.CATBOOST, "Cox"): lambda y, predicted: partial_likelihood(predicted, y, np.ones(len(y))),
    (Family.XGBOOST, "rank:ndcg"): ranking,
    (Family.LIGHTGBM, "lambdarank"): ranking,
    (Family.CATBOOST, "YetiRank"): ranking,
}


@pytest.mark.slow
@pytest.mark.parametrize(("family", "name"), OBJECTIVES)
def test_the_default_loss_suits_the_objective(family, name):
    model, X, y = fitted(family, name)
    expected = brute_force(lambda rows: OBJECTIVES[family, name](y, model.predict(rows).astype(float)), X)
    assert_allclose(permuted(model, X, y).loc[X.columns], expected, atol=1e-5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:this .* on average")
def test_every_objective_finds_the_strongest_feature_useful():
    for family, name in TASK_OF:
        if is_installed(name) and name != "StochasticFilter":  # it learns next to nothing in a few rounds
            assert permuted(*fitted(family, name)).loc["a"].mean() > 0, name


@pytest.mark.parametrize("distribution", ["normal", "logistic", "extreme"])
def test_a_survival_time_is_judged_by_xgboosts_own_likelihood(distribution):
    X, signal = make_table(0, 120, gaps=False)
    time = np.exp(signal / signal.std() / 2)
    lower = np.where(np.arange(120) % 7 == 0, 0, time)
    upper = np.choose(np.arange(120) % 3, [time, 2 * time, np.inf])

    def rows(table):
        return xgboost.DMatrix(table, label_lower_bound=lower, label_upper_bound=upper)

    # XGBoost's metric takes the scale for 1, whatever the model's is.
    model = xgboost.train({"objective": "survival:aft", "aft_loss_distribution": distribution}, rows(X), 5)
    expected = brute_force(lambda table: float(model.eval(rows(table)).split(":")[-1]), X)
    assert_allclose(permuted(model, X, np.c_[lower, upper]).loc[X.columns], expected, atol=1e-4)


def test_a_survival_time_is_judged_at_the_models_scale():
    model, X, time = fitted(Family.XGBOOST, "survival:aft")  # logistic, with a scale of 0.5

    def loss(rows):
        return -stats.fisk.logpdf(time, 1 / 0.5, scale=model.predict(xgboost.DMatrix(rows)).astype(float)).mean()

    assert_allclose(permuted(model, X, time).loc[X.columns], brute_force(loss, X), atol=1e-5)


def test_the_one_real_feature_of_a_cox_model_ranks_first():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=["noise", "a", "more"])
    days = rng.exponential(365 * np.exp(-X["a"]))
    model = xgboost.XGBRegressor(objective="survival:cox", n_estimators=10, max_depth=2).fit(X, days)
    result = compute.importances(model, X, days, method="permutation")
    assert (result.to_frame().index[0], result.tables["methods"].at["permutation", "metric"]) == ("a", "cox")
    with pytest.raises(ValueError, match="y holds no event"):
        compute.importances(model, X, -days)


def test_a_ranker_needs_two_grades():
    model, X, _ = fitted(Family.LIGHTGBM, "lambdarank")
    with pytest.raises(ValueError, match="one grade only"):
        compute.importances(model, X, np.ones(len(X)), method="permutation")


def test_an_output_without_a_loss_is_judged_by_its_change():
    model, X, y = fitted(Family.CATBOOST, "RMSEWithUncertainty")
    expected = brute_force(lambda rows: np.mean((model.predict(rows) - model.predict(X))[:, 1] ** 2), X)
    assert_allclose(permuted(model, X, y, target=1).loc[X.columns], expected, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("scoring", "loss"),
    [(None, metrics.mean_squared_error), ("neg_mean_poisson_deviance", metrics.mean_poisson_deviance)],
)
def test_each_row_keeps_its_offset(library, scoring, loss):
    model, predict = poisson_booster(library)
    X, y, offset = claims(1)
    weights = np.arange(len(X)) % 3
    expected = brute_force(lambda rows: loss(y, predict(rows, offset), sample_weight=weights), X)
    table = X.assign(count=y, exposure=offset, weight=weights)
    found = permuted(model, table, "count", offset="exposure", sample_weight="weight", scoring=scoring)
    assert_allclose(found.loc[X.columns], expected, rtol=1e-4, atol=1e-5)


def test_offsets_do_not_change_shap_and_cannot_reach_a_function_of_the_model():
    model, _ = poisson_booster("xgboost")
    X, y, offset = claims(1)
    frames = [compute.importances(model, X, method="shap", offset=each).to_frame() for each in (None, offset)]
    pd.testing.assert_frame_equal(*frames)
    with pytest.raises(ValueError, match="would predict without offset="):
        compute.importances(model, X, y, offset=offset, scoring=lambda *_: 0)


def with_threshold(library, X, y):
    if library == "catboost":
        model = catboost.CatBoostClassifier(20, depth=2, verbose=0, allow_writing_files=False).fit(X, y)
        model.set_probability_threshold(0.8)
        return model
    # With four full trees, many probabilities equal the threshold.
    return FixedThresholdClassifier(RandomForestClassifier(4, random_state=0), threshold=0.75).fit(X, y)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["catboost", "sklearn"])
@pytest.mark.parametrize("target", [None, 0, 1])
def test_a_scorer_uses_the_classifiers_own_threshold(library, target):
    (X, signal), (new, new_signal) = make_table(0, gaps=False), make_table(1, gaps=False)
    model = with_threshold(library, X, 1 * (signal > np.median(signal)))
    y = 1 * (new_signal > np.median(signal))
    recall = metrics.make_scorer(metrics.recall_score, pos_label=1 if target is None else target)
    expected = permutation_importance(model, new, y, scoring=recall, n_repeats=2, random_state=0).importances
    assert_allclose(permuted(model, new, y, scoring="recall", target=target).loc[X.columns], expected, atol=1e-12)


def test_a_scorer_of_classes_refuses_soft_labels():
    with pytest.raises(ValueError, match="y holds probabilities"):
        permuted(*fitted(Family.CATBOOST, "CrossEntropy"), scoring="accuracy")


@pytest.mark.slow
def test_a_group_of_very_many_sparse_columns():
    X = sparse.random(100, 30_000, density=0.0005, format="lil", random_state=np.random.default_rng(0))
    X[:50, 7] = 1
    X, y = X.tocsr(), np.arange(100) < 50
    model = RandomForestRegressor(2, random_state=0).fit(X, y)
    frame = compute.importances(model, X, y, groups={"words": [f"x{k}" for k in range(15_000)]}).to_frame()
    assert (frame.index[0], len(frame)) == ("words", 15_001)
