"""The stretch of a numeric feature that a plot shows, and where its missing values go."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis

from treeviz._plots.style.fonts import Font
from treeviz._plots.style.ticks import number_axis
from treeviz._text import number_format
from treeviz._text.labels import Labels

_TAIL = 0.005
_FAR = 0.6  # a tail is cut if it is longer than this share of the rest


def widened(low: float, high: float) -> tuple[float, float]:
    """A range that is not just rounding noise."""
    size = max(abs(low), abs(high))
    return (low, high) if high - low > 1e-11 * size else (low - (0.1 * size or 1), high + (0.1 * size or 1))


def without_outliers(values: np.ndarray, tail: float = _TAIL) -> tuple[float, float]:
    """Bounds that leave out a few far values, or infinite ones where there are none such."""
    finite = values[np.isfinite(values)]
    if len(finite) < 50:
        return -np.inf, np.inf
    low, high = np.quantile(finite, tail, method="higher"), np.quantile(finite, 1 - tail, method="lower")
    if low == high or len(np.unique(finite[:2000])) <= 12:
        return -np.inf, np.inf
    reach = _FAR * (high - low)
    return (low if low - finite.min() > reach else -np.inf), (high if finite.max() - high > reach else np.inf)


@dataclass(frozen=True)
class Span:
    name: Hashable
    low: float
    high: float
    whole: bool
    has_missing: bool
    is_cut: bool

    @classmethod
    def of(cls, name: Hashable, points: np.ndarray, sample: np.ndarray, has_missing: bool) -> "Span":
        """The range of `points`, less the far outliers of `sample`."""
        points = points[np.isfinite(points)]
        low, high = without_outliers(sample)
        inside = points[(points >= low) & (points <= high)]
        inside = inside if len(inside) > 1 else points if len(points) else np.zeros(1)
        is_whole, is_cut = bool((inside % 1 == 0).all()), len(inside) < len(points)
        return cls(name, float(inside.min()), float(inside.max()), is_whole, has_missing, is_cut)

    @property
    def length(self) -> float:
        return self.high - self.low or abs(self.high) or 1.0

    @property
    def missing_at(self) -> float:
        return self.high + 0.14 * self.length

    @property
    def ends(self) -> tuple[float, float]:
        return self.low, self.missing_at + 0.05 * self.length if self.has_missing else self.high

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values >= self.low) & (values <= self.high))

    def label_axis(self, axis: Axis, font: Font) -> None:
        within, missing_at = ((-np.inf, self.high), self.missing_at) if self.has_missing else (None, None)
        number_axis(axis, font, name=self.name, whole=self.whole, within=within, missing_at=missing_at)

    def notes(self, words: Labels, sample: np.ndarray, n_rows: int) -> list[str]:
        """`sample` holds the feature's values in some of the `n_rows` rows."""
        n_beyond = int(np.sum(~self.holds(sample) & ~np.isnan(sample)))
        if not (self.is_cut and n_beyond):
            return []
        rows = number_format.count(float(f"{n_beyond * n_rows / len(sample):.2g}"), "row")
        counted = number_format.count(n_beyond, "row") if len(sample) == n_rows else f"About {rows}"
        return [f"{counted} with outlying {words.feature(self.name)} not shown"]
