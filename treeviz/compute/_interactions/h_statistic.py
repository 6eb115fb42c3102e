"""Friedman's H statistic: how far a pair's partial dependence is from the sum of its two main effects."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from treeviz.compute._interactions.from_predict import PredictSource
from treeviz.compute._interactions.from_trees import TreeSource, separate_features
from treeviz.compute._interactions.pair_source import Chunk, Selection
from treeviz.compute._interactions.request import Request, find_features, weighted_sum
from treeviz.compute._interactions.scope import Route, Scope, scope_of
from treeviz.compute._interactions.strongest import MeasuredPairs, PairTable, measure_pairs


@dataclass(frozen=True)
class Decomposition:
    """The centred main effects and pure interactions at the rows, beside the margins that they approximate."""

    request: Request
    table: PairTable  # its measures are the strength and H²
    margins: np.ndarray  # (targets, rows)
    rounding: np.ndarray  # for each target, the size below which an effect cannot be told from zero


def h_pairs(request: Request, features: list[Hashable] | None) -> PairTable:
    return decompose(request, Selection(features=find_features(request.predictor.features.names, features))).table


def decompose(request: Request, selection: Selection) -> Decomposition:
    source, scope = _choose_source(request, selection)
    request = source.request
    rounding = request.predictor.rounding(source.margins)
    measured = measure_pairs(source, partial(_measure, request.shares, rounding))
    names = request.predictor.features.names
    measured_features = selection.features or range(len(names))
    if scope.n_top_features is not None:
        measured_features = source.features.tolist()
    table = PairTable(
        names=names,
        measured_features=measured_features,
        features=source.features,
        pairs=source.features[source.pairs],
        measured=_centered(measured, request, rounding),
        scope=scope,
    )
    return Decomposition(request=request, table=table, margins=source.margins, rounding=rounding)


def _choose_source(request: Request, selection: Selection) -> tuple[TreeSource | PredictSource, Scope]:
    unit = request.predictor.prepared.margin_unit
    columns_of = separate_features(request.predictor, selection.features)
    if columns_of is not None:
        return TreeSource(request, columns_of, selection), scope_of(request, unit, Route.TREES)
    source = PredictSource(request, selection)
    n_top_features = len(source.features) if source.is_limited else None
    return source, scope_of(source.request, unit, Route.PREDICT, n_top_features)


def _centered(measured: MeasuredPairs, request: Request, rounding: np.ndarray) -> MeasuredPairs:
    values = request.centered(measured.values)
    values[np.abs(values).max(axis=2) <= rounding[:, None]] = 0.0
    return replace(measured, values=values, mains=request.centered(measured.mains))


def _measure(
    shares: np.ndarray, rounding: np.ndarray, position: int, pairs: np.ndarray, chunks: Iterable[Chunk]
) -> np.ndarray:
    """(2, pairs): the pure interactions' root mean squares, and H²."""
    pure, joint = _RunningVariance(), _RunningVariance()
    for chunk in chunks:
        pure.add(chunk.pairs, shares[chunk.rows])
        joint.add(chunk.pairs + chunk.mains[pairs[:, 0]] + chunk.mains[pairs[:, 1]], shares[chunk.rows])
    least_variance = rounding[position] ** 2
    pure_variance = np.where(pure.variance > least_variance, pure.variance, 0.0)
    h2 = np.divide(pure_variance, joint.variance, out=np.zeros(len(pairs)), where=joint.variance > least_variance)
    return np.stack([np.sqrt(pure_variance), h2])


class _RunningVariance:
    """The weighted variances of several series that arrive a chunk of rows at a time (Chan et al., 1979)."""

    def __init__(self) -> None:
        self._weight = 0.0
        self._mean = np.zeros(1)
        self._squares = np.zeros(1)

    @property
    def variance(self) -> np.ndarray:
        return self._squares / self._weight

    def add(self, values: np.ndarray, weights: np.ndarray) -> None:
        weight = weights.sum()
        if weight == 0:
            return
        mean = weighted_sum(values, weights) / weight
        deviations = values - mean[:, None]
        squares = np.einsum("pr,pr,r->p", deviations, deviations, weights)
        total, step = self._weight + weight, mean - self._mean
        self._squares = self._squares + squares + step**2 * (self._weight * weight / total)
        self._mean = self._mean + step * (weight / total)
        self._weight = total
