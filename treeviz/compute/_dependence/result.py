"""The result of `pdp`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._models.outputs import ModelTarget
from treeviz._text import number_format
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.weighting import weighted_quantile
from treeviz.compute._dependence.grid import Grid
from treeviz.compute._dependence.observed import Observed, trend_along
from treeviz.compute._dependence.predictions import GridPredictions
from treeviz.compute._dependence.steps import Steps
from treeviz.results.measure import Unit

BAND_LEVELS = (0.1, 0.9)


@dataclass(frozen=True, kw_only=True, eq=False)
class RowSample:
    """Some rows, which show where all of them lie."""

    values: list[pd.Series]  # of each feature
    weights: np.ndarray  # they sum to all rows' weight, or exposure where the result is per unit of it
    n_rows: int  # that they stand for


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PartialDependence(Result):
    """The average prediction at each value of a feature, and some rows' own curves.

    Attributes
    ----------
    method : {"pdp", "ale", "marginal", "interaction"}
        How the values were computed.
    scale : {"response", "raw", "ratio"}
        Predictions, margins from behind a link, or ratios to the prediction at the reference.
    """

    method: str
    scale: str
    # Points run over the product of the grids, the last one's fastest. Targets are always the last axis.
    _grids: list[Grid]
    _predictions: GridPredictions
    _steps: Steps | None  # of a numeric feature's partial dependence, where the trees and not the user chose them
    _unsupported: np.ndarray | None  # at each number of the grid, the share of rows for which it is implausible
    _counts: np.ndarray  # of rows, at each point
    _weights: np.ndarray  # of those rows
    _curve_index: pd.Index
    _curve_weights: np.ndarray
    _targets: list[ModelTarget]
    _unit: Unit
    _sample: RowSample
    _n_rows: int
    _reference: tuple[Any, ...] | None  # one value for each feature
    _observed: Observed | None
    _is_weighted: bool
    _is_per_exposure: bool
    _is_y_off_scale: bool  # y was given, but the model's output cannot be compared with it
    _n_centring_rows: int | None  # if an interaction's zero was found from a sample
    _settings: dict[str, Any]  # the plain arguments that it was computed with

    @property
    def curves(self) -> pd.DataFrame:
        """The sampled rows' predictions: one row each, and one column per grid value."""
        by_target = self._predictions.curves[:, self._predictions.cell_of].transpose(2, 0, 1)
        index = index_with_targets(self._curve_index, self._targets)
        return pd.DataFrame(by_target.reshape(len(index), len(self._counts)), index, self._grid_index)

    def to_frame(self) -> pd.DataFrame:
        """One row per grid value, with ``average``, ``lower``, ``upper`` and ``count``.

        With ``method="marginal"``, ``observed`` and ``weight`` follow.
        """
        cell_of, n_targets = self._predictions.cell_of, len(self._targets)
        average = self._predictions.by_point
        lower, upper = self._band(slice(None))
        columns = {
            "average": average.T.ravel(),
            "lower": lower[cell_of].T.ravel(),
            "upper": upper[cell_of].T.ravel(),
            "count": np.tile(self._counts, n_targets),
        }
        if self.method == "marginal":
            observed = np.full_like(average, np.nan) if self._observed is None else self._observed.by_point
            columns["observed"] = observed.T.ravel()
            columns["weight"] = np.tile(self._weights, n_targets)
        return pd.DataFrame(columns, index_with_targets(self._grid_index, self._targets))

    def _band(self, cells: slice | np.ndarray) -> np.ndarray:
        """The 10% and 90% points of the curves at some cells: (2, cells, targets)."""
        curves = self._predictions.curves[:, cells]
        band = np.full((len(BAND_LEVELS), *curves.shape[1:]), np.nan)
        for target in range(len(self._targets)):
            # A row whose own prediction at the reference is zero has no ratios.
            is_defined = ~np.isnan(curves[..., target]).any(axis=1)
            if not is_defined.any():
                continue
            defined, weights = curves[is_defined, :, target], self._curve_weights[is_defined]
            if np.ptp(weights) == 0:
                band[..., target] = np.quantile(defined, BAND_LEVELS, axis=0)
            else:
                band[..., target] = [weighted_quantile(defined, weights, level) for level in BAND_LEVELS]
        return band

    def _smoothed(self, averages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A LOESS line through one value per point of a numeric grid, as x and y. Points count by their weight."""
        points = self._grids[0].points.to_numpy(float)
        known = np.flatnonzero(~np.isnan(averages[: len(points)]))
        if not len(known):
            return np.empty(0), np.empty(0)
        weights = self._weights[known]
        least_weight = 1e-3 * weights.mean() if weights.any() else 1.0  # a point with no rows still pulls a little
        x, fit = trend_along(points[known], averages[known, None], np.maximum(weights, least_weight))
        return x, fit[:, 0]

    @cached_property
    def _grid_index(self) -> pd.Index:
        indexes = [grid.index for grid in self._grids]
        return indexes[0] if len(indexes) == 1 else pd.MultiIndex.from_product(indexes)

    def _summary(self) -> str:
        names = " × ".join(str(grid.name) for grid in self._grids)
        values, rows = number_format.count(len(self._counts), "value"), number_format.count(self._n_rows, "row")
        summary = f"{self.method} of {names}, {values} over {rows}"
        if len(self._targets) > 1:
            summary += f", {len(self._targets)} targets"
        return summary

    def _select(self, target: Any) -> "PartialDependence":
        """The result for one target, or for all if it is None."""
        kept = target_positions(self._targets, target)
        if len(kept) == len(self._targets):
            return self
        return replace(
            self,
            _predictions=self._predictions.of_targets(kept),
            _observed=None if self._observed is None else self._observed.map(lambda values: values[:, kept]),
            _targets=[self._targets[position] for position in kept],
        )
