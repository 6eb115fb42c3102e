"""All the splits that one tree makes on one column, and how many digits of their thresholds to show."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.times import Time

_MAX_COUNT = 100  # larger whole numbers are read as measurements
HUGE = 1e30  # libraries use thresholds beyond this to split off the missing values
TINY = 1e-34  # LightGBM splits at ±1e-35 to set zero apart
FEW_ROWS = 20  # fewer say little about a column's range
_DIGITS_WITHOUT_ROWS = 6  # a float32 threshold is noise beyond that
_RULES: list[Callable[..., np.ndarray]] = [np.round, np.floor]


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

    def has_missing(self, markers: Sequence[Any]) -> bool:
        """`markers` are values that an imputer takes for missing."""
        return self.has_nan or any(marker in self.distinct.tolist() for marker in markers if pd.notna(marker))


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


def _magnitude(values: np.ndarray) -> np.ndarray:
    usable = np.isfinite(values) & (values != 0)
    return np.floor(np.log10(np.abs(np.where(usable, values, 1.0)))).astype(np.int64)


def _rounded(
    values: np.ndarray, digits: int | np.ndarray, rule: Callable[[np.ndarray], np.ndarray] = np.round
) -> np.ndarray:
    decimals = np.clip(digits - 1 - _magnitude(values), -300, 300)
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.asarray(rule(values * up / down) * down / up + 0.0)


def shortest(thresholds: np.ndarray, values: np.ndarray, cuts: np.ndarray, n_rows: int) -> np.ndarray:
    """For each threshold, the number with the fewest digits that has the same known values at or below it.

    `values` are sorted and distinct, and `cuts` says how many of them go with the smaller ones at each threshold.
    """
    padded = np.r_[-np.inf, values.astype(float), np.inf]
    low, high = padded[cuts], padded[cuts + 1]
    if values.dtype == np.float32:  # readers see 0.1, not 0.100000001
        low, high = (each.astype(np.float32).astype(str).astype(float) for each in (low, high))
    # A few rows lie far apart, and a threshold rounded to anywhere between them would misstate the model.
    fewest = np.where(np.isinf(low) | np.isinf(high) | (n_rows < FEW_ROWS), 3, 1)
    shown = np.where(np.isinf(thresholds), thresholds, np.nan)
    # A threshold can sit on the first larger value, as XGBoost's do, so it is first moved below it.
    just_below_high = high - np.minimum(np.abs(high), HUGE) * 1e-14 - 1e-300
    inside = np.maximum(low, np.minimum(thresholds, just_below_high))
    if (padded == np.floor(padded)).all():  # whole numbers get a whole threshold
        inside = np.floor(np.where(np.isinf(high), inside, np.minimum(inside + 1e-6, high - 1)))
    for digits, rule in product(range(1, 16), _RULES):
        candidate = _rounded(inside, digits, rule)
        fits = np.isnan(shown) & (digits >= fewest) & (low <= candidate) & (candidate < high)
        shown[fits] = candidate[fits]
    return np.where(np.isnan(shown), np.where(np.isfinite(low), low, thresholds), shown)


def without_rows(thresholds: np.ndarray) -> np.ndarray:
    """Always one decimal at least, so that whole numbers stay on their sides."""
    return _rounded(thresholds, np.maximum(_DIGITS_WITHOUT_ROWS, _magnitude(thresholds) + 2))


def within(values: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """The numbers with the fewest digits, 12 at most, that are no further than `noise` from the values."""
    best = _rounded(values, 12)
    for digits in range(11, 0, -1):
        candidate = _rounded(values, digits)
        best = np.where(np.abs(candidate - values) <= noise, candidate, best)
    return best
