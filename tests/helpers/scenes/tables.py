"""Real and awkward tables, each with a fitted model."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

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


class Case:
    """A table's prepared model, its held-out rows, and the arguments that the scenes need."""

    def __init__(self, name):
        model, train, (self.X, self.y), (self.number, self.other, self.text) = fitted(name)
        self.name = name
        self.model = compute.prepare(model)
        self.one_target = {}
        if self.y.dtype.kind not in "if" and self.y.nunique() > 2:
            self.one_target = {"target": sorted(set(self.y))[1]}
        self.known_rows = {"train": train}
        if name == "credit-booster":
            self.known_rows = {"calibration": (self.X[::2], self.y[::2])}


@cache
def case_of(table):
    return Case(table)


@cache
def scene(make, table):
    """The function that draws a scene in an Axes, with the scene's result computed only once."""
    return make(case_of(table))
