"""Exact, fast, print-ready pictures of what decision trees, forests and boosters have learned.

The plot functions, `load`, the settings, `treeviz.compute` and `treeviz.datasets` are public.
Every other module is internal.
"""

from treeviz import compute, datasets
from treeviz._config import config_context, set_config
from treeviz._plots.contributions.plot import plot_contributions
from treeviz._plots.counterfactuals.plot import plot_counterfactuals
from treeviz._plots.dependence.plot import plot_pdp
from treeviz._plots.errors.plot import plot_errors
from treeviz._plots.importances.plot import plot_importances
from treeviz._plots.interactions.plot import plot_effects, plot_interactions
from treeviz._plots.intervals.plot import plot_intervals
from treeviz._plots.neighbors.plot import plot_neighbors
from treeviz._plots.performance.plot import plot_performance
from treeviz._plots.report.plot import plot_report
from treeviz._plots.tree.plot import plot_tree_graph
from treeviz._version import __version__ as __version__
from treeviz.results.loading import load

__all__ = [
    "compute",
    "config_context",
    "datasets",
    "load",
    "plot_contributions",
    "plot_counterfactuals",
    "plot_effects",
    "plot_errors",
    "plot_importances",
    "plot_interactions",
    "plot_intervals",
    "plot_neighbors",
    "plot_pdp",
    "plot_performance",
    "plot_report",
    "plot_tree_graph",
    "set_config",
]
