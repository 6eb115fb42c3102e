"""The values of one feature at which a result is stated."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical

NO_POINT = -1


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """Rising numbers or categories, then one point for the missing values if there is one."""

    name: Hashable
    points: pd.Index
    has_missing: bool
    is_categorical: bool = False
    is_ordered: bool = False  # the categories have an order of their own
    n_left_out: int = 0  # categories that got no point
    bin_ends: pd.Index | None = None  # where each point stands for a bin: the last value in each but the last

    def __len__(self) -> int:
        return len(self.points) + int(self.has_missing)

    @property
    def index(self) -> pd.Index:
        """The points, and NaN for the missing one."""
        if not self.has_missing:
            return self.points.rename(self.name)
        if self.is_categorical:
            dtype = np.dtype(object)
        elif self.points.dtype.kind == "f":
            dtype = self.points.dtype
        else:
            dtype = np.dtype(float)
        return pd.Index(np.append(self.points.to_numpy(dtype), np.array([np.nan], dtype)), dtype, name=self.name)

    def locate(self, values: pd.Series) -> np.ndarray:
        """Each value's bin, category or nearest point, or NO_POINT if it has none."""
        if self.is_categorical:
            codes, labels = pd.factorize(values)
            places = np.append(self._locate_labels(labels), NO_POINT)[codes]
        else:
            places = self._locate_numbers(values.to_numpy(float))
        missing_point = len(self.points) if self.has_missing else NO_POINT
        return np.where(values.isna(), missing_point, places)

    def _locate_labels(self, labels: pd.Index) -> np.ndarray:
        if self.bin_ends is not None:
            return np.asarray(self.bin_ends.searchsorted(list(labels)), np.int64)
        place_of = {label: place for place, label in enumerate(self.points)}
        return np.array([place_of.get(label, NO_POINT) for label in labels], np.int64)

    def _locate_numbers(self, numbers: np.ndarray) -> np.ndarray:
        if not len(self.points):
            return np.full(len(numbers), NO_POINT)
        if self.bin_ends is not None:
            return np.searchsorted(self.bin_ends.to_numpy(float), numbers)
        return np.searchsorted(midpoints(self.points.to_numpy(float)), numbers)


def midpoints(points: np.ndarray) -> np.ndarray:
    """The values halfway between neighbours. Halving first keeps the largest floats from overflowing."""
    halves = points / 2
    return np.asarray(points[:-1] + np.diff(halves))


def locate_rows(grids: Sequence[Grid], values: Sequence[pd.Series]) -> np.ndarray:
    """Each row's point in the product of the grids, the last grid's varying fastest, or NO_POINT."""
    places = np.array([grid.locate(column) for grid, column in zip(grids, values, strict=True)])
    flat = np.ravel_multi_index(tuple(places), [max(len(grid), 1) for grid in grids], mode="clip")
    return np.where((places == NO_POINT).any(axis=0), NO_POINT, flat)


def sum_by_point(places: np.ndarray, amounts: np.ndarray, n_points: int) -> np.ndarray:
    """The sums of `amounts`, (rows, columns), over each point's rows: (points, columns)."""
    has_point = places != NO_POINT
    return np.column_stack([np.bincount(places[has_point], column[has_point], n_points) for column in amounts.T])


def given_grid(name: Hashable, values: pd.Series, wanted: pd.Index, is_time: bool) -> Grid:
    """The user's own points. Categories keep the user's order."""
    points = wanted.dropna().unique()
    if is_time or not is_categorical(values):
        points = points.sort_values()
    return Grid(
        name=name,
        points=points,
        has_missing=bool(wanted.isna().any()),
        is_categorical=is_categorical(values),
        is_ordered=is_time or _is_ordered(values),
    )


def default_grid(
    name: Hashable, values: pd.Series, most: int | None, is_time: bool, rank_categories: Callable[[], np.ndarray]
) -> Grid:
    """The distinct values or, if there are more than `most`, that many quantiles or the codes that rank first."""
    has_missing = bool(values.isna().any())
    if not is_categorical(values):
        numbers = values.to_numpy()
        points = quantiles(numbers[np.isfinite(numbers)], most)
        if points.dtype == np.float16:  # which an Index cannot hold
            points = points.astype(np.float32)
        return Grid(name=name, points=pd.Index(points), has_missing=has_missing)

    codes = values.cat.codes.to_numpy()
    codes = codes[codes >= 0]
    if is_time:
        chosen, n_left_out = quantiles(codes, most), 0
    else:
        present = np.unique(codes)
        chosen = present if most is None or len(present) <= most else np.sort(rank_categories()[:most])
        n_left_out = len(present) - len(chosen)
    return Grid(
        name=name,
        points=values.cat.categories[chosen],
        has_missing=has_missing,
        is_categorical=True,
        is_ordered=is_time or _is_ordered(values),
        n_left_out=n_left_out,
    )


def _is_ordered(values: pd.Series) -> bool:
    return is_categorical(values) and bool(values.cat.ordered)


def quantiles(numbers: np.ndarray, most: int | None) -> np.ndarray:
    """The distinct numbers, or if there are too many, those at evenly spaced ranks."""
    distinct = np.unique(numbers)
    if most is None or len(distinct) <= most:
        return distinct
    ranks = np.linspace(0, len(numbers) - 1, most).round().astype(np.int64)
    return np.unique(np.sort(numbers)[ranks])
