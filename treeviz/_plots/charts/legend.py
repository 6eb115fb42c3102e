"""A legend where it hides no data: in a free part of the Axes, or else outside it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox, Transform, offset_copy

from treeviz._plots.charts.drawn_data import DrawnData
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size, has_room_below, twins_of, x_axis_height
from treeviz._plots.style.fonts import Font, count_lines

# matplotlib's name of each place, and its anchor for `Bbox.anchored`
_PLACES: dict[Any, Any] = {
    "upper right": "NE",
    "upper left": "NW",
    "lower right": "SE",
    "lower left": "SW",
    "center right": "E",
    "center left": "W",
    "upper center": "N",
    "lower center": "S",
}
# A layout engine may make the Axes smaller than we expect.
_SAFETY = 1.1
_INSIDE_SAFETY = 1.04
_COMPACT: dict[str, Any] = {"borderpad": 0.3, "labelspacing": 0.3, "handlelength": 1.5, "handletextpad": 0.5}
_OUTSIDE: dict[str, Any] = {
    "frameon": False,
    "borderaxespad": 0,
    "borderpad": 0.2,
    "columnspacing": 1.2,
    "labelspacing": 0.3,
}
_NARROW = _OUTSIDE | {"columnspacing": 0.8, "handlelength": 1.6, "handletextpad": 0.5}
_MAX_IN_ONE_COLUMN = 5
_BESIDE = _OUTSIDE | {"alignment": "left", "labelspacing": 0.6, "handlelength": 1.6, "handletextpad": 0.5}
_MAX_WIDTH_BESIDE = 0.5  # of the Axes


def add_legend(ax: Axes) -> None:
    """Calls `ax.legend()` with the first place that is free."""
    history = history_of(ax)
    texts = ax.get_legend_handles_labels()[1]
    history.legend_height = history.legend_width = 0.0
    data = DrawnData(ax)
    for keywords in ({}, _COMPACT):
        size = _size(texts, history.legend_title, 1, keywords)
        for place in _PLACES:
            if _is_free(ax, data, place, size):
                history.legend = ax.legend(loc=place, title=history.legend_title, **keywords)
                history.legend_place = (place, size)
                return
    history.legend_place = None
    history.legend = _add_outside(ax)


def hides_data(ax: Axes) -> bool:
    """Whether data have come under our legend since it was placed."""
    history = history_of(ax)
    if history.legend_place is None or ax.get_legend() is not history.legend:
        return False
    return not _is_free(ax, DrawnData(ax), *history.legend_place)


def _is_free(ax: Axes, data: DrawnData, place: str, size: tuple[float, float]) -> bool:
    """Whether a legend of this size, in that place inside the Axes, keeps clear of the data and the note."""
    box = _box_inside(ax, place, size)
    taken = [history_of(twin).note_box for twin in twins_of(ax)]
    taken += [_box_inside(ax, *other) for twin in twins_of(ax)[1:] if (other := history_of(twin).legend_place)]
    if max(box.size) >= 1 or any(box.overlaps(other) for other in taken if other is not None):
        return False
    return not data.touches(box)


def _box_inside(ax: Axes, place: str, size: tuple[float, float]) -> Bbox:
    """What a legend would cover, as shares of the Axes."""
    margin = rcParams["legend.borderaxespad"] * Font.from_rc("legend.fontsize").size + rcParams["lines.markersize"] / 2
    shares = _INSIDE_SAFETY * (np.array(size) + margin) / axes_size(ax)
    return Bbox.from_bounds(0, 0, *shares).anchored(_PLACES[place], Bbox.unit())


def _add_outside(ax: Axes) -> Legend:
    """Under the x axis' label. If that would put the Axes out of line with its row, on the right where it fits."""
    history = history_of(ax)
    texts = ax.get_legend_handles_labels()[1]
    widest = (axes_size(ax)[0] + history.y_tick_width + 3 * Font.from_rc("legend.fontsize").size) / _SAFETY
    spacing = _OUTSIDE
    n_columns = _n_columns(texts, history.legend_title, widest, spacing)
    if n_columns == 1 and len(texts) > _MAX_IN_ONE_COLUMN:  # so tall a legend would flatten the Axes
        spacing = _NARROW
        n_columns = _n_columns(texts, history.legend_title, _SAFETY * widest, spacing)
    width, height = _size(texts, history.legend_title, n_columns, spacing)
    if not has_room_below(ax, height + history.note_height) and (legend := _add_beside(ax)):
        return legend
    return _add_below(ax, n_columns, width, height, spacing)


def _n_columns(texts: Sequence[str], title: str | None, widest: float, spacing: dict[str, Any]) -> int:
    """The fewest columns that give the fewest rows within this width."""
    fitting = [n for n in range(1, len(texts) + 1) if _size(texts, title, n, spacing)[0] <= widest]
    n_rows = math.ceil(len(texts) / max(fitting, default=1))
    return math.ceil(len(texts) / n_rows)


def _add_below(ax: Axes, n_columns: int, width: float, height: float, spacing: dict[str, Any]) -> Legend:
    history = history_of(ax)
    history.legend_height = height
    distance = x_axis_height(ax) + 1 + sum(history_of(twin).legend_height for twin in twins_of(ax)[1:])
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
    if width * _SAFETY > axes_size(ax)[0]:
        place = {"loc": "upper right", "bbox_to_anchor": (1, 0)}
    keywords: dict[str, Any] = spacing | place | {"bbox_transform": _shifted(ax, 0, -distance)}
    return ax.legend(title=history.legend_title, ncols=n_columns, **keywords)


def _add_beside(ax: Axes) -> Legend | None:
    """None if the legend, even with its labels wrapped, would take too much of the Axes."""
    history, font = history_of(ax), Font.from_rc("legend.fontsize")
    handles, texts = ax.get_legend_handles_labels()
    axes_width, axes_height = axes_size(ax)
    text_width = max(_MAX_WIDTH_BESIDE * axes_width - 3 * font.size, *map(font.widest_word, texts))
    wrapped = [font.wrap_evenly(text, text_width) for text in texts]
    width, height = _size(wrapped, history.legend_title, 1, _BESIDE)
    if width > _SAFETY * _MAX_WIDTH_BESIDE * axes_width or height > axes_height:
        return None
    history.legend_width = width + font.size / 2
    shift = _shifted(ax, history.right_width + font.size / 2, 0)
    keywords: dict[str, Any] = _BESIDE | {"loc": "upper left", "bbox_to_anchor": (1, 1), "bbox_transform": shift}
    return ax.legend(handles, wrapped, title=history.legend_title, **keywords)


def _shifted(ax: Axes, x: float, y: float) -> Transform:
    """The Axes' own coordinates, moved by that many points."""
    figure: Any = ax.figure
    return offset_copy(ax.transAxes, figure.figure, x=x, y=y, units="points")


def _size(texts: Sequence[str], title: str | None, n_columns: int, keywords: dict[str, Any]) -> tuple[float, float]:
    """A legend's width and height in points."""
    font = Font.from_rc("legend.fontsize")
    settings: Any = rcParams

    def length(name: str) -> float:
        return float(keywords.get(name, settings[f"legend.{name}"]) * font.size)

    columns = np.array_split(np.array(texts, dtype=object), n_columns)
    handle = length("handlelength") + length("handletextpad")
    width = sum(handle + max(map(font.width, column)) for column in columns)
    width += (n_columns - 1) * length("columnspacing")
    height = max(sum(_entry_height(font, text) + length("labelspacing") for text in column) for column in columns)
    height -= length("labelspacing")
    if title:
        width = max(width, font.width(title) * 1.1)
        height += font.height(title) + length("labelspacing")
    return width + 2 * length("borderpad"), height + 2 * length("borderpad")


def _entry_height(font: Font, text: str) -> float:
    return font.size + (count_lines(text) - 1) * font.line
