"""Exact, fast, print-ready pictures of what decision trees, forests and boosters have learned.

The plot functions, `treeviz.compute` and `treeviz.datasets` are public. Every other module is internal.
"""

from treeviz import compute, datasets
from treeviz.plots.contributions import plot_contributions
from treeviz.plots.importances import plot_importances
from treeviz.plots.intervals import plot_intervals
from treeviz.plots.pdp import plot_pdp
from treeviz.plots.report import plot_report
from treeviz.plots.tree_graph import plot_tree_graph

__all__ = [
    "compute",
    "datasets",
    "plot_contributions",
    "plot_importances",
    "plot_intervals",
    "plot_pdp",
    "plot_report",
    "plot_tree_graph",
]
