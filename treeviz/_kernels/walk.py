"""Sends rows down the trees: leaves, predictions and path contributions.

All rows of a block take one step before any takes the next, so the processor overlaps their loads. A turn is as
good as random, so no branch depends on one: it is added to the left child's place, and a list is filtered by
writing every entry and counting only those that stay. One tree is walked at a time, so that it stays in cache.
Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import Annotated, Any

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Mask, Matrix, OutCube, OutMatrix, array, helper, kernel
from treeviz._kernels.nodes import Nodes, child_for, column_of, is_leaf

ALL_TREES = np.empty((0, 0), bool)
STEP = np.dtype([("row", np.uint32), ("place", np.uint32), ("child", np.uint32)])  # of a row, from a node
_ROWS_AT_ONCE = 64
_LEAVES_AT_ONCE = 2**22
_NODES_IN_CACHE = 8192  # per tree
_FEWEST_TREES_TO_SORT = 5
_FEWEST_FIRST_STEPS, _LATER_STEPS = 8, 3


def leaves(ensemble: Ensemble, matrix: np.ndarray) -> np.ndarray:
    """The node at which each row ends: (trees, rows)."""
    ensemble.require(matrix)
    order = np.arange(len(matrix), dtype=np.uint32)
    if ensemble.n_trees >= _FEWEST_TREES_TO_SORT and len(ensemble.nodes) > _NODES_IN_CACHE * ensemble.n_trees:
        # Rows that are close in one tree are close in the others, so taking them in turn spares cache misses.
        first_leaves = leaves(ensemble.with_trees(slice(1)), matrix)[0]
        order = np.argsort(first_leaves).astype(np.uint32)
        matrix = matrix[order]
    found = np.empty((ensemble.n_trees, len(matrix)), np.uint32)
    is_plain = _is_plain(ensemble, matrix)
    _find_leaves(ensemble.nodes, ensemble.sets, ensemble.roots, ensemble.depth, matrix, order, is_plain, found)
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
        ensemble.outputs,
        ensemble.values,
        ensemble.depth,
        matrix,
        features,
        _is_plain(ensemble, matrix),
        credit,
    )
    credit *= ensemble.scale
    return credit


def _is_plain(ensemble: Ensemble, matrix: np.ndarray) -> bool:
    """Whether every turn is a bare comparison, with no categories and no missing values."""
    return not len(ensemble.sets) and not np.isnan(matrix).any()


@helper
def _step(node: Any, value: float, sets: np.ndarray, is_plain: int) -> Any:
    if is_plain:
        return np.uint64(node.left) + np.uint64(value > node.threshold)
    return child_for(node, value, sets)


@kernel
def _find_leaves(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    depth: Int,
    matrix: Matrix,
    order: Indices,
    is_plain: Int,
    found: Annotated[np.ndarray, array(np.uint32, 2, written=True)],
) -> None:
    """The matrix's row k is the caller's row `order[k]`."""
    moving_rows, places = np.empty(_ROWS_AT_ONCE, np.uint32), np.empty(_ROWS_AT_ONCE, np.uint32)
    leaf_of = np.empty(len(matrix), np.uint32)
    for tree in range(len(roots)):
        for first in range(0, len(matrix), _ROWS_AT_ONCE):
            n_moving = min(_ROWS_AT_ONCE, len(matrix) - first)
            for index in range(n_moving):
                moving_rows[index], places[index] = first + index, roots[tree]
            # A row may idle at its leaf, which is cheaper than looking after every step.
            n_steps = min(depth, max(_FEWEST_FIRST_STEPS, depth // 3))
            while n_moving:
                for _ in range(n_steps):
                    if is_plain:
                        for index in range(n_moving):
                            node = nodes[places[index]]
                            places[index] = _step(node, matrix[moving_rows[index], column_of(node)], sets, True)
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
    outputs: Ints,
    values: Matrix,
    depth: Int,
    matrix: Matrix,
    features: Indices,
    is_plain: Int,
    credit: OutCube,
) -> None:
    steps = np.empty(_ROWS_AT_ONCE * (depth + 2), STEP)
    for tree in range(len(roots)):
        for first in range(0, len(matrix), _ROWS_AT_ONCE):
            n_steps = min(_ROWS_AT_ONCE, len(matrix) - first)
            for index in range(n_steps):
                steps[index].row, steps[index].place = first + index, roots[tree]
            n_steps = follow_paths(nodes, sets, matrix, is_plain, steps, n_steps)
            for own_output in range(values.shape[1]):
                output = np.uint64(outputs[tree] + own_output)
                for index in range(n_steps):
                    step = steps[index]
                    feature = features[column_of(nodes[step.place])]
                    credit[step.row, feature, output] += values[step.child, own_output] - values[step.place, own_output]


@helper
def follow_paths(
    nodes: np.ndarray, sets: np.ndarray, matrix: np.ndarray, is_plain: int, steps: np.ndarray, n_steps: int
) -> int:
    """Extend some rows' first steps to their whole paths, and return the number of steps.

    `steps` is a queue, so each row's steps stay in order. Its last is from its leaf to itself.
    """
    index = 0
    while index < n_steps:
        step = steps[np.uint64(index)]
        row, node = step.row, nodes[step.place]
        child = _step(node, matrix[row, column_of(node)], sets, is_plain)
        step.child = child
        following = steps[np.uint64(n_steps)]
        following.row, following.place = row, child
        n_steps += not is_leaf(node)
        index += 1
    return n_steps
