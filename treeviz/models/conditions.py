"""Reads a tree's splits back in the user's columns, labels and units."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from treeviz import wording
from treeviz.kernels.ensemble import Tree
from treeviz.models.bound import Bound
from treeviz.models.categories import Coded, is_missing
from treeviz.models.lineage import Lineage

_HUGE = 1e30  # libraries use thresholds beyond this to split off the missing values
_DIGITS_WITHOUT_ROWS = 6  # a float32 threshold is noise beyond that


@dataclass(frozen=True)
class Condition:
    """What a row must satisfy to take one edge."""

    operator: str
    operands: tuple[str, ...] = ()
    suffix: str = ""

    def text(self, most: int | None = None) -> str:
        """`most` caps the number of categories that are listed."""
        shown = list(self.operands[:most])
        if len(shown) < len(self.operands):
            shown.append(f"+{len(self.operands) - len(shown)} more")
        operand = "{" + ", ".join(shown) + "}" if self.operator.endswith("in") else "".join(shown)
        return " ".join(part for part in (self.operator, operand, self.suffix) if part)


@dataclass(frozen=True)
class Splits:
    """All the splits of one tree on one input column. Arrays have one entry per split."""

    feature: Hashable
    thresholds: np.ndarray  # in the user's units; NaN where there is none
    missing_right: np.ndarray | None  # None if missing values are no concern
    labels: tuple[Any, ...] | None = None
    labels_right: np.ndarray | None = None  # (splits, labels)
    shown: np.ndarray | None = None  # the thresholds, rounded; infinite where only missing values are split off
    rises: bool = True  # larger values go right
    strict: bool = False  # a value on the threshold goes with the larger ones
    special: tuple[float, np.ndarray] | None = None  # a number that the model reads as missing, and if it goes right

    def condition(self, split: int, right: bool, reachable: set[Any] | None, missing_arrives: bool) -> Condition:
        """`reachable` and `missing_arrives` say what earlier splits let through."""
        takes_missing = missing_arrives and self.missing_right is not None and self.missing_right[split] == right
        if self.labels is None:
            condition = self._comparison(split, right)
        else:
            sides = [(label, side) for label, side in self.sides(split) if reachable is None or label in reachable]
            inside, outside = (
                [wording.label(k) for k, side in sides if (side == right) == own] for own in (True, False)
            )
            condition = _membership(inside, outside, missing_arrives and self.missing_right is not None)
        if condition.operator == "is other":
            return Condition("is missing") if takes_missing else condition
        if condition.operator == "is present" and takes_missing:
            return Condition("is any value", suffix="or missing")
        return replace(condition, suffix=f"{condition.suffix} or missing".strip()) if takes_missing else condition

    def sides(self, split: int) -> list[tuple[Any, bool]]:
        return [] if self.labels_right is None else list(zip(self.labels or (), self.labels_right[split], strict=True))

    def _comparison(self, split: int, right: bool) -> Condition:
        assert self.shown is not None
        threshold, larger = self.shown[split], right == self.rises
        if np.isinf(threshold):
            return Condition("is other" if larger == (threshold > 0) else "is present")
        operator = (("≤", ">"), ("<", "≥"))[self.strict][larger]
        suffix = ""
        if self.special is not None:
            value, goes_right = self.special
            if (goes_right[split] == self.rises) != (value > threshold or (self.strict and value == threshold)):
                suffix = f"{'or' if goes_right[split] == right else 'but not'} {wording.exact(value)}"
        return Condition(operator, (wording.exact(threshold, self.feature),), suffix)


def _membership(inside: list[str], outside: list[str], may_be_missing: bool) -> Condition:
    if not inside:
        return Condition("is other")
    if not outside and may_be_missing and len(inside) > 1:
        return Condition("is present")
    if len(inside) == 1:
        return Condition("=", tuple(inside))
    if len(outside) == 1:
        return Condition("≠", tuple(outside))
    if len(inside) <= max(len(outside), 3) or not outside:
        return Condition("in", tuple(inside))
    return Condition("not in", tuple(outside))


def read_splits(bound: Bound, tree: Tree, position: int, nodes: np.ndarray, saw_missing: bool) -> Splits:
    """`nodes` are the tree's splits on the model's input column at `position`."""
    column = bound.lineage[position]
    known = None
    if bound.has_rows and column.is_users and column.owner is not None:
        known = bound.values(column.owner)
    has_gaps = saw_missing or bool(column.fills) if known is None else bool(known.isna().any())
    if known is not None and any(not is_missing(fill.marker) for fill in column.fills):
        has_gaps = has_gaps or bool(known.isin([fill.marker for fill in column.fills]).any())
    router = _Router(bound, tree, position, nodes)
    labels = _labels(bound, column, position, known)
    if labels is None:
        splits = _numeric_splits(router, known)
    else:
        goes_right = router.goes_right(np.array([*labels, None], object)[:-1])
        splits = Splits(router.column.name, np.full(len(nodes), np.nan), None, tuple(labels), goes_right)
        has_gaps = has_gaps or bool((goes_right.all(axis=1) | ~goes_right.any(axis=1)).any() and known is None)
    if splits.shown is not None and np.isinf(splits.shown).any():
        has_gaps = True
    return replace(splits, missing_right=router.missing_goes_right(labels is not None)) if has_gaps else splits


def _labels(bound: Bound, column: Lineage, position: int, known: pd.Series | None) -> list[Any] | None:
    """The categories to speak of, or None for a numeric column."""
    present = list(known.cat.categories) if known is not None and known.dtype == "category" else []
    native = bound.native_categories.get(position)
    stored = column.labels if column.labels is not None else None if native is None else native.labels or ()
    if stored is None:
        if known is not None and not present and set(known.dropna().unique()[:3]) == {0, 1}:
            return [0, 1]
        return present or None
    if not stored and not present:
        if not bound.has_rows and not isinstance(native, Coded):
            raise ValueError(f"the model does not store the labels of column {column.name!r}; pass X, which has them")
        return _codes_in_use(bound, position, known)
    made_up = {fill.value for fill in column.fills if fill.is_made_up} - set(present)
    labels = [label for label in stored if not is_missing(label) and label not in made_up]
    # A label that the model never saw is spoken of only if X holds it.
    return labels + [label for label in present if label not in set(labels)]


def _codes_in_use(bound: Bound, position: int, known: pd.Series | None) -> list[Any]:
    if known is not None:
        return sorted(known.dropna().unique().tolist())
    if bound.has_rows:
        made = pd.DataFrame(bound.inputs(bound.table.take(slice(0, 100_000)))).iloc[:, position]
        return sorted(made.dropna().unique().tolist())
    trees = bound.prepared.require_trees("This")[0].trees
    listed = (
        t.sets[t.set_index[(t.feature == position) & (t.set_index >= 0)]]
        for t in trees
        if t.set_index is not None and t.sets is not None
    )
    bits = (np.unpackbits(sets.view(np.uint8), axis=1, bitorder="little").any(axis=0) for sets in listed)
    return list(range(max(np.flatnonzero(used).max(initial=0) for used in bits) + 1))


class _Router:
    """Sends values of the user's column through the Pipeline's maps and the tree's splits."""

    def __init__(self, bound: Bound, tree: Tree, position: int, nodes: np.ndarray) -> None:
        self.adapter, self.tree, self.position, self.nodes = bound.adapter, tree, position, nodes
        self.column = bound.lineage[position]
        self.categories = bound.native_categories.get(position)
        self.strict = bound.prepared.require_trees("This")[0].strict

    def goes_right(self, values: np.ndarray) -> np.ndarray:
        """(splits, values)"""
        mapped = self.column.apply(values)
        if self.categories is None:
            numbers = np.array(mapped, float)
        else:
            numbers = self.categories.codes(pd.Series(mapped), self.column.name)
        if self.column.sparse and self.adapter.gaps_are_missing:
            numbers = np.where(numbers == 0, np.nan, numbers)
        numbers = self.adapter.as_compared(numbers[:, None].copy(), np.array([self.position]))[:, 0]
        right = numbers > self.tree.threshold[self.nodes, None]
        if self.tree.set_index is not None and self.tree.sets is not None:
            is_set = self.tree.set_index[self.nodes] >= 0
            words = np.ascontiguousarray(self.tree.sets[self.tree.set_index[self.nodes[is_set]]], "<u4")
            listed = np.pad(np.unpackbits(words.view(np.uint8), axis=1, bitorder="little"), ((0, 0), (0, 1)))
            codes = np.where((numbers >= 0) & (numbers < listed.shape[1]), numbers, -1).astype(np.int64)
            right[is_set] = listed[:, codes] == 0
        return np.where(np.isnan(numbers), self.tree.missing_left[self.nodes, None] == 0, right)

    def missing_goes_right(self, is_label: bool) -> np.ndarray | None:
        fills = self.column.fills
        if any(is_missing(fill.value) for fill in fills):
            return None  # each row gets a value of its own
        try:
            marker = fills[0].marker if fills and not is_missing(fills[0].marker) else np.nan
            if self.categories is not None and any(label is None for label in self.categories.labels or ()):
                marker = None
            return self.goes_right(np.array([marker], object if is_label else float))[:, 0]
        except ValueError:  # the model takes no missing value here
            return None


def _numeric_splits(router: _Router, known: pd.Series | None) -> Splits:
    stored = np.asarray(router.tree.threshold[router.nodes], float)
    stored = np.nextafter(stored, np.inf) if router.strict else stored
    stored = np.where(np.abs(stored) >= _HUGE, np.copysign(np.inf, stored), stored)
    is_linear = router.column.undo(stored) is not None
    crossing = router.column.crossing(stored if is_linear else np.asarray(router.tree.threshold[router.nodes], float))
    if crossing is None:  # no threshold on the user's column says the same, so the step's output is shown
        router.column = Lineage(f"{router.column.name} (transformed)", frozenset(), None, is_users=False)
        crossing, known = (stored, True), None
    thresholds, rises = crossing
    thresholds = np.where(np.isinf(stored), stored if rises else -stored, thresholds)
    if router.column.maps:
        thresholds = _without_noise(thresholds, stored, router)
    special = _special_value(router)
    strict = is_linear and router.strict == rises
    if known is None or not known.notna().any():
        digits = np.maximum(_DIGITS_WITHOUT_ROWS, _magnitude(thresholds) + 2)
        shown = _rounded(thresholds, digits, np.round)
    else:
        markers = [fill.marker for fill in router.column.fills] + ([] if special is None else [special[0]])
        values = np.unique(known[known.notna() & ~known.isin(markers)].to_numpy())
        cuts = _first_larger(router, values, rises)
        shown, strict = _shortest(thresholds, values, cuts, len(known)), False
        if router.strict and known.isna().any() and len(values) > 1:
            # XGBoost splits the missing values off with a finite threshold beyond all the others.
            missing_right = router.missing_goes_right(False)
            if missing_right is not None:
                shown[(cuts == len(values)) & (missing_right == rises)] = np.inf
                shown[(cuts == 0) & (missing_right != rises)] = -np.inf
    finite = np.where(np.isinf(shown), np.nan, thresholds)
    return Splits(router.column.name, finite, None, shown=shown, rises=rises, strict=strict, special=special)


def _without_noise(thresholds: np.ndarray, stored: np.ndarray, router: _Router) -> np.ndarray:
    """Undoing a scaler on a threshold that was found in float32 turns 2050 into 2049.999991."""
    cleaned, finite = _rounded(thresholds, 12, np.round), np.isfinite(thresholds)
    nudged = router.column.undo(stored[finite] + 2e-7 * np.abs(stored[finite]))
    if nudged is None or not router.adapter.rounds_to_float32:
        return cleaned
    noise, rough = np.abs(nudged - thresholds[finite]), thresholds[finite]
    best = cleaned[finite]
    for digits in range(11, 0, -1):
        candidate = _rounded(rough, digits, np.round)
        best = np.where(np.abs(candidate - rough) <= noise, candidate, best)
    cleaned[finite] = best
    return cleaned


def _special_value(router: _Router) -> tuple[float, np.ndarray] | None:
    if router.column.maps and not router.column.sparse:
        return None
    value = 0.0 if np.isnan(router.adapter.missing_value) else router.adapter.missing_value
    compared = router.adapter.as_compared(np.array([[value]]), np.array([router.position]))
    is_gap = router.column.sparse and router.adapter.gaps_are_missing and router.column.apply(np.array([value]))[0] == 0
    return (value, router.goes_right(np.array([value]))[:, 0]) if is_gap or np.isnan(compared).all() else None


def _first_larger(router: _Router, values: np.ndarray, rises: bool) -> np.ndarray:
    """For each split, how many of the sorted known values go with the smaller ones, as the model sees them."""
    mapped = np.array(router.column.apply(values), float)[:, None]
    compared = np.nan_to_num(router.adapter.as_compared(mapped.copy(), np.array([router.position])), nan=0.0)[:, 0]
    thresholds = router.tree.threshold[router.nodes]
    if rises:
        return np.searchsorted(compared, thresholds, side="right")
    return len(values) - np.searchsorted(compared[::-1], thresholds, side="right")


def _magnitude(values: np.ndarray) -> np.ndarray:
    usable = np.isfinite(values) & (values != 0)
    return np.floor(np.log10(np.abs(np.where(usable, values, 1.0)))).astype(np.int64)


def _rounded(values: np.ndarray, digits: int | np.ndarray, rule: Any) -> np.ndarray:
    decimals = np.clip(digits - 1 - _magnitude(values), -300, 300)
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.asarray(rule(values * up / down) * down / up + 0.0)


def _shortest(thresholds: np.ndarray, values: np.ndarray, cuts: np.ndarray, n_rows: int) -> np.ndarray:
    """For each threshold, the number with the fewest digits that has the same known values at or below it."""
    if values.dtype == np.float32:
        values = values.astype(str)  # readers see 0.1, not 0.100000001
    padded = np.r_[-np.inf, values.astype(float), np.inf]
    low, high = padded[cuts], padded[cuts + 1]
    # A few rows leave wide gaps, and a threshold rounded to fill one would misstate the model.
    fewest = np.where(np.isinf(low) | np.isinf(high) | (n_rows < 20), 3, 1)
    shown = np.where(np.isinf(thresholds), thresholds, np.nan)
    # A threshold can sit on the first larger value, as XGBoost's do, so it is first moved into the gap.
    inside = np.maximum(low, np.minimum(thresholds, high - np.minimum(np.abs(high), _HUGE) * 1e-14 - 1e-300))
    if (padded[1:-1] % 1 == 0).all():
        inside = np.floor(np.where(np.isinf(high), inside, np.minimum(inside + 1e-6, high - 1)))
    for digits, rule in product(range(1, 16), (np.round, np.floor)):
        candidate = _rounded(inside, digits, rule)
        fits = np.isnan(shown) & (digits >= fewest) & (low <= candidate) & (candidate < high)
        shown[fits] = candidate[fits]
    return np.where(np.isnan(shown), np.where(np.isfinite(low), low, thresholds), shown)


def columns_with_gaps(trees: Sequence[Tree]) -> set[int]:
    """The input columns that had missing values in fitting, as far as the splits give it away."""
    columns: set[int] = set()
    for tree in trees:
        saw_missing = tree.saw_missing
        if saw_missing is None and tree.n_rows is not None:
            # With no gaps to learn from, scikit-learn sends them to the larger child.
            larger_left = tree.n_rows[tree.left] > tree.n_rows[np.where(tree.left < 0, 0, tree.right)]
            saw_missing = larger_left != tree.missing_left.astype(bool)
        if saw_missing is not None:
            columns.update(tree.feature[saw_missing & (tree.left >= 0)].tolist())
    return columns
