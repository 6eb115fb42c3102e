"""The effect of a categorical feature, as sorted dots."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import same_color

from treeviz._data.categories import is_missing
from treeviz._plots.charts.axis_range import limited_view, widened
from treeviz._plots.charts.bars import draw_dots, draw_guides, new_lanes, reference_line, write_column
from treeviz._plots.charts.curves import BAND_ALPHA
from treeviz._plots.charts.frame import begin, finish
from treeviz._plots.charts.rows import Rest, RowChoice, choose_rows, place_rows
from treeviz._plots.charts.series import RowValues, add_key, as_marker_properties
from treeviz._plots.dependence.observed import add_observed_key, bar_look, has_neutral_y, near, observed_marks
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
from treeviz._plots.dependence.words import axis_label, left_out_notes, one_way_picture
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.dependence import NO_POINT, Grid, PartialDependence, variance_shares

_DEFAULT_TOP = 30
_MAX_FULL_LANES = 3  # more dots may overlap in height, as they differ in shape


def categories_of(results: Sequence[PartialDependence]) -> list[Hashable]:
    """The categories of all results: first those that hold most of the effect. None is the missing one."""
    ranks: dict[Hashable, np.ndarray] = {}
    for result in results:
        table = result.tables["average"]
        averages = table["average"].to_numpy().reshape(len(result.targets), -1).T
        weights = table["weight"].to_numpy()[: len(averages)]
        held = variance_shares(averages, weights)
        for name, rank in zip(_names(result.grids[0]), np.column_stack([held, weights]), strict=True):
            ranks[name] = ranks.get(name, 0) - rank
    return sorted(ranks, key=lambda name: tuple(ranks[name]))


def _names(grid: Grid) -> list[Hashable]:
    return [None if is_missing(name) else name for name in grid.index]


def _points_of(grid: Grid, names: Sequence[Hashable]) -> np.ndarray:
    point_of = {name: point for point, name in enumerate(_names(grid))}
    return np.array([point_of.get(name, NO_POINT) for name in names])


def _at(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The values at some points of the last axis, and NaN for a category that the series lacks."""
    return np.where(points == NO_POINT, np.nan, values[..., points])


def draw_categories(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[PartialDependence], view: View, notes: list[str]
) -> None:
    labels, results, first = style.labels, comparison.results, comparison.first
    begin(ax, style, one_way_picture(first))
    series = make_series(ax, style, drawing, comparison, view)
    names = categories_of(results)
    own = [] if series[0].own_row is None else [None if is_missing(v) else v for v in series[0].own_row[0]]
    names.sort(key=lambda name: name not in own)  # the row's own category must not be left out
    choice = _choose(ax, style, drawing, series, names)
    shown = [names[position] for position in choice.shown]
    y = place_rows(ax, style, choice.rows)
    points = [_points_of(each.grid, shown) for each in series]

    # A lone dot lies on its row's line. Dodged dots lie between two.
    draw_guides(ax, style, y if len(series) == 1 else y + 0.5)
    if view.shows_average:
        dots = []
        for each, own_points in zip(series, points, strict=True):
            mean, low, high = _at(each.average, own_points)
            dots.append(RowValues(mean, each.style, low, high) if len(each.folds) > 1 else RowValues(mean, each.style))
        lanes = draw_dots(ax, style, y, dots, as_marker_properties(drawing.scatter_kws) | drawing.line_kws)
    else:
        lanes = new_lanes(ax, style, len(series))
    for lane, each, own_points in zip(lanes, series, points, strict=True):
        is_present = own_points != NO_POINT
        lines = each.result.tables["average"].iloc[own_points[is_present]]
        if view.band:
            lower, upper = lines["lower"].to_numpy(), lines["upper"].to_numpy()
            fill = {"color": each.style.color, "alpha": BAND_ALPHA, "linewidth": 0}
            for bar in ax.barh(y[is_present] + lane.offset, upper - lower, 0.7 * lane.height, lower, **fill):
                bar.sticky_edges.x.clear()  # These bars do not start from a baseline.
                lane.keep(bar)
        if view.shows_individuals:
            curves = each.individuals(lines["cell"].to_numpy())
            color = individual_color(style, drawing, each, len(series), view)
            dashes = {
                "color": color,
                "alpha": 0.4 if same_color(color, style.grey) else 0.2,
                "markeredgewidth": style.line_width / 2,
            }
            lane.keep(*ax.plot(curves.ravel(), np.tile(y[is_present] + lane.offset, len(curves)), "|", **dashes))
        if not view.shows_average and each.style.label is not None:
            add_key(ax, each.style.label, color=each.style.color, marker="|", linestyle="none")
        if each.own_row is not None and own[0] in shown:
            height = y[shown.index(own[0])] + lane.offset
            lane.keep(*draw_own_row(ax, style, [each.own_row[1]], [height], each.style.color))
    notes = notes + add_shared_keys(ax, style, drawing, series, view)
    marks, is_shared = observed_marks(style, series), has_neutral_y(series)
    for each, marker in marks:
        assert each.observed is not None
        own_points, lane = _points_of(each.grid, shown), lanes[series.index(each)]
        is_for_all = is_shared and len(series) > 1  # it belongs to the whole row
        means, heights = _at(each.observed, own_points), y if is_for_all else y + lane.offset
        artists = ax.plot(means, heights, **marker)
        if each.observed_bounds is not None and np.isfinite(bounds := _at(each.observed_bounds, own_points)).any():
            in_view, gaps = near(bounds, means), np.full(len(y), np.nan)
            with limited_view(ax, x=(np.nanmin(in_view), np.nanmax(in_view))):
                ends = np.column_stack([*bounds, gaps]).ravel()
                artists += ax.plot(ends, heights.repeat(3), marker="", **bar_look(style, marker))
            notes.append(labels.say("dependence.note_error_bars"))
        lane.keep(*() if is_for_all else artists)
    if marks and view.has_keys_for_y:
        key = "dependence.legend_actual" if first.method == "marginal" else "dependence.legend_observed_mean"
        add_observed_key(ax, style, labels.say(key), is_shared)
    if len(results) == 1 and first.measure.quantity != "row":
        counts = series[0].result.tables["average"]["count"].iloc[points[0]]
        write_column(ax, style, y, [labels.say("common.rows", count=int(count)) for count in counts])

    level = neutral_level(first)
    if level is not None:
        reference_line(ax, style, x=level)
    low, high = ax.dataLim.intervalx
    if not np.isfinite([low, high]).all():  # every category that is shown is empty
        low = high = level or 0.0
    low, high = widened(low, high)
    ax.update_datalim([(low, 0), (high, 0)], updatey=False)
    value_axis(ax.xaxis, style, first, low)
    ax.autoscale_view(scaley=False)

    n_left_out = len(choice.rest) + max(each.grid.n_left_out for each in series)
    notes = notes + left_out_notes(n_left_out, labels)
    feature = labels.feature(first.grids[0].name)
    xlabel = axis_label(results, labels, view.has_keys_for_y)
    finish(ax, style, drawing, xlabel, feature, notes, legend_title(comparison, labels))


def _choose(ax: Axes, style: Style, drawing: Drawing, series: Sequence[Series], names: list[Hashable]) -> RowChoice:
    """The first categories that fit: in their own order or by falling value, and the missing one last."""
    grid = series[0].grid
    texts = [style.labels.feature_value(grid.name, name, is_category=True) for name in names]
    n_key_rows = 0 if series[0].observed is None else 1
    n_lanes = min(len(series), _MAX_FULL_LANES)
    choice = choose_rows(ax, style, drawing, names, texts, _DEFAULT_TOP, n_lanes, n_key_rows, Rest.DROP)
    if grid.is_ordered:
        ranks = _at(np.arange(len(grid)), _points_of(grid, names))
    else:
        first_target = [each for each in series if each.target == series[0].target]
        averages = pd.DataFrame([_at(each.average[0], _points_of(each.grid, names)) for each in first_target])
        ranks = -averages.mean().to_numpy()
    return choice.sorted_by(np.where([name is None for name in names], np.nan, ranks))
