"""The effect of one feature: a curve for numbers, sorted dots for categories."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treeviz import wording
from treeviz.compute import PartialDependence
from treeviz.compute._smoothing import loess
from treeviz.plots import colors
from treeviz.plots.header import Entry, dot
from treeviz.plots.look import DASHES, MARKERS, Look
from treeviz.plots.panel import Panel
from treeviz.plots.rows import RowChart, Rows, commonest, rarer_note
from treeviz.plots.span import Span, widened, without_outliers
from treeviz.plots.ticks import number_axis
from treeviz.plots.words import Words, capital

_MOST_POINTS = 1500  # more than any page can resolve
_MOST_TARGETS = 12
_DEFAULT_TOP = 30
_STRIP_BINS = 60
_STRIP_HEIGHT = 0.07


@dataclass(frozen=True)
class Options:
    kind: str = "average"
    smooth: bool = False
    top: int | None = None
    line_kws: dict[str, Any] = field(default_factory=dict)


def effect_label(result: PartialDependence, words: Words) -> str:
    measure = words.measure(result._targets, result._unit)
    if result.method == "ale":
        return f"Local effect (ALE) on {measure}"
    return f"Change in {measure}" if result._centered else capital(measure)


def _shown_targets(result: PartialDependence, panel: Panel) -> list[int]:
    """All of them, or those that the feature moves most."""
    n_targets = len(result._targets)
    if n_targets > _MOST_TARGETS:
        panel.header.notes.append(f"The {_MOST_TARGETS} of {n_targets} targets that move most")
    return sorted(np.argsort(-np.ptp(result._effects.average, axis=0), kind="stable")[:_MOST_TARGETS].tolist())


def draw_curves(result: PartialDependence, ax: Axes, look: Look, options: Options) -> Panel:
    (grid,), effects, targets = result._grids, result._effects, result._targets
    panel = Panel(ax, look, look.words.feature(grid.name), effect_label(result, look.words))
    points, sample = grid.points.to_numpy(float), result._sample[0].to_numpy(float)
    span = Span.of(grid.name, points, sample, grid.has_missing)
    inside = np.flatnonzero(span.holds(points))
    if len(inside) > _MOST_POINTS:
        evenly = np.searchsorted(points, np.linspace(span.low, span.high, _MOST_POINTS // 2))
        inside = np.union1d(evenly, inside[:: 2 * len(inside) // _MOST_POINTS])
    x = np.r_[points[inside], [span.missing_at] * grid.has_missing]
    cells = effects.cell_of[np.r_[inside, np.full(int(grid.has_missing), -1)]]
    on_line, apart = slice(len(inside)), slice(len(inside), None)
    average, band = effects.average[cells], result._band(cells)
    shown = _shown_targets(result, panel)
    has_band = options.kind == "average" and len(effects.curves) > 0 and len(targets) == 1
    heights = [average[:, shown].ravel()]
    entries: list[Entry] = []

    for order, position in enumerate(shown):
        color = look.target(targets[position], targets)
        style = {"color": color, "linewidth": 2.0, "linestyle": DASHES[order % len(DASHES)], "zorder": 3}
        style |= {"marker": MARKERS[order], "markersize": 4.5} if len(inside) <= 12 else {}
        style |= options.line_kws
        if options.kind != "individual":
            ax.add_artist(Line2D(x[on_line], average[on_line, position], **style))
            if grid.has_missing:
                ax.add_artist(
                    Line2D(x[apart], average[apart, position], **style | {"marker": MARKERS[order], "markersize": 5.5})
                )
        if len(targets) > 1 or options.kind != "individual":
            entries.append(
                (Line2D([], [], **style), look.words.target(targets[position]) if len(targets) > 1 else "Average")
            )
        if options.kind != "average":
            curves = effects.curves[:, cells, position]
            _add_individual_curves(ax, x, curves, len(inside), style["color"])
            heights.append(np.quantile(curves, [0.005, 0.995]))
        if has_band:
            _add_band(ax, x, band[..., 0], len(inside), style["color"])
            heights.append(band.ravel())
            entries.append((Patch(facecolor=style["color"], alpha=0.2, linewidth=0), "Middle 80% of rows"))
        if options.smooth:
            weights = np.maximum(result._counts[: len(points)], 1e-3)
            own = effects.average[effects.cell_of[: len(points)], position]
            ink = look.ink if len(targets) == 1 else colors.mix(color, look.ink, 0.4)
            _add_trend(ax, span, *loess(points, own[:, None], weights), color=ink, linewidth=1.1, zorder=4)
    if options.kind != "average":
        entries.append(
            (
                Line2D([], [], color=style["color"] if len(targets) == 1 else look.grey, linewidth=0.6),
                f"Each of {wording.count(len(effects.curves), 'row')}",
            )
        )
    if options.smooth:
        entries.append((Line2D([], [], color=look.ink, linewidth=1.1), "LOESS"))
    if result._observed is not None:
        heights.append(_add_observed(result, ax, look, span, shown, entries, panel.header.notes))

    low, high = widened(*(float(f(np.concatenate(heights))) for f in (np.nanmin, np.nanmax)))
    ax.update_datalim([(span.ends[0], low - 1.2 * _STRIP_HEIGHT * (high - low)), (span.ends[1], high)])
    ax.autoscale_view()
    _add_strip(ax, span, sample, look)
    span.label_axis(ax.xaxis, look.font)
    is_share = targets[0].class_position is not None and not (
        result._unit or result._centered or result.method == "ale"
    )
    number_axis(ax.yaxis, look.font, look.words.formatter(result._unit), within=(0, 1) if is_share else None)
    if result._centered or result.method == "ale":
        ax.axhline(0, color=look.grey, linewidth=0.7, zorder=1)
    panel.header.entries = [*entries, (Patch(facecolor=look.grey, linewidth=0), "Where rows lie")]
    panel.header.notes += span.notes(points, result._counts[: len(points)])
    return panel


def _add_band(ax: Axes, x: np.ndarray, band: np.ndarray, n_on_line: int, color: Any) -> None:
    lower, upper = band[:, :n_on_line]
    outline = np.r_[np.c_[x[:n_on_line], lower], np.c_[x[:n_on_line], upper][::-1]]
    ax.add_collection(PolyCollection([outline], facecolor=color, alpha=0.2, linewidth=0, zorder=2), autolim=False)
    for alone in range(n_on_line if n_on_line != 1 else 0, len(x)):
        ax.add_artist(
            Line2D(x[[alone, alone]], band[:, alone], color=color, alpha=0.2, linewidth=7, solid_capstyle="butt")
        )


def _add_individual_curves(ax: Axes, x: np.ndarray, curves: np.ndarray, n_on_line: int, color: Any) -> None:
    alpha = float(np.clip(2.5 / np.sqrt(len(curves)), 0.08, 0.7))
    lines = np.stack(np.broadcast_arrays(x[:n_on_line], curves[:, :n_on_line]), axis=-1)
    dense = lines.size > 20_000
    ax.add_collection(
        LineCollection(list(lines), color=color, alpha=alpha, linewidth=0.5, rasterized=dense, zorder=2), autolim=False
    )
    if n_on_line < len(x):
        ax.add_artist(
            Line2D(np.full(len(curves), x[-1]), curves[:, -1], color=color, alpha=alpha, marker="_", linestyle="none")
        )


def _add_trend(ax: Axes, span: Span, x: np.ndarray, y: np.ndarray, **style: Any) -> np.ndarray:
    shown = span.holds(x)
    ax.add_artist(Line2D(x[shown], y[shown, 0], **style))
    return y[shown, 0]


def _add_observed(
    result: PartialDependence,
    ax: Axes,
    look: Look,
    span: Span,
    shown: list[int],
    entries: list[Entry],
    notes: list[str],
) -> np.ndarray:
    """Returns the heights that should stay in view."""
    observed, targets = result._observed, result._targets
    assert observed is not None
    is_class = targets[0].class_position is not None
    trend = observed.trend
    if is_class and not result._centered:
        trend = np.clip(trend, 0, 1)
    heights = []
    for position in shown:
        color = look.ink if len(targets) == 1 else look.target(targets[position], targets)
        style = {"color": color, "linewidth": 1.1, "linestyle": (0, (3, 2)), "zorder": 2.5, "alpha": 0.85}
        heights.append(_add_trend(ax, span, observed.trend_x, trend[:, [position]], **style))
    if len(targets) == 1:
        x, y = result._sample[0].to_numpy(float), observed.sample[:, 0]
        x = np.where(np.isnan(x), span.missing_at if span.has_missing else np.nan, np.where(span.holds(x), x, np.nan))
        alpha = float(np.clip(9 / np.sqrt(len(x)), 0.15, 0.7))
        marks = {
            "marker": "|" if is_class else "o",
            "markersize": 5 if is_class else 2.6,
            "markeredgewidth": 0.6 * is_class,
        }
        ax.add_artist(
            Line2D(x, y, color=look.grey, alpha=alpha, linestyle="none", zorder=1, rasterized=len(x) > 500, **marks)
        )
        low, high = without_outliers(y, 0.01)
        heights.append(np.clip(y, low, high))
        entries.append((dot(look.grey, str(marks["marker"]), markersize=marks["markersize"] + 1), "Observed"))
        notes += [f"Dots: a sample of {len(x):,} of {result._n_rows:,} rows"] * (len(x) < result._n_rows)
        notes += ["The most extreme observed values are off the scale"] * bool(np.isfinite([low, high]).any())
    entries.append((Line2D([], [], **style | {"color": look.ink}), "Observed trend"))
    return np.concatenate(heights)


def _add_strip(ax: Axes, span: Span, sample: np.ndarray, look: Look) -> None:
    """A low histogram along the bottom."""
    values = sample[span.holds(sample)]
    distinct, counts = np.unique(values, return_counts=True)
    width = span.length / _STRIP_BINS
    if len(distinct) > _STRIP_BINS:
        width = float(np.ceil(width)) if span.whole else width
        counts = np.bincount(((values - span.low) / width + 1e-9).astype(int))
        distinct = span.low + width * (np.arange(len(counts)) + 0.5)
    if span.has_missing:
        distinct, counts = np.r_[distinct, span.missing_at], np.r_[counts, np.isnan(sample).sum()]
    tops = _STRIP_HEIGHT * (0.06 + 0.94 * counts / max(counts.max(initial=0), 1))
    bars = [
        [(x - width / 2, 0), (x - width / 2, top), (x + width / 2, top), (x + width / 2, 0)]
        for x, top, n in zip(distinct, tops, counts, strict=True)
        if n
    ]
    strip = PolyCollection(
        bars, facecolor=look.grey, linewidth=0, transform=ax.get_xaxis_transform(), zorder=1.5, antialiased=False
    )
    ax.add_collection(strip, autolim=False)


def draw_categories(result: PartialDependence, ax: Axes, look: Look, options: Options) -> Panel:
    name = look.words.feature(result._grids[0].name)
    panel = Panel(ax, look, effect_label(result, look.words), name)
    _Dots(panel, result, options)
    number_axis(ax.xaxis, look.font, look.words.formatter(result._unit))
    return panel


class _Dots(RowChart):
    def __init__(self, panel: Panel, result: PartialDependence, options: Options) -> None:
        self.grid, self.result, self.options = result._grids[0], result, options
        super().__init__(panel, min(len(self.grid), options.top or _DEFAULT_TOP))
        self.shown = _shown_targets(result, panel)
        self.average = result._effects.average[result._effects.cell_of]
        targets, look = result._targets, self.look
        self.styles = [
            {
                "color": look.target(targets[k], targets),
                "marker": MARKERS[order],
                "markersize": 5.5,
                "linestyle": "none",
                "zorder": 3,
            }
            | options.line_kws
            for order, k in enumerate(self.shown)
        ]
        self.is_single = len(targets) == 1
        self.has_band = self.is_single and options.kind == "average" and len(result._effects.curves) > 0
        names = ["Average"] if self.is_single else [look.words.target(targets[k]) for k in self.shown]
        entries: list[Entry] = [(Line2D([], [], **style), name) for style, name in zip(self.styles, names, strict=True)]
        color = self.styles[0]["color"]
        if self.has_band:
            entries.append((Patch(facecolor=color, alpha=0.25, linewidth=0), "Middle 80% of rows"))
        if options.kind != "average":
            entries.append((dot(color, "|"), f"Each of {wording.count(len(result._effects.curves), 'row')}"))
        if result._observed is not None and self.is_single:
            entries.append((dot(look.ink, "D", markerfacecolor="none", markersize=4), "Observed mean"))
        panel.header.entries = entries[options.kind == "individual" and self.is_single :]

    def _order(self, n_rows: int) -> np.ndarray:
        kept = commonest(self.result._counts, n_rows)
        rank = kept if self.grid.is_ordered else -self.average[kept, self.shown[0]]
        return kept[np.lexsort((rank, kept == len(self.grid.points)))]

    def rows(self, n_rows: int) -> Rows:
        order, labels = self._order(n_rows), self.grid.index
        counts = [wording.count(n, "row") for n in self.result._counts[order]]
        return Rows([wording.label(labels[k]) for k in order], counts, notes=rarer_note(len(self.grid) - n_rows))

    def draw(self, n_rows: int, thickness: float) -> None:
        ax, result, order, places = self.ax, self.result, self._order(n_rows), np.arange(n_rows)
        cells = result._effects.cell_of[order]
        self.guides(n_rows)
        for style, position in zip(self.styles, self.shown, strict=True):
            if self.options.kind != "individual":
                ax.plot(self.average[order, position], places, **style)
            if self.options.kind != "average":
                curves = result._effects.curves[:, cells, position]
                ax.plot(
                    curves.ravel(),
                    np.tile(places, len(curves)),
                    "|",
                    color=style["color"],
                    alpha=0.2,
                    markeredgewidth=0.7,
                )
        if self.has_band:
            lower, upper = result._band(cells)[..., 0]
            bars = ax.barh(
                places, upper - lower, thickness * 0.6, lower, color=self.styles[0]["color"], alpha=0.25, linewidth=0
            )
            for bar in bars:
                bar.sticky_edges.x.clear()
        if result._observed is not None and self.is_single:
            ax.plot(
                result._observed.by_point[order, 0],
                places,
                "D",
                color=self.look.ink,
                markerfacecolor="none",
                markersize=4,
                markeredgewidth=0.8,
            )
        ax.update_datalim([(each, 0) for each in widened(self.average[order].min(), self.average[order].max())])
        if result._centered:
            self.zero_line()
