"""A model's own quantiles as bounds, plain or conformalised (Romano, Patterson and Candès, 2019)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.links import LinkKind
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.loading import load
from treeviz.compute._common.runner import Runner
from treeviz.compute._intervals.calibration import including
from treeviz.compute._intervals.request import Bounds, Request
from treeviz.compute._intervals.support import is_comparable_with_y
from treeviz.results.measure import Quantity

_PLACES = ("low", "middle", "high")


@dataclass(frozen=True)
class QuantileModels:
    """The models of the low, middle and high quantile, each with the rows in its own columns."""

    loaded: list[tuple[Predictor, Dataset]]


def load_models(model: Any, X: Any, **arguments: Any) -> tuple[Predictor | QuantileModels, Dataset]:
    """As `load`, but a tuple of three quantile models is taken too."""
    if not isinstance(model, tuple):
        return load(model, X, **arguments)
    if len(model) != len(_PLACES):
        raise ValueError(
            f"a tuple must hold three quantile models, (low, middle, high), but this has {len(model)}; "
            "to compare models in a plot, pass a dict"
        )
    loaded = [load(each, X, **arguments) for each in model]
    _check_tuple([predictor for predictor, _ in loaded])
    return QuantileModels(loaded), loaded[1][1]


def _check_tuple(predictors: Sequence[Predictor]) -> None:
    for place, predictor in zip(_PLACES, predictors, strict=True):
        outputs = predictor.outputs
        if outputs.classes is not None or outputs.n_outputs != 1 or not is_comparable_with_y(outputs.targets[0]):
            raise ValueError(
                f"each model in (low, middle, high) must predict one number on the scale of y, but the {place} one, "
                f"a {predictor.model_name}, does not; fit each with a quantile objective"
            )
    alphas = [alpha for each in predictors if (alpha := _alpha(each.outputs.targets[0])) is not None]
    if any(first >= second for first, second in pairwise(alphas)):
        listed = ", ".join(f"{alpha:g}" for alpha in alphas)
        raise ValueError(f"the models' quantiles are {listed}, but must rise; pass them as (low, middle, high)")


def _alpha(target: ModelTarget) -> float | None:
    return target.alpha if target.quantity is Quantity.QUANTILE else None


def has_quantiles(predictor: Predictor) -> bool:
    """Whether the model predicts several quantiles of one y."""
    return predictor.outputs.shares_y and predictor.outputs.quantity is Quantity.QUANTILE


def check_quantiles(predictor: Predictor) -> None:
    if not has_quantiles(predictor):
        raise ValueError(
            f"method='quantile' needs several quantiles, which this {predictor.model_name} does not predict; "
            "pass a model fitted with several, or a tuple of three models, (low, middle, high)"
        )


def middle_target(predictor: Predictor) -> ModelTarget:
    """Of several quantiles, the one nearest to the median."""
    return min(predictor.outputs.targets, key=lambda target: abs((target.alpha or 0) - 0.5))


def _sorted_targets(members: Sequence[tuple[Predictor, Dataset]]) -> list[ModelTarget]:
    if len(members) == 1:
        return sorted(members[0][0].outputs.targets, key=lambda target: target.alpha or 0)
    return [predictor.outputs.targets[0] for predictor, _ in members]


def own_levels(members: Sequence[tuple[Predictor, Dataset]]) -> list[float]:
    """The share between the outermost quantiles, the next two, and so on. Empty if the models do not store them."""
    alphas, levels = [_alpha(target) for target in _sorted_targets(members)], []
    for low, high in zip(alphas[: len(alphas) // 2], reversed(alphas), strict=False):
        if low is not None and high is not None:
            levels.append(round(high - low, 6))  # some libraries store their quantiles in single precision
    return levels


def own_quantiles(request: Request) -> Bounds:
    """The prediction is the chosen target's quantile, after sorting."""
    members, known = request.members, request.calibration
    targets = _sorted_targets(members)
    order = [target.column for target in targets] if len(members) == 1 else [0, 1, 2]
    middle = order.index(request.columns[0]) if len(members) == 1 else 1

    quantiles, unsorted = _predict(request.runner, members, order)
    n_crossed = int((np.diff(unsorted, axis=1) < 0).any(axis=1).sum())
    predicted = quantiles[:, [middle]]
    if known is None:
        levels = own_levels(members)
        low = next((pair for pair, level in enumerate(levels) if math.isclose(level, request.level)), 0)
        return Bounds(
            predicted=predicted,
            lower=quantiles[:, [low]],
            upper=quantiles[:, [-1 - low]],
            level=levels[low] if levels else None,
            quantiles=(targets[low].alpha or 0, targets[-1 - low].alpha or 0) if levels else None,
            n_crossed=n_crossed,
        )

    held_out = [(predictor, rows) for (predictor, _), rows in zip(members, known.datasets, strict=True)]
    held_out_quantiles, _ = _predict(request.runner, held_out, order)
    widening = request.widening(held_out_quantiles[:, [0]], held_out_quantiles[:, [-1]])
    lower, upper = including(quantiles[:, [0]] - widening, quantiles[:, [-1]] + widening, predicted)
    return Bounds(predicted=predicted, lower=lower, upper=upper, level=request.level, n_crossed=n_crossed)


def _predict(
    runner: Runner, models: Sequence[tuple[Predictor, Dataset]], order: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's quantiles, sorted, and numbers that are in the order in which the models gave them."""
    predictor, data = models[0]
    if len(models) == 1 and isinstance(predictor, TreePredictor) and predictor.outputs.link.kind is LinkKind.OTHER:
        # XGBoost sorts them itself, so only its margins show where they crossed.
        unsorted = runner.margins(predictor, data)
        quantiles = predictor.outputs.to_response(unsorted)
    else:
        quantiles = unsorted = np.hstack([runner.predict(predictor, data) for predictor, data in models])
    return np.sort(quantiles, axis=1), unsorted[:, order]
