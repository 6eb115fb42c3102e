"""The two methods that keep each row near its own value: accumulated local effects, and actual against expected."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical
from treeviz._models.links import LinkKind
from treeviz.compute._dependence.grid import choose_grids
from treeviz.compute._dependence.grid_predictor import GridPredictions
from treeviz.compute._dependence.problem import Estimate, Layout, Problem, TooFewRowsError
from treeviz.compute._dependence.what_if import set_features
from treeviz.results.binned import binned, equal_weight_edges
from treeviz.results.dependence import NO_POINT, Grid

_ALE_POINTS = 31
_MARGINAL_BINS = 10


def ale_grids(problem: Problem) -> list[Grid]:
    if len(problem.values) == 2 or is_categorical(problem.values[0]):
        raise ValueError("method='ale' needs one numeric feature; for categories or two features pass method='pdp'")
    # Every interval must hold some weight.
    weighted_values = problem.values[0][problem.data.row_weights > 0]
    (grid,) = choose_grids(problem, _ALE_POINTS, [weighted_values])
    if not len(grid.points):
        raise ValueError(f"{grid.name!r} has only missing values, so it has no local effects; pass method='pdp'")
    return [replace(grid, has_missing=False)]


def accumulated_effects(problem: Problem, layout: Layout) -> Estimate:
    """Accumulated local effects (Apley and Zhu, 2020): each row is moved only across its own interval of the grid."""
    (grid,) = layout.grids
    problem.check_memory([grid])
    reference = None if layout.reference is None else _reference_within(grid, float(layout.reference[0][0]))
    numbers = problem.values[0].to_numpy(float)
    points = grid.points.to_numpy(float)
    rows = np.flatnonzero((numbers >= points[0]) & (numbers <= points[-1]) & (problem.data.row_weights > 0))
    if layout.pooled is not None and len(points) > 1:
        grid = _without_empty_intervals(grid, numbers[rows], reference)
        points = grid.points.to_numpy(float)

    is_ratio = problem.options.scale == "ratio"
    effect = np.zeros((len(points), len(problem.targets)))
    if len(points) > 1:
        low, high = _means_at_interval_ends(problem, grid, rows)
        if is_ratio and ((high <= 0).any() or (low <= 0).any()):
            raise ValueError("method='ale' with scale='ratio' needs positive predictions; pass scale='response'")
        effect[1:] = np.cumsum(np.log(high / low) if is_ratio else high - low, axis=0)
        weights = problem.data.row_weights[rows]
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


def _means_at_interval_ends(problem: Problem, grid: Grid, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(intervals, targets) twice: the mean prediction for each interval's rows at its lower end, and at its upper."""
    points = grid.points.to_numpy(float)
    upper_ends = _upper_ends(points, problem.values[0].to_numpy(float)[rows])
    intervals, n_intervals = upper_ends - 1, len(points) - 1
    weights = problem.data.row_weights[rows]
    totals = np.bincount(intervals, weights, n_intervals)
    if not totals.all():
        empty = int(np.argmin(totals))
        raise ValueError(
            f"no rows have {grid.name!r} between {points[empty]:g} and {points[empty + 1]:g}, so the effect "
            "there is unknown; pass a coarser grid or a lower grid_resolution"
        )

    def mean_at(ends: np.ndarray) -> np.ndarray:
        moved = set_features(problem.data, rows, problem.features, [grid.points[ends]])
        predictions = problem.grid_predictor.predict(moved).T
        return np.column_stack([np.bincount(intervals, weights * each, n_intervals) / totals for each in predictions])

    return mean_at(upper_ends - 1), mean_at(upper_ends)


def _interpolate(numbers: np.ndarray, points: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """(numbers, targets). Halving keeps the distance between the largest floats from overflowing."""
    return np.column_stack([np.interp(numbers / 2, points / 2, column) for column in effect.T])


def marginal_grids(problem: Problem) -> list[Grid]:
    if len(problem.features) == 2:
        raise ValueError("method='marginal' needs one feature; to split its rows by another, pass hue= to plot_pdp")
    (values,), (is_time,) = problem.values, problem.is_time
    (grid,) = choose_grids(problem, None)
    n_bins = problem.options.grid_resolution or _MARGINAL_BINS
    if problem.options.grid is not None or (grid.is_categorical and not is_time):
        return [grid]

    # Dates are binned by their ranks.
    numbers = np.where(values.isna(), np.nan, values.cat.codes) if is_time else values.to_numpy(float)
    usable = np.isfinite(numbers) & (problem.data.row_weights > 0)
    if len(np.unique(numbers[np.isfinite(numbers)])) <= n_bins or not usable.any():
        return [grid]
    distinct, which = np.unique(numbers[usable], return_inverse=True)
    weights = np.bincount(which, problem.data.row_weights[usable])
    ends = equal_weight_edges(distinct, n_bins, weights)
    means = binned(np.searchsorted(ends, distinct), len(ends) + 1, distinct, weights=weights)["predicted"].to_numpy()
    if is_time:
        means, ends = (values.cat.categories[ranks.round().astype(np.int64)] for ranks in (means, ends))
    return [replace(grid, points=pd.Index(means), bin_ends=pd.Index(ends))]


def marginal_means(problem: Problem, layout: Layout) -> Estimate:
    """Actual against expected: the mean prediction and the mean of y in each bin or category, with no row changed."""
    (grid,) = layout.grids
    problem.check_memory([grid])
    places, truth, exposure = grid.locate(problem.values[0]), problem.truth, _exposure(problem)
    if problem.is_raw:
        predicted = problem.grid_predictor.predict(problem.data)
    else:
        predicted = problem.study.predictions[:, [target.column for target in problem.targets]]

    tables = []
    for position, target in enumerate(problem.targets):
        # Amounts per unit of exposure are the mean of the rows' rates, weighted by their exposures.
        units = 1 if exposure is None else exposure[:, position]
        actual = None if truth is None else truth[:, position] / units
        weights, is_share = problem.data.row_weights * units, target.class_position is not None
        tables.append(binned(places, len(grid), predicted[:, position] / units, actual, weights, is_share=is_share))
    columns = {name: np.column_stack([table[name] for table in tables]) for name in tables[0]}
    if not columns["weight"].any():
        raise TooFewRowsError(f"no rows have {grid.name!r} at a point of the grid; pass another grid=")

    predictions = GridPredictions.without_curves(columns["predicted"])
    at_reference = None
    if layout.reference is not None:
        point = int(grid.locate(pd.Series(layout.reference[0]))[0])
        if point == NO_POINT or not columns["weight"][point].all():
            raise TooFewRowsError(
                f"no rows have {grid.name!r} at the reference, {layout.reference[0][0]}; pass another reference="
            )
        at_reference = predictions.at(point)
    observed = {"observed": columns["observed"], "observed_lower": columns["lower"], "observed_upper": columns["upper"]}
    return Estimate(
        grids=[grid],
        predictions=predictions,
        at_reference=at_reference,
        observed={} if truth is None else observed,
        exposure=None if exposure is None else exposure[:, 0],
    )


def _exposure(problem: Problem) -> np.ndarray | None:
    """(rows, targets), where offsets are the logs of exposures."""
    if problem.data.offset is None or problem.is_raw or problem.predictor.outputs.link.kind is not LinkKind.LOG:
        return None
    return np.asarray(np.exp(problem.data.offset[:, [target.raw_column for target in problem.targets]]))
