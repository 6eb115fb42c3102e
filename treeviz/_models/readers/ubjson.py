"""Reads Universal Binary JSON as XGBoost writes it.

Its typed arrays become NumPy arrays without a Python object per number, which makes converting a
booster several times faster than by way of JSON text.
"""

import struct
from typing import Any

import numpy as np

_NUMBERS = {ord(marker): struct.Struct(f">{code}") for marker, code in zip("iUIlLdD", "bBhiqfd", strict=True)}
_DTYPES = {marker: np.dtype(number.format.replace("q", "i8")) for marker, number in _NUMBERS.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _COUNTED, _TEXT = b"{}[$#S"


def loads(data: bytes) -> Any:
    return _value(data, 0)[0]


def _number(data: bytes, at: int) -> tuple[Any, int]:
    number = _NUMBERS[data[at]]
    return number.unpack_from(data, at + 1)[0], at + 1 + number.size


def _text(data: bytes, at: int) -> tuple[str, int]:
    length, at = _number(data, at)
    return data[at : at + length].decode(), at + length


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends."""
    marker = data[at]
    if marker == _ARRAY and data[at + 1] == _TYPED:
        dtype = _DTYPES[data[at + 2]]
        length, at = _number(data, at + 4)
        return np.frombuffer(data, dtype, length, at), at + length * dtype.itemsize
    if marker == _ARRAY and data[at + 1] == _COUNTED:
        length, at = _number(data, at + 2)
        items = []
        for _ in range(length):
            item, at = _value(data, at)
            items.append(item)
        return items, at
    if marker == _OBJECT:
        fields, at = {}, at + 1
        while data[at] != _OBJECT_END:
            key, at = _text(data, at)
            fields[key], at = _value(data, at)
        return fields, at + 1
    if marker == _TEXT:
        return _text(data, at + 1)
    return (_CONSTANTS[marker], at + 1) if marker in _CONSTANTS else _number(data, at)
