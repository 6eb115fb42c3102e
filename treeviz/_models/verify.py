"""Decides whether the converted trees predict what the model itself does, and on which rows to ask."""

import numpy as np
import pandas as pd

from treeviz._data.categories import MOST_LABELS
from treeviz._data.table import NUMBERS_AT_ONCE, Table, is_plain_number
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._models.outputs import Outputs

_SPREAD_ROWS = 32
_ROUNDINGS_PER_TREE = 1 / 8  # one addition's rounding, as a part of an adapter's `precision`


def rows_to_verify(table: Table) -> np.ndarray:
    """Rows from all over the table, among them each column's first gap."""
    rows = [np.linspace(0, len(table) - 1, min(len(table), _SPREAD_ROWS)).astype(np.int64)]
    if table.is_sparse:
        entries = np.flatnonzero(~np.isfinite(table.data.data))[:_SPREAD_ROWS]
        return np.union1d(rows[0], np.searchsorted(table.data.indptr, entries, side="right") - 1)
    dtypes = list(table.data.dtypes)
    is_float = np.array([is_plain_number(dtype) and dtype.kind == "f" for dtype in dtypes], bool)
    size = max(1, NUMBERS_AT_ONCE // max(table.width, 1))
    for start in range(0, len(table), size):
        numbers = table.data.iloc[start : start + size, is_float].to_numpy()
        if not np.isfinite(numbers).all():
            rows += [start + odd.argmax(axis=0)[odd.any(axis=0)] for odd in (np.isnan(numbers), np.isinf(numbers))]
    rows += [np.flatnonzero(table.column(k).isna())[:1] for k, dtype in enumerate(dtypes) if not is_plain_number(dtype)]
    return np.unique(np.concatenate(rows))


def varied_rows(table: Table) -> np.ndarray:
    """Also each column's extremes or labels, since a step may change only those."""
    rows = [rows_to_verify(table)]
    for column in map(table.column, range(table.width)):
        if column.dtype.kind in "iuf" and column.notna().any():
            rows.append(np.array([column.argmin(), column.argmax()]))
        elif column.dtype.kind in "bO" and pd.api.types.is_hashable(column.iloc[0]):
            rows.append(np.flatnonzero(~column.duplicated())[:MOST_LABELS])
    return np.unique(np.concatenate(rows))


def disagreement(ensemble: Ensemble, outputs: Outputs, matrix: np.ndarray, own: np.ndarray, precision: float) -> float:
    """The largest difference from the model's `own` predictions that rounding does not explain, or 0."""
    raw = walk.predict(ensemble, matrix)
    ours = outputs.to_response(raw)
    if own.shape != ours.shape:
        return np.inf
    with np.errstate(invalid="ignore"):
        gap = np.where((own == ours) | (np.isnan(own) & np.isnan(ours)), 0, np.abs(own - ours))
    allowed = precision * (np.abs(ours) if outputs.classes is None else 1.0)
    if not (gap <= allowed).all():
        slack = _rounding_of_sum(ensemble, matrix, precision)
        shifts = slack * np.eye(ensemble.n_outputs)[:, None]  # each alone: a softmax ignores a common shift
        allowed = allowed + np.abs(outputs.to_response(raw + np.r_[shifts, -shifts]) - ours).sum(axis=0)
    return float(np.where(gap <= allowed, 0, gap).max())


def _rounding_of_sum(ensemble: Ensemble, matrix: np.ndarray, precision: float) -> np.ndarray:
    """(rows, outputs). Each addition is off by a part of the running total, but by no more than the term itself."""
    leaves = ensemble.values[walk.leaves(ensemble, matrix)]
    slack = np.empty((len(matrix), ensemble.n_outputs))
    for output, (base, scale) in enumerate(zip(ensemble.base, ensemble.scale, strict=True)):
        terms = scale * (leaves[..., output] if leaves.shape[2] > 1 else leaves[ensemble.outputs == output, :, 0])
        totals = abs(base) + np.abs(np.cumsum(terms, axis=0))
        lost = np.minimum(np.abs(terms), _ROUNDINGS_PER_TREE * precision * totals).sum(axis=0)
        slack[:, output] = lost + precision * totals.max(axis=0, initial=abs(base))
    return slack
