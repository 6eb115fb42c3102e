"""How numbers, dates and durations are written for readers, in our formats or in those that the user passes."""

import copy
import math
import re
import string
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from treeviz._data.categories import is_missing
from treeviz._text.locales import rules_of

MINUS = "−"
_NO_NUMBER = "–"
_MISSING = "missing"  # for frames and errors: `Labels` has the word for figures
_YEAR_WORD = re.compile(r"(?<![a-z])(year|yr|date)|Year|Yr|YEAR|[Jj]ahr|\b[Гг]од(?![а-я]{2})")
# A matplotlib Formatter is such a function.
ValueFormat = str | Callable[[float], str]

_PERCENT_FIELD = re.compile(r"%%|%[-+ #0]*\d*(?:\.\d+)?[a-zA-Z]")
_DURATION_UNITS = (("d", 86_400_000_000), ("h", 3_600_000_000), ("min", 60_000_000))  # in microseconds


@dataclass(frozen=True)
class NumberFormat:
    """Writes numbers with one locale's separators. Zero never has a sign."""

    language: str = "en"

    def fixed(self, value: float, decimals: int, *, grouped: bool = True, trim: bool = False) -> str:
        """With that many decimals, or without the zeros at their end if `trim`."""
        if not abs(value) < 1e15:
            return self.number(value)
        rules = rules_of(self.language)
        whole, _, fraction = f"{abs(value):.{decimals}f}".partition(".")
        is_zero = int(whole + fraction) == 0
        if trim:
            fraction = fraction.rstrip("0")
        text = rules.grouped(int(whole)) if grouped else whole
        if fraction:
            text += rules.decimal_mark + fraction
        return text if is_zero else _sign(value) + text

    def integer(self, value: float) -> str:
        return self.fixed(value, 0)

    def number(self, value: float, digits: int = 3, *, grouped: bool = True, compact: bool = True) -> str:
        """To `digits` significant digits."""
        if math.isnan(value):
            return _NO_NUMBER
        if math.isinf(value):
            return _sign(value) + "∞"
        rounded = Decimal(f"{abs(value):.{digits - 1}e}")
        if rounded == 0:
            return "0"
        exponent = rounded.adjusted()
        if not -4 <= exponent < 15:
            mantissa = self.fixed(float(rounded.scaleb(-exponent)), digits - 1, trim=True)
            return f"{_sign(value)}{mantissa}e{_sign(exponent)}{abs(exponent)}"
        if compact and exponent >= 6:
            return _sign(value) + rules_of(self.language).compact(rounded)
        decimals = max(0, digits - 1 - exponent)
        return _sign(value) + self.fixed(float(rounded), decimals, grouped=grouped, trim=True)

    def exact(self, value: float, name: Hashable = None) -> str:
        """With all the digits that the value has. `name` is its column's, by which a year is known."""
        if not math.isfinite(value):
            return self.number(value)
        mantissa = np.format_float_scientific(value, unique=True).partition("e")[0]
        digits = sum(character.isdigit() for character in mantissa)
        return self.number(value, digits, grouped=not is_year(name, value), compact=False)

    def cell(self, value: Any, name: Hashable = None) -> str:
        """One value of the user's table."""
        if is_missing(value) or not is_number(value):
            return self.label(value)
        amount = float(value)
        # Leading digits that all rows share, as in 20240301 or a latitude, must not use up those that tell them apart.
        is_recorded = 10 <= abs(amount) < 1e15 and (amount.is_integer() or float(f"{amount:.8g}") == amount)
        if is_recorded and float(f"{amount:.4g}") != amount:
            is_day = amount.is_integer() and 19000101 <= amount <= 21001231 and 101 <= amount % 10000 <= 1231
            return self.label(amount) if is_day else self.exact(amount, name)
        return self.number(amount, 4, grouped=not is_year(name, amount))

    def label(self, value: Any) -> str:
        """A category or a class: never rounded or grouped, as it is a name."""
        if is_missing(value):
            return _MISSING
        if isinstance(value, datetime) and value.time() == time.min:
            return str(value.date())
        if not isinstance(value, float | np.floating):
            return str(value)
        if float(value).is_integer():
            return str(int(value))
        return f"{value:.12g}".replace(".", rules_of(self.language).decimal_mark)

    def percent(self, share: float, decimals: int = 1, *, trim: bool = True) -> str:
        """Never rounds to 0% or 100% what is not."""
        smallest = 0.01 / 10**decimals
        if 1e-12 < share < smallest * (1 - 1e-9):
            return "<" + self._percent(smallest, decimals, trim)
        if 1e-12 < 1 - share < smallest * (1 - 1e-9):
            return ">" + self._percent(1 - smallest, decimals, trim)
        return self._percent(share, decimals, trim)

    def percent_tick(self, share: float) -> str:
        """A round share with all its digits."""
        return self._percent(share, 8, trim=True)

    def _percent(self, share: float, decimals: int, trim: bool) -> str:
        if math.isnan(share):
            return _NO_NUMBER
        digits = self.fixed(100 * share, decimals, trim=trim)
        text = rules_of(self.language).percent(digits.removeprefix(MINUS))
        return MINUS + text if digits.startswith(MINUS) else text

    def ticks(self, values: Sequence[float], name: Hashable = None, compact: bool = False) -> list[str]:
        """An axis' ticks, with equal decimals and just enough digits to tell them apart. `compact` allows "400k"."""
        numbers = np.asarray(values, dtype=float)
        if len(np.unique(numbers)) < 2 or not np.isfinite(numbers).all():
            return [self.cell(number, name) for number in numbers]
        step = np.diff(np.unique(numbers)).min()
        numbers = np.where(np.abs(numbers) < 1e-6 * step, 0.0, numbers)  # rounding noise
        largest = np.abs(numbers).max()
        last_place = _last_place(numbers, step)
        is_compact = compact and largest >= 1e4 and last_place >= 3
        if 1e-3 <= largest < 1e6 and not is_compact:
            grouped = not is_year(name, largest)
            return [self.fixed(number, max(0, -last_place), grouped=grouped) if number else "0" for number in numbers]
        digits = min(math.floor(math.log10(largest)) - last_place + 1, 17)
        return [self._large_or_small_tick(number, digits) for number in numbers]

    def _large_or_small_tick(self, value: float, digits: int) -> str:
        if 1e3 <= abs(value) < 1e6:  # "500k" beside "1M"
            return _sign(value) + rules_of(self.language).compact(Decimal(f"{abs(value):.{digits - 1}e}"))
        return self.number(value, digits)

    def beside(self, size: float, largest: float) -> str:
        """A size with the decimals that give `largest` three digits, or with one digit if it would vanish."""
        if size == 0 or not 1e-3 <= largest < 1e6:
            return self.number(size)
        decimals = 2 - math.floor(math.log10(largest))
        rounded = round(size, decimals)
        if rounded == 0:
            return self.number(size, 1)
        return self.fixed(rounded, max(decimals, 0))

    def localised(self, digits: str) -> str:
        """A number that Python has formatted, with this locale's separators."""
        rules = rules_of(self.language)
        return digits.translate({ord(","): rules.group_mark, ord("."): rules.decimal_mark})


def _sign(value: float) -> str:
    return MINUS if value < 0 else ""


def _last_place(numbers: np.ndarray, step: float) -> int:
    """The power of ten of the last digit that any of the numbers needs, at most three below the step's first."""
    first = math.floor(math.log10(step * 1.001))
    for place in range(first, first - 3, -1):
        scaled = numbers / 10.0**place
        if np.abs(scaled - scaled.round()).max() <= 1e-3:
            return place
    return first - 3


def is_year(name: Hashable, value: float) -> bool:
    return 1000 <= value < 3000 and bool(_YEAR_WORD.search(str(name)))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool | np.timedelta64)


# Errors, reprs and frames are always English.
ENGLISH = NumberFormat()
percent = ENGLISH.percent


def count(n: float, noun: str, plural: str | None = None) -> str:
    """An English count, such as "1 tree" or "1,200 rows"."""
    if n != 1:
        noun = plural or noun + "s"
    return f"{n:,.0f} {noun}"


class _LocalFormatter(string.Formatter):
    """`str.format`, with a locale's separators in the fields. The text around them stays as typed."""

    def __init__(self, numbers: NumberFormat) -> None:
        self.numbers = numbers

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.endswith("d"):  # ticks and thresholds are floats even where the feature is a count
            value = round(value)
        return self.numbers.localised(format(value, format_spec))


def apply_format(style: ValueFormat, value: float, numbers: NumberFormat) -> str:
    """The value in the user's format. A minus goes in front of it all, as in "−$5", and zero has no sign."""
    text = _apply(style, abs(value), numbers)
    if text == _apply(style, 0.0, numbers):
        return text.removeprefix("+")
    if value < 0:
        return MINUS + text.removeprefix("+")
    return text


def _apply(style: ValueFormat, size: float, numbers: NumberFormat) -> str:
    if not isinstance(style, str):
        return str(style(size))
    if "{" in style:
        return _LocalFormatter(numbers).format(style, size, x=size)
    return _PERCENT_FIELD.sub(lambda field: _percent_field(field[0], size, numbers), style)


def _percent_field(field: str, size: float, numbers: NumberFormat) -> str:
    return "%" if field == "%%" else numbers.localised(field % size)


def checked_format(argument: str, style: Any) -> ValueFormat:
    """The format, ready for use. One that fails, or that writes different numbers alike, is refused."""
    if hasattr(style, "create_dummy_axis"):  # some of matplotlib's Formatters work only on an axis
        style = copy.copy(style)
        style.create_dummy_axis()
    try:
        varies = apply_format(style, 1234.5, NumberFormat()) != apply_format(style, -8.7e7, NumberFormat())
    except Exception:  # a user's function may raise anything
        varies = False
    if not varies:
        raise ValueError(
            f"{argument}={style!r} does not format a number; "
            'pass a string such as "${x:,.0f}", a function or a matplotlib Formatter'
        )
    return style


def time_texts(times: np.ndarray, numbers: NumberFormat, are_ticks: bool = False) -> list[str]:
    """Dates in ISO order and durations with the units' symbols, in every language.

    `times` are NumPy's, in microseconds. Ticks that all begin a month or a year are written as just that.
    """
    if times.dtype.kind == "m":
        return [_duration(microseconds, numbers) for microseconds in times.astype(np.int64).tolist()]
    units = ["Y", "M"] if are_ticks else []
    units += ["D", "m", "s", "ms", "us"]
    coarsest = next(unit for unit in units if (times.astype(f"datetime64[{unit}]") == times).all())
    before_clock = "\n" if are_ticks else " "
    return [str(time).replace("T", before_clock) for time in times.astype(f"datetime64[{coarsest}]")]


def _duration(microseconds: int, numbers: NumberFormat) -> str:
    """Such as "2 d 12 h"."""
    parts, rest = [], abs(microseconds)
    for symbol, size in _DURATION_UNITS:
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{numbers.integer(count)} {symbol}")
    if rest:
        parts.append(f"{numbers.fixed(rest / 1e6, 6, trim=True)} s")
    text = " ".join(parts) or "0"
    return MINUS + text if microseconds < 0 else text
