"""Reads the dates or numbers of `over`, and cuts them into periods."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

_MAX_DEFAULT_PERIODS = 36
_MAX_PERIODS = 2000
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_FREQUENCIES = ("s", "10s", "min", "5min", "15min", "h", "3h", "6h", "D", "2D", "W", "MS", "QS", "YS")


@dataclass(frozen=True)
class Periods:
    """Consecutive periods, of which some may be empty."""

    starts: pd.Index  # named as `over` is
    freq: str | float | None  # None where each value is a period of its own

    def of(self, over: pd.Series) -> np.ndarray:
        """Each row's period, or -1 where `over` is missing."""
        return np.where(over.isna(), -1, self.starts.searchsorted(over, side="right") - 1)


def read_times(over: pd.Series | None) -> pd.Series | None:
    """As floats, or as dates without a time zone. Those that have one are read on that zone's clock."""
    if over is None:
        return None
    if over.isna().all():
        raise ValueError("over is missing in every row; pass dates or numbers")
    if isinstance(over.dtype, pd.CategoricalDtype):
        over = over.astype(object)
    kind = pd.api.types.infer_dtype(over.dropna())
    if kind in _NUMBERS:
        return pd.Series(over.to_numpy(float, na_value=np.nan), name=over.name).replace([-np.inf, np.inf], np.nan)
    if kind == "period":
        over = pd.Series(pd.PeriodIndex(over).to_timestamp(), name=over.name)
    try:
        return pd.Series(pd.DatetimeIndex(pd.to_datetime(over, format="ISO8601")).tz_localize(None), name=over.name)
    except (TypeError, ValueError):
        raise ValueError(
            f"over must hold dates or numbers, but holds values such as {over.dropna().iloc[0]!r}; "
            "convert them, as with pd.to_datetime, or for groups pass hue="
        ) from None


def cut_periods(over: pd.Series, freq: Any = None) -> Periods:
    """The periods that span `over`. Without `freq`, a few values are a period each, and more get a round length."""
    values = pd.Index(over.dropna().unique(), name=over.name)
    if freq is None and len(values) <= _MAX_DEFAULT_PERIODS:
        return Periods(values.sort_values(), None)
    cut = _cut_dates if isinstance(values, pd.DatetimeIndex) else _cut_numbers
    starts, freq = cut(values.min(), values.max(), freq)
    return Periods(starts.rename(over.name), freq)


def _cut_numbers(low: float, high: float, width: Any) -> tuple[pd.Index, float]:
    if width is None:
        least = (high - low) / (_MAX_DEFAULT_PERIODS - 6)
        unit = 10.0 ** math.floor(math.log10(least))
        width = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    if not isinstance(width, Real) or not 0 < float(width) < math.inf:
        raise ValueError(f"over holds numbers, so freq must be a positive width, got {width!r}; or pass dates as over")
    width = float(width)
    _check_count((high - low) / width, width)
    # Rounding lets a period start at 0.3 itself, which 3 * 0.1 lies just above.
    starts = (np.arange(low // width - 1, high // width + 2) * width).round(9 - math.floor(math.log10(width)))
    return pd.Index(starts[np.searchsorted(starts, low, "right") - 1 : np.searchsorted(starts, high, "right")]), width


def _cut_dates(first: pd.Timestamp, last: pd.Timestamp, freq: Any) -> tuple[pd.Index, str]:
    def count(offset: Any) -> float:
        return float((last - first) / (first + 2 * offset - (first + offset)))

    if freq is None:
        choices = [*_FREQUENCIES, *(f"{years}YS" for years in (2, 5, 10, 20, 50, 100))]
        freq = next((each for each in choices if count(to_offset(each)) <= _MAX_DEFAULT_PERIODS), choices[-1])
    offset = _read_offset(freq)
    _check_count(count(offset), freq)
    grouper: Any = pd.Grouper(freq=offset, label="left")
    starts = pd.Series(0, [first, last]).groupby(grouper).size().index
    # pandas names a week or a month that it closes on the right by the last day of the one before.
    return starts + pd.Timedelta(days=int(grouper.closed == "right")), offset.freqstr


def _read_offset(freq: Any) -> Any:
    """pandas spells a month "M" for periods and "ME" for offsets. Both are meant alike here."""
    for is_period in (True, False):
        try:
            if (offset := to_offset(freq, is_period=is_period)).n > 0:
                return offset
        except (TypeError, ValueError):
            continue
    raise ValueError(f"freq={freq!r} is not a pandas frequency; pass one such as 'D', 'W', 'MS', 'QS' or 'YS'")


def _check_count(n_periods: float, freq: Any) -> None:
    if n_periods > _MAX_PERIODS:
        raise ValueError(f"freq={freq!r} makes about {n_periods:,.0f} periods, too many to draw; pass a longer one")
