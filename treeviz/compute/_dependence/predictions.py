"""The numbers that each method gives for a grid."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False)
class GridPredictions:
    """The mean prediction at each grid point, and some rows' own. Points that the model treats alike share a cell."""

    average: np.ndarray  # (cells, targets)
    curves: np.ndarray  # (sampled rows, cells, targets)
    cell_of: np.ndarray  # (points,)

    @classmethod
    def without_curves(cls, average: np.ndarray) -> "GridPredictions":
        """From one row of `average` per point."""
        return cls(average=average, curves=np.empty((0, *average.shape)), cell_of=np.arange(len(average)))

    @property
    def by_point(self) -> np.ndarray:
        """The mean predictions as (points, targets)."""
        return np.asarray(self.average[self.cell_of])

    def at(self, point: int) -> "GridPredictions":
        """The predictions at one point alone."""
        cell = [self.cell_of[point]]
        return GridPredictions(average=self.average[cell], curves=self.curves[:, cell], cell_of=np.zeros(1, np.int64))

    def of_targets(self, positions: list[int]) -> "GridPredictions":
        return replace(self, average=self.average[:, positions], curves=self.curves[..., positions])
