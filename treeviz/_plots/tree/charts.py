"""The small pictures inside a tree's boxes. They are drawn in points, within `box` = (x, y, width, height)."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text

from treeviz._plots.charts.axis_range import without_outliers
from treeviz._plots.style.fonts import Font
from treeviz._plots.tree.cards import Describer
from treeviz._text import number_format

Box = tuple[float, float, float, float]

_BINS = 18


def _bars(lefts: Any, bottoms: Any, widths: Any, heights: Any, fills: Any, edge: Any = None) -> PolyCollection:
    x, y, width, height = np.broadcast_arrays(lefts, bottoms, widths, heights)
    corners = np.stack([np.c_[x, y], np.c_[x + width, y], np.c_[x + width, y + height], np.c_[x, y + height]], axis=1)
    return PolyCollection(list(corners), facecolors=fills, edgecolor=edge, linewidth=0 if edge is None else 0.4)


def class_bar(describer: Describer, node: int, box: Box) -> list[Artist]:
    x, y, width, height = box
    shares = describer.graph._values[node] * width
    present = np.flatnonzero(shares > 0)
    lefts, fills = (x + np.cumsum(shares) - shares)[present], [describer.class_colors[k] for k in present]
    return [_bars(lefts, y, shares[present], 0.7 * height, fills, edge=describer.look.axes_color)]


class RowCharts:
    """Pictures of the rows in each node. All share one scale for the target."""

    def __init__(self, describer: Describer) -> None:
        graph, rows = describer.graph, describer.graph._rows
        assert rows is not None and rows.truth is not None
        self.describer, self.graph, self.rows, self.look = describer, graph, rows, describer.look
        first = graph._targets[0]
        self.classes = [
            each for each in rows.targets if each.output == first.output and first.class_position is not None
        ]
        self.class_colors = [self.look.target(each, self.classes) for each in self.classes]
        own = rows.truth[:, [each.column for each in self.classes or [first]]]
        self.y = own.argmax(axis=1) if self.classes else own[:, 0]
        self.y_range = _range(self.y)

    def _members(self, node: int) -> np.ndarray:
        return np.flatnonzero(self.graph._shape.is_under(self.rows.leaves[self.rows.sample], node))

    def _heights(self, values: Any, box: Box) -> np.ndarray:
        return box[1] + box[3] * _scaled(values, self.y_range)

    def _dots(self, x: np.ndarray, y: np.ndarray) -> Line2D:
        size, alpha = np.clip(14 / np.sqrt(len(x) + 1), 1.3, 2.4), np.clip(7 / np.sqrt(len(x) + 1), 0.25, 0.8)
        style: dict[str, Any] = {
            "marker": "o",
            "markersize": size,
            "markeredgewidth": 0,
            "linestyle": "none",
            "alpha": alpha,
        }
        return Line2D(x, y, color=self.look.main, **style)

    def _mean(self, members: np.ndarray, start: float, end: float, box: Box) -> list[Artist]:
        if not len(members):
            return []
        height = float(self._heights(self.y[members].mean(), box))
        return [Line2D([start, end], [height, height], color=self.look.text_color, linewidth=1, solid_capstyle="butt")]

    def leaf(self, node: int, box: Box) -> list[Artist]:
        if self.classes:
            return []
        members, (x, y, width, height) = self._members(node), box
        jitter = np.random.default_rng(0).uniform(0.2, 0.8, len(members))
        axes_color = _bars(x, y, width, height, [self.look.axes_color])
        return [
            axes_color,
            self._dots(x + width * jitter, self._heights(self.y[members], box)),
            *self._mean(members, x, x + width, box),
        ]

    def split(self, node: int, box: Box, font: Font) -> list[Artist]:
        graph, text_color = self.graph, self.look.text_color
        splits, entry = graph._splits_at(node)
        members = self._members(node)
        column = self.rows.values[graph._split_of[node, 0]]
        assert column is not None
        values = column.iloc[self.rows.sample[members]]
        goes_left = graph._shape.is_under(self.rows.leaves[self.rows.sample[members]], graph._shape.left[node])
        x, y, width, height = box = (box[0], box[1] + font.line, box[2], box[3] - font.line - 1)
        marked = None
        if np.isnan(splits.thresholds[entry]):  # no order to draw along, so the two sides stand apart
            jitter = np.random.default_rng(0).uniform(0.08, 0.42, len(members))
            places, cut, n_bins = jitter + 0.5 * ~goes_left, 0.5, 2
            ends = [number_format.count(n, "row") for n in graph._n[graph._shape.left[node] + np.arange(2)]]
        else:
            numbers = values.to_numpy(float)
            low, high = _range(numbers[np.isfinite(numbers)])
            span = min(low, splits.thresholds[entry]), max(high, splits.thresholds[entry])
            places, cut, n_bins = _scaled(numbers, span), float(_scaled(splits.thresholds[entry], span)), _BINS
            ends = [number_format.cell(float(f"{end:.4g}"), splits.feature) for end in span]
            marked = _scaled(float(column.iloc[graph._row]), span) if node in self.describer.path else None

        known = ~np.isnan(places)
        parts: list[Artist] = [Line2D([x, x + width], [y, y], color=self.look.grey, linewidth=0.6)]
        if self.classes:
            parts.append(
                self._histogram(
                    places[known], self.y[members[known]], goes_left[known] == splits.rises, cut, n_bins, box
                )
            )
        else:
            parts.append(self._dots(x + width * places[known], self._heights(self.y[members[known]], box)))
            smaller = goes_left == (splits.rises or n_bins == 2)
            parts += self._mean(members[smaller], x, x + width * cut, box) + self._mean(
                members[~smaller], x + width * cut, x + width, box
            )
        parts.append(
            Line2D([x + width * cut] * 2, [y, y + height], color=text_color, linewidth=0.9, linestyle=(0, (2.5, 1.5)))
        )
        if marked is not None and np.isfinite(marked):
            tip = x + width * marked
            parts.append(
                Polygon(
                    [(tip, y + 5), (tip - 3, y - 1), (tip + 3, y - 1)],
                    facecolor=text_color,
                    edgecolor=self.look.axes_color,
                    linewidth=0.5,
                )
            )
        if font.width("  ".join(ends)) <= width:
            for text, place, side in zip(ends, (x, x + width), ("left", "right"), strict=True):
                parts.append(Text(place, y - 1.5, text, color=self.look.muted, ha=side, va="top", **font.literal))
        return parts

    def _histogram(
        self, places: np.ndarray, classes: np.ndarray, is_below: np.ndarray, cut: float, n_bins: int, box: Box
    ) -> Artist:
        """Stacked by class, with the threshold on the edge of a bin."""
        x, y, width, height = box
        n_below = int(np.clip(round(cut * n_bins), 1, n_bins - 1))
        edges = np.r_[np.linspace(0, cut, n_below + 1), np.linspace(cut, 1, n_bins - n_below + 1)[1:]]
        bins = np.clip(np.searchsorted(edges, places) - 1, 0, n_bins - 1)
        if n_bins > 2:
            bins = np.where(is_below, np.minimum(bins, n_below - 1), np.maximum(bins, n_below))
        counts = np.zeros((n_bins, len(self.classes)))
        np.add.at(counts, (bins, classes), 1)
        counts *= height / max(counts.sum(axis=1).max(), 1)
        used, kind = np.nonzero(counts)
        inset = 0.25 if n_bins == 2 else 0.06
        widths, bottoms = np.diff(edges)[used] * width, (np.cumsum(counts, axis=1) - counts)[used, kind]
        fills = [self.class_colors[k] for k in kind]
        return _bars(
            x + edges[used] * width + inset * widths, y + bottoms, (1 - 2 * inset) * widths, counts[used, kind], fills
        )


def _range(values: np.ndarray) -> tuple[float, float]:
    if not len(values):
        return np.inf, -np.inf
    low, high = without_outliers(values)
    return max(low, float(values.min())), min(high, float(values.max()))


def _scaled(values: Any, span: tuple[float, float]) -> np.ndarray:
    """From 0 to 1, with outliers at the edge."""
    return np.asarray(np.clip((values - span[0]) / ((span[1] - span[0]) or 1), 0, 1))
