"""Each row's bounds: a labelled range for each of a few rows, or a band along many that are sorted by prediction."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from treeviz._data.sampling import sample_rows
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import new_lanes
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import MAX_VECTOR_DOTS, series_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals
from treeviz.results.smoothing import loess

_MAX_ROWS = 40
_MIN_ROWS = 5  # these get labels in an Axes of any size
_LINES_OF_LEGEND = 3
_BAND_POINTS = 500
_SPAN = 0.25  # the share of the rows that each smoothed point draws on
_MAX_BARS = 100  # more make a comb, which hides how the width changes
_MAX_DOTS = 50_000
_MIN_CROWDED_DOTS = 5000  # among this many dots, only strong edges show the band
_INTERVAL_ALPHA = 0.3  # stronger than a band behind a curve, as here it is the subject
_MIN_OUTLINED_SCALE = 0.8
_MIN_DOT_SIZE = 1.2  # in points; a smaller one is lost in print
_MAX_INK = 0.03  # the share of the Axes that dots may cover without hiding the band
_ROOM_FOR_A_DOT = 800  # in square points, at full size


def labels_fit(ax: Axes, style: Style, n_rows: int) -> bool:
    n_lines = axes_size(ax)[1] / style.font.line - _LINES_OF_LEGEND
    return n_rows <= np.clip(n_lines, _MIN_ROWS, _MAX_ROWS)


def draw_ranges(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels, result = style.labels, comparison.first
    predicted, lower, upper = (result.matrix(name)[:, 0] for name in ("predicted", "lower", "upper"))
    xlabel = words.value_axis(labels, result)
    begin(ax, style, Picture("intervals of single rows", x=words.target_in_english(result)))
    (series_style,) = series_styles(ax, style, drawing, comparison)
    rows = place_rows(ax, style, [Row(labels.row(name)) for name in result.index])
    (lane,) = new_lanes(ax, style, 1)
    y = rows + lane.offset

    # The edge shows bounds that are closer together than a line is thick.
    fill: dict[str, Any] = {
        "color": to_rgba(series_style.color, _INTERVAL_ALPHA),
        "edgecolor": series_style.color,
        "linewidth": 0.4 * style.line_width,
    }
    bars = ax.barh(y, upper - lower, 0.8 * lane.height, lower, **fill)
    bars[0].set_label(once(ax, words.bounds_name(labels, result)))
    for bar in bars:
        bar.sticky_edges.x.clear()  # or else the lowest bound would lie on the Axes' edge
    ax.update_datalim([(end, 0) for end in widened(lower.min(), upper.max())], updatey=False)
    lane.keep(*bars)

    keywords: dict[str, Any] = {
        "color": series_style.color,
        "marker": "d",
        "markersize": style.marker_size,
        "markeredgewidth": 0,
        "linestyle": "none",
        "label": series_style.label or once(ax, words.prediction_name(labels, result)),
        "zorder": 2.1,
    }
    lane.keep(*ax.plot(predicted, y, **keywords | drawing.line_kws))
    if "truth" in result.tables:
        true = result.matrix("true")[:, 0]
        lane.keep(*_draw_true_values(ax, style, drawing, result, np.arange(len(y)), true, y))
        if result.is_classifier:
            label, size = once(ax, labels.say("intervals.legend_outcome")), (0.62 * style.marker_size) ** 2
            keywords = drawing.scatter_keywords(s=size, color=style.text_color, linewidth=0, label=label, zorder=2.2)
            lane.keep(ax.scatter(true, y, **keywords))

    if result.is_classifier:
        percent_axis(ax.xaxis, style, within=(0, 1))
    else:
        number_axis(ax.xaxis, style, labels.formatter())
    finish(ax, style, drawing, xlabel, labels.say("intervals.axis_row"), words.caveats(labels, comparison))


class Band(NamedTuple):
    """The prediction and its bounds at some of the rows, which are sorted by prediction."""

    rank: np.ndarray  # from 1
    predicted: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    is_smoothed: bool


def band_of(result: Intervals) -> Band:
    """The bounds themselves where they rise with the prediction, and else the typical bounds at each prediction."""
    order = np.argsort(result.matrix("predicted")[:, 0], kind="stable")
    predicted, lower, upper = (result.matrix(name)[order, 0] for name in ("predicted", "lower", "upper"))
    tolerance = 1e-9 * (upper.max() - lower.min())
    is_by_score = result.method == "observed"  # these depend on nothing but the prediction
    is_smoothed = not is_by_score and bool((np.diff([lower, upper]) < -tolerance).any())
    if is_smoothed:
        at, distances = loess(predicted, np.column_stack([predicted - lower, upper - predicted]), span=_SPAN)
        below, above = (np.interp(predicted, at, each) for each in distances.T)
        # A local line can overshoot at the ends.
        lower = np.clip(predicted - below, lower.min(), lower.max())
        upper = np.clip(predicted + above, upper.min(), upper.max())

    # Evenly spread both by rank and by value, so that the band keeps its shape on either kind of axis.
    by_rank = np.linspace(0, len(order) - 1, _BAND_POINTS).round().astype(int)
    by_value = np.searchsorted(predicted, np.linspace(predicted[0], predicted[-1], _BAND_POINTS))
    kept = np.unique(np.r_[by_rank, by_value, by_value - 1].clip(0, len(order) - 1))
    return Band(rank=kept + 1, predicted=predicted[kept], lower=lower[kept], upper=upper[kept], is_smoothed=is_smoothed)


def draw_band(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels, result = style.labels, comparison.first
    order, band = np.argsort(result.matrix("predicted")[:, 0], kind="stable"), band_of(result)
    ylabel = words.value_axis(labels, result)
    begin(ax, style, Picture("a band of intervals", y=ylabel, is_alone=True))
    (series_style,) = series_styles(ax, style, drawing, comparison)
    notes = words.caveats(labels, comparison)

    color, label = series_style.color, series_style.label or words.prediction_name(labels, result)
    ax.plot(band.rank, band.predicted, **{"color": color, "label": label, "zorder": 3} | drawing.line_kws)
    name = words.bounds_name(labels, result)
    if len(order) <= _MAX_BARS:
        width = min(0.7 * axes_size(ax)[0] / len(order), 1.5 * style.marker_size)
        ranks, (lower, upper) = np.arange(len(order)) + 1, (result.matrix(end)[order, 0] for end in ("lower", "upper"))
        ax.vlines(ranks, lower, upper, color=color, alpha=_INTERVAL_ALPHA, lw=width, capstyle="butt", label=name)
    else:
        edges = fill_band(ax, style, band.rank, band, color, name)
        if "truth" not in result.tables or len(order) < _MIN_CROWDED_DOTS:
            for edge in edges:
                edge.set(linewidth=0.35 * style.line_width, alpha=0.7)  # or they would read as two more curves
        if band.is_smoothed:
            notes.append(labels.say("intervals.note_smoothed"))
    ax.update_datalim([(1, end) for end in widened(band.lower.min(), band.upper.max())])

    if "truth" in result.tables:
        positions = sample_rows(len(order), _MAX_DOTS)
        rows = order[positions]
        _draw_true_values(ax, style, drawing, result, rows, positions + 1, result.matrix("true")[rows, 0])
        if len(positions) < len(order):
            notes.append(labels.say("intervals.note_sample", count=len(positions)))

    ax.margins(x=0.02)
    number_axis(ax.xaxis, style, whole=True)
    number_axis(ax.yaxis, style, labels.formatter())
    finish(ax, style, drawing, labels.say("intervals.axis_sorted_rows", count=len(order)), ylabel, notes)


def fill_band(ax: Axes, style: Style, x: np.ndarray, band: Band, color: Any, label: str | None) -> list[Line2D]:
    """Returns the edges, which lie over the dots and show a band that is thinner than a line."""
    ax.fill_between(x, band.lower, band.upper, facecolor=color, alpha=_INTERVAL_ALPHA, linewidth=0, label=label)
    edges = np.column_stack([band.lower, band.upper])
    return ax.plot(x, edges, color=color, linewidth=0.75 * style.line_width, linestyle="-", zorder=2.8)


def _draw_true_values(
    ax: Axes, style: Style, drawing: Drawing, result: Intervals, rows: np.ndarray, x: np.ndarray, y: np.ndarray
) -> list[PathCollection]:
    """Of those rows, dots for the ones inside their bounds and crosses for the others. They shrink where they crowd."""
    if (covered := result.covered) is None:
        return []
    keys = "intervals.legend_inside", "intervals.legend_outside"
    if result.is_self_calibrated:  # the shares are then set by the level
        keys = "intervals.legend_inside_unchecked", "intervals.legend_outside_unchecked"
    marks = []
    for is_inside, key in zip((True, False), keys, strict=True):
        own = covered[:, 0] == is_inside
        if not own.any():
            continue
        # The legend shows a mark of full size, as the smallest cannot be told apart one by one.
        label = once(ax, style.labels.say(key, share=style.labels.numbers.percent(own.mean())))
        ax.scatter([], [], **drawing.scatter_keywords(**_dot_keywords(style, is_inside, _ROOM_FOR_A_DOT), label=label))
        n_marks = len(rows) if is_inside else len(rows) / 3  # the misses lie apart from the rest, so they stay larger
        keywords = _dot_keywords(style, is_inside, float(np.prod(axes_size(ax))) / n_marks)
        keywords = drawing.scatter_keywords(**keywords, rasterized=len(rows) > MAX_VECTOR_DOTS)
        marks.append(ax.scatter(x[own[rows]], y[own[rows]], **keywords))
    return marks


def _dot_keywords(style: Style, is_inside: bool, area_per_mark: float) -> dict[str, Any]:
    scale = float(np.clip((area_per_mark / _ROOM_FOR_A_DOT) ** 0.3, 0.17, 1))
    size = scale * style.marker_size
    if is_inside:
        area = max(0.62 * size, _MIN_DOT_SIZE) ** 2
        alpha = float(np.clip(_MAX_INK * area_per_mark / area, 0.015, 1))
        return {"s": area, "linewidth": 0, "color": style.muted, "alpha": alpha, "zorder": 2.2}
    # The outline makes a miss stand out in grey too. On a small cross it would cover the colour.
    outline = 0.35 * style.line_width * scale if scale >= _MIN_OUTLINED_SCALE else 0
    colors = {"color": style.series(1), "edgecolor": style.text_color}
    return {"marker": "X", "s": (1.15 * size) ** 2, "linewidth": outline, "zorder": 2.7, **colors}
