"""Every kind of plot on real and on awkward tables.

Each family of plots has a module here. Its SCENES map a name to a function that takes a `Case` and
returns a function that draws in `ax`.
"""

from functools import partial

from . import contributions, dependence, importances, intervals, tree
from .tables import TABLES, fitted, in_pipeline, scene

__all__ = ["SCENES", "TABLES", "fitted", "in_pipeline", "scene", "scenes"]

SCENES = tree.SCENES | importances.SCENES | dependence.SCENES | contributions.SCENES | intervals.SCENES


def _draw(kind, table, **options):
    return scene(SCENES[kind], table)(**options)


def scenes(table):
    """For each kind of plot, a function that draws it in an Axes."""
    return {kind: partial(_draw, kind, table) for kind in SCENES}
