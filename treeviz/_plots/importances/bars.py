"""Draws importances as sorted bars."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_bars, reference_line, write_at_ends
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import Rest, RowChoice, choose_rows, place_rows
from treeviz._plots.charts.series import RowValues, SeriesStyle, next_styles
from treeviz._plots.drawing import Drawing
from treeviz._plots.importances import words
from treeviz._plots.importances.words import Scale
from treeviz._plots.style.colors import mix
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz._text.labels import Labels
from treeviz._text.number_format import NumberFormat
from treeviz._text.series import legend_title, series_names
from treeviz.results.comparison import Comparison
from treeviz.results.importances import Importances
from treeviz.results.result import label_index

# A log-likelihood has no natural zero, so a rise in it cannot be a percentage.
_LOSSES_WITH_ZERO = ("squared_error", "brier", "pinball", "expectile", "ranking")
_MAX_BARS = 10
_MAX_RELATIVE_RISE = 1000  # beyond it, the baseline is about zero


def draw_importances(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    comparison: Comparison[Importances],
    methods: Sequence[str],
    scale: Scale,
) -> None:
    """A bar for each feature, series and method. The first method sorts the rows."""
    labels, first = style.labels, comparison.first
    features = features_of(comparison.results, methods)
    tables = _series_tables(comparison, features, methods, scale)
    means = pd.DataFrame(np.column_stack([table["value"] for table in tables[:: len(methods)]])).mean(axis=1)
    order = np.argsort(-means.to_numpy(), kind="stable")
    names, tables = [features[position] for position in order], [table.iloc[order] for table in tables]

    begin(ax, style, Picture("importances", x=words.unit_of(first, methods[0], scale)))
    texts = words.row_names(labels, comparison, names)
    choice = choose_rows(ax, style, drawing, names, texts, _MAX_BARS, n_series=len(tables), rest=Rest.DROP)
    y = place_rows(ax, style, choice.rows)
    styles = _styles(ax, style, drawing, comparison, methods)
    bars = [_bars(choice, table, series_style) for table, series_style in zip(tables, styles, strict=True)]
    pale = [choice.take(table["unclear"]) == 1 for table in tables]
    draw_bars(ax, style, y, bars, drawing.bar_kws, pale=pale)
    if any((choice.take(table[["value", "low"]]) < 0).any() for table in tables):
        reference_line(ax, style, x=0)

    notes = words.result_notes(labels, comparison, methods)
    if any(table["value"].fillna(0).any() for table in tables):
        notes += words.chance_notes(labels, tables, choice.shown)
    else:
        notes = [labels.say("importances.note_all_zero")]
        ax.update_datalim([(1, 0)], updatey=False)
        ax.autoscale_view(scaley=False)
    if choice.rest and len(tables) == 1 and words.unit_of(first, methods[0], scale) == "shares":
        share = labels.numbers.percent(tables[0]["value"].iloc[choice.rest].sum(), 0)
        notes.append(labels.say("importances.note_rest_share", count=len(choice.rest), share=share))
    elif choice.rest:
        notes.append(labels.say("chart.note_features_left_out", count=len(choice.rest)))
    notes += words.correlation_notes(labels, comparison, [names[position] for position in choice.shown])
    if any(each.low is not None for each in bars):
        notes.append(words.whisker_note(labels, comparison))

    amounts = _number_axis(ax, style, first, methods[0], scale, bars[0].values.tolist())
    write_at_ends(ax, style, y, choice.take(tables[0][["value", "high"]].max(axis=1)), amounts)
    xlabel = words.measure_name(labels, comparison.results, methods[0], scale)
    finish(ax, style, drawing, xlabel, notes=notes, legend_title=legend_title(comparison, labels))


def choose_scale(results: Sequence[Importances], methods: Sequence[str], normalize: bool) -> Scale:
    def has_baseline(result: Importances) -> bool:
        line, values = result.tables["methods"].loc[methods[0]], result.tables["importances"][methods[0]]
        return line["metric"] in _LOSSES_WITH_ZERO and values.abs().max() < _MAX_RELATIVE_RISE * line["baseline"]

    if len(methods) > 1:
        return Scale.SHARES
    if not normalize:
        return Scale.RAW_IMPURITY
    return Scale.RELATIVE if all(map(has_baseline, results)) else Scale.OWN


def features_of(results: Iterable[Importances], methods: Sequence[str]) -> list[Hashable]:
    """Every feature for which some result has one of the methods."""
    frames = (result.tables["importances"][list(methods)].dropna(how="all") for result in results)
    return list(dict.fromkeys(name for frame in frames for name in frame.index))


def _series_tables(
    comparison: Comparison[Importances], features: Sequence[Hashable], methods: Sequence[str], scale: Scale
) -> list[pd.DataFrame]:
    """For each series and method: the bar's `value`, its whisker from `low` to `high`, and whether it is `unclear`.

    Folds give their mean and range. What a series lacks is NaN.
    """
    index = label_index(features)
    tables = []
    for results, method in product(comparison.series.values(), methods):
        folds = [_result_table(result, method, scale).reindex(index) for result in results]
        table = folds[0]
        if comparison.has_folds:
            values = np.column_stack([fold["value"] for fold in folds])
            table = pd.DataFrame({"value": values.mean(axis=1)}, index)
            if len(folds) > 1:
                table = table.assign(low=values.min(axis=1), high=values.max(axis=1))
        tables.append(table.reindex(columns=["value", "low", "high", "unclear"]).astype(float))
    return tables


def _result_table(result: Importances, method: str, scale: Scale) -> pd.DataFrame:
    if scale is Scale.RAW_IMPURITY:
        return result.tables["raw_impurity"]["raw_impurity"].to_frame("value")
    frame = result.tables["importances"]
    unit = (frame[method].abs().sum() or 1) if scale is Scale.SHARES else 1
    values = frame[method] / (result.tables["methods"].at[method, "baseline"] if scale is Scale.RELATIVE else unit)
    if method not in result.tables.get("margins", ()):
        return values.to_frame("value")
    margins = result.tables["margins"].reindex(frame.index)
    margin = margins[f"{method}_relative"] if scale is Scale.RELATIVE else margins[method] / unit
    unclear = frame[f"{method}_clear"].eq(False).astype(float).where(margin.notna())
    return pd.DataFrame({"value": values, "low": values - margin, "high": values + margin, "unclear": unclear})


def _bars(choice: RowChoice, table: pd.DataFrame, series_style: SeriesStyle) -> RowValues:
    values, low, high = choice.take(table[["value", "low", "high"]]).T
    return RowValues(values, series_style) if np.isnan(low).all() else RowValues(values, series_style, low, high)


def _styles(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Importances], methods: Sequence[str]
) -> list[SeriesStyle]:
    """A style for each series and method."""
    labels = style.labels
    if len(methods) == 1:
        return next_styles(ax, style, drawing, comparison.keys, series_names(comparison, labels))
    names = [
        labels.listing(filter(None, [name, labels.say(words.METHOD_NAMES[method])]))
        for name in series_names(comparison, labels)
        for method in methods
    ]
    keys: Sequence[str | None] = [None] * len(names)
    colors = None
    if isinstance(drawing.palette, Mapping) and all(method in drawing.palette for method in methods):
        keys = list(methods) * len(comparison.series)
    elif drawing.palette is None and drawing.color is not None and len(comparison.series) == 1:
        colors = [mix(drawing.color, style.axes_color, 1 - 0.55**position) for position in range(len(methods))]
    return next_styles(ax, style, drawing, keys, names, colors)


def _number_axis(
    ax: Axes, style: Style, result: Importances, method: str, scale: Scale, values: list[float]
) -> list[str]:
    """Sets the x axis' ticks, and returns the values written in the same way."""
    labels = style.labels
    if words.unit_of(result, method, scale) == "shares":
        percent_axis(ax.xaxis, style)
        return [labels.numbers.percent(value, trim=False) for value in values]
    if scale is Scale.RELATIVE:
        number_axis(ax.xaxis, style, partial(_rise_tick, labels.numbers))
        return _relative_rises(labels, values)
    if method == "shap":
        number_axis(ax.xaxis, style, labels.change_formatter(result.measure.unit, result.targets))
        return labels.amounts(values, result.measure.unit, result.targets, signed=False)
    number_axis(ax.xaxis, style)
    return replace(labels, value_format=None).amounts(values, signed=False)


def _rise_tick(numbers: NumberFormat, rise: float) -> str:
    return ("+" if rise > 1e-12 else "") + numbers.percent_tick(rise)


def _relative_rises(labels: Labels, rises: list[float]) -> list[str]:
    """Such as "+35%", with equal decimals."""
    decimals = 0 if np.nanmax(np.abs(rises), initial=0) >= 1 else 1
    rounded = [round(rise, decimals + 2) for rise in rises]
    return ["+" * (rise > 0) + labels.numbers.percent(rise, decimals, trim=False) for rise in rounded]
