"""Turns the trees in LightGBM's text model into ours.

The text holds each tree as flat arrays, so reading it needs no recursion, unlike `dump_model()`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treeviz._data.categories import set_index
from treeviz._kernels.ensemble import Tree

# A split's `decision_type` holds two flags, and above them how it treats missing values.
_CATEGORICAL, _DEFAULT_LEFT, _N_FLAGS = 1, 2, 2
_MISSING_NONE, _MISSING_ZERO, _MISSING_NAN = 0, 1, 2
_INFINITY = 1e300  # as LightGBM writes it


def read_trees(blocks: Sequence[dict[str, str]], n_margins: int) -> tuple[list[Tree], np.ndarray]:
    """The trees, each with its splits before its leaves, and the columns in which a zero counts as missing."""
    # Each field is converted for all trees at once, as a booster's trees are many and small.
    n_splits = np.array([int(block["num_leaves"]) - 1 for block in blocks], np.int64)
    sizes = 2 * n_splits + 1
    starts = np.cumsum(sizes) - sizes
    first_leaf = np.repeat(n_splits, sizes)  # of each node's tree
    is_split = np.arange(sizes.sum()) - np.repeat(starts, sizes) < first_leaf

    def field(key: str, nodes: np.ndarray, dtype: type = float) -> np.ndarray:
        values: np.ndarray = np.zeros(len(nodes), dtype)
        values[nodes] = _numbers(" ".join(block.get(key, "") for block in blocks), dtype)
        return values

    def children(key: str) -> np.ndarray:
        child = field(key, is_split, np.int64)
        child = np.where(child < 0, first_leaf + ~child, child)  # a leaf is written as the complement of its number
        return np.where(is_split, child, -1)

    left = children("left_child")
    right = children("right_child")
    feature = field("split_feature", is_split, np.int64)
    threshold = field("threshold", is_split)
    threshold[threshold >= _INFINITY] = np.inf
    gain = field("split_gain", is_split)
    value = field("leaf_value", ~is_split)[:, None]
    # Older versions write no count for a tree of one leaf.
    has_count = np.repeat(np.array([bool(block.get("leaf_count")) for block in blocks], bool), sizes)
    cover = field("internal_count", is_split) + field("leaf_count", ~is_split & has_count)
    n_rows = np.where(has_count, cover, np.nan)

    decision = field("decision_type", is_split, np.int64)
    is_set = (decision & _CATEGORICAL) != 0
    missing_type = np.where(is_set, -1, decision >> _N_FLAGS)
    # A split that learned nothing about missing values compares 0 in their place.
    missing_left = np.where(missing_type == _MISSING_NONE, threshold >= 0, (decision & _DEFAULT_LEFT) != 0)
    missing_left &= ~is_set
    saw_missing = missing_type == _MISSING_NAN

    trees = []
    for position, (block, start, size) in enumerate(zip(blocks, starts.tolist(), sizes.tolist(), strict=True)):
        nodes = slice(start, start + size)
        tree = Tree(
            left=left[nodes],
            right=right[nodes],
            feature=feature[nodes],
            threshold=threshold[nodes],
            missing_left=missing_left[nodes],
            cover=cover[nodes],
            value=value[nodes],
            output=position % n_margins,
            n_rows=n_rows[nodes],
            gain=gain[nodes],
            saw_missing=saw_missing[nodes],
        )
        if "cat_threshold" in block:
            tree = _with_category_sets(tree, block, is_set[nodes])
        trees.append(tree)
    return trees, np.unique(feature[missing_type == _MISSING_ZERO])


def _numbers(text: str, dtype: type) -> np.ndarray:
    return np.fromstring(text.strip(), dtype, sep=" ")


def _with_category_sets(tree: Tree, block: dict[str, str], is_set: np.ndarray) -> Tree:
    """A tree's sets are stored as one list of 32-bit words, and a split's threshold is the number of its set."""
    words = _numbers(block["cat_threshold"], np.uint32)
    bounds = _numbers(block["cat_boundaries"], np.int64)
    set_numbers = tree.threshold[is_set].astype(int)
    places = bounds[set_numbers, None] + np.arange(np.diff(bounds).max())
    is_inside = places < bounds[set_numbers + 1, None]
    sets = np.zeros(places.shape, np.uint32)
    sets[is_inside] = words[places[is_inside]]
    return replace(tree, set_index=set_index(is_set), sets=sets)
