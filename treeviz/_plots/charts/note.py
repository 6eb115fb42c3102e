"""A picture's caveats, as one Text."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from treeviz._plots.charts.drawn_data import DrawnData
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size, has_engine, has_room_below, labelled_width, twins_of
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style

_PAD = 3.0  # points
_WIDTH_SHARE = 0.96
_MAX_HEIGHT_INSIDE = 0.25  # of the Axes


class _NoteBelow(Annotation):
    """A text under the Axes' lowest label or legend, which ends at the Axes' right edge."""

    def __init__(self, text: str, **properties: Any) -> None:
        super().__init__(text, (1, 0), (0, -_PAD), self._corner, "offset points", annotation_clip=False, **properties)
        self._width = Font.of(self).width(text)
        self._legend_depth = 0.0  # points from the Axes' lower edge down to the lowest legend's

    def _find_legends(self, renderer: Any) -> None:
        """Kept out of `_corner`: a legend at loc="best" asks every text where it is, and so would never return."""
        ax: Any = self.axes
        legends = filter(None, (twin.get_legend() for twin in twins_of(ax)))
        bottom = min((legend.get_window_extent(renderer).y0 for legend in legends), default=ax.bbox.y0)
        self._legend_depth = max(ax.bbox.y0 - bottom, 0) * 72 / ax.figure.dpi

    def _corner(self, renderer: Any) -> Bbox:
        ax: Any = self.axes
        boxes = [ax.bbox.translated(0, -self._legend_depth * ax.figure.dpi / 72)]
        if ax.axison and ax.xaxis.get_visible() and ax.xaxis.label.get_visible():
            boxes.append(ax.xaxis.label.get_window_extent(renderer))
        elif ax.axison:
            boxes.append(ax.xaxis.get_tightbbox(renderer))
        bottom = min(box.y0 for box in boxes if box is not None)
        right = max(ax.bbox.x1, ax.figure.bbox.x0 + self._width * ax.figure.dpi / 72)  # it stays in the figure
        return Bbox.from_extents(ax.bbox.x0, bottom, right, ax.bbox.y1)

    def draw(self, renderer: Any) -> None:
        self._find_legends(renderer)
        super().draw(renderer)

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        """Like an axis label, it asks a layout engine for height only: a narrower Axes would not make it fit."""
        ax: Any = self.axes
        self._find_legends(renderer)
        box = super().get_tightbbox(renderer)
        if box is None or not has_engine(ax):
            return box
        return Bbox.from_extents(max(box.x0, ax.bbox.x0), box.y0, min(box.x1, ax.bbox.x1), box.y1)


def write_if_room(ax: Axes, style: Style, text: str) -> bool:
    """Writes the note under the x axis' label, which leaves the top to the user's title. False if there is no room."""
    if not text:
        return True
    if not has_room_below(ax, _wrapped_below(ax, style, text)[1]):
        return False
    _write_below(ax, style, text)
    return True


def write_without_room(ax: Axes, style: Style, text: str) -> None:
    """Writes the note inside the Axes, unless it would fill too much of it or the legend takes room below anyway."""
    width, height = axes_size(ax)
    wrapped = style.small_font.wrap_evenly(text, width - 2 * _PAD)
    share = (style.small_font.height(wrapped) + 2 * _PAD) / height
    if share > _MAX_HEIGHT_INSIDE or history_of(ax).legend_height:
        _write_below(ax, style, text)
    else:
        _write_inside(ax, style, wrapped, share)


def _wrapped_below(ax: Axes, style: Style, text: str) -> tuple[str, float]:
    """The note as it is wrapped under the Axes, and the points that it takes there."""
    wrapped = style.small_font.wrap_evenly(text, _WIDTH_SHARE * labelled_width(ax))
    return wrapped, style.small_font.height(wrapped) + _PAD


def _write_below(ax: Axes, style: Style, text: str) -> None:
    history, size = history_of(ax), style.small_font.size
    wrapped, history.note_height = _wrapped_below(ax, style, text)
    history.note = _NoteBelow(wrapped, ha="right", va="top", color=style.muted, fontsize=size, clip_on=False)
    ax.add_artist(history.note)


def _write_inside(ax: Axes, style: Style, wrapped: str, share: float) -> None:
    """In that share of the height at the top, which is cleared of data."""
    box = Bbox.from_extents(0, 1 - share, 1, 1)
    if DrawnData(ax).touches(box):
        _raise_top(ax, share)
    history_of(ax).note = ax.annotate(
        wrapped,
        xy=(1, 1),
        xycoords="axes fraction",
        xytext=(-_PAD, -_PAD),
        textcoords="offset points",
        ha="right",
        va="top",
        color=style.muted,
        fontsize=style.small_font.size,
        bbox={"facecolor": style.axes_color, "linewidth": 0, "alpha": 0.85, "pad": 1},
    )
    history_of(ax).note_box = box


def _raise_top(ax: Axes, share: float) -> None:
    """Widens the view, so that what it shows now leaves that share of the height free."""
    to_data = ax.transAxes + ax.transData.inverted()
    top = to_data.transform((0, 1 / (1 - share)))[1]
    if ax.get_autoscaley_on():
        ax.update_datalim(np.array([[0, top]]), updatex=False)
        ax.autoscale_view()
    else:
        ax.set_ylim(top=top)
