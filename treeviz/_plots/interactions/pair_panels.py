"""The panels of the pairs: heat maps on one diverging colour scale."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap

from treeviz._plots.charts.axis_range import limited_view
from treeviz._plots.charts.color_bar import add_color_bar
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.heat_map import HeatMap, categories_that_fit, draw_heat_map
from treeviz._plots.charts.panel_grid import fitting_label
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.cells import (
    MAX_CATEGORIES,
    CategoryCells,
    NumberCells,
    along_axis,
    axis_label,
    category_cells,
    is_category,
    is_free_text,
    number_cells,
    sorted_rows,
    with_whole_names,
)
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz.compute._interactions.effects_result import Effects, Term

_ROWS_PER_CELL = 6
_MIN_BINS, _MAX_BINS = 4, 16
_OUTLINE_COLOR = (0.6, 0.6, 0.6, 0.35)


@dataclass(frozen=True)
class PairMap:
    """A pair's mean in each cell, `values[y, x]`, with the features on the x axis and on the y axis."""

    features: tuple[Hashable, Hashable]
    x: NumberCells | CategoryCells
    y: NumberCells | CategoryCells
    values: np.ndarray


def draw_pairs(panels: list[tuple[Axes, Term]], drawing: Drawing, effects: Effects) -> list[PairMap]:
    if not panels:
        return []
    labels, scope = drawing.labels, effects._scope
    styles = [Style.of(ax, labels) for ax, _ in panels]
    maps = [_pair_map(ax, style, effects, term) for (ax, term), style in zip(panels, styles, strict=True)]
    largest = max(float(np.abs(np.nan_to_num(each.values)).max()) for each in maps)
    colormap = drawing.colormap(diverging=True)
    # One colour bar serves all, beside the pair that is furthest to the right.
    with_bar = max((ax for ax, _ in panels), key=lambda ax: round(ax.get_position().x1, 2))
    for (ax, _), style, pair in zip(panels, styles, maps, strict=True):
        bar_label = None
        if ax is with_bar:
            full = labels.say("effects.axis_interaction_in", measure=labels.measure(scope.targets, scope.unit))
            bar_label = fitting_label(axes_size(ax)[1] - 2 * style.font.line, full, labels.say("effects.axis_effect"))
        _draw_pair(ax, style, drawing, effects, pair, colormap, largest, bar_label)
    return maps


def _draw_pair(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    effects: Effects,
    pair: PairMap,
    colormap: Colormap,
    largest: float,
    bar_label: str | None,
) -> None:
    labels = style.labels
    with limited_view(ax, x=pair.x.view, y=pair.y.view):
        heat_map = HeatMap(pair.values, pair.x.edges, pair.y.edges)
        mesh = draw_heat_map(ax, style, heat_map, colormap, diverging=True, limits=(-largest, largest))
    # An outline tells a cell that is near zero from a place without rows.
    outlines = np.zeros((pair.values.size, 4))
    outlines[~np.isnan(pair.values.ravel())] = _OUTLINE_COLOR
    mesh.set(edgecolor=outlines, linewidth=0.15 * style.line_width, antialiased=True, snap=False)
    mesh.sticky_edges.x[:], mesh.sticky_edges.y[:] = pair.x.view, pair.y.view
    ax.autoscale_view()
    pair.y.label(ax.yaxis, style)
    if bar_label is not None:
        add_color_bar(ax, style, mesh, bar_label, labels.change_formatter(effects._scope.unit, effects._scope.targets))
    pair.x.label(ax.xaxis, style)
    xlabel, ylabel = (axis_label(labels, effects, name) for name in pair.features)
    finish(ax, style, drawing, xlabel=xlabel, ylabel=ylabel)


def _pair_map(ax: Axes, style: Style, effects: Effects, term: Term) -> PairMap:
    """Categories go on the y axis, where their names can be read; of two such features, the one with more."""

    def n_categories(name: Hashable) -> int:
        values = effects._feature_values[name]
        return len(values.cat.categories) if is_category(effects, name) else 0

    def cells_of(name: Hashable, axis: Axis) -> NumberCells | CategoryCells:
        values = effects._feature_values[name]
        n_that_fit = categories_that_fit(axis, style)
        if is_category(effects, name):
            cells_for = partial(category_cells, style.labels, name, values, effects._shares, term.values)
            return with_whole_names(axis, style, cells_for, min(MAX_CATEGORIES, n_that_fit))
        n_bins = np.clip(min(math.isqrt(len(values) // _ROWS_PER_CELL), 2 * n_that_fit), _MIN_BINS, _MAX_BINS)
        numbers, span = sorted_rows(effects, term, name) if is_free_text(effects, name) else along_axis(name, values)
        return number_cells(numbers, span, int(n_bins))

    x_name, y_name = sorted(term.features, key=n_categories)
    x, y = cells_of(x_name, ax.xaxis), cells_of(y_name, ax.yaxis)
    shape = len(y.edges) - 1, len(x.edges) - 1
    cells = np.where((x.of_rows >= 0) & (y.of_rows >= 0), y.of_rows * shape[1] + x.of_rows, -1)
    return PairMap((x_name, y_name), x, y, effects._cell_means(term, cells, math.prod(shape)).reshape(shape))
