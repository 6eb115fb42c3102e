"""The panels of effects: main effects as curves or dots on one y scale, and pairs as heat maps on one colour scale."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from treeviz._data.times import axis_numbers, has_labels, time_of
from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span, limited_view
from treeviz._plots.charts.bars import draw_guides, reference_line
from treeviz._plots.charts.curves import RUG_HEIGHT, draw_curves, draw_rug
from treeviz._plots.charts.frame import finish
from treeviz._plots.charts.heat_map import (
    MISSING_HALF_WIDTH,
    HeatMap,
    add_color_bar,
    categories_that_fit,
    draw_heat_map,
    missing_cell_ends,
    with_missing_cell,
)
from treeviz._plots.charts.panel_grid import in_same_row
from treeviz._plots.charts.series import Curve, SeriesStyle
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import cell_size
from treeviz._plots.style.colors import mix
from treeviz._plots.style.style import MARKERS, Style
from treeviz._plots.style.ticks import Range, number_axis
from treeviz._text.labels import Labels
from treeviz.results.dependence import midpoints
from treeviz.results.measure import Measure

_MAX_CATEGORIES = 15
_MIN_CATEGORIES = 3
_LARGE_SHARE = 0.15  # of the rows; such a category is always named
_MAX_NAME_LINES = 3
_MAX_NAMED = 60  # of more categories, a few are named only if they hold most of the rows or of the effect
_WIDTH_SHARE = 0.4  # bins lie between those of equal width and those of equal counts
_LINES_AROUND = 5.5  # a panel's title, x axis and part of the note
_MAP_SHARE = 0.55  # of a panel's width
_NAME_SHARE = 0.35  # of a panel's width
_ROWS_PER_CELL = 6
_MIN_BINS, _MAX_BINS = 4, 16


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
    """A cell at 0, 1, 2 for each of the named categories, and perhaps a last one for all the others."""

    of_rows: np.ndarray
    texts: list[str]
    is_cut = False

    @property
    def edges(self) -> np.ndarray:
        return np.arange(len(self.texts) + 1) - 0.5

    @property
    def view(self) -> Range:
        return -0.5, len(self.texts) - 0.5

    def label(self, axis: Axis, style: Style) -> None:
        if axis is axis.axes.yaxis:
            font, width = style.font, _NAME_SHARE * cell_size(axis.axes)[0]
            n_lines = int(np.clip(_n_lines(axis.axes, style) / len(self.texts), 1, _MAX_NAME_LINES))
            axis.set_inverted(True)
        else:
            font, width, n_lines = style.small_font, _column_width(axis.axes, style, len(self.texts)), _MAX_NAME_LINES
        axis.set_ticks(range(len(self.texts)), font.fit_all(self.texts, width, n_lines))
        axis.set_tick_params(length=0, labelsize=font.size)


def _column_width(ax: Axes, style: Style, n_columns: int) -> float:
    """For the name under a column of a heat map, once the rows' names and the colour bar have taken their room."""
    return _MAP_SHARE * cell_size(ax)[0] / n_columns - style.small_font.size / 2


class Feature:
    """A feature's values at the rows. `effects` are those of the shown terms that have it, by their features."""

    def __init__(
        self, name: Hashable, values: pd.Series, weights: np.ndarray, effects: dict[tuple[Hashable, ...], np.ndarray]
    ) -> None:
        self.name, self.values, self.weights, self._effects = name, values, weights, effects
        self.is_free_text = has_labels(values) and not values.cat.ordered and self._has_too_many_labels()
        self.is_category = has_labels(values) and not self.is_free_text  # its axis names its values
        self.n_values = values.nunique(dropna=False)

    def _has_too_many_labels(self) -> bool:
        """Whether a few labels would say nothing about the rest, as with texts or identifiers."""
        codes = self.values.cat.codes.to_numpy(np.int64) + 1

        def few_hold_most(amounts: np.ndarray) -> bool:
            return bool(np.sort(np.bincount(codes, amounts))[-_MAX_CATEGORIES:].sum() >= amounts.sum() / 2)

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
    numbers, time = axis_numbers(values), time_of(values)
    numbers = np.where(np.abs(numbers) > LARGEST_DRAWN, np.copysign(np.inf, numbers), numbers)
    span = Span.of(name, np.unique(numbers), numbers, has_missing=bool(np.isnan(numbers).any()), time=time)
    return numbers, replace(span, is_cut=True) if np.isinf(numbers).any() else span


def _category_cells(
    labels: Labels, feature: Feature, effect: np.ndarray, limit: int, sort: bool = False
) -> CategoryCells:
    """The categories with most of the rows or of the effect, in their own order, or with `sort` the highest first."""
    codes, categories = pd.factorize(feature.values, sort=True, use_na_sentinel=False)
    shares, squares = np.bincount(codes, feature.weights), np.bincount(codes, feature.weights * effect**2)
    is_large = shares >= _LARGE_SHARE
    ranked = np.lexsort((-np.maximum(shares, squares / (squares.sum() or 1)), ~is_large))
    n_named = max(limit - 1, int(is_large.sum()))
    shown = np.sort(ranked[:n_named] if len(ranked) > n_named + 1 else ranked)
    if sort:
        means = np.bincount(codes, feature.weights * effect) / np.where(shares > 0, shares, np.nan)
        shown = shown[np.argsort(-means[shown], kind="stable")]
    cell_of = np.full(len(categories), len(shown))
    cell_of[shown] = np.arange(len(shown))
    texts = [labels.feature_value(feature.name, categories[code], is_category=feature.is_category) for code in shown]
    if len(shown) < len(categories):
        texts.append(labels.say("effects.row_others", count=len(categories) - len(shown)))
    return CategoryCells(cell_of[codes], texts)


def _n_lines(ax: Axes, style: Style) -> float:
    """How many lines of names fit along the y axis."""
    return cell_size(ax)[1] / (1.15 * style.font.line) - _LINES_AROUND


def _n_rows(ax: Axes, style: Style) -> int:
    return int(np.clip(_n_lines(ax, style), _MIN_CATEGORIES, _MAX_CATEGORIES))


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

    features: list[Feature]  # of a pair, one with only two values comes last
    effect: np.ndarray  # at the rows
    fidelity: float
    line: pd.DataFrame  # its part of the table "lines", which may be empty

    @property
    def is_map(self) -> bool:
        """A pair is a heat map, unless one feature has only two values, which then get a series each."""
        return len(self.features) == 2 and self.features[1].n_values > 2

    def cell_means(self, cells: np.ndarray, n_cells: int) -> np.ndarray:
        """The weighted mean effect in each cell, or NaN without rows. `cells` gives each row's cell, or -1."""
        is_placed, weights = cells >= 0, self.features[0].weights
        totals = np.bincount(cells[is_placed], weights[is_placed], n_cells)
        sums = np.bincount(cells[is_placed], (weights * self.effect)[is_placed], n_cells)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan))

    def series(self, ax: Axes, style: Style, cells: np.ndarray, n_cells: int) -> list[tuple[np.ndarray, SeriesStyle]]:
        """The cells' means: of all rows, or for a pair of those with each value of its second feature."""
        if len(self.features) == 1:
            return [(self.cell_means(cells, n_cells), SeriesStyle(style.main))]
        levels = _category_cells(style.labels, self.features[1], self.effect, 2)
        return [
            (
                self.cell_means(np.where(levels.of_rows == level, cells, -1), n_cells),
                SeriesStyle(style.series(level, 2), ("-", "--")[level], MARKERS[level], label=name),
            )
            for level, name in enumerate(style.font.fit_all(levels.texts, cell_size(ax)[0] / 3, 1))
        ]


def draw_on_one_scale(panels: list[tuple[Axes, Term]], drawing: Drawing, measure: Measure, label: str) -> list[Feature]:
    """Draws all panels but the heat maps, and returns the features that have rows out of view."""
    labels, cut, to_finish = drawing.labels, [], []
    formatter = labels.change_formatter(measure.unit, measure.targets)
    with_curves: list[Axes] = []
    with_dots: list[Axes] = []
    for position, (ax, term) in enumerate(panels):
        if term.is_map:
            continue
        style, feature = Style.of(ax, labels, drawing.color), term.features[0]
        effect_label = label if len(term.features) == 1 else labels.say("effects.axis_extra")
        if feature.is_category:
            if with_dots:
                ax.sharex(with_dots[0])
            with_dots.append(ax)
            _draw_dots(ax, style, drawing, term)
            number_axis(ax.xaxis, style, formatter)
            to_finish.append((ax, style, effect_label, ""))
            continue
        if with_curves:
            ax.sharey(with_curves[0])
            neighbor, earlier = panels[position - 1]
            is_alike = neighbor is with_curves[-1] and len(earlier.features) == len(term.features)
            if is_alike and in_same_row(ax, neighbor):  # that one shows the scale
                ax.tick_params(labelleft=False)
                effect_label = ""
        with_curves.append(ax)
        if _draw_curves(ax, style, drawing, term).is_cut:
            cut.append(feature)
        number_axis(ax.yaxis, style, formatter)
        to_finish.append((ax, style, feature.axis_label(labels), effect_label))

    ends = np.ravel([ax.dataLim.intervaly for ax in with_curves] + [ax.dataLim.intervalx for ax in with_dots])
    for ax in with_curves:  # with room for the rugs
        ax.update_datalim([(0, ends.min() - RUG_HEIGHT * np.ptp(ends)), (0, ends.max())], updatex=False)
    for ax in with_dots:
        ax.update_datalim([(ends.min(), 0), (ends.max(), 0)], updatey=False)
    for ax, style, xlabel, ylabel in to_finish:  # only now can a legend find a free place
        ax.autoscale_view()
        finish(ax, style, drawing, xlabel, ylabel)
    return cut


def _draw_curves(ax: Axes, style: Style, drawing: Drawing, term: Term) -> Span:
    numbers, span = term.features[0].places(term.effect)
    points, cells = np.unique(numbers, return_inverse=True)
    span, curves = span.put_on(ax.xaxis, style), []
    for means, series_style in term.series(ax, style, cells, len(points)):
        is_drawn = np.isfinite(points) & ~np.isnan(means)
        missing = float(means[-1]) if np.isnan(points[-1]) else None
        curves.append(Curve(points[is_drawn], means[is_drawn], series_style, missing=missing))
    if len(term.line):
        line = term.line[term.line["value"].abs().to_numpy() <= LARGEST_DRAWN]
        x, y, is_pale = line["value"].to_numpy(), line["effect"].to_numpy(), ~line["is_supported"].to_numpy(bool)
        is_point = line["is_point"].to_numpy(bool) if line["is_step"].any() else None
        curves = [replace(curves[0], x=x, y=y, is_point=is_point, is_pale=is_pale)]
    heights = np.concatenate([np.r_[0.0, curve.y[span.holds(curve.x)], curve.missing or 0.0] for curve in curves])
    reference_line(ax, style, y=0)
    with limited_view(ax, x=span.ends, y=(float(np.nanmin(heights)), float(np.nanmax(heights)))):
        draw_curves(ax, style, curves, span, drawing.line_kws)
        if not span.is_share:
            draw_rug(ax, style, span, numbers, term.features[0].weights)
    return span


def _draw_dots(ax: Axes, style: Style, drawing: Drawing, term: Term) -> None:
    feature = term.features[0]
    sort = len(term.features) == 1 and not feature.values.cat.ordered
    cells = _category_cells(style.labels, feature, term.effect, _n_rows(ax, style), sort)
    places = np.arange(len(cells.texts))
    reference_line(ax, style, x=0)
    draw_guides(ax, style, places)
    with limited_view(ax, y=cells.view):
        for means, own in term.series(ax, style, cells.of_rows, len(places)):
            keywords = {"color": own.color, "marker": own.marker, "markersize": 0.8 * style.marker_size}
            keywords |= {"label": own.label} | drawing.line_kws | {"linestyle": "none"}
            ax.hlines(places, 0, means, color=keywords["color"], linewidth=0.7 * style.line_width)
            ax.plot(means, places, **keywords)
    cells.label(ax.yaxis, style)


@dataclass(frozen=True)
class PairMap:
    """A pair's mean in each cell, `values[y, x]`, with the features on the x axis and on the y axis."""

    features: tuple[Feature, Feature]
    x: NumberCells | CategoryCells
    y: NumberCells | CategoryCells
    values: np.ndarray


def draw_maps(panels: list[tuple[Axes, Term]], drawing: Drawing, measure: Measure) -> list[PairMap]:
    if not panels:
        return []
    labels = drawing.labels
    styles = [Style.of(ax, labels) for ax, _ in panels]
    maps = [_pair_map(ax, style, term) for (ax, term), style in zip(panels, styles, strict=True)]
    largest = max(float(np.abs(np.nan_to_num(each.values)).max()) for each in maps)
    grey = mix(styles[0].axes_color, styles[0].text_color, 0.3)
    colormap = drawing.ramp(styles[0], signed=True).with_extremes(bad=grey)
    # One colour bar serves all, beside the pair that is furthest to the right.
    with_bar = max((ax for ax, _ in panels), key=lambda ax: round(ax.get_position().x1, 2))
    for (ax, _), style, pair in zip(panels, styles, maps, strict=True):
        with limited_view(ax, x=pair.x.view, y=pair.y.view):
            heat_map = HeatMap(pair.values, pair.x.edges, pair.y.edges)
            mesh = draw_heat_map(ax, style, heat_map, colormap, limits=(-largest, largest))
        mesh.sticky_edges.x[:], mesh.sticky_edges.y[:] = pair.x.view, pair.y.view
        ax.autoscale_view()
        pair.y.label(ax.yaxis, style)
        if ax is with_bar:
            formatter = labels.change_formatter(measure.unit, measure.targets)
            add_color_bar(ax, style, mesh, labels.say("effects.axis_extra"), formatter)
        pair.x.label(ax.xaxis, style)
        xlabel, ylabel = (feature.axis_label(labels) for feature in pair.features)
        is_low = _n_lines(ax, style) < _LINES_AROUND  # the title names the feature too
        finish(ax, style, drawing, xlabel, "" if is_low or pair.features[1].is_category else ylabel)
    return maps


def _pair_map(ax: Axes, style: Style, term: Term) -> PairMap:
    """Categories go on the y axis, where their names can be read; of two such features, the one with more."""

    def cells_of(feature: Feature, axis: Axis) -> NumberCells | CategoryCells:
        if not feature.is_category:
            n_bins = min(math.isqrt(len(term.effect) // _ROWS_PER_CELL), 2 * categories_that_fit(axis, style))
            return number_cells(*feature.places(term.effect), int(np.clip(n_bins, _MIN_BINS, _MAX_BINS)))
        for limit in range(_n_rows(ax, style), _MIN_CATEGORIES - 1, -1):  # columns are as wide as their words
            cells = _category_cells(style.labels, feature, term.effect, limit)
            widest = max(map(style.small_font.widest_word, cells.texts))
            if axis is ax.yaxis or widest <= _column_width(ax, style, len(cells.texts)):
                break
        return cells

    across, up = sorted(term.features, key=lambda each: each.n_values if each.is_category else 0)
    x, y = cells_of(across, ax.xaxis), cells_of(up, ax.yaxis)
    shape = len(y.edges) - 1, len(x.edges) - 1
    cells = np.where((x.of_rows >= 0) & (y.of_rows >= 0), y.of_rows * shape[1] + x.of_rows, -1)
    return PairMap((across, up), x, y, term.cell_means(cells, math.prod(shape)).reshape(shape))
