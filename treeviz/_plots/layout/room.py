"""How much room an Axes has, and how it takes more in a figure with no layout engine. Sizes are in points.

Charts must know their size before they are drawn, to choose how many rows to show and where to wrap. That size is
estimated: the Axes' cell in its grid, less the labels. With no engine, `take_room` then measures and shrinks.
"""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from treeviz._plots.layout.history import history_of
from treeviz._plots.style.fonts import Font

PAD = 3.0  # Kept free at the figure's edge, beside a neighbour and above a note.
_AXES_FRACTION = 0.775  # Of a figure's width or height, that matplotlib gives a lone Axes.
_FACET_FRACTION = 0.9  # Of a facet's width, that is left after FacetGrid.add_legend.
_MIN_KEPT_FRACTION = 0.3  # Of an Axes' width or height, when it shrinks.
_SMALL_SQUARE_EMS = 560  # A cell of 3.6 by 3 inches, with text of 10 points.
_RENDERERS: WeakKeyDictionary[Figure, RendererAgg] = WeakKeyDictionary()


def figure_has_engine(figure: Any) -> bool:
    engine = figure.figure.get_layout_engine()
    return engine is not None and not isinstance(engine, PlaceHolderLayoutEngine)


def has_engine(ax: Axes) -> bool:
    """Whether something else will make room for the labels."""
    history = history_of(ax)
    return ax.get_subplotspec() is not None and (history.is_facet or history.is_panel or figure_has_engine(ax.figure))


def twins_of(ax: Axes) -> list[Axes]:
    """The Axes itself and those that lie on it, as `twinx` makes them."""
    sharing = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    return [ax, *_aligned(ax, [other for other in _neighbours(ax) if other in sharing], "extents")]


def shows_tick_labels(axis: Axis) -> bool:
    """False for the inner Axes of a grid that shares this axis."""
    return bool(axis.majorTicks[0].label1.get_visible())


def x_axis_owner(ax: Axes) -> Axes:
    """The Axes itself or, for a twin whose x axis is hidden, the one that shows it."""
    if ax.xaxis.get_visible():
        return ax
    return next((twin for twin in twins_of(ax) if twin.xaxis.get_visible()), ax)


def _neighbours(ax: Any) -> list[Any]:
    figure = ax.figure
    return [other for other in figure.axes if other.figure is figure and other is not ax and other.get_visible()]


def _aligned(ax: Axes, others: Iterable[Axes], edges: str) -> list[Axes]:
    """Those of the other Axes whose "intervalx", "intervaly" or "extents" are this one's."""
    return [other for other in others if np.allclose(getattr(_box(other), edges), getattr(_box(ax), edges), atol=0.1)]


def _in_points(artist: Any, pixels: Bbox) -> Bbox:
    return Bbox(pixels.get_points() * 72 / artist.figure.dpi)


def _box(ax: Any) -> Bbox:
    """Where the plotting area is now."""
    locator = ax.get_axes_locator()
    position = locator(ax, None) if locator else ax.get_position(original=True)
    return _in_points(ax, position.transformed(ax.figure.transSubfigure))


# Estimates


def cell_size(ax: Axes) -> tuple[float, float]:
    """The width and height of the Axes' share of the figure, labels included."""
    history = history_of(ax)
    if history.cell_size is None:  # It is found once, because taking room changes the Axes' place in the grid.
        size = np.array(_box(ax).size) / _AXES_FRACTION
        if ax.get_subplotspec() is not None:
            size = _grid_cell(ax) if has_engine(ax) else np.minimum(size, _grid_cell(ax))
        history.cell_size = float(size[0]) * (_FACET_FRACTION if history.is_facet else 1), float(size[1])
    return history.cell_size


def is_small(ax: Axes) -> bool:
    width, height = cell_size(ax)
    return width * height < _SMALL_SQUARE_EMS * Font.from_rc("ytick.labelsize").size ** 2


def _grid_cell(ax: Any) -> np.ndarray:
    spec = ax.get_subplotspec()
    outer = spec.get_topmost_subplotspec()
    share_of_outer = spec.get_position(ax.figure).size / outer.get_position(ax.figure).size
    return np.asarray(_share_of_grid(outer) * share_of_outer * _in_points(ax, ax.figure.bbox).size)


def _share_of_grid(spec: Any) -> np.ndarray:
    grid = spec.get_gridspec()
    widths, heights = np.array(grid.get_width_ratios()), np.array(grid.get_height_ratios())
    return np.array([widths[spec.colspan].sum() / widths.sum(), heights[spec.rowspan].sum() / heights.sum()])


def axes_size(ax: Axes) -> tuple[float, float]:
    """The width and height to expect of the plotting area, once a title and the labels so far have their room."""
    cell = np.array(cell_size(ax))
    size = cell - _margins(ax).sum(axis=1)
    size = np.minimum(size, cell - _margins_in_grid(ax) if has_engine(ax) else _box(ax).size)
    width, height = np.maximum(size, 0.2 * cell)
    return float(width), float(height)


def _margins(ax: Axes) -> np.ndarray:
    """[[left, right], [top, bottom]]"""
    history = history_of(ax)
    place, legend_width, _ = history.legend_place
    right = max(history.right_width + (legend_width if place == "beside" else 0), Font.of_ticks(ax.yaxis).size / 2)
    bottom = x_axis_height(ax) + note_height(ax) + legend_height(ax)
    return np.array([[y_axis_width(ax), right], [_title_height(), bottom]]) + PAD


def _margins_in_grid(ax: Any) -> np.ndarray:
    """The width and height that the Axes loses under an engine, which makes a grid's Axes share all their margins."""
    grid = ax.get_gridspec()
    columns, rows = np.zeros((grid.ncols, 2)), np.zeros((grid.nrows, 2))
    for other in [ax, *_neighbours(ax)]:
        if other.get_gridspec() is grid and history_of(other).cell_size:
            spec, (across, down) = other.get_subplotspec(), _margins(other)
            np.maximum.at(columns, ([spec.colspan[0], spec.colspan[-1]], [0, 1]), across)
            np.maximum.at(rows, ([spec.rowspan[0], spec.rowspan[-1]], [0, 1]), down)
    return np.array([columns.sum(), rows.sum()]) * _share_of_grid(ax.get_subplotspec())


def tick_label_depth(axis: Axis) -> float:
    """How far fixed tick labels, such as the names of rows, reach from the axis. Zero for numbers, which may change."""
    locator = axis.get_major_locator()
    if not (isinstance(locator, FixedLocator) and shows_tick_labels(axis)):
        return 0.0
    font = Font.of_ticks(axis)
    is_flat = axis is axis.axes.xaxis and not axis.majorTicks[0].label1.get_rotation()
    texts = axis.get_major_formatter().format_ticks(list(locator()))
    return max(map(font.height if is_flat else font.width, texts), default=0.0)


def x_axis_height(ax: Axes) -> float:
    """How far the ticks and the label of the x axis reach below the plotting area."""
    axis = x_axis_owner(ax).xaxis
    height = rcParams["xtick.major.size"]
    if shows_tick_labels(axis):
        height += rcParams["xtick.major.pad"] + (tick_label_depth(axis) or Font.of_ticks(axis).line)
    if axis.label.get_visible():
        height += axis.labelpad + Font.of(axis.label).height(axis.get_label_text() or " ")
    return float(height)


def y_axis_width(ax: Axes) -> float:
    """How far the ticks and the label of the y axis reach left of the plotting area."""
    width = em = Font.of_ticks(ax.yaxis).size
    if shows_tick_labels(ax.yaxis):
        width += tick_label_depth(ax.yaxis) or 3 * em
    if ax.yaxis.label.get_visible():
        width += Font.of(ax.yaxis.label).height(ax.get_ylabel())
    return width


def note_height(ax: Axes) -> float:
    """The room that our note takes under the Axes. One that is inside hangs from the top edge, and takes none."""
    note = history_of(ax).note
    return 0.0 if note is None or note.xy[1] else Font.of(note).height(note.get_text()) + PAD


def legend_height(ax: Axes) -> float:
    """The room that our legend takes under the Axes."""
    place, _, height = history_of(ax).legend_place
    return height if place == "below" else 0.0


def _title_height() -> float:
    return float(Font.from_rc("axes.titlesize").line + rcParams["axes.titlepad"])


# Measurements


def _renderer(artist: Any) -> RendererAgg:
    """One that only measures. A figure made without pyplot would get a new one each time, and lose its text cache."""
    figure = artist.figure.figure
    if figure not in _RENDERERS or _RENDERERS[figure].dpi != figure.dpi:
        _RENDERERS[figure] = RendererAgg(1, 1, figure.dpi)
    return _RENDERERS[figure]


def measured_size(artist: Artist) -> tuple[float, float]:
    width, height = _in_points(artist, artist.get_window_extent(_renderer(artist))).size
    return float(width), float(height)


def labelled_box(ax: Axes) -> Bbox:
    """The plotting area with its labels."""
    extras = [*ax.texts, *ax.child_axes, *filter(None, [ax.get_legend()])]
    pixels: Any = ax.get_tightbbox(_renderer(ax), bbox_extra_artists=extras, for_layout_only=True)
    return _in_points(ax, pixels)


def _free_area(ax: Any) -> Bbox:
    """How far the labels may reach: to the figure's edge, or to the nearest neighbour's labels."""
    own = _box(ax)
    left, bottom, right, top = _in_points(ax, ax.figure.bbox).extents
    boxes = {other: _box(other) for other in _neighbours(ax)}
    in_row = [other for other, box in boxes.items() if box.y0 < own.y1 and box.y1 > own.y0]
    in_column = [other for other, box in boxes.items() if box.x0 < own.x1 and box.x1 > own.x0]
    if on_left := [other for other in in_row if boxes[other].x1 <= own.x0]:
        left = min(labelled_box(max(on_left, key=lambda other: boxes[other].x1)).x1 + PAD, own.x0)
    if on_right := [other for other in in_row if boxes[other].x0 >= own.x1]:
        right = max(labelled_box(min(on_right, key=lambda other: boxes[other].x0)).x0 - PAD, own.x1 + PAD)
    if below := [other for other in in_column if boxes[other].y1 <= own.y0]:
        nearest = max(below, key=lambda other: boxes[other].y1)
        bottom = labelled_box(nearest).y1
        # An Axes that puts more than a label there, or must shrink in any case, leaves room for a later title.
        must_shrink = history_of(ax).is_raised or own.y0 - x_axis_height(ax) < bottom
        if note_height(ax) or legend_height(ax) or must_shrink:
            bottom = max(bottom, boxes[nearest].y1 + _title_height())
        bottom = min(bottom + PAD, own.y0)
    return Bbox.from_extents(left, bottom, right, top)


def x_label_span(ax: Any) -> tuple[float, float, float]:
    """The Axes' width, and how far a label under it may reach to the left and right: halfway to a neighbour."""
    own, page = _box(ax), _in_points(ax, ax.figure.bbox)
    first, *in_row = (
        history_of(each).first_box or _box(each) for each in [ax, *_aligned(ax, _neighbours(ax), "intervaly")]
    )
    start = max([page.x0, *((box.x1 + first.x0) / 2 for box in in_row if box.x1 <= first.x0)])
    end = min([page.x1, *((box.x0 + first.x1) / 2 for box in in_row if box.x0 >= first.x1)])
    return own.width, own.x0 - start - PAD, end - own.x1 - PAD


def has_room_below(ax: Axes, height: float) -> bool:
    """Whether that much fits under the x axis' label without putting the Axes out of line with its row."""
    if has_engine(ax):
        return True
    left_behind = set(_aligned(ax, _neighbours(ax), "intervaly")) - set(_moving_with(ax, "intervaly"))
    if ax.get_subplotspec() is not None and not left_behind:
        return True
    return bool(_box(ax).y0 - _free_area(ax).y0 >= x_axis_height(ax) + height)


def _moving_with(ax: Axes, interval: str) -> list[Any]:
    """The Axes, those that share that axis and line up with it, and the twins of them all."""
    shared = ax.get_shared_x_axes() if interval == "intervalx" else ax.get_shared_y_axes()
    moving = [twin for each in _aligned(ax, shared.get_siblings(ax), interval) for twin in twins_of(each)]
    return [each for each in dict.fromkeys(moving) if each.get_subplotspec() is not None]


def take_room(ax: Axes) -> None:
    """Shrinks the Axes within its own cell, if its labels would be cut off and no engine will see to them."""
    if ax.get_subplotspec() is None or has_engine(ax):
        return
    own, used, free = _box(ax), labelled_box(ax), _free_area(ax)
    overflow = np.array([free.x0 - used.x0, used.x1 - free.x1, free.y0 - used.y0])
    # A text's box is a little larger than its letters, so an overflow below a point does not show.
    left, right, bottom = np.where(overflow > 0.9, overflow + PAD, 0) / [own.width, own.width, own.height]
    # As `fig.colorbar` does, the cell is split and the Axes keeps one part.
    if left or right:
        ratios = [left, max(1 - left - right, _MIN_KEPT_FRACTION), right]
        for each in _moving_with(ax, "intervalx"):
            history_of(each).first_box = history_of(each).first_box or _box(each)
            each.set_subplotspec(each.get_subplotspec().subgridspec(1, 3, width_ratios=ratios, wspace=0)[1])
    if bottom:
        ratios = [max(1 - bottom, _MIN_KEPT_FRACTION), bottom]
        for each in _moving_with(ax, "intervaly"):
            each.set_subplotspec(each.get_subplotspec().subgridspec(2, 1, height_ratios=ratios, hspace=0)[0])
            history_of(each).is_raised = True
