"""A classifier's bounds and its observed shares, each against the model's own probability."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.axis_range import limited_view, widened
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.series import remove_lines, series_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.intervals.bounds import band_of, fill_band
from treeviz._plots.intervals.coverage import (
    DASHED,
    MIN_ROWS,
    by_group,
    group_keys,
    in_bins,
    largest_groups,
    shared_edges,
    shares_of,
)
from treeviz._plots.performance.curves import calibration_picture, draw_shares
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import percent_axis
from treeviz._text.labels import Labels
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals, number_groups

_MIN_OBSERVED = 25  # rows; the shares among fewer would only distract
_MAX_GROUPS = 6
# A reliability diagram has no bounds, so what matters of their calibration is only whether the model saw the rows.
_NOTES_WITHOUT_BOUNDS = {
    "intervals.note_out_of_bag": "intervals.note_training_rows",
    "intervals.note_self_calibrated": "",
    "intervals.note_pooled": "",
    "intervals.note_beyond": "",
}


def draw_certainty(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    """Where the bounds lie off the diagonal, the model's probability is too high or too low."""
    labels, result = style.labels, comparison.first
    if result.groups is None and by_group(result) is not None:
        raise ValueError("each group has its own band, but save(data=False) leaves out the groups; save the data too")
    comparison, group_notes = _by_own_groups(labels, comparison)
    measure = labels.measure(result.targets)
    begin(ax, style, Picture("bounds on a probability", x=measure, is_alone=True))
    notes, name = words.caveats(labels, comparison) + group_notes, words.bounds_name(labels, result)
    diagonal = labels.say("intervals.legend_own_probability")
    # A legend's title is about the groups, and a small Axes has no corner for one, so a note then names the band.
    has_keys = not (comparison.is_grouped or style.is_small)

    bands = [band_of(each) for each in comparison.results]
    for band, series_style in zip(bands, series_styles(ax, style, drawing, comparison), strict=True):
        color = series_style.color
        edges = fill_band(ax, style, band.predicted, band, color, name if has_keys else None)
        for edge in edges:
            edge.set_linestyle(series_style.linestyle)
        if series_style.label is not None:
            edges[0].set_label(series_style.label)
        if band.predicted[0] == band.predicted[-1]:  # a band of no length would not show
            ax.vlines(band.predicted[0], band.lower[0], band.upper[0], color=color, linewidth=3 * style.line_width)
    if any(band.is_smoothed for band in bands):
        notes.append(labels.say("intervals.note_smoothed"))
    predicted = np.concatenate([band.predicted for band in bands])
    has_shares = "reliability" in result.tables and not result.is_self_calibrated and len(predicted) >= _MIN_OBSERVED
    _draw_diagonal(ax, style, predicted, diagonal if has_keys and not has_shares else None, drawing.line_kws)
    if not has_keys:
        notes.append(labels.say("intervals.note_band", bounds=name))
    if has_shares and not comparison.is_grouped:
        shares = result.tables["reliability"]
        label = labels.say("intervals.legend_observed")
        size = (0.7 * style.marker_size) ** 2
        keywords = drawing.scatter_keywords(s=size, color=style.text_color, linewidth=0, label=label, zorder=3)
        ax.scatter(shares["predicted"], shares["observed"], **keywords)
        _draw_error_bars(ax, style, shares, style.text_color)

    ylabel = labels.axis_label(result.targets)
    if result.method == "observed":
        ylabel = labels.say("intervals.axis_observed_share", subject=labels.subject(result.targets))
    elif result.method != "trees":
        ylabel = labels.say("intervals.axis_calibrated", measure=measure)
    _use_percents(ax, style)
    xlabel = labels.say("intervals.axis_own_probability", measure=measure)
    finish(ax, style, drawing, xlabel, ylabel, notes, legend_title(comparison, labels))


def draw_reliability(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    """How often the class occurred, in bins of its predicted probability."""
    labels, targets = style.labels, comparison.first.targets
    comparison, group_notes = _by_own_groups(labels, comparison)
    tables, notes = shares_of(labels, comparison, partial(in_bins, edges=shared_edges(comparison.results)))
    notes = words.caveats(labels, comparison, _NOTES_WITHOUT_BOUNDS) + notes + group_notes
    begin(ax, style, calibration_picture(targets))
    series = list(zip(tables, series_styles(ax, style, drawing, comparison), strict=True))
    ylabel = words.with_error_bars(labels, comparison, labels.say("performance.axis_observed_share"))
    draw_shares(ax, style, drawing, series, targets, ylabel, notes, legend_title(comparison, labels))


def _by_own_groups(labels: Labels, comparison: Comparison[Intervals]) -> tuple[Comparison[Intervals], list[str]]:
    """Where `by` has groups and there are no other series: one for each of the largest, and a note on the rest."""
    result = comparison.first
    if result.groups is None or not comparison.is_single:
        return comparison, []
    table = result.tables["coverage_by_group"]
    shown, others = largest_groups([table], int(np.clip((table["count"] >= MIN_ROWS).sum(), 1, _MAX_GROUPS)))
    numbers, groups = number_groups(result.groups)
    keys = group_keys(groups)
    series = {key: [result.select(rows=numbers == keys.index(key))] for key in group_keys(shown)}
    return Comparison(series, is_grouped=True, hue_name=groups.name), words.groups_left_out(labels, others)


def _draw_diagonal(ax: Axes, style: Style, predicted: np.ndarray, name: str | None, line_kws: dict[str, Any]) -> None:
    """It runs from 0 to 1, but keeps only the range of the predictions in view."""
    low, high = widened(predicted.min(), predicted.max())
    keywords: dict[str, Any] = {"color": style.muted, "linewidth": 0.7 * style.line_width, "linestyle": DASHED}
    keywords |= {"marker": "", "label": name, "zorder": 1.5}
    remove_lines(ax.lines, name)
    ends = [min(low, 0), max(high, 1)]
    with limited_view(ax, x=(low, high), y=(low, high)):
        ax.plot(ends, ends, **keywords | line_kws)


def _draw_error_bars(ax: Axes, style: Style, table: pd.DataFrame, color: Any) -> None:
    width = 0.6 * style.line_width
    ax.vlines(*table[["predicted", "lower", "upper"]].to_numpy().T, color=color, linewidth=width, zorder=2.9)


def _use_percents(ax: Axes, style: Style) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        percent_axis(axis, style, within=(0, 1))
