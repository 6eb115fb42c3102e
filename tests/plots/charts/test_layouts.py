"""Charts are whole and in line in the layouts that people use."""

import numpy as np
import pytest
from legibility import problems
from matplotlib.figure import Figure

from treeviz._plots.charts.axis_range import Span, limited_view
from treeviz._plots.charts.bars import draw_bars, write_column
from treeviz._plots.charts.curves import draw_curves, draw_rug
from treeviz._plots.charts.frame import Picture, begin, finish
from treeviz._plots.charts.heat_map import HeatMap, add_color_bar, category_axis, draw_heat_map, veil_cells
from treeviz._plots.charts.rows import choose_rows, place_rows
from treeviz._plots.charts.series import Curve, RowValues, next_styles
from treeviz._plots.drawing import Drawing
from treeviz._text.labels import Labels

NAMES = ["MonthsSinceLastPurchase", "income", "number_of_late_payments_this_year", *"abcdefghijklmnopqr"]
POINTS = np.linspace(0, 10, 200)


def started(ax, **options):
    drawing = Drawing(Labels(), ax=ax, **options)
    return drawing, drawing.start()[1]


def rows(ax, **options):
    drawing, style = started(ax, **options)
    begin(ax, style, Picture("rows"))
    choice = choose_rows(ax, style, drawing, NAMES, NAMES)
    y = place_rows(ax, style, choice.rows)
    values = choice.take(1 / np.arange(1, len(NAMES) + 1) ** 2)
    draw_bars(ax, style, y, [RowValues(values, *next_styles(ax, style, drawing))])
    write_column(ax, style, y, style.labels.amounts(values))
    finish(ax, style, drawing, "Rise in squared error", notes=["Shuffled on training rows."])


def curves(ax, shape=np.sqrt, x=POINTS, **options):
    drawing, style = started(ax, **options)
    span = Span.of("x", x, x, has_missing=True).put_on(ax.xaxis, style)
    styles = next_styles(ax, style, drawing, "ab", ["first", "second"])
    with limited_view(ax, x=span.ends):
        draw_curves(ax, style, [Curve(x, shape(x + k), look, missing=1) for k, look in enumerate(styles)], span)
        draw_rug(ax, style, span, np.r_[x, np.nan])
    finish(ax, style, drawing, "x", "Prediction", span.notes(style.labels, x, len(x)))


def waves(ax, **options):
    curves(ax, lambda x: np.sin(3 * x), **options)


def heat_map(ax):
    drawing, style = started(ax)
    values = 1e4 * np.arange(12.0).reshape(3, 4)
    cells = HeatMap(values, np.arange(5) - 0.5, np.arange(4) - 0.5)
    mesh = draw_heat_map(ax, style, cells, drawing.ramp(style))
    veil_cells(ax, style, cells.x_edges, cells.y_edges, values > 9e4)
    category_axis(ax.yaxis, style, NAMES[:3])
    add_color_bar(ax, style, mesh, "Predicted price")
    category_axis(ax.xaxis, style, NAMES[3:7])
    finish(ax, style, drawing, "x", "y", ["Hatched: no rows."])


def side_by_side(**options):
    return Figure(figsize=(10, 4), layout=options.pop("layout", None)).subplots(1, 2, **options)


def in_subfigures(layout):
    return [part.subplots() for part in Figure(figsize=(10, 4), layout=layout).subfigures(1, 2)]


def with_twin():
    ax = Figure().subplots()
    ax.twinx().set_yticks([])
    return [ax]


def inset():
    outer = Figure(figsize=(10, 8)).subplots()
    return [outer.inset_axes((0.45, 0.45, 0.35, 0.4))]


LAYOUTS = {
    "no engine": side_by_side,
    "shared y": lambda: side_by_side(sharey=True),
    "shared x": lambda: Figure(figsize=(6, 8)).subplots(2, sharex=True),
    "tight": lambda: side_by_side(layout="tight"),
    "subfigures": lambda: in_subfigures("constrained"),
    "subfigures with no engine": lambda: in_subfigures(None),
    "twin": with_twin,
    "inset": inset,
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("draw", [rows, waves, heat_map])
def test_a_chart_is_whole_and_keeps_shared_axes_in_line(draw, layout):
    axes = LAYOUTS[layout]()
    for ax in axes:
        ax.set_title("Title")
        draw(ax)
    figure = axes[0].figure.figure
    assert problems(figure) == []
    first, last = figure.axes[0].bbox, figure.axes[-1].bbox
    if layout in ("shared x", "twin"):
        np.testing.assert_allclose(first.intervalx, last.intervalx)
    if layout in ("no engine", "shared y", "twin"):
        np.testing.assert_allclose(first.intervaly, last.intervaly)


@pytest.mark.slow
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_twins_keep_their_notes_and_legends_apart(layout):
    ax = Figure(layout=layout).subplots()
    curves(ax, note="One.")
    curves(ax.twinx(), np.log1p, note="Two.")
    assert problems(ax.figure) == []
    assert [text.get_text() for text in ax.texts] == ["One. Two."]


def test_tight_layout_afterwards_leaves_no_empty_margin():
    ax = Figure().subplots()
    rows(ax)
    ax.figure.tight_layout()
    assert problems(ax.figure) == []
    assert ax.get_tightbbox().x0 < 0.04 * ax.figure.bbox.width


@pytest.mark.parametrize("draw", [rows, waves])
def test_a_neighbour_that_shares_nothing_stays_where_it_is(draw):
    ours, theirs = Figure().subplots(1, 2)
    before = theirs.get_position().bounds
    draw(ours, note="A note that is too long to stand inside the Axes. " * 5)
    assert theirs.get_position().bounds == before
    assert problems(ours.figure) == []


@pytest.mark.parametrize(
    "move",
    [
        lambda ax: ax.legend(),
        lambda ax: ax.legend(bbox_to_anchor=(1, 1)),
        lambda ax: ax.get_legend().set_loc("best"),
        lambda ax: ax.twinx().legend(ax.lines[:1], ["twin"]),
        lambda ax: ax.legend(loc="upper right", bbox_to_anchor=(1, -0.15)),
    ],
)
def test_the_note_stays_clear_of_a_legend_that_the_user_places(move):
    ax = Figure(layout="constrained").subplots()
    curves(ax, note="A note.")
    move(ax)
    assert problems(ax.figure) == []


def test_top_is_binding_and_else_the_room_decides():
    small, large, bound = (Figure(figsize=(4, height)).subplots() for height in (2.5, 9, 2.5))
    rows(small)
    rows(large)
    rows(bound, top=12)
    assert len(small.patches) < 8
    assert (len(large.patches), len(bound.patches)) == (16, 13)


@pytest.mark.parametrize(("draw", "is_inside"), [(curves, True), (waves, False)])
def test_the_legend_hides_no_data(draw, is_inside):
    ax = Figure(figsize=(4, 3), layout="constrained").subplots()
    draw(ax)
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert box.overlaps(ax.bbox) == is_inside
    assert not any(box.count_contains(ax.transData.transform(line.get_xydata())) for line in ax.lines)


def test_outliers_are_drawn_but_out_of_view_and_clear_of_the_missing_point():
    ax = Figure().subplots()
    curves(ax, x=np.r_[POINTS, 1e4])
    line, missing = ax.lines[:2]
    assert line.get_xdata().max() == 1e4
    assert ax.get_xlim()[0] < missing.get_xdata()[0] < 0 < 10 < ax.get_xlim()[1] < 12
    assert ax.texts[0].get_text() == "1 row with outlying x is out of view."


def test_a_later_call_with_a_wider_range_moves_the_missing_point():
    left, right = side_by_side(sharex=True)
    curves(left)
    curves(right, x=3 * POINTS)
    assert left.lines[1].get_xdata()[0] == pytest.approx(right.lines[1].get_xdata()[0])
    assert 30 < left.lines[1].get_xdata()[0] < left.get_xlim()[1]


def test_a_second_call_goes_on_with_colours_and_dashes_until_the_axes_is_cleared():
    ax = Figure().subplots()

    def looks():
        return [(line.get_color(), line.get_linestyle()) for line in ax.lines if len(line.get_xdata()) > 2]

    curves(ax)
    first = looks()
    curves(ax)
    assert [len(set(each)) for each in zip(*looks(), strict=True)] == [4, 4]
    ax.clear()
    curves(ax)
    assert looks() == first


def test_a_later_strip_pools_the_rows_and_counts_the_same_rows_once():
    ax = Figure().subplots()
    for x in ([0.0, 1.0], [1.0, 2.0], [0.0, 1.0]):
        curves(ax, x=np.array(x))
    (strip,) = ax.collections
    first, middle, last = (path.vertices[:, 1].max() for path in strip.get_paths())
    assert first == last < middle


def test_notes_join_but_one_that_was_removed_does_not_come_back():
    ax = Figure().subplots()
    curves(ax, note="One.")
    curves(ax, note="Two.")
    assert [text.get_text() for text in ax.texts] == ["One. Two."]
    ax.texts[0].remove()
    curves(ax, note="Three.")
    assert [text.get_text() for text in ax.texts] == ["Three."]


def test_a_note_gets_its_room_on_a_log_scale():
    ax = Figure().subplots()
    ax.set_xscale("log")
    curves(ax, x=POINTS + 1, note="One.")
    assert problems(ax.figure) == []
