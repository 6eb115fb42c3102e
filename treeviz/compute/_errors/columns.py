"""Columns cut into a few bins, so that a condition is a choice of bins. The last bin holds the missing values."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from treeviz._data.categories import MAX_LABELS, is_categorical
from treeviz._data.times import Time, in_days, time_of
from treeviz._models.splits.splits import shortest
from treeviz.compute._common.weighting import distinct_quantiles
from treeviz.results.conditions import Limit, Region

_MAX_BINS = 64
_MIN_LABEL_ROWS = 5  # rarer labels share a bin


class Column(ABC):
    """One column of X. Its bins come from the rows that are searched, whose bins are `searched`."""

    name: Hashable
    n_bins: int
    searched: np.ndarray

    @cached_property
    def bins(self) -> np.ndarray:
        """Of all rows. Only the few columns in a rule need them."""
        return self._bins_of(slice(None))

    @abstractmethod
    def _bins_of(self, rows: np.ndarray | slice) -> np.ndarray: ...

    @abstractmethod
    def choices(self, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The conditions to try, (choices, bins), given the bins' means, and how complex each is, as a log count."""

    @abstractmethod
    def region(self, chosen: np.ndarray) -> Region:
        """The values in the chosen bins."""


class NumberColumn(Column):
    """Numbers, or times as days, cut at round values."""

    def __init__(self, name: Hashable, values: np.ndarray, rows: np.ndarray, time: Time | None = None) -> None:
        self.name, self._values, self._time = name, values, time
        sample = values[rows]
        points = distinct_quantiles(sample[np.isfinite(sample)], _MAX_BINS)
        if time is None:
            middles = points[:-1].astype(float) / 2 + points[1:].astype(float) / 2
            self._edges = shortest(middles, points, np.arange(1, len(points)), len(rows))
        else:
            self._edges = np.array([time.roundest(low, high) for low, high in pairwise(points)])
        self.n_bins = len(self._edges) + 2
        self.searched = self._bins_of(rows)

        below = np.tri(self.n_bins - 1, self.n_bins, dtype=bool)  # the last of these is "is present"
        is_missing = np.arange(self.n_bins) == self.n_bins - 1
        self._choices = np.vstack([below, ~below & ~is_missing])
        if np.isnan(sample).any():
            self._choices = np.vstack([self._choices, self._choices | is_missing])

    def _bins_of(self, rows: np.ndarray | slice) -> np.ndarray:
        values = self._values[rows]
        # In single precision, 0.1 must count as "≤ 0.1". A time on an edge is the first of the later bin.
        edges = self._edges.astype(np.float32) if values.dtype == np.float32 else self._edges
        bins = np.searchsorted(edges, values, side="left" if self._time is None else "right")
        return np.where(np.isnan(values), self.n_bins - 1, bins).astype(np.uint8)

    def choices(self, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._choices, np.full(len(self._choices), np.log(len(self._choices) / 2))

    def region(self, chosen: np.ndarray) -> Region:
        inside = np.flatnonzero(chosen[:-1])
        low = high = None
        if len(inside) and inside[0] > 0:
            low = Limit(self._edge(inside[0] - 1), self._time is not None)
        if len(inside) and inside[-1] < len(self._edges):
            high = Limit(self._edge(inside[-1]), self._time is None)
        has_missing = bool(chosen[-1] and np.isnan(self._values).any())
        return Region(low, high, has_numbers=len(inside) > 0, has_missing=has_missing, knows_missing=True)

    def _edge(self, position: int) -> Any:
        if self._time is None:
            return float(self._edges[position])
        return pd.Index(self._time.from_days(self._edges[[position]]))[0]


class LabelColumn(Column):
    """A bin for each common label, and one for all others."""

    def __init__(self, name: Hashable, values: pd.Series, rows: np.ndarray) -> None:
        self.name, self._labels, self._codes = name, values.cat.categories, values.cat.codes.to_numpy()
        codes = self._codes[rows]
        counts = np.bincount(codes[codes >= 0], minlength=len(self._labels))
        common = np.argsort(-counts, kind="stable")[: min(MAX_LABELS, np.count_nonzero(counts >= _MIN_LABEL_ROWS))]
        self.n_bins = len(common) + 2
        self._bin_of = np.full(len(self._labels) + 1, len(common), np.uint8)
        self._bin_of[common] = np.arange(len(common))
        self._bin_of[-1] = self.n_bins - 1  # a missing value's code is -1
        self.searched = self._bins_of(rows)

    def _bins_of(self, rows: np.ndarray | slice) -> np.ndarray:
        return np.asarray(self._bin_of[self._codes[rows]])

    def choices(self, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bins with the highest means, as the best set is among those, and each bin alone."""
        n_present = np.count_nonzero(~np.isnan(means))
        rank = np.argsort(np.argsort(-means, kind="stable"))
        highest = rank < np.arange(1, n_present)[:, None]
        highest[:, -2] = 2 * highest[:, :-2].sum(axis=1) > self.n_bins - 2  # rare labels stay on the unlisted side
        choices = np.vstack([highest, np.eye(self.n_bins, dtype=bool)[rank < n_present]])
        sizes = np.r_[np.arange(1, n_present), np.ones(n_present)]
        log_counts = gammaln(n_present + 1) - gammaln(sizes + 1) - gammaln(n_present - sizes + 1)
        return choices, log_counts + np.minimum(sizes, n_present - sizes) - 1  # a long list is also hard to read

    def region(self, chosen: np.ndarray) -> Region:
        labels = {label: position for position, label in enumerate(self._labels.tolist())}
        has_gaps = bool((self._codes < 0).any())
        has_label = chosen[self._bin_of[:-1]]
        return Region(labels=labels, has_label=has_label, has_missing=bool(chosen[-1]), knows_missing=has_gaps)


def binned_column(name: Hashable, values: pd.Series, rows: np.ndarray) -> Column:
    """`values` are NumPy's times, or what `readable` gave. `rows` are those that are searched."""
    if values.dtype.kind in "mM":
        kind = Time.DATE if values.dtype.kind == "M" else Time.DURATION
        times = (values.dt.tz_localize(None) if kind is Time.DATE else values).to_numpy()
        return NumberColumn(name, np.where(values.isna(), np.nan, kind.to_days(times)), rows, kind)
    if time := time_of(values):
        return NumberColumn(name, in_days(values, time), rows, time)
    if is_categorical(values):
        return LabelColumn(name, values, rows)
    numbers = values.to_numpy()
    if np.all((numbers == 0) | (numbers == 1) | np.isnan(numbers)):  # "= 1" reads better than "> 0"
        flags = pd.Categorical.from_codes(np.nan_to_num(numbers, nan=-1).astype(np.int8), pd.Index([0, 1]))
        return LabelColumn(name, pd.Series(flags), rows)
    return NumberColumn(name, numbers, rows)
