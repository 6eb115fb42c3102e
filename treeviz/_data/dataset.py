"""A table together with what belongs to each of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.table import Rows, Table, as_numbers, read_vector

# The arguments that hold one value per row of X, or name a column of it.
PER_ROW = ("y", "sample_weight", "offset", "hue", "by", "over")


@dataclass(frozen=True)
class Dataset:
    """Every field has one entry per row of the table, and `take` slices them all."""

    table: Table
    y: pd.DataFrame | None = None
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None  # (rows, margins), as the user gave it
    hue: pd.Series | None = None
    by: pd.Series | None = None  # the groups that are calibrated apart
    over: pd.Series | None = None  # the dates or numbers that put the rows in order, as `read_times` gives them

    def __len__(self) -> int:
        return len(self.table)

    @property
    def index(self) -> pd.Index:
        return self.table.index

    @property
    def row_weights(self) -> np.ndarray:
        """The weights, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, rows: Rows) -> "Dataset":
        columns = {name: each for name, each in vars(self).items() if name != "table" and each is not None}
        taken = {name: getattr(each, "iloc", each)[rows] for name, each in columns.items()}
        return Dataset(self.table.take(rows), **taken)

    def at_zero_offset(self) -> "Dataset":
        """The rows at an offset of zero, if they have any. Without one, XGBoost would add an intercept instead."""
        return self if self.offset is None else replace(self, offset=np.zeros_like(self.offset))

    def with_table(self, table: Table) -> "Dataset":
        """The same rows with other feature values."""
        return replace(self, table=table)

    def with_columns(self, columns: Mapping[int, pd.Series]) -> "Dataset":
        return self.with_table(self.table.with_columns(columns))


def read_weights(sample_weight: Any, table: Table) -> np.ndarray:
    frame = read_vector(sample_weight, table, "sample_weight")
    weights = _read_numbers(frame, "sample_weight")[:, 0]
    if frame.shape[1] != 1 or not np.isfinite(weights).all() or weights.min() < 0 or weights.max() == 0:
        raise ValueError("sample_weight must be one finite number per row, none negative and not all zero")
    return weights


def read_offset(offset: Any, table: Table, n_margins: int, argument: str = "offset") -> np.ndarray:
    """(rows, margins). One number serves every row and margin."""
    if isinstance(offset, bool | np.bool_):
        raise TypeError(f"{argument} must be a number, one value per row or a column's name, got {offset!r}")
    if is_one_number(offset):
        values = np.full((len(table), n_margins), float(offset))
    else:
        values = _read_numbers(read_vector(offset, table, argument), argument)
    if values.shape[1] != n_margins:
        raise ValueError(
            f"{argument} has {values.shape[1]} values per row, but the model adds up {n_margins} margins; "
            f"pass an array of shape ({len(table)}, {n_margins}), as in fitting"
        )
    if n_unusable := int((~np.isfinite(values)).any(axis=1).sum()):
        raise ValueError(
            f"{argument} is missing or infinite in {n_unusable:,} rows, as the log of a zero exposure is; "
            "leave those rows out"
        )
    return values


def is_one_number(value: Any) -> bool:
    return isinstance(value, Real) or (isinstance(value, np.ndarray) and value.ndim == 0)


def read_labels(hue: Any, table: Table, argument: str = "hue") -> pd.Series:
    """Named after the user's column, if it has a name."""
    frame = read_vector(hue, table, argument)
    if frame.shape[1] != 1:
        raise ValueError(f"{argument} has {frame.shape[1]} columns; pass one column's name, or one value per row")
    if isinstance(hue, pd.Index | pd.api.extensions.ExtensionArray):  # NumPy would drop a Categorical's order
        frame = pd.Series(hue).to_frame()
    name = frame.columns[0]
    return frame.iloc[:, 0].rename(name if isinstance(name, str) else None)


def _read_numbers(frame: pd.DataFrame, argument: str) -> np.ndarray:
    try:
        return np.column_stack([as_numbers(column, argument) for _, column in frame.items()])
    except ValueError:
        raise ValueError(f"{argument} must hold numbers, but holds other values; pass a numeric column") from None
