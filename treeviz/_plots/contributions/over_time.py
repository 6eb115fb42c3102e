"""Mean contributions per period, stacked up and down from the base, under the line of their sum."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._data.periods import Periods
from treeviz._data.times import axis_numbers, time_of
from treeviz._plots.charts.axis_range import Span
from treeviz._plots.charts.bars import reference_line
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.series import next_styles
from treeviz._plots.contributions.amounts import average_label, by_size, level_axis, level_text, result_notes
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.colors import default_palette
from treeviz._plots.style.style import Style
from treeviz._text.catalogue import short_form
from treeviz._text.series import period_label
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

_DEFAULT_TOP, _SMALL_TOP = 5, 2
_MAX_SPACED_PERIODS = 60  # more bars touch, and their line has no dots


def draw_over_time(
    ax: Axes, style: Style, drawing: Drawing, result: Contributions, periods: Periods, over: pd.Series
) -> None:
    """`result` has one target, and `over` has a value for each of its rows."""
    labels, name = style.labels, periods.starts.name
    begin(ax, style, Picture("contributions over time", is_alone=True))
    means, levels = _period_means(result, periods.of(over), len(periods.starts))
    is_filled = ~np.isnan(levels)
    # An offset, or a base that differs between rows, is one more layer.
    rows = result.tables["rows"]
    base = float(np.average(rows["base"] - rows.get("offset", 0), weights=result.weights))
    keys, texts, layers, n_named = _choose_layers(style, drawing, result, means, levels - base)
    if drawing.palette is None:
        colors = [*default_palette(n_named, style.axes_color), style.grey][: len(keys)]
    else:
        colors = [*drawing.palette_colors(keys[:n_named]), style.grey][: len(keys)]

    starts = axis_numbers(periods.starts)
    lengths = np.diff(starts) if len(starts) > 1 else np.ones(1)
    # A value that is a period by itself has no length, and its bar stands on it.
    widths = np.full(len(starts), lengths.min()) if periods.freq is None else np.r_[lengths, lengths[-1]]
    x = starts if periods.freq is None else starts + widths / 2
    is_spaced = len(x) <= _MAX_SPACED_PERIODS
    Span.of(name, starts, starts[:0], False, time_of(periods.starts)).put_on(ax.xaxis, style)
    level_axis(ax.yaxis, style, result)

    high, low = np.full((2, is_filled.sum()), base)
    for amounts, series in zip(layers[:, is_filled], next_styles(ax, style, drawing, keys, texts, colors), strict=True):
        start = np.where(amounts < 0, low, high)
        bottom, top = result.on_scale(start), result.on_scale(start + amounts)
        look: dict[str, Any] = {"facecolor": series.color, "label": series.label, "edgecolor": style.axes_color}
        look |= {"width": widths[is_filled] * (0.85 if is_spaced else 1), "linewidth": 0.3 * is_spaced}
        for bar in ax.bar(x[is_filled], top - bottom, bottom=bottom, **look | drawing.bar_kws):
            bar.sticky_edges.y.clear()  # or a stack's end could touch the frame
        high, low = high + np.maximum(amounts, 0), low + np.minimum(amounts, 0)
    reference_line(ax, style, y=float(result.on_scale(np.array(base))))
    line: dict[str, Any] = {"color": style.text_color, "label": labels.say("contributions.legend_total")}
    if style.is_small:  # the legend names only the features
        line |= {"label": None, "linewidth": 0.7 * style.line_width}
    line |= {
        "marker": "o" if is_spaced and not style.is_small else "",
        "markersize": 0.55 * style.marker_size,
        "linestyle": "-",
    }
    ax.plot(x, result.on_scale(levels + means.sum(axis=1)), **line | drawing.line_kws)

    notes = [] if is_filled.all() else [labels.say("performance.note_empty_periods", count=int((~is_filled).sum()))]
    base_text = level_text(labels, result, base, np.nanmax(np.abs(layers)))
    notes = result_notes(labels, Comparison.of(result), *notes, labels.say("contributions.note_stacks", base=base_text))
    xlabel = period_label(name, periods.freq, labels)
    finish(ax, style, drawing, xlabel=xlabel, ylabel=average_label(labels, result), notes=notes, legend_title="")


def _period_means(result: Contributions, periods: np.ndarray, n_periods: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean contributions as (periods, features), and the mean bases. An empty period has NaN."""
    weights = np.ones(len(periods)) if result.weights is None else result.weights
    totals = np.bincount(periods, weights, n_periods)
    columns = [*result.values[0].T, result.tables["rows"]["base"].to_numpy()]
    sums = np.column_stack([np.bincount(periods, weights * column, n_periods) for column in columns])
    means = sums / np.where(totals > 0, totals, np.nan)[:, None]
    return means[:, :-1], means[:, -1]


def _choose_layers(
    style: Style, drawing: Drawing, result: Contributions, means: np.ndarray, shifts: np.ndarray
) -> tuple[list[Any], list[str], np.ndarray, int]:
    """Their keys, names and amounts, and how many come before the one that the other features share."""
    labels = style.labels
    ranking, names = by_size(result, np.nanmean(np.abs(means), axis=0))
    top = drawing.top or (_SMALL_TOP if style.is_small else _DEFAULT_TOP)
    if drawing.top is None and len(names) == top + 1 and not style.is_small:
        top += 1
    shown = drawing.check_order(names)[: drawing.top] or list(range(min(top, len(names))))
    keys: list[Any] = [names[position] for position in shown]
    texts, layers = list(map(labels.feature, keys)), list(means.T[ranking[shown]])
    if "offset" in result.tables["rows"] or np.ptp(result.tables["rows"]["base"]):
        key = "contributions.row_offset" if "offset" in result.tables["rows"] else "contributions.row_baseline"
        keys, texts, layers = [*keys, "offset"], [*texts, labels.say(key)], [*layers, shifts]
    n_named = len(keys)
    if len(rest := np.delete(ranking, shown)):
        text = labels.say("chart.row_other_features", count=len(rest))
        keys, texts, layers = (
            [*keys, None],
            [*texts, "" if style.is_small else short_form(text)],
            [*layers, means[:, rest].sum(axis=1)],
        )
    return keys, texts, np.array(layers), n_named
