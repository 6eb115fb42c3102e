"""A few rows, each with its label, its bounds, its prediction and its true value."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.bars import Lane, new_lanes
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.rows import Row, place_rows
from treeviz._plots.charts.series import series_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.intervals import words
from treeviz._plots.intervals.marks import INTERVAL_ALPHA, draw_true_values, split_true_values
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, percent_axis
from treeviz.compute import Intervals

_MAX_ROWS = 40
_MIN_ROWS = 5  # these get labels in an Axes of any size
_LINES_OF_LEGEND = 3


def labels_fit(ax: Axes, style: Style, n_rows: int) -> bool:
    n_lines = axes_size(ax)[1] / style.font.line - _LINES_OF_LEGEND
    return n_rows <= np.clip(n_lines, _MIN_ROWS, _MAX_ROWS)


def draw_ranges(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals]) -> None:
    labels, result = style.labels, comparison.first
    predicted, lower, upper = result._predicted[:, 0], result._lower[:, 0], result._upper[:, 0]
    xlabel = words.value_axis(labels, result)
    begin(ax, style, Picture("intervals of single rows", x=words.target_in_english(result)))
    (series_style,) = series_styles(ax, style, drawing, comparison)
    rows = place_rows(ax, style, [Row(labels.row(name)) for name in result._index])
    (lane,) = new_lanes(ax, style, 1)
    y = rows + lane.offset

    # The edge shows bounds that are closer together than a line is thick.
    fill: dict[str, Any] = {
        "color": to_rgba(series_style.color, INTERVAL_ALPHA),
        "edgecolor": series_style.color,
        "linewidth": 0.4 * style.line_width,
    }
    bars = ax.barh(y, upper - lower, 0.8 * lane.height, lower, **fill)
    bars[0].set_label(once(ax, words.bounds_name(labels, result)))
    for bar in bars:
        bar.sticky_edges.x.clear()  # or else the lowest bound would lie on the Axes' edge
    ax.update_datalim([(end, 0) for end in widened(lower.min(), upper.max())], updatey=False)
    lane.keep(*bars)

    keywords: dict[str, Any] = {
        "color": series_style.color,
        "marker": "d",
        "markersize": style.marker_size,
        "markeredgewidth": 0,
        "linestyle": "none",
        "label": series_style.label or once(ax, words.prediction_name(labels, result)),
        "zorder": 2.1,
    }
    lane.keep(*ax.plot(predicted, y, **keywords | drawing.line_kws))
    _draw_true(ax, style, drawing, result, lane, y)

    if result._is_classifier:
        percent_axis(ax.xaxis, style, within=(0, 1))
    else:
        number_axis(ax.xaxis, style, labels.formatter())
    finish(ax, style, drawing, xlabel, labels.say("intervals.axis_row"), words.caveats(labels, comparison))


def _draw_true(ax: Axes, style: Style, drawing: Drawing, result: Intervals, lane: Lane, y: np.ndarray) -> None:
    if result._true is None:
        return
    true = result._true[:, 0]
    for group in split_true_values(style, result):
        lane.keep(draw_true_values(ax, style, drawing, group, true[group.rows], y[group.rows], len(y)))
    if result._is_classifier:
        label = once(ax, style.labels.say("intervals.legend_outcome"))
        size = (0.62 * style.marker_size) ** 2
        keywords = drawing.scatter_keywords(s=size, color=style.text_color, linewidth=0, label=label, zorder=2.2)
        lane.keep(ax.scatter(true, y, **keywords))
