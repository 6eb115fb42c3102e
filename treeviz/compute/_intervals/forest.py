"""Bounds from a forest's own trees: a quantile forest calibrated out of bag, and the trees' plain spread."""

from collections.abc import Callable
from functools import partial

import numpy as np

from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.quantiles import LeafMembers
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Task, mask_for
from treeviz.compute._intervals.calibration import (
    Bounds,
    Problem,
    including,
)

_QUANTILE_COST = 2  # in plain walks


def out_of_bag(problem: Problem) -> Bounds:
    """Quantiles of y among the training rows that share a row's leaves, widened to hold the level out of bag."""
    predictor, known, level = problem.study.predictor.require_trees("Out-of-bag rows"), problem.known, problem.level
    ensemble, bags, columns = predictor.ensemble, known.bags, problem.columns
    assert bags is not None
    members = [LeafMembers.collect(bags.leaves, bags.in_bag, truth, len(ensemble.nodes)) for truth in known.truth.T]
    matrix_of = predictor.matrix_by_rows(problem.study.data.table)

    def of_training_rows(rows: slice) -> Task:
        return partial(_quantiles, members, mask_for(bags.leaves, rows), ~bags.in_bag[:, rows], level)

    def of_x(rows: slice) -> Task:
        return partial(
            _predictions_and_quantiles, ensemble, matrix_of(rows), predictor.outputs, columns, members, level
        )

    def over_rows(n_rows: int, make_task: Callable[[slice], Task]) -> np.ndarray:
        row_cost, row_numbers = _QUANTILE_COST * ensemble.row_cost, predictor.row_size + ensemble.n_trees // 2
        chunks = problem.study.runner.map_rows(n_rows, make_task, row_cost=row_cost, row_numbers=row_numbers)
        return np.concatenate([part for _, part in chunks], axis=1)

    known_low, known_high = over_rows(len(known.truth), of_training_rows)
    known_low, known_high = including(known_low, known_high, known.predicted)
    widening = problem.widening(known_low, known_high)
    predicted, low, high = over_rows(len(problem.study.data), of_x)
    low, high = including(low, high, predicted)
    if known.is_own:  # or else each row's own y would be among its neighbours'
        low[known.usable], high[known.usable] = known_low[known.usable], known_high[known.usable]
    lower, upper = including(low - widening, high + widening, predicted)
    return Bounds({"predicted": predicted, "lower": lower, "upper": upper}, level)


def _quantiles(members: list[LeafMembers], leaves: np.ndarray, counted: np.ndarray, level: float) -> np.ndarray:
    """(2, rows, targets). NaN where no training row shares a leaf."""
    return np.stack([each.quantiles(leaves, counted, (1 - level, level)).T for each in members], axis=-1)


def _predictions_and_quantiles(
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


def has_spread(predictor: Predictor) -> bool:
    """Whether the model is a mean of several trees, each of which predicts by itself."""
    if not isinstance(predictor, TreePredictor):
        return False
    return predictor.trees.averaged and predictor.ensemble.with_outputs([0]).n_trees > 1


def spread_of_trees(problem: Problem) -> Bounds:
    """Percentiles of the single trees' predictions. They are not calibrated."""
    predictor, data = problem.study.predictor.require_trees("The trees' spread"), problem.study.data
    ensemble = predictor.ensemble
    by_output = ensemble.with_trees(np.argsort(ensemble.outputs, kind="stable"))
    shift, matrix_of = predictor.margin_shift(data), predictor.matrix_by_rows(data.table)

    def make_task(rows: slice) -> Task:
        matrix = matrix_of(rows)
        own_shift = 0.0 if shift is None else shift[rows]
        return partial(_percentiles, by_output, matrix, own_shift, predictor.outputs, problem.columns, problem.level)

    row_numbers = predictor.row_size + 3 * ensemble.n_trees * ensemble.values.shape[1]
    chunks = problem.study.runner.map_rows(
        len(data), make_task, row_cost=2 * ensemble.row_cost, row_numbers=row_numbers
    )
    lower, upper = np.concatenate([part for _, part in chunks], axis=1)
    return Bounds({"predicted": problem.predict(), "lower": lower, "upper": upper}, problem.level)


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
