"""Lays equal panels out in a figure. Sizes are in points, or in ems of the axis labels' font."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.text import Text

from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import cell_size, figure_has_engine, labelled_box
from treeviz._plots.style.fonts import SMALLEST, Font, count_lines

_PANEL_WIDTH, _PANEL_HEIGHT = 25.0, 21.0  # ems, with their labels, in a figure that we create
_MIN_WIDTH, _MIN_HEIGHT = 17.0, 12.5  # ems
_ROOMY_WIDTH, _ROOMY_HEIGHT = 22.0, 17.0  # ems; a smaller panel gets a smaller font
_TEXT_HEIGHT = 5.0  # ems, for the title and the note
_MIN_TEXT_HEIGHT = 3.3  # with a line each
_PAD = 4.0
_FONT_KEYS = ("font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
_LENGTH_KEYS: tuple[Any, ...] = (
    *("lines.markersize", "axes.labelpad", "axes.titlepad"),
    *("xtick.major.pad", "ytick.major.pad", "xtick.major.size", "ytick.major.size"),
)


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
        text_height = _MIN_TEXT_HEIGHT * Font.from_rc("axes.labelsize").size / n_rows
        for ax in axes:
            history_of(ax).is_panel = True
            cell_width, cell_height = cell_size(ax)
            history_of(ax).cell_size = cell_width, max(cell_height - text_height, cell_height / 2)
        yield axes


def in_same_row(ax: Axes, other: Axes) -> bool:
    return bool(ax.get_position().containsy(other.get_position().intervaly.mean()))


def align_x_labels(axes: Sequence[Axes]) -> None:
    """Lines up each row's x labels.

    Among several rows they do not follow upright tick labels down, where they would seem to belong to the next row.
    """
    aligned = [ax for ax in axes if ax.get_subplotspec() is not None]
    if not all(in_same_row(axes[0], ax) for ax in axes):
        aligned = [ax for ax in aligned if not ax.xaxis.majorTicks[0].label1.get_rotation()]
    for ax in aligned:  # A row at a time, because an Axes that has taken room no longer knows its row in the grid.
        figure: Any = ax.figure
        figure.align_xlabels([other for other in aligned if in_same_row(ax, other)])


def fitting_label(length: float, full: str, short: str) -> str:
    """A small panel leaves the measure to the sentence that states the fidelity."""
    wrapped = Font.from_rc("axes.labelsize").wrap(full, length)
    return full if count_lines(wrapped) <= 2 else short


def make_room(fig: Figure | SubFigure, axes: list[Axes], title: Text | None, note: Text | None) -> None:
    """Spaces the panels so that their labels, the title and the note are clear, unless a layout engine will."""
    if figure_has_engine(fig):
        return
    spec: Any = axes[0].get_subplotspec()
    n_rows, n_columns = spec.get_gridspec().get_geometry()
    (width, height), to_points = size_of(fig), 72 / fig.dpi
    floor = 0.0 if note is None else (note.get_window_extent().y1 - fig.bbox.y0) * to_points
    ceiling = height if title is None else (title.get_window_extent().y0 - fig.bbox.y0) * to_points
    if floor >= ceiling:
        return
    for _ in range(2):  # The ticks change with the size of the Axes.
        margins = np.zeros((n_rows * n_columns, 4))
        for position, ax in enumerate(axes):
            margins[position] = np.abs(labelled_box(ax).extents - np.array(ax.bbox.extents) * to_points) + _PAD
        left, below, right, above = margins.T.reshape(4, n_rows, n_columns)
        # Every other row and column is empty, so that each space is only as large as its own labels need.
        widths = _with_spaces(left.max(axis=0), right.max(axis=0), width)
        heights = _with_spaces(above.max(axis=1), below.max(axis=1), ceiling - floor)
        edges: dict[str, Any] = {"left": 0, "right": 1, "bottom": floor / height, "top": ceiling / height}
        grid = fig.add_gridspec(
            len(heights), len(widths), width_ratios=widths, height_ratios=heights, wspace=0, hspace=0, **edges
        )
        for position, ax in enumerate(axes):
            row, column = divmod(position, n_columns)
            ax.set_subplotspec(grid[2 * row + 1, 2 * column + 1])
        align_x_labels(axes)


def _with_spaces(before: np.ndarray, after: np.ndarray, length: float) -> list[float]:
    """The sizes of spaces and equal panels in turn that share a length, given each panel's two margins."""
    spaces = np.r_[before, 0] + np.r_[0, after]
    sizes = np.full(2 * len(before) + 1, max(length - spaces.sum(), 0.1 * length) / len(before))
    sizes[::2] = spaces
    return list(sizes)


@contextmanager
def fonts_at_most(size: float, fig: Figure | SubFigure) -> Iterator[None]:
    """Axes added to the figure inside the block have axis labels of at most that size, and the rest in proportion."""
    own_sizes = {key: Font.from_rc(key).size for key in _FONT_KEYS}
    factor = min(1.0, max(size, SMALLEST) / own_sizes["axes.labelsize"])
    settings: dict[Any, float] = {key: max(factor * own, min(own, SMALLEST)) for key, own in own_sizes.items()}
    settings["legend.title_fontsize"] = settings["legend.fontsize"]
    settings |= {key: factor * rcParams[key] for key in _LENGTH_KEYS}
    earlier = set(fig.axes)
    with rc_context(settings):
        yield
        # Ticks are made when the figure is drawn, and would take their size from the user's rcParams.
        for panel in set(fig.axes) - earlier:
            for ax in (panel, *panel.child_axes):
                for name in ("x", "y"):
                    if "labelsize" not in getattr(ax, f"{name}axis").get_tick_params():
                        ax.tick_params(name, labelsize=settings[f"{name}tick.labelsize"])  # type: ignore[arg-type]
