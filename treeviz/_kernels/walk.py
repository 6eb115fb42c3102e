"""Sends rows down the trees: leaves, predictions and path contributions.

All rows take one step before any takes the next, and finished rows drop out without a branch,
so the processor overlaps their loads. One tree is walked at a time, so that it stays in cache.
"""

from typing import Annotated

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Mask, Matrix, OutCube, OutMatrix, array, kernel
from treeviz._kernels.nodes import Nodes, child_for, column_of, is_leaf

ALL_TREES = np.empty((0, 0), bool)
_BLOCK = 64
_LEAVES_AT_ONCE = 2**22
_NODES_IN_CACHE = 8192  # per tree


def leaves(ensemble: Ensemble, matrix: np.ndarray) -> np.ndarray:
    """The node at which each row ends: (trees, rows)."""
    ensemble.require(matrix)
    order = np.arange(len(matrix), dtype=np.uint32)
    if ensemble.n_trees > 4 and len(ensemble.nodes) > _NODES_IN_CACHE * ensemble.n_trees:
        # Rows that are close in one tree are close in the others, so taking them in turn spares cache misses.
        order = np.argsort(leaves(ensemble.with_trees(slice(1)), matrix)[0]).astype(np.uint32)
        matrix = matrix[order]
    is_plain = not len(ensemble.sets) and not np.isnan(matrix).any()
    found = np.empty((ensemble.n_trees, len(matrix)), np.uint32)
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


def path_contributions(ensemble: Ensemble, matrix: np.ndarray, players: np.ndarray, n_players: int) -> np.ndarray:
    """(rows, players, outputs), where `players` says who is credited for each matrix column."""
    ensemble.require(matrix)
    ensemble.require_owners(players, n_players)
    credit = np.zeros((len(matrix), n_players, ensemble.n_outputs))
    _credit_paths(
        ensemble.nodes, ensemble.sets, ensemble.roots, ensemble.outputs, ensemble.values, matrix, players, credit
    )
    credit *= ensemble.scale
    return credit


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
    moving, places = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    ends = np.empty(len(matrix), np.uint32)
    for tree in range(len(roots)):
        for first in range(0, len(matrix), _BLOCK):
            n_moving = min(_BLOCK, len(matrix) - first)
            for slot in range(n_moving):
                moving[slot], places[slot] = first + slot, roots[tree]
            # A row may idle at its leaf, which is cheaper than looking after every step.
            n_steps = min(depth, max(8, depth // 3))
            while n_moving:
                for _ in range(n_steps):
                    if is_plain:
                        for slot in range(n_moving):
                            node = nodes[places[slot]]
                            places[slot] = node.left + (matrix[moving[slot], column_of(node)] > node.threshold)
                    else:
                        for slot in range(n_moving):
                            node = nodes[places[slot]]
                            places[slot] = child_for(node, matrix[moving[slot], column_of(node)], sets)
                kept = 0
                for slot in range(n_moving):
                    row, place = moving[slot], places[slot]
                    ends[row] = place
                    moving[np.uint64(kept)], places[np.uint64(kept)] = row, place
                    kept += not is_leaf(nodes[place])
                n_moving, n_steps = kept, 3
        for row in range(len(matrix)):
            found[tree, order[row]] = ends[row]


@kernel
def _add_leaf_values(
    found: Annotated[np.ndarray, array(np.uint32, 2)], outputs: Ints, values: Matrix, counted: Mask, sums: OutMatrix
) -> None:
    for tree in range(len(found)):
        for offset in range(values.shape[1]):
            output = np.uint64(outputs[tree] + offset)
            for row in range(len(sums)):
                weight = 1.0 if counted.size == 0 else np.float64(counted[tree, row])
                sums[row, output] += weight * values[found[tree, row], offset]


@kernel
def _credit_paths(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    outputs: Ints,
    values: Matrix,
    matrix: Matrix,
    players: Indices,
    credit: OutCube,
) -> None:
    moving = np.empty(_BLOCK, np.uint32)
    places = np.empty(_BLOCK, np.uint32)
    width = values.shape[1]
    for tree in range(len(roots)):
        output = np.uint64(outputs[tree])
        for first in range(0, len(matrix), _BLOCK):
            n_moving = min(_BLOCK, len(matrix) - first)
            for slot in range(n_moving):
                moving[slot], places[slot] = first + slot, roots[tree]
            while n_moving:
                kept = 0
                for slot in range(n_moving):
                    row, place = moving[slot], places[slot]
                    node = nodes[place]
                    column = column_of(node)
                    child = child_for(node, matrix[row, column], sets)
                    if width == 1:  # spares the commonest case an inner loop
                        credit[row, players[column], output] += values[child, 0] - values[place, 0]
                    else:
                        for offset in range(width):
                            credit[row, players[column], offset] += values[child, offset] - values[place, offset]
                    moving[np.uint64(kept)], places[np.uint64(kept)] = row, child
                    kept += not is_leaf(node)
                n_moving = kept
