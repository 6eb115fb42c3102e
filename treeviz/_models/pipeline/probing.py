"""Finds out, by running it, what a step that treeviz does not know makes of each column."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import MAX_LABELS, is_missing
from treeviz._data.table import Table, is_plain_number, read_table, to_polars
from treeviz._models.pipeline.lineage import Lineage, all_sources, made_from
from treeviz._models.pipeline.steps import run_step, warnings_ignored
from treeviz._models.readers.base import fitted_names

MAX_PROBED_COLUMNS = 2000
_MAX_DENSE_CELLS = 10**7
N_PROBE_ROWS = 128


def _run(step: Any, table: Table) -> Table:
    """Raises ValueError if the step does not take the rows."""
    try:
        data = table.data.to_numpy(copy=True) if table.names is None else table.data.copy()
        # The probes are not the user's data, so warnings about them would mislead.
        with warnings_ignored():
            made = run_step(step, to_polars(data) if table.library == "polars" else data)
        if made.shape[0] != len(table) or (sparse.issparse(made) and np.prod(made.shape) > _MAX_DENSE_CELLS):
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
    n_outputs: int

    def __call__(self, values: np.ndarray) -> np.ndarray:
        present = ~pd.isna(values)
        with suppress(ValueError):
            return self._map(values)
        mapped = np.full(len(values), np.nan, object)  # many steps refuse missing values
        if present.any():
            mapped[present] = self._map(values[present])
        return mapped

    def _map(self, values: np.ndarray) -> np.ndarray:
        column, dtype = pd.Series(values), self.row.column(self.source).dtype
        if values.dtype == object:
            column = column.infer_objects() if is_plain_number(dtype) else column.astype(dtype)
        made = _run(self.step, self.row.take(np.zeros(len(values), np.int64)).with_columns({self.source: column}))
        if made.width != self.n_outputs:
            raise ValueError(f"the Pipeline's {type(self.step).__name__} must give the same columns for any rows")
        return _cells(made.column(self.output))


def through_each(step: Any, columns: Sequence[Lineage]) -> list[Lineage]:
    """For a step that is known to map each number on its own."""
    ones = Table(pd.DataFrame(np.ones((1, len(columns)))), None)
    return [
        column.then(Through(step, ones, position, position, len(columns))) for position, column in enumerate(columns)
    ]


def _cells(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), np.nan, column.to_numpy(object))


def _all_cells(table: Table) -> list[np.ndarray]:
    return [_cells(table.column(position)) for position in range(table.width)]


def _are_close(first: np.ndarray, second: np.ndarray) -> bool:
    """Matrix products round differently for different numbers of rows."""
    with suppress(TypeError, ValueError):
        return bool(np.allclose(first.astype(float), second.astype(float), rtol=1e-4, atol=1e-6, equal_nan=True))
    return _are_equal(first, second)


def _are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(((first == second) | (pd.isna(first) & pd.isna(second))).all())


def probed(step: Any, columns: list[Lineage], rows: Table | None, unexplained: list[Lineage]) -> list[Lineage] | None:
    """The step's outputs, found from `rows` of its input or else from made-up numbers. None if they tell nothing.

    Probes prove nothing, so the answer is used only to name and credit columns: every output is
    still taken to depend on every input. `unexplained` is what the outputs are called otherwise.
    """
    if rows is not None and _reads_other_rows(step, rows):
        raise ValueError(
            f"the Pipeline's {type(step).__name__} transforms a row differently depending on the other rows, so a row "
            "has no prediction of its own; let the step learn its statistics in fit, as SimpleImputer does"
        )
    for table in _tables_to_try(step, len(columns), rows):
        with suppress(TypeError, ValueError):
            return _outputs(step, columns, table, unexplained)
    # The columns stay as they were if the step only turns a sparse matrix into an array.
    probe = np.random.default_rng(0).normal(size=(2, len(columns)))
    with suppress(Exception):  # the step is anyone's code
        if np.array_equal(step.transform(sparse.csr_matrix(probe)), probe):
            return [replace(column, sparse=False) for column in columns]
    return None


def _reads_other_rows(step: Any, table: Table) -> bool:
    halves = slice(0, None, 2), slice(1, None, 2)
    with suppress(TypeError, ValueError):  # a step that fails is reported when the rows are verified
        whole = _run(step, table)
        for half in halves:
            together, apart = whole.take(half), _run(step, table.take(half))
            if together.width == apart.width and not all(map(_are_close, _all_cells(together), _all_cells(apart))):
                return True
    return False


def _tables_to_try(step: Any, width: int, rows: Table | None) -> Iterator[Table]:
    if rows is None:
        yield from made_up_tables(width, fitted_names(step))
        return
    with suppress(OverflowError, TypeError, ValueError):  # the user's rows are tried in any case
        if (varied := with_more_values(rows, learned_labels(step), _run(step, rows).names or [])) is not None:
            yield varied
    yield rows


def _outputs(step: Any, columns: list[Lineage], table: Table, unexplained: list[Lineage]) -> list[Lineage] | None:
    """Each column is shuffled on its own. An output that moves just as one input does depends only on that one."""
    generator = np.random.default_rng(0)
    table = table.take(np.resize(np.arange(len(table)), max(len(table), N_PROBE_ROWS)))
    table = replace(table, data=table.data.reset_index(drop=True))
    orders = [generator.permutation(len(table)) for _ in columns]
    shuffled = table.with_columns({k: table.column(k).iloc[order] for k, order in enumerate(orders)})
    made, moved = _run(step, table), _run(step, shuffled)
    if (made.names, made.width) != (moved.names, moved.width) or (not made.names and made.width != len(unexplained)):
        return None

    given = _all_cells(table)
    kinds = [_kind(table.column(position)) for position in range(table.width)]
    columns = _with_learned_labels(columns, table, step)
    everything = all_sources(columns)
    outputs = []
    for output, (cells, after) in enumerate(zip(_all_cells(made), _all_cells(moved), strict=True)):
        namesake = _namesake(table, made, output)
        # Find the input whose shuffle an output follows. A constant follows any, so only its namesake is asked.
        candidates = [] if namesake is None else [namesake]
        if not _are_equal(cells[1:], cells[:-1]):
            candidates += range(len(orders))
        source = next((source for source in candidates if _follows(cells, after, orders[source])), None)
        if source is not None and _are_equal(cells, given[source]):
            column = columns[source]
        elif source is not None and (kinds[source] == "labels" or (kinds[source] == "numbers" and source == namesake)):
            column = columns[source].then(Through(step, table.take([0]), source, output, made.width))
        elif made.names:  # an engineered column reads best under the name that it was given
            column = made_from(columns, table.names, made.names[output])
        else:
            column = unexplained[output]
        outputs.append(replace(column, sources=everything, sparse=False))
    return outputs


def _with_learned_labels(columns: list[Lineage], table: Table, step: Any) -> list[Lineage]:
    """So that a condition can name the categories that X happens to lack."""
    labels = learned_labels(step)
    labelled = list(columns)
    for position, name in enumerate(table.names or range(table.width)):
        column = columns[position]
        if name in labels and column.labels is None and column.keeps_labels:
            labelled[position] = replace(column, labels=tuple(sorted(labels[name], key=str)))
    return labelled


def _follows(before: np.ndarray, after: np.ndarray, order: np.ndarray) -> bool:
    return _are_equal(before[order[:8]], after[:8]) and _are_equal(before[order], after)  # most fail at once


def _kind(column: pd.Series) -> str:
    """Conditions can be worded on numbers and on a few labels, but not on dates or free text."""
    if column.dtype.kind in "iuf":
        return "numbers"
    return "labels" if column.dtype.kind in "bO" and column.nunique() < MAX_LABELS else "other"


def _namesake(table: Table, made: Table, output: int) -> int | None:
    """The input with the output's name, or else in its place."""
    if table.names and made.names and not set(table.names).isdisjoint(made.names):
        return table.names.index(made.names[output]) if made.names[output] in table.names else None
    return output if output < table.width <= made.width else None


def made_up_tables(width: int, names: list[Hashable] | None) -> Iterator[Table]:
    """Numbers, from the most telling to the most widely accepted."""
    generator = np.random.default_rng(0)
    positive = 10.0 ** generator.uniform(-3, 7, (N_PROBE_ROWS, width))
    for factors in ([1, -1, np.nan], [1, -1], [1]):
        yield Table(pd.DataFrame(positive * generator.choice(factors, positive.shape), columns=names), names)


def learned_labels(step: Any) -> dict[Hashable, list[Any]]:
    """The categories of each column, if the step is from category_encoders."""
    if type(step).__module__.partition(".")[0] != "category_encoders":
        return {}
    mapping = getattr(getattr(step, "ordinal_encoder", step), "mapping", None) or {}
    if isinstance(mapping, list):
        mapping = {entry["col"]: entry["mapping"] for entry in mapping}
    labels = {}
    for name, codes in mapping.items():
        known = list(codes) if isinstance(codes, dict) else codes.index.tolist()  # users may pass plain dicts
        labels[name] = [label for label in known if not is_missing(label)]
    return labels


def with_more_values(table: Table, labels: dict[Hashable, list[Any]], output_names: list[Hashable]) -> Table | None:
    """The rows, and some with values that they lack. None if there are none to add.

    An output that does not move on the rows shows no source, and one row alone moves nothing.
    """
    names = table.names or list(range(table.width))
    new_names = [str(name) for name in set(output_names) - set(names)]
    extra = {}
    for position, name in enumerate(names):
        # One-hot outputs are usually called <column>_<label>.
        guessed = sorted(output.removeprefix(f"{name}_") for output in new_names if output.startswith(f"{name}_"))
        if values := _other_values(table.column(position), labels.get(name), guessed[:MAX_LABELS]):
            extra[position] = values
    if not extra:
        return None
    n_extra = max(map(len, extra.values()))
    grown = table.take(np.r_[np.arange(len(table)), np.zeros(n_extra, np.int64)])
    grown = replace(grown, data=grown.data.reset_index(drop=True))
    return grown.with_columns(
        {position: _extended(table.column(position), values, n_extra) for position, values in extra.items()}
    )


def _other_values(column: pd.Series, learned: list[Any] | None, guessed: list[str]) -> list[Any]:
    if not pd.api.types.is_hashable(column.iloc[0]):
        return []
    present = column.dropna().unique().tolist()
    if learned is not None:
        candidates = learned
    elif isinstance(column.dtype, pd.CategoricalDtype):
        candidates = column.dtype.categories.tolist()[:MAX_LABELS]
    elif column.dtype.kind == "b":
        candidates = [False, True]
    elif column.dtype.kind in "iuf":
        candidates = [present[0] + 1] if len(present) == 1 else []
    else:
        candidates = guessed if all(isinstance(label, str) for label in present) else []
    known = set(present)
    return [value for value in candidates if value not in known]


def _extended(column: pd.Series, values: list[Any], n_extra: int) -> pd.Series:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = pd.CategoricalDtype(list(dict.fromkeys([*dtype.categories, *values])), dtype.ordered)
    padding = [values[0]] * (n_extra - len(values))
    return pd.Series([*column, *values, *padding], dtype=object).astype(dtype)
