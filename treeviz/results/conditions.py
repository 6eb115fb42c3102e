"""What a row must satisfy to take an edge of a tree or to reach a node, as codes and numbers."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import ROUND_FLOOR, Context, Decimal
from enum import StrEnum, auto
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from treeviz.results.derived_names import BinName

_ALWAYS_LISTED = 3  # so few categories are named even where "not in" would be shorter
_BIN_EDGE_DIGITS = 6


class Split(NamedTuple):
    """One line of a `TreeGraph`'s table of splits, whose docstring explains the fields."""

    feature: Hashable
    labels: Mapping[Any, int]  # each of the feature's categories, with its position
    side: str = "right"
    cut: float = np.nan
    includes_cut: bool = False
    time: Any = None
    categories: tuple[Any, ...] | None = None
    missing_side: Any = None
    meets_missing: bool = True
    marker: float = np.nan
    marker_side: Any = None
    is_count: bool = False
    starts_at_zero: bool = False

    @property
    def knows_missing(self) -> bool:
        return isinstance(self.missing_side, str)


class Relation(StrEnum):
    RANGE = auto()  # between `low` and `high`, of which one may be absent
    OUTSIDE = auto()  # below `high` or above `low`
    EQUALS = auto()  # the number `low.value`
    IN = auto()
    NOT_IN = auto()
    IS_MISSING = auto()
    IS_PRESENT = auto()
    IS_OTHER = auto()  # no value that is known of takes this edge
    IS_ANY = auto()


@dataclass(frozen=True)
class Limit:
    value: Any  # a number, a Timestamp or a Timedelta
    is_included: bool


@dataclass(frozen=True)
class Condition:
    """A test of one feature."""

    relation: Relation
    low: Limit | None = None
    high: Limit | None = None
    categories: tuple[Any, ...] = ()
    or_missing: bool = False
    or_value: float | None = None  # a number outside the range that passes, as the model reads it as missing
    but_not: float | None = None  # a number inside the range that fails, for the same reason


@dataclass(frozen=True)
class Region:
    """The values of one feature that can reach a node. The default is the root's."""

    low: Limit | None = None
    high: Limit | None = None
    has_numbers: bool = True  # False once a split has let only missing values through
    labels: Mapping[Any, int] = field(default_factory=dict)
    has_label: np.ndarray | None = None  # for each of `labels`; None before any split on them
    has_missing: bool = True
    knows_missing: bool = False  # some split on the way says where missing values go
    marker: float | None = None  # a number that the model reads as missing
    has_marker: bool = True

    def narrowed(self, split: Split, side: str) -> "Region":
        """What is left of the region on one side of a split."""
        region = self
        if split.knows_missing:
            region = replace(region, has_missing=self.has_missing and split.missing_side == side, knows_missing=True)
        if isinstance(split.categories, tuple | list):
            has_label = np.full(len(split.labels), side != split.side)
            has_label[[split.labels[label] for label in split.categories]] = side == split.side
            if self.has_label is not None:
                has_label &= self.has_label
            return replace(region, labels=split.labels, has_label=has_label)

        if isinstance(split.marker_side, str):
            region = replace(region, marker=split.marker, has_marker=self.has_marker and split.marker_side == side)
        is_upper_side = side == split.side
        if abs(split.cut) == np.inf:  # only missing values are split off
            return replace(region, has_numbers=self.has_numbers and is_upper_side == (split.cut < 0))
        new = Limit(split.cut if pd.isna(split.time) else split.time, split.includes_cut == is_upper_side)
        if is_upper_side:
            return replace(region, low=max(self.low or new, new, key=lambda low: (low.value, not low.is_included)))
        return replace(region, high=min(self.high or new, new, key=lambda high: (high.value, high.is_included)))

    def holds(self, value: float) -> bool:
        """Whether a number lies within the limits."""
        low, high = self.low, self.high
        above_low = low is None or value > low.value or (value == low.value and low.is_included)
        below_high = high is None or value < high.value or (value == high.value and high.is_included)
        return above_low and below_high


# What can reach a node, for each feature that is split on the way there.
Regions = Mapping[Hashable, Region]


def edge_condition(region: Region, split: Split, side: str) -> Condition:
    """The test on one edge of a split. It leaves out the categories and missing values that cannot reach the split."""
    missing_arrives = region.has_missing and split.knows_missing
    own = Region(has_missing=missing_arrives).narrowed(split, side)
    if own.has_label is None:
        return _with_missing(_range(own), own.has_missing)
    inside, outside = own.has_label, ~own.has_label
    if region.has_label is not None:
        inside, outside = inside & region.has_label, outside & region.has_label
    condition = _membership(own.labels, inside, outside, missing_arrives)
    if isinstance(split.feature, BinName) and condition.relation is Relation.IN:
        condition, *above = _bin_ranges({split.feature: replace(own, has_missing=False)})
        if above:
            condition = Condition(Relation.OUTSIDE, low=above[0].low, high=condition.high)
    return _with_missing(condition, own.has_missing)


def merged_conditions(regions: Regions) -> list[tuple[Hashable, list[Condition]]]:
    """The clauses that describe a node, in the order of the splits. A feature must meet one of a clause's conditions.

    A feature has one clause, unless it is split both as labels and as numbers.
    """
    bins: dict[Hashable, dict[BinName, Region]] = {}
    for feature, region in regions.items():
        if isinstance(feature, BinName):
            bins.setdefault(feature.source, {})[feature] = region
    clauses: list[tuple[Hashable, list[Condition]]] = []
    for feature, region in regions.items():
        if not isinstance(feature, BinName):
            clauses += [(feature, [condition]) for condition in _region_conditions(region)]
        elif feature.source in bins:
            clauses.append((feature.source, _bin_ranges(bins.pop(feature.source))))
    return clauses


def _region_conditions(region: Region) -> list[Condition]:
    conditions = []
    if region.low or region.high or not region.has_numbers or region.has_label is None:
        conditions.append(_range(region))
    if region.has_label is not None:
        conditions.append(_membership(region.labels, region.has_label, ~region.has_label, region.knows_missing))
    conditions = [_with_missing(condition, region.knows_missing and region.has_missing) for condition in conditions]
    return [each for each in conditions if each.relation is not Relation.IS_ANY or each.but_not is not None]


def _bin_ranges(regions: Mapping[BinName, Region]) -> list[Condition]:
    """The ranges, in order, of which a value must lie in one. `regions` are those of some of one column's bins."""
    ranges = [(-np.inf, np.inf)]
    for name, region in regions.items():
        assert region.has_label is not None
        allowed = []
        if region.has_label[region.labels[False]]:
            allowed += [(-np.inf, name.low), (name.high, np.inf)]
        if region.has_label[region.labels[True]]:
            allowed += [(name.low, name.high)]
        overlaps = [(max(low, start), min(high, end)) for low, high in ranges for start, end in allowed]
        ranges = sorted((low, high) for low, high in overlaps if low < high)

    takes_missing = all(region.knows_missing and region.has_missing for region in regions.values())
    if not ranges:
        return [Condition(Relation.IS_OTHER)]
    conditions = [
        Condition(Relation.RANGE, low=_bin_edge(low, True), high=_bin_edge(high, False)) for low, high in ranges
    ]
    conditions[-1] = replace(conditions[-1], or_missing=takes_missing)
    return conditions


def _bin_edge(edge: float, is_included: bool) -> Limit | None:
    """Never rounded up: an edge is often one of the column's values, which belongs to the bin above it."""
    if not np.isfinite(edge):
        return None
    cleaned = Decimal(f"{edge:.12g}")
    digits = max(_BIN_EDGE_DIGITS, cleaned.adjusted() + 2)
    return Limit(float(Context(digits, ROUND_FLOOR).plus(cleaned)) + 0.0, is_included)


def in_whole_numbers(condition: Condition, region: Region, split: Split) -> Condition:
    """An edge's condition as people say it of a count: "= 0" and "≥ 1" for "≤ 0" and "> 0"."""
    limit = condition.low or condition.high
    if limit is None or isinstance(split.marker_side, str):
        return condition
    if not (split.is_count or (split.starts_at_zero and limit.value == 0)):
        return condition

    lows = [each.value + 1 for each in (region.low, condition.low) if each is not None]
    highs = [each.value for each in (region.high, condition.high) if each is not None]
    lowest = max(lows, default=0 if split.starts_at_zero else -np.inf)
    if lowest == min(highs, default=np.inf):
        return replace(condition, relation=Relation.EQUALS, low=Limit(lowest, True), high=None)
    if condition.low is not None:
        return replace(condition, low=Limit(limit.value + 1, True))
    return condition


def _range(region: Region) -> Condition:
    if not region.has_numbers or _is_empty(region.low, region.high):
        if region.marker is not None and region.has_marker:
            return Condition(Relation.EQUALS, low=Limit(region.marker, True))
        return Condition(Relation.IS_OTHER)
    relation = Relation.RANGE if region.low or region.high else Relation.IS_PRESENT
    condition = Condition(relation, low=region.low, high=region.high)
    if region.marker is None or region.holds(region.marker) == region.has_marker:
        return condition
    if region.has_marker:
        return replace(condition, or_value=region.marker)
    return replace(condition, but_not=region.marker)


def _is_empty(low: Limit | None, high: Limit | None) -> bool:
    if low is None or high is None:
        return False
    return low.value > high.value or (low.value == high.value and not (low.is_included and high.is_included))


def _membership(labels: Iterable[Any], inside: np.ndarray, outside: np.ndarray, may_be_missing: bool) -> Condition:
    """Names the labels that pass or those that fail, whichever reads better."""
    n_inside, n_outside = int(np.count_nonzero(inside)), int(np.count_nonzero(outside))
    if n_inside == 0:
        return Condition(Relation.IS_OTHER)
    if n_outside == 0 and may_be_missing and n_inside > 1:
        return Condition(Relation.IS_PRESENT)
    is_short = n_outside != 1 and n_inside <= max(n_outside, _ALWAYS_LISTED)
    if n_inside == 1 or n_outside == 0 or is_short:
        return Condition(Relation.IN, categories=tuple(compress(labels, inside.tolist())))
    return Condition(Relation.NOT_IN, categories=tuple(compress(labels, outside.tolist())))


def _with_missing(condition: Condition, takes_missing: bool) -> Condition:
    if not takes_missing:
        return condition
    if condition.relation is Relation.IS_OTHER:
        return Condition(Relation.IS_MISSING)
    if condition.relation is Relation.IS_PRESENT:
        return replace(condition, relation=Relation.IS_ANY, or_missing=True)
    return replace(condition, or_missing=True)
