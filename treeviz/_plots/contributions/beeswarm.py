"""Every row's contributions, as a swarm of dots per feature that are coloured by the feature's value."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from treeviz._data.times import time_of
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import draw_guides, new_lanes
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import add_color_bar
from treeviz._plots.charts.rows import RowChoice, choose_rows, place_rows
from treeviz._plots.charts.series import next_styles
from treeviz._plots.contributions.amounts import DEFAULT_TOP, amount_axis, amount_label, result_notes, sample_notes
from treeviz._plots.contributions.dots import MISSING_MARKER, Dots, dot_colormap, rows_to_draw, swarm
from treeviz._plots.contributions.one_feature import CategoryMeans, category_means, values_of
from treeviz._plots.contributions.row_keys import KeyEntry, RowKey, draw_key, fit_keys
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

# Colours that viridis lacks and that differ in lightness, each with a marker of its own.
_CATEGORY_LOOKS = (("#D55E00", "s"), ("#56B4E9", "^"), ("#882255", "D"), ("#E69F00", "v"), ("#CC79A7", "P"))
_COLOR_QUANTILES = (0.05, 0.95)  # of a feature's values, at the ends of the colour bar
_THICKEST_SWARM = 0.8  # rows


@dataclass(frozen=True)
class Swarm:
    """One row's dots, and the feature's value behind each. A group of features has no values."""

    name: Hashable
    row_y: float
    amounts: np.ndarray
    x: np.ndarray
    y: np.ndarray
    values: pd.Series | None


def draw_beeswarm(ax: Axes, style: Style, drawing: Drawing, result: Contributions) -> None:
    """`result` has one target."""
    labels = style.labels
    begin(ax, style, Picture("a beeswarm", is_alone=True))
    ranking = np.argsort(-result.tables["summary"]["mean_abs"].to_numpy(), kind="stable")
    names = [result.features[position] for position in ranking.tolist()]
    texts = [labels.feature(name) for name in names]
    choice = choose_rows(ax, style, drawing, names, texts, DEFAULT_TOP, n_series=2)  # a swarm needs two lanes' height
    y = place_rows(ax, style, choice.rows)
    (lane,) = new_lanes(ax, style, 1)
    rows = rows_to_draw(len(result.index))
    swarms = _make_swarms(result, ranking, choice, rows, y, min(_THICKEST_SWARM, 1.6 * lane.height))

    amount_axis(ax.xaxis, style, result)
    draw_guides(ax, style, y)
    dots = Dots(ax, style, drawing, len(rows))
    _draw_swarms(dots, result, swarms)
    (series,) = next_styles(ax, style, drawing, colors=[style.grey])
    if series.label is not None:
        dots.add_key(series.label, series.color)
    notes = [
        *result_notes(labels, Comparison.of(result)),
        *sample_notes(labels, len(rows), len(result.index)),
        *choice.notes,
    ]
    finish(ax, style, drawing, xlabel=amount_label(labels, [result]), notes=notes)


def _make_swarms(
    result: Contributions, ranking: np.ndarray, choice: RowChoice, rows: np.ndarray, y: np.ndarray, thickness: float
) -> list[Swarm]:
    shown = ranking[choice.shown]
    amounts = [result.values[0, rows, position] for position in shown]
    names = [result.features[position] for position in shown]
    columns = [values_of(result, name, rows) for name in names]
    if choice.is_folded:
        is_folded = np.isin(np.arange(len(ranking)), ranking[choice.rest])
        amounts.append((result.values[0] @ is_folded)[rows])  # unlike indexing, this copies no columns
        names.append(None)
        columns.append(None)

    ends = float(np.min(amounts)), float(np.max(amounts))
    return [
        Swarm(name, place, own, result.on_scale(own), place + swarm(own, ends, thickness, _kinds(column)), column)
        for name, place, own, column in zip(names, y, amounts, columns, strict=True)
    ]


def _has_categories(values: pd.Series) -> bool:
    """Whether the values have no order that a colour bar could show."""
    return values.dtype == "category" and not values.cat.ordered and time_of(values) is None


def _kinds(values: pd.Series | None) -> np.ndarray | None:
    """A code for each marker that the dots can have."""
    if values is None:
        return None
    return np.asarray(values.cat.codes if _has_categories(values) else values.isna())


def _draw_swarms(dots: Dots, result: Contributions, swarms: Sequence[Swarm]) -> None:
    """Ordered values go by the colour bar. Categories go by their row's key, and those that it lacks are grey."""
    style = dots.style
    colormap = dot_colormap(style, dots.drawing)
    shaded, missing_key = None, None
    keyed: list[tuple[Swarm, np.ndarray, RowKey]] = []
    for each in swarms:
        if each.values is None:
            dots.plain(each.x, each.y, style.grey)
        elif _has_categories(each.values):
            categories = category_means(each.values, each.amounts)
            keyed.append((each, categories.codes, _key_of(each, _category_entries(dots, each.name, categories))))
        else:
            shades = _shades(each.values)
            known = ~np.isnan(shades)
            shaded = dots.by_value(each.x[known], each.y[known], shades[known], colormap, (0, 1))
            if not known.all():
                dots.plain(each.x[~known], each.y[~known], style.grey, MISSING_MARKER)
                # The cross is named once, on the last row that has one.
                missing_key = _key_of(each, [KeyEntry(style.labels.missing, style.grey, MISSING_MARKER)])
    if shaded is not None and dots.shows_scale(shaded):
        _add_color_bar(dots.ax, style, shaded)

    keys = [key for _, _, key in keyed]
    if dots.drawing.legend and not dots.has_one_color:
        keys = _add_keys(dots, result, swarms, keys if missing_key is None else [*keys, missing_key])
    for (each, codes, _), key in zip(keyed, keys, strict=False):
        _draw_categories(dots, each, codes, key.entries)


def _draw_categories(dots: Dots, swarm: Swarm, codes: np.ndarray, entries: Sequence[KeyEntry]) -> None:
    """The rarer a named category, the further in front."""
    is_other = ~np.isin(codes, [entry.code for entry in entries])
    if is_other.any():
        dots.plain(swarm.x[is_other], swarm.y[is_other], dots.style.grey)
    counts = np.bincount(codes)
    for entry in sorted(entries, key=lambda entry: -counts[entry.code]):
        dots.plain(swarm.x[codes == entry.code], swarm.y[codes == entry.code], entry.color, entry.marker)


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


def _add_color_bar(ax: Axes, style: Style, shaded: PathCollection) -> None:
    say = style.labels.say
    ticks = {0.0: say("contributions.row_low"), 1.0: say("contributions.row_high")}
    bar = add_color_bar(ax, style, shaded, say("contributions.axis_feature_value"), ticks=ticks)
    # The label stands between the two ticks, which saves the width of their words.
    tick_width = max(map(style.font.width, ticks.values()))
    bar.ax.yaxis.labelpad = style.font.size / 2 - tick_width
    history_of(ax).right_width -= min(tick_width, style.font.height(bar.ax.get_ylabel()))


def _category_entries(dots: Dots, name: Hashable, categories: CategoryMeans) -> list[KeyEntry]:
    """For the categories that contribute most, in that order."""
    entries = []
    for code, (color, marker) in zip(np.argsort(-categories.sizes, kind="stable"), _CATEGORY_LOOKS, strict=False):
        text = dots.style.labels.feature_value(name, categories.labels[code], is_category=True)
        marker = dots.drawing.scatter_kws.get("marker", marker)
        entries.append(KeyEntry(text, color, marker, code=code, mean=categories.means[code]))
    return entries


def _key_of(swarm: Swarm, entries: list[KeyEntry]) -> RowKey:
    return RowKey(y=swarm.row_y, low=swarm.amounts.min(), high=swarm.amounts.max(), entries=entries)


def _add_keys(dots: Dots, result: Contributions, swarms: Sequence[Swarm], keys: list[RowKey]) -> list[RowKey]:
    """Draws the keys, and returns them with only the entries that found room."""
    low = min(0.0, *(each.amounts.min() for each in swarms))
    high = max(0.0, *(each.amounts.max() for each in swarms))
    keys, view = fit_keys(dots.ax, dots.style, keys, widened(low, high))
    dots.ax.update_datalim([(x, 0) for x in result.on_scale(np.array(view))], updatey=False)
    for key in keys:
        draw_key(dots.ax, dots.style, key)
    return keys
