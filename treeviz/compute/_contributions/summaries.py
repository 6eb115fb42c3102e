"""The statistics that pictures of contributions show. All are weighted, and on the scale on which the values add up."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._data.sampling import sample_rows
from treeviz.compute._contributions.result import Contributions
from treeviz.results.smoothing import dense_range, loess, polynomial

AGGREGATES = ("mean_abs", "mean", "sum")

_ROWS_FOR_TREND = 50_000
_ROWS_PER_LOCAL_FIT = 30
# Contributions have little noise and sharp bends, so a local fit takes few of the rows where it can.
_SPANS = (0.12, 0.7)
_MAX_COUNTED_VALUES = 15  # with no more than these, each value's mean is the trend
_LONGEST_EMPTY_SHARE = 0.25  # of the range: the trend does not cross a longer stretch without rows


@dataclass(frozen=True, kw_only=True)
class Trend:
    """A line through a feature's contributions, broken by NaN. It is LOESS unless it has a degree or joins means."""

    x: np.ndarray
    y: np.ndarray
    degree: int | None = None
    joins_means: bool = False


@dataclass(frozen=True, kw_only=True)
class CategoryMeans:
    """A feature's categories, and its contributions in each. The last label is None if values are missing."""

    labels: list[Hashable]
    codes: np.ndarray  # each row's position among the labels
    counts: np.ndarray
    means: np.ndarray  # NaN where a category has no weight
    sizes: np.ndarray  # the sum of the absolute contributions


def category_means(values: pd.Series, amounts: np.ndarray, weights: np.ndarray | None = None) -> CategoryMeans:
    """`values` has a categorical dtype, and `amounts` holds the rows' contributions."""
    labels = values.cat.categories.tolist()
    codes = values.cat.codes.to_numpy(np.int64)
    if values.hasnans:
        codes = np.where(codes < 0, len(labels), codes)
        labels.append(None)
    if weights is None:
        weights = np.ones(len(codes))
    weight = np.bincount(codes, weights, len(labels))
    total = np.bincount(codes, weights * amounts, len(labels))
    return CategoryMeans(
        labels=labels,
        codes=codes,
        counts=np.bincount(codes, minlength=len(labels)),
        means=total / np.where(weight > 0, weight, np.nan),
        sizes=np.bincount(codes, weights * np.abs(amounts), len(labels)),
    )


def aggregate_rows(result: Contributions, aggregate: str | None) -> np.ndarray:
    """(features, targets): the aggregate over the rows or, without one, the first row's own contributions."""
    if aggregate is None:
        return result._values[:, 0].T
    return result._totals[aggregate].T


def sum_of_features(result: Contributions, features: Sequence[int]) -> np.ndarray:
    """Each row's sum over the features at those positions, for the first target."""
    is_included = np.zeros(len(result._features))
    is_included[list(features)] = 1
    return np.asarray(result._values[0] @ is_included)  # unlike indexing, this copies no columns


def fit_trend(x: np.ndarray, amounts: np.ndarray, weights: np.ndarray | None, trend: str | int) -> Trend | None:
    """A LOESS or polynomial trend, as far as the rows are dense. None if they are so at one value only."""
    if weights is None:
        weights = np.ones(len(x))
    rows = np.flatnonzero(np.isfinite(x) & (weights > 0))
    rows = rows[sample_rows(len(rows), _ROWS_FOR_TREND)]
    x, amounts, weights = x[rows], amounts[rows], weights[rows]
    low, high = dense_range(x)
    if not low < high:
        return None
    if not isinstance(trend, str):
        at, fit = polynomial(x, amounts, trend, weights, (low, high))
        return Trend(x=at, y=fit, degree=trend)
    inside = (x >= low) & (x <= high)
    return _local_trend(x[inside], amounts[inside], weights[inside])


def _local_trend(x: np.ndarray, amounts: np.ndarray, weights: np.ndarray) -> Trend:
    distinct, codes = np.unique(x, return_inverse=True)
    if len(distinct) <= min(_MAX_COUNTED_VALUES, len(x) / 2):
        # A line through a count's common values would overshoot its rare ones.
        means = np.bincount(codes, weights * amounts) / np.bincount(codes, weights)
        return Trend(x=distinct, y=means, joins_means=True)

    span = float(np.clip(_ROWS_PER_LOCAL_FIT / len(x), *_SPANS))
    at, fits = loess(x, amounts[:, np.newaxis], weights, span)
    fit = np.clip(fits[:, 0], amounts.min(), amounts.max())  # a local line can overshoot a step
    if len(x) >= _ROWS_PER_LOCAL_FIT:
        is_empty = np.diff(distinct) > _LONGEST_EMPTY_SHARE * np.ptp(distinct)
        for start, end in zip(distinct[:-1][is_empty], distinct[1:][is_empty], strict=True):
            fit[(at > start) & (at < end)] = np.nan
    return Trend(x=at, y=fit)
