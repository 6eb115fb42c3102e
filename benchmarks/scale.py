"""How time and memory grow with the rows, the columns and the categories."""

import copy
import io
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from common import CORES, ONCE, friedman, print_header, print_row, print_setting, timed
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import treeviz
from treeviz import compute


def working_memory(call: Callable[[], Any]) -> float:
    """Megabytes at the peak, beyond the table and the result."""
    tracemalloc.start()
    result = call()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return (peak - kept) / 1e6


def draw(plot: Callable[..., Any], *arguments: Any) -> None:
    plot(*arguments, ax=Figure().subplots()).figure.savefig(io.BytesIO())


def growth() -> None:
    X, y = friedman(1_010_000)
    train = X[-10_000:], y[-10_000:]
    forest = RandomForestRegressor(min_samples_leaf=5, max_features=0.5, n_jobs=CORES, random_state=0).fit(*train)
    booster = XGBRegressor(n_estimators=100, max_depth=6).fit(*train)
    jobs = {
        "Tree": (treeviz.plot_tree_graph, lambda n: compute.tree_graph(forest, X[:n], y[:n])),
        "Permutation, one repeat": (
            treeviz.plot_importances,
            lambda n: compute.importances(booster, X[:n], y[:n], n_repeats=1),
        ),
        "Partial dependence, every value": (treeviz.plot_pdp, lambda n: compute.pdp(forest, X[:n], "x0", y=y[:n])),
        "Path contributions": (
            treeviz.plot_contributions,
            lambda n: compute.contributions(forest, X[:n], method="path"),
        ),
        "SHAP": (treeviz.plot_contributions, lambda n: compute.contributions(booster, X[:n], method="shap")),
        "Out-of-bag": (treeviz.plot_intervals, lambda n: compute.intervals(forest, X[:n], y[:n], train=train)),
    }
    headings = "Drawing 10,000, s", "Drawing 1,000,000, s"
    print_header("Scale", "Work", "100,000 rows, s", "1,000,000 rows, s", "Growth", "Memory, MB", *headings)
    for name, (plot, job) in jobs.items():
        few = job(10_000)
        small = timed(partial(job, 100_000), budget=1.5)[0]
        large, many = timed(partial(job, 1_000_000), budget=ONCE)
        drawing = [f"{timed(partial(draw, plot, result), budget=1)[0]:.2f}" for result in (few, many)]
        memory = working_memory(partial(job, 1_000_000))
        print_row(name, f"{small:.2f}", f"{large:.1f}", f"{large / small:.1f}×", f"{memory:.0f}", *drawing)


def plain_calls() -> None:
    """Default plots of unpruned forests, drawn and saved. The larger forest is ten trees, each used ten times."""
    X, y = friedman(1_100_000)
    print_header("Plain calls", "Training rows", "Nodes", "Rows of X", "Beeswarm, s", "Importances, s", "Curve, s")
    for n_train, n_fitted in ((2000, 100), (10_000, 100), (100_000, 10)):
        forest = RandomForestRegressor(n_fitted, max_features=0.5, n_jobs=CORES, random_state=0)
        forest.fit(X[-n_train:], y[-n_train:])
        forest.estimators_ = [copy.deepcopy(tree) for _ in range(100 // n_fitted) for tree in forest.estimators_]
        forest.n_estimators, n_nodes = 100, sum(tree.tree_.node_count for tree in forest.estimators_)
        for n_rows in (5000, 1_000_000):
            calls = [partial(draw, treeviz.plot_contributions, forest, X[:n_rows])]
            if n_rows == 5000:
                calls.append(partial(draw, treeviz.plot_importances, forest, X[:n_rows], y[:n_rows]))
                calls.append(partial(draw, treeviz.plot_pdp, forest, X[:n_rows], "x0"))
            print_row(f"{n_train:,}", f"{n_nodes:,}", f"{n_rows:,}", *(f"{timed(call)[0]:.2f}" for call in calls))


def wide_report(n_columns: int) -> Callable[[], Any]:
    X = sparse.random(600, n_columns, density=20 / n_columns, format="csr", random_state=0)
    y = np.asarray(X[:, ::2].sum(axis=1)).ravel()
    model = RandomForestRegressor(10, max_depth=8, max_features=0.1, random_state=0).fit(X, y)
    return lambda: treeviz.plot_report(model, X, y, fig=Figure(figsize=(8.27, 11.69)))


def one_hot_tree(n_categories: int) -> Callable[[], Any]:
    codes = np.random.default_rng(0).integers(n_categories, size=6000)
    X = pd.DataFrame({"kind": [f"kind {code}" for code in codes]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor(random_state=0)).fit(X, np.sin(codes))
    return lambda: compute.tree_graph(model, X)


def log_target_dependence(n_rows: int) -> Callable[[], Any]:
    X, y = friedman(n_rows)
    forest = RandomForestRegressor(10, n_jobs=CORES, max_features=0.3, random_state=0)
    model = TransformedTargetRegressor(forest, func=np.log, inverse_func=np.exp).fit(X, y + 10)
    return lambda: compute.pdp(model, X, "x0")


def awkward_growth() -> None:
    """The model grows with the table in each of these."""
    print_header("Ten times the size", "Work", "Sizes", "Small, s", "Large, s", "Growth")
    for work, make_call, size in (
        ("Report, 600 rows, by sparse columns", wide_report, 7000),
        ("Tree, 6,000 rows, by one-hot categories", one_hot_tree, 200),
        ("Default partial dependence, 10 trees on a log target, by rows", log_target_dependence, 5000),
    ):
        small, large = (timed(make_call(each), budget=2)[0] for each in (size, 10 * size))
        print_row(work, f"{size:,} and {10 * size:,}", f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}×")


def one_core() -> None:
    """CatBoost computes SHAP values itself for a model with statistics of categories, and must keep to `n_jobs`."""
    X, y = friedman(20_000)
    X["kind"] = (X["x0"] * 30).astype(int).astype(str)
    model = CatBoostRegressor(100, cat_features=["kind"], verbose=0, allow_writing_files=False).fit(X, y)
    print_header("CatBoost's own SHAP, `n_jobs=1`", "Rows", "Seconds", "Cores in use")
    for n_rows in (2000, 20_000):
        cpu_before = time.process_time()
        seconds = timed(partial(compute.contributions, model, X[:n_rows], method="shap", n_jobs=1), budget=ONCE)[0]
        print_row(f"{n_rows:,}", f"{seconds:.2f}", f"{(time.process_time() - cpu_before) / seconds:.1f}")


if __name__ == "__main__":
    print_setting("numba", "numpy", "matplotlib")
    growth()
    plain_calls()
    awkward_growth()
    one_core()
