"""The result of `contributions`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.table import Rows
from treeviz._models.outputs import ModelTarget
from treeviz._text.number_format import count
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.runner import slices
from treeviz.compute._contributions.feature_values import FeatureValues
from treeviz.results.measure import Unit, find_target

_ROWS_PER_SUM = 4096  # so that no second array of the result's size is made


@dataclass(frozen=True, kw_only=True)
class Base:
    """What the contributions are added to."""

    start: np.ndarray  # (targets,) at an offset of 0, if there are offsets
    start_response: np.ndarray | None  # (targets,) the prediction at `start`, if that is a margin
    by_row: np.ndarray  # (targets, rows) with the offsets
    has_offsets: bool
    is_average: bool  # `start` is a true mean prediction, and not just a baseline

    def of_targets(self, kept: slice) -> "Base":
        start_response = None if self.start_response is None else self.start_response[kept]
        return replace(self, start=self.start[kept], start_response=start_response, by_row=self.by_row[kept])


@dataclass(frozen=True, kw_only=True)
class Reference:
    """The background that the rows are compared with."""

    n_rows: int
    row_label: Hashable = None  # of a single row that has one


@dataclass(frozen=True, kw_only=True)
class Rival:
    """The class of `versus=`."""

    target: ModelTarget
    probabilities: np.ndarray  # (rows,)


@dataclass(frozen=True, kw_only=True)
class Cutoff:
    """Where a classifier changes its decision."""

    probability: float  # of the target's class
    position: float | None  # on the scale on which the contributions add up, if that probability is ever reached


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contributions(Result):
    """How much each feature moved each prediction away from the base.

    Attributes
    ----------
    method : {"path", "shap"}
        How the credit was shared out.
    scale : {"response", "raw", "ratio"}
        Where base, contributions and prediction lie: in the prediction's own units, or on a booster's
        margin, such as log-odds. Under ``"ratio"`` the contributions are factors, and under a logit link
        base and prediction are then odds. With ``versus=``, the log-odds or odds are those against that class.
    """

    method: str
    scale: str
    # Values and base add up on the scale `_unit`, so under "ratio" they are the logs of what the frame holds.
    _values: np.ndarray  # (targets, rows, features)
    _base: Base
    _unit: Unit
    _features: list[Hashable]
    _index: pd.Index
    _targets: list[ModelTarget]
    _data: FeatureValues
    _responses: np.ndarray | None = None  # (targets, rows) the predictions, if the values add up to margins
    _weights: np.ndarray | None = None
    _reference: Reference | None = None
    _cutoffs: list[Cutoff] | None = None  # for each target
    _rival: Rival | None = None
    _softmax_factor: float | None = None  # if the values add up to the margins of a softmax
    _mixes_margins: bool = False  # they add up to margins, and a prediction depends on several of those
    _asked_raw: bool = False  # a waterfall is to print the margins as they are

    @property
    def base(self) -> np.ndarray:
        """What the contributions start from, once per row of the frame.

        It is the trees' mean over the training rows, or over the background, with the row's offset.
        """
        return self._on_scale(self._base.by_row).ravel()

    @property
    def prediction(self) -> np.ndarray:
        """Base plus contributions, or base times factors, once per row of the frame."""
        return self._on_scale(self._base.by_row + self._values.sum(axis=2)).ravel()

    def to_frame(self) -> pd.DataFrame:
        """One row per row of X, and one column per feature or group."""
        index = index_with_targets(self._index, self._targets)
        columns = pd.Index(self._features, tupleize_cols=False)
        return pd.DataFrame(self._on_scale(self._values).reshape(len(index), -1), index, columns, copy=False)

    @property
    def _reads_as_odds(self) -> bool:
        """Whether a waterfall gives its log-odds as probabilities and odds factors."""
        return self._unit is Unit.LOG_ODDS and self.scale == "raw" and not self._asked_raw

    def _on_scale(self, amounts: np.ndarray) -> np.ndarray:
        """A new array."""
        return np.asarray(np.exp(amounts)) if self.scale == "ratio" else amounts.copy()

    def _summary(self) -> str:
        sizes = [count(len(self._index), "row"), count(len(self._features), "feature")]
        if len(self._targets) > 1:
            sizes.append(count(len(self._targets), "target"))
        method = self.method
        if self._reference is not None:
            method += f" against {count(self._reference.n_rows, 'background row')}"
        if self._rival is not None:
            method += f", versus {self._rival.target.key!r}"
        scale = self._unit if self.scale == "raw" else self.scale
        return f"{method}, {' × '.join(sizes)}, on the {scale} scale"

    @cached_property
    def _totals(self) -> dict[str, np.ndarray]:
        """Each aggregate over the rows: (targets, features)."""
        weights = np.ones(len(self._index)) if self._weights is None else self._weights
        chunks = slices(len(weights), _ROWS_PER_SUM)
        total = np.sum([weights[rows] @ self._values[:, rows] for rows in chunks], axis=0)
        size = np.sum([weights[rows] @ np.abs(self._values[:, rows]) for rows in chunks], axis=0)
        return {"mean_abs": size / weights.sum(), "mean": total / weights.sum(), "sum": total}

    def _take(self, rows: Rows) -> "Contributions":
        """The result for the rows at some positions."""
        return replace(
            self,
            _values=self._values[:, rows],
            _base=replace(self._base, by_row=self._base.by_row[:, rows]),
            _index=self._index[rows],
            _data=self._data.take(rows),
            _responses=None if self._responses is None else self._responses[:, rows],
            _weights=None if self._weights is None else self._weights[rows],
            _rival=self._rival and replace(self._rival, probabilities=self._rival.probabilities[rows]),
        )

    def _versus(self, key: Any) -> "Contributions":
        """From the margins of a softmax to the log-odds of each other class against this one."""
        factor, rival = self._softmax_factor, find_target(self._targets, key)
        assert factor is not None
        assert self._responses is not None
        others = [position for position in range(len(self._targets)) if position != rival]

        def log_odds(margins: np.ndarray) -> np.ndarray:
            return np.asarray(factor * (margins[others] - margins[rival]))

        base = self._base
        return replace(
            self,
            _values=log_odds(self._values),
            _base=replace(base, start=log_odds(base.start), start_response=None, by_row=log_odds(base.by_row)),
            _unit=Unit.LOG_ODDS,
            _targets=[self._targets[position] for position in others],
            _responses=self._responses[others],
            _rival=Rival(target=self._targets[rival], probabilities=self._responses[rival]),
            _softmax_factor=None,
            _mixes_margins=False,
        )

    def _select(self, row: Any = None, target: Any = None, versus: Any = None) -> "Contributions":
        """The result as if it had been computed with this `row=`, `target=` and `versus=`."""
        chosen = self
        if row is not None:
            chosen = replace(self._take([checks.position("row", row, len(self._index), "rows")]), _weights=None)
        if versus is not None and self._rival is None:
            chosen = chosen._versus(versus)
        positions = target_positions(chosen._targets, target)
        if len(positions) == len(chosen._targets):
            return chosen
        kept = slice(positions[0], positions[0] + 1)
        return replace(
            chosen,
            _values=chosen._values[kept],
            _base=chosen._base.of_targets(kept),
            _targets=chosen._targets[kept],
            _responses=None if chosen._responses is None else chosen._responses[kept],
            _cutoffs=None if self._cutoffs is None else self._cutoffs[kept],
        )
