"""The joint effect of two features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize

from treeviz import wording
from treeviz.compute import PartialDependence
from treeviz.compute._grid import Grid
from treeviz.plots import colors
from treeviz.plots.header import Beside
from treeviz.plots.look import Look
from treeviz.plots.panel import Panel
from treeviz.plots.pdp_one_way import effect_label
from treeviz.plots.rows import Redrawn, commonest, rarer_note
from treeviz.plots.span import Span, widened
from treeviz.plots.text import Font
from treeviz.plots.ticks import number_axis

_BAR = (6.0, 14.0)  # the colour bar's edges, in points from the Axes
_FADE = 0.68


def read_colormap(palette: Any) -> Colormap | None:
    if palette is None or isinstance(palette, Colormap):
        return palette
    if isinstance(palette, str) and palette in colormaps:
        return colormaps[palette]
    return LinearSegmentedColormap.from_list(
        "palette", colors.read_palette(palette, 9 if isinstance(palette, str) else 2, ())
    )


@dataclass(frozen=True)
class _Side:
    """The grid points shown along one axis, -1 for a gap, and the edges of their cells."""

    points: np.ndarray
    edges: np.ndarray


def _numeric_side(grid: Grid, span: Span) -> _Side:
    numbers = grid.points.to_numpy(float)
    points = np.flatnonzero(span.holds(numbers))
    centres = numbers[points] if len(points) else np.zeros(1)
    points = points if len(points) else np.array([-1])
    margin = np.diff(centres).min() / 2 if len(centres) > 1 else span.length / 20
    edges = np.r_[centres[0] - margin, centres[:-1] + np.diff(centres) / 2, centres[-1] + margin]
    if not grid.has_missing:
        return _Side(points, edges)
    edges[-1] = min(edges[-1], span.high + 0.06 * span.length)
    return _Side(np.r_[points, -1, len(numbers)], np.r_[edges, span.missing_at + np.array([-0.05, 0.05]) * span.length])


def draw_heat_map(result: PartialDependence, ax: Axes, look: Look, top: int | None, colormap: Colormap | None) -> Panel:
    # Category names read best down the side.
    order = [1, 0] if result._grids[0].is_categorical and not result._grids[1].is_categorical else [0, 1]
    names = [look.words.feature(result._grids[k].name) for k in order]
    panel = Panel(ax, look, *names)
    if colormap is None and look.color is not None:
        colormap = LinearSegmentedColormap.from_list(
            "color", [colors.mix(look.color, "white", 0.8), look.color, colors.mix(look.color, "black", 0.6)]
        )
    _HeatMap(panel, result, order, top, colormap or colormaps["viridis"])
    label = effect_label(result, look.words)
    panel.header.notes.append(f"Colour: {label[0].lower()}{label[1:]}, faded where there are no rows")
    return panel


class _HeatMap(Redrawn):
    def __init__(
        self, panel: Panel, result: PartialDependence, order: list[int], top: int | None, colormap: Colormap
    ) -> None:
        super().__init__(panel)
        ax, look = self.ax, self.look
        shape = [len(grid) for grid in result._grids]
        self.values = result._effects.average[result._effects.cell_of, 0].reshape(shape).transpose(order)
        self.counts = result._counts.reshape(shape).transpose(order)
        self.grids, self.top = [result._grids[k] for k in order], top or 40
        self.spans: dict[int, Span] = {}
        for side, (grid, axis) in enumerate(zip(self.grids, (ax.xaxis, ax.yaxis), strict=True)):
            if not grid.is_categorical:
                points = grid.points.to_numpy(float)
                span = self.spans[side] = Span.of(
                    grid.name, points, result._sample[order[side]].to_numpy(float), grid.has_missing
                )
                span.label_axis(axis, look.font)
        self.scale = ScalarMappable(Normalize(*widened(self.values.min(), self.values.max())), colormap)
        inset = ax.inset_axes((1, 0, 0.01, 1))
        inset.set_axes_locator(Beside(ax, False, *_BAR))
        self.bar = ax.figure.colorbar(self.scale, cax=inset)  # type: ignore[union-attr]
        self.bar.outline.set_visible(False)  # type: ignore[operator]
        number_axis(inset.yaxis, look.font, look.words.formatter(result._unit))
        self.bar.locator, self.bar.formatter = inset.yaxis.get_major_locator(), inset.yaxis.get_major_formatter()
        ax.grid(False)
        ax.spines[:].set_visible(False)
        self._drawn: Any = None

    def right_column(self, font: Font) -> float:
        low, high = self.scale.get_clim()
        ticks = next(self.bar.locator.candidates(low, high, 1000))
        return _BAR[1] + 8 + max(map(font.width, self.bar.formatter.format_ticks(ticks)))

    def fit(self, font: Font, width: float, height: float, cell_width: float) -> Sequence[str]:
        sides, notes = [], []
        for side, (grid, length) in enumerate(zip(self.grids, (width, height), strict=True)):
            totals = self.counts.sum(axis=1 - side)
            if side in self.spans:
                sides.append(_numeric_side(grid, self.spans[side]))
                notes += self.spans[side].notes(grid.points.to_numpy(float), totals[: len(grid.points)])
                continue
            kept = commonest(totals, min(self.top, max(2, int(length / (1.1 * font.line)))))
            if not grid.is_ordered:
                kept = kept[np.lexsort((self.values.mean(axis=1 - side)[kept], kept == len(grid.points)))]
            sides.append(_Side(kept, np.arange(len(kept) + 1) - 0.5))
            notes += rarer_note(len(grid) - len(kept))
            self._label(side, [wording.label(label) for label in grid.index[kept]], font, length, cell_width)
        self.bar.ax.tick_params(labelsize=font.size, length=2, pad=2)
        for tick in self.bar.ax.yaxis.get_major_ticks(12):
            tick.label2.set(parse_math=False, usetex=False)
        if self._drawn != [side.points.tolist() for side in sides]:
            self._drawn = [side.points.tolist() for side in sides]
            with self.redrawing():
                self._draw(*sides)
        return tuple(dict.fromkeys(notes))

    def _label(self, side: int, labels: list[str], font: Font, length: float, cell_width: float) -> None:
        pitch = length / len(labels)
        if side == 1:
            self.ax.set_yticks(
                range(len(labels)),
                font.fit_all(labels, 0.27 * cell_width, 1 + (pitch > 2.1 * font.line)),
                parse_math=False,
            )
        elif max(map(font.width, labels)) < pitch - font.size / 2:
            self.ax.set_xticks(range(len(labels)), labels, rotation=0, parse_math=False)
        else:
            self.ax.set_xticks(
                range(len(labels)), font.fit_all(labels, 0.17 * cell_width), rotation=90, parse_math=False
            )

    def _draw(self, across: _Side, down: _Side) -> None:
        from scipy.ndimage import maximum_filter

        cells = np.ix_(across.points, down.points)
        is_gap = (across.points < 0)[:, None] | (down.points < 0)
        # On a fine grid many cells are empty by chance, so the neighbours count too.
        reach = [1 + 2 * (len(each.points) // 20) if k in self.spans else 1 for k, each in enumerate((across, down))]
        is_empty = maximum_filter(np.where(is_gap, 0, self.counts[cells]), reach) == 0
        fills = self.scale.to_rgba(self.values[cells])
        faded = np.array([*colors.mix(self.look.paper, self.look.paper, 0), 1])
        fills = np.where(is_empty[..., None], fills + _FADE * (faded - fills), fills)
        fills[is_gap] = 0
        mesh = self.ax.pcolormesh(across.edges, down.edges, fills.swapaxes(0, 1), rasterized=True)
        self.ax.set(xlim=across.edges[[0, -1]], ylim=down.edges[[0, -1]])
        mesh.set_linewidth(0)
