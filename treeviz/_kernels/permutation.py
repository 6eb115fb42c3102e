"""Predictions with one group of columns at a time taken from other rows.

A row is walked again only from the first node at which the new value turns the other way. As in `walk`, conditions
that are as good as random are used as numbers, since a branch on them would be mispredicted.
"""

from typing import Annotated, Any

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
    OutMatrix,
    array,
    helper,
    kernel,
)
from treeviz._kernels.nodes import Nodes, child_for, column_of, is_leaf, plain_child_for

_ROWS_AT_ONCE = 128
_STEPS_AT_ONCE = 3  # a detour may idle at its leaf, which is cheaper than looking after every step
_STEP = np.dtype([("row", np.uint32), ("place", np.uint32), ("child", np.uint32)])  # of a row, from a node
# The node that a row has reached with one group's columns from its donor, and where the row's own numbers start.
_DETOUR = np.dtype([("place", np.uint32), ("group", np.uint32), ("row", np.uint32), ("first_cell", np.uint32)])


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
    change = np.zeros((len(versions) - 1, n_groups, *sums.shape))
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
        np.empty(capacity, _DETOUR),
        np.empty(n_rows, np.uint32),
        np.tile(np.arange(n_groups + 1) == n_groups, (_ROWS_AT_ONCE, 1)),
        sums,
        change,
    )
    raw = ensemble.base + sums * scale
    change *= scale
    change += raw
    return raw, change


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
    ended: Annotated[np.ndarray, array(_DETOUR, written=True)],
    own_leaf: OutIndices,
    has_turned: Annotated[np.ndarray, array(np.bool_, 2, written=True)],
    sums: OutMatrix,
    change: OutHypercube,
) -> None:
    """From `steps` to `has_turned` all is scratch. That marks each (row, group) that may start no further detour."""
    _, n_rows, n_columns = versions.shape
    cells = versions.flat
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
                to_donor = np.uint64((repeat + 1) * n_rows * n_columns)
                n_detours = 0
                for index in range(n_steps):
                    step = steps[index]
                    own_row, node = step.row, nodes[step.place]
                    group, nth_row = groups[column_of(node)], own_row % np.uint32(_ROWS_AT_ONCE)
                    first_cell = own_row * np.uint32(n_columns)
                    value = cells[to_donor + first_cell + column_of(node)]
                    child = plain_child_for(node, value) if is_plain else child_for(node, value, sets)
                    turns, had_turned = child != step.child, has_turned[nth_row, group]
                    has_turned[nth_row, group] = had_turned | turns
                    detour = detours[np.uint64(n_detours)]
                    detour.place, detour.group, detour.row, detour.first_cell = child, group, own_row, first_cell
                    n_detours += turns & (not had_turned)

                _follow_detours(nodes, sets, versions, is_plain, to_donor, groups, detours, n_detours, ended)
                for own_output in range(values.shape[1]):
                    output = np.uint64(outputs[tree] + own_output)
                    for index in range(n_detours):
                        detour = ended[index]
                        gain = values[detour.place, own_output] - values[own_leaf[detour.row], own_output]
                        change[repeat, detour.group, detour.row, output] += gain
                        has_turned[detour.row % np.uint32(_ROWS_AT_ONCE), detour.group] = False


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
    is_plain: int,
    to_donor: Any,
    groups: np.ndarray,
    detours: np.ndarray,
    n_moving: int,
    ended: np.ndarray,
) -> None:
    """Take the detours to their leaves, and list them in `ended`. A donor's numbers lie `to_donor` cells on."""
    cells = versions.flat
    n_ended = 0
    while n_moving:
        for _ in range(_STEPS_AT_ONCE):
            for index in range(n_moving):
                detour = detours[index]
                node = nodes[detour.place]
                column = column_of(node)
                # All ones in the detour's own group. The compiler would turn a choice into a branch.
                shift = to_donor & np.uint64((np.int64(groups[column] ^ detour.group) - 1) >> 32)
                value = cells[shift + detour.first_cell + column]
                detour.place = plain_child_for(node, value) if is_plain else child_for(node, value, sets)
        n_kept = 0
        for index in range(n_moving):
            detour, kept, last = detours[index], detours[np.uint64(n_kept)], ended[np.uint64(n_ended)]
            place, group, own_row, first_cell = detour.place, detour.group, detour.row, detour.first_cell
            kept.place, kept.group, kept.row, kept.first_cell = place, group, own_row, first_cell
            last.place, last.group, last.row = place, group, own_row
            has_ended = is_leaf(nodes[place])
            n_kept += not has_ended
            n_ended += has_ended
        n_moving = n_kept
