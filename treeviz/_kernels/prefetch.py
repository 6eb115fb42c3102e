"""Pulls a tree into the cache before rows are sent down it.

Memory is streamed in order several times faster than it is fetched node by node.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from treeviz._kernels.jit import Integer, helper, intrinsic
from treeviz._kernels.nodes import is_leaf

_CACHE_LINE = 64
_NODES_PER_ROW = 16  # with fewer rows than this allows, most of the tree is never visited


@intrinsic
def _touch(typing: Any, array: Any, offset: Any) -> Any:
    """Reads one byte, atomically so that the compiler keeps the read."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [arguments[1]])
        builder.load_atomic(address, "monotonic", 1)

    return types.void(array, types.int64), emit


@helper
def warm(array: np.ndarray, start: Integer, end: Integer) -> None:
    """Reads `array[start:end]`, which must be contiguous."""
    for offset in range(start * array.strides[0], end * array.strides[0], _CACHE_LINE):
        _touch(array, offset)


@helper
def warm_tree(nodes: np.ndarray, root: int, n_rows: int) -> int:
    """Returns where the nodes that it read end."""
    # Children are placed depth first, so the last pair lies at the end of the rightmost splits.
    last, end = np.int64(root), np.int64(root) + 1
    while not is_leaf(nodes[last]):
        left = np.int64(nodes[last].left)
        last, end = left + (not is_leaf(nodes[left + 1])), left + 2
    end = end if end - root <= _NODES_PER_ROW * n_rows else np.int64(root)
    warm(nodes, np.int64(root), end)
    return int(end)
