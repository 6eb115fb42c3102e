"""The result of `intervals`."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._models.outputs import ModelTarget
from treeviz._text import number_format
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.training_rows import SeenRows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Intervals(Result):
    """A lower and an upper bound for each row, or a set of classes.

    Attributes
    ----------
    method : {"trees", "oob", "split", "adaptive", "quantile", "observed", "sets", "venn-abers"}
    level : float or None
        The share of rows that the bounds aim to hold. For ``"quantile"`` without calibration it is the distance
        between the two quantiles, or None if the models do not store them. For ``"observed"`` it is the confidence
        in the bounds on a share. None for ``"venn-abers"``.
    """

    method: str
    level: float | None
    _predicted: np.ndarray  # (rows, targets), as are the next three
    _lower: np.ndarray
    _upper: np.ndarray
    _true: np.ndarray | None
    _index: pd.Index
    _targets: list[ModelTarget]
    _is_calibrated: bool = True  # False for the trees' spread and for plain quantiles
    _quantiles: tuple[float, float] | None = None  # of plain quantiles
    _in_set: np.ndarray | None = None  # (rows, classes), in place of bounds
    _rare_targets: tuple[ModelTarget, ...] = ()  # classes with too few calibration rows to be ruled out
    _groups: pd.Series | None = None  # each row's value of `by`
    _pooled_groups: tuple[Hashable, ...] = ()  # those with too few rows to be calibrated alone
    _feature_names: Sequence[Hashable] = ()
    _feature_beyond: Hashable = None  # one in which most rows lie outside the calibration rows' range
    _n_crossed: int = 0  # the rows whose quantiles had to be sorted
    _seen_rows: SeenRows | None = None  # set if the rows were used in fitting or calibrating
    _is_self_calibrated: bool = False  # each row on the others, so that the coverage is no check
    _random_state: int | None = None

    @property
    def _is_classifier(self) -> bool:
        return self._targets[0].class_position is not None

    @property
    def _covered(self) -> np.ndarray | None:
        if self._true is not None and self._in_set is not None:
            return np.asarray((self._in_set & (self._true == 1)).any(axis=1, keepdims=True))
        if self._true is None or self._is_classifier:
            return None
        slack = 1e-12 * np.abs(self._true)  # a bound that equals the true value must not miss it by rounding
        return np.asarray((self._lower <= self._true + slack) & (self._true - slack <= self._upper))

    @property
    def coverage(self) -> float | None:
        """The share of true values inside their bounds or sets. None without y, and for bounds on a probability.

        Where y itself calibrated the bounds, this is close to `level` by construction, and no check.
        """
        covered = self._covered
        return None if covered is None else float(covered.mean())

    def to_frame(self) -> pd.DataFrame:
        """For each row: ``true``, ``predicted``, ``error``, ``lower``, ``upper``, ``deviation`` and ``covered``.

        For ``"sets"``, a boolean column per class instead.
        """
        if self._in_set is not None:
            return pd.DataFrame(self._in_set, self._index.copy(), [target.key for target in self._targets], copy=True)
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
        if self._quantiles is not None:
            method = "–".join(map(number_format.percent, self._quantiles)) + " quantiles"
        elif self.level is not None:
            method += f" at {number_format.percent(self.level)}"
        parts = [method, number_format.count(len(self._index), "row")]
        if self._n_crossed:
            parts.append(f"{self._n_crossed:,} with crossed quantiles")
        if self._pooled_groups:
            parts.append(f"pooled for {listing(self._pooled_groups, 5)}")
        if self._is_self_calibrated:
            parts.append("calibrated on each other")
        elif self.coverage is not None:
            parts.append(f"covering {number_format.percent(self.coverage)}")
        seen = f" ({self._seen_rows})" if self._seen_rows else ""
        return ", ".join(parts) + seen

    def _select(self, target: Any) -> "Intervals":
        kept = target_positions(self._targets, target)
        if self._in_set is not None and target is not None:
            raise ValueError("target= has no effect on class sets, which are of all the classes; leave it out")
        if len(kept) == len(self._targets):
            return self
        return replace(self._sliced(np.s_[:, kept]), _targets=[self._targets[position] for position in kept])

    def _take(self, rows: np.ndarray) -> "Intervals":
        """Some of the rows. What is said of crossing and of seen rows is still about them all."""
        groups = None if self._groups is None else self._groups.iloc[rows]
        return replace(self._sliced(rows), _index=self._index[rows], _groups=groups)

    def _sliced(self, key: Any) -> "Intervals":
        return replace(
            self,
            _predicted=self._predicted[key],
            _lower=self._lower[key],
            _upper=self._upper[key],
            _true=None if self._true is None else self._true[key],
            _in_set=None if self._in_set is None else self._in_set[key],
        )
