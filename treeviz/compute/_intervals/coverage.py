"""How often bounds held, and how well probabilities are calibrated, in bins of the prediction."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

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
    bins = np.searchsorted(edges, result._predicted[:, 0])
    return coverage_among(result, bins[:, None] == np.arange(len(edges) + 1))


def coverage_among(result: Intervals, members: np.ndarray) -> Shares:
    """The same among the rows that each column of `members` marks, and last in all rows."""
    covered = result._covered
    assert covered is not None
    members = np.column_stack([members, np.ones(len(members), bool)])
    return _shares(members.sum(axis=0), result._predicted[:, 0] @ members, covered.mean(axis=1) @ members)


def class_members(result: Intervals) -> np.ndarray:
    """(rows, classes): each row's true class, or without y its most probable one."""
    if result._true is not None:
        return np.asarray(result._true == 1)
    return np.asarray(result._predicted.argmax(axis=1)[:, None] == np.arange(len(result._targets)))


def mean_set_sizes(result: Intervals) -> np.ndarray:
    """Among the rows of each class, or NaN if it has none, and last among all rows."""
    assert result._in_set is not None
    sizes, members = result._in_set.sum(axis=1), class_members(result)
    counts = members.sum(axis=0)
    return np.asarray(np.r_[sizes @ members / np.where(counts > 0, counts, np.nan), sizes.mean()])


def largest_groups(results: Sequence[Intervals], count: int) -> tuple[list[Hashable], list[Hashable]]:
    """That many of the groups of `by`, in their own order, and the others. The missing values' group is None."""
    groups = pd.concat([result._groups for result in results], ignore_index=True)
    codes, values = pd.factorize(groups, sort=True)
    keys, sizes = [*values, None], np.bincount(codes % (len(values) + 1), minlength=len(values) + 1)
    by_size = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return [keys[code] for code in sorted(by_size[:count])], [keys[code] for code in by_size[count:]]


def group_members(result: Intervals, keys: Sequence[Hashable]) -> np.ndarray:
    """(rows, groups)"""
    groups = result._groups
    assert groups is not None
    return np.column_stack([groups.isna() if key is None else groups.isin([key]) for key in keys]).astype(bool)


def reliability(result: Intervals, edges: np.ndarray) -> Shares:
    """The observed share of the class in each bin of its predicted probability."""
    assert result._true is not None
    predicted = result._predicted[:, 0]
    bins = np.searchsorted(edges, predicted)
    return _shares(*(np.bincount(bins, values, len(edges) + 1) for values in (None, predicted, result._true[:, 0])))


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


def wilson(hits: np.ndarray, counts: np.ndarray, z: float = Z_95) -> tuple[np.ndarray, np.ndarray]:
    """The Wilson interval of a share."""
    centre = (hits + z**2 / 2) / (counts + z**2)
    half_width = z * np.sqrt(hits * (counts - hits) / counts + z**2 / 4) / (counts + z**2)
    return np.clip(centre - half_width, 0, 1), np.clip(centre + half_width, 0, 1)


def _shares(counts: np.ndarray, predicted_sums: np.ndarray, hits: np.ndarray) -> Shares:
    divisor = np.where(counts > 0, counts, np.nan)
    low, high = wilson(hits, divisor)
    return Shares(counts=counts, predicted=predicted_sums / divisor, share=hits / divisor, low=low, high=high)
