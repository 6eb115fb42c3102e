"""Reads CatBoost models, from their metadata and their JSON export."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import catboost
import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import Categories
from treeviz._data.table import as_numbers
from treeviz._models.objectives import CUSTOM, CUSTOM_REGRESSION, Family, find_objective
from treeviz._models.outputs import Outputs, with_complements
from treeviz._models.readers.base import Adapter, NotAdditiveError, TreeSum, as_columns
from treeviz._models.readers.catboost_categories import Hashed, counted_hashes, export, label_texts, refuse_codes
from treeviz._models.readers.catboost_trees import TreeReader, category_hashes
from treeviz.results.measure import Quantity

_MULTI_LABEL = ("MultiLogloss", "MultiCrossEntropy")
# CatBoost gives a class that it never saw a margin of -inf. This one makes the same probability, and can be added to.
_UNSEEN_CLASS_MARGIN = -1000.0
_SHAP_TOLERANCE = 1e-6
_MAX_OUTLINES = 100


class CatBoostAdapter(Adapter):
    """A CatBoost model of any class, fitted, loaded or summed from others."""

    rounds_to_float32 = True
    takes_offset = True
    has_own_shap = True
    own_measure = "prediction_change"

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        names = list(estimator.feature_names_)
        self.names = names if any(names) else None
        self.n_columns = len(names)
        self._free_texts = estimator.get_text_feature_indices()
        self._embeddings = estimator.get_embedding_feature_indices()
        self._categories: dict[int, Categories] = {k: Hashed([]) for k in estimator.get_cat_feature_indices()}
        self._known_hashes: dict[int, set[int]] = {}

        metadata = estimator.get_metadata()
        scale, bias = estimator.get_scale_and_bias()
        self._scale = float(scale)
        self._bias = np.atleast_1d(np.array(bias, float))
        self.outputs = self._read_outputs(metadata)
        parameters = json.loads(metadata.get("params", "{}"))
        self.weighs_classes = len(set(parameters.get("data_processing_options", {}).get("class_weights", ()))) > 1
        if not self._bias.any() and _dropped_its_average(parameters):
            self.fitted_offset = "baseline"
        # With `classes_count` or `class_names`, the trees have margins only for the classes that were seen.
        self._seen = np.arange(len(self._bias))
        if self.outputs.n_margins > len(self._bias):
            self._seen = np.array(json.loads(metadata["class_params"])["class_to_label"], np.int64)
        with self.reading_trees():
            self.trees = self._read_tree_sum()

    def _read_outputs(self, metadata: Any) -> Outputs:
        parameters = json.loads(metadata.get("params", "{}"))
        # A sum of models has no parameters, and has a loss only if its members share one.
        loss = parameters.get("loss_function") or json.loads(metadata.get("loss_function", "{}"))
        name, settings = loss.get("type"), loss.get("params", {})
        objective = find_objective(Family.CATBOOST, name)
        classes = self.estimator.classes_
        n_margins = len(self._bias)

        if objective is CUSTOM and len(classes):  # predict_proba applies the usual link whatever the loss
            objective = find_objective(Family.CATBOOST, "Logloss" if n_margins == 1 else "MultiClass")
        elif objective is CUSTOM and isinstance(self.estimator, catboost.CatBoostRegressor):
            objective = CUSTOM_REGRESSION
        elif name == "Tweedie":
            objective = objective.with_variance_power(float(settings["variance_power"]))
        elif objective.meaning.quantity is Quantity.LOG_TIME:
            distribution = settings.get("dist", "Normal").lower()
            objective = objective.with_time_distribution(distribution, float(settings.get("scale", 1)))

        if not objective.is_classification:
            alphas = [float(word) for word in settings.get("alpha", "0.5").split(",")]
            return objective.regressor(n_margins, alphas)
        has_labels = len(classes) > 0 and name not in _MULTI_LABEL
        labels = [classes] if has_labels else [np.arange(2)] * n_margins
        threshold = metadata.get("binclass_probability_threshold", None)
        return replace(
            objective.classifier(labels, n_margins),
            threshold=None if threshold is None else float(threshold),
            target_border=parameters.get("data_processing_options", {}).get("target_border"),
        )

    def _read_tree_sum(self) -> TreeSum | None:
        if self._free_texts or self._embeddings:
            self.refusal = "splits on numbers that it derives from its text or embedding features"
            return None
        try:
            document = export(self.estimator)
        except catboost.CatBoostError:
            self.refusal = "cannot be exported by CatBoost, as happens when it was fitted on infinite values"
            return None
        picked_out, counted = category_hashes(document), counted_hashes(document)
        self._categories = {column: Hashed(hashes) for column, hashes in picked_out.items()}
        self._known_hashes = {column: {*hashes, *counted.get(column, ())} for column, hashes in picked_out.items()}
        if document["features_info"].get("ctrs"):
            self.refusal = (
                "splits on statistics of its text columns, not on the columns themselves "
                "(a one_hot_max_size above their number of categories avoids that)"
            )
            self.outlines = TreeSum(
                TreeReader(_without_statistics(document)).trees(), self._bias, np.ones_like(self._bias)
            )
            return None
        trees = TreeReader(document).trees()
        if self.outputs.n_margins > len(self._seen):
            trees = [replace(tree, value=self._for_all_classes(tree.value, 0.0)) for tree in trees]
        base = self._for_all_classes(self._bias, _UNSEEN_CLASS_MARGIN)
        return TreeSum(trees, base, np.full(len(base), self._scale))

    def _for_all_classes(self, values: np.ndarray, unseen: float) -> np.ndarray:
        """Values for the trees' margins, on the last axis, with `unseen` for the classes that have none."""
        widened = np.full((*values.shape[:-1], self.outputs.n_margins), unseen)
        widened[..., self._seen] = values
        return widened

    def categories(self, data: Any) -> dict[int, Categories]:
        return self._categories

    @property
    def columns_to_check(self) -> Sequence[int]:
        return [column for column, hashes in self._known_hashes.items() if hashes]

    def check_column(self, column: int, values: pd.Series, name: Hashable) -> None:
        refuse_codes(values, self._known_hashes[column], name)

    def as_input(self, data: Any, n_threads: int = -1) -> Any:
        if sparse.issparse(data) and not self._categories:
            return catboost.Pool(data, thread_count=n_threads)
        frame = pd.DataFrame(data.toarray() if sparse.issparse(data) else data)
        columns: dict[Hashable, Any] = {}
        for position, name in enumerate(self.names or range(frame.shape[1])):
            column = frame.iloc[:, position]
            if position in self._categories:
                places, texts = label_texts(column, name)
                columns[name] = np.array(texts, object)[places]
            elif position in self._free_texts or position in self._embeddings:
                columns[name] = column.to_numpy()
            else:
                columns[name] = as_numbers(column, name)
        return catboost.Pool(
            pd.DataFrame(columns),
            cat_features=list(self._categories),
            text_features=self._free_texts or None,
            embedding_features=self._embeddings or None,
            thread_count=n_threads,
        )

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        pool = self.as_input(data)
        if offset is not None:
            pool.set_baseline(offset[:, self._seen])
        return self.predict_unchanged(self.estimator, pool)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        is_classifier = isinstance(self.estimator, catboost.CatBoostClassifier)
        if offset is None and is_classifier:
            probability = as_columns(model.predict_proba(data))
            return with_complements(probability) if self.outputs.n_outputs > 1 else probability
        if offset is None and self._predict_applies_link and not self.outputs.link.is_identity:
            return as_columns(model.predict(data))
        # The option is passed only where it is needed, as a ranker does not take it.
        options = {"prediction_type": "RawFormulaVal"} if is_classifier or self._predict_applies_link else {}
        margins = as_columns(model.predict(data, **options))
        if offset is not None:  # only a Pool can carry a baseline, and CatBoost just adds it
            margins = margins + offset
        return self.outputs.to_response(margins)

    @property
    def _predict_applies_link(self) -> bool:
        """CatBoostRegressor applies the link of some losses, if it was given them by name. Other classes apply none."""
        if not isinstance(self.estimator, catboost.CatBoostRegressor):
            return False
        parameters = self.estimator.get_params()
        loss = str(parameters.get("objective") or parameters.get("loss_function"))
        return loss.startswith(("Poisson", "Tweedie")) or loss == "RMSEWithUncertainty"

    def own_margins(self, data: Any) -> np.ndarray:
        margins = as_columns(catboost.CatBoost.predict(self.estimator, self.as_input(data), "RawFormulaVal"))
        return self._for_all_classes(margins[:, self._seen], _UNSEEN_CLASS_MARGIN)

    def own_importances(self) -> np.ndarray:
        return np.asarray(self.estimator.get_feature_importance(type="PredictionValuesChange"), float)

    def own_shap(self, data: Any, n_threads: int = 1) -> np.ndarray:
        pool = self.as_input(data, n_threads)
        model = self._unscaled
        values = model.get_feature_importance(pool, type="ShapValues", thread_count=n_threads)
        values = np.reshape(values, (data.shape[0], -1, data.shape[1] + 1)).transpose(0, 2, 1)
        margins = catboost.CatBoost.predict(model, pool, "RawFormulaVal", thread_count=n_threads)
        _require_additive(values, as_columns(margins)[:, self._seen])

        values = self._for_all_classes(self._scale * values, 0.0)
        values[:, -1] += self._for_all_classes(self._bias, _UNSEEN_CLASS_MARGIN)
        return values

    def own_shap_pairs(self, data: Any, n_threads: int = 1) -> np.ndarray:
        self.own_shap(data, n_threads)  # refuses a model whose values do not add up
        pool, n_rows, size = self.as_input(data, n_threads), data.shape[0], data.shape[1] + 1
        try:
            values = self._unscaled.get_feature_importance(pool, type="ShapInteractionValues", thread_count=n_threads)
        except catboost.CatBoostError as error:
            raise ValueError(f"CatBoost gives no SHAP pairs for this model ({error}); pass method='h'") from error
        values = np.reshape(values, (n_rows, -1, size, size))[:, :, :-1, :-1]
        return self._for_all_classes(self._scale * np.moveaxis(values, 1, -1), 0.0)

    @cached_property
    def _unscaled(self) -> Any:
        """The bare sum of the trees: CatBoost refuses SHAP values for a model with a scale."""
        model = self.estimator.copy()
        model.set_scale_and_bias(1.0, [0.0] * len(self._bias))
        return model


def _without_statistics(document: dict[str, Any]) -> dict[str, Any]:
    """The export's first symmetric trees, less their splits on statistics. The leaves that those part are joined."""
    trees = []
    for stored in (document.get("oblivious_trees") or [])[:_MAX_OUTLINES]:
        splits = stored["splits"] or []
        # The first split sets the lowest bit of a leaf's number, which is the last axis.
        dropped = tuple(-1 - level for level, split in enumerate(splits) if split["split_type"] == "OnlineCtr")
        weights = np.reshape(stored["leaf_weights"], (2,) * len(splits)).sum(axis=dropped).ravel()
        if kept := [split for split in splits if split["split_type"] != "OnlineCtr"]:
            values = np.zeros(len(weights) * len(document["scale_and_bias"][1]))
            trees.append({"splits": kept, "leaf_weights": weights, "leaf_values": values})
    return document | {"oblivious_trees": trees}


def _dropped_its_average(parameters: dict[str, Any]) -> bool:
    """Under squared error CatBoost starts from the mean y, unless it is told not to or the rows have a baseline."""
    return (
        parameters.get("loss_function", {}).get("type") in ("RMSE", "MultiRMSE")
        and parameters.get("boosting_options", {}).get("boost_from_average") is False
        and "boost_from_average" not in parameters.get("flat_params", {"boost_from_average": None})
    )


def _require_additive(values: np.ndarray, margins: np.ndarray) -> None:
    error = np.abs(values.sum(axis=1) - margins)
    if (error > _SHAP_TOLERANCE * np.abs(values).sum(axis=1)).any():
        raise NotAdditiveError(
            f"CatBoost's own SHAP values do not add up to this model's predictions (they are off by up to "
            f"{error.max():.3g}), as happens with text columns under grow_policy='Depthwise' or 'Lossguide'; "
            "fit with the default grow_policy, or with a one_hot_max_size above the number of categories"
        )
