"""Whole public calls beside the fastest peers, with a check that the answers agree."""

import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import shap
import xgboost
from common import CORES, ONCE, ames_in_numbers, friedman, print_header, print_row, print_setting, timed
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from woodelf.pdp import woodelf_pdp

from treeviz import compute

MIN_TURNS, MIN_SECONDS = 3, 12


def in_turns(ours: Callable[[], Any], theirs: Callable[[], Any]) -> tuple[float, float, Any, Any]:
    """The median times and the answers. The two take turns, as a shared CPU changes its speed from second to second."""
    our_answer = ours()  # loads the kernels
    our_times: list[float] = []
    peer_times: list[float] = []
    while len(peer_times) < MIN_TURNS or sum(our_times) + sum(peer_times) < MIN_SECONDS:
        seconds, peer_answer = timed(theirs, ONCE)
        peer_times.append(seconds)
        end = time.perf_counter() + seconds / 8  # beside a slow peer, several runs
        our_times.append(timed(ours, ONCE)[0])
        while time.perf_counter() < end:
            our_times.append(timed(ours, ONCE)[0])
    return statistics.median(our_times), statistics.median(peer_times), our_answer, peer_answer


def compare(work: str, peer: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> float:
    """Both calls give arrays of the same meaning. Returns the peer's time."""
    measured = in_turns(ours, theirs)
    report(work, peer, *measured)
    return measured[1]


def report(work: str, peer: str, our_time: float, peer_time: float, our_answer: Any, peer_answer: Any) -> None:
    gap = np.abs(np.asarray(our_answer) - np.asarray(peer_answer)).max() / np.abs(np.asarray(peer_answer)).max()
    if not gap < 1e-4:
        raise SystemExit(f"{work}: the answers differ by {gap:.1e} of the largest")
    print_row(work, peer, f"{our_time:.3f}", f"{peer_time:.3f}", f"{peer_time / our_time:,.1f}×", f"{gap:.0e}")


def run(title: str, X: pd.DataFrame, y: np.ndarray, n_train: int, feature: str) -> None:
    train, rows, truth = (X[:n_train], y[:n_train]), X[n_train:], y[n_train:]
    forest = RandomForestRegressor(100, max_features=0.5, n_jobs=CORES, random_state=0).fit(*train)
    booster = xgboost.XGBRegressor(n_estimators=500, max_depth=6, learning_rate=0.05, n_jobs=CORES).fit(*train)
    print_header(title, "Work", "Peer", "treeviz, s", "Peer, s", "Ratio", "Largest gap")

    compare(
        "SHAP, forest, 128 rows",
        "`shap.TreeExplainer`",
        lambda: compute.contributions(forest, rows[:128], method="shap").to_frame(),
        lambda: shap.TreeExplainer(forest).shap_values(rows[:128]),
    )
    compare(
        "SHAP, booster",
        "XGBoost `pred_contribs`",
        lambda: compute.contributions(booster, rows, method="shap").to_frame(),
        lambda: booster.get_booster().predict(xgboost.DMatrix(rows), pred_contribs=True)[:, :-1],
    )
    compare(
        "Path contributions, forest",
        "shap, `approximate=True`",
        lambda: compute.contributions(forest, rows, method="path").to_frame(),
        lambda: shap.TreeExplainer(forest).shap_values(rows, approximate=True),
    )

    grid = compute.pdp(forest, rows, feature, grid_resolution=100).to_frame().index.to_numpy()

    def brute() -> np.ndarray:
        return partial_dependence(forest, rows, [feature], custom_values={feature: grid}, method="brute")["average"][0]

    brute_time = compare(
        f"Partial dependence, forest, {len(grid)} points",
        'scikit-learn, `"brute"`',
        lambda: compute.pdp(forest, rows, feature, grid_resolution=100).to_frame()["average"],
        brute,
    )
    runs = [timed(lambda: compute.pdp(forest, rows, feature).to_frame()["average"], ONCE) for _ in range(9)]
    our_time, curve = statistics.median(seconds for seconds, _ in runs), runs[0][1]
    scaled = brute_time * len(curve) / len(grid)
    report(f"The same at all {len(curve):,} values", "the same, scaled", our_time, scaled, curve.loc[grid], brute())

    compare_all_features(booster, rows)
    compare(
        "Permutation, forest, 5 repeats",
        f"scikit-learn, `n_jobs={CORES}`",
        lambda: compute.importances(forest, rows, truth, method="permutation").repeats["permutation"].loc[X.columns],
        lambda: (
            permutation_importance(
                forest, rows, truth, scoring="neg_mean_squared_error", n_jobs=CORES, random_state=0
            ).importances
        ),
    )


def compare_all_features(booster: Any, rows: pd.DataFrame) -> None:
    """woodelf picks its own 100 points, so treeviz is timed on those."""
    _, (_, grids) = timed(lambda: woodelf_pdp(booster, rows, k=100), ONCE)

    def ours() -> list[pd.Series]:
        prepared = compute.prepare(booster)
        return [compute.pdp(prepared, rows, name, grid=grids[name]).to_frame()["average"] for name in rows]

    our_time, peer_time, averages, (curves, _) = in_turns(ours, lambda: woodelf_pdp(booster, rows, k=100))
    # woodelf's curves lack a constant, so the shapes are compared.
    our_shapes = [each.loc[np.asarray(grids[name])].to_numpy() for name, each in zip(rows, averages, strict=True)]
    peer_shapes = [np.asarray(curves[name]) for name in rows]
    shapes = (np.concatenate([each - each[0] for each in side]) for side in (our_shapes, peer_shapes))
    report(f"Partial dependence, booster, all {rows.shape[1]} features", "`woodelf_pdp`", our_time, peer_time, *shapes)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_setting("numba", "numpy", "scikit-learn", "shap", "xgboost-cpu", "woodelf-explainer")
    run("Friedman #1", *friedman(15_000), 10_000, "x0")
    run("Ames", *ames_in_numbers(), 1953, "Gr_Liv_Area")
