"""Reads a tree's splits back in the user's columns, labels and units."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import MOST_LABELS, Coded, is_missing, members
from treeviz._kernels.ensemble import Tree
from treeviz._models.bound import Bound
from treeviz._models.pipeline.lineage import TRANSFORMED, Lineage, Lookup
from treeviz._models.splits import rounding
from treeviz._models.splits.routing import Router
from treeviz._text import number_format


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
                [number_format.label(k) for k, side in sides if (side == right) == own] for own in (True, False)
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
        threshold, larger = float(self.shown[split]), right == self.rises
        if np.isinf(threshold):
            return Condition("is other" if larger == (threshold > 0) else "is present")
        strict = self.strict
        if 0 < abs(threshold) < rounding.TINY:
            threshold, strict = 0.0, threshold < 0
        operator = (("≤", ">"), ("<", "≥"))[strict][larger]
        suffix = ""
        if self.special is not None:
            value, goes_right = self.special
            reads_as_larger = value >= threshold if strict else value > threshold
            if (goes_right[split] == self.rises) != reads_as_larger:
                suffix = f"{'or' if goes_right[split] == right else 'but not'} {number_format.exact(value)}"
        return Condition(operator, (number_format.exact(threshold, self.feature),), suffix)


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
    if known is None:
        has_gaps = saw_missing or bool(column.fills) or bound.learned_gaps(column.owner)
    else:
        has_gaps = bool((known.isna() | known.isin([fill.marker for fill in column.fills])).any())
    router = Router(bound, tree, position, nodes)
    labels = _labels(bound, column, position, known)
    if labels is None:
        splits = _numeric_splits(router, known)
    else:
        goes_right = router.goes_right(np.fromiter(labels, object))
        splits = Splits(router.column.name, np.full(len(nodes), np.nan), None, tuple(labels), goes_right)
        is_one_sided = goes_right.all(axis=1) | ~goes_right.any(axis=1)  # so only gaps can take the other side
        has_gaps = has_gaps or (known is None and bool(is_one_sided.any()))
    if splits.shown is not None and np.isinf(splits.shown).any():
        has_gaps = True
    return replace(splits, missing_right=router.missing_goes_right(labels is not None)) if has_gaps else splits


def _labels(bound: Bound, column: Lineage, position: int, known: pd.Series | None) -> list[Any] | None:
    """The categories to speak of, or None for a numeric column."""
    present = list(known.cat.categories) if known is not None and known.dtype == "category" else []
    native = bound.native_categories.get(position)
    stored: Sequence[Any] | None = column.labels
    if stored is None and native is not None:
        stored = (native.labels if column.keeps_labels or known is None else None) or ()
    if stored is None:
        if known is None or present:
            return present or None
        numbers = known.dropna().unique()
        is_encoded = any(isinstance(step, Lookup) for step in column.maps) and len(numbers) <= MOST_LABELS
        return sorted(numbers.tolist()) if is_encoded or set(numbers[:3]) == {0, 1} else None
    if not stored and not present:
        if not bound.has_rows and not isinstance(native, Coded):
            raise ValueError(f"the model does not store the labels of column {column.name!r}; pass X, which has them")
        return _codes_in_use(bound, position, known)
    made_up = {fill.value for fill in column.fills if fill.is_made_up} - set(present)
    labels = [label for label in stored if not is_missing(label) and label not in made_up]
    # A label that the model never saw is spoken of only if X holds it.
    return list(dict.fromkeys([*labels, *present]))


def _codes_in_use(bound: Bound, position: int, known: pd.Series | None) -> list[Any]:
    if known is not None:
        return sorted(known.dropna().unique().tolist())
    if bound.has_rows:
        made = pd.DataFrame(bound.inputs(bound.table.take(slice(0, 100_000)))).iloc[:, position]
        return sorted(made.dropna().unique().tolist())
    trees = bound.prepared.require_trees("This")[0].trees
    with_sets = [
        (tree, tree.set_index, tree.sets) for tree in trees if tree.set_index is not None and tree.sets is not None
    ]
    used = (
        members(sets[index[(tree.feature == position) & (index >= 0)]]).any(axis=0) for tree, index, sets in with_sets
    )
    return list(range(max(np.flatnonzero(codes).max(initial=0) for codes in used) + 1))


def _numeric_splits(router: Router, known: pd.Series | None) -> Splits:
    compared = np.asarray(router.tree.threshold[router.nodes], float)
    stored = np.nextafter(compared, np.inf) if router.strict else compared
    stored = np.where(np.abs(stored) >= rounding.HUGE, np.copysign(np.inf, stored), stored)
    is_linear = router.column.undo(stored) is not None
    crossing = router.column.crossing(stored if is_linear else compared)
    if crossing is None:  # no threshold on the user's column says the same, so the step's output is shown
        name = str(router.column.name).removesuffix(TRANSFORMED) + TRANSFORMED
        router.column = Lineage(name, frozenset(), None, is_users=False)
        crossing, known, is_linear = (stored, True), None, True
    thresholds, rises = crossing
    thresholds = np.where(np.isinf(stored), stored if rises else -stored, thresholds)
    if router.column.maps:
        thresholds = _without_noise(thresholds, stored, router)
    special = router.special_value()
    if known is None or not known.notna().any():
        shown, strict = rounding.without_rows(thresholds), is_linear and router.strict == rises
    else:
        shown, strict = _shown_for_rows(router, thresholds, rises, known, special), False
    finite = np.where(np.isinf(shown), np.nan, thresholds)
    return Splits(router.column.name, finite, None, shown=shown, rises=rises, strict=strict, special=special)


def _shown_for_rows(
    router: Router, thresholds: np.ndarray, rises: bool, known: pd.Series, special: tuple[float, np.ndarray] | None
) -> np.ndarray:
    markers = [fill.marker for fill in router.column.fills] + ([] if special is None else [special[0]])
    values = np.unique(known[known.notna() & ~known.isin(markers)].to_numpy())
    cuts = router.first_larger(values, rises)
    shown = rounding.shortest(thresholds, values, cuts, len(known))
    if len(known) < rounding.FEW_ROWS or not known.isna().any():
        return shown
    missing_right = router.missing_goes_right(False)
    if missing_right is not None:
        # To split off the missing values, XGBoost uses a finite threshold beyond all others, and LightGBM may use 0.
        may_isolate = router.strict | (np.abs(thresholds) < rounding.TINY)
        shown[may_isolate & (cuts == len(values)) & (missing_right == rises)] = np.inf
        shown[may_isolate & (cuts == 0) & (missing_right != rises)] = -np.inf
    return shown


def _without_noise(thresholds: np.ndarray, stored: np.ndarray, router: Router) -> np.ndarray:
    """Undoing a scaler on a threshold that was found in float32 turns 2050 into 2049.999991."""
    cleaned, finite = thresholds.copy(), np.isfinite(thresholds)
    nudged = router.column.undo(stored[finite] + 2e-7 * np.abs(stored[finite]))
    noise = 0.0 if nudged is None or not router.adapter.rounds_to_float32 else np.abs(nudged - thresholds[finite])
    cleaned[finite] = rounding.within(thresholds[finite], noise)
    return cleaned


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
