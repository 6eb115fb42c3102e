"""Trends and means of contributions, against direct calculation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treeviz._plots.contributions.dots import category_means
from treeviz._plots.contributions.one_feature import fit_trend


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(-9, 9), st.integers(1, 3)), min_size=1))
def test_a_weight_counts_as_repeated_rows(rows):
    frame = pd.DataFrame(rows, columns=["label", "amount", "weight"])
    found = category_means(frame["label"].astype("category"), frame["amount"].to_numpy(), frame["weight"].to_numpy())
    for label, mean in zip(found.labels, found.means, strict=True):
        repeated = [amount for own, amount, weight in rows if own == label for _ in range(weight)]
        assert mean == pytest.approx(np.mean(repeated))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 400), st.sampled_from(["loess", 1, 3]))
def test_a_straight_line_is_its_own_trend(seed, n_rows, trend):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=n_rows)
    found = fit_trend(x, 3 * x - 1, rng.random(n_rows) + 0.1, trend)
    drawn = ~np.isnan(found.y)
    np.testing.assert_allclose(found.y[drawn], 3 * found.x[drawn] - 1, atol=1e-6)


def test_the_trend_stops_where_the_rows_thin_out_and_stays_among_them():
    x = np.random.default_rng(0).lognormal(size=2000)
    found = fit_trend(x, np.minimum(x, 3), None, "loess")
    assert np.quantile(x, 0.95) < found.x.max() < np.quantile(x, 0.995)
    assert np.abs(found.y - np.minimum(found.x, 3)).max() < 0.2


def test_a_count_has_its_means_as_the_trend():
    x = np.repeat([0.0, 1, 2, 3, 4, 5], [150, 800, 1600, 370, 16, 1])
    found = fit_trend(x, np.minimum(x, 3) ** 2, None, "loess")
    assert (found.x.tolist(), found.y.tolist()) == ([0, 1, 2, 3, 4], [0, 1, 4, 9, 9])


def test_the_trend_does_not_cross_a_stretch_without_rows():
    x = np.r_[np.linspace(0, 1, 50), np.linspace(9, 10, 50)]
    found = fit_trend(x, x, None, "loess")
    np.testing.assert_array_equal(np.isnan(found.y), (found.x > 1) & (found.x < 9))


@pytest.mark.parametrize("x", [[np.nan] * 3, [2.0] * 3, [0.0] * 99 + [5.0]])
def test_there_is_no_trend_through_one_value(x):
    assert fit_trend(np.array(x), np.ones(len(x)), None, "loess") is None
