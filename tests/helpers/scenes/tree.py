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


@cache
def two_features(case):
    by_use = graph(case).to_frame().groupby("feature")["n"].sum().sort_values(ascending=False).index
    features = list(dict.fromkeys([*(name for name in by_use if name in case.X), *case.X]))[:2]
    return compute.tree_graph(case.model, case.X, case.y, tree="surrogate", features=features)


SCENES = {
    "tree-rules": lambda case: partial(tv.plot_tree_graph, graph(case), kind="rules", row=3),
    "tree-partition": lambda case: partial(tv.plot_tree_graph, two_features(case), kind="partition"),
    "tree": lambda case: partial(tv.plot_tree_graph, graph(case)),
    "tree-path": lambda case: partial(tv.plot_tree_graph, graph(case), row=3, impurity=case.name != "credit-booster"),
    "tree-horizontal": lambda case: partial(tv.plot_tree_graph, graph(case), orientation="horizontal"),
    "tree-data": lambda case: partial(tv.plot_tree_graph, graph(case), splits="data"),
    "tree-surrogate": lambda case: partial(tv.plot_tree_graph, surrogate(case)),
}
