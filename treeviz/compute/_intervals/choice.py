"""Chooses the method and the rows that calibrate, and refuses those that the model was fitted on."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._kernels import walk
from treeviz._models.predictor import Predictor
from treeviz.compute._common.bags import out_of_bag_obstacle, verified_bags
from treeviz.compute._common.study import Study
from treeviz.compute._common.training_rows import SeenRows
from treeviz.compute._intervals import alarms
from treeviz.compute._intervals.calibration import Bounds, Calibration, CalibrationError, Problem, Source
from treeviz.compute._intervals.classes import class_sets, observed_shares, venn_abers
from treeviz.compute._intervals.quantile import has_quantiles, own_quantiles
from treeviz.compute._intervals.regression import adaptive, has_spread, out_of_bag, split_conformal, spread_of_trees

_MIN_ROWS_FOR_ADAPTIVE = 200
_FOR_CLASSIFIERS = ("observed", "sets", "venn-abers")
_WHAT_TO_PASS = {
    Source.CALIBRATION: "calibration=(X, y), rows that the model was not fitted on",
    Source.TRAIN: "train=(X, y), the rows that a bagged forest was fitted on",
    Source.Y: "y, if the model was not fitted on X",
}


class Method(NamedTuple):
    compute: Callable[[Problem], Bounds]
    sources: tuple[Source, ...]  # the rows that it can calibrate on


METHODS = {
    "trees": Method(spread_of_trees, ()),
    "oob": Method(out_of_bag, (Source.TRAIN,)),
    "split": Method(split_conformal, (Source.CALIBRATION, Source.Y)),
    "adaptive": Method(adaptive, (Source.CALIBRATION, Source.Y)),
    "quantile": Method(own_quantiles, (Source.CALIBRATION,)),
    "observed": Method(observed_shares, tuple(Source)),
    "sets": Method(class_sets, tuple(Source)),
    "venn-abers": Method(venn_abers, (Source.CALIBRATION, Source.TRAIN)),
}


def default_method(predictor: Predictor, calibration: Calibration, lies_beyond: bool) -> str:
    """For a model without quantiles of its own."""
    if predictor.outputs.classes is not None:
        return "observed"
    if calibration.source is Source.TRAIN:
        return "oob"
    # The helper forests need enough rows, and know nothing of the errors beyond them.
    return "split" if lies_beyond or len(calibration.truth) < _MIN_ROWS_FOR_ADAPTIVE else "adaptive"


def check_method(name: str, predictor: Predictor) -> None:
    model, is_classifier = predictor.model_name, predictor.outputs.classes is not None
    if is_classifier and name not in ("trees", *_FOR_CLASSIFIERS):
        raise ValueError(
            f"method={name!r} is for regression, but this {model} is a classifier; pass 'observed' or 'sets'"
        )
    if not is_classifier and name in _FOR_CLASSIFIERS:
        raise ValueError(f"method={name!r} is for classifiers; for this {model} pass 'oob', 'split' or 'adaptive'")
    if name == "sets" and predictor.outputs.n_outputs > 1:
        raise ValueError(f"method='sets' is for one output, but this {model} has several; pass method='observed'")
    if name == "trees" and not has_spread(predictor):
        raise ValueError(
            f"this {model} is not a forest, so its trees' spread gives no interval; "
            "pass rows that it was not fitted on as calibration=(X, y)"
        )
    if name == "quantile" and not has_quantiles(predictor):
        raise ValueError(
            f"method='quantile' needs several quantiles, which this {model} does not predict; "
            "pass a model fitted with several, or a tuple of three models, (low, middle, high)"
        )


def choose_calibration(problem: Problem, method: str | None) -> Calibration | None:
    """The first of calibration=, train= and y that the method, the model and the rows allow, if any is needed."""
    allowed = tuple(Source) if method is None else METHODS[method].sources
    study, bagged, passed_over = problem.study, None, ""

    if Source.CALIBRATION in allowed and "calibration" in study.tables:
        middle = problem.held_out[len(problem.studies) // 2]
        if (seen := _seen_in_fitting(problem.held_out)) is None:
            return _checked_against_x(problem, _held_out(problem, Source.CALIBRATION, middle))
        bagged = _found_training_rows(problem, Source.CALIBRATION, middle.data, seen, allowed)
    elif Source.TRAIN in allowed and "train" in study.tables:
        obstacle = out_of_bag_obstacle(study.predictor)
        if obstacle is None or Source.Y not in allowed:
            bagged = _out_of_bag(problem, Source.TRAIN, study.tables["train"])
        else:
            passed_over = f"out-of-bag methods do not work here: {obstacle}"

    if bagged is not None:
        # A method that y cannot calibrate was asked for by name, and is not passed over.
        passed_over = _unlike_training_rows(problem, bagged) if Source.Y in allowed else ""
        if not passed_over:
            return bagged

    if study.data.y is not None and (Source.Y in allowed or Source.TRAIN in allowed):
        if (seen := _seen_in_fitting(problem.studies)) is not None:
            return _found_training_rows(problem, Source.Y, (study.whole or study).data, seen, allowed)
        if Source.Y in allowed:
            return _held_out(problem, Source.Y, study)

    if method in ("trees", "quantile"):  # these can do without
        return None
    raise _no_rows_error(problem, method, allowed, passed_over)


def _seen_in_fitting(studies: Sequence[Study]) -> SeenRows | None:
    """Whether any of the models saw the rows, which each has in its own columns."""
    study = studies[len(studies) // 2]
    if "train" in study.tables and alarms.are_same_rows((study.whole or study).data, study.tables["train"]):
        return SeenRows.TRAINING
    seen = next(filter(None, (each.seen_rows for each in studies)), None)
    return seen or (SeenRows.SOME_TRAINING if alarms.are_memorized(study) else None)


def _truth(problem: Problem, source: Source, data: Dataset) -> np.ndarray:
    assert data.y is not None
    return problem.study.predictor.outputs.truth(data.y, "y" if source is Source.Y else f"y of {source}")


def _held_out(problem: Problem, source: Source, study: Study) -> Calibration:
    truth, predicted = _truth(problem, source, study.data)[:, problem.columns], study.predictions[:, problem.columns]
    return Calibration(source=source, data=study.data, truth=truth, predicted=predicted, is_own=source is Source.Y)


def _out_of_bag(problem: Problem, source: Source, data: Dataset) -> Calibration:
    """`source` is the argument that holds the training rows."""
    study, predictor = problem.study, problem.study.predictor
    truth = _truth(problem, source, data)
    bags = verified_bags(
        predictor, data.table, truth, problem.study.runner, source, "pass held-out rows as calibration="
    )
    margins = walk.raw_output(predictor.require_trees("Out-of-bag rows").ensemble, bags.leaves, ~bags.in_bag)
    return Calibration(
        source=Source.TRAIN,
        data=data,
        truth=truth[:, problem.columns],
        predicted=predictor.outputs.to_response(margins)[:, problem.columns],
        bags=bags,
        is_own=alarms.are_same_rows((study.whole or study).data, data),
    )


def _found_training_rows(
    problem: Problem, source: Source, data: Dataset, seen: SeenRows, allowed: Collection[Source]
) -> Calibration:
    """A bagged forest's own training rows calibrate out of bag. Any others are refused."""
    is_bagged = len(problem.studies) == 1 and out_of_bag_obstacle(problem.study.predictor) is None
    if is_bagged and seen is SeenRows.TRAINING and Source.TRAIN in allowed:
        try:
            return _out_of_bag(problem, source, data)
        except ValueError as error:  # as when they are in another order
            raise CalibrationError(str(error)) from None
    advice = f"pass {_WHAT_TO_PASS[Source.CALIBRATION]}"
    if is_bagged:
        advice += ", or pass the whole training table as train=(X, y)"
        advice += "" if Source.TRAIN in allowed else " and leave out method="
    raise CalibrationError(
        f"{source} holds rows that the model was fitted on, so bounds calibrated on them would be too narrow; {advice}"
    )


def _checked_against_x(problem: Problem, known: Calibration) -> Calibration:
    """The leaves give away only the whole training table. Errors that are too good give away a part of it too."""
    if problem.study.data.y is None:
        return known
    own = _held_out(problem, Source.Y, problem.study)
    if alarms.has_far_smaller_errors(problem.study.predictor, known, own):
        ratio = np.abs(known.truth - known.predicted).mean() / np.abs(own.truth - own.predicted).mean()
        raise CalibrationError(
            f"the errors in calibration= are {ratio:.0%} of those in X, as on rows that the model was fitted on, so "
            "the bounds would be too narrow; pass held-out rows as calibration=, or leave it out"
        )
    return known


def _unlike_training_rows(problem: Problem, known: Calibration) -> str:
    """Why the errors out of bag say little about those in X, or nothing."""
    predictor, table = problem.study.predictor.require_trees("Out-of-bag rows"), problem.study.data.table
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
    problem: Problem, method: str | None, allowed: Collection[Source], passed_over: str
) -> CalibrationError:
    sources = [source for source in allowed if not (passed_over and source is Source.TRAIN)]
    calls = "; or ".join(_WHAT_TO_PASS[source] for source in sources)
    if passed_over:
        return CalibrationError(f"{passed_over}; pass {calls}")
    if method is not None:
        return CalibrationError(f"method={method!r} needs {calls}")
    whose = "" if has_spread(problem.study.predictor) else " of a forest"
    return CalibrationError(
        f"bounds must be calibrated on rows whose y is known; pass {calls}. "
        f"For the spread of the trees{whose}, which is not calibrated, pass method='trees'"
    )
