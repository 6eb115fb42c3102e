"""The numbers behind every plot.

Each function takes a fitted model and a table, and returns a result with ``.to_frame()`` that the
matching plot function accepts in place of the model.
"""

from treeviz.compute._contributions import Contributions, contributions
from treeviz.compute._importances import Importances, importances
from treeviz.compute._intervals import Intervals, intervals
from treeviz.compute._pdp import PartialDependence, pdp
from treeviz.compute._prepare import prepare
from treeviz.compute._tree_graph import TreeGraph, tree_graph
from treeviz.compute._what_if import what_if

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
