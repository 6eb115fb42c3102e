"""Reads a tree's splits back in the user's columns, labels and units."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import MAX_LABELS, Coded, is_missing, members, readable
from treeviz._data.table import Table
from treeviz._data.times import in_days, time_of
from treeviz._kernels.ensemble import Tree
from treeviz._models.pipeline.lineage import Fill, Lineage, Lookup
from treeviz._models.predictor import TreePredictor
from treeviz._models.splits.splits import (
    FEW_ROWS,
    HUGE,
    TINY,
    CategorySplits,
    KnownValues,
    NumberSplits,
    Splits,
    is_count,
    is_flag,
    shortest,
    smaller_sides,
    starts_at_zero,
    within,
    without_rows,
)
from treeviz.results.derived_names import BinName, DerivedName, as_transformed

_TREES_ASKED_ABOUT_MISSING = 20
_ROWS_SEARCHED_FOR_CODES = 100_000
_FLOAT32_NOISE = 2e-7
_ROWS_CHECKED_FOR_TIMES = 2000
_MOMENT = 1e-10  # days
_MAX_DAYS = 100_000  # from 1970; a threshold beyond that sets apart the number that stands for a missing time


class Router:
    """Sends values of the user's column through the Pipeline's maps and a tree's splits on one input column."""

    def __init__(self, predictor: TreePredictor, tree: Tree, position: int, nodes: np.ndarray) -> None:
        self.tree, self.position, self.nodes = tree, position, nodes
        self.column = predictor.features.lineage[position]
        self.categories = predictor.features.native_categories.get(position)
        # The adapter of the library that made the tree, and the input column as it counts them.
        self.adapter, self.adapter_column = predictor.adapter.reader_of(position)
        self.strict = self.adapter.trees is not None and self.adapter.trees.strict  # the library's test is <

    def _as_compared(self, numbers: np.ndarray) -> np.ndarray:
        return self.adapter.as_compared(numbers[:, None].copy(), np.array([self.adapter_column]))[:, 0]

    def goes_right(self, values: np.ndarray) -> np.ndarray:
        """(splits, values)"""
        mapped = self.column.apply(values)
        if self.categories is None:
            numbers = np.array(mapped, float)
        else:
            numbers = self.categories.codes(pd.Series(mapped), self.column.name)
        if self.column.sparse and self.adapter.sparse_zeros_are_missing:
            numbers = np.where(numbers == 0, np.nan, numbers)
        numbers = self._as_compared(numbers)
        right = numbers > self.tree.threshold[self.nodes, None]
        if self.tree.set_index is not None and self.tree.sets is not None:
            is_set = self.tree.set_index[self.nodes] >= 0
            listed = members(self.tree.sets[self.tree.set_index[self.nodes[is_set]]])
            listed = np.pad(listed, ((0, 0), (0, 1)))  # the last column answers for codes out of range
            codes = np.where((numbers >= 0) & (numbers < listed.shape[1]), numbers, -1).astype(np.int64)
            right[is_set] = listed[:, codes] == 0
        return np.where(np.isnan(numbers), self.tree.missing_left[self.nodes, None] == 0, right)

    def missing_goes_right(self, is_label: bool) -> np.ndarray | None:
        """For each split. None if that cannot be said."""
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

    def special_value(self) -> tuple[float, np.ndarray] | None:
        """A number that the model reads as missing, and whether it goes right."""
        if self.column.maps and not self.column.sparse:
            return None
        value = 0.0 if np.isnan(self.adapter.missing_value) else self.adapter.missing_value
        compared = self._as_compared(np.array([value]))
        drops_zeros = self.column.sparse and self.adapter.sparse_zeros_are_missing
        is_dropped = drops_zeros and self.column.apply(np.array([value]))[0] == 0
        if not is_dropped and not np.isnan(compared).all():
            return None
        return value, self.goes_right(np.array([value]))[:, 0]

    def first_larger(self, values: np.ndarray, rises: bool) -> np.ndarray:
        """For each split, how many of the sorted known values go with the smaller ones, as the model sees them."""
        mapped = np.array(self.column.apply(values), float)
        compared = np.nan_to_num(self._as_compared(mapped), nan=0.0)
        thresholds = self.tree.threshold[self.nodes]
        if rises:
            return np.searchsorted(compared, thresholds, side="right")
        return len(values) - np.searchsorted(compared[::-1], thresholds, side="right")


@dataclass(frozen=True)
class ColumnSplits:
    """A tree's splits on one of the model's input columns."""

    column: int
    nodes: np.ndarray  # in the library's numbers, in the order of the splits
    splits: Splits
    values: pd.Series | None  # the user's column in X, if the splits are worded in it
    shows_missing: bool  # X or the model shows that there are missing values; an imputer alone does not


def read_splits(predictor: TreePredictor, table: Table | None, tree: Tree, nodes: np.ndarray) -> Iterator[ColumnSplits]:
    """The splits at some of the tree's nodes. The table's rows, if there are any, help to word them."""
    lineage = predictor.features.lineage
    routers: dict[Hashable, list[Router]] = defaultdict(list)
    for column, places in pd.Series(nodes).groupby(tree.feature[nodes]).indices.items():
        routers[lineage[column].name].append(Router(predictor, tree, int(column), nodes[places]))

    saw_missing = _columns_with_missing([tree, *predictor.trees.trees[:_TREES_ASKED_ABOUT_MISSING]])
    by_column = None if table is None else column_major(table)

    @cache
    def holds_times(feature: int) -> bool:
        if table is None or table.is_sparse or feature in predictor.features.categorical:
            return False
        return time_of(readable(table.column(feature).dropna().head(1), is_category=False)) is not None

    for same_feature in routers.values():
        first, known = same_feature[0].column, None
        if table is not None and len(same_feature) == 1 and first.labels is None and same_feature[0].categories is None:
            sources = sorted(first.sources) if first.owner is None else [first.owner]
            as_times = (_read_times(predictor, table, same_feature[0], each) for each in sources if holds_times(each))
            if times := next(filter(None, as_times), None):
                yield times
                continue
        if by_column is not None and first.is_users and first.owner is not None:
            known = KnownValues(predictor.features.values(first.owner, by_column).copy())
        yield from _read_feature(predictor, table, same_feature, known, saw_missing)


def column_major(table: Table) -> Table:
    """The table in a layout that gives single columns cheaply."""
    return replace(table, data=table.data.tocsc()) if table.is_sparse else table


def _read_feature(
    predictor: TreePredictor,
    table: Table | None,
    routers: list[Router],
    known: KnownValues | None,
    saw_missing: set[int],
) -> Iterator[ColumnSplits]:
    """The splits on all the input columns that are made of one feature."""
    # The columns of one encoder share one tuple of labels, which is read once.
    labels_by_source: dict[tuple[int, int], list[Any] | None] = {}
    is_labelled = []
    for router in routers:
        is_encoded = router.column.labels is not None
        source = (id(router.column.labels), -1 if is_encoded else router.position)
        if source not in labels_by_source:
            labels_by_source[source] = _find_labels(predictor, table, router.position, known)
        is_labelled.append(labels_by_source[source] is not None)
    reader = CategoryReader(list(dict.fromkeys(label for each in labels_by_source.values() for label in each or ())))

    for router, has_labels in zip(routers, is_labelled, strict=True):
        column = router.column
        if known is None:
            has_missing = router.position in saw_missing or predictor.features.has_missing_category(column.owner)
        else:
            has_missing = known.has_missing([fill.marker for fill in column.fills])

        # A split that sends every value one way leaves the other to missing values.
        splits: Splits
        if has_labels:
            splits = reader.read(router)
            has_missing |= known is None and any(len(listed) == 0 for listed in splits.listed)
        else:
            thresholds, rises = _to_readable_units(router)
            splits = _read_number_splits(router, thresholds, rises, known if router.column is column else None)
            has_missing |= bool(np.isinf(splits.shown).any())
        if has_missing or (known is None and column.fills):
            splits = replace(splits, missing_right=router.missing_goes_right(is_label=has_labels))
        if table is not None and (imputed_right := _imputed_goes_right(predictor, table, router)) is not None:
            splits = replace(splits, missing_right=imputed_right)
        values = known.values if known is not None and router.column is column else None
        yield ColumnSplits(router.position, router.nodes, splits, values, shows_missing=has_missing)


def _read_times(predictor: TreePredictor, table: Table, router: Router, feature: int) -> ColumnSplits | None:
    """The splits as a feature's dates or durations, if in X the input column is just those, in order."""
    column, values = router.column, predictor.features.values(feature, table)
    if (time := time_of(values)) is None:
        return None
    days, rows, places = np.unique(in_days(values, time), return_index=True, return_inverse=True)  # NaN comes last
    checked = np.arange(min(len(table), _ROWS_CHECKED_FOR_TIMES))
    inputs = predictor.matrix(table.take(np.r_[rows, checked]), np.array([router.position]))[:, 0].astype(float)
    numbers = inputs[: len(rows)]
    if not np.array_equal(numbers[places[checked]], inputs[len(rows) :], equal_nan=True):
        return None
    thresholds, missing_right = np.asarray(router.tree.threshold[router.nodes], float), None
    if np.isnan(days[-1]):
        missing_right = (
            router.tree.missing_left[router.nodes] == 0 if np.isnan(numbers[-1]) else numbers[-1] > thresholds
        )
        days, numbers = days[:-1], numbers[:-1]
    if len(days) < 3 or numbers[0] == numbers[-1]:
        return None
    rises = bool(numbers[-1] > numbers[0])
    if not rises:  # a number on the threshold still goes left
        numbers, thresholds = -numbers, np.nextafter(-thresholds, -np.inf)
    if not (np.diff(numbers) >= 0).all():
        return None

    slope = (numbers[-1] - numbers[0]) / (days[-1] - days[0])
    is_linear = np.abs(days[0] + (numbers - numbers[0]) / slope - days).max() <= 1
    n_before = np.searchsorted(numbers, thresholds, side="right")
    is_inside = (n_before > 0) & (n_before < len(days))
    # A column with a name of its own, such as "month", reads best under it, and may be in order only in these rows.
    is_unnamed = column.is_users or isinstance(column.name, DerivedName)
    isolates_missing = ~is_inside & ((np.abs(thresholds) >= HUGE) | (missing_right is not None and not is_linear))
    if not (is_linear or (is_unnamed and (is_inside | isolates_missing).all())):
        return None
    estimates, shown = days[0] + (thresholds - numbers[0]) / slope, np.where(n_before > 0, np.inf, -np.inf)
    isolates_missing |= ~is_inside & (np.abs(estimates) > _MAX_DAYS)
    padded = np.r_[-np.inf, days, np.inf]
    for split in np.flatnonzero(~isolates_missing):
        low, high = padded[n_before[split]], padded[n_before[split] + 1]
        day = np.floor(np.clip(estimates[split], low, high - _MOMENT)) if is_linear else np.floor(low)
        shown[split] = day if day >= low else time.roundest(low - _MOMENT, min(high, day + 1) - _MOMENT)
    splits = NumberSplits(
        feature=predictor.features.names[feature],
        thresholds=np.full(len(shown), np.nan),
        shown=shown,
        missing_right=missing_right,
        rises=rises,
        time=time,
    )
    return ColumnSplits(router.position, router.nodes, splits, values.copy(), shows_missing=missing_right is not None)


def _imputed_goes_right(predictor: TreePredictor, table: Table, router: Router) -> np.ndarray | None:
    """For each split on a bin, where the rows go that lack the binned value. None if there are none, or they part."""
    name, owner = router.column.name, router.column.owner
    if not isinstance(name, BinName) or owner is None or name.source != predictor.features.names[owner]:
        return None
    rows = np.flatnonzero(table.column(owner).isna())
    if not len(rows):
        return None
    flags = predictor.step_outputs(table.take(rows), [router.position])[router.position].unique()
    return router.goes_right(np.asarray(flags))[:, 0] if len(flags) == 1 else None


def _columns_with_missing(trees: Sequence[Tree]) -> set[int]:
    """The input columns that had missing values in fitting, as far as the splits give it away."""
    columns: set[int] = set()
    for tree in trees:
        saw_missing = tree.saw_missing
        if saw_missing is None and tree.n_rows is not None:
            # With none to learn from, scikit-learn sends missing values to the larger child.
            larger_left = tree.n_rows[tree.left] > tree.n_rows[np.where(tree.left < 0, 0, tree.right)]
            saw_missing = larger_left != tree.missing_left.astype(bool)
        if saw_missing is not None:
            columns.update(tree.feature[saw_missing & (tree.left >= 0)].tolist())
    return columns


def _find_labels(
    predictor: TreePredictor, table: Table | None, position: int, known: KnownValues | None
) -> list[Any] | None:
    """The categories behind the model's input column at `position`, or None if it stands for numbers."""
    column = predictor.features.lineage[position]
    native = predictor.features.native_categories.get(position)
    present = known.distinct.tolist() if known is not None and known.is_category else []
    if column.labels is None and native is None:
        if present or known is None:
            return present or None
        is_encoded = any(isinstance(step, Lookup) for step in column.maps) and len(known.distinct) <= MAX_LABELS
        return known.distinct.tolist() if is_encoded or is_flag(known.distinct) else None

    stored: Sequence[Any] = column.labels or ()
    if column.labels is None and native is not None and (column.keeps_labels or known is None):
        stored = native.labels or ()
    if not stored and not present:
        if table is None and not isinstance(native, Coded):
            raise ValueError(f"the model does not store the labels of column {column.name!r}; pass X, which has them")
        return _codes_in_use(predictor, table, position, known)

    made_up = {fill.value for fill in column.fills if fill.is_made_up} - set(present)
    labels = [label for label in stored if not is_missing(label) and label not in made_up]
    # A label that the model never saw is spoken of only if X holds it.
    return list(dict.fromkeys([*labels, *present]))


def _codes_in_use(predictor: TreePredictor, table: Table | None, position: int, known: KnownValues | None) -> list[Any]:
    """For a model that stores no labels: the codes in X or, without X, up to the largest that a split lists."""
    if known is not None:
        return list(known.distinct.tolist())
    if table is not None:
        inputs = pd.DataFrame(predictor.inputs(table.take(slice(0, _ROWS_SEARCHED_FOR_CODES))))
        return sorted(inputs.iloc[:, position].dropna().unique().tolist())
    largest = 0
    for tree in predictor.trees.trees:
        if tree.set_index is not None and tree.sets is not None:
            sets = tree.sets[tree.set_index[(tree.feature == position) & (tree.set_index >= 0)]]
            largest = max(largest, np.flatnonzero(members(sets).any(axis=0)).max(initial=0))
    return list(range(largest + 1))


class CategoryReader:
    """Reads the splits on any of the input columns that come from one feature."""

    def __init__(self, labels: Sequence[Any]) -> None:
        self.labels = tuple(labels)
        self._label_array = np.fromiter(labels, object)
        self._position_of = {label: position for position, label in enumerate(labels)}

    def read(self, router: Router) -> CategorySplits:
        singled_out = self._singled_out(router.column)
        if singled_out is None:
            listed, listed_right = smaller_sides(router.goes_right(self._label_array))
        else:
            # All other labels go one way, so one of them is sent down for all.
            other = min(set(range(len(singled_out) + 1)) - set(singled_out))
            goes_right = router.goes_right(self._label_array[np.r_[singled_out, other]])
            listed_right = ~goes_right[:, -1]
            listed = [singled_out[row[:-1] != row[-1]] for row in goes_right]
        return CategorySplits(feature=router.column.name, labels=self.labels, listed=listed, listed_right=listed_right)

    def _singled_out(self, column: Lineage) -> np.ndarray | None:
        """The few labels that a one-hot column tells from the rest, or None for any other column."""
        first_map = next((step for step in column.maps if not isinstance(step, Fill)), None)
        if not isinstance(first_map, Lookup):
            return None
        named = {*first_map.outputs, *(fill.marker for fill in column.fills)}
        positions = sorted(self._position_of[label] for label in named if label in self._position_of)
        return np.array(positions, np.int64) if len(positions) < len(self.labels) else None


def _to_readable_units(router: Router) -> tuple[np.ndarray, bool]:
    """The thresholds, and whether larger values go right, on the column that the router is left with.

    That is the user's column, unless no threshold on it says the same: then it is the steps' output.
    """
    compared = np.asarray(router.tree.threshold[router.nodes], float)
    stored = np.nextafter(compared, np.inf) if router.strict else compared
    stored = np.where(np.abs(stored) >= HUGE, np.copysign(np.inf, stored), stored)
    crossing = router.column.crossing(stored if _is_linear(router.column) else compared)
    if crossing is None:
        router.column = Lineage(as_transformed(router.column.name), frozenset(), None, is_users=False)
        return stored, True

    thresholds, rises = crossing
    infinite = stored if rises else -stored
    thresholds = np.where(np.isinf(stored), infinite, thresholds)
    if router.column.maps:
        thresholds = _without_noise(thresholds, stored, router)
    return thresholds, rises


def _read_number_splits(router: Router, thresholds: np.ndarray, rises: bool, known: KnownValues | None) -> NumberSplits:
    special = router.special_value()
    if known is None or len(known.distinct) == 0:
        values, n_rows = np.empty(0), 0
        shown = without_rows(thresholds)
        strict = _is_linear(router.column) and router.strict == rises
    else:
        markers = [fill.marker for fill in router.column.fills]
        if special is not None:
            markers.append(special[0])
            is_in_rows = np.isclose(known.distinct, special[0], rtol=_FLOAT32_NOISE, atol=0).any()
            if len(known.values) >= FEW_ROWS and not is_in_rows:
                special = None  # like missing values, it is spoken of only if X holds it
        values, n_rows = known.distinct[~np.isin(known.distinct, markers)], len(known.values)
        shown = _shown_for_rows(router, thresholds, rises, values, known)
        strict = False
    return NumberSplits(
        feature=router.column.name,
        thresholds=np.where(np.isinf(shown), np.nan, thresholds),
        shown=shown,
        rises=rises,
        strict=strict,
        special=special,
        is_count=is_count(values, n_rows),
        starts_at_zero=starts_at_zero(values),
    )


def _is_linear(column: Lineage) -> bool:
    return column.undo(np.zeros(1)) is not None


def _shown_for_rows(
    router: Router, thresholds: np.ndarray, rises: bool, values: np.ndarray, known: KnownValues
) -> np.ndarray:
    cuts = router.first_larger(values, rises)
    shown = shortest(thresholds, values, cuts, len(known.values))
    if len(known.values) < FEW_ROWS or not known.has_nan:
        return shown
    missing_right = router.missing_goes_right(is_label=False)
    if missing_right is not None:
        # To split off the missing values, XGBoost uses a finite threshold beyond all others, and LightGBM may use 0.
        may_isolate = router.strict | (np.abs(thresholds) < TINY)
        shown[may_isolate & (cuts == len(values)) & (missing_right == rises)] = np.inf
        shown[may_isolate & (cuts == 0) & (missing_right != rises)] = -np.inf
    return shown


def _without_noise(thresholds: np.ndarray, stored: np.ndarray, router: Router) -> np.ndarray:
    """Undoing a scaler on a threshold that was found in float32 turns 2050 into 2049.999991."""
    cleaned, finite = thresholds.copy(), np.isfinite(thresholds)
    nudged = router.column.undo(stored[finite] + _FLOAT32_NOISE * np.abs(stored[finite]))
    noise: np.ndarray | float = 0.0
    if nudged is not None and router.adapter.rounds_to_float32:
        noise = np.abs(nudged - thresholds[finite])
    cleaned[finite] = within(thresholds[finite], noise)
    return cleaned
