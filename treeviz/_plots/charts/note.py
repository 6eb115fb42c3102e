"""A picture's caveats, as one Text: under the Axes, or inside it if there is no room below."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox, IdentityTransform

from treeviz._plots.charts.legend import DrawnData
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import PAD, axes_size, has_engine, has_room_below, legend_height, twins_of, y_axis_width
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._text.catalogue import short_form

_WIDTH_FRACTION = 0.96
_MAX_FRACTION_INSIDE = 0.25  # Of the Axes' height.


class _NoteBelow(Annotation):
    """A text under the Axes' lowest label or legend, which ends at the Axes' right edge."""

    def __init__(self, text: str, **properties: Any) -> None:
        super().__init__(text, (1, 0), (0, -PAD), self._corner, "offset points", annotation_clip=False, **properties)
        self.set_transform(IdentityTransform())  # As `annotate` does. On a log scale its offset is no valid point.
        self._width = Font.of(self).width(text)
        self._legend_depth = 0.0  # Points from the Axes' lower edge down to the lowest legend's.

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
        right = max(ax.bbox.x1, ax.figure.bbox.x0 + self._width * ax.figure.dpi / 72)  # It stays in the figure.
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


def join_notes(
    ax: Axes, style: Style, note: bool | str | None, label: object, notes: Iterable[str], shared_notes: Iterable[str]
) -> str:
    """Removes an earlier call's note, and returns its caveats joined to this call's. The user gave `note`, `label`."""
    history, labels = history_of(ax), style.labels
    if history.note in ax.texts:
        history.note.remove()  # type: ignore[union-attr]
    elif history.note is not None:
        history.caveats = []  # What the user has removed does not come back.
    history.note = None
    if isinstance(note, str):
        history.caveats.append((None, [labels.user_text(note)]))
    elif note:
        history.caveats.append((None if label is None else labels.user_text(label), list(notes)))

    sentences = list(shared_notes) if note is True else []
    for text in dict.fromkeys(text for _, texts in history.caveats for text in texts if text):
        series = [name or "" for name, texts in history.caveats if text in texts]
        if all(series) and len(series) < len(history.caveats):  # It holds for some series only.
            text = labels.say("chart.note_series", series=labels.listing(series), note=text)
        sentences.append(text)
    if not style.is_small:
        return " ".join(sentences)
    # The first caveat stays, with as many more as fit on its line.
    texts = list(accumulate(filter(None, map(short_form, sentences)), "{} {}".format))
    fitting = [text for text in texts if style.small_font.width(text) <= _width_below(ax)]
    return (fitting or texts[:1] or [""])[-1]


def _width_below(ax: Axes) -> float:
    return _WIDTH_FRACTION * (axes_size(ax)[0] + y_axis_width(ax) + PAD)


def write_note(ax: Axes, style: Style, text: str) -> None:
    """Writes the note under the x axis' label, which leaves the top to the user's title.

    Where that would put the Axes out of line with its row, a short note goes inside, unless the legend is below anyway.
    """
    font, (width, height) = style.small_font, axes_size(ax)
    look: dict[str, Any] = {"ha": "right", "va": "top", "color": style.muted, "fontsize": font.size}
    below = font.wrap_evenly(text, _width_below(ax))
    inside = font.wrap_evenly(text, width - 2 * PAD)
    fraction = (font.height(inside) + 2 * PAD) / height
    if fraction > _MAX_FRACTION_INSIDE or legend_height(ax) or has_room_below(ax, font.height(below) + PAD):
        history_of(ax).note = note = _NoteBelow(below, clip_on=False, **look)
        ax.add_artist(note)
        return
    if DrawnData(ax).touches(Bbox.from_extents(0, 1 - fraction, 1, 1)):
        _raise_top(ax, fraction)
    backdrop = {"facecolor": style.axes_color, "linewidth": 0, "alpha": 0.85, "pad": 1}
    history_of(ax).note = ax.annotate(
        inside, (1, 1), (-PAD, -PAD), "axes fraction", "offset points", bbox=backdrop, **look
    )


def _raise_top(ax: Axes, fraction: float) -> None:
    """Widens the view, so that what it shows now leaves that fraction of the height free."""
    to_data = ax.transAxes + ax.transData.inverted()
    top = to_data.transform((0, 1 / (1 - fraction)))[1]
    if ax.get_autoscaley_on():
        ax.update_datalim(np.array([[0, top]]), updatex=False)
        ax.autoscale_view()
    else:
        ax.set_ylim(top=top)
