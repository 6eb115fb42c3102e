"""What people do to an Axes after drawing in it, all of which must work as it does after a seaborn plot."""

import copy
import io
import pickle
import warnings

import matplotlib
import numpy as np
from legibility import drawn_text
from matplotlib.figure import Figure


def _axes_with(draw, layout="constrained"):
    ax = Figure(figsize=(6.4, 4.8), dpi=72, layout=layout).subplots()
    draw(ax)
    return ax


def _redraw_smaller(figure):
    figure.draw_without_rendering()
    figure.set_size_inches(5, 3.2)
    figure.draw_without_rendering()


def _assert_close(first, second):
    assert np.abs(np.subtract(first, second)).max() <= 0.5, f"{first} is not {second}"


def _legend_words(legend):
    return {" ".join(text.get_text().split()) for text in legend.get_texts()}


def saving_and_copying(draw):
    ax = _axes_with(draw)
    assert ax.get_axes_locator() is None, "the Axes has a locator"
    copies = [copy.deepcopy(ax.figure), pickle.loads(pickle.dumps(ax.figure))]
    for suffix in ("pdf", "svg"):
        ax.figure.savefig(io.BytesIO(), format=suffix, bbox_inches="tight", dpi=150)
    written = sorted(drawn_text(ax.figure))
    assert all(sorted(drawn_text(figure)) == written for figure in copies), "a copy reads differently"


def standing_beside_another(draw):
    for layout in ("constrained", None):
        ours, theirs = Figure(figsize=(10, 4), layout=layout).subplots(1, 2)
        draw(ours)
        ours.figure.draw_without_rendering()
        _assert_close(ours.bbox.intervaly, theirs.bbox.intervaly)


def leaving_a_neighbour_alone(draw):
    for size in ((6.4, 4.8), (8, 3)):
        ours, theirs = Figure(figsize=size).subplots(1, 2)
        before = theirs.get_position().bounds
        draw(ours)
        assert theirs.get_position().bounds == before, f"the neighbour moved at {size}"


def sharing_the_y_axis(draw):
    left, right = Figure(figsize=(10, 4), layout="constrained").subplots(1, 2, sharey=True)
    draw(left)
    draw(right)
    left.figure.draw_without_rendering()
    _assert_close(left.bbox.intervaly, right.bbox.intervaly)


def adding_a_twin(draw):
    for layout in ("constrained", None):
        ax = _axes_with(draw, layout)
        twin = ax.twinx()
        ax.figure.draw_without_rendering()
        _assert_close(ax.bbox.extents, twin.bbox.extents)


def setting_limits(draw):
    ax = _axes_with(draw, layout=None)
    limits = [(start, (start + end) / 2) for start, end in (ax.get_xlim(), ax.get_ylim())]
    ax.set(xlim=limits[0], ylim=limits[1])
    ax.figure.tight_layout()
    _redraw_smaller(ax.figure)
    assert np.allclose([ax.get_xlim(), ax.get_ylim()], limits), "the limits changed"


def editing_and_resizing(draw):
    ax = _axes_with(draw)
    marks = [*ax.lines, *ax.patches, *ax.collections, *ax.images]
    ours, rebuilt = ax.get_legend(), ax.legend()
    assert ours is None or _legend_words(rebuilt) == _legend_words(ours), "ax.legend() gives other entries"
    ax.figure.draw_without_rendering()
    rebuilt.remove()
    for text in list(ax.texts):
        text.remove()
    ax.set_yticks([np.mean(ax.get_ylim())], ["CO$_2$"])
    _redraw_smaller(ax.figure)

    assert marks, "nothing was drawn"
    assert [*ax.lines, *ax.patches, *ax.collections, *ax.images] == marks, "the marks were redrawn"
    assert not ax.texts, "text came back"
    assert ax.get_legend() is None, "the legend came back"
    ticks = [(text.get_text(), text.get_parse_math()) for text in ax.get_yticklabels()]
    assert ticks == [("CO$_2$", True)], f"the ticks are {ticks}"


def using_a_log_scale(draw):
    ax = _axes_with(draw)
    ax.set(xscale="log", xlim=(1, 1000))
    ax.figure.draw_without_rendering()
    raw = [text for text in ax.get_xticklabels() if "mathdefault" in text.get_text() and not text.get_parse_math()]
    assert not raw, "the ticks show raw TeX"


def choosing_the_font_size(draw):
    for size in (6, 14):
        with matplotlib.rc_context({"font.size": size}):
            ax = _axes_with(draw)
            ax.figure.draw_without_rendering()
        sizes = {text.get_fontsize() for text in [ax.xaxis.label, *ax.get_xticklabels(), *ax.get_yticklabels()]}
        assert sizes == {size}, f"sizes {sizes} in place of {size}"


WITHOUT_AXIS = [saving_and_copying, standing_beside_another, leaving_a_neighbour_alone]
WITH_AXIS = [
    sharing_the_y_axis,
    adding_a_twin,
    setting_limits,
    editing_and_resizing,
    using_a_log_scale,
    choosing_the_font_size,
]


def broken_habits(draw, has_axis=True):
    """A line for each habit that fails after `draw(ax)`. A tree has no axis, and is spared those that need one."""
    broken = []
    for habit in WITHOUT_AXIS + WITH_AXIS if has_axis else WITHOUT_AXIS:
        try:
            with warnings.catch_warnings(action="ignore"):
                habit(draw)
        except Exception as error:
            broken.append(f"{habit.__name__}: {error!r}")
    return broken
