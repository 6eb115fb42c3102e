"""The kernel that copies a library's trees into the flat arrays of an ensemble."""

from typing import Annotated, Any

import numpy as np

from treeviz._kernels.jit import Int, Integer, Ints, OutFloats, OutIndices, OutMatrix, array, helper, kernel
from treeviz._kernels.nodes import CATEGORICAL, FLAG_BITS, LEAF, MISSING_RIGHT, NODE

NOT_A_TREE = -1
# A node that waits to be copied: its number in the library's tree, and its place in the ensemble.
PENDING = np.dtype([("source", np.uint64), ("place", np.uint64), ("depth", np.int64)])

StridedInts = Annotated[np.ndarray, array(np.int64, strided=True)]
StridedFloats = Annotated[np.ndarray, array(np.float64, strided=True)]
OutNodes = Annotated[np.ndarray, array(NODE, written=True)]


@kernel
def pack_tree(
    left: StridedInts,
    right: StridedInts,
    feature: StridedInts,
    threshold: StridedFloats,
    missing_left: Annotated[np.ndarray, array(np.uint8, strided=True)],
    cover: StridedFloats,
    value: Annotated[np.ndarray, array(np.float64, 2, strided=True)],
    set_start: Ints,
    root: Int,
    nodes: OutNodes,
    values: OutMatrix,
    shares: OutFloats,
    origin: OutIndices,
    used: OutIndices,
    stack: Annotated[np.ndarray, array(PENDING, written=True)],
    splits: OutIndices,
) -> int:
    """Copies one tree, depth first, from `root` on, and marks the columns that it uses.

    Returns its depth, or NOT_A_TREE. `set_start` and `origin` may be empty. `stack` and `splits` are scratch, with
    more entries than the tree has nodes.
    """
    n_nodes, width = value.shape
    first = stack[0]
    first.source, first.place, first.depth = 0, root, 0
    n_pending, n_splits, next_free, deepest = 1, 0, root + 1, 0
    while n_pending:
        n_pending -= 1
        pending = stack[np.uint64(n_pending)]
        source, place, depth = pending.source, pending.place, pending.depth
        if source >= np.uint64(n_nodes):  # as is a negative number, once it is unsigned
            return NOT_A_TREE
        node = nodes[place]
        shares[place] = max(cover[source], 0.0)  # the cover itself, until the siblings are compared below
        if len(origin):
            origin[place] = source
        if left[source] < 0:
            node.threshold, node.left, node.key = np.inf, place, LEAF
            for output in range(width):
                values[place, output] = value[source, output]
            deepest = max(deepest, depth)
            continue

        column = feature[source]
        if column < 0 or column >= len(used) or next_free + 2 > root + n_nodes:  # a circle runs out of places
            return NOT_A_TREE
        used[column] = 1
        node.threshold, node.left, node.key = threshold[source], next_free, column << FLAG_BITS
        if not missing_left[source]:
            node.key |= MISSING_RIGHT
        if len(set_start) and set_start[source] >= 0:
            node.threshold = set_start[source]
            node.key |= CATEGORICAL
        _set_pending(stack[np.uint64(n_pending)], right[source], next_free + 1, depth + 1)
        _set_pending(stack[np.uint64(n_pending + 1)], left[source], next_free, depth + 1)
        splits[n_splits] = place
        n_pending += 2
        next_free += 2
        n_splits += 1

    for unreached in range(next_free, root + n_nodes):  # left behind by pruning
        node = nodes[unreached]
        node.threshold, node.left, node.key = np.inf, unreached, LEAF
        shares[unreached] = 0.0
        for output in range(width):
            values[unreached, output] = 0.0

    # Libraries store inner values on other scales, so they are recomputed from the leaves up.
    for position in range(n_splits - 1, -1, -1):
        parent = splits[position]
        left_child = nodes[parent].left
        right_child = left_child + np.uint32(1)
        total = shares[left_child] + shares[right_child]
        right_share = shares[right_child] / total if total > 0 else 0.5
        shares[left_child], shares[right_child] = 1 - right_share, right_share
        for output in range(width):
            step = values[right_child, output] - values[left_child, output]
            values[parent, output] = values[left_child, output] + right_share * step
    shares[root] = 1.0
    return deepest


@helper
def _set_pending(pending: Any, source: Integer, place: Integer, depth: Integer) -> None:
    pending.source, pending.place, pending.depth = source, place, depth
