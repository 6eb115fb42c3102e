"""What X tells about one of the user's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._models.splits.times import Time


@dataclass(frozen=True)
class KnownValues:
    """Each fact is found once, however many of the model's input columns come from this one."""

    values: pd.Series  # plain numbers, or a category
    time: Time | None = None  # if the categories are times, to be split by a threshold

    @property
    def is_category(self) -> bool:
        return isinstance(self.values.dtype, pd.CategoricalDtype)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The values that are present, in order."""
        if self.is_category:
            return np.asarray(self.values.cat.categories, object)
        return np.unique(self.values.dropna().to_numpy())

    @cached_property
    def has_nan(self) -> bool:
        return bool(self.values.isna().any())

    @cached_property
    def _distinct_set(self) -> set[Any]:
        return set(self.distinct.tolist())

    def has_missing(self, markers: Sequence[Any]) -> bool:
        """`markers` are values that an imputer takes for missing."""
        return self.has_nan or any(marker in self._distinct_set for marker in markers if pd.notna(marker))
