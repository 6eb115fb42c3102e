"""Trend lines."""

import numpy as np

_BINS = 400
_POINTS = 120


def loess(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None, span: float = 0.4
) -> tuple[np.ndarray, np.ndarray]:
    """Local straight-line fits with tricube weights: points along x, and the fit of each column of y there.

    Each fit takes the nearest `span` of the total weight. Neighbours are first pooled into bins,
    so the cost is one sort however many rows there are.
    """
    weights = np.ones(len(x)) if weights is None else weights
    usable = np.isfinite(x) & (weights > 0)
    x, y, weights = x[usable], y[usable], weights[usable]
    distinct, places = np.unique(x, return_inverse=True)
    if len(distinct) > _BINS:
        places = places * _BINS // len(distinct)
    mass = np.bincount(places, weights)
    centres = np.bincount(places, weights * x) / mass
    means = np.column_stack([np.bincount(places, weights * column) / mass for column in y.T])
    if len(centres) < 4:
        return centres, means

    by_rank = np.interp(np.linspace(0, len(centres) - 1, _POINTS // 2), np.arange(len(centres)), centres)
    at = np.unique(np.r_[by_rank, np.linspace(distinct[0], distinct[-1], _POINTS // 2)])
    offsets = (centres - at[:, None]) / np.ptp(centres)
    order = np.argsort(np.abs(offsets), axis=1)
    n_near = np.clip((np.cumsum(mass[order], axis=1) < span * mass.sum()).sum(axis=1), 3, len(centres) - 1)
    every = np.arange(len(at))
    radius = np.abs(offsets[every, order[every, n_near]])[:, None]
    pull = mass * np.clip(1 - (np.abs(offsets) / radius) ** 3, 0, None) ** 3
    pull /= pull.sum(axis=1, keepdims=True)
    middle = (pull * offsets).sum(axis=1, keepdims=True)
    spread = (pull * (offsets - middle) ** 2).sum(axis=1, keepdims=True)
    slope_pull = pull * (offsets - middle) / np.where(spread > 1e-12 * radius**2, spread, np.inf)
    return at, (pull - middle * slope_pull) @ means


def polynomial(x: np.ndarray, y: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The least-squares polynomial, at a lower degree if x has too few distinct values."""
    usable = np.isfinite(x)
    x, y = x[usable], y[usable]
    degree = min(degree, len(np.unique(x)) - 1)
    if degree < 1:
        return x[:0], y[:0]
    at = np.linspace(x.min(), x.max(), _POINTS)
    # Where close values leave terms undecided, the fit falls back on the mean; `full` spares the warning.
    curve, _ = np.polynomial.Chebyshev.fit(x, y - y.mean(), degree, full=True)
    return at, y.mean() + curve(at)
