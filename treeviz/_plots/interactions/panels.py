"""Draws the terms of an `Effects` into Axes: main effects on one y scale, and pairs on one colour scale."""

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap

from treeviz._plots.arguments import Drawing
from treeviz._plots.charts.axis_range import Span, limited_view
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.color_bar import add_color_bar
from treeviz._plots.charts.curves import RUG_HEIGHT, draw_curves, draw_rug
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.heat_map import HeatMap, categories_that_fit, draw_heat_map
from treeviz._plots.charts.series import Curve, SeriesStyle
from treeviz._plots.interactions.cells import (
    CategoryCells,
    NumberCells,
    category_cells,
    is_category,
    number_cells,
    span_of,
)
from treeviz._plots.interactions.source import scope_notes
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.room import axes_size, cell_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range, number_axis
from treeviz._text.labels import Labels
from treeviz.compute._interactions.effects_result import Effects, Term

_ROWS_PER_CELL = 6
_FEWEST_BINS, _MOST_BINS = 4, 16
_MOST_CATEGORIES = 15
_CATEGORY_SHARE = 0.85  # of those that fit a lone Axes: the labels of other panels take room too
_OUTLINE_COLOR = (0.6, 0.6, 0.6, 1.0)
_TITLE_KEYS = (  # of the first panel and of the others, the longest first
    ("effects.title_first_panel", "effects.title_panels"),
    ("effects.title_first_panel_short", "effects.title_panels_short"),
)


@dataclass(frozen=True)
class _PairMap:
    """A pair's mean in each cell, `values[y, x]`, with the features on the x axis and on the y axis."""

    features: tuple[Hashable, Hashable]
    x: NumberCells | CategoryCells
    y: NumberCells | CategoryCells
    values: np.ndarray


def fidelity_sentence(labels: Labels, effects: Effects) -> str:
    """How much of the model all the terms are."""
    terms, scope = effects._terms[0], effects._scope
    measure = labels.measure(scope.targets, scope.unit)
    if not terms:
        return labels.say("effects.text_no_terms", measure=measure)
    share = _share(labels, terms[-1])
    if len(terms) == 1:
        return labels.say("effects.title_fidelity_of_one", share=share, measure=measure)
    return labels.say("effects.title_fidelity", count=len(terms), share=share, measure=measure)


def draw_effect_panels(axes: Sequence[Axes], drawing: Drawing, effects: Effects, titles: bool = True) -> list[str]:
    """Draws one target's terms, one into each Axes, and returns the caveats for the caller to write.

    `titles` puts the fidelity so far above each panel.
    """
    labels, terms = drawing.labels, effects._terms[0]
    quiet = copy.copy(drawing)
    quiet.note, quiet.legend = False, False
    panels = list(zip(axes, terms, strict=True))
    pairs = [(ax, term) for ax, term in panels if len(term.features) == 2]
    maps = _draw_pairs(pairs, quiet, effects)  # first, as their labels take the most room
    cut = _draw_main_effects(panels, quiet, effects)
    if titles and panels:
        _add_titles(panels, labels)

    notes = scope_notes(labels, effects._scope)
    for pair in maps:
        cut += [name for name, cells in zip(pair.features, (pair.x, pair.y), strict=True) if cells.is_cut]
    return notes + _cut_notes(labels, effects, list(dict.fromkeys(cut)))


def _cut_notes(labels: Labels, effects: Effects, cut: list[Hashable]) -> list[str]:
    """What is said of the features that have rows out of view."""
    categories = [labels.feature(name) for name in cut if is_category(effects._feature_values[name])]
    numbers = [labels.feature(name) for name in cut if not is_category(effects._feature_values[name])]
    notes = []
    if categories:
        notes.append(labels.say("effects.note_minor", features=labels.listing(categories)))
    if numbers:
        notes.append(labels.say("effects.note_outliers", features=labels.listing(numbers)))
    return notes


def _add_titles(panels: list[tuple[Axes, Term]], labels: Labels) -> None:
    font = Font.from_rc("axes.labelsize")
    shares = [_share(labels, term) for _, term in panels]
    for first_key, key in _TITLE_KEYS:
        texts = [labels.say(first_key, share=shares[0])]
        texts += [labels.say(key, number=number, share=share) for number, share in enumerate(shares[1:], 2)]
        if max(map(font.width, texts)) <= 0.6 * min(cell_size(ax)[0] for ax, _ in panels):
            break
    for (ax, _), text in zip(panels, texts, strict=True):
        ax.set_title(text, loc="left", size=font.size)


def _share(labels: Labels, term: Term) -> str:
    return labels.numbers.percent(round(term.fidelity, 9), decimals=0)


def _in_same_row(ax: Axes, other: Axes) -> bool:
    return bool(ax.get_position().containsy(other.get_position().intervaly.mean()))


def _fitting_label(ax: Axes, full: str, short: str) -> str:
    """A small panel leaves the measure to the sentence that states the fidelity."""
    wrapped = Font.from_rc("axes.labelsize").wrap(full, 0.8 * axes_size(ax)[1])
    return full if count_lines(wrapped) <= 2 else short


def _draw_main_effects(panels: list[tuple[Axes, Term]], drawing: Drawing, effects: Effects) -> list[Hashable]:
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
        if drawn and drawn[-1] is panels[position - 1][0] and _in_same_row(ax, drawn[-1]):
            ax.tick_params(labelleft=False)  # its neighbour shows the scale
        else:
            full = labels.change_label(scope.targets, scope.unit)
            ylabel = _fitting_label(ax, full, labels.say("effects.axis_effect"))
        reference_line(ax, style, y=0)
        draw = _draw_categories if is_category(effects._feature_values[name]) else _draw_curve
        if draw(ax, style, drawing, effects, term).is_cut:
            cut.append(name)
        number_axis(ax.yaxis, style, labels.formatter(scope.unit))
        finish(ax, style, drawing, xlabel=labels.feature(name), ylabel=ylabel)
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
    numbers = effects._feature_values[name].to_numpy(float)
    points, cells = np.unique(numbers, return_inverse=True)
    means = effects._cell_means(term, cells, len(points))
    is_drawn = np.isfinite(points) & ~np.isnan(means)
    missing = float(means[-1]) if np.isnan(points[-1]) else None
    span = span_of(name, numbers).put_on(ax.xaxis, style)
    curve = Curve(points[is_drawn], means[is_drawn], SeriesStyle(style.main), missing=missing)
    with limited_view(ax, x=span.ends, y=_heights_in_view(curve, span)):
        draw_curves(ax, style, [curve], span, drawing.line_kws)
        draw_rug(ax, style, span, numbers, effects._shares)
    return span


def _heights_in_view(curve: Curve, span: Span) -> Range:
    heights = np.r_[0.0, curve.y[span.holds(curve.x)], curve.missing or 0.0]
    return float(np.nanmin(heights)), float(np.nanmax(heights))


def _draw_categories(ax: Axes, style: Style, drawing: Drawing, effects: Effects, term: Term) -> CategoryCells:
    (name,) = term.features
    values = effects._feature_values[name]
    most = min(_MOST_CATEGORIES, max(2, int(_CATEGORY_SHARE * axes_size(ax)[0] / (1.15 * style.font.line))))
    cells = category_cells(style.labels, name, values, effects._shares, term.values, most)
    if not values.cat.ordered:
        cells = cells.sorted_by(effects._cell_means(term, cells.of_rows, len(cells.texts)))
    means = effects._cell_means(term, cells.of_rows, len(cells.texts))
    keywords = {"color": style.main, "marker": "o", "markersize": 0.8 * style.marker_size, "linestyle": "none"}
    keywords.update(drawing.line_kws, linestyle="none")
    places = np.arange(len(means))
    with limited_view(ax, x=cells.view):
        ax.vlines(places, 0, means, color=keywords["color"], linewidth=0.7 * style.line_width)
        ax.plot(places, means, **keywords)
    cells.label(ax.xaxis, style)
    return cells


def _draw_pairs(panels: list[tuple[Axes, Term]], drawing: Drawing, effects: Effects) -> list[_PairMap]:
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
            bar_label = _fitting_label(ax, full, labels.say("effects.axis_effect"))
        _draw_pair(ax, style, drawing, effects, pair, colormap, largest, bar_label)
    return maps


def _draw_pair(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    effects: Effects,
    pair: _PairMap,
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
        add_color_bar(ax, style, mesh, bar_label, labels.formatter(effects._scope.unit))
    pair.x.label(ax.xaxis, style)
    finish(ax, style, drawing, xlabel=labels.feature(pair.features[0]), ylabel=labels.feature(pair.features[1]))


def _pair_map(ax: Axes, style: Style, effects: Effects, term: Term) -> _PairMap:
    """Categories go on the y axis, where their names can be read; of two such features, the one with more."""

    def n_categories(name: Hashable) -> int:
        values = effects._feature_values[name]
        return len(values.cat.categories) if is_category(values) else 0

    def cells_of(name: Hashable, axis: Axis) -> NumberCells | CategoryCells:
        values = effects._feature_values[name]
        n_that_fit = categories_that_fit(axis, style)
        if is_category(values):
            most = min(_MOST_CATEGORIES, n_that_fit)
            return category_cells(style.labels, name, values, effects._shares, term.values, most)
        n_bins = np.clip(min(math.isqrt(len(values) // _ROWS_PER_CELL), 2 * n_that_fit), _FEWEST_BINS, _MOST_BINS)
        return number_cells(name, values, int(n_bins))

    x_name, y_name = sorted(term.features, key=n_categories)
    x, y = cells_of(x_name, ax.xaxis), cells_of(y_name, ax.yaxis)
    shape = len(y.edges) - 1, len(x.edges) - 1
    cells = np.where((x.of_rows >= 0) & (y.of_rows >= 0), y.of_rows * shape[1] + x.of_rows, -1)
    return _PairMap((x_name, y_name), x, y, effects._cell_means(term, cells, math.prod(shape)).reshape(shape))
