"""Reads scikit-learn's decision trees, and the ensembles that average them or let them vote."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn import ensemble
from sklearn.tree import BaseDecisionTree

from treeviz._data.categories import Categories, Labelled, set_index
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import SIGMOID, anomaly_score, softmax
from treeviz._models.objectives import Family, find_objective
from treeviz._models.outputs import Outputs
from treeviz._models.pipeline.steps import flattened, is_resampler
from treeviz._models.readers.base import Adapter, TreeSum, as_columns, has_class_weights

BAGGING = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
_NUMERIC_SPLIT, _BITSET_SPLIT, _HASHED_SPLIT = 0, 1, 2


def _after_resamplers(member: Any) -> Any:
    """The last step of a Pipeline whose other steps act only in fitting, or else the member itself."""
    *steps, last = flattened([member])
    return last if all(map(is_resampler, steps)) else member


def is_tree(member: Any) -> bool:
    return isinstance(_after_resamplers(member), BaseDecisionTree)


class DecisionTreesAdapter(Adapter):
    """A model made of `DecisionTree` objects."""

    rounds_to_float32 = True
    misplaces_missing_rows = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        members = getattr(estimator, "estimators_", [estimator])
        members = list(members.ravel() if isinstance(members, np.ndarray) else members)
        self.members = list(map(_after_resamplers, members))
        self.is_resampled = hasattr(estimator, "sampling_strategy") or self.members[0] is not members[0]
        self._labels = native_labels(estimator)
        if not all(map(self._is_tree, self.members)):
            self.refusal = f"is made of {type(self.members[0]).__name__} members, not of trees"
        elif not self._labels and not self._adopt_members_labels():
            self.refusal = "has trees that disagree on which columns are categories"
        else:
            with self.reading_trees():
                self.trees = self._read()

    def _is_tree(self, member: Any) -> bool:
        return isinstance(member, BaseDecisionTree)

    def _read(self) -> TreeSum | None:
        """Set `outputs` and return the trees, or set `refusal`."""
        raise NotImplementedError

    def categories(self, data: Any) -> dict[int, Categories]:
        return {column: Labelled(labels) for column, labels in self._labels.items()}

    @property
    def is_rebalanced(self) -> bool:
        return super().is_rebalanced or any(map(has_class_weights, self.members))

    def _columns_of(self, position: int) -> np.ndarray | None:
        """The columns that a member was fitted on, where the members have their own."""
        subsets = getattr(self.estimator, "estimators_features_", None)
        return None if subsets is None else np.asarray(subsets[position])

    def _adopt_members_labels(self) -> bool:
        """In Bagging and AdaBoost each tree has an encoder of its own. Returns whether they all agree."""
        own_labels = [native_labels(member) for member in self.members]
        if not any(own_labels):
            return True
        seen: dict[int, list[Any] | None] = {}
        for position, (member, labels) in enumerate(zip(self.members, own_labels, strict=True)):
            columns = self._columns_of(position)
            if columns is None:
                columns = np.arange(member.n_features_in_)
            for own, column in enumerate(columns.tolist()):
                first_seen = seen.setdefault(column, labels.get(own))
                if repr(first_seen) != repr(labels.get(own)):  # as text, since NaN does not equal itself
                    return False
        self._labels = {column: labels for column, labels in seen.items() if labels is not None}
        return True

    def _tree(self, position: int, value: np.ndarray, output: int = 0) -> Tree:
        """One member as our tree, with the given value at each node."""
        nodes = self.members[position].tree_
        fields = nodes.__getstate__()["nodes"]  # each public attribute would make this view anew
        columns = self._columns_of(position)
        feature = fields["feature"] if columns is None else columns[np.maximum(fields["feature"], 0)]
        threshold = fields["threshold"]
        if self.misplaces_missing_rows:  # such versions can store NaN, which sends every number right
            threshold = np.fmax(threshold, -np.inf)
        tree = Tree(
            left=fields["left_child"],
            right=fields["right_child"],
            feature=feature,
            threshold=threshold,
            missing_left=fields["missing_go_to_left"],
            cover=fields["weighted_n_node_samples"],
            value=value,
            output=output,
            n_rows=fields["n_node_samples"],
            impurity=fields["impurity"],
        )
        if not self._labels:
            return tree
        return with_category_sets(tree, nodes, n_codes=max(map(len, self._labels.values())))


class ForestAdapter(DecisionTreesAdapter):
    """One tree, or the mean of several."""

    def _read(self) -> TreeSum:
        draws_rows = isinstance(self.estimator, BAGGING) or getattr(self.estimator, "bootstrap", False)
        self.is_bagged = draws_rows and not self.is_resampled
        self.n_training_rows = self.estimator._n_samples if self.is_bagged else None
        self.is_constrained = self.members[0].monotonic_cst is not None
        if self.outputs.classes is None:
            mean = find_objective(Family.TREES, "squared_error")  # what the leaves of a custom criterion hold
            objective = find_objective(Family.TREES, self.members[0].criterion, default=mean)
            self.outputs = objective.regressor(self.members[0].n_outputs_)
        trees = [self._tree(position, self._leaf_values(member)) for position, member in enumerate(self.members)]
        n_margins = len(self.outputs.targets)
        return TreeSum(
            trees,
            np.zeros(n_margins),
            np.full(n_margins, 1 / len(trees)),
            averaged=True,
            criterion=self.members[0].criterion,
            vote_weights=np.ones(len(trees)),
        )

    def _leaf_values(self, member: Any) -> np.ndarray:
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

    def bags(self) -> list[np.ndarray]:
        return list(self.estimator.estimators_samples_)


class AdaBoostAdapter(DecisionTreesAdapter):
    """The raw output is `decision_function`: each tree's weighted vote for and against the classes."""

    def _read(self) -> TreeSum | None:
        classes = self.estimator.classes_
        if getattr(self.estimator, "algorithm", None) == "SAMME.R" or len(classes) < 2:
            self.refusal = "does not add up class votes (fit it on two classes or more, with algorithm='SAMME')"
            return None
        n_classes = len(classes)
        is_binary = n_classes == 2
        link = SIGMOID if is_binary else softmax(1 / (n_classes - 1))
        self.outputs = Outputs.classifier([classes], link, is_binary_margin=is_binary)
        weights = self.estimator.estimator_weights_[: len(self.members)]
        trees = []
        for position, (member, weight) in enumerate(zip(self.members, weights, strict=True)):
            winners = member.classes_[member.tree_.value[:, 0].argmax(axis=1)]
            votes = np.where(winners[:, None] == classes, weight, -weight / (n_classes - 1))
            trees.append(self._tree(position, np.diff(votes, axis=1) if is_binary else votes))
        n_margins = self.outputs.n_margins
        scale = np.full(n_margins, 1 / self.estimator.estimator_weights_.sum())
        return TreeSum(trees, np.zeros(n_margins), scale, criterion=self.members[0].criterion, vote_weights=weights)


class IsolationAdapter(DecisionTreesAdapter):
    """The raw output is the mean path length, and the prediction is `score_samples`."""

    def _read(self) -> TreeSum:
        typical = float(_expected_path_length(np.array(self.estimator.max_samples_)))
        objective = find_objective(Family.OTHERS, "IsolationForest")
        self.outputs = replace(objective, link=anomaly_score(typical)).regressor()
        trees = []
        for position, member in enumerate(self.members):
            depths = member.tree_.compute_node_depths() - 1  # it counts the root as 1
            lengths = depths + _expected_path_length(member.tree_.n_node_samples)
            trees.append(replace(self._tree(position, lengths[:, None]), impurity=None))
        return TreeSum(trees, np.zeros(1), np.array([1 / len(trees)]), averaged=True)

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return as_columns(model.score_samples(data))


def _expected_path_length(n_rows: np.ndarray) -> np.ndarray:
    """How many more splits it would take, on average, to isolate one of that many rows (Liu et al. 2008)."""
    n_others = np.maximum(n_rows - 1, 0)
    harmonic = np.log(np.maximum(n_others, 1)) + np.euler_gamma
    estimate = 2 * harmonic - 2 * n_others / np.maximum(n_rows, 1)
    return np.where(n_rows > 2, estimate, n_others)


def native_labels(estimator: Any) -> dict[int, list[Any]]:
    """The labels of each category column of a tree or a forest."""
    encoder = getattr(estimator, "_categorical_encoder", None)
    return {} if encoder is None else labels_by_column(estimator, encoder)


def labels_by_column(estimator: Any, encoder: Any) -> dict[int, list[Any]]:
    """The labels of each category column, from the encoder inside an estimator."""
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    return {column: labels.tolist() for column, labels in zip(columns, encoder.categories_, strict=True)}


def with_category_sets(tree: Tree, nodes: Any, n_codes: int) -> Tree:
    """The tree with the sets of its category splits. `nodes` is scikit-learn's `tree_`."""
    kind = np.where(tree.left >= 0, nodes.split_kind, _NUMERIC_SPLIT)
    if not np.isin(kind, (_NUMERIC_SPLIT, _BITSET_SPLIT, _HASHED_SPLIT)).all():
        raise NotImplementedError("a new kind of split")
    is_set = kind != _NUMERIC_SPLIT
    sets = np.array(nodes._left_cat_bitset[is_set], np.uint32)
    if (kind == _HASHED_SPLIT).any():  # a splitter makes only one kind
        # A random split stores only a seed, and sends a code left if the hash lowbias32(seed ^ code) is odd.
        n_words = math.ceil(n_codes / 32)
        mixed = sets[:, :1] ^ np.arange(32 * n_words, dtype=np.uint32)
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
            mixed = (mixed ^ (mixed >> shift)) * np.uint32(factor)
        is_odd = ((mixed ^ (mixed >> 16)) & 1).astype(np.uint8)
        sets = np.packbits(is_odd, axis=1, bitorder="little").view("<u4")
    return replace(tree, set_index=set_index(is_set), sets=sets)
