"""Names for the columns that a Pipeline's steps make from one of the user's."""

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


def as_transformed(name: Hashable) -> DerivedName:
    """The name of a column whose values are no longer the user's."""
    if isinstance(name, DerivedName) and name.derivation is Derivation.TRANSFORMED:
        return name
    return DerivedName(Derivation.TRANSFORMED, name)
