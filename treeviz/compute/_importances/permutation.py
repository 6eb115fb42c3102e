"""Importance as the rise in loss when a feature is shuffled, on given rows or out of bag."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._kernels import walk
from treeviz._models.predictor import Predictor
from treeviz._models.quantities import LossKind, Quantity
from treeviz.compute._common.bags import verified_bags
from treeviz.compute._common.losses import DefaultLoss, default_loss, judged_targets, loss_truth
from treeviz.compute._importances.request import Request, Scores
from treeviz.compute._importances.scoring import Scorer
from treeviz.compute._importances.shuffler import Shuffler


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


def permutation_importance(request: Request) -> Scores:
    data = request.data
    assert data is not None
    loss = _choose_loss(request, data, _truth(request, data), data.weights)
    return _shuffle(request, data, loss, walk.ALL_TREES)


def out_of_bag_importance(request: Request) -> Scores:
    """Each training row is predicted by the trees that did not see it."""
    data = request.data
    assert data is not None
    truth = _truth(request, data)
    instead = "use method='permutation' on held-out rows"
    bags = verified_bags(request.predictor, data.table, truth, request.runner, "X", instead)
    loss = _choose_loss(request, data, truth, bags.has_tree * data.row_weights)
    if isinstance(loss, Scorer) and loss.needs_model:
        raise ValueError(
            "method='oob' cannot use a function that takes the whole model; pass a scorer's name or make_scorer(...)"
        )
    return _shuffle(request, data, loss, ~bags.in_bag)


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


def _shuffle(request: Request, data: Dataset, loss: DefaultLoss | Scorer, counted: np.ndarray) -> Scores:
    assert request.orders is not None
    members: dict[Hashable, list[int]] = {}
    for position, name in enumerate(request.predictor.features.names):
        members.setdefault(request.group_of.get(name, name), []).append(position)
    shuffler = Shuffler(request.predictor, data, request.runner, request.orders, counted)
    rises = shuffler.rises(list(members.values()), loss) + 0.0  # turns -0.0 into 0.0
    repeats = pd.DataFrame(rises, pd.Index(list(members), tupleize_cols=False)).rename_axis(columns="repeat")
    kind = loss.kind if isinstance(loss, DefaultLoss) else None
    return Scores(values=repeats.mean(axis=1), repeats=repeats, loss=kind)
