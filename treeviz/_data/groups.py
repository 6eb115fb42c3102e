"""Divides rows into the groups of `hue`."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._data.times import axis_numbers, time_of

MAX_GROUPS = 10


@dataclass(frozen=True)
class Group:
    """The positions of some rows, and the value that they share.

    The key of the missing values is None. That of a quartile is the Interval from its least value to its greatest:
    of numbers, Timestamps or Timedeltas.
    """

    key: Hashable
    rows: np.ndarray


def is_continuous(hue: pd.Series) -> bool:
    """Whether these are numbers or times with too many values for a group each."""
    is_numeric = pd.api.types.infer_dtype(hue.dropna()) in ("integer", "floating", "mixed-integer-float", "decimal")
    return (is_numeric or time_of(hue) is not None) and hue.nunique() + hue.hasnans > MAX_GROUPS


def group_rows(hue: pd.Series) -> list[Group]:
    """A group per value or per quartile, in order, and last the rows where `hue` is missing."""
    is_missing = hue.isna().to_numpy()
    known = np.flatnonzero(~is_missing)
    if is_continuous(hue):
        groups = _quartiles(hue.iloc[known], known)
    else:
        try:
            n_groups = hue.nunique() + hue.hasnans
        except TypeError:
            raise TypeError("hue must hold one label or number per row, but holds lists or the like") from None
        if n_groups > MAX_GROUPS:
            raise ValueError(
                f"hue has {n_groups:,} groups, and more than {MAX_GROUPS} cannot be told apart; "
                "merge some, or give each a panel of a seaborn FacetGrid"
            )
        codes, values = pd.factorize(hue.iloc[known], sort=True)
        groups = [Group(value, known[codes == code]) for code, value in enumerate(values.tolist())]
    if is_missing.any():
        groups.append(Group(None, np.flatnonzero(is_missing)))
    return groups


def _quartiles(values: pd.Series, rows: np.ndarray) -> list[Group]:
    """Equal numbers stay together, so there may be fewer than four."""
    numbers, time = axis_numbers(values), time_of(values)
    cuts = np.unique(np.quantile(numbers, [0.25, 0.5, 0.75], method="lower"))
    if cuts[0] == numbers.max():  # most rows have the greatest value, which would leave one group
        cuts = numbers[numbers < cuts[0]].max(keepdims=True)
    quartile = np.searchsorted(cuts, numbers)
    groups = []
    for each in np.unique(quartile):
        inside = quartile == each
        ends = np.array([numbers[inside].min(), numbers[inside].max()])
        low, high = ends if time is None else pd.Index(time.from_days(ends))
        groups.append(Group(pd.Interval(low, high, closed="both"), rows[inside]))
    return groups
