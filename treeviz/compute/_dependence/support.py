"""Where along a feature the other features make its values implausible, so that a curve there is a guess.

The rows are ranked by the value that their other features lead one to expect, and cut into strata. A value is
implausible for a stratum if it lies outside the range that the stratum's rows have.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from treeviz._data.categories import holds_vectors
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._data.times import axis_numbers, has_labels
from treeviz._kernels.effects.dependence import split_counts
from treeviz._models.predictor import Predictor, TreePredictor

_MAX_ROWS = 1000
_MAX_FEATURES = 100  # those that the trees split most
_MAX_REGRESSORS = 8
_MAX_STRATA = 9
_MIN_STRATA = 3
_STRATUM_ROWS = 30
# A value in the far tail is rare whatever the other features are. It is judged as the one beyond which
# an independent feature would have this many of a stratum's rows.
_TAIL_ROWS = 3


class Support:
    """Judges values against a sample of the rows."""

    def __init__(self, predictor: Predictor, data: Dataset, seed: int) -> None:
        self._predictor = predictor
        rows = sample_weighted_rows(data.row_weights, _MAX_ROWS, seed)
        self._rows = np.random.default_rng(seed).permutation(rows)
        self._table = data.table.take(self._rows)

    def unsupported_share(
        self, feature: int, values: pd.Series, points: np.ndarray, pooled: pd.Series | None = None
    ) -> np.ndarray:
        """For each point, the share of the rows for which it is implausible.

        `values` are the feature's in all rows. Where those are one group, `pooled` are the values of all groups.
        """
        numbers = axis_numbers(values.iloc[self._rows])
        known = np.flatnonzero(np.isfinite(numbers))
        n_strata = min(len(known) // _STRATUM_ROWS, _MAX_STRATA)
        others = [bins[known] for other, bins in self._bins.items() if other != feature]
        if n_strata < _MIN_STRATA or not others:
            return np.zeros(len(points))
        numbers = numbers[known]
        expected = _expected_ranks(np.array(others), pd.Series(numbers).rank().to_numpy())
        strata = np.array_split(numbers[np.argsort(expected, kind="stable")], n_strata)
        lows, highs = np.sort([(stratum.min(), stratum.max()) for stratum in strata], axis=0).T

        usual = numbers if pooled is None else axis_numbers(pooled)
        tail = _TAIL_ROWS * n_strata / len(numbers)
        judged = np.clip(points, *np.quantile(usual[np.isfinite(usual)], [tail, 1 - tail], method="nearest"))
        n_outside = n_strata - np.searchsorted(lows, judged, "right") + np.searchsorted(highs, judged)
        return np.asarray(n_outside / n_strata)

    @cached_property
    def _bins(self) -> dict[int, np.ndarray]:
        n_bins = int(np.sqrt(len(self._rows)) / 2) + 1
        features = self._predictor.features
        used = [each for each in _most_used(self._predictor) if not holds_vectors(self._table, each)]
        return {feature: _binned(features.values(feature, self._table), n_bins) for feature in used}


def _most_used(predictor: Predictor) -> list[int]:
    """The features that reach the estimator, or of too many those that its trees split most."""
    lineage = predictor.features.lineage
    features = sorted(frozenset().union(*(column.sources for column in lineage)))
    if len(features) > _MAX_FEATURES and isinstance(predictor, TreePredictor):
        n_splits = np.zeros(len(predictor.features.names))
        for position, count in zip(predictor.ensemble.columns, split_counts(predictor.ensemble), strict=True):
            n_splits[list(lineage[position].sources)] += count
        features.sort(key=lambda feature: -n_splits[feature])
    return features[:_MAX_FEATURES]


def _binned(values: pd.Series, n_bins: int) -> np.ndarray:
    """Each row's bin: a range of numbers or times, or a common category. Missing values have their own."""
    if has_labels(values):
        codes = values.cat.codes.to_numpy(np.int64) + 1
        by_count = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        return np.asarray(np.minimum(by_count[codes], 2 * n_bins))
    numbers = axis_numbers(values)
    distinct, which, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    # The middle of a run of equal values keeps a rare value apart from a common one.
    ranks = np.cumsum(counts) - counts / 2
    return np.asarray(np.where(np.isnan(distinct), n_bins, ranks * n_bins // len(numbers)).astype(np.int64)[which])


def _expected_ranks(bins: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """An additive fit to the most telling of `bins`, (features, rows).

    Each half of the rows is predicted from the other, so that many features cannot fit noise.
    """
    n_cells = int(bins.max()) + 1
    cells = bins + n_cells * np.arange(len(bins))[:, None]
    centered = ranks - ranks.mean()
    is_even = np.arange(len(ranks)) % 2 == 0
    expected = np.empty(len(ranks))
    for fitted in (is_even, ~is_even):
        own, target = cells[:, fitted].ravel(), centered[fitted]
        sums = np.bincount(own, np.tile(target, len(bins)), n_cells * len(bins))
        means = (sums / (np.bincount(own, minlength=len(sums)) + 1))[cells]
        best = means[np.argsort(-means[:, fitted] @ target, kind="stable")[:_MAX_REGRESSORS]]
        slopes = np.linalg.lstsq(best[:, fitted].T, target, rcond=None)[0]
        expected[~fitted] = slopes @ best[:, ~fitted]
    return expected
