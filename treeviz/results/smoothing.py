"""Trend lines."""

import numpy as np

_BINS = 400
_POINTS = 120
_MIN_CENTRES = 4  # with fewer, the means themselves are the trend
# The rows are dense where a run of neighbours fits into a short stretch of x.
_MIN_IN_RUN = 5
_RUN_SHARE = 0.005  # of the rows
_STRETCH_SHARE = 0.1  # of the range of x, less its tails


def loess(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None, span: float = 0.4
) -> tuple[np.ndarray, np.ndarray]:
    """LOESS (Cleveland, 1979), linear with tricube weights: points along x, and the fit of each column of y there.

    Each fit takes the nearest `span` of the total weight. Neighbours are first pooled into bins,
    so the cost is one sort however many rows there are.
    """
    if weights is None:
        weights = np.ones(len(x))
    usable = np.isfinite(x) & (weights > 0)
    x, y, weights = x[usable], y[usable], weights[usable]
    _, exponent = np.frexp(np.abs(x).max(initial=0))
    x = np.ldexp(x, -exponent)  # Scaling by a power of two is exact, and keeps the sums from overflowing.
    distinct, bins = np.unique(x, return_inverse=True)
    if len(distinct) > _BINS:
        bins = bins * _BINS // len(distinct)
    bin_weights = np.bincount(bins, weights)
    centres = np.bincount(bins, weights * x) / bin_weights
    means = np.column_stack([np.bincount(bins, weights * column) / bin_weights for column in y.T])
    if len(centres) < _MIN_CENTRES:
        return np.ldexp(centres, exponent), means

    # Half of the points follow the rows, and half are evenly spaced.
    by_rank = np.interp(np.linspace(0, len(centres) - 1, _POINTS // 2), np.arange(len(centres)), centres)
    at = np.unique(np.r_[by_rank, np.linspace(distinct[0], distinct[-1], _POINTS // 2)])
    offsets = (centres - at[:, np.newaxis]) / np.ptp(centres)
    # A value so far off that its distance overflows gets no weight, and the stretch towards it no fit (NaN).
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ldexp(at, exponent), _smoother_matrix(offsets, bin_weights, span) @ means


def _smoother_matrix(offsets: np.ndarray, bin_weights: np.ndarray, span: float) -> np.ndarray:
    """(points, bins): each bin's share in the fit at each point, given how far it lies from that point."""
    distances = np.abs(offsets)
    nearest_first = np.argsort(distances, axis=1)
    n_near = (np.cumsum(bin_weights[nearest_first], axis=1) < span * bin_weights.sum()).sum(axis=1)
    n_near = np.clip(n_near, _MIN_CENTRES - 1, len(bin_weights) - 1)
    points = np.arange(len(offsets))
    radius = distances[points, nearest_first[points, n_near]][:, np.newaxis]

    kernel = bin_weights * np.clip(1 - (distances / radius) ** 3, 0, None) ** 3
    kernel /= kernel.sum(axis=1, keepdims=True)
    mean_offset = (kernel * offsets).sum(axis=1, keepdims=True)
    variance = (kernel * (offsets - mean_offset) ** 2).sum(axis=1, keepdims=True)
    variance[variance <= 1e-12 * radius**2] = np.inf  # a single bin has no slope
    slope = kernel * (offsets - mean_offset) / variance
    return np.asarray(kernel - mean_offset * slope)


def polynomial(
    x: np.ndarray, y: np.ndarray, degree: int, weights: np.ndarray, ends: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares polynomial between `ends`, at a lower degree if x has too few distinct values."""
    degree = min(degree, len(np.unique(x)) - 1)
    mean = np.average(y, weights=weights)
    at = np.linspace(*ends, _POINTS)
    if degree < 1:
        return at, np.full(len(at), mean)
    # Where close values leave terms undecided, the fit falls back on the mean; `full` spares the warning.
    curve, _ = np.polynomial.Chebyshev.fit(x, y - mean, degree, full=True, w=np.sqrt(weights))
    return at, mean + curve(at)


def dense_range(x: np.ndarray) -> tuple[float, float]:
    """The range of finite numbers, less the tails in which they thin out. NaN if there are none."""
    if not len(x):
        return np.nan, np.nan
    x = np.sort(x)
    run = max(_MIN_IN_RUN, round(_RUN_SHARE * len(x)))
    if len(x) < 4 * run:  # too few to tell a tail from the rest
        return float(x[0]), float(x[-1])
    starts, ends = x[: 1 - run], x[run - 1 :]
    lengths = ends - starts
    low, high = np.quantile(x, [0.05, 0.95])
    is_dense = lengths <= max(_STRETCH_SHARE * (high - low), 2 * np.median(lengths))
    return float(starts[is_dense][0]), float(ends[is_dense][-1])
