"""A grid of coloured cells, its cell for missing values, and the colour bar beside an Axes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import QuadMesh
from matplotlib.colorbar import Colorbar
from matplotlib.colors import Colormap, Normalize
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from treeviz._data.times import Time
from treeviz._plots.charts.axis_range import Span, widened
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size, cell_size
from treeviz._plots.style.colors import mix
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import FittedLocator, NumberFormatter, Range, round_ticks
from treeviz._text.catalogue import short_form

_MAX_VECTOR_CELLS = 5000
_VEIL_ALPHA = 0.7
_MAX_TIME_TICKS = 6
_COLOR_BAR_WIDTH = 7  # ems, with its ticks and label
_LABEL_FRACTION = 0.3  # of the cell's width or height
MISSING_HALF_WIDTH = 0.05  # as a share of the range of the numbers
_MAX_LABEL_LINES = 4
_PAD, _WIDTH = 0.6, 0.8  # ems


@dataclass(frozen=True)
class HeatMap:
    """`values[y, x]` between the edges. NaN is left blank."""

    values: np.ndarray
    x_edges: np.ndarray
    y_edges: np.ndarray


def draw_heat_map(
    ax: Axes,
    style: Style,
    heat_map: HeatMap,
    colormap: Colormap,
    diverging: bool = False,
    limits: Range | None = None,
) -> QuadMesh:
    """A `diverging` scale has zero at its middle."""
    values = np.ma.masked_invalid(heat_map.values)
    if limits is None:
        limits = (float(values.min()), float(values.max())) if values.count() else (0.0, 1.0)
    if diverging:
        largest = max(abs(limits[0]), abs(limits[1]))
        limits = (-largest, largest)

    ax.grid(False)
    return ax.pcolormesh(
        heat_map.x_edges,
        heat_map.y_edges,
        values,
        cmap=colormap,
        norm=Normalize(*widened(*limits)),
        shading="flat",
        linewidth=0,
        rasterized=values.size > _MAX_VECTOR_CELLS,
    )


def veil_cells(ax: Axes, style: Style, x_edges: np.ndarray, y_edges: np.ndarray, cells: np.ndarray) -> None:
    """Pales the map where `cells[y, x]` is true: one patch, with a rectangle for each run of them in a row."""
    changes = np.diff(np.pad(cells, ((0, 0), (1, 1))).astype(int), axis=1)
    rows, starts = np.nonzero(changes == 1)
    ends = np.nonzero(changes == -1)[1]
    if not len(rows):
        return
    left, right = x_edges[starts], x_edges[ends]
    bottom, top = y_edges[rows], y_edges[rows + 1]
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)]).transpose(2, 0, 1)
    outline = Path.make_compound_path_from_polys(corners)
    veil = mix(style.axes_color, style.grey, 0.25)  # a little grey, so that it does not pass for a small value
    ax.add_artist(PathPatch(outline, facecolor=veil, alpha=_VEIL_ALPHA, linewidth=0, zorder=1.5))


def _length(axis: Axis, font: Font, is_heat_map: bool = True) -> float:
    """The points that the cells along an axis are likely to get."""
    width, height = axes_size(axis.axes)
    if axis is not axis.axes.xaxis:
        return max(height - 2 * font.line, height / 2)
    if not is_heat_map:
        margins: Any = axis.axes.margins()
        return width / (1 + 2 * margins[0])
    if not history_of(axis.axes).right_width:  # the colour bar is still to come
        return max(width - _COLOR_BAR_WIDTH * font.size, width / 2)
    return width


def categories_that_fit(axis: Axis, style: Style) -> int:
    return max(2, int(_length(axis, style.font) / (1.15 * style.font.line)))


def category_axis(axis: Axis, style: Style, texts: Sequence[str], is_heat_map: bool = True) -> None:
    """Labels the cells at 0, 1, 2. On the x axis, labels stand upright if they do not fit side by side."""
    ax, font = axis.axes, style.font
    cell_width, cell_height = cell_size(ax)
    pitch = _length(axis, font, is_heat_map) / len(texts)
    n_lines = int(np.clip(pitch / (1.1 * font.line), 1, 3))
    axis.set_tick_params(length=0)
    if axis is not ax.xaxis:
        fitted = font.fit_all(texts, _LABEL_FRACTION * cell_width, n_lines)
        axis.set_ticks(range(len(texts)), fitted)
        return

    # A long name may reach into the cell of a short one.
    widths = np.array([font.width(text) for text in texts])
    are_clear = widths.max() <= 1.3 * pitch and (widths[:-1] + widths[1:] <= 2 * pitch - font.size).all()
    wrapped = list(texts) if are_clear else [font.wrap(text, pitch - font.size / 2) for text in texts]
    keeps_words = all(text.split() == lines.split() for text, lines in zip(texts, wrapped, strict=True))
    fits = are_clear or all(font.width(lines) <= pitch for lines in wrapped)
    if keeps_words and fits and max(map(font.height, wrapped)) <= 2 * font.line:
        axis.set_ticks(range(len(texts)), wrapped, rotation=0)
    else:
        fitted = font.fit_all(texts, _LABEL_FRACTION * cell_height, n_lines)
        axis.set_ticks(range(len(texts)), fitted, rotation=90)


def missing_cell_ends(span: Span) -> Range:
    return span.moved(span.missing_at, -MISSING_HALF_WIDTH), span.moved(span.missing_at, MISSING_HALF_WIDTH)


def with_missing_cell(
    span: Span, edges: np.ndarray, cells: np.ndarray, is_missing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges and the rows' cells, after adding a blank cell and one for the missing values where `span` puts them.

    A row whose cell is negative has none.
    """
    ends = missing_cell_ends(span)
    if span.is_missing_first:
        shifted = np.where(cells < 0, cells, cells + 2)
        return np.r_[ends, edges], np.where(is_missing, 0, shifted)
    return np.r_[edges, ends], np.where(is_missing, len(edges), cells)


def add_color_bar(
    ax: Axes,
    style: Style,
    mappable: ScalarMappable,
    label: str,
    formatter: Callable[[float], str] | None = None,
    name: Hashable = None,
    ticks: Mapping[float, str] | None = None,
    time: Time | None = None,
) -> Colorbar:
    """The bar is an inset, so the Axes keeps its place in the grid and stays in line with those that share an axis."""
    history, font = history_of(ax), style.font
    label_font = Font.from_rc("axes.labelsize")
    length = axes_size(ax)[1] - 2 * font.line
    if label_font.width(label) > length:
        label = short_form(label)
    # It may overhang rather than take a second line, or be cut.
    if label_font.width(label) <= length + 2 * font.line or not label_font.fits(label, length, _MAX_LABEL_LINES):
        length += 2 * font.line
    axis_labels = map(style.labels.literal, (history.picture.x, history.picture.y)) if history.picture else []
    label = label_font.fit_all([label, *axis_labels], length, _MAX_LABEL_LINES)[0]
    numbers = NumberFormatter(style.labels, formatter, name, time=time, compact=style.is_small)
    choices = round_ticks if time is None else lambda low, high: time.round_values(low, high, _MAX_TIME_TICKS)[::-1]
    likely_ticks: Any = next(iter(choices(*mappable.get_clim())), [])
    texts = numbers.format_ticks(likely_ticks) if ticks is None else list(ticks.values())

    start = history.right_width + _PAD * font.size
    tick_width = max(map(font.width, texts), default=0.0)
    history.right_width = start + (_WIDTH + 1) * font.size + tick_width + label_font.height(label)
    width = axes_size(ax)[0]
    inset = ax.inset_axes((1 + start / width, 0, _WIDTH * font.size / width, 1))

    figure: Any = ax.figure
    bar: Colorbar = figure.colorbar(mappable, cax=inset, label=label)
    inset.spines[:].set_visible(False)
    inset.tick_params(length=2, pad=2)
    if ticks is None:
        bar.locator, bar.formatter = FittedLocator(choices), numbers
    else:
        bar.set_ticks(list(ticks), labels=texts)
    if bar.solids is not None:
        bar.solids.set_alpha(1)  # faint dots would make a faint bar
    return bar
