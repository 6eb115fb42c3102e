"""Bars and dots on labelled rows. Each series has a lane of its own within a row."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from treeviz._plots.charts.series import RowValues
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.colors import mix
from treeviz._plots.style.style import Style

_MAX_BAR_EMS = 2.2
_COLUMN_PAD_EMS = 0.5


@dataclass
class Lane:
    """The strip of each row that one series takes: its middle's offset from the row's, and its height, in rows."""

    offset: float = 0.0
    height: float = 1.0
    artists: list[Artist] = field(default_factory=list)

    def keep(self, *artists: Artist) -> None:
        """These move with the lane, when a later call needs room."""
        self.artists += artists

    def move(self, offset: float, height: float) -> None:
        scale = height / self.height

        def moved(y: Any) -> Any:
            row = np.round(y)
            return row + offset + (y - row - self.offset) * scale

        def moved_points(points: Any) -> np.ndarray:
            return np.column_stack([points[:, 0], moved(points[:, 1])])

        for artist in self.artists:
            if isinstance(artist, Rectangle):
                artist.set(y=moved(artist.get_y()), height=artist.get_height() * scale)
            elif isinstance(artist, Line2D):
                artist.set_ydata(moved(np.asarray(artist.get_ydata(), dtype=float)))
            elif isinstance(artist, LineCollection):
                artist.set_segments([moved_points(segment.reshape(-1, 2)) for segment in artist.get_segments()])
            elif isinstance(artist, PathCollection):
                artist.set_offsets(moved_points(artist.get_offsets()))
        self.offset, self.height = offset, height


def new_lanes(ax: Axes, style: Style, n_lanes: int) -> list[Lane]:
    """Lanes for more series, below those of earlier calls, which are thinned."""
    history = history_of(ax)
    earlier = [lane for lane in history.lanes if any(artist.axes is ax for artist in lane.artists)]
    history.lanes = earlier + [Lane() for _ in range(n_lanes)]
    count = len(history.lanes)
    max_height = _MAX_BAR_EMS * style.font.size / _pitch(ax)
    height = min(max_height, 0.72 if count == 1 else 0.8 / count)
    for position, lane in enumerate(history.lanes):
        lane.move((position - (count - 1) / 2) * height, height)
    if count > 1:
        _remove_column(ax)
    return history.lanes[len(earlier) :]


def _pitch(ax: Axes) -> float:
    """Points from one row to the next."""
    return axes_size(ax)[1] / max(len(history_of(ax).rows), 1)


def draw_bars(
    ax: Axes,
    style: Style,
    y: np.ndarray,
    series: Sequence[RowValues],
    bar_kws: Mapping[str, Any] | None = None,
    stacked: bool = False,
    is_folded: bool = False,
    pale: Sequence[np.ndarray] | None = None,
) -> list[Lane]:
    """Horizontal bars, side by side unless `stacked`. If the last row `is_folded`, its bars are paler.

    `pale` marks, for each series, the rows whose bars are paler still.
    """
    bar_kws = dict(bar_kws or {})
    if stacked:
        (shared,) = new_lanes(ax, style, 1)
        lanes = [shared for _ in series]
    else:
        lanes = new_lanes(ax, style, len(series))
    for position, (lane, each) in enumerate(zip(lanes, series, strict=True)):
        known = np.flatnonzero(~np.isnan(each.values))
        keywords: dict[str, Any] = {
            "color": each.style.color if each.colors is None else [each.colors[row] for row in known.tolist()],
            "edgecolor": mix(each.style.color, style.axes_color, 0.45),  # of the hatching
            "linewidth": None if "edgecolor" in bar_kws else 0,
            "hatch": each.style.hatch,
            "label": each.style.label if len(known) else None,
            "height": lane.height,
            "left": None if each.left is None else each.left[known],
        }
        bars = ax.barh(y[known] + lane.offset, each.values[known], **keywords | bar_kws)
        if is_folded and len(known) > 1 and known[-1] == len(y) - 1:
            bars[-1].set_alpha(0.55 * (bars[-1].get_alpha() or 1))
        if pale is not None:
            for bar in compress(bars, pale[position][known]):
                bar.set_alpha(0.3 * (bar.get_alpha() or 1))
        lane.keep(*bars)
        _draw_whiskers(ax, lane, y, each, style.text_color, 0.6 * style.line_width)
    return lanes


def draw_dots(
    ax: Axes, style: Style, y: np.ndarray, series: Sequence[RowValues], line_kws: Mapping[str, Any] | None = None
) -> list[Lane]:
    """A dot per row and series, with the series one above another."""
    lanes = new_lanes(ax, style, len(series))
    size = float(np.clip(1.3 * lanes[0].height * _pitch(ax), 0.65 * style.marker_size, style.marker_size))
    for lane, each in zip(lanes, series, strict=True):
        keywords: dict[str, Any] = {
            "color": each.style.color,
            "marker": each.style.marker,
            "markersize": size,
            "linestyle": "none",
            "label": each.style.label,
            "zorder": 3,
        }
        keywords.update(line_kws or {})
        known = ~np.isnan(each.values)
        lane.keep(*ax.plot(each.values[known], y[known] + lane.offset, **keywords))
        _draw_whiskers(ax, lane, y, each, keywords["color"], 0.8 * style.line_width)
    return lanes


def _draw_whiskers(ax: Axes, lane: Lane, y: np.ndarray, series: RowValues, color: Any, width: float) -> None:
    if series.low is None or series.high is None:
        return
    known = ~np.isnan(series.low + series.high)
    places = y[known] + lane.offset
    lane.keep(ax.hlines(places, series.low[known], series.high[known], color=color, linewidth=width, zorder=2.5))


def write_column(ax: Axes, style: Style, y: np.ndarray, texts: Sequence[str], bold: Collection[int] = ()) -> None:
    """A text right of the Axes for each row, unless series share the rows. Those at the positions `bold` stand out."""
    history = history_of(ax)
    _remove_column(ax)
    if len(history.lanes) > 1:
        return
    fonts = [style.font.bolded if position in bold else style.font for position in range(len(texts))]
    widest = max((font.width(text) for font, text in zip(fonts, texts, strict=True)), default=0.0)
    history.right_width = widest + _COLUMN_PAD_EMS * style.font.size
    for place, font, text in zip(y, fonts, texts, strict=True):
        annotation = ax.annotate(
            text,
            xy=(1, place),
            xycoords=ax.get_yaxis_transform(),
            xytext=(history.right_width, 0),
            textcoords="offset points",
            ha="right",
            va="center_baseline",
            color=style.text_color,
            fontproperties=font.properties,
            annotation_clip=True,  # it goes when its row leaves the view
        )
        history.column.append(annotation)


def write_at_ends(ax: Axes, style: Style, y: np.ndarray, ends: np.ndarray, texts: Sequence[str]) -> None:
    """A text right of each bar's end, unless series share the rows. `finish` widens the view to hold them."""
    history, font = history_of(ax), style.small_font
    _remove_column(ax)
    if len(history.lanes) > 1:
        return
    pad, ends = _COLUMN_PAD_EMS * font.size, np.fmax(ends, max(min(ax.get_xlim()), 0))
    look: dict[str, Any] = {"va": "center_baseline", "color": style.text_color, "fontsize": font.size}
    for place, end, text in zip(y, ends, texts, strict=True):
        history.column.append(ax.annotate(text, (end, place), (pad, 0), textcoords="offset points", **look))


def _remove_column(ax: Axes) -> None:
    history = history_of(ax)
    if history.column:
        history.right_width = 0.0
    for text in history.column:
        if text in ax.texts:
            text.remove()
    history.column = []


def draw_guides(ax: Axes, style: Style, y: np.ndarray) -> None:
    """Faint lines that lead the eye from each label to its marks."""
    segments = [[(0, place), (1, place)] for place in y]
    guides = LineCollection(segments, color=style.grey, alpha=0.3, linewidth=style.line_width / 3, zorder=0.6)
    guides.set_transform(ax.get_yaxis_transform())
    ax.add_collection(guides, autolim=False)


def reference_line(ax: Axes, style: Style, x: float | None = None, y: float | None = None) -> None:
    """A thin line across the Axes, at `x` or at `y`."""
    width = 0.5 * style.line_width
    if x is not None:
        ax.axvline(x, color=style.muted, linewidth=width, zorder=1.5)
    if y is not None:
        ax.axhline(y, color=style.grey, linewidth=width, zorder=1.5)
