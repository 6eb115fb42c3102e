"""One feature's values and contributions in each series, which a scatter or strips then draw."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical, readable
from treeviz._data.groups import MAX_GROUPS
from treeviz._data.table import Rows
from treeviz._data.times import Time, in_days, time_of
from treeviz.results.contributions import Contributions


@dataclass(frozen=True)
class FeatureRows:
    """A feature's value and its contribution in every row of one series."""

    name: Hashable
    values: pd.Series
    amounts: np.ndarray
    weights: np.ndarray | None
    category_order: pd.Index  # of an ordered feature, with the categories that this series lacks
    time: Time | None = None  # if the values stand for times, in days


@dataclass(frozen=True, kw_only=True)
class CategoryMeans:
    """A feature's categories, and its contributions in each. The last label is None if values are missing."""

    labels: list[Hashable]
    codes: np.ndarray  # each row's position among the labels
    counts: np.ndarray
    means: np.ndarray  # NaN where a category has no weight
    sizes: np.ndarray  # the sum of the absolute contributions


def category_means(values: pd.Series, amounts: np.ndarray, weights: np.ndarray | None = None) -> CategoryMeans:
    """`values` has a categorical dtype, and `amounts` holds the rows' contributions."""
    labels = values.cat.categories.tolist()
    codes = values.cat.codes.to_numpy(np.int64)
    if values.hasnans:
        codes = np.where(codes < 0, len(labels), codes)
        labels.append(None)
    if weights is None:
        weights = np.ones(len(codes))
    weight = np.bincount(codes, weights, len(labels))
    total = np.bincount(codes, weights * amounts, len(labels))
    return CategoryMeans(
        labels=labels,
        codes=codes,
        counts=np.bincount(codes, minlength=len(labels)),
        means=total / np.where(weight > 0, weight, np.nan),
        sizes=np.bincount(codes, weights * np.abs(amounts), len(labels)),
    )


def values_of(result: Contributions, name: Hashable, rows: Rows = slice(None)) -> pd.Series | None:
    """Plain numbers or a category. None for a group, even one named after a member, and for what `data` lacks."""
    data = result.tables.get("data")
    if data is None or name not in data or name in result.group_of.values():
        return None
    column = data[name].iloc[rows]
    return readable(column, is_categorical(column))


def has_strips(columns: Sequence[pd.Series], has_order: bool) -> bool:
    """Categories get strips. Dates or durations go on an axis, unless they are so few that each can have a strip."""
    if columns[0].dtype != "category":
        return False
    time = time_of(columns[0])
    if has_order or time is None or any(time_of(values) is not time for values in columns):
        return True
    return all(values.nunique() <= MAX_GROUPS for values in columns)


def feature_rows(result: Contributions, name: Hashable, in_strips: bool) -> FeatureRows:
    values = values_of(result, name)
    assert values is not None
    category_order, time = pd.Index([]), None
    if in_strips and values.cat.ordered:
        category_order = result.tables["data"][name].cat.categories
    if not in_strips and values.dtype == "category" and (time := time_of(values)):
        values = pd.Series(in_days(values, time))
    amounts = result.values[0, :, result.features.index(name)]
    return FeatureRows(name, values, amounts, result.weights, category_order, time)
