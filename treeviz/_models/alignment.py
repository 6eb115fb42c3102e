"""Matches the columns of the user's table with those that the model was fitted on."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._data.names import suggestion
from treeviz._data.table import Table, listing
from treeviz._models.pipeline.steps import dropped_names
from treeviz._models.prepared import Prepared


def needed_names(prepared: Prepared, table: Table) -> list[Hashable] | None:
    """The names that the model was fitted on, less those that the table lacks and the model never reads."""
    fitted = prepared.fitted_names
    if fitted is None or table.names is None or not prepared.steps or _is_positional(fitted, table.names):
        return fitted
    absent = set(fitted) - set(table.names)
    spared = absent & dropped_names(prepared.steps[0]) if absent else absent
    return [name for name in fitted if name not in spared]


def align(
    prepared: Prepared,
    table: Table,
    fitted: list[Hashable] | None,
    feature_names: Sequence[Hashable] | None,
    argument: str,
) -> tuple[Table, list[Hashable]]:
    """The table with the `fitted` columns in their order, and what to call them."""
    given = None if feature_names is None else _checked_names(feature_names, table.width)
    spell = str if prepared.steps else prepared.adapter.spell
    own = table.names
    if own is None and given is not None and fitted is not None and set(map(spell, given)) >= set(map(str, fitted)):
        own = given
    if fitted is None or own is None or _is_positional(fitted, own):
        expected = prepared.n_features if fitted is None else len(fitted)
        if expected is not None and table.width != expected:
            raise ValueError(
                f"{argument} has {table.width} columns but the model was fitted on {expected}; "
                "pass the same columns, in the same order"
            )
        is_numbered = own is not None and own == list(range(len(own)))
        names = given or (fitted if fitted is not None and is_numbered else own) or default_names(prepared, table.width)
        _refuse_repeats(names, argument)
        return table, list(names)

    spelled = [spell(name) for name in own]
    wanted = set(map(str, fitted))
    _refuse_repeats([name for name in spelled if name in wanted], argument)
    position_of = {name: position for position, name in enumerate(spelled)}
    if absent := [name for name in fitted if str(name) not in position_of]:
        raise ValueError(
            f"{argument} lacks the column{'s' * (len(absent) > 1)} {listing(absent)}, which the model was fitted on; "
            f"pass a table that has all its columns{suggestion(absent[0], [n for n in own if spell(n) not in wanted])}"
        )
    order = [position_of[str(name)] for name in fitted]
    if order != list(range(table.width)):
        data = table.data[:, order] if table.is_sparse else table.data.iloc[:, order]
        table = replace(table, data=data, names=[own[position] for position in order])
    return table, [(given or own)[position] for position in order]


def _is_positional(fitted: Sequence[Hashable], own: Sequence[Hashable]) -> bool:
    """Names that only count 0, 1, 2 on one side say nothing about the other side's."""
    if set(map(str, fitted)) <= set(map(str, own)):
        return False
    return list(fitted) == [str(k) for k in range(len(fitted))] or list(own) == list(range(len(own)))


def default_names(prepared: Prepared, width: int) -> list[Hashable]:
    fitted = prepared.fitted_names
    if fitted is None or fitted == [str(k) for k in range(width)]:
        return [f"x{k}" for k in range(width)]
    return fitted


def names_without_table(prepared: Prepared, feature_names: Sequence[Hashable] | None) -> list[Hashable]:
    if feature_names is not None:
        return _checked_names(feature_names, prepared.n_features)
    if prepared.takes_documents:
        return ["text"]
    return default_names(prepared, prepared.n_features or 0)


def _checked_names(feature_names: Any, width: int | None) -> list[Hashable]:
    if isinstance(feature_names, str | dict | set):
        raise TypeError("feature_names must be a list with one name per column; to rename some, use feature_labels=")
    names = [name.item() if isinstance(name, np.generic) else name for name in feature_names]
    if width is not None and len(names) != width:
        raise ValueError(f"feature_names has {len(names)} names for {width} columns; pass one name per column")
    _refuse_repeats(names, "feature_names")
    return names


def _refuse_repeats(names: Sequence[Hashable], argument: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{argument} has the name {listing(repeated)} more than once; give each column its own name")
