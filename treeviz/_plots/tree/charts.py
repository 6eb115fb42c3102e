"""The small pictures inside a tree's boxes. Each is drawn in points, within its `area`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.row_series import NodeRows, RowSeries

_BINS = 18


def make_text(x: float, y: float, text: str, font: Font, style: Style, **properties: Any) -> Text:
    """A Text that reads dollar signs as the plot's labels expect, whatever rcParams say when it is drawn."""
    properties = {"color": style.text_color, "ha": "center", "va": "center"} | properties
    parses_math = style.labels.parses_math
    return Text(x, y, text, fontproperties=font.properties, parse_math=parses_math, usetex=False, **properties)


def class_bar(shares: np.ndarray, class_colors: Sequence[Any], area: Bbox, style: Style) -> list[Artist]:
    widths = shares * area.width
    lefts = area.x0 + np.cumsum(widths) - widths
    present = np.flatnonzero(widths > 0)
    fills = [class_colors[position] for position in present.tolist()]
    return [_bars(lefts[present], area.y0, widths[present], 0.7 * area.height, fills, edge=style.axes_color)]


def leaf_chart(rows: NodeRows, series: RowSeries, area: Bbox, style: Style) -> list[Artist]:
    """The true values of a leaf's rows, and their mean."""
    return [
        _bars(area.x0, area.y0, area.width, area.height, [style.axes_color]),
        *_scatter(rows, area, style, series.dot_properties),
    ]


def split_chart(rows: NodeRows, series: RowSeries, area: Bbox, font: Font, style: Style) -> list[Artist]:
    """A node's rows along its feature, with the threshold: as stacked bars if there are classes, else as dots."""
    area = Bbox.from_extents(area.x0, area.y0 + font.line, area.x1, area.y1 - 1)
    parts: list[Artist] = [_line([area.x0, area.x1], [area.y0, area.y0], style.grey, 0.6)]
    if series.class_colors:
        parts.append(_histogram(rows, series.class_colors, area))
    else:
        parts += _scatter(rows, area, style, series.dot_properties)
    cut = area.x0 + area.width * rows.cut
    parts.append(_line([cut, cut], [area.y0, area.y1], style.text_color, 0.9, linestyle=(0, (2.5, 1.5))))
    if np.isfinite(rows.marked):
        tip = area.x0 + area.width * rows.marked
        corners = [(tip, area.y0 + 5), (tip - 3, area.y0 - 1), (tip + 3, area.y0 - 1)]
        parts.append(Polygon(corners, facecolor=style.text_color, edgecolor=style.axes_color, linewidth=0.5))
    if font.width("  ".join(rows.ends)) <= area.width:
        for text, x, side in zip(rows.ends, (area.x0, area.x1), ("left", "right"), strict=True):
            parts.append(make_text(x, area.y0 - 1.5, text, font, style, color=style.muted, ha=side, va="top"))
    return parts


def _line(x: Sequence[float], y: Sequence[float], color: Any, width: float, linestyle: Any = "-") -> Line2D:
    return Line2D(x, y, color=color, linewidth=width, linestyle=linestyle, marker="none", solid_capstyle="butt")


def _bars(lefts: Any, bottoms: Any, widths: Any, heights: Any, fills: Any, edge: Any = None) -> PolyCollection:
    x, y, width, height = np.broadcast_arrays(lefts, bottoms, widths, heights)
    corners = np.stack([np.c_[x, y], np.c_[x + width, y], np.c_[x + width, y + height], np.c_[x, y + height]], axis=1)
    return PolyCollection(list(corners), facecolors=fills, edgecolor=edge, linewidth=0 if edge is None else 0.4)


def _scatter(rows: NodeRows, area: Bbox, style: Style, dot_properties: Mapping[str, Any]) -> list[Artist]:
    """Dots, and a line at the mean of each side."""
    parts: list[Artist] = [_dots(rows, area, style, dot_properties)]
    cut = area.x0 + area.width * rows.cut
    for is_on_side, ends in ((rows.is_before_cut, (area.x0, cut)), (~rows.is_before_cut, (cut, area.x1))):
        if rows.weights[is_on_side].any():
            mean = np.average(rows.y[is_on_side], weights=rows.weights[is_on_side])
            height = area.y0 + area.height * float(_within_chart(mean))
            parts.append(_line(ends, [height, height], style.text_color, 1))
    return parts


def _dots(rows: NodeRows, area: Bbox, style: Style, dot_properties: Mapping[str, Any]) -> Line2D:
    """They shrink and fade as they crowd. A Line2D's markers need no Axes, unlike those of `scatter`."""
    crowding = np.sqrt(len(rows.x) + 1)
    properties = {
        "color": style.main,
        "marker": "o",
        "markersize": np.clip(14 / crowding, 1.3, 2.4),
        "markeredgewidth": 0.4 if {"marker", "markeredgecolor"} & set(dot_properties) else 0,  # some are all edge
        "alpha": np.clip(7 / crowding, 0.25, 0.8),
    }
    x, y = area.x0 + area.width * rows.x, area.y0 + area.height * _within_chart(rows.y)
    return Line2D(x, y, linestyle="none", **(properties | dict(dot_properties)))


def _within_chart(places: Any) -> np.ndarray:
    """Outliers are drawn at the edge."""
    return np.asarray(np.clip(places, 0, 1))


def _histogram(rows: NodeRows, class_colors: Sequence[Any], area: Bbox) -> Artist:
    """Stacked by class, with the threshold on the edge of a bin."""
    n_bins, inset = (_BINS, 0.06) if rows.is_ordered else (2, 0.25)
    n_before = int(np.clip(round(rows.cut * n_bins), 1, n_bins - 1))
    edges = np.r_[np.linspace(0, rows.cut, n_before + 1), np.linspace(rows.cut, 1, n_bins - n_before + 1)[1:]]
    bins = np.clip(np.searchsorted(edges, rows.x) - 1, 0, n_bins - 1)
    bins = np.where(rows.is_before_cut, np.minimum(bins, n_before - 1), np.maximum(bins, n_before))

    is_present = ~np.isnan(rows.x)
    heights = np.zeros((n_bins, len(class_colors)))
    np.add.at(heights, (bins[is_present], rows.y[is_present]), 1)
    heights *= area.height / max(heights.sum(axis=1).max(), 1)
    bottoms = area.y0 + np.cumsum(heights, axis=1) - heights

    used_bins, classes = np.nonzero(heights)
    widths = np.diff(edges)[used_bins] * area.width
    lefts = area.x0 + edges[used_bins] * area.width + inset * widths
    fills = [class_colors[position] for position in classes.tolist()]
    return _bars(lefts, bottoms[used_bins, classes], (1 - 2 * inset) * widths, heights[used_bins, classes], fills)
