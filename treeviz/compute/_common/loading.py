"""Converts a model, and joins it to a table."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from treeviz._data.table import Table
from treeviz._models.bound import Bound
from treeviz._models.prepared import Prepared
from treeviz.compute._common import checks
from treeviz.compute._common.result import Result
from treeviz.compute._common.runner import Runner


def prepare(model: Any, *, n_jobs: int | None = None) -> Any:
    """Convert a model once, for several calls.

    treeviz keeps no cache, because a model can be fitted again in place.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    n_jobs : int, optional
        Threads for the conversion.

    Returns
    -------
    object
        Accepted wherever a model is. Prepare again after fitting again.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> compute.prepare(DecisionTreeRegressor().fit([[0], [1]], [0, 1]))
    <prepared DecisionTreeRegressor: 1 tree>
    """
    if isinstance(model, Result):
        raise TypeError(f"this needs a fitted model, but got a {type(model).__name__} result; pass the model")
    return model if isinstance(model, Prepared) else Prepared(model, Runner(n_jobs).n_threads)


def bind(
    model: Any, X: Any, y: Any, feature_names: Sequence[Hashable] | None, n_jobs: int | None, *, needs_rows: bool = True
) -> Bound:
    prepared = prepare(model, n_jobs=n_jobs)
    if X is None and needs_rows:
        raise TypeError("X is missing; pass the table of rows after the model")
    return Bound(prepared, X, y, feature_names)


def chosen_rows(bound: Bound, row: int | None) -> tuple[Table, pd.Index]:
    """The whole table or one row of it, and the labels, which a part of a sparse table does not keep."""
    if row is None:
        return bound.table, bound.table.index
    rows = [checks.position("row", row, len(bound.table), "rows")]
    return bound.table.take(rows), bound.table.index[rows]
