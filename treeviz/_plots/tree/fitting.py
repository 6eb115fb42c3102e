"""Chooses the font size and the layout that suit the room."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from treeviz._plots.style.fonts import SMALLEST, Font
from treeviz._plots.tree.cards import Cards, Widths
from treeviz._plots.tree.layout import Extent, Layout, NodeBox, Planner
from treeviz._plots.tree.row_series import RowSeries
from treeviz._plots.tree.series import TreeSeries

_MAX_LEAVES_SHOWN_WHOLE = 128
_CHART_EMS = (18, 14, 11)  # the widths to try for a split's chart
_LARGE_ROOM = 350  # points


@dataclass(frozen=True)
class FittedTree:
    cards: Cards
    planner: Planner
    layout: Layout
    stub: float  # how far an edge goes on after its label


@dataclass(frozen=True, kw_only=True)
class TreeFitter:
    series: TreeSeries
    rows: RowSeries | None
    font: Font  # the largest to use
    max_depth: int | None
    is_horizontal: bool

    def fit(self, width: float, height: float) -> FittedTree:
        """The largest type in which all of the tree fits; failing that, small type and as much as fits."""
        compact = self.font.size
        if compact > 8:
            compact = float(np.clip(min(width, height) / 38, SMALLEST, 0.85 * self.font.size))
        chart_ems = (0,) if self.rows is None else _CHART_EMS
        if self._may_fit_whole():
            smallest = min(SMALLEST, self.font.size)
            sizes = sorted({*np.linspace(smallest, self.font.size, 4), compact}, reverse=True)
            # Charts shrink before the type goes below the compact size.
            attempts = [(size, ems) for ems in chart_ems for size in sizes if size >= compact or ems == chart_ems[-1]]
            for size, ems in attempts:
                fitted = self._attempt(width, height, size, ems)
                if fitted.planner.shows_all(fitted.layout):
                    return fitted
        has_large_charts = self.rows is not None and min(width, height) > _LARGE_ROOM
        return self._attempt(width, height, compact, _CHART_EMS[1] if has_large_charts else chart_ems[-1])

    def _may_fit_whole(self) -> bool:
        return self._n_leaves <= _MAX_LEAVES_SHOWN_WHOLE

    @property
    def _n_leaves(self) -> int:
        """The most that could be shown."""
        n_leaves = int(self.series.n_leaves[0])
        return n_leaves if self.max_depth is None else min(n_leaves, 2 ** min(self.max_depth, 32))

    def _extent(self, width: float, height: float) -> Extent:
        return Extent(height, width) if self.is_horizontal else Extent(width, height)

    def _attempt(self, width: float, height: float, size: float, chart_ems: float) -> FittedTree:
        font = self.font.sized(min(round(2 * size) / 2, self.font.size))
        cards = Cards(self.series, self.rows, font, self._widths(width, font.size, chart_ems))
        # Sideways, an edge goes on after its label, which would else be read with the next box's feature.
        stub, label_margin = (1.3 * font.size, 4.0) if self.is_horizontal else (0.0, 0.0)

        @cache
        def measure(box: NodeBox) -> tuple[Extent, Extent]:
            card = cards[box]
            label = self._extent(*card.label_size)
            if card.label:
                label = Extent(label.breadth, label.length + stub + label_margin)
            return label, self._extent(*card.size)

        planner = Planner(
            left=self.series.left,
            depth=self.series.depth,
            sizes=self.series.sizes,
            measure=measure,
            spacing=Extent(0.55 * font.size, (1.8 if self.is_horizontal else 1.25) * font.size),
            room=self._extent(width, height),
            max_depth=np.inf if self.max_depth is None else self.max_depth,
        )
        return FittedTree(cards, planner, planner.plan(self.series.path), stub)

    def _widths(self, room_width: float, em: float, chart_ems: float) -> Widths:
        text = max(min(9 * em, 0.23 * room_width), 3 * em)
        # Sideways, every point of width costs levels.
        label_share, widest_share = (0.6, 0.4) if self.is_horizontal else (1.3, 0.9)
        widest = widest_share * room_width
        # A long word may take its split's share of the room, which in a small tree is much.
        word = max(min(14 * em, 0.5 * widest), widest / max(self._n_leaves - 1, 1))
        word_part = max(word, min(32 * em, 0.7 * room_width))
        return Widths(text=text, label=label_share * text, word=word, word_part=word_part, chart=chart_ems * em)
