"""All the splits that one tree makes on one column, in the user's labels and units."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz._models.splits.rounding import FEW_ROWS
from treeviz._models.splits.times import Time

_LARGEST_COUNT = 100  # larger whole numbers are read as measurements


@dataclass(frozen=True, kw_only=True)
class NumberSplits:
    """Arrays have one entry per split."""

    feature: Hashable
    thresholds: np.ndarray  # NaN where only missing values are split off
    shown: np.ndarray  # the thresholds, rounded; infinite where only missing values are split off
    missing_right: np.ndarray | None = None  # None if missing values are no concern
    rises: bool = True  # larger values go right
    strict: bool = False  # a value on the threshold goes with the larger ones
    special: tuple[float, np.ndarray] | None = None  # a number that the model reads as missing, and if it goes right
    is_count: bool = False  # the known values are small whole numbers
    starts_at_zero: bool = False  # the known values are whole numbers from 0 up
    time: Time | None = None  # the column holds such times; `shown` is then in days, and `thresholds` are NaN


@dataclass(frozen=True, kw_only=True)
class CategorySplits:
    """Each split lists only its smaller side, so that a one-hot column costs one label and not all of them."""

    feature: Hashable
    labels: tuple[Any, ...]  # the same for all of a tree's splits on the feature
    listed: list[np.ndarray]  # for each split, positions in `labels`
    listed_right: np.ndarray  # whether those go right; all others go the other way
    missing_right: np.ndarray | None = None  # None if missing values are no concern

    def goes_right(self, split: int) -> np.ndarray:
        """For each label."""
        right = np.full(len(self.labels), not self.listed_right[split])
        right[self.listed[split]] = self.listed_right[split]
        return right


Splits = NumberSplits | CategorySplits


def smaller_sides(goes_right: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """`listed` and `listed_right` for an array of shape (splits, labels)."""
    listed_right = 2 * goes_right.sum(axis=1) <= goes_right.shape[1]
    return [np.flatnonzero(row == side) for row, side in zip(goes_right, listed_right, strict=True)], listed_right


def is_flag(distinct: np.ndarray) -> bool:
    """Whether a column's distinct values are 0 and 1, which read better as labels."""
    return len(distinct) == 2 and set(distinct) == {0, 1}


def is_count(distinct: np.ndarray, n_rows: int) -> bool:
    """`distinct` are a column's sorted values. In a few rows they could be whole by chance."""
    return n_rows >= FEW_ROWS and _are_natural_numbers(distinct) and bool(distinct[-1] <= _LARGEST_COUNT)


def starts_at_zero(distinct: np.ndarray) -> bool:
    return _are_natural_numbers(distinct) and bool(distinct[0] == 0)


def _are_natural_numbers(distinct: np.ndarray) -> bool:
    return len(distinct) > 1 and bool(distinct[0] >= 0 and (distinct == np.floor(distinct)).all())
