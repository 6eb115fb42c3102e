"""Notices predictions that are far from y on average, through drift, fit weights or offsets that are left out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_rows
from treeviz._models.links import LinkKind
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.results.measure import Quantity

_MIN_ROWS = 10
_MAX_ROWS = 10_000
# A difference must be both beyond chance and large.
_STANDARD_ERRORS = 3.5
_LARGE_RATIO = 1.25  # of probabilities, or under a log link
_FEW_TREES, _LARGE_RATIO_FOR_FEW_TREES = 10, 2.0  # so few may not have come far from their starting value
_LARGE_SHARE_OF_SPREAD = 0.5  # otherwise, of y's standard deviation


@dataclass(frozen=True)
class MeanGap:
    """A mean prediction that is far from the mean of y, which pictures state."""

    target: ModelTarget
    predicted: float
    observed: float


def check_mean(predictor: Predictor, data: Dataset, predict: Callable[[np.ndarray], np.ndarray]) -> MeanGap | None:
    """The gap between the mean prediction and the mean y, if it is large. Forgotten offsets are an error.

    `predict` gives the predictions for the rows at some positions.
    """
    gap = _find_gap(predictor, data, predict)
    argument = predictor.adapter.fitted_offset
    if gap is not None and data.offset is None and argument is not None:
        raise ValueError(
            f"this {predictor.model_name} was fitted with {argument}, which it does not keep, and without that it "
            f"predicts {gap.predicted:.3g} on average where the mean of y is {gap.observed:.3g}; "
            f"pass these rows' {argument} as offset="
        )
    return gap


def _find_gap(predictor: Predictor, data: Dataset, predict: Callable[[np.ndarray], np.ndarray]) -> MeanGap | None:
    outputs = predictor.outputs
    predicts_mean = outputs.is_mean and outputs.has_response and outputs.quantity is not Quantity.SHARE
    is_quick = isinstance(predictor, TreePredictor) or predictor.prepared.takes_offset
    if data.y is None or len(data) < _MIN_ROWS or not is_quick or not predicts_mean:
        return None
    rows = sample_rows(len(data), _MAX_ROWS)
    sample = data.take(rows)
    assert sample.y is not None
    if not sample.row_weights.any():
        return None
    weights = sample.row_weights / sample.row_weights.sum()
    truth = outputs.truth(sample.y)
    predicted = predict(rows)
    ensemble = predictor.prepared.ensemble
    has_few_trees = ensemble is not None and ensemble.n_trees < _FEW_TREES
    large_ratio = _LARGE_RATIO_FOR_FEW_TREES if has_few_trees else _LARGE_RATIO
    by_ratio = outputs.classes is not None or outputs.link.kind is LinkKind.LOG
    for target in outputs.targets:
        if _is_biased(truth[:, target.column], predicted[:, target.column], weights, by_ratio, large_ratio):
            shown = outputs.targets[1] if outputs.is_binary else target  # the class that pictures show
            return MeanGap(shown, float(weights @ predicted[:, shown.column]), float(weights @ truth[:, shown.column]))
    return None


def _is_biased(
    true: np.ndarray, predicted: np.ndarray, weights: np.ndarray, by_ratio: bool, large_ratio: float
) -> bool:
    """The weights sum to 1."""
    mean_true, mean_predicted = weights @ true, weights @ predicted
    bias = mean_predicted - mean_true
    if not by_ratio:
        spread = np.sqrt(weights @ (true - mean_true) ** 2)
        is_large = spread > 0 and abs(bias) > _LARGE_SHARE_OF_SPREAD * spread
        standard_error = np.linalg.norm(weights * (predicted - bias - true))
    elif mean_true > 0 and mean_predicted > 0:
        ratio = mean_predicted / mean_true
        is_large = not 1 / large_ratio < ratio < large_ratio
        # The variance of counts grows with their mean, so rows that happen to hold few events understate it.
        standard_error = np.linalg.norm(weights * (predicted / ratio - true)) * np.sqrt(max(ratio, 1))
    else:
        return False
    return bool(is_large and abs(bias) > _STANDARD_ERRORS * standard_error)
