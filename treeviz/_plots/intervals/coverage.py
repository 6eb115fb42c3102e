"""How often bounds or class sets held: in each group, class or fifth of the predictions, and in all rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_dots, draw_guides, write_column
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.markers import remove_lines
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import RowValues, next_styles, series_styles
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
from treeviz.compute._intervals.coverage import (
    Shares,
    bin_edges,
    class_members,
    coverage_among,
    coverage_by_bin,
    group_members,
    largest_groups,
)

_MAX_GROUPS = 12


@dataclass
class CoverageHistory:
    """What a later call needs in order to add its series to the same rows, under a label that is still true."""

    measure: str  # what divides the rows
    edges: np.ndarray
    series_of: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by the bounds' name and method
    levels: set[float] = field(default_factory=set)


def draw_coverage(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels = style.labels
    divided_by, ylabel = _row_axis(labels, comparison.results)
    begin(ax, style, Picture("coverage", y=divided_by))
    history = _history(ax, divided_by, comparison)
    names, order, statistic = _parts(labels, comparison.results, history.edges)
    series, notes = shares_of(labels, comparison, statistic)

    rows, shown = [Row(name) for name in names], order
    # Where y calibrated the bounds, the share among all rows is the level by construction.
    if not rows or not all(result._is_self_calibrated for result in comparison.results):
        rows.append(Row(labels.say("intervals.row_all"), bold=True))
        shown.append(-1)
    y = place_rows(ax, style, rows)
    if comparison.first.method == "sets":  # they are of no one class, whose colour they could take
        styles = next_styles(ax, style, drawing, comparison.keys, comparison.names(labels))
    else:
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
    write_column(ax, style, y, words.percents(labels, dots[0].values), bold=[len(y) - 1] if rows[-1].bold else [])

    _draw_levels(ax, style, comparison, history)
    percent_axis(ax.xaxis, style, within=(0, 1))
    measure, method_notes = _describe(labels, history)
    xlabel = words.with_error_bars(labels, comparison, measure)
    notes = words.caveats(labels, comparison) + notes
    if _has_groups(comparison.results):
        notes += words.groups_left_out(labels, comparison.results, len(names))
    finish(ax, style, drawing, xlabel, ylabel, notes, comparison.title(labels), shared_notes=method_notes)


def _has_groups(results: list[Intervals]) -> bool:
    return all(result._groups is not None for result in results)


def _row_axis(labels: Labels, results: list[Intervals]) -> tuple[str, str]:
    """What divides the rows, in English, and the axis's label."""
    groups = results[0]._groups
    if groups is not None and _has_groups(results):
        label = labels.say("intervals.axis_group") if groups.name is None else labels.feature(groups.name)
        return f"by={groups.name!r}", label
    if results[0].method == "sets":
        return "the true class", labels.say("intervals.axis_true_class")
    return "the prediction", words.prediction_axis(labels, results)


def _parts(
    labels: Labels, results: list[Intervals], edges: np.ndarray
) -> tuple[list[str], list[int], Callable[[Intervals], Shares]]:
    """The names of the picture's rows from the top, their places among the shares, and how to get those."""
    if _has_groups(results):
        keys, _ = largest_groups(results, _MAX_GROUPS)
        names = words.group_names(labels, results[0], keys)
        return names, [*range(len(names))], lambda result: coverage_among(result, group_members(result, keys))
    if results[0].method == "sets":
        names = [labels.target(target) for target in results[0]._targets]
        return names, [*range(len(names))], lambda result: coverage_among(result, class_members(result))
    # The highest predictions are at the top, as on any y axis.
    names = _bin_names(labels, edges)[::-1]
    return names, [*reversed(range(len(names)))], partial(coverage_by_bin, edges=edges)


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
