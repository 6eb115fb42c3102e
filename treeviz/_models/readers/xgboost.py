"""Reads XGBoost's wrappers and its Booster, from the saved model."""

import json
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy import sparse

from treeviz._data.categories import Categories, Coded, Labelled, bitsets
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import EXP, IDENTITY, Link, sigmoid, softmax, softplus
from treeviz._models.outputs import Outputs, with_complements
from treeviz._models.quantities import Unit
from treeviz._models.readers import ubjson
from treeviz._models.readers.base import Adapter, TreeSum, as_columns, with_category_dtypes

_EXPECTILE_GAP = 1e-6
_LABEL_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), start=9))
_AS_IS = ("squarederror", "squaredlogerror", "pseudohubererror", "absoluteerror", "linear")


def _step(raw: np.ndarray) -> np.ndarray:
    return (raw > 0).astype(float)


def _float32_logit(probability: np.ndarray) -> np.ndarray:
    """As XGBoost computes it, which loses several digits near 1."""
    one = np.float32(1)
    return -np.log(one / np.clip(probability, 1e-6, 1 - 1e-6).astype(np.float32) - one).astype(float)


def _stacked_expectiles(raw: np.ndarray) -> np.ndarray:
    return np.cumsum(np.concatenate([raw[..., :1], softplus(raw[..., 1:]) + _EXPECTILE_GAP], axis=-1), axis=-1)


def _link_and_base(objective: str, stored: np.ndarray, version: Sequence[int]) -> tuple[Link, np.ndarray] | None:
    family, _, name = objective.partition(":")
    if family == "rank" or (family == "reg" and name in _AS_IS):
        return IDENTITY, stored
    if name == "logistic":
        return sigmoid(), _float32_logit(stored)
    if name == "logitraw":
        return sigmoid(), stored
    if name in ("poisson", "gamma", "tweedie", "cox", "aft"):
        return EXP, np.log(stored)
    if family == "multi":
        return softmax(), stored
    if name == "hinge":
        return Link(_step, Unit.MARGIN), stored
    if name in ("quantileerror", "expectileerror") and len(stored) == 1:
        return IDENTITY, stored
    if name == "quantileerror":
        return (Link(np.sort, Unit.MARGIN) if tuple(version) >= (3, 3) else IDENTITY), stored
    if name == "expectileerror":
        gaps = np.maximum(np.diff(stored) - _EXPECTILE_GAP, _EXPECTILE_GAP)
        return Link(_stacked_expectiles, Unit.MARGIN), np.r_[stored[0], gaps + np.log(-np.expm1(-gaps))]
    return None


class XGBoostAdapter(Adapter):
    precision = 5e-7  # it sums in float32
    rounds_to_float32 = True
    takes_offset = True
    sparse_zeros_are_missing = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self._is_wrapper = not isinstance(estimator, xgboost.Booster)
        self._booster = estimator.get_booster() if self._is_wrapper else estimator
        if self._is_wrapper and estimator.missing is not None:
            self.missing_value = float(estimator.missing)
        document = ubjson.loads(bytes(self._booster.save_raw("ubj")))
        learner = document["learner"]
        sizes, booster = learner["learner_model_param"], learner["gradient_booster"]
        model = booster.get("gbtree", booster)["model"]
        self.names = learner["feature_names"] or None
        self.n_columns = int(sizes["num_feature"])
        encodings = model.get("cats", {}).get("enc") or [{}] * self.n_columns
        self._encodings = {k: encodings[k] for k, kind in enumerate(learner["feature_types"]) if kind == "c"}
        self._number_types = {k: _LABEL_TYPES[each["type"]] for k, each in self._encodings.items() if "type" in each}

        self._objective = learner["objective"]["name"]
        width = max(int(sizes["num_class"]), int(sizes["num_target"]))
        stored_base = np.resize(np.array(json.loads(sizes["base_score"]), np.float32), width).astype(float)
        known = _link_and_base(self._objective, stored_base, document["version"])
        if known is None:
            raise ValueError(f"treeviz does not know XGBoost's objective {self._objective!r}; update treeviz")
        link, base = known
        self._intercept = base
        self.outputs = self._read_outputs(link, width)
        if booster["name"] == "gblinear":
            self.refusal = "uses booster='gblinear', which has no trees"
            return

        n_trees = len(model["trees"])
        # The wrapper stops at the best iteration; a Booster uses every tree.
        if self._is_wrapper and (best := learner["attributes"].get("best_iteration")) is not None:
            n_trees = model["iteration_indptr"][int(best) + 1]
        weights = booster.get("weight_drop", model.get("weight_drop", []))
        weights = weights if len(weights) else np.ones(n_trees)
        trees = [_read_tree(model["trees"][k], int(model["tree_info"][k]), float(weights[k])) for k in range(n_trees)]
        is_forest = len(model["iteration_indptr"]) == 2 and int(model["gbtree_model_param"]["num_parallel_tree"]) > 1
        self.trees = TreeSum(trees, base, np.ones(width), averaged=is_forest, strict=True)

    def _read_outputs(self, link: Link, width: int) -> Outputs:
        family = self._objective.partition(":")[0]
        is_classifier = isinstance(self.estimator, xgboost.XGBClassifier)
        if self._is_wrapper and not is_classifier and family != "multi":
            return Outputs(width, IDENTITY if self._objective == "binary:logitraw" else link)
        if family == "multi":
            return Outputs.classifier([np.arange(width)], link)
        if family == "binary" or is_classifier:
            return Outputs.classifier([np.arange(2)] * width, link, is_binary_margin=True)
        return Outputs(width, link)

    def categories(self, data: Any) -> dict[int, Categories]:
        dtypes = dict(enumerate(data.dtypes)) if self._encodings and isinstance(data, pd.DataFrame) else {}
        return {k: _read_categories(encoding, dtypes.get(k)) for k, encoding in self._encodings.items()}

    def spell(self, name: Hashable) -> str:
        return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)

    def as_input(self, data: Any) -> Any:
        labels: dict[int, Any] = {
            k: each.labels for k, each in self.categories(data).items() if each.labels is not None
        }
        for k in labels.keys() & self._number_types.keys():
            labels[k] = np.array(labels[k]).astype(self._number_types[k])  # predict insists on the same width
        if labels or not sparse.issparse(data):
            data = with_category_dtypes(data, labels, self.names or range(data.shape[1]))
            data = data if labels or self.names else data.to_numpy()
        return data

    def margin_shift(self, offset: np.ndarray) -> np.ndarray:
        return np.asarray(offset - self._intercept)  # a base margin takes the intercept's place

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        # For these two, predict gives class numbers or margins, not probabilities.
        from_margin = self.outputs.classes is not None and self._objective in ("multi:softmax", "binary:logitraw")
        # Only what is needed is passed, as a subclass may take nothing but X.
        options: dict[str, Any] = {"validate_features": False} if self.names and sparse.issparse(data) else {}
        if offset is not None:
            options["base_margin"] = offset
        if not self._is_wrapper:
            has_labels = isinstance(data, pd.DataFrame) and any(dtype == "category" for dtype in data.dtypes)
            types = None if has_labels else self._booster.feature_types
            matrix = xgboost.DMatrix(data, feature_types=types, enable_categorical=True, base_margin=offset)
            predicted = model.predict(matrix, output_margin=from_margin, validate_features=False)
        elif self.outputs.classes is None or from_margin or not hasattr(self.estimator, "predict_proba"):
            predicted = model.predict(data, **options, **{"output_margin": True} if from_margin else {})
        else:
            predicted = model.predict_proba(data, **options)
            predicted = predicted[:, 1] if self.outputs.is_binary_margin and self.outputs.n_outputs == 1 else predicted
        columns = as_columns(predicted)
        if from_margin:
            return self.outputs.to_response(columns)
        return with_complements(columns) if self.outputs.is_binary_margin else columns


def _read_categories(encoding: dict[str, Any], dtype: Any) -> Categories:
    """`dtype` is that of the user's column, if there is one."""
    if not len(encoding.get("values", ())):
        return Coded()
    if not len(encoding.get("offsets", ())):
        return Labelled(np.asarray(encoding["values"]).tolist(), refuses_unseen=True)
    text, offsets = np.array(encoding["values"], np.int8).tobytes(), np.asarray(encoding["offsets"])
    with suppress(UnicodeDecodeError):
        return Labelled([text[start:end].decode() for start, end in pairwise(offsets)], refuses_unseen=True)
    # Older versions count characters but store bytes, which cuts non-ASCII labels short.
    labels = [str(label) for label in getattr(dtype, "categories", ())]
    if list(map(len, labels)) == np.diff(offsets).tolist() and "".join(labels).encode().startswith(text):
        return Labelled(labels, refuses_unseen=True)
    raise ValueError(
        "the XGBoost version that fitted this model cut its non-ASCII category labels short; "
        "pass X with the category dtypes that it had in fitting, or update XGBoost and fit again"
    )


def _read_tree(stored: dict[str, Any], output: int, weight: float) -> Tree:
    left, right = np.array(stored["left_children"], np.int64), np.array(stored["right_children"], np.int64)
    conditions = np.array(stored["split_conditions"], float)
    value = conditions[:, None]
    if (width := int(stored["tree_param"]["size_leaf_vector"])) > 1:
        if "leaf_weights" in stored:  # a leaf's `right` is then its row
            value = np.array(stored["leaf_weights"], float).reshape(-1, width)[np.where(left < 0, right, 0)]
        else:
            value = np.array(stored["base_weights"], float).reshape(-1, width)
    missing_left = np.array(stored["default_left"], np.uint8)
    tree = Tree(
        left,
        right,
        np.array(stored["split_indices"], np.int64),
        np.nextafter(conditions, -np.inf),
        missing_left,
        np.array(stored["sum_hessian"], float),
        value * weight,
        output,
        gain=np.array(stored["loss_changes"], float),
        saw_missing=missing_left.astype(bool),  # with no gaps to learn from, a numeric split sends them right
    )
    return _with_category_sets(tree, stored) if len(stored["categories_nodes"]) else tree


def _with_category_sets(tree: Tree, stored: dict[str, Any]) -> Tree:
    """XGBoost sends the listed categories right, so those nodes' children change places."""
    spans = zip(stored["categories_segments"], stored["categories_sizes"], strict=True)
    index = np.full(len(tree.left), -1)
    index[stored["categories_nodes"]] = np.arange(len(stored["categories_nodes"]))
    swapped = (index >= 0) & (tree.left >= 0)
    return replace(
        tree,
        left=np.where(swapped, tree.right, tree.left),
        right=np.where(swapped, tree.left, tree.right),
        missing_left=tree.missing_left ^ swapped,
        set_index=index,
        sets=bitsets([stored["categories"][start : start + size] for start, size in spans]),
        saw_missing=tree.missing_left.astype(bool) & ~swapped,
    )
