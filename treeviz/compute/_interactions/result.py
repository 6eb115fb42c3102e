"""The result of `interactions`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._text.number_format import count
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._interactions.scope import Scope


@dataclass(frozen=True, eq=False, repr=False)
class Interactions(Result):
    """How strongly each pair of features interacts.

    Attributes
    ----------
    method : {"h", "shap"}
    """

    method: str
    _names: list[Hashable]
    _measured_features: Sequence[int]  # positions among the names; a pair of them that is not listed has no interaction
    _pairs: np.ndarray  # (pairs, 2) positions among the names
    _measures: Mapping[str, np.ndarray]  # the frame's columns, each (targets, pairs)
    _kept: np.ndarray  # the places of the pairs in `_by_row`
    _by_row: np.ndarray  # (targets, kept pairs, rows)
    _scope: Scope
    _settings: Mapping[str, Any]  # what it was computed with

    @property
    def by_row(self) -> pd.DataFrame:
        """Each row's interaction, with a column for each of the 200 strongest pairs.

        That is the centred pure interaction, or with ``method="shap"`` the sum φ_jk + φ_kj.
        """
        index = index_with_targets(self._scope.index, self._scope.targets)
        values = self._by_row.transpose(0, 2, 1).reshape(len(index), len(self._kept))
        return pd.DataFrame(values, index, self._pair_index(self._kept), copy=True)

    def to_frame(self) -> pd.DataFrame:
        """One row per pair, strongest first, with ``strength``, ``h2`` for ``method="h"``, and ``share``.

        ``share`` is NaN if the prediction does not vary over the rows.
        """
        orders = np.argsort(-self._measures["strength"], axis=1, kind="stable")
        columns = {name: np.take_along_axis(values, orders, axis=1).ravel() for name, values in self._measures.items()}
        return pd.DataFrame(columns, self._scope.stacked([self._pair_index(order) for order in orders]))

    def _pair_index(self, places: np.ndarray) -> pd.MultiIndex:
        names = pd.Index(self._names, tupleize_cols=False)
        first, second = self._pairs[places].T
        return pd.MultiIndex.from_arrays([names[first], names[second]], names=["feature_1", "feature_2"])

    def _summary(self) -> str:
        return f"{self.method}, {count(len(self._pairs), 'pair')}, {self._scope.summary()}"

    def _interacting_pairs(self) -> np.ndarray:
        """The pairs that interact for some target, the largest share first."""
        places = np.flatnonzero(self._measures["strength"].any(axis=0))
        shares = np.nan_to_num(self._measures["share"][:, places]).max(axis=0)
        return np.asarray(self._pairs[places[np.argsort(-shares, kind="stable")]])

    def _shares_of(self, pairs: Sequence[tuple[int, ...]]) -> np.ndarray:
        """(targets, pairs), for pairs of measured features with the lower position first."""
        to_key = np.array([len(self._names), 1])
        places = pd.Index(self._pairs @ to_key).get_indexer(np.array(pairs) @ to_key)
        shares = np.zeros((len(self._scope.targets), len(pairs)))
        shares[:, places >= 0] = self._measures["share"][:, places[places >= 0]]
        return np.nan_to_num(shares)

    def _select(self, target: Hashable) -> "Interactions":
        """The same for one target, or for all if it is None."""
        chosen = target_positions(self._scope.targets, target)
        return replace(
            self,
            _measures={name: values[chosen] for name, values in self._measures.items()},
            _by_row=self._by_row[chosen],
            _scope=replace(self._scope, targets=[self._scope.targets[position] for position in chosen]),
        )
