"""The result of `intervals`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._models.outputs import Target
from treeviz._text import number_format
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.training_rows import SeenRows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Intervals(Result):
    """A lower and an upper bound for each row.

    Attributes
    ----------
    method : {"trees", "oob", "split", "adaptive", "quantile", "venn-abers"}
    level : float or None
        The share of rows that the bounds aim to hold. For ``"quantile"`` without calibration it is the distance
        between the outer quantiles, or None if the models do not store them. None for ``"venn-abers"``.
    """

    method: str
    level: float | None
    _predicted: np.ndarray  # (rows, targets), as are the next three
    _lower: np.ndarray
    _upper: np.ndarray
    _true: np.ndarray | None
    _index: pd.Index
    _targets: list[Target]
    _is_calibrated: bool = True  # False for the trees' spread and for plain quantiles
    _n_crossed: int = 0  # the rows whose quantiles had to be sorted
    _seen_rows: SeenRows | None = None  # set if the rows were used in fitting or calibrating
    _calibrated_on_training: bool = False
    _random_state: int | None = None

    @property
    def _is_classifier(self) -> bool:
        return self._targets[0].class_position is not None

    @property
    def _covered(self) -> np.ndarray | None:
        if self._true is None or self._is_classifier:
            return None
        slack = 1e-12 * np.abs(self._true)  # a bound that equals the true value must not miss it by rounding
        return np.asarray((self._lower <= self._true + slack) & (self._true - slack <= self._upper))

    @property
    def coverage(self) -> float | None:
        """The share of true values inside their bounds. None without y, and for a classifier."""
        covered = self._covered
        return None if covered is None else float(covered.mean())

    def to_frame(self) -> pd.DataFrame:
        """For each row: ``true``, ``predicted``, ``error``, ``lower``, ``upper``, ``deviation`` and ``covered``."""
        predicted, lower, upper = (values.T.ravel() for values in (self._predicted, self._lower, self._upper))
        true = np.full(len(predicted), np.nan) if self._true is None else self._true.T.ravel()
        covered = self._covered
        unknown = pd.arrays.BooleanArray(np.zeros(len(true), bool), mask=np.ones(len(true), bool))
        columns = {
            "true": true,
            "predicted": predicted,
            "error": true - predicted,
            "lower": lower,
            "upper": upper,
            "deviation": (upper - lower) / np.where(predicted == 0, np.nan, np.abs(predicted)),
            "covered": unknown if covered is None else covered.T.ravel(),
        }
        return pd.DataFrame(columns, index_with_targets(self._index, self._targets))

    def _summary(self) -> str:
        method = self.method
        if self.level is not None:
            method += f" at {number_format.percent(self.level)}"
        parts = [method, number_format.count(len(self._index), "row")]
        if self._n_crossed:
            parts.append(f"{self._n_crossed:,} with crossed quantiles")
        if self.coverage is not None:
            parts.append(f"covering {number_format.percent(self.coverage)}")
        seen = f" ({self._seen_rows})" if self._seen_rows else ""
        return ", ".join(parts) + seen

    def _select(self, target: Any) -> "Intervals":
        kept = target_positions(self._targets, target)
        if len(kept) == len(self._targets):
            return self
        return replace(self._sliced(np.s_[:, kept]), _targets=[self._targets[position] for position in kept])

    def _take(self, rows: np.ndarray) -> "Intervals":
        """Some of the rows. What is said of crossing and of seen rows is still about them all."""
        return replace(self._sliced(rows), _index=self._index[rows])

    def _sliced(self, key: Any) -> "Intervals":
        return replace(
            self,
            _predicted=self._predicted[key],
            _lower=self._lower[key],
            _upper=self._upper[key],
            _true=None if self._true is None else self._true[key],
        )
