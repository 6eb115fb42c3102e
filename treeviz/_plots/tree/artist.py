"""One Artist that lays the tree out for the size that its Axes has when it is drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from treeviz._plots.header import points_from
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import SMALLEST
from treeviz._plots.tree.cards import Card, Cards, Describer
from treeviz._plots.tree.charts import RowCharts, class_bar
from treeviz._plots.tree.layout import Layout, Planner, Size, Slot

_MARGIN = 2.0
_MOST_LEAVES_SHOWN_WHOLE = 128
_MOST_STRETCH = 1.7


@dataclass(frozen=True)
class TreeOptions:
    max_depth: int | None = None
    is_horizontal: bool = False
    shows_data: bool = False
    impurity: bool = False


class TreeArtist(Artist):
    def __init__(self, ax: Axes, describer: Describer, options: TreeOptions) -> None:
        super().__init__()
        self.ax, self.describer, self.options = ax, describer, options
        self.charts = RowCharts(describer) if options.shows_data else None
        self.hides_branches = False
        self._room: Size | None = None
        self._parts: list[Artist] = []
        ax.add_artist(self)
        self.set_in_layout(False)

    def get_children(self) -> list[Artist]:
        return list(self._parts)

    def get_window_extent(self, renderer: Any = None) -> Any:
        return self.ax.bbox

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        if self.get_visible():
            self.refit()
            for part in self._parts:
                part.draw(renderer)
        self.stale = False

    def refit(self) -> None:
        figure: Any = self.ax.figure
        width, height = (round(side * 72 / figure.dpi - 2 * _MARGIN, 1) for side in self.ax.bbox.size)
        if (width, height) == self._room:
            return
        self._room = (width, height)
        cards, planner, layout = self._choose(self._oriented((width, height)))
        self.hides_branches = any(slot.role == "closed" for slot in layout.children)
        self._parts = list(self._build(cards, planner, layout))
        transform = points_from(self.ax, 0, 0)
        for part in self._parts:
            part.set_figure(figure)
            part.set_transform(transform)

    def _oriented(self, size: Size) -> Size:
        """Width and height as breadth and depth, and back."""
        return (size[1], size[0]) if self.options.is_horizontal else size

    def _choose(self, room: Size) -> tuple[Cards, Planner, Layout]:
        """The largest type in which all of the tree fits; failing that, small type and as much as fits."""
        describer, full = self.describer, self.describer.look.font
        compact = float(np.clip(min(room) / 38, SMALLEST, 0.85 * full.size)) if full.size > 8 else full.size
        is_small = int(describer.n_leaves[0]) <= _MOST_LEAVES_SHOWN_WHOLE or (self.options.max_depth or 99) <= 7
        sizes = sorted({*np.linspace(SMALLEST, full.size, 4), compact}, reverse=True) * is_small
        chart_ems = (18, 14, 11) if self.charts else (0,)
        for size, ems in (
            (size, ems) for ems in chart_ems for size in sizes if size >= compact or ems == chart_ems[-1]
        ):
            cards, planner, layout = self._attempt(room, size, ems)
            roles = [slot.role for slot in layout.children if planner.depth[slot.node] < planner.max_depth]
            if "closed" not in roles and "skip" not in roles and planner.fits(layout):
                return cards, planner, layout
        return self._attempt(room, compact, chart_ems[-1] + (3 if self.charts and min(room) > 350 else 0))

    def _attempt(self, room: Size, size: float, chart_ems: float) -> tuple[Cards, Planner, Layout]:
        describer, shape = self.describer, self.describer.graph._shape
        font = describer.look.font.sized(round(2 * size) / 2)
        width = self._oriented(room)[0]
        text_width = min(9 * font.size, 0.23 * width)
        label_width = text_width * (0.6 if self.options.is_horizontal else 1.3)  # sideways, width costs levels
        cards = Cards(describer, font, text_width, label_width, chart_ems * font.size)

        def measure(slot: Slot) -> tuple[Size, Size]:
            label, box = self._oriented(cards[slot].label_size), self._oriented(cards[slot].size)
            return (label[0], label[1] + (self._stub(cards) + 4 * self.options.is_horizontal) * bool(label[1])), box

        gap = (0.55 * font.size, (1.8 if self.options.is_horizontal else 1.25) * font.size)
        limit = np.inf if self.options.max_depth is None else self.options.max_depth
        planner = Planner(shape.left, describer.sizes, measure, gap, room, limit, shape.depth)
        return cards, planner, planner.plan(describer.path)

    def _build(self, cards: Cards, planner: Planner, layout: Layout) -> Iterator[Artist]:
        (breadth, length), n_gaps = planner.room, max(len(layout.box_depths) - 1, 1)
        gap = planner.gap[1] + np.clip((length - planner.length(layout)) / n_gaps, 0, 3.5 * planner.gap[1])
        used = planner.length(layout) + (gap - planner.gap[1]) * (len(layout.box_depths) - 1)
        steps = np.array(layout.label_depths) + layout.box_depths + gap
        box_starts = max(length - used, 0) / 3 + np.cumsum(steps) - steps + layout.label_depths
        halves = {slot: max(size[0] for size in planner.measure(slot)) / 2 for slot in layout.across}
        across = _spread(layout, halves, breadth)

        def point(breadthwise: float, depthwise: float) -> tuple[float, float]:
            if self.options.is_horizontal:
                return _MARGIN + depthwise, _MARGIN + breadth - breadthwise
            return _MARGIN + breadthwise, _MARGIN + length - depthwise

        slots = list(layout.children)
        fills = dict(zip(slots, self.describer.fills([slot.node for slot in slots]), strict=True))
        edges = [(parent, child) for parent in slots for child in layout.children[parent]]
        for parent, child in sorted(edges, key=lambda edge: edge[1].node in self.describer.path):  # the path on top
            level, label_depth = layout.level[parent], planner.measure(child)[0][1]
            here, there, arrival = across[parent], across[child], box_starts[level + 1]
            # The bend lies between the levels, clear of every box and label.
            first, last = box_starts[level] + layout.box_depths[level], arrival - layout.label_depths[level + 1]
            start, end = box_starts[level] + planner.measure(parent)[1][1], arrival - label_depth
            middle, stub = (first + last) / 2, self._stub(cards) * bool(label_depth)
            corners = [(here, start), (here, first), (here, middle), (there, middle), (there, last), (there, end)]
            corners += [(there, arrival - stub), (there, arrival)]
            yield self._edge([point(*corner) for corner in corners], child.node, parent.role == "skip", cards.font.size)
            if label := cards[child].label:
                style = {"color": self.describer.look.text_color, "ha": "center", "va": "center"} | cards[
                    child
                ].label_font.literal
                yield Text(*point(there, (end + arrival - stub) / 2), label, **style)
        for slot in slots:
            depth = planner.measure(slot)[1][1]
            yield from self._box(
                slot, cards, point(across[slot], box_starts[layout.level[slot]] + depth / 2), fills[slot]
            )

    def _stub(self, cards: Cards) -> float:
        """Sideways, the edge goes on after its label, which would else be read with the next box's feature."""
        return 1.3 * cards.font.size * self.options.is_horizontal

    def _edge(self, corners: list[tuple[float, float]], child: int, is_skipped: bool, em: float) -> PathPatch:
        describer, look = self.describer, self.describer.look
        share = describer.sizes[child] / (describer.sizes[0] or 1)
        on_path = child in describer.path
        return PathPatch(
            Path(
                corners,
                [
                    Path.MOVETO,
                    Path.LINETO,
                    Path.CURVE4,
                    Path.CURVE4,
                    Path.CURVE4,
                    Path.LINETO,
                    Path.MOVETO,
                    Path.LINETO,
                ],
            ),
            fill=False,
            edgecolor=look.text_color if on_path else colors.mix(look.text_color, look.axes_color, 0.68),
            linewidth=1.4 if is_skipped else max(0.6 + 0.62 * em * share, 1.6 * on_path),
            linestyle=(0, (1, 1)) if is_skipped else "-",
            capstyle="butt",
        )

    def _box(self, slot: Slot, cards: Cards, centre: tuple[float, float], fill: Any) -> Iterator[Artist]:
        describer, look, card = self.describer, self.describer.look, cards[slot]
        width, height = card.size
        x, y = centre[0] - width / 2, centre[1] - height / 2
        on_path, has_data = slot.node in describer.path, slot.role == "split" and card.chart[0] > 0
        fill = look.axes_color if has_data or slot.role == "skip" else fill
        yield FancyBboxPatch(
            (x, y),
            width,
            height,
            f"round,pad=0,rounding_size={0.15 * card.pad if slot.role == 'leaf' else card.pad}",
            facecolor=fill,
            edgecolor=look.text_color
            if on_path
            else colors.mix(look.text_color, look.axes_color, 0.68 if has_data else 0.45),
            linewidth=1.4 if on_path else 0.7,
            linestyle=(0, (3, 2)) if slot.role in ("closed", "skip") else "-",
        )
        top, text_color = y + height - 0.65 * card.pad, colors.legible(look.text_color, fill)
        for text, font in card.lines:
            yield Text(
                centre[0], top - font.height(text) / 2, text, color=text_color, ha="center", va="center", **font.literal
            )
            top -= font.height(text)
        yield from self._chart(
            slot, card, (x + card.pad, y + 0.65 * card.pad, width - 2 * card.pad, card.chart[1]), cards
        )

    def _chart(self, slot: Slot, card: Card, box: tuple[float, float, float, float], cards: Cards) -> list[Artist]:
        if not card.chart[1]:
            return []
        if slot.role != "split" and self.describer.graph._shows_classes:
            return class_bar(self.describer, slot.node, box)
        assert self.charts is not None
        return (
            self.charts.split(slot.node, box, cards.small) if slot.role == "split" else self.charts.leaf(slot.node, box)
        )


def _spread(layout: Layout, halves: dict[Slot, float], breadth: float) -> dict[Slot, float]:
    """The centres, moved apart to use spare room and centred in it."""
    places, reach = np.array(list(layout.across.values())), np.array([halves[slot] for slot in layout.across])
    for stretch in np.linspace(_MOST_STRETCH, 1, 29):
        low, high = (places * stretch - reach).min(), (places * stretch + reach).max()
        if high - low <= breadth:
            break
    return dict(zip(layout.across, places * stretch + (breadth - low - high) / 2, strict=True))
