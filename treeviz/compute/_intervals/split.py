"""Split conformal intervals: one width for all rows, from the errors on held-out rows."""

from treeviz.compute._intervals.request import Bounds, Request


def split_conformal(request: Request) -> Bounds:
    half_width = request.widening(request.known.predicted, request.known.predicted)
    predicted = request.predict()
    return Bounds(predicted=predicted, lower=predicted - half_width, upper=predicted + half_width, level=request.level)
