"""The statistics behind the pictures."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_intervals import made_intervals
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression

from treeviz import compute
from treeviz._plots.intervals.bounds import band_of
from treeviz.compute._common.study import load_study
from treeviz.compute._intervals.calibration import CalibrationError


def test_coverage_by_fifth():
    result = made_intervals(100)
    covered = result.to_frame().sort_values("predicted")["covered"].to_numpy().reshape(5, 20)
    table = result.tables["coverage_by_prediction"]
    assert table["observed"].tolist() == covered.mean(axis=1).tolist()
    assert table["count"].tolist() == [20] * 5
    intervals = [binomtest(int(hits), 20).proportion_ci(method="wilson") for hits in covered.sum(axis=1)]
    assert_allclose(table[["lower", "upper"]], intervals, atol=1e-7)


@pytest.mark.parametrize(("values", "counts"), [([3] * 10, [10]), ([0] * 9 + [1], [9, 1]), ([0] * 4 + [1] * 6, [4, 6])])
def test_equal_predictions_share_a_bin(values, counts):
    result = made_intervals(10, columns={"predicted": values})
    assert result.tables["coverage_by_prediction"]["count"].tolist() == counts


@given(st.lists(st.integers(0, 29), min_size=1, max_size=40))
def test_the_summaries_of_some_rows_are_those_of_these_rows(rows):
    groups = pd.DataFrame({"shop": ["b", "a", None] * 10})
    whole = made_intervals(30, width=0.4, tables={"groups": groups})
    part, covered = whole.select(rows=rows), whole.to_frame()["covered"].iloc[rows]
    expected = covered.groupby(groups["shop"].to_numpy()[rows], dropna=False).agg(["size", "mean"])
    assert_allclose(part.tables["coverage_by_group"][["count", "observed"]], expected)
    assert part.coverage == part.without_data().coverage == covered.mean()


def test_a_sample_of_training_rows_is_never_taken_for_new_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    y, sample = X[:, 0] + rng.normal(size=400), np.arange(5, 400, 7)
    forest = RandomForestRegressor(20, min_samples_leaf=10, random_state=0).fit(X, y)
    for train in (None, (X, y)):
        study = load_study({"model": forest, "X": X, "y": y, "train": train})
        result = compute.intervals(study.take(sample), None)
        assert (result.method, result.is_self_calibrated) == ("oob", True)
        pd.testing.assert_frame_equal(result.to_frame(), compute.intervals(forest, X, y).to_frame().iloc[sample])
    booster = GradientBoostingRegressor(n_estimators=20).fit(X, y)
    with pytest.raises(CalibrationError, match="fitted on"):
        compute.intervals(load_study({"model": booster, "X": X, "y": y}).take(sample), None)


def test_reliability_equals_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 1))
    y = X[:, 0] + rng.normal(size=700) > 0
    model = LogisticRegression().fit(X[:100], y[:100])
    result = compute.intervals(model, X[200:], y[200:], calibration=(X[100:200], y[100:200]))
    expected = calibration_curve(y[200:], model.predict_proba(X[200:])[:, 1], n_bins=10, strategy="quantile")
    assert_allclose(result.tables["reliability"][["observed", "predicted"]].T, expected)


def test_a_band_of_one_width_is_exact():
    predicted = made_intervals(5000).matrix("predicted")[:, 0]
    band = band_of(made_intervals(5000, columns={"lower": np.maximum(predicted - 1, 0), "upper": predicted + 1}))
    assert not band.is_smoothed
    assert_allclose(band.predicted, np.sort(predicted)[band.rank - 1])
    assert_allclose([band.lower, band.upper], [np.maximum(band.predicted - 1, 0), band.predicted + 1])
    assert band.rank[[0, -1]].tolist() == [1, 5000]


def test_a_smoothed_band_follows_the_typical_width():
    band = band_of(made_intervals(5000))
    assert band.is_smoothed
    assert_allclose(band.upper - band.predicted, 0.4 + np.sin(band.predicted / 3.3) ** 2, atol=0.1)
