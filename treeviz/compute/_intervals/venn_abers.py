"""Venn–Abers bounds on a classifier's calibrated probability."""

import numpy as np

from treeviz._kernels.isotonic import fits_with_positive
from treeviz.compute._intervals.calibration import calibration_set
from treeviz.compute._intervals.request import Bounds, Request

_DIGITS = 12  # equal shares of votes must tie, whatever order they were summed in


def venn_abers(request: Request) -> Bounds:
    """For each class against the rest: the isotonic fit if the new row were negative, and if it were positive."""
    calibration = calibration_set(request)
    predicted = request.predict()
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for target in range(predicted.shape[1]):
        new_scores = np.round(predicted[:, target], _DIGITS)
        calibration_scores = np.round(calibration.predicted[calibration.usable, target], _DIGITS)
        scores, places, counts = np.unique(calibration_scores, return_inverse=True, return_counts=True)
        positives = np.bincount(places, calibration.truth[calibration.usable, target])
        upper[:, target] = fits_with_positive(counts, positives)[np.searchsorted(scores, new_scores)]
        # A negative row is a positive one of the other class, whose scores run the other way.
        mirrored = fits_with_positive(counts[::-1], (counts - positives)[::-1])
        lower[:, target] = 1 - mirrored[len(scores) - np.searchsorted(scores, new_scores, side="right")]
    return Bounds(predicted=predicted, lower=lower, upper=upper, level=None)
