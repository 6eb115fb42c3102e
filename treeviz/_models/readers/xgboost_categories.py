"""Which label each code of an XGBoost category column stands for."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import Categories, Coded, Labelled
from treeviz._data.table import as_numbers

# XGBoost's numbers for the types of integer labels.
_INTEGER_TYPES = {9: "i1", 10: "u1", 11: "i2", 12: "u2", 13: "i4", 14: "u4", 15: "i8", 16: "u8"}


@dataclass(frozen=True)
class _CodesOnly(Coded):
    """A column of codes, for a model that stores no labels."""

    def codes(self, column: pd.Series, name: Hashable) -> np.ndarray:
        try:
            return as_numbers(column, name)
        except ValueError:
            raise ValueError(
                f"the model stores no labels for column {name!r}, as XGBoost kept none before version 3.1; "
                "give the column the category dtype that it had in fitting, with the same categories in the same order"
            ) from None


@dataclass(frozen=True)
class CategoryColumn:
    """A column that the model splits as categories."""

    name: Hashable
    encoding: dict[str, Any]  # the stored labels; empty if fitted on codes, or before XGBoost 3.1
    highest_code: int  # among those that the splits list; only needed where no labels are stored
    missing_value: float

    def categories(self, dtype: Any) -> Categories:
        """`dtype` is that of the user's column, if there is one."""
        given = dtype.categories.tolist() if isinstance(dtype, pd.CategoricalDtype) else None
        if not stores_labels(self.encoding):
            return _CodesOnly() if given is None else self._taken_from_dtype(given)
        labels = self._stored_labels(given or [])
        if given is not None:
            self._refuse_other_missing_label(given, labels)
        return Labelled(labels, refuses_unseen=True)

    def as_fitted(self, labels: Any) -> Any:
        """Integer labels in the width that they had in fitting, on which `predict` insists."""
        if "type" not in self.encoding:
            return labels
        return np.array(labels).astype(_INTEGER_TYPES[self.encoding["type"]])

    def _taken_from_dtype(self, given: list[Any]) -> Categories:
        """With no labels to match, XGBoost reads the dtype's own codes."""
        if self.highest_code >= len(given):
            raise ValueError(
                f"column {self.name!r} has {len(given)} categories, but the model was fitted on at least "
                f"{self.highest_code + 1} and stores only their positions; "
                "give the column the category dtype that it had in fitting"
            )
        return Labelled(given)

    def _stored_labels(self, given: list[Any]) -> list[Any]:
        values = self.encoding["values"]
        offsets = self.encoding.get("offsets", ())
        if len(offsets) == 0:
            return list(np.asarray(values).tolist())
        text = np.array(values, np.int8).tobytes()
        if _are_stored_as(given, text, offsets):
            return given
        labels = [text[start:end] for start, end in pairwise(offsets)]
        if given and isinstance(given[0], bytes):
            return labels
        with suppress(UnicodeDecodeError):
            return [label.decode() for label in labels]
        raise ValueError(
            "the XGBoost version that fitted this model cut its non-ASCII category labels short; "
            "pass X with the category dtypes that it had in fitting, or update XGBoost and fit again"
        )

    def _refuse_other_missing_label(self, given: list[Any], labels: list[Any]) -> None:
        """XGBoost compares `missing` with the dtype's codes before it matches labels, so their order matters."""
        if not self.missing_value.is_integer() or self.missing_value < 0:
            return
        code = int(self.missing_value)
        missing_in_fitting = set(labels[code : code + 1]) & set(given)
        missing_now = set(given[code : code + 1])
        if missing_now != missing_in_fitting:
            raise ValueError(
                f"the model has missing={code}, so XGBoost takes the category with that code for missing, and column "
                f"{self.name!r} does not number its categories as in fitting; give it the dtype that it had then"
            )


def stores_labels(encoding: dict[str, Any]) -> bool:
    return len(encoding.get("values", ())) > 0


def _are_stored_as(labels: list[Any], text: bytes, offsets: np.ndarray) -> bool:
    """Versions 3.1 and 3.2 cut the text by each label's `len`, which garbles non-ASCII labels and bytes."""
    if not all(isinstance(label, str | bytes) for label in labels):
        return False
    has_same_lengths = [len(label) for label in labels] == np.diff(offsets).tolist()
    return has_same_lengths and "".join(map(str, labels)).encode().startswith(text)
