"""Contributions as sorted bars: one row's, or an aggregate over many rows."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.bars import draw_bars, write_column
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.rows import place_rows
from treeviz._plots.charts.series import RowValues, SeriesStyle, next_styles, series_styles
from treeviz._plots.contributions.amounts import (
    amount_axis,
    amount_label,
    amount_texts,
    choose_features,
    measure_in_english,
    result_notes,
)
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.style import Style
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

_MAX_STACKED_TARGETS = 12


def draw_bar_chart(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Contributions], aggregate: str
) -> None:
    """Several series stand side by side. A lone result's several targets are stacked."""
    labels, results, first = style.labels, comparison.results, comparison.first
    # A group or a facet may happen to hold one row, and must still be measured as the others are.
    is_part = comparison.is_grouped or history_of(ax).is_facet
    is_one_row = not is_part and all(len(result.index) == 1 for result in results)
    statistic = None if is_one_row else aggregate
    is_signed = statistic != "mean_abs"
    is_stacked = len(first.targets) > 1
    kind = "bars of one row's contributions" if is_one_row else f"bars of the contributions' {aggregate}"
    begin(ax, style, Picture(kind, x=measure_in_english(first)))

    names, amounts = _ranked_amounts(results, statistic)
    # Calls with label= are to share their rows, even where their values differ.
    names_row = is_one_row and drawing.label is None
    n_extra = 2 if is_stacked else 0  # for the legend
    choice = choose_features(
        ax, style, drawing, names, results if names_row else [], n_series=len(results), n_extra=n_extra
    )
    y = place_rows(ax, style, choice.rows)
    amounts = choice.take(amounts)

    if is_stacked:
        series = _stacked_series(ax, style, drawing, first, amounts)
    else:
        is_first_call = not ax.has_data()
        styles = series_styles(ax, style, drawing, comparison)
        series = [_bars(first, column, each, np.zeros(len(y))) for column, each in zip(amounts.T, styles, strict=True)]
        if is_signed and is_first_call and styles[0].label is None:
            series = [replace(series[0], colors=[style.sign(amount) for amount in amounts[:, 0]])]
    amount_axis(ax.xaxis, style, first)
    draw_bars(ax, style, y, series, drawing.bar_kws, stacked=is_stacked, is_folded=choice.is_folded)
    if len(series) == 1:
        write_column(ax, style, y, amount_texts(labels, first, amounts[:, 0], is_signed))
    finish(
        ax,
        style,
        drawing,
        xlabel=amount_label(labels, results, statistic, names_row),
        notes=result_notes(labels, comparison, *choice.notes),
        legend_title=legend_title(comparison, labels),
    )


def _ranked_amounts(results: Sequence[Contributions], aggregate: str | None) -> tuple[list[Hashable], np.ndarray]:
    """The features, the largest first, and a column of amounts per result and target. NaN marks a lacking feature."""
    names = list(dict.fromkeys(name for result in results for name in result.features))
    position_of = {name: position for position, name in enumerate(names)}
    blocks = []
    for result in results:
        block = np.full((len(names), len(result.targets)), np.nan)
        own = result.values[:, 0] if aggregate is None else result.tables["summary"][aggregate].to_numpy()
        block[[position_of[name] for name in result.features]] = own.reshape(len(result.targets), -1).T
        blocks.append(block)
    amounts = np.hstack(blocks)
    ranking = np.argsort(-np.nanmean(np.abs(amounts), axis=1), kind="stable")
    return [names[position] for position in ranking.tolist()], amounts[ranking]


def _bars(result: Contributions, amounts: np.ndarray, style: SeriesStyle, start: np.ndarray) -> RowValues:
    """Bars that start at the amounts `start`."""
    left = result.on_scale(start)
    return RowValues(result.on_scale(start + amounts) - left, style, left=left)


def _stacked_series(
    ax: Axes, style: Style, drawing: Drawing, result: Contributions, amounts: np.ndarray
) -> list[RowValues]:
    """A series per target, with the positive amounts stacked to the right and the negative ones to the left."""
    targets = result.targets
    colors = [style.target(target, targets) for target in targets]
    names = [style.labels.target(target) for target in targets]
    if len(targets) > _MAX_STACKED_TARGETS:
        by_size = np.argsort(-np.abs(amounts).sum(axis=0), kind="stable")
        kept, rest = np.sort(by_size[: _MAX_STACKED_TARGETS - 1]), by_size[_MAX_STACKED_TARGETS - 1 :]
        amounts = np.column_stack([amounts[:, kept], amounts[:, rest].sum(axis=1)])
        colors = [*(colors[position] for position in kept), style.grey]
        others = style.labels.say("contributions.legend_others", count=len(rest))
        names = [*(names[position] for position in kept), others]

    series = []
    right_end, left_end = np.zeros((2, len(amounts)))
    for column, each in zip(amounts.T, next_styles(ax, style, drawing, names, names, colors), strict=True):
        series.append(_bars(result, column, each, np.where(column < 0, left_end, right_end)))
        right_end = right_end + np.maximum(column, 0)
        left_end = left_end + np.minimum(column, 0)
    return series
