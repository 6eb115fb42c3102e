"""Lays equal panels out in a figure. Sizes are in points, or in ems of the axis labels' font."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text

from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import has_engine, labelled_pixels
from treeviz._plots.style.fonts import SMALLEST, Font, count_lines
from treeviz._plots.style.small_fonts import fonts_at_most

_PANEL_WIDTH, _PANEL_HEIGHT = 25.0, 21.0  # ems, with their labels, in a figure that we create
_MIN_WIDTH, _MIN_HEIGHT = 17.0, 12.5  # ems
_ROOMY_WIDTH, _ROOMY_HEIGHT = 22.0, 17.0  # ems; a smaller panel gets a smaller font
_TEXT_HEIGHT = 5.0  # ems, for the title and the note
_MIN_TEXT_HEIGHT = 3.3  # with a line each
_PAD = 4.0


def new_figure(n_panels: int) -> Figure:
    import matplotlib.pyplot as plt  # only here, as a user who passes fig= may not want pyplot

    n_columns = n_panels if n_panels <= 3 else math.ceil(math.sqrt(n_panels))
    width = _PANEL_WIDTH * max(n_columns, 1.4)  # a lone panel is wider, for the title's sake
    height = _PANEL_HEIGHT * math.ceil(n_panels / n_columns) + _TEXT_HEIGHT
    inches_per_em = Font.from_rc("axes.labelsize").size / 72
    return plt.figure(figsize=(width * inches_per_em, height * inches_per_em), layout="constrained")


def panels_that_fit(fig: Figure | SubFigure) -> int:
    """How many panels can be read in the smallest font."""
    width, height = size_of(fig) / min(SMALLEST, Font.from_rc("axes.labelsize").size)
    n_rows = int((height - _TEXT_HEIGHT) / _MIN_HEIGHT)
    return max(1, int(width / _MIN_WIDTH)) * max(1, n_rows)


def size_of(fig: Figure | SubFigure) -> np.ndarray:
    return np.asarray(fig.bbox.size) * (72 / fig.dpi)


@contextmanager
def panel_grid(fig: Figure | SubFigure, n_panels: int) -> Iterator[list[Axes]]:
    """Adds the Axes in the grid that suits the figure's shape. Inside the block, fonts are small enough for them."""
    width, height = size_of(fig)

    def roomy_font_size(n_columns: int) -> float:
        n_rows = math.ceil(n_panels / n_columns)
        return float(min(width / (n_columns * _ROOMY_WIDTH), height / (n_rows * _ROOMY_HEIGHT + _TEXT_HEIGHT)))

    n_columns = max(range(1, n_panels + 1), key=roomy_font_size)
    with fonts_at_most(roomy_font_size(n_columns), fig):
        n_rows = math.ceil(n_panels / n_columns)
        grid = fig.add_gridspec(n_rows, n_columns)
        axes = [fig.add_subplot(grid[position]) for position in range(n_panels)]
        for ax in axes:
            history_of(ax).awaits_spacing = True
            history_of(ax).heading_height = _MIN_TEXT_HEIGHT * Font.from_rc("axes.labelsize").size / n_rows
        yield axes
        for ax in axes:
            history_of(ax).awaits_spacing = False


def in_same_row(ax: Axes, other: Axes) -> bool:
    return bool(ax.get_position().containsy(other.get_position().intervaly.mean()))


def align_x_labels(axes: Sequence[Axes]) -> None:
    """Lines up each row's x labels.

    Among several rows they do not follow upright tick labels down, where they would seem to belong to the next row.
    """
    aligned = [ax for ax in axes if ax.get_subplotspec() is not None]
    if not all(in_same_row(axes[0], ax) for ax in axes):
        aligned = [ax for ax in aligned if not ax.xaxis.majorTicks[0].label1.get_rotation()]
    for ax in aligned:  # a row at a time, since Axes that took room from their cells no longer have their rows' numbers
        figure: Any = ax.figure
        figure.align_xlabels([other for other in aligned if in_same_row(ax, other)])


def fitting_label(length: float, full: str, short: str) -> str:
    """A small panel leaves the measure to the sentence that states the fidelity."""
    wrapped = Font.from_rc("axes.labelsize").wrap(full, length)
    return full if count_lines(wrapped) <= 2 else short


def make_room(fig: Figure | SubFigure, axes: list[Axes], title: Text | None, note: Text | None) -> None:
    """Spaces the panels so that their labels, the title and the note are clear, unless a layout engine will."""
    if has_engine(axes[0]):
        return
    spec: Any = axes[0].get_subplotspec()
    n_rows, n_columns = spec.get_topmost_subplotspec().get_gridspec().get_geometry()
    page, pad = fig.bbox, _PAD * fig.dpi / 72
    floor = page.y0 if note is None else note.get_window_extent().y1
    ceiling = page.y1 if title is None else title.get_window_extent().y0
    for _ in range(2):  # the ticks change with the size of the Axes
        # How far each panel's labels reach to the left, below, to the right and above, by row and column.
        reach = np.zeros((n_rows * n_columns, 4))
        for position, ax in enumerate(axes):
            reach[position] = np.abs(np.subtract(labelled_pixels(ax).extents, ax.bbox.extents)) + pad
        left, below, right, above = reach.T.reshape(4, n_rows, n_columns)
        x0, x1 = page.x0 + left[:, 0].max(), page.x1 - right[:, -1].max()
        y0, y1 = floor + below[-1].max(), ceiling - above[0].max()
        if x0 >= x1 or y0 >= y1:
            return
        # Every other row and column is empty, so that each space is only as large as its own labels need.
        grid = fig.add_gridspec(
            2 * n_rows - 1,
            2 * n_columns - 1,
            left=(x0 - page.x0) / page.width,
            right=(x1 - page.x0) / page.width,
            bottom=(y0 - page.y0) / page.height,
            top=(y1 - page.y0) / page.height,
            width_ratios=_with_spaces(right.max(axis=0)[:-1] + left.max(axis=0)[1:], x1 - x0),
            height_ratios=_with_spaces(below.max(axis=1)[:-1] + above.max(axis=1)[1:], y1 - y0),
            wspace=0,
            hspace=0,
        )
        for position, ax in enumerate(axes):
            row, column = divmod(position, n_columns)
            ax.set_subplotspec(grid[2 * row, 2 * column])
        align_x_labels(axes)


def _with_spaces(spaces: np.ndarray, length: float) -> list[float]:
    """The sizes of equal panels that share a length, with those of the spaces between them."""
    n_panels = len(spaces) + 1
    sizes = np.full(2 * n_panels - 1, max(length - spaces.sum(), 0.1 * length) / n_panels)
    sizes[1::2] = spaces
    return list(sizes)
