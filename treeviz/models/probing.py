"""Finds out, by running it, what a step that treeviz does not know makes of each column."""

import threading
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz.models.lineage import Lineage, all_sources, made_from
from treeviz.models.steps import run_step
from treeviz.models.table import Table, read_table, to_polars

MOST_PROBED_COLUMNS = 2000
_PROBED_ROWS = 128
_WARNING_FILTERS = threading.RLock()  # they are global, and two threads would restore each other's


def _run(step: Any, table: Table) -> Table:
    """Raises ValueError if the step does not take the rows."""
    try:
        data = table.data.to_numpy(copy=True) if table.names is None else table.data.copy()
        # The probes are not the user's data, so warnings about them would mislead.
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            made = run_step(step, to_polars(data) if table.library == "polars" else data)
        if made.shape[0] != len(table) or np.prod(made.shape[1:]) > MOST_PROBED_COLUMNS:
            raise ValueError(f"its output has the shape {made.shape}")
        made = made.toarray() if sparse.issparse(made) else made
        return read_table(np.reshape(np.asarray(made), (-1, 1)) if len(made.shape) == 1 else made)
    except Exception as error:  # the step is anyone's code
        raise ValueError(f"the Pipeline's {type(step).__name__} cannot transform these values: {error}") from error


@dataclass(frozen=True, eq=False)
class Through:
    """One output of a step, as a function of the one input that it depends on."""

    step: Any
    row: Table  # fills the other inputs
    source: int
    output: int

    def __call__(self, values: np.ndarray) -> np.ndarray:
        present = ~pd.isna(values)
        with suppress(ValueError):
            return self._map(values)
        mapped = np.full(len(values), np.nan, object)  # many steps refuse gaps
        if present.any():
            mapped[present] = self._map(values[present])
        return mapped

    def _map(self, values: np.ndarray) -> np.ndarray:
        column, dtype = pd.Series(values), self.row.column(self.source).dtype
        if values.dtype == object:
            column = (
                column.infer_objects() if dtype.kind in "biuf" and isinstance(dtype, np.dtype) else column.astype(dtype)
            )
        rows = self.row.take(np.zeros(len(values), np.int64)).with_columns({self.source: column})
        return _cells(_run(self.step, rows).column(self.output))


def through_each(step: Any, columns: Sequence[Lineage]) -> list[Lineage]:
    """For a step that is known to map each number on its own."""
    ones = Table(pd.DataFrame(np.ones((1, len(columns)))), None)
    return [column.then(Through(step, ones, position, position)) for position, column in enumerate(columns)]


def _cells(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), np.nan, column.to_numpy(object))


def _are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(((first == second) | (pd.isna(first) & pd.isna(second))).all())


def probed(step: Any, columns: list[Lineage], names: list[Hashable] | None, rows: Table | None) -> list[Lineage] | None:
    """The step's outputs, found from `rows` of its input or else from made-up numbers. None if they tell nothing.

    Probes prove nothing, so the answer is used only to name and credit columns: every output is
    still taken to depend on every input.
    """
    for table in _made_up(len(columns), names) if rows is None else [rows]:
        with suppress(TypeError, ValueError):
            return _outputs(step, columns, table)
    return _made_dense(step, columns)


def _made_up(width: int, names: list[Hashable] | None) -> Iterator[Table]:
    """From the most telling to the most widely accepted."""
    generator = np.random.default_rng(0)
    positive = 10.0 ** generator.uniform(-3, 7, (_PROBED_ROWS, width))
    for factors in ([1, -1, np.nan], [1, -1], [1]):
        yield Table(pd.DataFrame(positive * generator.choice(factors, positive.shape), columns=names), names)


def _outputs(step: Any, columns: list[Lineage], table: Table) -> list[Lineage] | None:
    """Each column is shuffled on its own. An output that moves just as one input does depends only on that one."""
    generator = np.random.default_rng(0)
    table = table.take(np.resize(np.arange(len(table)), max(len(table), _PROBED_ROWS)))
    table = replace(table, data=table.data.reset_index(drop=True))
    orders = [generator.permutation(len(table)) for _ in columns]
    shuffled = table.with_columns({k: table.column(k).iloc[order] for k, order in enumerate(orders)})
    made, moved = _run(step, table), _run(step, shuffled)
    if (made.names, made.width) != (moved.names, moved.width):
        return None

    outputs = []
    for output, source in enumerate(_namesakes(table, made)):
        cells = _cells(made.column(output))
        if source is not None and _are_equal(cells[orders[source]], _cells(moved.column(output))):
            column = columns[source]
            if not _are_equal(cells, _cells(table.column(source))):
                column = column.then(Through(step, table.take([0]), source, output))
            outputs.append(replace(column, sources=all_sources(columns), sparse=False))
        elif made.names is None:
            return None
        else:
            outputs.append(made_from(columns, table.names, made.names[output]))
    return outputs


def _namesakes(table: Table, made: Table) -> list[int | None]:
    """For each output, the input of the same name, or else of the same place."""
    if table.names is not None and made.names is not None and set(table.names) & set(made.names):
        position_of = {name: position for position, name in enumerate(table.names)}
        return [position_of.get(name) for name in made.names]
    return [position if position < table.width <= made.width else None for position in range(made.width)]


def _made_dense(step: Any, columns: list[Lineage]) -> list[Lineage] | None:
    """The columns as they were, if the step only turns a sparse matrix into an array."""
    probe = np.random.default_rng(0).normal(size=(2, len(columns)))
    with suppress(Exception):  # the step is anyone's code
        if np.array_equal(step.transform(sparse.csr_matrix(probe)), probe):
            return [replace(column, sparse=False) for column in columns]
    return None
