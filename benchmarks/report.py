"""Start-up time, and the report's time and memory. The baseline is read from the repository's history."""

import io
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from common import CORES, ONCE, forget_peak, friedman, peak_megabytes, print_header, print_row, print_setting, timed
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from stages import sample

import treeviz
from treeviz.__main__ import _fit_demo

N_RUNS = 7
BASELINE = "c14eca4"  # version 0.2.0
HERE = Path(__file__).resolve().parent
STATES = ("Empty compile cache", "Compiled, in a new process", "Again in that process")
STAGES = {
    "Loading kernels": ("compile_kernel",),
    "Computing": ("plot_report",),
    "Drawing": ("draw_page", "sections_of"),
    "`savefig`": ("savefig",),
}


def python(program: str, package: Path | str = HERE.parent, **variables: str) -> str:
    """What a program prints, with treeviz from that folder."""
    variables["PYTHONPATH"] = os.pathsep.join([str(package), str(HERE)])
    return subprocess.check_output([sys.executable, "-P", "-c", program], env=os.environ | variables, text=True)


def write_report(*arguments: Any, **options: Any) -> None:
    treeviz.plot_report(*arguments, **options, fig=Figure(figsize=(8.27, 11.69))).savefig(io.BytesIO(), dpi=150)


def demo(is_sampled: bool) -> None:
    """Prints the time of a first call and of a later one, or else their stages. The model is fitted before."""
    model, X, y, options = _fit_demo()
    call = partial(write_report, model, X, y, **options)
    print(json.dumps([sample(call, STAGES) if is_sampled else timed(call, budget=ONCE)[0] for _ in range(2)]))


def in_each_state(package: Path | str, is_sampled: bool = False) -> list[Any]:
    with tempfile.TemporaryDirectory() as cache:
        run = partial(python, f"import report; report.demo({is_sampled})", package, NUMBA_CACHE_DIR=cache)
        return [json.loads(run())[0], *json.loads(run())]


def in_new_process(function: Any, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def start_up() -> None:
    print_header("Start-up", "Work", "Seconds")
    for program in ("import treeviz", "import matplotlib.pyplot, pandas, sklearn.ensemble"):
        print_row(f"`{program}`", f"{timed(partial(python, program), budget=8)[0]:.2f}")


def beside_baseline() -> None:
    """The two versions take turns, as a shared CPU changes its speed."""
    pairs = defaultdict(list)
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", BASELINE, "treeviz"], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        for _ in range(N_RUNS):
            for state, *pair in zip(STATES, in_each_state(HERE.parent), in_each_state(old), strict=True):
                pairs[state].append(pair)
    print_header(f"The demo report, medians of {N_RUNS}", "State", "Today, s", f"{BASELINE}, s", "Ratio", "Its range")
    for state, times in pairs.items():
        ratios = [new / old for new, old in times]
        medians = (f"{statistics.median(each):.2f}" for each in (*zip(*times, strict=True), ratios))
        print_row(state, *medians, f"{min(ratios):.2f}–{max(ratios):.2f}")

    print_header("Its stages", "State", *STAGES)
    # The first state is left out: the sampled thread waits while others compile, which would count as computing.
    for state, seconds in zip(STATES[1:], map(Counter, in_each_state(HERE.parent, is_sampled=True)[1:]), strict=True):
        print_row(state, *(f"{seconds[stage] / seconds.total():.0%}" for stage in STAGES))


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
    beside_baseline()
    print_header("A million rows", "Model", "Seconds", "Peak RSS, MB", "Above the process at rest, MB")
    for name in ("forest", "booster"):
        in_new_process(million_rows, name)
