"""Where each of the model's input columns comes from, and how to read it in the user's terms."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import is_missing
from treeviz.results.derived_names import as_transformed

ValueMap = Callable[[np.ndarray], np.ndarray]

# Probes for a function's shape: both signs, from tiny to huge, and closely spaced around everyday sizes.
_SIZES = np.unique(np.r_[np.logspace(-15, 18, 133), np.arange(1, 41) / 4])
_PROBES = np.r_[-_SIZES[::-1], 0.0, _SIZES]
_BISECTIONS = 48


@dataclass(frozen=True)
class Lineage:
    """A column equals `maps`, applied in turn to the values of whatever `name` names."""

    name: Hashable
    sources: frozenset[int]  # the user's columns that it may depend on
    owner: int | None  # the user's column that gets its credit; None if it is credited under its own name
    is_users: bool = True  # `name` is the owner itself, not some step's output
    maps: tuple[ValueMap, ...] = ()
    labels: tuple[Any, ...] | None = None  # the categories of `name`, once an encoder has read it
    sparse: bool = False

    def then(self, step: ValueMap) -> "Lineage":
        return replace(self, maps=(*self.maps, step))

    @property
    def keeps_labels(self) -> bool:
        return all(isinstance(step, Fill) for step in self.maps)

    @property
    def fills(self) -> list["Fill"]:
        return [step for step in self.maps if isinstance(step, Fill)]

    @property
    def title(self) -> str:
        """The column's name inside a longer one."""
        lookup = next((step for step in self.maps if isinstance(step, Lookup)), None)
        if lookup is not None and lookup.other == 0 and len(lookup.outputs) == 1:
            (label,) = lookup.outputs
            return f"({self.name} = {'missing' if is_missing(label) else label})"
        return self.name if isinstance(self.name, str) else str(self.name)

    def apply(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            for step in self.maps:
                values = step(values)
        return values

    def undo(self, values: np.ndarray) -> np.ndarray | None:
        """The values before the maps, if those only shift, scale and fill."""
        for step in reversed(self.maps):
            if isinstance(step, Affine):
                values = (values - step.shift) / step.factor
            elif not isinstance(step, Fill):
                return None
        return values

    def crossing(self, thresholds: np.ndarray) -> tuple[np.ndarray, bool] | None:
        """Where the mapped value passes each threshold, and whether it rises there. None if it is not monotone."""
        if (undone := self.undo(thresholds)) is not None:
            n_flips = sum(step.factor < 0 for step in self.maps if isinstance(step, Affine))
            return undone, n_flips % 2 == 0
        probes, mapped = self._map_probes()
        if len(probes) < 2:
            return None
        rises = bool(mapped[-1] >= mapped[0])
        steps = np.diff(mapped) if rises else -np.diff(mapped)
        if (steps < -1e-9 * np.abs(mapped[1:])).any():
            return None

        # Bracket each threshold between two probes, then bisect.
        n_before = ((mapped > thresholds[:, None]) != rises).sum(axis=1)
        is_outside = np.isfinite(thresholds) & ((n_before == 0) | (n_before == len(probes)))
        if is_outside.any() and np.ptp(mapped) > 0 and len(probes) < len(_PROBES) - len(self.fills):
            return None  # it may cross where the map could not be tried
        low, high = probes[np.maximum(n_before - 1, 0)], probes[np.minimum(n_before, len(probes) - 1)]
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            passed = (np.asarray(self.apply(middle), float) > thresholds) == rises
            low, high = np.where(passed, low, middle), np.where(passed, middle, high)
        return np.select([n_before == 0, n_before == len(probes)], [-np.inf, np.inf], low), rises

    def _map_probes(self) -> tuple[np.ndarray, np.ndarray]:
        """As many probe values as the maps accept, and what they become.

        Narrower ranges are tried in turn, since Box–Cox needs positive values and powers overflow.
        """
        for smallest, largest in product((-np.inf, 0), (np.inf, 1e9, 1e6, 1e3)):
            probes = _PROBES[(np.abs(_PROBES) <= largest) & (smallest < _PROBES)]
            with suppress(TypeError, ValueError), np.errstate(all="ignore"):
                mapped = probes
                usable = ~np.isin(probes, [fill.marker for fill in self.fills])
                for step in self.maps:
                    mapped = np.asarray(step(mapped), float)
                    usable &= np.isfinite(mapped)  # at each step, or an imputer would hide the log of a negative
                return probes[usable], mapped[usable]
        return np.empty(0), np.empty(0)


def all_sources(columns: Sequence[Lineage]) -> frozenset[int]:
    return frozenset().union(*(column.sources for column in columns))


def made_from(columns: Sequence[Lineage], names: Sequence[Hashable] | None, name: Hashable) -> Lineage:
    """The output `name` of a step that knows its input `columns` by `names`, and may mix them."""
    named = dict(zip(names or [column.name for column in columns], columns, strict=False))
    if name in named:  # it keeps the credit, but its values may no longer be the user's
        return Lineage(as_transformed(named[name].title), all_sources(columns), named[name].owner, is_users=False)
    prefixed = sorted((str(key) for key in named if "__" in str(key)), key=len, reverse=True)
    if prefixed:
        name = re.sub("|".join(map(re.escape, prefixed)), lambda match: named[match[0]].title, str(name))
    return Lineage(name, all_sources(columns), sole_owner(columns), is_users=False)


def sole_owner(columns: Sequence[Lineage]) -> int | None:
    owners = {column.owner for column in columns}
    return owners.pop() if len(owners) == 1 else None


@dataclass(frozen=True)
class Affine:
    """A scaler's map."""

    factor: float
    shift: float = 0.0

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values, float) * self.factor + self.shift


def _are_marked(values: np.ndarray, marker: Any) -> np.ndarray:
    return np.asarray(pd.isna(values) if is_missing(marker) else values == marker)


@dataclass(frozen=True)
class Fill:
    """An imputer's map, which puts `value` in place of `marker`."""

    value: Any  # NaN if it differs from row to row
    marker: Any = np.nan
    is_made_up: bool = False  # a constant, such as "missing_value", and none of the column's own values

    def __call__(self, values: np.ndarray) -> np.ndarray:
        filled = values.astype(object if isinstance(self.value, str) or values.dtype == object else float)
        filled[_are_marked(values, self.marker)] = self.value
        return filled


@dataclass(frozen=True)
class IsMissing:
    """A missing-value indicator's map."""

    marker: Any = np.nan

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return _are_marked(values, self.marker).astype(float)


@dataclass(frozen=True)
class Lookup:
    """An encoder's map from labels to one of its output columns."""

    outputs: Mapping[Any, float]  # labels that give `other` may be left out
    missing: float
    other: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.array([self.missing if is_missing(v) else self.outputs.get(v, self.other) for v in values], float)


def affine_of(step: Any) -> tuple[Any, Any] | None:
    """The factors and shifts of a step that computes x × factor + shift."""
    from sklearn import preprocessing

    kind = type(step)
    if kind is preprocessing.FunctionTransformer and step.func is None:
        return 1.0, 0.0
    if kind is preprocessing.MinMaxScaler and not step.clip:
        return step.scale_, step.min_
    if kind is preprocessing.MaxAbsScaler and not getattr(step, "clip", False):
        centre = None
    elif kind is preprocessing.StandardScaler:
        centre = step.mean_ if step.with_mean else None
    elif kind is preprocessing.RobustScaler:
        centre = step.center_
    else:
        return None
    factor = 1.0 if step.scale_ is None else 1 / step.scale_
    return factor, 0.0 if centre is None else -centre * factor
