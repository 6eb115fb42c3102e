"""Partial dependence (Friedman, 2001), and the pure interaction of a pair (Friedman and Popescu, 2008)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz.compute._common.runner import slices
from treeviz.compute._common.weighting import weighted_sample
from treeviz.compute._dependence.grid import choose_grids, locate_rows
from treeviz.compute._dependence.grid_predictor import GridPredictions, GridPredictor
from treeviz.compute._dependence.problem import Estimate, Layout, Problem
from treeviz.compute._dependence.steps import find_steps, predict_with_steps
from treeviz.compute._dependence.support import Support
from treeviz.results.binned import binned
from treeviz.results.dependence import NO_POINT, Grid
from treeviz.results.measure import Note

_TWO_WAY_POINTS = 50
_SLOW_POINTS = 100  # where every point costs a pass through the model
_LINKED_POINTS = 1000  # where the link has to be applied to every row at every point
_CENTRING_ROWS = 2000  # each is a point at which all rows are predicted
_POINTS_TOGETHER = 500  # the kernel fills a grid of this size squared


def partial_grids(problem: Problem) -> list[Grid]:
    grid_predictor = problem.grid_predictor
    if len(problem.features) == 2:
        return choose_grids(problem, _TWO_WAY_POINTS)
    if not grid_predictor.uses_kernel:
        return choose_grids(problem, _SLOW_POINTS)
    (grid,) = choose_grids(problem, None)
    is_costly = (
        not grid_predictor.is_additive
        and len(grid) > _LINKED_POINTS
        and grid_predictor.n_cells(grid.index) > _LINKED_POINTS
    )
    return choose_grids(problem, _LINKED_POINTS) if is_costly else [grid]


def partial_dependence(problem: Problem, layout: Layout) -> Estimate:
    """The mean prediction with every row set to each grid point."""
    grid_predictor, weights = problem.grid_predictor, problem.data.row_weights
    curve_rows, curve_weights = weighted_sample(weights, problem.options.n_curves, layout.seed)
    grid, feature, values = layout.grids[0], problem.features[0], problem.values[0]
    is_curve = len(layout.grids) == 1 and not grid.is_categorical and len(grid.points) > 1
    has_own_grid = problem.options.grid is not None or problem.options.grid_resolution is not None
    steps = unsupported = None
    if is_curve and grid_predictor.uses_kernel and not has_own_grid:
        steps = find_steps(problem.predictor.require_trees("Steps"), feature, grid, values)
        problem.check_memory(layout.grids, len(curve_rows), len(steps.x))
        predictions, steps = predict_with_steps(grid_predictor, grid, steps, curve_rows)
    else:
        problem.check_memory(layout.grids, len(curve_rows))
        predictions = grid_predictor.on_grid([grid.index for grid in layout.grids], curve_rows)
    if is_curve:
        support = Support(problem.predictor, problem.data, layout.seed)
        unsupported = support.unsupported_share(feature, values, grid.points.to_numpy(float), layout.pooled)

    at_reference = None
    if layout.reference is not None:
        point = _exact_point(layout.grids, layout.reference)
        if point == NO_POINT:
            at_reference = grid_predictor.on_grid(layout.reference, curve_rows)
        else:
            at_reference = predictions.at(point)

    observed = {}
    if problem.truth is not None and len(layout.grids) == 1:
        places = grid.locate(values)
        means = [binned(places, len(grid), column, weights=weights)["predicted"] for column in problem.truth.T]
        observed["observed"] = np.column_stack(means)
    return Estimate(
        grids=layout.grids,
        predictions=predictions,
        at_reference=at_reference,
        curve_rows=curve_rows,
        curve_weights=curve_weights,
        steps=steps,
        unsupported=unsupported,
        observed=observed,
    )


def _exact_point(grids: list[Grid], reference: list[pd.Index]) -> int:
    """The grid point that equals the reference, or NO_POINT."""
    point = int(locate_rows(grids, [pd.Series(value) for value in reference])[0])
    if point == NO_POINT:
        return NO_POINT
    positions = np.unravel_index(point, [len(grid) for grid in grids])
    for grid, position, value in zip(grids, positions, reference, strict=True):
        if not value.hasnans and grid.index[position] != value[0]:
            return NO_POINT
    return point


def interaction_grids(problem: Problem) -> list[Grid]:
    if len(problem.features) != 2:
        raise ValueError("method='interaction' needs two features; pass them as a tuple, such as ('a', 'b')")
    return choose_grids(problem, _TWO_WAY_POINTS)


def pure_interaction(problem: Problem, layout: Layout) -> Estimate:
    """A pair's joint partial dependence less each feature's own, all centred on the rows."""
    problem.check_memory(layout.grids)
    joint = replace(problem.grid_predictor, data=replace(problem.data, offset=None))
    singles = [replace(joint, features=[feature]) for feature in problem.features]

    first_points, second_points = (grid.index for grid in layout.grids)
    together = joint.on_grid([first_points, second_points]).by_point.reshape(len(first_points), len(second_points), -1)
    first = singles[0].on_grid([first_points]).by_point
    second = singles[1].on_grid([second_points]).by_point
    on_grid = together - first[:, None] - second[None, :]

    all_weights = problem.data.row_weights
    rows, weights = weighted_sample(all_weights, _CENTRING_ROWS, layout.seed)
    own_values = [values.iloc[rows] for values in problem.values]
    at_rows = _at_own_values(joint, own_values)
    for single, values in zip(singles, own_values, strict=True):
        at_rows = at_rows - _at_own_values(single, [values])
    pure = on_grid - np.average(at_rows, axis=0, weights=weights)

    # What is left of an additive model is rounding noise, which a colour scale would blow up.
    margins = np.vstack([together.reshape(-1, together.shape[-1]), joint.predict(joint.data.take(rows))])
    pure[np.abs(pure) <= problem.predictor.rounding(margins.T)] = 0
    is_sampled = len(rows) < np.count_nonzero(all_weights)
    return Estimate(
        grids=layout.grids,
        predictions=GridPredictions.without_curves(pure.reshape(-1, pure.shape[-1])),
        notes=[Note("dependence.note_centring_sample", {"shown": len(rows)})] if is_sampled else [],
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
