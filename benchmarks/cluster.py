"""SHAP on a local Dask cluster of two worker processes, with a count of the bytes that reach them."""

import socket
import sys
from functools import partial

import joblib
import numpy as np
import psutil
from common import CORES, ONCE, friedman, print_header, print_row, print_setting, timed
from distributed import Client, LocalCluster
from sklearn.ensemble import RandomForestRegressor

from treeviz import compute

N_ROWS = 5000


def bytes_received(client: Client) -> np.ndarray:
    """For each worker, all that has come through its open sockets. It needs Linux."""

    def count() -> int:
        total = 0
        for link in psutil.Process().net_connections("tcp"):
            with socket.fromfd(link.fd, link.family, link.type) as own:
                info = own.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 136)
                total += int.from_bytes(info[128:], sys.byteorder)  # tcpi_bytes_received
        return total

    return np.array(list(client.run(count).values()))


def tasks_run(client: Client) -> np.ndarray:
    return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))


def main() -> None:
    X, y = friedman(10_000 + N_ROWS)
    forest = RandomForestRegressor(100, max_features=0.5, n_jobs=CORES, random_state=0).fit(X[:10_000], y[:10_000])
    explain = partial(compute.contributions, forest, X[10_000:], method="shap")
    trees = compute.prepare(forest).ensemble
    model_bytes = trees.nodes.nbytes + trees.values.nbytes + trees.shares.nbytes
    compute.contributions(forest, X[:10])  # loads the kernels
    times = {f"{n} thread{'s' * (n > 1)}": timed(partial(explain, n_jobs=n), ONCE) for n in (1, 2)}

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            compute.contributions(forest, X[:10])  # each worker imports treeviz
            n_tasks, received = -tasks_run(client), -bytes_received(client)
            times["2 Dask workers"] = timed(explain, ONCE)
        n_tasks, received = n_tasks + tasks_run(client), received + bytes_received(client)

    print_header(f"SHAP of a deep forest for {N_ROWS:,} rows", "On", "Seconds")
    for name, (seconds, result) in times.items():
        if not np.array_equal(result.to_frame(), times["1 thread"][1].to_frame()):
            raise SystemExit(f"the values on {name} differ")
        print_row(name, f"{seconds:.1f}")
    print_header(f"The trees take {model_bytes / 1e6:.1f} MB", "Worker", "Tasks", "Received, MB")
    for worker, (n, size) in enumerate(zip(n_tasks, received, strict=True), 1):
        print_row(worker, n, f"{size / 1e6:.1f}")


if __name__ == "__main__":
    print_setting("numba", "joblib", "distributed")
    main()
