"""The panels of effects: main effects as curves or dots on one y scale, and pairs as heat maps on one colour scale."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from treeviz._data.categories import is_categorical
from treeviz._data.times import in_days, time_of
from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span, limited_view
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.curves import RUG_HEIGHT, draw_curves, draw_rug
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.heat_map import (
    MISSING_HALF_WIDTH,
    HeatMap,
    add_color_bar,
    categories_that_fit,
    category_axis,
    draw_heat_map,
    missing_cell_ends,
    with_missing_cell,
)
from treeviz._plots.charts.panel_grid import fitting_label, in_same_row
from treeviz._plots.charts.series import Curve, SeriesStyle
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range, number_axis
from treeviz._text.labels import Labels
from treeviz.results.dependence import midpoints
from treeviz.results.measure import Measure

MAX_CATEGORIES = 15
_MIN_CATEGORIES = 4  # rather than show fewer, we shorten their names
_MAX_NAMED = 60  # of more categories, a few are named only if they hold most of the rows or of the effect
_WIDTH_SHARE = 0.4  # bins lie between those of equal width and those of equal counts
_CATEGORY_SHARE = 0.85  # of those that fit a lone Axes: the labels of other panels take room too
_ROWS_PER_CELL = 6
_MIN_BINS, _MAX_BINS = 4, 16
_OUTLINE_COLOR = (0.6, 0.6, 0.6, 0.35)


@dataclass(frozen=True)
class NumberCells:
    """Bins of a numeric feature, and apart from them one cell for its missing values."""

    of_rows: np.ndarray
    edges: np.ndarray
    view: Range
    span: Span

    @property
    def is_cut(self) -> bool:
        return self.span.is_cut

    def label(self, axis: Axis, style: Style) -> None:
        self.span.put_on(axis, style)


@dataclass(frozen=True)
class CategoryCells:
    """A cell at 0, 1, 2 for each of the shown categories. The other rows' cell is -1."""

    of_rows: np.ndarray
    texts: list[str]
    is_cut: bool  # some categories are left out

    @property
    def edges(self) -> np.ndarray:
        return np.arange(len(self.texts) + 1) - 0.5

    @property
    def view(self) -> Range:
        return -0.5, len(self.texts) - 0.5

    def label(self, axis: Axis, style: Style) -> None:
        category_axis(axis, style, self.texts)

    def sorted_by(self, values: np.ndarray) -> "CategoryCells":
        order = np.argsort(values, kind="stable")
        new_cell = np.append(np.argsort(order), -1)
        return CategoryCells(new_cell[self.of_rows], [self.texts[cell] for cell in order], self.is_cut)


class Feature:
    """A feature's values at the rows. `effects` are those of the shown terms that have it, by their features."""

    def __init__(
        self, name: Hashable, values: pd.Series, weights: np.ndarray, effects: dict[tuple[Hashable, ...], np.ndarray]
    ) -> None:
        self.name, self.values, self.weights, self._effects = name, values, weights, effects
        has_labels = is_categorical(values) and time_of(values) is None
        self.is_free_text = has_labels and not values.cat.ordered and self._has_too_many_labels()
        self.is_category = has_labels and not self.is_free_text  # its axis names its values

    def _has_too_many_labels(self) -> bool:
        """Whether a few labels would say nothing about the rest, as with texts or identifiers."""
        codes = self.values.cat.codes.to_numpy(np.int64) + 1

        def few_hold_most(amounts: np.ndarray) -> bool:
            return bool(np.sort(np.bincount(codes, amounts))[-MAX_CATEGORIES:].sum() >= amounts.sum() / 2)

        n_labels = len(np.unique(codes))
        if few_hold_most(np.ones(len(codes))):
            return False
        if n_labels > len(codes) / 2:
            return True
        squares = sum(effect**2 for effect in self._effects.values())
        return n_labels > _MAX_NAMED and not few_hold_most(self.weights * squares)

    def axis_label(self, labels: Labels) -> str:
        text = labels.feature(self.name)
        return labels.say("effects.axis_sorted_rows", feature=text) if self.is_free_text else text

    def places(self, effect: np.ndarray) -> tuple[np.ndarray, Span]:
        """Each row's place on the axis. Free text runs from 0 to 1, sorted by its main effect or else by `effect`."""
        if not self.is_free_text:
            return along_axis(self.name, self.values)
        order = np.argsort(self._effects.get((self.name,), effect), kind="stable")
        places = np.empty(len(order))
        places[order] = np.cumsum(self.weights[order]) - self.weights[order] / 2
        span = Span(self.name, 0.0, 1.0, (0.0, 1.0), whole=False, has_missing=False, is_cut=False, is_share=True)
        return places, span


def along_axis(name: Hashable, values: pd.Series) -> tuple[np.ndarray, Span]:
    """Each row's place on an axis of numbers or times, and the stretch of it that is in view."""
    time = time_of(values)
    numbers = values.to_numpy(float) if time is None else in_days(values, time)
    numbers = np.where(np.abs(numbers) > LARGEST_DRAWN, np.copysign(np.inf, numbers), numbers)
    span = Span.of(name, np.unique(numbers), numbers, has_missing=bool(np.isnan(numbers).any()), time=time)
    return numbers, replace(span, is_cut=True) if np.isinf(numbers).any() else span


def _category_cells(labels: Labels, feature: Feature, effect: np.ndarray, limit: int) -> CategoryCells:
    """The categories that hold most of an effect's variance, in their own order and with the missing values last."""
    name, values, shares = feature.name, feature.values, feature.weights
    categories = [*values.cat.categories, np.nan]
    codes = np.where(values.isna(), len(categories) - 1, values.cat.codes.to_numpy(np.int64))
    weights = np.bincount(codes, shares, len(categories))
    n_present = int(np.count_nonzero(weights))
    variances = np.bincount(codes, shares * effect**2, len(categories))
    ranked = np.lexsort((-weights, -variances))
    shown = np.sort(ranked[: min(limit, n_present)])
    cell_of = np.full(len(categories), -1)
    cell_of[shown] = np.arange(len(shown))
    texts = [labels.feature_value(name, categories[code], is_category=True) for code in shown]
    return CategoryCells(cell_of[codes], texts, is_cut=len(shown) < n_present)


def fit_categories(axis: Axis, style: Style, feature: Feature, effect: np.ndarray, limit: int) -> CategoryCells:
    """Fewer than `limit` categories, if their names then have room to wrap and need no shortening."""
    for count in range(limit, _MIN_CATEGORIES - 1, -1):
        cells = _category_cells(style.labels, feature, effect, count)
        category_axis(axis, style, cells.texts, is_heat_map=False)
        ticks = [tick.get_text() for tick in axis.get_ticklabels()]
        broken = [text for text in ticks if re.search(r"[^\W_]\n[a-z]", text) and text.replace("\n", "") in cells.texts]
        if not broken and "…" not in "".join(ticks):
            return cells
    return _category_cells(style.labels, feature, effect, limit)


def number_cells(numbers: np.ndarray, span: Span, n_bins: int) -> NumberCells:
    """Few distinct values get a cell each. Far outliers get one on either side, which lies out of view."""
    finite = numbers[np.isfinite(numbers)]
    edges = _bin_edges(span, finite[span.holds(finite)], n_bins)
    if span.has_missing:  # the bins must not reach their cell
        reach = MISSING_HALF_WIDTH * span.length
        edges = np.clip(edges, span.low - reach, span.high + reach)
    view = float(edges[0]), float(edges[-1])
    if finite.min(initial=np.inf) < edges[0]:
        edges = np.r_[finite.min(), edges]
    if finite.max(initial=-np.inf) > edges[-1]:
        edges = np.r_[edges, finite.max()]
    cells = np.searchsorted(edges[1:-1], numbers, side="right")
    cells[~np.isfinite(numbers)] = -1

    if span.has_missing:
        low, high = missing_cell_ends(span)
        view = min(view[0], low), max(view[1], high)
        edges, cells = with_missing_cell(span, edges, cells, np.isnan(numbers))
    return NumberCells(cells, edges, view, span)


def _bin_edges(span: Span, numbers: np.ndarray, n_bins: int) -> np.ndarray:
    distinct = np.unique(numbers)
    if len(distinct) <= 1:
        return span.low + np.array([-0.5, 0.5]) * span.length
    if len(distinct) <= n_bins:
        half_step = np.diff(distinct).min() / 2
        return np.asarray(np.r_[span.low - half_step, midpoints(distinct), span.high + half_step])
    # Equal widths would put most of a skewed feature's rows in one bin, and equal counts make bins too thin to see.
    steps = np.linspace(0, 1, n_bins + 1)
    edges = _WIDTH_SHARE * (span.low + steps * span.length) + (1 - _WIDTH_SHARE) * np.quantile(numbers, steps)
    edges[[0, -1]] = span.low, span.high
    if span.whole:
        edges = np.unique(np.r_[span.low - 0.5, np.floor(edges[1:]) + 0.5])
    return np.asarray(edges)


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
