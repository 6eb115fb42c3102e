"""Internal. How numbers and labels are written for readers."""

import math
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
_YEAR_WORD = re.compile(r"(?<![a-z])(year|yr|date)|Year|Yr|YEAR")


def number(value: float, digits: int = 3, *, grouped: bool = True, compact: bool = True) -> str:
    """To `digits` significant digits."""
    if not math.isfinite(value):
        return "missing" if math.isnan(value) else "∞" if value > 0 else "−∞"
    size, sign = abs(value), "−" if value < 0 else ""
    rounded = float(f"{size:.{digits}g}")
    if rounded == 0:
        return "0"
    if not 1e-4 <= rounded < 1e15:
        mantissa, _, exponent = f"{size:.{digits - 1}e}".partition("e")
        return f"{sign}{_trimmed(mantissa)}e{int(exponent)}".replace("-", "−")
    for unit, suffix in _SUFFIXES if compact else ():
        if rounded >= unit:
            return sign + number(rounded / unit, digits, compact=False) + suffix
    decimals = max(0, digits - 1 - math.floor(math.log10(rounded)))
    return sign + _trimmed(f"{rounded:{',' * grouped}.{decimals}f}")


def _trimmed(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def exact(value: float, name: Hashable = None) -> str:
    """All the digits that the value has."""
    mantissa = f"{value:e}" if not math.isfinite(value) else np.format_float_scientific(value, unique=True)
    digits = max(1, len(re.sub(r"\D", "", mantissa.partition("e")[0])))
    return number(value, digits, grouped=not is_year(name, value), compact=False)


def is_year(name: Hashable, value: float) -> bool:
    return 1000 <= value < 3000 and bool(_YEAR_WORD.search(str(name)))


def cell(value: Any, name: Hashable = None) -> str:
    """One value of the user's table."""
    if isinstance(value, bool | np.bool_) or not isinstance(value, int | float | np.number):
        return "missing" if value is None or value is pd.NA or value is pd.NaT else str(value)
    amount = float(value)
    digits = 6 if 1e3 <= abs(amount) < 1e6 and amount.is_integer() else 4
    return number(amount, digits, grouped=not is_year(name, amount))


def label(value: Any) -> str:
    """A category or a class: never rounded or grouped, as it is a name."""
    if isinstance(value, float | np.floating):
        return "missing" if math.isnan(value) else str(int(value)) if float(value).is_integer() else f"{value:.12g}"
    return cell(value) if value is None or value is pd.NA else str(value)


def percent(share: float) -> str:
    """Never rounds to 0% or 100% what is not."""
    if 1e-12 < share < 0.001 or 0.999 < share < 1 - 1e-12:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{_trimmed(f'{abs(100 * share):.1f}')}%"


def count(n: float, noun: str, plural: str | None = None) -> str:
    return f"{n:,.0f} {noun if n == 1 else plural or noun + 's'}"
