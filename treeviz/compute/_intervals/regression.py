"""Bounds from a model's errors on held-out rows, and from a forest's own trees."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.quantiles import LeafMembers
from treeviz._models.features import FeatureMap
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Task, mask_for, rows_per_chunk, slices
from treeviz.compute._intervals.calibration import Bounds, Problem, including

_HELPER = {"n_estimators": 20, "min_samples_leaf": 40, "max_features": 0.5}
_BLOCKS = 5
_SHRINKAGE = 0.5  # times the mean size, added to every row's
_MAX_DRAWS = 20_000  # rows per tree of a helper
_ROWS_FOR_THREADS = 5000  # threads gain little on fewer
_CHUNKS_AT_ONCE = 8
_QUANTILE_COST = 2  # in plain walks


def split_conformal(problem: Problem) -> Bounds:
    half_width = problem.widening(problem.known.predicted, problem.known.predicted)
    predicted = problem.predict()
    return Bounds(
        {"predicted": predicted, "lower": predicted - half_width, "upper": predicted + half_width}, problem.level
    )


def adaptive(problem: Problem) -> Bounds:
    """Errors are measured in units of the size that helper forests expect (Lei et al., 2018)."""
    known, predicted = problem.known, problem.predict()
    known.require_enough(problem.level)  # before any fitting
    sizes = np.abs(known.truth - known.predicted)
    known_scale, scale = np.empty_like(sizes), np.empty_like(predicted)
    for target in range(predicted.shape[1]):
        known_scale[:, target], scale[:, target] = _scales(
            problem, sizes[:, target], known.predicted[:, target], predicted[:, target]
        )
    half_width = scale * problem.thresholds(sizes / known_scale)
    return Bounds(
        {"predicted": predicted, "lower": predicted - half_width, "upper": predicted + half_width}, problem.level
    )


def _scales(
    problem: Problem, sizes: np.ndarray, known_predicted: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The expected size of error in the calibration rows and in those of X.

    Neighbouring rows often share a group or a day, and with it their error. So a calibration row's size comes from
    a helper that saw nothing of its block of rows.
    """
    known_table, table = problem.known.data.table, problem.study.data.table
    is_sparse = table.is_sparse or known_table.is_sparse
    features = _HelperFeatures(problem.study.predictor.features, known_table, known_predicted, is_sparse)
    matrix = features.of(known_table, known_predicted)
    known_scale, helpers = np.empty(len(sizes)), []
    for number, block in enumerate(np.array_split(np.arange(len(sizes)), min(_BLOCKS, len(sizes)))):
        others = np.delete(np.arange(len(sizes)), block) if len(sizes) > 1 else block
        helpers.append(_Helper(matrix[others], sizes[others], problem.seed + number, problem.study.runner.n_threads))
        known_scale[block] = helpers[-1].scale(matrix[block])
    if problem.known.is_own:
        return known_scale, known_scale

    scale = np.empty(len(table))
    for rows in slices(len(table), _CHUNKS_AT_ONCE * rows_per_chunk(problem.study.predictor.row_size)):
        matrix = features.of(table.take(rows), predicted[rows])
        scale[rows] = np.mean([helper.scale(matrix) for helper in helpers], axis=0)
    return known_scale, scale


class _Helper:
    """A small forest that learns the size of the errors, and never their sign."""

    def __init__(self, matrix: Any, sizes: np.ndarray, seed: int, n_threads: int) -> None:
        from sklearn.ensemble import RandomForestRegressor  # slow to import

        self._unit = float(sizes.mean()) or 1.0  # scikit-learn's trees have absolute tolerances
        draws = _MAX_DRAWS if len(sizes) > _MAX_DRAWS else None
        n_jobs = n_threads if len(sizes) > _ROWS_FOR_THREADS else 1
        forest = RandomForestRegressor(**_HELPER, max_samples=draws, random_state=seed, n_jobs=n_jobs)
        # Threads would add up the trees' predictions in any order.
        self._forest = forest.fit(matrix, sizes / self._unit).set_params(n_jobs=1)

    def scale(self, matrix: Any) -> np.ndarray:
        return np.asarray(self._unit * (self._forest.predict(matrix) + _SHRINKAGE))


class _HelperFeatures:
    """The prediction and the user's columns as ranks among the calibration rows, which any forest can split."""

    def __init__(self, features: FeatureMap, table: Table, predicted: np.ndarray, is_sparse: bool) -> None:
        self._features = features
        self._is_sparse = is_sparse
        self._predictions = np.unique(predicted)
        self._distinct: list[pd.Index | np.ndarray] = []  # each column's categories, or its sorted numbers
        if not is_sparse:
            self._distinct = [_distinct_values(features.values(position, table)) for position in range(table.width)]

    def of(self, table: Table, predicted: np.ndarray) -> Any:
        prediction_ranks = np.searchsorted(self._predictions, predicted)
        if self._is_sparse:
            numbers = sparse.csr_matrix(table.data, dtype=np.float32, copy=True)
            numbers.data = np.nan_to_num(numbers.data)
            return sparse.hstack([numbers, prediction_ranks[:, None]], format="csr", dtype=np.float32)
        ranks = [prediction_ranks]
        for position, distinct in enumerate(self._distinct):
            column = self._features.values(position, table)
            if isinstance(distinct, pd.Index):
                ranks.append(distinct.get_indexer(column.astype(object)))
            else:
                ranks.append(np.where(column.isna(), -1, np.searchsorted(distinct, column.to_numpy(float))))
        return np.array(ranks, np.float32).T


def _distinct_values(column: pd.Series) -> pd.Index | np.ndarray:
    if column.dtype == "category":
        return pd.Index(sorted(column.cat.categories, key=str), object)
    return np.asarray(np.unique(column.dropna()))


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
