"""Results of `intervals` that between them fill every table."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

from treeviz import compute, plot_intervals


def drawer(**options):
    return lambda result, fig: plot_intervals(result, **options, ax=fig.subplots())


def examples():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-03-01", periods=120, tz="Europe/Berlin")
    X = pd.DataFrame(rng.normal(size=(120, 2)), days, ["a", "b"])
    y = X["a"] + rng.normal(size=120)
    both, grade = np.c_[y, -y], np.digitize(y, [-0.5, 3])
    linear, classifier = LinearRegression().fit(X, y), LogisticRegression().fit(X, grade)
    mixed = pd.Series([("x", 1), "north", 3, None] * 29 + ["rare"] * 4, days, name="shop")
    months, ranges = pd.Series(days.normalize()[[0, 50] * 60], days), pd.cut(X["b"], [-9, 0, 9])
    quantiles = tuple(LinearRegression().fit(X, y + shift) for shift in (-1, 0, 1))
    pairs = X[:6].set_axis(pd.MultiIndex.from_product([["p", 2], days[:3]]))
    sets = compute.intervals(classifier, X, grade, method="sets", by=months)
    shares = compute.intervals(classifier, X, grade, by=ranges)
    coverage = {"kind": "coverage"}
    return {
        "band": (compute.intervals(linear, X, y), drawer()),
        "over": (compute.intervals(linear, X, y, over=months.mask(y > 2)), drawer()),
        "fifths": (compute.intervals(LinearRegression().fit(X, both), X, both), drawer(target=1, **coverage)),
        "groups": (compute.intervals(LinearRegression().fit(X, both), X, both, by=mixed), drawer(target=0, **coverage)),
        "quantiles": (compute.intervals(quantiles, pairs), drawer()),
        "probabilities": (shares, drawer(target=1)),
        "reliability": (shares, drawer(target=1, **coverage)),
        "sets": (sets, drawer()),
        "sets by group": (sets, drawer(**coverage)),
    }
