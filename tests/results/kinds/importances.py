"""Importances that between them fill every table."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute, plot_importances

LABELS = [pd.Timestamp("2024-03-31", tz="Europe/Berlin"), pd.Interval(0, 5), ("size", 2), 7, "depth"]


def drawn_with(**options):
    return lambda result, fig: plot_importances(result, ax=fig.subplots(), **options)


def examples():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 5))
    X[:, 1] = X[:, 0] + X[:, 1] / 5
    y = X[:, 0] + X[:, 1] + X[:, 2] + rng.normal(size=120)
    forest = RandomForestRegressor(6, max_depth=5, random_state=0).fit(X, y)
    classes = np.digitize(y, [-1, 1])
    tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, classes)
    named = {"feature_names": LABELS, "n_repeats": 2}
    groups = {("both", 1): LABELS[:2], pd.Timestamp("2020-01-01"): [LABELS[2]]}
    several = {"method": ["conditional", "permutation", "shap"], "scoring": "accuracy", "target": 1, "n_rows": 50}
    return {
        "default": (compute.importances(forest, X, y, **named), drawn_with()),
        "raw": (compute.importances(forest, groups=groups, **named), drawn_with(normalize=False)),
        "auto": (compute.importances(forest, X, groups="auto", **named), drawn_with(groups="auto")),
        "several": (compute.importances(tree, X, classes, **several, **named), drawn_with()),
    }
