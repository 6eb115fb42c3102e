"""Weighted quantiles of the training targets that share a row's leaves."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from treeviz._kernels.jit import (
    Floats,
    Indices,
    Mask,
    OutFloats,
    OutIntMatrix,
    OutMatrix,
    array,
    helper,
    kernel,
)
from treeviz._kernels.simd import LANES, bits_above, count_bits

_ROWS_AT_ONCE = 4100  # not a power of two, or the trees' rows of `spans` would share cache sets
_SPAN = np.dtype([("start", np.uint32), ("end", np.uint32), ("first_rank", np.uint32)])  # a leaf's part of `ranks`
_START, _CUT, _END = 0, 1, 2  # of a window: the part of a span that is still in question, and where the pivot cuts it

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
        order = np.argsort(y, kind="stable")
        rank_of = np.argsort(order)
        sizes, ranks = np.zeros(n_nodes + 1, np.uint32), []
        for tree_leaves, is_member in zip(leaves, in_bag, strict=True):  # a later tree's nodes have higher numbers
            rows = np.flatnonzero(is_member)
            member_leaves = tree_leaves[rows].astype(np.int64)
            np.add.at(sizes, member_leaves + 1, np.uint32(1))
            # With the leaf above the rank's 32 bits, one sort orders by both.
            ranks.append(np.sort(member_leaves << 32 | rank_of[rows]).astype(np.uint32))
        return cls(np.cumsum(sizes, dtype=np.uint32), np.concatenate(ranks), y[order])

    def quantiles(self, leaves: np.ndarray, counted: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
        """(rows, levels): the least target whose cumulative weight reaches each level; NaN with no tree."""
        if counted.size and counted.shape != leaves.shape:
            raise ValueError(f"the mask has shape {counted.shape}, not {leaves.shape}")
        n_trees, n_rows = leaves.shape
        found = np.empty((n_rows, len(levels)))
        _bisect_ranks(
            self.starts,
            self.ranks,
            self.sorted_y,
            leaves,
            np.ascontiguousarray(counted),
            np.array(levels, float),
            np.empty((n_trees, min(_ROWS_AT_ONCE, n_rows)), _SPAN),
            np.empty(n_trees + LANES),
            np.empty(n_trees, _SPAN),
            np.empty((n_trees, 3), np.int64),
            np.empty(n_trees),
            found,
        )
        return found


@kernel
def _bisect_ranks(
    starts: Indices,
    ranks: Indices,
    sorted_y: Floats,
    leaves: Leaves,
    counted: Mask,
    levels: Floats,
    spans: Annotated[np.ndarray, array(_SPAN, 2, written=True)],
    lone_ranks: OutFloats,
    wide: Annotated[np.ndarray, array(_SPAN, written=True)],
    windows: OutIntMatrix,
    weights: OutFloats,
    found: OutMatrix,
) -> None:
    """Halves the range of ranks, keeping a window into each leaf, so large leaves cost only their logarithm.

    From `spans` to `weights` all is scratch. A row's leaves are `wide`, or have a single member, which weighs 1.
    Those are in `lone_ranks`, and are merely counted, 64 at a time.
    """
    n_trees, n_rows = leaves.shape
    for row in range(n_rows):
        nth_row = np.uint64(row % _ROWS_AT_ONCE)
        if nth_row == 0:
            _fetch_spans(starts, ranks, leaves, counted, row, spans)
        n_lone = n_wide = 0
        for tree in range(n_trees):  # as in `walk`, every entry is written, and only those that belong are counted
            span, next_wide = spans[tree, nth_row], wide[np.uint64(n_wide)]
            start, end = span.start, span.end
            lone_ranks[np.uint64(n_lone)] = span.first_rank
            next_wide.start, next_wide.end = start, end
            n_lone += end - start == 1
            n_wide += end - start > 1
        n_blocks = (n_lone + LANES - 1) // LANES
        for index in range(n_lone, n_blocks * LANES):
            lone_ranks[index] = np.inf

        for column in range(len(levels)):
            for index in range(n_wide):
                start, end = wide[index].start, wide[index].end
                windows[index, _START], windows[index, _END], weights[index] = start, end, 1 / (end - start)
            needed = levels[column] * (n_lone + n_wide) * (1 - 1e-12)  # a tie must not hinge on rounding
            rank = _least_rank(needed, len(sorted_y), lone_ranks, n_blocks, ranks, windows, weights, n_wide)
            found[row, column] = sorted_y[rank] if n_lone + n_wide else np.nan


@helper
def _fetch_spans(
    starts: np.ndarray, ranks: np.ndarray, leaves: np.ndarray, counted: np.ndarray, first_row: int, spans: np.ndarray
) -> None:
    """For some rows, tree by tree, while the tree's part of the tables is in cache."""
    n_trees, n_rows = leaves.shape
    last_member = np.uint32(len(ranks) - 1)
    for tree in range(n_trees):
        for nth_row in range(min(_ROWS_AT_ONCE, n_rows - first_row)):
            row = np.uint64(first_row + nth_row)
            leaf, span = leaves[tree, row], spans[tree, nth_row]
            is_counted = counted.size == 0 or counted[tree, row]
            start = starts[leaf]
            span.start, span.end = start, starts[leaf + np.uint32(is_counted)]  # empty if the tree is not counted
            span.first_rank = ranks[min(start, last_member)]


@helper
def _least_rank(
    needed: float,
    n_ranks: int,
    lone_ranks: np.ndarray,
    n_blocks: int,
    ranks: np.ndarray,
    windows: np.ndarray,
    weights: np.ndarray,
    n_open: int,
) -> int:
    """The least rank up to which the members weigh what is needed.

    Which half holds it is as good as random, so the answer is used as a number, 0 or 1, and not as a branch.
    """
    low, high = 0, n_ranks - 1
    weight_passed = 0.0  # of the wide leaves' members below `low`
    while low < high:
        pivot = (low + high) // 2
        n_lone_below = n_blocks * LANES
        for block in range(n_blocks):
            n_lone_below -= count_bits(bits_above(lone_ranks, block, np.float64(pivot)))
        weight_reached = weight_passed
        for index in range(n_open):
            start = windows[index, _START]
            cut = _first_above(ranks, start, windows[index, _END], pivot)
            windows[index, _CUT] = cut
            weight_reached += weights[index] * (cut - start)

        half: Any = np.int64(weight_reached + n_lone_below < needed)  # 1 for the upper one
        low, high = low + half * (pivot + 1 - low), pivot + half * (high - pivot)
        weight_passed += half * (weight_reached - weight_passed)
        n_kept = 0
        for index in range(n_open):  # each window shrinks to its part in that half, and closes if that is empty
            start, end = windows[index, _START + half], windows[index, _CUT + half]
            kept = np.uint64(n_kept)
            windows[kept, _START], windows[kept, _END], weights[kept] = start, end, weights[index]
            n_kept += end > start
        n_open = n_kept
    return low


@helper
def _first_above(ranks: np.ndarray, start: int, end: int, pivot: int) -> int:
    """A binary search without branches, in a range that is not empty."""
    width = end - start
    while width > 1:
        half = width >> 1
        start += half * (ranks[np.uint64(start + half - 1)] <= pivot)
        width -= half
    start += ranks[np.uint64(start)] <= pivot
    return start
