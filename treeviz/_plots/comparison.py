"""The series of one call: the results of several models, folds or groups of rows, with their names."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from treeviz._data.groups import group_rows
from treeviz._text.labels import Labels

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Entry(Generic[T]):
    """One series: its key in the dict or its value of `hue`, and its result, or one for each fold."""

    key: Hashable
    results: list[T]

    @property
    def result(self) -> T:
        return self.results[0]


@dataclass(frozen=True)
class Comparison(Generic[T]):
    """The series of one call."""

    entries: list[Entry[T]]
    is_dict: bool = False
    is_grouped: bool = False
    hue_name: Hashable = None
    left_out: Sequence[Hashable] = ()  # the groups that have too few rows

    @classmethod
    def of(cls, result: T) -> "Comparison[T]":
        return cls([Entry(None, [result])])

    @property
    def keys(self) -> list[Hashable]:
        return [entry.key for entry in self.entries]

    @property
    def results(self) -> list[T]:
        return [result for entry in self.entries for result in entry.results]

    @property
    def first(self) -> T:
        return self.entries[0].result

    @property
    def has_folds(self) -> bool:
        return any(len(entry.results) > 1 for entry in self.entries)

    @property
    def is_single(self) -> bool:
        return not (self.is_dict or self.is_grouped or self.has_folds)

    def map(self, function: Callable[[T], U]) -> "Comparison[U]":
        entries = []
        for entry in self.entries:
            with _naming(entry.key if self.is_dict else None):
                entries.append(Entry(entry.key, [function(result) for result in entry.results]))
        return Comparison(entries, self.is_dict, self.is_grouped, self.hue_name, self.left_out)

    def names(self, labels: Labels) -> list[str | None]:
        """Each series' name in the legend. A lone one has none."""
        if self.is_grouped:
            return [*self._group_names(labels)[: len(self.entries)]]
        return [labels.user_text(key) if self.is_dict else None for key in self.keys]

    def title(self, labels: Labels) -> str | None:
        """The legend's title. Groups have one even if it is empty, so that a lone group is named too."""
        if not self.is_grouped:
            return None
        return "" if self.hue_name is None else labels.feature(self.hue_name)

    def notes(self, labels: Labels) -> list[str]:
        if not self.left_out:
            return []
        names = self._group_names(labels)[len(self.entries) :]
        return [labels.say("chart.note_groups_left_out", groups=labels.listing(names))]

    def _group_names(self, labels: Labels) -> list[str]:
        """Of the groups that are shown, then of those left out."""
        keys: list[Any] = [*self.keys, *self.left_out]
        ends = {end for key in keys if _is_quartile(key) for end in (key.left, key.right)}
        texts = _distinct_texts(labels, self.hue_name, ends)
        names = []
        for key in keys:
            if isinstance(key, pd.Timestamp):
                names.append(labels.row(key))
            elif not _is_quartile(key):
                names.append(labels.feature_value(self.hue_name, key, is_category=True))
            elif key.left == key.right:
                names.append(texts[key.left])
            else:
                names.append(labels.say("chart.legend_range", low=texts[key.left], high=texts[key.right]))
        return names

    def require_same(self, what: str, describe: Callable[[T], Any], fix: str = "draw them in separate Axes") -> None:
        """Refuses series that `describe` finds to differ in `what`, such as "units"."""
        described = [
            (self._source(entry, position), describe(result))
            for entry in self.entries
            for position, result in enumerate(entry.results)
        ]
        first_source, first = described[0]
        for source, other in described[1:]:
            if other != first:
                raise ValueError(
                    f"series with different {what} cannot be compared: {first_source} has {first}, "
                    f"but {source} has {other}; {fix}"
                )

    def _source(self, entry: Entry[T], position: int) -> str:
        if len(entry.results) == 1:
            return repr(entry.key)
        return f"item {position} of {entry.key!r}" if self.is_dict else f"item {position} of the list"

    def require_single(self, picture: str, fix: str, has_hue: bool = False) -> None:
        """Refuses several series in a picture, such as "A waterfall", that holds one.

        `has_hue` is for a check before the rows are grouped.
        """
        has_hue = has_hue or self.is_grouped
        if has_hue or len(self.results) > 1:
            given = "hue=" if has_hue else f"{len(self.results)} models or results"
            raise ValueError(f"{picture} holds one series, but got {given}; to compare, {fix}")


def _is_quartile(key: Hashable) -> bool:
    return isinstance(key, pd.Interval) and key.closed == "both"


def _distinct_texts(labels: Labels, name: Hashable, numbers: set[float]) -> dict[float, str]:
    """The ends of the quartiles, with enough digits that each quartile's own two differ."""
    texts = {number: labels.feature_value(name, number) for number in numbers}
    for digits in range(5, 17):
        if labels.feature_formatter(name) or 2 * len(set(texts.values())) > len(numbers):
            break
        texts = {number: labels.numbers.number(number, digits, compact=False) for number in numbers}
    return texts


@contextmanager
def _naming(key: Hashable) -> Iterator[None]:
    """Adds to an error which of several series it is about."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if key is not None:
            error.add_note(f"This is about the series {key!r}.")
        raise


def by_groups(
    hue: pd.Series, part: Callable[[np.ndarray], T | None], least_rows: int = 1, weights: np.ndarray | None = None
) -> Comparison[T]:
    """A series per group, from its rows' positions. One with too few rows, or whose `part` is None, is left out."""
    entries, left_out = [], []
    for group in group_rows(hue):
        n_rows = len(group.rows) if weights is None else np.count_nonzero(weights[group.rows])
        with _naming(group.key):
            result = part(group.rows) if n_rows >= least_rows else None
        if result is None:
            left_out.append(group.key)
        else:
            entries.append(Entry(group.key, [result]))
    if not entries:
        raise ValueError("every group of hue has too few rows for this plot; pass more rows, or fewer groups")
    return Comparison(entries, is_grouped=True, hue_name=hue.name, left_out=left_out)
