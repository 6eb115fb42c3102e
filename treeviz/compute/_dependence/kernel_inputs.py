"""Translates between the dependence kernel's terms and the user's: grid points going in, and targets coming out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._kernels.effects.dependence import Axis
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.outputs import ModelTarget, Outputs
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._dependence.values import set_features


@dataclass(frozen=True, kw_only=True)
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


def output_transform(
    predictor: TreePredictor, targets: list[ModelTarget], is_additive: bool
) -> tuple[Ensemble, OutputTransform]:
    """The trees that the targets need, and what to make of their outputs. A link may need all of them."""
    if not is_additive:
        margins = list(range(predictor.ensemble.n_outputs))
        columns = [target.column for target in targets]
        transform = OutputTransform(outputs=predictor.outputs, margins=margins, columns=columns, signs=None)
        return predictor.ensemble, transform
    margins = sorted({target.raw_column for target in targets})
    transform = OutputTransform(
        outputs=predictor.outputs,
        margins=margins,
        columns=[margins.index(target.raw_column) for target in targets],
        signs=np.array([target.sign for target in targets]),
    )
    return predictor.ensemble.with_outputs(margins), transform


def make_axis(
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
    if has_categories or not _is_monotone(cells[is_ordered]):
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


def _is_monotone(cells: np.ndarray) -> bool:
    """Whether each column only rises or only falls."""
    rises = (cells[1:] >= cells[:-1]).all(axis=0)
    falls = (cells[1:] <= cells[:-1]).all(axis=0)
    return bool((rises | falls).all())
