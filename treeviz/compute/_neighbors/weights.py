"""Weighs known rows by the leaves that they share with one row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._kernels.ensemble import Tree
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import Runner, Task

_ROUNDING = 1e-9


@dataclass(frozen=True)
class SharedLeaves:
    """Which known rows end in the same leaf as one row, in each tree."""

    predictor: TreePredictor
    leaves: list[int]  # the row's own
    bits: np.ndarray  # (trees, known rows / 8)
    n_rows: int

    def in_tree(self, position: int) -> np.ndarray:
        return np.unpackbits(self.bits[position], count=self.n_rows).view(bool)


def find_shared_leaves(predictor: TreePredictor, row: Table, known: Table, runner: Runner) -> SharedLeaves:
    """Tests only the splits on the row's own paths, which is far quicker than finding every known row's leaves."""
    trees, columns = predictor.trees.trees, predictor.ensemble.columns.tolist()
    own = dict(zip(columns, predictor.matrix(row).T, strict=True))
    paths, matrix_of = [_path(tree, own) for tree in trees], predictor.matrix_by_rows(known)

    def make_task(rows: slice) -> Task:
        return partial(_followers, trees, paths, columns, matrix_of(rows))

    row_numbers = 2 * predictor.row_size + len(trees) // 64
    chunks = runner.map_rows(len(known), make_task, row_cost=len(trees), row_numbers=row_numbers, multiple=8)
    return SharedLeaves(predictor, [path[-1] for path in paths], np.hstack([part for _, part in chunks]), len(known))


def _path(tree: Tree, row: dict[int, np.ndarray]) -> list[int]:
    """The nodes from the root to the row's leaf."""
    path = [0]
    while tree.left[node := path[-1]] >= 0:
        path.append(tree.left[node] if _goes_left(tree, node, row[tree.feature[node]])[0] else tree.right[node])
    return path


def _followers(trees: Sequence[Tree], paths: list[list[int]], columns: list[int], matrix: np.ndarray) -> np.ndarray:
    """For each tree, a bit for each row that takes the whole path."""
    values = dict(zip(columns, np.ascontiguousarray(matrix.T), strict=True))
    bits = []
    for tree, path in zip(trees, paths, strict=True):
        follows = np.ones(len(matrix), bool)
        for node, child in pairwise(path):
            is_left = _goes_left(tree, node, values[tree.feature[node]])
            follows &= is_left if child == tree.left[node] else ~is_left
        bits.append(np.packbits(follows))
    return np.array(bits, np.uint8).reshape(len(trees), -(-len(matrix) // 8))


def _goes_left(tree: Tree, node: int, values: np.ndarray) -> np.ndarray:
    if tree.set_index is not None and tree.sets is not None and tree.set_index[node] >= 0:
        words = np.ascontiguousarray(tree.sets[tree.set_index[node]], "<u4")
        codes = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
        return np.where(np.isnan(values), bool(tree.missing_left[node]), np.isin(np.floor(values), codes))
    threshold = tree.threshold[node]
    return np.asarray(~(values > threshold) if tree.missing_left[node] else values <= threshold)


def similarities(shared: SharedLeaves, target: ModelTarget) -> np.ndarray:
    """The share of trees with a common leaf, in which each tree counts by the variance of its output."""
    predictor = shared.predictor
    factors = predictor.ensemble.scale**2
    if predictor.outputs.classes is None and not target.shares_y:  # other outputs have other units
        factors = factors * (np.arange(len(factors)) == target.raw_column)
    variances = np.array([_variance(tree, factors) for tree in predictor.trees.trees])
    if not variances.any():
        raise ValueError(f"this {predictor.model_name} predicts the same for all rows, so none is more alike; refit it")
    sums, total = np.zeros(shared.n_rows), 0.0
    for position, variance in enumerate(variances):
        sums += variance * shared.in_tree(position)
        total += variance  # in the same order, so that a twin gets exactly 1
    return sums / total


def _variance(tree: Tree, factors: np.ndarray) -> float:
    leaves = np.flatnonzero(tree.left < 0)
    values, covers = tree.value[leaves] - tree.value[leaves[0]], tree.cover[leaves]
    shares = covers / (covers.sum() or 1)
    return float(shares @ (values - shares @ values) ** 2 @ factors[tree.output : tree.output + values.shape[1]])


def forest_weights(shared: SharedLeaves, train: Dataset, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray | None:
    """Each row's part in the prediction, or None unless these rows fill the leaves and rebuild it."""
    predictor, adapter = shared.predictor, shared.predictor.adapter
    if not predictor.trees.averaged or (adapter.is_bagged and adapter.n_training_rows != len(train)):
        return None
    bags = adapter.bags() if adapter.is_bagged else None
    if bags is not None and len(bags) != len(predictor.trees.trees):  # after warm_start
        return None
    # A forest either hands sample weights to its trees, or draws its rows by them.
    for row_weights in (train.weights, np.ones(len(train))):
        weights = None if row_weights is None else _leaf_shares(shared, bags, row_weights, truth)
        if weights is not None and (abs(weights @ truth - predicted) <= _ROUNDING * (weights @ abs(truth))).all():
            return weights
    return None


def _leaf_shares(
    shared: SharedLeaves, bags: list[np.ndarray] | None, row_weights: np.ndarray, truth: np.ndarray
) -> np.ndarray | None:
    """The mean over trees of each row's share of the leaf, or None if a leaf held another weight in fitting."""
    predictor, ensemble = shared.predictor, shared.predictor.ensemble
    has_classes = predictor.outputs.classes is not None and truth.shape[1] == ensemble.values.shape[1]
    weights = np.zeros(shared.n_rows)
    for position, tree in enumerate(predictor.trees.trees):
        drawn = row_weights if bags is None else row_weights * np.bincount(bags[position], minlength=shared.n_rows)
        members = np.flatnonzero(shared.in_tree(position))
        amounts = drawn[members]
        if has_classes and predictor.outputs.n_outputs == 1:
            # Class weights may differ from tree to tree, and show in the totals at its root.
            fitted, found = tree.cover[0] * ensemble.values[ensemble.roots[position]], drawn @ truth
            amounts = amounts * (truth[members] @ (fitted / np.where(found > 0, found, 1)))
        cover = tree.cover[shared.leaves[position]]
        if not abs(amounts.sum() - cover) < _ROUNDING * cover:
            return None
        weights[members] += amounts / amounts.sum()
    return weights / ensemble.n_trees
