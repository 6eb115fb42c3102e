"""Friedman's H statistic: how far a pair's partial dependence is from the sum of its two main effects."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._kernels.effects.pair_terms import NUMBERS_PER_TERM, Terms, count_terms, find_terms
from treeviz._kernels.effects.pair_values import pair_values
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.layouts import Columns
from treeviz._kernels.simd import LANES
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import Task, rows_per_chunk, slices
from treeviz.compute._interactions.pairs import Chunk, MeasuredPairs, PairSource, RunningVariance, Sample, measure_pairs
from treeviz.results.measure import Note, Unit

_MAX_PREDICT_ROWS = 100
_MAX_PREDICT_FEATURES = 8
_TERMS_PER_TASK = 2**18
_ROWS_PER_STEP = 8  # a term takes about as long for this many rows as a split does for one


@dataclass(frozen=True)
class Selection:
    """Which features and pairs are wanted, by their positions in X. By default all are."""

    features: list[int] | None = None
    partner: int | None = None  # only this feature's pairs
    pairs: list[tuple[int, ...]] | None = None  # only these, each with the lower position first

    def among(self, pairs: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The wanted ones of some pairs of places in `features`."""
        if self.partner is not None:
            pairs = pairs[(features[pairs] == self.partner).any(axis=1)]
        if self.pairs is not None:
            pairs = pairs[np.array([tuple(pair) in self.pairs for pair in features[pairs].tolist()], bool)]
        return pairs


def decompose(sample: Sample, selection: Selection) -> MeasuredPairs:
    """The centred main effects and pure interactions at the rows."""
    source = _source(sample, selection)
    measured = measure_pairs(source)
    for values in (measured.values, measured.mains):
        values -= sample.mean(values)[..., None]
    measured.values[np.abs(measured.values).max(axis=2) <= source.rounding[:, None]] = 0.0
    return measured


def _source(sample: Sample, selection: Selection) -> "_DependenceSource":
    """The trees, unless the model has none or a step mixes a wanted feature with others."""
    if not isinstance(sample.predictor, TreePredictor):
        return _PredictSource(sample, selection)
    columns_of = {}
    for feature in selection.features or range(len(sample.predictor.features.names)):
        if (columns := sample.predictor.columns_set_by([feature])) is None:
            return _PredictSource(sample, selection)
        if len(columns):
            columns_of[feature] = columns
    return _TreeSource(sample, columns_of, selection)


class _DependenceSource(PairSource):
    """Partial dependences, up to constants, with the sample's rows as the background."""

    def __init__(self, sample: Sample, selection: Selection) -> None:
        self.sample, self.unit = sample, sample.predictor.prepared.margin_unit
        self.names = sample.predictor.features.names
        self.measured = selection.features or range(len(self.names))

    @cached_property
    def rounding(self) -> np.ndarray:
        """For each target, the size of an interaction that is only rounding error."""
        return self.sample.predictor.rounding(self.margins)

    def measure(self, position: int, pairs: np.ndarray, chunks: Iterable[Chunk]) -> np.ndarray:
        """(3, pairs): the pure interactions' root mean squares, H², and their variances."""
        pure, joint = RunningVariance(), RunningVariance()
        for chunk in chunks:
            pure.add(chunk.pairs, self.sample.shares[chunk.rows])
            joint.add(chunk.pairs + chunk.mains[pairs[:, 0]] + chunk.mains[pairs[:, 1]], self.sample.shares[chunk.rows])
        min_variance = self.rounding[position] ** 2
        pure_variance = np.where(pure.variance > min_variance, pure.variance, 0.0)
        h2 = np.divide(pure_variance, joint.variance, out=np.zeros(len(pairs)), where=joint.variance > min_variance)
        return np.stack([np.sqrt(pure_variance), h2, pure_variance])


class _TreeSource(_DependenceSource):
    """Exact values from the trees."""

    def __init__(self, sample: Sample, columns_of: dict[int, np.ndarray], selection: Selection) -> None:
        super().__init__(sample, selection)
        self.features = np.array(list(columns_of), np.int64)
        self._predictor = sample.predictor.require_trees("Exact interactions")
        self._ensemble = self._predictor.ensemble
        # The kernels see all other columns as one more feature, the last.
        self._n_features = len(columns_of) + 1
        self._feature_of_column = np.full(len(self._ensemble.columns), len(columns_of), np.uint32)
        for place, columns in enumerate(columns_of.values()):
            self._feature_of_column[columns] = place
        self._terms: dict[int, list[Terms]] = {}

        n_terms = int(count_terms(self._ensemble, self._feature_of_column)[:, 1].sum())
        n_matrix_numbers = len(sample.data) * len(self._ensemble.columns)
        sample.check_memory(len(columns_of), NUMBERS_PER_TERM * n_terms + 2 * n_matrix_numbers)

        outputs = sorted({target.raw_column for target in sample.targets})
        keys = np.empty(0, np.int64)
        for output in outputs[:1] if self._ensemble.outputs_share_trees else outputs:
            keys = pd.unique(np.concatenate([keys, *(terms.pairs for terms in self._terms_of(output))]))
        lower, higher = np.divmod(np.sort(keys), self._n_features)
        is_pair = (lower < higher) & (higher < len(self.features))
        self.pairs = selection.among(np.column_stack([lower[is_pair], higher[is_pair]]), self.features)

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        parts = self._terms_of(target.raw_column)
        keys = pd.Index(pairs[:, 0] * self._n_features + pairs[:, 1])
        places = [keys.get_indexer(terms.pairs).astype(np.int64) for terms in parts]
        add_up = partial(
            pair_values, self._ensemble, parts, places, len(pairs), self._feature_of_column, self._n_features
        )
        for rows, (mains, values) in self.sample.runner.map_rows(
            len(self.sample.data),
            lambda rows: partial(add_up, self._matrix[rows]),
            row_cost=1 + sum(len(terms.amounts) for terms in parts) // _ROWS_PER_STEP,
            row_numbers=self._n_features + len(pairs),
            multiple=LANES,
            summed=True,
        ):
            mains *= target.sign
            values *= target.sign
            yield Chunk(rows, mains[:-1], values)

    @cached_property
    def _matrix(self) -> np.ndarray:
        table = self.sample.data.table
        parts = slices(len(table), rows_per_chunk(self._predictor.row_size))
        return np.concatenate([self._predictor.matrix(table.take(rows)) for rows in parts])

    def _terms_of(self, output: int) -> list[Terms]:
        if output not in self._terms:
            if self._ensemble.outputs_share_trees:  # each output's terms are then as large as those of a whole model
                self._terms.clear()
            self._terms[output] = self._find_terms(self._ensemble.with_outputs([output]))
        return self._terms[output]

    def _find_terms(self, ensemble: Ensemble) -> list[Terms]:
        """A part for each run of trees. A tree's terms do not depend on the run that it is in."""
        sizes = count_terms(ensemble, self._feature_of_column)
        background = Columns.of(self._matrix)
        data, runner = self.sample.data, self.sample.runner

        def make_task(trees: slice) -> Task:
            features = (self._feature_of_column, self._n_features)
            return partial(find_terms, ensemble.with_trees(trees), sizes[trees], *features, background, data.weights)

        n_tasks = max(runner.n_workers, math.ceil(sizes[:, 1].sum() / _TERMS_PER_TASK))
        runs = slices(ensemble.n_trees, max(1, math.ceil(ensemble.n_trees / n_tasks)))
        parts: list[Terms] = []
        with runner.tracking(len(runs)) as advance:
            for wave in slices(len(runs), 4 * runner.n_workers):
                parts += runner.run([make_task(trees) for trees in runs[wave]])
                advance(wave.stop - wave.start)
        return parts


class _PredictSource(_DependenceSource):
    """Values through `predict`. Each term costs rows² predictions, so this takes few rows and few features."""

    def __init__(self, sample: Sample, selection: Selection) -> None:
        """Unless the selection names features, it covers the most important ones."""
        wanted = selection.features
        super().__init__(sample, selection)
        sample.limit(_MAX_PREDICT_ROWS)
        n_features = len(self.names)
        self.sample.check_memory(len(wanted) if wanted else min(n_features, _MAX_PREDICT_FEATURES))
        self.own_notes = [Note("interactions.note_predict")]
        chosen = set(wanted or range(n_features))
        if wanted is None and n_features > _MAX_PREDICT_FEATURES:
            chosen = self._most_important()
            self.measured = sorted(chosen)
            self.own_notes.append(Note("interactions.note_top_features", {"count": len(chosen)}))
        if selection.partner is not None:
            chosen.add(selection.partner)
        self.features = np.array(sorted(chosen), np.int64)
        pairs = np.array(list(combinations(range(len(chosen)), 2)), np.int64).reshape(-1, 2)
        self.pairs = selection.among(pairs, self.features)

        terms = [(place,) for place in range(len(chosen))] + [tuple(pair) for pair in self.pairs]
        self._dependences = {}
        with sample.runner.tracking(len(terms)) as advance:
            for term in terms:
                self._dependences[term] = self._dependence(self.features[list(term)].tolist())
                advance(1)

    @cached_property
    def margins(self) -> np.ndarray:
        """(targets, rows)."""
        return self._predict(self.sample.data.table)

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        position, n_rows = self.sample.targets.index(target), len(self.sample.data)
        mains = np.stack([self._dependences[place,][position] for place in range(len(self.features))])
        values = np.empty((len(pairs), n_rows))
        for place, (first, second) in enumerate(pairs):
            values[place] = self._dependences[first, second][position] - mains[first] - mains[second]
        yield Chunk(slice(0, n_rows), mains, values)

    def _dependence(self, features: Sequence[int]) -> np.ndarray:
        """(targets, rows): the mean margin when all rows take the features from one row."""
        table, n_rows, parts = self.sample.data.table, len(self.sample.data), []
        for part in slices(n_rows, max(1, rows_per_chunk(self.sample.predictor.row_size) // n_rows)):
            donors = np.arange(n_rows)[part]
            # The first copy of the table has the donors at their own positions.
            copies = table.take(np.tile(np.arange(n_rows), len(donors)))
            margins = self._predict(copies.shuffled(features, donors.repeat(n_rows)))
            parts.append(margins.reshape(-1, len(donors), n_rows))
        return self.sample.mean(np.hstack(parts))

    def _most_important(self) -> set[int]:
        """The features that change the margins most when they are shuffled."""
        table = self.sample.data.table
        order = np.random.default_rng(self.sample.seed).permutation(len(table))
        changes = np.zeros(len(self.names))
        candidates = np.unique(table.data.indices) if table.is_sparse else np.arange(len(changes))
        with self.sample.runner.tracking(len(candidates)) as advance:
            for feature in candidates.tolist():
                change = self._predict(table.shuffled([feature], order)) - self.margins
                changes[feature] = self.sample.mean(change**2).sum()
                advance(1)
        return set(np.argsort(-changes, kind="stable")[:_MAX_PREDICT_FEATURES].tolist())

    def _predict(self, table: Table) -> np.ndarray:
        """(targets, rows), on the scale of the model's `margin_unit`."""
        predictor, targets, runner = self.sample.predictor, self.sample.targets, self.sample.runner
        if isinstance(predictor, TreePredictor):
            return target_margins(runner.margins(predictor, Dataset(table)), targets).T
        if predictor.prepared.margin_unit is not Unit.RESPONSE:
            return target_margins(predictor.own_margins(Dataset(table)), targets).T
        return runner.predict(predictor, Dataset(table))[:, [target.column for target in targets]].T
