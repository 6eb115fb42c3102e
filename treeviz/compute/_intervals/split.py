"""Split conformal intervals: one width for all rows, from the errors on held-out rows."""

from treeviz.compute._intervals.calibration import calibration_set, conformal_rank, conformal_widening
from treeviz.compute._intervals.request import Bounds, Request


def split_conformal(request: Request) -> Bounds:
    calibration = calibration_set(request)
    rank = conformal_rank(len(calibration.truth), request.level)
    half_width = conformal_widening(calibration.predicted, calibration.predicted, calibration.truth, rank)
    predicted = request.predict()
    return Bounds(predicted=predicted, lower=predicted - half_width, upper=predicted + half_width, level=request.level)
