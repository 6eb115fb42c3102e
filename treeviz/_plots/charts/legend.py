"""A legend where it hides no data: in a free part of the Axes, or else outside it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.path import Path
from matplotlib.transforms import Bbox, offset_copy

from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.history import history_of
from treeviz._plots.style.room import axes_size, cell_size, has_room_below, x_axis_height

# matplotlib's name of each place, and its anchor for `Bbox.anchored`
_PLACES = {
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
    """The marks in an Axes, with coordinates as shares of its width and height."""

    def __init__(self, ax: Axes) -> None:
        ax.autoscale_view()
        self._to_axes = ax.transAxes.inverted()
        self._points = [np.empty((0, 2))]
        self._paths: list[tuple[Path, bool]] = []  # each with whether it is filled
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


def add_legend(ax: Axes, note_height: float, kept_free: Bbox | None = None) -> None:
    """Calls `ax.legend()`. A note takes `note_height` points below the Axes, or the box `kept_free` inside it."""
    history = history_of(ax)
    texts = ax.get_legend_handles_labels()[1]
    title = history.legend_title
    data = DrawnData(ax)
    history.legend_box = None
    for place, box in _boxes_inside(ax, _size(texts, title, 1, {}), note_height):
        if not (data.touches(box) or (kept_free and kept_free.overlaps(box))):
            history.legend, history.legend_box = ax.legend(loc=place, title=title), box
            return
    history.legend = ax.legend(title=title, **_place_outside(ax, texts, title, note_height), **_OUTSIDE)


def hides_data(ax: Axes) -> bool:
    """Whether data have come under our legend, as they may when a shared axis changes."""
    history = history_of(ax)
    if history.legend_box is None or ax.get_legend() is not history.legend:
        return False
    return DrawnData(ax).touches(history.legend_box)


def _boxes_inside(ax: Axes, size: tuple[float, float], note_height: float) -> Iterator[tuple[Any, Bbox]]:
    """Each place that a legend of this size could take, with its box as shares of the Axes."""
    width, height = axes_size(ax)
    margin = rcParams["legend.borderaxespad"] * Font.from_rc("legend.fontsize").size + rcParams["lines.markersize"] / 2
    shares = _SAFETY * (np.array(size) + margin) / (width, max(height - note_height, 1))
    if shares.max() < 1:
        for place, anchor in _PLACES.items():
            yield place, Bbox.from_bounds(0, 0, *shares).anchored(anchor, Bbox.unit())  # type: ignore[arg-type]


def _place_outside(ax: Axes, texts: Sequence[str], title: str | None, note_height: float) -> dict[str, Any]:
    """Keywords for a legend under the x axis' label or, if there is no room for that, on the right."""
    figure: Any = ax.figure
    right_width = history_of(ax).right_width
    widest = (cell_size(ax)[0] - right_width) / _SAFETY
    fitting = [n for n in range(1, len(texts) + 1) if _size(texts, title, n, _OUTSIDE)[0] <= widest]
    n_rows = math.ceil(len(texts) / max(fitting, default=1))
    n_columns = math.ceil(len(texts) / n_rows)
    width, height = _size(texts, title, n_columns, _OUTSIDE)
    if not has_room_below(ax, height + note_height):
        beside = offset_copy(ax.transAxes, figure.figure, x=right_width + 4, units="points")
        return {"loc": "upper left", "bbox_to_anchor": (1, 1), "bbox_transform": beside, "alignment": "left"}
    below = offset_copy(ax.transAxes, figure.figure, y=-x_axis_height(ax) - 1, units="points")
    if width * _SAFETY <= axes_size(ax)[0]:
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
