"""Predictions over a grid: by the dependence kernel where it applies, else one table per grid point."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from treeviz._data.table import Table
from treeviz._kernels import counts, dependence
from treeviz._kernels.dependence import Axis
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.bound import Bound
from treeviz._models.outputs import Outputs, Target
from treeviz.compute._common.runner import FIXED_PARTS, Runner, Task, rows_per_chunk, slices
from treeviz.compute._dependence.grid import Grid, set_features

_MERGED_ABOVE = 1000  # grid points; below it, finding the distinct cells costs more than it saves
_ROWS_TOGETHER = 16_384  # more would spill a column out of the cache
_STEPS_PER_TASK = 1_000_000
_STACKED_ROWS = 100_000


@dataclass(frozen=True)
class GridPredictions:
    """Grid points that the model cannot tell apart share a cell."""

    average: np.ndarray  # (cells, targets)
    curves: np.ndarray  # (sampled rows, cells, targets)
    cell_of: np.ndarray

    def centered(self) -> "GridPredictions":
        first = self.cell_of[0]
        return replace(self, average=self.average - self.average[first], curves=self.curves - self.curves[:, [first]])


@dataclass(frozen=True)
class OutputTransform:
    """Turns the raw outputs of some trees into the chosen targets."""

    outputs: Outputs
    columns: list[int]
    signs: np.ndarray | None  # None where the link is applied

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        if self.signs is None:
            return self.outputs.to_response(raw)[..., self.columns]
        return np.asarray(raw[..., self.columns] * self.signs)


@dataclass(frozen=True)
class GridPredictor:
    bound: Bound
    runner: Runner
    features: list[int]
    targets: list[Target]
    is_raw: bool
    weights: np.ndarray | None

    @cached_property
    def slots(self) -> list[np.ndarray] | None:
        """Each feature's matrix columns, or None if the kernel cannot set them apart from the rest."""
        slots = [self.bound.columns_set_by([feature]) for feature in self.features]
        return None if any(each is None for each in slots) else [each for each in slots if each is not None]

    @cached_property
    def _row_weights(self) -> np.ndarray:
        return np.ones(len(self.bound.table)) if self.weights is None else self.weights

    def predict(self, table: Table) -> np.ndarray:
        predicted = self.bound.predict(self.runner, table, raw=self.is_raw)
        if not self.is_raw:
            return predicted[:, [target.column for target in self.targets]]
        return predicted[:, [target.raw_column for target in self.targets]] * [target.sign for target in self.targets]

    def partial(self, grids: list[Grid], curve_rows: np.ndarray) -> GridPredictions:
        for feature, grid in zip(self.features, grids, strict=True):
            if grid.has_missing and not self.bound.table.column(feature).isna().any():  # the model may refuse it
                self.bound.verify(set_features(self.bound.table, np.zeros(1, int), [feature], [grid.index[-1:]]))
        if self.slots is None:
            return self._by_tables(grids, curve_rows)
        is_additive = self.is_raw or self.bound.outputs.link.is_identity
        if is_additive:
            outputs = sorted({target.raw_column for target in self.targets})
            ensemble = self.bound.ensemble.with_outputs(outputs)
            columns = [outputs.index(target.raw_column) for target in self.targets]
            reading = OutputTransform(self.bound.outputs, columns, np.array([target.sign for target in self.targets]))
        else:
            ensemble, reading = (
                self.bound.ensemble,
                OutputTransform(self.bound.outputs, [t.column for t in self.targets], None),
            )
        axes, cell_of = [], np.zeros(1, np.int64)
        for feature, grid, slots in zip(self.features, grids, self.slots, strict=True):
            axis, own_cells = self._axis(feature, grid, slots, merge=not is_additive or len(grid) > _MERGED_ABOVE)
            axes.append(axis)
            cell_of = (cell_of[:, None] * len(axis.cells) + own_cells).ravel()
        n_cells = int(np.prod([len(axis.cells) for axis in axes]))
        curves = np.empty((len(curve_rows), n_cells, len(self.targets)))
        if is_additive:
            average = reading(self._mean_of_sums(ensemble, axes))
        else:
            average = self._mean_of_curves(ensemble, axes, reading, n_cells)
        sampled = self.bound.table.take(curve_rows)
        for rows, part in self.runner.map_rows(
            len(sampled),
            lambda rows: partial(_read_curves, ensemble, self.bound.matrix(sampled.take(rows)), axes, reading),
            row_cost=ensemble.row_cost + n_cells,
            row_numbers=self.bound.width + n_cells * ensemble.n_outputs,
        ):
            curves[rows] = part
        return GridPredictions(average, curves, cell_of)

    def _axis(self, feature: int, grid: Grid, slots: np.ndarray, merge: bool) -> tuple[Axis, np.ndarray]:
        """What the steps make of each grid value, and the cell that it falls in."""
        bound, points = self.bound, grid.index
        columns = bound.ensemble.columns[slots]
        if not len(slots):
            return Axis(slots, np.empty((1, 0)), 1), np.zeros(len(grid), np.int64)
        tables = (
            set_features(bound.table, np.zeros(part.stop - part.start, int), [feature], [points[part]])
            for part in slices(len(points), rows_per_chunk(bound.width))
        )
        cells = np.concatenate([bound.matrix(table, columns) for table in tables])
        is_ordered = ~np.isnan(cells).any(axis=1) & ~points.isna()
        steps = np.diff(cells[is_ordered], axis=0)
        is_monotone = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).all()
        is_ordered &= bool(is_monotone) and not any(column in bound.native_categories for column in columns)
        others, other_cell = np.unique(cells[~is_ordered], axis=0, return_inverse=True)
        n_ordered = int(is_ordered.sum())
        cell_of = np.empty(len(cells), np.int64)
        cell_of[is_ordered], cell_of[~is_ordered] = np.arange(n_ordered), n_ordered + other_cell.ravel()
        axis = Axis(slots, np.vstack([cells[is_ordered], others]), n_ordered)
        if not merge or n_ordered < 2:
            return axis, cell_of
        axis, merged_into = axis.merged(bound.ensemble)
        return axis, merged_into[cell_of]

    def _mean_of_sums(self, ensemble: Ensemble, axes: list[Axis]) -> np.ndarray:
        """Rows are cheapest in large blocks, so the workers share the trees instead."""
        table = self.bound.table
        blocks = slices(len(table), min(_ROWS_TOGETHER, rows_per_chunk(self.bound.width)))
        n_parts = int(np.clip(blocks[0].stop * ensemble.row_cost // _STEPS_PER_TASK, 1, FIXED_PARTS))
        if self.weights is None and counts.bitmask_is_faster(ensemble, blocks[0].stop):
            n_parts = 1  # all trees share the tests
        parts = [ensemble.with_trees(slice(first, None, n_parts)) for first in range(n_parts)]
        total = np.zeros(1)
        with self.runner.tracking(len(blocks)) as advance:
            for rows in blocks:
                by_column = np.ascontiguousarray(self.bound.matrix(table.take(rows)).T)
                weights = None if self.weights is None else self.weights[rows]
                total = total + sum(
                    self.runner.run([partial(dependence.summed, each, by_column, axes, weights) for each in parts])
                )
                advance(1)
        return np.asarray(ensemble.base + ensemble.scale * total / self._row_weights.sum())

    def _mean_of_curves(
        self, ensemble: Ensemble, axes: list[Axis], reading: OutputTransform, n_cells: int
    ) -> np.ndarray:
        """Under a link function the mean cannot be taken leaf by leaf."""

        def make_task(rows: slice) -> Task:
            matrix = self.bound.matrix(self.bound.table.take(rows))
            return partial(_sum_curves, ensemble, matrix, axes, reading, self._row_weights[rows])

        chunks = self.runner.map_rows(
            len(self.bound.table),
            make_task,
            row_cost=2 * ensemble.row_cost + 10 * n_cells * ensemble.n_outputs,
            row_numbers=self.bound.width + 3 * n_cells * ensemble.n_outputs,
            summed=True,
        )
        return np.asarray(sum(part for _, part in chunks) / self._row_weights.sum())

    def _by_tables(self, grids: list[Grid], curve_rows: np.ndarray) -> GridPredictions:
        table, shape = self.bound.table, [len(grid) for grid in grids]
        n_points = int(np.prod(shape))
        average, curves = (
            np.empty((n_points, len(self.targets))),
            np.empty((len(curve_rows), n_points, len(self.targets))),
        )
        with self.runner.tracking(n_points) as advance:
            for batch in slices(n_points, max(1, min(_STACKED_ROWS, rows_per_chunk(self.bound.width)) // len(table))):
                points = np.unravel_index(np.arange(batch.start, batch.stop).repeat(len(table)), shape)
                rows = np.tile(np.arange(len(table)), batch.stop - batch.start)
                values = [grid.index[each] for grid, each in zip(grids, points, strict=True)]
                predicted = self.predict(set_features(table, rows, self.features, values))
                predicted = predicted.reshape(-1, len(table), len(self.targets))
                average[batch] = np.average(predicted, axis=1, weights=self._row_weights)
                curves[:, batch] = predicted[:, curve_rows].swapaxes(0, 1)
                advance(batch.stop - batch.start)
        return GridPredictions(average, curves, np.arange(n_points))

    def accumulated(self, grid: Grid, values: pd.Series) -> GridPredictions:
        """Accumulated local effects: each row is moved only across its own interval of the grid."""
        points, numbers = grid.points.to_numpy(float), values.to_numpy(float)
        if not len(points):
            raise ValueError(f"{grid.name!r} has only missing values, so it has no local effects; pass method='pdp'")
        effect = np.zeros((len(points), len(self.targets)))
        rows = np.flatnonzero((numbers >= points[0]) & (numbers <= points[-1]))
        if len(points) > 1:
            weights = self._row_weights[rows]
            upper = np.maximum(np.searchsorted(points, numbers[rows]), 1)
            mass = np.bincount(upper, weights, len(points))[1:]
            if not mass.all():
                empty = int(np.argmin(mass))
                raise ValueError(
                    f"no rows have {grid.name!r} between {points[empty]:g} and {points[empty + 1]:g}, so the effect "
                    "there is unknown; pass a coarser grid or a lower grid_resolution"
                )
            low, high = (
                self.predict(set_features(self.bound.table, rows, self.features, [grid.points[ends]]))
                for ends in (upper - 1, upper)
            )
            for target, change in enumerate((high - low).T):
                effect[1:, target] = np.cumsum(np.bincount(upper, weights * change, len(points))[1:] / mass)
                effect[:, target] -= np.average(np.interp(numbers[rows], points, effect[:, target]), weights=weights)
        return GridPredictions(effect, np.empty((0, *effect.shape)), np.arange(len(points)))


def _read_curves(ensemble: Ensemble, matrix: np.ndarray, axes: list[Axis], reading: OutputTransform) -> np.ndarray:
    return reading(dependence.curves(ensemble, np.ascontiguousarray(matrix.T), axes))


def _sum_curves(
    ensemble: Ensemble, matrix: np.ndarray, axes: list[Axis], reading: OutputTransform, weights: np.ndarray
) -> np.ndarray:
    return np.asarray(np.einsum("r,rct->ct", weights, _read_curves(ensemble, matrix, axes, reading)))
