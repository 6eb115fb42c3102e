"""Importance as the rise in loss when a feature is shuffled, on given rows, among like rows, or out of bag."""

from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._kernels import walk
from treeviz._models.predictor import Predictor
from treeviz._models.quantities import LossKind
from treeviz.compute._common.bags import out_of_bag_obstacle, verified_bags
from treeviz.compute._common.losses import DefaultLoss, default_loss, judged_targets, loss_truth
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.scoring import Scorer
from treeviz.compute._importances.correlation import Subgroups
from treeviz.compute._importances.request import Request, Scores
from treeviz.compute._importances.result import Shuffles
from treeviz.compute._importances.shuffler import Shuffler
from treeviz.compute._importances.standard_errors import Rises
from treeviz.results.measure import Quantity

_ALPHA = 0.05


def can_permute(predictor: Predictor, data: Dataset | None) -> bool:
    if data is None or not predictor.outputs.has_response:
        return False
    return data.y is not None or predictor.outputs.quantity is Quantity.ANOMALY


def check_permutation(predictor: Predictor, data: Dataset | None) -> None:
    predictor.require_response("Permutation importance", "pass method='impurity' or 'shap'")
    if not can_permute(predictor, data):
        raise ValueError(
            f"permutation importance of this {predictor.model_name} needs rows and their true values; pass X and y"
        )


def can_use_out_of_bag(predictor: Predictor, data: Dataset, scoring: Any, runner: Runner) -> bool:
    """Whether these are a bagged forest's training rows in their order, and the scorer can judge some of its trees."""
    if data.y is None or predictor.outputs.quantity is Quantity.ANOMALY or out_of_bag_obstacle(predictor) is not None:
        return False
    truth = loss_truth(predictor.outputs, data)
    if scoring is not None and Scorer(predictor, scoring, truth, None, None, False).needs_model:
        return False
    try:
        verified_bags(predictor, data.table, truth, runner, "X", "")
    except ValueError:
        return False
    return True


def permutation_importance(request: Request, is_conditional: bool = False) -> Scores:
    assert request.data is not None
    data = request.data.take(request.shuffled_rows)
    loss = _choose_loss(request, data, _truth(request, data), data.weights)
    shuffler = Shuffler(request.predictor, data, request.runner, loss, walk.ALL_TREES)
    groups, orders = list(request.members.values()), request.orders
    assert orders is not None
    if not is_conditional:
        return _scores(request, shuffler, shuffler.rises(groups, orders))

    subgroups, rises = Subgroups(request.predictor, data.table), Rises.zeros(len(groups), len(orders))
    with request.runner.tracking(len(groups)) as advance:
        for position, group in enumerate(groups):
            rises.put([position], shuffler.rises([group], subgroups.restrict(orders, group)))
            advance(1)
    return _scores(request, shuffler, rises)


def out_of_bag_importance(request: Request) -> Scores:
    """Each training row is predicted by the trees that did not see it."""
    assert request.data is not None and request.orders is not None
    truth, rows = _truth(request, request.data), request.shuffled_rows
    instead = "use method='permutation' on held-out rows"
    counted = ~verified_bags(request.predictor, request.data.table, truth, request.runner, "X", instead).in_bag[:, rows]
    data = request.data.take(rows)
    loss = _choose_loss(request, data, truth[rows], counted.any(axis=0) * data.row_weights)
    if isinstance(loss, Scorer) and loss.needs_model:
        raise ValueError(
            "method='oob' cannot use a function that takes the whole model; pass a scorer's name or make_scorer(...)"
        )
    shuffler = Shuffler(request.predictor, data, request.runner, loss, np.ascontiguousarray(counted))
    rises = shuffler.rises(list(request.members.values()), request.orders)
    # Each row also trained the trees that judge its neighbours, so a chance pattern between two rows counts for both.
    # That doubles the variance of a useless feature's rise, and adds less to a useful one's.
    return _scores(
        request, shuffler, rises._replace(se=np.sqrt(2) * rises.se, relative_se=np.sqrt(2) * rises.relative_se)
    )


def _truth(request: Request, data: Dataset) -> np.ndarray:
    """y, or else the predictions before shuffling, for an output that nothing compares with y."""
    outputs = request.predictor.outputs
    has_no_loss = judged_targets(outputs, request.target)[0].loss.kind is LossKind.NONE
    scores_y = request.scoring is not None and outputs.quantity is not Quantity.ANOMALY
    if data.y is None or (has_no_loss and not scores_y):
        return request.runner.predict(request.predictor, data)
    return loss_truth(outputs, data)


def _choose_loss(
    request: Request, data: Dataset, truth: np.ndarray, weights: np.ndarray | None
) -> DefaultLoss | Scorer:
    if request.scoring is None:
        return default_loss(request.predictor.outputs, truth, weights, request.target)
    return Scorer(request.predictor, request.scoring, truth, request.target, weights, data.offset is not None)


def _scores(request: Request, shuffler: Shuffler, rises: Rises) -> Scores:
    from scipy.special import stdtrit  # slow to import

    index = pd.Index(list(request.members), tupleize_cols=False)
    repeats = pd.DataFrame(rises.repeats + 0.0, index).rename_axis(columns="repeat")  # the sum turns -0.0 into 0.0
    values, degrees = repeats.mean(axis=1), np.minimum(rises.n_blocks - 1, 1e6)
    reach = stdtrit(degrees, 1 - _ALPHA / 2)
    loss = shuffler.loss
    shuffles = Shuffles(
        baseline=shuffler.baseline if isinstance(loss, DefaultLoss) else -shuffler.baseline,
        margin=pd.Series(reach * rises.se, index),
        relative_margin=pd.Series(reach * rises.relative_se, index),
    )
    return Scores(
        values=values,
        repeats=repeats,
        se=pd.Series(rises.se, index),
        is_clear=values > stdtrit(degrees, 1 - _ALPHA / len(index)) * rises.se,  # one-sided, with Bonferroni's rule
        shuffles=shuffles,
        loss=loss.kind if isinstance(loss, DefaultLoss) else None,
    )
