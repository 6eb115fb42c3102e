"""One feature's contributions: a scatter with a trend for numbers, and a strip of dots for each category."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patheffects import withStroke

from treeviz._data.sampling import sample_rows
from treeviz._data.times import axis_numbers, has_labels, time_of
from treeviz._plots.charts.axis_range import Span, limited_view, mark_missing, widened
from treeviz._plots.charts.bars import draw_guides, new_lanes
from treeviz._plots.charts.curves import RUG_HEIGHT, draw_rug
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import Rest, RowChoice, categories_note, choose_rows, place_rows
from treeviz._plots.charts.series import SeriesStyle, series_styles
from treeviz._plots.contributions.amounts import (
    amount_axis,
    amount_label,
    measure_in_english,
    result_notes,
    values_of,
)
from treeviz._plots.contributions.dots import (
    MAX_DOTS,
    CategoryMeans,
    Dots,
    Shading,
    category_means,
    sample_notes,
    swarm,
)
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions
from treeviz.results.smoothing import dense_range, loess, polynomial

_DOT_ALPHA = 0.5
_TREND_NAMES = {
    "loess": "contributions.legend_loess",
    "mean": "contributions.legend_mean",
    "polynomial": "contributions.legend_polynomial",
}
_ROWS_FOR_TREND = 50_000
_ROWS_PER_LOCAL_FIT = 30
# Contributions have little noise and sharp bends, so a local fit takes few of the rows where it can.
_SPANS = (0.12, 0.7)
_MAX_COUNTED_VALUES = 15  # with no more than these, each value's mean is the trend
_LONGEST_EMPTY_SHARE = 0.25  # of the range: the trend does not cross a longer stretch without rows
_MAX_CATEGORIES = 30


@dataclass(frozen=True)
class FeatureRows:
    """A feature's value and its contribution in every row of one series."""

    name: Hashable
    values: pd.Series
    amounts: np.ndarray
    weights: np.ndarray | None
    category_order: pd.Index  # of an ordered feature, with the categories that this series lacks


def feature_rows(result: Contributions, name: Hashable) -> FeatureRows:
    values = values_of(result, name)
    assert values is not None
    is_ordered = has_labels(values) and values.cat.ordered
    category_order = result.tables["data"][name].cat.categories if is_ordered else pd.Index([])
    return FeatureRows(name, values, result.values[0, :, result.features.index(name)], result.weights, category_order)


def draw_scatter(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    comparison: Comparison[Contributions],
    features: Sequence[FeatureRows],
    trend: Any,
    shading: Shading | None,
) -> None:
    """`features` has the rows of each series. `shading` colours the dots of a lone one."""
    labels, results, first = style.labels, comparison.results, comparison.first
    xlabel = labels.feature(features[0].name)
    begin(ax, style, Picture("a scatter of contributions", x=str(features[0].name), y=measure_in_english(first)))
    styles = series_styles(ax, style, drawing, comparison)
    all_x = [axis_numbers(each.values) for each in features]
    drawn_rows = [sample_rows(len(x), MAX_DOTS) for x in all_x]
    drawn_x = np.concatenate([x[rows] for x, rows in zip(all_x, drawn_rows, strict=True)])
    span = Span.of(features[0].name, drawn_x, drawn_x, bool(np.isnan(drawn_x).any()), time_of(features[0].values))
    span = span.put_on(ax.xaxis, style)

    dots = Dots(ax, style, drawing, len(drawn_x), enlargement=1.6)
    trend_notes = []
    amount_axis(ax.yaxis, style, first)
    amounts = np.concatenate([[0], *(each.amounts[rows] for each, rows in zip(features, drawn_rows, strict=True))])
    low, high = widened(amounts.min(), amounts.max())
    low, high = first.on_scale(np.array([low - RUG_HEIGHT * (high - low), high]))  # with room for the strip
    with limited_view(ax, x=widened(*span.ends), y=(low, high)):
        for feature, x, rows, series in zip(features, all_x, drawn_rows, styles, strict=True):
            _draw_dots(dots, span, x, first.on_scale(feature.amounts), rows, series, shading)
            draw_rug(ax, style, span, x, feature.weights)
            line = None if trend is None else fit_trend(x, feature.amounts, feature.weights, trend)
            if line is not None:
                name = labels.say(_TREND_NAMES[line["method"].iloc[0]], degree=trend)
                trend_notes.append(labels.say("contributions.note_trend", trend=name))
                y = first.on_scale(line["y"].to_numpy())
                _draw_trend(dots, line["x"].to_numpy(), y, series, shading is None)
            if series.label is not None:
                dots.add_key(series.label, series.color, series.marker, "none" if line is None else series.linestyle)

    # Several models see the same rows, which are to be counted once.
    counted = all_x[0] if comparison.is_dict else np.concatenate(all_x)
    drawable = counted[~np.isinf(counted)]
    notes = span.notes(labels, drawable, len(drawable)) + sample_notes(labels, len(drawn_x), sum(map(len, all_x)))
    if n_infinite := len(counted) - len(drawable):
        notes.append(labels.say("contributions.note_infinite", count=n_infinite, feature=xlabel))
    ylabel, notes = amount_label(labels, results), result_notes(labels, comparison, *notes, *trend_notes)
    finish(ax, style, drawing, xlabel=xlabel, ylabel=ylabel, notes=notes, legend_title=legend_title(comparison, labels))


def _draw_dots(
    dots: Dots, span: Span, x: np.ndarray, y: np.ndarray, rows: np.ndarray, series: SeriesStyle, shading: Shading | None
) -> None:
    """The dots of those rows. The ones whose x is missing are artists of their own, as a later call may move them."""

    def draw(chosen: np.ndarray) -> list[PathCollection]:
        at = np.nan_to_num(x[chosen], nan=span.missing_at)
        if shading is None:
            return [dots.plain(at, y[chosen], series.color, series.marker, _DOT_ALPHA)]
        return shading.draw(dots, at, y[chosen], chosen)

    drawn = draw(rows[np.isfinite(x[rows])])
    if np.isnan(x[rows]).any():
        mark_missing(*draw(rows[np.isnan(x[rows])]))
    if shading is not None:
        shading.add_color_bar(dots, drawn[0])


def _draw_trend(dots: Dots, x: np.ndarray, y: np.ndarray, series: SeriesStyle, is_colored: bool) -> None:
    """The line has a halo, by which it stands out from its dots. A named series' line has the shade of its dots."""
    ax, style, drawing = dots.ax, dots.style, dots.drawing
    keywords: dict[str, Any] = {"color": style.text_color, "linestyle": series.linestyle, "marker": "", "zorder": 3}
    if series.label is not None and is_colored:
        keywords["color"] = colors.mix(series.color, style.text_color, 0.3)
    width = drawing.line_kws.get("linewidth", style.line_width)
    keywords["path_effects"] = [withStroke(linewidth=width + style.line_width, foreground=style.axes_color, alpha=0.6)]
    ax.plot(x, y, **keywords | drawing.line_kws)


def fit_trend(x: np.ndarray, amounts: np.ndarray, weights: np.ndarray | None, trend: str | int) -> pd.DataFrame | None:
    """A line's `x`, `y` and `method`, as far as the rows are dense. None if they are so at one value only."""
    if weights is None:
        weights = np.ones(len(x))
    rows = np.flatnonzero(np.isfinite(x) & (weights > 0))
    rows = rows[sample_rows(len(rows), _ROWS_FOR_TREND)]
    x, amounts, weights = x[rows], amounts[rows], weights[rows]
    low, high = dense_range(x)
    if not low < high:
        return None
    if not isinstance(trend, str):
        at, fit = polynomial(x, amounts, trend, weights, (low, high))
        return pd.DataFrame({"x": at, "y": fit, "method": "polynomial"})
    inside = (x >= low) & (x <= high)
    x, amounts, weights = x[inside], amounts[inside], weights[inside]
    distinct, codes = np.unique(x, return_inverse=True)
    if len(distinct) <= min(_MAX_COUNTED_VALUES, len(x) / 2):
        # A line through a count's common values would overshoot its rare ones.
        means = np.bincount(codes, weights * amounts) / np.bincount(codes, weights)
        return pd.DataFrame({"x": distinct, "y": means, "method": "mean"})

    at, fits = loess(x, amounts[:, np.newaxis], weights, float(np.clip(_ROWS_PER_LOCAL_FIT / len(x), *_SPANS)))
    fit = np.clip(fits[:, 0], amounts.min(), amounts.max())  # a local line can overshoot a step
    if len(x) >= _ROWS_PER_LOCAL_FIT:
        is_empty = np.diff(distinct) > _LONGEST_EMPTY_SHARE * np.ptp(distinct)
        for start, end in zip(distinct[:-1][is_empty], distinct[1:][is_empty], strict=True):
            fit[(at > start) & (at < end)] = np.nan
    return pd.DataFrame({"x": at, "y": fit, "method": "loess"})


def categories_of(columns: Sequence[pd.Series]) -> list[Hashable]:
    """The categories that any series has, and last None if values are missing."""
    labels = [label for values in columns for label in values.cat.categories.tolist()]
    if any(values.hasnans for values in columns):
        labels.append(None)
    return list(dict.fromkeys(labels))


def draw_strips(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    comparison: Comparison[Contributions],
    features: Sequence[FeatureRows],
    shading: Shading | None,
) -> None:
    """`features` has the rows of each series. `shading` colours the dots of a lone one."""
    labels, results, first = style.labels, comparison.results, comparison.first
    ylabel = labels.feature(features[0].name)
    begin(ax, style, Picture("strips of contributions", x=measure_in_english(first), y=str(features[0].name)))
    styles = series_styles(ax, style, drawing, comparison)
    summaries = [category_means(each.values, each.amounts, each.weights) for each in features]
    categories, choice = _choose_categories(ax, style, drawing, features, summaries)
    y = place_rows(ax, style, choice.rows)
    place_of = {categories[position]: place for position, place in zip(choice.shown, y, strict=True)}
    # Each series' y for each of its categories, or NaN for one that has no row.
    places = [np.array([place_of.get(label, np.nan) for label in summary.labels]) for summary in summaries]
    shown_rows = [np.flatnonzero(~np.isnan(own[each.codes])) for own, each in zip(places, summaries, strict=True)]
    drawn_rows = [rows[sample_rows(len(rows), MAX_DOTS)] for rows in shown_rows]
    drawn_amounts = np.concatenate([each.amounts[rows] for each, rows in zip(features, drawn_rows, strict=True)])
    ends = float(drawn_amounts.min()), float(drawn_amounts.max())

    amount_axis(ax.xaxis, style, first)
    draw_guides(ax, style, y)
    dots = Dots(ax, style, drawing, len(drawn_amounts))
    line: dict[str, Any] = {"color": style.text_color, "linewidth": style.line_width}
    line |= {name: drawing.line_kws[name] for name in ("color", "linewidth", "alpha") if name in drawing.line_kws}
    for position, lane in enumerate(new_lanes(ax, style, len(features))):
        series, summary, rows = styles[position], summaries[position], drawn_rows[position]
        amounts = features[position].amounts[rows]
        lane_y = places[position] + lane.offset
        dot_y = lane_y[summary.codes[rows]]
        for on_row in [dot_y == place for place in np.unique(dot_y)]:
            dot_y[on_row] += swarm(amounts[on_row], ends, 0.85 * lane.height)
        if shading is None:
            lane.keep(dots.plain(first.on_scale(amounts), dot_y, series.color, series.marker, 0.6))
        else:
            drawn = shading.draw(dots, first.on_scale(amounts), dot_y, rows)
            lane.keep(*drawn)
            shading.add_color_bar(dots, drawn[0])
        if series.label is not None:
            dots.add_key(series.label, series.color if shading is None else style.grey, series.marker)
        known = ~np.isnan(lane_y + summary.means)
        low, high = lane_y[known] - lane.height / 2, lane_y[known] + lane.height / 2
        lane.keep(ax.vlines(first.on_scale(summary.means[known]), low, high, zorder=3, **line))

    notes = categories_note(len(choice.rest), choice.is_ordered, labels)
    notes += sample_notes(labels, len(drawn_amounts), sum(map(len, shown_rows)))
    notes = result_notes(labels, comparison, *notes, labels.say("contributions.note_means"))
    xlabel = amount_label(labels, results)
    finish(ax, style, drawing, xlabel=xlabel, ylabel=ylabel, notes=notes, legend_title=legend_title(comparison, labels))


def _choose_categories(
    ax: Axes, style: Style, drawing: Drawing, features: Sequence[FeatureRows], summaries: Sequence[CategoryMeans]
) -> tuple[list[Hashable], RowChoice]:
    """The categories, the commonest first, and those that get a row: in their own order, or else by their mean."""
    categories = categories_of([each.values for each in features])
    position_of = {label: position for position, label in enumerate(categories)}
    counts, totals = np.zeros((2, len(categories)))
    for summary in summaries:
        positions = [position_of[label] for label in summary.labels]
        counts[positions] += summary.counts
        totals[positions] += summary.counts * np.nan_to_num(summary.means)
    ranks = -totals / counts
    if features[0].values.cat.ordered:
        own = features[0].category_order.get_indexer(pd.Index(categories, dtype=object))
        ranks = np.where(own < 0, np.inf, own)  # missing values come last

    commonest = np.argsort(-counts, kind="stable")
    categories = [categories[position] for position in commonest]
    texts = [style.labels.feature_value(features[0].name, label, is_category=True) for label in categories]
    choice = choose_rows(ax, style, drawing, categories, texts, _MAX_CATEGORIES, len(features), 2, Rest.DROP)
    return categories, choice.sorted_by(ranks[commonest])
