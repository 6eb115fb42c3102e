"""One feature's values and contributions in each series, which a scatter or strips then draw."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._checks import find_feature
from treeviz._data.groups import MAX_GROUPS
from treeviz._models.splits.times import Time, in_days, time_of
from treeviz._plots.comparison import Comparison
from treeviz.compute import Contributions
from treeviz.compute._contributions.feature_values import FeatureValues
from treeviz.results.measure import Target


@dataclass(frozen=True)
class FeatureRows:
    """A feature's value and its contribution in every row of one series."""

    name: Hashable
    values: pd.Series
    amounts: np.ndarray
    weights: np.ndarray | None
    category_order: pd.Index  # of an ordered feature, with the categories that this series lacks
    time: Time | None = None  # if the values stand for times, in days


@dataclass(frozen=True)
class Outline:
    """What is known of a series before its contributions are computed."""

    features: list[Hashable]
    group_of: Mapping[Hashable, Hashable]
    targets: list[Target]  # those that are asked for
    all_targets: list[Target]
    data: FeatureValues | None  # None for a model, unless one feature is drawn

    def refuse_grouped(self, name: Hashable) -> None:
        if isinstance(name, Hashable) and name in self.group_of and name not in self.features:
            group = self.group_of[name]
            raise ValueError(f"{name!r} is summed into the group {group!r}; take it out of groups= to draw it")

    def values_of(self, feature: Hashable) -> pd.Series:
        """The feature's values, under its name. Refuses a feature that has none."""
        assert self.data is not None
        self.refuse_grouped(feature)
        name = self.features[find_feature(self.features, feature)]
        if name in self.group_of.values():
            raise ValueError(
                f"{name!r} is a group, which has no values to draw against; pass a column outside the groups"
            )
        values = self.data.of(name)
        if values is None:
            raise ValueError(
                f"the values of {feature!r} exist only inside the Pipeline; choose another feature or kind"
            )
        return values.rename(name)


def read_values(outlines: Comparison[Outline], feature: Hashable) -> list[pd.Series]:
    """The feature's values in each series. Refuses a feature that is not the same in all."""
    columns = outlines.map(lambda outline: outline.values_of(feature))
    columns.require_same("features", lambda values: repr(values.name), "pass the feature by its name")
    columns.require_same("kinds of feature", lambda values: "categories" if values.dtype == "category" else "numbers")
    return columns.results


def has_strips(columns: Sequence[pd.Series], has_order: bool) -> bool:
    """Categories get strips. Dates or durations go on an axis, unless they are so few that each can have a strip."""
    if columns[0].dtype != "category":
        return False
    time = time_of(columns[0])
    if has_order or time is None or any(time_of(values) is not time for values in columns):
        return True
    return all(values.nunique() <= MAX_GROUPS for values in columns)


def feature_rows(result: Contributions, name: Hashable, in_strips: bool) -> FeatureRows:
    values = result._data.of(name)
    assert values is not None
    category_order, time = pd.Index([]), None
    if in_strips and values.cat.ordered:
        category_order = result._data.table.column(result._data.position_of[name]).cat.categories
    if not in_strips and values.dtype == "category" and (time := time_of(values)):
        values = pd.Series(in_days(values, time))
    amounts = result._values[0, :, result._features.index(name)]
    return FeatureRows(name, values, amounts, result._weights, category_order, time)
