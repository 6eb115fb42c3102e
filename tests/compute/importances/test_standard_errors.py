"""Standard errors against brute force, and against how far rises really differ between tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute
from treeviz.compute._importances.shuffler import shuffles


def rows(seed, n_rows, slopes=(1, 0.4, 0)):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, len(slopes)))
    return X, X @ slopes + rng.normal(size=n_rows)


FOREST = RandomForestRegressor(10, min_samples_leaf=5, random_state=0).fit(*rows(1000, 300))
READY = compute.prepare(FOREST)
LINEAR = LinearRegression().fit(*rows(1000, 300))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(3, 80), st.integers(1, 4), st.booleans(), st.sampled_from([FOREST, LINEAR]))
def test_a_row_counts_as_receiver_and_as_donor(n_rows, n_repeats, is_weighted, model):
    X, y = rows(n_rows, n_rows)
    weights = 1.0 + is_weighted * np.arange(n_rows) % 3
    options = {"method": "permutation", "n_repeats": n_repeats, "sample_weight": 7 * weights}
    result = compute.importances(model, X, y, **options)
    weights /= weights.sum()
    before, orders = (model.predict(X) - y) ** 2, shuffles(n_rows, n_repeats, np.random.RandomState(0))
    rises = np.array([(model.predict(np.c_[X[order, 0], X[:, 1:]]) - y) ** 2 - before for order in orders])
    rise = rises.mean(axis=0) @ weights
    pairs = (rises - rise) * weights / n_repeats
    total = np.sum((pairs.sum(axis=0) + np.bincount(orders.ravel(), pairs.ravel())) ** 2)
    se = np.sqrt(max(total - np.sum(pairs**2), total / 2) / (1 - weights @ weights))

    frame = result.to_frame()
    assert result.baseline == pytest.approx(before @ weights)
    assert frame.loc["x0", "permutation_se"] == pytest.approx(se)
    assert frame.loc["x0", "permutation_clear"] == (rise > se * stats.t.isf(0.05 / 3, 1 / (weights @ weights) - 1))


def mean_error(y, predicted):
    return -np.mean((y - predicted) ** 2)


def total_error(y, predicted):
    return -np.sum((y - predicted) ** 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_rows", "metric"), [(200, None), (1500, None), (200, mean_error), (1200, mean_error), (200, total_error)]
)
def test_errors_are_the_spread_between_tables_even_sorted_ones(n_rows, metric):
    options = {"scoring": metric and metrics.make_scorer(metric), "n_repeats": 3, "method": "permutation"}
    frames = []
    for seed in range(40):
        X, y = rows(seed, n_rows)
        order = np.argsort(y)
        frames.append(compute.importances(READY, X[order], y[order], random_state=seed, **options).to_frame())
    by_feature = pd.concat(frames).groupby("feature")
    assert (by_feature["permutation_se"].mean() / by_feature["permutation"].std()).between(0.75, 1.5).all()


def test_whiskers_hold_the_relative_rise_on_new_rows():
    truth = compute.importances(READY, *rows(999, 50_000), n_repeats=1)
    held = []
    for seed in range(60):
        result = compute.importances(READY, *rows(seed, 300))
        miss = result.to_frame()["permutation"] / result.baseline - truth.to_frame()["permutation"] / truth.baseline
        held += (miss.abs() - result.tables["margins"]["permutation_relative"] < 0).tolist()
    assert 0.9 <= np.mean(held) < 1


def test_noise_is_seldom_clear_on_new_rows():
    model = compute.prepare(RandomForestRegressor(10, random_state=0).fit(*rows(1000, 200, (0,) * 5)))
    frames = [compute.importances(model, *rows(seed, 200, (0,) * 5)).to_frame() for seed in range(60)]
    assert np.mean([frame["permutation_clear"].any() for frame in frames]) <= 0.1


@pytest.mark.slow
def test_noise_is_seldom_clear_out_of_bag():
    scores = []
    for seed in range(30):
        X, y = rows(seed, 200, (0,) * 3)
        frame = compute.importances(RandomForestRegressor(30, random_state=0).fit(X, y), X, y).to_frame()
        scores += (frame["oob"] / frame["oob_se"]).tolist()
    assert 0.7 < np.std(scores) < 1.1


def test_a_function_of_the_model_gets_the_errors_of_the_same_scorer_by_name():
    X, y = rows(0, 100)
    named, plain = (
        compute.importances(FOREST, X, y, scoring=scoring, n_repeats=2)
        for scoring in ("r2", lambda model, X, y: model.score(X, y))
    )
    pd.testing.assert_frame_equal(named.to_frame(), plain.to_frame())
    assert named.baseline == pytest.approx(FOREST.score(X, y))


def test_a_scorer_that_is_undefined_on_some_blocks_still_has_errors():
    X, y = rows(0, 100)
    is_highest = y == y.max()
    model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y > 1)
    frame = compute.importances(model, X, is_highest, scoring="roc_auc").to_frame()
    assert np.isfinite(frame["permutation_se"]).all()


def test_a_scorer_that_takes_only_the_whole_table_has_no_errors():
    X, y = rows(0, 50)
    frame = compute.importances(FOREST, X, y, scoring=lambda model, X, _: model.score(X, y), n_repeats=3).to_frame()
    assert_allclose(
        frame["permutation"], compute.importances(FOREST, X, y, scoring="r2", n_repeats=3).to_frame().iloc[:, 0]
    )
    assert frame["permutation_se"].isna().all()
    assert not frame["permutation_clear"].any()


@pytest.mark.parametrize("method", ["permutation", "conditional"])
def test_errors_do_not_depend_on_the_workers(method):
    X, y = rows(0, 6000)
    one, three = (compute.importances(READY, X, y, method=method, n_jobs=n_jobs).to_frame() for n_jobs in (1, 3))
    assert one.equals(three)
