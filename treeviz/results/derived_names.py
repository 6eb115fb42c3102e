"""Names for the columns that a Pipeline's steps make from one of the user's."""

import math
from collections.abc import Hashable
from enum import Enum
from typing import Any, Self


class Derivation(Enum):
    """How a column was made. The value is its English name, which frames show."""

    TRANSFORMED = "{name} (transformed)"
    SPLINE = "{name} spline {number}"
    BIN = "{name} (transformed) in bin {number}"


class DerivedName(str):
    """A string that remembers its parts, so that a figure can word it in another language."""

    derivation: Derivation
    source: Hashable
    number: int

    def __new__(cls, derivation: Derivation, source: Hashable, number: int = 0) -> Self:
        name = super().__new__(cls, derivation.value.format(name=source, number=number))
        name.derivation, name.source, name.number = derivation, source, number
        return name

    def __getnewargs__(self) -> Any:
        return self.derivation, self.source, self.number


class BinName(str):
    """The name of the bin low ≤ source < high, which remembers those parts. An open end is infinite."""

    source: Hashable
    low: float
    high: float

    def __new__(cls, source: Hashable, low: float, high: float) -> Self:
        start = f"{low:g} ≤ " if math.isfinite(low) else ""
        end = f" < {high:g}" if math.isfinite(high) else ""
        name = super().__new__(cls, f"{start}{source}{end}")
        name.source, name.low, name.high = source, float(low), float(high)
        return name

    def __getnewargs__(self) -> Any:
        return self.source, self.low, self.high


def as_transformed(name: Hashable) -> DerivedName:
    """The name of a column whose values are no longer the user's."""
    if isinstance(name, DerivedName) and name.derivation is Derivation.TRANSFORMED:
        return name
    return DerivedName(Derivation.TRANSFORMED, name)
