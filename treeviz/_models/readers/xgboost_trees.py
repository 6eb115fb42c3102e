"""Reads XGBoost's saved model, which is Universal Binary JSON, and turns its trees into ours.

Typed arrays become NumPy arrays without a Python object per number, which is several times faster than JSON text.
"""

import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._data.categories import bitsets
from treeviz._kernels.ensemble import Tree

_FORMATS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
_NUMBERS = {ord(marker): struct.Struct(code) for marker, code in _FORMATS.items()}
_DTYPES = {ord(marker): np.dtype(code) for marker, code in _FORMATS.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _OBJECT_END, _ARRAY, _TYPED, _TEXT = b"{}[$S"

# XGBoost writes every length as "L" and 8 bytes. In these formats, each x skips one marker.
_LENGTH = struct.Struct(">xq")
_TYPED_HEADER = struct.Struct(">xxBxxq")  # "[", "$", the type, "#" and the length
_LIST_HEADER = struct.Struct(">xxxq")  # "[", "#" and the length


def read_trees(stored_trees: Sequence[dict[str, Any]], outputs: Sequence[int], weights: np.ndarray) -> list[Tree]:
    """`outputs` holds the margin that each tree adds to, and `weights` what its leaves are multiplied by."""
    if not stored_trees:
        return []

    # Each field is converted for all trees at once, as a booster's trees are many and small.
    def joined(key: str, dtype: type) -> np.ndarray:
        return np.frombuffer(b"".join([each[key] for each in stored_trees]), stored_trees[0][key].dtype).astype(dtype)

    sizes = [len(stored["left_children"]) for stored in stored_trees]
    left = joined("left_children", np.int64)
    right = joined("right_children", np.int64)
    feature = joined("split_indices", np.int64)
    missing_left = joined("default_left", np.uint8)
    cover = joined("sum_hessian", float)
    gain = joined("loss_changes", float)
    conditions = joined("split_conditions", float)  # a split's threshold, or a leaf's value
    threshold = np.nextafter(conditions, -np.inf)  # XGBoost's test is <, and ours is <=
    value = (conditions * np.repeat(weights, sizes))[:, None]
    saw_missing = missing_left.astype(bool)  # with no missing values to learn from, a split sends them right

    trees = []
    start = 0
    for stored, size, output, weight in zip(stored_trees, sizes, outputs, weights, strict=True):
        nodes = slice(start, start + size)
        start += size
        tree = Tree(
            left=left[nodes],
            right=right[nodes],
            feature=feature[nodes],
            threshold=threshold[nodes],
            missing_left=missing_left[nodes],
            cover=cover[nodes],
            value=value[nodes],
            output=int(output),
            gain=gain[nodes],
            saw_missing=saw_missing[nodes],
        )
        width = int(stored["tree_param"]["size_leaf_vector"])
        if width > 1:  # the tree adds to every margin
            rows = np.where(tree.left < 0, tree.right, 0)  # a leaf's `right` is its row among the weights
            tree = replace(tree, value=weight * np.array(stored["leaf_weights"], float).reshape(-1, width)[rows])
        if len(stored["categories_nodes"]):
            tree = _with_category_sets(tree, stored)
        trees.append(tree)
    return trees


def _with_category_sets(tree: Tree, stored: dict[str, Any]) -> Tree:
    """XGBoost sends the listed categories right and we send them left, so those nodes' children change places."""
    starts, sizes = stored["categories_segments"].tolist(), stored["categories_sizes"].tolist()
    codes = stored["categories"].astype(np.int64)
    index = np.full(len(tree.left), -1)
    index[stored["categories_nodes"]] = np.arange(len(starts))
    swapped = (index >= 0) & (tree.left >= 0)
    return replace(
        tree,
        left=np.where(swapped, tree.right, tree.left),
        right=np.where(swapped, tree.left, tree.right),
        missing_left=tree.missing_left ^ swapped,
        set_index=index,
        sets=bitsets([codes[start : start + size] for start, size in zip(starts, sizes, strict=True)]),
        saw_missing=tree.missing_left.astype(bool) & ~swapped,
    )


def highest_codes(stored_trees: Sequence[dict[str, Any]]) -> dict[int, int]:
    """The highest category code that a split lists, for each column that has such a split."""
    highest: dict[int, int] = {}
    for stored in stored_trees:
        if len(stored["categories"]) == 0:
            continue
        columns = stored["split_indices"][stored["categories_nodes"]]
        codes = np.maximum.reduceat(stored["categories"], stored["categories_segments"])
        for column, code in zip(columns.tolist(), codes.tolist(), strict=True):
            highest[column] = max(code, highest.get(column, 0))
    return highest


def read_ubjson(data: bytes) -> Any:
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
