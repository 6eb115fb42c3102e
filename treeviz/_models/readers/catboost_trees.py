"""Turns the trees in CatBoost's JSON export into ours."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._data.categories import bitsets, set_index
from treeviz._kernels.ensemble import Tree


class _Split(NamedTuple):
    column: int = 0
    threshold: float = 0.0
    missing_left: bool = False
    saw_missing: bool = False
    code: int = -1  # of the one category that is picked out, or -1 for a numeric split


_LEAF = _Split()


def category_hashes(document: dict[str, Any]) -> dict[int, list[int]]:
    """For each category column, the hashes of the labels that the trees pick out."""
    features = document["features_info"].get("categorical_features", [])
    return {each["flat_feature_index"]: [_unsigned(value) for value in each.get("values", [])] for each in features}


def _unsigned(hash_value: int) -> int:
    """The export writes a 32-bit hash with a sign in some places, and without in others."""
    return hash_value % 2**32


class TreeReader:
    """Reads the trees of one export, whose splits number the numeric and the category columns separately."""

    def __init__(self, document: dict[str, Any]) -> None:
        info = document["features_info"]
        self._document = document
        self._numeric = {each["feature_index"]: each for each in info.get("float_features", [])}
        self._categorical = {each["feature_index"]: each for each in info.get("categorical_features", [])}
        self._hashes = category_hashes(document)
        self._n_margins = len(document["scale_and_bias"][1])

    def trees(self) -> list[Tree]:
        if "oblivious_trees" in self._document:
            return [self._oblivious_tree(stored) for stored in self._document["oblivious_trees"] or []]
        return [self._nested_tree(stored) for stored in self._document.get("trees") or []]

    def _split(self, stored: dict[str, Any]) -> _Split:
        if stored["split_type"] == "FloatFeature":
            feature = self._numeric[stored["float_feature_index"]]
            missing_left = feature["nan_value_treatment"] != "AsTrue"
            return _Split(feature["flat_feature_index"], stored["border"], missing_left, feature["has_nans"])
        if stored["split_type"] == "OneHotFeature":
            column = self._categorical[stored["cat_feature_index"]]["flat_feature_index"]
            return _Split(column, code=self._hashes[column].index(_unsigned(stored["value"])))
        raise NotImplementedError(f"the split type {stored['split_type']}")

    def _oblivious_tree(self, stored: dict[str, Any]) -> Tree:
        """A complete tree, level by level. The last split is the root, as in CatBoost's own SHAP."""
        levels = [self._split(split) for split in reversed(stored["splits"] or [])]
        n_leaves = 2 ** len(levels)
        n_splits = n_leaves - 1
        level_sizes = 2 ** np.arange(len(levels) + 1)
        splits = np.array([*levels, _LEAF], float).repeat(level_sizes, axis=0)

        left = 2 * np.arange(n_splits + n_leaves) + 1
        left[n_splits:] = -1
        covers = [np.array(stored["leaf_weights"], float)]
        for _ in levels:
            covers.insert(0, covers[0][::2] + covers[0][1::2])
        value = np.zeros((len(left), self._n_margins))
        value[n_splits:] = np.array(stored["leaf_values"], float).reshape(n_leaves, self._n_margins)
        return _tree(left, splits, np.concatenate(covers), value)

    def _nested_tree(self, stored: dict[str, Any]) -> Tree:
        """A tree of any shape, numbered breadth first."""
        nodes = [stored]
        left = []
        splits = []
        for node in nodes:  # the list grows as it is read
            if "split" in node:
                left.append(len(nodes))
                splits.append(self._split(node["split"]))
                nodes += [node["left"], node["right"]]
            else:
                left.append(-1)
                splits.append(_LEAF)

        cover = np.zeros(len(nodes))
        value = np.zeros((len(nodes), self._n_margins))
        for position in reversed(range(len(nodes))):
            child = left[position]
            if child < 0:
                cover[position] = nodes[position].get("weight", 0)
                value[position] = nodes[position]["value"]
            else:
                cover[position] = cover[child] + cover[child + 1]
        return _tree(np.array(left), np.array(splits, float), cover, value)


def _tree(left: np.ndarray, splits: np.ndarray, cover: np.ndarray, value: np.ndarray) -> Tree:
    """`splits` has a row for each node, with the fields of `_Split`. A right child follows its left one."""
    column, threshold, missing_left, saw_missing, code = splits.T
    tree = Tree(
        left=left,
        right=left + 1,
        feature=column.astype(np.int64),
        threshold=threshold.astype(np.float32).astype(float),
        missing_left=missing_left.astype(np.uint8),
        cover=cover,
        value=value,
        saw_missing=saw_missing.astype(bool),
    )
    is_set = code >= 0
    if not is_set.any():
        return tree
    # CatBoost sends the category right and we send it left, so those nodes' children change places.
    return replace(
        tree,
        left=np.where(is_set, tree.right, tree.left),
        right=np.where(is_set, tree.left, tree.right),
        set_index=set_index(is_set),
        sets=bitsets(code[is_set, None].astype(int).tolist()),
    )
