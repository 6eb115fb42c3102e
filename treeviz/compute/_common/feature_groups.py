"""Reads `groups=`, which gathers features under names of their own."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from treeviz._data.names import find_feature
from treeviz.compute._common import checks


def read_groups(names: Sequence[Hashable], groups: Any) -> dict[Hashable, Hashable]:
    """The group of each feature that is in one, by the feature's name."""
    if groups is None:
        return {}
    if not isinstance(groups, Mapping):
        raise TypeError(f"groups must be a dict from a name to a list of columns, got {type(groups).__name__}")
    known = set(names)
    group_of: dict[Hashable, Hashable] = {}
    for group, given in groups.items():
        members = checks.one_or_many(given)
        if not members:
            raise ValueError(f"group {group!r} is empty; list its columns or leave it out")
        for member in members:
            is_name = isinstance(member, str) and member in known  # spares a search through a wide table's names
            name = member if is_name else names[find_feature(names, member, f"in group {group!r},")]
            if group_of.setdefault(name, group) != group:
                raise ValueError(f"column {name!r} is in the groups {group_of[name]!r} and {group!r}; keep it in one")
    for group in groups:
        if group in known and group not in group_of:
            raise ValueError(f"group {group!r} has the name of a column outside it; give the group another name")
    return group_of


def merge_groups(names: Sequence[Hashable], group_of: Mapping[Hashable, Hashable]) -> tuple[list[Hashable], np.ndarray]:
    """The names with each group in the place of its first member, and each old name's place among them."""
    place_of: dict[Hashable, int] = {}
    places = [place_of.setdefault(group_of.get(name, name), len(place_of)) for name in names]
    return list(place_of), np.array(places, np.uint32)
