"""A model's own quantiles as bounds, plain or conformalised (Romano, Patterson and Candès, 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.links import LinkKind
from treeviz._models.outputs import Target
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.quantities import Quantity
from treeviz.compute._common.loading import load
from treeviz.compute._common.runner import Runner
from treeviz.compute._intervals.calibration import conformal_rank, conformal_widening, including
from treeviz.compute._intervals.request import Bounds, Request
from treeviz.compute._intervals.support import is_comparable_with_y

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


def _alpha(target: Target) -> float | None:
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


def middle_target(predictor: Predictor) -> Target:
    """Of several quantiles, the one nearest to the median."""
    return min(predictor.outputs.targets, key=lambda target: abs((target.alpha or 0) - 0.5))


def own_quantiles(request: Request) -> Bounds:
    """The prediction is the chosen target's quantile, after sorting."""
    members = request.members
    if len(members) == 1:
        targets = sorted(request.main.predictor.outputs.targets, key=lambda target: target.alpha or 0)
        order = [target.column for target in targets]
        middle = order.index(request.columns[0])
    else:
        targets = [member.predictor.outputs.targets[0] for member in members]
        order, middle = [0, 1, 2], 1

    quantiles, unsorted = _predict(request.runner, [(member.predictor, member.data) for member in members], order)
    n_crossed = int((np.diff(unsorted, axis=1) < 0).any(axis=1).sum())
    lower, predicted, upper = quantiles[:, [0]], quantiles[:, [middle]], quantiles[:, [-1]]
    if request.source is None:
        low, high = _alpha(targets[0]), _alpha(targets[-1])
        # Some libraries store their quantiles in single precision.
        level = None if low is None or high is None else round(high - low, 6)
        return Bounds(predicted=predicted, lower=lower, upper=upper, level=level, n_crossed=n_crossed)

    truth = request.calibration_truth()
    rank = conformal_rank(len(truth), request.level)
    held_out = [
        (member.predictor, member.calibration_rows) for member in members if member.calibration_rows is not None
    ]
    held_out_quantiles, _ = _predict(request.runner, held_out, order)
    widening = conformal_widening(held_out_quantiles[:, [0]], held_out_quantiles[:, [-1]], truth, rank)
    lower, upper = including(lower - widening, upper + widening, predicted)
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
