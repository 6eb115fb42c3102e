"""The true values, summarised for drawing beside the predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treeviz.compute._common.weighting import weighted_means, weighted_quantile, weighted_sample
from treeviz.compute._dependence.grid import Grid, sum_by_point
from treeviz.results.smoothing import loess

_SAMPLED_ROWS = 5000
_TAIL = 0.005  # in the tails a trend is a guess from a few rows, which readers take for a finding


@dataclass(frozen=True, kw_only=True, eq=False)
class Observed:
    """y along one feature. The last axis of each array but `trend_x` is the targets."""

    by_point: np.ndarray  # the mean at each grid point
    sample: np.ndarray  # in the result's sampled rows; may be empty
    trend_x: np.ndarray  # may be empty
    trend: np.ndarray

    @classmethod
    def of_means(cls, by_point: np.ndarray) -> "Observed":
        return cls(by_point=by_point, sample=by_point[:0], trend_x=np.empty(0), trend=by_point[:0])

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Observed":
        """With a function applied to every array of y's values."""
        return replace(self, by_point=change(self.by_point), sample=change(self.sample), trend=change(self.trend))


def rows_to_show(weights: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that a result keeps for its dots and its strip, and their weights."""
    return weighted_sample(weights, _SAMPLED_ROWS, seed)


def observe(
    grid: Grid, values: pd.Series, truth: np.ndarray, weights: np.ndarray, seed: int, is_class: bool
) -> Observed:
    places = grid.locate(values)
    sums = sum_by_point(places, weights[:, None] * truth, len(grid))
    by_point = weighted_means(sums, sum_by_point(places, weights[:, None], len(grid)))
    if grid.is_categorical:
        return Observed.of_means(by_point)
    trend_x, trend = _supported_trend(values.to_numpy(float), truth, weights)
    if is_class:
        trend = np.clip(trend, 0, 1)
    sampled, _ = rows_to_show(weights, seed)
    return Observed(by_point=by_point, sample=truth[sampled], trend_x=trend_x, trend=trend)


def _supported_trend(x: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    usable = np.isfinite(x) & (weights > 0)
    if not usable.any():
        return x[:0], truth[:0]
    trend_x, trend = trend_along(x, truth, weights)
    low = weighted_quantile(x[usable], weights[usable], _TAIL)
    high = weighted_quantile(x[usable], weights[usable], 1 - _TAIL)
    is_supported = (trend_x >= low) & (trend_x <= high)
    return trend_x[is_supported], trend[is_supported]


def trend_along(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LOESS for any finite x. Scaling x by a power of two is exact, and keeps its sums from overflowing."""
    _, exponent = np.frexp(np.abs(x[np.isfinite(x)]).max(initial=0))
    # A value so far off that its distance overflows gets no weight, and the stretch towards it no fit (NaN).
    with np.errstate(over="ignore", invalid="ignore"):
        trend_x, trend = loess(np.ldexp(x, -exponent), y, weights)
    return np.ldexp(trend_x, exponent), trend
