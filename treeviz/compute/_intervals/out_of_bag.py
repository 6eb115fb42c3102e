"""Out-of-bag intervals: a quantile forest on the model's own leaves, calibrated on its training rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.quantiles import LeafMembers
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor
from treeviz.compute._common.runner import Runner, Task, mask_for
from treeviz.compute._intervals.calibration import (
    CalibrationSet,
    calibration_set,
    conformal_rank,
    conformal_widening,
    including,
)
from treeviz.compute._intervals.request import Bounds, Request

_QUANTILE_COST = 2  # in plain walks


def out_of_bag(request: Request) -> Bounds:
    calibration = calibration_set(request)
    forest = QuantileForest(request.main.predictor, calibration, request.columns, request.level, request.runner)
    return forest.bounds(request.main.data.table)


class QuantileForest:
    """Quantiles of y among the training rows that share a row's leaves, widened to hold the level out of bag."""

    def __init__(
        self, predictor: Predictor, calibration: CalibrationSet, columns: list[int], level: float, runner: Runner
    ) -> None:
        self._predictor = predictor.require_trees("Out-of-bag rows")
        self._columns, self._level, self._runner = columns, level, runner
        bags, usable = calibration.bags, calibration.usable
        assert bags is not None
        rank = conformal_rank(int(usable.sum()), level, "training rows that some tree did not see")
        n_nodes = len(self._predictor.ensemble.nodes)
        self._members = [LeafMembers.collect(bags.leaves, bags.in_bag, truth, n_nodes) for truth in calibration.truth.T]

        def make_task(rows: slice) -> Task:
            return partial(_quantiles, self._members, mask_for(bags.leaves, rows), ~bags.in_bag[:, rows], level)

        low, high = self._over_rows(len(usable), make_task)
        low, high = including(low, high, calibration.predicted)
        self._widening = conformal_widening(low[usable], high[usable], calibration.truth[usable], rank)

    def bounds(self, table: Table) -> Bounds:
        predictor = self._predictor
        matrix_of = predictor.matrix_by_rows(table)

        def make_task(rows: slice) -> Task:
            return partial(
                _predictions_and_quantiles,
                ensemble=predictor.ensemble,
                matrix=matrix_of(rows),
                outputs=predictor.outputs,
                columns=self._columns,
                members=self._members,
                level=self._level,
            )

        predicted, low, high = self._over_rows(len(table), make_task)
        low, high = including(low, high, predicted)
        lower, upper = including(low - self._widening, high + self._widening, predicted)
        return Bounds(predicted=predicted, lower=lower, upper=upper, level=self._level)

    def _over_rows(self, n_rows: int, make_task: Callable[[slice], Task]) -> np.ndarray:
        ensemble = self._predictor.ensemble
        chunks = self._runner.map_rows(
            n_rows,
            make_task,
            row_cost=_QUANTILE_COST * ensemble.row_cost,
            row_numbers=self._predictor.row_size + ensemble.n_trees // 2,
        )
        return np.concatenate([part for _, part in chunks], axis=1)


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
