"""Each row's bounds: a labelled range for each of a few rows, or a band along many in order of prediction or time."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from treeviz._data.sampling import sample_rows
from treeviz._data.times import axis_numbers, time_of
from treeviz._plots.charts.axis_range import Span, widened
from treeviz._plots.charts.bars import new_lanes
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import MAX_VECTOR_DOTS, series_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz._text.labels import capital
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals
from treeviz.results.smoothing import loess

_MAX_ROWS = 40
_MIN_ROWS = 5  # these get labels in an Axes of any size
_LINES_OF_LEGEND = 2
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
    bars[0].set_label(once(ax, words.key(style, words.bounds_name(labels, result))))
    for bar in bars:
        bar.sticky_edges.x.clear()  # or else the lowest bound would lie on the Axes' edge
    ax.update_datalim([(end, 0) for end in widened(lower.min(), upper.max())], updatey=False)
    lane.keep(*bars)

    keywords: dict[str, Any] = {
        "color": series_style.color,
        "marker": "|",
        "markersize": 1.5 * style.marker_size,
        "markeredgewidth": 1.3 * style.line_width,
        "linestyle": "none",
        "label": series_style.label or _prediction_key(ax, style, result),
        "zorder": 2.1,
    }
    lane.keep(*ax.plot(predicted, y, **keywords | drawing.line_kws))
    if "truth" in result.tables:
        true = result.matrix("true")[:, 0]
        lane.keep(*_draw_true_values(ax, style, drawing, result, np.arange(len(y)), true, y))

    if result.is_classifier:
        percent_axis(ax.xaxis, style, within=(0, 1))
    else:
        number_axis(ax.xaxis, style, labels.formatter())
    notes = words.caveats(labels, comparison) + _line_notes(style, result)
    finish(ax, style, drawing, xlabel, labels.say("intervals.axis_row"), notes)


def _prediction_key(ax: Axes, style: Style, result: Intervals) -> str | None:
    """The legend has two keys, and the second is for the true values if there are any."""
    if "truth" in result.tables:
        return None
    name = capital(words.prediction_name(style.labels, result))
    return once(ax, style.labels.say("intervals.legend_predicted") if result.targets[0].alpha is None else name)


def _line_notes(style: Style, result: Intervals) -> list[str]:
    """Names the prediction where the legend does not. A small Axes does so only if it is not the obvious one."""
    target = result.targets[0]
    is_obvious = target.alpha is None and (target.is_on_y_scale or result.is_classifier)
    if "truth" not in result.tables or (style.is_small and is_obvious):
        return []
    return [style.labels.say("intervals.note_line", prediction=words.prediction_name(style.labels, result))]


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

    color, label = series_style.color, series_style.label or _prediction_key(ax, style, result)
    ax.plot(band.rank, band.predicted, **{"color": color, "label": label, "zorder": 3} | drawing.line_kws)
    name = words.key(style, words.bounds_name(labels, result))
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

    notes += _line_notes(style, result)
    ax.margins(x=0.02)
    number_axis(ax.xaxis, style, whole=True)
    number_axis(ax.yaxis, style, labels.formatter())
    finish(ax, style, drawing, labels.say("intervals.axis_sorted_rows", count=len(order)), ylabel, notes)


def draw_over(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    """The rows in the order of `over`. Those that share their time with others get a range each."""
    labels, result = style.labels, comparison.first
    over = result.tables["over"].iloc[:, 0]
    places, time, ylabel = axis_numbers(over), time_of(over), words.value_axis(labels, result)
    xlabel = labels.say("intervals.axis_date" if time else "intervals.axis_order")
    xlabel = xlabel if over.name is None else labels.feature(over.name)
    notes = words.caveats(labels, comparison)
    if n_undated := int(over.isna().sum()):
        notes.append(labels.say("intervals.note_undated", count=n_undated, column=xlabel))
    result, places = result.select(rows=over.notna().to_numpy()), places[over.notna()]
    rows = np.argsort(places, kind="stable")[sample_rows(len(places), _MAX_DOTS)]
    if len(rows) < len(places):
        notes.append(labels.say("intervals.note_sample", count=len(rows)))
    x = places[rows]
    predicted, lower, upper = (result.matrix(name)[rows, 0] for name in ("predicted", "lower", "upper"))

    begin(ax, style, Picture("intervals in order of time", y=ylabel, is_alone=True))
    (series_style,) = series_styles(ax, style, drawing, comparison)
    color, name = series_style.color, words.key(style, words.bounds_name(labels, result))
    pitch = axes_size(ax)[0] / len(np.unique(x))
    fill: dict[str, Any] = {"color": color, "alpha": _INTERVAL_ALPHA, "label": name}
    fill["rasterized"] = len(x) > MAX_VECTOR_DOTS
    label = series_style.label or _prediction_key(ax, style, result)
    line: dict[str, Any] = {"color": color, "label": label, "zorder": 2.1}
    if len(x) > 1 and (np.diff(x) > 0).all():
        ax.fill_between(x, lower, upper, linewidth=0, **fill)
        line |= {"linewidth": np.clip(pitch / 2, 0.5, 1) * style.line_width}
    else:
        width = float(np.clip(0.7 * pitch, 0.5, 1.5 * style.marker_size))
        ax.vlines(x, lower, upper, linewidth=width, capstyle="butt", **fill)
        line |= {"linestyle": "none", "marker": "_", "markersize": max(width, 2), "rasterized": fill["rasterized"]}
    ax.plot(x, predicted, **line | drawing.line_kws)
    if "truth" in result.tables:
        _draw_true_values(ax, style, drawing, result, rows, x, result.matrix("true")[rows, 0])

    ax.margins(x=0.02)
    Span.of(over.name, x, x[:0], has_missing=False, time=time).put_on(ax.xaxis, style)
    number_axis(ax.yaxis, style, labels.formatter(targets=result.targets))
    finish(ax, style, drawing, xlabel, ylabel, notes + _line_notes(style, result))


def fill_band(ax: Axes, style: Style, x: np.ndarray, band: Band, color: Any, label: str | None) -> list[Line2D]:
    """Returns the edges, which lie over the dots and show a band that is thinner than a line."""
    ax.fill_between(x, band.lower, band.upper, facecolor=color, alpha=_INTERVAL_ALPHA, linewidth=0, label=label)
    edges = np.column_stack([band.lower, band.upper])
    return ax.plot(x, edges, color=color, linewidth=0.75 * style.line_width, linestyle="-", zorder=2.8)


def _draw_true_values(
    ax: Axes, style: Style, drawing: Drawing, result: Intervals, rows: np.ndarray, x: np.ndarray, y: np.ndarray
) -> list[PathCollection]:
    """Of those rows, dots for the ones inside their bounds and crosses for the others. They shrink where they crowd."""
    labels = style.labels
    if (covered := result.covered) is None:  # a class's outcome is neither inside nor outside
        keywords = _dot_keywords(style, True, float(np.prod(axes_size(ax))) / len(rows))
        label = once(ax, labels.say("intervals.legend_outcome"))
        return [ax.scatter(x, y, **drawing.scatter_keywords(**keywords, label=label))]
    label = labels.say("intervals.legend_outside", share=labels.numbers.percent(1 - covered.mean()))
    if covered.all():
        label = labels.say("intervals.legend_inside")
    elif result.is_self_calibrated:  # the share is then set by the level
        label = labels.say("intervals.legend_outside_unchecked")
    # The legend shows a mark of full size, as the smallest cannot be told apart one by one.
    keywords = _dot_keywords(style, bool(covered.all()), _ROOM_FOR_A_DOT)
    ax.scatter([], [], **drawing.scatter_keywords(**keywords, label=once(ax, words.key(style, label))))
    marks = []
    for is_inside in (True, False):
        own = covered[:, 0] == is_inside
        n_marks = len(rows) if is_inside else len(rows) / 2  # the misses lie apart from the rest, so they stay larger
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
    return {"marker": "X", "s": (0.9 * size) ** 2, "linewidth": outline, "zorder": 2.7, **colors}
