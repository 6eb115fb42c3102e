"""A regressor's rows, sorted by prediction, with their bounds and their true values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from treeviz._data.sampling import sample_rows
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.series import series_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.intervals.marks import INTERVAL_ALPHA, draw_true_values, split_true_values
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz.compute import Intervals
from treeviz.compute._intervals.band import Band, band_of, prediction_order

_MAX_BARS = 100  # more make a comb, which hides how the width changes
_MAX_DOTS = 50_000
_CROWD = 5000  # among this many dots, only strong edges show the band


def draw_band(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels, result = style.labels, comparison.first
    order, band = prediction_order(result), band_of(result)
    ylabel = words.value_axis(labels, result)
    begin(ax, style, Picture("a band of intervals", y=ylabel, is_alone=True))
    (series_style,) = series_styles(ax, style, drawing, comparison)
    notes = words.caveats(labels, comparison)

    keywords: dict[str, Any] = {
        "color": series_style.color,
        "label": series_style.label or words.prediction_name(labels, result),
        "zorder": 3,
    }
    ax.plot(band.rank, band.predicted, **keywords | drawing.line_kws)
    name = words.bounds_name(labels, result)
    if len(order) <= _MAX_BARS:
        _draw_bars(ax, style, result._lower[order, 0], result._upper[order, 0], series_style.color, name)
    else:
        edges = fill_band(ax, style, band.rank, band, series_style.color, name)
        if result._true is None or len(order) < _CROWD:
            for edge in edges:
                edge.set(linewidth=0.35 * style.line_width, alpha=0.7)  # or they would read as two more curves
        if band.is_smoothed:
            notes.append(labels.say("intervals.note_smoothed"))
    ax.update_datalim([(1, end) for end in widened(band.lower.min(), band.upper.max())])

    if result._true is not None:
        positions = sample_rows(len(order), _MAX_DOTS)
        for group in split_true_values(style, result):
            own = positions[group.rows[order[positions]]]
            draw_true_values(ax, style, drawing, group, own + 1, result._true[order[own], 0], len(positions))
        if len(positions) < len(order):
            notes.append(labels.say("intervals.note_sample", count=len(positions)))

    ax.margins(x=0.02)
    number_axis(ax.xaxis, style, whole=True)
    number_axis(ax.yaxis, style, labels.formatter())
    finish(ax, style, drawing, labels.say("intervals.axis_sorted_rows", count=len(order)), ylabel, notes)


def _draw_bars(ax: Axes, style: Style, lower: np.ndarray, upper: np.ndarray, color: Any, label: str) -> None:
    """Each row's own bounds."""
    width = min(0.7 * axes_size(ax)[0] / len(lower), 1.5 * style.marker_size)
    ranks = np.arange(len(lower)) + 1
    ax.vlines(ranks, lower, upper, color=color, alpha=INTERVAL_ALPHA, linewidth=width, capstyle="butt", label=label)


def fill_band(ax: Axes, style: Style, x: np.ndarray, band: Band, color: Any, label: str | None) -> list[Line2D]:
    """Returns the edges, which lie over the dots and show a band that is thinner than a line."""
    ax.fill_between(x, band.lower, band.upper, facecolor=color, alpha=INTERVAL_ALPHA, linewidth=0, label=label)
    edges = np.column_stack([band.lower, band.upper])
    return ax.plot(x, edges, color=color, linewidth=0.75 * style.line_width, linestyle="-", zorder=2.8)
