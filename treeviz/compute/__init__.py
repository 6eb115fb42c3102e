"""The numbers behind every plot.

Each function takes a fitted model and a table, and returns a result with ``.to_frame()`` that the
matching plot function accepts in place of the model.
"""

from treeviz.compute._common.loading import prepare
from treeviz.compute._contributions.contributions import Contributions, contributions
from treeviz.compute._dependence.pdp import PartialDependence, pdp
from treeviz.compute._dependence.what_if import what_if
from treeviz.compute._importances.importances import Importances, importances
from treeviz.compute._intervals.intervals import Intervals, intervals
from treeviz.compute._tree.tree_graph import TreeGraph, tree_graph

__all__ = [
    "Contributions",
    "Importances",
    "Intervals",
    "PartialDependence",
    "TreeGraph",
    "contributions",
    "importances",
    "intervals",
    "pdp",
    "prepare",
    "tree_graph",
    "what_if",
]
