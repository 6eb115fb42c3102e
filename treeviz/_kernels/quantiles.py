"""Weighted quantiles of the training targets that share a row's leaves."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from treeviz._kernels.jit import Floats, Indices, Int, Mask, OutMatrix, array, kernel
from treeviz._kernels.simd import LANES, bits_above, count_bits

_BLOCK = 4100  # not a power of two, or the trees' rows of `spans` would share cache sets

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
        if leaves.shape != in_bag.shape or leaves.shape[1] != len(y) or leaves.max() >= n_nodes or not in_bag.any():
            raise ValueError("the leaves do not belong to these training rows")
        order = np.argsort(y, kind="stable").astype(np.uint32)
        starts, ranks = _group_ranks(leaves, in_bag, order, n_nodes, int(in_bag.sum()))
        return cls(starts, ranks, y[order])

    def quantiles(self, leaves: np.ndarray, counted: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
        """(rows, levels): the least target whose cumulative weight reaches each level; NaN with no tree."""
        if counted.size and counted.shape != leaves.shape:
            raise ValueError(f"the mask has shape {counted.shape}, not {leaves.shape}")
        found = np.empty((leaves.shape[1], len(levels)))
        counted = np.ascontiguousarray(counted)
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
    spans = np.empty((n_trees, min(_BLOCK, n_rows), 3), np.uint32)  # start, end, first rank
    wide = np.empty((n_trees, 2), np.uint32)
    lone_ranks = np.empty(n_trees + LANES)
    for row in range(n_rows):
        own = np.uint64(row % _BLOCK)
        if own == 0:  # fetched tree by tree for a block of rows, while the tree's part of the tables is in cache
            for tree in range(n_trees):
                n_ahead = min(_BLOCK, n_rows - row)
                for ahead in range(n_ahead):
                    leaf = leaves[tree, np.uint64(row + ahead)]
                    is_counted = counted.size == 0 or counted[tree, np.uint64(row + ahead)]
                    spans[tree, ahead, 0], spans[tree, ahead, 1] = starts[leaf], starts[leaf + np.uint32(is_counted)]
                    spans[tree, ahead, 2] = ranks[min(starts[leaf], np.uint32(len(ranks) - 1))]
        # A leaf with one row weighs 1, so those are merely counted, 64 at a time.
        n_lone = n_wide = 0
        for tree in range(n_trees):
            start, end = spans[tree, own, 0], spans[tree, own, 1]
            lone_ranks[np.uint64(n_lone)] = spans[tree, own, 2]
            wide[np.uint64(n_wide), 0], wide[np.uint64(n_wide), 1] = start, end
            n_lone, n_wide = n_lone + (end - start == 1), n_wide + (end - start > 1)
        n_runs = (n_lone + LANES - 1) // LANES
        for slot in range(n_lone, n_runs * LANES):
            lone_ranks[slot] = np.inf
        for which in range(len(levels)):
            n_open = n_wide
            for slot in range(n_open):
                start, end = wide[slot, 0], wide[slot, 1]
                windows[slot, 0], windows[slot, 2], weights[slot] = start, end, 1 / (end - start)
            needed = levels[which] * (n_lone + n_wide) * (1 - 1e-12)  # a tie must not hinge on rounding
            low, high, passed = 0, len(sorted_y) - 1, 0.0
            while low < high:
                pivot = (low + high) >> 1
                n_below, reached = n_runs * LANES, passed
                for run in range(n_runs):
                    n_below -= count_bits(bits_above(lone_ranks, run, float(pivot)))
                for slot in range(n_open):
                    cut, width = windows[slot, 0], windows[slot, 2] - windows[slot, 0]
                    while width > 1:
                        half = width >> 1
                        cut += half * (ranks[np.uint64(cut + half - 1)] <= pivot)
                        width -= half
                    cut += ranks[np.uint64(cut)] <= pivot
                    windows[slot, 1] = cut
                    reached += weights[slot] * (cut - windows[slot, 0])
                upper_half = int(reached + n_below < needed)
                low, high = low + upper_half * (pivot + 1 - low), pivot + upper_half * (high - pivot)
                passed += upper_half * (reached - passed)
                kept = 0
                for slot in range(n_open):
                    begin, stop = windows[slot, upper_half], windows[slot, upper_half + 1]
                    target = np.uint64(kept)
                    windows[target, 0], windows[target, 2], weights[target] = begin, stop, weights[slot]
                    kept += stop > begin
                n_open = kept
            found[row, which] = sorted_y[low] if n_lone + n_wide else np.nan
