"""Makes the patches and texts of a tree that has been laid out. Their coordinates are points."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._plots.tree import charts
from treeviz._plots.tree.fitting import FittedTree
from treeviz._plots.tree.layout import NodeBox, Role

_MAX_STRETCH = 1.7  # of the distances across the tree
_MAX_EXTRA_SPACING = 3.5  # between levels, in units of the least
# Straight out of the parent, a bend, straight to the label, and on from the label to the child.
_EDGE_CODES = (Path.MOVETO, Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4, Path.LINETO, Path.MOVETO, Path.LINETO)


class Painter:
    def __init__(self, fitted: FittedTree, area: Bbox, style: Style, is_horizontal: bool) -> None:
        self._cards, self._layout, self._measure = fitted.cards, fitted.layout, fitted.planner.measure
        self._series, self._rows = fitted.cards.series, fitted.cards.rows
        self._stub, self._area, self._style, self._is_horizontal = fitted.stub, area, style, is_horizontal
        self._centres = _spread_across(fitted)
        self._level_starts = _spread_along(fitted)

    def artists(self) -> Iterator[Artist]:
        boxes = self._layout.boxes
        edges = [(parent, child) for parent in boxes for child in self._layout.children[parent]]
        for parent, child in sorted(edges, key=lambda edge: self._is_on_path(edge[1])):  # the path lies on top
            yield from self._edge(parent, child)
        for box, fill in zip(boxes, self._series.fills([box.node for box in boxes]), strict=True):
            yield from self._box(box, fill)

    def _is_on_path(self, box: NodeBox) -> bool:
        return box.node in self._series.path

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
            edgecolor=self._style.text_color if self._is_on_path(child) else self._faded(0.68),
            linewidth=self._edge_width(parent, child),
            linestyle=(0, (1, 1)) if parent.role is Role.SKIP else "-",
            capstyle="butt",
        )
        if card.label:
            x, y = self._point(there, (label_start + label_end) / 2)
            yield charts.make_text(x, y, card.label, card.label_font, self._style)

    def _edge_width(self, parent: NodeBox, child: NodeBox) -> float:
        """It grows with the share of the rows that take the edge."""
        if parent.role is Role.SKIP:
            return 1.4
        share = self._series.sizes[child.node] / (self._series.sizes[0] or 1)
        width = float(0.6 + 0.62 * self._cards.font.size * share)
        return max(width, 1.6) if self._is_on_path(child) else width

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
            edgecolor=style.text_color if self._is_on_path(box) else outline,
            linewidth=1.4 if self._is_on_path(box) else 0.7,
            linestyle=(0, (3, 2)) if box.role in (Role.CLOSED, Role.SKIP) else "-",
        )

        margin = 0.65 * card.padding
        top, text_color = bottom + height - margin, colors.legible(style.text_color, fill)
        for text, font in card.lines:
            yield charts.make_text(x, top - font.height(text) / 2, text, font, style, color=text_color)
            top -= font.height(text)
        if card.chart_size[1] > 0:
            area = Bbox.from_bounds(left + card.padding, bottom + margin, width - 2 * card.padding, card.chart_size[1])
            yield from self._chart(box, area)

    def _chart(self, box: NodeBox, area: Bbox) -> list[Artist]:
        series, rows, style = self._series, self._rows, self._style
        if box.role is not Role.SPLIT and series.names_class:
            return charts.class_bar(series.class_shares(box.node), series.target_colors, area, style)
        assert rows is not None
        if box.role is Role.SPLIT:
            return charts.split_chart(rows.in_split(box.node), rows, area, self._cards.small, style)
        return charts.leaf_chart(rows.in_leaf(box.node), rows, area, style)


def _spread_across(fitted: FittedTree) -> dict[NodeBox, float]:
    """The boxes' centres, moved apart to use spare room and centred in it."""
    boxes, breadth = fitted.layout.boxes, fitted.planner.room.breadth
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
