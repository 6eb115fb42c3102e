"""The two axes of a heat map: their cells, and where along them the rows lie."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axis import Axis

from treeviz._data.categories import is_missing
from treeviz._plots.charts.axis_range import Span
from treeviz._plots.charts.heat_map import categories_that_fit, category_axis
from treeviz._plots.charts.missing_cell import missing_cell_ends, with_missing_cell
from treeviz._plots.dependence.rows import drawable_numbers
from treeviz._plots.dependence.words import left_out_notes
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range
from treeviz.compute._dependence.grid import NO_POINT, Grid, midpoints
from treeviz.compute._dependence.grid_choice import effect_held
from treeviz.compute._dependence.result import PartialDependence

_DEFAULT_TOP = 40
_MIN_TILES, _MAX_TILES = 8, 30


@dataclass(frozen=True, kw_only=True)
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

    def cells_at(self, places: np.ndarray) -> np.ndarray:
        return np.clip(np.searchsorted(self.edges, places) - 1, 0, len(self.points) - 1)


def ordered_feature(grids: list[Grid], drawing: Drawing) -> int | None:
    """The categorical feature that `order` is about. Refuses an order that suits neither."""
    if drawing.order is None:
        return None
    categorical = [position for position, grid in enumerate(grids) if grid.is_categorical]
    named = {name for name in drawing.order if not is_missing(name)}
    position = max(categorical, key=lambda each: len(named & set(grids[each].points)))
    drawing.check_order(list(grids[position].index))
    return position


def as_matrix(result: PartialDependence, by_point: np.ndarray) -> np.ndarray:
    return by_point.reshape([len(grid) for grid in result._grids])


def make_side(axis: Axis, style: Style, drawing: Drawing, result: PartialDependence, position: int) -> Side:
    if result._grids[position].is_categorical:
        return _category_side(axis, style, drawing, result, position)
    return _numeric_side(axis, style, result, position)


def _category_side(axis: Axis, style: Style, drawing: Drawing, result: PartialDependence, position: int) -> Side:
    grid, other = result._grids[position], 1 - position
    if ordered_feature(result._grids, drawing) == position:
        points = np.array(drawing.check_order(list(grid.index))[: drawing.top])
    else:
        weights = as_matrix(result, result._weights).sum(axis=other)
        n_shown = drawing.top or min(_DEFAULT_TOP, categories_that_fit(axis, style))
        values = as_matrix(result, result._predictions.by_point[:, 0]).transpose(position, other)
        points = np.sort(np.lexsort((-weights, -effect_held(values, weights)))[:n_shown])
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
    return Side(
        points=points,
        edges=edges,
        view=(edges[0], edges[-1]),
        tile_edges=edges,
        row_tiles=cell_of[grid.locate(result._sample.values[position])],
        is_numeric_tile=np.zeros(len(points), bool),
        notes=left_out_notes(len(grid) - len(points) + grid.n_left_out, style.labels),
    )


def _numeric_side(axis: Axis, style: Style, result: PartialDependence, position: int) -> Side:
    grid, sample = result._grids[position], drawable_numbers(result._sample.values[position])
    numbers = grid.points.to_numpy(float)
    # The view may end inside a cell, so that it loses no rows but the outliers.
    on_grid = sample[(sample >= numbers.min(initial=np.inf)) & (sample <= numbers.max(initial=-np.inf))]
    span = Span.of(grid.name, np.append(numbers, on_grid), sample, grid.has_missing).put_on(axis, style)
    points = np.arange(len(numbers))
    if not len(numbers):  # every value is missing
        numbers, points = np.zeros(1), np.array([NO_POINT])

    margin = np.diff(numbers).min() / 2 if len(numbers) > 1 else span.length / 20
    if grid.has_missing:
        margin = min(margin, 0.06 * span.length)
    edges = np.r_[numbers[0] - margin, midpoints(numbers), numbers[-1] + margin]
    view = (span.low - margin, span.high + margin)
    has_few_values = len(np.unique(sample[~np.isnan(sample)])) <= _MIN_TILES
    tile_edges = edges if has_few_values else _even_edges(view, len(sample))
    n_tiles = len(tile_edges) - 1
    row_tiles = np.searchsorted(tile_edges, sample) - 1
    row_tiles[row_tiles == n_tiles] = NO_POINT
    side = Side(
        points=points,
        edges=edges,
        view=view,
        tile_edges=tile_edges,
        row_tiles=row_tiles,
        is_numeric_tile=np.full(n_tiles, not has_few_values),
        notes=span.notes(style.labels, sample, result._sample.n_rows),
    )
    return _with_missing_cell(side, span, len(grid.points), np.isnan(sample)) if grid.has_missing else side


def _even_edges(view: Range, n_rows: int) -> np.ndarray:
    n_tiles = int(np.clip(np.sqrt(n_rows), _MIN_TILES, _MAX_TILES))
    return np.linspace(*view, n_tiles + 1)


def _with_missing_cell(side: Side, span: Span, point: int, is_missing_row: np.ndarray) -> Side:
    """The side with a blank cell and then one for the missing values, at the end where `span` puts them."""
    ends = missing_cell_ends(span)
    tile_edges, row_tiles = with_missing_cell(span, side.tile_edges, side.row_tiles, is_missing_row)
    view = (min(side.view[0], ends[0]), max(side.view[1], ends[1]))
    side = replace(side, view=view, tile_edges=tile_edges, row_tiles=row_tiles)
    if span.is_missing_first:
        return replace(
            side,
            points=np.r_[point, NO_POINT, side.points],
            edges=np.r_[ends, side.edges],
            is_numeric_tile=np.r_[False, False, side.is_numeric_tile],
        )
    return replace(
        side,
        points=np.r_[side.points, NO_POINT, point],
        edges=np.r_[side.edges, ends],
        is_numeric_tile=np.r_[side.is_numeric_tile, False, False],
    )


def empty_tiles(x_side: Side, y_side: Side) -> np.ndarray:
    """(y, x): the coloured tiles that hold no row, nor does a neighbour along a numeric axis."""
    has_rows = np.zeros((len(y_side.tile_edges) - 1, len(x_side.tile_edges) - 1), bool)
    is_placed = (x_side.row_tiles != NO_POINT) & (y_side.row_tiles != NO_POINT)
    has_rows[y_side.row_tiles[is_placed], x_side.row_tiles[is_placed]] = True
    near_rows = _neighbours(y_side) @ has_rows @ _neighbours(x_side)
    return np.asarray(~near_rows & np.outer(_is_colored(y_side), _is_colored(x_side)))


def _neighbours(side: Side) -> np.ndarray:
    """(tiles, tiles). Small tiles are often empty by chance, so those of a numeric axis count their neighbours."""
    tiles = np.arange(len(side.is_numeric_tile))
    distance = np.abs(tiles[:, None] - tiles)
    return np.asarray((distance == 0) | ((distance == 1) & np.outer(side.is_numeric_tile, side.is_numeric_tile)))


def _is_colored(side: Side) -> np.ndarray:
    return np.asarray(side.points[side.cells_at(midpoints(side.tile_edges))] != NO_POINT)
