"""What a waterfall shows of one row: one class, on a scale that moves with the probability that it names."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from treeviz._models.links import LinkKind
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.study import Study
from treeviz.compute._contributions.contributions import contributions
from treeviz.results.contributions import Contributions
from treeviz.results.measure import find_target


def explain_row(
    study: Study,
    *,
    row: int | None = None,
    scale: str | None = None,
    target: Hashable = None,
    versus: Hashable = None,
    **options: Any,
) -> Contributions:
    """`contributions` for a waterfall. Against a background, a classifier's default scale is the probability."""
    kind = study.outputs.link.kind
    if scale is None and versus is None and "background" in study.tables and kind in (LinkKind.LOGIT, LinkKind.SOFTMAX):
        scale = "response"
    options |= {"row": row, "scale": scale, "versus": versus}
    if kind is LinkKind.SOFTMAX and scale is None and versus is None:  # the choice of a rival needs every class
        study.outputs.choose(target)  # refuses an unknown one before the work
        return one_class(contributions(study, None, **options), target)
    if kind is LinkKind.SOFTMAX and scale == "response" and target is None:  # each class costs a pass over all trees
        probabilities = study.runner.predict(study.predictor, take_row(study.predictor, study.data, row))[0]
        target = study.outputs.targets[int(probabilities.argmax())].key
    return one_class(contributions(study, None, target=target, **options))


def one_class(result: Contributions, target: Hashable = None) -> Contributions:
    """Of one row's classes, `target` or else the predicted one. Under a softmax it is set against a rival."""
    targets, rows = result.targets, result.tables["rows"]
    if targets[0].class_position is None or targets[0].n_outputs > 1:
        return result.select(target=target)
    # A calibrator can rank the classes otherwise than the margins do.
    scores = rows["response"].to_numpy() if "response" in rows else result.prediction
    chosen = int(scores.argmax()) if target is None else find_target(targets, target)
    if "softmax_factor" not in result.baseline or result.settings.get("scale") == "raw":
        return result.select(target=targets[chosen].key)

    # The rival is the likeliest other class against which the odds move as the chosen class's probability does.
    # There always is one: a probability rises only by gaining on some class.
    rise = scores[chosen] - result.tables["baseline"]["response"].iloc[chosen]
    moves = result.values.sum(axis=(1, 2)) + np.asarray(rows.get("offset", 0))
    if len(targets) > 1:
        agrees = (moves[chosen] - moves) * rise >= 0
        rival = max((k for k in range(len(targets)) if k != chosen), key=lambda k: (agrees[k], scores[k]))
        return result.select(target=targets[chosen].key, versus=targets[rival].key)
    if moves[0] * rise < 0:
        raise ValueError(
            f"this result holds only the margin of {targets[0].key!r}, which in this row moves against its "
            "probability; pass the model, or a result computed without target=, or scale='raw' to draw the margin"
        )
    return result
