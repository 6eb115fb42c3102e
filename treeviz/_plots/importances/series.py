"""Turns importances into plain numbers: for each series, a row per feature."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd

from treeviz._plots.comparison import Comparison
from treeviz._plots.importances.methods import Scale
from treeviz.compute import Importances

_LEADING_METHODS = ("permutation", "oob", "conditional")


def leading_first(methods: Iterable[str]) -> list[str]:
    """The methods with the one that sorts the rows first: permutation, if it is there."""
    distinct = list(dict.fromkeys(methods))
    leading = [name for name in _LEADING_METHODS if name in distinct]
    return leading + [name for name in distinct if name not in leading]


def features_of(results: Iterable[Importances], methods: Sequence[str]) -> list[Hashable]:
    """Every feature for which some result has one of the methods."""
    frames = (result.to_frame()[list(methods)].dropna(how="all") for result in results)
    return list(dict.fromkeys(name for frame in frames for name in frame.index))


def tables_of(
    comparison: Comparison[Importances], features: Sequence[Hashable], methods: Sequence[str], scale: Scale
) -> list[pd.DataFrame]:
    """For each series and method: the bar's `value`, its whisker from `low` to `high`, and whether it is `unclear`.

    Folds give their mean and range. What a series lacks is NaN.
    """
    index = pd.Index(features, tupleize_cols=False)
    tables = []
    for entry, method in product(comparison.entries, methods):
        folds = [_table(result, method, scale).reindex(index) for result in entry.results]
        table = folds[0]
        if comparison.has_folds:
            values = np.column_stack([fold["value"] for fold in folds])
            table = pd.DataFrame({"value": values.mean(axis=1)}, index)
            if len(folds) > 1:
                table = table.assign(low=values.min(axis=1), high=values.max(axis=1))
        tables.append(table.reindex(columns=["value", "low", "high", "unclear"]).astype(float))
    return tables


def _table(result: Importances, method: str, scale: Scale) -> pd.DataFrame:
    if scale is Scale.RAW_IMPURITY and result.raw_impurity is not None:
        return result.raw_impurity.to_frame("value")
    frame = result.to_frame()
    values = frame[method]
    unit = (values.abs().sum() or 1) if scale is Scale.SHARES else 1
    if method not in result._shuffles:
        return (values / unit).to_frame("value")
    shuffles = result._shuffles[method]
    if scale is Scale.RELATIVE:
        values, margin = values / shuffles.baseline, shuffles.relative_margin.reindex(frame.index)
    else:
        values, margin = values / unit, shuffles.margin.reindex(frame.index) / unit
    unclear = (~frame[f"{method}_clear"]).astype(float).where(margin.notna())
    return pd.DataFrame({"value": values, "low": values - margin, "high": values + margin, "unclear": unclear})


def ranking(tables: Sequence[pd.DataFrame]) -> np.ndarray:
    """The features' positions, the most important first, by the mean of the series that have them."""
    means = pd.DataFrame(np.column_stack([table["value"] for table in tables])).mean(axis=1)
    return np.argsort(-means.to_numpy(), kind="stable")
