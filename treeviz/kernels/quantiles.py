"""Weighted quantiles of the training targets that share a row's leaves."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from treeviz.kernels.jit import Floats, Indices, Int, Mask, OutMatrix, array, kernel

Leaves = Annotated[np.ndarray, array(np.uint32, 2)]


@dataclass(frozen=True)
class LeafMembers:
    """For each leaf, the ranks of its in-bag rows' targets, rising."""

    starts: np.ndarray
    ranks: np.ndarray
    sorted_y: np.ndarray

    @classmethod
    def collect(cls, leaves: np.ndarray, in_bag: np.ndarray, y: np.ndarray, n_nodes: int) -> "LeafMembers":
        """`leaves` and `in_bag` are (trees, training rows)."""
        if leaves.shape != in_bag.shape or leaves.shape[1] != len(y) or leaves.max() >= n_nodes:
            raise ValueError("the leaves do not belong to these training rows")
        order = np.argsort(y, kind="stable").astype(np.uint32)
        starts, ranks = _group_ranks(leaves, in_bag, order, n_nodes, int(in_bag.sum()))
        return cls(starts, ranks, y[order])

    def quantiles(self, leaves: np.ndarray, counted: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
        """(rows, levels): the least target whose cumulative weight reaches each level; NaN with no tree."""
        found = np.empty((leaves.shape[1], len(levels)))
        _bisect_ranks(self.starts, self.ranks, self.sorted_y, leaves, counted, np.array(levels, float), found)
        return found


@kernel
def _group_ranks(
    leaves: Leaves, in_bag: Mask, order: Indices, n_nodes: Int, n_members: Int
) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(n_nodes + 2, np.uint32)
    ranks = np.empty(n_members, np.uint32)
    for tree in range(len(leaves)):
        for row in range(len(order)):
            starts[leaves[tree, row] + 2] += in_bag[tree, row]
    for node in range(n_nodes):
        starts[node + 2] += starts[node + 1]
    for tree in range(len(leaves)):
        for rank in range(len(order)):
            if in_bag[tree, order[rank]]:
                cursor = leaves[tree, order[rank]] + 1
                ranks[starts[cursor]] = rank
                starts[cursor] += 1
    return starts, ranks


@kernel
def _bisect_ranks(
    starts: Indices, ranks: Indices, sorted_y: Floats, leaves: Leaves, counted: Mask, levels: Floats, found: OutMatrix
) -> None:
    """Halves the range of ranks, keeping a window into each leaf, so large leaves cost only their logarithm."""
    n_trees, n_rows = leaves.shape
    windows = np.empty((n_trees, 3), np.int64)  # start, cut, end
    weights = np.empty(n_trees)
    for row in range(n_rows):
        for which in range(len(levels)):
            n_open = 0
            for tree in range(n_trees):
                start, end = starts[leaves[tree, row]], starts[leaves[tree, row] + 1]
                windows[n_open, 0], windows[n_open, 2], weights[n_open] = start, end, 1 / (end - start)
                n_open += (end > start) & (counted.size == 0 or counted[tree, row])
            if n_open == 0:
                found[row, which] = np.nan
                continue
            needed = levels[which] * n_open * (1 - 1e-12)  # a tie must not hinge on rounding
            low, high, passed = 0, len(sorted_y) - 1, 0.0
            while low < high:
                pivot = (low + high) >> 1
                reached = passed
                for slot in range(n_open):
                    cut, width = windows[slot, 0], windows[slot, 2] - windows[slot, 0]
                    while width > 1:
                        half = width >> 1
                        cut += half * (ranks[np.uint64(cut + half - 1)] <= pivot)
                        width -= half
                    cut += ranks[np.uint64(cut)] <= pivot
                    windows[slot, 1] = cut
                    reached += weights[slot] * (cut - windows[slot, 0])
                upper_half = int(reached < needed)
                if upper_half:
                    low, passed = pivot + 1, reached
                else:
                    high = pivot
                kept = 0
                for slot in range(n_open):
                    begin, stop = windows[slot, upper_half], windows[slot, upper_half + 1]
                    target = np.uint64(kept)
                    windows[target, 0], windows[target, 2], weights[target] = begin, stop, weights[slot]
                    kept += stop > begin
                n_open = kept
            found[row, which] = sorted_y[low]
