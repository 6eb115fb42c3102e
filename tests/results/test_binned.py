import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from treeviz.results.binned import binned, equal_weight_edges


def test_means_and_intervals_are_those_of_scipy():
    generator = np.random.default_rng(0)
    bins, predicted, observed = generator.integers(-1, 3, 90), generator.normal(size=90), generator.normal(size=90)
    means, shares = binned(bins, 4, predicted, observed), binned(bins, 4, predicted, observed > 0, is_share=True)
    for position in range(3):
        own = observed[bins == position]
        expected = len(own), predicted[bins == position].mean(), own.mean()
        assert means.loc[position, ["count", "predicted", "observed"]].tolist() == pytest.approx(expected)
        interval = stats.ttest_1samp(own, 0).confidence_interval()
        assert means.loc[position, ["lower", "upper"]].tolist() == pytest.approx(interval)
        interval = stats.binomtest(int((own > 0).sum()), len(own)).proportion_ci(method="wilson")
        assert shares.loc[position, ["lower", "upper"]].tolist() == pytest.approx(interval)
    assert means.loc[3].drop(["count", "weight"]).isna().all()


def test_the_intervals_of_weighted_rows_cover():
    generator = np.random.default_rng(0)
    bins = np.arange(2000).repeat(50)
    table = binned(bins, 2000, bins * 0.0, generator.normal(size=len(bins)), generator.exponential(size=len(bins)))
    assert 0.93 < ((table["lower"] < 0) & (table["upper"] > 0)).mean() < 0.97


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 4)), min_size=1, max_size=60), st.integers(1, 8))
def test_a_weight_counts_as_that_many_rows_and_no_bin_is_empty(rows, n_bins):
    values, weights = np.array(rows, float).T
    edges = equal_weight_edges(values, n_bins, weights)
    assert edges.tolist() == equal_weight_edges(values.repeat(weights.astype(int)), n_bins).tolist()
    assert set(np.searchsorted(edges, values)) == set(range(len(edges) + 1))
    assert len(edges) < n_bins
