"""A model's own quantiles as bounds, plain or conformalised (Romano, Patterson and Candès, 2019)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from treeviz._models.links import LinkKind
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.study import Study, load_study
from treeviz.compute._intervals.calibration import Bounds, Problem, including, is_comparable_with_y
from treeviz.results.measure import Note, Quantity

_PLACES = ("low", "middle", "high")


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileStudy(Study):
    """The study of the middle one of three quantile models. Each has the rows in its own columns."""

    members: Sequence[Study]  # low, middle and high


def load_models(arguments: Mapping[str, Any]) -> Study:
    """As `load_study`, but a tuple of three quantile models is taken too."""
    if arguments.get("method") == "trees":  # nothing calibrates it, so other tables need not be read
        arguments = {**arguments, "train": None, "calibration": None}
    if not isinstance(model := arguments["model"], tuple):
        return load_study(arguments)
    if len(model) != len(_PLACES):
        raise ValueError(
            f"a tuple must hold three quantile models, (low, middle, high), but this has {len(model)}; "
            "to compare models in a plot, pass a dict"
        )
    studies = [load_study({**arguments, "model": each}) for each in model]
    for place, study in zip(_PLACES, studies, strict=True):
        outputs = study.outputs
        if outputs.classes is not None or outputs.n_outputs != 1 or not is_comparable_with_y(outputs.targets[0]):
            raise ValueError(
                f"each model in (low, middle, high) must predict one number on the scale of y, but the {place} one, "
                f"a {study.predictor.model_name}, does not; fit each with a quantile objective"
            )
    alphas = [alpha for target in _sorted_targets(studies) if (alpha := _alpha(target)) is not None]
    if any(first >= second for first, second in pairwise(alphas)):
        listed = ", ".join(f"{alpha:g}" for alpha in alphas)
        raise ValueError(f"the models' quantiles are {listed}, but must rise; pass them as (low, middle, high)")
    middle = studies[1]
    return QuantileStudy(middle.predictor, middle.rows, middle.runner, middle.tables, middle.gap, members=studies)


def _alpha(target: ModelTarget) -> float | None:
    return target.alpha if target.quantity is Quantity.QUANTILE else None


def has_quantiles(predictor: Predictor) -> bool:
    """Whether the model predicts several quantiles of one y."""
    return predictor.outputs.shares_y and predictor.outputs.quantity is Quantity.QUANTILE


def middle_target(predictor: Predictor) -> ModelTarget:
    """Of several quantiles, the one nearest to the median."""
    return min(predictor.outputs.targets, key=lambda target: abs((target.alpha or 0) - 0.5))


def _sorted_targets(members: Sequence[Study]) -> list[ModelTarget]:
    if len(members) == 1:
        return sorted(members[0].outputs.targets, key=lambda target: target.alpha or 0)
    return [study.outputs.targets[0] for study in members]


def own_levels(members: Sequence[Study]) -> list[float]:
    """The share between the outermost quantiles, the next two, and so on. Empty if the models do not store them."""
    alphas, levels = [_alpha(target) for target in _sorted_targets(members)], []
    for low, high in zip(alphas[: len(alphas) // 2], reversed(alphas), strict=False):
        if low is not None and high is not None:
            levels.append(round(high - low, 6))  # some libraries store their quantiles in single precision
    return levels


def own_quantiles(problem: Problem) -> Bounds:
    """The prediction is the chosen target's quantile, after sorting."""
    members, known = problem.studies, problem.calibration
    targets = _sorted_targets(members)
    order = [target.column for target in targets] if len(members) == 1 else [0, 1, 2]
    middle = order.index(problem.columns[0]) if len(members) == 1 else 1

    quantiles, unsorted = _predict(members, order)
    n_crossed = int((np.diff(unsorted, axis=1) < 0).any(axis=1).sum())
    notes = [Note("intervals.note_crossed", {"count": n_crossed})] if n_crossed else []
    predicted = quantiles[:, [middle]]
    if known is None:
        levels = own_levels(members)
        low = next((pair for pair, level in enumerate(levels) if math.isclose(level, problem.level)), 0)
        columns = {"predicted": predicted, "lower": quantiles[:, [low]], "upper": quantiles[:, [-1 - low]]}
        alphas = (targets[low].alpha or 0, targets[-1 - low].alpha or 0) if levels else (np.nan, np.nan)
        return Bounds(columns, levels[low] if levels else None, alphas, notes)

    held_out_quantiles, _ = _predict(problem.held_out, order)
    widening = problem.widening(held_out_quantiles[:, [0]], held_out_quantiles[:, [-1]])
    lower, upper = including(quantiles[:, [0]] - widening, quantiles[:, [-1]] + widening, predicted)
    return Bounds({"predicted": predicted, "lower": lower, "upper": upper}, problem.level, notes=notes)


def _predict(members: Sequence[Study], order: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's quantiles, sorted, and numbers that are in the order in which the models gave them."""
    predictor = members[0].predictor
    if len(members) == 1 and isinstance(predictor, TreePredictor) and predictor.outputs.link.kind is LinkKind.OTHER:
        # XGBoost sorts them itself, so only its margins show where they crossed.
        unsorted = members[0].runner.margins(predictor, members[0].data)
        quantiles = predictor.outputs.to_response(unsorted)
    else:
        quantiles = unsorted = np.hstack([study.predictions for study in members])
    return np.sort(quantiles, axis=1), unsorted[:, order]
