"""Reads Universal Binary JSON as XGBoost writes it.

Its typed arrays become NumPy arrays without a Python object per number, which makes converting a
booster several times faster than by way of JSON text.
"""

import struct
from typing import Any

import numpy as np

_FORMATS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
_NUMBERS = {ord(marker): struct.Struct(code) for marker, code in _FORMATS.items()}
_DTYPES = {ord(marker): np.dtype(code) for marker, code in _FORMATS.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _TEXT = b"{}[$S"


def loads(data: bytes) -> Any:
    """The document, as dicts, lists, arrays, texts and numbers."""
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends. The functions below return the same pair."""
    marker = data[at]
    if marker == _OBJECT:
        return _object(data, at + 1)
    if marker == _ARRAY:
        return _array(data, at + 1)
    if marker == _TEXT:
        return _text(data, at + 1)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    return _number(data, at)


def _number(data: bytes, at: int) -> tuple[Any, int]:
    number = _NUMBERS[data[at]]
    return number.unpack_from(data, at + 1)[0], at + 1 + number.size


def _text(data: bytes, at: int) -> tuple[str, int]:
    length, at = _number(data, at)
    return data[at : at + length].decode(), at + length


def _object(data: bytes, at: int) -> tuple[dict[str, Any], int]:
    fields = {}
    while data[at] != _OBJECT_END:
        key, at = _text(data, at)
        fields[key], at = _value(data, at)
    return fields, at + 1


def _array(data: bytes, at: int) -> tuple[Any, int]:
    """Either "$", a type, "#", a length and bare numbers, or "#", a length and values of any kind."""
    if data[at] == _TYPED:
        dtype = _DTYPES[data[at + 1]]
        length, at = _number(data, at + 3)
        return np.frombuffer(data, dtype, length, at), at + length * dtype.itemsize
    length, at = _number(data, at + 1)
    items = []
    for _ in range(length):
        item, at = _value(data, at)
        items.append(item)
    return items, at
