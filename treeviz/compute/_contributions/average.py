"""Tells whether the base of contributions is a mean prediction, and may be called an average."""

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_rows
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Runner
from treeviz.compute._contributions.request import Request

_MAX_ROWS = 1000
_FALSE_ALARMS = 0.005  # how often rows like the training rows contradict a true average


def is_mean_prediction(request: Request, data: Dataset, base: np.ndarray) -> bool:
    """Whether the base is the mean prediction of the background, or else of the training rows. `data` is all of X."""
    predictor, outputs = request.predictor, request.predictor.outputs
    if data.offset is not None:
        return False
    if request.background is not None:
        return request.in_responses or outputs.link.is_identity
    # The trees know the training rows only as they were weighted or resampled in fitting.
    if predictor.prepared.is_rebalanced or not (outputs.link.is_identity and outputs.is_mean):
        return False
    counts_rows = _covers_count_rows(predictor) if isinstance(predictor, TreePredictor) else None
    return _agrees_with_rows(predictor, data, base) if counts_rows is None else counts_rows


def _covers_count_rows(predictor: TreePredictor) -> bool | None:
    """Whether the covers, by which the base averages the leaves, weigh all rows alike. None if they do not tell."""
    trees = [tree for tree in predictor.trees.trees if len(tree.left) > 1]
    if not trees:
        return None
    first, last = trees[0], trees[-1]
    if not np.isclose(first.cover[0], last.cover[0]):  # later trees saw a choice of rows, as under GOSS
        return False
    if first.n_rows is not None and not predictor.adapter.is_bagged:
        if np.allclose(first.cover / first.cover[0], first.n_rows / first.n_rows[0], atol=0):
            return True
        if predictor.prepared.n_members == 1:  # among several, the first may be bagged
            return False
    # A bootstrap's repeats, and covers that are stored without counts, look just like whole weights.
    return None if (first.cover % 1 == 0).all() else False


def _agrees_with_rows(predictor: Predictor, data: Dataset, base: np.ndarray) -> bool:
    """Whether a t-test allows that the rows' mean prediction is the base."""
    from scipy.special import stdtrit  # slow to import

    if len(data) == 1:
        return True
    predictions = Runner(1, progress=False).predict(predictor, data.take(sample_rows(len(data), _MAX_ROWS)))
    error = predictions.std(axis=0, ddof=1) / np.sqrt(len(predictions))
    allowed = stdtrit(len(predictions) - 1, 1 - _FALSE_ALARMS / 2) * error
    return bool((np.abs(predictions.mean(axis=0) - base) <= allowed + 1e-6 * np.abs(base)).all())
