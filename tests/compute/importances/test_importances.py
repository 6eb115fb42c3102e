"""Importances against scikit-learn's own, and against brute force."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn import ensemble, metrics
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, make_table, make_target

from treeviz import compute
from treeviz.compute._importances import shuffler
from treeviz.compute._importances.shuffler import shuffles


def table(task="value", seed=0, n_rows=120):
    X, signal = make_table(seed, n_rows, gaps=False)
    return X, make_target(signal, task)


def donors(n_rows, n_repeats=2):
    return shuffles(n_rows, n_repeats, np.random.RandomState(0))


def shuffled(X, columns, order):
    return X.assign(**{name: X[name].to_numpy()[order] for name in columns})


def permuted(model, X, y, method="permutation", **options):
    return compute.importances(model, X, y, method=method, n_repeats=2, **options).repeats[method]


@pytest.mark.parametrize(
    "name",
    [
        *("tree", "tree-median", "tree-monotone", "extra-tree", "forest", "forest-values", "forest-binary"),
        *("forest-outputs", "extra-trees", "gradient", "gradient-labels", "ada-binary", "ada-labels"),
    ],
)
def test_impurity_equals_feature_importances(name):
    model, X, _ = KINDS[name].fit(0)
    frame = compute.importances(model).to_frame()
    assert_allclose(frame["impurity"][X.columns], model.feature_importances_, atol=1e-12)
    assert frame["impurity"].is_monotonic_decreasing


def test_bagging_credits_the_columns_that_each_tree_drew():
    model, X, _ = KINDS["bagging"].fit(0)
    shares, raw = np.zeros((2, 3))
    for tree, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        np.add.at(shares, columns, tree.feature_importances_ / 4)
        np.add.at(raw, columns, tree.tree_.compute_feature_importances(normalize=False) / 4)
    result = compute.importances(model)
    assert_allclose(result.to_frame()["impurity"][X.columns], shares)
    assert_allclose(result.raw_impurity[X.columns], raw)


def test_a_boosters_raw_impurity_is_its_total_gain():
    X, y = table()
    model = xgboost.XGBRegressor(n_estimators=5, tree_method="exact", gamma=1).fit(X, y)
    gain = model.get_booster().get_score(importance_type="total_gain")
    assert compute.importances(model).raw_impurity.to_dict() == pytest.approx(gain, rel=1e-5)
    model = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, importance_type="gain").fit(X, y)
    assert_allclose(compute.importances(model).raw_impurity[X.columns], model.feature_importances_, rtol=1e-5)


def worst_miss(model, X, y):
    return -np.abs(model.predict(X) - y).max()


SCORED = [
    ("forest", "r2"),
    ("forest", "neg_median_absolute_error"),
    ("forest", metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.8, greater_is_better=False)),
    ("forest-values", "r2"),
    ("forest-binary", "accuracy"),
    ("forest-binary", "roc_auc"),
    ("forest-binary", "neg_log_loss"),
    ("extra-trees", "f1_macro"),
    ("extra-trees", "roc_auc_ovr"),
    ("gradient-labels", "neg_log_loss"),
    ("gradient-zero", metrics.make_scorer(metrics.hinge_loss, response_method="decision_function")),
    ("forest-binary", "average_precision"),
    ("histogram-binary", "neg_log_loss"),
    ("one-hot", "r2"),
    ("pca", "r2"),
    ("log-target", "neg_mean_absolute_error"),
    ("logistic", "accuracy"),
]


@pytest.mark.slow
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("name", "scoring"), SCORED)
def test_permutation_equals_scikit_learns(name, scoring, is_weighted):
    model, X, y = KINDS[name].fit(0)
    weights = np.random.default_rng(0).random(len(X)) if is_weighted else None
    options = {"scoring": scoring, "n_repeats": 2, "random_state": 7, "sample_weight": weights}
    theirs = permutation_importance(model, X, y, **options)
    ours = compute.importances(model, X, y, method="permutation", **options)
    assert_allclose(ours.repeats["permutation"].loc[X.columns], theirs.importances, atol=1e-9)
    frame = ours.to_frame().loc[X.columns, ["permutation", "permutation_std"]]
    assert_allclose(frame, np.c_[theirs.importances_mean, theirs.importances_std], atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [("forest", None, "neg_mean_squared_error"), ("forest-binary", None, "neg_brier_score")]
    + [(name, worst_miss, worst_miss) for name in ("forest", "one-hot", "xgb-pruned", "lgb", "cat")],
)
def test_the_default_loss_and_a_plain_function(name, ours, theirs):
    model, X, y = KINDS[name].fit(0)
    expected = permutation_importance(model, X, y, scoring=theirs, n_repeats=2, random_state=0).importances
    assert_allclose(permuted(model, X, y, scoring=ours).loc[X.columns], expected, atol=1e-9)


def test_a_plain_function_gets_an_array_if_the_user_passed_one():
    def first_rows(model, X, y):
        return -np.abs(model.predict(X[:9, :]) - y[:9]).sum()

    X, y = table()
    X = X.to_numpy()
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    expected = permutation_importance(model, X, y, scoring=first_rows, n_repeats=2, random_state=0).importances
    assert_allclose(permuted(model, X, y, scoring=first_rows).sort_index(), expected)


def test_features_take_turns_when_a_scorer_would_need_much_memory(monkeypatch):
    model, X, y = KINDS["forest"].fit(0)
    together = permuted(model, X, y, scoring="r2")
    monkeypatch.setattr(shuffler, "_MAX_HELD_PREDICTIONS", 1)
    pd.testing.assert_frame_equal(permuted(model, X, y, scoring="r2"), together)


@pytest.mark.parametrize("name", ["forest", "one-hot", "pca", "gradient-init"])
def test_a_group_is_shuffled_as_one_with_weighted_rows(name):
    model, X, y = KINDS[name].fit(0)
    weights = np.arange(len(X)) % 3

    def loss(rows):
        return np.average((model.predict(rows) - y) ** 2, weights=weights)

    repeats = permuted(model, X, y, groups={"pair": ["b", "d"]}, sample_weight=weights)
    assert set(repeats.index) == {"pair", *X.columns} - {"b", "d"}
    for feature, columns in (("pair", ["b", "d"]), ("a", ["a"])):
        assert_allclose(repeats.loc[feature], [loss(shuffled(X, columns, each)) - loss(X) for each in donors(len(X))])


@pytest.mark.parametrize("members", [["b", "d"], ("b", "d"), {"b", "d"}, pd.Index(["b", "d"]), {"b": 0, "d": 0}.keys()])
def test_a_groups_impurity_is_the_sum_of_its_columns(members):
    model, _, _ = KINDS["forest"].fit(0)
    a, b, d = model.feature_importances_
    shares = compute.importances(model, groups={"pair": members}).to_frame()["impurity"]
    assert shares.to_dict() == pytest.approx({"a": a, "pair": b + d})


@pytest.mark.parametrize(
    ("scoring", "loss"), [(None, metrics.brier_score_loss), ("roc_auc", lambda *pair: -metrics.roc_auc_score(*pair))]
)
def test_target_narrows_to_one_class_against_the_rest(scoring, loss):
    model, X, y = KINDS["extra-trees"].fit(0)

    def loss_of(rows):
        return loss(y == "mid", model.predict_proba(rows)[:, list(model.classes_).index("mid")])

    expected = [loss_of(shuffled(X, ["a"], order)) - loss_of(X) for order in donors(len(X))]
    assert_allclose(permuted(model, X, y, target="mid", scoring=scoring).loc["a"], expected)


def test_target_narrows_to_one_output():
    model, X, y = KINDS["forest-values"].fit(0)
    tables = [X, *(shuffled(X, ["a"], order) for order in donors(len(X)))]
    before, *after = (np.mean((model.predict(rows) - y)[:, 1] ** 2) for rows in tables)
    assert_allclose(permuted(model, X, y, target=1).loc["a"], np.array(after) - before)


def largest_error(y, predicted):
    return np.abs(y - predicted).max()


@pytest.mark.parametrize(
    ("task", "scoring", "loss"),
    [
        ("value", None, metrics.mean_squared_error),
        ("value", metrics.make_scorer(largest_error, greater_is_better=False), largest_error),
        ("binary", None, metrics.brier_score_loss),
        ("binary", "roc_auc", lambda y, predicted: -metrics.roc_auc_score(y, predicted.round(12))),
    ],
)
def test_out_of_bag_permutation_equals_brute_force(task, scoring, loss):
    X, y = table(task, n_rows=300)
    kind = ensemble.RandomForestRegressor if task == "value" else ensemble.RandomForestClassifier
    model = kind(5, min_samples_leaf=3, random_state=0).fit(X, y)
    is_unseen = np.array([~np.isin(np.arange(len(X)), drawn) for drawn in model.estimators_samples_])
    judged = is_unseen.any(axis=0)
    assert not judged.all()

    def loss_of(rows):
        rows = rows.to_numpy()
        each = np.array([tree.predict(rows) if task == "value" else tree.predict_proba(rows)[:, 1] for tree in model])
        return loss(y[judged], np.average(each[:, judged], axis=0, weights=is_unseen[:, judged]))

    repeats = permuted(model, X, y, "oob", scoring=scoring)
    for name in X:
        assert_allclose(repeats.loc[name], [loss_of(shuffled(X, [name], each)) - loss_of(X) for each in donors(len(X))])


def test_out_of_bag_permutation_is_not_fooled_by_noise():
    X, y = table(n_rows=300)
    X["noise"] = np.random.default_rng(1).random(len(X))
    model = ensemble.RandomForestRegressor(30, random_state=0).fit(X, y)
    frame = compute.importances(model, X, y, method=["permutation", "oob"]).to_frame()
    assert abs(frame.loc["noise", "oob"]) < frame.loc["noise", "permutation"] / 2
    with pytest.raises(ValueError, match="X must hold the rows that the forest was fitted on"):
        compute.importances(model, X[::-1], y[::-1], method="oob")


RECOGNISING = {
    "tree": DecisionTreeRegressor(random_state=0),
    "shallow tree": DecisionTreeRegressor(max_depth=5, random_state=0),
    "forest": ensemble.RandomForestRegressor(10, random_state=0),
    "shallow forest": ensemble.RandomForestRegressor(10, max_depth=2, random_state=0),
    "extra trees": ensemble.ExtraTreesRegressor(5, random_state=0),
    "gradient": ensemble.GradientBoostingRegressor(n_estimators=5),
    "histogram": ensemble.HistGradientBoostingRegressor(max_iter=5),
    "xgboost": xgboost.XGBRegressor(n_estimators=5),
    "lightgbm": lightgbm.LGBMRegressor(n_estimators=5, verbose=-1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RECOGNISING)
def test_training_rows_are_labelled_and_new_rows_are_not(name):
    X, y = table(n_rows=300)
    model = compute.prepare(RECOGNISING[name].fit(X, y))
    assert "on training rows" in repr(compute.importances(model, X, y, n_repeats=1))
    for seed, n_rows in enumerate([30, 300, 300, 300, 3000], 1):
        assert "training" not in repr(compute.importances(model, *table(seed=seed, n_rows=n_rows), n_repeats=1))


def test_a_model_without_trees_gets_permutation_alone():
    X, y = table()
    frame = compute.importances(LinearRegression().fit(X, y), X, y).to_frame()
    assert list(frame.columns) == ["permutation", "permutation_std", "permutation_se", "permutation_clear"]
    assert frame.index[0] == "a"


def test_catboost_without_rows_gives_its_own_measure():
    model, X, _ = KINDS["cat-statistics"].fit(0)
    frame = compute.importances(model).to_frame()
    assert_allclose(frame["prediction_change"][X.columns], model.get_feature_importance() / 100)
