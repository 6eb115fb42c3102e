"""How well the intervals hold a nominal 90%, beside MAPIE and quantile-forest."""

import logging
import tracemalloc
import warnings
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import CORES, ames_in_numbers, friedman, print_header, print_row, print_setting, timed
from mapie.regression import ConformalizedQuantileRegressor, SplitConformalRegressor
from quantile_forest import RandomForestQuantileRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import KFold, train_test_split

from treeviz import compute

LEVEL = 0.9
ALPHAS = (0.05, 0.5, 0.95)
BASELINE = "MAPIE split conformal"
HERE = Path(__file__).parent


def tables() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    concrete = pd.read_csv(HERE / "data" / "concrete.csv").to_numpy()
    boston = pd.read_csv(HERE.parent / "tests" / "data" / "boston.csv").to_numpy()
    rng = np.random.default_rng(0)
    X = rng.random((3000, 5))
    noisy = 5 * X[:, 0] + 2 * np.sin(6 * X[:, 1]) + rng.normal(size=len(X)) * (0.2 + 2 * X[:, 0])
    ames, price = ames_in_numbers()
    return {
        "Ames": (ames.to_numpy(), price),
        "concrete": (concrete[:, :-1], concrete[:, -1]),
        "Boston": (boston[:, :-1], boston[:, -1]),
        "growing noise": (X, noisy),
    }


def ours(model: object, X: np.ndarray, **options: object) -> np.ndarray:
    return compute.intervals(model, X, level=LEVEL, **options).to_frame()[["predicted", "lower", "upper"]].to_numpy()


def mapie(model: object, X: np.ndarray, calibration: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    conformal = SplitConformalRegressor(model, confidence_level=LEVEL, prefit=True).conformalize(*calibration)
    predicted, bounds = conformal.predict_interval(X)
    return np.c_[predicted, bounds[:, :, 0]]


def mapie_quantiles(models: tuple, X: np.ndarray, calibration: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """With one correction for both bounds, as in Romano et al. and in ours."""
    low, middle, high = models
    conformal = ConformalizedQuantileRegressor([low, high, middle], confidence_level=LEVEL, prefit=True)
    predicted, bounds = conformal.conformalize(*calibration).predict_interval(X, symmetric_correction=True)
    return np.c_[predicted, bounds[:, :, 0]]


def one_split(X: np.ndarray, y: np.ndarray, new: np.ndarray, leaf: int, seed: int) -> dict[tuple[str, str], np.ndarray]:
    """Methods that need calibration rows hold out a third of the training rows; the others use them all.

    The quantile methods share three boosters, which are fitted on the same rows as the booster of the mean.
    """
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=1 / 3, random_state=seed)
    held, options = (X_held, y_held), {"min_samples_leaf": leaf, "random_state": seed}
    forest = RandomForestRegressor(n_jobs=CORES, **options).fit(X, y)
    smaller = RandomForestRegressor(n_jobs=CORES, **options).fit(X_fit, y_fit)
    quantile = RandomForestQuantileRegressor(n_jobs=CORES, **options).fit(X, y)
    booster = HistGradientBoostingRegressor(**options).fit(X_fit, y_fit)
    trio = tuple(
        HistGradientBoostingRegressor(loss="quantile", quantile=alpha, **options).fit(X_fit, y_fit) for alpha in ALPHAS
    )
    tails = quantile.predict(new, quantiles=[(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return {
        ("forest", '`"oob"`'): ours(forest, new, train=(X, y)),
        ("forest", '`"trees"`'): ours(forest, new, method="trees"),
        ("forest", "quantile-forest"): np.c_[forest.predict(new), tails],
        ("forest", BASELINE): mapie(smaller, new, held),
        ("booster", '`"adaptive"`'): ours(booster, new, calibration=held, method="adaptive"),
        ("booster", '`"split"`'): ours(booster, new, calibration=held, method="split"),
        ("booster", BASELINE): mapie(booster, new, held),
        ("booster", '`"quantile"`, plain'): ours(trio, new),
        ("booster", '`"quantile"`, conformalised'): ours(trio, new, calibration=held),
        ("booster", "MAPIE conformalised quantiles"): mapie_quantiles(trio, new, held),
    }


def judge(result: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    predicted, lower, upper = result.T
    outside = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    fifth = predicted.argsort().argsort() * 5 // len(y)
    return pd.DataFrame({"covered": outside == 0, "score": upper - lower + 2 / (1 - LEVEL) * outside, "fifth": fifth})


def quality() -> None:
    measures = defaultdict(list)
    for (X, y), leaf in product(tables().values(), (1, 10)):
        rows = defaultdict(list)
        for seed, (train, test) in enumerate(KFold(4, shuffle=True, random_state=0).split(X)):
            for key, result in one_split(X[train], y[train], X[test], leaf, seed).items():
                rows[key].append(judge(result, y[test]))
        pooled = {key: pd.concat(parts) for key, parts in rows.items()}
        for key, each in pooled.items():
            score = each["score"].mean() / pooled[key[0], BASELINE]["score"].mean()
            measures[key].append((each["covered"].mean(), each.groupby("fifth")["covered"].mean().min(), score))
    print_header("Nominal 90%", "Model", "Method", "Coverage, over the tables", "Worst fifth, mean", "Interval score")
    for (model, method), values in measures.items():
        coverage, worst, score = np.array(values).T
        span = f"{100 * coverage.min():.1f}–{coverage.max():.1%}"
        print_row(model, method, span, f"{worst.mean():.1%}", f"{score.mean():.3f}")


def speed() -> None:
    X, y = friedman(100_000)
    train, new = (X[:50_000], y[:50_000]), X[50_000:]
    options = {"max_features": 0.5, "n_jobs": CORES, "random_state": 0}
    forest, quantile = (
        RandomForestRegressor(**options).fit(*train),
        RandomForestQuantileRegressor(**options).fit(*train),
    )
    our_time, _ = timed(lambda: compute.intervals(forest, new, train=train), budget=8)
    peer_time, _ = timed(lambda: quantile.predict(new, quantiles=[0.05, 0.95]), budget=8)
    tracemalloc.start()
    compute.intervals(forest, new, train=train)
    peak = tracemalloc.get_traced_memory()[1]
    print_header("50,000 training rows and 50,000 new ones", '`"oob"`, s', "quantile-forest `predict`, s", "Peak, MB")
    print_row(f"{our_time:.2f}", f"{peer_time:.2f}", f"{peak / 1e6:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)  # MAPIE logs every crossing of its quantiles
    print_setting("scikit-learn", "mapie", "quantile-forest")
    quality()
    speed()
