"""Sends rows down the trees: leaves, predictions and path contributions.

All rows of a block take one step before any takes the next, so the processor overlaps their loads. A turn is as
good as random, so no branch depends on one: it is added to the left child's place, and a list is filtered by
writing every entry and counting only those that stay. One tree is walked at a time, so that it stays in cache.
Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import Annotated

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Mask, Matrix, OutCube, OutIndices, OutMatrix, array, kernel
from treeviz._kernels.nodes import Nodes, child_for, column_of, is_leaf, plain_child_for

ALL_TREES = np.empty((0, 0), bool)
# A row on its way down: its node, and where its numbers start in the flat matrix and the flat credit.
_WALKER = np.dtype([("place", np.uint64), ("first_cell", np.uint64), ("first_credit", np.uint64)])
_ROWS_AT_ONCE = 64
_LEAVES_AT_ONCE = 2**22
_NODES_IN_CACHE = 8192  # per tree
_NODES_PER_CACHE_LINE = 4
_NODES_PER_ROW_TO_PRELOAD = 8  # so many rows visit much of a tree
_MIN_TREES_TO_SORT = 5
_MIN_FIRST_STEPS, _LATER_STEPS = 8, 3


def leaves(ensemble: Ensemble, matrix: np.ndarray) -> np.ndarray:
    """The node at which each row ends: (trees, rows)."""
    ensemble.require(matrix)
    order = np.arange(len(matrix), dtype=np.uint32)
    if ensemble.n_trees >= _MIN_TREES_TO_SORT and len(ensemble.nodes) > _NODES_IN_CACHE * ensemble.n_trees:
        # Rows that are close in one tree are close in the others, so taking them in turn spares cache misses.
        first_leaves = leaves(ensemble.with_trees(slice(1)), matrix)[0]
        order = np.argsort(first_leaves).astype(np.uint32)
        matrix = matrix[order]
    found = np.empty((ensemble.n_trees, len(matrix)), np.uint32)
    _find_leaves(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        _n_first_steps(ensemble),
        matrix,
        order,
        is_plain(ensemble, matrix),
        np.empty(_ROWS_AT_ONCE, np.uint32),
        np.empty(_ROWS_AT_ONCE, np.uint32),
        np.empty(len(matrix), np.uint32),
        found,
    )
    return found


def predict(ensemble: Ensemble, matrix: np.ndarray, counted: np.ndarray = ALL_TREES) -> np.ndarray:
    """Raw output, (rows, outputs). `counted` (trees, rows) averages a forest over some trees only."""
    step = max(1, _LEAVES_AT_ONCE // max(ensemble.n_trees, 1))
    blocks = [slice(start, start + step) for start in range(0, len(matrix), step)]
    return np.concatenate([raw_output(ensemble, leaves(ensemble, matrix[rows]), counted[:, rows]) for rows in blocks])


def raw_output(ensemble: Ensemble, found: np.ndarray, counted: np.ndarray = ALL_TREES) -> np.ndarray:
    """As `predict`, from what `leaves` found."""
    sums = np.zeros((found.shape[1], ensemble.n_outputs))
    scale = row_scale(ensemble, counted, len(sums))
    _add_leaf_values(found, ensemble.outputs, ensemble.values, np.ascontiguousarray(counted), sums)
    return np.asarray(ensemble.base + sums * scale)


def row_scale(ensemble: Ensemble, counted: np.ndarray, n_rows: int) -> np.ndarray:
    """What turns a row's sum of leaves into raw output."""
    if not counted.size:
        return ensemble.scale
    if counted.shape != (ensemble.n_trees, n_rows):
        raise ValueError(f"the mask has shape {counted.shape}, not {(ensemble.n_trees, n_rows)}")
    return ensemble.scale * (ensemble.n_trees / np.maximum(counted.sum(axis=0), 1))[:, None]


def path_contributions(ensemble: Ensemble, matrix: np.ndarray, features: np.ndarray, n_features: int) -> np.ndarray:
    """(rows, features, outputs), where `features` says which feature is credited for each matrix column."""
    ensemble.require(matrix)
    ensemble.require_owners(features, n_features)
    credit = np.zeros((len(matrix), n_features, ensemble.n_outputs))
    _credit_paths(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        np.where(ensemble.sizes <= _NODES_PER_ROW_TO_PRELOAD * len(matrix), ensemble.sizes, 0),
        ensemble.outputs,
        ensemble.values,
        _n_first_steps(ensemble),
        matrix,
        features,
        ensemble.n_outputs == 1 and is_plain(ensemble, matrix),
        np.empty(_ROWS_AT_ONCE, _WALKER),
        credit,
    )
    credit *= ensemble.scale
    return credit


def _n_first_steps(ensemble: Ensemble) -> int:
    """A row may idle at its leaf, which is cheaper than looking after every step."""
    return min(ensemble.depth, max(_MIN_FIRST_STEPS, ensemble.depth // 3))


def is_plain(ensemble: Ensemble, matrix: np.ndarray) -> bool:
    """Whether every turn is a bare comparison, with no categories and no missing values."""
    return not len(ensemble.sets) and not np.isnan(matrix).any()


@kernel
def _find_leaves(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    n_first_steps: Int,
    matrix: Matrix,
    order: Indices,
    is_plain: Int,
    moving_rows: OutIndices,
    places: OutIndices,
    leaf_of: OutIndices,
    found: Annotated[np.ndarray, array(np.uint32, 2, written=True)],
) -> None:
    """The matrix's row k is the caller's row `order[k]`. `moving_rows`, `places` and `leaf_of` are scratch."""
    for tree in range(len(roots)):
        for first in range(0, len(matrix), _ROWS_AT_ONCE):
            n_moving = min(_ROWS_AT_ONCE, len(matrix) - first)
            for index in range(n_moving):
                moving_rows[index], places[index] = first + index, roots[tree]
            n_steps = n_first_steps
            while n_moving:
                for _ in range(n_steps):
                    if is_plain:
                        for index in range(n_moving):
                            node = nodes[places[index]]
                            places[index] = plain_child_for(node, matrix[moving_rows[index], column_of(node)])
                    else:
                        for index in range(n_moving):
                            node = nodes[places[index]]
                            places[index] = child_for(node, matrix[moving_rows[index], column_of(node)], sets)
                n_kept = 0
                for index in range(n_moving):
                    row, place = moving_rows[index], places[index]
                    leaf_of[row] = place
                    moving_rows[np.uint64(n_kept)], places[np.uint64(n_kept)] = row, place
                    n_kept += not is_leaf(nodes[place])
                n_moving, n_steps = n_kept, _LATER_STEPS
        for row in range(len(matrix)):
            found[tree, order[row]] = leaf_of[row]


@kernel
def _add_leaf_values(
    found: Annotated[np.ndarray, array(np.uint32, 2)], outputs: Ints, values: Matrix, counted: Mask, sums: OutMatrix
) -> None:
    for tree in range(len(found)):
        for own_output in range(values.shape[1]):
            output = np.uint64(outputs[tree] + own_output)
            for row in range(len(sums)):
                weight = 1.0 if counted.size == 0 else np.float64(counted[tree, row])
                sums[row, output] += weight * values[found[tree, row], own_output]


@kernel
def _credit_paths(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    n_preloaded: Ints,
    outputs: Ints,
    values: Matrix,
    n_first_steps: Int,
    matrix: Matrix,
    features: Indices,
    is_simple: Int,
    walkers: Annotated[np.ndarray, array(_WALKER, written=True)],
    credit: OutCube,
) -> float:
    """Walks as `_find_leaves` does. `is_simple` is for plain turns and one output, and `walkers` is scratch.

    A tree's first `n_preloaded` nodes are read in order beforehand, which brings them into the cache sooner than the
    walk would. The sum of what was read is returned only so that the compiler keeps that loop.
    """
    n_rows, n_features, n_outputs = credit.shape
    cells, flat_values, flat_credit = matrix.flat, values.flat, credit.flat
    preloaded = 0.0
    for tree in range(len(roots)):
        for ahead in range(roots[tree], roots[tree] + n_preloaded[tree], _NODES_PER_CACHE_LINE):
            preloaded += nodes[np.uint64(ahead)].threshold + values[np.uint64(ahead), 0]
        for first in range(0, n_rows, _ROWS_AT_ONCE):
            n_moving = min(_ROWS_AT_ONCE, n_rows - first)
            for index in range(n_moving):
                walker, row = walkers[index], first + index
                walker.place = roots[tree]
                walker.first_cell, walker.first_credit = row * matrix.shape[1], row * n_features * n_outputs
            n_steps = n_first_steps
            while n_moving:
                for _ in range(n_steps):
                    if is_simple:
                        for index in range(n_moving):
                            walker = walkers[index]
                            place, node = walker.place, nodes[walker.place]
                            column = column_of(node)
                            child = plain_child_for(node, cells[walker.first_cell + column])
                            change = flat_values[child] - flat_values[place]
                            flat_credit[walker.first_credit + features[column]] += change
                            walker.place = child
                    else:
                        for index in range(n_moving):
                            walker = walkers[index]
                            place, node = walker.place, nodes[walker.place]
                            column = column_of(node)
                            child = child_for(node, cells[walker.first_cell + column], sets)
                            start = walker.first_credit + np.uint64(features[column] * n_outputs + outputs[tree])
                            for output in range(np.uint64(values.shape[1])):
                                flat_credit[start + output] += values[child, output] - values[place, output]
                            walker.place = child
                n_kept = 0
                for index in range(n_moving):
                    walker, kept = walkers[index], walkers[np.uint64(n_kept)]
                    place, first_cell, first_credit = walker.place, walker.first_cell, walker.first_credit
                    kept.place, kept.first_cell, kept.first_credit = place, first_cell, first_credit
                    n_kept += not is_leaf(nodes[place])
                n_moving, n_steps = n_kept, _LATER_STEPS
    return preloaded
