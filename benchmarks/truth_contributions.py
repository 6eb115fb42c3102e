"""Whether contributions name the true reasons, and how soon Ctrl-C is heard."""

import itertools
import math
import signal
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from common import friedman, print_header, print_row
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from scipy.special import softmax
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestRegressor

import treeviz
from treeviz import compute

SEEDS = range(20)
N_FEATURES, N_ROWS, N_BACKGROUND, N_WATERFALLS = 6, 25, 30, 10
Design = Callable[[int], tuple[np.ndarray, np.ndarray]]


def clusters(seed: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(2000, N_FEATURES, n_informative=5, n_redundant=0, n_classes=4, random_state=seed)


def rare_grades(seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, N_FEATURES))
    score = X[:, 0] + X[:, 1] * X[:, 2] + np.abs(X[:, 3]) + X[:, 4] / 2 + rng.normal(size=len(X))
    return X, np.digitize(score, np.quantile(score, [0.5, 0.8, 0.95]))


def exact_values(model: Any, row: np.ndarray, background: np.ndarray) -> np.ndarray:
    """(features, classes): the Shapley values of the probabilities, from every subset of the features."""
    known = np.array(list(itertools.product([False, True], repeat=N_FEATURES)))
    hybrids = np.where(known[:, None], row, background).reshape(-1, N_FEATURES)
    worth = model.booster_.predict(hybrids, num_threads=1).reshape(len(known), len(background), -1).mean(axis=1)
    weights = np.array([1 / (N_FEATURES * math.comb(N_FEATURES - 1, size)) for size in range(N_FEATURES)] + [0])
    sizes = known.sum(axis=1, keepdims=True)
    return np.where(known, weights[sizes - 1], -weights[sizes]).T @ worth


def one_fit(design: Design, seed: int) -> dict[str, float]:
    X, y = design(seed)
    rows, background = X[:N_ROWS], X[-N_BACKGROUND:]
    model = LGBMClassifier(n_estimators=40, num_leaves=15, verbose=-1, n_jobs=1).fit(X[N_ROWS:], y[N_ROWS:])
    probabilities = model.booster_.predict(rows)
    predicted = probabilities.argmax(axis=1)
    exact = np.array([exact_values(model, row, background)[:, k] for row, k in zip(rows, predicted, strict=True)])

    def values(scale: str) -> np.ndarray:
        frame = compute.contributions(model, rows, background=background, scale=scale, n_jobs=1).to_frame()
        return frame.to_numpy().reshape(-1, *rows.shape)[predicted, np.arange(N_ROWS)]

    def same_top(found: np.ndarray) -> float:
        return float(np.mean(np.abs(found).argmax(axis=1) == np.abs(exact).argmax(axis=1)))

    result = compute.contributions(model, rows, n_jobs=1)
    rises = probabilities - softmax(result.base[::N_ROWS])
    opposite = []
    for row in range(N_WATERFALLS):
        bars = treeviz.plot_contributions(result, row=row, ax=Figure().subplots()).patches
        opposite.append(sum(bar.get_width() for bar in bars) * rises[row, predicted[row]] < 0)
    ours = values("response")
    return {
        "ours": same_top(ours),
        "margin": same_top(values("raw")),
        "sum error": np.abs((ours - exact).sum(axis=1)).max(),
        "opposite": np.mean(opposite),
    }


def seconds_to_stop(model: Any, X: pd.DataFrame, background: pd.DataFrame | None, after: float) -> float:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    started = time.perf_counter()
    signal.setitimer(signal.ITIMER_REAL, after)
    try:
        compute.contributions(model, X, background=background)
    except KeyboardInterrupt:
        return time.perf_counter() - started - after
    raise RuntimeError("the work was over before the signal came")


def main() -> None:
    print_header(
        f"Softmax: four classes, {len(SEEDS)} seeds",
        "Design",
        "Same top feature as the probability's Shapley values",
        "The same, by the class's own margin",
        "Largest error of a sum",
        "Waterfalls that move against the probability (must be 0%)",
    )
    for name, design in {"Clusters": clusters, "Ever rarer grades": rare_grades}.items():
        fits = pd.DataFrame([one_fit(design, seed) for seed in SEEDS])
        ours, margin, opposite = (f"{fits[column].mean():.1%}" for column in ("ours", "margin", "opposite"))
        print_row(name, ours, margin, f"{fits['sum error'].max():.0e}", opposite)

    print_header("Ctrl-C in SHAP, a deep forest", "Rows", "Background", "Longest wait, s (must be under 1)")
    X, y = friedman(40_000)
    forest = compute.prepare(RandomForestRegressor(24, max_features=2, random_state=0).fit(X, y))
    for n_rows, n_background in [(20_000, 100), (2000, 2000), (20_000, 0)]:
        background = X[:n_background] if n_background else None
        compute.contributions(forest, X[:2], background=background)  # compiles
        waits = [seconds_to_stop(forest, X[:n_rows], background, after) for after in (0.5, 0.7, 0.9, 1.1, 1.3)]
        print_row(f"{n_rows:,}", f"{n_background:,}", f"{max(waits):.2f}")


if __name__ == "__main__":
    main()
