"""A pair's pure interaction on a grid: their joint partial dependence less each one's own, all centred on the rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz.compute._common.runner import slices
from treeviz.compute._common.weighting import weighted_sample
from treeviz.compute._dependence.grid import Grid
from treeviz.compute._dependence.grid_choice import choose_grids
from treeviz.compute._dependence.grid_predictor import GridPredictor
from treeviz.compute._dependence.partial import TWO_WAY_POINTS, check_memory
from treeviz.compute._dependence.predictions import GridPredictions
from treeviz.compute._dependence.request import Estimate, Layout, Request

_CENTRING_ROWS = 2000  # each is a point at which all rows are predicted
_POINTS_TOGETHER = 500  # the kernel fills a grid of this size squared


def interaction_grids(request: Request) -> list[Grid]:
    if len(request.features) != 2:
        raise ValueError("method='interaction' needs two features; pass them as a tuple, such as ('a', 'b')")
    return choose_grids(request, TWO_WAY_POINTS)


def pure_interaction(request: Request, layout: Layout) -> Estimate:
    check_memory(request, layout.grids, 0)
    joint = replace(request.grid_predictor, data=replace(request.data, offset=None))
    singles = [replace(joint, features=[feature]) for feature in request.features]

    first_points, second_points = (grid.index for grid in layout.grids)
    together = joint.on_grid([first_points, second_points]).by_point.reshape(len(first_points), len(second_points), -1)
    first = singles[0].on_grid([first_points]).by_point
    second = singles[1].on_grid([second_points]).by_point
    on_grid = together - first[:, None] - second[None, :]

    all_weights = request.data.row_weights
    rows, weights = weighted_sample(all_weights, _CENTRING_ROWS, layout.seed)
    own_values = [values.iloc[rows] for values in request.values]
    at_rows = _at_own_values(joint, own_values)
    for single, values in zip(singles, own_values, strict=True):
        at_rows = at_rows - _at_own_values(single, [values])
    pure = on_grid - np.average(at_rows, axis=0, weights=weights)

    # What is left of an additive model is rounding noise, which a colour scale would blow up.
    margins = np.vstack([together.reshape(-1, together.shape[-1]), joint.predict(joint.data.take(rows))])
    pure[np.abs(pure) <= request.predictor.rounding(margins.T)] = 0
    is_sampled = len(rows) < np.count_nonzero(all_weights)
    return Estimate(
        grids=layout.grids,
        predictions=GridPredictions.without_curves(pure.reshape(-1, pure.shape[-1])),
        n_centring_rows=len(rows) if is_sampled else None,
    )


def _at_own_values(grid_predictor: GridPredictor, values: list[pd.Series]) -> np.ndarray:
    """(rows, targets): the partial dependence at some rows' own values."""
    codes, points = zip(*(_distinct(column) for column in values), strict=True)
    distinct, which = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    if not grid_predictor.uses_kernel:
        pairs = [own_points[own_codes] for own_points, own_codes in zip(points, distinct.T, strict=True)]
        return np.asarray(grid_predictor.at_pairs(pairs)[which.ravel()])

    parts = []
    size = len(distinct) if len(values) == 1 else _POINTS_TOGETHER
    for block in slices(len(distinct), size):
        used, positions = zip(*(np.unique(column, return_inverse=True) for column in distinct[block].T), strict=True)
        predictions = grid_predictor.on_grid([each[kept] for each, kept in zip(points, used, strict=True)])
        flat_positions = np.ravel_multi_index(positions, [len(kept) for kept in used])
        parts.append(predictions.average[predictions.cell_of[flat_positions]])
    return np.asarray(np.concatenate(parts)[which.ravel()])


def _distinct(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each value's code, and the sorted distinct values, with the missing one last."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, labels = pd.factorize(values, sort=True, use_na_sentinel=False)
        return codes, pd.Index(list(labels), object, tupleize_cols=False)
    numbers = values.to_numpy()
    if numbers.dtype == np.float16:  # which an Index cannot hold
        numbers = numbers.astype(np.float32)
    points, codes = np.unique(numbers, return_inverse=True)
    return codes, pd.Index(points)
