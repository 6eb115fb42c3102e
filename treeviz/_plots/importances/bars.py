"""Draws importances as sorted bars."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_bars, reference_line, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import Rest, RowChoice, choose_rows, place_rows
from treeviz._plots.charts.series import RowValues, SeriesStyle, next_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.importances import words
from treeviz._plots.importances.methods import SHOWN, Shown, scale_of, shown_as
from treeviz._plots.importances.series import features_of, leading_first, ranking, tables_of
from treeviz._plots.style.colors import mix
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz._text.labels import Labels
from treeviz._text.number_format import NumberFormat
from treeviz.compute import Importances


def draw_importances(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    comparison: Comparison[Importances],
    methods: Sequence[str] | None = None,
    normalize: bool = True,
) -> None:
    """A bar for each feature, series and method. The first method sorts the rows; the default is all the result's."""
    labels, first = style.labels, comparison.first
    methods = methods or leading_first(first._methods)
    scale = scale_of(comparison.results, methods, normalize)
    shown = shown_as(methods, scale)
    features = features_of(comparison.results, methods)
    tables = tables_of(comparison, features, methods, scale)
    order = ranking(tables[:: len(methods)])
    names, tables = [features[position] for position in order], [table.iloc[order] for table in tables]

    begin(ax, style, Picture("importances", x=shown.unit(first)))
    # Rises do not add up, so a bar for the rest would have no meaning and no whisker.
    shuffles = any(method in first._shuffles for method in methods)
    texts, rest = words.row_names(labels, comparison, names), Rest.DROP if shuffles else Rest.FOLD
    choice = choose_rows(ax, style, drawing, names, texts, n_series=len(tables), rest=rest)
    y = place_rows(ax, style, choice.rows)
    styles = _styles(ax, style, drawing, comparison, methods)
    bars = [_bars(choice, table, series_style) for table, series_style in zip(tables, styles, strict=True)]
    pale = [choice.take(table["unclear"]) == 1 for table in tables]
    draw_bars(ax, style, y, bars, drawing.bar_kws, is_folded=choice.is_folded, pale=pale)
    if any((table[["value", "low"]] < 0).any(axis=None) for table in tables):
        reference_line(ax, style, x=0)

    amounts = _number_axis(ax, style, shown, first, bars[0].values.tolist())
    write_column(ax, style, y, amounts)

    notes = words.method_notes(labels, comparison, methods)
    if any(table["value"].fillna(0).any() for table in tables):
        notes += words.chance_notes(labels, tables, choice.shown)
    else:
        notes = [labels.say("importances.note_all_zero")]
        ax.update_datalim([(1, 0)], updatey=False)
        ax.autoscale_view(scaley=False)
    notes += words.correlation_notes(labels, comparison, [names[position] for position in choice.shown])
    if shuffles and choice.rest:
        notes.append(labels.say("chart.note_features_left_out", count=len(choice.rest)))
    notes += [*choice.notes, *comparison.notes(labels)]
    has_whiskers = any(each.low is not None for each in bars)
    xlabel = words.axis_label(labels, comparison, shown.measure(labels, comparison.results), has_whiskers)
    finish(ax, style, drawing, xlabel, notes=notes, legend_title=comparison.title(labels))


def _bars(choice: RowChoice, table: pd.DataFrame, series_style: SeriesStyle) -> RowValues:
    values, low, high = choice.take(table[["value", "low", "high"]]).T
    if choice.is_folded:  # the sum of the ranges is not the range of the sum
        low[-1] = high[-1] = np.nan
    return RowValues(values, series_style) if np.isnan(low).all() else RowValues(values, series_style, low, high)


def _styles(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Importances], methods: Sequence[str]
) -> list[SeriesStyle]:
    """A style for each series and method."""
    labels = style.labels
    if len(methods) == 1:
        return next_styles(ax, style, drawing, comparison.keys, comparison.names(labels))
    names = [
        labels.listing(filter(None, [name, SHOWN[method].name(labels, comparison.results)]))
        for name in comparison.names(labels)
        for method in methods
    ]
    keys: Sequence[str | None] = [None] * len(names)
    colors = None
    if isinstance(drawing.palette, Mapping) and all(method in drawing.palette for method in methods):
        keys = list(methods) * len(comparison.entries)
    elif drawing.palette is None and drawing.color is not None and len(comparison.entries) == 1:
        colors = [mix(drawing.color, style.axes_color, 1 - 0.55**position) for position in range(len(methods))]
    return next_styles(ax, style, drawing, keys, names, colors)


def _number_axis(ax: Axes, style: Style, shown: Shown, result: Importances, values: list[float]) -> list[str]:
    """Sets the x axis' ticks, and returns the values written in the same way."""
    labels = style.labels
    if shown.is_share:
        percent_axis(ax.xaxis, style)
        return [labels.numbers.percent(value, trim=False) for value in values]
    if shown.is_relative:
        number_axis(ax.xaxis, style, partial(_rise_tick, labels.numbers))
        return _relative_rises(labels, values)
    if shown.is_in_target_units:
        number_axis(ax.xaxis, style, labels.change_formatter(result._unit, result._targets))
        return labels.amounts(values, result._unit, result._targets, signed=False)
    number_axis(ax.xaxis, style)
    return replace(labels, value_format=None).amounts(values, signed=False)


def _rise_tick(numbers: NumberFormat, rise: float) -> str:
    return ("+" if rise > 1e-12 else "") + numbers.percent_tick(rise)


def _relative_rises(labels: Labels, rises: list[float]) -> list[str]:
    """Such as "+35%", with equal decimals."""
    decimals = 0 if np.nanmax(np.abs(rises), initial=0) >= 1 else 1
    rounded = [round(rise, decimals + 2) for rise in rises]
    return ["+" * (rise > 0) + labels.numbers.percent(rise, decimals, trim=False) for rise in rounded]
