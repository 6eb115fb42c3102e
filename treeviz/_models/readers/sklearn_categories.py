"""The native categories of scikit-learn's trees, which it keeps in private attributes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._data.categories import set_index
from treeviz._kernels.ensemble import Tree

_NUMERIC_SPLIT, _BITSET_SPLIT, _HASHED_SPLIT = 0, 1, 2


def native_labels(estimator: Any) -> dict[int, list[Any]]:
    """The labels of each category column of a tree or a forest."""
    encoder = getattr(estimator, "_categorical_encoder", None)
    return {} if encoder is None else labels_by_column(estimator, encoder)


def labels_by_column(estimator: Any, encoder: Any) -> dict[int, list[Any]]:
    """The labels of each category column, from the encoder inside an estimator."""
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    return {column: labels.tolist() for column, labels in zip(columns, encoder.categories_, strict=True)}


def with_category_sets(tree: Tree, nodes: Any, n_codes: int) -> Tree:
    """The tree with the sets of its category splits. `nodes` is scikit-learn's `tree_`."""
    kind = np.where(tree.left >= 0, nodes.split_kind, _NUMERIC_SPLIT)
    if not np.isin(kind, (_NUMERIC_SPLIT, _BITSET_SPLIT, _HASHED_SPLIT)).all():
        raise ValueError("this scikit-learn version has a kind of split that treeviz does not know; update treeviz")
    is_set = kind != _NUMERIC_SPLIT
    sets = np.array(nodes._left_cat_bitset[is_set], np.uint32)
    if (kind == _HASHED_SPLIT).any():  # a splitter makes only one kind
        sets = _expand_hashed(sets[:, 0], n_codes)
    return replace(tree, set_index=set_index(is_set), sets=sets)


def _expand_hashed(seeds: np.ndarray, n_codes: int) -> np.ndarray:
    """A random split stores only a seed, and sends a code left if the hash lowbias32(seed ^ code) is odd."""
    n_words = math.ceil(n_codes / 32)
    mixed = seeds[:, None] ^ np.arange(32 * n_words, dtype=np.uint32)
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        mixed = (mixed ^ (mixed >> shift)) * np.uint32(factor)
    is_odd = ((mixed ^ (mixed >> 16)) & 1).astype(np.uint8)
    return np.packbits(is_odd, axis=1, bitorder="little").view("<u4")
