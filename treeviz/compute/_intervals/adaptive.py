"""Adaptive intervals: the out-of-bag method, on a helper forest that is fitted to the calibration residuals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.table import Table, read_table
from treeviz._models.features import FeatureMap
from treeviz.compute._common.loading import load
from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._intervals.calibration import calibration_set, conformal_rank, including, out_of_bag_set
from treeviz.compute._intervals.out_of_bag import QuantileForest
from treeviz.compute._intervals.request import Bounds, Request

_HELPER = {"n_estimators": 100, "min_samples_leaf": 10, "max_features": 1 / 3}
_MOST_DRAWS = 20_000  # rows per tree of the helper
_CHUNKS_AT_ONCE = 8


def adaptive(request: Request) -> Bounds:
    predictor, table = request.main.predictor, request.main.data.table
    calibration = calibration_set(request)
    conformal_rank(len(calibration.truth), request.level)  # refuses too few rows before any fitting
    predicted = request.predict()
    below, above = np.empty_like(predicted), np.empty_like(predicted)
    for target in range(predicted.shape[1]):
        calibration_predicted = calibration.predicted[:, target]
        residuals = calibration.truth[:, target] - calibration_predicted
        unit = float(np.abs(residuals).mean()) or 1.0  # scikit-learn's trees have absolute tolerances
        is_sparse = table.is_sparse or calibration.table.is_sparse
        features = _HelperFeatures(predictor.features, calibration.table, calibration_predicted, is_sparse)
        helper = _fit_helper(request, features.of(calibration.table, calibration_predicted), residuals / unit)
        for rows in slices(len(table), _CHUNKS_AT_ONCE * rows_per_chunk(predictor.row_size)):
            found = helper.bounds(read_table(features.of(table.take(rows), predicted[rows, target])))
            below[rows, target] = unit * found.lower[:, 0]
            above[rows, target] = unit * found.upper[:, 0]
    lower, upper = including(predicted + below, predicted + above, predicted)
    return Bounds(predicted=predicted, lower=lower, upper=upper, level=request.level)


def _fit_helper(request: Request, matrix: Any, residuals: np.ndarray) -> QuantileForest:
    from sklearn.ensemble import RandomForestRegressor  # slow to import

    runner = request.runner
    draws = _MOST_DRAWS if len(residuals) > _MOST_DRAWS else None
    forest = RandomForestRegressor(**_HELPER, max_samples=draws, random_state=request.seed, n_jobs=runner.n_threads)
    helper, data = load(forest.fit(matrix, residuals), matrix, n_jobs=runner.n_threads)
    calibration = out_of_bag_set(helper, data.table, residuals[:, None], [0], runner)
    return QuantileForest(helper, calibration, [0], request.level, runner)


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
