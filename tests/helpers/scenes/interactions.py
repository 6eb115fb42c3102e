"""The kinds of picture that plot_interactions and plot_effects draw."""

from functools import partial

import treeviz as tv
from treeviz import compute


def _bars(case):
    target = case.one_target if case.name == "12-classes" else {}
    return partial(tv.plot_interactions, compute.interactions(case.model, case.X, n_rows=128, **target))


def _matrix(case):
    result = compute.interactions(case.model, case.X, n_rows=64, method="shap", **case.one_target)
    return partial(tv.plot_interactions, result, kind="matrix")


def _effects(case):
    result = compute.effects(case.model, case.X, n_rows=256, **case.one_target)

    def draw(ax):
        """In the place of the Axes: its cell of a grid, or else its whole figure."""
        figure, cell = ax.figure, ax.get_subplotspec()
        figure.delaxes(ax)
        return tv.plot_effects(result, fig=figure.add_subfigure(cell) if figure.axes else figure)

    return draw


SCENES = {"interactions": _bars, "interactions-matrix": _matrix, "effects": _effects}
