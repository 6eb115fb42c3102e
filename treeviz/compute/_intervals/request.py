"""What every interval method is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.runner import Runner
from treeviz.compute._intervals.calibration import Calibration, Pool, conformal_thresholds

DEFAULT_LEVEL = 0.9
SCORE_DIGITS = 12  # equal shares of votes must tie, whatever order they were summed in


@dataclass(frozen=True, kw_only=True)
class Request:
    """Loaded models with the checked arguments of one call."""

    # The model, or those of the low, middle and high quantile, each with the rows of X in its own columns.
    members: list[tuple[Predictor, Dataset]]
    targets: list[ModelTarget]
    level: float
    seed: int
    runner: Runner
    calibration: Calibration | None = None

    @property
    def predictor(self) -> Predictor:
        """The model that gives the prediction."""
        return self.members[len(self.members) // 2][0]

    @property
    def data(self) -> Dataset:
        return self.members[len(self.members) // 2][1]

    @property
    def columns(self) -> list[int]:
        return [target.column for target in self.targets]

    @property
    def known(self) -> Calibration:
        """The calibration rows, for a method that cannot do without them."""
        assert self.calibration is not None
        return self.calibration

    @cached_property
    def pools(self) -> list[Pool]:
        return self.known.pools(self.data, self.level)

    def predict(self, data: Dataset | None = None) -> np.ndarray:
        """(rows, targets), by default for X."""
        return self.runner.predict(self.predictor, self.data if data is None else data)[:, self.columns]

    def thresholds(self, scores: np.ndarray) -> np.ndarray:
        """(rows of X, targets): the score that the share `level` of new rows stays within."""
        self.known.require_enough(self.level)
        by_target = [conformal_thresholds(each, self.pools, self.level, self.known.is_own) for each in scores.T]
        return np.column_stack(by_target)

    def widening(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """How far bounds must move out to hold the level, given those of the calibration rows. It can be negative."""
        return self.thresholds(np.maximum(lower - self.known.truth, self.known.truth - upper))


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The arrays are (rows, targets)."""

    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    level: float | None
    quantiles: tuple[float, float] | None = None  # if the bounds are a model's own
    n_crossed: int = 0
    in_set: np.ndarray | None = None
    rare_targets: tuple[ModelTarget, ...] = ()  # classes with too few calibration rows to be ruled out
