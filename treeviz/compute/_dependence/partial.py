"""Partial dependence: the mean prediction with every row set to each grid point."""

import math

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz.compute._common.weighting import weighted_sample
from treeviz.compute._dependence.grid import NO_POINT, Grid, locate_rows
from treeviz.compute._dependence.grid_choice import choose_grids
from treeviz.compute._dependence.observed import observe
from treeviz.compute._dependence.request import Estimate, Layout, Request
from treeviz.compute._dependence.steps import find_steps, predict_with_steps
from treeviz.compute._dependence.support import Support

TWO_WAY_POINTS = 50
_SLOW_POINTS = 100  # where every point costs a pass through the model
_LINKED_POINTS = 1000  # where the link has to be applied to every row at every point


def partial_grids(request: Request) -> list[Grid]:
    grid_predictor = request.grid_predictor
    if len(request.features) == 2:
        return choose_grids(request, TWO_WAY_POINTS)
    if not grid_predictor.uses_kernel:
        return choose_grids(request, _SLOW_POINTS)
    (grid,) = choose_grids(request, None)
    is_costly = (
        not grid_predictor.is_additive
        and len(grid) > _LINKED_POINTS
        and grid_predictor.n_cells(grid.index) > _LINKED_POINTS
    )
    return choose_grids(request, _LINKED_POINTS) if is_costly else [grid]


def partial_dependence(request: Request, layout: Layout) -> Estimate:
    grid_predictor, weights = request.grid_predictor, request.data.row_weights
    curve_rows, curve_weights = weighted_sample(weights, request.options.n_curves, layout.seed)
    grid, feature, values = layout.grids[0], request.features[0], request.values[0]
    is_curve = len(layout.grids) == 1 and not grid.is_categorical and len(grid.points) > 1
    has_own_grid = request.options.grid is not None or request.options.grid_resolution is not None
    steps = unsupported = None
    if is_curve and grid_predictor.uses_kernel and not has_own_grid:
        steps = find_steps(request.predictor.require_trees("Steps"), feature, grid, values)
        check_memory(request, layout.grids, len(curve_rows), len(steps.x))
        predictions, steps = predict_with_steps(grid_predictor, grid, steps, curve_rows)
    else:
        check_memory(request, layout.grids, len(curve_rows))
        predictions = grid_predictor.on_grid([grid.index for grid in layout.grids], curve_rows)
    if is_curve:
        support = Support(request.predictor, request.data, layout.seed)
        unsupported = support.unsupported_share(feature, values, grid.points.to_numpy(float), layout.pooled)

    at_reference = None
    if layout.reference is not None:
        point = _exact_point(layout.grids, layout.reference)
        if point == NO_POINT:
            at_reference = grid_predictor.on_grid(layout.reference, curve_rows)
        else:
            at_reference = predictions.at(point)

    observed = None
    if request.truth is not None and len(layout.grids) == 1:
        is_class = grid_predictor.targets[0].class_position is not None
        observed = observe(grid, values, request.truth, weights, layout.seed, is_class)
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


def check_memory(request: Request, grids: list[Grid], n_curves: int, n_steps: int = 0) -> None:
    n_points = math.prod(len(grid) for grid in grids) + n_steps
    remedy = "lower grid_resolution" if request.options.grid is None else "pass a shorter grid="
    if n_curves:
        remedy += " or lower n_curves"
    n_frame_columns = 4
    n_numbers = n_points * len(request.grid_predictor.targets) * (n_curves + n_frame_columns)
    checks.memory(n_numbers, request.options.max_memory, remedy)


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
