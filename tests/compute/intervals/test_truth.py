"""The defaults in simulations with a known truth: short versions of benchmarks/truth_intervals.py."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from treeviz import compute, datasets

pytestmark = pytest.mark.slow


def booster(X, y):
    return LGBMRegressor(n_estimators=30, verbose=-1, n_jobs=1).fit(X, y)


def test_a_forest_with_large_leaves_holds_the_level_given_x_and_y():
    rng = np.random.default_rng(0)
    X = rng.random((800, 4))
    y = 5 * X[:, 0] + rng.normal(0, 2, 800)
    model = RandomForestRegressor(20, min_samples_leaf=20, random_state=0).fit(X[:400], y[:400])
    assert compute.intervals(model, X[400:], y[400:], method="trees").coverage < 0.6
    assert compute.intervals(model, X[400:], y[400:]).coverage == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(("design", "lowest"), [("groups", 0.87), ("shuffled groups", 0.85), ("days", 0.87)])
def test_rows_that_share_their_errors_hold_the_level(design, lowest):
    coverages = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        if design == "days":
            shared = lfilter([np.sqrt(1 - 0.97**2)], [1, -0.97], rng.normal(size=(6000, 4)), axis=0)
        else:
            shared = rng.normal(size=(600, 4)).repeat(10, axis=0) + rng.normal(0, 0.05, (6000, 4))
        X, y = np.c_[shared[:, :3], rng.normal(size=(6000, 2))], shared[:, 0] + shared[:, 3] + rng.normal(0, 0.4, 6000)
        held = 1000 + (rng.permutation(800) if design == "shuffled groups" else np.arange(800))
        model = LinearRegression().fit(X[:1000], y[:1000])
        coverages.append(compute.intervals(model, X[1800:], y[1800:], calibration=(X[held], y[held])).coverage)
    assert lowest <= np.mean(coverages) <= 0.93


def test_adaptive_bounds_beat_one_width_on_house_prices():
    X, y = datasets.load_ames()
    X = X.select_dtypes("number")
    train, held, new = ((X[start::3], y[start::3]) for start in range(3))
    model, scores = booster(*train), []
    for method in (None, "split"):
        frame = compute.intervals(model, *new, calibration=held, method=method).to_frame()
        outside = np.maximum(frame["lower"] - frame["true"], frame["true"] - frame["upper"]).clip(lower=0)
        scores.append((frame["upper"] - frame["lower"] + 20 * outside).mean())
    assert scores[0] / scores[1] <= 0.87


@pytest.mark.parametrize(("intercept", "top", "lowest"), [(-2.2, 2000, 0.85), (-4.4, 40, 0.8)])
def test_the_band_holds_the_share_among_like_scores(intercept, top, lowest):
    """With one feature and an underconfident model, that share is each row's own risk."""
    model, held = LogisticRegression(C=0.1).fit([[-1], [1]], [0, 1]), []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, new = rng.normal(size=(2000, 1)), np.sort(rng.normal(size=2000))[-top:]
        y = (rng.random(2000) < expit(intercept + 1.5 * X[:, 0])) * 1
        frame = compute.intervals(model, new[:, None], calibration=(X, y)).to_frame()
        risk = expit(intercept + 1.5 * new)
        held.append(((frame["lower"] <= risk) & (risk <= frame["upper"])).mean())
    assert lowest <= np.mean(held) < 0.99


def test_the_rare_class_is_in_its_set():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 3))
    y = rng.random(9000) < expit(-2.2 + 1.4 * X[:, 0])
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(X[:1000], y[:1000])
    sets = compute.intervals(model, X[5000:], calibration=(X[1000:5000], y[1000:5000]), method="sets").to_frame()
    assert 0.87 <= sets[True][y[5000:]].mean() <= 0.94
    assert sets[True][~y[5000:]].mean() < 0.7
