"""Contributions as one dot per row: the beeswarm, and one feature's against its values."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D

from treeviz._data.sampling import sample_rows
from treeviz._plots.charts.axis_range import Span, widened
from treeviz._plots.charts.row_chart import RowChart, Rows, TopN, commonest, rarer_note
from treeviz._plots.contributions.bars import DEFAULT_TOP, contribution_label
from treeviz._plots.header import dot
from treeviz._plots.panel import Panel
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text import number_format
from treeviz.compute import Contributions
from treeviz.compute._common.smoothing import loess, polynomial

_MOST_DOTS = 5000
_ROWS_FOR_TREND = 50_000
_SWARM_BINS = 120
_MOST_CATEGORIES = 30


def is_categorical(result: Contributions, position: int) -> bool:
    values = result._data.take(sample_rows(len(result._index), _MOST_DOTS)).of(result._features[position])
    return values is not None and values.dtype == "category"


def _sampled(result: Contributions, panel: Panel) -> np.ndarray:
    rows = sample_rows(len(result._index), _MOST_DOTS)
    is_all = len(rows) == len(result._index)
    panel.header.notes.append(
        "One dot per row" if is_all else f"Dots: a sample of {len(rows):,} of {len(result._index):,} rows"
    )
    return rows


def _swarm(x: np.ndarray, low: float, high: float, thickness: float) -> np.ndarray:
    """Offsets that pile up equal values on both sides of the row's line."""
    bins = ((x - low) / ((high - low) or 1) * _SWARM_BINS).astype(int)
    shuffled = np.random.default_rng(0).permutation(len(x))
    rank = np.empty(len(x), int)
    rank[shuffled] = pd.Series(bins[shuffled]).groupby(bins[shuffled]).cumcount()
    layers = (rank + 1) // 2 * np.where(rank % 2, 1, -1)
    return np.asarray(layers * thickness / 2 / max(np.abs(layers).max(initial=0), 4))


def _scatter(ax: Axes, x: np.ndarray, y: np.ndarray, color: Any, n_rows: int, alpha: float | None = None) -> None:
    size = float(np.clip(220 / np.sqrt(n_rows), 4, 22))
    ax.scatter(x, y, size, color=color, alpha=alpha, linewidths=0, rasterized=len(x) > 500, zorder=3)


def draw_beeswarm(result: Contributions, ax: Axes, look: Style, top: int | None) -> Panel:
    panel = Panel(ax, look, contribution_label(result, look.words))
    _Beeswarm(panel, result, top)
    number_axis(ax.xaxis, look.font, look.words.formatter(result._unit))
    return panel


class _Beeswarm(RowChart):
    least_pitch = 1.4

    def __init__(self, panel: Panel, result: Contributions, top: int | None) -> None:
        self.folding = TopN.of(len(result._features), top, DEFAULT_TOP)
        super().__init__(panel, self.folding.most)
        look, rows = self.look, _sampled(result, panel)
        order = np.argsort(-result._totals["mean_abs"][0], kind="stable")
        self.values = result._values[0][rows].T[order]
        names = [result._features[position] for position in order[: self.most]]
        self.labels = [look.words.feature(name) for name in names]
        # Hues other than those for "down" and "up", which here are told by position.
        low, high = (look.series(0), look.series(1)) if look.palette else (look.series(0), look.series(4))
        low, high = (low, high) if look.color is None else (colors.mix(look.color, look.axes_color, 0.7), look.color)
        self.scale = LinearSegmentedColormap.from_list(
            "values", [low, high] if look.palette or look.color else [low, look.series(3), high]
        )
        self.unordered = colors.default_palette(3, look.axes_color)[2]
        data = result._data.take(rows)
        self.kinds: set[str] = set()
        self.fills = [self._fills(data.of(name), len(rows)) for name in names]
        ordered = {"Feature low": low, "medium": self.scale(0.5), "high": high}
        entries = ordered | {"a category": self.unordered, "missing": look.grey}
        panel.header.entries = [(dot(color), name) for name, color in entries.items() if name in self.kinds]

    def _fills(self, values: pd.Series | None, n_rows: int) -> np.ndarray:
        if values is None:
            return np.tile(to_rgba(self.look.muted), (n_rows, 1))
        if values.dtype == "category" and not (values.cat.ordered or values.cat.categories.dtype == bool):
            fills = np.tile(to_rgba(self.unordered), (n_rows, 1))
            self.kinds.add("a category")
        else:
            numbers = values.cat.codes.to_numpy(float) if values.dtype == "category" else values.to_numpy(float)
            finite = numbers[np.isfinite(numbers) & values.notna()]
            low, high = np.quantile(finite, [0.05, 0.95]) if len(finite) else (0, 0)
            low, high = (finite.min(), finite.max()) if low == high and len(finite) else (low, high)
            fills = self.scale(np.clip((numbers - low) / (high - low), 0, 1) if high > low else np.full(n_rows, 0.5))
            self.kinds |= {"Feature low", "medium", "high"}
        if values.isna().any():
            fills[values.isna()] = to_rgba(self.look.grey)
            self.kinds.add("missing")
        return fills

    def rows(self, n_rows: int) -> Rows:
        return Rows(self.folding.labels(self.labels, n_rows))

    def draw(self, n_rows: int, thickness: float) -> None:
        values, n_own = self.folding.sums(self.values, n_rows), self.folding.n_own(n_rows)
        places = [
            place + _swarm(x, values.min(), values.max(), min(0.85, 1.8 * thickness)) for place, x in enumerate(values)
        ]
        rest = [np.tile(to_rgba(self.look.muted), (values.shape[1], 1))] * (n_rows - n_own)
        _scatter(
            self.ax, values.ravel(), np.concatenate(places), np.concatenate(self.fills[:n_own] + rest), values.shape[1]
        )
        self.zero_line()


def draw_dependence(
    result: Contributions, ax: Axes, look: Style, position: int, top: int | None, trend: Any, line_kws: Any
) -> Panel:
    name, label = result._features[position], contribution_label(result, look.words)
    color = look.target(result._targets[0], result._targets)
    formatter = look.words.formatter(result._unit)
    if is_categorical(result, position):
        panel = Panel(ax, look, label, look.words.feature(name))
        _Strips(panel, result, position, top, color)
        number_axis(ax.xaxis, look.font, formatter)
        return panel

    def pairs(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.asarray(result._data.take(rows).of(name), float), result._values[0, rows, position]

    panel = Panel(ax, look, look.words.feature(name), label)
    x, y = pairs(_sampled(result, panel))
    span = Span.of(name, x, x, bool(np.isnan(x).any()))
    shown = span.holds(x) | np.isnan(x)
    _scatter(ax, np.nan_to_num(x[shown], nan=span.missing_at), y[shown], color, len(x), 0.45)
    ax.axhline(0, color=look.grey, linewidth=0.7, zorder=1)
    ax.update_datalim(list(zip(span.ends, widened(y[shown].min(), y[shown].max()), strict=True)))
    if trend is not None:
        all_x, all_y = pairs(sample_rows(len(result._index), _ROWS_FOR_TREND))
        at, fit = loess(all_x, all_y[:, None]) if trend == "loess" else polynomial(all_x, all_y, trend)
        style = {"color": look.text_color, "linewidth": 1.6, "zorder": 4} | line_kws
        ax.add_artist(Line2D(at[span.holds(at)], fit.ravel()[span.holds(at)], **style))
        panel.header.entries = [
            (Line2D([], [], **style), "LOESS trend" if trend == "loess" else f"Degree {trend} trend")
        ]
    span.label_axis(ax.xaxis, look.font)
    number_axis(ax.yaxis, look.font, formatter)
    panel.header.notes += span.notes(look.words, x, len(result._index))
    return panel


class _Strips(RowChart):
    def __init__(self, panel: Panel, result: Contributions, position: int, top: int | None, color: Any) -> None:
        rows = _sampled(result, panel)
        values = result._data.take(rows).of(result._features[position])
        assert values is not None
        self.labels = [*map(number_format.label, values.cat.categories), *["missing"] * bool(values.isna().any())]
        super().__init__(panel, min(len(self.labels), top or _MOST_CATEGORIES))
        self.codes = np.where(values.isna(), len(self.labels) - 1, values.cat.codes)
        self.amounts, self.color, self.is_ordered = result._values[0, rows, position], color, values.cat.ordered
        self.counts = np.bincount(self.codes)
        self.means = np.bincount(self.codes, self.amounts) / self.counts
        self.mean_style: dict[str, Any] = {"markersize": 9, "markeredgewidth": 1.8, "zorder": 4}
        panel.header.entries = [(dot(self.look.text_color, "|", **self.mean_style), "Mean")]

    def _order(self, n_rows: int) -> np.ndarray:
        kept = commonest(self.counts, n_rows)
        return kept if self.is_ordered else kept[np.argsort(-self.means[kept], kind="stable")]

    def rows(self, n_rows: int) -> Rows:
        return Rows([self.labels[k] for k in self._order(n_rows)], notes=rarer_note(len(self.labels) - n_rows))

    def draw(self, n_rows: int, thickness: float) -> None:
        order, low, high = self._order(n_rows), self.amounts.min(), self.amounts.max()
        groups = [self.amounts[self.codes == code] for code in order]
        places = [place + _swarm(x, low, high, thickness) for place, x in enumerate(groups)]
        _scatter(self.ax, np.concatenate(groups), np.concatenate(places), self.color, len(self.amounts), 0.55)
        self.ax.plot(self.means[order], range(n_rows), "|", color=self.look.text_color, **self.mean_style)
        self.zero_line()
