"""One Artist that lays the tree out for the size that its Axes has when it is drawn."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation, Transform

from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.charts import make_text
from treeviz._plots.tree.fitting import TreeFitter
from treeviz._plots.tree.layout import Role
from treeviz._plots.tree.painter import Painter

MARGIN = 2.0  # points
_CAPTION_SLACK = 1.09  # at 72 dpi, hinting can widen a whole line by 8%


class TreeArtist(Artist):
    """The tree and its caption, in the part of the Axes that the legend and the note leave free.

    The caption is laid out with the tree, because what it says depends on which branches fit.
    """

    def __init__(
        self, fitter: TreeFitter, style: Style, caption_font: Font, note: Text | None, mentions_closed: bool
    ) -> None:
        super().__init__()
        self._fitter, self._style, self._caption_font = fitter, style, caption_font
        self._note, self._mentions_closed = note, mentions_closed
        self._area: tuple[float, ...] | None = None
        self._parts: list[Artist] = []
        self.set_in_layout(False)

    def get_children(self) -> list[Artist]:
        if self._area is None and self.axes is not None:
            self._refit(None)
        return list(self._parts)

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        ax: Any = self.axes
        return Bbox(ax.bbox.get_points())

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        if self.get_visible():
            self._refit(renderer)
            for part in self._parts:
                part.draw(renderer)
        self.stale = False

    def _points(self) -> Transform:
        """From points, counted from the Axes' lower left corner, to pixels."""
        ax: Any = self.axes
        return Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans + ScaledTranslation(0, 0, ax.transAxes)

    def _refit(self, renderer: Any) -> None:
        area = self._free_area(renderer)
        if tuple(area.extents) == self._area:
            return
        self._area = tuple(area.extents)

        # The caption gets the room of its longest form, as its words are known only after the layout.
        font, all_nodes = self._caption_font, range(len(self._fitter.series.left))
        longest = self._caption(all_nodes, has_closed=True, width=area.width - 2 * font.size)
        tree_area = Bbox.from_extents(area.x0, area.y0 + font.height(longest) + 0.8 * font.size, area.x1, area.y1)
        fitted = self._fitter.fit(tree_area.width, tree_area.height)

        boxes = fitted.layout.boxes
        has_closed = any(box.role is Role.CLOSED for box in boxes)
        caption = self._caption({box.node for box in boxes}, has_closed, area.width)
        self._parts = list(Painter(fitted, tree_area, self._style, self._fitter.is_horizontal).artists())
        self._parts.append(
            make_text(area.x0, area.y0, caption, font, self._style, color=self._style.muted, ha="left", va="bottom")
        )
        figure: Any = self.figure
        transform = self._points()
        for part in self._parts:
            part.set_figure(figure)
            part.set_transform(transform)

    def _caption(self, shown: Collection[int], has_closed: bool, width: float) -> str:
        sentences = self._fitter.series.caption(shown)
        if self._fitter.rows is not None:
            sentences.append(self._fitter.rows.caption)
        if has_closed and self._mentions_closed:
            sentences.append(self._style.labels.say("tree.note_closed"))
        font = self._caption_font
        return font.wrap(" ".join(filter(None, sentences)), max(width / _CAPTION_SLACK, 10 * font.size))

    def _free_area(self, renderer: Any) -> Bbox:
        """In whole points, so that rounding noise does not lay the tree out again."""
        ax: Any = self.axes
        to_points = self._points().inverted()
        area = ax.bbox.transformed(to_points).padded(-MARGIN)
        note = self._note if self._note in ax.texts else None
        for other in (note, ax.get_legend()):
            if other is not None and other.get_visible():
                area = _largest_part_beside(area, other.get_window_extent(renderer).transformed(to_points).padded(1))
        return Bbox(np.round(area.get_points()))


def _largest_part_beside(area: Bbox, obstacle: Bbox) -> Bbox:
    """The most of the area that lies wholly above, below, left or right of the obstacle."""
    if not area.overlaps(obstacle):
        return area
    left, bottom, right, top = area.extents
    parts = [
        Bbox.from_extents(left, obstacle.y1, right, top),
        Bbox.from_extents(left, bottom, right, obstacle.y0),
        Bbox.from_extents(left, bottom, obstacle.x0, top),
        Bbox.from_extents(obstacle.x1, bottom, right, top),
    ]
    return max(parts, key=lambda part: part.width * part.height)
