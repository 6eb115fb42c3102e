"""Trend lines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from treeviz._plots.contributions.one_feature import fit_trend
from treeviz.results.smoothing import loess, polynomial


@pytest.mark.parametrize("n_rows", [4, 50, 5000])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (0, 1e-9), (1.7e9, 86_400)])
def test_loess_reproduces_straight_lines(n_rows, offset, unit):
    x = np.random.default_rng(0).lognormal(size=n_rows)
    at, fit = loess(offset + unit * x, np.c_[3 * x + 1, -x])
    at = (at - offset) / unit
    assert_allclose(at[[0, -1]], [x.min(), x.max()], atol=1e-9)
    assert_allclose(fit, np.c_[3 * at + 1, -at], atol=1e-6)


def test_loess_equals_a_tricube_fit_at_each_point():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 101))
    at, fit = loess(x, y[:, None], span=0.5)
    for point, value in zip(at, fit[:, 0], strict=True):
        distance = np.abs(x - point)
        pull = np.clip(1 - (distance / np.sort(distance)[50]) ** 3, 0, None) ** 3
        assert value == pytest.approx(np.polyfit(x - point, y, 1, w=np.sqrt(pull))[1])


def test_loess_finds_a_curve_under_noise_in_many_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 50_000)
    at, fit = loess(x, (np.sin(x) + rng.normal(scale=0.3, size=len(x)))[:, None], span=0.15)
    assert_allclose(fit[:, 0], np.sin(at), atol=0.03)


def test_a_weight_counts_as_that_many_rows_and_gaps_are_left_out():
    rng = np.random.default_rng(0)
    x, y, times = rng.random(60), rng.random((60, 1)), rng.integers(0, 4, 60)
    weighted = loess(np.r_[x, np.nan, np.inf], np.r_[y, [[9], [9]]], np.r_[times, 1, 1])
    for ours, expected in zip(weighted, loess(x.repeat(times), y.repeat(times, axis=0)), strict=True):
        assert_allclose(ours, expected)


def test_few_distinct_values_give_their_means():
    at, fit = loess(np.array([0.0, 0, 1, 1]), np.array([[1.0], [3], [5], [9]]))
    assert_allclose(np.c_[at, fit], [[0, 2], [1, 7]])
    assert loess(np.array([np.nan]), np.ones((1, 1)))[1].shape == (0, 1)


@pytest.mark.slow
@settings(max_examples=100)
@given(
    st.lists(
        st.floats(-1e12, 1e12).map(lambda x: round(x, 20)) | st.sampled_from([0.3, 0.1 + 0.2, 0, 1]),
        min_size=1,
        max_size=30,
    )
)
def test_a_constant_stays_constant_however_x_is_spread(values):
    x = np.array(values)
    assert_allclose(loess(x, np.full((len(x), 1), 5.0))[1], 5, rtol=1e-3)
    assert_allclose(polynomial(x, np.full(len(x), 5.0), 3, np.ones(len(x)), (x.min(), x.max()))[1], 5, rtol=1e-3)


def test_polynomial_is_least_squares_on_the_finite_rows():
    x, y = np.random.default_rng(0).random((2, 40))
    trend = fit_trend(np.r_[x, np.nan], np.r_[y, 9], None, 3)
    assert_allclose(trend.y, np.polyval(np.polyfit(x, y, 3), trend.x))


def test_polynomial_lowers_its_degree_to_what_the_values_allow():
    at, fit = polynomial(np.array([0.0, 0, 2]), np.array([0.0, 2, 5]), 4, np.ones(3), (0, 2))
    assert_allclose(fit, 1 + 2 * at)
    assert fit_trend(np.ones(3), np.arange(3.0), None, 2) is None
