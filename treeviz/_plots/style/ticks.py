"""Numeric ticks that are as many as fit, with labels in the plot's language."""

import math
from collections.abc import Callable, Hashable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, NullLocator
from scipy.special import expit, logit

from treeviz._models.splits.times import Time
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.time_format import time_texts

Range = tuple[float, float]

_MAX_TICKS = 8
# Ever sparser probabilities up to a half. Those above it mirror them.
_PROBABILITIES = (
    (1e-4, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5),
    (1e-4, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5),
    (1e-4, 0.001, 0.01, 0.05, 0.2, 0.5),
    (1e-4, 0.01, 0.1, 0.5),
    (1e-6, 0.001, 0.5),
)
# Ever sparser ratios within a power of ten.
_RATIOS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


class NumberFormatter(Formatter):
    """Writes ticks with equal decimals, or with `formatter`. The tick at `missing_at` reads "missing"."""

    def __init__(
        self,
        labels: Labels,
        formatter: Callable[[float], str] | None = None,
        name: Hashable = None,
        missing_at: float | None = None,
    ) -> None:
        self.labels, self.formatter, self.name, self.missing_at = labels, formatter, name, missing_at

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Any) -> list[str]:
        numbers = [float(value) for value in values if value != self.missing_at]
        texts = iter(self._texts(numbers))
        return [self.labels.missing if value == self.missing_at else next(texts) for value in values]

    def _texts(self, numbers: list[float]) -> list[str]:
        if self.formatter is None:
            return self.labels.numbers.ticks(numbers, self.name)
        return [self.formatter(number) for number in numbers]


class TimeFormatter(NumberFormatter):
    """Labels numbers of days with the dates or durations that they stand for."""

    def __init__(self, labels: Labels, time: Time, missing_at: float | None) -> None:
        super().__init__(labels, missing_at=missing_at)
        self.time = time

    def _texts(self, numbers: list[float]) -> list[str]:
        return time_texts(self.time.from_days(np.array(numbers)), self.labels.numbers, are_ticks=True)


class ProbabilityFormatter(Formatter):
    """Labels log-odds with the probabilities that they stand for."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.labels.numbers.percent_tick(float(expit(x)))


def round_ticks(low: float, high: float, whole: bool = False) -> Iterator[np.ndarray]:
    """Ever sparser multiples of a round step; then, for a short axis, ever closer pairs; then single ticks."""
    if not 0 < high - low < np.inf:
        return
    unit = 10.0 ** math.floor(math.log10((high - low) / _MAX_TICKS))
    least_step = 1 if whole else 0
    candidates = [_multiples(max(unit * factor, least_step), low, high) for factor in (1, 2, 5, 10, 20, 50)]
    yield from (ticks for ticks in candidates if 2 < len(ticks) <= _MAX_TICKS)
    for ticks in reversed(candidates):
        for last in range(len(ticks) - 1, max(len(ticks) // 2 - 1, 0), -1):
            yield ticks[[0, last]]
    yield from (ticks[:1] for ticks in reversed(candidates) if len(ticks))


def _multiples(step: float, low: float, high: float) -> np.ndarray:
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step


def _on_both_sides(ticks: np.ndarray, low: float, high: float) -> np.ndarray:
    """The ticks, with one more on a side of zero that has none."""
    if 0 not in ticks:
        return ticks
    if low < 0 and ticks[0] == 0:
        return np.r_[-_round_down(-low), ticks]
    if high > 0 and ticks[-1] == 0:
        return np.r_[ticks, _round_down(high)]
    return ticks


def _round_down(size: float) -> float:
    """To one significant digit."""
    unit = 10.0 ** math.floor(math.log10(size))
    return math.floor(size / unit) * unit


class LabelAwareLocator(Locator):
    """Tries ever sparser ticks until their labels neither crowd nor repeat.

    Ticks stay `within` a range, and are `whole` numbers if asked. One more stands at `missing_at`.
    """

    def __init__(self, whole: bool = False, within: Range | None = None, missing_at: float | None = None) -> None:
        self.whole, self.missing_at = whole, missing_at
        self.within = within or (-np.inf, np.inf)
        self._chosen_for: tuple[Any, ...] = ()
        self._chosen = np.empty(0)

    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        plain = list(round_ticks(low, high, self.whole))
        shorter_side = min(-low, high)
        # A side of zero that is only the Axes' margin needs no tick.
        if shorter_side > 0.1 * (high - low) and not (self.whole and shorter_side < 1):
            # Even steps come first, if need be of half the size; then one tick off the step.
            halved = [_multiples((ticks[1] - ticks[0]) / 2, low, high) for ticks in plain if len(ticks) > 2]
            if self.whole:
                halved = [ticks for ticks in halved if (ticks % 1 == 0).all()]
            even = [ticks for ticks in plain + halved if len(ticks) <= _MAX_TICKS + 2]
            both_sides = even + [_on_both_sides(ticks, low, high) for ticks in plain]
            yield from (ticks for ticks in both_sides if ticks[0] < 0 < ticks[-1] and len(ticks) > 2)
        yield from plain

    def __call__(self) -> Any:
        axis: Any = self.axis
        view = axis.get_view_interval().tolist()
        length = axis.axes.bbox.width if axis.axis_name == "x" else axis.axes.bbox.height
        state = (view, length, axis.axes.figure.dpi, Font.of_ticks(axis), axis.major.formatter, axis.get_transform())
        if state != self._chosen_for:  # matplotlib asks several times in each drawing
            self._chosen, self._chosen_for = self.tick_values(*view), state
        return self._chosen.copy()

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        missing = []
        if self.missing_at is not None and low <= self.missing_at <= high:
            missing = [self.missing_at]
        lone: list[float] = []
        for candidate in self.candidates(max(low, self.within[0]), min(high, self.within[1])):
            ticks, is_legible = self._try(candidate.tolist(), missing, low, high)
            if is_legible and len(ticks) > 1:
                return np.sort(ticks + missing)
            lone = ticks[:1] or lone
        return np.sort(lone + missing)

    def _try(self, ticks: list[float], missing: list[float], low: float, high: float) -> tuple[list[float], bool]:
        """The ticks whose labels keep clear of the word "missing", and whether those can be read."""
        axis: Any = self.axis
        font = Font.of_ticks(axis)
        texts = np.array(axis.get_major_formatter().format_ticks(ticks + missing), dtype=object)
        if axis.axis_name == "x":
            pixels, sizes = axis.axes.bbox.width, np.array([font.width(text) for text in texts])
            closest = 0.3 * font.size
        else:
            pixels, sizes = axis.axes.bbox.height, np.array([font.height(text) for text in texts])
            closest = -0.1 * font.size  # a line is taller than its digits
        scaled = axis.get_transform().transform(np.array([low, high, *ticks, *missing]))
        centres = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]) * pixels * 72 / axis.axes.figure.dpi
        starts, ends = centres - sizes / 2, centres + sizes / 2

        kept = np.arange(len(ticks))
        if missing:
            clearance = np.maximum(starts[-1] - ends[kept], starts[kept] - ends[-1])
            kept = kept[clearance >= font.size / 2]
        spacing = starts[kept[1:]] - ends[kept[:-1]]
        least = np.full(len(spacing), 0.7 * font.size)
        # A tick that was added on the short side of zero may stand closer than the others.
        steps = np.diff(centres[kept])
        is_beside_zero = np.array([0 in pair for pair in pairwise(ticks[position] for position in kept)], dtype=bool)
        least[is_beside_zero & (steps < 0.99 * steps.max(initial=0))] = closest
        is_legible = bool((spacing >= least).all()) and len(set(texts[kept])) == len(kept)
        return [ticks[position] for position in kept], is_legible


class TimeLocator(LabelAwareLocator):
    """Ticks on an axis of days, at round dates or durations."""

    def __init__(self, time: Time, within: Range | None, missing_at: float | None) -> None:
        super().__init__(within=within, missing_at=missing_at)
        self.time = time

    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        by_step = self.time.round_values(low, high, _MAX_TICKS)
        yield from (ticks for ticks in reversed(by_step) if len(ticks) > 1)
        yield from (ticks[[0, -1]] for ticks in by_step if len(ticks) > 2)
        yield from (ticks[:1] for ticks in reversed(by_step) if len(ticks))


class OddsLocator(LabelAwareLocator):
    """Ticks on an axis of log-odds, at round probabilities."""

    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        least, most = expit([low, high])
        candidates = list(round_ticks(least, most))
        if high - low >= 2:  # on a shorter stretch, log-odds are nearly linear
            candidates = [np.unique(np.r_[half, 1 - np.array(half)]) for half in _PROBABILITIES] + candidates
        for shares in candidates:
            yield logit(shares[(shares > 0) & (shares < 1) & (shares >= least) & (shares <= most)])


class RatioLocator(LabelAwareLocator):
    """Round ticks on a log scale."""

    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        low = max(low, 1e-300)
        powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        candidates = [np.outer(10.0**powers, ratios).ravel() for ratios in _RATIOS]
        candidates += [10.0 ** powers[powers % step == 0] for step in (2, 5, 10, 50)]
        if high / low < 3:  # on a short stretch, a log scale is nearly linear
            candidates = []
        for ticks in chain(candidates, round_ticks(low, high)):
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if len(ticks) <= _MAX_TICKS:
                yield ticks

    def nonsingular(self, v0: float, v1: float) -> Range:
        low, high = super().nonsingular(v0, v1)
        return (low, high) if low > 0 else (0.5, max(high, 2.0))


def number_axis(
    axis: Axis,
    style: Style,
    formatter: Callable[[float], str] | None = None,
    *,
    name: Hashable = None,
    whole: bool = False,
    within: Range | None = None,
    missing_at: float | None = None,
) -> None:
    """Gives an axis our ticks, unless the user has given it a scale that brings its own."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(LabelAwareLocator(whole, within, missing_at))
        axis.set_major_formatter(NumberFormatter(style.labels, formatter, name, missing_at))


def time_axis(axis: Axis, style: Style, time: Time, within: Range | None, missing_at: float | None) -> None:
    axis.set_major_locator(TimeLocator(time, within, missing_at))
    axis.set_major_formatter(TimeFormatter(style.labels, time, missing_at))


def percent_axis(axis: Axis, style: Style, within: Range | None = None) -> None:
    number_axis(axis, style, style.labels.numbers.percent_tick, within=within)


def odds_axis(axis: Axis, style: Style) -> None:
    """An axis of log-odds that is labelled with probabilities."""
    axis.set_major_locator(OddsLocator())
    axis.set_major_formatter(ProbabilityFormatter(style.labels))


def ratio_axis(axis: Axis, style: Style, formatter: Callable[[float], str] | None = None) -> None:
    """A log scale with plain numbers, on which a half and a double are equally far from 1."""
    named: Any = axis
    axis.axes.set(**{f"{named.axis_name}scale": "log"})
    axis.set_major_locator(RatioLocator())
    axis.set_major_formatter(NumberFormatter(style.labels, formatter or style.labels.numbers.cell))
    axis.set_minor_locator(NullLocator())
