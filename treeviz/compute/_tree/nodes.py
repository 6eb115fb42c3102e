"""The parts of a tree's result: its splits, the values in its nodes, and the rows that were sent down it."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from treeviz._models.outputs import ModelTarget
from treeviz._models.splits.conditions import Condition, Region, Relation, edge_condition, in_whole_numbers
from treeviz._models.splits.splits import NumberSplits, Splits
from treeviz.compute._tree.shape import Shape
from treeviz.results.measure import Unit

# What can reach a node, for each feature that is split on the way there.
Regions = Mapping[Hashable, Region]


@dataclass(frozen=True, kw_only=True)
class Nodes:
    """Arrays have one entry per node of the shape."""

    shape: Shape
    splits: list[Splits]
    column_of: np.ndarray  # which of `splits` holds the node's split
    entry_of: np.ndarray  # and which of its entries that is
    n_rows: np.ndarray  # NaN if not known
    weight: np.ndarray
    impurity: np.ndarray  # NaN if not known
    criterion: str | None  # what `impurity` measures, in scikit-learn's words
    meets_missing: np.ndarray  # False where nothing shows that a missing value of the node's feature reaches it

    def with_rows(self, rows: "RowsInTree") -> "Nodes":
        """With the counts of these rows, and the splits that their missing values reach."""
        meets_missing = self.meets_missing.copy()
        reached_by_feature: dict[Hashable, np.ndarray] = {}
        for position, (splits, column) in enumerate(zip(self.splits, rows.values, strict=True)):
            if column is None or splits.missing_right is None or not column.hasnans:
                continue
            if splits.feature not in reached_by_feature:
                reached_by_feature[splits.feature] = self.shape.count(rows.leaves[column.isna().to_numpy()]) > 0
            is_own = self.column_of == position
            meets_missing[is_own] = reached_by_feature[splits.feature][is_own]
        return replace(self, n_rows=self.shape.count(rows.leaves), meets_missing=meets_missing)

    def split_at(self, node: int) -> tuple[Splits, int]:
        return self.splits[self.column_of[node]], int(self.entry_of[node])

    def feature(self, node: int) -> Hashable:
        """None at a leaf."""
        return self.split_at(node)[0].feature if self.shape.left[node] >= 0 else None

    def threshold(self, node: int) -> float:
        """NaN at a leaf, and where the split has none."""
        if self.shape.left[node] < 0:
            return np.nan
        splits, split = self.split_at(node)
        return float(splits.thresholds[split]) if isinstance(splits, NumberSplits) else np.nan

    def regions_of(self, node: int, of_parent: Regions) -> Regions:
        """A node's regions, from its parent's."""
        splits, split = self.split_at(self.shape.parent[node])
        region = of_parent.get(splits.feature, Region())
        return {**of_parent, splits.feature: region.narrowed(splits, split, self.shape.is_right_child(node))}

    def condition(self, node: int, of_parent: Regions, *, as_spoken: bool = False) -> Condition:
        """The test on the edge that leads to a node.

        `as_spoken` says of a count "≥ 1" rather than "> 0", and "or missing" only where values are missing.
        """
        parent = self.shape.parent[node]
        splits, split = self.split_at(parent)
        region = of_parent.get(splits.feature, Region())
        condition = edge_condition(region, splits, split, self.shape.is_right_child(node))
        if not as_spoken:
            return condition
        if not self.meets_missing[parent] and condition.relation is not Relation.IS_ANY:
            condition = replace(condition, or_missing=False)
        return in_whole_numbers(condition, region, splits)

    def descend(self) -> Iterator[tuple[int, Regions]]:
        """Every node but the root, depth first and from left to right, with its parent's regions."""
        first = int(self.shape.left[0])
        waiting: list[tuple[int, Regions]] = [(first + 1, {}), (first, {})] if first >= 0 else []
        while waiting:
            node, of_parent = waiting.pop()
            yield node, of_parent
            if (left := int(self.shape.left[node])) >= 0:
                regions = self.regions_of(node, of_parent)
                waiting += [(left + 1, regions), (left, regions)]


class ValueKind(Enum):
    PREDICTION = auto()  # the tree's own
    INCREMENT = auto()  # what the tree adds to the sum of the others
    UNCALIBRATED = auto()  # the tree's own, before a calibrator changes the forest's
    MEAN_PREDICTION = auto()  # the whole model's, averaged over the node's rows


@dataclass(frozen=True, kw_only=True)
class NodeValues:
    """The numbers in a tree's nodes, and what they are."""

    array: np.ndarray  # (nodes, `all_targets`)
    all_targets: list[ModelTarget]  # all that the tree holds values for
    targets: list[ModelTarget]  # those that were asked for
    kind: ValueKind = ValueKind.PREDICTION
    unit: Unit = Unit.RESPONSE
    may_name_class: bool = True  # False once a class is chosen, or where a cut-off and not the majority decides
    is_rebalanced: bool = False  # they come from training rows that were weighted by class, or resampled
    lacks_offsets: bool = False  # the rows have offsets, which the values leave out

    def of(self, target: ModelTarget) -> np.ndarray:
        return self.array[:, self.all_targets.index(target)]

    @property
    def names_class(self) -> bool:
        """Whether a node is best described by its commonest class."""
        first = self.all_targets[0]
        has_classes = first.class_position is not None and first.n_outputs == 1 and len(self.all_targets) > 1
        are_shares = self.unit is Unit.RESPONSE and self.kind is not ValueKind.INCREMENT
        return has_classes and are_shares and self.may_name_class

    @property
    def shown_targets(self) -> list[ModelTarget]:
        return self.all_targets if self.names_class else self.targets


@dataclass(frozen=True, kw_only=True)
class RowsInTree:
    """What a result keeps of X."""

    leaves: np.ndarray  # of every row
    index: pd.Index
    values: list[pd.Series | None]  # for each of the tree's `Splits`, in every row
    sample: np.ndarray  # the rows that ``splits="data"`` draws
    truth: np.ndarray | None  # of the sample: (rows, `targets`)
    weights: np.ndarray  # of the sample
    targets: list[ModelTarget]


@dataclass(frozen=True, kw_only=True)
class HeldOutRows:
    """The rows that a surrogate was not fitted to."""

    leaves: np.ndarray
    predictions: np.ndarray  # the model's: (rows, the values' `all_targets`)
    weights: np.ndarray

    def fidelity(self, values: NodeValues, answering_node: np.ndarray) -> float:
        """R² against the model, where each leaf's rows get the value of the node that answers for that leaf."""
        columns = [values.all_targets.index(target) for target in values.targets]
        predictions = self.predictions[:, columns]
        errors = predictions - values.array[answering_node[self.leaves]][:, columns]
        unexplained = float(self.weights @ (errors**2).sum(axis=1))
        if not np.ptp(predictions, axis=0).any():  # R² has no meaning for a constant: do as scikit-learn does
            return float(np.allclose(predictions - errors, predictions, rtol=1e-12, atol=0))
        deviations = predictions - np.average(predictions, axis=0, weights=self.weights)
        return 1 - unexplained / float(self.weights @ (deviations**2).sum(axis=1))


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Which tree this is, and how it was found."""

    number: int | None  # among the model's trees; None for a surrogate
    n_trees: int = 1
    is_typical: bool = False  # chosen as the one that agrees best with the forest
    n_sampled: int | None = None  # how many rows chose or fitted it, if those were not all
    held_out: HeldOutRows | None = None
