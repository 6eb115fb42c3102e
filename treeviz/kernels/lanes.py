"""A numba value that holds one number for each of 64 rows, and that LLVM keeps in vector registers.

Plain loops over the rows are vectorised too, but each then pays for overlap checks and a trip
through memory. `+` and `*` work on lanes, with a plain number on the right if wanted.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model

from treeviz.kernels.jit import intrinsic

LANES = 64
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_CACHE_LINE = 8  # float64 numbers


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="treeviz_lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def scratch(n_rows: int) -> np.ndarray:
    """Zeros of shape (n_rows, LANES) that start on a cache line."""
    buffer = np.zeros(n_rows * LANES + _CACHE_LINE)
    start = -buffer.ctypes.data // 8 % _CACHE_LINE
    return buffer[start : start + n_rows * LANES].reshape(n_rows, LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.int64)
    start = builder.gep(data, [builder.mul(row, row.type(LANES))])
    return builder.bitcast(start, _VECTOR.as_pointer())


def _as_vector(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """The `row`-th run of 64 numbers in a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, row), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, row, _lanes), emit


@intrinsic
def filled(typing: Any, number: Any) -> Any:
    return _lanes(types.float64), lambda context, builder, signature, arguments: _as_vector(builder, arguments[0])


@intrinsic
def bits_above(typing: Any, values: Any, threshold: Any, with_missing: Any) -> Any:
    """A word with the bit of each lane that exceeds the threshold, or that is NaN if `with_missing`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, bound = arguments[0], _as_vector(builder, arguments[1])
        tests = (builder.fcmp_unordered(">", lanes, bound), builder.fcmp_ordered(">", lanes, bound))
        return builder.select(arguments[2], *(builder.bitcast(test, ir.IntType(LANES)) for test in tests))

    return types.uint64(_lanes, types.float64, types.boolean), emit


@intrinsic
def masked(typing: Any, values: Any, bits: Any) -> Any:
    """Zero in the lanes whose bit is clear."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(arguments[1], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(mask, arguments[0], ir.Constant(_VECTOR, None))

    return _lanes(_lanes, types.uint64), emit


@intrinsic
def either(typing: Any, bits: Any, number: Any, others: Any) -> Any:
    """The number in the lanes whose bit is set, and `others` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(mask, _as_vector(builder, arguments[1]), arguments[2])

    return _lanes(types.uint64, types.float64, _lanes), emit


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], _as_vector(builder, arguments[1]), flags=["contract"])

        return _lanes(_lanes, right if right == _lanes else types.float64), emit

    def implementation(left: Any, right: Any) -> Any:
        return apply(left, right)

    @overload(symbol, inline="always")
    def for_lanes(left: Any, right: Any) -> Any:
        return implementation if left == _lanes else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
