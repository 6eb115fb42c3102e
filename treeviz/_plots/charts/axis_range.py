"""The stretch of a numeric axis that is in view, and where missing values go."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, IdentityTransform, Transform

from treeviz._data.times import Time
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range, number_axis, percent_axis, time_axis
from treeviz._text.labels import Labels

LARGEST_DRAWN = 1e300  # beyond it, matplotlib's transforms overflow

_TAIL = 0.005
_FAR = 0.6  # a tail is out of view if it is longer than this share of the rest
_CURVE_TAIL, _CURVE_FAR = 0.01, 0.1  # a curve says little in the tails, so it gives them less room
_TO_MISSING = 0.14  # from the last number to the place of missing values, as a share of the range
_PAST_MISSING = 0.05


def widened(low: float, high: float) -> Range:
    """A range that is not just rounding noise."""
    size = max(abs(low), abs(high))
    if high - low > 1e-11 * size:
        return low, high
    margin = 0.1 * size or 1
    return low - margin, high + margin


def without_outliers(values: np.ndarray, tail: float = _TAIL, far: float = _FAR) -> Range:
    """Bounds that leave out a few far values, or infinite ones where there are none such."""
    finite = values[np.isfinite(values)]
    if len(finite) < 50:
        return -np.inf, np.inf
    low, high = np.quantile(finite, tail, method="higher"), np.quantile(finite, 1 - tail, method="lower")
    if low == high or len(np.unique(finite[:2000])) <= 12:
        return -np.inf, np.inf
    reach = far * (high - low)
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
    least_positive: float = 1.0
    scale: str = "linear"  # or one that the user has set, which brings its own ticks
    transform: Transform = field(default_factory=IdentityTransform)  # that of the scale
    time: Time | None = None  # if the numbers stand for times, in days
    is_share: bool = False  # the numbers are shares of the rows

    @classmethod
    def of(
        cls,
        name: Hashable,
        points: np.ndarray,
        sample: np.ndarray,
        has_missing: bool,
        time: Time | None = None,
        is_curve: bool = False,
    ) -> "Span":
        """The range of `points`, less the far outliers of `sample`; for a curve, less all long tails."""
        points = points[np.isfinite(points)]
        if not len(points):
            return cls(name, 0.0, 0.0, (0.0, 0.0), whole=True, has_missing=has_missing, is_cut=False)
        low, high = without_outliers(sample, _CURVE_TAIL, _CURVE_FAR) if is_curve else without_outliers(sample)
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
            least_positive=float(points[points > 0].min(initial=max(points.max(), 1))),
            time=time,
        )

    @property
    def length(self) -> float:
        if self.time is not None:
            return self.high - self.low or 1.0
        return self.high - self.low or abs(self.high) or 1.0

    @property
    def has_own_ticks(self) -> bool:
        return self.scale == "linear"

    def scaled(self, values: Any) -> np.ndarray:
        """The places on the axis' scale, along which equal steps look equal."""
        values = np.asarray(values, float)
        return values if self.scale == "linear" else np.asarray(self.transform.transform(values))

    def unscaled(self, places: Any) -> np.ndarray:
        places = np.asarray(places, float)
        return places if self.scale == "linear" else np.asarray(self.transform.inverted().transform(places))

    @property
    def scaled_length(self) -> float:
        return self.length if self.scale == "linear" else float(np.ptp(self.scaled([self.low, self.high]))) or 1.0

    def moved(self, value: float, share: float) -> float:
        """The value that lies further along the axis by a share of the span."""
        return float(self.unscaled(self.scaled([value]) + share * self.scaled_length)[0])

    @property
    def missing_at(self) -> float:
        return self.moved(self.low, -_TO_MISSING) if self.is_missing_first else self.moved(self.high, _TO_MISSING)

    @property
    def ends(self) -> Range:
        """The range to show, the place of missing values included."""
        if not self.has_missing:
            return self.low, self.high
        before, after = (self.moved(self.missing_at, share) for share in (-_PAST_MISSING, _PAST_MISSING))
        return min(self.low, before), max(self.high, after)

    def is_hidden(self, values: np.ndarray) -> np.ndarray:
        """Which values the scale has no place for."""
        return np.asarray((values <= 0) & (self.scale == "log"))

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values >= self.low) & (values <= self.high))

    def is_beyond(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.is_cut & ~self.holds(values) & ~np.isnan(values))

    def put_on(self, axis: Axis, style: Style) -> "Span":
        """Sets the axis' ticks. Returns the span in force, which on an x axis takes in those of earlier calls."""
        span = self
        if axis.get_scale() != "linear":  # such a scale has room for outliers
            span = replace(self, scale=axis.get_scale(), transform=axis.get_transform())
            low, high = np.where(span.is_hidden(np.array(self.full_range)), self.least_positive, self.full_range)
            span = replace(span, low=float(low), high=float(high), is_cut=False, is_missing_first=False)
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
        notes, feature = [], labels.feature(self.name)
        if (is_hidden := self.is_hidden(sample)).any():
            number = ("" if len(sample) == n_rows else "≈") + labels.numbers.integer(_count(is_hidden, n_rows))
            notes.append(labels.say("dependence.note_log_hides", number=number, feature=feature))
        notes += outlier_notes(labels, self.is_beyond(sample), n_rows, feature)
        if self.has_missing and not self.has_own_ticks:
            notes.append(labels.say("chart.note_missing_apart", feature=feature))
        return notes


def outlier_notes(labels: Labels, is_beyond: np.ndarray, n_rows: int, feature: str) -> list[str]:
    """`is_beyond` marks those that are out of view in a sample of the `n_rows` rows."""
    key = "chart.note_outliers" if len(is_beyond) == n_rows else "chart.note_outliers_estimated"
    return [labels.say(key, count=_count(is_beyond, n_rows), feature=feature)] if is_beyond.any() else []


def _count(is_chosen: np.ndarray, n_rows: int) -> int:
    """Among all rows, to two digits if these are a sample."""
    return int(is_chosen.sum()) if len(is_chosen) == n_rows else round(float(f"{is_chosen.mean() * n_rows:.2g}"))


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
