"""Tables and timing that the benchmarks share."""

import contextlib
import io
import os
import platform
import re
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from treeviz import datasets

CORES = os.cpu_count() or 1
ONCE = 1e-9  # a time budget that allows one run


def friedman(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = make_friedman1(n_rows, 20, noise=1, random_state=0)
    return pd.DataFrame(X.astype(np.float32), columns=[f"x{k}" for k in range(20)]), y


def ames_in_numbers() -> tuple[pd.DataFrame, np.ndarray]:
    """Shuffled, and with text as codes, since not every peer reads text."""
    X, y = datasets.load_ames()
    X = X.assign(**{name: pd.factorize(X[name], sort=True)[0] for name in X.select_dtypes(exclude="number")})
    order = np.random.default_rng(0).permutation(len(X))
    return X.iloc[order].reset_index(drop=True).astype(np.float32), y.to_numpy(float)[order]


def timed(call: Callable[[], Any], budget: float = 3.0) -> tuple[float, Any]:
    """The best time of up to nine runs, stopping after `budget` seconds, and the result."""
    times: list[float] = []
    while len(times) < 9 and sum(times) < budget:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            start = time.perf_counter()
            result = call()
            times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes() -> float:
    """The most memory that this process has had resident. It needs Linux."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1000


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def print_row(*cells: Any) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *cells: str) -> None:
    print(f"\n### {title}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_setting(*packages: str) -> None:
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in packages))
