"""Who is whose child in one tree."""

from dataclasses import dataclass

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.nodes import LEAF


@dataclass(frozen=True)
class Shape:
    """Arrays with one entry per node. The root is node 0, and a right child follows its left one."""

    ids: np.ndarray  # the library's own numbers
    left: np.ndarray  # -1 at a leaf
    parent: np.ndarray
    depth: np.ndarray

    @classmethod
    def of(cls, packed: Ensemble) -> "Shape":
        left = np.where(packed.nodes["key"] & LEAF, -1, packed.nodes["left"].astype(np.int64))
        left = left[: 2 * np.count_nonzero(left >= 0) + 1]  # drops what pruning left behind
        return cls.from_children(packed.origin[: len(left)].astype(np.int64), left)

    @classmethod
    def from_children(cls, ids: np.ndarray, left: np.ndarray) -> "Shape":
        parent, depth = np.full(len(left), -1), np.zeros(len(left), np.int64)
        level = np.zeros(1, np.int64)
        while len(splits := level[left[level] >= 0]):
            level = np.r_[left[splits], left[splits] + 1]
            parent[level] = np.tile(splits, 2)
            depth[level] = depth[splits[0]] + 1
        return cls(ids=ids, left=left, parent=parent, depth=depth)

    def __len__(self) -> int:
        return len(self.left)

    def is_right_child(self, node: int) -> bool:
        return bool(node != self.left[self.parent[node]])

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
