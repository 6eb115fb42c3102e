"""Tells from the sizes of the leaves whether rows are the ones that a model was fitted on."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.sampling import sample_rows
from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble, Tree, pack
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Runner, Task

TREES_EXAMINED = 8
_MAX_TREES, _MAX_NODES, _MAX_WALKS = 100, 20_000, 4_000_000  # a walk takes one row through one tree
_MAX_ROWS_FOR_OVERLAP = 1000
_MIN_ROWS = 20
_MIN_SPLITS = 8
_MIN_TIGHT_LEAVES = 40
_MIN_CELLS = 7  # groups of rows that the trees tell apart; with fewer, stratified halves of iris often match
_SOME_DISORDER = 1e-3  # a table that is sorted by class has little, and a regular grid has none
_CHANCE = 1e-6  # of taking a random sample of new rows for the training rows
_MARGIN = 0.8  # a stratified sample varies a little less than a random one
_ROUNDING = 1e-4  # of hessians in single precision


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
    """Whether the model saw these rows in fitting, in any order. None is no proof that it did not.

    Training rows fill every leaf, and agree with the stored sizes more closely than chance lets new rows.
    """
    if outlines := predictor.adapter.outlines:
        ensemble = pack(outlines.trees, predictor.adapter.n_columns or 0, outlines.base, outlines.scale)
        predictor = TreePredictor(
            predictor.prepared, predictor.schema, predictor.features, predictor.outputs, outlines, ensemble
        )
    if not isinstance(predictor, TreePredictor) or not predictor.trees.trees or len(table) < _MIN_ROWS:
        return None
    first = predictor.trees.trees[: min(_MAX_TREES, max(TREES_EXAMINED, _MAX_WALKS // len(table)))]
    n_nodes = np.cumsum([len(tree.left) for tree in first])
    trees = list(first[: int(np.searchsorted(n_nodes, _MAX_NODES)) + 1])
    counts_once = not predictor.adapter.is_resampled  # a resampler repeats rows, and each copy is counted
    if counts_once and trees[0].n_rows is not None and len(table) < trees[0].n_rows[0]:
        return None
    packed = pack_with_origin(predictor, trees)
    leaves = find_leaves(predictor, table, packed, runner)
    sizes = _leaf_rows(predictor, trees, packed, leaves)
    stores_counts = counts_once and all(tree.n_rows is not None for tree in trees)
    if (sizes.found < sizes.stored).any() if stores_counts else sizes.stored[sizes.found == 0].any():
        return None

    is_same_size = len(table) == predictor.adapter.n_training_rows
    if is_same_size and _bags_fill_leaves(predictor, trees, table, runner):
        needed, disorder = 0.0, 1.0
    else:
        needed = _SOME_DISORDER if _is_exact_match(sizes, leaves) else np.inf
        needed = min(needed, _randomness_needed(sizes, leaves))
        disorder = _disorder(packed, leaves) if needed < 1 else 0.0
    # New rows mirror the training rows too, if both were dealt from a sorted table or from one of repeated rows.
    if disorder <= needed or disorder * _share_of_unique_rows(predictor, table, packed.columns) <= needed:
        return None
    return SeenRows.TRAINING if is_same_size or sizes.n_proportional else SeenRows.SOME_TRAINING


@dataclass(frozen=True)
class _LeafRows:
    """Each array has an entry for each packed node. `found` and `stored` are 0 except in leaves."""

    tree: np.ndarray
    found: np.ndarray  # the table's rows
    stored: np.ndarray  # the training rows, or the sum of their weights

    @cached_property
    def ratio(self) -> np.ndarray:
        """The stored size of the node's whole tree, over the number of rows in the table."""
        return np.asarray(np.bincount(self.tree, self.stored) / np.bincount(self.tree, self.found))[self.tree]

    @cached_property
    def n_proportional(self) -> int:
        """How many of the first trees match the table exactly. Later ones may sample rows, as under GOSS."""
        differs = ~np.isclose(self.stored, self.ratio * self.found, _ROUNDING, 0)
        return int(self.tree[differs].min(initial=self.tree[-1] + 1))


def _leaf_rows(predictor: TreePredictor, trees: list[Tree], packed: Ensemble, leaves: np.ndarray) -> _LeafRows:
    found, stored = [], []
    row_covers = predictor.adapter.row_covers(packed, leaves)
    for tree, root, own, covers in zip(trees, packed.roots, leaves, row_covers, strict=True):
        size = len(tree.left)
        nodes = own - root
        count = np.bincount(nodes, minlength=size)
        mean_cover = np.bincount(nodes, covers, size) / np.maximum(count, 1)
        origin = packed.origin[root : root + size]
        is_leaf = (tree.left[origin] < 0) & ((origin > 0) | (np.arange(size) == 0))  # pruned nodes have origin 0
        amounts = (tree.cover if tree.n_rows is None else tree.n_rows)[origin]
        found.append(count)
        stored.append(np.where(is_leaf, amounts, 0) / np.where(mean_cover > 0, mean_cover, 1))
    return _LeafRows(np.repeat(np.arange(len(trees)), packed.sizes), np.concatenate(found), np.concatenate(stored))


def _is_exact_match(sizes: _LeafRows, leaves: np.ndarray) -> bool:
    """Whether every leaf gets just its stored number of rows. Small models have too few leaves for chi-squared."""
    if not np.allclose(sizes.stored, sizes.found, _ROUNDING, 0):
        return False
    return np.unique(leaves[:, sample_rows(leaves.shape[1], _MAX_ROWS_FOR_OVERLAP)], axis=1).shape[1] >= _MIN_CELLS


def _randomness_needed(sizes: _LeafRows, leaves: np.ndarray) -> float:
    """How random new rows must be, if a random sample is 1, for it to be beyond chance that they agree so well."""
    found, stored, ratio = sizes.found, sizes.stored, sizes.ratio
    first = stored[sizes.tree == 0]
    is_whole = np.allclose(first, first.round(), rtol=0, atol=0.02)
    if is_whole and (stored <= found * (1 + _ROUNDING)).all():
        # The rows had no weights, so each tree drew a known number of them.
        is_tight = stored >= found * (1 - _ROUNDING)
        agreement = _agreement(stored - ratio * found, stored * (1 + ratio), leaves)
    else:
        is_tight = found == 1
        expected = stored / np.where(ratio > 0, ratio, 1)
        # Whole numbers that some leaves fall short of are most likely the counts of other rows.
        agreement = np.inf if is_whole else _agreement(expected - found, (expected + found) / 2, leaves)
    if n_exact := sizes.n_proportional:
        variance = (found + np.minimum(found, stored)) * (sizes.tree < n_exact)
        agreement = min(agreement, _agreement(np.zeros(len(found)), variance, leaves[:n_exact]))

    # Where new rows leave many leaves with no row to spare, they leave others short. Trees repeat each other's
    # leaves, so those that begin with the same row count once.
    cells = np.flatnonzero(is_tight[leaves])
    _, first_cells = np.unique(leaves.ravel()[cells], return_index=True)
    n_tight = len(np.unique(cells[first_cells] % leaves.shape[1]))
    return min(agreement, _MIN_TIGHT_LEAVES / n_tight if n_tight else np.inf)


def _agreement(difference: np.ndarray, variance: np.ndarray, leaves: np.ndarray) -> float:
    """Pearson's chi-squared, over the least that new rows give by chance. `variance` is theirs, in each leaf."""
    from scipy.special import chdtri  # slow to import

    is_used = variance > 0
    n_free = np.count_nonzero(is_used) - len(leaves)
    if n_free < 1:
        return np.inf
    # 1/12 is the variance of rounding to whole rows. A threshold halfway between two rows saves half a row's.
    terms = (difference[is_used] ** 2 + 1 / 12) / np.maximum(variance[is_used] - 0.5, 0.5)
    mean = terms.sum() / n_free / _MARGIN
    if mean >= 1:
        return np.inf
    # The degrees of freedom are fewer than the leaves, as trees partly repeat each other (Satterthwaite 1946).
    n_trees = len(leaves)
    sample = leaves[:, sample_rows(leaves.shape[1], _MAX_ROWS_FOR_OVERLAP)]
    _, leaf, counts = np.unique(sample.T.ravel(), return_inverse=True, return_counts=True)
    members = sparse.csr_array((counts[leaf] ** -0.5, leaf, np.arange(0, len(leaf) + 1, n_trees)))
    overlap = ((members.T @ members).data ** 2).sum() - n_trees**2  # less that of the totals, which are fixed
    freedom = float((len(counts) - n_trees) ** 2 / max(overlap, 1))
    return float(mean / (chdtri(freedom, 1 - _CHANCE) / freedom)) if freedom >= 1 else np.inf


def _disorder(packed: Ensemble, leaves: np.ndarray) -> float:
    """How unevenly the nodes are filled if the rows are dealt in turn to two or three piles. At random it is 1."""
    n_nodes, n_rows = len(packed.nodes), leaves.shape[1]
    counts = np.array([np.bincount(leaves[:, pile::6].ravel(), minlength=n_nodes) for pile in range(6)])
    splits = np.flatnonzero(packed.nodes["left"] != np.arange(n_nodes))
    left = packed.nodes["left"][splits]
    for _ in range(packed.depth):
        counts[:, splits] = counts[:, left] + counts[:, left + 1]
    counts = counts[:, counts.any(axis=0)]
    total = counts.sum(axis=0)
    ratios = [1.0]
    for n_piles in (2, 3):
        piles = counts.reshape(-1, n_piles, len(total)).sum(axis=0)
        least = (total % n_piles) * (1 - total % n_piles / n_piles)
        found = ((piles - total / n_piles) ** 2).sum(axis=0) - least
        at_random = np.maximum(total * (1 - 1 / n_piles) * (1 - total / n_rows) - least, 0)
        ratios.append((found / total).sum() / max((at_random / total).sum(), 1))
    return float(min(ratios))


def _share_of_unique_rows(predictor: TreePredictor, table: Table, columns: np.ndarray) -> float:
    """The share of the rows that no other row equals in those columns."""
    chunks = (predictor.matrix(chunk, columns) for chunk in table.chunks(predictor.row_size))
    hashes = pd.concat([pd.util.hash_pandas_object(pd.DataFrame(chunk), index=False) for chunk in chunks])
    return float(1 - hashes.duplicated(keep=False).mean())


def _bags_fill_leaves(predictor: TreePredictor, trees: list[Tree], table: Table, runner: Runner) -> bool:
    """Whether the rows at the positions that each tree drew are enough to fill its leaves."""
    trees = trees[:TREES_EXAMINED]
    # No drawn row lies on a threshold, but the rows between them on a regular grid do.
    lowered = [replace(tree, threshold=np.nextafter(tree.threshold, -np.inf)) for tree in trees]
    packed = pack_with_origin(predictor, trees + lowered)
    nodes = packed.origin[find_leaves(predictor, table, packed, runner)]
    bags = predictor.adapter.bags()[: len(trees)]
    is_telling = len(bags) == len(trees) and sum(len(tree.left) // 2 for tree in trees) >= _MIN_SPLITS
    return is_telling and not any(
        shortfall(tree, own[np.unique(drawn)]) for tree, own, drawn in zip(2 * trees, nodes, 2 * bags, strict=True)
    )
