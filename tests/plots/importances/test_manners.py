"""The plot draws in the Axes that it is given, and touches nothing else."""

import matplotlib
import pytest
from cycler import cycler
from drawing import CALLS, MODEL, X, Y, draw
from habits import broken_habits
from manners import Manners
from matplotlib.colors import to_hex

from treeviz import compute, plot_importances


class TestManners(Manners):
    call = (plot_importances, CALLS["importances"][1], lambda X, y: (X,))


@pytest.mark.slow
@pytest.mark.parametrize("compared", [False, True])
def test_the_axes_keeps_every_habit(compared):
    result = compute.importances(MODEL, X, Y, method="permutation")
    given = {"one": result, "other": result} if compared else result
    assert broken_habits(lambda ax: plot_importances(given, ax=ax)) == []


def test_the_users_bar_keywords_win_and_are_not_changed():
    keywords = {"color": "red", "lw": 2}
    ax = draw("importances", method="impurity", bar_kws=keywords)
    assert {(bar.get_facecolor(), bar.get_linewidth()) for bar in ax.patches} == {((1, 0, 0, 1), 2)}
    assert keywords == {"color": "red", "lw": 2}


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({}, ["#111111", "#222222"]),
        ({"palette": ["red", "blue"]}, ["#ff0000", "#0000ff"]),
        ({"palette": {"b": "red", "a": "blue"}}, ["#0000ff", "#ff0000"]),
    ],
)
def test_series_follow_the_colour_cycle_or_the_palette(keywords, expected):
    with matplotlib.rc_context({"axes.prop_cycle": cycler(color=["#111111", "#222222"])}):
        ax = plot_importances({"a": MODEL, "b": MODEL}, **keywords)
    assert [to_hex(series[0].get_facecolor()) for series in ax.containers] == expected


@pytest.mark.parametrize("palette", [{"x": "red", "y": "blue"}, {"impurity": "blue", "permutation": "red"}])
def test_a_palette_colours_the_methods(palette):
    ax = draw("importances", method=["permutation", "impurity"], palette=palette)
    assert [to_hex(series[0].get_facecolor()) for series in ax.containers] == ["#ff0000", "#0000ff"]


def test_a_figure_that_we_create_has_constrained_layout():
    assert draw("importances").figure.get_constrained_layout()
