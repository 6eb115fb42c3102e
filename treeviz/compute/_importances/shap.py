"""Importance as the mean absolute SHAP value."""

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.readers.base import NotAdditiveError
from treeviz.compute._common.weighting import weighted_sample
from treeviz.compute._contributions.methods import explain_by_shap, require_shap
from treeviz.compute._contributions.request import Request as ContributionsRequest
from treeviz.compute._importances.request import Request, Scores


def has_shap(predictor: Predictor, data: Dataset) -> bool:
    if isinstance(predictor, TreePredictor):
        return True
    if not predictor.adapter.has_own_shap:
        return False
    try:
        predictor.adapter.own_shap(predictor.inputs(data.table.take(slice(1))), 1)
    except NotAdditiveError:
        return False
    return True


def check_shap(predictor: Predictor, data: Dataset | None) -> None:
    require_shap(predictor)
    if data is None:
        raise ValueError("method='shap' needs rows; pass X")


def mean_absolute_shap(request: Request) -> Scores:
    """On the scale on which the trees add up, where offsets change no feature's contribution."""
    data = request.data
    assert data is not None
    names, places = request.credit
    sample, weights = weighted_sample(data.row_weights, request.n_rows or len(data), request.seed)
    n_sampled = len(sample) if len(sample) < np.count_nonzero(data.row_weights) else None
    total = np.zeros(len(names))
    to_explain = ContributionsRequest(
        predictor=request.predictor,
        data=data.take(sample),
        targets=request.targets,
        credited=places,
        n_features=len(names),
        runner=request.runner,
    )
    for rows, values in explain_by_shap(to_explain).chunks:
        # Added row by row, so that the chunks' sizes, and with them n_jobs, leave no trace.
        sizes = np.abs(values).mean(axis=0) * weights[rows, None]
        total = np.cumsum(np.vstack([total, sizes]), axis=0)[-1]
    return Scores(values=pd.Series(total / weights.sum(), names), n_sampled=n_sampled)
