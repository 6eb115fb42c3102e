"""Puts a tree in an Axes, with its legend and its note."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from treeviz._plots.charts.frame import Picture, begin
from treeviz._plots.charts.series import legend_label
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.room import cell_size, has_engine
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.tree.artist import MARGIN, TreeArtist
from treeviz._plots.tree.fitting import TreeFitter
from treeviz._plots.tree.row_series import RowSeries
from treeviz._plots.tree.series import MAX_VALUES, TreeSeries
from treeviz._text.labels import Labels
from treeviz.compute._tree.result import TreeGraph

_MAX_CLASSES_IN_LEGEND = 12
_LEGEND_ENTRY_EMS = 2.6  # a handle, and the space on either side of it
_SHARE_OF_CELL = 0.88


@dataclass(frozen=True, kw_only=True)
class TreeOptions:
    max_depth: int | None = None
    is_horizontal: bool = False
    shows_data: bool = False
    shows_impurity: bool = False
    dot_properties: dict[str, Any] = field(default_factory=dict)


def draw_tree(ax: Axes, style: Style, drawing: Drawing, graph: TreeGraph, options: TreeOptions) -> None:
    begin(ax, style, Picture("a tree", is_alone=True))
    ax.set_axis_off()
    style = style.on_figure()
    series = TreeSeries(graph, style, options.shows_impurity)
    rows = RowSeries(graph, style, options.dot_properties) if options.shows_data else None
    fitter = TreeFitter(
        series=series, rows=rows, font=style.font, max_depth=options.max_depth, is_horizontal=options.is_horizontal
    )

    width, height = _size_in_points(ax)
    font = style.font.sized(min(style.small_font.size, round(min(width, height) / 16) / 2))
    if isinstance(drawing.note, str):
        note_text = style.labels.user_text(drawing.note)
    else:
        note_text = " ".join(_caveats(graph, style.labels, options)) if drawing.note else ""
    note = _write_note(ax, style, font, note_text) if note_text else None

    if series.names_class:
        _label_classes(ax, series.target_names, series.target_colors, font, drawing.legend)
    elif rows is not None and rows.class_names:
        _label_classes(ax, rows.class_names, rows.class_colors, font, drawing.legend)
    mentions_closed = bool(drawing.note) and not isinstance(drawing.note, str)
    ax.add_artist(TreeArtist(fitter, style, font, note, mentions_closed))


def _size_in_points(ax: Axes) -> tuple[float, float]:
    """The room to expect. An Axes without ticks gets most of its cell from a layout engine."""
    figure: Any = ax.figure
    size = _SHARE_OF_CELL * np.array(cell_size(ax)) if has_engine(ax) else ax.bbox.size * 72 / figure.dpi
    return size[0] - 2 * MARGIN, size[1] - 2 * MARGIN


def _caveats(graph: TreeGraph, labels: Labels, options: TreeOptions) -> list[str]:
    nodes, values, origin, rows = graph._nodes, graph._values, graph._origin, graph._rows
    notes = []
    is_surrogate = origin.held_out is not None
    if origin.n_sampled is not None:
        key = "tree.note_fitted_on_sample" if is_surrogate else "tree.note_chosen_on_sample"
        notes.append(labels.say(key, count=origin.n_sampled))
    if rows is not None and not is_surrogate and not np.array_equal(nodes.n_rows, nodes.weight):
        notes.append(labels.say("tree.note_counts", count=len(rows.leaves)))
    if rows is not None and options.shows_data and len(rows.sample) < len(rows.leaves):
        notes.append(labels.say("tree.note_drawn_sample", count=len(rows.sample)))
    if values.is_rebalanced:
        notes.append(labels.say("tree.note_rebalanced"))
    if values.lacks_offsets:
        notes.append(labels.say("tree.note_offsets"))
    if not values.names_class and len(values.targets) > MAX_VALUES:
        notes.append(labels.say("tree.note_targets", shown=MAX_VALUES, total=len(values.targets)))
    return notes


def _write_note(ax: Axes, style: Style, font: Font, text: str) -> Text:
    """In the lower left corner, under the caption."""
    return ax.annotate(
        font.wrap(text, max(_size_in_points(ax)[0], 10 * font.size)),
        xy=(0, 0),
        xycoords="axes fraction",
        xytext=(MARGIN, MARGIN),
        textcoords="offset points",
        ha="left",
        va="bottom",
        color=style.muted,
        fontproperties=font.properties,
        in_layout=False,
    )


def _legend_entries(names: Sequence[str], font: Font, width: float) -> tuple[list[str], int, float]:
    """The fitted texts, the number of rows that they take, and those rows' height."""
    texts = font.fit_all(names, max(width / 2 - _LEGEND_ENTRY_EMS * font.size, 5 * font.size), 2)
    entry_width = max(map(font.width, texts)) + _LEGEND_ENTRY_EMS * font.size
    n_rows = math.ceil(len(texts) / max(width // entry_width, 1))
    return texts, n_rows, n_rows * max(map(font.height, texts))


def _label_classes(ax: Axes, names: Sequence[str], colors: Sequence[Any], small_font: Font, has_legend: bool) -> None:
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

    for text, color in zip(texts, colors, strict=True):
        label = legend_label(text)
        ax.add_patch(Rectangle((0, 0), 0, 0, facecolor=color, linewidth=0, label=label, transform=ax.transAxes))
    if has_legend and legend_height <= 0.25 * height:
        legend = ax.legend(
            loc="upper left",
            ncols=math.ceil(len(texts) / n_rows),
            fontsize=font.size,
            frameon=False,
            borderaxespad=0,
            borderpad=0.2,
            handlelength=1,
            handletextpad=0.5,
            columnspacing=1.1,
            labelspacing=0.25,
        )
        legend.set_in_layout(False)
