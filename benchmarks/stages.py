"""Where the time of the small calls goes, from samples of the calling thread's stack."""

import signal
import time
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import numpy as np
from common import ames_in_numbers, friedman, print_header, print_row, print_setting

from treeviz import compute

INTERVAL, SECONDS = 0.0005, 4
# A sample counts for the innermost of these functions.
STAGES = {
    "The model's own `predict`": ("predict_unchanged",),
    "The rest of the check": ("verify",),
    "XGBoost's `save_raw`": ("save_raw",),
    "Conversion": ("convert", "pack"),
    "Kernels": ("_run_on_threads", "_sum_leaves"),
    "Plausible values": ("unsupported_share",),
}


def sample(call: Callable[[], Any], stages: Mapping[str, tuple[str, ...]]) -> Counter[str]:
    """The seconds of one call by stage, and under "Other". Each sample stands for the time since the one before."""
    stage_of = {function: stage for stage, functions in stages.items() for function in functions}
    seconds: Counter[str] = Counter()
    last = time.perf_counter()

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal last
        while frame is not None and frame.f_code.co_name not in stage_of:
            frame = frame.f_back
        seconds["Other" if frame is None else stage_of[frame.f_code.co_name]] += time.perf_counter() - last
        last = time.perf_counter()

    signal.signal(signal.SIGALRM, note)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL, INTERVAL)
    call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds


def print_shares(work: str, call: Callable[[], Any]) -> None:
    call()  # loads the kernels
    seconds: Counter[str] = Counter()
    while seconds.total() < SECONDS:
        seconds += sample(call, STAGES)
    print_row(work, *(f"{seconds[stage] / seconds.total():.0%}" for stage in (*STAGES, "Other")))


def run(title: str, X: Any, y: np.ndarray, n_train: int) -> None:
    from shap_values import BOOSTER_TREES, fit_booster, fit_forest  # here, so that report.py does not load XGBoost

    train, rows, truth = (X[:n_train], y[:n_train]), X[n_train:], y[n_train:]
    forest, booster = fit_forest(*train), fit_booster(*train, BOOSTER_TREES)

    def all_curves() -> None:
        prepared = compute.prepare(booster)
        for name in rows:
            compute.pdp(prepared, rows, name, grid_resolution=100)

    print_header(title, "Work", *STAGES, "Other")
    print_shares("SHAP, forest", lambda: compute.contributions(forest, rows[:128]))
    print_shares("SHAP, booster", lambda: compute.contributions(booster, rows))
    print_shares("Path contributions", lambda: compute.contributions(forest, rows, method="path"))
    print_shares("Partial dependence, all features", all_curves)
    print_shares("Permutation", lambda: compute.importances(forest, rows, truth, method="permutation"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_setting("numba", "scikit-learn", "xgboost-cpu")
    run("Friedman #1", *friedman(15_000), 10_000)
    run("Ames", *ames_in_numbers(), 1953)
