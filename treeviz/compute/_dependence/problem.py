"""What each method of `pdp` is given and gives back, and the choice of its grids and its reference."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import find_feature
from treeviz._data.categories import is_categorical, readable, require_values
from treeviz._data.times import has_labels
from treeviz._models.predictor import feature_values
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.study import Study
from treeviz.compute._common.weighting import distinct_quantiles, weighted_quantile
from treeviz.compute._dependence.grid_predictor import NO_ROWS, GridPredictions, GridPredictor
from treeviz.compute._dependence.steps import Steps
from treeviz.compute._dependence.what_if import is_list, read_values, set_features
from treeviz.results.dependence import NO_POINT, Grid, variance_shares
from treeviz.results.measure import Note, Unit


class TooFewRowsError(ValueError):
    """These rows cannot give the statistic. A comparison leaves such a group out."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout:
    """Where a result is stated. Series that are compared share one."""

    grids: list[Grid]
    reference: list[pd.Index] | None  # one value for each feature
    seed: int
    pooled: pd.Series | None = None  # where each series is a group of the rows: the first feature's values in all


class Problem:
    """A study, narrowed to the features and targets that the arguments of `pdp` choose."""

    def __init__(self, study: Study, arguments: Mapping[str, Any]) -> None:
        self.study, self.predictor, self.data = study, study.predictor, study.data
        self.options = SimpleNamespace(**arguments)
        if self.data.by is not None and self.data.by.name not in study.feature_names:  # the model does not read it
            self.features, self.names, columns = [], [self.data.by.name], [readable(self.data.by, False)]
        else:
            self.features = find_features(study.feature_names, self.options.feature)
            self.names = [study.feature_names[feature] for feature in self.features]
            for feature, name in zip(self.features, self.names, strict=True):
                require_values(self.data.table, feature, name)
            columns = [feature_values(self.predictor, self.data.table, feature) for feature in self.features]
        # An Index cannot hold float16.
        self.values = [column.astype(np.float32) if column.dtype == np.float16 else column for column in columns]
        self.targets = study.outputs.choose(self.options.target)
        self.is_raw = self._needs_margins()
        self.grid_predictor = GridPredictor(
            predictor=self.predictor,
            data=take_row(self.predictor, self.data, self.options.row),
            runner=study.runner,
            features=self.features,
            targets=self.targets,
            is_raw=self.is_raw,
        )

    def _needs_margins(self) -> bool:
        predictor, options = self.predictor, self.options
        has_margins = predictor.prepared.margin_unit is not Unit.RESPONSE
        if options.scale == "raw":
            if not has_margins:
                predictor.require_trees("A margin", "Pass scale='response'.")
            return has_margins
        # An interaction is measured where the trees add up, so that a link alone makes none.
        if options.method == "interaction" and has_margins:
            if options.scale is not None:
                raise ValueError(
                    f"method='interaction' cannot take scale='response' for this {predictor.model_name}, whose link "
                    "alone would make an interaction; leave scale out for its margins, or pass method='pdp' for the "
                    "pair's predictions"
                )
            return True
        predictor.require_response(f"scale={options.scale or 'response'!r}", "pass scale='raw'")
        return False

    @cached_property
    def truth(self) -> np.ndarray | None:
        """y as (rows, targets), and NaN for a target on another scale. None if it can be set beside no target."""
        is_comparable = [target.is_on_y_scale for target in self.targets]
        if not any(is_comparable) or self.study.truth is None or self.is_raw:
            return None
        return np.where(is_comparable, self.study.truth[:, [target.column for target in self.targets]], np.nan)

    def read(self, position: int, given: Any, argument: str) -> pd.Index:
        """Values that the user gave for the first or the second feature."""
        known = self.predictor.features.known_labels(self.features[position]) if self.features else []
        return read_values(self.values[position].rename(self.names[position]), known, given, argument)

    def check_memory(self, grids: list[Grid], n_curves: int = 0, n_steps: int = 0) -> None:
        n_points = math.prod(len(grid) for grid in grids) + n_steps
        remedy = "lower grid_resolution" if self.options.grid is None else "pass a shorter grid="
        if n_curves:
            remedy += " or lower n_curves"
        n_frame_columns = 4
        checks.memory(n_points * len(self.targets) * (n_curves + n_frame_columns), self.options.max_memory, remedy)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A method's numbers, before they are centred or divided."""

    grids: list[Grid]
    predictions: GridPredictions
    at_reference: GridPredictions | None = None
    curve_rows: np.ndarray = field(default_factory=NO_ROWS.copy)
    curve_weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    steps: Steps | None = None
    unsupported: np.ndarray | None = None  # at each number of the grid, the share of rows for which it is implausible
    observed: Mapping[str, np.ndarray] = field(default_factory=dict)  # columns about y, each (points, targets)
    exposure: np.ndarray | None = None  # each row's, where the numbers are per unit of it
    notes: Sequence[Note] = ()


def find_features(names: list[Hashable], feature: Any) -> list[int]:
    if not isinstance(feature, tuple | list) or feature in names:
        return [find_feature(names, feature)]
    features = [find_feature(names, each) for each in feature]
    if len(features) not in (1, 2) or len(set(features)) != len(features):
        raise ValueError(
            f"feature must be one column or two different ones, got {feature!r}; for more, call once for each"
        )
    return features


def choose_grids(problem: Problem, default_resolution: int | None, values: list[pd.Series] | None = None) -> list[Grid]:
    """One grid per feature. `values` stand in for the features' values in all rows."""
    given, resolution = problem.options.grid, problem.options.grid_resolution or default_resolution
    if given is None or len(problem.names) == 1:
        given = [given] * len(problem.names)
    elif not hasattr(given, "__len__") or len(given) != 2:
        raise ValueError("for two features, grid must be a pair of lists, one for each")

    grids = []
    for position, (column, wanted) in enumerate(zip(values or problem.values, given, strict=True)):
        name, n_left_out = problem.names[position], 0
        if wanted is None:
            points, n_left_out = _default_points(problem, position, column, resolution)
        else:
            wanted = problem.read(position, wanted, "grid")
            points = wanted.dropna().unique()
            if not has_labels(column):  # Categories keep the user's order.
                points = points.sort_values()
        grid = Grid(
            name=name,
            points=points,
            has_missing=bool((column if wanted is None else wanted).isna().any()),
            is_categorical=has_labels(column),
            is_ordered=has_labels(column) and bool(column.cat.ordered),
            n_left_out=n_left_out,
        )
        if not len(grid):
            raise ValueError(f"{name!r} has no finite values to choose a grid from; pass grid=")
        grids.append(grid)
    return grids


def distinct_values(values: pd.Series, max_points: int | None = None) -> pd.Index:
    """The distinct finite numbers or times, rising; or of too many, some quantiles."""
    if is_categorical(values):
        return values.cat.categories[distinct_quantiles(values.dropna().cat.codes.to_numpy(), max_points)]
    numbers = values.to_numpy()
    return pd.Index(distinct_quantiles(numbers[np.isfinite(numbers)], max_points))


def _default_points(problem: Problem, position: int, values: pd.Series, max_points: int | None) -> tuple[pd.Index, int]:
    """The distinct values, or of too many some quantiles or categories; and the number of categories left out."""
    if not has_labels(values):
        return distinct_values(values, max_points), 0
    codes = values.cat.codes.to_numpy()
    codes = codes[codes >= 0]
    present = np.unique(codes)
    if max_points is None or len(present) <= max_points:
        return values.cat.categories[present], 0

    # Those that hold most of the effect. A pass for each would be too slow, so each row is set against the commonest.
    data, predict, rows = problem.data, problem.grid_predictor.predict, np.flatnonzero(values.notna())
    totals = np.bincount(codes, data.row_weights[rows])
    commonest = values.cat.categories[[totals.argmax()]].repeat(len(rows))
    changes = predict(data.take(rows))
    if problem.features:
        changes = changes - predict(set_features(data, rows, [problem.features[position]], [commonest]))
    ranked = np.lexsort((-totals, -np.bincount(codes, variance_shares(changes, data.row_weights[rows]))))
    return values.cat.categories[np.sort(ranked[:max_points])], len(present) - max_points


def locate_rows(grids: Sequence[Grid], values: Sequence[pd.Series]) -> np.ndarray:
    """Each row's point in the product of the grids, the last grid's varying fastest, or NO_POINT."""
    places = np.array([grid.locate(column) for grid, column in zip(grids, values, strict=True)])
    flat = np.ravel_multi_index(tuple(places), [max(len(grid), 1) for grid in grids], mode="clip")
    return np.where((places == NO_POINT).any(axis=0), NO_POINT, flat)


def choose_reference(problem: Problem, grids: list[Grid]) -> list[pd.Index] | None:
    """Each feature's reference value, as an index of one."""
    options, given = problem.options, problem.options.reference
    if given is None and options.scale == "ratio":
        return [_typical_value(problem, position) for position in range(len(grids))]
    if given is None:
        return [grid.index[:1] for grid in grids] if options.centered else None
    if len(grids) == 1:
        if is_list(given):
            raise ValueError(f"reference must be one value of {problem.names[0]!r}, got {given!r}")
        given = [given]
    elif not isinstance(given, tuple | list) or len(given) != 2 or any(is_list(value) for value in given):
        raise ValueError(f"for two features, reference must be a pair of values, one for each; got {given!r}")
    return [problem.read(position, [value], "reference") for position, value in enumerate(given)]


def _typical_value(problem: Problem, position: int) -> pd.Index:
    """The weighted median, or the heaviest category. It is missing only if every value is."""
    values, weights = problem.values[position], problem.data.row_weights
    numbers = (values.cat.codes if is_categorical(values) else values).to_numpy()
    usable = np.isfinite(numbers) & values.notna().to_numpy() & (weights > 0)
    if not usable.any():
        return pd.Index([np.nan])
    median = weighted_quantile(numbers[usable], weights[usable], 0.5).item()
    if not is_categorical(values):
        return pd.Index([median])
    code = np.bincount(numbers[usable], weights[usable]).argmax() if has_labels(values) else median
    return values.cat.categories[[code]].astype(object)
