"""The statistics behind the pictures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_intervals import made_intervals
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from treeviz import compute
from treeviz.compute._intervals.band import band_of
from treeviz.compute._intervals.coverage import bin_edges, coverage_by_bin, reliability, wilson


@given(st.integers(0, 50), st.integers(0, 50))
def test_wilson_equals_scipys(hits, misses):
    expected = binomtest(hits, hits + misses + 1).proportion_ci(method="wilson")
    assert_allclose(wilson(np.array(hits), np.array(hits + misses + 1)), expected, atol=1e-7)


def test_coverage_by_fifth():
    result = made_intervals(100)
    covered = result.to_frame().sort_values("predicted")["covered"].to_numpy(float)
    shares = coverage_by_bin(result, bin_edges([result]))
    assert_allclose(shares.share, [*covered.reshape(5, 20).mean(axis=1), result.coverage])
    assert shares.counts.tolist() == [20] * 5 + [100]


@pytest.mark.parametrize(("values", "counts"), [([3] * 10, [10]), ([0] * 9 + [1], [9, 1]), ([0] * 4 + [1] * 6, [4, 6])])
def test_equal_predictions_share_a_bin(values, counts):
    result = made_intervals(10, _predicted=np.array(values, float)[:, None])
    assert coverage_by_bin(result, bin_edges([result])).counts[:-1].tolist() == counts


def test_reliability_equals_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 1))
    y = X[:, 0] + rng.normal(size=700) > 0
    model = LogisticRegression().fit(X[:100], y[:100])
    result = compute.intervals(model, X[200:], y[200:], calibration=(X[100:200], y[100:200]))
    shares = reliability(result, bin_edges([result]))
    expected = calibration_curve(y[200:], model.predict_proba(X[200:])[:, 1], n_bins=10, strategy="quantile")
    assert_allclose([shares.share, shares.predicted], expected)


def test_a_band_of_one_width_is_exact():
    predicted = made_intervals(5000)._predicted
    band = band_of(made_intervals(5000, _lower=np.maximum(predicted - 1, 0), _upper=predicted + 1))
    assert not band.is_smoothed
    assert_allclose(band.predicted, np.sort(predicted[:, 0])[band.rank - 1])
    assert_allclose([band.lower, band.upper], [np.maximum(band.predicted - 1, 0), band.predicted + 1])
    assert band.rank[[0, -1]].tolist() == [1, 5000]


def test_a_smoothed_band_follows_the_typical_width():
    band = band_of(made_intervals(5000))
    assert band.is_smoothed
    assert_allclose(band.upper - band.predicted, 0.4 + np.sin(band.predicted / 3.3) ** 2, atol=0.1)
