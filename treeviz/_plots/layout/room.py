"""How much room an Axes has, and how it takes more in a figure with no layout engine. Sizes are in points."""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.transforms import Bbox

from treeviz._plots.layout.history import history_of
from treeviz._plots.style.fonts import Font

_PAD = 3.0  # kept free at the figure's edge and beside a neighbour
_DEFAULT_SHARE = 0.775  # of a figure's width or height, that matplotlib gives a lone Axes
_SHARE_BESIDE_LEGEND = 0.9  # of a facet's width, that is left after FacetGrid.add_legend
_MAX_TAKEN = 0.7  # of an Axes' width or height
_RENDERERS: WeakKeyDictionary[Figure, RendererAgg] = WeakKeyDictionary()


def has_engine(ax: Axes) -> bool:
    """Whether something else will make room for the labels."""
    figure: Any = ax.figure
    engine = figure.figure.get_layout_engine()
    is_active = engine is not None and not isinstance(engine, PlaceHolderLayoutEngine)
    return ax.get_subplotspec() is not None and (is_active or history_of(ax).is_facet)


def _in_points(ax: Axes, pixels: Bbox) -> Bbox:
    figure: Any = ax.figure
    return Bbox(pixels.get_points() * 72 / figure.dpi)


def _box(ax: Axes) -> Bbox:
    """Where the plotting area is now."""
    figure: Any = ax.figure
    locator: Any = ax.get_axes_locator()
    position = locator(ax, None) if locator else ax.get_position(original=True)
    return _in_points(ax, position.transformed(figure.transSubfigure))


def cell_size(ax: Axes) -> tuple[float, float]:
    """The width and height of the Axes' share of the figure, labels included."""
    history = history_of(ax)
    if history.cell_size is None:  # measured once, as taking room changes the Axes' place in the grid
        size = np.array(_box(ax).size) / _DEFAULT_SHARE
        if ax.get_subplotspec() is not None:
            size = _share_of_grid(ax) if has_engine(ax) else np.minimum(size, _share_of_grid(ax))
        if history.is_facet:
            size[0] *= _SHARE_BESIDE_LEGEND
        history.cell_size = float(size[0]), float(max(size[1] - history.heading_height, size[1] / 2))
    return history.cell_size


def _share_of_grid(ax: Axes) -> np.ndarray:
    figure: Any = ax.figure
    spec: Any = ax.get_subplotspec()
    outer = spec.get_topmost_subplotspec()
    widths = np.array(outer.get_gridspec().get_width_ratios())
    heights = np.array(outer.get_gridspec().get_height_ratios())
    share = np.array([widths[outer.colspan].sum() / widths.sum(), heights[outer.rowspan].sum() / heights.sum()])
    share_of_outer = spec.get_position(figure).size / outer.get_position(figure).size
    return np.asarray(share * share_of_outer * _in_points(ax, figure.bbox).size)


def twins_of(ax: Axes) -> list[Axes]:
    """The Axes itself and those that lie on it, as `twinx` makes them."""
    sharing = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    own = _box(ax).extents
    return [ax, *(other for other in _neighbours(ax) if other in sharing and np.allclose(_box(other).extents, own))]


def x_axis_owner(ax: Axes) -> Axes:
    """The Axes itself or, for a twin whose x axis is hidden, the one that shows it."""
    if ax.xaxis.get_visible():
        return ax
    return next((twin for twin in twins_of(ax) if twin.xaxis.get_visible()), ax)


def x_axis_height(ax: Axes) -> float:
    """How far the ticks and the label of the x axis reach below the plotting area."""
    ax = x_axis_owner(ax)
    height = rcParams["xtick.major.size"]
    if shows_tick_labels(ax.xaxis):
        height += rcParams["xtick.major.pad"] + (history_of(ax).x_tick_height or Font.of_ticks(ax.xaxis).line)
    if ax.xaxis.label.get_visible():
        height += ax.xaxis.labelpad + Font.of(ax.xaxis.label).height(ax.get_xlabel() or " ")
    return float(height)


def shows_tick_labels(axis: Axis) -> bool:
    """False for the inner Axes of a grid that shares this axis."""
    return bool(axis.majorTicks[0].label1.get_visible())


def _title_height() -> float:
    return float(Font.from_rc("axes.titlesize").line + rcParams["axes.titlepad"])


def _margins(ax: Axes) -> np.ndarray:
    """The room that the labels known so far and a title take: [[left, right], [top, bottom]]."""
    history = history_of(ax)
    em = Font.of_ticks(ax.yaxis).size
    left = em
    if shows_tick_labels(ax.yaxis):
        left += history.y_tick_width or 3 * em
    if ax.yaxis.label.get_visible():
        left += Font.of(ax.yaxis.label).height(ax.get_ylabel())
    bottom = x_axis_height(ax) + history.note_height + history.legend_height
    return np.array([[left, max(history.right_width + history.legend_width, em / 2)], [_title_height(), bottom]]) + _PAD


def axes_size(ax: Axes) -> tuple[float, float]:
    """The width and height to expect of the plotting area, once the labels known so far have their room."""
    cell = np.array(cell_size(ax))
    size = cell - _margins(ax).sum(axis=1)
    size = np.minimum(size, cell - _margins_in_grid(ax) if has_engine(ax) else _box(ax).size)
    width, height = np.maximum(size, 0.2 * cell)
    return float(width), float(height)


def labelled_width(ax: Axes) -> float:
    """The width to expect from the left of the y axis' labels to the Axes' right edge."""
    return float(axes_size(ax)[0] + _margins(ax)[0, 0])


def _margins_in_grid(ax: Axes) -> np.ndarray:
    """The width and height that the Axes loses to labels under an engine, which spreads them over the whole grid."""
    spec: Any = ax.get_subplotspec()
    grid = spec.get_gridspec()
    columns, rows = np.zeros((grid.ncols, 2)), np.zeros((grid.nrows, 2))
    for other in [ax, *_neighbours(ax)]:
        place = other.get_subplotspec()
        if place is not None and place.get_gridspec() is grid and (other is ax or history_of(other).cell_size):
            (left, right), (top, bottom) = _margins(other)
            np.maximum.at(columns, ([place.colspan[0], place.colspan[-1]], [0, 1]), [left, right])
            np.maximum.at(rows, ([place.rowspan[0], place.rowspan[-1]], [0, 1]), [top, bottom])
    widths, heights = np.array(grid.get_width_ratios()), np.array(grid.get_height_ratios())
    shares = widths[spec.colspan].sum() / widths.sum(), heights[spec.rowspan].sum() / heights.sum()
    return np.array([columns.sum(), rows.sum()]) * shares


def _renderer(ax: Axes) -> RendererAgg:
    """One that only measures. A figure made without pyplot would get a new one each time, and measure all again."""
    area: Any = ax.figure
    figure = area.figure
    if figure not in _RENDERERS or _RENDERERS[figure].dpi != figure.dpi:
        _RENDERERS[figure] = RendererAgg(1, 1, figure.dpi)
    return _RENDERERS[figure]


def labelled_pixels(ax: Axes) -> Bbox:
    """The plotting area with its labels, in pixels."""
    extras = [*ax.texts, *ax.child_axes, *filter(None, [ax.get_legend()])]
    pixels = ax.get_tightbbox(_renderer(ax), bbox_extra_artists=extras, for_layout_only=True)
    assert pixels is not None
    return pixels


def _reach(ax: Axes) -> Bbox:
    return _in_points(ax, labelled_pixels(ax))


def _neighbours(ax: Axes) -> list[Axes]:
    figure: Any = ax.figure
    return [other for other in figure.axes if other.figure is figure and other is not ax and other.get_visible()]


def _free_area(ax: Axes) -> Bbox:
    """How far the labels may reach: to the figure's edge, or to the nearest neighbour's labels."""
    figure: Any = ax.figure
    own = _box(ax)
    left, bottom, right, top = _in_points(ax, figure.bbox).extents
    boxes = {other: _box(other) for other in _neighbours(ax)}
    beside = [other for other, box in boxes.items() if box.y0 < own.y1 and box.y1 > own.y0]
    in_column = [other for other, box in boxes.items() if box.x0 < own.x1 and box.x1 > own.x0]
    if on_left := [other for other in beside if boxes[other].x1 <= own.x0]:
        left = min(_reach(max(on_left, key=lambda other: boxes[other].x1)).x1 + _PAD, own.x0)
    if on_right := [other for other in beside if boxes[other].x0 >= own.x1]:
        right = max(_reach(min(on_right, key=lambda other: boxes[other].x0)).x0 - _PAD, own.x1 + _PAD)
    if below := [other for other in in_column if boxes[other].y1 <= own.y0]:
        nearest = max(below, key=lambda other: boxes[other].y1)
        bottom = _reach(nearest).y1
        history = history_of(ax)
        # An Axes that puts more than a label there, or must shrink in any case, leaves room for a later title.
        if history.note_height or history.legend_height or history.is_raised or own.y0 - x_axis_height(ax) < bottom:
            bottom = max(bottom, boxes[nearest].y1 + _title_height())
        bottom = min(bottom + _PAD, own.y0)
    return Bbox.from_extents(left, bottom, right, top)


def _aligned(ax: Axes, others: Iterable[Axes], interval: str) -> list[Axes]:
    """Those of the other Axes whose "intervalx" or "intervaly" is this one's."""
    own = getattr(_box(ax), interval)
    return [other for other in others if np.allclose(getattr(_box(other), interval), own, atol=0.1)]


def has_room_below(ax: Axes, height: float) -> bool:
    """Whether that much fits under the x axis' label without putting the Axes out of line with its row."""
    if has_engine(ax):
        return True
    in_row = _aligned(ax, _neighbours(ax), "intervaly")
    left_behind = set(in_row) - set(_moving_with(ax, "intervaly"))
    if ax.get_subplotspec() is not None and not left_behind:
        return True
    return bool(_box(ax).y0 - _free_area(ax).y0 >= x_axis_height(ax) + height)


def x_label_span(ax: Axes) -> tuple[float, float, float]:
    """The Axes' width, and how far a label under it may reach to the left and right: halfway to a neighbour."""
    figure: Any = ax.figure
    own = _box(ax)
    start, end = _in_points(ax, figure.bbox).intervalx
    for other in _aligned(ax, _neighbours(ax), "intervaly"):
        theirs, ours = _cell_interval(other), _cell_interval(ax)
        if theirs[1] <= ours[0]:
            start = max(start, (theirs[1] + ours[0]) / 2)
        elif theirs[0] >= ours[1]:
            end = min(end, (theirs[0] + ours[1]) / 2)
    return own.width, own.x0 - start - _PAD, end - own.x1 - _PAD


def _cell_interval(ax: Axes) -> tuple[float, float]:
    """The left and right edge of the Axes before it took any room."""
    return history_of(ax).first_interval or (_box(ax).x0, _box(ax).x1)


def _moving_with(ax: Axes, interval: str) -> list[Axes]:
    """The Axes, those that share that axis and line up with it, and the twins of them all."""
    shared = ax.get_shared_x_axes() if interval == "intervalx" else ax.get_shared_y_axes()
    moving = [twin for each in _aligned(ax, shared.get_siblings(ax), interval) for twin in twins_of(each)]
    return [each for each in dict.fromkeys(moving) if each.get_subplotspec() is not None]


def take_room(ax: Axes) -> None:
    """Shrinks the Axes within its own cell, if its labels would be cut off and no engine will see to them."""
    if ax.get_subplotspec() is None or has_engine(ax) or history_of(ax).awaits_spacing:
        return
    own, reach, free = _box(ax), _reach(ax), _free_area(ax)
    left = _share_to_take(free.x0 - reach.x0, own.width)
    right = _share_to_take(reach.x1 - free.x1, own.width)
    bottom = _share_to_take(free.y0 - reach.y0, own.height)
    if left or right:
        for each in _moving_with(ax, "intervalx"):
            _shrink(each, left, right, across=True)
    if bottom:
        for each in _moving_with(ax, "intervaly"):
            _shrink(each, 0, bottom, across=False)


def _share_to_take(overflow: float, length: float) -> float:
    # A text's box is a little larger than its letters.
    return (overflow + _PAD) / length if overflow > 0.9 else 0.0


def _shrink(ax: Axes, before: float, after: float, *, across: bool) -> None:
    """Leaves those shares of the Axes' cell empty: left and right of it, or above and below."""
    kept = max(1 - before - after, 1 - _MAX_TAKEN)
    ratios = [share for share in (before, kept, after) if share]
    spec: Any = ax.get_subplotspec()
    if across:
        history_of(ax).first_interval = _cell_interval(ax)
        grid = spec.subgridspec(1, len(ratios), width_ratios=ratios, wspace=0)
    else:
        history_of(ax).is_raised = True
        grid = spec.subgridspec(len(ratios), 1, height_ratios=ratios, hspace=0)
    ax.set_subplotspec(grid[1 if before else 0])
