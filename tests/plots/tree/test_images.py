"""Every kind of picture against its baseline image."""

import pytest
from baselines import BAND, GRADER, PRICE, PRICER, X, matches_baseline, picture

import treeviz as tv

PICTURES = {
    "tree": lambda ax: tv.plot_tree_graph(PRICER, ax=ax),
    "tree_path": lambda ax: tv.plot_tree_graph(PRICER, X[:400], row=5, value_format="${x:,.0f}", ax=ax),
    "tree_classes": lambda ax: tv.plot_tree_graph(GRADER, orientation="horizontal", impurity=True, ax=ax),
    "tree_scatters": lambda ax: tv.plot_tree_graph(PRICER, X[:400], PRICE[:400], splits="data", ax=ax),
    "tree_histograms": lambda ax: tv.plot_tree_graph(GRADER, X[:400], BAND[:400], splits="data", ax=ax),
    "tree_surrogate": lambda ax: tv.plot_tree_graph(PRICER, X[:400], tree="surrogate", max_leaves=6, ax=ax),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
@matches_baseline
def test_plot(name):
    return picture(PICTURES[name])
