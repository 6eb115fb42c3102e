"""What all interval methods share: the rows that calibrate, the conformal rule, and the range that y can take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import ModelTarget
from treeviz.compute._common.bags import Bags
from treeviz.compute._common.study import Study
from treeviz.results.measure import Note, Quantity, Unit

DEFAULT_LEVEL = 0.9
_VERY_LOW_LOG = -1e4  # its power is 0 in any usual base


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
    data: Dataset
    truth: np.ndarray  # (rows, targets)
    predicted: np.ndarray
    bags: Bags | None = None
    is_own: bool = False  # these are the rows of X, so each is calibrated on the others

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


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What a method is to bound, and the rows that it may calibrate on."""

    studies: Sequence[Study]  # one, or those of the low, middle and high quantile
    targets: list[ModelTarget]
    level: float
    seed: int
    calibration: Calibration | None = None

    @property
    def study(self) -> Study:
        """That of the model that gives the prediction."""
        return self.studies[len(self.studies) // 2]

    @property
    def columns(self) -> list[int]:
        return [target.column for target in self.targets]

    @cached_property
    def held_out(self) -> list[Study]:
        """Each model's study of the rows in calibration=."""
        return [Study(each.predictor, each.tables["calibration"], each.runner, each.tables) for each in self.studies]

    @property
    def known(self) -> Calibration:
        """The calibration rows, for a method that cannot do without them."""
        assert self.calibration is not None
        return self.calibration

    @cached_property
    def pools(self) -> list[Pool]:
        return self.known.pools(self.study.data, self.level)

    def predict(self) -> np.ndarray:
        """(rows of X, targets)"""
        return self.study.predictions[:, self.columns]

    def thresholds(self, scores: np.ndarray) -> np.ndarray:
        """(rows of X, targets): the score that the share `level` of new rows stays within."""
        self.known.require_enough(self.level)
        by_target = [conformal_thresholds(each, self.pools, self.level, self.known.is_own) for each in scores.T]
        return np.column_stack(by_target)

    def widening(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """How far bounds must move out to hold the level, given those of the calibration rows. It can be negative."""
        return self.thresholds(np.maximum(lower - self.known.truth, self.known.truth - upper))


@dataclass(frozen=True)
class Bounds:
    """What a method gives. The arrays are (rows, targets). Class sets have `in_set` in place of bounds."""

    columns: dict[str, np.ndarray]  # of the table "predictions"
    level: float | None
    quantiles: tuple[float, float] | None = None  # if the bounds are a model's own
    notes: Sequence[Note] = ()


def is_comparable_with_y(target: ModelTarget) -> bool:
    """A margin or an anomaly score may be on the scale of the user's y, and calibration is valid even if not."""
    return target.is_on_y_scale or target.quantity in (Quantity.MARGIN, Quantity.ANOMALY)


def clip_to_support(problem: Problem, bounds: Bounds) -> None:
    """Cuts calibrated bounds off, in place, where y cannot lie."""
    outputs = problem.study.predictor.outputs
    lowest, highest = np.array([target.support for target in problem.targets], float).T
    if outputs.link.unit is Unit.LOG:
        # The model was fitted to a log of y, such as log1p, so y lies above what its inverse tends to.
        limits = outputs.to_response(np.full((1, outputs.n_margins), _VERY_LOW_LOG))[0, problem.columns]
        lowest = np.where(np.isinf(lowest), limits, lowest)
    # Some objectives let y or the prediction stray outside, as a Tweedie model of power 0 does.
    seen = np.vstack([problem.known.truth, bounds.columns["predicted"]])
    lowest[seen.min(axis=0) < lowest] = -np.inf
    highest[seen.max(axis=0) > highest] = np.inf
    # Counts and prices are never negative, whatever the objective, and even where a prediction is.
    lowest = np.where(problem.known.truth.min(axis=0) >= 0, np.maximum(lowest, 0), lowest)
    for name in ("lower", "upper"):
        bounds.columns[name].clip(lowest, highest, out=bounds.columns[name])
