"""The effect of a numeric feature, as curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color
from matplotlib.patheffects import withStroke

from treeviz._data.times import axis_numbers
from treeviz._plots.charts.axis_range import Span, mark_missing, widened, without_outliers
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.curves import PALE, RUG_HEIGHT, draw_curves, draw_rug
from treeviz._plots.charts.frame import begin, finish
from treeviz._plots.charts.series import add_key
from treeviz._plots.dependence.observed import clear_of_missing, draw_actual, draw_backdrop, pool_rows, span_of
from treeviz._plots.dependence.series import (
    Series,
    View,
    add_shared_keys,
    draw_own_row,
    individual_color,
    make_series,
    neutral_level,
    value_axis,
)
from treeviz._plots.dependence.words import axis_label, one_way_picture
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.dependence import PartialDependence
from treeviz.results.smoothing import loess

_MAX_VECTOR_POINTS = 10_000


def draw_numeric(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[PartialDependence], view: View, notes: list[str]
) -> None:
    labels, results, first = style.labels, comparison.results, comparison.first
    begin(ax, style, one_way_picture(first))
    series = make_series(ax, style, drawing, comparison, view)
    values, weights, n_rows = pool_rows(comparison)
    has_rug = view.rug in (True, None) and len(values) > 0
    points = np.concatenate([each.grid.numbers for each in series])
    has_missing = any(each.grid.has_missing for each in series)
    is_binned = "bin_end" in first.tables["average"]  # Every bin holds many rows, so none is an outlier.
    span = span_of(first, 0, points, values[:0] if is_binned else values, has_missing)
    span = span.put_on(ax.xaxis, style)
    notes = list(notes)
    if any((each.curve.pale_stretches & span.holds(each.curve.x)).any() for each in series):
        notes.append(labels.say("dependence.note_pale"))

    _keep_earlier_curves_in_view(ax, span)
    # Each layer gives the heights that should be in view, so the view is known only after drawing.
    earlier_limits = ax.dataLim.frozen()
    if _shade_flat_ends(ax, style, span, results):
        notes.insert(0, labels.say("dependence.note_flat"))
    heights = [_draw_series(ax, style, drawing, span, each, view, len(series)) for each in series]
    notes += add_shared_keys(ax, style, drawing, series, view)
    if view.smooth:
        add_key(ax, labels.say("dependence.legend_smooth"), color=style.text_color, linewidth=0.7 * style.line_width)
    if first.method == "marginal":
        of_y, notes_on_y = draw_actual(ax, style, span, series, view.has_keys_for_y)
    else:
        of_y, notes_on_y = draw_backdrop(ax, style, drawing, span, series)
    heights.append(of_y)
    notes += span.notes(labels, values, n_rows) + notes_on_y
    level = neutral_level(first)
    if level is not None:
        reference_line(ax, style, y=level)
        heights.append(np.array([level]))
    if has_rug:
        draw_rug(ax, style, span, clear_of_missing(span, values), weights)
        if first.is_per_exposure:
            notes.append(labels.say("dependence.note_strip_exposure"))
        elif "totals" in first.tables and first.tables["totals"]["is_weighted"].any():
            notes.append(labels.say("dependence.note_strip_weight"))

    in_view = np.concatenate(heights)
    low, high = widened(float(np.nanmin(in_view)), float(np.nanmax(in_view)))
    value_axis(ax.yaxis, style, first, low)
    if has_rug:  # The view leaves the strip its room.
        is_log = ax.get_yscale() == "log" and low > 0
        low = low * (low / high) ** RUG_HEIGHT if is_log else low - RUG_HEIGHT * (high - low)
    ax.dataLim.set_points(earlier_limits.get_points())
    ax.update_datalim(np.column_stack([span.ends, (low, high)]))
    ax.autoscale_view()
    ylabel = axis_label(results, labels, view.has_keys_for_y)
    finish(ax, style, drawing, labels.feature(span.name), ylabel, notes, legend_title(comparison, labels))


def _shade_flat_ends(ax: Axes, style: Style, span: Span, results: list[PartialDependence]) -> bool:
    """Shades where every model is flat for lack of splits. Returns whether any of that is in view."""
    is_shaded = False
    for column, outermost, end in (("flat_until", min, span.low), ("flat_from", max, span.high)):
        tables = [result.tables["features"] for result in results]
        if all(column in table for table in tables):
            start = outermost(axis_numbers(table[column])[0] for table in tables)
            if span.low < start < span.high:
                ax.axvspan(start, end, facecolor=style.grey, alpha=0.2, linewidth=0, zorder=0.8)
                is_shaded = True
    return is_shaded


def _keep_earlier_curves_in_view(ax: Axes, span: Span) -> None:
    """A wider span shows more of the curves in this Axes, and in those that share its x axis."""
    for other in ax.get_shared_x_axes().get_siblings(ax):
        for line in other.lines:
            x, y = np.asarray(line.get_xydata()).T
            is_curve = line.get_transform() == other.transData and len(x) > 1 and x[0] < x[-1]
            if is_curve:
                other.update_datalim([(span.low, height) for height in _heights_in_view(span, x, y)], updatex=False)
                other.autoscale_view(scalex=False)


def _heights_in_view(span: Span, x: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A curve's values within the span, and where it leaves the span."""
    at_ends = np.interp([span.low, span.high], x, values) if len(x) else []
    return np.concatenate([values[span.holds(x)], at_ends])


def _draw_series(
    ax: Axes, style: Style, drawing: Drawing, span: Span, series: Series, view: View, n_series: int
) -> np.ndarray:
    """Returns the heights that should be in view."""
    curve = series.curve
    if view.band:
        curve = curve.with_band(np.array([series.at_vertices("lower"), series.at_vertices("upper")]))
    heights = [_heights_in_view(span, curve.x, each) for each in (curve.y, curve.low, curve.high) if each is not None]
    if curve.missing is not None:
        heights.append(np.array([curve.missing, *(curve.missing_range or ())]))

    line_kws = dict(drawing.line_kws)
    if series.result.method == "marginal":  # a bin between two empty ones has no line
        line_kws.setdefault("marker", series.style.marker)
    if view.shows_individuals:
        color = individual_color(style, drawing, series, n_series, view)
        heights.append(_draw_individuals(ax, style, span, series, color, is_named=not view.shows_average))
        width = line_kws.setdefault("linewidth", 1.5 * style.line_width)
        # An outline lifts the mean off the curves.
        line_kws.setdefault("path_effects", [withStroke(linewidth=2 * width, foreground=style.axes_color)])
    if view.shows_average:
        draw_curves(ax, style, [curve], span, line_kws)
    if series.own_row is not None:
        (own,), predicted = axis_numbers(series.own_row[0]), series.own_row[1]
        marks = draw_own_row(ax, style, [span.missing_at if np.isnan(own) else own], [predicted], series.style.color)
        mark_missing(*marks if np.isnan(own) else ())
        heights.append(np.array([predicted]))
    points, average = series.grid.numbers, series.average[0]
    if view.smooth and len(known := np.flatnonzero(~np.isnan(average[: len(points)]))):
        weights = series.result.tables["average"]["weight"].to_numpy()[known]
        min_weight = 1e-3 * weights.mean() if weights.any() else 1.0  # A point with no rows still pulls a little.
        smoothed = loess(points[known], average[known, None], np.maximum(weights, min_weight))
        color = style.text_color if n_series == 1 else colors.mix(series.style.color, style.text_color, 0.4)
        ax.plot(*smoothed, "-", color=color, linewidth=0.7 * style.line_width, zorder=4)
    return np.concatenate(heights)


def _draw_individuals(ax: Axes, style: Style, span: Span, series: Series, color: Any, is_named: bool) -> np.ndarray:
    """Returns the heights that should be in view."""
    mean = series.curve
    x = mean.x
    curves, at_missing = np.hsplit(series.individuals(series.at_vertices("cell")), [len(x)])
    alpha = float(np.clip((3.5 if same_color(color, style.grey) else 2.5) / np.sqrt(len(curves)), 0.08, 0.7))
    for where, strength in ((mean.solid_stretches, 1), (mean.pale_stretches, PALE)):
        if where.any():
            lines = LineCollection(
                [_corners(x, np.where(where, curve, np.nan), is_steps=mean.is_point is not None) for curve in curves],
                color=color,
                alpha=strength * alpha,
                linewidth=style.line_width / 3,
                linestyle=series.style.linestyle if is_named else "-",
                rasterized=curves.size > _MAX_VECTOR_POINTS,
                zorder=2,
            )
            ax.add_collection(lines, autolim=False)
    if is_named and series.style.label is not None:  # the lines are too faint for a legend
        add_key(ax, series.style.label, color=color, linestyle=series.style.linestyle)

    dashes: dict[str, Any] = {"color": color, "alpha": alpha, "marker": "_", "linestyle": "none"}
    heights = curves[:, span.holds(x)].ravel()
    if len(x) == 1:
        ax.plot(np.repeat(x, len(curves)), curves[:, 0], **dashes)
    if series.grid.has_missing:
        mark_missing(*ax.plot(np.full(len(at_missing), span.missing_at), at_missing[:, 0], **dashes))
        heights = np.append(heights, at_missing)
    return np.clip(heights, *without_outliers(heights))


def _corners(x: np.ndarray, y: np.ndarray, is_steps: bool) -> np.ndarray:
    if not is_steps:
        return np.column_stack([x, y])
    # One row's curve is level over most of the thresholds.
    is_kept = np.r_[True, (y[1:-1] != y[:-2]) | np.isnan(y[2:]), True]
    return np.column_stack([x[is_kept].repeat(2)[1:], y[is_kept].repeat(2)[:-1]])
