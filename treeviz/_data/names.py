"""Finds the column that the user names."""

import difflib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from treeviz._data.table import listing


def find_feature(names: Sequence[Hashable], feature: Any, argument: str = "feature") -> int:
    """A name, or a position unless the columns are named by integers."""
    if isinstance(feature, Hashable) and not isinstance(feature, bool) and feature in names:
        return list(names).index(feature)
    named_by_integers = any(isinstance(name, int | np.integer) for name in names)
    if isinstance(feature, int | np.integer) and not isinstance(feature, bool) and not named_by_integers:
        if -len(names) <= feature < len(names):
            return int(feature) % len(names)
        raise ValueError(f"{argument}={feature} is out of range; pass a name, or a position from 0 to {len(names) - 1}")
    raise ValueError(
        f"{argument} {feature!r} is not a column{suggestion(feature, names)}; pass one of {listing(names)}"
    )


def suggestion(name: Any, candidates: Sequence[Hashable]) -> str:
    by_text = {str(candidate).lower(): candidate for candidate in candidates}
    close = difflib.get_close_matches(str(name).lower(), by_text, n=1)
    return f" (did you mean {by_text[close[0]]!r}?)" if close else ""
