"""Percentiles of the predictions of a forest's single trees. They are not calibrated."""

from functools import partial

import numpy as np

from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Task
from treeviz.compute._intervals.request import Bounds, Request


def has_spread(predictor: Predictor) -> bool:
    """Whether the model is a mean of several trees, each of which predicts by itself."""
    if not isinstance(predictor, TreePredictor):
        return False
    return predictor.trees.averaged and predictor.ensemble.with_outputs([0]).n_trees > 1


def check_spread(predictor: Predictor) -> None:
    if not has_spread(predictor):
        raise ValueError(
            f"this {predictor.model_name} is not a forest, so its trees' spread gives no interval; "
            "pass rows that it was not fitted on as calibration=(X, y)"
        )


def spread_of_trees(request: Request) -> Bounds:
    predictor, data = request.predictor.require_trees("The trees' spread"), request.data
    ensemble = predictor.ensemble
    by_output = ensemble.with_trees(np.argsort(ensemble.outputs, kind="stable"))
    shift, matrix_of = predictor.margin_shift(data), predictor.matrix_by_rows(data.table)

    def make_task(rows: slice) -> Task:
        matrix = matrix_of(rows)
        own_shift = 0.0 if shift is None else shift[rows]
        return partial(_percentiles, by_output, matrix, own_shift, predictor.outputs, request.columns, request.level)

    row_numbers = predictor.row_size + 3 * ensemble.n_trees * ensemble.values.shape[1]
    chunks = request.runner.map_rows(len(data), make_task, row_cost=2 * ensemble.row_cost, row_numbers=row_numbers)
    lower, upper = np.concatenate([part for _, part in chunks], axis=1)
    return Bounds(predicted=request.predict(), lower=lower, upper=upper, level=request.level)


def _percentiles(
    ensemble: Ensemble,
    matrix: np.ndarray,
    shift: np.ndarray | float,
    outputs: Outputs,
    columns: list[int],
    level: float,
) -> np.ndarray:
    """(2, rows, targets), from an ensemble whose trees are sorted by output."""
    values = ensemble.values[walk.leaves(ensemble, matrix)]
    if values.shape[2] != ensemble.n_outputs:  # one tree per output stands for one member of the forest
        values = values.reshape(ensemble.n_outputs, -1, len(matrix)).transpose(1, 2, 0)
    margins = ensemble.base + shift + ensemble.scale_of_one(len(values)) * values
    predictions = outputs.to_response(margins)[..., columns]
    return np.quantile(predictions, [(1 - level) / 2, (1 + level) / 2], axis=0)
