"""The interval methods. Each gives lower and upper bounds of shape (rows, targets)."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz.compute._runner import Runner, Task, mask_for, rows_per_chunk, slices
from treeviz.compute._training import Bags, verified_bags
from treeviz.kernels import walk
from treeviz.kernels.ensemble import Ensemble
from treeviz.kernels.isotonic import fits_with_positive
from treeviz.kernels.quantiles import LeafMembers
from treeviz.models.bound import Bound
from treeviz.models.head import Head
from treeviz.models.prepared import Prepared
from treeviz.models.table import Table

Bounds = tuple[np.ndarray, np.ndarray]

_QUANTILE_COST = 8  # in plain walks
_HELPER = {"n_estimators": 100, "min_samples_leaf": 10, "max_features": 1 / 3}
_HELPER_DRAWS = 20_000


@dataclass(frozen=True)
class Known:
    """Rows with true values. With bags, they are predicted by only the trees that did not see them."""

    table: Table
    truth: np.ndarray
    predicted: np.ndarray
    bags: Bags | None = None

    @property
    def usable(self) -> np.ndarray:
        return np.ones(len(self.table), bool) if self.bags is None else self.bags.has_tree


def unseen_by(bags: Bags | None) -> np.ndarray:
    return walk.ALL_TREES if bags is None else ~bags.in_bag


def conformal_rank(n_scores: int, level: float, what: str) -> int:
    """The position, from 0, of the ⌈(n + 1) × level⌉-th smallest score."""
    rank = max(1, math.ceil(round((n_scores + 1) * level, 9)))  # 10 × 0.9 must not come out above 9
    if rank > n_scores:
        needed = math.ceil(round(level / (1 - level), 6))
        raise ValueError(
            f"level={level:g} needs at least {needed:,} {what}, but there are {n_scores:,}; pass more rows or a lower level"
        )
    return rank - 1


def spread_of_trees(bound: Bound, columns: list[int], level: float, runner: Runner) -> Bounds:
    ensemble, table = bound.ensemble, bound.table

    def make_task(rows: slice) -> Task:
        return partial(_percentiles, ensemble, bound.matrix(table.take(rows)), bound.head, columns, level)

    row_numbers = bound.width + 3 * ensemble.n_trees * ensemble.values.shape[1]
    chunks = runner.map_rows(len(table), make_task, row_cost=2 * ensemble.row_cost, row_numbers=row_numbers)
    lower, upper = np.concatenate([part for _, part in chunks], axis=1)
    return lower, upper


def _percentiles(ensemble: Ensemble, matrix: np.ndarray, head: Head, columns: list[int], level: float) -> np.ndarray:
    by_output = ensemble.with_trees(np.argsort(ensemble.outputs, kind="stable"))
    values = ensemble.values[walk.leaves(by_output, matrix)]
    if values.shape[2] != ensemble.n_outputs:  # one tree per output stands for one member of the forest
        values = values.reshape(ensemble.n_outputs, -1, len(matrix)).transpose(1, 2, 0)
    predictions = head.respond(ensemble.base + ensemble.scale_of_one(len(values)) * values)[..., columns]
    return np.quantile(predictions, [(1 - level) / 2, (1 + level) / 2], axis=0)


def split(predicted: np.ndarray, known: Known, level: float) -> Bounds:
    rank = conformal_rank(len(known.truth), level, "calibration rows")
    half_width = np.partition(np.abs(known.truth - known.predicted), rank, axis=0)[rank]
    return predicted - half_width, predicted + half_width


def out_of_bag(bound: Bound, table: Table, predicted: np.ndarray, known: Known, level: float, runner: Runner) -> Bounds:
    """A quantile forest on the model's own leaves, widened until it holds the level out of bag."""
    assert known.bags is not None
    ensemble, bags, unseen, usable = bound.ensemble, known.bags, unseen_by(known.bags), known.usable
    rank = conformal_rank(int(usable.sum()), level, "training rows that some tree did not see")
    levels = (1 - level, level)
    sizes = {"row_cost": _QUANTILE_COST * ensemble.row_cost, "row_numbers": bound.width + ensemble.n_trees}

    def bounds_for(target: int) -> np.ndarray:
        truth = known.truth[:, target]
        members = LeafMembers.collect(bags.leaves, bags.in_bag, truth, len(ensemble.nodes))

        def own_task(rows: slice) -> Task:
            return partial(members.quantiles, mask_for(bags.leaves, rows), mask_for(unseen, rows), levels)

        def new_task(rows: slice) -> Task:
            return partial(_quantiles_of_new_rows, ensemble, bound.matrix(table.take(rows)), members, levels)

        own, new = (
            np.concatenate([part for _, part in runner.map_rows(n_rows, make_task, **sizes)]).T  # type: ignore[arg-type]
            for n_rows, make_task in ((len(truth), own_task), (len(table), new_task))
        )
        low, high = _including(own[0], own[1], known.predicted[:, target])
        widening = np.partition(np.maximum(low - truth, truth - high)[usable], rank)[rank]
        low, high = _including(new[0], new[1], predicted[:, target])
        return np.array(_including(low - widening, high + widening, predicted[:, target]))

    lower, upper = np.stack([bounds_for(target) for target in range(predicted.shape[1])], axis=-1)
    return lower, upper


def _quantiles_of_new_rows(
    ensemble: Ensemble, matrix: np.ndarray, members: LeafMembers, levels: tuple[float, float]
) -> np.ndarray:
    return members.quantiles(walk.leaves(ensemble, matrix), walk.ALL_TREES, levels)


def _including(low: np.ndarray, high: np.ndarray, point: np.ndarray | float) -> Bounds:
    return np.minimum(low, point), np.maximum(high, point)


def adaptive(bound: Bound, predicted: np.ndarray, known: Known, level: float, seed: int, runner: Runner) -> Bounds:
    """`out_of_bag` on a helper forest that is fitted to the calibration residuals."""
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

        helper = Bound(Prepared(forest, runner.n_threads), own)
        bags = verified_bags(helper, helper.table, residuals / unit, runner, "calibration=", "use method='split'")
        fitted = Known(helper.table, residuals / unit, runner.predict(helper, helper.table, counted=~bags.in_bag), bags)
        for rows in slices(len(predicted), 8 * rows_per_chunk(bound.width)):
            new = Bound(helper.prepared, features.of(bound.table.take(rows), predicted[rows, target])).table
            low, high = out_of_bag(helper, new, runner.predict(helper, new), fitted, level, runner)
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


def venn_abers(predicted: np.ndarray, known: Known) -> Bounds:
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
