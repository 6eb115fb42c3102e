"""Predictions with one group of columns at a time taken from other rows.

A row is walked again only from the first node at which the new value turns the other way. As in `walk`, conditions
that are as good as random are used as numbers, since a branch on them would be mispredicted.
"""

from typing import Annotated

import numpy as np

from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import (
    Cube,
    Indices,
    Int,
    Ints,
    Mask,
    Matrix,
    OutHypercube,
    OutIndices,
    OutIntMatrix,
    OutMatrix,
    array,
    helper,
    kernel,
)
from treeviz._kernels.nodes import Nodes, child_for, column_of, is_leaf

_ROWS_AT_ONCE = 128
_STEP = np.dtype([("row", np.uint32), ("place", np.uint32), ("child", np.uint32)])  # of a row, from a node
_DETOUR = np.dtype([("row", np.uint32), ("group", np.uint32), ("place", np.uint32)])  # the node that it has reached


def shuffled_predictions(
    ensemble: Ensemble, versions: np.ndarray, groups: np.ndarray, n_groups: int, counted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Raw output as it is, (rows, outputs), and shuffled, (repeats, groups, rows, outputs).

    `versions[0]` is the matrix and `versions[1:]` hold each row's donors. `groups` gives each
    matrix column's group, or `n_groups` for a column that stays.
    """
    ensemble.require_owners(groups, n_groups + 1)
    ensemble.require(versions[0])
    n_rows = versions.shape[1]
    sums = np.zeros((n_rows, ensemble.n_outputs))
    change = np.zeros((len(versions) - 1, n_groups + 1, *sums.shape))
    scale, capacity = walk.row_scale(ensemble, counted, n_rows), _ROWS_AT_ONCE * (ensemble.depth + 2)
    _add_changes(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        ensemble.outputs,
        ensemble.values,
        versions,
        walk.is_plain(ensemble, versions),
        groups,
        counted,
        np.empty(capacity, _STEP),
        np.empty(capacity, _DETOUR),
        np.empty(capacity, np.uint32),
        np.empty(n_rows, np.uint32),
        np.zeros((_ROWS_AT_ONCE, n_groups + 1), np.int64),
        sums,
        change,
    )
    raw = ensemble.base + sums * scale
    change *= scale
    change += raw
    return raw, change[:, :n_groups]


@kernel
def _add_changes(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    outputs: Ints,
    values: Matrix,
    versions: Cube,
    is_plain: Int,
    groups: Indices,
    counted: Mask,
    steps: Annotated[np.ndarray, array(_STEP, written=True)],
    detours: Annotated[np.ndarray, array(_DETOUR, written=True)],
    moving: OutIndices,
    own_leaf: OutIndices,
    turned_in: OutIntMatrix,
    sums: OutMatrix,
    change: OutHypercube,
) -> None:
    """From `steps` to `turned_in` all is scratch. That holds the last pass in which each (row, group) turned."""
    n_rows, staying = versions.shape[1], change.shape[1] - 1
    this_pass = 0
    for tree in range(len(roots)):
        for first in range(0, n_rows, _ROWS_AT_ONCE):
            n_counted = 0
            for row in range(first, min(first + _ROWS_AT_ONCE, n_rows)):
                if counted.size == 0 or counted[tree, row]:
                    steps[n_counted].row, steps[n_counted].place = row, roots[tree]
                    n_counted += 1
            n_steps = _follow_paths(nodes, sets, versions, steps, n_counted)
            for index in range(n_steps):
                own_leaf[steps[index].row] = steps[index].child
            for index in range(n_counted):  # their first steps lead the queue
                own_row = steps[index].row
                for own_output in range(values.shape[1]):
                    sums[own_row, np.uint64(outputs[tree] + own_output)] += values[own_leaf[own_row], own_output]

            for repeat in range(len(versions) - 1):
                # A detour starts where a row's path first turns the other way for a group.
                this_pass += 1
                n_detours = 0
                for index in range(n_steps):
                    step = steps[index]
                    own_row, node = step.row, nodes[step.place]
                    group, nth_row = groups[column_of(node)], own_row % np.uint32(_ROWS_AT_ONCE)
                    child = child_for(node, versions[repeat + 1, own_row, column_of(node)], sets)
                    turns, last_turn = child != step.child, turned_in[nth_row, group]
                    turned_in[nth_row, group] = max(last_turn, this_pass * turns)
                    detour = detours[np.uint64(n_detours)]
                    detour.row, detour.group, detour.place = own_row, group, child
                    moving[np.uint64(n_detours)] = n_detours
                    n_detours += turns & (last_turn != this_pass) & (group != staying)

                _follow_detours(nodes, sets, versions, repeat + 1, groups, detours, moving, n_detours)
                for own_output in range(values.shape[1]):
                    output = np.uint64(outputs[tree] + own_output)
                    for index in range(n_detours):
                        detour = detours[index]
                        gain = values[detour.place, own_output] - values[own_leaf[detour.row], own_output]
                        change[repeat, detour.group, detour.row, output] += gain


@helper
def _follow_paths(nodes: np.ndarray, sets: np.ndarray, versions: np.ndarray, steps: np.ndarray, n_steps: int) -> int:
    """Extend some rows' first steps to their whole paths, and return the number of steps.

    `steps` is a queue, so each row's steps stay in order. Its last is from its leaf to itself.
    """
    index = 0
    while index < n_steps:
        step = steps[np.uint64(index)]
        row, node = step.row, nodes[step.place]
        child = child_for(node, versions[0, row, column_of(node)], sets)
        step.child = child
        following = steps[np.uint64(n_steps)]
        following.row, following.place = row, child
        n_steps += not is_leaf(node)
        index += 1
    return n_steps


@helper
def _follow_detours(
    nodes: np.ndarray,
    sets: np.ndarray,
    versions: np.ndarray,
    donors: int,
    groups: np.ndarray,
    detours: np.ndarray,
    moving: np.ndarray,
    n_moving: int,
) -> None:
    """Take the detours listed in `moving` to their leaves, with their group's columns from `versions[donors]`."""
    while n_moving:
        n_kept = 0
        for index in range(n_moving):
            number = moving[index]
            detour = detours[number]
            node = nodes[detour.place]
            is_shuffled = groups[column_of(node)] == detour.group
            version = np.uint64(donors * is_shuffled)
            detour.place = child_for(node, versions[version, detour.row, column_of(node)], sets)
            moving[np.uint64(n_kept)] = number
            n_kept += not is_leaf(node)
        n_moving = n_kept
