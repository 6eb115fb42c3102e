"""Notices a booster whose predictions are far from y on average, as they are when its offsets are left out."""

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_rows
from treeviz._models.links import LinkKind
from treeviz._models.predictor import Predictor
from treeviz._warning import warn
from treeviz.compute._common.runner import Runner

_FEWEST_ROWS = 10
_MOST_ROWS = 10_000
# A difference must be both beyond chance and large.
_STANDARD_ERRORS = 3.5
_LARGE_RATIO = 1.25  # under a log link
_FEW_TREES, _LARGE_RATIO_FOR_FEW_TREES = 10, 2.0  # so few may not have come far from their starting value
_LARGE_SHARE_OF_SPREAD = 0.5  # otherwise, of y's standard deviation


def warn_of_bias(predictor: Predictor, data: Dataset, n_jobs: int | None) -> None:
    outputs = predictor.outputs
    predicts_mean = outputs.classes is None and outputs.is_mean
    if data.y is None or len(data) < _FEWEST_ROWS or not predictor.prepared.takes_offset or not predicts_mean:
        return
    sample = data.take(sample_rows(len(data), _MOST_ROWS))
    assert sample.y is not None
    if not sample.row_weights.any():
        return
    weights = sample.row_weights / sample.row_weights.sum()
    truth = outputs.truth(sample.y)
    predicted = Runner(n_jobs, progress=False).predict(predictor, sample)
    ensemble = predictor.prepared.ensemble
    has_few_trees = ensemble is not None and ensemble.n_trees < _FEW_TREES
    large_ratio = _LARGE_RATIO_FOR_FEW_TREES if has_few_trees else _LARGE_RATIO
    for true, own in zip(truth.T, predicted.T, strict=True):
        if _is_biased(true, own, weights, outputs.link.kind is LinkKind.LOG, large_ratio):
            if data.offset is None:
                advice = "If it was fitted with base_margin, init_score or baseline, pass the same values as offset="
            else:
                advice = "Check that offset= is on the margin's scale, such as the log of the exposure"
            warn(
                f"this {predictor.model_name} predicts {weights @ own:.3g} on average, but the mean of y is "
                f"{weights @ true:.3g}. {advice}"
            )
            return


def _is_biased(
    true: np.ndarray, predicted: np.ndarray, weights: np.ndarray, is_log_link: bool, large_ratio: float
) -> bool:
    """The weights sum to 1."""
    mean_true, mean_predicted = weights @ true, weights @ predicted
    bias = mean_predicted - mean_true
    if not is_log_link:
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
