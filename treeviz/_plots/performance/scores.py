"""The pictures of the scores themselves: side by side, over time, and the counts behind them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from treeviz._data.categories import is_missing
from treeviz._data.times import Time
from treeviz._plots.charts.axis_range import limited_view
from treeviz._plots.charts.bars import draw_dots, draw_guides, write_column
from treeviz._plots.charts.curves import BAND_ALPHA
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.heat_map import HeatMap, categories_that_fit, category_axis, draw_heat_map
from treeviz._plots.charts.rows import Row, categories_note, place_rows
from treeviz._plots.charts.series import RowValues
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.performance import words
from treeviz._plots.performance.curves import lines_of, reference_keywords, styles_of
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis, time_axis
from treeviz._text.catalogue import short_form
from treeviz._text.labels import Labels
from treeviz._text.series import legend_title, period_label, series_notes
from treeviz.results.comparison import Comparison
from treeviz.results.performance import Performance

_MIN_CLASSES = 4


def _score_axis(axis: Axis, style: Style, names: Sequence[str]) -> None:
    if all(name in words.SHARES for name in names):
        percent_axis(axis, style, within=(-np.inf if "r2" in names else 0, 1))
    else:
        number_axis(axis, style, style.labels.formatter() if all(name in words.AMOUNTS for name in names) else None)


def _notes(comparison: Comparison[Performance], names: Sequence[str], labels: Labels) -> list[str]:
    if comparison.is_single and "mean_absolute_error" in names[1:]:
        return series_notes(comparison, labels) + words.explained_notes(comparison.first, labels)
    at_cut_off = words.cut_off_notes(comparison.results, labels) if {*words.AT_CUT_OFF, "payoff"} & set(names) else []
    return series_notes(comparison, labels) + at_cut_off


def draw_scores(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance], names: list[str]
) -> None:
    """A row per score. Whiskers are intervals, or span the folds."""
    labels, first = style.labels, comparison.first
    begin(ax, style, Picture("scores", x=", ".join(names)))
    series, guesses = [], []
    for folds, each in zip(comparison.series.values(), styles_of(ax, style, drawing, comparison), strict=True):
        tables = [result.tables["scores"].reindex(names) for result in folds]
        values = pd.concat([table["value"] for table in tables], axis=1)
        ends = (
            (values.min(axis=1), values.max(axis=1))
            if comparison.has_folds
            else (tables[0]["lower"], tables[0]["upper"])
        )
        series.append(RowValues(values.mean(axis=1).to_numpy(), each, *(end.to_numpy() for end in ends)))
        guesses.append(np.mean([table["baseline"] for table in tables], axis=0))

    texts = [words.score_name(name, first, labels) for name in names]
    if comparison.is_grouped and len(series) > 1:
        values = pd.DataFrame([each.values for each in series])
        gaps = zip(texts, names, values.max() - values.min(), strict=True)
        texts = [labels.say("performance.row_gap", name=text, gap=_gap(name, gap, labels)) for text, name, gap in gaps]
    y = place_rows(ax, style, [Row(short_form(text) if style.is_small else text) for text in texts])
    draw_guides(ax, style, y)
    if len(series) == 1 and series[0].style.label is None:
        series[0] = replace(
            series[0], style=replace(series[0].style, label=once(ax, labels.say("performance.legend_model")))
        )
    draw_dots(ax, style, y, series, drawing.line_kws)
    # Each group has a baseline of its own, which would double the marks.
    if not comparison.is_grouped and np.allclose(guesses, guesses[0], equal_nan=True):
        look = reference_keywords(ax, style, labels.say("performance.legend_guessing"), linestyle="none", marker="|")
        ax.plot(guesses[0], y, markersize=1.8 * style.marker_size, **look)
    if len(series) == 1:
        values = zip(names, series[0].values, strict=True)
        write_column(ax, style, y, [words.score_texts(name, [value], labels)[0] for name, value in values])

    _score_axis(ax.xaxis, style, names)
    key = "performance.axis_score_folds" if comparison.has_folds else "performance.axis_score"
    measure = labels.say("performance.score_own")
    if len(first.targets) == 1 and first.targets[0].class_position is not None:
        measure = labels.say("performance.text_score_of", subject=labels.subject(first.targets))
    xlabel = labels.say(key, name=measure)
    finish(ax, style, drawing, xlabel, "", _notes(comparison, names, labels), legend_title(comparison, labels))


def _gap(name: str, gap: float, labels: Labels) -> str:
    if name in words.SHARES:
        return labels.say("common.points", change=labels.numbers.fixed(100 * gap, int(gap < 0.01)))
    return words.score_texts(name, [gap], labels)[0]


def draw_periods(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance], name: str) -> None:
    """One score, at the start of each period."""
    labels, first = style.labels, comparison.first
    ylabel = words.score_name(name, first, labels)
    is_dated = isinstance(first.tables["periods"].index.levels[0], pd.DatetimeIndex)
    begin(ax, style, Picture("scores over time", x="dates" if is_dated else "numbers", y=name))
    lines = lines_of(ax, style, drawing, comparison)
    tables = [line.result.tables["periods"].xs(name, level=1) for line in lines]
    view = _usual_range(pd.concat(tables))
    for line, table in zip(lines, tables, strict=True):
        x = Time.DATE.to_days(table.index.to_numpy()) if is_dated else table.index.to_numpy(float)
        value, lower, upper = table[["value", "lower", "upper"]].to_numpy().T
        label = line.style.label or (once(ax, labels.say("performance.legend_model")) if len(lines) == 1 else None)
        keywords: dict[str, Any] = {"color": line.style.color, "linestyle": line.style.linestyle, "label": label}
        keywords |= {"marker": line.style.marker, "markersize": 0.6 * style.marker_size, "zorder": 3} | drawing.line_kws
        ax.plot(x, value, **keywords)
        band = {"color": keywords["color"], "alpha": BAND_ALPHA, "zorder": 1.8}
        # A band needs two periods in a row.
        is_known = np.pad(~np.isnan(lower), 1)
        alone = is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]
        with limited_view(ax, y=view):
            ax.fill_between(x, lower, upper, linewidth=0, **band)
            ax.vlines(x[alone], lower[alone], upper[alone], linewidth=style.marker_size, **band)
    if all(table["baseline"].equals(tables[0]["baseline"]) for table in tables) and not comparison.is_grouped:
        ax.plot(
            x,
            tables[0]["baseline"].to_numpy(),
            **reference_keywords(ax, style, labels.say("performance.legend_guessing")),
        )

    notes = _notes(comparison, [name], labels)
    counts, values = (pd.concat([table[column] for table in tables], axis=1) for column in ("count", "value"))
    if n_empty := int((counts.sum(axis=1) == 0).sum()):
        notes.append(labels.say("performance.note_empty_periods", count=n_empty))
    if n_unscored := int(values.isna().any(axis=1).sum()) - n_empty:
        notes.append(labels.say("performance.note_unscored_periods", count=n_unscored))
    column = tables[0].index.name
    if is_dated:
        time_axis(ax.xaxis, style, Time.DATE, None, None)
    else:
        number_axis(ax.xaxis, style, labels.feature_formatter(column), name=column, whole=bool((x % 1 == 0).all()))
    _score_axis(ax.yaxis, style, [name])
    notes.append(labels.say("performance.note_band"))
    xlabel = period_label(column, first.settings.get("freq"), labels)
    finish(ax, style, drawing, xlabel, ylabel, notes, legend_title(comparison, labels))


def _usual_range(table: pd.DataFrame) -> tuple[float, float] | None:
    """The scores with their intervals, less the far ends of those of a period with a handful of rows."""
    value, reach = table["value"], 3 * (table["upper"] - table["lower"]).median()
    low, high = np.maximum(table["lower"], value - reach).min(), np.minimum(table["upper"], value + reach).max()
    return None if np.isnan(low) else (low, high)


def draw_confusion(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Performance]) -> None:
    """Each row of cells is an observed class, and is shaded by its own shares, so that a rare class shows."""
    labels, result = style.labels, comparison.first
    begin(ax, style, Picture("a confusion matrix", is_alone=True))
    table = result.tables["confusion"]
    names = [_class_name(label, result, labels) for label in table.index]
    # Long names stand upright under the columns, and take a part of the height.
    is_long = max(map(style.font.width, names)) > axes_size(ax)[0] / len(names)
    n_shown = max(int(categories_that_fit(ax.yaxis, style) * (0.6 if is_long else 1)), _MIN_CLASSES)
    shown = np.sort(np.argsort(-table.sum(axis=1).to_numpy(), kind="stable")[:n_shown])
    names = [names[position] for position in shown]
    counts, shares = (each.iloc[shown, shown].to_numpy(float) for each in (table, table.div(table.sum(axis=1), axis=0)))
    shades = [colors.mix(style.axes_color, style.main, strength) for strength in (0.06, 0.7)]
    colormap = colors.read_colormap(shades if drawing.palette is None else drawing.palette)
    edges = np.arange(len(shown) + 1) - 0.5
    mesh = draw_heat_map(ax, style, HeatMap(np.nan_to_num(shares), edges, edges), colormap, limits=(0, 1))
    mesh.set(edgecolor=style.axes_color, linewidth=0.6 * style.line_width)
    category_axis(ax.yaxis, style, names)
    category_axis(ax.xaxis, style, names)
    ax.set_ylim(edges[-1], edges[0])

    notes = categories_note(len(table) - len(shown), False, labels)
    notes += [words.beside_guessing("accuracy", result, labels), *words.cut_off_notes([result], labels)]
    if not np.isnan(result.tables["summary"]["weight"].iloc[0]):
        notes.append(labels.say("performance.note_weighted"))
    subject = labels.target_label and labels.user_text(labels.target_label)
    subject = subject or labels.literal(result.targets[0].output_name or "") or labels.say("performance.text_class")
    xlabel, ylabel = (
        labels.say(key, subject=subject) for key in ("performance.axis_predicted", "performance.axis_observed")
    )
    finish(ax, style, drawing, xlabel, ylabel, series_notes(comparison, labels) + notes)
    for (row, column), text in _cell_texts(ax, style, counts, shares).items():
        color = colors.legible(style.text_color, colormap(np.nan_to_num(shares[row, column])))
        ax.text(column, row, text, ha="center", va="center", color=color, fontsize=style.font.size, clip_on=True)


def _class_name(label: Any, result: Performance, labels: Labels) -> str:
    if is_missing(label):
        return labels.say("performance.class_others")
    return labels.target(replace(result.targets[0], label=label))


def _cell_texts(ax: Axes, style: Style, counts: np.ndarray, shares: np.ndarray) -> dict[tuple[int, ...], str]:
    """The count over its share of the row, or as much of that as fits in every cell."""
    numbers, font = style.labels.numbers, style.font
    width, height = (0.9 * side / len(counts) for side in axes_size(ax))
    is_whole = (counts % 1 == 0).all() or counts.sum() >= 1000
    cells: list[Any] = [cell for cell in np.ndindex(counts.shape) if counts[cell] or len(counts) <= 4]
    count = {cell: numbers.integer(counts[cell]) if is_whole else numbers.number(counts[cell]) for cell in cells}
    share = {cell: "" if np.isnan(shares[cell]) else numbers.percent(shares[cell], 0) for cell in cells}
    for template in ("{0}\n{1}", "{0} ({1})", "{0}"):
        texts = {cell: template.format(count[cell], share[cell]) if share[cell] else count[cell] for cell in cells}
        if all(font.width(text) <= width and font.height(text) <= height for text in texts.values()):
            return texts
    return {}
