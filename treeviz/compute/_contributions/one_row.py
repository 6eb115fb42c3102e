"""What a waterfall shows of one row: one class, on a scale that moves with the probability that it names."""

from collections.abc import Hashable
from typing import Any

import numpy as np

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
    """`contributions_of` with a waterfall's defaults.

    Against a background they are in probabilities. Without one, a softmax sets the class against its strongest rival.
    """
    kind = predictor.outputs.link.kind
    if scale is None and versus is None and background is not None and kind in (LinkKind.LOGIT, LinkKind.SOFTMAX):
        scale = "response"
    if kind is LinkKind.SOFTMAX and versus is None:
        targets = predictor.outputs.targets
        ranking = np.argsort(-runner.predict(predictor, take_row(predictor, data, row))[0], kind="stable")
        if target is None:
            target = targets[ranking[0]].key
        if scale in (None, "ratio"):
            versus = next(targets[position].key for position in ranking if not targets[position].answers_to(target))
    options |= {"row": row, "background": background, "scale": scale, "target": target, "versus": versus}
    return one_class(contributions_of(predictor, data, runner, **options))


def one_class(result: Contributions, target: Hashable = None) -> Contributions:
    """Of one row's classes, `target` or else the predicted one. Under a softmax it is set against the best other."""
    targets = result._targets
    if targets[0].class_position is None or targets[0].n_outputs > 1:
        return result._select(target=target)
    # A calibrator can rank the classes otherwise than the margins do.
    scores = result.prediction if result._responses is None else result._responses[:, 0]
    ranking = np.argsort(-scores, kind="stable")
    chosen = max(target_positions(targets, target), key=lambda position: scores[position])
    versus = None
    if result._softmax_factor is not None and not result._asked_raw:
        versus = next((targets[position].key for position in ranking if position != chosen), None)
        if versus is None:
            _refuse_opposite_directions(result)
    return result._select(target=targets[chosen].key, versus=versus)


def _refuse_opposite_directions(result: Contributions) -> None:
    base = result._base
    assert result._responses is not None
    assert base.start_response is not None
    if (result.prediction[0] - base.start[0]) * (result._responses[0, 0] - base.start_response[0]) < 0:
        raise ValueError(
            f"this result holds only the margin of {result._targets[0].key!r}, which in this row moves against its "
            "probability; pass the model, or a result computed without target=, or scale='raw' to draw the margin"
        )
