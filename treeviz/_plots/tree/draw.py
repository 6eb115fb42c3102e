"""Puts a tree in an Axes, with its legend and its note, and lays it out again whenever the Axes changes size."""

import math
from collections.abc import Collection, Sequence
from itertools import cycle
from typing import Any, Protocol

import numpy as np
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation, Transform

from treeviz._plots.charts.frame import Picture, begin
from treeviz._plots.charts.series import legend_label
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import cell_size, has_engine
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.cards import TreeFitter, TreeOptions
from treeviz._plots.tree.painter import HATCHES, Painter, make_text
from treeviz._plots.tree.rules import RuleTable
from treeviz._plots.tree.series import MAX_VALUES, RowSeries, TreeSeries
from treeviz._text.labels import Labels
from treeviz._text.series import note_text
from treeviz.results.tree import TreeGraph

_MAX_CLASSES_IN_LEGEND = 12
_LEGEND_ENTRY_EMS = 2.9  # a handle, and the space on either side of it
_SHARE_OF_CELL = 0.88
_MARGIN = 2.0  # points
_CAPTION_SLACK = 1.09  # at 72 dpi, hinting can widen a whole line by 8%


class Content(Protocol):
    """One way to show a tree in a rectangle. `shown` are the nodes that it has room for."""

    series: TreeSeries
    closed_note: str  # the key of the sentence for a tree that is not shown whole

    def caption(self, shown: Collection[int]) -> list[str]: ...

    def lay_out(self, area: Bbox) -> tuple[Collection[int], list[Artist]]: ...


class _Graph:
    closed_note = "tree.note_closed"

    def __init__(self, series: TreeSeries, rows: RowSeries | None, options: TreeOptions) -> None:
        self.series, self._rows = series, rows
        self._fitter = TreeFitter(series, rows, series.style.font, options)

    def caption(self, shown: Collection[int]) -> list[str]:
        return [*self.series.caption(shown), self._rows.caption if self._rows else ""]

    def lay_out(self, area: Bbox) -> tuple[Collection[int], list[Artist]]:
        fitted = self._fitter.fit(area.width, area.height)
        return {box.node for box in fitted.layout.children}, list(Painter(fitted, area, self.series.style).artists())


def draw_tree(ax: Axes, style: Style, drawing: Drawing, graph: TreeGraph, options: TreeOptions) -> None:
    begin(ax, style, Picture("a tree", is_alone=True))
    ax.set_axis_off()
    style = style.on_figure()
    series = TreeSeries(graph, style, options.shows_impurity)
    rows = RowSeries(graph, style, options.dot_properties) if options.shows_data else None
    is_table = options.kind == "rules"
    content: Content = RuleTable(series, rows, options.max_depth) if is_table else _Graph(series, rows, options)

    width, height = _size_in_points(ax)
    font = style.font.sized(min(style.small_font.size, round(min(width, height) / 16) / 2))
    if isinstance(drawing.note, str):
        text = style.labels.user_text(drawing.note)
    else:
        text = " ".join(caveats(graph, style.labels, options)) if drawing.note else ""
    note = None
    if text:  # in the lower left corner, under the caption
        look: dict[str, Any] = {"va": "bottom", "color": style.muted, "fontproperties": font.properties}
        text = font.wrap(text, max(width, 10 * font.size))
        note = ax.annotate(text, (0, 0), (_MARGIN, _MARGIN), "axes fraction", "offset points", in_layout=False, **look)

    if series.compares_classes if is_table else series.names_class or (rows is not None and graph.classes):
        names = [style.labels.target(each) for each in graph.classes]
        _label_classes(
            ax, style, names, [style.target(each, graph.classes) for each in graph.classes], font, drawing.legend
        )
    mentions_closed = bool(drawing.note) and not isinstance(drawing.note, str)
    ax.add_artist(TreeArtist(content, style, font, note, mentions_closed))


def _size_in_points(ax: Axes) -> tuple[float, float]:
    """The room to expect. An Axes without ticks gets most of its cell from a layout engine."""
    figure: Any = ax.figure
    size = _SHARE_OF_CELL * np.array(cell_size(ax)) if has_engine(ax) else ax.bbox.size * 72 / figure.dpi
    return size[0] - 2 * _MARGIN, size[1] - 2 * _MARGIN


def caveats(graph: TreeGraph, labels: Labels, options: TreeOptions) -> list[str]:
    has_counts = options.kind != "partition"
    notes = [
        note_text(note, labels, graph.targets) for note in graph.notes if has_counts or note.code != "tree.note_counts"
    ]
    if options.shows_data and len(graph.tables["sample"]) < len(graph.index):
        notes.append(labels.say("tree.note_drawn_sample", count=len(graph.tables["sample"])))
    n_shown = MAX_VALUES if options.kind == "graph" else 1
    if not graph.values.names_class and len(graph.targets) > n_shown:
        notes.append(labels.say("tree.note_targets", shown=n_shown, total=len(graph.targets)))
    return notes


def _legend_entries(names: Sequence[str], font: Font, width: float) -> tuple[list[str], int, float]:
    """The fitted texts, the number of rows that they take, and those rows' height."""
    texts = font.fit_all(names, max(width / 2 - _LEGEND_ENTRY_EMS * font.size, 5 * font.size), 2)
    entry_width = max(map(font.width, texts)) + _LEGEND_ENTRY_EMS * font.size
    n_rows = math.ceil(len(texts) / max(width // entry_width, 1))
    return texts, n_rows, n_rows * max(map(font.height, texts))


def _label_classes(
    ax: Axes, style: Style, names: Sequence[str], colors: Sequence[Any], small_font: Font, has_legend: bool
) -> None:
    """Adds a labelled, empty patch for each class, and a legend of them along the top if there is room."""
    if len(names) > _MAX_CLASSES_IN_LEGEND:
        return
    width, height = _size_in_points(ax)
    # The usual font only if it takes little of the Axes' height.
    font = Font.from_rc("legend.fontsize")
    texts, n_rows, legend_height = _legend_entries(names, font, width)
    if legend_height > 0.05 * height:
        font = small_font
        texts, n_rows, legend_height = _legend_entries(names, font, width)

    for text, color, hatch in zip(texts, colors, cycle(HATCHES)):
        key = Rectangle((0, 0), 0, 0, facecolor=color, edgecolor=style.axes_color, linewidth=0, hatch=hatch)
        key.set(label=legend_label(text), transform=ax.transAxes)
        ax.add_patch(key)
    if has_legend and legend_height <= 0.25 * height:
        legend = ax.legend(
            loc="upper left",
            ncols=math.ceil(len(texts) / n_rows),
            fontsize=font.size,
            frameon=False,
            borderaxespad=0,
            borderpad=0.2,
            handlelength=1.3,
            handletextpad=0.5,
            columnspacing=1.1,
            labelspacing=0.25,
        )
        legend.set_in_layout(False)


class TreeArtist(Artist):
    """The tree and its caption, in the part of the Axes that the legend and the note leave free.

    The caption is laid out with the tree, because what it says depends on which branches fit.
    """

    def __init__(
        self, content: Content, style: Style, caption_font: Font, note: Text | None, mentions_closed: bool
    ) -> None:
        super().__init__()
        self._content, self._style, self._caption_font = content, style, caption_font
        self._note, self._mentions_closed = note, mentions_closed
        self._area: tuple[float, ...] | None = None
        self._parts: list[Artist] = []
        self.set_in_layout(False)

    def get_children(self) -> list[Artist]:
        if self._area is None and self.axes is not None:
            self._refit(None)
        return list(self._parts)

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        ax: Any = self.axes
        return Bbox(ax.bbox.get_points())

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        if self.get_visible():
            self._refit(renderer)
            for part in self._parts:
                part.draw(renderer)
        self.stale = False

    def _points(self) -> Transform:
        """From points, counted from the Axes' lower left corner, to pixels."""
        ax: Any = self.axes
        return Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans + ScaledTranslation(0, 0, ax.transAxes)

    def _refit(self, renderer: Any) -> None:
        area = self._free_area(renderer)
        if tuple(area.extents) == self._area:
            return
        self._area = tuple(area.extents)

        # The caption gets the room of its longest form, as its words are known only after the layout.
        font = self._caption_font
        longest = self._caption({0}, area.width - 2 * font.size)
        caption_height = font.height(longest) + 0.6 * font.size
        shown, self._parts = self._content.lay_out(
            Bbox.from_extents(area.x0, area.y0 + caption_height, area.x1, area.y1)
        )
        caption = self._caption(shown, area.width)
        self._parts.append(
            make_text(area.x0, area.y0, caption, font, self._style, color=self._style.muted, ha="left", va="bottom")
        )
        figure: Any = self.figure
        transform = self._points()
        for part in self._parts:
            part.set_figure(figure)
            part.set_transform(transform)

    def _caption(self, shown: Collection[int], width: float) -> str:
        sentences = self._content.caption(shown)
        if len(shown) < len(self._content.series.nodes) and self._mentions_closed:
            sentences.append(self._style.labels.say(self._content.closed_note))
        font = self._caption_font
        return font.wrap(" ".join(filter(None, sentences)), max(width / _CAPTION_SLACK, 10 * font.size))

    def _free_area(self, renderer: Any) -> Bbox:
        """In whole points, so that rounding noise does not lay the tree out again."""
        ax: Any = self.axes
        to_points = self._points().inverted()
        area = ax.bbox.transformed(to_points).padded(-_MARGIN)
        note = self._note if self._note in ax.texts else None
        for other in (note, ax.get_legend()):
            if other is not None and other.get_visible():
                area = _largest_part_beside(area, other.get_window_extent(renderer).transformed(to_points).padded(1))
        return Bbox(np.round(area.get_points()))


def _largest_part_beside(area: Bbox, obstacle: Bbox) -> Bbox:
    """The most of the area that lies wholly above, below, left or right of the obstacle."""
    if not area.overlaps(obstacle):
        return area
    left, bottom, right, top = area.extents
    parts = [
        Bbox.from_extents(left, obstacle.y1, right, top),
        Bbox.from_extents(left, bottom, right, obstacle.y0),
        Bbox.from_extents(left, bottom, obstacle.x0, top),
        Bbox.from_extents(obstacle.x1, bottom, right, top),
    ]
    return max(parts, key=lambda part: part.width * part.height)
