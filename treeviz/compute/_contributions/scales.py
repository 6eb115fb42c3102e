"""The scale that contributions are given on, and where the base and a classifier's cut-off lie on it."""

from collections.abc import Hashable

import numpy as np

from treeviz import _checks as checks
from treeviz._models.links import LinkKind
from treeviz._models.outputs import ModelTarget, Outputs, target_margins
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._contributions.request import Request
from treeviz.compute._contributions.response_scale import mean_responses
from treeviz.compute._contributions.result import Base, Cutoff

_WIDEST_MARGIN = 50.0  # where a cut-off is looked for, in multiples of the margins' reach


def choose_scale(predictor: Predictor, asked: str | None, has_background: bool, versus: Hashable) -> str:
    """The result's scale: "response", "raw" or "ratio"."""
    checks.one_of("scale", asked, (None, "raw", "response", "ratio"))
    link, name = predictor.outputs.link, predictor.model_name
    is_softmax = link.kind is LinkKind.SOFTMAX
    if versus is not None:
        if not is_softmax:
            raise ValueError(f"versus= compares two classes under a softmax, which this {name} lacks; leave it out")
        if asked == "response":
            raise ValueError("versus= explains the odds between two classes; leave out either it or scale='response'")
        return asked or "raw"
    if asked == "ratio":
        if link.kind not in (LinkKind.LOG, LinkKind.LOGIT):
            fix = "pass versus= a class, for factors on the odds against it" if is_softmax else "leave scale out"
            raise ValueError(
                f"scale='ratio' needs a log or logit link, under which contributions multiply, but the trees of "
                f"this {name} add up on another scale; {fix}"
            )
        return "ratio"
    if link.is_identity:
        return "response"
    if asked != "response":
        return "raw"
    predictor.require_response("scale='response'", "leave scale out")
    if not (link.is_elementwise or is_softmax):
        raise ValueError(
            f"scale='response' needs a softmax, or each prediction to follow from one margin, but this {name} "
            "mixes its margins in another way; leave scale out for contributions to the margins"
        )
    if not has_background:
        raise ValueError(
            f"this {name} adds its trees up on the {link.unit} scale, so scale='response' needs "
            "rows to compare with; pass background=X, or any other reference rows"
        )
    return "response"


def find_base(request: Request, reference_margins: np.ndarray, is_average: bool) -> Base:
    """What the contributions start from, with and without the rows' offsets."""
    outputs, n_rows = request.predictor.outputs, len(request.data)
    columns = [target.column for target in request.targets]
    mean_margins = reference_margins.mean(axis=0)

    def shifted_by(shifts: np.ndarray) -> np.ndarray:
        """(targets, shifts)"""
        if request.in_responses:
            return mean_responses(outputs, reference_margins, shifts).T[columns]
        return target_margins(mean_margins + shifts, request.targets).T

    # An offset of 0 can shift the margins too: XGBoost then drops its intercept.
    start_shift = np.zeros((1, len(mean_margins)))
    if request.data.offset is not None:
        start_shift = request.predictor.adapter.margin_shift(start_shift)
    start = shifted_by(start_shift)[:, 0]
    start_response = None
    if outputs.has_response and not outputs.link.is_identity and not request.in_responses:
        start_response = outputs.to_response(mean_margins + start_shift)[0, columns]
    shifts = request.predictor.margin_shift(request.data)
    return Base(
        start=start,
        start_response=start_response,
        by_row=np.broadcast_to(start[:, None], (len(start), n_rows)) if shifts is None else shifted_by(shifts),
        has_offsets=shifts is not None,
        is_average=is_average,
    )


def find_cutoffs(request: Request) -> list[Cutoff] | None:
    """For each target, the cut-off of a binary classifier that has one of its own."""
    predictor, threshold = request.predictor, request.predictor.outputs.threshold
    if threshold is None:
        return None
    reach = float(predictor.ensemble.reach().max()) if isinstance(predictor, TreePredictor) else 1.0
    cutoffs = []
    for target in request.targets:
        probability = threshold if target.class_position == 1 else 1 - threshold
        position: float | None = probability
        if not (request.in_responses or predictor.outputs.link.is_identity):
            position = _margin_at(predictor.outputs, target, probability, _WIDEST_MARGIN * reach)
        cutoffs.append(Cutoff(probability=probability, position=position))
    return cutoffs


def _margin_at(outputs: Outputs, target: ModelTarget, probability: float, widest: float) -> float | None:
    """The margin, as the target sees it, at which its probability passes the given one. None if it never does."""
    from scipy.optimize import bisect  # slow to import

    def excess(margin: float) -> float:
        margins = np.full((1, outputs.n_margins), target.sign * margin)
        return float(outputs.to_response(margins)[0, target.column] - probability)

    if not outputs.link.is_elementwise or not excess(-widest) * excess(widest) < 0:
        return None
    return float(bisect(excess, -widest, widest))
