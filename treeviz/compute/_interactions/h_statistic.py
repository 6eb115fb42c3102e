"""Friedman's H statistic: how far a pair's partial dependence is from the sum of its two main effects."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from treeviz.compute._interactions.from_predict import PredictSource
from treeviz.compute._interactions.from_trees import TreeSource, separate_features
from treeviz.compute._interactions.pair_source import Chunk, Selection
from treeviz.compute._interactions.request import Request, find_features
from treeviz.compute._interactions.scope import Route, Scope, scope_of
from treeviz.compute._interactions.strongest import (
    MeasuredPairs,
    PairTable,
    RunningVariance,
    margin_variances,
    measure_pairs,
)


@dataclass(frozen=True)
class Decomposition:
    """The centred main effects and pure interactions at the rows, beside the margins that they approximate."""

    request: Request
    table: PairTable
    margins: np.ndarray  # (targets, rows)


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
        variances=margin_variances(request, source.margins),
        scope=scope,
    )
    return Decomposition(request=request, table=table, margins=source.margins)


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
    """(3, pairs): the pure interactions' root mean squares, H², and their variances."""
    pure, joint = RunningVariance(), RunningVariance()
    for chunk in chunks:
        pure.add(chunk.pairs, shares[chunk.rows])
        joint.add(chunk.pairs + chunk.mains[pairs[:, 0]] + chunk.mains[pairs[:, 1]], shares[chunk.rows])
    least_variance = rounding[position] ** 2
    pure_variance = np.where(pure.variance > least_variance, pure.variance, 0.0)
    h2 = np.divide(pure_variance, joint.variance, out=np.zeros(len(pairs)), where=joint.variance > least_variance)
    return np.stack([np.sqrt(pure_variance), h2, pure_variance])
