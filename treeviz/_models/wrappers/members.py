"""Several tree models as one sum of trees: a vote, a bag or a linear stack of them, or one model for each output."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from treeviz._data.categories import Categories
from treeviz._kernels.ensemble import Tree
from treeviz._models.links import SIGMOID, SOFTMAX
from treeviz._models.outputs import Outputs
from treeviz._models.readers.base import Adapter, TreeSum


class MembersAdapter(Adapter):
    """Libraries round numbers and code categories differently, so each member gets its own copy of the columns."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator)
        self.members = members
        self.precision = max(member.precision for member in members)
        self.takes_labels_from_table = any(member.takes_labels_from_table for member in members)
        # A bag's members were fitted on arrays of some columns. They are alike, so on plain numbers they share a copy.
        self._subsets = getattr(estimator, "estimators_features_", None)
        if self._subsets is None:
            self.names = self.names or members[0].names  # scikit-learn does not see CatBoost's
            width, is_shared = members[0].n_inputs or 0, False
        else:
            width = estimator.n_features_in_
            is_shared = not any(member.categories(None) or member.reads_number_as_missing for member in members)
        self._name_set = set(self.names or ())

        first_copies = np.cumsum([0, *(member.n_copies for member in members)])
        self.n_copies = members[0].n_copies if is_shared else int(first_copies[-1])
        self.n_columns = width * self.n_copies
        self._columns = []  # for each member, where its columns are among ours
        # For each of ours, a member that reads it, and which of that member's it is.
        self._reader, self._own_column = np.zeros((2, self.n_columns), np.int64)
        for position, member in enumerate(members):
            inputs = np.arange(width) if self._subsets is None else np.asarray(self._subsets[position])
            copies = np.arange(member.n_copies) + (0 if is_shared else first_copies[position])
            columns = (width * copies[:, None] + inputs).ravel()
            self._columns.append(columns)
            self._reader[columns], self._own_column[columns] = position, np.arange(len(columns))

    @property
    def is_rebalanced(self) -> bool:
        return super().is_rebalanced or any(member.is_rebalanced for member in self.members)

    @property
    def reads_number_as_missing(self) -> bool:
        return any(member.reads_number_as_missing for member in self.members)

    def spell(self, name: Hashable) -> str:
        """The wrapper takes its names from a member, which may have changed them."""
        spellings = (member.spell(name) for member in self.members)
        return next((spelling for spelling in spellings if spelling in self._name_set), str(name))

    def reader_of(self, column: int) -> tuple[Adapter, int]:
        return self.members[self._reader[column]].reader_of(int(self._own_column[column]))

    def categories(self, data: Any) -> dict[int, Categories]:
        return {
            int(columns[own]): categories
            for member, columns in zip(self.members, self._columns, strict=True)
            for own, categories in member.categories(data if self._subsets is None else None).items()
        }

    def encode(self, data: Any, columns: np.ndarray, names: Sequence[Hashable]) -> np.ndarray:
        if self._subsets is not None:
            data = data.tocsr() if sparse.issparse(data) else np.asarray(data)
        matrix = np.empty((data.shape[0], len(columns)))
        for position, is_own in self._by_member(columns):
            given = data if self._subsets is None else data[:, self._subsets[position]]
            own_names = [names[column] for column in self._columns[position]]
            matrix[:, is_own] = self.members[position].encode(given, self._own_column[columns[is_own]], own_names)
        return matrix

    def as_compared(self, matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
        for position, is_own in self._by_member(columns):
            matrix[:, is_own] = self.members[position].as_compared(matrix[:, is_own], self._own_column[columns[is_own]])
        return matrix

    def _by_member(self, columns: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        readers = self._reader[columns]
        for position in np.unique(readers).tolist():
            yield position, readers == position

    def _trees_of(self, position: int) -> list[Tree]:
        """A member's trees on our columns. Outside a bag the members' impurities differ in unit, and are dropped."""
        columns, trees = self._columns[position], _tree_sum(self.members[position]).trees
        moved = [replace(tree, feature=columns.take(tree.feature, mode="clip")) for tree in trees]  # leaves have none
        return moved if self._subsets is not None else [replace(tree, impurity=None, gain=None) for tree in moved]

    def _mixture(self, weights: Sequence[Any], intercept: Any = 0.0) -> TreeSum:
        """A member's weight is a number, or a matrix from its margins to ours."""
        trees, base = [], np.zeros(self.outputs.n_margins) + intercept
        for position, (member, weight) in enumerate(zip(self.members, weights, strict=True)):
            own = _tree_sum(member)
            for tree in self._trees_of(position):
                scale = own.scale[tree.output : tree.output + tree.value.shape[1]]
                trees.append(replace(tree, value=np.dot(tree.value * scale, weight)))
            base += np.dot(own.base, weight)
        return TreeSum(trees, base, np.ones(len(base)))


class VotingAdapter(MembersAdapter):
    """VotingRegressor, or a soft VotingClassifier: a weighted mean of the members' predictions."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator, members)
        weights = (
            np.ones(len(estimator.estimators)) if estimator.weights is None else np.array(estimator.weights, float)
        )
        weights = weights[[member != "drop" for _, member in estimator.estimators]]
        self._weights = weights / weights.sum()
        self.trees = self._mixture(self._weights.tolist())
        self.outputs = with_common_meaning(self.outputs, members)

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return np.asarray(np.average([member.predict(data) for member in self.members], axis=0, weights=self._weights))


class BaggingAdapter(MembersAdapter):
    """The mean of bagged boosters or forests."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator, members)
        weights: list[Any] = [1 / len(members)] * len(members)
        if self.outputs.classes is None:
            self.outputs = members[0].outputs
        else:  # a member knows the classes by number, and its sample may have lacked some
            identity = np.eye(self.outputs.n_margins) / len(members)
            weights = [identity[np.asarray(member.estimator.classes_, int)] for member in members]
        self.trees = replace(self._mixture(weights), criterion=_tree_sum(members[0]).criterion)


class StackingAdapter(MembersAdapter):
    """A stack under a linear or a logistic regression, whose coefficients weight the members. `final` is its reader."""

    def __init__(self, estimator: Any, members: Sequence[Adapter], final: Adapter) -> None:
        super().__init__(estimator, members)
        coefficients = np.atleast_2d(final.estimator.coef_).T  # (the members' predictions, margins)
        if self.outputs.classes is None:
            self.outputs = final.outputs
        elif self.outputs.is_binary:  # the stack reads only each member's second class
            self.outputs = Outputs.classifier([estimator.classes_], SIGMOID, is_binary_margin=True)
            coefficients = np.insert(coefficients, np.arange(len(members)), 0.0, axis=0)
        else:
            self.outputs = Outputs.classifier([estimator.classes_], SOFTMAX)
        self._coefficients, self._intercept = coefficients, final.estimator.intercept_
        self.trees = self._mixture(np.split(coefficients, len(members)), self._intercept)

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        predicted = np.hstack([member.predict(data) for member in self.members])
        return self.outputs.to_response(predicted @ self._coefficients + self._intercept)


class MultiOutputAdapter(MembersAdapter):
    """MultiOutputRegressor, MultiOutputClassifier or multi-label one-vs-rest: each member gives one output."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator, members)
        first = members[0].outputs
        self.outputs = Outputs(
            n_outputs=len(members),
            link=first.link,
            classes=self.outputs.classes,
            is_binary_margin=first.is_binary_margin,
            meanings=tuple(member.outputs.meaning_of(0) for member in members),
        )
        sums = [_tree_sum(member) for member in members]
        trees, first_margin = [], 0
        for position, own in enumerate(sums):
            for tree in self._trees_of(position):
                # A tree adds to one margin or to all, so one with a value for each class is listed once per class.
                trees += [
                    replace(tree, value=tree.value[:, [column]], output=first_margin + column)
                    for column in range(tree.value.shape[1])
                ]
            first_margin += len(own.base)
        base, scale = np.concatenate([own.base for own in sums]), np.concatenate([own.scale for own in sums])
        self.trees = TreeSum(trees, base, scale, averaged=all(own.averaged for own in sums))

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return np.hstack([member.predict(data) for member in self.members])


def with_common_meaning(outputs: Outputs, members: Sequence[Adapter]) -> Outputs:
    """A wrapper of models that all predict, say, the 95% quantile predicts that too."""
    meanings = {meaning for member in members for meaning in member.outputs.meanings}
    if outputs.classes is not None or len(meanings) > 1:
        return outputs
    return replace(outputs, meanings=tuple(meanings))


def obstacle_to_mixing(members: Sequence[Adapter]) -> str | None:
    """Why a weighted sum of these tree models is not a sum of trees, if it is not."""
    for member in members:
        if not member.outputs.link.is_identity:
            return (
                f"combines the predictions of a {type(member.estimator).__name__}, whose trees add up on another scale"
            )
    return None


def obstacle_to_stacking_outputs(members: Sequence[Adapter]) -> str | None:
    """Why these tree models cannot share one link, if they cannot."""
    first = members[0].outputs
    for outputs in (member.outputs for member in members):
        is_alike = outputs.link.kind is first.link.kind and outputs.is_binary_margin == first.is_binary_margin
        if outputs.n_outputs != 1 or not outputs.link.is_elementwise or not is_alike:
            return "has members with several margins each"
    return None


def _tree_sum(member: Adapter) -> TreeSum:
    assert member.trees is not None
    return member.trees
