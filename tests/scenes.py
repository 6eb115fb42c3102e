"""Every kind of plot on real and on awkward tables."""

from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import treeviz as tv
from treeviz import compute, datasets


def in_pipeline(model, X):
    text = list(X.select_dtypes(exclude="number"))
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    steps = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), text), remainder=numbers, sparse_threshold=0
    )
    return make_pipeline(steps, model)


def _synthetic(name):
    rng = np.random.default_rng(0)
    n_rows, n_columns = {"many-leaves": 8000}.get(name, 1200), {"500-features": 500}.get(name, 6)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    X["kind"] = rng.choice([f"kind {k}" for k in range(200 if name == "200-categories" else 5)], n_rows)
    y = pd.Series(X["x0"] + X["x1"] * X["x2"] + 2 * X["kind"].str.endswith("1") + rng.normal(size=n_rows) / 2, name="y")
    if name == "long-names":
        stem = "Quarterly_average_of_the_{}_reading_at_the_northern_station_no"
        X["kind"] = "A category with a very long and wordy name, number " + X["kind"]
        X, y = X.rename(columns=stem.format), y.rename("The total amount that was paid over the whole of the contract")
    if name == "12-classes":
        y = pd.qcut(y, 12, labels=[f"Grade number {k}" for k in range(12)]).astype(str)
    if name in ("tiny", "huge"):
        unit = 1e-9 if name == "tiny" else 1e9
        X, y = X.assign(x0=(X["x0"] + 5) * unit, x1=X["x1"] * unit), (y + 10) * unit
    return X, y * 0 + 7 if name == "no-split" else y


TABLES = (
    *("ames", "credit", "credit-booster", "penguins", "long-names", "12-classes"),
    *("500-features", "200-categories", "tiny", "huge", "no-split", "many-leaves"),
)


@cache
def fitted(name):
    """The model, its training rows, held-out rows, and a numeric, another numeric and a text feature."""
    real = {
        "ames": ("Gr_Liv_Area", "Year_Built", "Neighborhood"),
        "credit": ("Income", "Seniority", "Home"),
        "penguins": ("bill_length_mm", "flipper_length_mm", "island"),
    }
    table = name.removesuffix("-booster")
    X, y = getattr(datasets, f"load_{table}")() if table in real else _synthetic(name)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    if name == "credit-booster":
        model = HistGradientBoostingClassifier(max_iter=30, categorical_features=["Home", "Marital", "Records", "Job"])
    elif name == "tiny":  # scikit-learn's trees take so small a target for a constant
        from sklearn.compose import TransformedTargetRegressor

        forest = in_pipeline(RandomForestRegressor(20, min_samples_leaf=3, random_state=0), X)
        model = TransformedTargetRegressor(forest, transformer=StandardScaler())
    else:
        kind = RandomForestRegressor if y.dtype.kind in "if" else RandomForestClassifier
        leaf = 1 if name == "many-leaves" else 3
        model = in_pipeline(kind(20, min_samples_leaf=leaf, max_features=0.4, random_state=0), X)
    features = real.get(table, (X.columns[0], X.columns[1], X.columns[-1]))
    return model.fit(X_train, y_train), (X_train, y_train), (X_test, y_test), features


@cache
def scenes(name):
    """For each kind of plot, a function that draws it in an Axes."""
    model, train, (X, y), (number, other, text) = fitted(name)
    model = compute.prepare(model)
    one = {"target": sorted(set(y))[1]} if y.dtype.kind not in "if" and y.nunique() > 2 else {}
    known = {"calibration": (X[::2], y[::2])} if name == "credit-booster" else {"train": train}
    tree, reasons = compute.tree_graph(model, X, y), compute.contributions(model, X)
    curve, bounds = compute.pdp(model, X, number, y=y), compute.intervals(model, X, y, **known, **one)
    plots = {
        "tree": partial(tv.plot_tree_graph, tree),
        "tree-path": partial(tv.plot_tree_graph, tree, row=3, impurity=name != "credit-booster"),
        "tree-horizontal": partial(tv.plot_tree_graph, tree, orientation="horizontal"),
        "tree-data": partial(tv.plot_tree_graph, tree, splits="data"),
        "importances": partial(tv.plot_importances, compute.importances(model)),
        "importances-both": partial(tv.plot_importances, compute.importances(model, X, y)),
        "pdp": partial(tv.plot_pdp, compute.pdp(model, X, number)),
        "pdp-observed": partial(tv.plot_pdp, curve, smooth=True),
        "pdp-individual": partial(tv.plot_pdp, compute.pdp(model, X, other, centered=True, n_curves=30), kind="both"),
        "pdp-ale": partial(tv.plot_pdp, compute.pdp(model, X, number, method="ale")),
        "pdp-categories": partial(tv.plot_pdp, compute.pdp(model, X, text, y=y)),
        "pdp-two-way": partial(tv.plot_pdp, compute.pdp(model, X, (number, other), **one)),
        "pdp-two-way-categories": partial(tv.plot_pdp, compute.pdp(model, X, (text, number), **one)),
        "waterfall": partial(tv.plot_contributions, reasons, row=3),
        "bar-row": partial(tv.plot_contributions, reasons, row=3, kind="bar"),
        "bar": partial(tv.plot_contributions, reasons, kind="bar"),
        "beeswarm": partial(tv.plot_contributions, reasons, **one),
        "dependence": partial(tv.plot_contributions, reasons, feature=number, **one),
        "dependence-categories": partial(tv.plot_contributions, reasons, feature=text, **one),
        "intervals": partial(tv.plot_intervals, bounds),
        "intervals-few": partial(tv.plot_intervals, compute.intervals(model, X[:40], y[:40], **known, **one)),
        "coverage": partial(tv.plot_intervals, bounds, kind="coverage"),
    }
    return plots
