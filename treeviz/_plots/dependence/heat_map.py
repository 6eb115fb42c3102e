"""The effect of two features, as a heat map."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh

from treeviz._data.categories import is_missing
from treeviz._data.times import axis_numbers
from treeviz._plots.charts.axis_range import Span, limited_view, outlier_notes
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import (
    HeatMap,
    add_color_bar,
    categories_that_fit,
    category_axis,
    draw_heat_map,
    missing_cell_ends,
    veil_cells,
    with_missing_cell,
)
from treeviz._plots.dependence.observed import rows_behind_sample, sampled_numbers, span_of
from treeviz._plots.dependence.series import draw_own_row, value_formatter
from treeviz._plots.dependence.words import left_out_notes, value_label
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range, round_ticks
from treeviz._text.catalogue import short_form
from treeviz.results.dependence import NO_POINT, SAMPLE_COLUMNS, Grid, PartialDependence, midpoints, variance_shares

_MAX_SIGNS = 10  # along each axis
_STRONG_SHARE = 0.25  # of the colour scale's end
_DEFAULT_TOP = 40
_MIN_TILES, _MAX_TILES = 8, 30


@dataclass(frozen=True)
class Side:
    """One axis of the map. Cells follow the grid; tiles are even steps, in which rows are looked for.

    Cells cut at quantiles are large just where rows are few, so they could not show the empty regions.
    """

    points: np.ndarray  # each cell's grid point, or NO_POINT for the blank before the missing values
    edges: np.ndarray
    view: Range
    tile_edges: np.ndarray
    row_tiles: np.ndarray  # each sampled row's tile, or NO_POINT
    is_numeric_tile: np.ndarray
    notes: list[str]
    numbers: pd.Series = field(default_factory=pd.Series)  # of a numeric axis, by grid point
    is_beyond: Any = False  # for each sampled row, whether it is out of view

    def cells_at(self, places: np.ndarray) -> np.ndarray:
        return np.clip(np.searchsorted(self.edges, places) - 1, 0, len(self.points) - 1)


def draw_pair(ax: Axes, style: Style, drawing: Drawing, result: PartialDependence, notes: list[str]) -> None:
    labels, grids = style.labels, result.grids
    # Category names read best down the side.
    across, down = (1, 0) if grids[0].is_categorical and not grids[1].is_categorical else (0, 1)
    begin(ax, style, Picture("a heat map", x=str(grids[across].name), y=str(grids[down].name), is_alone=True))
    y_side, x_side = (
        _category_side(axis, style, drawing, result, position)
        if grids[position].is_categorical
        else _numeric_side(axis, style, result, position)
        for axis, position in ((ax.yaxis, down), (ax.xaxis, across))
    )

    values = _matrix(result, "average").transpose(down, across)
    cells = values[np.ix_(y_side.points, x_side.points)]
    cells[y_side.points == NO_POINT] = np.nan
    cells[:, x_side.points == NO_POINT] = np.nan
    with limited_view(ax, x=x_side.view, y=y_side.view):
        heat_map = HeatMap(cells, x_side.edges, y_side.edges)
        is_signed = result.method == "interaction"
        mesh = draw_heat_map(ax, style, heat_map, drawing.ramp(style, signed=is_signed), diverging=is_signed)
        mesh.sticky_edges.x[:], mesh.sticky_edges.y[:] = x_side.view, y_side.view
        if not is_signed and min(len(x_side.numbers), len(y_side.numbers)) > _MIN_TILES:
            surface = values[np.ix_(y_side.numbers.index, x_side.numbers.index)]
            _draw_contours(ax, style, mesh, x_side.numbers.to_numpy(), y_side.numbers.to_numpy(), surface)
        if "row" in result.tables:
            x, y = (_own_place(result, side, position) for side, position in ((x_side, across), (y_side, down)))
            if len(x) and len(y):
                draw_own_row(ax, style, x, y, style.axes_color)

    if is_signed:
        _mark_signs(ax, style, mesh, cells, x_side, y_side)

    is_beyond = np.atleast_1d(x_side.is_beyond | y_side.is_beyond)  # One count serves both axes.
    names = labels.listing(map(labels.feature, result.feature_names))
    outliers = outlier_notes(labels, is_beyond, rows_behind_sample(result), names)
    notes = [*notes, *x_side.notes, *y_side.notes, *map(short_form, outliers)]
    if "sample" not in result.tables:
        notes.append(labels.say("dependence.note_not_hatched"))
    elif (is_empty := _empty_tiles(x_side, y_side)).any():
        veil_cells(ax, style, x_side.tile_edges, y_side.tile_edges, is_empty)
        notes.insert(0, labels.say("dependence.note_hatched"))
    if result.method == "interaction" and not values.any():
        notes.append(labels.say("dependence.note_no_interaction"))
    add_color_bar(ax, style, mesh, value_label([result], labels), value_formatter(result, labels))
    finish(ax, style, drawing, labels.feature(grids[across].name), labels.feature(grids[down].name), notes)


def _own_place(result: PartialDependence, side: Side, position: int) -> np.ndarray:
    """Where the row of `row=` lies along a side. It is empty if its category is not shown."""
    grid, value = result.grids[position], result.tables["row"][SAMPLE_COLUMNS[position]]
    if grid.is_categorical or value.hasnans:
        return np.asarray(midpoints(side.edges)[(side.points == grid.locate(value)) & (side.points != NO_POINT)])
    return axis_numbers(value)


def _draw_contours(ax: Axes, style: Style, mesh: QuadMesh, x: np.ndarray, y: np.ndarray, surface: np.ndarray) -> None:
    """Thin lines at round values, each in the ink that shows on its own colour."""
    levels: Any = next(iter(round_ticks(*mesh.get_clim())), np.empty(0))
    levels = levels[(levels > surface.min()) & (levels < surface.max())]
    if len(levels):
        inks = [colors.legible("white", tuple(fill)) for fill in mesh.to_rgba(levels)]
        look: dict[str, Any] = {"linewidths": 0.4 * style.line_width, "linestyles": "-", "alpha": 0.7, "zorder": 1.2}
        contours = ax.contour(x, y, surface, levels, colors=inks, **look)
        contours.sticky_edges.x[:], contours.sticky_edges.y[:] = [], []


def _mark_signs(ax: Axes, style: Style, mesh: QuadMesh, cells: np.ndarray, x_side: Side, y_side: Side) -> None:
    """Pluses and minuses on the strong regions, since the two ends of a diverging scale are alike in grey."""
    places = []
    for side in (x_side, y_side):
        centres = midpoints(side.tile_edges)
        step = math.ceil(len(centres) / _MAX_SIGNS)
        places.append(centres[step // 2 :: step])
    x, y = np.meshgrid(*places)
    values = cells[y_side.cells_at(y), x_side.cells_at(x)]
    least = _STRONG_SHARE * mesh.get_clim()[1]
    for marker, is_chosen in (("+", values > least), ("_", values < -least)):
        fills = mesh.to_rgba(values[is_chosen])
        marker_colors = [colors.legible("white", tuple(fill)) for fill in fills]
        size, width = style.marker_size**2, 0.7 * style.line_width
        ax.scatter(x[is_chosen], y[is_chosen], s=size, color=marker_colors, marker=marker, linewidths=width, zorder=2)


def ordered_feature(grids: list[Grid], drawing: Drawing) -> int | None:
    """The categorical feature that `order` is about. Refuses an order that suits neither."""
    if drawing.order is None:
        return None
    categorical = [position for position, grid in enumerate(grids) if grid.is_categorical]
    named = {name for name in drawing.order if not is_missing(name)}
    position = max(categorical, key=lambda each: len(named & set(grids[each].points)))
    drawing.check_order(list(grids[position].index))
    return position


def _matrix(result: PartialDependence, column: str) -> np.ndarray:
    return np.asarray(result.tables["average"][column], float).reshape([len(grid) for grid in result.grids])


def _category_side(axis: Axis, style: Style, drawing: Drawing, result: PartialDependence, position: int) -> Side:
    grid, other = result.grids[position], 1 - position
    if ordered_feature(result.grids, drawing) == position:
        points = np.array(drawing.check_order(list(grid.index))[: drawing.top])
    else:
        weights = _matrix(result, "weight").sum(axis=other)
        n_shown = drawing.top or min(_DEFAULT_TOP, categories_that_fit(axis, style))
        values = _matrix(result, "average").transpose(position, other)
        points = np.sort(np.lexsort((-weights, -variance_shares(values, weights)))[:n_shown])
        if not grid.is_ordered:
            means = values.mean(axis=1)
            is_missing_point = points == len(grid.points)
            points = points[np.lexsort((-means[points], is_missing_point))]
    if axis is axis.axes.yaxis:  # the first belongs at the top
        points = points[::-1]

    texts = [style.labels.feature_value(grid.name, name, is_category=True) for name in grid.index[points]]
    category_axis(axis, style, texts)
    cell_of = np.full(len(grid) + 1, NO_POINT)  # the last entry serves the rows that have no point
    cell_of[points] = np.arange(len(points))
    edges = np.arange(len(points) + 1) - 0.5
    sample = result.tables["sample"][SAMPLE_COLUMNS[position]] if "sample" in result.tables else pd.Series()
    notes = left_out_notes(len(grid) - len(points) + grid.n_left_out, style.labels)
    row_tiles, is_numeric_tile = cell_of[grid.locate(sample)], np.zeros(len(points), bool)
    return Side(points, edges, (edges[0], edges[-1]), edges, row_tiles, is_numeric_tile, notes)


def _numeric_side(axis: Axis, style: Style, result: PartialDependence, position: int) -> Side:
    grid, sample = result.grids[position], sampled_numbers(result, position)
    span = span_of(result, position, grid.numbers, sample, grid.has_missing).put_on(axis, style)
    points = np.flatnonzero(~span.is_hidden(grid.numbers))
    numbers = pd.Series(grid.numbers[points], points)
    places = span.scaled(numbers)
    if not len(points):  # every value is missing
        places, points = np.zeros(1), np.array([NO_POINT])

    margin = np.diff(places).min() / 2 if len(places) > 1 else span.scaled_length / 20
    if grid.has_missing:
        margin = min(margin, 0.06 * span.scaled_length)
    low, high = span.scaled([span.low, span.high]) + np.array([-margin, margin])
    edges = span.unscaled(np.r_[min(low, places[0] - margin), midpoints(places), places[-1] + margin])
    has_few_values = len(np.unique(sample[~np.isnan(sample)])) <= _MIN_TILES
    n_tiles = len(places) if has_few_values else int(np.clip(np.sqrt(len(sample)), _MIN_TILES, _MAX_TILES))
    tile_edges = edges if has_few_values else span.unscaled(np.linspace(low, high, n_tiles + 1))
    row_tiles = np.searchsorted(tile_edges, sample) - 1
    row_tiles[row_tiles == n_tiles] = NO_POINT
    notes = replace(span, is_cut=False).notes(style.labels, sample, rows_behind_sample(result))
    view, is_numeric = tuple(span.unscaled([low, high])), np.full(n_tiles, not has_few_values)
    side = Side(points, edges, view, tile_edges, row_tiles, is_numeric, notes, numbers, span.is_beyond(sample))
    return _with_missing_cell(side, span, len(grid.points), np.isnan(sample)) if grid.has_missing else side


def _with_missing_cell(side: Side, span: Span, point: int, is_missing_row: np.ndarray) -> Side:
    """The side with a blank cell and then one for the missing values, at the end where `span` puts them."""
    ends = missing_cell_ends(span)
    tile_edges, row_tiles = with_missing_cell(span, side.tile_edges, side.row_tiles, is_missing_row)
    view = (min(side.view[0], ends[0]), max(side.view[1], ends[1]))
    if span.is_missing_first:
        points, edges, padding = np.r_[point, NO_POINT, side.points], np.r_[ends, side.edges], (2, 0)
    else:
        points, edges, padding = np.r_[side.points, NO_POINT, point], np.r_[side.edges, ends], (0, 2)
    side = replace(side, tile_edges=tile_edges, row_tiles=row_tiles)
    return replace(side, points=points, edges=edges, view=view, is_numeric_tile=np.pad(side.is_numeric_tile, padding))


def _empty_tiles(x_side: Side, y_side: Side) -> np.ndarray:
    """(y, x): the coloured tiles that hold no row, nor does a neighbour along a numeric axis."""
    has_rows = np.zeros((len(y_side.tile_edges) - 1, len(x_side.tile_edges) - 1), bool)
    is_placed = (x_side.row_tiles != NO_POINT) & (y_side.row_tiles != NO_POINT)
    has_rows[y_side.row_tiles[is_placed], x_side.row_tiles[is_placed]] = True
    near_rows = _neighbours(y_side) @ has_rows @ _neighbours(x_side)
    is_colored = [side.points[side.cells_at(midpoints(side.tile_edges))] != NO_POINT for side in (y_side, x_side)]
    return np.asarray(~near_rows & np.outer(*is_colored))


def _neighbours(side: Side) -> np.ndarray:
    """(tiles, tiles). Small tiles are often empty by chance, so those of a numeric axis count their neighbours."""
    tiles = np.arange(len(side.is_numeric_tile))
    distance = np.abs(tiles[:, None] - tiles)
    return np.asarray((distance == 0) | ((distance == 1) & np.outer(side.is_numeric_tile, side.is_numeric_tile)))
