"""The plot draws in the Axes that it is given, and touches nothing else."""

import contribution_pictures as pictures
import pytest
from drawing import CALLS, MODEL, X, draw, pixels
from habits import broken_habits
from manners import Manners
from matplotlib.figure import Figure

import treeviz as tv
from treeviz import compute


class TestManners(Manners):
    call = CALLS["contributions"]


def test_row_selects_from_a_result():
    selected = tv.plot_contributions(compute.contributions(MODEL, X), row=7, ax=Figure().subplots())
    assert pixels(selected.figure) == pixels(tv.plot_contributions(MODEL, X, row=7, ax=Figure().subplots()).figure)


def test_the_users_bar_keywords_win_and_are_not_changed():
    keywords = {"color": "red", "lw": 2}
    ax = draw("contributions", bar_kws=keywords, row=0)
    assert {(bar.get_facecolor(), bar.get_linewidth()) for bar in ax.patches} == {((1, 0, 0, 1), 2)}
    assert keywords == {"color": "red", "lw": 2}


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"row": 0}, {}, {"feature": "age", "hue": "debt"}, {"kind": "heatmap"}, {"over": "age", "freq": 0.5, "top": 1}],
)
def test_the_axes_is_an_ordinary_one(options):
    result = compute.contributions(pictures.classifier(), pictures.X)
    assert broken_habits(lambda ax: tv.plot_contributions(result, ax=ax, **options)) == []
