"""Matches the columns of the user's table with those that the model was fitted on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from treeviz._checks import listing, suggestion
from treeviz._data.table import Table, read_documents, read_table
from treeviz._models.pipeline.steps import dropped_names
from treeviz._models.prepared import Prepared


@dataclass(frozen=True)
class Schema:
    """How X's columns were matched, so that other tables, such as calibration rows, are matched alike."""

    names: list[Hashable]  # what to call the model's columns
    fitted_names: list[Hashable] | None  # less those that X lacks and the model never reads
    table_names: list[Hashable] | None = None  # X's own, in the model's order
    feature_names: Sequence[Hashable] | None = None  # as the user passed them
    set_aside: frozenset[Hashable] = frozenset()  # X's columns that hold y, weights, offsets or groups
    is_sparse: bool = False
    categories: Mapping[int, pd.Index] = field(default_factory=dict)  # of X's category columns, by position


def read_rows(prepared: Prepared, X: Any, argument: str = "X") -> Table:
    return read_documents(X, argument) if prepared.takes_documents else read_table(X, argument)


def match_columns(
    prepared: Prepared, table: Table, feature_names: Sequence[Hashable] | None, named: Mapping[str, Hashable]
) -> tuple[Table, Schema]:
    """X with the model's columns, in their order. `named` gives the column that each argument, such as y, names."""
    fitted = _needed_names(prepared, table)
    set_aside = _non_features(prepared, table, fitted, named)
    table, names = _align(prepared, table.without(set_aside), fitted, feature_names, "X")
    return table, Schema(names, fitted, table.names, feature_names, set_aside, table.is_sparse, _categories(table))


def match_like_x(prepared: Prepared, schema: Schema, table: Table, argument: str, named: Iterable[Hashable]) -> Table:
    """Another table, with the same columns as X has after `match_columns`."""
    table = table.without(schema.set_aside | (set(named) - set(schema.table_names or ())))
    if prepared.fitted_names is None or _only_count(prepared.fitted_names):
        table = _in_order_of_x(schema, table, argument)
    has_no_names = table.names is None and schema.table_names is None
    table, _ = _align(prepared, table, schema.fitted_names, schema.feature_names if has_no_names else None, argument)
    # A model that stores no labels reads a category's code, so each label must have the code that it has in X.
    recoded = {}
    for position, own in _categories(table).items():
        known = schema.categories.get(position)
        if known is not None and not own.equals(known) and own.isin(known).all():
            recoded[position] = table.column(position).cat.set_categories(known)
    return table.with_columns(recoded) if recoded else table


def _categories(table: Table) -> dict[int, pd.Index]:
    return {k: dtype.categories for k, dtype in enumerate(table.dtypes) if isinstance(dtype, pd.CategoricalDtype)}


def _in_order_of_x(schema: Schema, table: Table, argument: str) -> Table:
    """For a model that was fitted without names, X's own names or `feature_names` say which column is which."""
    if table.names is None or table.names == list(range(table.width)):
        return table
    position_of = {name: position for position, name in enumerate(table.names)}
    given_names = None if schema.feature_names is None else schema.names
    namings = [names for names in (schema.table_names, given_names) if names is not None]
    for names in namings:
        wanted = set(names)
        if wanted <= position_of.keys():
            _refuse_repeats([name for name in table.names if name in wanted], argument)
            return table.select([position_of[name] for name in names])
    for names in namings:
        if any(position_of.get(name, position) != position for position, name in enumerate(names)):
            absent = [name for name in names if name not in position_of]
            raise ValueError(
                f"{argument} lacks {listing(absent)} and has other columns of X in other places, so it is unclear "
                "which is which; pass the same columns as in X"
            )
    return table


def schema_without_table(prepared: Prepared, feature_names: Sequence[Hashable] | None) -> Schema:
    if feature_names is not None:
        names = _checked_names(feature_names, prepared.n_features)
    elif prepared.takes_documents:
        names = ["text"]
    else:
        names = _default_names(prepared, prepared.n_features or 0)
    return Schema(names, prepared.fitted_names)


def _needed_names(prepared: Prepared, table: Table) -> list[Hashable] | None:
    """The names that the model was fitted on, less those that the table lacks and the model never reads."""
    fitted = prepared.fitted_names
    if fitted is None or table.names is None or not prepared.steps or _is_positional(fitted, table.names):
        return fitted
    absent = set(fitted) - set(table.names)
    if not absent:
        return fitted
    spared = absent & dropped_names(prepared.steps[0])
    return [name for name in fitted if name not in spared]


def _non_features(
    prepared: Prepared, table: Table, fitted: list[Hashable] | None, named: Mapping[str, Hashable]
) -> frozenset[Hashable]:
    """Those of the named columns that the model does not read. Without fitted names, only their number tells."""
    if not named or table.names is None:
        return frozenset()
    unnamed = [name for name in table.names if name not in named.values()]
    if fitted is not None and not _is_positional(fitted, unnamed):
        wanted = set(map(str, fitted))
        return frozenset(name for name in named.values() if prepared.spell(name) not in wanted)

    target = {named["y"]} if "y" in named else set()
    others = set(named.values()) - target
    if prepared.n_features is None:
        return frozenset(target | (others - {named.get("hue"), named.get("by"), named.get("over")}))
    n_extra = table.width - len(target) - prepared.n_features
    if n_extra <= 0:
        return frozenset(target)
    if n_extra < len(others):
        raise ValueError(
            f"the model was fitted without column names, so it is unclear which of {listing(sorted(others, key=str))} "
            "it reads; pass only its own columns as X, and the others as values"
        )
    return frozenset(target | others)


def _align(
    prepared: Prepared,
    table: Table,
    fitted: list[Hashable] | None,
    feature_names: Sequence[Hashable] | None,
    argument: str,
) -> tuple[Table, list[Hashable]]:
    """The table with the `fitted` columns in their order, and what to call them."""
    given = None if feature_names is None else _checked_names(feature_names, table.width)
    own = table.names
    if own is None and given and fitted and set(map(prepared.spell, given)) >= set(map(str, fitted)):
        own = given
    if fitted is None or own is None or _is_positional(fitted, own):
        return table, _names_by_position(prepared, table, fitted, given, argument)

    spelled = [prepared.spell(name) for name in own]
    wanted = set(map(str, fitted))
    _refuse_repeats([name for name in spelled if name in wanted], argument)
    position_of = {name: position for position, name in enumerate(spelled)}
    if absent := [name for name in fitted if str(name) not in position_of]:
        unused = [name for name, spelling in zip(own, spelled, strict=True) if spelling not in wanted]
        noun = "column" if len(absent) == 1 else "columns"
        raise ValueError(
            f"{argument} lacks the {noun} {listing(absent)}, which the model was fitted on; "
            f"pass a table that has all its columns{suggestion(absent[0], unused)}"
        )
    order = [position_of[str(name)] for name in fitted]
    names = given or own
    return table.select(order), [names[position] for position in order]


def _names_by_position(
    prepared: Prepared, table: Table, fitted: list[Hashable] | None, given: list[Hashable] | None, argument: str
) -> list[Hashable]:
    expected = 1 if prepared.takes_documents else prepared.n_features
    if fitted is not None:
        expected = len(fitted)
    if expected is not None and table.width != expected:
        if prepared.takes_documents:
            raise ValueError(
                f"the Pipeline reads one text per row, but {argument} has {table.width} columns; pass the texts"
            )
        raise ValueError(
            f"{argument} has {table.width} columns but the model was fitted on {expected}; "
            "pass the same columns, in the same order"
        )
    if given:
        return given
    if fitted is not None and table.names == list(range(table.width)):  # pandas' default names say nothing
        return list(fitted)
    names = table.names or _default_names(prepared, table.width)
    _refuse_repeats(names, argument)
    return list(names)


def _is_positional(fitted: Sequence[Hashable], own: Sequence[Hashable]) -> bool:
    """Names that only count 0, 1, 2 on one side say nothing about the other side's."""
    if set(map(str, fitted)) <= set(map(str, own)):
        return False
    return _only_count(fitted) or (len(own) > 0 and list(own) == list(range(len(own))))


def _only_count(fitted: Sequence[Hashable]) -> bool:
    return list(fitted) == [str(position) for position in range(len(fitted))]


def _default_names(prepared: Prepared, width: int) -> list[Hashable]:
    fitted = prepared.fitted_names
    if fitted is None or _only_count(fitted):
        return [f"x{position}" for position in range(width)]
    return fitted


def _checked_names(feature_names: Any, width: int | None) -> list[Hashable]:
    if isinstance(feature_names, str | dict | set) or not isinstance(feature_names, Iterable):
        raise TypeError("feature_names must be a list with one name per column; to rename some, use feature_labels=")
    names = [name.item() if isinstance(name, np.generic) else name for name in feature_names]
    if not all(isinstance(name, Hashable) for name in names):
        raise TypeError("feature_names must be a flat list with one name per column, but it holds lists")
    if width is not None and len(names) != width:
        raise ValueError(f"feature_names has {len(names)} names for {width} columns; pass one name per column")
    _refuse_repeats(names, "feature_names")
    return names


def _refuse_repeats(names: Sequence[Hashable], argument: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{argument} has the name {listing(repeated)} more than once; give each column its own name")
