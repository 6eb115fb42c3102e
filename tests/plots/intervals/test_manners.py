"""The plot draws in the Axes that it is given, and touches nothing else."""

from functools import partial

import pytest
from drawing import CALLS
from habits import broken_habits
from made_intervals import made_intervals
from manners import Manners
from matplotlib.colors import to_hex
from scenes import scenes

from treeviz import plot_intervals


class TestManners(Manners):
    call = (partial(plot_intervals, legend=False, note=False), *CALLS["intervals"][1:])


@pytest.mark.slow
@pytest.mark.parametrize(("n_rows", "kind"), [(4, "intervals"), (200, "intervals"), (200, "coverage")])
def test_the_axes_keeps_every_habit(n_rows, kind):
    assert broken_habits(lambda ax: plot_intervals(made_intervals(n_rows), kind=kind, ax=ax)) == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["intervals", "intervals-sets"])
def test_a_classifiers_axes_keeps_every_habit(kind):
    assert broken_habits(lambda ax: scenes("credit")[kind](ax=ax)) == []


def test_the_users_keywords_win_and_are_not_changed():
    line, dots = {"c": "red", "lw": 4}, {"s": 50}
    ax = plot_intervals(made_intervals(), line_kws=line, scatter_kws=dots, palette=["blue", "green"])
    assert (ax.lines[0].get_color(), ax.lines[0].get_linewidth()) == ("red", 4)
    band, *scatters = ax.collections
    assert {each.get_sizes()[0] for each in scatters} == {50}
    assert [to_hex(each.get_facecolor()[0]) for each in (band, scatters[-1])] == ["#0000ff", "#008000"]
    assert (line, dots) == ({"c": "red", "lw": 4}, {"s": 50})


def test_the_legend_and_the_note_can_be_turned_off():
    ax = plot_intervals(made_intervals(), legend=False, note=False)
    assert (ax.get_legend(), list(ax.texts)) == (None, [])


def test_a_second_band_in_one_axes_is_refused():
    ax = plot_intervals(made_intervals())
    with pytest.raises(ValueError, match="cannot be read together"):
        plot_intervals(made_intervals(), ax=ax)
