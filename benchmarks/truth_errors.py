"""How often `errors` finds a segment that is there, and one that is not, and its time. Beside it runs sliceline.

Pass "truth", "peer" or "scale" to run one part. Times are this process's CPU seconds.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from common import friedman, print_header, print_row, print_setting
from lightgbm import LGBMRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor

from treeviz import compute

N_TABLES, N_PEER_TABLES = 100, 10
NOISES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "Normal": lambda rng, n: rng.normal(size=n),
    "Student's t, 2 degrees of freedom": lambda rng, n: rng.standard_t(2, n),
    "Log-normal": lambda rng, n: rng.lognormal(0, 1.5, n),
    "A class of 2%": lambda rng, n: rng.random(n) < 0.02,
}


def table(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    X = pd.DataFrame(rng.normal(size=(n_rows, 8)), columns=list("abcdefgh"))
    return X.assign(town=rng.choice(list("pqrstu"), n_rows), shop=rng.integers(30, size=n_rows).astype(str))


def planted(seed: int, n_rows: int = 4000) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Three times the noise in 5% of the rows."""
    rng = np.random.default_rng(seed)
    X = table(rng, n_rows)
    is_planted = ((X["a"] > 1) & X["town"].isin(["p", "q"])).to_numpy()
    return X, rng.normal(size=n_rows) * np.where(is_planted, 3, 1), is_planted


def noise(seed: int, name: str, n_rows: int = 4000) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    return table(rng, n_rows), NOISES[name](rng, n_rows)


def ours(X: pd.DataFrame, y: np.ndarray) -> Any:
    model = DummyClassifier() if y.dtype == bool else DummyRegressor()
    return compute.errors(model.fit(X, y), X, y, n_jobs=1)


def sliceline(X: pd.DataFrame, y: np.ndarray, alpha: float) -> np.ndarray:
    """The rows of its best slice, under our limits of depth and size. It needs numbers in bins, so it gets deciles."""
    from sliceline.slicefinder import Slicefinder

    codes = [pd.qcut(x, 10, labels=False) if x.dtype.kind == "f" else pd.factorize(x)[0] for _, x in X.items()]
    bins = np.column_stack(codes)
    finder = Slicefinder(alpha=alpha, k=1, max_l=3, min_sup=0.02, verbose=False).fit(bins, (y - y.mean()) ** 2)
    return finder.transform(bins)[:, 0] > 0 if len(finder.top_slices_) else np.zeros(len(X), bool)


def overlap(found: np.ndarray, true: np.ndarray) -> float:
    return float((found & true).sum() / (found | true).sum())


def seconds(call: Callable[[], Any]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def truth() -> None:
    print_header(f"Tables of pure noise with a segment, of {N_TABLES}", "Noise", "400 rows", "4,000 rows", "Must be")
    for name in NOISES:
        found = [[len(ours(*noise(seed, name, n)).to_frame()) > 0 for n in (400, 4000)] for seed in range(N_TABLES)]
        print_row(name, *(f"{share:.1%}" for share in np.mean(found, axis=0)), "≤ 5%")

    outcomes = []
    for seed in range(N_TABLES):
        X, y, is_planted = planted(seed)
        result = ours(X, y)
        first, line = result.segment.to_numpy() == 0, result.to_frame().head(1)
        named = result.tables["conditions"]["feature"][lambda features: features.index == 0]
        is_found = overlap(first, is_planted) >= 0.7
        true_loss = np.where(is_planted, 9, 1)[first].sum() / max(first.sum(), 1)
        covers = ((line["lower"] <= true_loss) & (true_loss <= line["upper"])).any()
        is_noisy = result.tables["verdicts"]["verdict"].head(1).eq("noisy").any()
        outcomes.append([is_found, is_found and set(named) == {"a", "town"}, covers, is_noisy])
    print_header(f"A planted segment, in {N_TABLES} tables of 4,000 rows", "The first segment", "Share of tables")
    claims = [
        "Overlaps it by 70% (must be ≥ 90%)",
        "And names just its two features",
        "Has its true loss in the interval",
    ]
    for claim, share in zip([*claims, "Is called noisy"], np.mean(outcomes, axis=0), strict=True):
        print_row(claim, f"{share:.1%}")


def peer() -> None:
    tools = {
        "treeviz": lambda X, y: ours(X, y).segment.to_numpy() == 0,
        "sliceline, alpha=0.6 (its default)": partial(sliceline, alpha=0.6),
        "sliceline, alpha=0.95": partial(sliceline, alpha=0.95),
    }
    columns = ["A finding in normal noise", "In heavy-tailed noise", "Planted: any finding", "Planted: overlap"]
    print_header(f"Over {N_PEER_TABLES} tables of 4,000 rows", "Tool", *columns)
    for tool, find in tools.items():
        outcomes = []
        for seed in range(N_PEER_TABLES):
            X, y, is_planted = planted(seed)
            false, found = [find(*noise(seed, name)).any() for name in list(NOISES)[:2]], find(X, y)
            outcomes.append([*false, found.any(), overlap(found, is_planted)])
        print_row(tool, *(f"{share:.0%}" for share in np.mean(outcomes, axis=0)))

    print_header("100,000 rows, 10 columns", "Tool", "Seconds")
    for tool in list(tools)[:2]:  # each with its defaults
        print_row(tool, f"{seconds(partial(tools[tool], *planted(0, 100_000)[:2])):.2f}")


def scale() -> None:
    print_header("LightGBM, 50 trees, 20 columns", "Rows", "predict, s", "errors, s", "Peak MB", "Segments")
    X, y = friedman(1_000_000)
    model = LGBMRegressor(n_estimators=50, n_jobs=1, verbose=-1).fit(X[:5000], y[:5000])
    compute.errors(model, X[:1000], y[:1000], n_jobs=1)  # loads the kernels
    for n_rows in (250_000, 1_000_000):
        call = partial(compute.errors, model, X[-n_rows:], y[-n_rows:], n_jobs=1)
        times = seconds(partial(model.predict, X[-n_rows:])), seconds(call)
        tracemalloc.start()
        n_segments, peak = len(call().to_frame()), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print_row(f"{n_rows:,}", *(f"{each:.2f}" for each in times), f"{peak / 1e6:.0f}", n_segments)


if __name__ == "__main__":
    print_setting("sliceline", "lightgbm")
    for part in (truth, peer, scale):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
