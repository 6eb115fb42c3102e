"""Counts the rows in each leaf with one bit per row, when some columns' splits let every row through.

A booster repeats a few thousand tests over all its trees. Each test is made once, and a node then
costs one AND per 64 rows.
"""

import numpy as np

from treeviz._kernels import simd
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Matrix, OutFloats, kernel
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf
from treeviz._kernels.simd import LANES

_MOST_NODES_PER_TREE = 1024
_MOST_TESTS_PER_STEP = 8  # testing every row beats walking it, up to this many tests per step of a walk
_MOST_WORDS = 2**22


def bitmask_is_faster(ensemble: Ensemble, n_rows: int) -> bool:
    if n_rows < 4 * LANES or len(ensemble.nodes) > _MOST_NODES_PER_TREE * ensemble.n_trees:
        return False
    n_tests = len(ensemble.tests.distinct[0])
    return n_tests <= _MOST_TESTS_PER_STEP * ensemble.row_cost and n_tests * n_rows <= LANES * _MOST_WORDS


def leaf_counts(ensemble: Ensemble, by_column: np.ndarray, axis_of: np.ndarray) -> np.ndarray:
    """One count per node, filled in at the leaves. Splits on a column with `axis_of` ≥ 0 are ignored."""
    n_columns, n_rows = by_column.shape
    padded = simd.scratch(n_columns * -(-n_rows // LANES)).reshape(n_columns, -1)
    padded[:, :n_rows] = by_column
    tests, test_of = ensemble.tests.distinct
    counts = np.zeros(len(ensemble.nodes))
    _count(
        ensemble.nodes, ensemble.sets, ensemble.roots, ensemble.depth, tests, test_of, padded, n_rows, axis_of, counts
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
        for word in range(n_words):
            run = np.int64(column_of(tests[test])) * n_words + word
            going_right[test, word] = bits_going_right(tests[test], padded, run, sets)

    present = np.empty((depth + 2, n_words), np.uint64)  # a stack of nodes, and the rows in each
    places = np.empty(depth + 2, np.int64)
    for root in roots:
        for word in range(n_words):
            present[0, word] = ~np.uint64(0) >> np.uint64(max(0, (word + 1) * LANES - n_rows))
        top, places[0] = 0, root
        while top >= 0:
            entry, place = np.uint64(top), places[top]
            node = nodes[place]
            if is_leaf(node):
                count = 0
                for word in range(n_words):
                    count += simd.count_bits(present[entry, word])
                counts[place] = count
                top -= 1
                continue
            above, own_test = entry + np.uint64(1), np.uint64(test_of[place])
            everyone = ~np.uint64(0) if axis_of[column_of(node)] >= 0 else np.uint64(0)
            for word in range(n_words):
                rows, right = present[entry, word], going_right[own_test, word]
                present[entry, word], present[above, word] = rows & (right | everyone), rows & (~right | everyone)
            places[top], places[top + 1] = node.left + 1, node.left
            top += 1
