"""Reads a tree's splits on a column of categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import MAX_LABELS, Coded, is_missing, members
from treeviz._data.table import Table
from treeviz._models.pipeline.lineage import Fill, Lineage, Lookup
from treeviz._models.predictor import TreePredictor
from treeviz._models.splits.routing import Router
from treeviz._models.splits.splits import CategorySplits, KnownValues, is_flag, smaller_sides

_ROWS_SEARCHED_FOR_CODES = 100_000


def find_labels(
    predictor: TreePredictor, table: Table | None, position: int, known: KnownValues | None
) -> list[Any] | None:
    """The categories behind the model's input column at `position`, or None if it stands for numbers."""
    column = predictor.features.lineage[position]
    native = predictor.features.native_categories.get(position)
    present = known.distinct.tolist() if known is not None and known.is_category else []
    if column.labels is None and native is None:
        return present or _numbers_used_as_labels(column, known)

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


def _numbers_used_as_labels(column: Lineage, known: KnownValues | None) -> list[Any] | None:
    if known is None:
        return None
    is_encoded = any(isinstance(step, Lookup) for step in column.maps) and len(known.distinct) <= MAX_LABELS
    return known.distinct.tolist() if is_encoded or is_flag(known.distinct) else None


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
