"""The numbers behind every plot.

Each function takes a fitted model and a table, and returns a result with ``.to_frame()`` that the
matching plot function accepts in place of the model.
"""

from treeviz.compute._common.loading import prepare
from treeviz.compute._contributions.contributions import contributions
from treeviz.compute._counterfactuals.counterfactuals import counterfactuals
from treeviz.compute._dependence.pdp import pdp
from treeviz.compute._dependence.what_if import what_if
from treeviz.compute._errors.errors import errors
from treeviz.compute._importances.importances import importances
from treeviz.compute._interactions.interactions import effects, interactions
from treeviz.compute._intervals.intervals import intervals
from treeviz.compute._neighbors.neighbors import neighbors
from treeviz.compute._performance.performance import performance
from treeviz.compute._report.report import report
from treeviz.compute._tree.tree_graph import tree_graph
from treeviz.results.comparison import Comparison, concat
from treeviz.results.contributions import Contributions
from treeviz.results.counterfactuals import Counterfactuals
from treeviz.results.dependence import PartialDependence
from treeviz.results.errors import Errors
from treeviz.results.importances import Importances
from treeviz.results.interactions import Effects, Interactions
from treeviz.results.intervals import Intervals
from treeviz.results.measure import Measure, Note, Target
from treeviz.results.neighbors import Neighbors
from treeviz.results.performance import Performance
from treeviz.results.report import Report
from treeviz.results.tree import TreeGraph

__all__ = [
    "Comparison",
    "Contributions",
    "Counterfactuals",
    "Effects",
    "Errors",
    "Importances",
    "Interactions",
    "Intervals",
    "Measure",
    "Neighbors",
    "Note",
    "PartialDependence",
    "Performance",
    "Report",
    "Target",
    "TreeGraph",
    "concat",
    "contributions",
    "counterfactuals",
    "effects",
    "errors",
    "importances",
    "interactions",
    "intervals",
    "neighbors",
    "pdp",
    "performance",
    "prepare",
    "report",
    "tree_graph",
    "what_if",
]
