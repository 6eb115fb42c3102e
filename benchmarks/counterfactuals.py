"""The exhaustive search for counterfactuals, beside a batched `predict` over the same candidates, and treecf.

Times are process CPU seconds on one thread. A goal out of reach is the slowest case, as nothing can be skipped.
"""

import multiprocessing
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import treecf
import xgboost
from common import CORES, friedman, print_header, print_row, print_setting
from sklearn.ensemble import RandomForestRegressor

from treeviz import compute

MIN_RATIO = 50
BATCH_ROWS = 50_000
PEER_BUDGET, PEER_TIMEOUT = 5.0, 15  # seconds


def cpu_timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def brute_force_seconds(model: Any, X: pd.DataFrame) -> float:
    """Scaled from a batch of the combinations of each of three pairs. Only `predict` itself is timed."""
    values = [np.unique(X[name]) for name in X]
    seconds, pairs = 0.0, [(0, 1), (3, 12), (8, 17)]
    for first, second in pairs:
        batch = np.repeat(X.to_numpy()[:1], BATCH_ROWS, axis=0)
        slow, fast = np.divmod(np.arange(BATCH_ROWS), len(values[second]))
        batch[:, first], batch[:, second] = values[first][slow], values[second][fast]
        seconds += cpu_timed(partial(model.predict, pd.DataFrame(batch, columns=X.columns)))[0]
    counts = [len(each) - 1 for each in values]
    return seconds / (len(pairs) * BATCH_ROWS) * (sum(counts) + sum(a * b for a, b in combinations(counts, 2)))


def peer_seconds(model: Any, X: np.ndarray, goal: float) -> str:
    """treecf's plans of up to two features. It has a distance of its own, and its values need not occur in X."""
    start = time.process_time()
    explainer, target = treecf.Explainer(model, X), treecf.Target.raw(op=">=", value=goal)
    menu = explainer.recourse_menu(X[0], target, max_levers=2, time_budget_s=PEER_BUDGET, total_budget_s=PEER_BUDGET)
    return f"{time.process_time() - start:.1f}" + ("" if menu.complete else ", unfinished")


def peer_with_timeout(model: Any, X: pd.DataFrame, goal: float) -> str:
    """In a process of its own, which can be stopped."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(peer_seconds, (model, X.to_numpy(float), goal)).get(PEER_TIMEOUT)
        except multiprocessing.TimeoutError:
            return f"stopped after {PEER_TIMEOUT} s of wall time"


def main() -> None:
    print_setting("scikit-learn", "xgboost-cpu", "treecf")
    X, y = friedman(15_000)
    train, rows = (X[:10_000], y[:10_000]), X[10_000:]
    models = {
        "Forest": RandomForestRegressor(100, max_features=0.5, n_jobs=CORES, random_state=0),
        "Booster": xgboost.XGBRegressor(n_estimators=500, max_depth=6, learning_rate=0.05, n_jobs=CORES),
    }
    columns = ["Model", "Goal", "Options", "treeviz, s", "Batched `predict`, s", "Ratio", "Peak, MB", "treecf, s"]
    print_header("One row of 5,000, with 20 features", *columns)
    for name, model in models.items():
        model.fit(*train).set_params(n_jobs=1)
        now = float(model.predict(rows[:1])[0])
        compute.counterfactuals(model, rows[:9], row=0, goal=now + 1, n_jobs=1)  # loads the kernels
        brute = brute_force_seconds(model, rows)
        for label, goal in (("4 higher", now + 4), ("out of reach", 2 * y.max())):
            search = partial(compute.counterfactuals, model, rows, row=0, goal=goal, n_jobs=1)
            seconds, result = cpu_timed(search)
            peak = peer = "–"
            if label == "out of reach":
                tracemalloc.start()
                search()
                peak = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
                tracemalloc.stop()
            else:
                peer = peer_with_timeout(model, rows, goal)
            n_options = result.to_frame().index.get_level_values("option").nunique()
            print_row(name, label, n_options, f"{seconds:.2f}", f"{brute:,.0f}", f"{brute / seconds:,.0f}×", peak, peer)
            if brute < MIN_RATIO * seconds:
                raise SystemExit(f"the search is less than {MIN_RATIO} times as fast as a batched predict")


if __name__ == "__main__":
    main()
