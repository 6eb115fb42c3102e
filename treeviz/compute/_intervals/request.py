"""What every interval method is given, and what it gives back."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import Target
from treeviz._models.predictor import Predictor
from treeviz.compute._common.runner import Runner


class Source(StrEnum):
    """The argument whose rows a method calibrates on."""

    TRAIN = "train="
    CALIBRATION = "calibration="


@dataclass(frozen=True)
class Member:
    """One model, with the rows of X and the rows to calibrate on, both in its own columns."""

    predictor: Predictor
    data: Dataset
    calibration_rows: Dataset | None


@dataclass(frozen=True, kw_only=True)
class Request:
    """Loaded models with the checked arguments of one call."""

    members: list[Member]  # the model, or those of the low, middle and high quantile
    source: Source | None
    targets: list[Target]
    level: float
    seed: int
    runner: Runner

    @property
    def main(self) -> Member:
        """The model that gives the prediction."""
        return self.members[len(self.members) // 2]

    @property
    def columns(self) -> list[int]:
        return [target.column for target in self.targets]

    def predict(self) -> np.ndarray:
        """(rows of X, targets)"""
        return self.runner.predict(self.main.predictor, self.main.data)[:, self.columns]

    def calibration_truth(self) -> np.ndarray:
        """(rows to calibrate on, targets)"""
        rows = self.main.calibration_rows
        assert rows is not None
        assert rows.y is not None
        return self.main.predictor.outputs.truth(rows.y, f"y of {self.source}")[:, self.columns]


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The arrays are (rows, targets)."""

    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    level: float | None
    n_crossed: int = 0
