"""Sets a feature to other values: `what_if`, and the reading and writing of values that `pdp` shares with it."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import find_feature, listing
from treeviz._data.categories import is_categorical, is_missing, require_values
from treeviz._data.dataset import Dataset
from treeviz._data.table import Table
from treeviz._data.times import time_of
from treeviz._docstrings import fill_parameters
from treeviz._models.verify import verify
from treeviz.compute._common.loading import take_row
from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._common.study import load_study
from treeviz.results.result import with_targets


@fill_parameters()
def what_if(
    model: Any,
    X: Any,
    feature: Hashable,
    values: Any,
    *,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    offset: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Predict for each row with one feature set to each of some values.

    Parameters
    ----------
    values : list
        What to set the feature to. None or NaN means a missing value.
    row : int, optional
        Use only the row at this position.

    Returns
    -------
    DataFrame
        The index is (row, value), and the one column is ``predicted``: for a classifier, a probability.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> compute.what_if(model, X, 0, [0, 1], row=1)["predicted"].tolist()
    [2.0, 12.0]
    """
    study = load_study(locals())
    predictor, data, runner = study.predictor, study.data, study.runner
    predictor.require_response("what_if", "use pdp with scale='raw'")
    targets = predictor.outputs.choose(target)
    position = find_feature(predictor.features.names, feature)
    require_values(data.table, position, predictor.features.names[position])
    column = predictor.features.values(position, data.table).rename(predictor.features.names[position])
    wanted = read_values(column, predictor.features.known_labels(position), values, "values")
    data = take_row(predictor, data, row)
    n_pairs = len(data) * len(wanted)
    checks.memory(2 * n_pairs * len(targets), max_memory, "pass fewer values, fewer rows of X or one row=")
    first_row = np.zeros(len(wanted), np.int64)
    verify(predictor, set_features(data, first_row, [position], [wanted]))

    columns = [each.column for each in targets]
    predicted = np.empty((len(targets), n_pairs))
    with runner.tracking(n_pairs) as advance:
        for pairs in slices(n_pairs, rows_per_chunk(predictor.row_size)):
            rows, chosen = np.divmod(np.arange(pairs.start, pairs.stop), len(wanted))
            changed = set_features(data, rows, [position], [wanted[chosen]])
            predicted[:, pairs] = runner.predict(predictor, changed)[:, columns].T
            advance(len(rows))
    index = pd.MultiIndex.from_product([data.index.to_flat_index(), wanted], names=["row", "value"])
    return pd.DataFrame({"predicted": predicted.ravel()}, with_targets(index, targets))


def read_values(values: pd.Series, known_labels: list[Any], given: Any, argument: str) -> pd.Index:
    """What the user wants a feature set to, checked against its named `values` and the labels that the model knows."""
    name = values.name
    if isinstance(given, str) or not np.iterable(given):
        hint = "; for a number of points use grid_resolution=" if argument == "grid" else ""
        raise TypeError(f"{argument} must be a list of values for {name!r}, got {given!r}{hint}")
    wanted = list(given)
    if not wanted or any(is_list(value) for value in wanted):
        raise ValueError(f"{argument} must be a flat list with at least one value for {name!r}")
    wanted = [np.nan if is_missing(value) else value for value in wanted]

    if time_of(values) is not None:
        times = values.cat.categories
        try:
            if times.inferred_type == "date":
                index = pd.Index(pd.to_datetime(wanted).date)
            else:
                index = pd.Index(wanted, object).astype(times.dtype)
        except (TypeError, ValueError):
            index = None
        if index is None or any(isinstance(value, Real) and not is_missing(value) for value in wanted):
            raise ValueError(f"{name!r} holds times such as {times[0]}, so {argument} must too; got {listing(wanted)}")
        if not known_labels:
            return index
        wanted = list(index)

    if is_categorical(values):
        known = dict.fromkeys([*values.cat.categories, *known_labels])
        if all(isinstance(label, bool) for label in known):
            known |= dict.fromkeys([False, True])
        unknown = [value for value in wanted if not is_missing(value) and value not in known]
        if unknown:
            raise ValueError(
                f"{argument} holds {listing(unknown)}, but the categories of {name!r} are {listing(known)}"
            )
        return pd.Index(wanted, object) if time_of(values) is None else index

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
    dtype = np.dtype(float) if table.is_sparse else table.dtypes[feature]
    series = pd.Series(values.to_numpy(), dtype=values.dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        labels = dict.fromkeys([*dtype.categories, *series.dropna().unique()])
        return series.astype(pd.CategoricalDtype(list(labels), dtype.ordered))
    if dtype == np.dtype(object):
        return series.astype(object)
    if dtype.kind in "mM":
        return series.astype(dtype)
    return series.infer_objects() if dtype.kind in "biuf" else series
