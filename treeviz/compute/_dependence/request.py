"""What a method is given, and what it gives back."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._checks import find_feature
from treeviz._data.dataset import Dataset
from treeviz._models.missing_numbers import feature_values
from treeviz._models.predictor import Predictor
from treeviz.compute._common.loading import true_values
from treeviz.compute._common.runner import Runner
from treeviz.compute._dependence.grid import Grid
from treeviz.compute._dependence.grid_predictor import NO_ROWS, GridPredictor
from treeviz.compute._dependence.observed import Observed
from treeviz.compute._dependence.options import DefaultScale, DependenceOptions
from treeviz.compute._dependence.predictions import GridPredictions
from treeviz.compute._dependence.steps import Steps
from treeviz.results.measure import Unit


class TooFewRowsError(ValueError):
    """These rows cannot give the statistic. A comparison leaves such a group out."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout:
    """Where a result is stated. Series that are compared share one."""

    grids: list[Grid]
    reference: list[pd.Index] | None  # one value for each feature
    seed: int
    pooled: pd.Series | None = None  # where each series is a group of the rows: the first feature's values in all


@dataclass(frozen=True, kw_only=True, eq=False)
class Request:
    """One model, its rows and the options."""

    predictor: Predictor
    data: Dataset
    options: DependenceOptions
    runner: Runner

    @cached_property
    def features(self) -> list[int]:
        return find_features(self.predictor.features.names, self.options.feature)

    @property
    def names(self) -> list[Hashable]:
        return [self.predictor.features.names[feature] for feature in self.features]

    @cached_property
    def values(self) -> list[pd.Series]:
        """Each feature's values in the rows."""
        return [feature_values(self.predictor, self.data.table, feature) for feature in self.features]

    @cached_property
    def grid_predictor(self) -> GridPredictor:
        return GridPredictor(
            predictor=self.predictor,
            data=self.data,
            runner=self.runner,
            features=self.features,
            targets=self.predictor.outputs.choose(self.options.target),
            is_raw=self._is_raw(),
        )

    def _is_raw(self) -> bool:
        predictor, options = self.predictor, self.options
        has_margins = predictor.prepared.margin_unit is not Unit.RESPONSE
        if options.scale == "raw":
            if not has_margins:
                predictor.require_trees("A margin", "Pass scale='response'.")
            return has_margins
        # An interaction is measured where the trees add up, so that a link alone makes none.
        if options.method == "interaction" and has_margins:
            if not isinstance(options.scale, DefaultScale):
                raise ValueError(
                    f"method='interaction' cannot take scale='response' for this {predictor.model_name}, whose link "
                    "alone would make an interaction; leave scale out for its margins, or pass method='pdp' for the "
                    "pair's predictions"
                )
            return True
        predictor.require_response(f"scale={options.scale!r}", "pass scale='raw'")
        return False

    @cached_property
    def truth(self) -> np.ndarray | None:
        """y as (rows, targets), and NaN for a target on another scale. None if it can be set beside no target."""
        targets = self.grid_predictor.targets
        is_comparable = np.array([target.is_on_y_scale for target in targets])
        if not is_comparable.any():
            return None
        truth = true_values(self.predictor, self.data)
        if truth is None or self.grid_predictor.is_raw:
            return None
        return np.where(is_comparable, truth[:, [target.column for target in targets]], np.nan)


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
    observed: Observed | None = None
    exposure: np.ndarray | None = None  # each row's, where the numbers are per unit of it
    n_centring_rows: int | None = None  # if zero was found from a sample


def find_features(names: list[Hashable], feature: Any) -> list[int]:
    if not isinstance(feature, tuple | list) or feature in names:
        return [find_feature(names, feature)]
    features = [find_feature(names, each) for each in feature]
    if len(features) not in (1, 2) or len(set(features)) != len(features):
        raise ValueError(
            f"feature must be one column or two different ones, got {feature!r}; for more, call once for each"
        )
    return features
