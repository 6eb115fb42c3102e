"""The values that a feature is set to, and the tables that result."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import is_missing
from treeviz._data.table import Table, listing
from treeviz._models.bound import Bound


@dataclass(frozen=True)
class Grid:
    """Rising numbers or categories, then one point for the missing values if there is one."""

    name: Hashable
    points: pd.Index
    has_missing: bool
    is_categorical: bool = False
    is_ordered: bool = False  # the categories have an order of their own

    def __len__(self) -> int:
        return len(self.points) + self.has_missing

    @property
    def index(self) -> pd.Index:
        if not self.has_missing:
            return self.points.rename(self.name)
        dtype = object if self.is_categorical else self.points.dtype if self.points.dtype.kind == "f" else float
        return pd.Index(np.append(self.points.to_numpy(dtype), np.array([np.nan], dtype)), dtype, name=self.name)

    def nearest(self, values: pd.Series) -> np.ndarray:
        """Each value's grid point, or -1 if it has none."""
        if self.is_categorical:
            place_of = {label: place for place, label in enumerate(self.points)}
            places = np.array([*(place_of.get(label, -1) for label in values.cat.categories), -1])[values.cat.codes]
        else:
            points = self.points.to_numpy(float)
            places = np.searchsorted(points[:-1] + np.diff(points) / 2, values.to_numpy(float))
            places = places if len(points) else np.full(len(values), -1)
        return np.where(values.isna(), len(self.points) if self.has_missing else -1, places)


def make_grid(bound: Bound, feature: int, values: pd.Series, given: Any, resolution: int | None) -> Grid:
    name, is_categorical = bound.names[feature], isinstance(values.dtype, pd.CategoricalDtype)
    is_time = _time_dtype(bound, feature) is not None
    is_ordered = is_categorical and (is_time or bool(values.cat.ordered))
    if given is not None:
        wanted = read_values(bound, feature, values, given, "grid")
        present = wanted.dropna().unique()
        points = present if is_categorical and not is_time else present.sort_values()
        return Grid(name, points, bool(wanted.isna().any()), is_categorical, is_ordered)
    has_missing = bool(values.isna().any())
    if is_categorical:
        codes = values.cat.codes.to_numpy()
        codes = codes[codes >= 0]
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:resolution]
        chosen = _quantiles(codes, resolution) if is_time else np.sort(commonest)
        return Grid(name, values.cat.categories[chosen], has_missing, True, is_ordered)
    numbers = values.to_numpy()
    distinct = _quantiles(numbers[np.isfinite(numbers)], resolution)
    if distinct.dtype == np.float16:  # which an Index cannot hold
        distinct = distinct.astype(np.float32)
    return Grid(name, pd.Index(distinct), has_missing)


def _quantiles(numbers: np.ndarray, most: int | None) -> np.ndarray:
    """The distinct numbers, or if there are too many, those at evenly spaced ranks."""
    numbers = np.sort(numbers)
    distinct = numbers[np.r_[True, numbers[1:] != numbers[:-1]]] if len(numbers) else numbers
    if most is None or len(distinct) <= most:
        return np.asarray(distinct)
    return np.unique(numbers[np.linspace(0, len(numbers) - 1, most).round().astype(np.int64)])


def _time_dtype(bound: Bound, feature: int) -> Any:
    """The dtype of dates or durations that the steps read as such. They are shown as labels, but lie on a scale."""
    if bound.table.is_sparse or feature in bound.categorical:
        return None
    dtype = bound.table.data.dtypes.iloc[feature]
    return dtype if dtype.kind in "mM" else None


def read_values(bound: Bound, feature: int, values: pd.Series, given: Any, argument: str) -> pd.Index:
    """What the user wants the feature set to, checked against its kind."""
    name = bound.names[feature]
    if isinstance(given, str) or not np.iterable(given):
        hint = "; for a number of points use grid_resolution=" * (argument == "grid")
        raise TypeError(f"{argument} must be a list of values for {name!r}, got {given!r}{hint}")
    wanted = list(given)
    if not wanted or any(isinstance(value, list | tuple | np.ndarray | pd.Series) for value in wanted):
        raise ValueError(f"{argument} must be a flat list with at least one value for {name!r}")
    wanted = [np.nan if is_missing(value) else value for value in wanted]
    if (dtype := _time_dtype(bound, feature)) is not None:
        try:
            return pd.Index(wanted, object).astype(dtype).astype(object)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name!r} holds {dtype} values, so {argument} must too; got {listing(wanted, 3)}"
            ) from None
    if isinstance(values.dtype, pd.CategoricalDtype):
        known = dict.fromkeys([*values.cat.categories, *bound.known_labels(feature)])
        is_flag = all(isinstance(label, bool) for label in known)
        if unknown := [v for v in wanted if not (is_missing(v) or v in known or (is_flag and v in (0, 1)))]:
            raise ValueError(
                f"{argument} holds {listing(unknown)}, but the categories of {name!r} are {listing(known)}"
            )
        return pd.Index(wanted, object)
    numbers = np.array(wanted)
    if numbers.dtype.kind not in "iuf" or np.isinf(numbers).any():
        raise ValueError(f"{name!r} is numeric, so {argument} must hold finite numbers; got {listing(wanted, 3)}")
    return pd.Index(numbers)


def set_features(table: Table, rows: np.ndarray, features: Sequence[int], values: Sequence[pd.Index]) -> Table:
    """The given rows, with the features set to one value each."""
    columns = {k: _like(table, k, each) for k, each in zip(features, values, strict=True)}
    return table.take(rows).with_columns(columns)


def _like(table: Table, feature: int, values: pd.Index) -> pd.Series:
    """The values in the column's own kind of dtype, on which the model's steps may rely."""
    dtype = np.dtype(float) if table.is_sparse else table.data.dtypes.iloc[feature]
    series = pd.Series(values.to_numpy(), dtype=values.dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        labels = dict.fromkeys([*dtype.categories, *series.dropna().unique()])
        return series.astype(pd.CategoricalDtype(list(labels), dtype.ordered))
    if dtype == np.dtype(object):
        return series.astype(object)
    if dtype.kind in "mM":
        return series.astype(dtype)
    return series.infer_objects() if dtype.kind in "biuf" else series
