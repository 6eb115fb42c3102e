"""Marks that several pictures of intervals share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from treeviz._plots.charts.frame import once
from treeviz._plots.charts.markers import MAX_VECTOR_DOTS
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.style import Style
from treeviz.compute import Intervals

INTERVAL_ALPHA = 0.3  # stronger than a band behind a curve, as here it is the subject
DASHED = (0, (4, 2))
_SMALLEST_OUTLINED = 0.8
_SMALLEST_DOT = 1.2  # in points; a smaller one is lost in print
_MAX_INK = 0.03  # the share of the Axes that dots may cover without hiding the band
_ROOM_FOR_A_DOT = 800  # in square points, at full size


@dataclass(frozen=True)
class TrueValues:
    """The true values that their bounds hold, or those that they miss."""

    rows: np.ndarray  # a mask
    is_inside: bool
    label: str


def uses_class_color(drawing: Drawing, comparison: Comparison[Intervals]) -> bool:
    is_named = comparison.is_dict or comparison.is_grouped or drawing.label is not None
    return comparison.first._is_classifier and comparison.first.method != "sets" and not is_named


def split_true_values(style: Style, result: Intervals) -> list[TrueValues]:
    """Those inside and those outside, each named with its share. Nothing without y, or for a classifier."""
    covered, labels = result._covered, style.labels
    if covered is None:
        return []
    keys = "intervals.legend_inside", "intervals.legend_outside"
    if result._is_self_calibrated:  # the shares are then set by the level
        keys = "intervals.legend_inside_unchecked", "intervals.legend_outside_unchecked"
    groups = []
    for is_inside, key in zip((True, False), keys, strict=True):
        rows = covered[:, 0] == is_inside
        if rows.any():
            groups.append(TrueValues(rows, is_inside, labels.say(key, share=labels.numbers.percent(rows.mean()))))
    return groups


def draw_true_values(
    ax: Axes, style: Style, drawing: Drawing, group: TrueValues, x: np.ndarray, y: np.ndarray, n_rows: int
) -> PathCollection:
    """Dots for the rows inside and crosses for those outside, which shrink where the picture's `n_rows` crowd."""
    # The misses lie apart from the rest, so they stay larger.
    n_marks = n_rows if group.is_inside else n_rows / 3
    area_per_mark = float(np.prod(axes_size(ax))) / n_marks
    # The legend shows a mark of full size, as the smallest cannot be told apart one by one.
    key = _dot_keywords(style, group, _ROOM_FOR_A_DOT)
    ax.scatter([], [], **drawing.scatter_keywords(**key, label=once(ax, group.label)))
    keywords = _dot_keywords(style, group, area_per_mark)
    return ax.scatter(x, y, **drawing.scatter_keywords(**keywords, rasterized=n_rows > MAX_VECTOR_DOTS))


def _dot_keywords(style: Style, group: TrueValues, area_per_mark: float) -> dict[str, Any]:
    scale = float(np.clip((area_per_mark / _ROOM_FOR_A_DOT) ** 0.3, 0.17, 1))
    size = scale * style.marker_size
    if group.is_inside:
        area = max(0.62 * size, _SMALLEST_DOT) ** 2
        alpha = float(np.clip(_MAX_INK * area_per_mark / area, 0.015, 1))
        return {"s": area, "linewidth": 0, "color": style.muted, "alpha": alpha, "zorder": 2.2}
    # The outline makes a miss stand out in grey too. On a small cross it would cover the colour.
    outline = 0.35 * style.line_width * scale if scale >= _SMALLEST_OUTLINED else 0
    colors = {"color": style.series(1), "edgecolor": style.text_color}
    return {"marker": "X", "s": (1.15 * size) ** 2, "linewidth": outline, "zorder": 2.7, **colors}
