"""A forest's own weights for dated rows, and a booster's similarities for classes."""

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor

from treeviz import compute, plot_neighbors


def draw(result, fig):
    plot_neighbors(result, ax=fig.subplots())


def examples():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 2)), pd.date_range("2024-01-01", periods=60), ["a", "b"])
    y, classes = X["a"].rename("price"), np.array(["x", "y", "z"])[np.digitize(X["b"], [-0.5, 0.5])]
    forest = RandomForestRegressor(4, min_samples_leaf=5, random_state=0).fit(X, y)
    booster = GradientBoostingClassifier(n_estimators=3, random_state=0).fit(X, classes)
    return {
        "values": (compute.neighbors(forest, X, row=0, train=(X, y)), draw),
        "classes": (compute.neighbors(booster, X, row=1, train=(X, classes)), draw),
    }
