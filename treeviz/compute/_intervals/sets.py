"""Conformal class sets, calibrated within each class (Sadinle, Lei and Wasserman, 2019)."""

from dataclasses import replace

import numpy as np

from treeviz.compute._intervals.calibration import conformal_thresholds
from treeviz.compute._intervals.request import SCORE_DIGITS, Bounds, Request


def class_sets(request: Request) -> Bounds:
    """A class is in a row's set unless it is less probable there than in nearly all the rows that belong to it."""
    known, predicted = request.known, request.predict()
    if not np.isin(known.truth, (0, 1)).all():
        raise ValueError("method='sets' needs each row's class, but y holds probabilities; pass method='observed'")
    scores, known_scores = -np.round(predicted, SCORE_DIGITS), -np.round(known.predicted, SCORE_DIGITS)
    if known.is_own:  # a forest's training rows are judged out of bag
        scores[known.usable] = known_scores[known.usable]
    thresholds = np.empty_like(predicted)
    for target, is_of_class in enumerate(known.truth.T == 1):
        pools = [replace(pool, peers=pool.peers[is_of_class[pool.peers]]) for pool in request.pools]
        thresholds[:, target] = conformal_thresholds(known_scores[:, target], pools, request.level, known.is_own)
    is_rare = np.isinf(thresholds).any(axis=0)
    no_bounds = np.full_like(predicted, np.nan)
    return Bounds(
        predicted=predicted,
        lower=no_bounds,
        upper=no_bounds,
        level=request.level,
        in_set=scores <= thresholds,
        rare_targets=tuple(request.targets[position] for position in np.flatnonzero(is_rare)),
    )
