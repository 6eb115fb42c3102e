"""Measures every pair a batch at a time, and keeps the values of the strongest."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from treeviz.compute._common.runner import slices
from treeviz.compute._interactions.pair_source import Chunk, PairSource
from treeviz.compute._interactions.request import KEPT_PAIRS, Request, weighted_sum
from treeviz.compute._interactions.scope import Scope

_PAIRS_AT_ONCE = 2**15
_HELD_NUMBERS = 2**23  # up to this many values are held, so that the strongest need not be computed twice

# From a target's position, some pairs and their chunks, to (measures, pairs). The first measure is the strength.
Measure = Callable[[int, np.ndarray, Iterable[Chunk]], np.ndarray]


@dataclass(frozen=True)
class MeasuredPairs:
    """All pairs' measures, and the values of the strongest."""

    measures: np.ndarray  # (targets, measures, pairs)
    kept: np.ndarray  # the places of the strongest pairs over all targets, strongest first
    values: np.ndarray  # (targets, kept pairs, rows)
    mains: np.ndarray  # (targets, features, rows)


@dataclass(frozen=True)
class PairTable:
    """What a method of `interactions` finds."""

    names: list[Hashable]
    measured_features: Sequence[int]  # positions among the names
    features: np.ndarray  # the positions, among the names, of those that have main effects
    pairs: np.ndarray  # (pairs, 2) positions among the names
    measured: MeasuredPairs  # its last measure is the variance
    variances: np.ndarray  # of each target's margin, and 0 where that is rounding error
    scope: Scope


def margin_variances(request: Request, margins: np.ndarray) -> np.ndarray:
    """For margins of shape (targets, rows)."""
    variances = weighted_sum(request.centered(margins) ** 2, request.shares)
    return np.where(variances > request.predictor.rounding(margins) ** 2, variances, 0.0)


def measure_pairs(source: PairSource, measure: Measure) -> MeasuredPairs:
    request, pairs = source.request, source.pairs
    targets, n_rows = request.targets, len(request.data)
    if len(pairs) <= KEPT_PAIRS or len(targets) * len(pairs) * n_rows <= _HELD_NUMBERS:
        return _measure_and_hold(source, measure)

    batches = [pairs[part] for part in slices(len(pairs), _PAIRS_AT_ONCE)]
    with request.runner.tracking(len(targets) * (len(batches) + 1) * n_rows) as advance:
        by_target = []
        for position, target in enumerate(targets):
            parts = [measure(position, batch, _counted(source.chunks(target, batch), advance)) for batch in batches]
            by_target.append(np.hstack(parts))
        measures = np.stack(by_target)
        kept = _strongest(measures)
        chunks = [list(_counted(source.chunks(target, pairs[kept]), advance)) for target in targets]
    mains, values = _joined(chunks, np.arange(len(kept)))
    return MeasuredPairs(measures=measures, kept=kept, values=values, mains=mains)


def _measure_and_hold(source: PairSource, measure: Measure) -> MeasuredPairs:
    request = source.request
    with request.runner.tracking(len(request.targets) * len(request.data)) as advance:
        chunks = [list(_counted(source.chunks(target, source.pairs), advance)) for target in request.targets]
    measures = np.stack([measure(position, source.pairs, each) for position, each in enumerate(chunks)])
    kept = _strongest(measures)
    mains, values = _joined(chunks, kept)
    return MeasuredPairs(measures=measures, kept=kept, values=values, mains=mains)


def _counted(chunks: Iterable[Chunk], advance: Callable[[float], None]) -> Iterator[Chunk]:
    """The chunks, each reported to the progress bar."""
    for chunk in chunks:
        yield chunk
        advance(chunk.rows.stop - chunk.rows.start)


def _strongest(measures: np.ndarray) -> np.ndarray:
    strongest_target = measures[:, 0].max(axis=0)
    return np.argsort(-strongest_target, kind="stable")[:KEPT_PAIRS]


def _joined(by_target: list[list[Chunk]], places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The main effects, and the pairs at those places, each as (targets, terms, rows)."""
    last = by_target[0][-1]
    mains = np.empty((len(by_target), len(last.mains), last.rows.stop))
    values = np.empty((len(by_target), len(places), last.rows.stop))
    for position, chunks in enumerate(by_target):
        for chunk in chunks:
            mains[position, :, chunk.rows] = chunk.mains
            values[position, :, chunk.rows] = chunk.pairs[places]
    return mains, values


class RunningVariance:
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
