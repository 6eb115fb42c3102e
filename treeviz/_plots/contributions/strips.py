"""A categorical feature's contributions, as a strip of dots and a mean per category."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_guides, new_lanes
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.rows import Rest, RowChoice, categories_note, choose_rows, place_rows
from treeviz._plots.charts.series import series_styles
from treeviz._plots.contributions.amounts import (
    amount_axis,
    amount_label,
    measure_in_english,
    result_notes,
    sample_notes,
)
from treeviz._plots.contributions.dots import Dots, Shading, dot_colormap, rows_to_draw, swarm
from treeviz._plots.contributions.one_feature import CategoryMeans, FeatureRows, category_means
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

_MAX_CATEGORIES = 30
_DOT_ALPHA = 0.6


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
    drawn_rows = [rows[rows_to_draw(len(rows))] for rows in shown_rows]
    drawn_amounts = np.concatenate([each.amounts[rows] for each, rows in zip(features, drawn_rows, strict=True)])
    ends = float(drawn_amounts.min()), float(drawn_amounts.max())

    amount_axis(ax.xaxis, style, first)
    draw_guides(ax, style, y)
    dots = Dots(ax, style, drawing, len(drawn_amounts))
    for position, lane in enumerate(new_lanes(ax, style, len(features))):
        series, summary, rows = styles[position], summaries[position], drawn_rows[position]
        amounts = features[position].amounts[rows]
        lane_y = places[position] + lane.offset
        dot_y = _pile_up(lane_y[summary.codes[rows]], amounts, ends, 0.85 * lane.height)
        if shading is None:
            lane.keep(dots.plain(first.on_scale(amounts), dot_y, series.color, series.marker, _DOT_ALPHA))
            dots.add_key(series.label or labels.say("contributions.legend_rows"), series.color, series.marker)
        else:
            colormap = dot_colormap(style, drawing, follows_color=False)
            drawn = shading.draw(dots, first.on_scale(amounts), dot_y, rows, colormap)
            lane.keep(*drawn)
            shading.add_color_bar(dots, drawn[0])
            dots.add_key(series.label or labels.say("contributions.legend_rows"), style.grey)
        known = ~np.isnan(lane_y + summary.means)
        lane.keep(_draw_means(ax, style, drawing, first.on_scale(summary.means[known]), lane_y[known], lane.height))
    mean: dict[str, Any] = {"marker": "|", "markeredgewidth": style.line_width, "linestyle": "none"}
    mean_color = drawing.line_kws.get("color", style.text_color)
    ax.plot([], [], color=mean_color, label=once(ax, labels.say("contributions.legend_mean")), **mean)

    notes = [
        *result_notes(labels, comparison),
        *sample_notes(labels, len(drawn_amounts), sum(map(len, shown_rows))),
        *categories_note(len(choice.rest), choice.is_ordered, labels),
    ]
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
        ranks = _own_order(features, categories)

    commonest = np.argsort(-counts, kind="stable")
    categories = [categories[position] for position in commonest]
    texts = [style.labels.feature_value(features[0].name, label, is_category=True) for label in categories]
    choice = choose_rows(ax, style, drawing, categories, texts, _MAX_CATEGORIES, len(features), 2, Rest.DROP)
    return categories, choice.sorted_by(ranks[commonest])


def _own_order(features: Sequence[FeatureRows], categories: Sequence[Hashable]) -> np.ndarray:
    """Each ordered category's rank, with missing values last."""
    ranks = features[0].category_order.get_indexer(pd.Index(categories, dtype=object))
    return np.where(ranks < 0, np.inf, ranks)


def _pile_up(y: np.ndarray, amounts: np.ndarray, ends: tuple[float, float], thickness: float) -> np.ndarray:
    """Spreads the dots that share a y into a swarm around it."""
    spread = y.copy()
    for place in np.unique(y):
        spread[y == place] += swarm(amounts[y == place], ends, thickness)
    return spread


def _draw_means(ax: Axes, style: Style, drawing: Drawing, x: np.ndarray, y: np.ndarray, height: float) -> Any:
    keywords: dict[str, Any] = {"color": style.text_color, "linewidth": style.line_width, "zorder": 3}
    keywords |= {name: drawing.line_kws[name] for name in ("color", "linewidth", "alpha") if name in drawing.line_kws}
    return ax.vlines(x, y - height / 2, y + height / 2, **keywords)
