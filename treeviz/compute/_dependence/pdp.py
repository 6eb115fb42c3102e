"""How the prediction moves with one or two features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.names import find_feature
from treeviz._data.sampling import sample_rows
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target
from treeviz._models.quantities import Unit
from treeviz._text import number_format
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.smoothing import loess
from treeviz.compute._dependence.grid import Grid, make_grid
from treeviz.compute._dependence.grid_predictor import GridPredictions, GridPredictor

_TWO_WAY_POINTS = 50
_SLOW_POINTS = 100  # where every point costs a pass through the model
_ALE_POINTS = 31
_SAMPLED_ROWS = 5000


@dataclass(frozen=True)
class Observed:
    """The true values, for comparison. The last axis of each array is the targets."""

    sample: np.ndarray
    by_point: np.ndarray  # their mean at each grid point
    trend_x: np.ndarray
    trend: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class PartialDependence(Result):
    """The average prediction at each value of a feature, and some rows' own curves.

    Attributes
    ----------
    method : {"pdp", "ale"}
    scale : {"response", "raw"}
    """

    method: str
    scale: str
    _grids: list[Grid]
    _effects: GridPredictions
    _counts: np.ndarray
    _curve_index: pd.Index
    _targets: list[Target]
    _sample: list[pd.Series]  # each feature's values in some rows
    _n_rows: int
    _centered: bool = False
    _unit: Unit = Unit.RESPONSE  # of the raw scale
    _observed: Observed | None = None

    @property
    def curves(self) -> pd.DataFrame:
        """The sampled rows' predictions: one row each, and one column per grid value."""
        values = self._effects.curves[:, self._effects.cell_of].transpose(2, 0, 1)
        index = index_with_targets(self._curve_index, self._targets)
        return pd.DataFrame(values.reshape(len(index), len(self._counts)), index, self._grid_index)

    def to_frame(self) -> pd.DataFrame:
        """One row per grid value, with ``average``, ``lower``, ``upper`` and ``count``."""
        cell_of = self._effects.cell_of
        lower, upper = self._band(slice(None))
        columns = {"average": self._effects.average, "lower": lower, "upper": upper}
        frame = {name: values[cell_of].T.ravel() for name, values in columns.items()}
        frame["count"] = np.tile(self._counts, len(self._targets))
        return pd.DataFrame(frame, index_with_targets(self._grid_index, self._targets))

    def _band(self, cells: slice | np.ndarray) -> np.ndarray:
        """The 10% and 90% points of the curves: (2, cells, targets)."""
        curves = self._effects.curves[:, cells]
        return np.quantile(curves, [0.1, 0.9], axis=0) if len(curves) else np.full((2, *curves.shape[1:]), np.nan)

    @cached_property
    def _grid_index(self) -> pd.Index:
        indexes = [grid.index for grid in self._grids]
        return indexes[0] if len(indexes) == 1 else pd.MultiIndex.from_product(indexes)

    def _summary(self) -> str:
        names = " × ".join(str(grid.name) for grid in self._grids)
        targets = f", {len(self._targets)} targets" * (len(self._targets) > 1)
        sizes = f"{number_format.count(len(self._counts), 'value')} over {number_format.count(self._n_rows, 'row')}"
        return f"{self.method} of {names}, {sizes}{targets}"

    def _select(self, target: Any) -> "PartialDependence":
        kept = target_positions(self._targets, target)
        if len(kept) == len(self._targets):
            return self
        effects = replace(self._effects, average=self._effects.average[:, kept], curves=self._effects.curves[..., kept])
        observed = self._observed
        if observed is not None:
            observed = Observed(
                observed.sample[:, kept], observed.by_point[:, kept], observed.trend_x, observed.trend[:, kept]
            )
        return replace(self, _effects=effects, _observed=observed, _targets=[self._targets[k] for k in kept])


def pdp(
    model: Any,
    X: Any,
    feature: Hashable | tuple[Hashable, Hashable],
    *,
    y: Any = None,
    method: str = "pdp",
    grid: Any = None,
    grid_resolution: int | None = None,
    centered: bool = False,
    scale: str = "response",
    n_curves: int = 200,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> PartialDependence:
    """Average the predictions for all rows, with a feature set to each of its values in turn.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features)
    feature : column, or tuple of two columns
    y : array of shape (rows,), optional
        The true values, for `plot_pdp` to draw behind the curve. They are left out where their
        scale differs from the curve's: with ``"ale"``, and on a margin.
    method : {"pdp", "ale"}
        Partial dependence, or accumulated local effects, which suit correlated numeric features.
    grid : list, or a pair of lists for two features, optional
        The values to use. The default is every distinct value in X.
    grid_resolution : int, optional
        Use this many quantiles, or the commonest categories. The default is 50 each for two
        features, 31 for ``"ale"``, and 100 where each value needs a pass through the model.
    centered : bool
        Subtract the value at the first grid point.
    scale : {"response", "raw"}
        The prediction (a probability, for a classifier), or a booster's margin.
    n_curves : int
        How many rows' own curves to keep. ``lower`` and ``upper`` are their 10% and 90% points.
    feature_names, target, sample_weight, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.

    Returns
    -------
    PartialDependence

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> compute.pdp(model, X, 0).to_frame()["average"].tolist()
    [1.0, 11.0]
    """
    checks.one_of("method", method, ("pdp", "ale"))
    checks.one_of("scale", scale, ("response", "raw"))
    n_curves, seed = checks.at_least("n_curves", n_curves, 0), checks.random_state(random_state).randint(2**31)
    if grid_resolution is not None:
        checks.at_least("grid_resolution", grid_resolution, 2)
        if grid is not None:
            raise ValueError("grid= and grid_resolution= both set the grid; pass one of them")
    runner = Runner(n_jobs, progress)
    bound = bind(model, X, y, feature_names, n_jobs)
    features, targets = _features(bound, feature), bound.outputs.choose(target)
    if scale == "raw":
        bound.prepared.require_trees("A margin", "Pass scale='response'.")
    else:
        bound.require_response("scale='response'", "pass scale='raw'")
    is_raw = scale == "raw" and not bound.outputs.link.is_identity
    weights = checks.weights(sample_weight, bound.table)
    truth = None if bound.y is None else bound.outputs.truth(bound.y)[:, [each.column for each in targets]]
    grid_predictor = GridPredictor(bound, runner, features, targets, is_raw, weights)
    values = [bound.values(each) for each in features]
    grids = _grids(grid_predictor, values, method, grid, grid_resolution)

    rows = _curve_rows(len(bound.table), 0 if method == "ale" else n_curves, weights, seed)
    n_points = int(np.prod([len(each) for each in grids]))
    remedy = "lower grid_resolution or n_curves" if grid is None else "pass a shorter grid= or lower n_curves"
    checks.memory(n_points * len(targets) * (len(rows) + 4), max_memory, remedy)
    effects = (
        grid_predictor.accumulated(grids[0], values[0]) if method == "ale" else grid_predictor.partial(grids, rows)
    )
    if centered:
        truth = None if truth is None else truth - effects.average[effects.cell_of[0]]
        effects = effects.centered()

    places = _places(grids, values)
    sampled = sample_rows(len(bound.table), _SAMPLED_ROWS, seed)
    observed = None
    if truth is not None and method == "pdp" and not is_raw and len(grids) == 1:
        observed = _observe(grids[0], values[0], places, truth, weights, sampled)
    return PartialDependence(
        method,
        "raw" if is_raw else "response",
        grids,
        effects,
        np.bincount(places[places >= 0], minlength=n_points),
        bound.table.index[rows],
        targets,
        [each.iloc[sampled].copy() for each in values],
        len(bound.table),
        bool(centered),
        bound.outputs.link.unit if is_raw else Unit.RESPONSE,
        observed,
    )


def _features(bound: Bound, feature: Any) -> list[int]:
    if feature is None:
        raise TypeError("feature is missing; pass a column of X, or a tuple of two")
    if not isinstance(feature, tuple | list) or feature in bound.names:
        return [find_feature(bound.names, feature)]
    features = [find_feature(bound.names, each) for each in feature]
    if len(features) not in (1, 2) or len(set(features)) != len(features):
        raise ValueError(
            f"feature must be one column or two different ones, got {feature!r}; for more, call once for each"
        )
    return features


def _grids(
    grid_predictor: GridPredictor, values: list[pd.Series], method: str, given: Any, resolution: int | None
) -> list[Grid]:
    is_two_way = len(values) == 2
    if method == "ale" and (is_two_way or values[0].dtype == "category"):
        raise ValueError("method='ale' needs one numeric feature; for categories or two features pass method='pdp'")
    if given is not None and is_two_way and not (hasattr(given, "__len__") and len(given) == 2):
        raise ValueError("for two features, grid must be a pair of lists, one for each")
    if resolution is None:
        slow = None if grid_predictor.slots is not None else _SLOW_POINTS
        resolution = _ALE_POINTS if method == "ale" else _TWO_WAY_POINTS if is_two_way else slow
    if method == "ale" and grid_predictor.weights is not None:  # every interval of the grid must hold some weight
        values = [values[0][grid_predictor.weights > 0]]
    each_given = [None] * len(values) if given is None else list(given) if is_two_way else [given]
    grids = [
        make_grid(grid_predictor.bound, *each, resolution)
        for each in zip(grid_predictor.features, values, each_given, strict=True)
    ]
    return [replace(grids[0], has_missing=False)] if method == "ale" else grids


def _curve_rows(n_rows: int, n_curves: int, weights: np.ndarray | None, seed: int) -> np.ndarray:
    if weights is None or np.ptp(weights) == 0:
        return sample_rows(n_rows, n_curves, seed)
    return np.sort(np.random.default_rng(seed).choice(n_rows, n_curves, p=weights / weights.sum()))


def _places(grids: list[Grid], values: list[pd.Series]) -> np.ndarray:
    """Each row's nearest grid point, or -1."""
    first, *second = (grid.nearest(each) for grid, each in zip(grids, values, strict=True))
    return np.where((first < 0) | (second[0] < 0), -1, first * len(grids[1]) + second[0]) if second else first


def _observe(
    grid: Grid,
    values: pd.Series,
    places: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray | None,
    sampled: np.ndarray,
) -> Observed:
    weights = np.ones(len(truth)) if weights is None else weights
    placed = places >= 0
    mass = np.bincount(places[placed], weights[placed], len(grid))
    sums = np.column_stack([np.bincount(places[placed], (weights * each)[placed], len(grid)) for each in truth.T])
    by_point = sums / np.where(mass > 0, mass, np.nan)[:, None]
    if grid.is_categorical:
        return Observed(truth[sampled], by_point, np.empty(0), truth[:0])
    return Observed(truth[sampled], by_point, *loess(values.to_numpy(float), truth, weights))
