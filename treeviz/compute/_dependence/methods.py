"""The four methods of `pdp`. Each has a function that chooses its grids, and one that computes on them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical
from treeviz._data.times import axis_numbers, has_labels
from treeviz._models.links import LinkKind
from treeviz.compute._common.runner import slices
from treeviz.compute._common.weighting import weighted_sample
from treeviz.compute._dependence.grid_predictor import GridPredictions, GridPredictor
from treeviz.compute._dependence.problem import Estimate, Layout, Problem, TooFewRowsError, choose_grids, locate_rows
from treeviz.compute._dependence.steps import find_steps, predict_with_steps
from treeviz.compute._dependence.support import Support
from treeviz.compute._dependence.what_if import set_features
from treeviz.results.binned import binned, equal_weight_edges
from treeviz.results.dependence import NO_POINT, Grid, grid_index, midpoints
from treeviz.results.measure import Note

_TWO_WAY_POINTS = 50
_SLOW_POINTS = 100  # where every point costs a pass through the model
_LINKED_POINTS = 1000  # where the link has to be applied to every row at every point
_CENTRING_ROWS = 2000  # each is a point at which all rows are predicted
_POINTS_TOGETHER = 500  # the kernel fills a grid of this size squared
_ALE_POINTS = 31
_MARGINAL_BINS = 10


def _partial_grids(problem: Problem) -> list[Grid]:
    grid_predictor = problem.grid_predictor
    if len(problem.features) == 2:
        return choose_grids(problem, _TWO_WAY_POINTS)
    if problem.options.method == "interaction":
        raise ValueError("method='interaction' needs two features; pass them as a tuple, such as ('a', 'b')")
    if not grid_predictor.uses_kernel:
        return choose_grids(problem, _SLOW_POINTS)
    (grid,) = choose_grids(problem, None)
    is_cheap = grid_predictor.is_additive or grid_predictor.cells_of(grid.index).max() < _LINKED_POINTS
    return [grid] if is_cheap else choose_grids(problem, _LINKED_POINTS)


def _partial_dependence(problem: Problem, layout: Layout) -> Estimate:
    """The mean prediction with every row set to each grid point."""
    grid_predictor, weights = problem.grid_predictor, problem.data.row_weights
    is_one_row = problem.options.row is not None
    curve_rows, curve_weights = weighted_sample(weights, 0 if is_one_row else problem.options.n_curves, layout.seed)
    grid, feature, values = layout.grids[0], problem.features[0], problem.values[0]
    is_curve = len(layout.grids) == 1 and not grid.is_categorical and len(grid.points) > 1
    has_own_grid = problem.options.grid is not None or problem.options.grid_resolution is not None
    steps = unsupported = None
    if is_curve and grid_predictor.uses_kernel and not has_own_grid and grid.time is None:
        steps = find_steps(problem.predictor.require_trees("Steps"), feature, grid, values)
        problem.check_memory(layout.grids, len(curve_rows), len(steps.x))
        predictions, steps = predict_with_steps(grid_predictor, grid, steps, curve_rows)
    else:
        problem.check_memory(layout.grids, len(curve_rows))
        predictions = grid_predictor.on_grid([grid.index for grid in layout.grids], curve_rows)
    if is_curve and not is_one_row:
        support = Support(problem.predictor, problem.data, layout.seed)
        unsupported = support.unsupported_share(feature, values, grid.numbers, layout.pooled)

    at_reference = None
    if layout.reference is not None:
        point = int(locate_rows(layout.grids, [pd.Series(value) for value in layout.reference])[0])
        nearest = grid_index(layout.grids, as_levels=True)[point]
        is_on_grid = all(at.hasnans or at[0] == near for at, near in zip(layout.reference, nearest, strict=True))
        if point != NO_POINT and is_on_grid:
            at_reference = predictions.at(point)
        else:
            at_reference = grid_predictor.on_grid(layout.reference, curve_rows)

    observed = {}
    if problem.truth is not None and len(layout.grids) == 1:
        # Along numbers y is given as a trend: its mean at a distinct value would often be one row's own y.
        first = 0 if grid.is_categorical else len(grid.points)
        places = grid.locate(values) - first
        means = [binned(places, len(grid) - first, each, weights=weights)["predicted"] for each in problem.truth.T]
        observed["observed"] = np.pad(np.column_stack(means), [(first, 0), (0, 0)], constant_values=np.nan)
    return Estimate(layout.grids, predictions, at_reference, curve_rows, curve_weights, steps, unsupported, observed)


def _pure_interaction(problem: Problem, layout: Layout) -> Estimate:
    """A pair's joint partial dependence less each feature's own, all centred on the rows."""
    problem.check_memory(layout.grids)
    joint = replace(problem.grid_predictor, data=replace(problem.data, offset=None))
    singles = [replace(joint, features=[feature]) for feature in problem.features]

    first_points, second_points = (grid.index for grid in layout.grids)
    together = joint.on_grid([first_points, second_points]).by_point.reshape(len(first_points), len(second_points), -1)
    first = singles[0].on_grid([first_points]).by_point
    second = singles[1].on_grid([second_points]).by_point
    on_grid = together - first[:, None] - second[None, :]

    rows, weights = weighted_sample(problem.data.row_weights, _CENTRING_ROWS, layout.seed)
    own_values = [values.iloc[rows] for values in problem.values]
    at_rows = _at_own_values(joint, own_values)
    for single, values in zip(singles, own_values, strict=True):
        at_rows = at_rows - _at_own_values(single, [values])
    pure = on_grid - np.average(at_rows, axis=0, weights=weights)

    # What is left of an additive model is rounding noise, which a colour scale would blow up.
    margins = np.vstack([together.reshape(-1, together.shape[-1]), joint.predict(joint.data.take(rows))])
    pure[np.abs(pure) <= problem.predictor.rounding(margins.T)] = 0
    is_sampled = len(rows) < np.count_nonzero(problem.data.row_weights)
    notes = [Note("dependence.note_centring_sample", {"shown": len(rows)})] if is_sampled else []
    return Estimate(layout.grids, GridPredictions.without_curves(pure.reshape(-1, pure.shape[-1])), notes=notes)


def _at_own_values(grid_predictor: GridPredictor, values: list[pd.Series]) -> np.ndarray:
    """(rows, targets): the partial dependence at some rows' own values."""
    plain = (column.astype(object) if is_categorical(column) else column for column in values)
    factorized = (pd.factorize(column, sort=column.dtype != object, use_na_sentinel=False) for column in plain)
    codes, points = zip(*factorized, strict=True)
    distinct, which = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    if not grid_predictor.uses_kernel:
        pairs = [own_points[own_codes] for own_points, own_codes in zip(points, distinct.T, strict=True)]
        return np.asarray(grid_predictor.by_tables(pairs).average[which.ravel()])

    parts = []
    for block in slices(len(distinct), len(distinct) if len(values) == 1 else _POINTS_TOGETHER):
        used, positions = zip(*(np.unique(column, return_inverse=True) for column in distinct[block].T), strict=True)
        predictions = grid_predictor.on_grid([each[kept] for each, kept in zip(points, used, strict=True)])
        flat_positions = np.ravel_multi_index(positions, [len(kept) for kept in used])
        parts.append(predictions.average[predictions.cell_of[flat_positions]])
    return np.asarray(np.concatenate(parts)[which.ravel()])


def _ale_grids(problem: Problem) -> list[Grid]:
    if len(problem.values) == 2 or has_labels(problem.values[0]):
        raise ValueError("method='ale' needs one numeric feature; for categories or two features pass method='pdp'")
    # Every interval must hold some weight.
    weighted_values = problem.values[0][problem.data.row_weights > 0]
    (grid,) = choose_grids(problem, _ALE_POINTS, [weighted_values])
    if not len(grid.points):
        raise ValueError(f"{grid.name!r} has only missing values, so it has no local effects; pass method='pdp'")
    return [replace(grid, has_missing=False)]


def _accumulated_effects(problem: Problem, layout: Layout) -> Estimate:
    """Accumulated local effects (Apley and Zhu, 2020): each row is moved only across its own interval of the grid."""
    (grid,) = layout.grids
    problem.check_memory([grid])
    numbers, points = axis_numbers(problem.values[0]), grid.numbers
    reference = None if layout.reference is None else axis_numbers(layout.reference[0])[0]
    if layout.reference is not None and not points[0] <= reference <= points[-1]:
        raise ValueError(
            f"the local effects of {grid.name!r} are known from {_text(grid.points[0])} to {_text(grid.points[-1])}, "
            f"but the reference is {_text(layout.reference[0][0])}; pass a reference= in that range"
        )
    rows = np.flatnonzero((numbers >= points[0]) & (numbers <= points[-1]) & (problem.data.row_weights > 0))
    if layout.pooled is not None and len(points) > 1:
        grid = _without_empty_intervals(grid, numbers[rows], reference)
        points = grid.numbers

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
    return Estimate([grid], predictions, at_reference)


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float | np.floating) else str(value)


def _upper_ends(points: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The point that closes each number's interval. The first interval includes its lower end too."""
    return np.maximum(np.searchsorted(points, numbers), 1)


def _without_empty_intervals(grid: Grid, numbers: np.ndarray, reference: float | None) -> Grid:
    """A group's part of a shared grid: it spans the group's rows and the reference, and every interval has a row."""
    if not len(numbers):
        raise TooFewRowsError(f"no rows have {grid.name!r} within the grid")
    points = grid.numbers
    upper_ends = np.unique(_upper_ends(points, numbers))
    kept = np.append(upper_ends[0] - 1, upper_ends)
    if reference is not None:
        kept[0] = min(kept[0], np.searchsorted(points, reference, side="right") - 1)
        kept[-1] = max(kept[-1], np.searchsorted(points, reference))
    return replace(grid, points=grid.points[kept])


def _means_at_interval_ends(problem: Problem, grid: Grid, rows: np.ndarray) -> Iterator[np.ndarray]:
    """(intervals, targets) twice: the mean prediction for each interval's rows at its lower end, and at its upper."""
    points, weights = grid.numbers, problem.data.row_weights[rows]
    intervals = _upper_ends(points, axis_numbers(problem.values[0])[rows]) - 1
    totals = np.bincount(intervals, weights, len(points) - 1)
    if not totals.all():
        empty = int(np.argmin(totals))
        raise ValueError(
            f"no rows have {grid.name!r} between {_text(grid.points[empty])} and {_text(grid.points[empty + 1])}, so "
            "the effect there is unknown; pass a coarser grid or a lower grid_resolution"
        )
    for ends in (intervals, intervals + 1):
        moved = set_features(problem.data, rows, problem.features, [grid.points[ends]])
        predicted = problem.grid_predictor.predict(moved)
        yield np.column_stack([np.bincount(intervals, weights * each) / totals for each in predicted.T])


def _interpolate(numbers: np.ndarray, points: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """(numbers, targets). Halving keeps the distance between the largest floats from overflowing."""
    return np.column_stack([np.interp(numbers / 2, points / 2, column) for column in effect.T])


def _marginal_grids(problem: Problem) -> list[Grid]:
    if len(problem.features) == 2:
        raise ValueError("method='marginal' needs one feature; to split its rows by another, pass hue= to plot_pdp")
    (grid,) = choose_grids(problem, None)
    n_bins = problem.options.grid_resolution or _MARGINAL_BINS
    if problem.options.grid is not None or grid.is_categorical:
        return [grid]

    numbers = axis_numbers(problem.values[0])
    usable = np.isfinite(numbers) & (problem.data.row_weights > 0)
    if len(np.unique(numbers[np.isfinite(numbers)])) <= n_bins or not usable.any():
        return [grid]
    distinct, which = np.unique(numbers[usable], return_inverse=True)
    weights = np.bincount(which, problem.data.row_weights[usable])
    ends = equal_weight_edges(distinct, n_bins, weights)
    means = binned(np.searchsorted(ends, distinct), len(ends) + 1, distinct, weights=weights)["predicted"].to_numpy()
    if grid.time is not None:  # The result holds the user's own times, in their dtype.
        means, ends = (grid.points[np.searchsorted(midpoints(grid.numbers), days)] for days in (means, ends))
    return [replace(grid, points=pd.Index(means), bin_ends=pd.Index(ends))]


def _marginal_means(problem: Problem, layout: Layout) -> Estimate:
    """Actual against expected: the mean prediction and the mean of y in each bin or category, with no row changed."""
    (grid,) = layout.grids
    problem.check_memory([grid])
    places, truth, exposure = grid.locate(problem.values[0]), problem.truth, None
    if problem.data.offset is not None and not problem.is_raw and problem.study.outputs.link.kind is LinkKind.LOG:
        exposure = np.exp(problem.data.offset[:, [target.raw_column for target in problem.targets]])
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
    per_row = None if exposure is None else exposure[:, 0]
    return Estimate([grid], predictions, at_reference, observed={} if truth is None else observed, exposure=per_row)


METHODS = {
    "pdp": (_partial_grids, _partial_dependence),
    "ale": (_ale_grids, _accumulated_effects),
    "marginal": (_marginal_grids, _marginal_means),
    "interaction": (_partial_grids, _pure_interaction),
}
