"""Keeps bounds within the values that y can take, and refuses outputs that are not on y's scale."""

from dataclasses import replace

import numpy as np

from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._intervals.request import Bounds, Request
from treeviz.results.measure import Quantity, Unit

_VERY_LOW_LOG = -1e4  # its power is 0 in any usual base


def is_comparable_with_y(target: ModelTarget) -> bool:
    """A margin or an anomaly score may be on the scale of the user's y, and calibration is valid even if not."""
    return target.is_on_y_scale or target.quantity in (Quantity.MARGIN, Quantity.ANOMALY)


def scale_error(predictor: Predictor, target: ModelTarget) -> ValueError:
    quantity = target.quantity.replace("_", " ")
    return ValueError(
        f"an interval holds y, but the output of this {predictor.model_name} ({quantity}) is not on the scale of y; "
        "pass a model, or a target=, that predicts y itself"
    )


def within_support(request: Request, bounds: Bounds) -> Bounds:
    """Calibrated bounds, cut off where y cannot lie."""
    lowest, highest = np.array([_support(request, target) for target in request.targets]).T
    # Some objectives let y or the prediction stray outside, as a Tweedie model of power 0 does.
    seen = np.vstack([request.known.truth, bounds.predicted])
    lowest[seen.min(axis=0) < lowest] = -np.inf
    highest[seen.max(axis=0) > highest] = np.inf
    # Counts and prices are never negative, whatever the objective, and even where a prediction is.
    lowest = np.where(request.known.truth.min(axis=0) >= 0, np.maximum(lowest, 0), lowest)
    return replace(bounds, lower=bounds.lower.clip(lowest, highest), upper=bounds.upper.clip(lowest, highest))


def _support(request: Request, target: ModelTarget) -> tuple[float, float]:
    outputs = request.predictor.outputs
    lowest, highest = target.support
    if np.isinf(lowest) and outputs.link.unit is Unit.LOG:
        # The model was fitted to a log of y, such as log1p, so y lies above what its inverse tends to.
        lowest = outputs.to_response(np.full((1, outputs.n_margins), _VERY_LOW_LOG))[0, target.column]
    return lowest, highest
