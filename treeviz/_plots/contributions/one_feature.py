"""One feature's values and contributions in each series, which a scatter or strips then draw."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treeviz._data.groups import MOST_GROUPS
from treeviz._data.names import find_feature
from treeviz._models.splits.times import Time, in_days, time_of
from treeviz._plots.comparison import Comparison
from treeviz.compute import Contributions


@dataclass(frozen=True)
class FeatureRows:
    """A feature's value and its contribution in every row of one series."""

    name: Hashable
    values: pd.Series
    amounts: np.ndarray
    weights: np.ndarray | None
    category_order: pd.Index  # of an ordered feature, with the categories that this series lacks
    time: Time | None = None  # if the values stand for times, in days

    @property
    def is_categorical(self) -> bool:
        return bool(self.values.dtype == "category")


def read_feature(comparison: Comparison[Contributions], feature: Hashable) -> list[FeatureRows]:
    """One for each series. Refuses a feature that has no values, or that is not the same in all."""
    features = comparison.map(lambda result: _feature_rows(result, feature))
    features.require_same("features", lambda rows: repr(rows.name), "pass the feature by its name")
    features.require_same("kinds of feature", lambda rows: "categories" if rows.is_categorical else "numbers")
    return features.results


def with_times_in_days(features: list[FeatureRows]) -> list[FeatureRows]:
    """Dates or durations go on an axis, unless they are so few that each can have a strip."""
    time = time_of(features[0].values)
    if time is None or any(time_of(each.values) is not time for each in features):
        return features
    if all(each.values.nunique() <= MOST_GROUPS for each in features):
        return features
    return [replace(each, values=pd.Series(in_days(each.values, time)), time=time) for each in features]


def _feature_rows(result: Contributions, feature: Hashable) -> FeatureRows:
    position = find_feature(result._features, feature)
    name = result._features[position]
    if name in result._data.group_of.values():
        raise ValueError(f"{name!r} is a group, which has no values to draw against; pass a column outside the groups")
    values = result._data.of(name)
    if values is None:
        raise ValueError(f"the values of {feature!r} exist only inside the Pipeline; choose another feature or kind")
    category_order = pd.Index([])
    if values.dtype == "category" and values.cat.ordered:
        category_order = result._data.table.column(result._data.position_of[name]).cat.categories
    return FeatureRows(name, values, result._values[0, :, position], result._weights, category_order)
