"""How good a model is: its scores, and observed against predicted values in bins."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import LossKind, ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.losses import default_loss, judged_targets, loss_truth
from treeviz.compute._common.scoring import Scorer
from treeviz.compute._report.bins import Bins, observed_in_bins
from treeviz.results.measure import Quantity

_MAX_CLASS_CURVES = 4


class Metric(Enum):
    R2 = auto()
    RMSE = auto()
    AUC = auto()
    MEAN_AUC = auto()  # of each class against the rest
    ACCURACY = auto()
    POISSON_DEVIANCE = auto()
    GAMMA_DEVIANCE = auto()
    TWEEDIE_DEVIANCE = auto()


@dataclass(frozen=True)
class OwnScorer:
    """The user's `scoring`. A function has no name."""

    name: str | None
    positive_class: ModelTarget | None = field(default=None, compare=False)  # of a scorer such as recall


ScoreName = Metric | LossKind | OwnScorer
_USUAL_SCORERS: dict[str, ScoreName] = {
    "r2": Metric.R2,
    "neg_root_mean_squared_error": Metric.RMSE,
    "roc_auc": Metric.AUC,
    "neg_brier_score": LossKind.BRIER,
}


@dataclass(frozen=True, kw_only=True)
class Quality:
    scores: dict[ScoreName, float]
    training_scores: dict[ScoreName, float]  # empty without training rows
    is_training_weighted: bool
    n_rows: int
    against_rest: ModelTarget | None  # the one of several classes that is judged
    n_levels: int  # the quantiles or expectiles that the loss is averaged over
    bins: list[Bins]  # empty where y cannot be set beside the prediction


def scores_of(
    predictor: Predictor, data: Dataset, predicted: np.ndarray, target: ModelTarget | None, scoring: Any
) -> dict[ScoreName, float]:
    """The user's scorer, then the usual scores for the model's objective. One that y leaves undefined is left out."""
    outputs = predictor.outputs
    truth = loss_truth(outputs, data)
    scores: dict[ScoreName, float] = {}
    if scoring is not None:
        scorer = Scorer(predictor, scoring, truth, target, data.weights, data.offset is not None)
        loss = scorer.of_model(data.table) if scorer.needs_model else scorer(predicted)
        is_negated = scorer.name is not None and scorer.name.startswith("neg_")
        scores[OwnScorer(scorer.name, scorer.positive_class)] = loss if is_negated else -loss

    own_loss = default_loss(outputs, truth, data.weights, target)
    first = own_loss.targets[0]
    if outputs.classes is not None:
        scores |= _class_scores(own_loss.targets, truth, predicted, data.row_weights)
    elif own_loss.kind is LossKind.SQUARED_ERROR:
        scores |= _regression_scores(first, truth[:, first.column], predicted[:, first.column], data.row_weights)
    if own_loss.kind is not LossKind.SQUARED_ERROR and first.quantity is not Quantity.SHARE:
        scores[own_loss.kind] = own_loss(predicted)
    if isinstance(scoring, str) and _USUAL_SCORERS.get(scoring) in scores:
        del scores[OwnScorer(scoring)]  # it would stand there twice
    return scores


def _regression_scores(
    target: ModelTarget, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> dict[ScoreName, float]:
    from sklearn.metrics import mean_tweedie_deviance  # slow to import

    scores: dict[ScoreName, float] = {}
    power = target.variance_power
    if power is not None:
        is_in_support = true.min() > 0 if power >= 2 else true.min() >= 0
        if is_in_support and predicted.min() > 0:
            name = {1.0: Metric.POISSON_DEVIANCE, 2.0: Metric.GAMMA_DEVIANCE}.get(power, Metric.TWEEDIE_DEVIANCE)
            scores[name] = float(mean_tweedie_deviance(true, predicted, sample_weight=weights, power=power))
    squared_error = float(np.average((true - predicted) ** 2, weights=weights))
    if np.ptp(true[weights > 0]) > 0:
        variance = np.average((true - np.average(true, weights=weights)) ** 2, weights=weights)
        scores[Metric.R2] = float(1 - squared_error / variance)
    scores[Metric.RMSE] = squared_error**0.5
    return scores


def _class_scores(
    targets: Sequence[ModelTarget], truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> dict[ScoreName, float]:
    from sklearn.metrics import roc_auc_score  # slow to import

    from treeviz.compute._common.replay import PROBABILITY_DIGITS

    if targets[0].quantity is Quantity.SHARE:  # there are no probabilities to rank rows by
        columns = [target.column for target in targets]
        is_right = (truth[:, columns] == predicted[:, columns]).all(axis=1)
        return {Metric.ACCURACY: float(np.average(is_right, weights=weights))}
    rounded = predicted.round(PROBABILITY_DIGITS)  # so that a forest's tied votes tie
    areas = [
        roc_auc_score(truth[:, target.column], rounded[:, target.column], sample_weight=weights)
        for target in targets
        if set(np.unique(truth[weights > 0, target.column])) == {0, 1}
    ]
    if not areas:
        return {}
    return {Metric.AUC if len(targets) <= 2 else Metric.MEAN_AUC: float(np.mean(areas))}


def bins_of(predictor: Predictor, data: Dataset, predicted: np.ndarray, targets: Sequence[ModelTarget]) -> list[Bins]:
    """One set of bins for each target that y can be set beside. Many classes are pooled into one."""
    comparable = [target for target in targets if _can_be_binned(target)]
    if not comparable:
        return []
    assert data.y is not None
    truth, weights = predictor.outputs.truth(data.y), data.row_weights
    if comparable[0].class_position is None or len(comparable) <= _MAX_CLASS_CURVES:
        return [
            observed_in_bins(each, truth[:, each.column], predicted[:, each.column], weights) for each in comparable
        ]
    columns = [target.column for target in comparable]
    pooled = truth[:, columns].ravel(), predicted[:, columns].ravel(), weights.repeat(len(columns))
    return [replace(observed_in_bins(comparable[0], *pooled), targets=comparable)]


def _can_be_binned(target: ModelTarget) -> bool:
    if target.loss.kind is LossKind.RANKING:
        return True
    has_observed_counterpart = target.quantity in (Quantity.VALUE, Quantity.PROBABILITY, Quantity.QUANTILE)
    return has_observed_counterpart and (target.is_on_y_scale or target.class_position is not None)


def has_loss(predictor: Predictor, target: ModelTarget | None) -> bool:
    """Whether anything compares the predictions with y."""
    outputs = predictor.outputs
    return outputs.has_response and judged_targets(outputs, target)[0].loss.kind is not LossKind.NONE
