"""Reads CatBoost models, from their JSON export."""

import json
import tempfile
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import Categories, bitsets, set_index
from treeviz._data.table import as_numbers
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import EXP, IDENTITY, Link, sigmoid, softmax
from treeviz._models.outputs import Outputs, with_complements
from treeviz._models.quantities import Unit
from treeviz._models.readers.base import Adapter, TreeSum, as_columns

_TRAINING_LOGS_OFF = {"verbose": False, "allow_writing_files": False, "thread_count": 1}


def _export(model: Any, pool: Any = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return dict(json.loads(path.read_bytes()))


def _mean_and_variance(raw: np.ndarray) -> np.ndarray:
    return np.stack([raw[..., 0], np.exp(2 * raw[..., 1])], axis=-1)


def _label_texts(column: pd.Series, name: Hashable) -> tuple[np.ndarray, list[str]]:
    """CatBoost knows a label by its text."""
    places, labels = pd.factorize(column)
    if (places < 0).any():
        raise ValueError(
            f"column {name!r} has missing values, which CatBoost does not take in a category column; "
            "fill them with the label that stood for them in fitting"
        )
    return places, [_as_text(label) for label in labels]


def _as_text(label: Any) -> str:
    is_whole = isinstance(label, bool | np.bool_) or (isinstance(label, float) and label.is_integer())
    return str(int(label) if is_whole else label)


@dataclass(frozen=True)
class _Hashed:
    """The model stores only the hashes that it splits on; a hash's code is its position among them."""

    hashes: Sequence[int]
    labels: None = None
    _hash_of: dict[str, int] = field(default_factory=dict)

    def codes(self, column: pd.Series, name: Hashable) -> np.ndarray:
        places, texts = _label_texts(column, name)
        if new := [text for text in texts if text not in self._hash_of]:
            self._hash_of.update(_hash_labels(new))
        code_of = {value: code for code, value in enumerate(self.hashes)}
        return np.array([code_of.get(self._hash_of[text], len(code_of)) for text in texts], float)[places]


def _hash_labels(texts: Sequence[str]) -> dict[str, int]:
    """CatBoost reveals hashes only in the export of a model with a pool, so a tiny model is fitted for that."""
    tiny = catboost.CatBoostRegressor(iterations=1, depth=1, **_TRAINING_LOGS_OFF)
    tiny.fit(catboost.Pool([["a"], ["b"]], [0, 1], cat_features=[0]))
    pool = catboost.Pool([[text] for text in texts], cat_features=[0])
    return {entry["value"]: entry["hash"] for entry in _export(tiny, pool)["features_info"]["cat_features_hash"]}


class CatBoostAdapter(Adapter):
    rounds_to_float32 = True
    takes_offset = True
    own_measure = "prediction_change"

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        names = list(estimator.feature_names_)
        self.n_columns = len(names)
        self.names = names if any(names) else None
        loss = estimator.get_all_params().get("loss_function", "").partition(":")[0]
        self._untouched = {*estimator.get_text_feature_indices(), *estimator.get_embedding_feature_indices()}
        self._categories: dict[int, Categories] = {k: _Hashed([]) for k in estimator.get_cat_feature_indices()}
        self.outputs = self._read_outputs(loss, np.size(estimator.get_scale_and_bias()[1]))
        if self._untouched:  # such a model cannot be exported
            self.refusal = "splits on numbers that it derives from its text or embedding features"
            return
        document = _export(estimator)
        info = document["features_info"]
        scale, bias = document["scale_and_bias"]
        stored_trees = document.get("oblivious_trees") or document.get("trees") or []
        self._floats = {each["feature_index"]: each for each in info.get("float_features", [])}
        self._texts = {each["feature_index"]: each for each in info.get("categorical_features", [])}
        self._hashes = {k: [value % 2**32 for value in each.get("values", [])] for k, each in self._texts.items()}
        self._categories = {each["flat_feature_index"]: _Hashed(self._hashes[k]) for k, each in self._texts.items()}
        if info.get("ctrs"):
            self.refusal = (
                "splits on statistics of its text columns, not on the columns themselves "
                "(a one_hot_max_size above their number of categories avoids that)"
            )
            return
        read = self._oblivious_tree if "oblivious_trees" in document else self._nested_tree
        trees = [read(stored, len(bias)) for stored in stored_trees]
        self.trees = TreeSum(trees, np.array(bias, float), np.full(len(bias), float(scale)))

    def _read_outputs(self, loss: str, width: int) -> Outputs:
        classes = self.estimator.classes_
        if loss in ("MultiLogloss", "MultiCrossEntropy"):
            return Outputs.classifier([np.arange(2)] * width, sigmoid(), is_binary_margin=True)
        is_classifier = isinstance(self.estimator, catboost.CatBoostClassifier)
        if width == 1 and (is_classifier or loss in ("Logloss", "CrossEntropy", "Focal")):
            return Outputs.classifier([classes if len(classes) else np.arange(2)], sigmoid(), is_binary_margin=True)
        if width > 1 and len(classes):
            return Outputs.classifier([classes], sigmoid() if loss == "MultiClassOneVsAll" else softmax())
        if not isinstance(self.estimator, catboost.CatBoostRegressor):
            return Outputs(width)  # the plain class predicts margins
        links = {"Poisson": EXP, "Tweedie": EXP, "RMSEWithUncertainty": Link(_mean_and_variance, Unit.MARGIN)}
        return Outputs(width, links.get(loss, IDENTITY))

    def _split(self, split: dict[str, Any]) -> tuple[int, float, bool, int]:
        """Column, threshold, whether NaN goes left, and the one category that is picked out, or -1."""
        if split["split_type"] == "FloatFeature":
            feature = self._floats[split["float_feature_index"]]
            missing_left = feature["nan_value_treatment"] != "AsTrue"
            return feature["flat_feature_index"], float(np.float32(split["border"])), missing_left, -1
        if split["split_type"] != "OneHotFeature":
            raise ValueError(f"treeviz does not know CatBoost's split type {split['split_type']!r}; update treeviz")
        position = split["cat_feature_index"]
        code = self._hashes[position].index(split["value"] % 2**32)
        return self._texts[position]["flat_feature_index"], 0.0, False, code

    def _oblivious_tree(self, stored: dict[str, Any], width: int) -> Tree:
        """A complete tree in heap order. The last split is the root, as in CatBoost's own SHAP."""
        levels = [self._split(split) for split in reversed(stored["splits"] or [])]
        n_leaves = 2 ** len(levels)
        splits = np.repeat(np.array([*levels, (0, 0, 0, -1)], float), 2 ** np.arange(len(levels) + 1), axis=0)
        left = np.r_[2 * np.arange(n_leaves - 1) + 1, np.full(n_leaves, -1)]
        weights = np.array(stored["leaf_weights"], float)
        cover = np.concatenate([weights.reshape(2**depth, -1).sum(axis=1) for depth in range(len(levels) + 1)])
        value = np.vstack([np.zeros((n_leaves - 1, width)), np.reshape(stored["leaf_values"], (n_leaves, width))])
        return self._tree(left, splits, cover, value)

    def _nested_tree(self, stored: dict[str, Any], width: int) -> Tree:
        nodes, left = [stored], []
        for node in nodes:  # grows as it is read
            left.append(len(nodes) if "split" in node else -1)
            nodes.extend((node["left"], node["right"]) if "split" in node else ())
        splits = np.array([self._split(node["split"]) if "split" in node else (0, 0, 0, -1) for node in nodes], float)
        cover = np.array([node.get("weight", 0) for node in nodes], float)
        for parent in np.flatnonzero(np.array(left) >= 0)[::-1]:
            cover[parent] = cover[left[parent]] + cover[left[parent] + 1]
        value = np.array([np.resize(node.get("value", 0.0), width) for node in nodes], float)
        return self._tree(np.array(left), splits, cover, value)

    def _tree(self, left: np.ndarray, splits: np.ndarray, cover: np.ndarray, value: np.ndarray) -> Tree:
        feature, threshold, missing_left, code = splits.T
        is_set = code >= 0  # the category goes right, so those nodes' children change places
        gappy = [each["flat_feature_index"] for each in self._floats.values() if each["has_nans"]]
        return Tree(
            left + is_set,
            left + ~is_set,
            feature.astype(np.int64),
            threshold,
            missing_left,
            cover,
            value,
            set_index=set_index(is_set),
            sets=bitsets(code[is_set, None].astype(int).tolist()),
            saw_missing=np.isin(feature, gappy),
        )

    def categories(self, data: Any) -> dict[int, Categories]:
        return self._categories

    def _pool(self, data: Any) -> Any:
        if sparse.issparse(data) and not self._categories:
            return catboost.Pool(data)
        frame = pd.DataFrame(data.toarray() if sparse.issparse(data) else data)
        columns: dict[Hashable, Any] = {}
        for position, name in enumerate(self.names or range(frame.shape[1])):
            column = frame.iloc[:, position]
            if position in self._categories:
                places, texts = _label_texts(column, name)
                columns[name] = np.array(texts, object)[places]
            else:
                columns[name] = column.to_numpy() if position in self._untouched else as_numbers(column, name)
        return catboost.Pool(
            pd.DataFrame(columns),
            cat_features=list(self._categories),
            text_features=self.estimator.get_text_feature_indices() or None,
            embedding_features=self.estimator.get_embedding_feature_indices() or None,
        )

    def as_input(self, data: Any) -> Any:
        return self._pool(data)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        if offset is not None:
            return self.outputs.to_response(as_columns(model.predict(data, prediction_type="RawFormulaVal")) + offset)
        if self.outputs.classes is None:
            return as_columns(model.predict(data))
        if isinstance(self.estimator, catboost.CatBoostClassifier):
            probability = as_columns(model.predict_proba(data))
        else:
            probability = as_columns(model.predict(data, prediction_type="Probability"))
        return with_complements(probability) if self.outputs.n_outputs > 1 else probability

    def own_importances(self) -> np.ndarray:
        return np.asarray(self.estimator.get_feature_importance(type="PredictionValuesChange"), float)

    def own_shap(self, data: Any, n_threads: int = 1) -> np.ndarray:
        values = self.estimator.get_feature_importance(self._pool(data), type="ShapValues", thread_count=n_threads)
        return np.asarray(values).reshape(data.shape[0], -1, data.shape[1] + 1).transpose(0, 2, 1)
