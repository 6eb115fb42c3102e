"""Actual against expected: the mean prediction and the mean of y in each bin or category, with no row changed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical
from treeviz._models.links import LinkKind
from treeviz.compute._common.weighting import weighted_means
from treeviz.compute._dependence.grid import NO_POINT, Grid, sum_by_point
from treeviz.compute._dependence.grid_choice import choose_grids
from treeviz.compute._dependence.observed import Observed
from treeviz.compute._dependence.partial import check_memory
from treeviz.compute._dependence.predictions import GridPredictions
from treeviz.compute._dependence.request import Estimate, Layout, Request, TooFewRowsError
from treeviz.compute._dependence.values import time_dtype

_BINS = 10


def marginal_grids(request: Request) -> list[Grid]:
    if len(request.features) == 2:
        raise ValueError("method='marginal' needs one feature; to split its rows by another, pass hue= to plot_pdp")
    (values,) = request.values
    (grid,) = choose_grids(request, None)
    is_time = time_dtype(request.predictor, request.data.table, request.features[0]) is not None
    if request.options.grid is not None or (is_categorical(values) and not is_time):
        return [grid]

    n_bins = request.options.grid_resolution or _BINS
    weights = request.data.row_weights
    if is_time:  # dates are binned by their ranks
        ranks = values.cat.codes.to_numpy(float, copy=True)
        ranks[ranks < 0] = np.nan
        bins = _equal_weight_bins(ranks, weights, n_bins)
        if bins is None:
            return [grid]
        means, ends = (values.cat.categories[each.round().astype(np.int64)] for each in bins)
        return [replace(grid, points=means, bin_ends=ends)]
    bins = _equal_weight_bins(values.to_numpy(float), weights, n_bins)
    if bins is None:
        return [grid]
    return [replace(grid, points=pd.Index(bins[0]), bin_ends=pd.Index(bins[1]))]


def _equal_weight_bins(numbers: np.ndarray, weights: np.ndarray, n_bins: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Each bin's mean, and the last value in each bin but the last. None if the values are few enough as they are."""
    is_finite = np.isfinite(numbers)
    usable = is_finite & (weights > 0)
    if len(np.unique(numbers[is_finite])) <= n_bins or not usable.any():
        return None
    distinct, which = np.unique(numbers[usable], return_inverse=True)
    totals = np.bincount(which, weights[usable])
    bin_of = np.arange(len(distinct))
    if len(distinct) > n_bins:
        # Equal values stay together, in the bin that holds the middle of their weight.
        middles = (np.cumsum(totals) - totals / 2) / totals.sum()
        _, bin_of = np.unique(np.minimum(np.floor(middles * n_bins), n_bins - 1), return_inverse=True)
    shares = totals / np.bincount(bin_of, totals)[bin_of]
    means = np.bincount(bin_of, shares * distinct)
    is_last_in_bin = np.diff(bin_of) > 0
    return means, distinct[:-1][is_last_in_bin]


def marginal_means(request: Request, layout: Layout) -> Estimate:
    (grid,) = layout.grids
    check_memory(request, [grid], 0)
    places = grid.locate(request.values[0])
    weights = request.data.row_weights[:, None]
    exposure = _exposure(request)
    totals = sum_by_point(places, weights if exposure is None else weights * exposure, len(grid))

    def means_of(amounts: np.ndarray) -> np.ndarray:
        return weighted_means(sum_by_point(places, weights * amounts, len(grid)), totals)

    if not totals.any():
        raise TooFewRowsError(f"no rows have {grid.name!r} at a point of the grid; pass another grid=")
    predictions = GridPredictions.without_curves(means_of(request.grid_predictor.predict(request.data)))
    at_reference = None
    if layout.reference is not None:
        point = int(grid.locate(pd.Series(layout.reference[0]))[0])
        if point == NO_POINT or not totals[point].all():
            raise TooFewRowsError(
                f"no rows have {grid.name!r} at the reference, {layout.reference[0][0]}; pass another reference="
            )
        at_reference = predictions.at(point)
    return Estimate(
        grids=[grid],
        predictions=predictions,
        at_reference=at_reference,
        observed=None if request.truth is None else Observed.of_means(means_of(request.truth)),
        exposure=None if exposure is None else exposure[:, 0],
    )


def _exposure(request: Request) -> np.ndarray | None:
    """(rows, targets), where offsets are the logs of exposures."""
    offset, grid_predictor = request.data.offset, request.grid_predictor
    if offset is None or grid_predictor.is_raw or request.predictor.outputs.link.kind is not LinkKind.LOG:
        return None
    return np.asarray(np.exp(offset[:, [target.raw_column for target in grid_predictor.targets]]))
