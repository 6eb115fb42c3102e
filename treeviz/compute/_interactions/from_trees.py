"""Exact main effects and pure interactions, from the trees."""

import math
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from treeviz._kernels.effects.pair_terms import NUMBERS_PER_TERM, Terms, count_terms, find_terms
from treeviz._kernels.effects.pair_values import pair_values
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.layouts import Columns
from treeviz._kernels.simd import LANES
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Task, rows_per_chunk, slices
from treeviz.compute._interactions.pair_source import Chunk, Selection
from treeviz.compute._interactions.request import Request

_TERMS_PER_TASK = 2**18
_ROWS_PER_STEP = 8  # a term takes about as long for this many rows as a split does for one


def separate_features(predictor: Predictor, wanted: list[int] | None) -> dict[int, np.ndarray] | None:
    """Each wanted feature's matrix columns, if it has any. None without trees, or if a step mixes it with others."""
    if not isinstance(predictor, TreePredictor):
        return None
    columns_of = {}
    for feature in wanted or range(len(predictor.features.names)):
        columns = predictor.columns_set_by([feature])
        if columns is None:
            return None
        if len(columns):
            columns_of[feature] = columns
    return columns_of


class TreeSource:
    """A `PairSource` of partial dependences, up to constants, with the request's rows as the background."""

    def __init__(self, request: Request, columns_of: dict[int, np.ndarray], selection: Selection) -> None:
        self.request = request
        self._selection = selection
        self.features = np.array(list(columns_of), np.int64)
        self._predictor = request.predictor.require_trees("Exact interactions")
        self._ensemble = self._predictor.ensemble
        # The kernels see all other columns as one more feature, the last.
        self._n_features = len(columns_of) + 1
        self._feature_of_column = np.full(len(self._ensemble.columns), len(columns_of), np.uint32)
        for place, columns in enumerate(columns_of.values()):
            self._feature_of_column[columns] = place
        self._outputs = sorted({target.raw_column for target in request.targets})
        self._terms: dict[int, list[Terms]] = {}

        n_terms = int(count_terms(self._ensemble, self._feature_of_column)[:, 1].sum())
        n_matrix_numbers = len(request.data) * len(self._ensemble.columns)
        request.check_memory(len(columns_of), NUMBERS_PER_TERM * n_terms + 2 * n_matrix_numbers)

    @cached_property
    def margins(self) -> np.ndarray:
        """(targets, rows)."""
        margins = self.request.runner.margins(self._predictor, self.request.data)
        return target_margins(margins, self.request.targets).T

    @cached_property
    def pairs(self) -> np.ndarray:
        outputs = self._outputs[:1] if self._ensemble.outputs_share_trees else self._outputs
        keys = np.empty(0, np.int64)
        for output in outputs:
            keys = pd.unique(np.concatenate([keys, *(terms.pairs for terms in self._terms_of(output))]))
        lower, higher = np.divmod(np.sort(keys), self._n_features)
        is_pair = (lower < higher) & (higher < len(self.features))
        return self._selection.among(np.column_stack([lower[is_pair], higher[is_pair]]), self.features)

    def chunks(self, target: ModelTarget, pairs: np.ndarray) -> Iterator[Chunk]:
        parts = self._terms_of(target.raw_column)
        keys = pd.Index(pairs[:, 0] * self._n_features + pairs[:, 1])
        places = [keys.get_indexer(terms.pairs).astype(np.int64) for terms in parts]
        add_up = partial(
            pair_values, self._ensemble, parts, places, len(pairs), self._feature_of_column, self._n_features
        )
        for rows, (mains, values) in self.request.runner.map_rows(
            len(self.request.data),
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
        table = self.request.data.table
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
        data, runner = self.request.data, self.request.runner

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
