"""Makes the patches, texts and small charts of a tree that has been laid out. Their coordinates are points."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.cards import FittedTree
from treeviz._plots.tree.layout import NodeBox, Role
from treeviz._plots.tree.series import NodeRows, RowSeries

# Classes differ by these as well as by colour, in the order of the model's classes.
HATCHES = ("", "////", "....", "\\" * 4, "xxx", "----", "||||", "+++")
_HISTOGRAM_BINS = 18
_MAX_STRETCH = 1.7  # of the distances across the tree
_MAX_EXTRA_SPACING = 3.5  # between levels, in units of the least
# Straight out of the parent, a bend, straight to the label, and on from the label to the child.
_EDGE_CODES = (Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO, Path.MOVETO, Path.LINETO)


class Painter:
    def __init__(self, fitted: FittedTree, area: Bbox, style: Style) -> None:
        self._cards, self._layout, self._measure = fitted.cards, fitted.layout, fitted.planner.measure
        self._series, self._rows, self._path = fitted.cards.series, fitted.cards.rows, fitted.cards.series.path
        self._stub, self._area, self._style, self._is_horizontal = fitted.stub, area, style, fitted.is_horizontal
        self._centres = _spread_across(fitted)
        self._level_starts = _spread_along(fitted)

    def artists(self) -> Iterator[Artist]:
        boxes = self._layout.children
        edges = [(parent, child) for parent in boxes for child in self._layout.children[parent]]
        for parent, child in sorted(edges, key=lambda edge: edge[1].node in self._path):  # the path lies on top
            yield from self._edge(parent, child)
        for box, fill in zip(boxes, self._series.fills([box.node for box in boxes]), strict=True):
            yield from self._box(box, fill)

    def _point(self, across: float, along: float) -> tuple[float, float]:
        if self._is_horizontal:
            return self._area.x0 + along, self._area.y1 - across
        return self._area.x0 + across, self._area.y1 - along

    def _faded(self, amount: float) -> Any:
        return colors.mix(self._style.text_color, self._style.axes_color, amount)

    def _edge(self, parent: NodeBox, child: NodeBox) -> Iterator[Artist]:
        layout, level, card = self._layout, self._layout.level[parent], self._cards[child]
        here, there = self._centres[parent], self._centres[child]
        departure = self._level_starts[level] + self._measure(parent)[1].length
        arrival = self._level_starts[level + 1]
        # The bend lies between the levels, clear of every box and label.
        bend_start = self._level_starts[level] + layout.box_lengths[level]
        bend_end = arrival - layout.label_lengths[level + 1]
        bend_middle = (bend_start + bend_end) / 2
        label_start = arrival - self._measure(child)[0].length
        label_end = arrival - self._stub if card.label else arrival

        corners = [(here, along) for along in (departure, bend_start, bend_middle)]
        corners += [(there, along) for along in (bend_middle, bend_end, label_start, label_end, arrival)]
        yield PathPatch(
            Path([self._point(*corner) for corner in corners], _EDGE_CODES),
            fill=False,
            edgecolor=self._style.text_color if child.node in self._path else self._faded(0.68),
            linewidth=self._edge_width(parent, child),
            linestyle=(0, (1, 1)) if parent.role is Role.SKIP else "-",
            capstyle="butt",
        )
        if card.label:
            x, y = self._point(there, (label_start + label_end) / 2)
            yield make_text(x, y, card.label, card.label_font, self._style)

    def _edge_width(self, parent: NodeBox, child: NodeBox) -> float:
        """It grows with the share of the rows that take the edge."""
        if parent.role is Role.SKIP:
            return 1.4
        share = self._series.sizes[child.node] / (self._series.sizes[0] or 1)
        width = float(0.6 + 0.62 * self._cards.font.size * share)
        return max(width, 1.6) if child.node in self._path else width

    def _box(self, box: NodeBox, fill: Any) -> Iterator[Artist]:
        card, style = self._cards[box], self._style
        along = self._level_starts[self._layout.level[box]] + self._measure(box)[1].length / 2
        x, y = self._point(self._centres[box], along)
        width, height = card.size
        left, bottom = x - width / 2, y - height / 2

        has_split_chart = box.role is Role.SPLIT and card.chart_size[1] > 0
        if has_split_chart or box.role is Role.SKIP:
            fill = style.axes_color
        outline = self._faded(0.68 if has_split_chart else 0.45)
        rounding = 0.15 * card.padding if box.role is Role.LEAF else card.padding
        yield FancyBboxPatch(
            (left, bottom),
            width,
            height,
            f"round,pad=0,rounding_size={rounding}",
            facecolor=fill,
            edgecolor=style.text_color if box.node in self._path else outline,
            linewidth=1.4 if box.node in self._path else 0.7,
            linestyle=(0, (3, 2)) if box.role in (Role.CLOSED, Role.SKIP) else "-",
        )

        margin = 0.65 * card.padding
        top, text_color = bottom + height - margin, colors.legible(style.text_color, fill)
        for text, font in card.lines:
            yield make_text(x, top - font.height(text) / 2, text, font, style, color=text_color)
            top -= font.height(text)
        if card.chart_size[1] > 0:
            area = Bbox.from_bounds(left + card.padding, bottom + margin, width - 2 * card.padding, card.chart_size[1])
            yield from self._chart(box, area)

    def _chart(self, box: NodeBox, area: Bbox) -> list[Artist]:
        series, rows, style = self._series, self._rows, self._style
        if box.role is not Role.SPLIT and series.names_class:
            return class_bar(series.values.array[box.node], series.target_colors, area.shrunk(1, 0.75), style)
        assert rows is not None
        if box.role is Role.SPLIT:
            return _split_chart(rows.in_split(box.node), rows, area, self._cards.small, style)
        backdrop = make_bars(area.x0, area.y0, area.width, area.height, [style.axes_color])
        return [backdrop, *_scatter(rows.in_leaf(box.node), area, style, rows.dot_properties)]


def _spread_across(fitted: FittedTree) -> dict[NodeBox, float]:
    """The boxes' centres, moved apart to use spare room and centred in it."""
    boxes, breadth = fitted.layout.children, fitted.planner.room.breadth
    centres = np.array([fitted.layout.centre[box] for box in boxes])
    halves = np.array([max(extent.breadth for extent in fitted.planner.measure(box)) / 2 for box in boxes])
    for stretch in np.linspace(_MAX_STRETCH, 1, 29):
        low, high = (centres * stretch - halves).min(), (centres * stretch + halves).max()
        if high - low <= breadth:
            break
    return dict(zip(boxes, centres * stretch + (breadth - low - high) / 2, strict=True))


def _spread_along(fitted: FittedTree) -> np.ndarray:
    """Where each level's boxes begin. Spare room goes between the levels, and what is left mostly after them."""
    layout, least_spacing = fitted.layout, fitted.planner.spacing.length
    n_spaces = len(layout.box_lengths) - 1
    spare = max(fitted.planner.room.length - layout.extent.length, 0)
    extra_spacing = min(spare / max(n_spaces, 1), _MAX_EXTRA_SPACING * least_spacing)
    steps = layout.label_lengths + layout.box_lengths + least_spacing + extra_spacing
    before = (spare - extra_spacing * n_spaces) / 3
    return np.asarray(before + np.cumsum(steps) - steps + layout.label_lengths)


def make_text(x: float, y: float, text: str, font: Font, style: Style, **properties: Any) -> Text:
    """A Text that reads dollar signs as the plot's labels expect, whatever rcParams say when it is drawn."""
    properties = {"color": style.text_color, "ha": "center", "va": "center"} | properties
    parses_math = style.labels.parses_math
    return Text(x, y, text, fontproperties=font.properties, parse_math=parses_math, usetex=False, **properties)


def class_bar(shares: np.ndarray, class_colors: Sequence[Any], area: Bbox, style: Style) -> list[Artist]:
    widths = shares * area.width
    lefts = area.x0 + np.cumsum(widths) - widths
    return [
        _class_bars(lefts[k], area.y0, widths[k], area.height, k, class_colors, style)
        for k in np.flatnonzero(widths > 0).tolist()
    ]


def _class_bars(
    lefts: Any, bottoms: Any, widths: Any, heights: Any, position: int, class_colors: Sequence[Any], style: Style
) -> Artist:
    bars = make_bars(lefts, bottoms, widths, heights, [class_colors[position]])
    bars.set(edgecolor=style.axes_color, hatch=HATCHES[position % len(HATCHES)])
    return bars


def _split_chart(rows: NodeRows, series: RowSeries, area: Bbox, font: Font, style: Style) -> list[Artist]:
    """A node's rows along its feature, with the threshold: as stacked bars if there are classes, else as dots."""
    area = Bbox.from_extents(area.x0, area.y0 + font.line, area.x1, area.y1 - 1)
    parts: list[Artist] = [make_line([area.x0, area.x1], [area.y0, area.y0], style.grey, 0.6)]
    if series.class_colors:
        parts += _histogram(rows, series.class_colors, area, style)
    else:
        parts += _scatter(rows, area, style, series.dot_properties)
    cut = area.x0 + area.width * rows.cut
    parts.append(make_line([cut, cut], [area.y0, area.y1], style.text_color, 0.9, linestyle=(0, (2.5, 1.5))))
    if np.isfinite(rows.marked):
        tip = area.x0 + area.width * rows.marked
        corners = [(tip, area.y0 + 5), (tip - 3, area.y0 - 1), (tip + 3, area.y0 - 1)]
        parts.append(Polygon(corners, facecolor=style.text_color, edgecolor=style.axes_color, linewidth=0.5))
    if font.width("  ".join(rows.ends)) <= area.width:
        for text, x, side in zip(rows.ends, (area.x0, area.x1), ("left", "right"), strict=True):
            parts.append(make_text(x, area.y0 - 1.5, text, font, style, color=style.muted, ha=side, va="top"))
    return parts


def make_line(x: Sequence[float], y: Sequence[float], color: Any, width: float, linestyle: Any = "-") -> Line2D:
    return Line2D(x, y, color=color, linewidth=width, linestyle=linestyle, marker="none", solid_capstyle="butt")


def make_bars(lefts: Any, bottoms: Any, widths: Any, heights: Any, fills: Any) -> PolyCollection:
    x, y, width, height = np.broadcast_arrays(lefts, bottoms, widths, heights)
    corners = np.stack([np.c_[x, y], np.c_[x + width, y], np.c_[x + width, y + height], np.c_[x, y + height]], axis=1)
    return PolyCollection(list(corners), facecolors=fills, linewidth=0)


def _scatter(rows: NodeRows, area: Bbox, style: Style, dot_properties: Mapping[str, Any]) -> list[Artist]:
    """Dots, and a line at the mean of each side."""
    parts: list[Artist] = [_dots(rows, area, style, dot_properties)]
    cut = area.x0 + area.width * rows.cut
    for is_on_side, ends in ((rows.is_before_cut, (area.x0, cut)), (~rows.is_before_cut, (cut, area.x1))):
        if rows.weights[is_on_side].any():
            mean = np.average(rows.y[is_on_side], weights=rows.weights[is_on_side])
            height = area.y0 + area.height * float(np.clip(mean, 0, 1))
            parts.append(make_line(ends, [height, height], style.text_color, 1))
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
    x, y = area.x0 + area.width * rows.x, area.y0 + area.height * np.clip(rows.y, 0, 1)  # outliers at the edge
    return Line2D(x, y, linestyle="none", **(properties | dict(dot_properties)))


def _histogram(rows: NodeRows, class_colors: Sequence[Any], area: Bbox, style: Style) -> list[Artist]:
    """Stacked by class, with the threshold on the edge of a bin."""
    n_bins, inset = (_HISTOGRAM_BINS, 0.06) if rows.is_ordered else (2, 0.25)
    n_before = int(np.clip(round(rows.cut * n_bins), 1, n_bins - 1))
    edges = np.r_[np.linspace(0, rows.cut, n_before + 1), np.linspace(rows.cut, 1, n_bins - n_before + 1)[1:]]
    bins = np.clip(np.searchsorted(edges, rows.x) - 1, 0, n_bins - 1)
    bins = np.where(rows.is_before_cut, np.minimum(bins, n_before - 1), np.maximum(bins, n_before))

    is_present = ~np.isnan(rows.x)
    heights = np.zeros((n_bins, len(class_colors)))
    np.add.at(heights, (bins[is_present], rows.y[is_present]), 1)
    heights *= area.height / max(heights.sum(axis=1).max(), 1)
    bottoms = area.y0 + np.cumsum(heights, axis=1) - heights

    widths = np.diff(edges) * area.width
    lefts, widths = area.x0 + edges[:-1] * area.width + inset * widths, (1 - 2 * inset) * widths
    present = np.flatnonzero(heights.any(axis=0)).tolist()
    return [_class_bars(lefts, bottoms[:, k], widths, heights[:, k], k, class_colors, style) for k in present]
