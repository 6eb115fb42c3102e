"""Chooses how many digits of a threshold to show."""

from collections.abc import Callable
from itertools import product

import numpy as np

HUGE = 1e30  # libraries use thresholds beyond this to split off the missing values
TINY = 1e-34  # LightGBM splits at ±1e-35 to set zero apart
FEW_ROWS = 20  # fewer say little about a column's range
_DIGITS_WITHOUT_ROWS = 6  # a float32 threshold is noise beyond that
_RULES: list[Callable[..., np.ndarray]] = [np.round, np.floor]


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
