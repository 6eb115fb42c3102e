"""Every row's contributions, as a swarm of dots per feature that are coloured by the feature's value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.arguments import Drawing
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import draw_guides, new_lanes
from treeviz._plots.charts.color_bar import add_color_bar
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import RowChoice, choose_rows, place_rows
from treeviz._plots.charts.series import next_styles
from treeviz._plots.contributions.amounts import DEFAULT_TOP, amount_axis
from treeviz._plots.contributions.dots import MISSING_MARKER, Dots, rows_to_draw, swarm
from treeviz._plots.contributions.row_keys import KeyedRow, draw_key, place_keys
from treeviz._plots.contributions.styles import dot_colormap
from treeviz._plots.contributions.words import amount_label, sample_notes, scale_notes
from treeviz._plots.style.style import Style
from treeviz.compute import Contributions
from treeviz.compute._contributions.summaries import CategoryMeans, category_means, sum_of_features

# Colours that viridis lacks and that differ in lightness, each with a marker of its own.
_CATEGORY_LOOKS = (("#D55E00", "s"), ("#56B4E9", "^"), ("#882255", "D"), ("#E69F00", "v"), ("#CC79A7", "P"))
_COLOR_QUANTILES = (0.05, 0.95)  # of a feature's values, at the ends of the colour bar
_THICKEST_SWARM = 0.8  # rows


@dataclass(frozen=True)
class Swarm:
    """One feature's dots. It has `shades` from 0 to 1 if its values have an order, else `categories`, or neither."""

    amounts: np.ndarray
    x: np.ndarray
    y: np.ndarray
    shades: np.ndarray | None = None  # NaN where the value is missing
    categories: CategoryMeans | None = None


def draw_beeswarm(ax: Axes, style: Style, drawing: Drawing, result: Contributions) -> None:
    """`result` has one target."""
    labels = style.labels
    begin(ax, style, Picture("a beeswarm", is_alone=True))
    ranking = np.argsort(-result._totals["mean_abs"][0], kind="stable")
    names = [result._features[position] for position in ranking]
    texts = [labels.feature(name) for name in names]
    choice = choose_rows(ax, style, drawing, names, texts, DEFAULT_TOP, n_series=2)  # a swarm needs two lanes' height
    y = place_rows(ax, style, choice.rows)
    (lane,) = new_lanes(ax, style, 1)
    rows = rows_to_draw(len(result._index))
    swarms = _make_swarms(result, ranking, choice, rows, y, min(_THICKEST_SWARM, 1.6 * lane.height))

    amount_axis(ax.xaxis, style, result)
    draw_guides(ax, style, y)
    dots = Dots(ax, style, drawing, len(rows))
    _draw_shaded(dots, [each for each in swarms if each.shades is not None])
    for each in swarms:
        if each.shades is None and each.categories is None:
            dots.plain(each.x, each.y, style.grey)
    _draw_categories_and_keys(dots, result, swarms, y)
    (series,) = next_styles(ax, style, drawing, colors=[style.grey])
    if series.label is not None:
        dots.add_key(series.label, series.color)
    notes = [*scale_notes(labels, [result]), *sample_notes(labels, len(rows), len(result._index)), *choice.notes]
    finish(ax, style, drawing, xlabel=amount_label(labels, [result]), notes=notes)


def _make_swarms(
    result: Contributions, ranking: np.ndarray, choice: RowChoice, rows: np.ndarray, y: np.ndarray, thickness: float
) -> list[Swarm]:
    data = result._data.take(rows)
    shown = ranking[choice.shown]
    amounts = [result._values[0, rows, position] for position in shown]
    columns = [data.of(result._features[position]) for position in shown]
    if choice.is_folded:
        amounts.append(sum_of_features(result, ranking[choice.rest].tolist())[rows])
        columns.append(None)

    ends = float(np.min(amounts)), float(np.max(amounts))
    swarms = []
    for place, own, column in zip(y, amounts, columns, strict=True):
        shades = categories = None
        if column is not None and column.dtype == "category" and not column.cat.ordered:
            categories = category_means(column, own)
        elif column is not None:
            shades = _shades(column)
        swarms.append(Swarm(own, result._on_scale(own), place + swarm(own, ends, thickness), shades, categories))
    return swarms


def _shades(column: pd.Series) -> np.ndarray:
    """Where each value lies between the feature's low and high ones."""
    if column.dtype == "category":
        column = column.cat.codes.where(column.notna())
    values = column.to_numpy(float) / 2  # so that no difference overflows
    finite = values[np.isfinite(values)]
    low = high = 0.0
    if len(finite):
        low, high = np.quantile(finite, _COLOR_QUANTILES)
        if low == high:
            low, high = finite.min(), finite.max()
    if low == high:
        return np.asarray(0.5 + np.sign(values - low) / 2)
    return np.asarray((np.clip(values, low, high) - low) / (high - low))


def _draw_shaded(dots: Dots, swarms: Sequence[Swarm]) -> None:
    colormap = dot_colormap(dots.style, dots.drawing)
    drawn = None
    for each in swarms:
        assert each.shades is not None
        known = ~np.isnan(each.shades)
        drawn = dots.by_value(each.x[known], each.y[known], each.shades[known], colormap, (0, 1))
        if not known.all():
            dots.plain(each.x[~known], each.y[~known], dots.style.muted, MISSING_MARKER)
    if drawn is not None and dots.shows_scale(drawn):
        say = dots.style.labels.say
        ticks = {0.0: say("contributions.row_low"), 1.0: say("contributions.row_high")}
        add_color_bar(dots.ax, dots.style, drawn, say("contributions.axis_feature_value"), ticks=ticks)


def _draw_categories_and_keys(dots: Dots, result: Contributions, swarms: Sequence[Swarm], y: np.ndarray) -> None:
    """Each row of categories gets a key. The cross for a missing number is named once, on its last row."""
    ax, style, labels = dots.ax, dots.style, dots.style.labels
    named: dict[int, list[int]] = {}  # by row, the categories that matter most
    names: dict[int, list[str]] = {}
    for row, each in enumerate(swarms):
        if each.categories is not None:
            named[row] = np.argsort(-each.categories.sizes, kind="stable")[: len(_CATEGORY_LOOKS)].tolist()
            names[row] = [labels.category(each.categories.labels[code]) for code in named[row]]
    with_missing = [row for row, each in enumerate(swarms) if each.shades is not None and np.isnan(each.shades).any()]
    if with_missing:
        names[with_missing[-1]] = [labels.missing]

    has_keys = dots.drawing.legend and not {"color", "facecolor"} & set(dots.drawing.scatter_kws)
    if has_keys and names:
        low = min(0.0, *(each.amounts.min() for each in swarms))
        high = max(0.0, *(each.amounts.max() for each in swarms))
        keyed = [KeyedRow(swarms[row].amounts.min(), swarms[row].amounts.max(), names[row]) for row in names]
        places, view = place_keys(ax, style, keyed, widened(low, high))
        ax.update_datalim([(x, 0) for x in result._on_scale(np.array(view))], updatey=False)
        for row, place in zip(names, places, strict=True):
            entries = [(place.names[0], style.muted, MISSING_MARKER)]
            if (categories := swarms[row].categories) is not None:
                named[row] = named[row][: len(place.names)]
                # The key reads from left to right as the dots do.
                by_mean = np.argsort(categories.means[named[row]], kind="stable")
                entries = [(place.names[rank], *_category_look(dots, rank)) for rank in by_mean]
            draw_key(ax, style, y[row], place.is_right, entries)
    for row, codes in named.items():
        _draw_categories(dots, swarms[row], codes)


def _category_look(dots: Dots, rank: int) -> tuple[str, str]:
    color, marker = _CATEGORY_LOOKS[rank]
    return color, dots.drawing.scatter_kws.get("marker", marker)


def _draw_categories(dots: Dots, swarm: Swarm, named: Sequence[int]) -> None:
    """The categories that are not `named` are grey."""
    assert swarm.categories is not None
    codes = swarm.categories.codes
    is_other = ~np.isin(codes, named)
    if is_other.any():
        dots.plain(swarm.x[is_other], swarm.y[is_other], dots.style.grey)
    for rank, code in enumerate(named):
        dots.plain(swarm.x[codes == code], swarm.y[codes == code], *_category_look(dots, rank))
