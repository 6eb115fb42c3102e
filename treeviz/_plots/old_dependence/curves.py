"""The effect of a numeric feature, as a curve."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treeviz._plots.charts.axis_range import Span, widened, without_outliers
from treeviz._plots.header import Entry, dot
from treeviz._plots.old_dependence.one_way import BAND_NAME, Options, effect_label, mean_name, shown_targets, zero_notes
from treeviz._plots.panel import Panel
from treeviz._plots.style import colors
from treeviz._plots.style.style import DASHES, MARKERS, Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text import number_format
from treeviz.compute import PartialDependence
from treeviz.compute._common.smoothing import loess

_MOST_POINTS = 1500  # more than any page can resolve
_STRIP_BINS = 60
_STRIP_HEIGHT = 0.07


def _points_to_draw(points: np.ndarray, span: Span) -> np.ndarray:
    inside = np.flatnonzero(span.holds(points))
    if len(inside) <= _MOST_POINTS:
        return inside
    evenly = np.searchsorted(points, np.linspace(span.low, span.high, _MOST_POINTS // 2))
    return np.union1d(evenly, inside[:: 2 * len(inside) // _MOST_POINTS])


def draw_curves(result: PartialDependence, ax: Axes, look: Style, options: Options) -> Panel:
    (grid,), targets = result._grids, result._targets
    panel = Panel(ax, look, look.words.feature(grid.name), effect_label(result, look.words))
    points, sample = grid.points.to_numpy(float), result._sample.values[0].to_numpy(float)
    span, header = Span.of(grid.name, points, sample, grid.has_missing), panel.header
    shown = shown_targets(result, panel)
    heights = [_add_target(result, panel, span, options, order, position) for order, position in enumerate(shown)]
    if options.kind != "average":
        color = look.target(targets[0], targets) if len(targets) == 1 else look.grey
        name = f"Each of {number_format.count(len(result._predictions.curves), 'row')}"
        header.entries.append((Line2D([], [], color=color, linewidth=0.6), name))
    if options.smooth:
        header.entries.append((Line2D([], [], color=look.text_color, linewidth=1.1), "Smoothed (LOESS)"))
    if result._observed is not None:
        heights.append(_add_observed(result, ax, look, span, shown, header.entries, header.notes))
    _add_strip(ax, span, sample, look)
    header.entries.append((Patch(facecolor=look.grey, linewidth=0), "Rows per value"))
    header.notes += zero_notes(result) + span.notes(look.words, sample, result._n_rows)

    in_view = np.concatenate(heights)
    low, high = widened(float(np.nanmin(in_view)), float(np.nanmax(in_view)))
    ax.update_datalim([(span.ends[0], low - 1.2 * _STRIP_HEIGHT * (high - low)), (span.ends[1], high)])
    ax.autoscale_view()
    span.label_axis(ax.xaxis, look.font)
    is_change = (result._reference is not None) or result.method == "ale"
    is_share = targets[0].class_position is not None and not (result._unit or is_change)
    number_axis(ax.yaxis, look.font, look.words.formatter(result._unit), within=(0, 1) if is_share else None)
    if is_change:
        ax.axhline(0, color=look.grey, linewidth=0.7, zorder=1)
    return panel


def _add_target(
    result: PartialDependence, panel: Panel, span: Span, options: Options, order: int, position: int
) -> np.ndarray:
    """Draws one target's curves, the missing point last. Returns the heights that should stay in view."""
    ax, look, effects, targets = panel.ax, panel.look, result._predictions, result._targets
    points = result._grids[0].points.to_numpy(float)
    inside = _points_to_draw(points, span)
    x = np.r_[points[inside], [span.missing_at] * span.has_missing]
    cells = effects.cell_of[np.r_[inside, np.full(int(span.has_missing), -1)]]
    average, n_on_line, is_alone = effects.average[cells, position], len(inside), len(targets) == 1
    marks: dict[str, Any] = {"marker": MARKERS[order], "markersize": 5}
    style: dict[str, Any] = {"color": look.target(targets[position], targets), "linewidth": 2.0, "zorder": 3}
    style |= {"linestyle": DASHES[order % len(DASHES)]} | (marks if n_on_line <= 12 else {}) | options.line_kws
    heights = [average]

    if options.kind != "individual":
        ax.add_artist(Line2D(x[:n_on_line], average[:n_on_line], **style))
        if span.has_missing:
            ax.add_artist(Line2D(x[n_on_line:], average[n_on_line:], **style | marks))
    if options.kind != "individual" or not is_alone:
        name = mean_name(result) if is_alone else look.words.target(targets[position])
        panel.header.entries.append((Line2D([], [], **style), name))
    if options.kind != "average":
        curves = effects.curves[:, cells, position]
        _add_individual_curves(ax, x, curves, n_on_line, style["color"])
        heights.append(np.clip(curves.ravel(), *without_outliers(curves.ravel())))
    elif is_alone and len(effects.curves):
        band = result._band(cells)[..., 0]
        _add_band(ax, x, band, n_on_line, style["color"])
        heights.append(band.ravel())
        panel.header.entries.append((Patch(facecolor=style["color"], alpha=0.25, linewidth=0), BAND_NAME))
    if options.smooth:
        weights = np.maximum(result._counts[: len(points)], 1e-3)
        at, fit = loess(points, effects.average[effects.cell_of[: len(points)], position][:, None], weights)
        text_color = look.text_color if is_alone else colors.mix(style["color"], look.text_color, 0.4)
        _add_trend(ax, span, at, fit, color=text_color, linewidth=1.1, zorder=4)
    return np.concatenate(heights)


def _add_band(ax: Axes, x: np.ndarray, band: np.ndarray, n_on_line: int, color: Any) -> None:
    lower, upper = band[:, :n_on_line]
    outline = np.r_[np.c_[x[:n_on_line], lower], np.c_[x[:n_on_line], upper][::-1]]
    ax.add_collection(PolyCollection([outline], facecolor=color, alpha=0.25, linewidth=0, zorder=2), autolim=False)
    for alone in range(n_on_line if n_on_line != 1 else 0, len(x)):
        ax.add_artist(
            Line2D(x[[alone, alone]], band[:, alone], color=color, alpha=0.25, linewidth=7, solid_capstyle="butt")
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
    look: Style,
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
    if is_class and not (result._reference is not None):
        trend = np.clip(trend, 0, 1)
    x = result._sample.values[0].to_numpy(float)
    # In the tails a trend is a guess from a few rows, which readers take for a finding.
    ends = np.quantile(x[np.isfinite(x)], [0.005, 0.995], method="nearest") if np.isfinite(x).any() else (0, 0)
    supported = replace(span, low=max(span.low, ends[0]), high=min(span.high, ends[1]))
    heights = []
    for position in shown:
        color = look.text_color if len(targets) == 1 else look.target(targets[position], targets)
        style = {"color": color, "linewidth": 1.1, "linestyle": (0, (3, 2)), "zorder": 2.5, "alpha": 0.85}
        heights.append(_add_trend(ax, supported, observed.trend_x, trend[:, [position]], **style))
    if len(targets) == 1:
        y = observed.sample[:, 0]
        x = np.where(np.isnan(x), span.missing_at if span.has_missing else np.nan, np.where(span.holds(x), x, np.nan))
        alpha = float(np.clip(9 / np.sqrt(len(x)), 0.15, 0.7))
        marks: dict[str, Any] = {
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
    entries.append((Line2D([], [], **style | {"color": look.text_color}), "Observed trend"))
    return np.concatenate(heights)


def _add_strip(ax: Axes, span: Span, sample: np.ndarray, look: Style) -> None:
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
    tops = _STRIP_HEIGHT * (0.06 + 0.94 * counts / counts.max(initial=1))
    bars = [
        [(x - width / 2, 0), (x - width / 2, top), (x + width / 2, top), (x + width / 2, 0)]
        for x, top, n in zip(distinct, tops, counts, strict=True)
        if n
    ]
    strip = PolyCollection(
        bars, facecolor=look.grey, linewidth=0, transform=ax.get_xaxis_transform(), zorder=1.5, antialiased=False
    )
    ax.add_collection(strip, autolim=False)
