"""The kinds of picture that plot_tree_graph draws."""

from functools import cache, partial

import treeviz as tv
from treeviz import compute


@cache
def graph(case):
    return compute.tree_graph(case.model, case.X, case.y)


@cache
def surrogate(case):
    return compute.tree_graph(case.model, case.X, tree="surrogate")


SCENES = {
    "tree": lambda case: partial(tv.plot_tree_graph, graph(case)),
    "tree-path": lambda case: partial(tv.plot_tree_graph, graph(case), row=3, impurity=case.name != "credit-booster"),
    "tree-horizontal": lambda case: partial(tv.plot_tree_graph, graph(case), orientation="horizontal"),
    "tree-data": lambda case: partial(tv.plot_tree_graph, graph(case), splits="data"),
    "tree-surrogate": lambda case: partial(tv.plot_tree_graph, surrogate(case)),
}
