"""The effect of two features, as a heat map."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap

from treeviz._plots.charts.axis_range import limited_view
from treeviz._plots.charts.color_bar import add_color_bar
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import HeatMap, draw_heat_map, hatch_cells
from treeviz._plots.dependence.heat_map_sides import Side, as_matrix, empty_tiles, make_side
from treeviz._plots.dependence.series import value_formatter
from treeviz._plots.dependence.words import value_label
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz.compute._dependence.grid import NO_POINT, midpoints
from treeviz.compute._dependence.result import PartialDependence

_MAX_SIGNS = 10  # along each axis
_STRONG_SHARE = 0.25  # of the colour scale's end


def draw_pair(
    ax: Axes, style: Style, drawing: Drawing, result: PartialDependence, colormap: Colormap, notes: list[str]
) -> None:
    labels, grids = style.labels, result._grids
    # Category names read best down the side.
    across, down = (1, 0) if grids[0].is_categorical and not grids[1].is_categorical else (0, 1)
    begin(ax, style, Picture("a heat map", x=str(grids[across].name), y=str(grids[down].name), is_alone=True))
    y_side = make_side(ax.yaxis, style, drawing, result, down)
    x_side = make_side(ax.xaxis, style, drawing, result, across)

    values = as_matrix(result, result._predictions.by_point[:, 0]).transpose(down, across)
    cells = values[np.ix_(y_side.points, x_side.points)]
    cells[y_side.points == NO_POINT] = np.nan
    cells[:, x_side.points == NO_POINT] = np.nan
    with limited_view(ax, x=x_side.view, y=y_side.view):
        heat_map = HeatMap(cells, x_side.edges, y_side.edges)
        mesh = draw_heat_map(ax, style, heat_map, colormap, diverging=result.method == "interaction")
        mesh.sticky_edges.x[:], mesh.sticky_edges.y[:] = x_side.view, y_side.view

    if result.method == "interaction":
        _mark_signs(ax, style, mesh, cells, x_side, y_side)

    notes = notes + x_side.notes + y_side.notes
    is_empty = empty_tiles(x_side, y_side)
    if is_empty.any():
        hatch_cells(ax, x_side.tile_edges, y_side.tile_edges, is_empty)
        notes.insert(0, labels.say("dependence.note_hatched"))
    if result.method == "interaction" and not values.any():
        notes.append(labels.say("dependence.note_no_interaction"))
    if result._n_centring_rows is not None:
        notes.append(labels.say("dependence.note_centring_sample", shown=result._n_centring_rows))
    add_color_bar(ax, style, mesh, value_label([result], labels), value_formatter(result, labels))
    finish(ax, style, drawing, labels.feature(grids[across].name), labels.feature(grids[down].name), notes)


def _mark_signs(ax: Axes, style: Style, mesh: QuadMesh, cells: np.ndarray, x_side: Side, y_side: Side) -> None:
    """Pluses and minuses on the strong regions, since the two ends of a diverging scale are alike in grey."""
    x, y = np.meshgrid(_sign_places(x_side), _sign_places(y_side))
    values = cells[y_side.cells_at(y), x_side.cells_at(x)]
    least = _STRONG_SHARE * mesh.get_clim()[1]
    for marker, is_chosen in (("+", values > least), ("_", values < -least)):
        fills = mesh.to_rgba(values[is_chosen])
        marker_colors = [colors.legible("white", tuple(fill)) for fill in fills]
        size, width = style.marker_size**2, 0.7 * style.line_width
        ax.scatter(x[is_chosen], y[is_chosen], s=size, color=marker_colors, marker=marker, linewidths=width, zorder=2)


def _sign_places(side: Side) -> np.ndarray:
    centres = midpoints(side.tile_edges)
    step = math.ceil(len(centres) / _MAX_SIGNS)
    return centres[step // 2 :: step]
