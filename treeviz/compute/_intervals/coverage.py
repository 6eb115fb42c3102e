"""How often bounds held, and how well probabilities are calibrated, in bins of the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treeviz.compute._intervals.result import Intervals

Z_95 = 1.959964  # for 95% confidence
_COVERAGE_BINS = 5
_ROWS_FOR_TEN_BINS = 500


@dataclass(frozen=True, kw_only=True)
class Shares:
    """A share for each bin, NaN where it is empty, with its 95% Wilson interval or its range over folds."""

    counts: np.ndarray
    predicted: np.ndarray  # the bin's mean prediction
    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


def bin_edges(results: Sequence[Intervals]) -> np.ndarray:
    """The upper ends of all bins but the last, which cut the pooled predictions into parts of about equal size.

    Equal predictions stay together, so there may be fewer bins.
    """
    predicted = np.concatenate([result._predicted[:, 0] for result in results])
    n_bins = _COVERAGE_BINS
    if results[0]._is_classifier and len(predicted) >= _ROWS_FOR_TEN_BINS * len(results):
        n_bins = 10
    edges = np.unique(np.quantile(predicted, np.arange(1, n_bins) / n_bins, method="inverted_cdf"))
    return np.asarray(edges[edges < predicted.max()])


def coverage_by_bin(result: Intervals, edges: np.ndarray) -> Shares:
    """The share of true values inside their bounds: in each bin, and last in all rows."""
    covered = result._covered
    assert covered is not None
    sums = _bin_sums(result._predicted[:, 0], covered[:, 0], edges)
    return _shares(*np.column_stack([sums, sums.sum(axis=1)]))


def reliability(result: Intervals, edges: np.ndarray) -> Shares:
    """The observed share of the class in each bin of its predicted probability."""
    assert result._true is not None
    return _shares(*_bin_sums(result._predicted[:, 0], result._true[:, 0], edges))


def over_folds(folds: Sequence[Shares]) -> Shares:
    """The mean and the range of the folds that have rows in each bin. A single fold keeps its Wilson interval."""
    if len(folds) == 1:
        return folds[0]
    shares = np.ma.masked_invalid([fold.share for fold in folds])
    predicted = np.ma.masked_invalid([fold.predicted for fold in folds])
    return Shares(
        counts=np.sum([fold.counts for fold in folds], axis=0),
        predicted=predicted.mean(axis=0).filled(np.nan),
        share=shares.mean(axis=0).filled(np.nan),
        low=shares.min(axis=0).filled(np.nan),
        high=shares.max(axis=0).filled(np.nan),
    )


def wilson(hits: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% Wilson interval of a share."""
    centre = (hits + Z_95**2 / 2) / (counts + Z_95**2)
    half_width = Z_95 * np.sqrt(hits * (counts - hits) / counts + Z_95**2 / 4) / (counts + Z_95**2)
    return np.clip(centre - half_width, 0, 1), np.clip(centre + half_width, 0, 1)


def _bin_sums(predicted: np.ndarray, hits: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(3, bins): the number of rows, the sum of their predictions, and the number of hits."""
    bins = np.searchsorted(edges, predicted)
    return np.array([np.bincount(bins, values, len(edges) + 1) for values in (None, predicted, hits)], float)


def _shares(counts: np.ndarray, predicted_sums: np.ndarray, hits: np.ndarray) -> Shares:
    divisor = np.where(counts > 0, counts, np.nan)
    low, high = wilson(hits, divisor)
    return Shares(counts=counts, predicted=predicted_sums / divisor, share=hits / divisor, low=low, high=high)
