"""Chooses a few rows that stand for a whole table."""

import numpy as np
import pandas as pd

from treeviz._data.categories import MAX_LABELS
from treeviz._data.table import NUMBERS_AT_ONCE, Table, is_plain_number

_SPREAD_ROWS = 32


def sample_rows(n_rows: int, most: int, seed: int = 0) -> np.ndarray:
    """All positions if there are few enough, else a sorted random sample."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


def sample_weighted_rows(weights: np.ndarray, most: int, seed: int) -> np.ndarray:
    """As `sample_rows`, among the rows that have weight. Each is as likely as any other."""
    weighted = np.flatnonzero(weights)
    return weighted[sample_rows(len(weighted), most, seed)]


def rows_to_verify(table: Table) -> np.ndarray:
    """Rows from all over the table, among them each column's first missing and first infinite value."""
    rows = [np.linspace(0, len(table) - 1, min(len(table), _SPREAD_ROWS)).astype(np.int64)]
    if table.is_sparse:
        entries = np.flatnonzero(~np.isfinite(table.data.data))[:_SPREAD_ROWS]
        return np.union1d(rows[0], np.searchsorted(table.data.indptr, entries, side="right") - 1)

    is_float = np.array([is_plain_number(dtype) and dtype.kind == "f" for dtype in table.dtypes], bool)
    floats = table.data if is_float.all() else table.data.iloc[:, is_float]
    size = max(1, NUMBERS_AT_ONCE // max(table.width, 1))
    for start in range(0, len(table), size):
        numbers = floats.iloc[start : start + size].to_numpy()
        if not np.isfinite(numbers).all():
            rows += [start + _first_rows(np.isnan(numbers)), start + _first_rows(np.isinf(numbers))]
    for position, dtype in enumerate(table.dtypes):
        if not is_plain_number(dtype):
            rows.append(np.flatnonzero(table.column(position).isna())[:1])
    return np.unique(np.concatenate(rows))


def _first_rows(mask: np.ndarray) -> np.ndarray:
    """The first marked row of each column that has one."""
    return np.asarray(mask.argmax(axis=0)[mask.any(axis=0)])


def rows_to_probe(table: Table) -> np.ndarray:
    """Also each column's extremes or labels, since a Pipeline's step may change only those."""
    rows = [rows_to_verify(table)]
    for column in map(table.column, range(table.width)):
        if column.dtype.kind in "iuf" and column.notna().any():
            rows.append(np.array([column.argmin(), column.argmax()]))
        elif column.dtype.kind in "bO" and pd.api.types.is_hashable(column.iloc[0]):
            rows.append(np.flatnonzero(~column.duplicated())[:MAX_LABELS])
    return np.unique(np.concatenate(rows))
