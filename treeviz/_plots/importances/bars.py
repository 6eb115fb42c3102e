"""Draws importances as sorted bars."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_bars, reference_line, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import choose_rows, place_rows
from treeviz._plots.charts.series import RowValues, SeriesStyle, next_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.importances import words
from treeviz._plots.importances.methods import SHOWN, Shown, shown_as
from treeviz._plots.importances.series import features_of, leading_first, ranking, samples_of
from treeviz._plots.style.colors import mix
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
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
    shown = shown_as(methods, normalize)
    features = features_of(comparison)
    samples = samples_of(comparison, features, methods, normalize)
    order = ranking(samples[:: len(methods)])
    names = [features[position] for position in order]

    begin(ax, style, Picture("importances", x=shown.unit(first)))
    choice = choose_rows(ax, style, drawing, names, [labels.feature(name) for name in names], n_series=len(samples))
    y = place_rows(ax, style, choice.rows)
    styles = _styles(ax, style, drawing, comparison, methods)
    bars = [_bars(choice.take(each[order]), series_style) for each, series_style in zip(samples, styles, strict=True)]
    draw_bars(ax, style, y, bars, drawing.bar_kws, is_folded=choice.is_folded)
    if any((each < 0).any() for each in samples):
        reference_line(ax, style, x=0)

    amounts = _number_axis(ax, style, shown, first, bars[0].values.tolist())
    write_column(ax, style, y, amounts)

    notes = [*choice.notes, *comparison.notes(labels)]
    if "permutation" in methods:
        notes += words.seen_rows_notes(labels, comparison)
    if not any(np.nan_to_num(each).any() for each in samples):
        notes.append(labels.say("importances.note_all_zero"))
        ax.update_datalim([(1, 0)], updatey=False)
        ax.autoscale_view(scaley=False)
    measure = shown.measure(labels, comparison.results)
    xlabel = words.axis_label(labels, comparison, methods, measure)
    finish(ax, style, drawing, xlabel, notes=notes, legend_title=comparison.title(labels))


def _bars(samples: np.ndarray, series_style: SeriesStyle) -> RowValues:
    if samples.shape[1] == 1:
        return RowValues(samples[:, 0], series_style)
    return RowValues(samples.mean(axis=1), series_style, low=samples.min(axis=1), high=samples.max(axis=1))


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
    if shown.is_in_target_units:
        number_axis(ax.xaxis, style, labels.change_formatter(result._unit, result._targets))
        return labels.amounts(values, result._unit, result._targets, signed=False)
    number_axis(ax.xaxis, style)
    return replace(labels, value_format=None).amounts(values, signed=False)
