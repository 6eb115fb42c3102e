"""Reads LightGBM's wrappers and its Booster, from the text model.

The text holds each tree as flat arrays, so reading it needs no recursion, unlike `dump_model()`.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import Categories, Coded, Labelled, set_index
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import EXP, IDENTITY, UNKNOWN, Link, sigmoid, softmax, softplus
from treeviz._models.outputs import Outputs, with_complements
from treeviz._models.quantities import Unit
from treeviz._models.readers.base import Adapter, TreeSum, as_columns, with_category_dtypes

_ZERO = float(np.float32(1e-35))  # smaller inputs count as 0
_CATEGORICAL, _DEFAULT_LEFT = 1, 2  # bits of `decision_type`; the next two hold the missing type
_MISSING_NONE, _MISSING_ZERO, _MISSING_NAN = 0, 1, 2
_AS_IS = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank", "rank_xendcg", "custom")


def _signed_square(raw: np.ndarray) -> np.ndarray:
    return np.asarray(raw * np.abs(raw))


def _link(objective: str) -> Link:
    name, *words = objective.split()
    if name in ("binary", "multiclassova", "cross_entropy"):
        return sigmoid(float(dict(word.split(":") for word in words).get("sigmoid", 1)))
    if name in _AS_IS:
        return Link(_signed_square, Unit.SQUARE_ROOT) if "sqrt" in words else IDENTITY
    others = {"multiclass": softmax(), "cross_entropy_lambda": Link(softplus, Unit.MARGIN)}
    others |= dict.fromkeys(("poisson", "gamma", "tweedie"), EXP)
    if name not in others:
        raise ValueError(f"treeviz does not know LightGBM's objective {name!r}; update treeviz")
    return others[name]


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


class LightGBMAdapter(Adapter):
    takes_offset = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        booster = estimator if isinstance(estimator, lightgbm.Booster) else estimator.booster_
        body, _, tail = booster.model_to_string().partition("\nend of trees")
        header, *blocks = map(_fields, body.split("\nTree="))
        if header["version"] not in ("v3", "v4"):
            raise ValueError(f"treeviz does not know LightGBM's model format {header['version']}; update treeviz")
        names = booster.feature_name()
        self.n_columns = len(names)
        self.names = None if names == [f"Column_{k}" for k in range(len(names))] else list(names)
        self._label_lists = booster.pandas_categorical or []
        self._split_as_sets = _declared_categories(header, tail)
        self._zero_is_missing = np.zeros(len(names), bool)

        width = int(header["num_tree_per_iteration"])
        self._booster = booster
        self._n_averaged = len(blocks) // width if "average_output" in header else 1
        self.outputs = self._read_outputs(header.get("objective", "custom"), width)
        if any(block.get("is_linear") == "1" for block in blocks):
            self.refusal = "has linear models in its leaves (linear_tree=True), not constants"
            return
        trees = [self._read_tree(block, position % width) for position, block in enumerate(blocks)]
        averaged = "average_output" in header
        scale = np.full(width, width / len(trees) if averaged else 1.0)
        self.trees = TreeSum(trees, np.zeros(width), scale, averaged=averaged)

    def _read_outputs(self, objective: str, width: int) -> Outputs:
        name, link = objective.split()[0], _link(objective)
        if isinstance(self.estimator, lightgbm.LGBMClassifier):
            classes = self.estimator.classes_
            return Outputs.classifier([classes], UNKNOWN if name == "custom" else link, is_binary_margin=width == 1)
        if name.startswith("multiclass") or (name == "binary" and isinstance(self.estimator, lightgbm.Booster)):
            return Outputs.classifier([np.arange(max(width, 2))], link, is_binary_margin=width == 1)
        return Outputs(width, link)

    def _read_tree(self, block: dict[str, str], output: int) -> Tree:
        """Splits come first, then leaves; LightGBM writes a leaf child as the complement of its number."""
        n_splits = int(block["num_leaves"]) - 1

        def numbers(key: str, dtype: type = float) -> np.ndarray:
            return np.array(block.get(key, "").split(), dtype)

        def per_node(key: str, dtype: type = float) -> np.ndarray:
            return np.r_[numbers(key, dtype), np.zeros(n_splits + 1, dtype)]

        def children(key: str) -> np.ndarray:
            child = numbers(key, int)
            return np.r_[np.where(child < 0, n_splits + ~child, child), np.full(n_splits + 1, -1)]

        decision, feature, threshold = (
            per_node("decision_type", int),
            per_node("split_feature", int),
            per_node("threshold"),
        )
        is_set, missing_type = decision & _CATEGORICAL > 0, decision >> 2 & 3
        self._zero_is_missing[feature[(missing_type == _MISSING_ZERO) & ~is_set]] = True
        missing_left = np.where(missing_type == _MISSING_NONE, threshold >= 0, decision & _DEFAULT_LEFT > 0) & ~is_set
        counts = np.r_[numbers("internal_count"), numbers("leaf_count") if block.get("leaf_count") else np.nan]
        tree = Tree(
            children("left_child"),
            children("right_child"),
            feature,
            np.where(threshold >= 1e300, np.inf, threshold),
            missing_left,
            np.nan_to_num(counts),
            np.r_[np.zeros(n_splits), numbers("leaf_value")][:, None],
            output,
            n_rows=counts,
            gain=per_node("split_gain"),
            saw_missing=(missing_type == _MISSING_NAN) & ~is_set,
        )
        if not is_set.any():
            return tree
        # At a category split, `threshold` numbers the node's span of words.
        bounds, words = numbers("cat_boundaries", int), numbers("cat_threshold", np.uint32)
        spans = threshold[is_set].astype(int)
        places = bounds[spans, None] + np.arange(np.diff(bounds).max())
        sets = np.where(places < bounds[spans + 1, None], words[np.minimum(places, len(words) - 1)], 0)
        return replace(tree, set_index=set_index(is_set), sets=sets.astype(np.uint32))

    def spell(self, name: Hashable) -> str:
        return str(name).replace(" ", "_")

    def categories(self, data: Any) -> dict[int, Categories]:
        coded: dict[int, Categories] = {column: Coded() for column in self._split_as_sets}
        return coded | {column: Labelled(labels) for column, labels in self._labels(data).items()}

    def _labels(self, data: Any) -> dict[int, Any]:
        """LightGBM stores the label lists of its category columns, but not which columns those were."""
        if not self._label_lists:
            return {}
        dtypes = data.dtypes if isinstance(data, pd.DataFrame) else []
        typed = {k for k, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)}
        texts = {k for k, dtype in enumerate(dtypes) if dtype.kind == "O" and _holds_text(data.iloc[:, k])}
        declared = set(self._split_as_sets)
        for columns in (declared | typed, typed, declared | texts, texts, declared):
            if len(columns) == len(self._label_lists):
                return dict(zip(sorted(columns), self._label_lists, strict=True))
        raise ValueError(
            f"the model was fitted on {len(self._label_lists)} category columns, and LightGBM does not store which; "
            "pass X as a DataFrame in which those columns, and no others, have the category dtype"
        )

    def encode(self, data: Any, columns: np.ndarray, names: Sequence[Hashable]) -> np.ndarray:
        return super().encode(_as_read(data), columns, names)

    def as_compared(self, matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
        is_zero = np.abs(matrix) <= _ZERO
        matrix[is_zero] = 0.0
        matrix[is_zero & self._zero_is_missing[columns]] = np.nan
        return matrix

    def as_input(self, data: Any) -> Any:
        data, labels = _as_read(data), self._labels(data)
        if labels or not sparse.issparse(data):
            data = with_category_dtypes(data, labels, self.names or range(data.shape[1]))
            data = data if labels or self.names else data.to_numpy()
        else:
            data = data.astype(float)
        return data

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        # The wrappers only hand this call on, and some versions warn about names that they made up themselves.
        is_plain = type(self.estimator).__module__.startswith("lightgbm")
        return self.predict_unchanged(self._booster if is_plain else self.estimator, self.as_input(data), offset)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        if offset is not None:  # LightGBM's predict takes no init_score
            margins = as_columns(model.predict(data, raw_score=True)) / self._n_averaged
            return self.outputs.to_response(margins + offset)
        columns = as_columns(model.predict_proba(data) if hasattr(model, "predict_proba") else model.predict(data))
        return with_complements(columns) if self.outputs.is_binary_margin and columns.shape[1] == 1 else columns


def _as_read(data: Any) -> Any:
    """LightGBM passes an integer array through float32, though not an integer frame."""
    return data.astype(np.float32) if isinstance(data, np.ndarray) and data.dtype.kind in "iu" else data


def _holds_text(column: pd.Series) -> bool:
    return column.dtype != object or not any(isinstance(value, int | float) for value in column.dropna()[:1])


def _declared_categories(header: dict[str, str], tail: str) -> list[int]:
    """A category column lists its codes in `feature_infos`, unless it is constant; the parameters name that too."""
    listed = {k for k, info in enumerate(header["feature_infos"].split()) if info != "none" and info[0] != "["}
    parameter = tail.partition("[categorical_feature: ")[2].partition("]")[0]
    return sorted(listed | {int(word) for word in parameter.split(",") if word.isdigit()})
