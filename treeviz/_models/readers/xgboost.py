"""Reads XGBoost's wrappers and its Booster, from the saved model."""

import json
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy import sparse

from treeviz._data.categories import Categories
from treeviz._data.table import is_plain_number
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.links import MIN_EXPECTILE_STEP, SIGMOID, SOFTMAX, SORTED, STACKED_EXPECTILES, LinkKind
from treeviz._models.objectives import CUSTOM, CUSTOM_REGRESSION, Family, Objective, find_objective
from treeviz._models.outputs import Outputs, with_complements
from treeviz._models.readers.base import Adapter, TreeSum, as_columns, with_category_dtypes
from treeviz._models.readers.xgboost_categories import CategoryColumn, stores_labels
from treeviz._models.readers.xgboost_trees import highest_codes, read_trees, read_ubjson
from treeviz.results.measure import Quantity

_RAW_LOGIT = "binary:logitraw"  # its predict gives log-odds
_CLASS_NUMBERS = "multi:softmax"  # its predict gives class numbers
_USUAL_MARKERS = (-99, -999, -9999, -99999, -999999, 999, 9999, 99999, 999999)
_CHANCE_GAINS = 16


class XGBoostAdapter(Adapter):
    """An XGBoost model: one of the scikit-learn wrappers, or a Booster."""

    precision = 5e-7  # it sums in float32
    rounds_to_float32 = True
    sparse_zeros_are_missing = True
    takes_labels_from_table = True
    takes_offset = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self._is_wrapper = not isinstance(estimator, xgboost.Booster)
        self._is_classifier = isinstance(estimator, xgboost.XGBClassifier)
        self._booster = estimator.get_booster() if self._is_wrapper else estimator
        if self._is_wrapper and estimator.missing is not None:
            self.missing_value = float(estimator.missing)

        document = _saved_model(self._booster)
        learner = document["learner"]
        parameters = learner["learner_model_param"]
        booster = learner["gradient_booster"]
        model = booster.get("gbtree", booster)["model"]  # older versions wrap DART's trees
        self.names = learner["feature_names"] or None
        self.n_columns = int(parameters["num_feature"])
        self._category_columns = self._read_category_columns(model, learner["feature_types"])

        n_margins = max(int(parameters["num_class"]), int(parameters["num_target"]))
        self._objective_name = learner["objective"]["name"]
        self._poisson_step = learner["objective"].get("poisson_regression_param", {}).get("max_delta_step")
        self._objective = _read_objective(learner["objective"], n_margins, document["version"])
        self.outputs = self._read_outputs(n_margins, _read_alphas(learner["objective"]))
        self.weighs_classes = _positive_weight(learner["objective"]) != 1
        self._intercept = self._read_intercept(parameters["base_score"], n_margins)
        if booster["name"] == "gblinear":
            self.refusal = "uses booster='gblinear', which has no trees"
        elif not all("sum_hessian" in tree for tree in model["trees"]):
            self.refusal = "has multi-output trees, whose covers XGBoost stores only from version 3.2 on"
        else:
            with self.reading_trees():
                self.trees = self._read_tree_sum(booster, model, learner["attributes"].get("best_iteration"))
                if model["trees"] and _shows_base_margin(learner, model["trees"][0], document["version"]):
                    self.fitted_offset = "base_margin"

    def _read_category_columns(self, model: dict[str, Any], types: list[str]) -> dict[int, CategoryColumn]:
        positions = [position for position, kind in enumerate(types) if kind == "c"]
        encodings = model.get("cats", {}).get("enc") or [{}] * len(types)
        needs_codes = not all(stores_labels(encodings[position]) for position in positions)
        highest = highest_codes(model.get("trees", [])) if needs_codes else {}
        names = self.names or range(len(types))
        return {k: CategoryColumn(names[k], encodings[k], highest.get(k, -1), self.missing_value) for k in positions}

    def _read_outputs(self, n_margins: int, alphas: list[float]) -> Outputs:
        """What is predicted depends on the objective, and on the class that holds the model."""
        objective = self._objective
        if objective.link is SOFTMAX:
            return objective.classifier([np.arange(n_margins)], n_margins)
        if self._is_classifier and objective.meaning.quantity is not Quantity.RANKING_SCORE:
            outputs = objective.classifier([np.arange(2)] * n_margins, n_margins)
            if self._objective_name == _RAW_LOGIT:  # its predict compares the log-odds with 0.5
                return replace(outputs, threshold=float(SIGMOID(np.array(0.5))))
            return outputs
        if not self._is_wrapper and objective.is_classification:
            return objective.classifier([np.arange(2)] * n_margins, n_margins)
        if self._objective_name == _RAW_LOGIT:
            return CUSTOM.regressor(n_margins)
        # With a function as its objective, the wrapper saves the model as plain regression.
        if self._is_wrapper and callable(self.estimator.objective) and objective.link.is_identity:
            return CUSTOM_REGRESSION.regressor(n_margins)
        return objective.regressor(n_margins, alphas)

    def _read_intercept(self, base_score: str, n_margins: int) -> np.ndarray:
        """XGBoost stores the intercept as a prediction: one number before version 3.1, and then one per margin."""
        stored = np.resize(np.array(json.loads(base_score), np.float32), n_margins).astype(float)
        link = self._objective.link
        if self._objective is CUSTOM:
            # For an unknown link: a row's margins less its margins from a base margin of 0.
            row = xgboost.DMatrix(np.full((1, self._booster.num_features()), np.nan))
            with_intercept = as_columns(self._booster.predict(row, output_margin=True, validate_features=False))
            row = xgboost.DMatrix(np.full((1, row.num_col()), np.nan), base_margin=np.zeros_like(with_intercept))
            without = as_columns(self._booster.predict(row, output_margin=True, validate_features=False))
            return np.ravel(with_intercept - without)
        if link.kind is LinkKind.LOG:
            return np.asarray(np.log(stored))
        if link.kind is LinkKind.LOGIT and self._objective_name != _RAW_LOGIT:
            # The logit as XGBoost computes it, which loses several digits near 1.
            one = np.float32(1)
            clipped = np.clip(stored, 1e-6, 1 - 1e-6).astype(np.float32)
            return -np.log(one / clipped - one).astype(float)
        if link is STACKED_EXPECTILES:
            # The margins from which `STACKED_EXPECTILES` gives these expectiles.
            steps = np.maximum(np.diff(stored) - MIN_EXPECTILE_STEP, MIN_EXPECTILE_STEP)
            inverse_softplus = steps + np.log(-np.expm1(-steps))
            return np.concatenate([stored[:1], inverse_softplus])
        return stored

    def _read_tree_sum(self, booster: dict[str, Any], model: dict[str, Any], best_iteration: str | None) -> TreeSum:
        round_starts = model["iteration_indptr"]
        self._round_starts = set(round_starts)
        n_trees = len(model["trees"])
        if self._is_wrapper and best_iteration is not None:  # a Booster's predict uses every tree
            n_trees = round_starts[int(best_iteration) + 1]
        dart_weights = booster.get("weight_drop", model.get("weight_drop", []))
        weights = np.array(dart_weights[:n_trees], float) if len(dart_weights) else np.ones(n_trees)
        trees = read_trees(model["trees"][:n_trees], model["tree_info"][:n_trees], weights)
        is_one_round = len(round_starts) == 2
        is_forest = is_one_round and int(model["gbtree_model_param"]["num_parallel_tree"]) > 1
        return TreeSum(trees, self._intercept, np.ones(len(self._intercept)), averaged=is_forest, strict=True)

    def spell(self, name: Hashable) -> str:
        return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)

    def categories(self, data: Any) -> dict[int, Categories]:
        if not self._category_columns:
            return {}
        dtypes = dict(enumerate(data.dtypes)) if isinstance(data, pd.DataFrame) else {}
        return {k: column.categories(dtypes.get(k)) for k, column in self._category_columns.items()}

    @cached_property
    def _ranges_beside_missing(self) -> dict[int, tuple[float, float]]:
        """The lowest and highest threshold of each number column that had missing values in fitting.

        Splits that never saw one all send them the same way.
        """
        if self._is_wrapper or self.trees is None or not self.trees.trees:
            return {}
        fields = ("left", "feature", "threshold", "missing_left")
        nodes = pd.DataFrame({key: np.concatenate([getattr(tree, key) for tree in self.trees.trees]) for key in fields})
        splits = nodes[(nodes["left"] >= 0) & ~nodes["feature"].isin(self._category_columns)].groupby("feature")
        ranges = splits["threshold"].agg(["min", "max"])[splits["missing_left"].nunique() > 1]
        return {column: (lowest, highest) for column, lowest, highest in ranges.itertuples()}

    @property
    def columns_to_check(self) -> Sequence[int]:
        return list(self._ranges_beside_missing)

    def check_column(self, column: int, values: pd.Series, name: Hashable) -> None:
        """A Booster does not keep the `missing=` of its DMatrix."""
        if not is_plain_number(values.dtype) or values.isna().any():
            return
        lowest, highest = self._ranges_beside_missing[column]
        for marker in (values.min(), values.max()):
            if marker in _USUAL_MARKERS and (marker < 4 * lowest if marker < 0 else marker > 4 * highest):
                raise ValueError(
                    f"column {name!r} holds {marker:.0f}, far from all of this Booster's thresholds, and no missing "
                    f"values, though it had some in fitting. A Booster does not keep DMatrix(missing={marker:.0f}); "
                    f"pass that DMatrix, X.replace({marker:.0f}, np.nan), or for an array "
                    f"np.where(X == {marker:.0f}, np.nan, X)"
                )

    def row_covers(self, first_trees: Ensemble, leaves: np.ndarray) -> Iterator[np.ndarray]:
        """A cover is a sum of hessians, which depend on the margins that the earlier rounds gave."""
        margins = np.tile(self._intercept, (leaves.shape[1], 1))
        for position, (output, own) in enumerate(zip(first_trees.outputs, leaves, strict=True)):
            if position in self._round_starts:
                hessians = self._hessians(margins)
            outputs = slice(output, output + first_trees.values.shape[1])
            yield hessians[:, outputs].sum(axis=1)
            margins[:, outputs] += first_trees.values[own]

    def _hessians(self, margins: np.ndarray) -> np.ndarray:
        """Ones where they are constant, or depend on y."""
        link = self._objective.link
        if link.kind in (LinkKind.LOGIT, LinkKind.SOFTMAX):
            probability = link(margins)
            return np.asarray(probability * (1 - probability) * (2 if link is SOFTMAX else 1))
        if self._poisson_step is not None:
            return np.asarray(np.exp(margins + float(self._poisson_step)))
        return np.ones_like(margins)

    def margin_shift(self, offset: np.ndarray) -> np.ndarray:
        return np.asarray(offset - self._intercept)  # a base margin takes the intercept's place

    def as_input(self, data: Any) -> Any:
        labels = {
            position: self._category_columns[position].as_fitted(categories.labels)
            for position, categories in self.categories(data).items()
            if categories.labels is not None
        }
        return with_category_dtypes(data, labels, self.names)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        data, options = self._predict_arguments(data, offset)
        if self._needs_margins:
            return self.outputs.to_response(as_columns(model.predict(data, output_margin=True, **options)))
        if self._is_classifier:
            predicted = as_columns(model.predict_proba(data, **options))
        else:
            predicted = as_columns(model.predict(data, **options))
        has_one_column_per_output = predicted.shape[1] == self.outputs.n_outputs
        if self.outputs.is_binary_margin and has_one_column_per_output:
            return with_complements(predicted)
        return predicted

    def own_margins(self, data: Any) -> np.ndarray:
        data, options = self._predict_arguments(self.as_input(data), None)
        return as_columns(self.estimator.predict(data, output_margin=True, **options))

    def _predict_arguments(self, data: Any, offset: np.ndarray | None) -> tuple[Any, dict[str, Any]]:
        """The data, and only the options that are needed, as a subclass may take nothing but X."""
        options: dict[str, Any] = {}
        if not self._is_wrapper:
            data = xgboost.DMatrix(data, enable_categorical=True, base_margin=offset)
            options["validate_features"] = False
        elif offset is not None:
            options["base_margin"] = offset
        if self.names and sparse.issparse(data):
            options["validate_features"] = False
        return data, options

    @property
    def _needs_margins(self) -> bool:
        """Whether the model's `predict` gives something other than what we show."""
        is_scoring_classifier = self._is_classifier and self.outputs.classes is None
        has_other_predict = self._objective_name in (_RAW_LOGIT, _CLASS_NUMBERS)
        return self._objective is CUSTOM or has_other_predict or is_scoring_classifier


def _saved_model(booster: Any) -> dict[str, Any]:
    try:
        saved = booster.save_raw("ubj")
    except xgboost.core.XGBoostError as error:  # it cannot save a model that has no features yet
        raise ValueError("this Booster is not fitted; make one with xgboost.train, or call load_model") from error
    return dict(read_ubjson(bytes(saved)))


def _positive_weight(objective: dict[str, Any]) -> float:
    return float(objective.get("reg_loss_param", {}).get("scale_pos_weight", 1))


def _shows_base_margin(learner: dict[str, Any], first_tree: dict[str, Any], version: Sequence[int]) -> bool:
    """XGBoost fits its intercept to y alone, so the first root has nothing to add unless the rows start elsewhere."""
    parameters, objective = learner["learner_model_param"], learner["objective"]
    is_fitted = parameters.get("boost_from_average") == "1" and np.any(
        np.array(json.loads(parameters["base_score"])) != 0.5  # the value that stays where none is fitted
    )
    # Otherwise the intercept is one Newton step from zero, which stops short of the best value.
    is_best = objective["name"] == "reg:squarederror" or (tuple(version) >= (3, 1) and _positive_weight(objective) == 1)
    gains = first_tree["loss_changes"][first_tree["left_children"] >= 0]
    if not (is_fitted and is_best and len(gains)):
        return False
    # A subsample moves the root by chance, which gains less than a split does on average.
    root_gain = float(first_tree["base_weights"][0]) ** 2 * float(first_tree["sum_hessian"][0])
    return bool(root_gain > _CHANCE_GAINS * gains.mean())


def _read_objective(stored: dict[str, Any], n_margins: int, version: Sequence[int]) -> Objective:
    objective = find_objective(Family.XGBOOST, stored["name"])
    quantity = objective.meaning.quantity
    if quantity is Quantity.SURVIVAL_TIME:
        settings = stored["aft_loss_param"]
        scale = float(settings["aft_loss_distribution_scale"])
        return objective.with_time_distribution(settings["aft_loss_distribution"], scale)
    if "tweedie_regression_param" in stored and objective is not CUSTOM:
        power = np.float32(stored["tweedie_regression_param"]["tweedie_variance_power"])
        return objective.with_variance_power(float(str(power)))  # by way of text, so that 1.3 is not 1.29999995
    if quantity is Quantity.QUANTILE and n_margins > 1 and tuple(version) >= (3, 3):
        return replace(objective, link=SORTED)
    if quantity is Quantity.EXPECTILE and n_margins > 1:
        return replace(objective, link=STACKED_EXPECTILES)
    return objective


def _read_alphas(objective: dict[str, Any]) -> list[float]:
    """The levels of the quantiles or expectiles, if the model predicts any."""
    for kind in ("quantile", "expectile"):
        if f"{kind}_loss_param" in objective:
            text = objective[f"{kind}_loss_param"][f"{kind}_alpha"]
            return [float(word) for word in text.strip("[]()").split(",")]
    return []
