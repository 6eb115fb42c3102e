"""Numeric ticks that are as many as fit, with labels that tell them apart."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator

from treeviz._plots.style.fonts import Font
from treeviz._text import number_format

Range = tuple[float, float]

_MOST_TICKS = 8
_PROBABILITIES = (
    (1e-4, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5),
    (1e-4, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5),
    (1e-4, 0.001, 0.01, 0.05, 0.2, 0.5),
    (1e-4, 0.01, 0.1, 0.5),
    (1e-6, 0.001, 0.5),
)


def percent_tick(share: float) -> str:
    return f"{round(100 * share, 8) + 0:.10g}%".replace("-", "−")


class NumberFormatter(Formatter):
    def __init__(self, formatter: Callable[[float], str] | None, name: Hashable, missing_at: float | None) -> None:
        self.formatter, self.name, self.missing_at = formatter, name, missing_at

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Any) -> list[str]:
        numbers = [float(value) for value in values if value != self.missing_at]
        step = np.diff(numbers).min() if len(numbers) > 1 else 0.0
        numbers = [0.0 if abs(number) < 1e-6 * step else number for number in numbers]
        texts = iter(map(self.formatter, numbers) if self.formatter else self._plain(numbers, step))
        return ["missing" if value == self.missing_at else next(texts) for value in values]

    def _plain(self, numbers: list[float], step: float) -> list[str]:
        largest = max(map(abs, numbers), default=0.0)
        if step <= 0 or largest == 0:
            return [number_format.cell(number, self.name) for number in numbers]
        magnitude = math.floor(math.log10(step * 1.001))
        for _ in range(3):  # down to the last digit that any tick needs
            scaled = np.array(numbers) / 10.0**magnitude
            magnitude -= bool(np.abs(scaled - scaled.round()).max() > 1e-3)
        if 1e-3 <= largest < 1e6:
            grouped = "" if number_format.is_year(self.name, largest) else ","
            decimals = max(0, -magnitude)
            return [f"{number:{grouped}.{decimals}f}".replace("-", "−") if number else "0" for number in numbers]
        digits = math.floor(math.log10(largest)) - magnitude + 1
        texts = [number_format.number(number, digits) for number in numbers]
        return [
            f"{n / 1e6:g}M".replace("-", "−") if 1e5 <= abs(n) < 1e6 else t for n, t in zip(numbers, texts, strict=True)
        ]


class Probabilities(Formatter):
    """Labels log-odds with the probabilities that they stand for."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return percent_tick((1 + math.tanh(x / 2)) / 2)


def round_ticks(low: float, high: float, whole: bool = False) -> Iterator[np.ndarray]:
    """Ever sparser multiples of a round step; then, for a short axis, pairs of ticks as far apart as may be."""
    if not high > low:
        return
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    steps = [max(unit * factor, 1) if whole else unit * factor for factor in (1, 2, 5, 10, 20, 50)]
    sets = [np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step for step in steps]
    yield from (ticks for ticks in sets if 2 < len(ticks) <= _MOST_TICKS)
    for ticks in (ticks for ticks in reversed(sets) if len(ticks) > 1):
        yield from (ticks[[0, last]] for last in range(len(ticks) - 1, len(ticks) // 2 - 1, -1) if last)
    yield from (ticks[:1] for ticks in reversed(sets) if len(ticks))


class LabelAwareLocator(Locator):
    """Tries ever sparser ticks until their labels neither crowd nor repeat."""

    overhang = 8.0  # points that a label may reach past the Axes' end

    def __init__(
        self, font: Font, whole: bool = False, within: Range | None = None, missing_at: float | None = None
    ) -> None:
        self.font, self.whole, self.missing_at = font, whole, missing_at
        self.within = within or (-np.inf, np.inf)

    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        return round_ticks(low, high, self.whole)

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        is_across = axis.axis_name == "x"
        length = (axis.axes.bbox.width if is_across else axis.axes.bbox.height) * 72 / axis.axes.figure.dpi
        font = self.font.sized(axis.majorTicks[0].label1.get_fontsize())
        extra = [self.missing_at] if self.missing_at is not None and low <= self.missing_at <= high else []
        lone: list[float] = []
        for candidate in self.candidates(max(low, self.within[0]), min(high, self.within[1])):
            ticks = candidate.tolist()
            labels = axis.get_major_formatter().format_ticks(ticks + extra)
            places = (np.array(ticks + extra) - low) / (high - low) * length
            halves = np.array([font.width(label) if is_across else font.line for label in labels]) / 2
            limit = (places - halves)[-1] - font.size / 2 if extra else length + self.overhang
            n_kept = int(np.sum((places + halves)[: len(ticks)] <= limit))
            gaps = (places - halves)[1:n_kept] - (places + halves)[: max(n_kept - 1, 0)]
            if n_kept > 1 and (gaps >= 0.9 * font.size).all() and len(set(labels[:n_kept])) == n_kept:
                return ticks[:n_kept] + extra
            lone = ticks[: min(n_kept, 1)] or lone
        return lone + extra


class FittedOdds(LabelAwareLocator):
    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        ends = (1 + np.tanh(np.array([low, high]) / 2)) / 2
        ladders = [np.unique(np.r_[half, 1 - np.array(half)]) for half in _PROBABILITIES]
        even = list(round_ticks(*ends))
        for shares in even if high - low < 2 else ladders + even:  # on a short stretch, log-odds are nearly linear
            shares = shares[(shares > 0) & (shares < 1) & (shares >= ends[0]) & (shares <= ends[1])]
            yield np.log(shares) - np.log1p(-shares)


def number_axis(
    axis: Axis,
    font: Font,
    formatter: Callable[[float], str] | None = None,
    *,
    name: Hashable = None,
    whole: bool = False,
    within: Range | None = None,
    missing_at: float | None = None,
) -> None:
    axis.set_major_locator(LabelAwareLocator(font, whole, within, missing_at))
    axis.set_major_formatter(NumberFormatter(formatter, name, missing_at))


def odds_axis(axis: Axis, font: Font) -> None:
    axis.set_major_locator(FittedOdds(font))
    axis.set_major_formatter(Probabilities())
