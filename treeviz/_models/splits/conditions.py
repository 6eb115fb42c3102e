"""What a row must satisfy to take an edge or to reach a node, as codes and numbers."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from treeviz._models.splits import rounding
from treeviz._models.splits.splits import CategorySplits, NumberSplits, Splits
from treeviz._models.splits.times import Time

_ALWAYS_LISTED = 3  # so few categories are named even where "not in" would be shorter


class Relation(Enum):
    RANGE = auto()  # between `low` and `high`, of which one may be absent
    EQUALS = auto()  # the number `low.value`
    IN = auto()
    NOT_IN = auto()
    IS_MISSING = auto()
    IS_PRESENT = auto()
    IS_OTHER = auto()  # no value that is known of takes this edge
    IS_ANY = auto()


@dataclass(frozen=True)
class Limit:
    value: float
    is_included: bool
    time: Time | None = None  # if the value stands for one, in days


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
    labels: tuple[Any, ...] = ()
    has_label: np.ndarray | None = None  # for each of `labels`; None before any split on them
    has_missing: bool = True
    knows_missing: bool = False  # some split on the way says where missing values go
    special: float | None = None  # a number that the model reads as missing
    has_special: bool = True

    def narrowed(self, splits: Splits, split: int, right: bool) -> "Region":
        """What is left of the region on one side of a split."""
        region = self
        if splits.missing_right is not None:
            has_missing = self.has_missing and splits.missing_right[split] == right
            region = replace(region, has_missing=bool(has_missing), knows_missing=True)
        if isinstance(splits, CategorySplits):
            has_label = splits.goes_right(split) == right
            if self.has_label is not None:
                has_label &= self.has_label
            return replace(region, labels=splits.labels, has_label=has_label)
        return region._with_limit(splits, split, right)

    def _with_limit(self, splits: NumberSplits, split: int, right: bool) -> "Region":
        region = self
        if splits.special is not None:
            value, goes_right = splits.special
            region = replace(region, special=value, has_special=bool(self.has_special and goes_right[split] == right))

        threshold, strict = float(splits.shown[split]), splits.strict
        is_upper_side = right == splits.rises
        if np.isinf(threshold):
            takes_numbers = is_upper_side == (threshold < 0)
            return replace(region, has_numbers=self.has_numbers and takes_numbers)
        if 0 < abs(threshold) < rounding.TINY:  # how LightGBM sets zero apart
            threshold, strict = 0.0, threshold < 0
        if is_upper_side:
            return replace(region, low=_tighter_low(self.low, Limit(threshold, strict, splits.time)))
        return replace(region, high=_tighter_high(self.high, Limit(threshold, not strict, splits.time)))

    def holds(self, value: float) -> bool:
        """Whether a number lies within the limits."""
        low, high = self.low, self.high
        above_low = low is None or value > low.value or (value == low.value and low.is_included)
        below_high = high is None or value < high.value or (value == high.value and high.is_included)
        return above_low and below_high


def _tighter_low(old: Limit | None, new: Limit) -> Limit:
    return new if old is None else max(old, new, key=lambda limit: (limit.value, not limit.is_included))


def _tighter_high(old: Limit | None, new: Limit) -> Limit:
    return new if old is None else min(old, new, key=lambda limit: (limit.value, limit.is_included))


def edge_condition(region: Region, splits: Splits, split: int, right: bool) -> Condition:
    """The test on one edge of a split. It leaves out the categories and missing values that cannot reach the split."""
    missing_arrives = region.has_missing and splits.missing_right is not None
    side = Region(has_missing=missing_arrives).narrowed(splits, split, right)
    if side.has_label is None:
        return _with_missing(_range(side), side.has_missing)
    inside, outside = side.has_label, ~side.has_label
    if region.has_label is not None:
        inside, outside = inside & region.has_label, outside & region.has_label
    return _with_missing(_membership(side.labels, inside, outside, missing_arrives), side.has_missing)


def merged_conditions(region: Region) -> list[Condition]:
    """The tests that describe a whole region: one, unless the feature is split both as labels and as numbers."""
    conditions = []
    if region.low or region.high or not region.has_numbers or region.has_label is None:
        conditions.append(_range(region))
    if region.has_label is not None:
        conditions.append(_membership(region.labels, region.has_label, ~region.has_label, region.knows_missing))
    return [_with_missing(condition, region.knows_missing and region.has_missing) for condition in conditions]


def in_whole_numbers(condition: Condition, region: Region, splits: Splits) -> Condition:
    """An edge's condition as people say it of a count: "= 0" and "≥ 1" for "≤ 0" and "> 0"."""
    limit = condition.low or condition.high
    if not isinstance(splits, NumberSplits) or limit is None or splits.special is not None:
        return condition
    if not (splits.is_count or (splits.starts_at_zero and limit.value == 0)):
        return condition

    lows = [each.value + 1 for each in (region.low, condition.low) if each is not None]
    highs = [each.value for each in (region.high, condition.high) if each is not None]
    lowest = max(lows, default=0 if splits.starts_at_zero else -np.inf)
    if lowest == min(highs, default=np.inf):
        return replace(condition, relation=Relation.EQUALS, low=Limit(lowest, True), high=None)
    if condition.low is not None:
        return replace(condition, low=Limit(limit.value + 1, True))
    return condition


def _range(region: Region) -> Condition:
    if not region.has_numbers or _is_empty(region.low, region.high):
        if region.special is not None and region.has_special:
            return Condition(Relation.EQUALS, low=Limit(region.special, True))
        return Condition(Relation.IS_OTHER)
    relation = Relation.RANGE if region.low or region.high else Relation.IS_PRESENT
    condition = Condition(relation, low=region.low, high=region.high)
    if region.special is None or region.holds(region.special) == region.has_special:
        return condition
    if region.has_special:
        return replace(condition, or_value=region.special)
    return replace(condition, but_not=region.special)


def _is_empty(low: Limit | None, high: Limit | None) -> bool:
    if low is None or high is None:
        return False
    return low.value > high.value or (low.value == high.value and not (low.is_included and high.is_included))


def _membership(labels: tuple[Any, ...], inside: np.ndarray, outside: np.ndarray, may_be_missing: bool) -> Condition:
    """Names the labels that pass or those that fail, whichever reads better."""
    n_inside, n_outside = int(np.count_nonzero(inside)), int(np.count_nonzero(outside))
    if n_inside == 0:
        return Condition(Relation.IS_OTHER)
    if n_outside == 0 and may_be_missing and n_inside > 1:
        return Condition(Relation.IS_PRESENT)
    is_short = n_outside != 1 and n_inside <= max(n_outside, _ALWAYS_LISTED)
    if n_inside == 1 or n_outside == 0 or is_short:
        return Condition(Relation.IN, categories=tuple(labels[k] for k in np.flatnonzero(inside)))
    return Condition(Relation.NOT_IN, categories=tuple(labels[k] for k in np.flatnonzero(outside)))


def _with_missing(condition: Condition, takes_missing: bool) -> Condition:
    if not takes_missing:
        return condition
    if condition.relation is Relation.IS_OTHER:
        return Condition(Relation.IS_MISSING)
    if condition.relation is Relation.IS_PRESENT:
        return replace(condition, relation=Relation.IS_ANY, or_missing=True)
    return replace(condition, or_missing=True)
