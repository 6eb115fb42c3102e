"""Vector operations for kernels that take 64 rows at a time, one lane and one bit for each.

Arithmetic runs on a strip of those lanes: a numba value small enough to stay in registers, on CPUs
without AVX-512 too. `+`, `-` and `*` work on strips, with a float on the right if wanted. Plain
loops over the rows are vectorised as well, but each pays for overlap checks and a trip through memory.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from treeviz._kernels.jit import Integer, helper, intrinsic

LANES = 64
STRIPS = 4
STRIP_WIDTH = LANES // STRIPS
ALL_LANES = np.uint64(2**LANES - 1)
_VECTOR = ir.VectorType(ir.DoubleType(), STRIP_WIDTH)
_CACHE_LINE = 8  # float64 numbers


class _StripType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="treeviz_strip")


_strip = _StripType()


@register_model(_StripType)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def scratch(n_rows: int) -> np.ndarray:
    """Zeros of shape (n_rows, LANES) that start on a cache line."""
    buffer = np.zeros(n_rows * LANES + _CACHE_LINE)
    start = -buffer.ctypes.data // 8 % _CACHE_LINE
    return buffer[start : start + n_rows * LANES].reshape(n_rows, LANES)


@helper
def rows_in_block(block: Integer, n_rows: Integer) -> Any:
    """A word with a bit set for each of the block's lanes that holds a row, and none for the padding."""
    n_padding = (block + 1) * LANES - n_rows
    if n_padding > 0:
        return ALL_LANES >> np.uint64(n_padding)
    return ALL_LANES


def _address(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    block = context.cast(builder, arguments[1], signature.args[1], types.int64)
    start = builder.gep(data, [builder.mul(block, block.type(width))])
    return builder.bitcast(start, ir.VectorType(ir.DoubleType(), width).as_pointer())


def _repeated(builder: Any, value: Any, width: int = STRIP_WIDTH) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, width), None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), width), None))


@intrinsic
def load(typing: Any, array: Any, strip: Any) -> Any:
    """The `strip`-th strip of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, STRIP_WIDTH), align=8)

    return _strip(array, strip), emit


@intrinsic
def store(typing: Any, array: Any, strip: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, STRIP_WIDTH), align=8)

    return types.void(array, strip, _strip), emit


@intrinsic
def filled(typing: Any, number: Any) -> Any:
    return _strip(types.float64), lambda context, builder, signature, arguments: _repeated(builder, arguments[0])


@intrinsic
def where_set(typing: Any, bits: Any, strip: Any, number: Any) -> Any:
    """The number in those lanes of a word's `strip`-th strip whose bit is set, and zero in the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, index, value = arguments
        words = _repeated(builder, builder.lshr(word, builder.mul(index, index.type(STRIP_WIDTH))))
        own_bits = ir.Constant(words.type, [1 << lane for lane in range(STRIP_WIDTH)])
        chosen = builder.icmp_unsigned("==", builder.and_(words, own_bits), own_bits)
        return builder.select(chosen, _repeated(builder, value), ir.Constant(_VECTOR, None))

    return _strip(types.uint64, types.int64, types.float64), emit


def _comparison(compare: Callable[..., Any]) -> Callable[..., Any]:
    @intrinsic
    def bits(typing: Any, array: Any, block: Any, threshold: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = builder.load(_address(context, builder, signature, arguments, LANES), align=8)
            passed = compare(builder, ">", values, _repeated(builder, arguments[2], LANES))
            return builder.bitcast(passed, ir.IntType(LANES))

        return types.uint64(array, block, types.float64), emit

    return bits


# Both give a word for the `block`-th 64 numbers of a contiguous array, with a bit set for each that passes.
bits_above = _comparison(ir.IRBuilder.fcmp_ordered)
bits_above_or_missing = _comparison(ir.IRBuilder.fcmp_unordered)


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit, of which there must be one."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(True))

    return types.uint64(types.uint64), emit


def _update_where_set(context: Any, builder: Any, signature: Any, arguments: Any, operation: Any) -> Any:
    """Copies one block of 64 integers to another, with an operation applied where a bit is set. Returns the copy."""
    array, source, target, bits, operand = arguments
    data = context.make_array(signature.args[0])(context, builder, array).data
    blocks = builder.bitcast(data, ir.VectorType(operand.type, LANES).as_pointer())
    before = builder.load(builder.gep(blocks, [source]), align=1)
    chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
    after = builder.select(chosen, operation(before, _repeated(builder, operand, LANES)), before)
    builder.store(after, builder.gep(blocks, [target]), align=1)
    return after


@intrinsic
def add_where_set(typing: Any, array: Any, source: Any, target: Any, bits: Any, amount: Any) -> Any:
    """Copy the `source`-th 64 integers of an array to the `target`-th, with the amount added where a bit is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _update_where_set(context, builder, signature, arguments, builder.add)

    return types.void(array, types.int64, types.int64, types.uint64, array.dtype), emit


@intrinsic
def mask_where_set(typing: Any, array: Any, source: Any, target: Any, bits: Any, mask: Any) -> Any:
    """As `add_where_set`, with a bitwise and. Returns a bit for each of the 64 results that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        after = _update_where_set(context, builder, signature, arguments, builder.and_)
        return builder.bitcast(builder.icmp_unsigned("!=", after, ir.Constant(after.type, None)), ir.IntType(LANES))

    return types.uint64(array, types.int64, types.int64, types.uint64, array.dtype), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @type_callable(symbol)
    def typing(context: Any) -> Any:
        return lambda left, right: _strip if left == _strip and right in (_strip, types.float64) else None

    @lower_builtin(symbol, _StripType, _StripType)
    @lower_builtin(symbol, _StripType, types.float64)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = arguments[1] if signature.args[1] == _strip else _repeated(builder, arguments[1])
        return getattr(builder, instruction)(arguments[0], other, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
