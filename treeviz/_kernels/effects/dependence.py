"""Predictions over a grid of values for one or two features.

All rows go down a tree together. A split on another feature divides the rows; a split on a
plotted one divides the grid instead. A leaf adds its value to its part of the grid in a
difference array, so the cost barely depends on the grid's size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from treeviz._kernels import counts
from treeviz._kernels.effects.grid_walk import N_FIELDS, NOT_PLOTTED, add_differences
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.nodes import FLAG_BITS, LEAF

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
        for column, values in zip(self.columns, self.cells[: self.n_ordered].T, strict=True):
            n_below = np.searchsorted(thresholds_of(ensemble, column), values)
            starts_cell[1 : self.n_ordered] |= n_below[1:] != n_below[:-1]
        axis = Axis(self.columns, self.cells[starts_cell], int(starts_cell[: self.n_ordered].sum()))
        return axis, np.cumsum(starts_cell) - 1

    @property
    def parts(self) -> list[tuple[int, int]]:
        """The range of the ordered points and that of the others, unless it is empty."""
        ranges = [(0, self.n_ordered), (self.n_ordered, len(self.cells))]
        return [(start, end) for start, end in ranges if start < end]


_SINGLE_POINT = Axis(np.empty(0, np.int64), np.empty((1, 0)), 1)  # the second axis of a one-way grid


def thresholds_of(ensemble: Ensemble, column: int) -> np.ndarray:
    """The distinct thresholds at which the trees split a matrix column, sorted."""
    keys = ensemble.nodes["key"]
    return np.unique(ensemble.nodes["threshold"][((keys & LEAF) == 0) & ((keys >> FLAG_BITS) == column)])


def split_counts(ensemble: Ensemble) -> np.ndarray:
    """How often the trees split each matrix column."""
    keys = ensemble.nodes["key"]
    return np.bincount(keys[(keys & LEAF) == 0] >> FLAG_BITS, minlength=len(ensemble.columns))


def summed(ensemble: Ensemble, by_column: np.ndarray, axes: Sequence[Axis], weights: np.ndarray | None) -> np.ndarray:
    """The leaves' values summed over trees and rows: (grid points, outputs), second axis fastest."""
    return _sum_leaves(ensemble, by_column, axes, _NONE if weights is None else weights, n_curves=1)[0]


def curves(ensemble: Ensemble, by_column: np.ndarray, axes: Sequence[Axis]) -> np.ndarray:
    """Each row's raw output: (rows, grid points, outputs)."""
    raw = _sum_leaves(ensemble, by_column, axes, _NONE, n_curves=by_column.shape[1])
    raw *= ensemble.scale
    raw += ensemble.base
    return raw


def _sum_leaves(
    ensemble: Ensemble, by_column: np.ndarray, axes: Sequence[Axis], weights: np.ndarray, n_curves: int
) -> np.ndarray:
    """(curves, grid points, outputs), with one curve for each row or one for the sum of them all."""
    ensemble.require(by_column.T)
    n_columns, n_rows = by_column.shape
    if len(weights) not in (0, n_rows):
        raise ValueError(f"{len(weights)} weights for {n_rows} rows")
    first = axes[0]
    second = axes[1] if len(axes) == 2 else _SINGLE_POINT
    axis_of, grid_row_of, grid = _lay_out_grid([first, second], n_columns)

    leaf_counts = _NONE
    if n_curves == 1 and not len(weights) and counts.bitmask_is_faster(ensemble, n_rows):
        leaf_counts = counts.leaf_counts(ensemble, by_column, axis_of)
    differences = np.zeros((n_curves, len(first.cells), len(second.cells), ensemble.n_outputs))
    for first_range, second_range in product(first.parts, second.parts):
        add_differences(
            ensemble.nodes,
            ensemble.sets,
            ensemble.roots,
            ensemble.outputs,
            ensemble.values,
            by_column,
            weights,
            leaf_counts,
            axis_of,
            grid_row_of,
            grid,
            np.array([first.n_ordered, second.n_ordered], np.int64),
            np.array([*first_range, *second_range, 0, n_rows], np.int64),
            np.tile(np.arange(max(n_rows, grid.shape[1]), dtype=np.uint32), (3, 1)),
            np.empty((ensemble.depth + 2, N_FIELDS), np.int64),
            differences,
        )
    for dimension in range(1, len(axes) + 1):
        np.cumsum(differences, axis=dimension, out=differences)
    return differences.reshape(n_curves, -1, ensemble.n_outputs)


def _lay_out_grid(axes: Sequence[Axis], n_columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each matrix column's axis, its row in the grid, and the grid: (plotted columns, points)."""
    axis_of = np.full(n_columns, NOT_PLOTTED, np.int64)
    grid_row_of = np.zeros(n_columns, np.int64)
    grid = np.zeros((sum(len(axis.columns) for axis in axes), max(len(axis.cells) for axis in axes)))
    n_filled = 0
    for position, axis in enumerate(axes):
        grid_rows = n_filled + np.arange(len(axis.columns))
        axis_of[axis.columns] = position
        grid_row_of[axis.columns] = grid_rows
        grid[grid_rows, : len(axis.cells)] = axis.cells.T
        n_filled += len(axis.columns)
    return axis_of, grid_row_of, grid
