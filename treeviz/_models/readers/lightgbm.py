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
from treeviz._models.links import SIGNED_SQUARE, LinkKind, sigmoid
from treeviz._models.objectives import CUSTOM, CUSTOM_REGRESSION, Family, Objective, find_objective
from treeviz._models.outputs import Outputs, with_complements
from treeviz._models.readers.base import Adapter, TreeSum, as_columns, with_category_dtypes
from treeviz.results.measure import Quantity

_ZERO = float(np.float32(1e-35))  # smaller inputs count as 0
_DEFAULT_ALPHA = 0.9
_DEFAULT_VARIANCE_POWER = 1.5
# A split's `decision_type` holds two flags, and above them how it treats missing values.
_CATEGORICAL, _DEFAULT_LEFT, _N_FLAGS = 1, 2, 2
_MISSING_NONE, _MISSING_ZERO, _MISSING_NAN = 0, 1, 2
_INFINITY = 1e300  # as LightGBM writes it


class LightGBMAdapter(Adapter):
    """A LightGBM model: one of the scikit-learn wrappers, or a Booster."""

    takes_labels_from_table = True
    takes_offset = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self._is_wrapper = not isinstance(estimator, lightgbm.Booster)
        body, _, parameters = self._booster.model_to_string().partition("\nend of trees")
        header, *blocks = map(_fields, body.split("\nTree="))

        names = self._booster.feature_name()
        made_up_names = [f"Column_{position}" for position in range(len(names))]
        self.names = None if names == made_up_names else list(names)
        self.n_columns = len(names)
        self._label_lists = self._booster.pandas_categorical or []
        self._split_as_sets = _declared_categories(header, parameters)
        self._zero_is_missing = np.zeros(len(names), bool)

        n_margins = int(header["num_tree_per_iteration"])
        is_forest = "average_output" in header and len(blocks) > 0
        self._n_averaged = len(blocks) // n_margins if is_forest else 1
        self._objective = _read_objective(header.get("objective", "custom"), parameters)
        self.outputs = self._read_outputs(n_margins, float(_parameter(parameters, "alpha") or _DEFAULT_ALPHA))
        # Only the objectives that fit two classes at a time read these.
        self.weighs_classes = header.get("objective", "").startswith(("binary", "multiclassova")) and (
            _parameter(parameters, "is_unbalance") == "1" or float(_parameter(parameters, "scale_pos_weight") or 1) != 1
        )
        if blocks and _shows_init_score(blocks[0], parameters, self._objective):
            self.fitted_offset = "init_score"

        if header["version"] not in ("v3", "v4"):
            self.refusal = f"has LightGBM's unknown model format {header['version']}; update treeviz"
        elif any(block.get("is_linear") == "1" for block in blocks):
            self.refusal = "has linear models in its leaves (linear_tree=True), not constants"
        elif self._stops_early:
            self.refusal = (
                "skips its later trees for some rows, so it is not the sum of its trees "
                "(set_params(pred_early_stop=False) makes it one, with no need to fit again)"
            )
        else:
            trees, zero_as_missing = read_trees(blocks, n_margins)
            self._zero_is_missing[zero_as_missing] = True
            scale = np.full(n_margins, 1 / self._n_averaged)
            self.trees = TreeSum(trees, np.zeros(n_margins), scale, averaged=is_forest)

    @property
    def _booster(self) -> Any:
        """Never stored: fitting a wrapper again gives it a new one, and the self-check must notice that."""
        return self.estimator.booster_ if self._is_wrapper else self.estimator

    def _read_outputs(self, n_margins: int, alpha: float) -> Outputs:
        """What is predicted depends on the objective, and on the class that holds the model."""
        objective = self._objective
        if isinstance(self.estimator, lightgbm.LGBMClassifier):
            return objective.classifier([self.estimator.classes_], n_margins)
        if objective.is_classification and (n_margins > 1 or not self._is_wrapper):
            return objective.classifier([np.arange(max(n_margins, 2))], n_margins)
        if objective is CUSTOM and isinstance(self.estimator, lightgbm.LGBMRanker):
            return find_objective(Family.LIGHTGBM, "lambdarank").regressor()
        if objective is CUSTOM and self._is_wrapper:
            return CUSTOM_REGRESSION.regressor(n_margins)
        return objective.regressor(n_margins, [alpha])

    @property
    def _stops_early(self) -> bool:
        """The wrappers hand `pred_early_stop` on to `predict`, which heeds it in classification and ranking."""
        if not self._is_wrapper:
            return False
        is_heeded = self._objective.is_classification or self._objective.meaning.quantity is Quantity.RANKING_SCORE
        return is_heeded and str(getattr(self.estimator, "pred_early_stop", False)).lower() in ("true", "+")

    def spell(self, name: Hashable) -> str:
        return str(name).replace(" ", "_")

    def categories(self, data: Any) -> dict[int, Categories]:
        categories: dict[int, Categories] = {column: Coded() for column in self._split_as_sets}
        for column, labels in self._labels(data).items():
            categories[column] = Labelled(labels)
        return categories

    def _labels(self, data: Any) -> dict[int, Any]:
        """LightGBM stores the label lists of its category columns, but not which columns those were."""
        if not self._label_lists:
            return {}
        dtypes = data.dtypes if isinstance(data, pd.DataFrame) else []
        typed = {k for k, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)}
        texts = {k for k, dtype in enumerate(dtypes) if dtype.kind == "O" and _holds_text(data.iloc[:, k])}
        declared = set(self._split_as_sets)  # this lacks the ordered categories, which it splits as numbers
        for columns in (declared | typed, typed, declared | texts, texts, declared):
            if len(columns) == len(self._label_lists):
                return dict(zip(sorted(columns), self._label_lists, strict=True))
        raise ValueError(
            f"the model was fitted on {len(self._label_lists)} category columns, and LightGBM does not store which; "
            "pass X as a DataFrame in which those columns, and no others, have the category dtype"
        )

    def encode(self, data: Any, columns: np.ndarray, names: Sequence[Hashable]) -> np.ndarray:
        return super().encode(_as_read(data), columns, names)

    @property
    def reads_number_as_missing(self) -> bool:
        return bool(self._zero_is_missing.any())

    def as_compared(self, matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
        is_zero = np.abs(matrix) <= _ZERO
        matrix[is_zero] = 0.0
        matrix[is_zero & self._zero_is_missing[columns]] = np.nan
        return matrix

    def as_input(self, data: Any) -> Any:
        data = with_category_dtypes(_as_read(data), self._labels(data), self.names)
        return data.astype(float) if sparse.issparse(data) else data

    @property
    def _predicting_model(self) -> Any:
        """The wrappers only hand `predict` on, and some versions warn about names that they made up themselves."""
        is_subclass = not type(self.estimator).__module__.startswith("lightgbm")
        return self.estimator if is_subclass or self._stops_early else self._booster

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return self.predict_unchanged(self._predicting_model, self.as_input(data), offset)

    def own_margins(self, data: Any) -> np.ndarray:
        return self._margins(self._predicting_model, self.as_input(data))

    def _margins(self, model: Any, data: Any) -> np.ndarray:
        """A forest's raw score is the sum of its trees, but it predicts from their mean."""
        return as_columns(model.predict(data, raw_score=True)) / self._n_averaged

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        # LightGBM's predict takes no init_score: its manual says to add that to the raw score.
        if offset is not None or self._objective is CUSTOM:
            margins = self._margins(model, data)
            return self.outputs.to_response(margins if offset is None else margins + offset)
        if hasattr(model, "predict_proba"):
            return as_columns(model.predict_proba(data))
        predicted = as_columns(model.predict(data))
        return with_complements(predicted) if self.outputs.is_binary_margin else predicted


def _fields(block: str) -> dict[str, str]:
    """Lines of the form key=value."""
    lines = (line.partition("=") for line in block.split("\n"))
    return {key: value for key, _, value in lines}


def _parameter(parameters: str, name: str) -> str:
    """A training parameter, from its line of the form [name: value]."""
    return parameters.partition(f"[{name}: ")[2].partition("]")[0]


def _read_objective(text: str, parameters: str) -> Objective:
    """The text is a name and its settings, such as "binary sigmoid:1" or "regression sqrt"."""
    name, *settings = text.split()
    objective = find_objective(Family.LIGHTGBM, name)
    if objective is CUSTOM:
        return objective
    if name == "tweedie":
        power = _parameter(parameters, "tweedie_variance_power") or _DEFAULT_VARIANCE_POWER
        return objective.with_variance_power(float(power))
    for setting in settings:
        key, _, value = setting.partition(":")
        if key == "sigmoid":
            objective = replace(objective, link=sigmoid(float(value)))
        elif key == "sqrt" and objective.link.is_identity:
            objective = replace(objective, link=SIGNED_SQUARE, meaning=replace(objective.meaning, is_mean=False))
    return objective


def _shows_init_score(first_tree: dict[str, str], parameters: str, objective: Objective) -> bool:
    """LightGBM adds the margin of the mean y to its first tree, and resets that tree's shrinkage to 1.

    It does not where the rows have an init_score, or where that margin is 0.
    """
    is_usual = _parameter(parameters, "boosting") in ("gbdt", "goss") and objective is not CUSTOM
    if not is_usual or _parameter(parameters, "boost_from_average") != "1" or first_tree["shrinkage"] == "1":
        return False
    values, hessians, counts = (
        np.array(first_tree[f"leaf_{key}"].split(), float) for key in ("value", "weight", "count")
    )
    if objective.link.kind is LinkKind.LOGIT:  # at a margin of 0, each row's hessian is a quarter
        return bool(hessians.sum() < 0.249 * counts.sum())
    is_centred = abs(values @ hessians) <= 1e-5 * (np.abs(values) @ hessians)
    return objective.link.kind is not LinkKind.MONOTONE and not is_centred


def _as_read(data: Any) -> Any:
    """LightGBM passes an integer array through float32, though not an integer frame."""
    return data.astype(np.float32) if isinstance(data, np.ndarray) and data.dtype.kind in "iu" else data


def _holds_text(column: pd.Series) -> bool:
    if column.dtype != object:
        return True
    present = column.dropna()
    return present.empty or not isinstance(present.iloc[0], int | float)


def _declared_categories(header: dict[str, str], parameters: str) -> list[int]:
    """A category column lists its codes in `feature_infos`, unless it is constant; the parameters name that too."""
    infos = header["feature_infos"].split()
    listed = {column for column, info in enumerate(infos) if info != "none" and not info.startswith("[")}
    named = {int(word) for word in _parameter(parameters, "categorical_feature").split(",") if word.isdigit()}
    return sorted(listed | named)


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
