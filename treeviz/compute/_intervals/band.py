"""The bounds of many rows as one band along the sorted predictions."""

from dataclasses import dataclass

import numpy as np

from treeviz.compute._intervals.result import Intervals
from treeviz.results.smoothing import loess

_POINTS = 500
_SPAN = 0.25  # the share of the rows that each smoothed point draws on


@dataclass(frozen=True, kw_only=True)
class Band:
    """The prediction and its bounds at some of the rows, which are sorted by prediction."""

    rank: np.ndarray  # from 1
    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    is_smoothed: bool


def prediction_order(result: Intervals) -> np.ndarray:
    """The rows' positions, from the lowest prediction to the highest."""
    return np.argsort(result._predicted[:, 0], kind="stable")


def band_of(result: Intervals) -> Band:
    """The bounds themselves where they rise with the prediction, and else the typical bounds at each prediction."""
    order = prediction_order(result)
    predicted, lower, upper = (values[order, 0] for values in (result._predicted, result._lower, result._upper))
    tolerance = 1e-9 * (upper.max() - lower.min())
    is_by_score = result.method == "observed"  # these depend on nothing but the prediction
    is_smoothed = not is_by_score and bool((np.diff([lower, upper]) < -tolerance).any())
    if is_smoothed:
        at, distances = loess(predicted, np.column_stack([predicted - lower, upper - predicted]), span=_SPAN)
        below, above = (np.interp(predicted, at, each) for each in distances.T)
        # A local line can overshoot at the ends.
        lower = np.clip(predicted - below, lower.min(), lower.max())
        upper = np.clip(predicted + above, upper.min(), upper.max())

    # Evenly spread both by rank and by value, so that the band keeps its shape on either kind of axis.
    by_rank = np.linspace(0, len(order) - 1, _POINTS).round().astype(int)
    by_value = np.searchsorted(predicted, np.linspace(predicted[0], predicted[-1], _POINTS))
    kept = np.unique(np.r_[by_rank, by_value, by_value - 1].clip(0, len(order) - 1))
    return Band(rank=kept + 1, predicted=predicted[kept], lower=lower[kept], upper=upper[kept], is_smoothed=is_smoothed)
