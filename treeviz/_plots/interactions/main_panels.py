"""The panels of the main effects, on one y scale: a curve for a number, and a dot for each category."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span, limited_view
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.curves import RUG_HEIGHT, draw_curves, draw_rug
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.heat_map import category_axis
from treeviz._plots.charts.panel_grid import fitting_label, in_same_row
from treeviz._plots.charts.series import Curve, SeriesStyle
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.cells import (
    MAX_CATEGORIES,
    CategoryCells,
    along_axis,
    axis_label,
    category_cells,
    is_category,
    is_free_text,
    sorted_rows,
    with_whole_names,
)
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range, number_axis
from treeviz.compute._dependence.support import MAX_UNSUPPORTED
from treeviz.compute._interactions.effects_result import Effects, Term

_CATEGORY_SHARE = 0.85  # of those that fit a lone Axes: the labels of other panels take room too


def draw_main_effects(panels: list[tuple[Axes, Term]], drawing: Drawing, effects: Effects) -> list[Hashable]:
    """Draws those of the panels that are main effects, and returns the features that have rows out of view."""
    labels, scope = drawing.labels, effects._scope
    drawn: list[Axes] = []
    cut = []
    for position, (ax, term) in enumerate(panels):
        if len(term.features) > 1:
            continue
        if drawn and not ax.get_shared_y_axes().joined(ax, drawn[0]):
            ax.sharey(drawn[0])
        style, (name,) = Style.of(ax, labels, drawing.color), term.features
        ylabel = ""
        if drawn and drawn[-1] is panels[position - 1][0] and in_same_row(ax, drawn[-1]):
            ax.tick_params(labelleft=False)  # its neighbour shows the scale
        else:
            full = labels.change_label(scope.targets, scope.unit)
            ylabel = fitting_label(axes_size(ax)[1] + style.font.size, full, labels.say("effects.axis_effect"))
        reference_line(ax, style, y=0)
        draw = _draw_categories if is_category(effects, name) else _draw_curve
        if draw(ax, style, drawing, effects, term).is_cut:
            cut.append(name)
        number_axis(ax.yaxis, style, labels.change_formatter(scope.unit, scope.targets))
        finish(ax, style, drawing, xlabel=axis_label(labels, effects, name), ylabel=ylabel)
        drawn.append(ax)
    if drawn:
        _leave_room_for_rugs(drawn)
    return cut


def _leave_room_for_rugs(axes: list[Axes]) -> None:
    low, high = min(ax.dataLim.y0 for ax in axes), max(ax.dataLim.y1 for ax in axes)
    axes[0].update_datalim([(0, low - RUG_HEIGHT * (high - low))], updatex=False)
    axes[0].autoscale_view()


def _draw_curve(ax: Axes, style: Style, drawing: Drawing, effects: Effects, term: Term) -> Span:
    (name,) = term.features
    values = effects._feature_values[name]
    numbers, span = sorted_rows(effects, term, name) if is_free_text(effects, name) else along_axis(name, values)
    points, cells = np.unique(numbers, return_inverse=True)
    means = effects._cell_means(term, cells, len(points))
    is_drawn = np.isfinite(points) & ~np.isnan(means)
    missing = float(means[-1]) if np.isnan(points[-1]) else None
    span = span.put_on(ax.xaxis, style)
    curve = Curve(points[is_drawn], means[is_drawn], SeriesStyle(style.main), missing=missing)
    if (own := term.curve) is not None:
        is_drawn = np.abs(own.x) <= LARGEST_DRAWN
        is_point = None if own.is_point is None else own.is_point[is_drawn]
        is_pale = own.unsupported[is_drawn] > MAX_UNSUPPORTED
        curve = replace(curve, x=own.x[is_drawn], y=own.y[is_drawn], is_point=is_point, is_pale=is_pale)
    with limited_view(ax, x=span.ends, y=_heights_in_view(curve, span)):
        draw_curves(ax, style, [curve], span, drawing.line_kws)
        if not span.is_share:
            draw_rug(ax, style, span, numbers, effects._shares)
    return span


def _heights_in_view(curve: Curve, span: Span) -> Range:
    heights = np.r_[0.0, curve.y[span.holds(curve.x)], curve.missing or 0.0]
    return float(np.nanmin(heights)), float(np.nanmax(heights))


def reserve_category_names(panels: list[tuple[Axes, Term]], drawing: Drawing, effects: Effects) -> None:
    """Labels the panels of categories for now, so that other panels in their grid know what height is left."""
    for ax, term in panels:
        if len(term.features) == 1 and is_category(effects, term.features[0]):
            _choose_categories(ax, Style.of(ax, drawing.labels), effects, term)


def _choose_categories(ax: Axes, style: Style, effects: Effects, term: Term) -> CategoryCells:
    (name,) = term.features
    values = effects._feature_values[name]
    most = min(MAX_CATEGORIES, max(2, int(_CATEGORY_SHARE * axes_size(ax)[0] / (1.15 * style.font.line))))
    cells_for = partial(category_cells, style.labels, name, values, effects._shares, term.values)
    cells = with_whole_names(ax.xaxis, style, cells_for, most)
    if not values.cat.ordered:
        cells = cells.sorted_by(effects._cell_means(term, cells.of_rows, len(cells.texts)))
    category_axis(ax.xaxis, style, cells.texts, is_heat_map=False)
    return cells


def _draw_categories(ax: Axes, style: Style, drawing: Drawing, effects: Effects, term: Term) -> CategoryCells:
    cells = _choose_categories(ax, style, effects, term)
    means = effects._cell_means(term, cells.of_rows, len(cells.texts))
    keywords = {"color": style.main, "marker": "o", "markersize": 0.8 * style.marker_size, "linestyle": "none"}
    keywords.update(drawing.line_kws, linestyle="none")
    places = np.arange(len(means))
    with limited_view(ax, x=cells.view):
        ax.vlines(places, 0, means, color=keywords["color"], linewidth=0.7 * style.line_width)
        ax.plot(places, means, **keywords)
    return cells
