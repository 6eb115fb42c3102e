"""Counts the rows in each leaf with one bit per row, when some columns' splits let every row through.

A booster repeats a few thousand tests over all its trees. Each test is made once, and a node then
costs one AND per 64 rows.
"""

import math

import numpy as np

from treeviz._kernels import simd
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Matrix, OutFloats, helper, kernel
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf
from treeviz._kernels.simd import LANES

_FEWEST_ROWS = 4 * LANES
_MOST_NODES_PER_TREE = 1024
_MOST_TESTS_PER_STEP = 8  # testing every row beats walking it, up to this many tests per step of a walk
_MOST_WORDS = 2**22


def bitmask_is_faster(ensemble: Ensemble, n_rows: int) -> bool:
    """Whether `leaf_counts` beats dividing the rows at each node: for many rows, and small trees that share tests."""
    if n_rows < _FEWEST_ROWS or len(ensemble.nodes) > _MOST_NODES_PER_TREE * ensemble.n_trees:
        return False
    tests, _ = ensemble.tests.distinct
    fits_in_memory = len(tests) * n_rows <= LANES * _MOST_WORDS
    return fits_in_memory and len(tests) <= _MOST_TESTS_PER_STEP * ensemble.row_cost


def padded_columns(by_column: np.ndarray) -> np.ndarray:
    """A copy of a (columns, rows) array, with zeros added to fill each column's last word of 64 rows."""
    n_columns, n_rows = by_column.shape
    n_words = math.ceil(n_rows / LANES)
    padded = simd.scratch(n_columns * n_words).reshape(n_columns, -1)
    padded[:, :n_rows] = by_column
    return padded


@helper
def rows_in_word(word: int, n_rows: int) -> np.uint64:
    """A word with a bit set for each lane that holds a row, and none for the padding."""
    n_padding = (word + 1) * LANES - n_rows
    if n_padding > 0:
        return ~np.uint64(0) >> np.uint64(n_padding)
    return ~np.uint64(0)


def leaf_counts(ensemble: Ensemble, by_column: np.ndarray, axis_of: np.ndarray) -> np.ndarray:
    """One count per node, filled in at the leaves. Splits on a column with `axis_of` ≥ 0 are ignored."""
    tests, test_of = ensemble.tests.distinct
    counts = np.zeros(len(ensemble.nodes))
    _count(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        ensemble.depth,
        tests,
        test_of,
        padded_columns(by_column),
        by_column.shape[1],
        axis_of,
        counts,
    )
    return counts


@kernel
def _count(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    depth: Int,
    tests: Nodes,
    test_of: Ints,
    padded: Matrix,
    n_rows: Int,
    axis_of: Ints,
    counts: OutFloats,
) -> None:
    n_words = padded.shape[1] // LANES
    going_right = np.empty((len(tests), n_words), np.uint64)
    for test in range(len(tests)):
        first_word = np.int64(column_of(tests[test])) * n_words
        for word in range(n_words):
            going_right[test, word] = bits_going_right(tests[test], padded, first_word + word, sets)

    # A stack of the nodes still to visit, and the rows that reach each.
    pending = np.empty(depth + 2, np.int64)
    reaching = np.empty((depth + 2, n_words), np.uint64)
    for root in roots:
        top = 0
        pending[0] = root
        for word in range(n_words):
            reaching[0, word] = rows_in_word(word, n_rows)
        while top >= 0:
            entry = np.uint64(top)  # an unsigned index spares numba's test for a negative one
            node_index = pending[top]
            node = nodes[node_index]
            if is_leaf(node):
                count = 0
                for word in range(n_words):
                    count += simd.count_bits(reaching[entry, word])
                counts[node_index] = count
                top -= 1
                continue

            going_both_ways = np.uint64(0)
            if axis_of[column_of(node)] >= 0:
                going_both_ways = ~np.uint64(0)
            # The right child takes the node's entry, and the left child the next one.
            next_entry = entry + np.uint64(1)
            test_index = np.uint64(test_of[node_index])
            for word in range(n_words):
                rows = reaching[entry, word]
                right = going_right[test_index, word]
                reaching[entry, word] = rows & (right | going_both_ways)
                reaching[next_entry, word] = rows & (~right | going_both_ways)
            pending[top] = node.left + 1
            pending[top + 1] = node.left
            top += 1
