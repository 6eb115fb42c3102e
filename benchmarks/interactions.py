"""Every pair's interaction: whole public calls beside the peers, and how time and memory grow."""

import math
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import (
    CORES,
    ONCE,
    ames_in_numbers,
    forget_peak,
    friedman,
    peak_megabytes,
    print_header,
    print_row,
    print_setting,
    timed,
)
from shap_values import WIDE, fit_booster, fit_forest, print_growth
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor

from treeviz import compute

N_TRAIN, N_ROWS = 10_000, 500
FOREST_TREES, BOOSTER_TREES = 100, 500
GRID_POINTS = 22  # on each axis, which makes about as many points as there are rows


def dependence_by_predict(model: Any, rows: pd.DataFrame, features: list[str]) -> np.ndarray:
    """The centred partial dependence at the rows' own values."""
    stacked = pd.DataFrame(np.tile(rows, (len(rows), 1)), columns=rows.columns)
    stacked[features] = np.repeat(rows[features], len(rows), axis=0)
    means = model.predict(stacked).reshape(len(rows), -1).mean(axis=1, dtype=float)
    return means - means.mean()


def beside_predict(work: str, model: Any, rows: pd.DataFrame) -> float:
    """`predict` is timed on the strongest pair, where the answers must agree. Returns our time."""
    compute.interactions(model, rows[:2])  # loads the kernels
    our_time, by_row = timed(lambda: compute.interactions(model, rows).by_row, budget=2)
    first, second = by_row.columns[0]
    pair_time, joint = timed(partial(dependence_by_predict, model, rows, [first, second]), budget=ONCE)
    pure = joint - dependence_by_predict(model, rows, [first]) - dependence_by_predict(model, rows, [second])
    difference = np.abs(by_row[first, second] - pure).max() / np.abs(pure).max()
    if not difference < 1e-4:
        raise SystemExit(f"{work}: the answers differ by {difference:.1e} of the largest")
    peer_time = pair_time * math.comb(rows.shape[1], 2)
    report(work, "`predict`, scaled from one pair", our_time, peer_time, f"{difference:.0e}")
    return our_time


def report(work: str, peer: str, our_time: float, peer_time: float, difference: str) -> None:
    print_row(work, peer, f"{our_time:.3f}", f"{peer_time:.1f}", f"{peer_time / our_time:,.0f}×", difference)


def beside_peers(title: str, X: pd.DataFrame, y: np.ndarray, n_train: int) -> tuple[Any, Any]:
    """Returns the forest and the booster."""
    from woodelf.pdp import woodelf_pdp_joint  # here, so that the processes that measure memory do not load it

    train, rows = (X[:n_train], y[:n_train]), X[n_train : n_train + N_ROWS]
    forest, booster = fit_forest(*train), fit_booster(*train, BOOSTER_TREES)
    print_header(title, "Work", "Peer", "treeviz, s", "Peer, s", "Ratio", "Largest difference")
    work = f"All {math.comb(X.shape[1], 2)} pairs, {{}}, {len(rows)} rows"
    our_time = beside_predict(work.format("booster"), booster, rows)
    peer_time, _ = timed(lambda: woodelf_pdp_joint(booster, rows, k=GRID_POINTS, verbose=False), budget=ONCE)
    peer = f"`woodelf_pdp_joint` on a {GRID_POINTS} × {GRID_POINTS} grid"
    report(work.format("booster"), peer, our_time, peer_time, "other points")
    beside_predict(work.format("forest"), forest, rows)
    return forest, booster


def grow(name: str, model: Any, X: pd.DataFrame, lengths: list[int]) -> None:
    compute.interactions(model, X[:2], features=X.columns[:2])  # loads the kernels
    forget_peak()
    calls = {f"{n:,} rows": partial(compute.interactions, model, X[-n:], n_rows=None) for n in lengths}
    print_growth(f"All pairs, {name}", calls, at_rest=peak_megabytes())


def growth(forest: Any, booster: Any, X: pd.DataFrame) -> None:
    """Each model gets a new process, whose memory holds only the libraries, that model and its table."""
    wide, y = make_friedman1(N_TRAIN, WIDE, noise=1, random_state=0)
    # Its trees are as large as the forest's, and are grown far sooner on so many features.
    wide_forest = ExtraTreesRegressor(FOREST_TREES, max_features="sqrt", bootstrap=True, n_jobs=CORES, random_state=0)
    wide_forest.fit(wide, y)
    print_header("Growth", "Work", "Size", "Seconds", "Growth", "Peak RSS, MB", "Above the process at rest, MB")
    for arguments in (
        ("booster", booster, X, [N_ROWS, 10 * N_ROWS]),
        ("forest", forest, X, [N_ROWS, 10 * N_ROWS]),
        (f"forest on {WIDE} features", wide_forest, pd.DataFrame(wide[:N_ROWS]), [N_ROWS]),
    ):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(grow, *arguments).result()


def main() -> None:
    warnings.simplefilter("ignore")
    print_setting("numba", "numpy", "scikit-learn", "xgboost-cpu", "woodelf-explainer")
    X, y = friedman(N_TRAIN + 10 * N_ROWS)
    models = beside_peers("Friedman #1", X, y, N_TRAIN)
    beside_peers("Ames", *ames_in_numbers(), 1953)
    growth(*models, X)


if __name__ == "__main__":
    main()
