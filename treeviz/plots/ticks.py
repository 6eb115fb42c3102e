"""Numeric ticks that are as many as fit, with labels that tell them apart."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, Locator, MaxNLocator

from treeviz import wording
from treeviz.plots.text import Font

Range = tuple[float, float]

_OVERHANG = 7.0  # points that a label may reach past the Axes' right edge
_PROBABILITIES = (
    (1e-4, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5),
    (1e-4, 0.001, 0.01, 0.05, 0.25, 0.5),
    (1e-4, 0.01, 0.1, 0.5),
    (1e-6, 0.001, 0.5),
)


def percent_tick(share: float) -> str:
    return f"{round(100 * share, 8) + 0:.10g}%".replace("-", "−")


class Numbers(Formatter):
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
            return [wording.cell(number, self.name) for number in numbers]
        magnitude = math.floor(math.log10(step * 1.001))
        magnitude -= abs(step / 10**magnitude - 2.5) < 0.01
        if 1e-3 <= largest < 1e6:
            grouped = "" if wording.is_year(self.name, largest) else ","
            decimals = max(0, -magnitude)
            return [f"{number:{grouped}.{decimals}f}".replace("-", "−") if number else "0" for number in numbers]
        digits = math.floor(math.log10(largest)) - magnitude + 1
        texts = [wording.number(number, digits) for number in numbers]
        return [
            f"{n / 1e6:g}M".replace("-", "−") if 1e5 <= abs(n) < 1e6 else t for n, t in zip(numbers, texts, strict=True)
        ]


class Probabilities(Formatter):
    """Labels log-odds with the probabilities that they stand for."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return percent_tick((1 + math.tanh(x / 2)) / 2)


class Fitted(Locator):
    """Tries ever sparser ticks until their labels neither touch nor repeat."""

    def __init__(
        self, font: Font, whole: bool = False, within: Range | None = None, missing_at: float | None = None
    ) -> None:
        self.font, self.whole, self.missing_at = font, whole, missing_at
        self.within = within or (-np.inf, np.inf)

    def candidates(self, low: float, high: float, length: float) -> Any:
        for n_bins in range(int(np.clip(length / 34, 2, 8)), 0, -1):
            yield MaxNLocator(n_bins, steps=[1, 2, 5, 10], integer=self.whole, min_n_ticks=min(n_bins, 2)).tick_values(
                low, high
            )

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        is_across = axis.axis_name == "x"
        length = (axis.axes.bbox.width if is_across else axis.axes.bbox.height) * 72 / axis.axes.figure.dpi
        font = self.font.sized(axis.majorTicks[0].label1.get_fontsize())
        extra = [self.missing_at] if self.missing_at is not None and low <= self.missing_at <= high else []
        ticks: list[float] = []
        slack = 1e-9 * (high - low)
        first, last = max(low, self.within[0]) - slack, min(high, self.within[1]) + slack
        for candidate in self.candidates(low, high, length):
            ticks = [tick for tick in candidate if first <= tick <= last and not (self.whole and tick % 1)]
            labels = axis.get_major_formatter().format_ticks(ticks + extra)
            places = (np.array(ticks + extra) - low) / (high - low) * length
            halves = np.array([font.width(label) if is_across else font.line for label in labels]) / 2
            limit = (places - halves)[-1] - font.size / 2 if extra else length + _OVERHANG
            n_kept = int(np.sum((places + halves)[: len(ticks)] <= limit))
            ticks, gaps = ticks[:n_kept], np.diff(places[:n_kept]) - (halves[1:n_kept] + halves[: max(n_kept - 1, 0)])
            if (gaps >= font.size * 0.7).all() and len(set(labels[:n_kept])) == n_kept:
                return ticks + extra
        return ticks[:1] + extra


class FittedOdds(Fitted):
    def candidates(self, low: float, high: float, length: float) -> Any:
        ends = (1 + np.tanh(np.array([low, high]) / 2)) / 2
        ladders = [np.unique(np.r_[half, 1 - np.array(half)]) for half in _PROBABILITIES]
        even = list(super().candidates(ends[0], ends[1], length))
        for shares in even if high - low < 2.5 else ladders:  # on a short stretch, log-odds are nearly linear
            shares = shares[(shares > 0) & (shares < 1) & (shares >= ends[0]) & (shares <= ends[1])]
            if len(shares) > 1:
                yield np.log(shares) - np.log1p(-shares)
        yield from super().candidates(low, high, length)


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
    axis.set_major_locator(Fitted(font, whole, within, missing_at))
    axis.set_major_formatter(Numbers(formatter, name, missing_at))


def odds_axis(axis: Axis, font: Font) -> None:
    axis.set_major_locator(FittedOdds(font))
    axis.set_major_formatter(Probabilities())
