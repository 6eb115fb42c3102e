"""One row's predictions from a sum of trees, for all values of one or two features.

One walk finds the splits that the row can come to when at most two features change. Values that those splits do
not tell apart predict alike, so the nearest stands for them all. The dependence kernel then fills in the grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treeviz._kernels.effects import dependence
from treeviz._kernels.effects.dependence import Axis
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.nodes import CATEGORICAL, FLAG_BITS, LEAF, MISSING_RIGHT
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._common.study import Study
from treeviz.compute._counterfactuals.candidates import Candidates, changed_rows

_NONE = -1  # in place of a group
_TREES_AT_ONCE = 64


@dataclass(frozen=True)
class _Feature:
    """A feature's candidates as the trees see them, and the splits that may tell them apart."""

    group: int
    axis: Axis
    thresholds: list[np.ndarray]  # for each of the axis' columns, sorted
    partners: list[np.ndarray]  # for each threshold, the other group that must change for the row to come there


class RowTrees:
    """Features that feed a common column, as those of a ratio do, form a group. Most groups are one feature."""

    def __init__(self, study: Study, predictor: TreePredictor, row: int, candidates: Sequence[Candidates]) -> None:
        self._predictor, self._data, self._row = predictor, study.data, row
        one = study.data.take([row])
        self._matrix, self._shift = predictor.matrix(one.table), predictor.margin_shift(one)
        self._columns: dict[int, list[int]] = {each.feature: [] for each in candidates}
        for column, position in enumerate(predictor.ensemble.columns):
            for feature in predictor.features.lineage[position].sources & self._columns.keys():
                self._columns[feature].append(column)
        self._groups = np.full(len(predictor.ensemble.columns), _NONE)
        for feature, columns in self._columns.items():
            self._groups[np.isin(self._groups, np.setdiff1d(self._groups[columns], _NONE))] = feature
            self._groups[columns] = feature

        ensemble = predictor.ensemble
        parts = [
            _splits_in_reach(ensemble, ensemble.roots[trees], self._matrix[0], self._groups)
            for trees in slices(max(ensemble.n_trees, 1), _TREES_AT_ONCE)
        ]
        positions, partners = np.concatenate(parts, axis=1)
        nodes = ensemble.nodes[positions]
        split_columns = nodes["key"] >> FLAG_BITS
        order = np.lexsort([nodes["threshold"], split_columns])
        ends = np.searchsorted(split_columns[order], np.arange(1, len(self._groups)))
        self._thresholds = np.split(nodes["threshold"][order], ends)
        self._partners = np.split(partners[order], ends)
        self._features: dict[int, _Feature] = {}

    def reads(self, candidates: Candidates) -> bool:
        """Whether the row can come to a split on the feature."""
        return any(len(self._thresholds[column]) for column in self._columns[candidates.feature])

    def are_separate(self, changing: Sequence[Candidates]) -> bool:
        """Whether each feature's columns can be set without regard to the other's."""
        return len({self._feature(each).group for each in changing}) == len(changing)

    def distinct(self, changing: Sequence[Candidates], which: int, chosen: np.ndarray) -> np.ndarray:
        """Of one feature's `chosen` candidates, the nearest of each set that the trees treat alike."""
        candidates = changing[which]
        feature, partner = self._feature(candidates), self._feature(changing[-1 - which]).group
        chosen = chosen[np.argsort(candidates.distances[chosen], kind="stable")]
        sets = np.zeros(len(chosen), np.int64)
        for place, column in enumerate(feature.axis.columns):
            values, partners = feature.axis.cells[chosen, place], feature.partners[place]
            if not self._is_categorical(column):
                thresholds = feature.thresholds[place][(partners == _NONE) | (partners == partner)]
                values = np.where(np.isnan(values), np.nan, np.searchsorted(thresholds, values))
            codes = np.unique(values, return_inverse=True)[1]
            sets = np.unique(sets * len(chosen) + codes, return_inverse=True)[1] if place else codes
        return np.sort(chosen[np.unique(sets, return_index=True)[1]])

    def predict(self, changing: Sequence[Candidates], chosen: Sequence[np.ndarray]) -> np.ndarray:
        """(combinations, targets) for the sorted `chosen` candidates, the last feature's varying fastest."""
        whole = [self._feature(each).axis for each in changing]
        axes = [
            Axis(axis.columns, axis.cells[points], int((points < axis.n_ordered).sum()))
            for axis, points in zip(whole, chosen, strict=True)
        ]
        raw = dependence.curves(self._predictor.ensemble, np.ascontiguousarray(self._matrix.T), axes)[0]
        return self._predictor.outputs.to_response(raw if self._shift is None else raw + self._shift)

    def _is_categorical(self, column: int) -> bool:
        return self._predictor.ensemble.columns[column] in self._predictor.features.native_categories

    def _feature(self, candidates: Candidates) -> _Feature:
        if candidates.feature not in self._features:
            columns = self._columns[candidates.feature]
            self._features[candidates.feature] = _Feature(
                int(self._groups[columns[0]]),
                self._axis(candidates, np.array(columns)),
                [self._thresholds[column] for column in columns],
                [self._partners[column] for column in columns],
            )
        return self._features[candidates.feature]

    def _axis(self, candidates: Candidates, columns: np.ndarray) -> Axis:
        predictor, parts = self._predictor, []
        for chunk in slices(len(candidates.donors), rows_per_chunk(predictor.row_size)):
            changed = changed_rows(self._data, self._row, {candidates.feature: candidates.donors[chunk]})
            parts.append(predictor.matrix(changed.table, predictor.ensemble.columns[columns]))
        cells = np.concatenate(parts)
        present = cells[: candidates.n_present]
        is_monotone = (present[1:] >= present[:-1]).all(axis=0) | (present[1:] <= present[:-1]).all(axis=0)
        is_ordered = is_monotone.all() and not np.isnan(present).any() and not any(map(self._is_categorical, columns))
        return Axis(columns, cells, len(present) if is_ordered else 0)


def _splits_in_reach(ensemble: Ensemble, roots: np.ndarray, row: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The splits that matter when at most two groups change: (2, splits), the node and its partner.

    All trees are walked a level at a time. A path remembers the groups at whose splits it left the row's way.
    """
    paths = np.stack([roots.astype(np.int64), np.full(len(roots), _NONE), np.full(len(roots), _NONE)])
    found = [np.empty((2, 0), np.int64)]
    while paths.shape[1]:
        paths = paths[:, ensemble.nodes["key"][paths[0]] & LEAF == 0]
        positions, first, second = paths
        nodes = ensemble.nodes[positions]
        columns = nodes["key"] >> FLAG_BITS
        group, goes_right = groups[columns], _goes_right(nodes, row[columns], ensemble.sets)
        may_turn = (group != _NONE) & ((second == _NONE) | (group == first) | (group == second))
        partner = np.where(group == first, second, first)
        found.append(np.stack([positions, partner])[:, may_turn])

        turned = np.stack([nodes["left"] + ~goes_right, group, partner])[:, may_turn]
        paths = np.concatenate([np.stack([nodes["left"] + goes_right, first, second]), turned], axis=1)
    return np.concatenate(found, axis=1)


def _goes_right(nodes: np.ndarray, values: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """The kernels' `goes_right`, for arrays."""
    goes_right = values > nodes["threshold"]
    is_categorical = nodes["key"] & CATEGORICAL != 0
    starts, codes = nodes["threshold"][is_categorical].astype(np.int64), values[is_categorical]
    is_known = (codes >= 0) & (codes < 32 * sets[starts])
    word, bit = np.divmod(np.where(is_known, codes, 0).astype(np.int64), 32)
    goes_right[is_categorical] = ~is_known | ((sets[starts + 1 + word] >> bit) & 1 == 0)
    return np.where(np.isnan(values), nodes["key"] & MISSING_RIGHT != 0, goes_right)
