"""How often the 95% intervals of the scores hold the true score, and what a million rows cost.

The true score is that on a million rows of the same design. The models hand back a column of X, so that the
simulation is quick. Times are CPU seconds, on one thread.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from common import friedman, print_header, print_row
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from treeviz import compute
from treeviz.compute._common.study import load_study

Rows = tuple[np.ndarray, np.ndarray]


class EchoRegressor(RegressorMixin, BaseEstimator):
    def fit(self, X: np.ndarray, y: np.ndarray) -> "EchoRegressor":
        self.n_features_in_ = 1
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(X)[:, 0]


class EchoClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X: np.ndarray, y: np.ndarray) -> "EchoClassifier":
        self.n_features_in_, self.classes_ = X.shape[1], np.arange(X.shape[1])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(X)

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(X).argmax(axis=1)


def numbers(rng: np.random.Generator, n_rows: int, is_skewed: bool = False) -> Rows:
    signal = rng.normal(size=n_rows)
    if is_skewed:
        return np.exp(0.5 * signal)[:, None], np.exp(0.5 * signal + rng.normal(0, 0.4, n_rows))
    return signal[:, None], signal + rng.normal(size=n_rows)


def two_classes(rng: np.random.Generator, n_rows: int, intercept: float = -1.0) -> Rows:
    chance = expit(intercept + 1.5 * rng.normal(size=n_rows))
    return np.c_[1 - chance, chance], (rng.random(n_rows) < chance).astype(int)


def three_classes(rng: np.random.Generator, n_rows: int) -> Rows:
    margins = rng.normal(size=(n_rows, 3)) + np.array([0.7, 0, -0.7])
    return softmax(margins, axis=1), (margins + rng.gumbel(size=margins.shape)).argmax(axis=1)


# The rows, their number, whether they have weights, and other arguments.
DESIGNS: dict[str, tuple[Callable[..., Rows], int, bool, dict[str, Any]]] = {
    "normal errors, 100 rows": (numbers, 100, False, {}),
    "skewed errors, 300 rows": (lambda rng, n: numbers(rng, n, True), 300, False, {}),
    "normal errors, weights, 300 rows": (numbers, 300, True, {}),
    "two classes, 100 rows": (two_classes, 100, False, {}),
    "two classes, weights, 400 rows": (two_classes, 400, True, {}),
    "a class of 2%, 1,500 rows": (lambda rng, n: two_classes(rng, n, -5.0), 1500, False, {"threshold": 0.1}),
    "three classes, 200 rows": (three_classes, 200, False, {}),
    "a scorer, 200 rows": (numbers, 200, False, {"scoring": "explained_variance"}),
}


def coverage(design: str, n_tables: int, n_population: int = 1_000_000) -> pd.Series:
    """For each score, the share of tables in which its interval holds the truth."""
    make, n_rows, has_weights, options = DESIGNS[design]
    rng = np.random.default_rng(0)
    X, y = make(rng, n_population)
    model = (EchoRegressor() if X.shape[1] == 1 else EchoClassifier()).fit(X, y)
    weights = rng.exponential(size=len(y)) if has_weights else None
    study = load_study({"model": model, "X": X, "y": y, "sample_weight": weights, "progress": False})
    truth = compute.performance(study, None, **options).to_frame()["value"]
    held = []
    for rows in rng.integers(n_population, size=(n_tables, n_rows)):
        scores = compute.performance(study.take(rows), None, **options).to_frame()
        held.append(truth.between(scores["lower"], scores["upper"]))
    return pd.DataFrame(held).mean()


def cpu_seconds(call: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.process_time()
    call(*arguments, **options)
    return time.process_time() - start


def print_costs() -> None:
    print_header(
        "A million rows", "Model", "Its predict", "performance", "With over=", "MB at 250,000", "MB at a million"
    )
    X, y = friedman(1_000_000)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(X)) % 700, "D")
    for model, true in ((LGBMRegressor(), y), (LGBMClassifier(), y > 20)):
        model.set_params(n_jobs=1, verbose=-1).fit(X[:5000], true[:5000])
        options = {"n_jobs": 1, "progress": False}
        compute.performance(model, X[5000:9000], true[5000:9000], **options)  # loads the kernels
        seconds = [cpu_seconds(model.predict, X)]
        seconds += [cpu_seconds(compute.performance, model, X, true, over=over, **options) for over in (None, days)]
        peaks = []
        for n_rows in (250_000, len(X)):
            tracemalloc.start()
            compute.performance(model, X[:n_rows], true[:n_rows], **options)
            peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}")
            tracemalloc.stop()
        print_row(type(model).__name__, *(f"{each:.1f} s" for each in seconds), *peaks)


if __name__ == "__main__":
    N_TABLES = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    print_header(f"Coverage of the 95% intervals, in {N_TABLES} tables", "Design", "Mean", "Lowest", "Highest")
    for name in DESIGNS:
        shares = coverage(name, N_TABLES)
        ends = (f"{shares[score]:.1%} ({score})" for score in (shares.idxmin(), shares.idxmax()))
        print_row(name, f"{shares.mean():.1%}", *ends)
    print_costs()
