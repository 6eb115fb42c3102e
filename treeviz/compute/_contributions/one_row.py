"""What a waterfall shows of one row: one class, on a scale that moves with the probability that it names."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from treeviz._data.dataset import Dataset
from treeviz._models.links import LinkKind
from treeviz._models.predictor import Predictor
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.result import target_positions
from treeviz.compute._common.runner import Runner
from treeviz.compute._contributions.contributions import contributions_of
from treeviz.compute._contributions.result import Contributions


def explain_row(
    predictor: Predictor,
    data: Dataset,
    runner: Runner,
    *,
    row: int | None = None,
    background: Any = None,
    scale: str | None = None,
    target: Hashable = None,
    versus: Hashable = None,
    **options: Any,
) -> Contributions:
    """`contributions_of` for a waterfall. Against a background, a classifier's default scale is the probability."""
    kind = predictor.outputs.link.kind
    if scale is None and versus is None and background is not None and kind in (LinkKind.LOGIT, LinkKind.SOFTMAX):
        scale = "response"
    explain = partial(
        contributions_of, predictor, data, runner, row=row, background=background, scale=scale, versus=versus, **options
    )
    if kind is LinkKind.SOFTMAX and scale is None and versus is None:  # the choice of a rival needs every class
        predictor.outputs.choose(target)  # refuses an unknown one before the work
        return one_class(explain(), target)
    if kind is LinkKind.SOFTMAX and scale == "response" and target is None:  # each class costs a pass over all trees
        probabilities = runner.predict(predictor, take_row(predictor, data, row))[0]
        target = predictor.outputs.targets[int(probabilities.argmax())].key
    return one_class(explain(target=target))


def one_class(result: Contributions, target: Hashable = None) -> Contributions:
    """Of one row's classes, `target` or else the predicted one. Under a softmax it is set against a rival."""
    targets = result._targets
    if targets[0].class_position is None or targets[0].n_outputs > 1:
        return result._select(target=target)
    # A calibrator can rank the classes otherwise than the margins do.
    scores = result.prediction if result._responses is None else result._responses[:, 0]
    chosen = max(target_positions(targets, target), key=lambda position: scores[position])
    has_rival = result._softmax_factor is not None and not result._asked_raw
    return result._select(target=targets[chosen].key, versus=_rival(result, chosen) if has_rival else None)


def _rival(result: Contributions, chosen: int) -> Hashable:
    """The likeliest other class against which the odds move as the chosen class's probability does.

    There always is one: a probability rises only by gaining on some class. None if the result holds no other.
    """
    assert result._responses is not None
    assert result._base.start_response is not None
    targets, probabilities = result._targets, result._responses[:, 0]
    rise = probabilities[chosen] - result._base.start_response[chosen]
    moves = result.prediction - result._base.start
    if len(targets) > 1:
        agrees = (moves[chosen] - moves) * rise >= 0
        others = [position for position in range(len(targets)) if position != chosen]
        return targets[max(others, key=lambda position: (agrees[position], probabilities[position]))].key
    if moves[0] * rise < 0:
        raise ValueError(
            f"this result holds only the margin of {targets[0].key!r}, which in this row moves against its "
            "probability; pass the model, or a result computed without target=, or scale='raw' to draw the margin"
        )
    return None
