"""Reads `groups=`: sets of features that are credited, or shuffled, as one."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._checks import find_feature
from treeviz._models.features import FeatureMap


def read_groups(names: Sequence[Hashable], groups: Any) -> dict[Hashable, Hashable]:
    """The group of each feature that is in one."""
    if groups is None:
        return {}
    if not isinstance(groups, Mapping):
        raise TypeError(f"groups must be a dict from a name to a list of columns, got {type(groups).__name__}")
    position_of = {name: position for position, name in enumerate(names)}
    group_of: dict[Hashable, Hashable] = {}
    for group, given in groups.items():
        members = checks.one_or_many(given)
        if not members:
            raise ValueError(f"group {group!r} is empty; list its columns or leave it out")
        for member in members:
            # A group can have thousands of members, and `find_feature` searches all names for each.
            if isinstance(member, Hashable) and not isinstance(member, bool) and member in position_of:
                name = names[position_of[member]]
            else:
                name = names[find_feature(names, member, f"in group {group!r},")]
            if group_of.setdefault(name, group) != group:
                raise ValueError(f"column {name!r} is in the groups {group_of[name]!r} and {group!r}; keep it in one")
    for group in groups:
        if group in position_of and group not in group_of:
            raise ValueError(f"group {group!r} has the name of a column outside it; give the group another name")
    return group_of


def grouped_credit(features: FeatureMap, group_of: Mapping[Hashable, Hashable]) -> tuple[list[Hashable], np.ndarray]:
    """As `FeatureMap.credit`, with each group as one name."""
    names, places = features.credit()
    place_of: dict[Hashable, int] = {}
    grouped_places = [place_of.setdefault(group_of.get(name, name), len(place_of)) for name in names]
    return list(place_of), np.array(grouped_places, np.uint32)[places]
