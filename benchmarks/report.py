"""Start-up time, and the report's time and memory."""

import io
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from common import CORES, ONCE, forget_peak, friedman, peak_megabytes, print_header, print_row, print_setting, timed
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

import treeviz
from treeviz.__main__ import _fit_demo

N_RUNS = 7


def python(*arguments: str, **variables: str) -> None:
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, capture_output=True)


def write_report(*arguments: Any, **options: Any) -> None:
    treeviz.plot_report(*arguments, **options, fig=Figure(figsize=(8.27, 11.69))).savefig(io.BytesIO(), dpi=150)


def first_and_later_calls() -> tuple[float, float]:
    """In a new process, where the model is fitted already."""
    model, X, y, options = _fit_demo()
    call = partial(write_report, model, X, y, **options)
    return timed(call, budget=ONCE)[0], timed(call)[0]


def in_new_process(function: Any, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def spread(seconds: Sequence[float]) -> str:
    return f"{min(seconds):.1f} (median {statistics.median(seconds):.1f}, most {max(seconds):.1f})"


def start_up() -> None:
    print_header("Start-up", "Work", "Seconds")
    print_row("`import treeviz`", f"{timed(partial(python, '-c', 'import treeviz'), budget=4)[0]:.2f}")
    usual = partial(python, "-c", "import matplotlib.pyplot, pandas, sklearn.ensemble")
    print_row("Importing pyplot, pandas and `sklearn.ensemble`", f"{timed(usual, budget=4)[0]:.2f}")
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        for run in range(N_RUNS):
            os.environ["NUMBA_CACHE_DIR"] = f"{folder}/calls{run}"
            compiling, _ = in_new_process(first_and_later_calls)
            runs.append((compiling, *in_new_process(first_and_later_calls)))
        del os.environ["NUMBA_CACHE_DIR"]
        compiling, first, later = map(spread, zip(*runs, strict=True))
        print_row("The demo report, drawn and saved, on an empty compile cache", compiling)
        print_row("The same once compiled, in a new process", first)
        print_row("The same again in that process", later)
        command = partial(python, "-m", "treeviz", f"{folder}/report.png", NUMBA_CACHE_DIR=f"{folder}/command")
        print_row("`python -m treeviz`, with imports and fitting, on an empty cache", f"{timed(command, ONCE)[0]:.1f}")
        print_row("The same once compiled", f"{timed(command, budget=10)[0]:.1f}")


def million_rows(name: str) -> None:
    X, y = friedman(1_015_000)
    train, calibration = (X[-10_000:], y[-10_000:]), (X[-15_000:-10_000], y[-15_000:-10_000])
    if name == "forest":
        model = RandomForestRegressor(min_samples_leaf=5, max_features=0.5, n_jobs=CORES, random_state=0)
        options = {"train": train}
    else:
        model, options = HistGradientBoostingRegressor(random_state=0), {"train": train, "calibration": calibration}
    model.fit(*train)
    write_report(model, X[:1000], y[:1000], **options)  # loads the kernels
    forget_peak()
    at_rest = peak_megabytes()
    seconds = timed(partial(write_report, model, X[:1_000_000], y[:1_000_000], **options), budget=ONCE)[0]
    print_row(name, f"{seconds:.1f}", f"{peak_megabytes():.0f}", f"{peak_megabytes() - at_rest:.0f}")


if __name__ == "__main__":
    print_setting("numba", "numpy", "matplotlib")
    start_up()
    print_header("A million rows", "Model", "Seconds", "Peak RSS, MB", "Above the process at rest, MB")
    for name in ("forest", "booster"):
        in_new_process(million_rows, name)
