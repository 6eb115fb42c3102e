"""Calibration from y alone and by group, class sets and observed shares, against literal implementations."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute

ZERO = DummyRegressor(strategy="constant", constant=0).fit(pd.DataFrame({"a": [0.0]}), [0])


def conformal(scores, level):
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    return np.sort(scores)[rank - 1] if rank <= len(scores) else np.inf


def labelled(n_rows):
    return st.lists(st.tuples(st.sampled_from(["x", "y", None]), st.integers(-9, 9)), min_size=n_rows, max_size=25)


def as_table(pairs):
    return pd.DataFrame(pairs, columns=["shop", "y"], dtype=object).astype({"y": float}).assign(a=0.0)


@given(labelled(5), st.sampled_from([None, "shop"]))
def test_with_y_alone_each_row_is_calibrated_on_the_others(pairs, by):
    table = as_table(pairs)
    frame = compute.intervals(ZERO, table, "y", by=by, level=0.8).to_frame()
    for row, (shop, _) in enumerate(pairs):
        others = pairs[:row] + pairs[row + 1 :]
        own = [abs(y) for other, y in others if other == shop]
        scores = own if by and len(own) >= 4 else [abs(y) for _, y in others]
        assert frame["upper"][row] == conformal(scores, 0.8)


@given(labelled(4))
def test_each_group_has_its_own_bounds_and_a_small_or_unseen_one_is_pooled_and_named(pairs):
    shops = ["x", "y", None, "new"]
    X = as_table([(shop, 0) for shop in shops]).astype({"shop": "category"})
    result = compute.intervals(ZERO, X, calibration=(as_table(pairs), "y"), by="shop", level=0.8)
    for shop, upper in zip(shops, result.to_frame()["upper"], strict=True):
        own = [abs(y) for other, y in pairs if other == shop]
        assert upper == conformal(own if len(own) >= 4 else [abs(y) for _, y in pairs], 0.8)
        assert (repr(shop) in repr(result)) == (len(own) < 4)


@pytest.mark.parametrize("method", ["oob", "adaptive"])
def test_groups_that_the_model_does_not_read_each_hold_the_level(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.random(4000), "b": rng.random(4000), "is_noisy": rng.random(4000) < 0.2})
    y = X["a"] + rng.normal(0, 0.1 + X["is_noisy"])
    train, held, new = ((X[rows], y[rows]) for rows in np.s_[:1000, 1000:2000, 2000:])
    model = RandomForestRegressor(20, min_samples_leaf=10, random_state=0).fit(train[0][["a", "b"]], train[1])
    result = compute.intervals(model, *new, method=method, train=train, calibration=held, by="is_noisy")
    assert_allclose(result.to_frame()["covered"].groupby(new[0]["is_noisy"]).mean(), 0.9, atol=0.05)


def test_a_forests_own_training_rows_get_bounds_from_the_trees_that_did_not_see_them():
    rng = np.random.default_rng(0)
    X = rng.random((400, 3))
    y = X[:, 0] + rng.normal(size=400)
    model = RandomForestRegressor(30, random_state=0).fit(X, y)
    result = compute.intervals(model, X, y)
    assert_allclose(result.to_frame()["predicted"], model.predict(X))
    assert result.coverage == pytest.approx(0.9, abs=0.01)
    assert repr(result) == "<Intervals: oob at 90%, 400 rows, calibrated on each other (training rows)>"
    classifier = RandomForestClassifier(30, random_state=0).fit(X, y > 0.5)
    assert compute.intervals(classifier, X, y > 0.5, method="sets").coverage == pytest.approx(0.9, abs=0.02)


def three_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = np.array(["low", "mid", "rare"])[np.digitize(X[:, 0] + rng.normal(size=300), [0, 2.4])]
    return LogisticRegression().fit(X[:200], y[:200]), X[200:], y[200:]


def test_class_sets_equal_their_definition_and_a_rare_class_is_in_all():
    model, X, y = three_classes()
    scores = pd.DataFrame(1 - model.predict_proba(X), columns=model.classes_)
    result = compute.intervals(model, X[70:], y[70:], method="sets", calibration=(X[:70], y[:70]))
    expected = scores[70:] <= [conformal(scores[label][:70][y[:70] == label], 0.9) for label in scores]
    pd.testing.assert_frame_equal(result.to_frame(), expected.reset_index(drop=True))
    assert expected["rare"].all()
    assert not expected["low"].all()
    assert result.coverage == np.mean([expected[label].iloc[row] for row, label in enumerate(y[70:])])


def test_class_sets_from_y_alone_leave_each_row_out():
    model, X, y = three_classes()
    scores = pd.DataFrame(1 - model.predict_proba(X), columns=model.classes_)
    expected = [
        [scores[label][row] <= conformal(scores[label][y == label].drop(row, errors="ignore"), 0.8) for label in scores]
        for row in range(len(y))
    ]
    assert_array_equal(compute.intervals(model, X, y, method="sets", level=0.8).to_frame(), expected)


def wilson(outcomes, level=0.9):
    return binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(level, "wilson")


def test_observed_shares_come_from_the_nearest_rows_and_narrow_toward_the_extremes():
    model = LogisticRegression().fit([[0], [1]], [0, 1])
    X = np.linspace(0, 1, 1000)[:, None]
    y = np.random.default_rng(0).random(1000) < X[:, 0]
    frame = compute.intervals(model, [[0.5], [2], [-1]], calibration=(X, y * 1), level=0.8).to_frame()
    expected = [
        wilson(y[450:550], 0.8),
        (wilson(y[-100:], 0.8).low, wilson(y[-5:], 0.8).high),
        (wilson(y[:5], 0.8).low, wilson(y[:100], 0.8).high),
    ]
    assert_allclose(frame[["lower", "upper"]], expected, atol=1e-7)


def test_the_observed_share_in_a_large_leaf_comes_from_that_leaf_alone():
    model = DecisionTreeClassifier().fit([[0], [1], [1], [2]], [0, 0, 1, 1])
    rng = np.random.default_rng(0)
    leaves = rng.choice(3, 600, p=[0.7, 0.2, 0.1])
    y = (rng.random(600) < 0.1 + 0.3 * leaves) * 1
    frame = compute.intervals(model, [[0], [1], [2]], calibration=(leaves[:, None], y)).to_frame()
    assert_allclose(frame[["lower", "upper"]], [wilson(y[leaves == leaf]) for leaf in range(3)], atol=1e-7)
