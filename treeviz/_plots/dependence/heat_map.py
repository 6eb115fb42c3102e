"""The joint effect of two features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize, to_rgba

from treeviz._plots.charts.axis_range import Span, widened
from treeviz._plots.charts.row_chart import Redrawn, commonest, rarer_note
from treeviz._plots.dependence.one_way import effect_label
from treeviz._plots.header import Beside
from treeviz._plots.panel import Panel
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, round_ticks
from treeviz._text import number_format
from treeviz.compute import PartialDependence
from treeviz.compute._dependence.grid import Grid

_BAR = (6.0, 14.0)  # the colour bar's edges, in points from the Axes
_FADE = 0.68
_MOST_PATCHES = 36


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


def draw_heat_map(
    result: PartialDependence, ax: Axes, look: Style, top: int | None, colormap: Colormap | None
) -> Panel:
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
        self.values = result._predictions.average[result._predictions.cell_of, 0].reshape(shape).transpose(order)
        self.counts = result._counts.reshape(shape).transpose(order)
        self.grids, self.top = [result._grids[k] for k in order], top or 40
        self.samples = [result._sample.values[k] for k in order]
        self.n_rows = result._n_rows
        self.spans: dict[int, Span] = {}
        for side, (grid, axis) in enumerate(zip(self.grids, (ax.xaxis, ax.yaxis), strict=True)):
            if not grid.is_categorical:
                points = grid.points.to_numpy(float)
                span = self.spans[side] = Span.of(
                    grid.name, points, result._sample.values[order[side]].to_numpy(float), grid.has_missing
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
        ticks = next(round_ticks(low, high))
        return _BAR[1] + 8 + max(map(font.width, self.bar.formatter.format_ticks(ticks.tolist())))

    def fit(self, font: Font, width: float, height: float, cell_width: float) -> Sequence[str]:
        sides, notes = [], []
        for side, (grid, length) in enumerate(zip(self.grids, (width, height), strict=True)):
            totals = self.counts.sum(axis=1 - side)
            if side in self.spans:
                sides.append(_numeric_side(grid, self.spans[side]))
                notes += self.spans[side].notes(self.look.words, self.samples[side].to_numpy(float), self.n_rows)
                continue
            kept = commonest(totals, min(self.top, max(2, int(length / (1.1 * font.line)))))
            if not grid.is_ordered:
                kept = kept[np.lexsort((self.values.mean(axis=1 - side)[kept], kept == len(grid.points)))]
            sides.append(_Side(kept, np.arange(len(kept) + 1) - 0.5))
            notes += rarer_note(len(grid) - len(kept))
            self._label(side, [number_format.label(label) for label in grid.index[kept]], font, length, cell_width)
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

        (x_edges, x_points, x_patches, x_rows), (y_edges, y_points, y_patches, y_rows) = (
            self._patches(position, side) for position, side in enumerate((across, down))
        )
        has_rows = np.zeros((x_patches.max() + 2, y_patches.max() + 2), bool)  # the last of each is for rows not shown
        has_rows[x_rows, y_rows] = True
        has_rows[-1], has_rows[:, -1] = False, False
        # Many small patches are empty by chance, so the neighbours count too.
        has_rows = maximum_filter(has_rows, [3 if position in self.spans else 1 for position in range(2)])
        fills = self.scale.to_rgba(self.values[np.ix_(x_points, y_points)])
        faded = fills + _FADE * (np.array(to_rgba(self.look.axes_color)) - fills)
        fills = np.where(has_rows[np.ix_(x_patches, y_patches)][..., None], fills, faded)
        fills[(x_points < 0)[:, None] | (y_points < 0)] = 0
        self.ax.pcolormesh(x_edges, y_edges, fills.swapaxes(0, 1), rasterized=True, linewidth=0)
        self.ax.set(xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]])

    def _patches(self, position: int, side: _Side) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Quantile cells are large just where rows are few, so fading goes by patches of one size.

        Returns the edges of the pieces, each piece's grid point and patch, and each sampled row's patch.
        """
        grid, sample = self.grids[position], self.samples[position]
        if position not in self.spans:
            place_of = np.full(len(grid) + 1, -1)
            place_of[side.points] = np.arange(len(side.points))
            return side.edges, side.points, np.arange(len(side.points)), place_of[grid.locate(sample)]
        n_patches = int(np.clip(np.sqrt(len(sample)), 8, _MOST_PATCHES))
        cuts = np.linspace(side.edges[0], side.edges[-1], n_patches + 1)
        edges = np.union1d(side.edges, cuts)
        middles = (edges[:-1] + edges[1:]) / 2
        numbers = np.nan_to_num(
            sample.to_numpy(float), nan=self.spans[position].missing_at if grid.has_missing else np.inf
        )
        rows = np.where((numbers < cuts[0]) | (numbers > cuts[-1]), -1, np.searchsorted(cuts[1:-1], numbers))
        points = side.points[np.searchsorted(side.edges[1:-1], middles)]
        return edges, points, np.searchsorted(cuts[1:-1], middles), rows
