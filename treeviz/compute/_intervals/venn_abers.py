"""Venn–Abers bounds on a classifier's calibrated probability."""

import numpy as np

from treeviz._kernels.isotonic import fits_with_positive
from treeviz.compute._intervals.request import SCORE_DIGITS, Bounds, Request


def venn_abers(request: Request) -> Bounds:
    """For each class against the rest: the isotonic fit if the new row were negative, and if it were positive."""
    known, predicted = request.known, request.predict()
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for pool in request.pools:
        for target in range(predicted.shape[1]):
            rows, peers = (pool.rows, target), (pool.peers, target)
            new_scores, known_scores = (
                np.round(predicted[rows], SCORE_DIGITS),
                np.round(known.predicted[peers], SCORE_DIGITS),
            )
            scores, places, counts = np.unique(known_scores, return_inverse=True, return_counts=True)
            positives = np.bincount(places, known.truth[peers])
            upper[rows] = fits_with_positive(counts, positives)[np.searchsorted(scores, new_scores)]
            # A negative row is a positive one of the other class, whose scores run the other way.
            mirrored = fits_with_positive(counts[::-1], (counts - positives)[::-1])
            lower[rows] = 1 - mirrored[len(scores) - np.searchsorted(scores, new_scores, side="right")]
    return Bounds(predicted=predicted, lower=lower, upper=upper, level=None)
