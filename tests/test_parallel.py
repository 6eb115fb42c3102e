"""Workers, clusters, threads, forks, Ctrl-C and the progress bar."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from zoo import make_table

from treeviz import compute
from treeviz.compute._common import runner
from treeviz.compute._dependence import grid_predictor


@pytest.fixture(scope="module")
def analyses():
    """Every kind of task that is given to workers."""
    (X, y), held = make_table(0, 300), make_table(1, 60)
    forest = RandomForestRegressor(6, random_state=0).fit(X, y)
    booster = HistGradientBoostingClassifier(max_iter=4).fit(X, y > 0)
    forest, booster = compute.prepare(forest), compute.prepare(booster)
    methods = ["permutation", "oob", "shap"]
    return {
        "tree": lambda **options: compute.tree_graph(forest, X, **options),
        "importances": lambda **options: compute.importances(forest, X, y, method=methods, n_repeats=1, **options),
        "scorer": lambda **options: compute.importances(booster, X, y > 0, scoring="roc_auc", n_repeats=1, **options),
        "pdp": lambda **options: compute.pdp(forest, X, "a", **options),
        "pdp with a link": lambda **options: compute.pdp(booster, X, ("a", "b"), **options),
        "path": lambda **options: compute.contributions(booster, X, **options),
        "shap": lambda **options: compute.contributions(forest, X, method="shap", **options),
        "trees": lambda **options: compute.intervals(forest, X, method="trees", **options),
        "oob": lambda **options: compute.intervals(forest, *held, train=(X, y), **options),
    }


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """Even a tiny table is then shared out."""
    monkeypatch.setattr(runner, "_MIN_STEPS", 1)
    monkeypatch.setattr(grid_predictor, "_STEPS_PER_TASK", 1)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("n_jobs", [2, 7])
def test_results_do_not_depend_on_the_workers(analyses, n_jobs):
    for analyse in analyses.values():
        assert_same(analyse(n_jobs=n_jobs), analyse(n_jobs=1))


def test_adaptive_intervals_do_not_depend_on_the_workers():
    model, held = RandomForestRegressor(3, random_state=0).fit(*make_table(0)), make_table(1)
    assert_same(*(compute.intervals(model, held[0], calibration=held, method="adaptive", n_jobs=n) for n in (1, 3)))


def test_n_jobs_defaults_to_joblibs_setting_and_then_to_all_cores():
    assert runner.Runner().n_workers == joblib.cpu_count()
    with joblib.parallel_config(n_jobs=5):
        assert (runner.Runner().n_workers, runner.Runner(3).n_workers) == (5, 3)
    with joblib.parallel_config(backend="sequential"):
        assert runner.Runner().n_workers == 1


@pytest.mark.slow
def test_a_dask_cluster_runs_the_tasks_and_gets_the_trees_once(analyses, monkeypatch):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=True, **local) as cluster,
        distributed.Client(cluster) as client,
    ):

        def n_tasks_run():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        for name, analyse in analyses.items():
            before = n_tasks_run()
            with joblib.parallel_config(backend="dask"):
                remote = analyse()
            assert n_tasks_run() >= before + 2, name
            assert_same(remote, analyse(n_jobs=1))

        # A task for every 64 rows, in several waves
        monkeypatch.setattr(runner, "_MAX_STEPS", 1)
        X, y = make_table(0, 1300)
        forest = compute.prepare(RandomForestRegressor(6, random_state=0).fit(X, y))
        nodes, sent, register, ship = forest.ensemble.nodes, [], client.register_plugin, joblib.delayed
        monkeypatch.setattr(client, "register_plugin", lambda plugin: sent.append(plugin.array) or register(plugin))
        tasks = []
        monkeypatch.setattr(joblib, "delayed", lambda task: tasks.append(task) or ship(task))
        with joblib.parallel_config(backend="dask"):
            remote = compute.contributions(forest, X)
        assert_same(remote, compute.contributions(forest, X, n_jobs=1))
        assert sum(array is nodes for array in sent) == 1
        assert len(tasks) > 16
        assert max(len(pickle.dumps(task)) for task in tasks[:17]) < nodes.nbytes / 4

        def interrupted(plugin):
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.1)
            register(plugin)

        monkeypatch.setattr(client, "register_plugin", interrupted)
        with joblib.parallel_config(backend="dask"), pytest.raises(KeyboardInterrupt):
            compute.contributions(forest, X)
        time.sleep(0.3)
        (kept,) = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
        assert not [name for name in kept if "treeviz" in name]


@pytest.mark.slow
def test_several_threads_share_a_prepared_model(analyses):
    expected = [analyse(n_jobs=1) for analyse in analyses.values()]
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda analyse: analyse(n_jobs=2), [*analyses.values()] * 2))
    for result, wanted in zip(found, expected * 2, strict=True):
        assert_same(result, wanted)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGINT")
def test_a_new_process_needs_no_pyplot_can_fork_and_stops_at_ctrl_c():
    """One process does all three, as starting it is the slow part."""
    script = """
        import multiprocessing, signal, sys
        import numpy as np
        from sklearn.ensemble import RandomForestRegressor
        from treeviz import compute
        from treeviz._kernels.shap import shapley

        X = np.random.default_rng(0).random((3000, 8))
        model = RandomForestRegressor(4, random_state=0).fit(X, X.sum(axis=1))
        compute.tree_graph(model), compute.importances(model), compute.pdp(model, X, 0, y=X[:, 0])
        print({"matplotlib.pyplot", "seaborn", "xgboost", "lightgbm", "catboost"} & set(sys.modules), flush=True)

        def total(n_jobs):
            return compute.contributions(model, X[:200], method="shap", n_jobs=n_jobs).to_frame().to_numpy().sum()

        in_parent = total(2)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map_async(total, [1, 2]).get(120) == [in_parent] * 2, flush=True)

        def announced(*arguments, kernel=shapley.shap_values, **options):
            if next(once, False):
                print("working", flush=True)
            return kernel(*arguments, **options)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        shapley.shap_values = announced
        model.estimators_ *= 100
        model, endless = compute.prepare(model), np.tile(X, (1000, 1))
        for n_jobs in (1, 2):
            once = iter([True])
            try:
                compute.contributions(model, endless, method="shap", n_jobs=n_jobs)
            except KeyboardInterrupt:
                print("stopped", flush=True)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, ThreadPoolExecutor(1) as reader:

        def next_line():
            return reader.submit(process.stdout.readline).result(180).strip()

        try:
            assert next_line() == "set()"
            assert next_line() == "True"
            for _ in range(2):
                assert next_line() == "working"
                process.send_signal(signal.SIGINT)
                assert next_line() == "stopped"
            assert process.wait(180) == 0
        finally:
            process.kill()


def test_progress_is_shown_on_request(analyses, capsys):
    for name, analyse in analyses.items():
        analyse(progress=True)
        shown = capsys.readouterr()
        assert "treeviz" in shown.err, name
        assert not shown.out


@pytest.mark.parametrize(
    ("progress", "is_terminal", "patience", "is_shown"),
    [(None, True, -1, True), (None, True, np.inf, False), (None, False, -1, False), (False, True, -1, False)],
)
def test_progress_shows_by_itself_in_long_watched_work(
    analyses, capsys, monkeypatch, progress, is_terminal, patience, is_shown
):
    monkeypatch.setattr(runner, "_PATIENCE_SECONDS", patience)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    analyses["importances"](progress=progress, n_jobs=1)
    assert ("treeviz" in capsys.readouterr().err) == is_shown
