"""Contributions that between them fill every table, with labels of many types."""

import numpy as np
import pandas as pd
from contribution_pictures import IS_BAD, LOG_EXPOSURE, X, classifier, poisson
from sklearn.compose import make_column_transformer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute


def drawing(**options):
    return lambda result, fig: tv.plot_contributions(result, ax=fig.subplots(), **options)


def examples():
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-03-20", periods=24, tz="Europe/Berlin")
    columns = {"day": days, ("size", 1): pd.cut(rng.random(24), 3), 7: ["a", 1, None] * 8, "n": rng.random(24)}
    data = pd.DataFrame(columns, pd.MultiIndex.from_arrays([days, ["x", 2] * 12]))
    classes = [("a", 1), pd.Timestamp("2024-01-01"), "b"]
    given = compute.Contributions.from_values(rng.normal(size=(24, 4, 3)), [0, 1, 2], data, classes=classes)

    rows = X[:24].set_axis(days)
    numbers = X[["age", "debt"]]
    with_cutoff = FixedThresholdClassifier(classifier(), threshold=0.9).fit(numbers, IS_BAD)
    splines = make_column_transformer((SplineTransformer(), ["age"]))
    pipeline = make_pipeline(splines, DecisionTreeRegressor(max_depth=3, random_state=0)).fit(X, X["age"])
    grouped = compute.contributions(classifier(3), rows, sample_weight=rows["debt"], groups={"money": ["debt", 2]})
    factors = compute.contributions(poisson(), rows, offset=LOG_EXPOSURE[:24], scale="ratio", background=rows[:1])
    return {
        "beeswarm": (given, drawing(target=("a", 1))),
        "dates": (given, drawing(target="b", feature="day", hue=given.tables["data"][7].to_numpy())),
        "intervals": (given, drawing(target="b", feature=("size", 1))),
        "waterfall": (given, drawing(row=1)),
        "classes": (grouped, drawing(kind="bar")),
        "versus": (grouped.select(versus=0), drawing(row=2)),
        "factors": (factors, drawing(row=3)),
        "cutoff": (compute.contributions(with_cutoff, numbers, row=7), drawing()),
        "pipeline": (compute.contributions(pipeline, rows), drawing(row=0)),
    }
