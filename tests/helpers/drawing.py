"""A small model, a valid call of each plot, and ways to read what was drawn."""

import io

import numpy as np
import pandas as pd
from legibility import texts
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestRegressor

import treeviz as tv
from treeviz import compute

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.random((60, 3)), columns=["width", "height", "depth"])
Y = pd.Series(3 * X["width"] + X["height"], name="size")
MODEL = RandomForestRegressor(5, max_depth=3, random_state=0).fit(X, Y)
CALLS = {
    "tree": (tv.plot_tree_graph, compute.tree_graph, lambda X, y: (X, y)),
    "importances": (tv.plot_importances, compute.importances, lambda X, y: (X, y)),
    "pdp": (tv.plot_pdp, compute.pdp, lambda X, y: (X, "width")),
    "contributions": (tv.plot_contributions, compute.contributions, lambda X, y: (X,)),
    "intervals": (tv.plot_intervals, compute.intervals, lambda X, y: (X, y)),
}


def draw(name, ax=None, model=MODEL, X=X, y=Y, **options):
    plot, _, arguments = CALLS[name]
    return plot(model, *arguments(X, y), ax=ax, **options)


def pixels(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="rgba", dpi=60)
    return buffer.getvalue()


def said(plot, *arguments, **options):
    """The strings that a plot draws."""
    return texts(plot(*arguments, **options, ax=Figure().subplots()).figure)
