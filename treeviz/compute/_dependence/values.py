"""Reads a feature's values from the table or from the user, and writes other values into the table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._data.categories import is_categorical, is_missing
from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._models.predictor import Predictor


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
