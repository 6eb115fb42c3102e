"""The user's table, whatever holds it, as a pandas frame or a CSR matrix."""

from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.booster_tables import booster_features, booster_library

Rows = slice | np.ndarray | list[int]
NUMBERS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Table:
    """Never written to: `data` may share memory with what the user passed."""

    data: Any
    names: list[Hashable] | None
    library: str = "numpy"
    row_numbers: np.ndarray | None = None  # in a part of a sparse table, which has no index of its own

    def __len__(self) -> int:
        return int(self.data.shape[0])

    @property
    def width(self) -> int:
        return int(self.data.shape[1])

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.data))

    @property
    def index(self) -> pd.Index:
        if not self.is_sparse:
            return self.data.index
        return pd.RangeIndex(len(self)) if self.row_numbers is None else pd.Index(self.row_numbers)

    @cached_property
    def dtypes(self) -> list[Any]:
        return [self.data.dtype] * self.width if self.is_sparse else self.data.dtypes.tolist()

    def equals(self, other: "Table") -> bool:
        if len(self) != len(other) or self.is_sparse != other.is_sparse:
            return False
        if self.is_sparse:
            return not (self.data != other.data).nnz
        return all(self.column(k).array.equals(other.column(k).array) for k in range(self.width))

    def take(self, rows: Rows) -> "Table":
        """All rows in their order are the table itself, so that what is known of it serves again."""
        if isinstance(rows, slice):
            if range(len(self))[rows] == range(len(self)):
                return self
        elif len(rows) == len(self) and np.asarray(rows).dtype != bool and np.array_equal(rows, np.arange(len(self))):
            return self
        if self.is_sparse:
            return replace(self, data=self.data[rows], row_numbers=self.index[rows].to_numpy())
        return replace(self, data=self.data.iloc[rows])

    def chunks(self, row_size: int) -> Iterator["Table"]:
        """Parts that fit in memory when each row becomes `row_size` numbers."""
        size = max(1, NUMBERS_AT_ONCE // row_size)
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def select(self, positions: Sequence[int]) -> "Table":
        """The given columns, in that order."""
        if list(positions) == list(range(self.width)):
            return self
        data = self.data[:, positions] if self.is_sparse else self.data.iloc[:, positions]
        names = None if self.names is None else [self.names[position] for position in positions]
        return replace(self, data=data, names=names)

    def without(self, names: Collection[Hashable]) -> "Table":
        if not names or self.names is None:
            return self
        return self.select([position for position, name in enumerate(self.names) if name not in names])

    def copy(self) -> "Table":
        """For a result to keep, so that it does not change when the user's table does."""
        return replace(self, data=self.data.copy())

    def as_held(self) -> Any:
        """A copy of the rows with the user's own dtypes and values, as an array if they came as one."""
        if self.names is None and not self.is_sparse:
            return self.data.to_numpy(copy=True)
        return self.data.copy()

    def column(self, position: int) -> pd.Series:
        if self.is_sparse:
            return pd.Series(self.data[:, [position]].toarray().ravel())
        return self.data.iloc[:, position]

    def with_columns(self, columns: Mapping[int, pd.Series]) -> "Table":
        """A table with some columns replaced; the new values are matched by position."""
        if self.is_sparse:
            return replace(self, data=_with_sparse_columns(self.data, columns))
        frame = self.data.copy(deep=False)
        for position, values in columns.items():
            frame.isetitem(position, values.set_axis(frame.index))
        return replace(self, data=frame)

    def shuffled(self, positions: Sequence[int], order: np.ndarray) -> "Table":
        """A table in which some columns have their rows in another order."""
        if not self.is_sparse:
            return self.with_columns({position: self.column(position).iloc[order] for position in positions})
        # Stored zeros are carried over as they are: XGBoost reads only absent entries as missing.
        own, given = self.data.tocoo(), self.data[order].tocoo()
        return replace(self, data=_splice(own, given.row, given.col, given.data, positions))


def _with_sparse_columns(matrix: Any, columns: Mapping[int, pd.Series]) -> Any:
    block = sparse.coo_matrix(np.column_stack([values.to_numpy(float) for values in columns.values()]))
    return _splice(matrix.tocoo(), block.row, np.array(list(columns))[block.col], block.data, list(columns))


def _splice(own: Any, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, positions: Sequence[int]) -> Any:
    stays, comes = ~np.isin(own.col, positions), np.isin(columns, positions)
    where = (np.r_[own.row[stays], rows[comes]], np.r_[own.col[stays], columns[comes]])
    return sparse.csr_matrix((np.r_[own.data[stays], values[comes]], where), shape=own.shape)


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def read_table(X: Any, argument: str = "X") -> Table:
    table = _wrap(X, argument)
    if len(table) == 0:
        raise ValueError(f"{argument} has no rows; pass a table with at least one")
    return table


def read_documents(X: Any, argument: str = "X") -> Table:
    """The input of a text vectorizer, which is one text per row, as a table of one column."""
    if isinstance(X, pd.Series):
        return read_table(X.to_frame(X.name or "text"), argument)
    is_flat = np.array(X, object).ndim == 1
    return read_table(pd.DataFrame({"text": list(X)}) if is_flat else X, argument)


def _wrap(X: Any, argument: str) -> Table:
    if booster_library(X):
        features, names = booster_features(X, argument)
        table = _wrap(features, argument)
        return table if names is None else replace(table, names=list(names))
    if isinstance(X, pd.Series):
        X = X.to_frame().T.infer_objects()
    if isinstance(X, pd.DataFrame):
        return Table(X, list(X.columns), "pandas")
    if sparse.issparse(X) and X.ndim == 2:
        X = X.tocsr()
        # Rebuilding gives 32-bit indices where they fit, which scikit-learn's trees need.
        matrix = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return Table(matrix, None, "scipy")
    if library_of(X) == "polars" and hasattr(X, "get_columns"):
        frame = pd.DataFrame({column.name: _from_polars(column) for column in X.get_columns()})
        return Table(frame, list(X.columns), "polars")
    if library_of(X) == "pyarrow" and hasattr(X, "column_names"):
        return replace(_wrap(X.to_pandas(), argument), library="pyarrow")
    if not isinstance(X, np.ndarray | list | tuple):
        hint = "; call .collect() first" if hasattr(X, "collect") else ""
        raise TypeError(
            f"{argument} must be a table (pandas, polars, pyarrow, NumPy, SciPy sparse, a DMatrix, a Pool or a list "
            f"of rows), got {type(X).__name__}{hint}"
        )
    if len(X) == 0:
        return Table(pd.DataFrame(), None)
    if not isinstance(X, np.ndarray) and len(getattr(X[0], "shape", ())) > 1:
        raise ValueError(
            f"{argument} must be one table, but it is a {type(X).__name__} that holds a table; "
            "pass the table alone, without y"
        )
    if getattr(getattr(X, "dtype", None), "names", None) or isinstance(X[0], Mapping):
        return _wrap(pd.DataFrame(X), argument)
    shape = X.shape if isinstance(X, np.ndarray) else np.array(X, dtype=object).shape
    if len(shape) != 2:
        raise ValueError(
            f"{argument} must be two-dimensional with rows of one length, got shape {shape}; "
            "for one column use reshape(-1, 1), for one row reshape(1, -1)"
        )
    return Table(pd.DataFrame(X, copy=False), None)


def _from_polars(column: Any) -> Any:
    """polars' own to_pandas needs pyarrow, which its users may lack."""
    values = column.to_numpy()
    if type(column.dtype).__name__ == "Enum":
        return pd.Categorical(values, column.dtype.categories.to_list(), ordered=True)
    return pd.Categorical(values) if type(column.dtype).__name__ == "Categorical" else values


def to_polars(frame: pd.DataFrame) -> Any:
    import polars

    def series(name: Hashable, column: pd.Series) -> Any:
        if isinstance(column.dtype, np.dtype) and column.dtype != object:
            return polars.Series(str(name), column.to_numpy(), nan_to_null=True)
        labels = polars.Series(str(name), column.astype(object).where(column.notna(), None).tolist())
        is_text_category = isinstance(column.dtype, pd.CategoricalDtype) and labels.dtype == polars.String
        if not is_text_category:
            return labels
        return labels.cast(polars.Enum(list(column.cat.categories)) if column.cat.ordered else polars.Categorical)

    return polars.DataFrame([series(name, column) for name, column in frame.items()])


def is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def plain_frame(
    frame: pd.DataFrame, markers: Mapping[int, tuple[Any, ...]], untouched: Container[int] = ()
) -> pd.DataFrame:
    """The frame in the dtypes that every library reads alike."""
    unusual = [k for k, dtype in enumerate(frame.dtypes) if not is_plain_number(dtype) and k not in untouched]
    if unusual:
        frame = frame.copy(deep=False)
    for position in unusual:
        frame.isetitem(position, plain_column(frame.iloc[:, position], markers.get(position, ())))
    return frame


def plain_column(column: pd.Series, markers: tuple[Any, ...] = ()) -> pd.Series:
    """NumPy or category dtype, with one missing marker: NaN, or the one in `markers` that the model learned.

    A model that learned several markers tells them apart, so they are left as they are.
    """
    dtype = column.dtype
    if is_plain_number(dtype) or dtype.kind in "mM":
        return column
    if isinstance(dtype, pd.SparseDtype):
        return plain_column(column.sparse.to_dense(), markers)
    marker = markers[0] if len(markers) == 1 else np.nan
    if isinstance(dtype, pd.CategoricalDtype) and isinstance(marker, float):
        labels = plain_column(pd.Series(dtype.categories))
        return column.cat.rename_categories(pd.Index(labels, dtype=labels.dtype))
    missing = column.isna().to_numpy()
    if dtype.kind in "iuf" or (dtype.kind == "b" and not missing.any()):
        if missing.any() and dtype.kind != "f":
            return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
        return column.astype(dtype.numpy_dtype)
    values = column.to_numpy(object, copy=True)
    if len(markers) < 2 or not isinstance(dtype, np.dtype):
        values[missing] = marker
    plain = pd.Series(values, column.index, object)
    is_arrow_dictionary = hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type")
    return plain.astype("category") if is_arrow_dictionary and isinstance(marker, float) else plain


def as_numbers(column: pd.Series, name: Hashable) -> np.ndarray:
    plain = plain_column(column)
    try:
        if plain.dtype.kind in "mMc":
            raise TypeError(f"its dtype is {plain.dtype}")
        return (plain if is_plain_number(plain.dtype) else plain.astype(object)).to_numpy(float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"column {name!r} does not hold numbers ({error}), but the model reads it as numbers; "
            "convert it as it was for fitting, or pass the Pipeline that encodes it"
        ) from None


def read_vector(values: Any, table: Table, argument: str) -> pd.DataFrame:
    """y or sample_weight, as a frame with one row per row of the table."""
    if isinstance(values, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(values)
        _refuse_other_order(frame.index, table, argument)
    elif library_of(values) in ("polars", "pyarrow") and len(getattr(values, "shape", ())) == 2:
        frame = _wrap(values, argument).data
    elif library_of(values) == "polars":
        frame = pd.DataFrame({values.name or 0: _from_polars(values)})
    elif sparse.issparse(values):  # several labels per row often come so
        frame = pd.DataFrame(values.toarray())
    elif isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{argument} must hold one value per row, got {values!r}; pass the column itself")
    else:
        frame = pd.DataFrame(values if isinstance(values, list) else np.asarray(values))
    if len(frame) != len(table):
        raise ValueError(
            f"the table has {len(table):,} rows but {argument} has {len(frame):,}; "
            "they must have the same length, one value per row"
        )
    return frame


def _refuse_other_order(index: pd.Index, table: Table, argument: str) -> None:
    if table.library != "pandas" or len(index) != len(table) or index.equals(table.index):
        return
    if index.nlevels != table.index.nlevels or not index.isin(table.index).all() or not table.index.isin(index).all():
        return
    by_position = f"{argument}.to_numpy() to pair them by position"
    if index.is_unique:
        remedy = f"pass {argument}.loc[X.index] to pair them by label, or {by_position}"
    else:
        remedy = f"the labels repeat, so take both from one table, or pass {by_position}"
    raise ValueError(
        f"{argument} has the table's index labels in another order, so it is unclear how the rows pair up; {remedy}"
    )


@contextmanager
def naming_table(argument: str) -> Iterator[None]:
    """Errors about a column are taken to mean X's, so those of any other table get its name."""
    try:
        yield
    except ValueError as error:
        if argument == "X":
            raise
        raise ValueError(f"in {argument}, {error}") from error
