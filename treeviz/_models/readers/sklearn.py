"""Reads scikit-learn's trees and the ensembles made of them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import dummy, ensemble
from sklearn.tree import BaseDecisionTree

from treeviz._data.categories import Categories, Labelled, set_index
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import EXP, IDENTITY, Link, LinkKind, logit, sigmoid, softmax
from treeviz._models.outputs import Outputs
from treeviz._models.quantities import Loss, LossKind, Meaning, Quantity, Unit
from treeviz._models.readers.base import Adapter, TreeSum, as_columns

_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BAGGING = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
_GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
_NUMERIC_SPLIT, _BITSET_SPLIT, _HASHED_SPLIT = 0, 1, 2


def methods_asked_for(scorer: Any) -> list[str]:
    """The model's methods that a scorer can work from; none for a plain function."""
    return list(np.atleast_1d(getattr(scorer, "_response_method", ())))


def adapt(estimator: Any) -> Adapter:
    if isinstance(estimator, _HISTOGRAM):
        return HistogramAdapter(estimator)
    if isinstance(estimator, (BaseDecisionTree, *_FORESTS, *_BAGGING)):
        return ForestAdapter(estimator)
    if isinstance(estimator, _GRADIENT):
        return GradientAdapter(estimator)
    if isinstance(estimator, ensemble.AdaBoostClassifier):
        return AdaBoostAdapter(estimator)
    if isinstance(estimator, ensemble.IsolationForest):
        return IsolationAdapter(estimator)
    adapter = Adapter(estimator)
    if isinstance(estimator, ensemble.AdaBoostRegressor):
        adapter.refusal = "predicts a weighted median of its members, which is not a sum of trees"
    return adapter


class _MembersAdapter(Adapter):
    """A model made of `DecisionTree` objects."""

    rounds_to_float32 = True

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        members = getattr(estimator, "estimators_", [estimator])
        self.members = list(members.ravel() if isinstance(members, np.ndarray) else members)
        self._labels = _native_labels(estimator)
        if not all(isinstance(member, BaseDecisionTree) for member in self.members):
            self.refusal = f"is made of {type(self.members[0]).__name__} members, not of trees"
        elif not self._labels and not self._adopt_members_labels():
            self.refusal = "has trees that disagree on which columns are categories"
        else:
            self.trees = self._read()

    def _read(self) -> TreeSum | None:
        raise NotImplementedError

    def categories(self, data: Any) -> dict[int, Categories]:
        return {column: Labelled(labels) for column, labels in self._labels.items()}

    def _columns_of(self, position: int) -> np.ndarray | None:
        subsets = getattr(self.estimator, "estimators_features_", None)
        return None if subsets is None else np.asarray(subsets[position])

    def _adopt_members_labels(self) -> bool:
        """In Bagging and AdaBoost each tree has an encoder of its own."""
        own_labels = [_native_labels(member) for member in self.members]
        if not any(own_labels):
            return True
        seen: dict[int, list[Any] | None] = {}
        for position, (member, labels) in enumerate(zip(self.members, own_labels, strict=True)):
            columns = self._columns_of(position)
            for own, column in enumerate(range(member.n_features_in_) if columns is None else columns.tolist()):
                if repr(seen.setdefault(column, labels.get(own))) != repr(labels.get(own)):
                    return False
        self._labels = {column: labels for column, labels in seen.items() if labels is not None}
        return True

    def _tree(self, position: int, value: np.ndarray, output: int = 0) -> Tree:
        nodes = self.members[position].tree_
        columns = self._columns_of(position)
        feature = nodes.feature if columns is None else columns[np.maximum(nodes.feature, 0)]
        tree = Tree(
            nodes.children_left,
            nodes.children_right,
            feature,
            nodes.threshold,
            nodes.missing_go_to_left,
            nodes.weighted_n_node_samples,
            value,
            output,
            n_rows=nodes.n_node_samples,
            impurity=nodes.impurity,
        )
        return self._with_category_sets(tree, nodes) if self._labels else tree

    def _with_category_sets(self, tree: Tree, nodes: Any) -> Tree:
        kind = np.where(tree.left >= 0, nodes.split_kind, _NUMERIC_SPLIT)
        if not np.isin(kind, (_NUMERIC_SPLIT, _BITSET_SPLIT, _HASHED_SPLIT)).all():
            raise ValueError("this scikit-learn version has a kind of split that treeviz does not know; update treeviz")
        is_set = kind != _NUMERIC_SPLIT
        sets = np.array(nodes._left_cat_bitset[is_set], np.uint32)
        if (kind == _HASHED_SPLIT).any():  # a splitter makes only one kind
            sets = _expand_hashed(sets[:, 0], max(map(len, self._labels.values())))
        return replace(tree, set_index=set_index(is_set), sets=sets)

    def _class_fractions(self, member: Any) -> np.ndarray:
        """A member's leaf values, in the columns of the whole model's predictions."""
        value = member.tree_.value
        if self.outputs.classes is None:
            return np.asarray(value[:, :, 0])
        if self.outputs.n_outputs > 1:
            return np.hstack([value[:, k, : len(labels)] for k, labels in enumerate(self.outputs.classes)])
        if value.shape[2] == len(self.outputs.classes[0]):
            return np.asarray(value[:, 0])
        widened = np.zeros((len(value), len(self.outputs.classes[0])))  # its sample lacked some classes
        widened[:, member.classes_.astype(int)] = value[:, 0]
        return widened


def _native_labels(estimator: Any) -> dict[int, list[Any]]:
    encoder = getattr(estimator, "_categorical_encoder", None)
    return {} if encoder is None else _labels_by_column(estimator, encoder)


def _labels_by_column(estimator: Any, encoder: Any) -> dict[int, list[Any]]:
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    return {column: labels.tolist() for column, labels in zip(columns, encoder.categories_, strict=True)}


def _expand_hashed(seeds: np.ndarray, n_codes: int) -> np.ndarray:
    """A random split sends a code left if lowbias32(seed ^ code) is odd."""
    mixed = seeds[:, None] ^ np.arange(-(-n_codes // 32) * 32, dtype=np.uint32)
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        mixed = (mixed ^ (mixed >> shift)) * np.uint32(factor)
    odd = ((mixed ^ (mixed >> 16)) & 1).astype(np.uint8)
    return np.packbits(odd, axis=1, bitorder="little").view("<u4")


class ForestAdapter(_MembersAdapter):
    """One tree, or the mean of several."""

    def _read(self) -> TreeSum:
        self.is_bagged = isinstance(self.estimator, _BAGGING) or getattr(self.estimator, "bootstrap", False)
        self.n_training_rows = self.estimator._n_samples if self.is_bagged else None
        self.is_constrained = self.members[0].monotonic_cst is not None
        if self.outputs.classes is None:
            self.outputs = Outputs(self.members[0].n_outputs_)
        trees = [self._tree(position, self._class_fractions(member)) for position, member in enumerate(self.members)]
        width = len(self.outputs.targets)
        return TreeSum(
            trees,
            np.zeros(width),
            np.full(width, 1 / len(trees)),
            averaged=True,
            criterion=self.members[0].criterion,
            vote_weights=np.ones(len(trees)),
        )

    def bags(self) -> list[np.ndarray]:
        return list(self.estimator.estimators_samples_)


class GradientAdapter(_MembersAdapter):
    def _read(self) -> TreeSum | None:
        model = self.estimator
        width = model.estimators_.shape[1]
        if self.outputs.classes is not None:
            link = softmax() if width > 1 else sigmoid(2 if model.loss == "exponential" else 1)
            self.outputs = Outputs.classifier(self.outputs.classes, link, is_binary_margin=width == 1)
        base = self._base(width)
        if base is None:
            self.refusal = "starts from a custom `init` estimator, so it is not a sum of trees"
            return None
        trees = [self._tree(k, member.tree_.value[:, 0], k % width) for k, member in enumerate(self.members)]
        return TreeSum(trees, base, np.full(width, float(model.learning_rate)), criterion="squared_error")

    def _base(self, width: int) -> np.ndarray | None:
        start = self.estimator.init_
        if isinstance(start, str):
            return np.zeros(width)
        if isinstance(start, dummy.DummyRegressor):
            return np.ravel(start.constant_).astype(float)
        if not isinstance(start, dummy.DummyClassifier) or start.strategy != "prior":
            return None
        tiny = np.finfo(float).eps
        prior = np.clip(start.class_prior_, tiny, 1 - tiny)
        if width > 1:
            return np.asarray(np.log(prior) - np.log(prior).mean())
        return logit(prior[1:]) / (2 if self.estimator.loss == "exponential" else 1)


class AdaBoostAdapter(_MembersAdapter):
    """The raw output is `decision_function`: each tree's weighted vote for and against the classes."""

    def _read(self) -> TreeSum | None:
        classes = self.estimator.classes_
        if getattr(self.estimator, "algorithm", None) == "SAMME.R" or len(classes) < 2:
            self.refusal = "does not add up class votes (fit it on two classes or more, with algorithm='SAMME')"
            return None
        n_classes = len(classes)
        is_binary = n_classes == 2
        self.outputs = Outputs.classifier(
            [classes], sigmoid() if is_binary else softmax(1 / (n_classes - 1)), is_binary_margin=is_binary
        )
        weights = self.estimator.estimator_weights_[: len(self.members)]
        trees = []
        for position, (member, weight) in enumerate(zip(self.members, weights, strict=True)):
            winners = member.classes_[member.tree_.value[:, 0].argmax(axis=1)]
            votes = np.where(winners[:, None] == classes, weight, -weight / (n_classes - 1))
            trees.append(self._tree(position, np.diff(votes, axis=1) if is_binary else votes))
        width = 1 if is_binary else n_classes
        scale = np.full(width, 1 / self.estimator.estimator_weights_.sum())
        return TreeSum(trees, np.zeros(width), scale, criterion=self.members[0].criterion, vote_weights=weights)


class IsolationAdapter(_MembersAdapter):
    """The raw output is the mean path length, and the prediction is `score_samples`."""

    def _read(self) -> TreeSum:
        typical = float(_path_length_of_rest(np.array([self.estimator.max_samples_]))[0])
        self.outputs = Outputs(
            link=Link(partial(_anomaly_score, typical=typical), Unit.PATH_LENGTH, LinkKind.MONOTONE),
            meanings=(
                Meaning(quantity=Quantity.ANOMALY, loss=Loss(LossKind.NONE), is_on_y_scale=False, is_mean=False),
            ),
        )
        trees = []
        for position, member in enumerate(self.members):
            length = member.tree_.compute_node_depths() - 1 + _path_length_of_rest(member.tree_.n_node_samples)
            trees.append(replace(self._tree(position, length[:, None]), impurity=None))
        return TreeSum(trees, np.zeros(1), np.array([1 / len(trees)]), averaged=True)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return as_columns(model.score_samples(data))


def _path_length_of_rest(n_rows: np.ndarray) -> np.ndarray:
    harmonic = np.log(np.maximum(n_rows - 1, 1)) + np.euler_gamma
    return np.where(n_rows > 2, 2 * harmonic - 2 * (n_rows - 1) / np.maximum(n_rows, 1), np.maximum(n_rows - 1, 0))


def _anomaly_score(length: np.ndarray, typical: float) -> np.ndarray:
    return -(2.0 ** -(length / typical if typical else np.ones_like(length)))


class HistogramAdapter(Adapter):
    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        columns = np.arange(estimator.n_features_in_)
        self._labels: dict[int, list[Any]] = {}
        if estimator.is_categorical_ is not None:
            self._labels = _labels_by_column(estimator, estimator._preprocessor.named_transformers_["encoder"])
            columns = np.argsort(~estimator.is_categorical_, kind="stable")  # it moves the categories first
        width = estimator.n_trees_per_iteration_
        if self.outputs.classes is not None:
            self.outputs = Outputs.classifier(
                self.outputs.classes, softmax() if width > 1 else sigmoid(), is_binary_margin=width == 1
            )
        else:
            self.outputs = Outputs(link=EXP if type(estimator._loss.link).__name__ == "LogLink" else IDENTITY)
        trees = [_histogram_tree(tree, columns, k) for stage in estimator._predictors for k, tree in enumerate(stage)]
        self.trees = TreeSum(trees, np.ravel(estimator._baseline_prediction).astype(float), np.ones(width))

    def categories(self, data: Any) -> dict[int, Categories]:
        return {column: Labelled(labels) for column, labels in self._labels.items()}

    def as_input(self, data: Any) -> Any:
        return super().as_input(data.toarray() if sparse.issparse(data) else data)


def _histogram_tree(predictor: Any, columns: np.ndarray, output: int) -> Tree:
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"].astype(bool)
    return Tree(
        np.where(is_leaf, -1, nodes["left"].astype(np.int64)),
        nodes["right"],
        columns[nodes["feature_idx"]],
        np.ascontiguousarray(nodes["num_threshold"]),  # the fields are not aligned
        nodes["missing_go_to_left"],
        nodes["count"],
        np.ascontiguousarray(nodes["value"])[:, None],
        output,
        set_index=np.where(nodes["is_categorical"] & ~is_leaf, nodes["bitset_idx"].astype(np.int64), -1),
        sets=predictor.raw_left_cat_bitsets,
        n_rows=nodes["count"],
        gain=nodes["gain"],
    )
