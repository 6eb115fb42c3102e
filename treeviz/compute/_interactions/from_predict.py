"""Main effects and pure interactions through `predict`, for a model whose trees cannot give them.

A partial dependence at every row costs rows² predictions, so this takes few rows and few features.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._interactions.pair_source import Chunk, Selection
from treeviz.compute._interactions.request import Request, weighted_sum
from treeviz.results.measure import Unit

MAX_ROWS = 100
MAX_FEATURES = 8


class PredictSource:
    """A `PairSource` of partial dependences, with at most `MAX_ROWS` of the request's rows as the background."""

    def __init__(self, request: Request, selection: Selection) -> None:
        """Unless the selection names features, it covers the most important ones."""
        wanted = selection.features
        self.request = request.sampled(MAX_ROWS)
        n_features = len(request.predictor.features.names)
        self.request.check_memory(len(wanted) if wanted else min(n_features, MAX_FEATURES))
        self.is_limited = wanted is None and n_features > MAX_FEATURES
        chosen = set(wanted or range(n_features))
        if self.is_limited:
            chosen = self._most_important()
        if selection.partner is not None:
            chosen.add(selection.partner)
        self.features = np.array(sorted(chosen), np.int64)
        pairs = np.array(list(combinations(range(len(chosen)), 2)), np.int64).reshape(-1, 2)
        self.pairs = selection.among(pairs, self.features)

        terms = [(place,) for place in range(len(chosen))] + [tuple(pair) for pair in self.pairs]
        self._dependences = {}
        with request.runner.tracking(len(terms)) as advance:
            for term in terms:
                self._dependences[term] = self._dependence(self.features[list(term)].tolist())
                advance(1)

    @cached_property
    def margins(self) -> np.ndarray:
        """(targets, rows)."""
        return self._predict(self.request.data.table)

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        position, n_rows = self.request.targets.index(target), len(self.request.data)
        mains = np.stack([self._dependences[place,][position] for place in range(len(self.features))])
        values = np.empty((len(pairs), n_rows))
        for place, (first, second) in enumerate(pairs):
            values[place] = self._dependences[first, second][position] - mains[first] - mains[second]
        yield Chunk(slice(0, n_rows), mains, values)

    def _dependence(self, features: Sequence[int]) -> np.ndarray:
        """(targets, rows): the mean margin when all rows take the features from one row."""
        n_rows = len(self.request.data)
        n_at_once = max(1, rows_per_chunk(self.request.predictor.row_size) // n_rows)
        donors = np.arange(n_rows)
        parts = [self._with_values_of(donors[part], features) for part in slices(n_rows, n_at_once)]
        return weighted_sum(np.hstack(parts), self.request.shares)

    def _with_values_of(self, donors: np.ndarray, features: Sequence[int]) -> np.ndarray:
        """(targets, donors, rows): the rows' margins with the features taken from each donor."""
        table = self.request.data.table
        # The first copy of the table has the donors at their own positions.
        copies = table.take(np.tile(np.arange(len(table)), len(donors)))
        changed = copies.shuffled(features, donors.repeat(len(table)))
        return self._predict(changed).reshape(-1, len(donors), len(table))

    def _most_important(self) -> set[int]:
        """The features that change the margins most when they are shuffled."""
        table = self.request.data.table
        order = np.random.default_rng(self.request.seed).permutation(len(table))
        changes = np.zeros(len(self.request.predictor.features.names))
        candidates = np.unique(table.data.indices) if table.is_sparse else np.arange(len(changes))
        with self.request.runner.tracking(len(candidates)) as advance:
            for feature in candidates.tolist():
                change = self._predict(table.shuffled([feature], order)) - self.margins
                changes[feature] = weighted_sum(change**2, self.request.shares).sum()
                advance(1)
        return set(np.argsort(-changes, kind="stable")[:MAX_FEATURES].tolist())

    def _predict(self, table: Table) -> np.ndarray:
        """(targets, rows), on the scale of the model's `margin_unit`."""
        predictor, targets, runner = self.request.predictor, self.request.targets, self.request.runner
        if isinstance(predictor, TreePredictor):
            return target_margins(runner.margins(predictor, Dataset(table)), targets).T
        if predictor.prepared.margin_unit is not Unit.RESPONSE:
            return target_margins(predictor.own_margins(Dataset(table)), targets).T
        return runner.predict(predictor, Dataset(table))[:, [target.column for target in targets]].T
