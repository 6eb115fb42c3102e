"""Chooses grids from the user's arguments and the rows. The methods differ in their defaults."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treeviz.compute._common.weighting import weighted_means
from treeviz.compute._dependence.grid import Grid, default_grid, given_grid
from treeviz.compute._dependence.request import Request
from treeviz.compute._dependence.values import read_values, set_features, time_dtype


def choose_grids(request: Request, default_resolution: int | None, values: list[pd.Series] | None = None) -> list[Grid]:
    """One grid per feature. `values` stand in for the features' values in all rows."""
    predictor, table, options = request.predictor, request.data.table, request.options
    resolution = options.grid_resolution or default_resolution
    grids = []
    for position, given in enumerate(_given_per_feature(options.grid, len(request.features))):
        feature, name = request.features[position], request.names[position]
        column = (values or request.values)[position]
        is_time = time_dtype(predictor, table, feature) is not None
        if given is None:
            grids.append(default_grid(name, column, resolution, is_time, partial(_rank_categories, request, position)))
        else:
            grids.append(given_grid(name, column, read_values(predictor, table, feature, given, "grid"), is_time))
        if not len(grids[-1]):
            raise ValueError(f"{name!r} has no finite values to choose a grid from; pass grid=")
    return grids


def _rank_categories(request: Request, position: int) -> np.ndarray:
    """The codes, by how much of the feature's effect they hold.

    A pass for each category would be too slow, so each row is only set against the commonest.
    """
    data, values, predict = request.data, request.values[position], request.grid_predictor.predict
    rows = np.flatnonzero(values.notna())
    codes, weights = values.cat.codes.to_numpy()[rows], data.row_weights[rows]
    totals = np.bincount(codes, weights)
    commonest = values.cat.categories[[totals.argmax()]].repeat(len(rows))
    changes = predict(data.take(rows)) - predict(set_features(data, rows, [request.features[position]], [commonest]))
    return np.lexsort((-totals, -np.bincount(codes, effect_held(changes, weights))))


def effect_held(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each entry's part of the weighted variance of `values`, (entries, columns), summed over the columns."""
    weights = np.where(np.isnan(values), 0, weights[:, None] / (weights.sum() or 1))
    mean = weighted_means(np.nansum(weights * values, axis=0), weights.sum(axis=0))
    return np.asarray(np.nansum(weights * (values - mean) ** 2, axis=1))


def _given_per_feature(given: Any, n_features: int) -> list[Any]:
    if given is None or n_features == 1:
        return [given] * n_features
    if not hasattr(given, "__len__") or len(given) != 2:
        raise ValueError("for two features, grid must be a pair of lists, one for each")
    return list(given)
