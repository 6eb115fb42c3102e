"""The effect of a categorical feature, as sorted dots."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from treeviz._plots.charts.axis_range import widened
from treeviz._plots.charts.row_chart import RowChart, Rows, commonest, rarer_note
from treeviz._plots.header import Entry, dot
from treeviz._plots.old_dependence.one_way import BAND_NAME, Options, effect_label, mean_name, shown_targets, zero_notes
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import MARKERS, Style
from treeviz._plots.style.ticks import number_axis
from treeviz._text import number_format
from treeviz.compute import PartialDependence

_DEFAULT_TOP = 30


def draw_categories(result: PartialDependence, ax: Axes, look: Style, options: Options) -> Panel:
    name = look.words.feature(result._grids[0].name)
    panel = Panel(ax, look, effect_label(result, look.words), name)
    _Dots(panel, result, options)
    panel.header.notes += zero_notes(result)
    number_axis(ax.xaxis, look.font, look.words.formatter(result._unit))
    return panel


class _Dots(RowChart):
    def __init__(self, panel: Panel, result: PartialDependence, options: Options) -> None:
        self.grid, self.result, self.options = result._grids[0], result, options
        super().__init__(panel, min(len(self.grid), options.top or _DEFAULT_TOP))
        self.shown = shown_targets(result, panel)
        self.average = result._predictions.average[result._predictions.cell_of]
        targets, look = result._targets, self.look
        self.styles = [
            {
                "color": look.target(targets[k], targets),
                "marker": MARKERS[order],
                "markersize": 5.5,
                "linestyle": "none",
                "zorder": 3,
            }
            | options.line_kws
            for order, k in enumerate(self.shown)
        ]
        self.is_single = len(targets) == 1
        self.has_band = self.is_single and options.kind == "average" and len(result._predictions.curves) > 0
        names = [mean_name(result)] if self.is_single else [look.words.target(targets[k]) for k in self.shown]
        entries: list[Entry] = [(Line2D([], [], **style), name) for style, name in zip(self.styles, names, strict=True)]
        color = self.styles[0]["color"]
        if self.has_band:
            entries.append((Patch(facecolor=color, alpha=0.25, linewidth=0), BAND_NAME))
        if options.kind != "average":
            entries.append((dot(color, "|"), f"Each of {number_format.count(len(result._predictions.curves), 'row')}"))
        if result._observed is not None and self.is_single:
            entries.append((dot(look.text_color, "D", markerfacecolor="none", markersize=4), "Observed mean"))
        panel.header.entries = entries[options.kind == "individual" and self.is_single :]

    def _order(self, n_rows: int) -> np.ndarray:
        kept = commonest(self.result._counts, n_rows)
        rank = kept if self.grid.is_ordered else -self.average[kept, self.shown[0]]
        return kept[np.lexsort((rank, kept == len(self.grid.points)))]

    def rows(self, n_rows: int) -> Rows:
        order, labels = self._order(n_rows), self.grid.index
        counts = [number_format.count(n, "row") for n in self.result._counts[order]]
        return Rows([number_format.label(labels[k]) for k in order], counts, notes=rarer_note(len(self.grid) - n_rows))

    def draw(self, n_rows: int, thickness: float) -> None:
        ax, result, order, places = self.ax, self.result, self._order(n_rows), np.arange(n_rows)
        cells = result._predictions.cell_of[order]
        self.guides(n_rows)
        for style, position in zip(self.styles, self.shown, strict=True):
            if self.options.kind != "individual":
                ax.plot(self.average[order, position], places, **style)
            if self.options.kind != "average":
                curves = result._predictions.curves[:, cells, position]
                ax.plot(
                    curves.ravel(),
                    np.tile(places, len(curves)),
                    "|",
                    color=style["color"],
                    alpha=0.2,
                    markeredgewidth=0.7,
                )
        if self.has_band:
            lower, upper = result._band(cells)[..., 0]
            bars = ax.barh(
                places, upper - lower, thickness * 0.6, lower, color=self.styles[0]["color"], alpha=0.25, linewidth=0
            )
            for bar in bars:
                bar.sticky_edges.x.clear()
        if result._observed is not None and self.is_single:
            ax.plot(
                result._observed.by_point[order, 0],
                places,
                "D",
                color=self.look.text_color,
                markerfacecolor="none",
                markersize=4,
                markeredgewidth=0.8,
            )
        ax.update_datalim([(each, 0) for each in widened(self.average[order].min(), self.average[order].max())])
        if result._reference is not None:
            self.zero_line()
