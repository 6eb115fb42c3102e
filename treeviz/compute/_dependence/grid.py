"""Chooses the values at which a result is stated, and the one that it is relative to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical
from treeviz.compute._common.weighting import distinct_quantiles, weighted_quantile
from treeviz.compute._dependence.problem import Problem
from treeviz.compute._dependence.what_if import is_list, read_values, set_features
from treeviz.results.dependence import NO_POINT, Grid, variance_shares


def choose_grids(problem: Problem, default_resolution: int | None, values: list[pd.Series] | None = None) -> list[Grid]:
    """One grid per feature. `values` stand in for the features' values in all rows."""
    given, resolution = problem.options.grid, problem.options.grid_resolution or default_resolution
    if given is None or len(problem.features) == 1:
        given = [given] * len(problem.features)
    elif not hasattr(given, "__len__") or len(given) != 2:
        raise ValueError("for two features, grid must be a pair of lists, one for each")

    grids = []
    for position, (column, wanted) in enumerate(zip(values or problem.values, given, strict=True)):
        name, is_time, n_left_out = problem.names[position], problem.is_time[position], 0
        if wanted is None:
            points, n_left_out = _default_points(problem, position, column, resolution)
        else:
            wanted = read_values(problem.predictor, problem.data.table, problem.features[position], wanted, "grid")
            points = wanted.dropna().unique()
            if is_time or not is_categorical(column):  # Categories keep the user's order.
                points = points.sort_values()
        grid = Grid(
            name=name,
            points=points,
            has_missing=bool((column if wanted is None else wanted).isna().any()),
            is_categorical=is_categorical(column),
            is_ordered=is_time or (is_categorical(column) and bool(column.cat.ordered)),
            n_left_out=n_left_out,
        )
        if not len(grid):
            raise ValueError(f"{name!r} has no finite values to choose a grid from; pass grid=")
        grids.append(grid)
    return grids


def _default_points(problem: Problem, position: int, values: pd.Series, max_points: int | None) -> tuple[pd.Index, int]:
    """The distinct values, or of too many some quantiles or categories; and the number of categories left out."""
    if not is_categorical(values):
        numbers = values.to_numpy(np.float32 if values.dtype == np.float16 else None)  # An Index cannot hold float16.
        return pd.Index(distinct_quantiles(numbers[np.isfinite(numbers)], max_points)), 0
    codes = values.cat.codes.to_numpy()
    codes = codes[codes >= 0]
    if problem.is_time[position]:
        return values.cat.categories[distinct_quantiles(codes, max_points)], 0
    present = chosen = np.unique(codes)
    if max_points is not None and len(present) > max_points:
        chosen = np.sort(_rank_categories(problem, position)[:max_points])
    return values.cat.categories[chosen], len(present) - len(chosen)


def _rank_categories(problem: Problem, position: int) -> np.ndarray:
    """The codes, by how much of the feature's effect they hold.

    A pass for each category would be too slow, so each row is only set against the commonest.
    """
    data, values, predict = problem.data, problem.values[position], problem.grid_predictor.predict
    rows = np.flatnonzero(values.notna())
    codes, weights = values.cat.codes.to_numpy()[rows], data.row_weights[rows]
    totals = np.bincount(codes, weights)
    commonest = values.cat.categories[[totals.argmax()]].repeat(len(rows))
    changes = predict(data.take(rows)) - predict(set_features(data, rows, [problem.features[position]], [commonest]))
    return np.lexsort((-totals, -np.bincount(codes, variance_shares(changes, weights))))


def locate_rows(grids: Sequence[Grid], values: Sequence[pd.Series]) -> np.ndarray:
    """Each row's point in the product of the grids, the last grid's varying fastest, or NO_POINT."""
    places = np.array([grid.locate(column) for grid, column in zip(grids, values, strict=True)])
    flat = np.ravel_multi_index(tuple(places), [max(len(grid), 1) for grid in grids], mode="clip")
    return np.where((places == NO_POINT).any(axis=0), NO_POINT, flat)


def choose_reference(problem: Problem, grids: list[Grid]) -> list[pd.Index] | None:
    """Each feature's reference value, as an index of one."""
    options = problem.options
    if options.reference is not None:
        return _given_reference(problem)
    if options.scale == "ratio":
        return [_typical_value(problem, position) for position in range(len(grids))]
    if options.centered:
        return [grid.index[:1] for grid in grids]
    return None


def _given_reference(problem: Problem) -> list[pd.Index]:
    given = problem.options.reference
    if len(problem.features) == 1:
        if is_list(given):
            raise ValueError(f"reference must be one value of {problem.names[0]!r}, got {given!r}")
        given = [given]
    elif not isinstance(given, tuple | list) or len(given) != 2 or any(is_list(value) for value in given):
        raise ValueError(f"for two features, reference must be a pair of values, one for each; got {given!r}")
    return [
        read_values(problem.predictor, problem.data.table, feature, [value], "reference")
        for feature, value in zip(problem.features, given, strict=True)
    ]


def _typical_value(problem: Problem, position: int) -> pd.Index:
    """The weighted median, or the heaviest category. It is missing only if every value is."""
    values, weights = problem.values[position], problem.data.row_weights
    if is_categorical(values):
        numbers = values.cat.codes.to_numpy()
        usable = (numbers >= 0) & (weights > 0)
    else:
        numbers = values.to_numpy()
        usable = np.isfinite(numbers) & (weights > 0)
    if not usable.any():
        return pd.Index([np.nan])
    median = weighted_quantile(numbers[usable], weights[usable], 0.5).item()
    if not is_categorical(values):
        return pd.Index([median])
    code = median if problem.is_time[position] else np.bincount(numbers[usable], weights[usable]).argmax()
    return values.cat.categories[[code]].astype(object)
