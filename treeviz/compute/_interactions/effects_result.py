"""The result of `effects`."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._text import number_format
from treeviz.compute._common.result import Result, target_positions
from treeviz.compute._interactions.scope import Scope


@dataclass(frozen=True)
class MainCurve:
    """A numeric feature's main effect along its finite values."""

    x: np.ndarray
    y: np.ndarray
    unsupported: np.ndarray  # the share of rows for which each x is implausible
    is_point: np.ndarray | None  # where these are steps: which of them start at a row's value


@dataclass(frozen=True)
class Term:
    """A main effect or a pure pair interaction."""

    features: tuple[Hashable, ...]
    values: np.ndarray  # at the rows, centred
    strength: float
    fidelity: float  # of this term together with those chosen before it
    curve: MainCurve | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Result):
    """The model as a sum of its few strongest main effects and pair interactions."""

    _terms: list[list[Term]]  # for each target, in the order chosen
    _feature_values: Mapping[Hashable, pd.Series]  # of the terms' features, at the rows
    _shares: np.ndarray  # the rows' weights, which add up to 1
    _scope: Scope
    _settings: Mapping[str, Any]  # what it was computed with

    def to_frame(self) -> pd.DataFrame:
        """One row per term, in the order chosen, with its ``strength`` and the ``fidelity`` reached so far."""
        indexes = [
            pd.Index([term.features for term in terms], dtype=object, name="term", tupleize_cols=False)
            for terms in self._terms
        ]
        rows = [(term.strength, term.fidelity) for terms in self._terms for term in terms]
        return pd.DataFrame(rows, self._scope.stacked(indexes), ["strength", "fidelity"], dtype=float)

    def _summary(self) -> str:
        terms = number_format.count(sum(len(terms) for terms in self._terms), "term")
        if len(self._terms) == 1 and self._terms[0]:
            terms += f" with a fidelity of {self._terms[0][-1].fidelity:.3f}"
        return f"{terms}, {self._scope.summary()}"

    def _has_first(self, top: int) -> bool:
        """Whether it holds all the terms that `effects` would choose with that `top`."""
        own_top = self._settings["top"]
        return top <= own_top or all(len(terms) < own_top for terms in self._terms)

    def _select(self, target: Hashable = None, top: int | None = None) -> "Effects":
        """The first `top` terms of one target. None keeps all."""
        chosen = target_positions(self._scope.targets, target)
        return replace(
            self,
            _terms=[self._terms[position][:top] for position in chosen],
            _scope=replace(self._scope, targets=[self._scope.targets[position] for position in chosen]),
        )

    def _cell_means(self, term: Term, cells: np.ndarray, n_cells: int) -> np.ndarray:
        """The term's weighted mean in each cell, or NaN without rows. `cells` gives each row's cell, or -1."""
        is_placed = cells >= 0
        weights = np.bincount(cells[is_placed], self._shares[is_placed], n_cells)
        sums = np.bincount(cells[is_placed], (self._shares * term.values)[is_placed], n_cells)
        return np.asarray(sums / np.where(weights > 0, weights, np.nan))
