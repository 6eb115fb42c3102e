"""Samples and quantiles of weighted rows."""

import numpy as np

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
