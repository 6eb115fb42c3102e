"""A classifier's methods: observed shares, Venn–Abers bounds and conformal class sets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np

from treeviz._kernels.isotonic import fits_with_positive
from treeviz.compute._intervals.calibration import Bounds, Problem, conformal_thresholds
from treeviz.results.binned import wilson
from treeviz.results.measure import Note

_MIN_REACH = 5  # rows on each side of a score
_SCORE_DIGITS = 12  # equal shares of votes must tie, whatever order they were summed in


def observed_shares(problem: Problem) -> Bounds:
    """Bounds on the share of a class among the rows that the model scores alike."""
    z = NormalDist().inv_cdf((1 + problem.level) / 2)
    return Bounds(_for_each_class(problem, partial(_observed_bounds, z=z)), problem.level)


def venn_abers(problem: Problem) -> Bounds:
    """Bounds on the calibrated probability (Vovk and Petej, 2014)."""
    return Bounds(_for_each_class(problem, _isotonic_bounds), level=None)


def _for_each_class(problem: Problem, bound: Callable[..., tuple[np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
    """Calls `bound(scores, outcomes, new_scores)` for each pool of rows, and each class against the rest."""
    known, predicted = problem.known, problem.predict()
    scores, known_scores = np.round(predicted, _SCORE_DIGITS), np.round(known.predicted, _SCORE_DIGITS)
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for pool in problem.pools:
        for target in range(predicted.shape[1]):
            rows, peers = (pool.rows, target), (pool.peers, target)
            lower[rows], upper[rows] = bound(known_scores[peers], known.truth[peers], scores[rows])
    return {"predicted": predicted, "lower": lower, "upper": upper}


def _observed_bounds(
    scores: np.ndarray, outcomes: np.ndarray, new_scores: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    share, highest = _upper_bound(scores, outcomes, new_scores, z)
    # The class's lower bound is the upper one of the other classes, whose scores run the other way.
    other_share, lowest = 1 - _upper_bound(-scores, 1 - outcomes, -new_scores, z)
    # At the extremes the two windows differ, and where they disagree the bounds hold the shares in both.
    return np.minimum(lowest, share), np.maximum(highest, other_share)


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
    return np.array([hits / n_rows, wilson(hits / n_rows, n_rows, z)[1]])


def _isotonic_bounds(scores: np.ndarray, outcomes: np.ndarray, new_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The isotonic fit if the new row were negative, and if it were positive."""
    distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    positives = np.bincount(places, outcomes)
    upper = fits_with_positive(counts, positives)[np.searchsorted(distinct, new_scores)]
    # A negative row is a positive one of the other class, whose scores run the other way.
    mirrored = fits_with_positive(counts[::-1], (counts - positives)[::-1])
    return 1 - mirrored[len(distinct) - np.searchsorted(distinct, new_scores, side="right")], upper


def class_sets(problem: Problem) -> Bounds:
    """A class is in a row's set unless it is less probable there than in nearly all the rows that belong to it."""
    known, predicted = problem.known, problem.predict()
    if not np.isin(known.truth, (0, 1)).all():
        raise ValueError("method='sets' needs each row's class, but y holds probabilities; pass method='observed'")
    scores, known_scores = -np.round(predicted, _SCORE_DIGITS), -np.round(known.predicted, _SCORE_DIGITS)
    if known.is_own:  # a forest's training rows are judged out of bag
        scores[known.usable] = known_scores[known.usable]
    thresholds = np.empty_like(predicted)
    for target, is_of_class in enumerate(known.truth.T == 1):
        pools = [replace(pool, peers=pool.peers[is_of_class[pool.peers]]) for pool in problem.pools]
        thresholds[:, target] = conformal_thresholds(known_scores[:, target], pools, problem.level, known.is_own)
    rare = [problem.targets[position].public() for position in np.flatnonzero(np.isinf(thresholds).any(axis=0))]
    notes = [Note("intervals.note_rare_classes", {"classes": rare})] if rare else []
    return Bounds({"predicted": predicted, "in_set": scores <= thresholds}, problem.level, notes=notes)
