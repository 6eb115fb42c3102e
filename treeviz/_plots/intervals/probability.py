"""A classifier's bounds and its observed shares, each against the model's own probability."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.axis_range import limited_view, widened
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.markers import remove_lines
from treeviz._plots.charts.series import series_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.intervals.band import fill_band
from treeviz._plots.intervals.marks import DASHED
from treeviz._plots.intervals.series import by_own_groups, shares_of
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import percent_axis
from treeviz.compute import Intervals
from treeviz.compute._intervals.band import band_of
from treeviz.compute._intervals.coverage import Shares, bin_edges, reliability

_MIN_OBSERVED = 25  # rows; the shares among fewer would only distract


def draw_certainty(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    """Where the bounds lie off the diagonal, the model's probability is too high or too low."""
    labels, result = style.labels, comparison.first
    comparison, group_notes = by_own_groups(labels, comparison)
    measure = labels.measure(result._targets)
    begin(ax, style, Picture("bounds on a probability", x=measure, is_alone=True))
    notes, name = words.caveats(labels, comparison) + group_notes, words.bounds_name(labels, result)
    diagonal = labels.say("intervals.legend_own_probability")

    bands = [band_of(each) for each in comparison.results]
    for band, series_style in zip(bands, series_styles(ax, style, drawing, comparison), strict=True):
        color = series_style.color
        edges = fill_band(ax, style, band.predicted, band, color, None if comparison.is_grouped else name)
        for edge in edges:
            edge.set_linestyle(series_style.linestyle)
        if series_style.label is not None:
            edges[0].set_label(series_style.label)
        if band.predicted[0] == band.predicted[-1]:  # a band of no length would not show
            ax.vlines(band.predicted[0], band.lower[0], band.upper[0], color=color, linewidth=3 * style.line_width)
    if any(band.is_smoothed for band in bands):
        notes.append(labels.say("intervals.note_smoothed"))
    predicted = np.concatenate([band.predicted for band in bands])
    # A legend's title is about the groups, so the bounds are then named in the note.
    _draw_diagonal(ax, style, predicted, None if comparison.is_grouped else diagonal, drawing.line_kws)
    if comparison.is_grouped:
        notes.insert(0, f"{name}.")
    elif result._true is not None and not result._is_self_calibrated and len(predicted) >= _MIN_OBSERVED:
        shares = reliability(result, bin_edges([result]))
        label = labels.say("intervals.legend_observed_share")
        size = (0.7 * style.marker_size) ** 2
        keywords = drawing.scatter_keywords(s=size, color=style.text_color, linewidth=0, label=label, zorder=3)
        ax.scatter(shares.predicted, shares.share, **keywords)
        _draw_error_bars(ax, style, shares, style.text_color)

    ylabel = labels.axis_label(result._targets)
    if result.method == "observed":
        ylabel = labels.say("intervals.axis_observed_share", subject=labels.subject(result._targets))
    elif result._is_calibrated:
        ylabel = labels.say("intervals.axis_calibrated", measure=measure)
    _use_percents(ax, style)
    xlabel = labels.say("intervals.axis_own_probability", measure=measure)
    finish(ax, style, drawing, xlabel, ylabel, notes, comparison.title(labels))


def draw_reliability(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    """How often the class occurred, in bins of its predicted probability."""
    labels, targets = style.labels, comparison.first._targets
    comparison, group_notes = by_own_groups(labels, comparison)
    measure = labels.measure(targets)
    series, notes = shares_of(labels, comparison, partial(reliability, edges=bin_edges(comparison.results)))
    # The bounds are not drawn, so what matters of their calibration is only whether the model saw the rows.
    unbounded = partial(replace, _is_self_calibrated=False, _pooled_groups=(), _feature_beyond=None)
    notes = words.caveats(labels, comparison.map(unbounded)) + notes
    begin(ax, style, Picture("reliability", x=words.target_in_english(comparison.first)))
    styles = series_styles(ax, style, drawing, comparison)

    for shares, series_style in zip(series, styles, strict=True):
        keywords: dict[str, Any] = {
            "color": series_style.color,
            "linestyle": series_style.linestyle,
            "marker": series_style.marker,
            "markersize": 0.8 * style.marker_size,
            "label": series_style.label or once(ax, labels.say("intervals.legend_observed")),
            "zorder": 3,
        }
        keywords |= drawing.line_kws
        known = ~np.isnan(shares.share)
        ax.plot(shares.predicted[known], shares.share[known], **keywords)
        _draw_error_bars(ax, style, shares, keywords["color"])
    predicted = np.concatenate([result._predicted[:, 0] for result in comparison.results])
    # A legend's title is about the groups, and the diagonal is none of them.
    name = None if comparison.is_grouped else labels.say("intervals.legend_perfect")
    _draw_diagonal(ax, style, predicted, name, {})

    observed = labels.say("intervals.axis_observed_share", subject=labels.subject(targets))
    _use_percents(ax, style)
    finish(
        ax,
        style,
        drawing,
        xlabel=labels.say("intervals.axis_own_probability", measure=measure),
        ylabel=words.with_error_bars(labels, comparison, observed),
        notes=notes + group_notes,
        legend_title=comparison.title(labels),
    )


def _draw_diagonal(ax: Axes, style: Style, predicted: np.ndarray, name: str | None, line_kws: dict[str, Any]) -> None:
    """It runs from 0 to 1, but keeps only the range of the predictions in view."""
    low, high = widened(predicted.min(), predicted.max())
    keywords: dict[str, Any] = {"color": style.muted, "linewidth": 0.7 * style.line_width, "linestyle": DASHED}
    keywords |= {"marker": "", "label": name, "zorder": 1.5}
    remove_lines(ax.lines, name)
    ends = [min(low, 0), max(high, 1)]
    with limited_view(ax, x=(low, high), y=(low, high)):
        ax.plot(ends, ends, **keywords | line_kws)


def _draw_error_bars(ax: Axes, style: Style, shares: Shares, color: Any) -> None:
    known = ~np.isnan(shares.share)
    width = 0.6 * style.line_width
    ax.vlines(shares.predicted[known], shares.low[known], shares.high[known], color=color, linewidth=width, zorder=2.9)


def _use_percents(ax: Axes, style: Style) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        percent_axis(axis, style, within=(0, 1))
