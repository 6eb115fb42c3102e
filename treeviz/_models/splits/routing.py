"""Sends single values of one of the user's columns down a tree's splits on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treeviz._data.categories import Categories, is_missing, members
from treeviz._kernels.ensemble import Tree
from treeviz._models.pipeline.lineage import Lineage
from treeviz._models.predictor import TreePredictor
from treeviz._models.readers.base import Adapter
from treeviz._models.wrappers.members import MembersAdapter


@dataclass(frozen=True)
class Router:
    """Sends values of the user's column through the Pipeline's maps and a tree's splits on one input column."""

    adapter: Adapter  # of the library that made the tree
    adapter_column: int  # the input column, as that adapter counts them
    tree: Tree
    position: int  # of the input column
    nodes: np.ndarray  # that split on it
    column: Lineage
    categories: Categories | None
    strict: bool  # the library's test is <

    @classmethod
    def of(cls, predictor: TreePredictor, tree: Tree, position: int, nodes: np.ndarray) -> "Router":
        adapter, adapter_column = predictor.adapter, position
        while isinstance(adapter, MembersAdapter):
            member, adapter_column = divmod(adapter_column, adapter.n_inputs)
            adapter = adapter.members[member]
        return cls(
            adapter=adapter,
            adapter_column=adapter_column,
            tree=tree,
            position=position,
            nodes=nodes,
            column=predictor.features.lineage[position],
            categories=predictor.features.native_categories.get(position),
            strict=adapter.trees is not None and adapter.trees.strict,
        )

    def with_column(self, column: Lineage) -> "Router":
        return replace(self, column=column)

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
