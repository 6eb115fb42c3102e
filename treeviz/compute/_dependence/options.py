"""The options of a dependence analysis, checked before any model is converted."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz import _checks as checks


class DefaultScale(str):
    """Equal to the scale's name, but a distinct object: it tells that the caller asked for no scale."""


DEFAULT_SCALE: str = DefaultScale("response")


@dataclass(frozen=True, kw_only=True)
class DependenceOptions:
    """The arguments of `pdp` that are neither the model nor per-row data."""

    feature: Any
    method: str = "pdp"
    grid: Any = None
    grid_resolution: int | None = None
    centered: bool = False
    reference: Any = None
    scale: str = DEFAULT_SCALE
    n_curves: int = 200
    target: Hashable = None
    random_state: Any = 0
    max_memory: int = checks.MAX_MEMORY

    def __post_init__(self) -> None:
        checks.one_of("scale", self.scale, ("response", "raw", "ratio"))
        checks.at_least("n_curves", self.n_curves, 0)
        checks.random_state(self.random_state)
        if self.feature is None:
            raise TypeError("feature is missing; pass a column of X, or a tuple of two")
        if self.grid_resolution is not None:
            checks.at_least("grid_resolution", self.grid_resolution, 2)
            if self.grid is not None:
                raise ValueError("grid= and grid_resolution= both set the grid; pass one of them")
        check_centered(self.centered)
        if self.scale == "ratio" and self.centered and self.reference is None:
            raise ValueError(
                "centered=True subtracts the first value, but scale='ratio' divides; "
                "leave centered out, and choose the value to divide by with reference="
            )
        if self.method == "interaction" and self.has_reference:
            raise ValueError(
                "method='interaction' is centred on the rows already; leave out centered=, reference= and scale='ratio'"
            )

    @property
    def has_reference(self) -> bool:
        """Whether the result is stated relative to its value at one point."""
        return bool(self.centered) or self.reference is not None or self.scale == "ratio"


def check_centered(centered: Any) -> None:
    is_flag = isinstance(centered, bool | np.bool_) or (checks.is_integer(centered) and centered in (0, 1))
    if centered is not None and not is_flag:
        raise ValueError(
            f"centered must be True or False, got {centered!r}; to centre on that value pass reference={centered!r}"
        )
