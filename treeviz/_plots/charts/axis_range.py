"""The stretch of a numeric axis that is in view, and where missing values go."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from treeviz._data.times import Time
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range, number_axis, percent_axis, time_axis
from treeviz._text.labels import Labels

LARGEST_DRAWN = 1e300  # beyond it, matplotlib's transforms overflow

_TAIL = 0.005
_FAR = 0.6  # a tail is out of view if it is longer than this share of the rest
_TO_MISSING = 0.14  # from the last number to the place of missing values, as a share of the range
_PAST_MISSING = 0.05


def widened(low: float, high: float) -> Range:
    """A range that is not just rounding noise."""
    size = max(abs(low), abs(high))
    if high - low > 1e-11 * size:
        return low, high
    margin = 0.1 * size or 1
    return low - margin, high + margin


def without_outliers(values: np.ndarray, tail: float = _TAIL) -> Range:
    """Bounds that leave out a few far values, or infinite ones where there are none such."""
    finite = values[np.isfinite(values)]
    if len(finite) < 50:
        return -np.inf, np.inf
    low, high = np.quantile(finite, tail, method="higher"), np.quantile(finite, 1 - tail, method="lower")
    if low == high or len(np.unique(finite[:2000])) <= 12:
        return -np.inf, np.inf
    reach = _FAR * (high - low)
    if low - finite.min() <= reach:
        low = -np.inf
    if finite.max() - high <= reach:
        high = np.inf
    return low, high


def check_drawable(name: Hashable, numbers: np.ndarray) -> None:
    """Refuses numbers that are too large for an axis, unless they are outliers that stay out of view."""
    finite = numbers[np.isfinite(numbers)]
    scaled = finite / LARGEST_DRAWN  # so that no difference overflows
    if np.abs(np.clip(scaled, *without_outliers(scaled))).max(initial=0) > 1:
        raise ValueError(
            f"{name!r} reaches ±{np.abs(finite).max():.3g}, which is too large for a matplotlib axis; "
            "rescale the column, or leave those rows out"
        )


@contextmanager
def limited_view(ax: Axes, x: Range | None = None, y: Range | None = None) -> Iterator[None]:
    """Of what is drawn inside, only these ranges count for autoscaling.

    The limits stay automatic, so they still take in other calls, the user's own artists and shared Axes.
    """
    before = ax.dataLim.get_points().copy()
    yield
    limits = ax.dataLim.get_points().copy()
    for side, wanted in enumerate((x, y)):
        if wanted is not None:
            limits[:, side] = min(before[0, side], wanted[0]), max(before[1, side], wanted[1])
    ax.dataLim.set(Bbox(limits))
    ax.autoscale_view()


@dataclass(frozen=True)
class Span:
    """The values of a numeric feature that are in view.

    Missing values stand to their right, or to their left if outliers run on past the right edge.
    """

    name: Hashable
    low: float
    high: float
    full_range: Range  # with the outliers
    whole: bool
    has_missing: bool
    is_cut: bool
    is_missing_first: bool = False
    has_own_ticks: bool = True  # not so on a scale that the user has set, such as a log scale
    time: Time | None = None  # if the numbers stand for times, in days
    is_share: bool = False  # the numbers are shares of the rows

    @classmethod
    def of(
        cls, name: Hashable, points: np.ndarray, sample: np.ndarray, has_missing: bool, time: Time | None = None
    ) -> "Span":
        """The range of `points`, less the far outliers of `sample`."""
        points = points[np.isfinite(points)]
        if not len(points):
            return cls(name, 0.0, 0.0, (0.0, 0.0), whole=True, has_missing=has_missing, is_cut=False)
        low, high = without_outliers(sample)
        is_missing_first = has_missing and bool(points.max() > high)
        if is_missing_first:
            low = -np.inf  # one side must be free of numbers
        inside = points[(points >= low) & (points <= high)]
        if len(inside) < 2:
            inside = points
        return cls(
            name=name,
            low=float(inside.min()),
            high=float(inside.max()),
            full_range=(float(points.min()), float(points.max())),
            whole=bool((inside % 1 == 0).all()),
            has_missing=has_missing,
            is_cut=len(inside) < len(points),
            is_missing_first=is_missing_first,
            time=time,
        )

    @property
    def length(self) -> float:
        if self.time is not None:
            return self.high - self.low or 1.0
        return self.high - self.low or abs(self.high) or 1.0

    @property
    def missing_at(self) -> float:
        distance = _TO_MISSING * self.length
        return self.low - distance if self.is_missing_first else self.high + distance

    @property
    def ends(self) -> Range:
        """The range to show, the place of missing values included."""
        if not self.has_missing:
            return self.low, self.high
        margin = _PAST_MISSING * self.length
        return min(self.low, self.missing_at - margin), max(self.high, self.missing_at + margin)

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values >= self.low) & (values <= self.high))

    def put_on(self, axis: Axis, style: Style) -> "Span":
        """Sets the axis' ticks. Returns the span in force, which on an x axis takes in those of earlier calls."""
        span = self
        if axis.get_scale() != "linear":  # a log scale has room for outliers, and none for a place below zero
            low, high = self.full_range
            span = replace(self, low=low, high=high, is_cut=False, is_missing_first=False, has_own_ticks=False)
        if axis is axis.axes.xaxis:
            span = span.join_earlier(axis.axes)
        within = missing_at = None
        if span.has_missing:
            missing_at = span.missing_at
            within = (span.low, np.inf) if span.is_missing_first else (-np.inf, span.high)
        if span.time is not None:
            time_axis(axis, style, span.time, within, missing_at)
        elif span.is_share:
            percent_axis(axis, style, span.full_range)
        else:
            formatter = style.labels.feature_formatter(span.name)
            number_axis(axis, style, formatter, name=span.name, whole=span.whole, within=within, missing_at=missing_at)
        return span

    def join_earlier(self, ax: Axes) -> "Span":
        siblings = ax.get_shared_x_axes().get_siblings(ax)
        earlier = history_of(ax).span
        joined = self
        if earlier is not None and earlier.name == self.name:
            joined = replace(
                self,
                low=min(self.low, earlier.low),
                high=max(self.high, earlier.high),
                whole=self.whole and earlier.whole,
                has_missing=self.has_missing or earlier.has_missing,
                is_missing_first=self.is_missing_first or earlier.is_missing_first,
            )
            for other in siblings:
                _shift(history_of(other).missing_marks, joined.missing_at - earlier.missing_at)
        for other in siblings:
            history_of(other).span = joined
        return joined

    def notes(self, labels: Labels, sample: np.ndarray, n_rows: int) -> list[str]:
        """`sample` holds the feature's values in some of the `n_rows` rows."""
        notes = self._outlier_notes(labels, sample, n_rows)
        if self.has_missing and not self.has_own_ticks:
            notes.append(labels.say("chart.note_missing_apart", feature=labels.feature(self.name)))
        return notes

    def _outlier_notes(self, labels: Labels, sample: np.ndarray, n_rows: int) -> list[str]:
        n_beyond = int(np.sum(~self.holds(sample) & ~np.isnan(sample)))
        if not (self.is_cut and n_beyond):
            return []
        feature = labels.feature(self.name)
        if len(sample) == n_rows:
            return [labels.say("chart.note_outliers", count=n_beyond, feature=feature)]
        estimate = round(float(f"{n_beyond * n_rows / len(sample):.2g}"))
        return [labels.say("chart.note_outliers_estimated", count=estimate, feature=feature)]


def mark_missing(*artists: Artist) -> None:
    """These lines or dots stand at the place of missing values, and move if a later call moves that place."""
    for artist in artists:
        ax: Any = artist.axes
        history_of(ax).missing_marks.append(artist)


def _shift(artists: list[Artist], distance: float) -> None:
    for artist in artists:
        if isinstance(artist, Line2D):
            artist.set_xdata(np.asarray(artist.get_xdata()) + distance)
        elif isinstance(artist, PathCollection):
            artist.set_offsets(np.asarray(artist.get_offsets()) + np.array([distance, 0]))
