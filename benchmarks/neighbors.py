"""Neighbours among 100,000 training rows, beside the model's own `apply` of them. Both use one core.

The forest has 100 trees, as in speed.py. Fitting them all takes minutes, so by default ten are fitted and each is
used ten times, and the booster is fitted on a twentieth of the rows. Pass --full to fit both whole.
"""

import copy
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import xgboost
from common import friedman, print_header, print_row
from sklearn.ensemble import RandomForestRegressor

from treeviz import compute

N_ROWS, N_TREES = 100_000, 100


def cpu_seconds(call: Callable[[], Any]) -> float:
    times = []
    for _ in range(2):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def compare(name: str, model: Any, new: Any, train: tuple[Any, Any]) -> None:
    def search() -> compute.Neighbors:
        return compute.neighbors(model, new, row=0, train=train, n_jobs=1)

    tracemalloc.start()
    kind = search().measure.quantity
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    ours, theirs = cpu_seconds(search), cpu_seconds(lambda: model.apply(train[0]))
    print_row(name, kind, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}", f"{peak:.0f}")


def main() -> None:
    X, y = friedman(N_ROWS + 1)
    new, train = X[N_ROWS:], (X[:N_ROWS], y[:N_ROWS])
    n_fitted = N_TREES if "--full" in sys.argv else 10
    forest = RandomForestRegressor(n_fitted, max_features=0.5, random_state=0).fit(*train)
    forest.estimators_ = [copy.deepcopy(tree) for _ in range(N_TREES // n_fitted) for tree in forest.estimators_]
    forest.n_estimators = N_TREES
    booster = xgboost.XGBRegressor(n_estimators=500, max_depth=6, learning_rate=0.05, n_jobs=1)
    n_seen = N_ROWS if "--full" in sys.argv else N_ROWS // 20
    booster.fit(X[:n_seen], y[:n_seen])
    compute.neighbors(booster, new, row=0, train=(X[:99], y[:99]))  # loads the kernels

    print_header("Neighbours", "Model", "Weights", "treeviz, CPU s", "`apply`, CPU s", "Ratio", "Peak, MB")
    compare("Forest", forest, new, train)
    compare("Booster", booster, new, train)


if __name__ == "__main__":
    main()
