"""Sends single values of one of the user's columns down a tree's splits on it."""

import numpy as np
import pandas as pd

from treeviz._data.categories import is_missing, members
from treeviz._kernels.ensemble import Tree
from treeviz._models.bound import Bound


class Router:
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
        if self.column.sparse and self.adapter.sparse_zeros_are_missing:
            numbers = np.where(numbers == 0, np.nan, numbers)
        numbers = self.adapter.as_compared(numbers[:, None].copy(), np.array([self.position]))[:, 0]
        right = numbers > self.tree.threshold[self.nodes, None]
        if self.tree.set_index is not None and self.tree.sets is not None:
            is_set = self.tree.set_index[self.nodes] >= 0
            listed = members(self.tree.sets[self.tree.set_index[self.nodes[is_set]]])
            listed = np.pad(listed, ((0, 0), (0, 1)))  # the last column answers for codes out of range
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

    def special_value(self) -> tuple[float, np.ndarray] | None:
        """A number that the model reads as missing, and whether it goes right."""
        if self.column.maps and not self.column.sparse:
            return None
        value = 0.0 if np.isnan(self.adapter.missing_value) else self.adapter.missing_value
        compared = self.adapter.as_compared(np.array([[value]]), np.array([self.position]))
        is_gap = (
            self.column.sparse
            and self.adapter.sparse_zeros_are_missing
            and self.column.apply(np.array([value]))[0] == 0
        )
        return (value, self.goes_right(np.array([value]))[:, 0]) if is_gap or np.isnan(compared).all() else None

    def first_larger(self, values: np.ndarray, rises: bool) -> np.ndarray:
        """For each split, how many of the sorted known values go with the smaller ones, as the model sees them."""
        mapped = np.array(self.column.apply(values), float)[:, None]
        compared = np.nan_to_num(self.adapter.as_compared(mapped.copy(), np.array([self.position])), nan=0.0)[:, 0]
        thresholds = self.tree.threshold[self.nodes]
        if rises:
            return np.searchsorted(compared, thresholds, side="right")
        return len(values) - np.searchsorted(compared[::-1], thresholds, side="right")
