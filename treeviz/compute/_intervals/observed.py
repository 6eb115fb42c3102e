"""Bounds on the share of a class among the rows that the model scores alike."""

from statistics import NormalDist

import numpy as np

from treeviz.compute._intervals.coverage import wilson
from treeviz.compute._intervals.request import SCORE_DIGITS, Bounds, Request

_MIN_REACH = 5  # rows on each side of a score


def observed_shares(request: Request) -> Bounds:
    known, predicted = request.known, request.predict()
    z = NormalDist().inv_cdf((1 + request.level) / 2)
    scores, known_scores = np.round(predicted, SCORE_DIGITS), np.round(known.predicted, SCORE_DIGITS)
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for pool in request.pools:
        for target in range(predicted.shape[1]):
            rows, peers = (pool.rows, target), (pool.peers, target)
            share, highest = _upper_bound(known_scores[peers], known.truth[peers], scores[rows], z)
            # The class's lower bound is the upper one of the other classes, whose scores run the other way.
            other_share, lowest = 1 - _upper_bound(-known_scores[peers], 1 - known.truth[peers], -scores[rows], z)
            # At the extremes the two windows differ, and where they disagree the bounds hold the shares in both.
            lower[rows], upper[rows] = np.minimum(lowest, share), np.maximum(highest, other_share)
    return Bounds(predicted=predicted, lower=lower, upper=upper, level=request.level)


def _upper_bound(scores: np.ndarray, outcomes: np.ndarray, new_scores: np.ndarray, z: float) -> np.ndarray:
    """The share among the n^(2/3) rows that are nearest by rank, and its Wilson bound. Equal scores stay together.

    Toward the highest scores the window narrows, or its many lower rows would drag the bound below the truth.
    At the lowest scores it is moved up instead, which errs on the safe side.
    """
    distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    n_below, hits_below = np.r_[0, np.cumsum(counts)], np.r_[0, np.cumsum(np.bincount(places, outcomes))]
    first_equal, first_above = np.searchsorted(distinct, new_scores), np.searchsorted(distinct, new_scores, "right")
    rank = (n_below[first_equal] + n_below[first_above]) / 2

    reach = np.minimum(len(scores) ** (2 / 3) / 2, np.maximum(len(scores) - rank, _MIN_REACH))
    middle = np.maximum(rank, reach)
    ranks = n_below[:-1] + counts / 2
    start = np.searchsorted(ranks, middle - reach)
    end = np.searchsorted(ranks, middle + reach, "right")
    # A score that no calibration row has takes at least the next higher one, or else the highest.
    end = np.maximum(end, np.minimum(first_equal + 1, len(distinct)))
    start = np.minimum(start, end - 1)
    hits, n_rows = hits_below[end] - hits_below[start], n_below[end] - n_below[start]
    return np.array([hits / n_rows, wilson(hits, n_rows, z)[1]])
