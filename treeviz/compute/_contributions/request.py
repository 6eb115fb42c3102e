"""What a method of contributions is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.runner import Runner


@dataclass(frozen=True, kw_only=True)
class Request:
    """Some rows to explain."""

    predictor: Predictor
    data: Dataset
    targets: list[ModelTarget]
    credited: np.ndarray  # for each input column, the feature that gets its credit
    n_features: int
    runner: Runner
    background: Dataset | None = None
    in_responses: bool = False  # rescale each pair of a row and a background row to the prediction's own units

    @property
    def margins(self) -> list[int]:
        """The margins that the targets need. Both classes of a binary margin share one."""
        return sorted({target.raw_column for target in self.targets})

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """From (rows, features, needed margins) to (targets, rows, features)."""
        place_of = {margin: place for place, margin in enumerate(self.margins)}
        chosen = values.transpose(2, 0, 1)[[place_of[target.raw_column] for target in self.targets]]
        chosen *= np.array([target.sign for target in self.targets])[:, None, None]
        chosen += 0.0  # turns −0 into 0
        return chosen


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The work is done as the chunks are read."""

    # (reference rows, all margins), without offsets. The base is their mean; without a background there is one.
    reference_margins: np.ndarray
    chunks: Iterator[tuple[slice, np.ndarray]]  # some rows, and their contributions as (targets, rows, features)
