"""Counterfactuals with odd names and values, and with no option."""

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute, plot_counterfactuals


def draw(result, fig):
    plot_counterfactuals(result, ax=fig.subplots())


def numbers(X):
    return np.c_[X.iloc[:, 0].dt.day, X.iloc[:, 1], X.iloc[:, 2].cat.codes]


def examples():
    rng, n = np.random.default_rng(0), 30
    days = pd.date_range("2024-01-01", periods=n, tz="Europe/Berlin")
    X = pd.DataFrame({"day": days, "size": rng.normal(size=n), "band": pd.cut(rng.random(n), [0, 0.7, 1])}, days)
    y = np.where((numbers(X) > [22, 0.8, 0]).any(axis=1), "yes", "no")
    model = make_pipeline(FunctionTransformer(numbers), DecisionTreeClassifier(random_state=0)).fit(X, y)
    plain = DecisionTreeClassifier(random_state=0).fit(numbers(X), y)
    row = int(np.argmax(y == "no"))
    rules = {"day": None, "band": None, "size": (99, None)}
    return {
        "values": (compute.counterfactuals(model, X, row=row, features=rules), draw),
        "names": (compute.counterfactuals(plain, numbers(X), row=row, feature_names=["day", ("size", 2), 7]), draw),
        "met": (compute.counterfactuals(model, X, row=row, goal="no"), draw),
    }
