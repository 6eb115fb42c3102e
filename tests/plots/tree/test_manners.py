"""The plot draws in the Axes that it is given, and touches nothing else."""

from drawing import CALLS, MODEL, X, pixels
from manners import Manners
from matplotlib.figure import Figure

import treeviz as tv
from treeviz import compute


class TestManners(Manners):
    call = CALLS["tree"]


def test_row_selects_from_a_result():
    selected = tv.plot_tree_graph(compute.tree_graph(MODEL, X), row=7, ax=Figure().subplots())
    assert pixels(selected.figure) == pixels(tv.plot_tree_graph(MODEL, X, row=7, ax=Figure().subplots()).figure)
