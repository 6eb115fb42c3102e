"""Brute-force answers from a model's own predict, and checks against them."""

import re

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn import ensemble

from treeviz import compute

COMPARISONS = {"≤": np.less_equal, ">": np.greater, "<": np.less, "≥": np.greater_equal}


def own_predictions(model, X):
    """(rows, targets) as treeviz reports them by default: a binary classifier has one target."""
    if isinstance(model, ensemble.IsolationForest):
        return model.score_samples(X)[:, None]
    if not hasattr(model, "predict_proba"):
        return np.reshape(model.predict(X), (len(X), -1)).astype(float)
    probability = model.predict_proba(X)
    if isinstance(probability, list):
        return np.hstack(probability)
    if np.ndim(model.predict(X[:2])) == 2 and np.shape(model.predict(X[:2]))[1] > 1:  # one flag per output
        return np.stack([1 - probability, probability], axis=-1).reshape(len(X), -1).astype(float)
    return (probability[:, 1:] if probability.shape[1] == 2 else probability).astype(float)


def with_value(X, feature, value):
    dtype = X[feature].dtype if feature == "c" else None
    return X.assign(**{feature: pd.Series([value] * len(X), X.index, dtype)})


def by_target(values, n_rows):
    """A frame's column as (rows, targets)."""
    return np.asarray(values, float).reshape(-1, n_rows).T


def holds(condition, feature, X):
    """Reads a condition as a person would."""
    operator, rest = re.fullmatch(r"(≤|>|<|≥|=|≠|in|not in|is) (.*)", condition.removeprefix(f"{feature} ")).groups()
    values, takes_missing = X[feature], rest.endswith(" or missing") or rest == "missing"
    rest = rest.removesuffix(" or missing")
    rest, exception, special = re.fullmatch(r"(.*?)(?: (or|but not) (\S+))?", rest).groups()
    if operator == "is":
        chosen = np.full(len(X), rest in ("present", "any value"))
    elif operator in COMPARISONS:
        chosen = COMPARISONS[operator](values, float(rest.replace("−", "-").replace(",", "")))
    else:
        chosen = values.astype(str).isin(rest.strip("{}").split(", ")) == (operator in ("=", "in"))
    if exception:
        chosen = np.where(values == float(special), exception == "or", chosen)
    return np.where(values.isna(), takes_missing, chosen)


def assert_conditions_route(nodes, X, made=()):
    """Read against the raw table, the conditions let through as many rows as the model does."""
    reaches = {-1: np.ones(len(X), bool)}
    for node, row in nodes.sort_values("depth").iterrows():
        feature = nodes["feature"].get(row.parent)
        if row.parent in reaches and feature not in made:
            reaches[node] = reaches[row.parent] & (holds(row.condition, feature, X) if row.condition else True)
            assert reaches[node].sum() == row.n, row.condition


def assert_explained(model, X, features=("a", "c"), *, made=(), predict=None):
    """A tree, the contributions and what-if, in X's own terms. `made` names the columns that steps add."""
    predict = predict or (lambda rows: own_predictions(model, rows)[:, 0])
    prepared = compute.prepare(model)
    assert_conditions_route(compute.tree_graph(prepared, X, tree=0).to_frame(), X, made)
    result = compute.contributions(prepared, X)
    assert set(made) <= set(result.to_frame()) <= {*X, *made}
    if result.scale == "response":
        assert_allclose(result.prediction, predict(X), atol=1e-5, rtol=1e-5)
    for feature in features:
        average = compute.pdp(prepared, X, feature, grid_resolution=3).to_frame()["average"]
        dtype = X[feature].dtype if X[feature].dtype.kind == "O" else None
        tables = (X.assign(**{feature: pd.Series([value] * len(X), X.index, dtype)}) for value in average.index)
        assert_allclose(average, [predict(table).mean() for table in tables], atol=1e-5, rtol=1e-5)


def conditions(model, X=None, **options):
    return compute.tree_graph(model, X, **options).to_frame()["condition"].tolist()[1:]
