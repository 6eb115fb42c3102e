"""Out-of-bag intervals: a quantile forest on the model's own leaves, calibrated on its training rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.quantiles import LeafMembers
from treeviz._models.outputs import Outputs
from treeviz.compute._common.runner import Task, mask_for
from treeviz.compute._intervals.calibration import including
from treeviz.compute._intervals.request import Bounds, Request

_QUANTILE_COST = 2  # in plain walks


def out_of_bag(request: Request) -> Bounds:
    """Quantiles of y among the training rows that share a row's leaves, widened to hold the level out of bag."""
    predictor, known, level = request.predictor.require_trees("Out-of-bag rows"), request.known, request.level
    ensemble, bags = predictor.ensemble, known.bags
    assert bags is not None
    members = [LeafMembers.collect(bags.leaves, bags.in_bag, truth, len(ensemble.nodes)) for truth in known.truth.T]
    matrix_of = predictor.matrix_by_rows(request.data.table)

    def of_training_rows(rows: slice) -> Task:
        return partial(_quantiles, members, mask_for(bags.leaves, rows), ~bags.in_bag[:, rows], level)

    def of_x(rows: slice) -> Task:
        return partial(
            _predictions_and_quantiles,
            ensemble=ensemble,
            matrix=matrix_of(rows),
            outputs=predictor.outputs,
            columns=request.columns,
            members=members,
            level=level,
        )

    def over_rows(n_rows: int, make_task: Callable[[slice], Task]) -> np.ndarray:
        row_cost, row_numbers = _QUANTILE_COST * ensemble.row_cost, predictor.row_size + ensemble.n_trees // 2
        chunks = request.runner.map_rows(n_rows, make_task, row_cost=row_cost, row_numbers=row_numbers)
        return np.concatenate([part for _, part in chunks], axis=1)

    known_low, known_high = over_rows(len(known.truth), of_training_rows)
    known_low, known_high = including(known_low, known_high, known.predicted)
    widening = request.widening(known_low, known_high)
    predicted, low, high = over_rows(len(request.data), of_x)
    low, high = including(low, high, predicted)
    if known.is_own:  # or else each row's own y would be among its neighbours'
        low[known.usable], high[known.usable] = known_low[known.usable], known_high[known.usable]
    lower, upper = including(low - widening, high + widening, predicted)
    return Bounds(predicted=predicted, lower=lower, upper=upper, level=level)


def _quantiles(members: list[LeafMembers], leaves: np.ndarray, counted: np.ndarray, level: float) -> np.ndarray:
    """(2, rows, targets). NaN where no training row shares a leaf."""
    return np.stack([each.quantiles(leaves, counted, (1 - level, level)).T for each in members], axis=-1)


def _predictions_and_quantiles(
    *,
    ensemble: Ensemble,
    matrix: np.ndarray,
    outputs: Outputs,
    columns: list[int],
    members: list[LeafMembers],
    level: float,
) -> np.ndarray:
    """(3, rows, targets), from one walk through the trees."""
    leaves = walk.leaves(ensemble, matrix)
    predicted = outputs.to_response(walk.raw_output(ensemble, leaves))[:, columns]
    return np.concatenate([predicted[None], _quantiles(members, leaves, walk.ALL_TREES, level)])
