"""Exact SHAP of a survival forest at one time, beside shap's permutation explainer. Times are of the process's CPU."""

import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import shap
from common import friedman, print_header, print_row, print_setting
from sksurv.ensemble import RandomSurvivalForest

from treeviz import compute

MIN_SPEEDUP = 100
MAX_GROWTH = 1.25  # of the memory, from the fewest event times to the most
N_ROWS, N_PEER_ROWS, N_BACKGROUND = 1000, 2, 100


def fit(n_rows: int, n_times: int, n_trees: int) -> tuple[RandomSurvivalForest, pd.DataFrame, int]:
    """A forest, its rows, and the median time."""
    X, signal = friedman(n_rows)
    times = 1 + signal.argsort().argsort() * n_times // n_rows
    y = np.rec.fromarrays([np.random.default_rng(0).random(n_rows) < 0.8, times], names="event,time")
    forest = RandomSurvivalForest(n_trees, min_samples_leaf=15, max_leaf_nodes=32, random_state=0)
    return forest.fit(X, y), X, n_times // 2


def cpu_time(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def speedup() -> float:
    forest, X, when = fit(N_ROWS, 100, 50)
    background, step = X[-N_BACKGROUND:], np.searchsorted(forest.unique_times_, when)

    def exact(rows: pd.DataFrame) -> Any:
        return compute.contributions(forest, rows, background=background, target=when, n_jobs=1)

    def survival(rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(forest.predict_survival_function(rows, return_array=True)[:, step])

    explainer = shap.PermutationExplainer(survival, background, seed=0)
    exact(X), explainer(X[:1], silent=True)  # both compile first
    ours, result = cpu_time(lambda: exact(X))
    theirs, sampled = cpu_time(lambda: explainer(X[:N_PEER_ROWS], silent=True))
    theirs *= N_ROWS / N_PEER_ROWS
    gap = np.abs(result.to_frame()[X.columns][:N_PEER_ROWS].to_numpy() - sampled.values).max()
    title = f"{N_ROWS:,} rows, 50 trees, {N_BACKGROUND} background rows"
    print_header(title, "treeviz", f"shap, scaled from {N_PEER_ROWS} rows", "Ratio", "Largest difference")
    print_row(f"{ours:.2f} s", f"{theirs:.0f} s", f"{theirs / ours:,.0f}", f"{gap:.4f}")
    return float(theirs / ours)


def memory_growth() -> float:
    print_header("Memory of the call, for 3,000 rows and 5 trees", "Times", "The model's curves", "Peak of treeviz")
    peaks = []
    for n_times in (30, 300, 3000):
        forest, X, when = fit(3000, n_times, 5)
        compute.contributions(forest, X, target=when, n_jobs=1)  # loads the kernels
        tracemalloc.start()
        compute.contributions(forest, X, target=when, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        curves = sum(tree.tree_.value.nbytes for tree in forest.estimators_)
        print_row(f"{n_times:,}", f"{curves / 1e6:.1f} MB", f"{peaks[-1] / 1e6:.1f} MB")
    return peaks[-1] / peaks[0]


if __name__ == "__main__":
    print_setting("scikit-survival", "shap")
    ratio, growth = speedup(), memory_growth()
    if ratio < MIN_SPEEDUP or growth > MAX_GROWTH:
        sys.exit(f"Missed: a ratio of at least {MIN_SPEEDUP}, and memory that grows by at most {MAX_GROWTH}.")
