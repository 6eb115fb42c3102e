"""Start-up time, and how time and memory grow from 100,000 to 1,000,000 rows."""

import io
import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

from common import CORES, friedman, print_header, print_row, print_setting, timed
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

import treeviz
from treeviz import compute


def python(*arguments: str, **variables: str) -> None:
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, capture_output=True)


def start_up() -> None:
    ours = timed(lambda: python("-c", "import treeviz"), budget=8)[0]
    usual = timed(lambda: python("-c", "import matplotlib.pyplot, pandas, sklearn.ensemble"), budget=8)[0]
    firsts, seconds = [], []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            report = partial(python, "-m", "treeviz", f"{folder}/report.png", NUMBA_CACHE_DIR=folder)
            firsts.append(timed(report, budget=1e-9)[0])
            seconds.append(timed(report, budget=1e-9)[0])
    print_header("Start-up", "Work", "Seconds", "Beside", "Seconds")
    print_row("`import treeviz`", f"{ours:.2f}", "importing pyplot, pandas and `sklearn.ensemble`", f"{usual:.2f}")
    print_row("The demo report, compiling", f"{min(firsts):.1f}", "the next one", f"{min(seconds):.1f}")


def working_memory(call: Callable[[], Any]) -> float:
    """Megabytes at the peak, beyond the table and the result."""
    tracemalloc.start()
    result = call()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return (peak - kept) / 1e6


def draw(plot: Callable[..., Any], result: Any) -> None:
    plot(result, ax=Figure().subplots()).figure.savefig(io.BytesIO())


def growth() -> None:
    X, y = friedman(1_010_000)
    train = X[-10_000:], y[-10_000:]
    forest = RandomForestRegressor(min_samples_leaf=5, max_features=0.5, n_jobs=CORES, random_state=0).fit(*train)
    booster = XGBRegressor(n_estimators=100, max_depth=6).fit(*train)
    jobs = {
        "Tree": (treeviz.plot_tree_graph, lambda n: compute.tree_graph(forest, X[:n], y[:n])),
        "Permutation": (treeviz.plot_importances, lambda n: compute.importances(booster, X[:n], y[:n])),
        "Partial dependence, every value": (treeviz.plot_pdp, lambda n: compute.pdp(forest, X[:n], "x0", y=y[:n])),
        "Path contributions": (treeviz.plot_contributions, lambda n: compute.contributions(forest, X[:n])),
        "SHAP": (treeviz.plot_contributions, lambda n: compute.contributions(booster, X[:n], method="shap")),
        "Out-of-bag": (treeviz.plot_intervals, lambda n: compute.intervals(forest, X[:n], y[:n], train=train)),
    }
    headings = "Drawing 10,000, s", "Drawing 1,000,000, s"
    print_header("Scale", "Work", "100,000 rows, s", "1,000,000 rows, s", "Growth", "Memory, MB", *headings)
    for name, (plot, job) in jobs.items():
        few = job(10_000)
        # Ten runs on the smaller table take as long as one on the larger, so both meet the same noise.
        small = timed(lambda job=job: [job(100_000) for _ in range(10)], budget=10)[0] / 10
        large, many = timed(partial(job, 1_000_000), budget=10)
        drawing = [f"{timed(partial(draw, plot, result), budget=1)[0]:.2f}" for result in (few, many)]
        memory = working_memory(partial(job, 1_000_000))
        print_row(name, f"{small:.2f}", f"{large:.1f}", f"{large / small:.1f}×", f"{memory:.0f}", *drawing)


if __name__ == "__main__":
    print_setting("numba", "numpy", "matplotlib")
    start_up()
    growth()
