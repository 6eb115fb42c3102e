"""Accumulated local effects (Apley and Zhu, 2020): each row is moved only across its own interval of the grid."""

from dataclasses import replace

import numpy as np

from treeviz._data.categories import is_categorical
from treeviz.compute._dependence.grid import Grid, sum_by_point
from treeviz.compute._dependence.grid_choice import choose_grids
from treeviz.compute._dependence.partial import check_memory
from treeviz.compute._dependence.predictions import GridPredictions
from treeviz.compute._dependence.request import Estimate, Layout, Request, TooFewRowsError
from treeviz.compute._dependence.values import set_features

_POINTS = 31


def ale_grids(request: Request) -> list[Grid]:
    if len(request.values) == 2 or is_categorical(request.values[0]):
        raise ValueError("method='ale' needs one numeric feature; for categories or two features pass method='pdp'")
    # Every interval must hold some weight.
    weighted_values = request.values[0][request.data.row_weights > 0]
    (grid,) = choose_grids(request, _POINTS, [weighted_values])
    if not len(grid.points):
        raise ValueError(f"{grid.name!r} has only missing values, so it has no local effects; pass method='pdp'")
    return [replace(grid, has_missing=False)]


def accumulated_effects(request: Request, layout: Layout) -> Estimate:
    (grid,) = layout.grids
    check_memory(request, [grid], 0)
    reference = None if layout.reference is None else _reference_within(grid, float(layout.reference[0][0]))
    numbers = request.values[0].to_numpy(float)
    points = grid.points.to_numpy(float)
    rows = np.flatnonzero((numbers >= points[0]) & (numbers <= points[-1]) & (request.data.row_weights > 0))
    if layout.pooled is not None and len(points) > 1:
        grid = _without_empty_intervals(grid, numbers[rows], reference)
        points = grid.points.to_numpy(float)

    is_ratio = request.options.scale == "ratio"
    effect = np.zeros((len(points), len(request.grid_predictor.targets)))
    if len(points) > 1:
        low, high = _means_at_interval_ends(request, grid, rows)
        steps = _log_ratios(high, low) if is_ratio else high - low
        effect[1:] = np.cumsum(steps, axis=0)
        weights = request.data.row_weights[rows]
        effect -= np.average(_interpolate(numbers[rows], points, effect), axis=0, weights=weights)

    at_reference = None
    if reference is not None:
        level = _interpolate(np.array([reference]), points, effect)
        at_reference = GridPredictions.without_curves(np.exp(level) if is_ratio else level)
    predictions = GridPredictions.without_curves(np.exp(effect) if is_ratio else effect)
    return Estimate(grids=[grid], predictions=predictions, at_reference=at_reference)


def _reference_within(grid: Grid, reference: float) -> float:
    first, last = grid.points[0], grid.points[-1]
    if not first <= reference <= last:
        raise ValueError(
            f"the local effects of {grid.name!r} are known from {first:g} to {last:g}, but the reference is "
            f"{reference:g}; pass a reference= in that range"
        )
    return reference


def _upper_ends(points: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The point that closes each number's interval. The first interval includes its lower end too."""
    return np.maximum(np.searchsorted(points, numbers), 1)


def _without_empty_intervals(grid: Grid, numbers: np.ndarray, reference: float | None) -> Grid:
    """A group's part of a shared grid: it spans the group's rows and the reference, and every interval has a row."""
    if not len(numbers):
        raise TooFewRowsError(f"no rows have {grid.name!r} within the grid")
    points = grid.points.to_numpy(float)
    upper_ends = np.unique(_upper_ends(points, numbers))
    kept = np.append(upper_ends[0] - 1, upper_ends)
    if reference is not None:
        kept[0] = min(kept[0], np.searchsorted(points, reference, side="right") - 1)
        kept[-1] = max(kept[-1], np.searchsorted(points, reference))
    return replace(grid, points=grid.points[kept])


def _means_at_interval_ends(request: Request, grid: Grid, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(intervals, targets) twice: the mean prediction for each interval's rows at its lower end, and at its upper."""
    points = grid.points.to_numpy(float)
    upper_ends = _upper_ends(points, request.values[0].to_numpy(float)[rows])
    intervals, n_intervals = upper_ends - 1, len(points) - 1
    weights = request.data.row_weights[rows, None]
    totals = sum_by_point(intervals, weights, n_intervals)
    if not totals.all():
        empty = int(np.argmin(totals))
        raise ValueError(
            f"no rows have {grid.name!r} between {points[empty]:g} and {points[empty + 1]:g}, so the effect "
            "there is unknown; pass a coarser grid or a lower grid_resolution"
        )

    def mean_at(ends: np.ndarray) -> np.ndarray:
        moved = set_features(request.data, rows, request.features, [grid.points[ends]])
        return np.asarray(
            sum_by_point(intervals, weights * request.grid_predictor.predict(moved), n_intervals) / totals
        )

    return mean_at(upper_ends - 1), mean_at(upper_ends)


def _log_ratios(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    if (high <= 0).any() or (low <= 0).any():
        raise ValueError("method='ale' with scale='ratio' needs positive predictions; pass scale='response'")
    return np.asarray(np.log(high / low))


def _interpolate(numbers: np.ndarray, points: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """(numbers, targets). Halving keeps the distance between the largest floats from overflowing."""
    return np.column_stack([np.interp(numbers / 2, points / 2, column) for column in effect.T])
