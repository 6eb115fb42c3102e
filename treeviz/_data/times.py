"""Dates and durations as numbers of days, on which they can be split and drawn.

Dates count from 1970, as matplotlib's do. Those with a time zone are read on that zone's clock.
"""

from enum import Enum

import numpy as np
import pandas as pd

_DAY = 86_400e6  # microseconds
# Ever finer round steps, each a number of one of NumPy's units.
_CLOCK_STEPS = [("h", 12), ("h", 6), ("h", 3), ("h", 1), ("m", 30), ("m", 15), ("m", 5), ("m", 1)]
_CLOCK_STEPS += [("s", 30), ("s", 15), ("s", 5), ("s", 1), *(("us", 10**power) for power in range(5, -1, -1))]
_ROUND_COUNTS = [factor * 10**power for power in range(4, -1, -1) for factor in (5, 2, 1)]
_DATE_STEPS = [*(("Y", count) for count in _ROUND_COUNTS), ("M", 6), ("M", 3), ("M", 1), ("D", 7), ("D", 2), ("D", 1)]
_DURATION_STEPS = [("D", count) for count in _ROUND_COUNTS]


class Time(Enum):
    """A kind of time. The value is NumPy's name for it."""

    DATE = "datetime64"
    DURATION = "timedelta64"

    def to_days(self, times: np.ndarray) -> np.ndarray:
        return np.asarray(times.astype(f"{self.value}[us]").astype(np.int64) / _DAY)

    def from_days(self, days: np.ndarray) -> np.ndarray:
        return np.round(days * _DAY).astype(np.int64).astype(f"{self.value}[us]")

    def round_values(self, low: float, high: float, most: int) -> list[np.ndarray]:
        """For ever finer round steps, their multiples from `low` to `high`, until those are more than `most`."""
        by_step = []
        for unit, count in (_DATE_STEPS if self is Time.DATE else _DURATION_STEPS) + _CLOCK_STEPS:
            dtype = f"{self.value}[{unit}]"
            first, last = self.from_days(np.array([low, high])).astype(dtype).astype(np.int64).tolist()
            origin = 1970 if unit == "Y" else 0
            multiples = range(first - (first + origin) % count, last + 1, count)
            if len(multiples) > most + 1:
                break
            days = self.to_days(np.array(multiples, np.int64).astype(dtype))
            by_step.append(days[(days >= low) & (days <= high)])
        return by_step

    def roundest(self, low: float, high: float) -> float:
        """The roundest time above `low`, up to and with `high`."""
        for days in self.round_values(low, high, most=100):
            inside = days[days > low]
            if len(inside):
                return float(inside[len(inside) // 2])
        return high


_KINDS = {
    "datetime64": Time.DATE,
    "datetime": Time.DATE,
    "date": Time.DATE,
    "period": Time.DATE,
    "timedelta64": Time.DURATION,
    "timedelta": Time.DURATION,
}


def time_of(values: pd.Series | pd.Index) -> Time | None:
    """The kind of time that the values are, in whatever dtype. None for any others."""
    labels = values.dtype.categories if isinstance(values.dtype, pd.CategoricalDtype) else values
    if labels.dtype.kind in "mM":
        return Time.DATE if labels.dtype.kind == "M" else Time.DURATION
    return _KINDS.get(pd.api.types.infer_dtype(labels.dropna())) if labels.dtype.kind == "O" else None


def has_labels(values: pd.Series) -> bool:
    """Whether a column that `readable` gave holds labels. All else lies on an axis, at its `axis_numbers`."""
    return isinstance(values.dtype, pd.CategoricalDtype) and time_of(values) is None


def axis_numbers(values: pd.Series | pd.Index) -> np.ndarray:
    """Numbers as floats, and times in days, with NaN for the missing ones."""
    time = time_of(values)
    return values.to_numpy(float, na_value=np.nan) if time is None else in_days(values, time)


def in_days(values: pd.Series | pd.Index, time: Time) -> np.ndarray:
    """Times of that kind, with NaN for the missing ones. A period lies at its start."""
    codes, distinct = pd.factorize(values)
    labels = distinct.astype(distinct.categories.dtype) if distinct.dtype == "category" else distinct.infer_objects()
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if isinstance(labels, pd.DatetimeIndex):
        labels = labels.tz_localize(None)
    elif time is Time.DATE:  # Python's or Arrow's dates, or times in several zones
        labels = pd.Index([pd.Timestamp(label).tz_localize(None) for label in labels])
    return np.asarray(np.r_[time.to_days(labels.to_numpy()), np.nan][codes])
