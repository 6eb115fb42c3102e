"""Several tree models as one sum of trees: the members of a vote, or one model for each output."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._data.categories import Categories
from treeviz._kernels.ensemble import Tree
from treeviz._models.outputs import Outputs
from treeviz._models.readers.base import Adapter, TreeSum


class MembersAdapter(Adapter):
    """Libraries round numbers and code categories differently, so each member gets its own copy of the columns."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator)
        self.members = members
        self.names = self.names or members[0].names  # scikit-learn does not see CatBoost's
        self._name_set = set(self.names or ())
        self._width = members[0].n_columns or 0
        self.n_copies = len(members)
        self.n_columns = self._width * self.n_copies
        self.precision = max(member.precision for member in members)
        self.takes_labels_from_table = any(member.takes_labels_from_table for member in members)

    @property
    def is_rebalanced(self) -> bool:
        return any(member.is_rebalanced for member in self.members)

    @property
    def reads_number_as_missing(self) -> bool:
        return any(member.reads_number_as_missing for member in self.members)

    def spell(self, name: Hashable) -> str:
        """The wrapper takes its names from a member, which may have changed them."""
        spellings = (member.spell(name) for member in self.members)
        return next((spelling for spelling in spellings if spelling in self._name_set), str(name))

    def categories(self, data: Any) -> dict[int, Categories]:
        return {
            position * self._width + column: categories
            for position, member in enumerate(self.members)
            for column, categories in member.categories(data).items()
        }

    def encode(self, data: Any, columns: np.ndarray, names: Sequence[Hashable]) -> np.ndarray:
        matrix = np.empty((data.shape[0], len(columns)))
        for member, is_own in self._by_member(columns):
            matrix[:, is_own] = member.encode(data, columns[is_own] % self._width, names)
        return matrix

    def as_compared(self, matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
        for member, is_own in self._by_member(columns):
            matrix[:, is_own] = member.as_compared(matrix[:, is_own], columns[is_own] % self._width)
        return matrix

    def _by_member(self, columns: np.ndarray) -> Iterator[tuple[Adapter, np.ndarray]]:
        owners = columns // self._width
        for position in np.unique(owners):
            yield self.members[position], owners == position

    def _trees_of(self, position: int) -> list[Tree]:
        """A member's trees on its own columns. The members' impurities have different units, so they are dropped."""
        first_column = position * self._width
        trees = _tree_sum(self.members[position]).trees
        return [
            replace(tree, feature=tree.feature.astype(np.int64) + first_column, impurity=None, gain=None)
            for tree in trees
        ]


class VotingAdapter(MembersAdapter):
    """VotingRegressor, or a soft VotingClassifier: a weighted mean of the members' predictions."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator, members)
        weights = (
            np.ones(len(estimator.estimators)) if estimator.weights is None else np.array(estimator.weights, float)
        )
        weights = weights[[member != "drop" for _, member in estimator.estimators]]
        self._weights = weights / weights.sum()
        trees, base = [], np.zeros(len(self.outputs.targets))
        for position, (member, weight) in enumerate(zip(members, self._weights, strict=True)):
            own = _tree_sum(member)
            trees += [replace(tree, value=tree.value * own.scale * weight) for tree in self._trees_of(position)]
            base += weight * own.base
        self.trees = TreeSum(trees, base, np.ones(len(base)))
        self.outputs = with_common_meaning(self.outputs, members)

    def predict(self, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        return np.asarray(np.average([member.predict(data) for member in self.members], axis=0, weights=self._weights))


class MultiOutputAdapter(MembersAdapter):
    """MultiOutputRegressor or MultiOutputClassifier: each member gives one output."""

    def __init__(self, estimator: Any, members: Sequence[Adapter]) -> None:
        super().__init__(estimator, members)
        first = members[0].outputs
        self.outputs = Outputs(
            n_outputs=len(members),
            link=first.link,
            classes=None if first.classes is None else tuple(estimator.classes_),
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


def obstacle_to_voting(members: Sequence[Adapter]) -> str | None:
    """Why the mean of these tree models is not a sum of trees, if it is not."""
    for member in members:
        if not member.outputs.link.is_identity:
            return (
                f"averages the predictions of a {type(member.estimator).__name__}, whose trees add up on another scale"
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
