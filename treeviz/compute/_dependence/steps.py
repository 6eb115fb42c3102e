"""A numeric feature's partial dependence as the trees make it: level between their thresholds."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treeviz._kernels.effects.dependence import thresholds_of
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.weighting import distinct_quantiles
from treeviz.compute._dependence.grid_predictor import NO_ROWS, GridPredictions, GridPredictor
from treeviz.results.dependence import Grid

_MAX_THRESHOLDS = 1500  # more than a page can resolve
_N_ANCHORS = _MAX_THRESHOLDS // 4  # of each of two kinds, with a threshold on either side
_INSIDE = 0.499  # of a step's width; its very middle could be a zero that the model reads as missing


@dataclass(frozen=True, kw_only=True, eq=False)
class Steps:
    """From each `x` up to the next, the prediction is the one at `probes`. A grid point starts a step of its own."""

    x: np.ndarray
    probes: np.ndarray
    is_point: np.ndarray
    cells: np.ndarray  # each step's, in the predictions


def find_steps(predictor: TreePredictor, feature: int, grid: Grid, values: pd.Series) -> Steps:
    """The steps over the grid's range, still without their cells."""
    points = grid.points.to_numpy()
    low, high = float(points[0]), float(points[-1])
    own = points
    if len(points) > _N_ANCHORS:  # quantiles of the rows hit every value that many rows share
        own = np.union1d(distinct_quantiles(values[values.between(low, high)].to_numpy(), _N_ANCHORS), points[[0, -1]])
    even = _between(low, high, np.linspace(0, 1, _N_ANCHORS)[1:-1])

    thresholds = _thresholds(predictor, feature)
    if thresholds is None:  # the steps are found by trying values, which a Pipeline may need to be whole
        inside = np.union1d(own, (even.round() if (points % 1 == 0).all() else even).astype(points.dtype))
        x = np.r_[own, _between(inside[:-1], inside[1:], 0.5)]
        probes = np.r_[own, inside[1:]]
    else:
        thresholds = thresholds[(thresholds > low) & (thresholds < high)]
        if len(thresholds) > _MAX_THRESHOLDS:
            above = np.searchsorted(thresholds, np.r_[own, even])
            thresholds = thresholds[np.unique(np.clip(np.r_[above - 1, above], 0, len(thresholds) - 1))]
        # A row's value cannot stand for its step: it may lie on a threshold, where rounding decides.
        edges = np.union1d(thresholds, own.astype(float))
        inside = _between(edges[:-1], edges[1:], _INSIDE)
        x = np.r_[own, edges[:-1]]
        probes = np.r_[own, inside.astype(points.dtype if points.dtype.kind == "f" else float)]
    order = np.argsort(x, kind="stable")
    return Steps(x=x[order], probes=probes[order], is_point=order < len(own), cells=NO_ROWS)


def predict_with_steps(
    grid_predictor: GridPredictor, grid: Grid, steps: Steps, curve_rows: np.ndarray = NO_ROWS
) -> tuple[GridPredictions, Steps]:
    """The predictions on the grid, from one pass that also gives the steps their cells."""
    tried, places = np.unique(np.r_[grid.points.to_numpy(), steps.probes], return_inverse=True)
    predictions = grid_predictor.on_grid([replace(grid, points=pd.Index(tried)).index], curve_rows)
    of_points, of_steps = np.split(predictions.cell_of[places], [len(grid.points)])
    of_missing = predictions.cell_of[len(tried) :]
    return replace(predictions, cell_of=np.r_[of_points, of_missing]), replace(steps, cells=of_steps)


def _thresholds(predictor: TreePredictor, feature: int) -> np.ndarray | None:
    """Sorted, in the user's units. None if a Pipeline's step cannot be undone."""
    found = [np.empty(0)]
    for column in predictor.columns_set_by([feature]):  # type: ignore[union-attr]
        position = predictor.ensemble.columns[column]
        lineage = predictor.features.lineage[position]
        if not lineage.is_users or position in predictor.features.native_categories:
            return None
        crossing = lineage.crossing(thresholds_of(predictor.ensemble, column))
        if crossing is None:
            return None
        found.append(crossing[0])
    return np.unique(np.concatenate(found))


def _between(low: np.ndarray | float, high: np.ndarray | float, share: np.ndarray | float) -> np.ndarray:
    """Written so that the largest floats do not overflow."""
    return np.asarray(np.asarray(low, float) * (1 - share) + np.asarray(high, float) * share)
