"""Reads a feature's values from the table or from the user, and writes other values into the table."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import is_missing
from treeviz._data.dataset import Dataset
from treeviz._data.table import Table, listing
from treeviz._models.pipeline.lineage import Fill, IsMissing
from treeviz._models.predictor import Predictor


def feature_values(predictor: Predictor, table: Table, feature: int) -> pd.Series:
    """Plain numbers or a category. A number that stands for a missing value, such as -999, becomes NaN."""
    values = predictor.features.values(feature, table)
    if is_categorical(values):
        return values
    is_marker = _is_missing_marker(predictor, feature, values.to_numpy(float))
    return values.mask(is_marker) if is_marker.any() else values


def is_categorical(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _is_missing_marker(predictor: Predictor, feature: int, numbers: np.ndarray) -> np.ndarray:
    marker = imputed_marker(predictor, feature)
    if marker is not None:
        return np.asarray(numbers == marker)
    lineage = predictor.features.lineage
    columns = [position for position, column in enumerate(lineage) if feature in column.sources]
    if not columns or not all(lineage[position].is_users and not lineage[position].maps for position in columns):
        return np.zeros(len(numbers), bool)
    return np.asarray(np.all([predictor.adapter.is_read_as_missing(numbers, position) for position in columns], axis=0))


def imputed_marker(predictor: Predictor, feature: int) -> float | None:
    """The number that the Pipeline's imputer replaces in this feature, if it looks for one in place of NaN."""
    markers = set()
    for column in predictor.features.lineage:
        if feature not in column.sources:
            continue
        first_step = column.maps[0] if column.is_users and column.maps else None
        if not isinstance(first_step, Fill | IsMissing):
            return None
        if not isinstance(first_step.marker, Real) or is_missing(first_step.marker):
            return None
        markers.add(float(first_step.marker))
    return markers.pop() if len(markers) == 1 else None


def time_dtype(predictor: Predictor, table: Table, feature: int) -> Any:
    """The dtype of dates or durations that the steps read as such. They are shown as labels, but lie on a scale."""
    if table.is_sparse or feature in predictor.features.categorical:
        return None
    dtype = table.data.dtypes.iloc[feature]
    return dtype if dtype.kind in "mM" else None


def read_values(predictor: Predictor, table: Table, feature: int, given: Any, argument: str) -> pd.Index:
    """What the user wants the feature set to, checked against its kind."""
    name = predictor.features.names[feature]
    if isinstance(given, str) or not np.iterable(given):
        hint = "; for a number of points use grid_resolution=" if argument == "grid" else ""
        raise TypeError(f"{argument} must be a list of values for {name!r}, got {given!r}{hint}")
    wanted = list(given)
    if not wanted or any(is_list(value) for value in wanted):
        raise ValueError(f"{argument} must be a flat list with at least one value for {name!r}")
    wanted = [np.nan if is_missing(value) else value for value in wanted]

    dtype = time_dtype(predictor, table, feature)
    if dtype is not None:
        try:
            return pd.Index(wanted, object).astype(dtype).astype(object)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name!r} holds {dtype} values, so {argument} must too; got {listing(wanted, 3)}"
            ) from None

    values = predictor.features.values(feature, table)
    if is_categorical(values):
        known = dict.fromkeys([*values.cat.categories, *predictor.features.known_labels(feature)])
        if all(isinstance(label, bool) for label in known):
            known |= dict.fromkeys([False, True])
        unknown = [value for value in wanted if not is_missing(value) and value not in known]
        if unknown:
            raise ValueError(
                f"{argument} holds {listing(unknown)}, but the categories of {name!r} are {listing(known)}"
            )
        return pd.Index(wanted, object)

    numbers = np.array(wanted)
    if numbers.dtype.kind not in "iuf" or np.isinf(numbers).any():
        raise ValueError(f"{name!r} is numeric, so {argument} must hold finite numbers; got {listing(wanted, 3)}")
    return pd.Index(numbers)


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray | pd.Series | pd.Index | set | dict)


def set_features(data: Dataset, rows: np.ndarray, features: Sequence[int], values: Sequence[pd.Index]) -> Dataset:
    """The given rows and their offsets, with the features set to one value per row."""
    columns = {feature: _as_column(data.table, feature, each) for feature, each in zip(features, values, strict=True)}
    return replace(data, y=None, weights=None, hue=None).take(rows).with_columns(columns)


def _as_column(table: Table, feature: int, values: pd.Index) -> pd.Series:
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
