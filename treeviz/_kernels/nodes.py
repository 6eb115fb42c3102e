"""The 16-byte node, and how a value is routed at it."""

from typing import Annotated, Any

import numpy as np

from treeviz._kernels import simd
from treeviz._kernels.jit import Integer, array, helper

# The right child follows the left one. A leaf is its own left child and sends every value left.
# `key` is the matrix column, shifted above the flags.
NODE = np.dtype([("threshold", np.float64), ("left", np.uint32), ("key", np.uint32)], align=True)
MISSING_RIGHT, CATEGORICAL, LEAF = 1, 2, 4
FLAG_BITS = 3
_WORD_BITS = np.uint64(32)

Nodes = Annotated[np.ndarray, array(NODE)]


@helper
def column_of(node: Any) -> Any:
    return np.uint64(node.key >> FLAG_BITS)


@helper
def is_leaf(node: Any) -> Any:
    return (node.key & LEAF) != 0


@helper
def goes_right(node: Any, value: float, sets: np.ndarray) -> Any:
    """At a category split, `threshold` is an index into `sets`: a word count, then a bit for each code that goes left.

    `&` and `|` stand for `and` and `or`, which would be branches.
    """
    missing = np.isnan(value)
    missing_right = (node.key & MISSING_RIGHT) != 0
    if node.key & CATEGORICAL:
        start = np.uint64(node.threshold)
        known = (value >= 0) & (value < _WORD_BITS * sets[start])
        code = np.uint64(value if known else 0.0)
        word = sets[start + np.uint64(1) + code // _WORD_BITS]
        bit = (word >> (code % _WORD_BITS)) & np.uint64(1)
        listed = known & (bit != 0)
        return (missing & missing_right) | ((not missing) & (not listed))
    return (value > node.threshold) | (missing & missing_right)


@helper
def child_for(node: Any, value: float, sets: np.ndarray) -> Any:
    return np.uint64(node.left) + np.uint64(goes_right(node, value, sets))


@helper
def plain_child_for(node: Any, value: float) -> Any:
    """`child_for` where there are no categories and no missing values."""
    return np.uint64(node.left) + np.uint64(value > node.threshold)


@helper
def bits_going_right(node: Any, values: np.ndarray, block: Integer, sets: np.ndarray) -> Any:
    """`goes_right` for the `block`-th 64 numbers of a contiguous array, one bit each."""
    if not node.key & CATEGORICAL:
        if node.key & MISSING_RIGHT:
            return simd.bits_above_or_missing(values, block, node.threshold)
        return simd.bits_above(values, block, node.threshold)
    bits = np.uint64(0)
    for lane in range(simd.LANES):
        bits |= np.uint64(goes_right(node, values.flat[block * simd.LANES + lane], sets)) << np.uint64(lane)
    return bits
