"""Results of `performance` that between them fill every table."""

import numpy as np
import pandas as pd
from echoes import CLASSIFIER, REGRESSOR, amounts, events
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute, plot_performance


def drawing(kind=None):
    return lambda result, fig: plot_performance(result, kind=kind, ax=fig.subplots())


def examples():
    X, y = events(0, 90)
    days = pd.date_range("2024-01-01", periods=90, tz="Europe/Berlin", name="day")
    labels = np.array(["low", "mid", "top"])[y + (X["p"] > 0.3)]
    grader = DecisionTreeClassifier(max_depth=2).fit(X, labels)
    numbers, true = amounts(0, 90)
    return {
        "fit": (compute.performance(REGRESSOR, numbers.set_index(days), true), drawing()),
        "payoff": (compute.performance(CLASSIFIER, X, y, payoff={"tp": 5, "fp": -1}), drawing()),
        "periods": (compute.performance(CLASSIFIER, X, y, over=days, freq="MS", sample_weight=X["p"]), drawing()),
        "classes": (compute.performance(grader, X, labels), drawing("gain")),
        "against the rest": (compute.performance(grader, X, labels, target="top"), drawing()),
    }
