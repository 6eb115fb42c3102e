"""A legend where it hides no data: in a free part of the Axes, or else outside it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.path import Path
from matplotlib.transforms import Bbox, offset_copy

from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.history import history_of
from treeviz._plots.style.room import axes_size, has_room_below, twins_of, x_axis_height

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
_SAFETY = 1.1  # a layout engine may make the Axes smaller than we expect
_OUTSIDE: dict[str, Any] = {
    "frameon": False,
    "borderaxespad": 0,
    "borderpad": 0.2,
    "columnspacing": 1.2,
    "labelspacing": 0.3,
}


class DrawnData:
    """The marks in an Axes and its twins, with coordinates as shares of its width and height."""

    def __init__(self, ax: Axes) -> None:
        self._to_axes = ax.transAxes.inverted()
        self._points = [np.empty((0, 2))]
        self._paths: list[tuple[Path, bool]] = []  # each with whether it is filled
        for twin in twins_of(ax):
            self._add_marks(twin)

    def _add_marks(self, ax: Axes) -> None:
        ax.autoscale_view()
        for line in ax.lines:
            # Reference lines and guides cross the whole Axes, and are no data.
            if line.get_transform() == ax.transData:
                self._points.append(self._in_axes(line.get_path(), ax.transData).vertices)
                if line.get_linestyle() != "None":
                    self._paths.append((self._in_axes(line.get_path(), ax.transData), False))
        self._paths += [(self._in_axes(patch.get_path(), patch.get_transform()), True) for patch in ax.patches]
        for collection in ax.collections:
            self._add_collection(ax, collection)
        history = history_of(ax)
        for text in ax.texts:
            if text is not history.note and text not in history.column:
                self._add_box(text.get_window_extent().transformed(self._to_axes))
        if ax.images:
            self._add_box(Bbox.unit())

    def _in_axes(self, path: Path, transform: Any) -> Any:
        return path.transformed(transform + self._to_axes)

    def _add_box(self, box: Bbox) -> None:
        self._paths.append((Path(box.corners()[[0, 1, 3, 2, 0]]), True))

    def _add_collection(self, ax: Axes, collection: Any) -> None:
        transform = collection.get_transform()
        if isinstance(collection, QuadMesh):
            self._add_box(Bbox.unit())
        elif isinstance(collection, PathCollection):
            offsets = np.ma.filled(collection.get_offsets(), np.nan)
            self._points.append((collection.get_offset_transform() + self._to_axes).transform(offsets))
        elif not isinstance(collection, LineCollection):
            self._paths += [(self._in_axes(path, transform), True) for path in collection.get_paths()]
        elif transform == ax.transData:
            self._paths += [(self._in_axes(path, transform), False) for path in collection.get_paths()]

    def touches(self, box: Bbox) -> bool:
        if box.count_contains(np.concatenate(self._points)):
            return True
        return any(len(path) > 1 and path.intersects_bbox(box, filled) for path, filled in self._paths)


def add_legend(ax: Axes) -> None:
    """Calls `ax.legend()` with the first place that is free."""
    history = history_of(ax)
    texts = ax.get_legend_handles_labels()[1]
    history.legend_height = 0.0
    size = _size(texts, history.legend_title, 1, {})
    data = DrawnData(ax)
    for place in _PLACES:
        if _is_free(ax, data, place, size):
            history.legend = ax.legend(loc=place, title=history.legend_title)
            history.legend_place = (place, size)
            return
    history.legend = ax.legend(title=history.legend_title, **_place_outside(ax, texts), **_OUTSIDE)
    history.legend_place = None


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
    shares = _SAFETY * (np.array(size) + margin) / axes_size(ax)
    return Bbox.from_bounds(0, 0, *shares).anchored(_PLACES[place], Bbox.unit())


def _place_outside(ax: Axes, texts: Sequence[str]) -> dict[str, Any]:
    """Keywords for a legend under the x axis' label or, if there is no room for that, on the right."""
    figure: Any = ax.figure
    history = history_of(ax)
    axes_width = axes_size(ax)[0]
    widest = (axes_width + history.y_tick_width + 3 * Font.from_rc("legend.fontsize").size) / _SAFETY
    sizes = {n: _size(texts, history.legend_title, n, _OUTSIDE) for n in range(1, len(texts) + 1)}
    most_columns = max((n for n, (width, _) in sizes.items() if width <= widest), default=1)
    n_rows = math.ceil(len(texts) / most_columns)
    n_columns = math.ceil(len(texts) / n_rows)
    width, height = sizes[n_columns]
    if not has_room_below(ax, height + history.note_height):
        beside = offset_copy(ax.transAxes, figure.figure, x=history.right_width + 4, units="points")
        return {"loc": "upper left", "bbox_to_anchor": (1, 1), "bbox_transform": beside, "alignment": "left"}
    history.legend_height = height
    distance = x_axis_height(ax) + 1 + sum(history_of(twin).legend_height for twin in twins_of(ax)[1:])
    below = offset_copy(ax.transAxes, figure.figure, y=-distance, units="points")
    if width * _SAFETY <= axes_width:
        return {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below, "ncols": n_columns}
    return {"loc": "upper right", "bbox_to_anchor": (1, 0), "bbox_transform": below, "ncols": n_columns}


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
