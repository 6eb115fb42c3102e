"""How numbers are written for readers."""

import math
import re
from collections.abc import Hashable, Sequence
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
        digits = 6 if 1e3 <= abs(amount) < 1e6 and amount.is_integer() else 4
        return self.number(amount, digits, grouped=not is_year(name, amount))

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

    def ticks(self, values: Sequence[float], name: Hashable = None) -> list[str]:
        """An axis' ticks, with equal decimals and just enough digits to tell them apart."""
        numbers = np.asarray(values, dtype=float)
        if len(np.unique(numbers)) < 2 or not np.isfinite(numbers).all():
            return [self.cell(number, name) for number in numbers]
        step = np.diff(np.unique(numbers)).min()
        numbers = np.where(np.abs(numbers) < 1e-6 * step, 0.0, numbers)  # rounding noise
        largest = np.abs(numbers).max()
        last_place = _last_place(numbers, step)
        if 1e-3 <= largest < 1e6:
            grouped = not is_year(name, largest)
            return [self.fixed(number, max(0, -last_place), grouped=grouped) if number else "0" for number in numbers]
        digits = min(math.floor(math.log10(largest)) - last_place + 1, 17)
        return [self._large_or_small_tick(number, digits) for number in numbers]

    def _large_or_small_tick(self, value: float, digits: int) -> str:
        if 1e5 <= abs(value) < 1e6:  # "0.5M" beside "1M"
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
