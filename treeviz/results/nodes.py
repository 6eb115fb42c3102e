"""A tree's tables as arrays, to walk through. Nodes are positions here, and not the library's numbers.

A tree can have a million nodes, of which a few dozen are drawn, so conditions are worked out only when asked for.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from treeviz.results.conditions import Condition, Region, Regions, Relation, Split, edge_condition, in_whole_numbers
from treeviz.results.derived_names import BinName
from treeviz.results.measure import Target, Unit

_ANYTHING = Region()


class Shape:
    """Who is whose child. The root is node 0, and a right child follows its left one."""

    def __init__(self, parent: np.ndarray) -> None:
        self.parent = parent  # -1 at the root
        self.left = np.full(len(parent), -1)  # -1 at a leaf
        self.left[parent[1::2]] = np.arange(1, len(parent), 2)

    @cached_property
    def depth(self) -> np.ndarray:
        depth, ancestor = (self.parent >= 0).astype(np.int64), np.maximum(self.parent, 0)
        while ancestor.any():  # each round doubles the number of levels that a node has looked up
            depth, ancestor = depth + depth[ancestor], ancestor[ancestor]
        return depth

    def __len__(self) -> int:
        return len(self.left)

    def summed_upward(self, at_leaves: np.ndarray) -> np.ndarray:
        """For each node, the sum over the leaves under it."""
        totals = np.where(self.left < 0, at_leaves, 0)
        splits = np.flatnonzero(self.left >= 0)
        splits = splits[np.argsort(-self.depth[splits], kind="stable")]
        for level in np.split(splits, np.flatnonzero(np.diff(self.depth[splits])) + 1):
            totals[level] = totals[self.left[level]] + totals[self.left[level] + 1]
        return totals

    def count(self, leaves: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """For each node, the number or weight of the rows that pass it on the way to their leaves."""
        return self.summed_upward(np.bincount(leaves, weights, minlength=len(self)))

    def path_to(self, node: int) -> list[int]:
        """From the root."""
        path = [int(node)]
        while path[-1] != 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def is_under(self, nodes: np.ndarray, ancestor: int) -> np.ndarray:
        """Which of the nodes are the ancestor, or lie below it."""
        nodes = nodes.copy()
        while (deeper := self.depth[nodes] > self.depth[ancestor]).any():
            nodes[deeper] = self.parent[nodes[deeper]]
        return np.asarray(nodes == ancestor)


class Nodes(Shape):
    """A shape with its splits."""

    def __init__(self, nodes: pd.DataFrame, splits: pd.DataFrame, features: pd.DataFrame | None) -> None:
        parent = nodes.index.get_indexer(nodes["parent"])
        lefts, rights = parent[1::2], parent[2::2]
        are_pairs = np.array_equal(lefts, rights) and len(nodes) % 2 and np.bincount(lefts + 1, minlength=1).max() < 2
        if not are_pairs or (lefts < 0).any() or (parent >= np.arange(len(nodes))).any():
            raise ValueError("the table 'nodes' must list the root, and then pairs of children after their parents")
        super().__init__(parent)
        self.ids = nodes.index.to_numpy()
        self.n_rows, self.weight, self.impurity = (
            nodes[name].to_numpy() if name in nodes else np.full(len(nodes), np.nan)
            for name in ("n", "weight", "impurity")
        )
        self._line = splits.index.get_indexer(nodes.index)
        if not np.array_equal(self._line >= 0, self.left >= 0):
            raise ValueError("the table 'splits' must have a line for each node that has children, and no others")
        self._features = splits["feature"].to_numpy(object)
        self._fields = {name: splits[name].to_numpy() for name in Split._fields[2:] if name in splits}
        if "time" in splits:  # as Timestamps, whatever the column's type
            self._fields["time"] = splits["time"].to_numpy(object)
        self._thresholds = splits["threshold" if "threshold" in splits else "cut"].to_numpy()
        categories = {} if features is None else features["categories"].dropna()
        self._labels = {name: {label: k for k, label in enumerate(own)} for name, own in categories.items()}
        for line in np.flatnonzero(pd.notna(self._fields.get("categories", []))):
            known = self._labels.get(self._features[line], {})
            if not all(label in known for label in self._fields["categories"][line]):
                raise ValueError(f"the table 'features' must list all the categories of {self._features[line]!r}")

    def feature(self, node: int) -> Hashable:
        """None at a leaf. A split on one of a column's bins is a split on that column."""
        feature = self._features[self._line[node]] if self.left[node] >= 0 else None
        return feature.source if isinstance(feature, BinName) else feature

    def threshold(self, node: int) -> float:
        """NaN at a leaf, and where the split has none."""
        return float(self._thresholds[self._line[node]]) if self.left[node] >= 0 else np.nan

    def split(self, node: int) -> Split:
        line = self._line[node]
        feature, fields = self._features[line], {name: column.item(line) for name, column in self._fields.items()}
        return Split(feature, self._labels.get(feature, {}), **fields)

    def regions(self, node: int, of_parent: Regions | None = None) -> Regions:
        """What can reach a node. With its parent's regions, the path is not walked again."""
        regions = dict(of_parent or {})
        for step in self.path_to(node)[1:] if of_parent is None else [node]:
            split = self.split(self.parent[step])
            regions[split.feature] = regions.get(split.feature, _ANYTHING).narrowed(split, _side(step))
        return regions

    def condition(self, node: int, of_parent: Regions, *, as_spoken: bool = False) -> Condition:
        """The test on the edge that leads to a node.

        `as_spoken` says of a count "≥ 1" rather than "> 0", and "or missing" only where values are missing.
        """
        split = self.split(self.parent[node])
        region = of_parent.get(split.feature, _ANYTHING)
        condition = edge_condition(region, split, _side(node))
        if not as_spoken:
            return condition
        if not split.meets_missing and condition.relation is not Relation.IS_ANY:
            condition = replace(condition, or_missing=False)
        return in_whole_numbers(condition, region, split)

    def descend(self) -> Iterator[tuple[int, Regions]]:
        """Every node but the root, depth first and from left to right, with its parent's regions."""
        first = int(self.left[0])
        waiting: list[tuple[int, Regions]] = [(first + 1, {}), (first, {})] if first >= 0 else []
        while waiting:
            node, of_parent = waiting.pop()
            yield node, of_parent
            if (left := int(self.left[node])) >= 0:
                regions = self.regions(node, of_parent)
                waiting += [(left + 1, regions), (left, regions)]


def _side(node: int) -> str:
    return "left" if node % 2 else "right"


@dataclass(frozen=True, kw_only=True)
class NodeValues:
    """The numbers in a tree's nodes, and what they are."""

    array: np.ndarray  # (nodes, `all_targets`)
    all_targets: Sequence[Target]  # the measure's targets, with the other classes that the tree has values for
    columns: list[int]  # where the measure's targets are among them
    quantity: str
    unit: Unit
    names_class: bool  # a node is best described by its commonest class

    @property
    def is_like_y(self) -> bool:
        """Whether they can be held against true values."""
        return self.unit is Unit.RESPONSE and self.quantity != "increment"

    @property
    def targets(self) -> list[Target]:
        return [self.all_targets[column] for column in self.columns]
