"""Errors with every kind of condition, and with none."""

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor

from treeviz import compute, plot_errors


def draw(result, fig):
    plot_errors(result, ax=fig.subplots())


def examples():
    rng, n = np.random.default_rng(0), 900
    days = pd.date_range("2024-01-01", periods=n, tz="Europe/Berlin")
    columns = {"day": days, ("size", 2): rng.normal(size=n), 7: pd.cut(rng.random(n), [0, 0.2, 0.6, 0.9])}
    X = pd.DataFrame(columns, days)
    is_odd = np.array([days > "2026-01-01", X["size", 2] > 1, X[7].cat.codes < 1])
    y = rng.normal(size=n) + [9, 8, 7] @ is_odd
    classes = np.where(is_odd[1], "rare", rng.choice(["x", "y"], n))
    zero = DummyRegressor(strategy="constant", constant=0).fit(np.zeros((n, 3)), y)
    return {
        "values": (compute.errors(zero, X, y), draw),
        "classes": (compute.errors(DummyClassifier().fit(np.zeros((n, 3)), classes), X, classes), draw),
        "none": (compute.errors(zero, X, np.zeros(n)), draw),
    }
