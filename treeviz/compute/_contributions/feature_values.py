"""The features' values, kept to be shown beside their contributions."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treeviz._data.categories import readable
from treeviz._data.table import Rows, Table
from treeviz._models.missing_numbers import without_missing_numbers
from treeviz._models.predictor import Predictor, TreePredictor


@dataclass(frozen=True, kw_only=True)
class FeatureValues:
    """The user's columns, and those that a Pipeline's steps made, by name."""

    table: Table
    position_of: dict[Hashable, int]
    categorical: frozenset[int]
    made_by_steps: dict[Hashable, np.ndarray]
    group_of: Mapping[Hashable, Hashable]  # of each column that is in a group

    def take(self, rows: Rows) -> "FeatureValues":
        made = {name: values[rows] for name, values in self.made_by_steps.items()}
        return replace(self, table=self.table.take(rows), made_by_steps=made)

    def of(self, name: Hashable) -> pd.Series | None:
        """None for a group, and for a step's output that later steps have changed for good."""
        if name in self.group_of.values():  # even if it is named after a member
            return None
        if name in self.position_of:
            position = self.position_of[name]
            return readable(self.table.column(position), position in self.categorical)
        if name in self.made_by_steps:
            return pd.Series(self.made_by_steps[name])
        return None


def keep_feature_values(predictor: Predictor, table: Table, group_of: Mapping[Hashable, Hashable]) -> FeatureValues:
    features = predictor.features
    made: dict[int, pd.Series] = {}
    if isinstance(predictor, TreePredictor):
        made_columns = [position for position, column in enumerate(features.lineage) if column.owner is None]
        made = predictor.step_outputs(table, made_columns)
    return FeatureValues(
        # A copy, so that the result does not change when the user's table does.
        table=without_missing_numbers(predictor, table).copy(),
        position_of={name: position for position, name in enumerate(features.names)},
        categorical=frozenset(features.categorical),
        made_by_steps={features.lineage[position].name: values.to_numpy() for position, values in made.items()},
        group_of=group_of,
    )
