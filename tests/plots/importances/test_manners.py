"""The plot draws in the Axes that it is given, and touches nothing else."""

import pytest
from drawing import CALLS, draw
from manners import Manners
from matplotlib.figure import Figure


class TestManners(Manners):
    call = CALLS["importances"]


def test_labelled_rows_refuse_a_shared_axis():
    with pytest.raises(ValueError, match="sharey=False"):
        draw("importances", Figure().subplots(1, 2, sharey=True)[0])


def test_the_users_bar_keywords_win_and_are_not_changed():
    keywords = {"color": "red", "lw": 2}
    ax = draw("importances", bar_kws=keywords)
    assert {(bar.get_facecolor(), bar.get_linewidth()) for bar in ax.patches} == {((1, 0, 0, 1), 2)}
    assert keywords == {"color": "red", "lw": 2}
