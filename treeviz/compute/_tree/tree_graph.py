"""One tree, read in the user's terms."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from treeviz._data.sampling import sample_rows
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble, Tree
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target
from treeviz._models.quantities import Quantity, Unit
from treeviz._models.splits.conditions import Condition, Splits, columns_with_gaps, read_splits
from treeviz._text import number_format
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind
from treeviz.compute._common.result import Result, target_positions
from treeviz.compute._common.runner import Runner, Task
from treeviz.compute._common.training_rows import find_leaves, pack_with_origin
from treeviz.compute._tree.shape import Shape

if TYPE_CHECKING:
    import graphviz

_SAMPLED_ROWS = 5000
_TREES_ASKED_ABOUT_GAPS = 20


@dataclass(frozen=True)
class RowsInTree:
    """What a result keeps of X."""

    leaves: np.ndarray  # of every row
    index: pd.Index
    values: list[pd.Series | None]  # for each of the tree's `Splits`, in every row
    sample: np.ndarray
    truth: np.ndarray | None  # of the sample: (rows, `targets`)
    targets: list[Target]


@dataclass(frozen=True, eq=False, repr=False)
class TreeGraph(Result):
    """The nodes of one tree.

    Attributes
    ----------
    tree : int
        Which of the model's trees this is.
    """

    tree: int
    _n_trees: int
    _shape: Shape
    _splits: list[Splits]
    _split_of: np.ndarray  # (nodes, 2): which `Splits`, and which of its entries
    _n: np.ndarray
    _weight: np.ndarray
    _impurity: np.ndarray
    _values: np.ndarray  # (nodes, `_all_targets`)
    _all_targets: list[Target]  # all that the tree holds values for
    _targets: list[Target]
    _criterion: str | None = None
    _unit: Unit = Unit.RESPONSE  # of the values, if they lie on a raw scale
    _is_additive: bool = False  # the values are added to those of other trees
    _is_typical: bool = False  # chosen as the one that agrees best with the forest
    _is_target_chosen: bool = False
    _rows: RowsInTree | None = None
    _row: int | None = None

    def to_frame(self) -> pd.DataFrame:
        """One row per node, numbered as in the model's library.

        ``feature`` and ``threshold`` describe the node's own split, and ``condition`` the edge that leads to it.
        """
        shape, nodes = self._shape, range(len(self._n))
        is_split = shape.left >= 0
        thresholds = np.full(len(nodes), np.nan)
        for position, splits in enumerate(self._splits):
            own = is_split & (self._split_of[:, 0] == position)
            thresholds[own] = splits.thresholds[self._split_of[own, 1]]
        columns: dict[str, Any] = {
            "parent": np.where(shape.parent < 0, -1, shape.ids[shape.parent]),
            "depth": shape.depth,
            "feature": pd.array([self._feature(node) for node in nodes], object),
            "threshold": thresholds,
            "condition": ["", *(f"{self._feature(shape.parent[k])} {self._condition(k).text()}" for k in nodes[1:])],
            "n": self._n,
            "weight": self._weight,
            "impurity": self._impurity,
        }
        for target in self._targets:
            key = "_".join(map(str, target.key)) if isinstance(target.key, tuple) else target.key
            columns["value" if len(self._targets) == 1 else f"value_{key}"] = self._value_of(target)
        columns["on_path"] = np.isin(nodes, self._path)
        return pd.DataFrame(columns, pd.Index(shape.ids, name="node")).sort_index()

    def to_graphviz(self) -> "graphviz.Digraph":
        """The whole tree as a `graphviz.Digraph`. Only rendering it needs the ``dot`` program."""
        from treeviz.compute._tree.dot import to_graphviz

        return to_graphviz(self)

    def _summary(self) -> str:
        leaves = number_format.count(int((self._shape.left < 0).sum()), "leaf", "leaves")
        which = f"tree {self.tree} of {self._n_trees:,}, " * (self._n_trees > 1)
        return f"{which}{leaves}, depth {self._shape.depth.max()}"

    def _value_of(self, target: Target) -> np.ndarray:
        return self._values[:, self._all_targets.index(target)]

    @property
    def _shows_classes(self) -> bool:
        """Whether a node is best described by its commonest class."""
        first = self._all_targets[0]
        is_vote = first.class_position is not None and not self._unit and len(self._all_targets) > 1
        return is_vote and first.n_outputs == 1 and not self._is_target_chosen

    @property
    def _path(self) -> list[int]:
        return [] if self._rows is None or self._row is None else self._shape.path_to(self._rows.leaves[self._row])

    def _splits_at(self, node: int) -> tuple[Splits, int]:
        which, entry = self._split_of[node]
        return self._splits[which], int(entry)

    def _feature(self, node: int) -> Hashable:
        return self._splits_at(node)[0].feature if self._shape.left[node] >= 0 else None

    def _arrivals(self, node: int) -> tuple[set[Any] | None, bool]:
        """Which categories of the node's feature can reach it, and whether missing values can."""
        own, _ = self._splits_at(node)
        labels, missing = None if own.labels is None else set(own.labels), own.missing_right is not None
        while node and (missing or labels is not None):
            child, node = node, self._shape.parent[node]
            splits, entry = self._splits_at(node)
            if splits.feature == own.feature:
                right = child != self._shape.left[node]
                missing = missing and (splits.missing_right is None or splits.missing_right[entry] == right)
                if labels is not None:
                    labels -= {label for label, side in splits.sides(entry) if side != right}
        return labels, missing

    def _condition(self, node: int) -> Condition:
        """On the edge that leads to the node."""
        parent = self._shape.parent[node]
        splits, entry = self._splits_at(parent)
        return splits.condition(entry, bool(node != self._shape.left[parent]), *self._arrivals(parent))

    def _select(self, row: Any = None, target: Any = None) -> "TreeGraph":
        chosen = self
        if target is not None:
            (position,) = target_positions(self._all_targets, target)
            chosen = replace(chosen, _targets=[self._all_targets[position]], _is_target_chosen=True)
        if row is None:
            return chosen
        if self._rows is None:
            raise TypeError("row= needs rows, but this result was computed without X; compute it again with X")
        return replace(chosen, _row=checks.position("row", row, len(self._rows.leaves), "rows"))


def tree_graph(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    tree: int | None = None,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> TreeGraph:
    """Read one tree of a model.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features), optional
        Rows to count in the nodes. A table of one row is also marked as `row`.
    y : array of shape (rows,), optional
        The true values, for ``plot_tree_graph(splits="data")``.
    tree : int, optional
        Which tree; in a booster, among the trees of `target`. The default is the tree that agrees
        best with a forest on X. Without X, and in a booster, it is the first.
    row : int, optional
        Mark the path of the row at this position.
    feature_names, target, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.

    Returns
    -------
    TreeGraph

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> model = DecisionTreeRegressor().fit([[20], [40]], [1, 3])
    >>> compute.tree_graph(model, feature_names=["age"]).to_frame()[["condition", "n", "value"]]
         condition  n  value
    node
    0               2    2.0
    1     age ≤ 30  1    1.0
    2     age > 30  1    3.0
    """
    runner, seed = Runner(n_jobs, progress), checks.random_state(random_state).randint(2**31)
    bound = bind(model, X, y, feature_names, n_jobs, needs_rows=False)
    summed, ensemble = bound.prepared.require_trees("A tree")
    if row is not None:
        if not bound.has_rows:
            raise ValueError("row= needs the table that holds the row; pass X")
        bound.verify(bound.table.take([checks.position("row", row, len(bound.table), "rows")]))
    elif bound.has_rows and len(bound.table) == 1:
        row = 0
    targets = bound.outputs.choose(target)
    is_shared = ensemble.values.shape[1] == ensemble.n_outputs  # every tree serves every output
    candidates = np.flatnonzero(is_shared | (ensemble.outputs == targets[0].raw_column))
    if not len(candidates):
        raise ValueError(f"this {bound.prepared.name} has no trees; fit it with at least one")
    is_typical = tree is None and summed.averaged and bound.has_rows and len(candidates) > 1
    if is_typical:
        tree = _most_typical(bound, ensemble.with_trees(candidates), targets if is_shared else None, runner)
    number = checks.position("tree", 0 if tree is None else tree, len(candidates), "trees")
    source = summed.trees[candidates[number]]
    checks.memory(len(source.left) * (8 + len(targets)), max_memory, "choose a smaller tree")

    packed = pack_with_origin(bound.tree_predictor, [source])
    shape = Shape.of(packed)
    all_targets = [each for each in bound.outputs.targets if is_shared or each.raw_column == source.output]
    values, unit = _node_values(bound, packed.values[: len(shape.ids)], all_targets, len(candidates))
    columns, splits, split_of = _read_all_splits(bound, source, shape)
    rows = _rows_in_tree(bound, packed, columns, splits, seed, runner) if bound.has_rows else None
    unknown = np.full(len(shape.ids), np.nan)
    if rows is not None:
        counts = shape.summed_upward(np.bincount(rows.leaves, minlength=len(shape.ids)))
    else:
        counts = unknown if source.n_rows is None else source.n_rows[shape.ids]
    graph = TreeGraph(
        number,
        len(candidates),
        shape,
        splits,
        split_of,
        counts,
        np.asarray(source.cover[shape.ids], float),
        unknown if source.impurity is None else source.impurity[shape.ids],
        values,
        all_targets,
        [each for each in targets if each in all_targets],
        summed.criterion if source.impurity is not None else None,
        unit,
        not summed.averaged,
        is_typical,
        target is not None,
        rows,
    )
    return graph._select(row)


def _most_typical(bound: Bound, forest: Ensemble, targets: list[Target] | None, runner: Runner) -> int:
    """The tree with the least squared distance from the mean of all."""
    if targets is not None and forest.values.shape[1] > 1:
        forest = forest.with_outputs(sorted({target.raw_column for target in targets}))

    def make_task(rows: slice) -> Task:
        return partial(_distances, forest, bound.matrix(bound.table.take(rows)))

    row_numbers = bound.width + 2 * forest.n_trees * forest.values.shape[1]
    chunks = runner.map_rows(
        len(bound.table), make_task, row_cost=forest.row_cost, row_numbers=row_numbers, summed=True
    )
    return int(np.argmin(sum(part for _, part in chunks)))


def _distances(forest: Ensemble, matrix: np.ndarray) -> np.ndarray:
    values = forest.values[walk.leaves(forest, matrix)]
    values -= values.mean(axis=0)
    return np.asarray(np.einsum("trk,trk->t", values, values))


def _node_values(bound: Bound, stored: np.ndarray, targets: list[Target], n_trees: int) -> tuple[np.ndarray, Unit]:
    """A forest's tree gives a whole prediction; a booster's gives what it adds to the raw output."""
    summed, ensemble = bound.prepared.require_trees("A tree")
    outputs = bound.outputs
    if (
        summed.averaged
        and stored.shape[1] == ensemble.n_outputs
        and outputs.quantity is not Quantity.ANOMALY
        and outputs.has_response
    ):
        return outputs.to_response(ensemble.base + ensemble.scale_of_one(n_trees) * stored), Unit.RESPONSE
    columns = [target.raw_column if stored.shape[1] > 1 else 0 for target in targets]
    scale = ensemble.scale_of_one(n_trees) if summed.averaged else ensemble.scale
    return stored[:, columns] * [target.sign * scale[target.raw_column] for target in targets], outputs.link.unit


def _read_all_splits(bound: Bound, source: Tree, shape: Shape) -> tuple[list[int], list[Splits], np.ndarray]:
    trees = bound.prepared.require_trees("A tree")[0].trees
    gappy = columns_with_gaps([source, *trees[:_TREES_ASKED_ABOUT_GAPS]])
    features = np.where(shape.left >= 0, source.feature[shape.ids], -1)
    columns = np.unique(features[features >= 0]).tolist()
    splits, split_of = [], np.zeros((len(features), 2), np.int64)
    for position, column in enumerate(columns):
        nodes = np.flatnonzero(features == column)
        split_of[nodes, 0], split_of[nodes, 1] = position, np.arange(len(nodes))
        splits.append(read_splits(bound, source, column, shape.ids[nodes], column in gappy))
    return columns, splits, split_of


def _rows_in_tree(
    bound: Bound, packed: Ensemble, columns: list[int], splits: list[Splits], seed: int, runner: Runner
) -> RowsInTree:
    table = bound.table
    leaves = find_leaves(bound.tree_predictor, table, packed, runner)[0].astype(np.int64)
    sample = sample_rows(len(table), _SAMPLED_ROWS, seed)
    truth = (
        None if bound.y is None or bound.outputs.quantity is Quantity.ANOMALY else bound.outputs.truth(bound.y)[sample]
    )
    owners = [
        bound.lineage[k].owner if bound.lineage[k].is_users and bound.lineage[k].name == s.feature else None
        for k, s in zip(columns, splits, strict=True)
    ]
    own_values = {owner: bound.values(owner).copy() for owner in set(owners) if owner is not None}
    made = bound.step_outputs(table, [k for k, owner in zip(columns, owners, strict=True) if owner is None])
    values = [made.get(k) if owner is None else own_values[owner] for k, owner in zip(columns, owners, strict=True)]
    return RowsInTree(leaves, table.index, values, sample, truth, bound.outputs.targets)
