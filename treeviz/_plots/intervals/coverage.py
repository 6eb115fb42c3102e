"""How often bounds or class sets held, by group, class or fifth of the predictions, for one result or several."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_bars, draw_dots, draw_guides, write_column
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import RowValues, next_styles, remove_lines, series_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz._text.labels import Labels
from treeviz._text.series import group_names, legend_title, series_names
from treeviz.results.binned import wilson
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals, bin_edges, by_prediction, number_groups, overall_share

_MAX_GROUPS = 12
MIN_ROWS = 5  # the share among fewer could be almost anything
DASHED = (0, (4, 2))  # the line that the shares should lie on


@dataclass
class CoverageHistory:
    """What a later call needs in order to add its series to the same rows, under a label that is still true."""

    measure: str  # what divides the rows
    edges: np.ndarray
    series_of: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by the bounds' name and method
    levels: set[float] = field(default_factory=set)


def draw_coverage(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels = style.labels
    groups = [table for result in comparison.results if (table := by_group(result)) is not None]
    shown_groups, other_groups = None, pd.Index([])
    if len(groups) == len(comparison.results):
        shown_groups, other_groups = largest_groups(groups, _MAX_GROUPS)
        column = shown_groups.name
        divided_by = f"by={column!r}"
        ylabel = labels.say("intervals.axis_group") if column is None else labels.feature(column)
    elif comparison.first.method == "sets":
        divided_by, ylabel = "the true class", labels.say("intervals.axis_true_class")
    else:
        targets = [words.as_plain_value(result.targets[0]) for result in comparison.results]
        divided_by, ylabel = "the prediction", labels.axis_label(targets)
    history = _history(ax, divided_by, comparison)
    names, table_of = _parts(style, comparison.first, shown_groups, history.edges)
    series, notes = shares_of(labels, comparison, table_of)
    begin(ax, style, Picture("coverage", y=divided_by))
    history_of(ax).coverage = history

    rows = [Row(name) for name in names]
    # Where y calibrated the bounds, the share among all rows is the level by construction.
    if not rows or not all(result.is_self_calibrated for result in comparison.results):
        rows.append(Row(labels.say("intervals.row_all"), bold=True))
    y = place_rows(ax, style, rows)
    if comparison.first.method == "sets":  # they are of no one class, whose colour they could take
        styles = next_styles(ax, style, drawing, comparison.keys, series_names(comparison, labels))
    else:
        styles = series_styles(ax, style, drawing, comparison)
    for series_style, folds in zip(styles, comparison.series.values(), strict=True):
        for result in folds:
            bounds = words.bounds_name(labels, result), words.method_name(labels, result)
            history.series_of.setdefault(bounds, []).append(series_style.label or "")
    if styles[0].label is None:
        styles = [replace(styles[0], label=once(ax, labels.say("intervals.legend_observed")))]
    dots = []
    for table, series_style in zip(series, styles, strict=True):
        share, low, high = table[["observed", "lower", "upper"]].to_numpy()[: len(rows)].T
        dots.append(RowValues(share, series_style, low, high))
    if not ax.has_data():
        draw_guides(ax, style, y[1:] - 0.5)  # between the rows, so that dodged series are seen to belong to one
    draw_dots(ax, style, y, dots, drawing.line_kws)
    write_column(ax, style, y, words.percents(labels, dots[0].values), bold=[len(y) - 1] if rows[-1].bold else [])

    _draw_levels(ax, style, comparison, history)
    percent_axis(ax.xaxis, style, within=(0, 1))
    measure, method_notes = labels.say("intervals.axis_coverage_mixed"), []
    for (name, method), names in history.series_of.items():
        if len(history.series_of) == 1:
            measure = labels.say("intervals.axis_coverage", bounds=name)
        elif listed := labels.listing(dict.fromkeys(filter(None, names))):  # bounds that differ are named in notes
            named = name if len(history.levels) > 1 else method  # a level that all share is in the legend already
            method_notes.append(labels.say("intervals.note_bounds", series=listed, bounds=named))
    xlabel = words.with_error_bars(labels, comparison, measure)
    notes = words.caveats(labels, comparison) + notes + words.groups_left_out(labels, other_groups)
    finish(ax, style, drawing, xlabel, ylabel, notes, legend_title(comparison, labels), shared_notes=method_notes)


def _parts(
    style: Style, first: Intervals, groups: pd.Index | None, edges: np.ndarray
) -> tuple[list[str], Callable[[Intervals], pd.DataFrame]]:
    """The names of the picture's rows from the top, and how to get a result's table for them and for all rows."""
    labels = style.labels
    if groups is not None:
        names = group_names(list(groups), groups.name, labels)
        return names, lambda result: _with_total(by_group(result), group_keys(groups))
    if first.method == "sets":
        keys = [target.key for target in first.targets]
        return [*map(labels.target, first.targets)], lambda result: _with_total(result.tables["sets_by_class"], keys)
    names = _bin_names(labels, edges, style.is_small)[::-1]  # the highest predictions are at the top, as on any y axis
    return names, lambda result: _with_total(in_bins(result, edges), range(len(names))[::-1])


def _with_total(table: pd.DataFrame, keys: Sequence[Hashable]) -> pd.DataFrame:
    """The table's lines for those keys, and then one for all its rows."""
    share, n_rows = overall_share(table), table["count"].sum()
    columns = ["count", "observed", "lower", "upper"]
    line_of = dict(zip(group_keys(table.index), table[columns].to_numpy(float), strict=True))
    lines = [line_of.get(key, [0, np.nan, np.nan, np.nan]) for key in keys]
    return pd.DataFrame(np.array([*lines, [n_rows, share, *wilson(np.array(share), n_rows)]]), columns=columns)


def _history(ax: Axes, measure: str, comparison: Comparison[Intervals]) -> CoverageHistory:
    """The first call into an Axes, or into one that shares its rows, fixes the bins."""
    for other in [ax, *ax.get_shared_y_axes().get_siblings(ax)]:
        earlier: CoverageHistory | None = history_of(other).coverage
        if earlier is not None and earlier.measure == measure:
            return earlier if other is ax else CoverageHistory(measure, earlier.edges)
    return CoverageHistory(measure, shared_edges(comparison.results))


def _bin_names(labels: Labels, edges: np.ndarray, compact: bool) -> list[str]:
    """From the lowest bin to the highest. A single bin needs no row beside that of all rows."""
    if not len(edges):
        return []
    for digits in range(3, 18):
        rounded = [float(f"{edge:.{digits}g}") for edge in edges]
        if len(set(rounded)) == len(edges):
            break
    formatter = labels.formatter()
    texts = [formatter(edge) if formatter else labels.numbers.number(edge, digits) for edge in rounded]
    if compact and formatter is None:
        texts = labels.numbers.ticks(rounded, compact=True)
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


def draw_sets(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels, result = style.labels, comparison.first
    table, has_y = result.tables["sets_by_class"], result.coverage is not None
    xlabel = labels.say("intervals.axis_set_size", bounds=words.bounds_name(labels, result))
    ylabel = labels.say("intervals.axis_true_class" if has_y else "intervals.axis_predicted_class")
    begin(ax, style, Picture("class sets", y="the true class" if has_y else "the likeliest class"))
    (series_style,) = next_styles(ax, style, drawing, comparison.keys, series_names(comparison, labels))
    rows = [Row(labels.target(target)) for target in result.targets]
    y = place_rows(ax, style, [*rows, Row(labels.say("intervals.row_all"), bold=True)])
    sizes = np.append(table["size"], result.matrix("in_set").sum(axis=1).mean())
    draw_bars(ax, style, y, [RowValues(sizes, series_style)])

    notes = words.caveats(labels, comparison)
    if has_y and not result.is_self_calibrated:
        shares = np.append(table["observed"], overall_share(table))
        write_column(ax, style, y, words.percents(labels, shares), bold=[len(y) - 1])
        notes.insert(0, labels.say("intervals.note_set_coverage"))
    ax.update_datalim([(min(len(rows), 2), 0)], updatey=False)
    number_axis(ax.xaxis, style)
    finish(ax, style, drawing, xlabel, ylabel, notes)


def shared_edges(results: Sequence[Intervals]) -> np.ndarray:
    table = results[0].tables.get("reliability", results[0].tables.get("coverage_by_prediction"))
    return bin_edges(results) if table is None or len(results) > 1 else table["up_to"].to_numpy()[:-1]


def in_bins(result: Intervals, edges: np.ndarray) -> pd.DataFrame:
    """The result's own table if it has these edges, or else one that is made anew from its rows."""
    table = result.tables.get("reliability", result.tables.get("coverage_by_prediction"))
    if table is None or not np.array_equal(table["up_to"].to_numpy()[:-1], edges):
        table = by_prediction(result, edges)
    if table is None:
        raise ValueError(
            "to share bins with others, a result needs its true values, which save(data=False) leaves out; "
            "draw it in an Axes of its own, or save it with its data"
        )
    return table


def by_group(result: Intervals) -> pd.DataFrame | None:
    """The result's table by the groups of `by`. None without them."""
    return result.tables.get("sets_by_group" if result.method == "sets" else "coverage_by_group")


def largest_groups(tables: Sequence[pd.DataFrame], n_groups: int) -> tuple[pd.Index, pd.Index]:
    """That many of the tables' groups, in their own order, and the others by size."""
    counts = pd.concat([table["count"] for table in tables])
    numbers, groups = number_groups(pd.Series(counts.index, dtype=counts.index.dtype, name=tables[0].index.name))
    by_size = np.argsort(-np.bincount(numbers, counts), kind="stable")
    return groups[np.sort(by_size[:n_groups])], groups[by_size[n_groups:]]


def group_keys(groups: pd.Index) -> list[Hashable]:
    """With None for the missing values, which unlike NaN can be looked up."""
    return [None if is_missing else key for key, is_missing in zip(groups, groups.isna(), strict=True)]


def shares_of(
    labels: Labels, comparison: Comparison[Intervals], table_of: Callable[[Intervals], pd.DataFrame]
) -> tuple[list[pd.DataFrame], list[str]]:
    """A binned table for each series, and a note if some of its shares are left out."""
    series = []
    for folds in comparison.map(table_of).series.values():
        bins = pd.concat(folds).groupby(level=0)
        # Folds get their mean and range. A single one keeps its Wilson interval.
        ends = {"lower": bins["observed"].min(), "upper": bins["observed"].max()}
        series.append(folds[0] if len(folds) == 1 else bins.mean().assign(count=bins["count"].sum(), **ends))
    # Bins are cut from the pooled rows, so one series may have next to none in some.
    is_sparse = [(table["count"] > 0) & (table["count"] < min(MIN_ROWS, table["count"].max())) for table in series]
    if len(series) == 1 or not np.any(is_sparse):
        return series, []
    series = [table.mask(bins, axis=0) for table, bins in zip(series, is_sparse, strict=True)]
    return series, [labels.say("intervals.note_sparse_bins", count=MIN_ROWS)]
