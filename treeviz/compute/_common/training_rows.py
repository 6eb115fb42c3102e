"""Tells from the sizes of the leaves whether rows are the ones that a model was fitted on."""

from enum import StrEnum
from functools import partial

import numpy as np

from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble, Tree, pack
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Runner, Task

TREES_EXAMINED = 8
_FEWEST_ROWS = 20  # fewer could fall in proportion by chance
_LOG_CHANCE = np.log(1e-9)  # of taking new rows for training rows


class SeenRows(StrEnum):
    """Why a statistic on some rows flatters the model."""

    TRAINING = "training rows"
    SOME_TRAINING = "rows that include the training rows"
    CALIBRATION = "calibration rows"


def find_leaves(predictor: TreePredictor, table: Table, ensemble: Ensemble, runner: Runner) -> np.ndarray:
    """(trees, rows): the node of `ensemble` in which each row ends."""
    matrix_of = predictor.matrix_by_rows(table, ensemble.columns)

    def make_task(rows: slice) -> Task:
        return partial(walk.leaves, ensemble, matrix_of(rows))

    leaves = np.empty((ensemble.n_trees, len(table)), np.uint32)
    row_numbers = predictor.row_size + ensemble.n_trees // 2
    for rows, part in runner.map_rows(len(table), make_task, row_cost=ensemble.row_cost, row_numbers=row_numbers):
        leaves[:, rows] = part
    return leaves


def pack_with_origin(predictor: TreePredictor, trees: list[Tree]) -> Ensemble:
    """Some of the model's trees, packed so that each node knows its number in its own tree."""
    whole = predictor.ensemble
    return pack(trees, predictor.adapter.n_columns or 0, whole.base, whole.scale, keep_origin=True)


def leaf_sizes(tree: Tree) -> np.ndarray:
    """The number of training rows in each leaf, and 0 for a split."""
    assert tree.n_rows is not None
    return np.where(tree.left < 0, tree.n_rows, 0)


def shortfall(tree: Tree, nodes: np.ndarray) -> int:
    """How many rows the leaves lack, given the node in which each row ends.

    A surplus does not count, as fitting leaves out the rows of weight 0.
    """
    stored = leaf_sizes(tree)
    return int(np.maximum(stored - np.bincount(nodes, minlength=len(stored)), 0).sum())


def detect_training_rows(predictor: Predictor, table: Table, runner: Runner) -> SeenRows | None:
    """Whether the model saw these rows in fitting. None is no proof that it did not."""
    if not isinstance(predictor, TreePredictor) or not predictor.trees.trees:
        return None
    first = predictor.trees.trees[0]
    stores_counts = first.n_rows is not None
    if stores_counts and len(table) < _node_sizes(first)[0]:
        return None
    # Where only hessians are stored, those of the first tree alone are in proportion to its rows.
    trees = list(predictor.trees.trees[:TREES_EXAMINED]) if stores_counts else [first]
    packed = pack_with_origin(predictor, trees)
    nodes = packed.origin[find_leaves(predictor, table, packed, runner)]

    by_tree = [_leaf_counts(tree, own) for tree, own in zip(trees, nodes, strict=True)]
    found, stored, proportional = np.hstack(by_tree)
    fewest_leaves = len(trees) + 2  # trees that hardly split match any rows
    is_telling = len(table) >= _FEWEST_ROWS and np.count_nonzero(found) >= fewest_leaves
    if is_telling and np.allclose(found, proportional, rtol=1e-5, atol=0):
        return SeenRows.TRAINING
    if not stores_counts or (found < stored).any():
        return None

    is_same_size = len(table) == (predictor.adapter.n_training_rows or first.cover[0])
    if is_same_size and len(stored) >= fewest_leaves and _bags_fill_leaves(predictor, trees, nodes):
        return SeenRows.TRAINING
    _, stored, proportional = by_tree[0]
    if _log_chance_of_filling(stored, proportional) < _LOG_CHANCE:
        return SeenRows.TRAINING if is_same_size else SeenRows.SOME_TRAINING
    return None


def _node_sizes(tree: Tree) -> np.ndarray:
    return np.asarray(tree.cover if tree.n_rows is None else tree.n_rows, float)


def _leaf_counts(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """(3, leaves): the rows found in each leaf, its stored size, and its share of the rows by that size."""
    is_split = tree.left >= 0
    is_reached = np.zeros(len(is_split), bool)  # pruning leaves some nodes behind
    is_reached[np.r_[0, tree.left[is_split], tree.right[is_split]]] = True
    is_leaf = is_reached & ~is_split
    found = np.bincount(nodes, minlength=len(is_leaf))[is_leaf]
    stored = _node_sizes(tree)[is_leaf]
    return np.array([found, stored, stored * len(nodes) / (stored.sum() or 1)])


def _bags_fill_leaves(predictor: TreePredictor, trees: list[Tree], nodes: np.ndarray) -> bool:
    """Whether the rows at the positions that each tree drew are enough to fill its leaves."""
    if not predictor.adapter.is_bagged:
        return False
    bags = zip(trees, nodes, predictor.adapter.bags(), strict=False)  # there are more bags than examined trees
    return all(shortfall(tree, own[np.unique(drawn)]) == 0 for tree, own, drawn in bags)


def _log_chance_of_filling(stored: np.ndarray, expected: np.ndarray) -> float:
    """The log of the chance that new rows put at least the stored number in every leaf, as Poisson counts."""
    from scipy.special import pdtrc  # slow to import

    return float(np.log(pdtrc(stored - 1, expected)).sum())
