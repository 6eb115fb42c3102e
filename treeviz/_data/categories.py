"""How a model that splits on categories turns labels into codes."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._data.table import Table, as_numbers, plain_column

MAX_LABELS = 100  # a column with more distinct values is not guessed to hold categories


class Categories(Protocol):
    @property
    def labels(self) -> Sequence[Any] | None:
        """The labels that the model knows, if it stores them."""

    def codes(self, column: pd.Series, name: Hashable) -> np.ndarray: ...


def is_missing(label: Any) -> bool:
    return bool(pd.api.types.is_scalar(label) and pd.isna(label))


def missing_markers(labels: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(np.nan if isinstance(label, np.floating) else label for label in labels if is_missing(label))


def refuse_other_kind(found: Sequence[Any], known: Sequence[Any], name: Hashable) -> None:
    """Numbers in place of text labels, or the reverse, would all pass silently as unseen categories."""
    found_text = {isinstance(label, str) for label in found if not is_missing(label)}
    known_text = {isinstance(label, str) for label in known if not is_missing(label)}
    if found_text and known_text and not found_text & known_text:
        raise ValueError(
            f"column {name!r} holds {listing(found, 3)}, but the model was fitted on labels such as "
            f"{listing(known, 3)}; pass the column with those labels"
        )


def refuse_unlike_x(found: Sequence[Any], in_x: Sequence[Any], name: Hashable) -> None:
    """As `refuse_other_kind`, for a model that stores no labels. To CatBoost, 1 and "1" are the same label."""
    if (_are_numbers(found) and _are_words(in_x)) or (_are_words(found) and _are_numbers(in_x)):
        raise ValueError(
            f"column {name!r} holds values such as {found[0]!r}, but in X such as {in_x[0]!r}; "
            "pass both with the labels that the model was fitted on, and no codes in their place"
        )


def _are_numbers(labels: Sequence[Any]) -> bool:
    return len(labels) > 0 and all(isinstance(label, Real) for label in labels)


def _are_words(labels: Sequence[Any]) -> bool:
    """Whether all are text, and none spells a number."""
    is_text = len(labels) > 0 and all(isinstance(label, str) for label in labels)
    return is_text and bool(pd.to_numeric(pd.Series(labels), errors="coerce").isna().all())


@dataclass(frozen=True)
class Labelled:
    """A label's code is its position. An unseen label counts as missing, unless the model refuses it."""

    labels: Sequence[Any]
    refuses_unseen: bool = False

    def codes(self, column: pd.Series, name: Hashable) -> np.ndarray:
        places, found = pd.factorize(column)
        refuse_other_kind(list(found), self.labels, name)
        code_of = {label: code for code, label in enumerate(self.labels) if not is_missing(label)}
        if self.refuses_unseen and (unseen := [label for label in found if label not in code_of]):
            raise ValueError(
                f"column {name!r} holds {listing(unseen)}, which the model never saw and cannot predict for; "
                "leave those rows out, or set the values to missing"
            )
        codes = np.array([*(code_of.get(label, np.nan) for label in found), np.nan], float)[places]
        for code, label in enumerate(self.labels):
            if label is None:  # scikit-learn takes None for a category like any other
                codes[[value is None for value in column.to_numpy(object)]] = code
        return codes


@dataclass(frozen=True)
class Coded:
    """The column holds the codes themselves."""

    labels: Sequence[Any] | None = None

    def codes(self, column: pd.Series, name: Hashable) -> np.ndarray:
        return as_numbers(column, name)


def holds_vectors(table: Table, position: int) -> bool:
    """Whether a column's cells are lists or arrays, as an embedding's are. It then has no values to show or to vary."""
    return table.dtypes[position] == np.dtype(object) and _are_vectors(table.column(position))


def require_values(table: Table, position: int, name: Hashable) -> None:
    if holds_vectors(table, position):
        raise ValueError(
            f"{name!r} holds a vector in each row, which no axis can show; its importance and contributions work"
        )


def _are_vectors(column: pd.Series) -> bool:
    return column.dtype == object and not all(map(pd.api.types.is_hashable, column.iloc[:MAX_LABELS]))


def readable(column: pd.Series, is_category: bool) -> pd.Series:
    """Numbers in a NumPy dtype; anything else as a category of the labels present, sorted unless they have an order."""
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)
    if not is_category and column.dtype.kind in "iuf":
        return plain_column(column)
    if _are_vectors(column):
        return pd.Series(np.nan, column.index)
    places, found = pd.factorize(column)
    labels = [label.item() if isinstance(label, np.generic) else label for label in found]
    if not is_category and not any(isinstance(label, bool | str) for label in labels):
        with suppress(TypeError, ValueError):
            numbers = np.array([*map(float, labels), np.nan])
            return pd.Series(numbers[places], column.index)
    if is_ordered:
        order = np.argsort(column.dtype.categories.get_indexer(found))
    else:
        order = np.array(_sorted_positions(labels), np.int64)
    codes = np.r_[np.argsort(order), -1][places]
    return pd.Series(pd.Categorical.from_codes(codes, [labels[k] for k in order], is_ordered), column.index)


def _sorted_positions(labels: Sequence[Any]) -> list[int]:
    try:
        return sorted(range(len(labels)), key=lambda k: (isinstance(labels[k], str), labels[k]))
    except TypeError:  # labels that cannot be compared, such as tuples and numbers
        return sorted(range(len(labels)), key=lambda k: str(labels[k]))


def bitsets(code_lists: Sequence[Sequence[int]]) -> np.ndarray:
    """One row of 32-bit words per list of codes."""
    codes = np.concatenate([np.empty(0, np.int64), *(np.asarray(each, np.int64) for each in code_lists)])
    if codes.min(initial=0) < 0:
        raise ValueError("the model is damaged: a split lists a negative category; fit or load it again")
    words = np.zeros((len(code_lists), codes.max(initial=0) // 32 + 1), np.uint32)
    owners = np.repeat(np.arange(len(code_lists)), [len(each) for each in code_lists])
    np.bitwise_or.at(words, (owners, codes // 32), (1 << codes % 32).astype(np.uint32))
    return words


def members(sets: np.ndarray) -> np.ndarray:
    """(sets, codes): 1 where a row of `bitsets` holds the code."""
    return np.unpackbits(np.ascontiguousarray(sets, "<u4").view(np.uint8), axis=1, bitorder="little")


def set_index(is_categorical: np.ndarray) -> np.ndarray:
    return np.where(is_categorical, np.cumsum(is_categorical) - 1, -1)


def is_categorical(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)
