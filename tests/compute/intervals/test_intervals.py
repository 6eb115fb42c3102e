"""Each interval method against a literal implementation, and the guards around them."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import by_target, own_predictions
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.isotonic import isotonic_regression
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from zoo import KINDS, encoded, make_table, make_target

from treeviz import compute


def noisy(seed, n_rows):
    """The noise grows with the first column."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 3))
    return X, 4 * X[:, 1] + (0.1 + 2 * X[:, 0]) * rng.normal(size=n_rows)


def forest(n_trees=10, **options):
    return ensemble.RandomForestRegressor(n_trees, random_state=0, **options)


def bounds(*arguments, **options):
    return compute.intervals(*arguments, **options).to_frame()[["lower", "upper"]].to_numpy()


def in_bag_of(model, n_rows):
    return np.array([np.isin(np.arange(n_rows), drawn) for drawn in model.estimators_samples_])


def literal_oob(model, X_train, y, X, level, output=0):
    """With the whole rows × rows matrix of weights."""
    in_bag, own_leaves = in_bag_of(model, len(y)), model.apply(X_train).T
    order = np.argsort(y)

    def stretched_quantiles(rows, counted):
        weights = np.zeros((len(rows), len(y)))
        for leaves, own, bag, counts in zip(model.apply(rows).T, own_leaves, in_bag, counted, strict=True):
            shares = (leaves[:, None] == own) & bag
            weights += counts[:, None] * shares / shares.sum(axis=1, keepdims=True)
        reached = np.cumsum(weights[:, order], axis=1) / weights.sum(axis=1, keepdims=True)
        low, high = (y[order][(reached >= share - 1e-11).argmax(axis=1)] for share in (1 - level, level))
        each = [tree.predict(rows).reshape(len(rows), -1)[:, output] for tree in model]
        predicted = np.average(each, axis=0, weights=counted)
        return np.minimum(low, predicted), np.maximum(high, predicted), predicted

    judged = ~in_bag.all(axis=0)
    low, high, _ = stretched_quantiles(X_train[judged], ~in_bag[:, judged])
    scores = np.sort(np.maximum(low - y[judged], y[judged] - high))
    widening = scores[math.ceil((len(scores) + 1) * Fraction(str(level))) - 1]
    low, high, predicted = stretched_quantiles(X, np.ones((len(in_bag), len(X)), bool))
    return np.c_[np.minimum(low - widening, predicted), np.maximum(high + widening, predicted)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_trees", "leaf", "n_new", "level"),
    [(3, 1, 30, 0.9), (10, 5, 30, 0.3), (10, 2, 30, 0.5), (140, 1, 30, 0.8), (70, 40, 30, 0.95), (5, 3, 4300, 0.9)],
)
def test_oob_equals_its_definition(n_trees, leaf, n_new, level):
    (X, y), (new, _) = noisy(0, 150), noisy(1, n_new)
    y = y.round(1)  # ties
    model = forest(n_trees, min_samples_leaf=leaf).fit(X, y)
    frame = compute.intervals(model, new, train=(X, y), level=level, n_jobs=1).to_frame()
    assert_allclose(frame[["lower", "upper"]], literal_oob(model, X, y, new, level), atol=1e-9)
    assert_allclose(frame["predicted"], model.predict(new))
    assert frame["predicted"].between(frame["lower"], frame["upper"]).all()


def test_oob_for_each_output():
    (X, y), (new, _) = noisy(0, 100), noisy(1, 20)
    y = np.c_[y, -(y**2)]
    model = forest(min_samples_leaf=3).fit(X, y)
    expected = [literal_oob(model, X, y[:, k], new, 0.9, k) for k in range(2)]
    assert_allclose(bounds(model, new, train=(X, y)), np.vstack(expected))
    assert_allclose(bounds(model, new, train=(X, y), target=1), expected[1])


def test_oob_through_a_pipeline():
    X, y = make_table(0, 150, text=object)
    model = encoded(forest()).fit(X[:120], y[:120])
    matrix = model[0].transform(X)
    expected = literal_oob(model[-1], matrix[:120], y[:120], matrix[120:], 0.9)
    assert_allclose(bounds(model, X[120:], train=(X[:120], y[:120])), expected)


@pytest.mark.parametrize(("n_rows", "half_width"), [(9, 9), (19, 18), (99, 90)])
def test_split_takes_the_conformal_rank(n_rows, half_width):
    model = DecisionTreeRegressor().fit([[0], [1]], [0, 100])
    residuals = np.arange(1, n_rows + 1) * (-1) ** np.arange(n_rows)
    found = bounds(model, [[1]], method="split", calibration=([[0]] * n_rows, residuals))
    assert_array_equal(found, [[100 - half_width, 100 + half_width]])


@pytest.mark.parametrize("method", ["split", "adaptive"])
@pytest.mark.parametrize(("level", "needed"), [(0.9, 9), (0.95, 19), (0.99, 99), (0.85, 6)])
def test_too_few_rows_for_the_level(method, level, needed):
    model = DecisionTreeRegressor().fit([[0], [1]], [0, 100])
    with pytest.raises(ValueError, match=f"needs at least {needed} calibration rows, but there are {needed - 1}"):
        bounds(model, [[1]], method=method, level=level, calibration=([[0]] * (needed - 1), range(needed - 1)))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["trees", "oob", "split", "adaptive"])
def test_bounds_scale_with_the_target(method):
    (X, y), (held, held_y), (new, _) = noisy(0, 100), noisy(1, 60), noisy(2, 20)

    def scaled(factor):
        known = {"train": (X, factor * y), "calibration": (held, factor * held_y)}
        return bounds(forest().fit(X, factor * y), new, method=method, **known)

    assert_allclose(scaled(1024), 1024 * scaled(1), rtol=1e-12)


@pytest.mark.parametrize("method", ["oob", "split", "adaptive"])
def test_the_level_holds_and_the_width_follows_the_noise(method):
    train, (new, true) = noisy(0, 1000), noisy(2, 3000)
    model = forest(40, min_samples_leaf=10) if method == "oob" else xgboost.XGBRegressor(n_estimators=10, max_depth=3)
    result = compute.intervals(model.fit(*train), new, true, method=method, train=train, calibration=noisy(1, 1000))
    frame = result.to_frame()
    assert result.coverage == frame["covered"].mean() == pytest.approx(0.9, abs=0.03)
    width = frame["upper"] - frame["lower"]
    ratio = width[new[:, 0] > 0.8].mean() / width[new[:, 0] < 0.2].mean()
    assert ratio == pytest.approx(1) if method == "split" else ratio > 1.3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["one-hot", "lgb", "cat-statistics", "forest-values", "log-target"])
def test_any_regressor_can_be_calibrated(name):
    kind = KINDS[name]
    model, X, y = kind.fit(0)
    predicted = own_predictions(model, X)
    half_width = np.sort(np.abs(predicted - y.reshape(len(y), -1))[:29], axis=0)[26]
    frame = compute.intervals(model, X[29:], calibration=(X[:29], y[:29])).to_frame()
    assert_allclose(by_target(frame["upper"], 11), predicted[29:] + half_width)
    frame = compute.intervals(model, X[29:], calibration=(X[:29], y[:29]), method="adaptive", target=0).to_frame()
    assert_allclose(frame["predicted"], predicted[29:, 0])
    assert ((frame["lower"] < frame["predicted"]) & (frame["predicted"] < frame["upper"])).all()


def test_a_perfect_model_on_a_sparse_table_gets_bounds_of_no_width():
    X = sparse.csr_matrix(np.tile([[0.0], [1.0]], (15, 1)))
    y = X.toarray()[:, 0]
    model = DecisionTreeRegressor().fit(X[:4], y[:4])
    result = compute.intervals(model, X, y, method="adaptive", calibration=(X, y))
    assert_array_equal(result.to_frame()[["lower", "upper"]], np.c_[y, y])
    assert "covering 100% (calibration rows)" in repr(result)


def refitted_isotonic(scores, labels, new):
    """The isotonic fit at each new score, if its label were 0 and if it were 1."""

    def fit(score, label):
        _, places, counts = np.unique(np.append(scores, score).round(12), return_inverse=True, return_counts=True)
        means = np.bincount(places, np.append(labels, label)) / counts
        return isotonic_regression(means, sample_weight=counts)[places[-1]]

    return [[fit(score, 0), fit(score, 1)] for score in new]


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 10), st.integers(0, 1)), min_size=1, max_size=19))
def test_venn_abers_equals_refitting(pairs):
    tenths = np.arange(11)
    model = DecisionTreeClassifier().fit(tenths.repeat(10)[:, None], (tenths[:, None] > np.arange(10)).ravel() * 1)
    scores, labels = np.array(pairs).T
    found = bounds(model, tenths[:, None], method="venn-abers", calibration=(scores[:, None], labels))
    assert_allclose(found, refitted_isotonic(scores, labels, tenths), atol=1e-12)


def test_venn_abers_for_each_class_of_a_booster():
    model, X, y = KINDS["histogram-labels"].fit(0)
    result = compute.intervals(model, X[30:], y[30:], method="venn-abers", calibration=(X[:30], y[:30]))
    assert (result.method, result.level, result.coverage) == ("venn-abers", None, None)
    for label, probability in zip(model.classes_, model.predict_proba(X).T, strict=True):
        frame = result.to_frame().loc[label]
        expected = refitted_isotonic(probability[:30], y[:30] == label, probability[30:])
        assert_allclose(frame[["lower", "upper"]], expected, atol=1e-12)
        assert_array_equal(frame["true"], y[30:] == label)
        assert frame["covered"].isna().all()


def test_venn_abers_out_of_bag():
    (X, y), (new, _) = noisy(0, 150), noisy(1, 30)
    model = ensemble.RandomForestClassifier(6, random_state=0).fit(X, y > 2)
    is_unseen = ~in_bag_of(model, 150)
    judged = is_unseen.any(axis=0)
    scores = np.average([tree.predict_proba(X[judged])[:, 1] for tree in model], axis=0, weights=is_unseen[:, judged])
    expected = refitted_isotonic(scores, y[judged] > 2, model.predict_proba(new)[:, 1])
    assert_allclose(bounds(model, new, method="venn-abers", train=(X, y > 2)), expected, atol=1e-12)


def test_without_y_and_at_a_prediction_of_zero():
    model = forest().fit([[0]] * 20 + [[1]] * 20, [0] * 20 + [2] * 20)
    result = compute.intervals(model, [[0], [1]], method="trees")
    assert result.coverage is None
    assert result.to_frame()[["true", "error", "covered"]].isna().all(axis=None)
    assert_array_equal(result.to_frame()["deviation"], [np.nan, 0])


WEIGHTS = np.random.default_rng(0).random(120) + 0.1
BAGGED = {
    "plain": (forest(), {}),
    "large leaves": (forest(max_depth=2), {}),
    "weights": (forest(), {"sample_weight": WEIGHTS}),
    "weights and large leaves": (forest(min_samples_leaf=8), {"sample_weight": WEIGHTS}),
    "max_samples": (forest(12, max_samples=0.2), {}),
    "median": (forest(criterion="absolute_error", min_samples_leaf=3), {}),
    "poisson": (forest(criterion="poisson", min_samples_leaf=3), {}),
    "pruned": (forest(ccp_alpha=0.002), {}),
    "gaps": (forest(), {}),
    "extra trees": (ensemble.ExtraTreesRegressor(10, bootstrap=True, random_state=0), {}),
    "bagging": (ensemble.BaggingRegressor(max_features=2, random_state=0), {}),
    "bagging with weights": (ensemble.BaggingRegressor(random_state=0), {"sample_weight": WEIGHTS}),
    "pasting": (ensemble.BaggingRegressor(bootstrap=False, max_samples=0.5, random_state=0), {}),
    "log target": (TransformedTargetRegressor(forest(min_samples_leaf=3), func=np.log, inverse_func=np.exp), {}),
    "scaled target": (TransformedTargetRegressor(forest(min_samples_leaf=3), transformer=StandardScaler()), {}),
    "classes": (ensemble.RandomForestClassifier(10, min_samples_leaf=3, random_state=0), {}),
    "classes balanced": (ensemble.RandomForestClassifier(10, class_weight="balanced", random_state=0), {}),
    "classes by bag": (ensemble.RandomForestClassifier(10, class_weight="balanced_subsample", random_state=0), {}),
    "classes bagged": (ensemble.BaggingClassifier(random_state=0), {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BAGGED)
def test_the_training_rows_are_accepted_and_no_others(name):
    X, signal = make_table(0, gaps=name == "gaps")
    X, y = X.to_numpy(), make_target(signal, "labels" if name.startswith("classes") else "positive")
    other = make_table(1, gaps=False)[0].to_numpy()
    model, options = BAGGED[name]
    model = compute.prepare(clone(model).fit(X, y, **options))
    lower, upper = bounds(model, other, train=(X, y)).T
    assert (lower <= upper).all()
    order = np.random.default_rng(0).permutation(120)
    for wrong in [(other, y), (X[order], y[order]), (X, y[order]), (X[:100], y[:100])]:
        with pytest.raises(ValueError, match="train= must hold the rows that the forest was fitted on, in the same"):
            compute.intervals(model, other, train=wrong)


def test_a_forest_with_constraints_is_accepted():
    X, y = noisy(0, 100)
    model = forest(monotonic_cst=[1, -1, 0]).fit(X, y)
    assert_allclose(bounds(model, X[:9], train=(X, y)), literal_oob(model, X, y, X[:9], 0.9))


def test_out_of_bag_is_refused_where_there_is_none():
    X, y = make_table(0, text=object)
    with pytest.raises(ValueError, match=r"TargetEncoder.*calibration="):
        compute.intervals(encoded(forest(), TargetEncoder()).fit(X, y), X, train=(X, y))
    with pytest.raises(ValueError, match=r"bootstrap=True.*calibration="):
        compute.intervals(encoded(forest(bootstrap=False)).fit(X, y), X, train=(X, y))


def test_rows_that_were_seen_are_labelled():
    train, held, new = noisy(0, 100), noisy(1, 100), noisy(2, 100)
    model = forest().fit(*train)
    assert repr(compute.intervals(model, *train, train=train)).endswith("(training rows)>")
    assert repr(compute.intervals(model, *held, calibration=held)).endswith("(calibration rows)>")
    assert repr(compute.intervals(model, *new, calibration=held)).endswith("%>")
    assert repr(compute.intervals(model, *train, calibration=held)).endswith("% (training rows)>")


def test_known_rows_are_matched_by_column_name():
    X, y = noisy(0, 100)
    X = pd.DataFrame(X, columns=["a", "b", "c"])
    model = forest().fit(X, y)
    assert_array_equal(bounds(model, X, train=(X[["c", "a", "b"]], y)), bounds(model, X, train=(X, y)))
