"""Numeric ticks that are as many as fit, with labels in the plot's language."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, NullLocator
from scipy.special import expit, logit

from treeviz._data.times import Time
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.number_format import time_texts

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
    """Writes ticks with equal decimals, with `formatter`, or as the dates or durations that days stand for in `time`.

    The tick at `missing_at` reads "missing".
    """

    def __init__(
        self,
        labels: Labels,
        formatter: Callable[[float], str] | None = None,
        name: Hashable = None,
        missing_at: float | None = None,
        time: Time | None = None,
        compact: bool = False,
    ) -> None:
        self.compact = compact
        self.labels, self.formatter, self.name, self.missing_at, self.time = labels, formatter, name, missing_at, time

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Any) -> list[str]:
        texts = iter(self._texts([float(value) for value in values if value != self.missing_at]))
        return [self.labels.missing if value == self.missing_at else next(texts) for value in values]

    def _texts(self, numbers: list[float]) -> list[str]:
        if self.time is not None:
            return time_texts(self.time.from_days(np.array(numbers)), self.labels.numbers, are_ticks=True)
        if self.formatter is None:
            return self.labels.numbers.ticks(numbers, self.name, self.compact)
        return [self.formatter(number) for number in numbers]


def round_ticks(low: float, high: float, whole: bool = False) -> list[np.ndarray]:
    """The multiples of ever larger round steps that lie in this range."""
    if not 0 < high - low < np.inf:
        return []
    unit = 10.0 ** math.floor(math.log10((high - low) / _MAX_TICKS))
    steps = [max(unit * factor, 1 if whole else 0) for factor in (1, 2, 5, 10, 20, 50)]
    choices = [np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step for step in steps]
    return [ticks for ticks in choices if len(ticks) <= _MAX_TICKS]


def _time_ticks(time: Time, low: float, high: float) -> list[np.ndarray]:
    return time.round_values(low, high, _MAX_TICKS)[::-1]


def _odds_ticks(low: float, high: float) -> list[np.ndarray]:
    """Log-odds at round probabilities."""
    lowest, highest = expit([low, high])
    choices = round_ticks(lowest, highest)
    if high - low >= 2:  # On a shorter stretch, log-odds are nearly linear.
        choices = [np.unique(np.r_[half, 1 - np.array(half)]) for half in _PROBABILITIES] + choices
    return [logit(p[(p > 0) & (p < 1) & (p >= lowest) & (p <= highest)]) for p in choices]


def _ratio_ticks(low: float, high: float) -> list[np.ndarray]:
    low = max(low, 1e-300)
    if high / low < 3:  # On a short stretch, a log scale is nearly linear.
        return round_ticks(low, high)
    powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    choices = [np.outer(10.0**powers, ratios).ravel() for ratios in _RATIOS]
    choices += [10.0 ** powers[powers % step == 0] for step in (2, 5, 10, 50)]
    in_range = [ticks[(ticks >= low) & (ticks <= high)] for ticks in choices]
    return [ticks for ticks in in_range if len(ticks) <= _MAX_TICKS]


class FittedLocator(Locator):
    """Takes the densest of `choices(low, high)` whose labels neither crowd nor repeat, or else just the two ends.

    matplotlib's locators take a label to be three ems wide, which "$1,250,000" is not. Ticks stay `within` a range,
    and one more stands at `missing_at`.
    """

    def __init__(
        self,
        choices: Callable[[float, float], list[np.ndarray]] = round_ticks,
        within: Range | None = None,
        missing_at: float | None = None,
    ) -> None:
        self.choices, self.within, self.missing_at = choices, within or (-np.inf, np.inf), missing_at
        self._cache_key: tuple[Any, ...] = ()
        self._cached = np.empty(0)

    def __call__(self) -> Any:
        axis: Any = self.axis
        view = axis.get_view_interval().tolist()
        key = (view, self._length(), Font.of_ticks(axis), axis.major.formatter, axis.get_transform())
        if key != self._cache_key:  # matplotlib asks several times in each drawing.
            self._cached, self._cache_key = self.tick_values(*view), key
        return self._cached.copy()

    def nonsingular(self, v0: float, v1: float) -> Range:
        low, high = super().nonsingular(v0, v1)
        return (0.5, max(high, 2.0)) if self.choices is _ratio_ticks and low <= 0 else (low, high)

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        missing = [self.missing_at] if self.missing_at is not None and low <= self.missing_at <= high else []
        choices = [ticks for ticks in self.choices(max(low, self.within[0]), min(high, self.within[1])) if len(ticks)]
        lone: list[float] = []
        for choice in choices + [ticks[[0, -1]] for ticks in reversed(choices) if len(ticks) > 2]:
            ticks, is_legible = self._try(choice.tolist(), missing, low, high)
            if is_legible and len(ticks) > 1:
                return np.sort(ticks + missing)
            lone = ticks[:1] or lone
        return np.sort(lone + missing)

    def _length(self) -> float:
        """Of the axis, in points."""
        axis: Any = self.axis
        return float(axis.axes.bbox.size["xy".index(axis.axis_name)] * 72 / axis.axes.figure.dpi)

    def _try(self, ticks: list[float], missing: list[float], low: float, high: float) -> tuple[list[float], bool]:
        """The ticks whose labels keep clear of the word "missing", and whether those can be read."""
        axis: Any = self.axis
        font = Font.of_ticks(axis)
        texts = np.array(axis.get_major_formatter().format_ticks(ticks + missing), dtype=object)
        sizes = np.array([font.width(text) if axis.axis_name == "x" else font.height(text) for text in texts])
        scaled = axis.get_transform().transform(np.array([low, high, *ticks, *missing]))
        centres = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]) * self._length()
        starts, ends = centres - sizes / 2, centres + sizes / 2
        kept = np.arange(len(ticks))
        if missing:
            kept = kept[np.maximum(starts[-1] - ends[kept], starts[kept] - ends[-1]) >= font.size / 2]
        are_apart = (starts[kept[1:]] - ends[kept[:-1]] >= 0.7 * font.size).all()
        return [ticks[position] for position in kept], bool(are_apart) and len(set(texts[kept])) == len(kept)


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
        axis.set_major_locator(FittedLocator(partial(round_ticks, whole=whole), within, missing_at))
        axis.set_major_formatter(NumberFormatter(style.labels, formatter, name, missing_at, compact=style.is_small))


def time_axis(axis: Axis, style: Style, time: Time, within: Range | None, missing_at: float | None) -> None:
    axis.set_major_locator(FittedLocator(partial(_time_ticks, time), within, missing_at))
    axis.set_major_formatter(NumberFormatter(style.labels, missing_at=missing_at, time=time))


def percent_axis(axis: Axis, style: Style, within: Range | None = None) -> None:
    number_axis(axis, style, style.labels.numbers.percent_tick, within=within)


def odds_axis(axis: Axis, style: Style) -> None:
    """An axis of log-odds that is labelled with probabilities."""
    axis.set_major_locator(FittedLocator(_odds_ticks))
    axis.set_major_formatter(NumberFormatter(style.labels, partial(_as_probability, style.labels)))


def _as_probability(labels: Labels, log_odds: float) -> str:
    return labels.numbers.percent_tick(float(expit(log_odds)))


def ratio_axis(axis: Axis, style: Style, formatter: Callable[[float], str] | None = None) -> None:
    """A log scale with plain numbers, on which a half and a double are equally far from 1."""
    named: Any = axis
    axis.axes.set(**{f"{named.axis_name}scale": "log"})
    axis.set_major_locator(FittedLocator(_ratio_ticks))
    axis.set_major_formatter(NumberFormatter(style.labels, formatter or style.labels.numbers.cell))
    axis.set_minor_locator(NullLocator())
