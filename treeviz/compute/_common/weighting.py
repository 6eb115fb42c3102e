"""Samples and quantiles of weighted rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from treeviz._data.sampling import sample_rows


def weighted_sample(weights: np.ndarray, max_size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `max_size` distinct rows, in order, and the weights with which they stand for all rows.

    Unequal weights get priority sampling (Duffield, Lund and Thorup, 2007), which keeps heavy rows and is unbiased.
    """
    candidates = np.flatnonzero(weights > 0)
    weights = weights[candidates]
    if len(candidates) <= max_size or np.ptp(weights) == 0:
        chosen = sample_rows(len(candidates), max_size, seed)
        return candidates[chosen], weights[chosen]
    weights = weights / weights.max()
    priorities = weights / (1 - np.random.default_rng(seed).random(len(weights)))
    by_priority = np.argsort(-priorities)
    chosen = np.sort(by_priority[:max_size])
    threshold = priorities[by_priority[max_size]]
    return candidates[chosen], np.maximum(weights[chosen], threshold)


def weighted_quantile(values: np.ndarray, weights: np.ndarray, level: float) -> np.ndarray:
    """Along the first axis, the lowest value at or below which `level` of the weight lies."""
    order = np.argsort(values, axis=0)
    cumulative = np.cumsum(weights[order], axis=0)
    # The allowance keeps rounding from passing over a value at which the level is reached exactly.
    n_below = (cumulative < (level - 1e-12) * weights.sum()).sum(axis=0, keepdims=True)
    position = np.take_along_axis(order, n_below, axis=0)
    return np.asarray(np.take_along_axis(values, position, axis=0)[0])


def distinct_quantiles(numbers: np.ndarray, max_size: int | None) -> np.ndarray:
    """The distinct numbers, or if there are too many, those at evenly spaced ranks."""
    distinct = np.unique(numbers)
    if max_size is None or len(distinct) <= max_size:
        return distinct
    ranks = np.linspace(0, len(numbers) - 1, max_size).round().astype(np.int64)
    return np.unique(np.sort(numbers)[ranks])


def stratified_sample(
    weights: np.ndarray, strata: Sequence[pd.Series], n_rows: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """At most `n_rows` rows, in order, and the weights with which they stand for their stratum.

    A picture measures each group and each category by itself, so none may vanish from it. Half of the sample is
    shared equally among the combinations of `strata`, and the rest in proportion to their rows.
    """
    codes = np.zeros(len(weights), np.int64)
    for column in strata:
        own, labels = pd.factorize(column, use_na_sentinel=False)
        combined = pd.factorize(codes * len(labels) + own)[0]
        if combined.max() < n_rows:  # else there are too many to give each a row
            codes = combined
    counts = np.bincount(codes)
    sizes = np.minimum(counts, max(n_rows // (2 * len(counts)), 1))
    spare = np.cumsum(counts - sizes)
    sizes += np.diff(spare * (n_rows - sizes.sum()) // max(spare[-1], 1), prepend=0)

    sample_weights = np.zeros(len(weights))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts)[:-1])
    for stratum, (rows, size) in enumerate(zip(members, sizes, strict=True)):
        chosen, chosen_weights = weighted_sample(weights[rows], size, seed + stratum)
        sample_weights[rows[chosen]] = chosen_weights
    sample = np.flatnonzero(sample_weights)
    return sample, sample_weights[sample]
