"""Observed against predicted values in bins, with 95% intervals. Every picture that bins rows uses these."""

import numpy as np
import pandas as pd

Z_95 = 1.959964


def equal_weight_edges(values: np.ndarray, n_bins: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The largest value in each bin but the last, for bins of about equal weight.

    Equal values stay together, in the bin that holds the middle of their weight, so there may be fewer bins.
    """
    usable = np.isfinite(values) if weights is None else np.isfinite(values) & (weights > 0)
    distinct, totals = np.unique(values[usable], return_counts=True)
    if len(distinct) <= n_bins:
        return distinct[:-1]
    if weights is not None:
        totals = np.bincount(np.unique(values[usable], return_inverse=True)[1], weights[usable])
    middles = (np.cumsum(totals) - totals / 2) / totals.sum()
    return distinct[:-1][np.diff(np.minimum(np.floor(middles * n_bins), n_bins - 1)) > 0]


def binned(
    bins: np.ndarray,
    n_bins: int,
    predicted: np.ndarray,
    observed: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    *,
    is_share: bool = False,
) -> pd.DataFrame:
    """A line for each bin: ``count``, ``weight``, the means ``predicted`` and ``observed``, ``lower`` and ``upper``.

    `bins` numbers each row's bin, group or period, with -1 for none. The last two columns are the 95% interval of
    the observed mean: Student's, or for shares that of Wilson (1927). Weighted rows count by their effective number
    (Kish, 1965). An empty bin has NaN.
    """
    bins = np.where(bins < 0, n_bins, bins)
    weights = np.ones(len(bins)) if weights is None else weights

    def sums(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(bins, values, n_bins + 1)

    total = sums(weights)
    divisor = np.where(total > 0, total, np.nan)
    shares = np.nan_to_num(weights / divisor[bins])  # of the bin's weight, so that no sum can overflow
    is_empty = np.where(total > 0, 0.0, np.nan)
    mean = lower = upper = np.full(n_bins + 1, np.nan)
    if observed is not None:
        # A share is one division, so that 18 rows of 20 are exactly 0.9.
        mean = sums(weights * observed) / divisor if is_share else sums(shares * observed) + is_empty
        n_effective = 1 / (sums(shares**2) + is_empty)
        if is_share:
            lower, upper = wilson(mean.clip(0, 1), n_effective)
        else:
            from scipy.special import stdtrit  # slow to import

            degrees = np.where(n_effective > 1 + 1e-9, n_effective - 1, np.nan)
            variance = sums((shares * (observed - mean[bins])) ** 2) * n_effective / degrees
            half_width = stdtrit(degrees, 0.975) * np.sqrt(variance)
            lower, upper = mean - half_width, mean + half_width
    columns = {
        "count": sums(None),
        "weight": total,
        "predicted": sums(shares * predicted) + is_empty,
        "observed": mean,
        "lower": lower,
        "upper": upper,
    }
    return pd.DataFrame({name: values[:n_bins] for name, values in columns.items()}).rename_axis("bin")


def wilson(share: np.ndarray, n: np.ndarray, z: float = Z_95) -> tuple[np.ndarray, np.ndarray]:
    """The Wilson interval of a share among `n` rows."""
    centre = (share * n + z**2 / 2) / (n + z**2)
    half_width = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return np.clip(centre - half_width, 0, 1), np.clip(centre + half_width, 0, 1)


def probability_edges(probabilities: np.ndarray, n_bins: int | None = None) -> np.ndarray:
    """As `equal_weight_edges`, for bins that resolve the whole range of the probabilities.

    Bins of equal rows would put all the high probabilities of a rare class in one, and bins of equal width all the
    low ones. These lie in between, and hold about ten rows at least unless `n_bins` is too many for that.
    """
    values = np.sort(probabilities)
    n_bins = n_bins or int(np.clip(len(values) // 40, 3, 10))
    gaps = np.diff(np.arcsin(np.sqrt(values.clip(0, 1))), prepend=np.nan)
    if np.count_nonzero(gaps[1:]) < n_bins:
        return np.asarray(np.unique(values)[:-1])
    widths = np.minimum(np.nan_to_num(gaps) / np.nansum(gaps), 0.1 / n_bins)
    reached = np.cumsum(0.5 / len(values) + widths)
    edges = np.unique(values[np.searchsorted(reached, reached[-1] * np.arange(1, n_bins) / n_bins)])
    return np.asarray(edges[edges < values[-1]])
