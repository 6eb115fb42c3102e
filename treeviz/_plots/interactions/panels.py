"""The panels of effects: main effects as curves or dots on one y scale, and pairs as heat maps on one colour scale."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span, limited_view
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.curves import RUG_HEIGHT, draw_curves, draw_rug
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.heat_map import HeatMap, add_color_bar, categories_that_fit, category_axis, draw_heat_map
from treeviz._plots.charts.panel_grid import fitting_label, in_same_row
from treeviz._plots.charts.series import Curve, SeriesStyle
from treeviz._plots.drawing import Drawing
from treeviz._plots.interactions.cells import (
    MAX_CATEGORIES,
    CategoryCells,
    Feature,
    NumberCells,
    fit_categories,
    number_cells,
)
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis
from treeviz.results.measure import Measure

_CATEGORY_SHARE = 0.85  # of those that fit a lone Axes: the labels of other panels take room too
_ROWS_PER_CELL = 6
_MIN_BINS, _MAX_BINS = 4, 16
_OUTLINE_COLOR = (0.6, 0.6, 0.6, 0.35)


@dataclass(frozen=True)
class Term:
    """What one panel shows."""

    features: list[Feature]
    effect: np.ndarray  # at the rows
    fidelity: float
    line: pd.DataFrame  # its part of the table "lines", which may be empty

    def cell_means(self, cells: np.ndarray, n_cells: int) -> np.ndarray:
        """The weighted mean effect in each cell, or NaN without rows. `cells` gives each row's cell, or -1."""
        is_placed, weights = cells >= 0, self.features[0].weights
        totals = np.bincount(cells[is_placed], weights[is_placed], n_cells)
        sums = np.bincount(cells[is_placed], (weights * self.effect)[is_placed], n_cells)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan))


def draw_main_effects(panels: list[tuple[Axes, Term]], drawing: Drawing, measure: Measure) -> list[Feature]:
    """Draws those of the panels that are main effects, and returns the features that have rows out of view."""
    labels = drawing.labels
    drawn: list[Axes] = []
    cut = []
    for position, (ax, term) in enumerate(panels):
        if len(term.features) > 1:
            continue
        if drawn and not ax.get_shared_y_axes().joined(ax, drawn[0]):
            ax.sharey(drawn[0])
        style, (feature,) = Style.of(ax, labels, drawing.color), term.features
        ylabel = ""
        if drawn and drawn[-1] is panels[position - 1][0] and in_same_row(ax, drawn[-1]):
            ax.tick_params(labelleft=False)  # its neighbour shows the scale
        else:
            full = labels.change_label(measure.targets, measure.unit)
            ylabel = fitting_label(axes_size(ax)[1] + style.font.size, full, labels.say("effects.axis_effect"))
        reference_line(ax, style, y=0)
        draw = _draw_categories if feature.is_category else _draw_curve
        if draw(ax, style, drawing, term).is_cut:
            cut.append(feature)
        number_axis(ax.yaxis, style, labels.change_formatter(measure.unit, measure.targets))
        finish(ax, style, drawing, xlabel=feature.axis_label(labels), ylabel=ylabel)
        drawn.append(ax)
    if drawn:  # room for the rugs
        low, high = min(ax.dataLim.y0 for ax in drawn), max(ax.dataLim.y1 for ax in drawn)
        drawn[0].update_datalim([(0, low - RUG_HEIGHT * (high - low))], updatex=False)
        drawn[0].autoscale_view()
    return cut


def _draw_curve(ax: Axes, style: Style, drawing: Drawing, term: Term) -> Span:
    numbers, span = term.features[0].places(term.effect)
    points, cells = np.unique(numbers, return_inverse=True)
    means = term.cell_means(cells, len(points))
    is_drawn = np.isfinite(points) & ~np.isnan(means)
    missing = float(means[-1]) if np.isnan(points[-1]) else None
    span = span.put_on(ax.xaxis, style)
    curve = Curve(points[is_drawn], means[is_drawn], SeriesStyle(style.main), missing=missing)
    if len(term.line):
        line = term.line[term.line["value"].abs().to_numpy() <= LARGEST_DRAWN]
        x, y, is_pale = line["value"].to_numpy(), line["effect"].to_numpy(), ~line["is_supported"].to_numpy(bool)
        is_point = line["is_point"].to_numpy(bool) if line["is_step"].any() else None
        curve = replace(curve, x=x, y=y, is_point=is_point, is_pale=is_pale)
    heights = np.r_[0.0, curve.y[span.holds(curve.x)], curve.missing or 0.0]
    with limited_view(ax, x=span.ends, y=(float(np.nanmin(heights)), float(np.nanmax(heights)))):
        draw_curves(ax, style, [curve], span, drawing.line_kws)
        if not span.is_share:
            draw_rug(ax, style, span, numbers, term.features[0].weights)
    return span


def choose_categories(ax: Axes, style: Style, term: Term) -> CategoryCells:
    (feature,) = term.features
    limit = min(MAX_CATEGORIES, max(2, int(_CATEGORY_SHARE * axes_size(ax)[0] / (1.15 * style.font.line))))
    cells = fit_categories(ax.xaxis, style, feature, term.effect, limit)
    if not feature.values.cat.ordered:
        cells = cells.sorted_by(term.cell_means(cells.of_rows, len(cells.texts)))
    category_axis(ax.xaxis, style, cells.texts, is_heat_map=False)
    return cells


def _draw_categories(ax: Axes, style: Style, drawing: Drawing, term: Term) -> CategoryCells:
    cells = choose_categories(ax, style, term)
    means = term.cell_means(cells.of_rows, len(cells.texts))
    keywords = {"color": style.main, "marker": "o", "markersize": 0.8 * style.marker_size, "linestyle": "none"}
    keywords.update(drawing.line_kws, linestyle="none")
    places = np.arange(len(means))
    with limited_view(ax, x=cells.view):
        ax.vlines(places, 0, means, color=keywords["color"], linewidth=0.7 * style.line_width)
        ax.plot(places, means, **keywords)
    return cells


@dataclass(frozen=True)
class PairMap:
    """A pair's mean in each cell, `values[y, x]`, with the features on the x axis and on the y axis."""

    features: tuple[Feature, Feature]
    x: NumberCells | CategoryCells
    y: NumberCells | CategoryCells
    values: np.ndarray


def draw_pairs(panels: list[tuple[Axes, Term]], drawing: Drawing, measure: Measure) -> list[PairMap]:
    if not panels:
        return []
    labels = drawing.labels
    styles = [Style.of(ax, labels) for ax, _ in panels]
    maps = [_pair_map(ax, style, term) for (ax, term), style in zip(panels, styles, strict=True)]
    largest = max(float(np.abs(np.nan_to_num(each.values)).max()) for each in maps)
    colormap = drawing.colormap(diverging=True)
    # One colour bar serves all, beside the pair that is furthest to the right.
    with_bar = max((ax for ax, _ in panels), key=lambda ax: round(ax.get_position().x1, 2))
    full = labels.say("effects.axis_interaction_in", measure=labels.measure(measure.targets, measure.unit))
    for (ax, _), style, pair in zip(panels, styles, maps, strict=True):
        bar_label = fitting_label(axes_size(ax)[1] - 2 * style.font.line, full, labels.say("effects.axis_effect"))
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
        if ax is with_bar:
            add_color_bar(ax, style, mesh, bar_label, labels.change_formatter(measure.unit, measure.targets))
        pair.x.label(ax.xaxis, style)
        xlabel, ylabel = (feature.axis_label(labels) for feature in pair.features)
        finish(ax, style, drawing, xlabel=xlabel, ylabel=ylabel)
    return maps


def _pair_map(ax: Axes, style: Style, term: Term) -> PairMap:
    """Categories go on the y axis, where their names can be read; of two such features, the one with more."""

    def cells_of(feature: Feature, axis: Axis) -> NumberCells | CategoryCells:
        n_that_fit = categories_that_fit(axis, style)
        if feature.is_category:
            return fit_categories(axis, style, feature, term.effect, min(MAX_CATEGORIES, n_that_fit))
        n_bins = np.clip(min(math.isqrt(len(term.effect) // _ROWS_PER_CELL), 2 * n_that_fit), _MIN_BINS, _MAX_BINS)
        return number_cells(*feature.places(term.effect), int(n_bins))

    across, up = sorted(term.features, key=lambda each: len(each.values.cat.categories) if each.is_category else 0)
    x, y = cells_of(across, ax.xaxis), cells_of(up, ax.yaxis)
    shape = len(y.edges) - 1, len(x.edges) - 1
    cells = np.where((x.of_rows >= 0) & (y.of_rows >= 0), y.of_rows * shape[1] + x.of_rows, -1)
    return PairMap((across, up), x, y, term.cell_means(cells, math.prod(shape)).reshape(shape))
