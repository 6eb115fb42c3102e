"""Predictions with one group of columns at a time taken from other rows.

A row is walked again only from the first node at which the new value turns the other way.
"""

from typing import Annotated

import numpy as np

from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Int, Ints, Mask, Matrix, OutHypercube, array, kernel
from treeviz._kernels.nodes import Nodes, child_for, column_of, is_leaf

_BLOCK = 128


def shuffled_predictions(
    ensemble: Ensemble, versions: np.ndarray, groups: np.ndarray, n_groups: int, counted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Raw output as it is, (rows, outputs), and shuffled, (repeats, groups, rows, outputs).

    `versions[0]` is the matrix and `versions[1:]` hold each row's donors. `groups` gives each
    matrix column's group, or `n_groups` for a column that stays.
    """
    ensemble.require_owners(groups, n_groups + 1)
    raw = walk.predict(ensemble, versions[0], counted)
    change = np.zeros((len(versions) - 1, n_groups + 1, *raw.shape))
    _add_changes(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        ensemble.outputs,
        ensemble.values,
        ensemble.depth,
        versions,
        groups,
        counted,
        change,
    )
    change *= walk.row_scale(ensemble, counted, len(raw))
    change += raw
    return raw, change[:, :n_groups]


@kernel
def _add_changes(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    outputs: Ints,
    values: Matrix,
    depth: Int,
    versions: Annotated[np.ndarray, array(np.float64, 3)],
    groups: Indices,
    counted: Mask,
    change: OutHypercube,
) -> None:
    n_rows, staying = versions.shape[1], change.shape[1] - 1
    capacity = _BLOCK * (depth + 2)
    steps = np.empty((capacity, 3), np.uint32)  # row, node, the child that it took
    detours = np.empty((capacity, 3), np.uint32)  # row, group, the node that it has reached
    moving = np.empty(capacity, np.uint32)
    own_leaf = np.empty(n_rows, np.uint32)
    turned_in = np.zeros((_BLOCK, change.shape[1]), np.int64)  # the last pass in which (row, group) turned
    this_pass = 0
    for tree in range(len(roots)):
        for first in range(0, n_rows, _BLOCK):
            n_steps = 0
            for row in range(first, min(first + _BLOCK, n_rows)):
                if counted.size == 0 or counted[tree, row]:
                    steps[n_steps, 0], steps[n_steps, 1] = row, roots[tree]
                    n_steps += 1
            # `steps` is a queue, so each row's steps stay in order from root to leaf.
            step = 0
            while step < n_steps:
                own_row = steps[np.uint64(step), 0]
                node = nodes[steps[np.uint64(step), 1]]
                child = child_for(node, versions[0, own_row, column_of(node)], sets)
                steps[np.uint64(step), 2] = own_leaf[own_row] = child
                steps[np.uint64(n_steps), 0], steps[np.uint64(n_steps), 1] = own_row, child
                n_steps += not is_leaf(node)
                step += 1

            for repeat in range(len(versions) - 1):
                this_pass += 1
                n_detours = 0
                for step in range(n_steps):
                    own_row = steps[step, 0]
                    node = nodes[steps[step, 1]]
                    column = column_of(node)
                    group, slot = groups[column], own_row % np.uint32(_BLOCK)
                    child = child_for(node, versions[repeat + 1, own_row, column], sets)
                    turns, last_turn = child != steps[step, 2], turned_in[slot, group]
                    turned_in[slot, group] = max(last_turn, this_pass * turns)
                    detour = np.uint64(n_detours)
                    detours[detour, 0], detours[detour, 1], detours[detour, 2] = own_row, group, child
                    moving[detour] = detour
                    n_detours += turns & (last_turn != this_pass) & (group != staying)

                n_moving = n_detours
                while n_moving:
                    kept = 0
                    for position in range(n_moving):
                        active = moving[position]
                        node = nodes[detours[active, 2]]
                        column = column_of(node)
                        version = np.uint64((repeat + 1) * (groups[column] == detours[active, 1]))
                        detours[active, 2] = child_for(node, versions[version, detours[active, 0], column], sets)
                        moving[np.uint64(kept)] = active
                        kept += not is_leaf(node)
                    n_moving = kept

                for offset in range(values.shape[1]):
                    output = np.uint64(outputs[tree] + offset)
                    for position in range(n_detours):
                        own_row, group, leaf = detours[position, 0], detours[position, 1], detours[position, 2]
                        gain = values[leaf, offset] - values[own_leaf[own_row], offset]
                        change[repeat, group, own_row, output] += gain
