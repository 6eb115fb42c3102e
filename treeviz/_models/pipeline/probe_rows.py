"""The rows on which an unknown step is tried out."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import MAX_LABELS, is_missing
from treeviz._data.table import Table

N_PROBE_ROWS = 128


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
