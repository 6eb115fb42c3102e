"""Path-dependent SHAP interaction values."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from treeviz._kernels.shap import shap_pairs as kernels
from treeviz._kernels.simd import LANES
from treeviz._models.outputs import ModelTarget
from treeviz.compute._common.runner import FIXED_PARTS, rows_per_chunk, slices
from treeviz.compute._interactions.pairs import Chunk, MeasuredPairs, PairSource, RunningVariance, Sample, measure_pairs

_STEPS_PER_CHUNK = 200_000_000  # nodes × rows; keeps a chunk short enough for Ctrl-C and the progress bar
_MIN_STEPS = 1_000_000  # below this, a task costs more than it saves
_ROUNDING = 1e-12  # of the largest leaf; a smaller interaction is rounding error


def shap_pairs(sample: Sample, wanted: list[int] | None) -> MeasuredPairs:
    source = _ShapSource(sample, wanted)
    measured = measure_pairs(source)
    measured.values[np.abs(measured.values).max(axis=2) <= source.rounding] = 0.0
    return measured


class _ShapSource(PairSource):
    """The values φ_jk + φ_kj. Every feature stays in the game, whichever pairs are wanted."""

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

    def measure(self, position: int, pairs: np.ndarray, chunks: Iterable[Chunk]) -> np.ndarray:
        """(2, pairs): the mean absolute values, and the variances."""
        strength, values = np.zeros(len(pairs)), RunningVariance()
        for chunk in chunks:
            strength += np.einsum("pr,r->p", np.abs(chunk.pairs), self.sample.shares[chunk.rows])
            values.add(chunk.pairs, self.sample.shares[chunk.rows])
        return np.where(strength > self.rounding, [strength, values.variance], 0.0)
