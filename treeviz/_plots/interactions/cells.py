"""Places a feature's values along one axis of a panel, and divides them into cells."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axis import Axis

from treeviz._data.categories import is_categorical
from treeviz._data.times import in_days, time_of
from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span
from treeviz._plots.charts.heat_map import MISSING_HALF_WIDTH, category_axis, missing_cell_ends, with_missing_cell
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range
from treeviz._text.labels import Labels
from treeviz.results.dependence import midpoints

MAX_CATEGORIES = 15
_MIN_CATEGORIES = 4  # rather than show fewer, we shorten their names
_MAX_NAMED = 60  # of more categories, a few are named only if they hold most of the rows or of the effect
_WIDTH_SHARE = 0.4  # bins lie between those of equal width and those of equal counts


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
        if all(_is_whole(tick.get_text(), cells.texts) for tick in axis.get_ticklabels()):
            return cells
    return _category_cells(style.labels, feature, effect, limit)


def _is_whole(fitted: str, names: list[str]) -> bool:
    breaks_word = bool(re.search(r"[^\W_]\n[a-z]", fitted)) and fitted.replace("\n", "") in names
    return "…" not in fitted and not breaks_word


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
