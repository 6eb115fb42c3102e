"""The methods that bound a regressor's prediction by its errors or its trees, and a classifier's by observed shares."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.isotonic import fits_with_positive
from treeviz._kernels.quantiles import LeafMembers
from treeviz._models.features import FeatureMap
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Task, mask_for, rows_per_chunk, slices
from treeviz.compute._intervals.calibration import Bounds, Problem, conformal_thresholds, including
from treeviz.results.binned import wilson
from treeviz.results.measure import Note

_HELPER = {"n_estimators": 20, "min_samples_leaf": 40, "max_features": 0.5}
_BLOCKS = 5
_SHRINKAGE = 0.5  # times the mean size, added to every row's
_MAX_DRAWS = 20_000  # rows per tree of a helper
_ROWS_FOR_THREADS = 5000  # threads gain little on fewer
_CHUNKS_AT_ONCE = 8
_QUANTILE_COST = 2  # in plain walks
_MIN_REACH = 5  # rows on each side of a score
_SCORE_DIGITS = 12  # equal shares of votes must tie, whatever order they were summed in


def split_conformal(problem: Problem) -> Bounds:
    known, predicted = problem.known, problem.predict()
    width = problem.widening(known.predicted, known.predicted)
    return Bounds({"predicted": predicted, "lower": predicted - width, "upper": predicted + width}, problem.level)


def adaptive(problem: Problem) -> Bounds:
    """Errors are measured in units of the size that helper forests expect (Lei et al., 2018)."""
    known, predicted = problem.known, problem.predict()
    known.require_enough(problem.level)  # before any fitting
    sizes = np.abs(known.truth - known.predicted)
    by_target = [_scales(problem, *columns) for columns in zip(sizes.T, known.predicted.T, predicted.T, strict=True)]
    known_scale, scale = (np.column_stack(each) for each in zip(*by_target, strict=True))
    width = scale * problem.thresholds(sizes / known_scale)
    return Bounds({"predicted": predicted, "lower": predicted - width, "upper": predicted + width}, problem.level)


def _scales(
    problem: Problem, sizes: np.ndarray, known_predicted: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The expected size of error in the calibration rows and in those of X.

    Neighbouring rows often share a group or a day, and with it their error. So a calibration row's size comes from
    a helper that saw nothing of its block of rows.
    """
    from sklearn.ensemble import RandomForestRegressor  # slow to import

    known_table, table = problem.known.data.table, problem.study.data.table
    is_sparse = table.is_sparse or known_table.is_sparse
    features = _HelperFeatures(problem.study.predictor.features, known_table, known_predicted, is_sparse)
    matrix = features.of(known_table, known_predicted)
    known_scale, helpers = np.empty(len(sizes)), []
    for number, block in enumerate(np.array_split(np.arange(len(sizes)), min(_BLOCKS, len(sizes)))):
        others = np.delete(np.arange(len(sizes)), block) if len(sizes) > 1 else block
        unit = float(sizes[others].mean()) or 1.0  # scikit-learn's trees have absolute tolerances
        draws = _MAX_DRAWS if len(others) > _MAX_DRAWS else None
        n_jobs = problem.study.runner.n_threads if len(others) > _ROWS_FOR_THREADS else 1
        forest = RandomForestRegressor(**_HELPER, max_samples=draws, random_state=problem.seed + number, n_jobs=n_jobs)
        # Threads would add up the trees' predictions in any order.
        forest.fit(matrix[others], sizes[others] / unit).set_params(n_jobs=1)
        helpers.append((forest, unit))
        known_scale[block] = unit * (forest.predict(matrix[block]) + _SHRINKAGE)
    if problem.known.is_own:
        return known_scale, known_scale

    scale = np.empty(len(table))
    for rows in slices(len(table), _CHUNKS_AT_ONCE * rows_per_chunk(problem.study.predictor.row_size)):
        matrix = features.of(table.take(rows), predicted[rows])
        scale[rows] = np.mean([unit * (forest.predict(matrix) + _SHRINKAGE) for forest, unit in helpers], axis=0)
    return known_scale, scale


class _HelperFeatures:
    """The prediction and the user's columns as ranks among the calibration rows, which any forest can split."""

    def __init__(self, features: FeatureMap, table: Table, predicted: np.ndarray, is_sparse: bool) -> None:
        self._features = features
        self._is_sparse = is_sparse
        self._predictions = np.unique(predicted)
        self._distinct: list[pd.Index | np.ndarray] = []  # each column's categories, or its sorted numbers
        for position in range(0 if is_sparse else table.width):
            column = features.values(position, table)
            if column.dtype == "category":
                self._distinct.append(pd.Index(sorted(column.cat.categories, key=str), object))
            else:
                self._distinct.append(np.unique(column.dropna()))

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
        return partial(_with_quantiles, ensemble, matrix_of(rows), predictor.outputs, columns, members, level)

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


def _with_quantiles(
    trees: Ensemble, matrix: np.ndarray, outputs: Outputs, columns: list[int], members: list[LeafMembers], level: float
) -> np.ndarray:
    """The predictions and their quantiles, (3, rows, targets), from one walk through the trees."""
    leaves = walk.leaves(trees, matrix)
    predicted = outputs.to_response(walk.raw_output(trees, leaves))[:, columns]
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


def observed_shares(problem: Problem) -> Bounds:
    """Bounds on the share of a class among the rows that the model scores alike."""
    z = NormalDist().inv_cdf((1 + problem.level) / 2)
    return Bounds(_for_each_class(problem, partial(_observed_bounds, z=z)), problem.level)


def venn_abers(problem: Problem) -> Bounds:
    """Bounds on the calibrated probability (Vovk and Petej, 2014)."""
    return Bounds(_for_each_class(problem, _isotonic_bounds), level=None)


def _for_each_class(problem: Problem, bound: Callable[..., tuple[np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
    """Calls `bound(scores, outcomes, new_scores)` for each pool of rows, and each class against the rest."""
    known, predicted = problem.known, problem.predict()
    scores, known_scores = np.round(predicted, _SCORE_DIGITS), np.round(known.predicted, _SCORE_DIGITS)
    lower, upper = np.empty_like(predicted), np.empty_like(predicted)
    for pool in problem.pools:
        for target in range(predicted.shape[1]):
            rows, peers = (pool.rows, target), (pool.peers, target)
            lower[rows], upper[rows] = bound(known_scores[peers], known.truth[peers], scores[rows])
    return {"predicted": predicted, "lower": lower, "upper": upper}


def _observed_bounds(
    scores: np.ndarray, outcomes: np.ndarray, new_scores: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    share, highest = _upper_bound(scores, outcomes, new_scores, z)
    # The class's lower bound is the upper one of the other classes, whose scores run the other way.
    other_share, lowest = 1 - _upper_bound(-scores, 1 - outcomes, -new_scores, z)
    # At the extremes the two windows differ, and where they disagree the bounds hold the shares in both.
    return np.minimum(lowest, share), np.maximum(highest, other_share)


def _upper_bound(scores: np.ndarray, outcomes: np.ndarray, new_scores: np.ndarray, z: float) -> np.ndarray:
    """The share among the n^(2/3) rows that are nearest by rank, and its Wilson bound. Equal scores stay together.

    Toward the highest scores the window narrows, or its many lower rows would drag the bound below the truth.
    At the lowest scores it is moved up instead, which errs on the safe side.
    """
    distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    n_below, hits_below = np.r_[0, np.cumsum(counts)], np.r_[0, np.cumsum(np.bincount(places, outcomes))]
    first_equal, first_above = np.searchsorted(distinct, new_scores), np.searchsorted(distinct, new_scores, "right")
    rank = (n_below[first_equal] + n_below[first_above]) / 2

    reach = np.minimum(len(scores) ** (2 / 3) / 2, np.maximum(len(scores) - rank, _MIN_REACH))
    middle = np.maximum(rank, reach)
    ranks = n_below[:-1] + counts / 2
    start = np.searchsorted(ranks, middle - reach)
    end = np.searchsorted(ranks, middle + reach, "right")
    # A score that no calibration row has takes at least the next higher one, or else the highest.
    end = np.maximum(end, np.minimum(first_equal + 1, len(distinct)))
    start = np.minimum(start, end - 1)
    hits, n_rows = hits_below[end] - hits_below[start], n_below[end] - n_below[start]
    return np.array([hits / n_rows, wilson(hits / n_rows, n_rows, z)[1]])


def _isotonic_bounds(scores: np.ndarray, outcomes: np.ndarray, new_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The isotonic fit if the new row were negative, and if it were positive."""
    distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    positives = np.bincount(places, outcomes)
    upper = fits_with_positive(counts, positives)[np.searchsorted(distinct, new_scores)]
    # A negative row is a positive one of the other class, whose scores run the other way.
    mirrored = fits_with_positive(counts[::-1], (counts - positives)[::-1])
    return 1 - mirrored[len(distinct) - np.searchsorted(distinct, new_scores, side="right")], upper


def class_sets(problem: Problem) -> Bounds:
    """A class is in a row's set unless it is less probable there than in nearly all the rows that belong to it."""
    known, predicted = problem.known, problem.predict()
    if not np.isin(known.truth, (0, 1)).all():
        raise ValueError("method='sets' needs each row's class, but y holds probabilities; pass method='observed'")
    scores, known_scores = -np.round(predicted, _SCORE_DIGITS), -np.round(known.predicted, _SCORE_DIGITS)
    if known.is_own:  # a forest's training rows are judged out of bag
        scores[known.usable] = known_scores[known.usable]
    thresholds = np.empty_like(predicted)
    for target, is_of_class in enumerate(known.truth.T == 1):
        pools = [replace(pool, peers=pool.peers[is_of_class[pool.peers]]) for pool in problem.pools]
        thresholds[:, target] = conformal_thresholds(known_scores[:, target], pools, problem.level, known.is_own)
    rare = [problem.targets[position].public() for position in np.flatnonzero(np.isinf(thresholds).any(axis=0))]
    notes = [Note("intervals.note_rare_classes", {"classes": rare})] if rare else []
    return Bounds({"predicted": predicted, "in_set": scores <= thresholds}, problem.level, notes=notes)
