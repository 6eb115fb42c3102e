"""The rows that bounds are calibrated on, and the conformal rule that the methods share."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz.compute._common.bags import Bags


class CalibrationError(ValueError):
    """The rows that were given cannot calibrate the bounds."""


class Source(StrEnum):
    """The argument whose rows a method calibrates on."""

    CALIBRATION = "calibration="
    TRAIN = "train="
    Y = "X"


@dataclass(frozen=True)
class Pool:
    """Some rows of X, and the calibration rows that their bounds come from, as positions."""

    rows: np.ndarray
    peers: np.ndarray
    is_fallback: bool = False  # the rows of groups that are too small to be calibrated alone


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """Rows with true values. With bags, each is predicted by only the trees that did not see it."""

    source: Source
    datasets: list[Dataset]  # the rows, in the columns of each of the request's models
    truth: np.ndarray  # (rows, targets)
    predicted: np.ndarray
    bags: Bags | None = None
    is_own: bool = False  # these are the rows of X, so each is calibrated on the others

    @property
    def data(self) -> Dataset:
        return self.datasets[len(self.datasets) // 2]

    @property
    def usable(self) -> np.ndarray:
        """The positions of the rows that have a prediction."""
        return np.arange(len(self.truth)) if self.bags is None else np.flatnonzero(self.bags.has_tree)

    def require_enough(self, level: float) -> None:
        needed, n_rows = self._min_rows(level), len(self.usable)
        if n_rows < needed:
            what = {
                Source.CALIBRATION: "calibration rows",
                Source.TRAIN: "training rows that some tree did not see",
                Source.Y: "rows of X and y to calibrate on",
            }[self.source]
            raise CalibrationError(
                f"level={level:g} needs at least {needed:,} {what}, but there are {n_rows:,}; "
                "pass more held-out rows as calibration=(X, y), or a lower level"
            )

    def _min_rows(self, level: float) -> int:
        return math.ceil(round(level / (1 - level), 6)) + self.is_own

    def pools(self, data: Dataset, level: float) -> list[Pool]:
        """A pool for each group of `by` that has enough rows, and one with all calibration rows for the others."""
        usable = self.usable
        if data.by is None or self.data.by is None:
            return [Pool(np.arange(len(data)), usable)]
        codes, _ = pd.factorize(np.r_[data.by.to_numpy(object), self.data.by.to_numpy(object)[usable]])
        rows_of, peers_of = (pd.Series(part).groupby(part).indices for part in np.split(codes, [len(data)]))
        pools, small = [], []
        for code, rows in rows_of.items():
            if len(peers_of.get(code, ())) >= self._min_rows(level):
                pools.append(Pool(rows, usable[peers_of[code]]))
            else:
                small.append(rows)
        if small:
            pools.append(Pool(np.concatenate(small), usable, is_fallback=True))
        return pools


def conformal_thresholds(scores: np.ndarray, pools: list[Pool], level: float, is_own: bool) -> np.ndarray:
    """For each row of X, the ⌈(n + 1) × level⌉-th smallest score of its n peers. Infinite if they are too few.

    If the calibration rows are those of X, a row is not its own peer.
    """
    found = np.empty(sum(len(pool.rows) for pool in pools))
    for pool in pools:
        ordered = np.r_[np.sort(scores[pool.peers]), np.inf]
        found[pool.rows] = ordered[_rank(len(pool.peers), level)]
        if is_own and len(pool.peers):
            own, rank = np.intersect1d(pool.rows, pool.peers), _rank(len(pool.peers) - 1, level)
            # Taking out a score at or below the rank moves the next one into its place.
            found[own] = np.where(scores[own] > ordered[rank], ordered[rank], ordered[rank + 1])
    return found


def _rank(n_scores: int, level: float) -> int:
    return max(1, math.ceil(round((n_scores + 1) * level, 9))) - 1  # 10 × 0.9 must not come out above 9


def including(lower: np.ndarray, upper: np.ndarray, point: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The bounds, stretched to reach the point. One that is NaN becomes the point."""
    return np.fmin(lower, point), np.fmax(upper, point)
