"""Every row's contributions, as a swarm of dots per feature that are coloured by the feature's value."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from treeviz._data.sampling import sample_rows
from treeviz._data.times import time_of
from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import draw_guides, new_lanes
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import add_color_bar
from treeviz._plots.charts.rows import place_rows
from treeviz._plots.charts.series import next_styles
from treeviz._plots.contributions.amounts import (
    amount_axis,
    amount_label,
    by_size,
    choose_features,
    result_notes,
    values_of,
)
from treeviz._plots.contributions.dots import (
    MAX_DOTS,
    MISSING_MARKER,
    CategoryMeans,
    Dots,
    category_means,
    sample_notes,
    swarm,
)
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range
from treeviz._text.catalogue import short_form
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

# Colours that viridis lacks and that differ in lightness, each with a marker of its own.
_CATEGORY_LOOKS = (("#D55E00", "s"), ("#56B4E9", "^"), ("#882255", "D"), ("#E69F00", "v"), ("#CC79A7", "P"))
_THICKEST_SWARM = 0.8  # rows
# Shares of the Axes' width that may be cleared: for a key's entries, and for its first one in a very narrow Axes
_MAX_TAKEN, _MAX_CLEARED = 0.48, 0.7
_MAX_WIDENING = 1.5  # of the view, in a small Axes. A key that needs more is left out.
_SHORTEST_NAME = 6  # ems
_CLEARANCE = 0.6  # ems between a key and the centre of the nearest dot
# In ems
_SPACING: dict[str, Any] = {
    "borderpad": 0.15,
    "borderaxespad": 0.25,
    "handlelength": 0.8,
    "handletextpad": 0.25,
    "columnspacing": 0.6,
}


@dataclass(frozen=True)
class KeyEntry:
    """A category's name and the look of its dots, with its code and its mean contribution."""

    name: str
    color: Any
    marker: Any
    code: int = 0
    mean: float = 0.0


@dataclass(frozen=True)
class RowKey:
    """The key of the row at `y`, whose dots reach from `low` to `high`. The most important entry is first."""

    y: float
    low: float
    high: float
    entries: list[KeyEntry]
    is_right: bool = True


def draw_beeswarm(ax: Axes, style: Style, drawing: Drawing, result: Contributions) -> None:
    """`result` has one target."""
    labels = style.labels
    begin(ax, style, Picture("a beeswarm", is_alone=True))
    ranking, names = by_size(result, result.tables["summary"]["mean_abs"])
    choice = choose_features(ax, style, drawing, names, [], n_series=2)  # a swarm needs two lanes' height
    y = place_rows(ax, style, choice.rows)
    (lane,) = new_lanes(ax, style, 1)
    rows = sample_rows(len(result.index), MAX_DOTS)
    amounts = [result.values[0, rows, position] for position in ranking[choice.shown]]
    columns = [values_of(result, names[position], rows) for position in choice.shown]
    if choice.is_folded:
        is_folded = np.isin(np.arange(len(ranking)), ranking[choice.rest])
        amounts.append((result.values[0] @ is_folded)[rows])  # unlike indexing, this copies no columns
        columns.append(None)

    amount_axis(ax.xaxis, style, result)
    draw_guides(ax, style, y)
    dots = Dots(ax, style, drawing, len(rows), len(y))
    _draw_swarms(dots, result, y, amounts, columns, min(_THICKEST_SWARM, 1.6 * lane.height))
    (series,) = next_styles(ax, style, drawing, colors=[style.grey])
    if series.label is not None:
        dots.add_key(series.label, series.color)
    notes = result_notes(
        labels, Comparison.of(result), *sample_notes(labels, len(rows), len(result.index)), *choice.notes
    )
    finish(ax, style, drawing, xlabel=amount_label(labels, [result]), notes=notes)


def _draw_swarms(
    dots: Dots, result: Contributions, places: np.ndarray, amounts: list[np.ndarray], columns: list[Any], height: float
) -> None:
    """Ordered values go by the colour bar. Categories go by their row's key, and those that it lacks are grey."""
    ax, style = dots.ax, dots.style
    ends = float(np.min(amounts)), float(np.max(amounts))
    shaded, missing_keys, keys, keyed_dots = None, [], [], []
    for place, own, values in zip(places, amounts, columns, strict=True):
        x = result.on_scale(own)
        if values is None:  # a group of features
            dots.plain(x, place + swarm(own, ends, height), style.grey)
        elif _has_categories(values):
            categories = category_means(values, own)
            keys.append(RowKey(place, own.min(), own.max(), _category_entries(dots, values.name, categories)))
            keyed_dots.append((x, place + swarm(own, ends, height, values.cat.codes.to_numpy()), categories))
        else:
            shades = _shades(values)
            known = ~np.isnan(shades)
            y = place + swarm(own, ends, height, ~known)
            shaded = dots.by_value(x[known], y[known], shades[known], dots.drawing.ramp(style, for_marks=True), (0, 1))
            if not known.all():
                dots.plain(x[~known], y[~known], style.grey, MISSING_MARKER)
                entry = KeyEntry(style.labels.missing, style.grey, MISSING_MARKER)
                missing_keys.append(RowKey(place, own.min(), own.max(), [entry]))
    if shaded is not None and dots.drawing.legend and shaded.get_array() is not None:
        _add_color_bar(ax, style, shaded)

    if dots.drawing.legend and not {"color", "facecolor"} & set(dots.drawing.scatter_kws):
        keys += sorted(missing_keys, key=lambda key: key.high)[:1]  # the cross is named once, where most room is
        keys, view = _fit_keys(ax, style, keys, widened(min(0.0, ends[0]), max(0.0, ends[1])))
        ax.update_datalim([(x, 0) for x in result.on_scale(np.array(view))], updatey=False)
        for key in filter(lambda key: key.entries, keys):
            _draw_key(ax, style, key)
    for (x, y, categories), key in zip(keyed_dots, keys, strict=False):
        codes = categories.codes
        if (is_other := ~np.isin(codes, [entry.code for entry in key.entries])).any():
            dots.plain(x[is_other], y[is_other], style.grey)
        for entry in sorted(key.entries, key=lambda entry: -categories.counts[entry.code]):  # rare ones in front
            dots.plain(x[codes == entry.code], y[codes == entry.code], entry.color, entry.marker)


def _category_entries(dots: Dots, name: Hashable, categories: CategoryMeans) -> list[KeyEntry]:
    """For the categories that contribute most, in that order."""
    entries = []
    for rank, code in enumerate(np.argsort(-categories.sizes, kind="stable")[: len(_CATEGORY_LOOKS)]):
        # A few categories keep their own order, so that "yes" looks the same in every row.
        color, marker = _CATEGORY_LOOKS[code if len(categories.labels) <= len(_CATEGORY_LOOKS) else rank]
        text = dots.style.labels.feature_value(name, categories.labels[code], is_category=True)
        marker = dots.drawing.scatter_kws.get("marker", marker)
        entries.append(KeyEntry(text, color, marker, code=code, mean=categories.means[code]))
    return entries


def _has_categories(values: pd.Series) -> bool:
    """Whether the values have no order that a colour bar could show."""
    return values.dtype == "category" and not values.cat.ordered and time_of(values) is None


def _shades(column: pd.Series) -> np.ndarray:
    """Each value's rank, from 0 to 1. By rank, a skewed feature uses as much of the ramp as any other."""
    if column.dtype == "category":
        column = column.cat.codes.where(column.notna())
    ranks = column.rank()
    low, high = ranks.min(), ranks.max()
    return np.asarray((ranks - low) / (high - low) if low < high else ranks * 0 + 0.5)


def _add_color_bar(ax: Axes, style: Style, shaded: PathCollection) -> None:
    """Its three words stand upright in one line, which leaves the width to the dots."""
    say, font = style.labels.say, style.font
    label = say("contributions.axis_feature_value")
    bar = add_color_bar(ax, style, shaded, short_form(label) if style.is_small else label, ticks={})
    bar.set_ticks([0, 1], labels=[say("contributions.row_low"), say("contributions.row_high")], rotation=90)
    for text, alignment in zip(bar.ax.get_yticklabels(), ("bottom", "top"), strict=True):
        text.set(verticalalignment=alignment)
    bar.ax.tick_params(length=0)
    bar.ax.yaxis.labelpad = -font.size
    history_of(ax).right_width -= font.size / 2


def _fit_keys(ax: Axes, style: Style, keys: Sequence[RowKey], view: Range) -> tuple[list[RowKey], Range]:
    """Each key on the freer side of its row with the entries that fit there, and the view, widened if need be."""
    font, width = style.small_font, axes_size(ax)[0]
    keys = [_with_short_names(font, key, _MAX_TAKEN * width) for key in keys]
    needed_shares = [_width(font, _that_fit(font, key.entries, _MAX_TAKEN * width)) / width for key in keys]

    low, high = view
    widest = low + _MAX_WIDENING * (high - low) if style.is_small else np.inf
    for _ in keys:  # widening for one row shrinks the share that the others have on the left
        for key, share in zip(keys, needed_shares, strict=True):
            if max(key.low - low, high - key.high) < share * (high - low):
                wider = low + (key.high - low) / (1 - min(share, _MAX_CLEARED))
                high = wider if wider <= widest else high

    fitted = []
    points_per_unit = width / (high - low) * (1 + 1e-6)  # rounding must not undo the widening
    for key in keys:
        left, right = (key.low - low) * points_per_unit, (high - key.high) * points_per_unit
        entries = _that_fit(font, key.entries, max(left, right))
        if style.is_small and _width(font, entries) > max(left, right):
            entries = []
        fitted.append(replace(key, entries=entries, is_right=right >= min(left, _width(font, entries))))
    return fitted, (low, high)


def _with_short_names(font: Font, key: RowKey, width: float) -> RowKey:
    """Each name is shortened until it would fit alone. A shortened one thus has no neighbour that it could resemble."""
    frame = _width(font, [replace(key.entries[0], name="")])
    longest = max(width - frame, _SHORTEST_NAME * font.size)
    return replace(key, entries=[replace(entry, name=font.fit(entry.name, longest)) for entry in key.entries])


def _that_fit(font: Font, entries: list[KeyEntry], width: float) -> list[KeyEntry]:
    """The first entries, and at least one."""
    count = len(entries)
    while count > 1 and _width(font, entries[:count]) > width:
        count -= 1
    return entries[:count]


def _width(font: Font, entries: Sequence[KeyEntry]) -> float:
    ems = 2 * _SPACING["borderpad"] + _SPACING["borderaxespad"] + _CLEARANCE
    ems += len(entries) * (_SPACING["handlelength"] + _SPACING["handletextpad"])
    ems += (len(entries) - 1) * _SPACING["columnspacing"]
    return float(ems * font.size + sum(font.width(entry.name) for entry in entries))


def _draw_key(ax: Axes, style: Style, key: RowKey) -> None:
    """The entries read from left to right as their dots do."""
    size = style.small_font.size
    entries = sorted(key.entries, key=lambda entry: entry.mean)
    dot: dict[str, Any] = {"markersize": 0.65 * size, "markeredgewidth": 0, "linestyle": "none"}
    legend = Legend(
        ax,
        [Line2D([], [], color=entry.color, marker=entry.marker, **dot) for entry in entries],
        [""] * len(entries),
        loc="center right" if key.is_right else "center left",
        bbox_to_anchor=(1 if key.is_right else 0, key.y),
        bbox_transform=ax.get_yaxis_transform(),
        ncols=len(entries),
        fontsize=size,
        labelcolor=style.text_color,
        frameon=True,
        facecolor=style.axes_color,
        edgecolor=style.grey,
        **_SPACING,
    )
    # Given as labels, names that start with an underscore would be dropped.
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set_text(entry.name)
    legend.get_frame().set_linewidth(style.line_width / 4)
    legend.set_in_layout(False)
    ax.add_artist(legend)
