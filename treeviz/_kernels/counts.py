"""Counts the rows in each leaf with one bit per row, when some columns' splits let every row through.

A booster repeats a few thousand tests over all its trees. Each test is made once, and a node then
costs one AND per 64 rows.
"""

import numpy as np

from treeviz._kernels import simd
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Matrix, OutFloats, OutInts, OutWords, kernel
from treeviz._kernels.layouts import Columns
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf
from treeviz._kernels.simd import ALL_LANES, LANES

_MIN_ROWS = 4 * LANES
_MIN_STEPS = 2_500_000  # a shorter walk takes less than finding the distinct splits does
_MAX_NODES_PER_TREE = 1024
_MAX_SPLITS_PER_STEP = 8  # testing every row beats walking it, up to this many distinct splits per step of a walk
_MAX_WORDS = 2**22


def bitmask_is_faster(ensemble: Ensemble, n_rows: int) -> bool:
    """Whether `leaf_counts` beats dividing the rows at each node: for many rows, and small trees that share tests."""
    is_small = n_rows < _MIN_ROWS or n_rows * ensemble.row_cost < _MIN_STEPS
    if is_small or len(ensemble.nodes) > _MAX_NODES_PER_TREE * ensemble.n_trees:
        return False
    splits, _ = ensemble.distinct_splits.found
    fits_in_memory = len(splits) * n_rows <= LANES * _MAX_WORDS
    return fits_in_memory and len(splits) <= _MAX_SPLITS_PER_STEP * ensemble.row_cost


def leaf_counts(ensemble: Ensemble, by_column: np.ndarray, axis_of: np.ndarray) -> np.ndarray:
    """One count per node, filled in at the leaves. Splits on a column with `axis_of` ≥ 0 are ignored."""
    splits, split_of = ensemble.distinct_splits.found
    counts = np.zeros(len(ensemble.nodes))
    padded = Columns.of(by_column.T).values
    n_blocks = padded.shape[1] // LANES
    _count(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        splits,
        split_of,
        padded,
        by_column.shape[1],
        axis_of,
        np.empty((len(splits), n_blocks), np.uint64),
        np.empty(ensemble.depth + 2, np.int64),
        np.empty((ensemble.depth + 2, n_blocks), np.uint64),
        counts,
    )
    return counts


@kernel
def _count(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    splits: Nodes,
    split_of: Ints,
    padded: Matrix,
    n_rows: Int,
    axis_of: Ints,
    going_right: OutWords,
    pending: OutInts,
    reaching: OutWords,
    counts: OutFloats,
) -> None:
    """Three are scratch: each split's rows `going_right`, a stack of `pending` nodes, and the rows `reaching` each."""
    n_blocks = padded.shape[1] // LANES
    for split in range(len(splits)):
        first_block = np.int64(column_of(splits[split])) * n_blocks
        for block in range(n_blocks):
            going_right[split, block] = bits_going_right(splits[split], padded, first_block + block, sets)

    for root in roots:
        top = 0
        pending[0] = root
        for block in range(n_blocks):
            reaching[0, block] = simd.rows_in_block(block, n_rows)
        while top >= 0:
            entry = np.uint64(top)  # an unsigned index spares numba's test for a negative one
            node_index = pending[top]
            node = nodes[node_index]
            if is_leaf(node):
                count = 0
                for block in range(n_blocks):
                    count += simd.count_bits(reaching[entry, block])
                counts[node_index] = count
                top -= 1
                continue

            going_both_ways = np.uint64(0)
            if axis_of[column_of(node)] >= 0:
                going_both_ways = ALL_LANES
            # The right child takes the node's entry, and the left child the next one.
            next_entry = entry + np.uint64(1)
            split_index = np.uint64(split_of[node_index])
            for block in range(n_blocks):
                rows = reaching[entry, block]
                right = going_right[split_index, block]
                reaching[entry, block] = rows & (right | going_both_ways)
                reaching[next_entry, block] = rows & (~right | going_both_ways)
            pending[top] = node.left + 1
            pending[top + 1] = node.left
            top += 1
