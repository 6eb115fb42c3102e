"""What each method of `pdp` is given, and what it gives back."""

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
from treeviz._models.missing_numbers import feature_values
from treeviz.compute._common.study import Study
from treeviz.compute._dependence.grid_predictor import NO_ROWS, GridPredictions, GridPredictor
from treeviz.compute._dependence.steps import Steps
from treeviz.compute._dependence.what_if import time_dtype
from treeviz.results.dependence import Grid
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
        self.features = find_features(study.feature_names, self.options.feature)
        self.names = [study.feature_names[feature] for feature in self.features]
        self.values = [feature_values(self.predictor, self.data.table, feature) for feature in self.features]
        self.is_time = [time_dtype(self.predictor, self.data.table, feature) is not None for feature in self.features]
        self.targets = study.outputs.choose(self.options.target)
        self.is_raw = self._needs_margins()
        self.grid_predictor = GridPredictor(
            predictor=self.predictor,
            data=self.data,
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

    def check_memory(self, grids: list[Grid], n_curves: int = 0, n_steps: int = 0) -> None:
        n_points = math.prod(len(grid) for grid in grids) + n_steps
        remedy = "lower grid_resolution" if self.options.grid is None else "pass a shorter grid="
        if n_curves:
            remedy += " or lower n_curves"
        n_frame_columns = 4
        checks.memory(n_points * len(self.targets) * (n_curves + n_frame_columns), self.options.max_memory, remedy)


@dataclass(frozen=True, kw_only=True, eq=False)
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
