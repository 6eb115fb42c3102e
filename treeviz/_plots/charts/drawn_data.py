"""Where the marks of an Axes lie, so that a legend or a note can keep clear of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import twins_of

_CELLS_ACROSS = 2000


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
                vertices = _thinned(self._in_axes(line.get_path(), ax.transData).vertices)
                self._points.append(vertices)
                if line.get_linestyle() != "None":
                    self._paths.append((Path(vertices), False))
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


def _thinned(vertices: np.ndarray) -> np.ndarray:
    """Without those that lie in the same small cell as the one before, since a curve can have a million."""
    cells = np.round(vertices * _CELLS_ACROSS)
    is_new = np.ones(len(cells), bool)
    is_new[1:] = (cells[1:, 0] != cells[:-1, 0]) | (cells[1:, 1] != cells[:-1, 1])
    return np.asarray(vertices[is_new])
