"""Reads scikit-learn's gradient boosting, plain and histogram-based."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import dummy

from treeviz._data.categories import Categories, Labelled
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import EXP, SOFTMAX, logit
from treeviz._models.objectives import Family, find_objective
from treeviz._models.outputs import Outputs
from treeviz._models.readers.base import Adapter, TreeSum
from treeviz._models.readers.sklearn_forests import DecisionTreesAdapter, labels_by_column


def _read_outputs(estimator: Any, n_margins: int, alpha: float | None) -> Outputs:
    """`alpha` is the level of the quantile, if the estimator predicts one."""
    if hasattr(estimator, "classes_"):
        log_loss = find_objective(Family.BOOSTING, "log_loss")
        objective = find_objective(Family.BOOSTING, estimator.loss, default=log_loss)
        if n_margins > 1:
            objective = replace(objective, link=SOFTMAX)
        return objective.classifier([estimator.classes_], n_margins)
    # Histogram boosting also takes a loss object, whose link `predict` applies, so that it still estimates y.
    other = find_objective(Family.BOOSTING, "absolute_error")
    if type(estimator._loss.link).__name__ == "LogLink":
        other = replace(other, link=EXP)
    objective = find_objective(Family.BOOSTING, estimator.loss, default=other)
    return objective.regressor(alphas=[] if alpha is None else [float(alpha)])


class GradientAdapter(DecisionTreesAdapter):
    """GradientBoostingClassifier and GradientBoostingRegressor."""

    def _read(self) -> TreeSum | None:
        model = self.estimator
        n_margins = model.estimators_.shape[1]
        self.outputs = _read_outputs(model, n_margins, model.alpha)
        base = self._base(n_margins)
        if base is None:
            self.refusal = "starts from a custom `init` estimator, so it is not a sum of trees"
            return None
        trees = [self._tree(k, member.tree_.value[:, 0], k % n_margins) for k, member in enumerate(self.members)]
        return TreeSum(trees, base, np.full(n_margins, float(model.learning_rate)), criterion="squared_error")

    def _base(self, n_margins: int) -> np.ndarray | None:
        """The margins before the first tree, or None if they differ from row to row."""
        start = self.estimator.init_
        if isinstance(start, str):  # "zero"
            return np.zeros(n_margins)
        if isinstance(start, dummy.DummyRegressor):
            return np.ravel(start.constant_).astype(float)
        if not isinstance(start, dummy.DummyClassifier) or start.strategy != "prior":
            return None
        tiny = np.finfo(float).eps
        prior = np.clip(start.class_prior_, tiny, 1 - tiny)
        if n_margins > 1:
            return np.asarray(np.log(prior) - np.log(prior).mean())
        log_odds = logit(prior[1:])
        return log_odds / 2 if self.estimator.loss == "exponential" else log_odds


class HistogramAdapter(Adapter):
    """HistGradientBoostingClassifier and HistGradientBoostingRegressor."""

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        columns = np.arange(estimator.n_features_in_)
        self._labels: dict[int, list[Any]] = {}
        if estimator.is_categorical_ is not None:
            self._labels = labels_by_column(estimator, estimator._preprocessor.named_transformers_["encoder"])
            columns = np.argsort(~estimator.is_categorical_, kind="stable")  # it moves the categories first
        n_margins = estimator.n_trees_per_iteration_
        self.outputs = _read_outputs(estimator, n_margins, getattr(estimator, "quantile", None))
        with self.reading_trees():
            stages = estimator._predictors
            trees = [_histogram_tree(tree, columns, k) for stage in stages for k, tree in enumerate(stage)]
            self.trees = TreeSum(trees, np.ravel(estimator._baseline_prediction).astype(float), np.ones(n_margins))

    def categories(self, data: Any) -> dict[int, Categories]:
        return {column: Labelled(labels) for column, labels in self._labels.items()}

    def as_input(self, data: Any) -> Any:
        return super().as_input(data.toarray() if sparse.issparse(data) else data)


def _histogram_tree(predictor: Any, columns: np.ndarray, output: int) -> Tree:
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"].astype(bool)
    return Tree(
        left=np.where(is_leaf, -1, nodes["left"].astype(np.int64)),
        right=nodes["right"],
        feature=columns[nodes["feature_idx"]],
        threshold=np.ascontiguousarray(nodes["num_threshold"]),  # the fields are not aligned
        missing_left=nodes["missing_go_to_left"],
        cover=nodes["count"],
        value=np.ascontiguousarray(nodes["value"])[:, None],
        output=output,
        set_index=np.where(nodes["is_categorical"] & ~is_leaf, nodes["bitset_idx"].astype(np.int64), -1),
        sets=predictor.raw_left_cat_bitsets,
        n_rows=nodes["count"],
        gain=nodes["gain"],
    )
