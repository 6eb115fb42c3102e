"""What all results share: checking their tables, selecting from them, and saving them."""

import html
import inspect
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._version import __version__
from treeviz.results import storage
from treeviz.results.derived_names import BinName, DerivedName
from treeviz.results.measure import Measure, Note, Target, find_target


@dataclass(frozen=True)
class Schema:
    """What one table of a result must look like."""

    numbers: Sequence[str] | None = ()  # the columns of numbers that it must have; None if all its columns are numbers
    labels: Sequence[str] = ()  # the other columns that it must have
    by_target: bool = True  # with several targets, their keys are the outermost level of the index
    by_row: bool = False  # it has a line for each of the user's rows, in the same order as the other such tables
    is_optional: bool = False
    is_data: bool = False  # it holds the user's own values, so it is optional, and `save(data=False)` leaves it out
    derive: Callable[[Any], pd.DataFrame | None] | None = None  # makes it from the result's other tables


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The numbers of one analysis.

    Parameters
    ----------
    tables : dict of DataFrame
        All the numbers. Each kind of result lists its own tables.
    measure : Measure
        What the numbers are.
    notes : sequence of Note, optional
        The caveats that a figure states.
    settings : dict, optional
        The plain arguments that it was computed with, and treeviz's ``"version"``.
    """

    tables: Mapping[str, pd.DataFrame]
    measure: Measure
    notes: Sequence[Note] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    _SCHEMAS: ClassVar[Mapping[str, Schema]]
    _QUANTITIES: ClassVar[Sequence[str]]

    def __init_subclass__(cls) -> None:
        # `help` shows no parent's docstring, so each kind repeats the constructor's parameters.
        if cls.__doc__ and Result.__doc__:
            parameters = inspect.cleandoc(Result.__doc__).partition("\n\n")[2]
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__)}\n\n{parameters}\n"

    def __post_init__(self) -> None:
        if not isinstance(self.measure, Measure):
            raise TypeError(f"measure must be a treeviz.compute.Measure, got {self.measure!r}")
        if not all(isinstance(note, Note) for note in self.notes):
            raise TypeError(f"notes must be a list of treeviz.compute.Note, got {self.notes!r}")
        checks.one_of("quantity", self.measure.quantity, self._QUANTITIES)
        tables = {name: table for name, table in dict(self.tables).items() if table is not None}
        object.__setattr__(self, "tables", tables)
        object.__setattr__(self, "notes", tuple(self.notes))
        object.__setattr__(self, "settings", {"version": __version__, **self.settings})

        for name in tables:
            checks.one_of("table", name, list(self._SCHEMAS))
        for name, schema in self._SCHEMAS.items():
            if name in tables:
                self._check_table(name, schema)
            elif not (schema.is_optional or schema.is_data or schema.derive):
                raise ValueError(f"{type(self).__name__} needs the table {name!r}; add it to tables")
        self._check()
        for name, schema in self._SCHEMAS.items():
            if name not in tables and schema.derive and (derived := schema.derive(self)) is not None:
                tables[name] = derived

    def _check_table(self, name: str, schema: Schema) -> None:
        table = self.tables[name]
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"the table {name!r} must be a DataFrame, got {type(table).__name__}")
        if lacking := [column for column in (*(schema.numbers or ()), *schema.labels) if column not in table]:
            raise ValueError(f"the table {name!r} lacks the columns {checks.listing(lacking)}; add them")
        named = zip(table.columns, table.dtypes, strict=True)  # far quicker than looking the columns up
        dtypes = [dtype for column, dtype in named if schema.numbers is None or column in schema.numbers]
        if len(table) and any(dtype.kind not in "biuf" for dtype in dtypes):
            raise ValueError(f"the table {name!r} holds other values where it must hold numbers; convert them")
        n_blocks = len(self.targets) if schema.by_target else 1
        if schema.by_row and len(table) != n_blocks * len(self.index):
            raise ValueError(f"the table {name!r} has {len(table):,} rows, but needs {n_blocks * len(self.index):,}")
        if n_blocks > 1:
            positions = self._target_positions(table)
            is_even = not schema.by_row or np.array_equal(positions, np.arange(n_blocks).repeat(len(self.index)))
            if (np.diff(positions, prepend=0) < 0).any() or not is_even:
                keys = checks.listing(target.key for target in self.targets)
                raise ValueError(f"the outermost index level of the table {name!r} must be {keys}, in that order")

    def _check(self) -> None:
        """Refuses what the schemas cannot express."""

    def _target_positions(self, table: pd.DataFrame) -> np.ndarray:
        """For each line of a table, the position of its target, or -1."""
        if not isinstance(table.index, pd.MultiIndex):
            return np.full(len(table), -1)
        position_of = {target.key: position for position, target in enumerate(self.targets)}
        return np.array([*(position_of.get(key, -1) for key in table.index.levels[0]), -1])[table.index.codes[0]]

    @property
    def targets(self) -> Sequence[Target]:
        """The predictions that the numbers are about."""
        return self.measure.targets

    @property
    def index(self) -> pd.Index:
        """The labels of the rows that the result has numbers for. It is empty if it has none by row."""
        for name, table in self.tables.items():
            if self._SCHEMAS[name].by_row:
                has_level = self._SCHEMAS[name].by_target and len(self.targets) > 1 and table.index.nlevels > 1
                return _without_target(table.index[: len(table) // len(self.targets)]) if has_level else table.index
        return pd.RangeIndex(0)

    @property
    def feature_names(self) -> list[Hashable]:
        """The features that a figure of the result may name."""
        return []

    def agrees_with(self, argument: str, value: Any) -> bool:
        """Whether the result is what the compute function gives with that value of an argument.

        Parameters
        ----------
        argument : str
            The name of a parameter of the compute function.
        value : object
            The value to compare with.
        """
        return argument in self.settings and bool(plain(value) == plain(self.settings[argument]))

    def select(self, *, target: Any = None, rows: Any = None) -> Self:
        """A part of the result.

        Parameters
        ----------
        target : class label, int or tuple, optional
            The one target to keep.
        rows : array of int, optional
            The positions of the rows to keep.
        """
        tables, targets = dict(self.tables), self.targets
        if rows is not None:
            n_rows = len(self.index)
            rows = np.arange(n_rows)[rows].ravel()
            for name, table in self.tables.items():
                if self._SCHEMAS[name].by_row:
                    tables[name] = table.iloc[(np.arange(0, len(table), n_rows)[:, None] + rows).ravel()]
                elif self._SCHEMAS[name].derive:
                    del tables[name]  # it is derived anew from these rows
        if target is not None:
            position = find_target(targets, target)
            if len(targets) > 1:
                split = [name for name in tables if self._SCHEMAS[name].by_target]
                if not any(schema.by_target for schema in self._SCHEMAS.values()):
                    raise TypeError(f"this {type(self).__name__} pools its targets; compute it again with target=")
                tables |= {name: self._of_target(tables[name], position) for name in split}
            targets = [targets[position]]
        if rows is None and len(targets) == len(self.targets):
            return self
        return replace(self, tables=tables, measure=replace(self.measure, targets=targets))

    def _of_target(self, table: pd.DataFrame, position: int) -> pd.DataFrame:
        start, stop = np.searchsorted(self._target_positions(table), [position, position + 1])
        part = table.iloc[start:stop]  # a slice, so that the numbers are not copied
        return part.set_axis(_without_target(part.index))

    def save(self, path: str | os.PathLike[str], data: bool = True) -> None:
        """Write the result to one file, which `treeviz.load` opens in this and every later version.

        If that fails, a file that was there before stays whole.

        Parameters
        ----------
        path : str or path
            The file to write. It is a zip archive, whatever its name.
        data : bool, default True
            False leaves out your own rows: their feature values and true values, and their labels, in whose
            place the rows are numbered. The numbers that were computed from them stay.
        """
        storage.write(self if data else self.without_data(), path)

    def without_data(self) -> Self:
        """The result as ``save(data=False)`` writes it."""
        tables = {}
        for name, table in self.tables.items():
            schema = self._SCHEMAS[name]
            if schema.by_row:
                numbers = pd.RangeIndex(len(self.index))
                table = table.set_axis(with_targets(numbers, self.targets) if schema.by_target else numbers)
            if not schema.is_data:
                tables[name] = table
        return replace(self, tables=tables)

    def to_frame(self) -> pd.DataFrame:
        """A copy of the main table."""
        return self.tables[next(iter(self._SCHEMAS))].copy()

    def _summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary()}>"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(max_rows=12, max_cols=20)
        return f"<p><b>{type(self).__name__}</b>: {html.escape(self._summary())}</p>{table}"


def _without_target(index: pd.Index) -> pd.Index:
    # `droplevel(0)` alone would drop a level that is named 0, as an array's first feature may be.
    return index.set_names([None] * index.nlevels).droplevel(0).set_names(index.names[1:])


def plain(value: Any) -> Any:
    """An argument in Python's own types, with a tuple for any sequence, so that two can be compared."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        return value.item()
    return value if isinstance(value, str) or not np.iterable(value) else tuple(plain(item) for item in value)


def a_result(kind: type) -> str:
    """For an error: "a Contributions result", "an Importances result"."""
    return f"{'an' if kind.__name__[0] in 'AEIOU' else 'a'} {kind.__name__} result"


def with_targets(index: pd.Index, targets: Sequence[Target]) -> pd.Index:
    """With several targets, the index is repeated under an outermost level, `target`."""
    if len(targets) == 1:
        return index.copy()
    inner = index if isinstance(index, pd.MultiIndex) else pd.MultiIndex.from_arrays([index])
    return pd.MultiIndex(
        levels=[label_index([target.key for target in targets]), *inner.levels],
        codes=[np.arange(len(targets)).repeat(len(index)), *(np.tile(codes, len(targets)) for codes in inner.codes)],
        names=["target", *index.names],
        verify_integrity=False,
    )


def stack_targets(tables: Sequence[pd.DataFrame], targets: Sequence[Target]) -> pd.DataFrame:
    """One table from a table for each target."""
    return tables[0] if len(targets) == 1 else stack(tables, [target.key for target in targets], "target")


def stack(tables: Sequence[pd.DataFrame], keys: Sequence[Any], name: Any) -> pd.DataFrame:
    """The tables under an outermost level. `pd.concat` alone would spread a key that is a tuple over several."""
    if all(table.index.nlevels == 1 for table in tables) and any(table.index.dtype == object for table in tables):
        outer = label_index(keys, name).repeat([len(table) for table in tables])
        inner = label_index([label for table in tables for label in table.index], tables[0].index.name)
        return pd.concat(tables, ignore_index=True).set_axis(multi_index([outer, inner]))
    stacked = pd.concat(tables, keys=range(len(keys)), names=[name])
    return stacked.set_axis(stacked.index.set_levels([label_index(keys), *stacked.index.levels[1:]]))


def multi_index(levels: Sequence[pd.Index]) -> pd.MultiIndex:
    """As `MultiIndex.from_arrays`, which sorts the labels and so fails on tuples that mix types."""
    codes, labels = zip(*(level.factorize() for level in levels), strict=True)
    return pd.MultiIndex(labels, codes, names=[level.name for level in levels])


def label_index(labels: Sequence[Any], name: Any = None) -> pd.Index:
    """An index in which a tuple is one label."""
    labels = list(labels)
    # pandas' string dtype would turn a name that a Pipeline derived into plain text.
    is_derived = any(isinstance(label, DerivedName | BinName) for label in labels)
    return pd.Index(labels, dtype=object if is_derived else None, name=name, tupleize_cols=False)


def count(n: float, noun: str, plural: str | None = None) -> str:
    """An English count for a repr, such as "1 tree" or "1,200 rows"."""
    return f"{n:,.0f} {noun if n == 1 else plural or noun + 's'}"
