"""Predictions over a grid of values for one or two features.

All rows go down a tree together. A split on another feature divides the rows; a split on a
plotted one divides the grid instead. A leaf adds its value to its part of the grid in a
difference array, so the cost barely depends on the grid's size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from treeviz._kernels import counts
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Floats, Indices, Int, Ints, Matrix, OutHypercube, helper, kernel
from treeviz._kernels.nodes import CATEGORICAL, FLAG_BITS, LEAF, Nodes, column_of, goes_right, is_leaf

_NONE = np.empty(0)


@dataclass(frozen=True)
class Axis:
    """One plotted feature, as the trees see it."""

    columns: np.ndarray  # the matrix columns that it sets
    cells: np.ndarray  # (grid points, those columns)
    n_ordered: int  # how many leading points every split cuts in one place; the others are tested one by one

    def merged(self, ensemble: Ensemble) -> tuple["Axis", np.ndarray]:
        """The axis without ordered points that no split tells apart, and where each point went."""
        starts_cell = np.ones(len(self.cells), bool)
        starts_cell[1 : self.n_ordered] = False
        keys = ensemble.nodes["key"]
        for column, values in zip(self.columns, self.cells[: self.n_ordered].T, strict=True):
            splits = (keys >> FLAG_BITS == column) & (keys & LEAF == 0)
            side = np.searchsorted(np.sort(ensemble.nodes["threshold"][splits]), values)
            starts_cell[1 : self.n_ordered] |= side[1:] != side[:-1]
        axis = Axis(self.columns, self.cells[starts_cell], int(starts_cell[: self.n_ordered].sum()))
        return axis, np.cumsum(starts_cell) - 1


def summed(ensemble: Ensemble, by_column: np.ndarray, axes: Sequence[Axis], weights: np.ndarray | None) -> np.ndarray:
    """The leaves' values summed over trees and rows: (grid points, outputs), second axis fastest."""
    return _spread(ensemble, by_column, axes, _NONE if weights is None else weights, 1)[0]


def curves(ensemble: Ensemble, by_column: np.ndarray, axes: Sequence[Axis]) -> np.ndarray:
    """Each row's raw output: (rows, grid points, outputs)."""
    raw = _spread(ensemble, by_column, axes, _NONE, by_column.shape[1])
    raw *= ensemble.scale
    raw += ensemble.base
    return raw


def _spread(
    ensemble: Ensemble, by_column: np.ndarray, axes: Sequence[Axis], weights: np.ndarray, n_curves: int
) -> np.ndarray:
    ensemble.require(by_column.T)
    if len(weights) not in (0, by_column.shape[1]):
        raise ValueError(f"{len(weights)} weights for {by_column.shape[1]} rows")
    sizes = [len(axis.cells) for axis in axes] + [1] * (2 - len(axes))
    n_ordered = np.array([axis.n_ordered for axis in axes] + [1] * (2 - len(axes)), np.int64)
    axis_of = np.full(len(by_column), -1, np.int64)
    grid_row_of = np.zeros(len(by_column), np.int64)
    grid = np.zeros((sum(len(axis.columns) for axis in axes), max(sizes)))
    filled = 0
    for position, axis in enumerate(axes):
        grid_rows = filled + np.arange(len(axis.columns))
        axis_of[axis.columns], grid_row_of[axis.columns] = position, grid_rows
        grid[grid_rows, : len(axis.cells)] = axis.cells.T
        filled += len(axis.columns)

    is_counted = n_curves == 1 and not len(weights) and counts.bitmask_is_faster(ensemble, by_column.shape[1])
    leaf_counts = counts.leaf_counts(ensemble, by_column, axis_of) if is_counted else _NONE
    steps = np.zeros((n_curves, *sizes, ensemble.n_outputs))
    parts = [[(0, ordered), (ordered, size)] for ordered, size in zip(n_ordered, sizes, strict=True)]
    for first, second in product(*parts):
        if first[0] < first[1] and second[0] < second[1]:
            _add_steps(
                ensemble.nodes,
                ensemble.sets,
                ensemble.roots,
                ensemble.outputs,
                ensemble.values,
                ensemble.depth,
                by_column,
                weights,
                leaf_counts,
                axis_of,
                grid_row_of,
                grid,
                n_ordered,
                np.array([*first, *second, 0, by_column.shape[1]], np.int64),
                steps,
            )
    for dimension in range(1, len(axes) + 1):
        np.cumsum(steps, axis=dimension, out=steps)
    return steps.reshape(n_curves, -1, ensemble.n_outputs)


@helper
def _partition(
    node: Any, sets: np.ndarray, values: np.ndarray, source: int, order: np.ndarray, low: int, high: int
) -> int:
    """Move the members of `order[low:high]` that go left to the front; returns where the others start."""
    middle = np.uint64(low)
    for position in range(low, high):
        member = order[np.uint64(position)]
        order[np.uint64(position)] = order[middle]
        order[middle] = member
        middle += np.uint64(not goes_right(node, values[np.uint64(source), member], sets))
    return int(np.int64(middle))


@kernel
def _add_steps(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    outputs: Ints,
    values: Matrix,
    depth: Int,
    by_column: Matrix,
    weights: Floats,
    leaf_counts: Floats,
    axis_of: Ints,
    grid_row_of: Ints,
    grid: Matrix,
    n_ordered: Ints,
    whole: Ints,
    steps: OutHypercube,
) -> None:
    """A stack entry is three ranges (first axis, second axis, rows), as in `whole`, and then a node."""
    n_curves, n_first, n_second, _ = steps.shape
    rows = np.empty(by_column.shape[1], np.uint32)
    first_cells, second_cells = np.empty(n_first, np.uint32), np.empty(n_second, np.uint32)
    for order in (rows, first_cells, second_cells):
        for position in range(len(order)):
            order[position] = position
    first_ordered, second_ordered = whole[0] < n_ordered[0], whole[2] < n_ordered[1]
    stack = np.empty((depth + 2, 7), np.int64)
    for tree in range(len(roots)):
        for field in range(6):
            stack[0, field] = whole[field]
        stack[0, 6] = roots[tree]
        top = 0
        while top >= 0:
            entry = np.uint64(top)
            place = np.uint64(stack[entry, 6])
            node = nodes[place]
            if is_leaf(node):
                top -= 1
                first_row, end_row = stack[entry, 4], stack[entry, 5]
                mass = 1.0 if n_curves > 1 else float(end_row - first_row)
                if len(leaf_counts):
                    mass = leaf_counts[place]
                elif len(weights):
                    mass = 0.0
                    for position in range(first_row, end_row):
                        mass += weights[rows[position]]
                if n_curves == 1:
                    end_row = first_row + 1
                # An ordered range is one run of cells; otherwise each cell is a run of its own.
                first_run = stack[entry, 1] - stack[entry, 0] if first_ordered else 1
                second_run = stack[entry, 3] - stack[entry, 2] if second_ordered else 1
                first = stack[entry, 0]
                while first < stack[entry, 1]:
                    first_low = np.uint64(first_cells[np.uint64(first)])
                    first_high = first_low + np.uint64(first_run)
                    second = stack[entry, 2]
                    while second < stack[entry, 3]:
                        second_low = np.uint64(second_cells[np.uint64(second)])
                        second_high = second_low + np.uint64(second_run)
                        first_ends, second_ends = first_high < np.uint64(n_first), second_high < np.uint64(n_second)
                        for offset in range(values.shape[1]):
                            amount, output = mass * values[place, offset], np.uint64(outputs[tree] + offset)
                            for position in range(first_row, end_row):
                                curve = rows[np.uint64(position)] if n_curves > 1 else np.uint32(0)
                                steps[curve, first_low, second_low, output] += amount
                                if first_ends:
                                    steps[curve, first_high, second_low, output] -= amount
                                if second_ends:
                                    steps[curve, first_low, second_high, output] -= amount
                                if first_ends and second_ends:
                                    steps[curve, first_high, second_high, output] += amount
                        second += second_run
                    first += first_run
                continue

            column = column_of(node)
            axis = axis_of[column]
            if axis < 0 and len(leaf_counts):  # the rows need no dividing
                top += 1
                for other in range(6):
                    stack[np.uint64(top), other] = stack[entry, other]
                stack[np.uint64(top), 6], stack[entry, 6] = node.left, node.left + 1
                continue
            field = 4 if axis < 0 else 2 * axis
            low, high = stack[entry, np.uint64(field)], stack[entry, np.uint64(field + 1)]
            front_goes_right = False
            if axis < 0:
                if node.key & CATEGORICAL:  # the same call twice, so that the compiler drops this test from the loop
                    middle = _partition(node, sets, by_column, column, rows, low, high)
                else:
                    middle = _partition(node, sets, by_column, column, rows, low, high)
            elif axis == 0 and not first_ordered:
                middle = _partition(node, sets, grid, grid_row_of[column], first_cells, low, high)
            elif axis == 1 and not second_ordered:
                middle = _partition(node, sets, grid, grid_row_of[column], second_cells, low, high)
            else:
                grid_row = grid_row_of[column]
                front_goes_right = grid[grid_row, low] > node.threshold
                middle, end = low + 1, high
                while middle < end:
                    probe = (middle + end) >> 1
                    same_side = (grid[grid_row, np.uint64(probe)] > node.threshold) == front_goes_right
                    middle, end = (probe + 1, end) if same_side else (middle, probe)

            front, back = node.left + front_goes_right, node.left + (not front_goes_right)
            if low < middle < high:
                top += 1
                for other in range(6):
                    stack[np.uint64(top), other] = stack[entry, other]
                stack[np.uint64(top), np.uint64(field + 1)], stack[np.uint64(top), 6] = middle, front
                stack[entry, np.uint64(field)], stack[entry, 6] = middle, back
            else:
                stack[entry, 6] = front if middle == high else back
