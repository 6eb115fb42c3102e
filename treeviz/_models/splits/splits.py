"""All the splits that one tree makes on one column, in the user's labels and units."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.times import Time
from treeviz._models.splits.rounding import FEW_ROWS

_MAX_COUNT = 100  # larger whole numbers are read as measurements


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


Splits = NumberSplits | CategorySplits


@dataclass(frozen=True)
class KnownValues:
    """What X tells about a column. Each fact is found once, however many of the model's inputs come from it."""

    values: pd.Series  # plain numbers, or a category
    time: Time | None = None  # if the categories are times, to be split by a threshold

    @property
    def is_category(self) -> bool:
        return isinstance(self.values.dtype, pd.CategoricalDtype)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The values that are present, in order."""
        if self.is_category:
            return np.asarray(self.values.cat.categories, object)
        return np.unique(self.values.dropna().to_numpy())

    @cached_property
    def has_nan(self) -> bool:
        return bool(self.values.isna().any())

    @cached_property
    def _distinct_set(self) -> set[Any]:
        return set(self.distinct.tolist())

    def has_missing(self, markers: Sequence[Any]) -> bool:
        """`markers` are values that an imputer takes for missing."""
        return self.has_nan or any(marker in self._distinct_set for marker in markers if pd.notna(marker))


def smaller_sides(goes_right: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """`listed` and `listed_right` for an array of shape (splits, labels)."""
    listed_right = 2 * goes_right.sum(axis=1) <= goes_right.shape[1]
    return [np.flatnonzero(row == side) for row, side in zip(goes_right, listed_right, strict=True)], listed_right


def is_flag(distinct: np.ndarray) -> bool:
    """Whether a column's distinct values are 0 and 1, which read better as labels."""
    return len(distinct) == 2 and set(distinct) == {0, 1}


def is_count(distinct: np.ndarray, n_rows: int) -> bool:
    """`distinct` are a column's sorted values. In a few rows they could be whole by chance."""
    return n_rows >= FEW_ROWS and _are_natural_numbers(distinct) and bool(distinct[-1] <= _MAX_COUNT)


def starts_at_zero(distinct: np.ndarray) -> bool:
    return _are_natural_numbers(distinct) and bool(distinct[0] == 0)


def _are_natural_numbers(distinct: np.ndarray) -> bool:
    return len(distinct) > 1 and bool(distinct[0] >= 0 and (distinct == np.floor(distinct)).all())
