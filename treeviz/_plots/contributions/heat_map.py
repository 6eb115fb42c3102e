"""Every row's contributions as a column of cells, with like rows side by side under a line of their predictions."""

from copy import copy

import numpy as np
from matplotlib.axes import Axes

from treeviz._data.sampling import sample_rows
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import HeatMap, add_color_bar, categories_that_fit, category_axis, draw_heat_map
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.contributions.amounts import amount_label, by_size, choose_features, factor_texts, result_notes
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._text.catalogue import with_short
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions

_MAX_ROWS = 2000  # clustering holds a distance for each pair, and a page shows no more
_COLOR_QUANTILE = 0.99  # of the amounts' sizes, at the ends of the colour bar


def draw_row_map(ax: Axes, style: Style, drawing: Drawing, result: Contributions) -> None:
    """`result` has one target. The predictions take three rows at the top, whose labels serve as their axis."""
    labels = style.labels
    begin(ax, style, Picture("a heat map of contributions", is_alone=True))
    ranking, names = by_size(result, result.tables["summary"]["mean_abs"])
    choice = choose_features(ax, style, drawing, names, [], n_extra=3)
    rows = sample_rows(len(result.index), _MAX_ROWS)
    amounts = choice.take(result.values[0, rows].T[ranking])
    predictions = np.asarray(result.tables["rows"].get("response", result.prediction))[rows]
    order = _like_rows_together(amounts.T, predictions)

    low, high = predictions.min(), predictions.max()
    top, bottom = (Row(labels.prediction(value, result.targets)) for value in (high, low))
    y = place_rows(ax, style, [top, Row(labels.say("contributions.row_prediction"), bold=True), bottom, *choice.rows])
    edges = np.arange(len(rows) + 1) - 0.5
    heights = np.interp(predictions[order], (low, high), (y[2], y[0])) if low < high else np.full(len(rows), y[1])
    line = {"color": style.text_color, "linewidth": 0.5 * style.line_width, "marker": "", "drawstyle": "steps-post"}
    ax.plot(edges, np.r_[heights, heights[-1]], **line | drawing.line_kws)
    ax.axhline(y[3] - 0.5, color=style.grey, linewidth=0.5 * style.line_width)

    largest = np.abs(amounts).max()
    limit = float(np.quantile(np.abs(amounts), _COLOR_QUANTILE, method="higher")) or largest or 1.0
    ramp = copy(drawing.ramp(style, signed=True))
    ramp.colorbar_extend = "both" if largest > limit else False  # type: ignore[assignment]
    cells = HeatMap(amounts[np.argsort(y[3:])][:, order], edges, np.r_[np.sort(y[3:]), y.max() + 1] - 0.5)
    mesh = draw_heat_map(ax, style, cells, ramp, limits=(-limit, limit))
    ticks = None
    if result.scale == "ratio":
        places = np.array([-limit, 0, limit])
        ticks = dict(zip(places, factor_texts(labels, places), strict=True))
    label = amount_label(labels, [result])
    if result.scale != "raw":  # the ticks tell the unit
        label = with_short(label, labels.say("contributions.axis_contribution"))
    add_color_bar(ax, style, mesh, label, labels.change_formatter(result.measure.unit, result.targets), ticks=ticks)

    if len(rows) <= categories_that_fit(ax.xaxis, style):
        category_axis(ax.xaxis, style, [labels.row(each) for each in result.index[rows[order]]])
    else:
        ax.set_xticks([])
    notes = list(choice.notes)
    if len(rows) < len(result.index):
        notes.insert(0, labels.say("contributions.note_rows", sample=len(rows), count=len(result.index)))
    xlabel = labels.say("contributions.axis_rows_alike", number=len(rows))
    finish(ax, style, drawing, xlabel=xlabel, notes=result_notes(labels, Comparison.of(result), *notes))


def _like_rows_together(amounts: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The rows in the order of Ward's clustering. Of two clusters that join, the lower predictions come first."""
    from scipy.cluster.hierarchy import linkage  # slow to import

    clusters = {row: np.array([row]) for row in range(len(amounts))}
    for joined, pair in enumerate(linkage(amounts, "ward")[:, :2].astype(int), len(amounts)):
        parts = sorted(map(clusters.pop, pair), key=lambda rows: predictions[rows].mean())
        clusters[joined] = np.concatenate(parts)
    return clusters.popitem()[1]
