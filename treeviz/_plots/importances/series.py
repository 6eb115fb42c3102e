"""Turns importances into plain numbers: for each series, a row per feature and a column per shuffle or fold."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd

from treeviz._plots.comparison import Comparison
from treeviz.compute import Importances

_LEADING_METHODS = ("permutation", "oob")


def leading_first(methods: Iterable[str]) -> list[str]:
    """The methods with the one that sorts the rows first: permutation, if it is there."""
    distinct = list(dict.fromkeys(methods))
    leading = [name for name in _LEADING_METHODS if name in distinct]
    return leading + [name for name in distinct if name not in leading]


def features_of(comparison: Comparison[Importances]) -> list[Hashable]:
    """Every feature that some series has."""
    return list(dict.fromkeys(name for result in comparison.results for name in result.to_frame().index))


def samples_of(
    comparison: Comparison[Importances], features: Sequence[Hashable], methods: Sequence[str], normalize: bool
) -> list[np.ndarray]:
    """For each series and method, (features, samples): their mean is the bar, and their range the whisker.

    The samples are folds if there are any, and else shuffles. A feature that a series lacks is NaN.
    """
    index = pd.Index(features, tupleize_cols=False)
    samples = []
    for entry, method in product(comparison.entries, methods):
        tables = [_table(result, method, normalize, len(methods) > 1).reindex(index) for result in entry.results]
        if comparison.has_folds:
            samples.append(np.column_stack([table.mean(axis=1) for table in tables]))
        else:
            samples.append(tables[0].to_numpy(float))
    return samples


def _table(result: Importances, method: str, normalize: bool, as_shares: bool) -> pd.DataFrame:
    if not normalize and result.raw_impurity is not None:
        return result.raw_impurity.to_frame()
    means = result.to_frame()[method]
    table = result.repeats.get(method, means.to_frame())
    return table / (means.abs().sum() or 1) if as_shares else table


def ranking(samples: Sequence[np.ndarray]) -> np.ndarray:
    """The features' positions, the most important first, by the mean of the series that have them."""
    means = pd.DataFrame(np.column_stack([each.mean(axis=1) for each in samples])).mean(axis=1)
    return np.argsort(-means.to_numpy(), kind="stable")
