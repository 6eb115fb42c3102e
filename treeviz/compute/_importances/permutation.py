"""Importance as the rise in loss when a feature is shuffled, on given rows, among like rows, or out of bag."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from treeviz._kernels import walk
from treeviz._models.outputs import LossKind, ModelTarget
from treeviz.compute._common.bags import out_of_bag_obstacle, verified_bags
from treeviz.compute._common.losses import DefaultLoss, default_loss, judged_targets, loss_truth
from treeviz.compute._common.scoring import Scorer
from treeviz.compute._common.study import Study
from treeviz.compute._importances.correlation import Subgroups
from treeviz.compute._importances.scores import Scores
from treeviz.compute._importances.shuffler import Shuffler
from treeviz.compute._importances.standard_errors import Rises
from treeviz.results.measure import Quantity
from treeviz.results.result import label_index

_ALPHA = 0.05


def can_use_out_of_bag(study: Study, scoring: Any) -> bool:
    """Whether X is a bagged forest's training rows in their order, and the scorer can judge some of its trees."""
    predictor, data = study.predictor, study.data
    if data.y is None or study.outputs.quantity is Quantity.ANOMALY or out_of_bag_obstacle(predictor) is not None:
        return False
    if (
        scoring is not None
        and Scorer(predictor, scoring, loss_truth(study.outputs, data), None, None, False).needs_model
    ):
        return False
    try:
        _out_of_bag(study, scoring, None)
    except ValueError:
        return False
    return True


def _out_of_bag(study: Study, scoring: Any, target: ModelTarget | None) -> np.ndarray:
    """(trees, rows): whether the tree did not see the row. The bags can be checked only against all of X."""
    whole, instead = study.whole or study, "use method='permutation' on held-out rows"
    bags = verified_bags(whole.predictor, whole.data.table, _truth(whole, scoring, target), whole.runner, "X", instead)
    return np.ascontiguousarray(~(bags.in_bag if study.positions is None else bags.in_bag[:, study.positions]))


def _truth(study: Study, scoring: Any, target: ModelTarget | None) -> np.ndarray:
    """y, or else the predictions before shuffling, for an output that nothing compares with y."""
    has_no_loss = judged_targets(study.outputs, target)[0].loss.kind is LossKind.NONE
    scores_y = scoring is not None and study.outputs.quantity is not Quantity.ANOMALY
    if study.data.y is None or (has_no_loss and not scores_y):
        return study.predictions
    return loss_truth(study.outputs, study.data)


def permutation_importance(
    study: Study,
    method: str,
    members: Mapping[Hashable, list[int]],
    orders: np.ndarray,
    scoring: Any,
    target: ModelTarget | None,
) -> Scores:
    """`members` are the features that are shuffled together, and `orders` is (repeats, rows)."""
    data, groups = study.data, list(members.values())
    counted, weights = walk.ALL_TREES, data.weights
    if method == "oob":
        counted = _out_of_bag(study, scoring, target)
        weights = counted.any(axis=0) * data.row_weights

    truth = _truth(study, scoring, target)
    loss: DefaultLoss | Scorer
    if scoring is None:
        loss = default_loss(study.outputs, truth, weights, target)
    else:
        loss = Scorer(study.predictor, scoring, truth, target, weights, data.offset is not None)
        if method == "oob" and loss.needs_model:
            raise ValueError(
                "method='oob' cannot use a function that takes the whole model; "
                "pass a scorer's name or make_scorer(...)"
            )

    shuffler = Shuffler(study, loss, counted)
    if method == "conditional":
        subgroups, rises = Subgroups(study.predictor, data.table), Rises.zeros(len(groups), len(orders))
        with study.runner.tracking(len(groups)) as advance:
            for position, group in enumerate(groups):
                rises.put([position], shuffler.rises([group], subgroups.restrict(orders, group)))
                advance(1)
    else:
        rises = shuffler.rises(groups, orders)
    if method == "oob":
        # Each row also trained the trees that judge its neighbours, so a chance pattern between two rows counts for
        # both. That doubles the variance of a useless feature's rise, and adds less to a useful one's.
        rises = rises._replace(se=np.sqrt(2) * rises.se, relative_se=np.sqrt(2) * rises.relative_se)
    return _scores(method, label_index(list(members)), shuffler, rises)


def _scores(method: str, index: pd.Index, shuffler: Shuffler, rises: Rises) -> Scores:
    from scipy.special import stdtrit  # Student's t quantile; slow to import

    numbers = np.arange(rises.repeats.shape[1])
    shuffles = pd.MultiIndex([[method], numbers], [np.zeros_like(numbers), numbers], names=["method", "repeat"])
    repeats = pd.DataFrame(rises.repeats + 0.0, index, shuffles)  # the sum turns -0.0 into 0.0
    values, degrees = repeats.mean(axis=1), np.minimum(rises.n_blocks - 1, 1e6)
    columns = {
        method: values,
        f"{method}_std": repeats.std(axis=1, ddof=0),
        f"{method}_se": pd.Series(rises.se, index),
        # The test is one-sided, with Bonferroni's correction.
        f"{method}_clear": values > stdtrit(degrees, 1 - _ALPHA / len(index)) * rises.se,
    }
    critical = stdtrit(degrees, 1 - _ALPHA / 2)
    margins = pd.DataFrame({method: critical * rises.se, f"{method}_relative": critical * rises.relative_se}, index)
    tables = {"margins": margins, "repeats": repeats}
    if isinstance(shuffler.loss, Scorer):
        return Scores(columns, tables, "scorer", -shuffler.baseline)
    return Scores(columns, tables, shuffler.loss.kind.value, shuffler.baseline)
