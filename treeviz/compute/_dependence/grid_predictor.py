"""Predictions with features set to other values: by the dependence kernel where it applies, else table by table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._kernels import counts
from treeviz._kernels.effects import dependence
from treeviz._kernels.effects.dependence import Axis
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.outputs import ModelTarget, Outputs, target_margins
from treeviz._models.predictor import Predictor, TreePredictor, imputed_marker
from treeviz._models.verify import verify
from treeviz.compute._common.runner import FIXED_PARTS, Runner, Task, rows_per_chunk, slices
from treeviz.compute._dependence.what_if import set_features

NO_ROWS = np.empty(0, np.int64)

_MERGED_ABOVE = 1000  # grid points; below it, finding the distinct cells costs more than it saves
_ROWS_TOGETHER = 16_384  # more would spill a column out of the cache
_STEPS_PER_TASK = 1_000_000
_STACKED_ROWS = 100_000


@dataclass(frozen=True, kw_only=True, eq=False)
class GridPredictions:
    """The mean prediction at each grid point, and some rows' own. Points that the model treats alike share a cell."""

    average: np.ndarray  # (cells, targets)
    curves: np.ndarray  # (sampled rows, cells, targets)
    cell_of: np.ndarray  # (points,)

    @classmethod
    def without_curves(cls, average: np.ndarray) -> "GridPredictions":
        """From one row of `average` per point."""
        return cls(average=average, curves=np.empty((0, *average.shape)), cell_of=np.arange(len(average)))

    @property
    def by_point(self) -> np.ndarray:
        """The mean predictions as (points, targets)."""
        return np.asarray(self.average[self.cell_of])

    def at(self, point: int) -> "GridPredictions":
        """The predictions at one point alone."""
        cell = [self.cell_of[point]]
        return GridPredictions(average=self.average[cell], curves=self.curves[:, cell], cell_of=np.zeros(1, np.int64))


@dataclass(frozen=True)
class OutputTransform:
    """Turns the raw outputs of some trees into the chosen targets."""

    outputs: Outputs
    margins: list[int]  # which of the model's margins the trees give
    columns: list[int]  # each target's place among those margins or, under a link, among the predictions
    signs: np.ndarray | None  # None where the link is applied

    def __call__(self, raw: np.ndarray, shift: np.ndarray | None) -> np.ndarray:
        """`shift` is what offsets add to each of the model's margins."""
        if shift is not None:
            raw = raw + shift[..., self.margins]
        if self.signs is None:
            return self.outputs.to_response(raw)[..., self.columns]
        return np.asarray(raw[..., self.columns] * self.signs)


@dataclass(frozen=True, kw_only=True)
class GridPredictor:
    """Predicts the chosen targets for the rows of `data`, with one or two features set to given values."""

    predictor: Predictor
    data: Dataset
    runner: Runner
    features: list[int]
    targets: list[ModelTarget]
    is_raw: bool  # margins, from behind a link

    @cached_property
    def uses_kernel(self) -> bool:
        """Whether there are trees, in which each feature's columns can be set apart from the rest."""
        if not isinstance(self.predictor, TreePredictor):
            return False
        return all(self.predictor.columns_set_by([feature]) is not None for feature in self.features)

    @property
    def is_additive(self) -> bool:
        """Whether no link stands between the trees and the result, so that means can be taken leaf by leaf."""
        return self.is_raw or self.predictor.outputs.link.is_identity

    @property
    def _trees(self) -> TreePredictor:
        return self.predictor.require_trees("A margin", "Pass scale='response'.")

    def predict(self, data: Dataset) -> np.ndarray:
        """(rows, targets), for rows as they are."""
        if not self.is_raw:
            return self.runner.predict(self.predictor, data)[:, [target.column for target in self.targets]]
        if isinstance(self.predictor, TreePredictor):
            return target_margins(self.runner.margins(self.predictor, data), self.targets)
        return target_margins(self.predictor.own_margins(data), self.targets)

    def on_grid(self, points: Sequence[pd.Index], curve_rows: np.ndarray = NO_ROWS) -> GridPredictions:
        """At every combination of the features' points, the last feature's varying fastest."""
        if self.uses_kernel:
            return self._by_kernel(self._as_model_reads(points), curve_rows)
        shape = [len(each) for each in points]
        positions = np.unravel_index(np.arange(math.prod(shape)), shape)
        return self.by_tables([each[chosen] for each, chosen in zip(points, positions, strict=True)], curve_rows)

    def cells_of(self, points: pd.Index) -> np.ndarray:
        """A number for each of the first feature's points. Those that the trees do not tell apart share one."""
        (points,) = self._as_model_reads([points])
        return _make_axis(self._trees, self.data, self.features[0], points, merge=True)[1]

    def _as_model_reads(self, points: Sequence[pd.Index]) -> list[pd.Index]:
        """The points, with the missing one written as the model expects it."""
        written = []
        for feature, own_points in zip(self.features, points, strict=True):
            is_missing = own_points.isna()
            if is_missing.any():
                marker = imputed_marker(self.predictor, feature)
                if marker is not None:
                    own_points = own_points.fillna(marker)
                elif not self.data.table.column(feature).isna().any():  # the model may refuse a missing value
                    first_row = np.zeros(1, np.int64)
                    verify(self.predictor, set_features(self.data, first_row, [feature], [own_points[is_missing][:1]]))
            written.append(own_points)
        return written

    def _by_kernel(self, points: Sequence[pd.Index], curve_rows: np.ndarray) -> GridPredictions:
        ensemble, transform = self._needed_trees()
        axes = []
        cell_of = np.zeros(1, np.int64)
        for feature, own_points in zip(self.features, points, strict=True):
            merge = not self.is_additive or len(own_points) > _MERGED_ABOVE
            axis, own_cells = _make_axis(self._trees, self.data, feature, own_points, merge)
            axes.append(axis)
            cell_of = (cell_of[:, None] * len(axis.cells) + own_cells).ravel()
        if self.is_additive:
            average = self._mean_of_sums(ensemble, axes, transform)
        else:
            average = self._mean_of_curves(ensemble, axes, transform)
        curves = self._curves(ensemble, axes, transform, self.data.take(curve_rows))
        return GridPredictions(average=average, curves=curves, cell_of=cell_of)

    def _needed_trees(self) -> tuple[Ensemble, OutputTransform]:
        """The trees that the targets need, and what to make of their outputs. A link may need all of them."""
        ensemble, outputs, targets = self._trees.ensemble, self.predictor.outputs, self.targets
        if not self.is_additive:
            columns = [target.column for target in targets]
            return ensemble, OutputTransform(outputs, list(range(ensemble.n_outputs)), columns, signs=None)
        margins = sorted({target.raw_column for target in targets})
        columns = [margins.index(target.raw_column) for target in targets]
        signs = np.array([target.sign for target in targets])
        return ensemble.with_outputs(margins), OutputTransform(outputs, margins, columns, signs)

    def _curves(self, ensemble: Ensemble, axes: list[Axis], transform: OutputTransform, data: Dataset) -> np.ndarray:
        n_cells = math.prod(len(axis.cells) for axis in axes)
        matrix_of = self._trees.matrix_by_rows(data.table)

        def make_task(rows: slice) -> Task:
            shift = self.predictor.margin_shift(data.take(rows))
            return partial(_row_curves, ensemble, matrix_of(rows), axes, transform, shift)

        curves = np.empty((len(self.targets), len(data), n_cells)).transpose(1, 2, 0)  # as the result holds them
        chunks = self.runner.map_rows(
            len(data),
            make_task,
            row_cost=ensemble.row_cost + n_cells,
            row_numbers=self.predictor.row_size + n_cells * ensemble.n_outputs,
        )
        for rows, part in chunks:
            curves[rows] = part
        return curves

    def _mean_of_sums(self, ensemble: Ensemble, axes: list[Axis], transform: OutputTransform) -> np.ndarray:
        """Rows are cheapest in large blocks, so the workers share the trees instead."""
        data = self.data
        blocks = slices(len(data), min(_ROWS_TOGETHER, rows_per_chunk(self.predictor.row_size)))
        block_size = blocks[0].stop
        n_parts = int(np.clip(block_size * ensemble.row_cost // _STEPS_PER_TASK, 1, FIXED_PARTS))
        if data.weights is None and counts.bitmask_is_faster(ensemble, block_size):
            n_parts = 1  # all trees share the tests
        parts = [ensemble.with_trees(slice(first, None, n_parts)) for first in range(n_parts)]
        total = np.zeros(1)
        with self.runner.tracking(len(blocks)) as advance:
            for rows in blocks:
                by_column = np.ascontiguousarray(self._trees.matrix(data.table.take(rows)).T)
                weights = None if data.weights is None else data.weights[rows]
                tasks = [partial(dependence.summed, part, by_column, axes, weights) for part in parts]
                total = total + sum(self.runner.run(tasks))
                advance(1)
        mean = ensemble.base + ensemble.scale * total / data.row_weights.sum()
        shift = self.predictor.margin_shift(data)
        mean_shift = None if shift is None else np.average(shift, axis=0, weights=data.weights)
        return transform(mean, mean_shift)

    def _mean_of_curves(self, ensemble: Ensemble, axes: list[Axis], transform: OutputTransform) -> np.ndarray:
        """Under a link the mean cannot be taken leaf by leaf."""
        n_numbers = math.prod(len(axis.cells) for axis in axes) * ensemble.n_outputs
        matrix_of = self._trees.matrix_by_rows(self.data.table)

        def make_task(rows: slice) -> Task:
            part = self.data.take(rows)
            matrix, shift = matrix_of(rows), self.predictor.margin_shift(part)
            curves = partial(_row_curves, ensemble, matrix, axes, transform, shift)
            return lambda: np.einsum("r,rct->ct", part.row_weights, curves())

        chunks = self.runner.map_rows(
            len(self.data),
            make_task,
            row_cost=2 * ensemble.row_cost + 10 * n_numbers,
            row_numbers=self.predictor.row_size + 3 * n_numbers,
            summed=True,
        )
        return np.asarray(sum(part for _, part in chunks) / self.data.row_weights.sum())

    def by_tables(self, values: Sequence[pd.Index], curve_rows: np.ndarray = NO_ROWS) -> GridPredictions:
        """One copy of the table for each point. `values` holds each feature's value at each point."""
        values = self._as_model_reads(values)
        n_rows, n_points, n_targets = len(self.data), len(values[0]), len(self.targets)
        average = np.empty((n_points, n_targets))
        curves = np.empty((len(curve_rows), n_points, n_targets))
        rows_at_once = min(_STACKED_ROWS, rows_per_chunk(self.predictor.row_size))
        with self.runner.tracking(n_points) as advance:
            for batch in slices(n_points, max(1, rows_at_once // n_rows)):
                n_copies = batch.stop - batch.start
                rows = np.tile(np.arange(n_rows), n_copies)
                stacked = set_features(self.data, rows, self.features, [each[batch].repeat(n_rows) for each in values])
                predicted = self.predict(stacked).reshape(n_copies, n_rows, n_targets)
                average[batch] = np.average(predicted, axis=1, weights=self.data.weights)
                curves[:, batch] = predicted[:, curve_rows].swapaxes(0, 1)
                advance(n_copies)
        return GridPredictions(average=average, curves=curves, cell_of=np.arange(n_points))


def _row_curves(
    ensemble: Ensemble, matrix: np.ndarray, axes: list[Axis], transform: OutputTransform, shift: np.ndarray | None
) -> np.ndarray:
    raw = dependence.curves(ensemble, np.ascontiguousarray(matrix.T), axes)
    return transform(raw, None if shift is None else shift[:, None])


def _make_axis(
    predictor: TreePredictor, data: Dataset, feature: int, points: pd.Index, merge: bool
) -> tuple[Axis, np.ndarray]:
    """What the steps make of a feature's points, and each point's cell on that axis.

    With `merge`, neighbouring points that no split tells apart share a cell.
    """
    matrix_columns = predictor.columns_set_by([feature])
    assert matrix_columns is not None
    if not len(matrix_columns):
        return Axis(matrix_columns, np.empty((1, 0)), 1), np.zeros(len(points), np.int64)

    input_columns = predictor.ensemble.columns[matrix_columns]
    parts = []
    for chunk in slices(len(points), rows_per_chunk(predictor.row_size)):
        first_row = np.zeros(chunk.stop - chunk.start, np.int64)
        changed = set_features(data, first_row, [feature], [points[chunk]])
        parts.append(predictor.matrix(changed.table, input_columns))
    cells = np.concatenate(parts)

    # The kernel cuts ordered points by bisection, and has to test the others one by one.
    is_ordered = ~np.isnan(cells).any(axis=1) & ~points.isna()
    has_categories = any(column in predictor.features.native_categories for column in input_columns)
    earlier, later = cells[is_ordered][:-1], cells[is_ordered][1:]
    is_monotone = (later >= earlier).all(axis=0) | (later <= earlier).all(axis=0)
    if has_categories or not is_monotone.all():
        is_ordered[:] = False
    n_ordered = int(is_ordered.sum())
    others, other_cell = np.unique(cells[~is_ordered], axis=0, return_inverse=True)
    cell_of = np.empty(len(cells), np.int64)
    cell_of[is_ordered] = np.arange(n_ordered)
    cell_of[~is_ordered] = n_ordered + other_cell.ravel()
    axis = Axis(matrix_columns, np.vstack([cells[is_ordered], others]), n_ordered)
    if not merge or n_ordered < 2:
        return axis, cell_of
    axis, merged_into = axis.merged(predictor.ensemble)
    return axis, merged_into[cell_of]
