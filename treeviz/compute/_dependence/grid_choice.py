"""Chooses grids from the user's arguments and the rows. The methods differ in their defaults."""

from typing import Any

import pandas as pd

from treeviz.compute._dependence.grid import Grid, default_grid, given_grid
from treeviz.compute._dependence.request import Request
from treeviz.compute._dependence.values import read_values, time_dtype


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
            grids.append(default_grid(name, column, resolution, is_time))
        else:
            grids.append(given_grid(name, column, read_values(predictor, table, feature, given, "grid"), is_time))
        if not len(grids[-1]):
            raise ValueError(f"{name!r} has no finite values to choose a grid from; pass grid=")
    return grids


def _given_per_feature(given: Any, n_features: int) -> list[Any]:
    if given is None or n_features == 1:
        return [given] * n_features
    if not hasattr(given, "__len__") or len(given) != 2:
        raise ValueError("for two features, grid must be a pair of lists, one for each")
    return list(given)
