"""Observed against predicted values, in bins of the prediction."""

from dataclasses import dataclass

import numpy as np

from treeviz._models.outputs import ModelTarget
from treeviz.compute._common.weighting import weighted_quantile
from treeviz.results.binned import Z_95, wilson
from treeviz.results.measure import Quantity

_MAX_BINS = 10
_ROWS_PER_BIN = 15


@dataclass(frozen=True, kw_only=True)
class Bins:
    """For each bin, the mean prediction and the mean of y with its 95% interval, or else y's own quantile."""

    targets: list[ModelTarget]  # several, if their predictions were pooled
    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None


def observed_in_bins(target: ModelTarget, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Bins:
    """The bins have about equal weight. Equal predictions stay together, so there may be fewer."""
    true, predicted, weights = (values[weights > 0] for values in (true, predicted, weights))
    n_bins = min(max(len(true) // _ROWS_PER_BIN, 2), _MAX_BINS)
    order = np.argsort(predicted)  # sorted once, the rows are quick to sort again for each edge
    true, predicted, weights = true[order], predicted[order], weights[order]
    edges = [weighted_quantile(predicted, weights, step / n_bins) for step in range(1, n_bins)]
    _, bins = np.unique(np.searchsorted(edges, predicted), return_inverse=True)
    totals = np.bincount(bins, weights)
    mean_predicted = np.bincount(bins, weights * predicted) / totals

    if target.quantity is Quantity.QUANTILE and target.alpha is not None:
        in_bin = (bins == position for position in range(len(totals)))
        quantiles = np.array([weighted_quantile(true[rows], weights[rows], target.alpha) for rows in in_bin])
        return Bins(targets=[target], predicted=mean_predicted, observed=quantiles)

    observed = np.bincount(bins, weights * true) / totals
    effective_rows = totals**2 / np.bincount(bins, weights**2)
    if target.class_position is not None:
        low, high = wilson(observed.clip(0, 1), effective_rows)
    else:
        variance = np.bincount(bins, (weights * (true - observed[bins])) ** 2) / totals**2
        half_width = Z_95 * np.sqrt(variance * effective_rows / np.maximum(effective_rows - 1, 1))
        low = np.maximum(observed - half_width, np.minimum(target.support[0], observed))
        high = observed + half_width
    return Bins(targets=[target], predicted=mean_predicted, observed=observed, low=low, high=high)
