"""A sample of rows, measuring its pairs a batch at a time to keep the strongest, and SHAP interaction values."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from treeviz import _checks as checks
from treeviz._data.sampling import sample_weighted_rows
from treeviz._kernels.shap import shap_pairs as kernels
from treeviz._kernels.simd import LANES
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import FIXED_PARTS, rows_per_chunk, slices
from treeviz.compute._common.study import Study
from treeviz.results.measure import Measure, Note, Unit

DEFAULT_ROWS = 1000
_KEPT_PAIRS = 200  # only the strongest keep their values at every row
_PAIRS_AT_ONCE = 2**15
_HELD_NUMBERS = 2**23  # up to this many values are held, so that the strongest need not be computed twice
_STEPS_PER_CHUNK = 200_000_000  # nodes × rows; keeps a chunk short enough for Ctrl-C and the progress bar
_MIN_STEPS = 1_000_000  # below this, a task costs more than it saves
_ROUNDING = 1e-12  # of the largest leaf; a smaller interaction is rounding error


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

        def counted(target: ModelTarget, batch: np.ndarray) -> Iterator[Chunk]:
            for chunk in source.chunks(target, batch):
                yield chunk
                advance(chunk.rows.stop - chunk.rows.start)

        by_target, held = [], []
        for position, target in enumerate(targets):
            chunks: list[Iterable[Chunk]] = [counted(target, batch) for batch in batches]
            if is_held:
                held.append(list(chunks[0]))
                chunks = [held[-1]]
            by_target.append(np.hstack([source.measure(position, *each) for each in zip(batches, chunks, strict=True)]))
        measures = np.stack(by_target)
        kept = np.argsort(-measures[:, 0].max(axis=0), kind="stable")[:_KEPT_PAIRS]
        if not is_held:
            held = [list(counted(target, pairs[kept])) for target in targets]

    mains = np.empty((len(targets), len(held[0][0].mains), n_rows))
    # In this order in memory, a result's table of rows by pairs needs no copy.
    values = np.empty((len(kept), len(targets), n_rows)).transpose(1, 0, 2)
    for position, target_chunks in enumerate(held):
        for chunk in target_chunks:
            mains[position, :, chunk.rows] = chunk.mains
            values[position, :, chunk.rows] = chunk.pairs[kept] if is_held else chunk.pairs
    return MeasuredPairs(source, measures, kept, values, mains)


class RunningVariance:
    """The weighted variances of several series that arrive a chunk of rows at a time (Chan et al., 1979)."""

    def __init__(self) -> None:
        self._weight = 0.0
        self._mean = np.zeros(1)
        self._squares = self.variance = np.zeros(1)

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
        self._weight, self.variance = total, self._squares / total


def shap_pairs(sample: Sample, wanted: list[int] | None) -> MeasuredPairs:
    asks_library = sample.predictor.adapter.has_own_shap and not isinstance(sample.predictor, TreePredictor)
    source = _LibrarySource(sample, wanted) if asks_library else _TreeSource(sample, wanted)
    measured = measure_pairs(source)
    measured.values[np.abs(measured.values).max(axis=2) <= source.rounding] = 0.0
    return measured


class _ShapSource(PairSource):
    """The values φ_jk + φ_kj. Every feature stays in the game, whichever pairs are wanted."""

    rounding: float

    def measure(self, position: int, pairs: np.ndarray, chunks: Iterable[Chunk]) -> np.ndarray:
        """(2, pairs): the mean absolute values, and the variances."""
        strength, values = np.zeros(len(pairs)), RunningVariance()
        for chunk in chunks:
            strength += np.einsum("pr,r->p", np.abs(chunk.pairs), self.sample.shares[chunk.rows])
            values.add(chunk.pairs, self.sample.shares[chunk.rows])
        return np.where(strength > self.rounding, [strength, values.variance], 0.0)


class _LibrarySource(_ShapSource):
    """For CatBoost models whose trees cannot be read."""

    def __init__(self, sample: Sample, wanted: list[int] | None) -> None:
        predictor = sample.predictor
        self.sample, self.unit = sample, predictor.outputs.link.unit
        self.names, credited = predictor.features.credit()
        self.features, self.measured = np.arange(len(self.names)), wanted or range(len(self.names))
        self.pairs = np.array(list(combinations(self.measured, 2)), np.int64).reshape(-1, 2)
        sample.check_memory(len(self.measured))
        self._members = np.eye(len(self.names))[credited]  # (input columns, features)
        self.rounding = _ROUNDING * np.abs(self.margins).max()

    @cached_property
    def margins(self) -> np.ndarray:
        return target_margins(self.sample.predictor.own_margins(self.sample.data), self.sample.targets).T

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        predictor, table = self.sample.predictor, self.sample.data.table
        for rows in slices(len(table), rows_per_chunk(len(self._members) ** 2 * predictor.outputs.n_margins)):
            inputs = predictor.inputs(table.take(rows))
            by_column = predictor.adapter.own_shap_pairs(inputs, self.sample.runner.n_threads)[..., target.raw_column]
            halves = (self._members.T @ by_column @ self._members)[:, pairs[:, 0], pairs[:, 1]]
            yield Chunk(rows, np.empty((0, len(halves))), 2 * target.sign * halves.T)


class _TreeSource(_ShapSource):
    def __init__(self, sample: Sample, wanted: list[int] | None) -> None:
        self._predictor = sample.predictor.require_trees(
            "SHAP interaction values", "Pass method='h', which uses predict."
        )
        self.sample, self.unit = sample, self._predictor.outputs.link.unit
        self.names, credited = self._predictor.features.credit()
        n_features = len(self.names)
        self.features, self.measured = np.arange(n_features), wanted or range(n_features)
        ensemble = self._predictor.ensemble
        self.rounding = _ROUNDING * np.abs(ensemble.values).max(initial=0) * np.abs(ensemble.scale).max()
        self._feature_of_column = credited[ensemble.columns]
        sample.check_memory(len(wanted or np.unique(self._feature_of_column)))

        outputs = sorted({target.raw_column for target in sample.targets})
        if ensemble.outputs_share_trees:
            outputs = outputs[:1]
        keys = np.empty(0, np.int64)
        for output in outputs:
            pairs = kernels.pairs_on_paths(ensemble.with_outputs([output]), self._feature_of_column, n_features)
            keys = np.union1d(keys, pairs[:, 0] * n_features + pairs[:, 1])
        self.pairs = np.column_stack(np.divmod(keys, n_features))
        if wanted is not None:
            self.pairs = self.pairs[np.isin(self.pairs, wanted).all(axis=1)]

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        """The workers share the trees, not the rows: a deep forest takes long even for one block of rows."""
        ensemble = self._predictor.ensemble.with_outputs([target.raw_column])
        table, n_nodes = self.sample.data.table, max(1, len(ensemble.nodes))
        max_rows = min(_STEPS_PER_CHUNK // n_nodes, rows_per_chunk(self._predictor.row_size + len(pairs)))
        n_parts = int(np.clip(n_nodes * len(table) // _MIN_STEPS, 1, FIXED_PARTS))
        parts = [ensemble.with_trees(slice(first, None, n_parts)) for first in range(min(n_parts, ensemble.n_trees))]
        for rows in slices(len(table), LANES * max(1, max_rows // LANES)):
            matrix = self._predictor.matrix(table.take(rows))
            arguments = (matrix, self._feature_of_column, len(self.features), pairs)
            values = np.zeros((len(matrix), len(pairs)))
            for part_values in self.sample.runner.run(
                [partial(kernels.shap_pairs, each, *arguments) for each in parts]
            ):
                values += part_values
            yield Chunk(rows, np.empty((0, len(matrix))), values.T * target.sign)
