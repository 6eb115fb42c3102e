"""How often a regressor's bounds held, in each fifth of the predictions and in all rows."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_dots, draw_guides, write_column
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.markers import remove_lines
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import RowValues, series_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.intervals.marks import DASHED
from treeviz._plots.intervals.series import shares_of
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import percent_axis
from treeviz._text.labels import Labels
from treeviz.compute import Intervals
from treeviz.compute._intervals.coverage import bin_edges, coverage_by_bin


@dataclass
class CoverageHistory:
    """What a later call needs in order to add its series to the same rows, under a label that is still true."""

    measure: str  # of the predictions that the bins divide
    edges: np.ndarray
    series_of: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by the bounds' name and method
    levels: set[float] = field(default_factory=set)


def draw_coverage(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels = style.labels
    ylabel = words.prediction_axis(labels, comparison.results)
    begin(ax, style, Picture("coverage", y=ylabel))
    history = _history(ax, ylabel, comparison)
    series, notes = shares_of(labels, comparison, coverage_by_bin, history.edges)

    # The highest predictions are at the top, as on any y axis, and all rows come last.
    n_bins = len(history.edges) + 1
    shown = [*range(n_bins - 1, -1, -1), n_bins] if n_bins > 1 else [n_bins]
    rows = [*map(Row, _bin_names(labels, history.edges)[::-1]), Row(labels.say("intervals.row_all"), bold=True)]
    y = place_rows(ax, style, rows)
    styles = series_styles(ax, style, drawing, comparison)
    for series_style, entry in zip(styles, comparison.entries, strict=True):
        for result in entry.results:
            bounds = words.bounds_name(labels, result), words.method_name(labels, result)
            history.series_of.setdefault(bounds, []).append(series_style.label or "")
    if styles[0].label is None:
        styles = [replace(styles[0], label=once(ax, labels.say("intervals.legend_observed")))]
    dots = [
        RowValues(shares.share[shown], series_style, shares.low[shown], shares.high[shown])
        for shares, series_style in zip(series, styles, strict=True)
    ]
    if not ax.has_data():
        draw_guides(ax, style, y[1:] - 0.5)  # between the rows, so that dodged series are seen to belong to one
    draw_dots(ax, style, y, dots, drawing.line_kws)
    amounts = ["" if np.isnan(share) else labels.numbers.percent(share, trim=False) for share in dots[0].values]
    write_column(ax, style, y, amounts, bold=[len(y) - 1])

    _draw_levels(ax, style, comparison, history)
    percent_axis(ax.xaxis, style, within=(0, 1))
    measure, method_notes = _describe(labels, history)
    xlabel = words.with_error_bars(labels, comparison, measure)
    notes = words.caveats(labels, comparison) + notes
    finish(ax, style, drawing, xlabel, ylabel, notes, comparison.title(labels), shared_notes=method_notes)


def _history(ax: Axes, measure: str, comparison: Comparison[Intervals]) -> CoverageHistory:
    """The first call into an Axes, or into one that shares its rows, fixes the bins."""
    for other in [ax, *ax.get_shared_y_axes().get_siblings(ax)]:
        earlier: CoverageHistory | None = history_of(other).coverage
        if earlier is not None and earlier.measure == measure:
            history = earlier if other is ax else CoverageHistory(measure, earlier.edges)
            break
    else:
        history = CoverageHistory(measure, bin_edges(comparison.results))
    history_of(ax).coverage = history
    return history


def _bin_names(labels: Labels, edges: np.ndarray) -> list[str]:
    """From the lowest bin to the highest. A single bin needs no row beside that of all rows."""
    if not len(edges):
        return []
    for digits in range(3, 18):
        rounded = [float(f"{edge:.{digits}g}") for edge in edges]
        if len(set(rounded)) == len(edges):
            break
    formatter = labels.formatter()
    texts = [formatter(edge) if formatter else labels.numbers.number(edge, digits) for edge in rounded]
    between = [labels.say("intervals.row_between", low=low, high=high) for low, high in pairwise(texts)]
    return [f"≤ {texts[0]}", *between, f"> {texts[-1]}"]


def _draw_levels(ax: Axes, style: Style, comparison: Comparison[Intervals], history: CoverageHistory) -> None:
    """A line at each share that the bounds aim to hold."""
    labels = style.labels
    history.levels |= {result.level for result in comparison.results if result.level is not None}
    for level in sorted(history.levels):
        name = labels.say("intervals.legend_nominal", level=labels.numbers.percent_tick(level))
        # A legend's title is about the groups, and the axis label names the level too.
        label = None if comparison.is_grouped else name
        remove_lines(ax.lines, name)
        ax.axvline(level, color=style.muted, linewidth=0.7 * style.line_width, linestyle=DASHED, label=label)
        ax.update_datalim([(level, 0)], updatey=False)
    ax.update_datalim([(1, 0)], updatey=False)
    ax.autoscale_view(scaley=False)


def _describe(labels: Labels, history: CoverageHistory) -> tuple[str, list[str]]:
    """What the x axis measures. Bounds that differ among the series are named in notes instead."""
    if len(history.series_of) == 1:
        ((name, _),) = history.series_of
        return labels.say("intervals.axis_coverage", bounds=name), []
    notes = []
    for (name, method), series in history.series_of.items():
        if listed := labels.listing(dict.fromkeys(filter(None, series))):
            # A level that all share is in the legend already.
            bounds = name if len(history.levels) > 1 else method
            notes.append(labels.say("intervals.note_bounds", series=listed, bounds=bounds))
    return labels.say("intervals.axis_coverage_mixed"), notes
