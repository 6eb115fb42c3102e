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

# XGBoost writes every length as "L" and 8 bytes. In these formats, each x skips one marker.
_LENGTH = struct.Struct(">xq")
_TYPED_HEADER = struct.Struct(">xxBxxq")  # "[", "$", the type, "#" and the length
_LIST_HEADER = struct.Struct(">xxxq")  # "[", "#" and the length


def loads(data: bytes) -> Any:
    """The document, as dicts, lists, arrays, texts and numbers."""
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends. The functions below return the same pair."""
    marker = data[at]
    if marker == _ARRAY and data[at + 1] == _TYPED:
        kind, length = _TYPED_HEADER.unpack_from(data, at)
        array = np.frombuffer(data, _DTYPES[kind], length, at + _TYPED_HEADER.size)
        return array, at + _TYPED_HEADER.size + array.nbytes
    if marker == _TEXT:
        start = at + 1 + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, at + 1)[0]
        return data[start:end].decode(), end
    if marker == _OBJECT:
        return _object(data, at + 1)
    if marker == _ARRAY:
        return _list(data, at)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    number = _NUMBERS[marker]
    return number.unpack_from(data, at + 1)[0], at + 1 + number.size


def _object(data: bytes, at: int) -> tuple[dict[str, Any], int]:
    fields = {}
    while data[at] != _OBJECT_END:
        start = at + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, at)[0]
        fields[data[start:end].decode()], at = _value(data, end)
    return fields, at + 1


def _list(data: bytes, at: int) -> tuple[list[Any], int]:
    (length,) = _LIST_HEADER.unpack_from(data, at)
    at += _LIST_HEADER.size
    items = []
    for _ in range(length):
        item, at = _value(data, at)
        items.append(item)
    return items, at
