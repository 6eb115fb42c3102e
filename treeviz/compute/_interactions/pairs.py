"""What both methods share: a sample of rows, and measuring its pairs a batch at a time to keep the strongest."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treeviz import _checks as checks
from treeviz._data.sampling import sample_weighted_rows
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz.compute._common.runner import slices
from treeviz.compute._common.study import Study
from treeviz.results.measure import Measure, Note, Unit

DEFAULT_ROWS = 1000
_KEPT_PAIRS = 200  # only the strongest keep their values at every row
_PAIRS_AT_ONCE = 2**15
_HELD_NUMBERS = 2**23  # up to this many values are held, so that the strongest need not be computed twice


class Sample:
    """At most `n_rows` of a study's rows, without their offsets. Rows without weight are the first to go."""

    def __init__(self, study: Study, n_rows: int | None, target: Hashable, random_state: Any, max_memory: int) -> None:
        self.study, self.predictor, self.runner = study, study.predictor, study.runner
        self.data = replace(study.data, offset=None)
        self.targets = study.outputs.choose(target)
        self.seed = checks.seed(random_state)
        self.max_memory = max_memory
        self.limit(len(self.data) if n_rows is None else checks.at_least("n_rows", n_rows, 1))

    def limit(self, n_rows: int) -> None:
        if len(self.data) > n_rows:
            self.data = self.data.take(sample_weighted_rows(self.data.row_weights, n_rows, self.seed))
        self.shares = self.data.row_weights / self.data.row_weights.sum()

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean over the rows, which are on the last axis."""
        return weighted_sum(values, self.shares)

    def check_memory(self, n_features: int, n_working_numbers: int = 0) -> None:
        """Refuse the call if the kept values of that many features and their pairs would not fit."""
        n_kept = n_features + min(n_features * (n_features - 1) // 2, _KEPT_PAIRS)
        n_numbers = len(self.targets) * len(self.data) * n_kept + n_working_numbers
        checks.memory(n_numbers, self.max_memory, "lower n_rows, pass one target= or use fewer features")


def weighted_sum(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the last axis. Unlike a matrix product, its rounding does not depend on the number of threads."""
    return np.asarray(np.einsum("...r,r->...", values, weights))


class Chunk(NamedTuple):
    """Values at some of the rows."""

    rows: slice
    mains: np.ndarray  # (features, rows); no features where the method has no main effects
    pairs: np.ndarray  # (pairs, rows)


class PairSource:
    """A method: it computes pairs' values at the sample's rows, and measures them."""

    sample: Sample
    unit: Unit
    names: list[Hashable]
    measured: Sequence[int]  # positions among the names; a pair of these that is not in `pairs` has no interaction
    features: np.ndarray  # the rising positions among the names to which `pairs` and the main effects refer
    pairs: np.ndarray  # (pairs, 2): sorted places in `features`, the lower one first
    own_notes: Sequence[Note] = ()

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        """The values of some of `self.pairs`, in chunks that do not depend on the number of workers."""
        raise NotImplementedError

    def measure(self, position: int, pairs: np.ndarray, chunks: Iterable[Chunk]) -> np.ndarray:
        """(measures, pairs) for the target at that position. The first is the strength, and the last the variance."""
        raise NotImplementedError

    @cached_property
    def margins(self) -> np.ndarray:
        """(targets, rows)."""
        margins = self.sample.runner.margins(self.sample.predictor.require_trees("Margins"), self.sample.data)
        return target_margins(margins, self.sample.targets).T

    @cached_property
    def variances(self) -> np.ndarray:
        """Of each target's margin, and 0 where that is rounding error."""
        variances = self.sample.mean((self.margins - self.sample.mean(self.margins)[:, None]) ** 2)
        return np.where(variances > self.sample.predictor.rounding(self.margins) ** 2, variances, 0.0)

    def describe(self, quantity: str) -> tuple[Measure, list[Note]]:
        """A result's measure and notes."""
        study, n_rows = self.sample.study, len(self.sample.data)
        notes = [*study.notes, *self.own_notes]
        if n_rows < len(study.data):
            notes.append(Note("interactions.note_sample", {"used": n_rows, "count": len(study.data)}))
        return Measure(quantity, self.sample.targets, "raw" if self.unit else "response", self.unit), notes


@dataclass(frozen=True)
class MeasuredPairs:
    """All pairs' measures, and the values of the strongest."""

    source: PairSource
    measures: np.ndarray  # (targets, measures, pairs)
    kept: np.ndarray  # the places of the strongest pairs over all targets, strongest first
    values: np.ndarray  # (targets, kept pairs, rows)
    mains: np.ndarray  # (targets, features, rows)


def measure_pairs(source: PairSource) -> MeasuredPairs:
    """If the values of all pairs are too many to hold, those of the strongest are computed a second time."""
    pairs, targets, n_rows = source.pairs, source.sample.targets, len(source.sample.data)
    is_held = len(pairs) <= _KEPT_PAIRS or len(targets) * len(pairs) * n_rows <= _HELD_NUMBERS
    batches = [pairs] if is_held else [pairs[part] for part in slices(len(pairs), _PAIRS_AT_ONCE)]
    with source.sample.runner.tracking(len(targets) * (1 if is_held else len(batches) + 1) * n_rows) as advance:
        by_target, held = [], []
        for position, target in enumerate(targets):
            chunks: list[Iterable[Chunk]] = [_counted(source, target, batch, advance) for batch in batches]
            if is_held:
                held.append(list(chunks[0]))
                chunks = [held[-1]]
            by_target.append(np.hstack([source.measure(position, *each) for each in zip(batches, chunks, strict=True)]))
        measures = np.stack(by_target)
        kept = np.argsort(-measures[:, 0].max(axis=0), kind="stable")[:_KEPT_PAIRS]
        if not is_held:
            held = [list(_counted(source, target, pairs[kept], advance)) for target in targets]

    mains = np.empty((len(targets), len(held[0][0].mains), n_rows))
    # In this order in memory, a result's table of rows by pairs needs no copy.
    values = np.empty((len(kept), len(targets), n_rows)).transpose(1, 0, 2)
    for position, target_chunks in enumerate(held):
        for chunk in target_chunks:
            mains[position, :, chunk.rows] = chunk.mains
            values[position, :, chunk.rows] = chunk.pairs[kept] if is_held else chunk.pairs
    return MeasuredPairs(source, measures, kept, values, mains)


def _counted(
    source: PairSource, target: ModelTarget, pairs: np.ndarray, advance: Callable[[float], None]
) -> Iterator[Chunk]:
    """The chunks, each reported to the progress bar."""
    for chunk in source.chunks(target, pairs):
        yield chunk
        advance(chunk.rows.stop - chunk.rows.start)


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
