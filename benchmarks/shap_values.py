"""SHAP against a background and SHAP pairs: whole public calls beside the peers, and how time and memory grow."""

import multiprocessing
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xgboost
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
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

from treeviz import compute

FOREST_TREES, BOOSTER_TREES = 100, 500
BOOSTER_ROWS, BOOSTER_BACKGROUND, BOOSTER_PAIR_ROWS = 5000, 5000, 1000
FOREST_ROWS, FOREST_BACKGROUND, FOREST_PAIR_ROWS = 128, 100, 64
WIDE = 500  # features

Call = Callable[[], Any]


def fit_forest(X: pd.DataFrame, y: np.ndarray) -> RandomForestRegressor:
    return RandomForestRegressor(FOREST_TREES, max_features=0.5, n_jobs=CORES, random_state=0).fit(X, y)


def fit_booster(X: pd.DataFrame, y: np.ndarray, n_trees: int) -> xgboost.XGBRegressor:
    return xgboost.XGBRegressor(n_estimators=n_trees, max_depth=6, learning_rate=0.05, n_jobs=CORES).fit(X, y)


def against(model: Any, rows: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    return compute.contributions(model, rows, background=background).to_frame()


def pairs(model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    return compute.interactions(model, rows, method="shap", n_rows=None).by_row


def compare(work: str, peer: str, ours: Call, theirs: Call, features: pd.Index) -> None:
    """A peer that explains only the first rows has its time scaled up to all of them."""
    ours()  # loads the kernels
    our_time, our_frame = timed(ours, budget=1)
    peer_time, peer_values = timed(theirs, budget=ONCE)
    peer_values = np.asarray(peer_values)
    n_peer_rows = len(peer_values)
    if n_peer_rows < len(our_frame):
        peer += f", scaled from {n_peer_rows} of the rows"
        peer_time *= len(our_frame) / n_peer_rows
    if peer_values.ndim == 3:
        peer_values = sums_of_pairs(peer_values, our_frame.columns, features)
    difference = np.abs(our_frame.to_numpy()[:n_peer_rows] - peer_values).max() / np.abs(peer_values).max()
    if not difference < 1e-4:
        raise SystemExit(f"{work}: the answers differ by {difference:.1e} of the largest")
    print_row(work, peer, f"{our_time:.3f}", f"{peer_time:.1f}", f"{peer_time / our_time:,.1f}×", f"{difference:.0e}")


def sums_of_pairs(matrices: np.ndarray, wanted: pd.Index, features: pd.Index) -> np.ndarray:
    """φ_jk + φ_kj, from a peer's (rows, features, features)."""
    first, second = (features.get_indexer(wanted.get_level_values(level)) for level in (0, 1))
    return matrices[:, first, second] + matrices[:, second, first]


def beside_peers(title: str, forest: Any, booster: Any, train: pd.DataFrame, test: pd.DataFrame) -> None:
    import shap  # here, so that the processes that measure memory do not load the peers
    from woodelf import WoodelfExplainer

    print_header(title, "Work", "Peer", "treeviz, s", "Peer, s", "Ratio", "Largest difference")
    compare_here = partial(compare, features=test.columns)
    rows, background = test[:BOOSTER_ROWS], train[:BOOSTER_BACKGROUND]
    compare_here(
        f"Background SHAP, booster, {len(rows):,} rows against {len(background):,}",
        "Woodelf",
        partial(against, booster, rows, background),
        lambda: WoodelfExplainer(booster, background).shap_values(rows, verbose=False),
    )
    # shap's explainers are made outside the timing, which scaling would otherwise multiply.
    rows, background = test[:FOREST_ROWS], train[:FOREST_BACKGROUND]
    explainer = shap.TreeExplainer(forest, background, feature_perturbation="interventional")
    compare_here(
        f"Background SHAP, forest, {len(rows)} rows against {len(background)}",
        "shap",
        partial(against, forest, rows, background),
        lambda: explainer.shap_values(rows[: len(rows) // 4], check_additivity=False),
    )
    rows = test[:BOOSTER_PAIR_ROWS]
    compare_here(
        f"SHAP pairs, booster, {len(rows):,} rows",
        "XGBoost `pred_interactions`",
        partial(pairs, booster, rows),
        lambda: booster.get_booster().predict(xgboost.DMatrix(rows[: len(rows) // 4]), pred_interactions=True),
    )
    rows = test[:FOREST_PAIR_ROWS]
    explainer = shap.TreeExplainer(forest)
    compare_here(
        f"SHAP pairs, forest, {len(rows)} rows",
        "shap",
        partial(pairs, forest, rows),
        lambda: explainer.shap_interaction_values(rows[:1]),
    )


def grow(name: str, model: Any, X: pd.DataFrame, sizes: tuple[int, int, int], factor: int) -> None:
    """Prints each analysis at its size, and with the rows or the background multiplied by the factor."""
    n_rows, n_background, n_pair_rows = sizes
    against(model, X[:64], X[:64])  # loads the kernels
    pairs(model, X[:2])
    forget_peak()
    at_rest = peak_megabytes()
    cases = {(n_rows, n_background), (factor * n_rows, n_background), (n_rows, factor * n_background)}
    calls = {
        f"{rows:,} rows against {others:,}": partial(against, model, X[:rows], X[-others:])
        for rows, others in sorted(cases)
    }
    print_growth(f"Background SHAP, {name}", calls, at_rest)
    lengths = {n_pair_rows, factor * n_pair_rows}
    print_growth(
        f"SHAP pairs, {name}", {f"{rows:,} rows": partial(pairs, model, X[:rows]) for rows in sorted(lengths)}, at_rest
    )


def print_growth(work: str, calls: dict[str, Call], at_rest: float) -> None:
    """`at_rest` is the megabytes of the libraries, the model and the table."""
    times = []
    for size, call in calls.items():
        forget_peak()
        times.append(timed(call, budget=0.5)[0])
        peak = peak_megabytes()
        print_row(
            work, size, f"{times[-1]:.2f}", f"{times[-1] / times[0]:.1f}×", f"{peak:.0f}", f"{peak - at_rest:.0f}"
        )


def growth(forest: Any, booster: Any) -> None:
    """Each model gets a new process, whose memory holds only the libraries, that model and its table."""
    X, _ = friedman(10 * max(BOOSTER_ROWS, BOOSTER_BACKGROUND))
    numbers, y = make_friedman1(BOOSTER_ROWS, WIDE, noise=1, random_state=0)
    wide = pd.DataFrame(numbers.astype(np.float32)).add_prefix("x")
    wide_booster = fit_booster(wide[:2000], y[:2000], BOOSTER_TREES // 5)
    booster_sizes = BOOSTER_ROWS, BOOSTER_BACKGROUND, BOOSTER_PAIR_ROWS
    print_header("Growth", "Work", "Size", "Seconds", "Growth", "Peak RSS, MB", "Above the process at rest, MB")
    for arguments in (
        ("booster", booster, X, booster_sizes, 10),
        ("forest", forest, X, (FOREST_ROWS, FOREST_BACKGROUND, FOREST_PAIR_ROWS), 10),
        (f"{wide_booster.n_estimators} boosted trees on {WIDE} features", wide_booster, wide, booster_sizes, 1),
    ):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(grow, *arguments).result()


def run(title: str, X: pd.DataFrame, y: np.ndarray, n_train: int) -> tuple[Any, Any]:
    forest, booster = fit_forest(X[:n_train], y[:n_train]), fit_booster(X[:n_train], y[:n_train], BOOSTER_TREES)
    beside_peers(title, forest, booster, X[:n_train], X[n_train:])
    return forest, booster


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_setting("numba", "numpy", "scikit-learn", "shap", "xgboost-cpu", "woodelf-explainer")
    friedman_models = run("Friedman #1", *friedman(15_000), 10_000)
    run("Ames", *ames_in_numbers(), 1953)
    growth(*friedman_models)
