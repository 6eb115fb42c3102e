"""Chooses the rows that calibrate, and refuses those that the model was fitted on."""

from collections.abc import Collection, Mapping

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._kernels import walk
from treeviz.compute._common.bags import out_of_bag_obstacle, verified_bags
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.compute._intervals import alarms
from treeviz.compute._intervals.calibration import Calibration, CalibrationError, Source
from treeviz.compute._intervals.methods import METHODS
from treeviz.compute._intervals.request import Request
from treeviz.compute._intervals.spread import has_spread

_WHAT_TO_PASS = {
    Source.CALIBRATION: "calibration=(X, y), rows that the model was not fitted on",
    Source.TRAIN: "train=(X, y), the rows that a bagged forest was fitted on",
    Source.Y: "y, if the model was not fitted on X",
}


def choose_calibration(
    request: Request, method: str | None, given: Mapping[Source, list[Dataset]]
) -> Calibration | None:
    """The first of calibration=, train= and y that the method, the model and the rows allow.

    `given` has each table in the columns of each model. None is for a method that can do without.
    """
    allowed = tuple(Source) if method is None else METHODS[method].sources
    train, out_of_bag = given.get(Source.TRAIN), None
    passed_over = ""

    if Source.CALIBRATION in allowed and Source.CALIBRATION in given:
        rows = given[Source.CALIBRATION]
        seen = _seen_in_fitting(request, rows, train)
        if seen is None:
            return _checked_against_x(request, _held_out(request, Source.CALIBRATION, rows))
        out_of_bag = _found_training_rows(request, Source.CALIBRATION, rows, seen, allowed)
    elif Source.TRAIN in allowed and train is not None:
        obstacle = out_of_bag_obstacle(request.predictor)
        if obstacle is None or Source.Y not in allowed:
            out_of_bag = _out_of_bag(request, Source.TRAIN, train)
        else:
            passed_over = f"out-of-bag methods do not work here: {obstacle}"

    if out_of_bag is not None:
        # A method that y cannot calibrate was asked for by name, and is not passed over.
        passed_over = _unlike_training_rows(request, out_of_bag) if Source.Y in allowed else ""
        if not passed_over:
            return out_of_bag

    if request.data.y is not None and (Source.Y in allowed or Source.TRAIN in allowed):
        rows = [data for _, data in request.members]
        if (seen := _seen_in_fitting(request, rows, train)) is not None:
            return _found_training_rows(request, Source.Y, rows, seen, allowed)
        if Source.Y in allowed:
            return _held_out(request, Source.Y, rows)

    if method is not None and not METHODS[method].needs_source:
        return None
    raise _no_rows_error(request, method, allowed, passed_over)


def _seen_in_fitting(request: Request, rows: list[Dataset], train: list[Dataset] | None) -> SeenRows | None:
    if train is not None and alarms.are_same_rows(rows[0], train[0]):
        return SeenRows.TRAINING
    pairs = zip(request.members, rows, strict=True)
    findings = (detect_training_rows(predictor, data.table, request.runner) for (predictor, _), data in pairs)
    seen = next(filter(None, findings), None)
    if seen is None and alarms.are_memorized(request.predictor, rows[len(rows) // 2], request.runner):
        return SeenRows.SOME_TRAINING
    return seen


def _truth(request: Request, source: Source, data: Dataset) -> np.ndarray:
    assert data.y is not None
    return request.predictor.outputs.truth(data.y, "y" if source is Source.Y else f"y of {source}")


def _held_out(request: Request, source: Source, rows: list[Dataset]) -> Calibration:
    data = rows[len(rows) // 2]
    truth = _truth(request, source, data)[:, request.columns]
    predicted = request.predict(data)
    return Calibration(source=source, datasets=rows, truth=truth, predicted=predicted, is_own=source is Source.Y)


def _out_of_bag(request: Request, source: Source, rows: list[Dataset]) -> Calibration:
    """`source` is the argument that holds the training rows."""
    predictor, (data,) = request.predictor, rows
    truth = _truth(request, source, data)
    bags = verified_bags(predictor, data.table, truth, request.runner, source, "pass held-out rows as calibration=")
    margins = walk.raw_output(predictor.require_trees("Out-of-bag rows").ensemble, bags.leaves, ~bags.in_bag)
    return Calibration(
        source=Source.TRAIN,
        datasets=rows,
        truth=truth[:, request.columns],
        predicted=predictor.outputs.to_response(margins)[:, request.columns],
        bags=bags,
        is_own=alarms.are_same_rows(request.data, data),
    )


def _found_training_rows(
    request: Request, source: Source, rows: list[Dataset], seen: SeenRows, allowed: Collection[Source]
) -> Calibration:
    """A bagged forest's own training rows calibrate out of bag. Any others are refused."""
    is_bagged = len(rows) == 1 and out_of_bag_obstacle(request.predictor) is None
    if is_bagged and seen is SeenRows.TRAINING and Source.TRAIN in allowed:
        try:
            return _out_of_bag(request, source, rows)
        except ValueError as error:  # as when they are in another order
            raise CalibrationError(str(error)) from None
    advice = f"pass {_WHAT_TO_PASS[Source.CALIBRATION]}"
    if is_bagged:
        advice += ", or pass the whole training table as train=(X, y)"
        advice += "" if Source.TRAIN in allowed else " and leave out method="
    raise CalibrationError(
        f"{source} holds rows that the model was fitted on, so bounds calibrated on them would be too narrow; {advice}"
    )


def _checked_against_x(request: Request, known: Calibration) -> Calibration:
    """The leaves give away only the whole training table. Errors that are too good give away a part of it too."""
    data = request.data
    if data.y is None:
        return known
    own = _held_out(request, Source.Y, [data])
    if alarms.has_far_smaller_errors(request.predictor, known, own):
        ratio = np.abs(known.truth - known.predicted).mean() / np.abs(own.truth - own.predicted).mean()
        raise CalibrationError(
            f"the errors in calibration= are {ratio:.0%} of those in X, as on rows that the model was fitted on, so "
            "the bounds would be too narrow; pass held-out rows as calibration=, or leave it out"
        )
    return known


def _unlike_training_rows(request: Request, known: Calibration) -> str:
    """Why the errors out of bag say little about those in X, or nothing."""
    predictor, table = request.predictor.require_trees("Out-of-bag rows"), request.data.table
    if known.is_own or alarms.are_interleaved(known.data.table, table):
        return ""
    if (feature := alarms.feature_beyond(predictor, known.data.table, table)) is not None:
        cause = f"most rows of X lie beyond the training rows in {feature!r}"
    elif alarms.is_far_from_training_rows(predictor, known.data.table, table):
        cause = "X is farther from the training rows than these are from each other, as new groups or later days are"
    else:
        return ""
    by_name = "oob" if predictor.outputs.classes is None else "venn-abers"
    return f"{cause}, so out-of-bag bounds (method={by_name!r}) would be too narrow"


def _no_rows_error(
    request: Request, method: str | None, allowed: Collection[Source], passed_over: str
) -> CalibrationError:
    sources = [source for source in allowed if not (passed_over and source is Source.TRAIN)]
    calls = "; or ".join(_WHAT_TO_PASS[source] for source in sources)
    if passed_over:
        return CalibrationError(f"{passed_over}; pass {calls}")
    if method is not None:
        return CalibrationError(f"method={method!r} needs {calls}")
    whose = "" if has_spread(request.predictor) else " of a forest"
    return CalibrationError(
        f"bounds must be calibrated on rows whose y is known; pass {calls}. "
        f"For the spread of the trees{whose}, which is not calibrated, pass method='trees'"
    )
