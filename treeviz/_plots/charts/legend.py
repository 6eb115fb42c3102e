"""A legend where it hides no data: in a free part of the Axes, or else outside it.

matplotlib's loc="best" stays inside even where no place is free, and searches again each time the figure is drawn.
"""

import math
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.legend import Legend
from matplotlib.path import Path
from matplotlib.transforms import Bbox, offset_copy

from treeviz._plots.layout import room
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.fonts import Font

# matplotlib's name of each place, and its anchor for `Bbox.anchored`.
_ANCHORS: dict[Any, Any] = {
    "upper right": "NE",
    "upper left": "NW",
    "lower right": "SE",
    "lower left": "SW",
    "center right": "E",
    "center left": "W",
    "upper center": "N",
    "lower center": "S",
}
_COMPACT: dict[str, Any] = {"borderpad": 0.3, "labelspacing": 0.3, "handlelength": 1.5, "handletextpad": 0.5}
_OUTSIDE: dict[str, Any] = {"frameon": False, "borderaxespad": 0, "borderpad": 0.2}
_BELOW = _OUTSIDE | {"columnspacing": 1.2, "labelspacing": 0.3}
_NARROW = _BELOW | {"columnspacing": 0.8, "handlelength": 1.6, "handletextpad": 0.5}
_BESIDE = _NARROW | {"alignment": "left", "labelspacing": 0.6}
_SAFETY = 1.07  # A layout engine may make the Axes smaller than we expect.
_MAX_ROWS_BELOW = 5  # A taller legend would flatten the Axes, so its columns move closer together.
_MAX_FRACTION_BESIDE = 0.5  # Of the Axes' width.
_CELLS_ACROSS = 2000


class DrawnData:
    """The marks and texts in an Axes and its twins, with coordinates as fractions of its width and height."""

    def __init__(self, ax: Axes) -> None:
        self._to_axes = ax.transAxes.inverted()
        self._points = [np.empty((0, 2))]
        self._paths: list[tuple[Path, bool]] = []  # Each with whether it is filled.
        self._boxes: list[Bbox] = []
        for twin in room.twins_of(ax):
            self._add_marks(twin)

    def _add_marks(self, ax: Any) -> None:
        ax.autoscale_view()
        for line in ax.lines:
            # Reference lines and guides cross the whole Axes, and are no data.
            if line.get_transform() == ax.transData:
                vertices = _thinned((ax.transData + self._to_axes).transform(line.get_path().vertices))
                self._points.append(vertices)
                if line.get_linestyle() != "None":
                    self._paths.append((Path(vertices), False))
        for patch in ax.patches:
            self._paths.append((patch.get_path().transformed(patch.get_transform() + self._to_axes), True))
        for each in ax.collections:
            is_filled = not isinstance(each, LineCollection)
            if isinstance(each, QuadMesh):
                self._boxes.append(Bbox.unit())
            elif isinstance(each, PathCollection):
                offsets = np.ma.filled(each.get_offsets(), np.nan)
                self._points.append((each.get_offset_transform() + self._to_axes).transform(offsets))
            elif is_filled or each.get_transform() == ax.transData:
                to_axes = each.get_transform() + self._to_axes
                self._paths += [(path.transformed(to_axes), is_filled) for path in each.get_paths()]
        history = history_of(ax)
        outside = [*(history.column if history.right_width else []), history.note if room.note_height(ax) else None]
        self._boxes += [text.get_window_extent().transformed(self._to_axes) for text in ax.texts if text not in outside]
        self._boxes += [Bbox.unit() for _ in ax.images]

    def touches(self, box: Bbox) -> bool:
        if box.count_contains(np.concatenate(self._points)) or any(map(box.overlaps, self._boxes)):
            return True
        return any(len(path) > 1 and path.intersects_bbox(box, filled) for path, filled in self._paths)


def _thinned(vertices: np.ndarray) -> np.ndarray:
    """Without those that lie in the same small cell as the one before, since a curve can have a million."""
    cells = np.round(vertices * _CELLS_ACROSS)
    is_new = np.ones(len(cells), bool)
    is_new[1:] = (cells[1:, 0] != cells[:-1, 0]) | (cells[1:, 1] != cells[:-1, 1])
    return np.asarray(vertices[is_new])


def add_legend(ax: Axes) -> None:
    """Puts the legend in the first free place inside, or else below, or else on the right to keep a row in line."""
    history = history_of(ax)
    history.legend_place = ("", 0.0, 0.0)
    data = DrawnData(ax)
    for spacing in ({}, _COMPACT):
        legend, width, height = _make_legend(ax, **spacing)
        for place in _ANCHORS:
            if _is_free(ax, data, place, width, height):
                legend.set_loc(place)
                history.legend_place = (place, width, height)
                return
    outside = _put_below(ax)
    if not room.has_room_below(ax, outside[2] + room.note_height(ax)):
        outside = _put_beside(ax) or _put_below(ax)
    history.legend_place = outside


def hides_data(ax: Axes) -> bool:
    """Whether data have come under our legend since it was placed."""
    history = history_of(ax)
    is_ours_inside = history.legend_place[0] in _ANCHORS and ax.get_legend() is history.legend
    return is_ours_inside and not _is_free(ax, DrawnData(ax), *history.legend_place)


def _make_legend(ax: Axes, *entries: Any, **keywords: Any) -> tuple[Legend, float, float]:
    """Replaces the Axes' legend. Returns it with its width and height in points."""
    history = history_of(ax)
    if room.is_small(ax):
        font = Font.from_rc("legend.fontsize")
        keywords |= _COMPACT | {"fontsize": font.sized(0.85 * font.size).size, "columnspacing": 0.8}
    history.legend = ax.legend(*entries, title=history.legend_title, loc="upper left", **keywords)
    return history.legend, *room.measured_size(history.legend)


def _is_free(ax: Axes, data: DrawnData, place: str, width: float, height: float) -> bool:
    """Whether a legend of this size, in that place inside the Axes, keeps clear of the data and of a twin's legend."""
    box = _box_inside(ax, place, width, height)
    others = [history_of(twin).legend_place for twin in room.twins_of(ax)[1:]]
    if max(box.size) >= 1 or any(box.overlaps(_box_inside(ax, *other)) for other in others if other[0] in _ANCHORS):
        return False
    return not data.touches(box)


def _box_inside(ax: Axes, place: str, width: float, height: float) -> Bbox:
    """What a legend would cover, as fractions of the Axes."""
    margin = rcParams["legend.borderaxespad"] * Font.from_rc("legend.fontsize").size + rcParams["lines.markersize"] / 2
    fractions = _SAFETY * (np.array([width, height]) + margin) / room.axes_size(ax)
    return Bbox.from_bounds(0, 0, *fractions).anchored(_ANCHORS[place], Bbox.unit())


def _put_below(ax: Any) -> tuple[str, float, float]:
    """Under the x axis' label, in as few rows as fit. A wide legend also reaches under the y axis' labels."""
    n_entries, axes_width = len(ax.get_legend_handles_labels()[1]), room.axes_size(ax)[0]
    max_width = (axes_width + room.y_axis_width(ax)) / _SAFETY
    spacing = _NARROW if n_entries > _MAX_ROWS_BELOW else _BELOW
    for n_columns in dict.fromkeys(math.ceil(n_entries / n_rows) for n_rows in range(1, n_entries + 1)):
        legend, width, height = _make_legend(ax, ncols=n_columns, **spacing)
        if width <= max_width:
            break
    is_centred = width * _SAFETY <= axes_width
    distance = room.x_axis_height(ax) + 1 + sum(map(room.legend_height, room.twins_of(ax)[1:]))
    shifted = offset_copy(ax.transAxes, ax.figure.figure, y=-distance, units="points")
    legend.set_loc("upper center" if is_centred else "upper right")
    legend.set_bbox_to_anchor((0.5 if is_centred else 1, 0), shifted)
    return "below", width, height


def _put_beside(ax: Any) -> tuple[str, float, float] | None:
    """None if the legend, even with its labels wrapped, would take too much of the Axes."""
    font = Font.from_rc("legend.fontsize")
    handles, texts = ax.get_legend_handles_labels()
    axes_width, axes_height = room.axes_size(ax)
    text_width = max(_MAX_FRACTION_BESIDE * axes_width - 3 * font.size, *map(font.widest_word, texts))
    legend, width, height = _make_legend(ax, handles, [font.wrap_evenly(text, text_width) for text in texts], **_BESIDE)
    if width > _SAFETY * _MAX_FRACTION_BESIDE * axes_width or height > axes_height:
        return None
    distance = history_of(ax).right_width + font.size / 2
    legend.set_bbox_to_anchor((1, 1), offset_copy(ax.transAxes, ax.figure.figure, x=distance, units="points"))
    return "beside", width + font.size / 2, height
