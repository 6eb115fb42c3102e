"""The interval methods. Each gives lower and upper bounds of shape (rows, targets)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.table import Table, read_table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.isotonic import fits_with_positive
from treeviz._kernels.quantiles import LeafMembers
from treeviz._models.bound import Bound
from treeviz._models.outputs import Outputs
from treeviz.compute._common.binding import bind
from treeviz.compute._common.runner import Runner, Task, mask_for, rows_per_chunk, slices
from treeviz.compute._common.training_rows import Bags, verified_bags

Bounds = tuple[np.ndarray, np.ndarray]

_QUANTILE_COST = 2  # in plain walks
_HELPER = {"n_estimators": 100, "min_samples_leaf": 10, "max_features": 1 / 3}
_HELPER_DRAWS = 20_000


@dataclass(frozen=True)
class CalibrationSet:
    """Rows with true values. With bags, they are predicted by only the trees that did not see them."""

    table: Table
    truth: np.ndarray
    predicted: np.ndarray
    bags: Bags | None = None

    @classmethod
    def of(
        cls, bound: Bound, table: Table, truth: np.ndarray, columns: list[int], bags: Bags | None, runner: Runner
    ) -> "CalibrationSet":
        if bags is None:
            predicted = bound.predict(runner, table)
        else:
            predicted = bound.outputs.to_response(walk.raw_output(bound.ensemble, bags.leaves, ~bags.in_bag))
        return cls(table, truth[:, columns], predicted[:, columns], bags)

    @property
    def usable(self) -> np.ndarray:
        return np.ones(len(self.table), bool) if self.bags is None else self.bags.has_tree


def conformal_rank(n_scores: int, level: float, what: str) -> int:
    """The position, from 0, of the ⌈(n + 1) × level⌉-th smallest score."""
    rank = max(1, math.ceil(round((n_scores + 1) * level, 9)))  # 10 × 0.9 must not come out above 9
    if rank > n_scores:
        needed = math.ceil(round(level / (1 - level), 6))
        raise ValueError(
            f"level={level:g} needs at least {needed:,} {what}, but there are {n_scores:,}; "
            "pass more rows or a lower level"
        )
    return rank - 1


def spread_of_trees(bound: Bound, columns: list[int], level: float, runner: Runner) -> Bounds:
    ensemble, table = bound.ensemble, bound.table

    def make_task(rows: slice) -> Task:
        return partial(_percentiles, ensemble, bound.matrix(table.take(rows)), bound.outputs, columns, level)

    row_numbers = bound.width + 3 * ensemble.n_trees * ensemble.values.shape[1]
    chunks = runner.map_rows(len(table), make_task, row_cost=2 * ensemble.row_cost, row_numbers=row_numbers)
    lower, upper = np.concatenate([part for _, part in chunks], axis=1)
    return lower, upper


def _percentiles(
    ensemble: Ensemble, matrix: np.ndarray, outputs: Outputs, columns: list[int], level: float
) -> np.ndarray:
    by_output = ensemble.with_trees(np.argsort(ensemble.outputs, kind="stable"))
    values = ensemble.values[walk.leaves(by_output, matrix)]
    if values.shape[2] != ensemble.n_outputs:  # one tree per output stands for one member of the forest
        values = values.reshape(ensemble.n_outputs, -1, len(matrix)).transpose(1, 2, 0)
    predictions = outputs.to_response(ensemble.base + ensemble.scale_of_one(len(values)) * values)[..., columns]
    return np.quantile(predictions, [(1 - level) / 2, (1 + level) / 2], axis=0)


def split(predicted: np.ndarray, known: CalibrationSet, level: float) -> Bounds:
    rank = conformal_rank(len(known.truth), level, "calibration rows")
    half_width = np.partition(np.abs(known.truth - known.predicted), rank, axis=0)[rank]
    return predicted - half_width, predicted + half_width


class OutOfBag:
    """A quantile forest on the model's own leaves, widened until it holds the level out of bag."""

    def __init__(self, bound: Bound, known: CalibrationSet, columns: list[int], level: float, runner: Runner) -> None:
        assert known.bags is not None
        self._bound, self._columns, self._runner, self._levels = bound, columns, runner, (1 - level, level)
        bags, usable = known.bags, known.usable
        rank = conformal_rank(int(usable.sum()), level, "training rows that some tree did not see")
        n_nodes = len(bound.ensemble.nodes)
        self._members = [LeafMembers.collect(bags.leaves, bags.in_bag, truth, n_nodes) for truth in known.truth.T]

        def make_task(rows: slice) -> Task:
            return partial(_quantiles, self._members, mask_for(bags.leaves, rows), ~bags.in_bag[:, rows], self._levels)

        low, high = self._over_rows(len(usable), make_task)
        low, high = _including(low, high, known.predicted)
        scores = np.maximum(low - known.truth, known.truth - high)[usable]
        self._widening = np.partition(scores, rank, axis=0)[rank]

    def _over_rows(self, n_rows: int, make_task: Callable[[slice], Task]) -> np.ndarray:
        bound, ensemble = self._bound, self._bound.ensemble
        chunks = self._runner.map_rows(
            n_rows,
            make_task,
            row_cost=_QUANTILE_COST * ensemble.row_cost,
            row_numbers=bound.width + ensemble.n_trees // 2,
        )
        return np.concatenate([part for _, part in chunks], axis=1)

    def __call__(self, table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The predictions too, as they come from the same walk."""
        bound = self._bound

        def make_task(rows: slice) -> Task:
            matrix = bound.matrix(table.take(rows))
            return partial(
                _with_predictions, bound.ensemble, matrix, bound.outputs, self._columns, self._members, self._levels
            )

        predicted, low, high = self._over_rows(len(table), make_task)
        low, high = _including(low, high, predicted)
        return predicted, *_including(low - self._widening, high + self._widening, predicted)


def _quantiles(
    members: list[LeafMembers], leaves: np.ndarray, counted: np.ndarray, levels: tuple[float, float]
) -> np.ndarray:
    """(levels, rows, targets)"""
    return np.stack([each.quantiles(leaves, counted, levels).T for each in members], axis=-1)


def _with_predictions(
    ensemble: Ensemble,
    matrix: np.ndarray,
    outputs: Outputs,
    columns: list[int],
    members: list[LeafMembers],
    levels: tuple[float, float],
) -> np.ndarray:
    leaves = walk.leaves(ensemble, matrix)
    predicted = outputs.to_response(walk.raw_output(ensemble, leaves))[:, columns]
    return np.concatenate([predicted[None], _quantiles(members, leaves, walk.ALL_TREES, levels)])


def _including(low: np.ndarray, high: np.ndarray, point: np.ndarray | float) -> Bounds:
    """Bounds that are NaN, as no training row shares a leaf, become the point."""
    return np.fmin(low, point), np.fmax(high, point)


def adaptive(
    bound: Bound, predicted: np.ndarray, known: CalibrationSet, level: float, seed: int, runner: Runner
) -> Bounds:
    """`OutOfBag` on a helper forest that is fitted to the calibration residuals."""
    from sklearn.ensemble import RandomForestRegressor

    conformal_rank(len(known.truth), level, "calibration rows")
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for target in range(predicted.shape[1]):
        residuals = known.truth[:, [target]] - known.predicted[:, [target]]
        unit = float(np.abs(residuals).mean()) or 1.0  # scikit-learn's trees have absolute tolerances
        features = _HelperFeatures(bound, known.table, known.predicted[:, target])
        own = features.of(known.table, known.predicted[:, target])
        draws = _HELPER_DRAWS if len(residuals) > _HELPER_DRAWS else None
        forest = RandomForestRegressor(**_HELPER, max_samples=draws, random_state=seed, n_jobs=runner.n_threads)
        forest.fit(own, residuals[:, 0] / unit)

        helper = bind(forest, own, None, None, runner.n_threads)
        bags = verified_bags(
            helper.predictor, helper.table, residuals / unit, runner, "calibration=", "use method='split'"
        )
        calibrated = OutOfBag(
            helper, CalibrationSet.of(helper, helper.table, residuals / unit, [0], bags, runner), [0], level, runner
        )
        for rows in slices(len(predicted), 8 * rows_per_chunk(bound.width)):
            _, low, high = calibrated(read_table(features.of(bound.table.take(rows), predicted[rows, target])))
            lower[rows, target], upper[rows, target] = _including(unit * low[:, 0], unit * high[:, 0], 0.0)
    return predicted + lower, predicted + upper


class _HelperFeatures:
    """The user's columns and the prediction as ranks among the calibration rows, which any forest can split."""

    def __init__(self, bound: Bound, table: Table, predicted: np.ndarray) -> None:
        self._bound = bound
        self._is_sparse = table.is_sparse or bound.table.is_sparse
        self._predictions = np.unique(predicted)
        columns = [] if self._is_sparse else [bound.values(k, table) for k in range(table.width)]
        self._known = [
            sorted(c.cat.categories, key=str) if c.dtype == "category" else np.unique(c.dropna()) for c in columns
        ]

    def of(self, table: Table, predicted: np.ndarray) -> Any:
        ranks = [np.searchsorted(self._predictions, predicted)]
        if self._is_sparse:
            numbers = sparse.csr_matrix(table.data, dtype=np.float32, copy=True)
            numbers.data = np.nan_to_num(numbers.data)
            return sparse.hstack([numbers, ranks[0][:, None]], format="csr", dtype=np.float32)
        for position, known in enumerate(self._known):
            column = self._bound.values(position, table)
            if isinstance(known, list):
                ranks.append(pd.Index(known, object).get_indexer(column.astype(object)))
            else:
                ranks.append(np.where(column.isna(), -1, np.searchsorted(known, column.to_numpy(float))))
        return np.array(ranks, np.float32).T


def venn_abers(predicted: np.ndarray, known: CalibrationSet) -> Bounds:
    """For each class against the rest: the isotonic fit if the new row were negative, and if it were positive."""
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for target in range(predicted.shape[1]):
        # Equal shares of votes must tie, whatever order they were summed in.
        new, own = np.round(predicted[:, target], 12), np.round(known.predicted[known.usable, target], 12)
        scores, places, counts = np.unique(own, return_inverse=True, return_counts=True)
        positives = np.bincount(places, known.truth[known.usable, target])
        upper[:, target] = fits_with_positive(counts, positives)[np.searchsorted(scores, new)]
        mirrored = fits_with_positive(counts[::-1], (counts - positives)[::-1])
        lower[:, target] = 1 - mirrored[len(scores) - np.searchsorted(scores, new, side="right")]
    return lower, upper
