"""Brute-force answers from a model's own predict, and checks against them."""

import re

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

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


def own_margins(model, X):
    """(rows, targets) on the scale on which the trees add up, laid out as `own_predictions` is."""
    margins = np.reshape(_library_margins(model, X), (len(X), -1)).astype(float)
    if own_predictions(model, X).shape[1] == 2 * margins.shape[1]:  # one flag per output
        return np.stack([-margins, margins], axis=-1).reshape(len(X), -1)
    return margins


def _library_margins(model, X):
    if isinstance(model, Pipeline):
        return _library_margins(model[-1], model[:-1].transform(X))
    if isinstance(model, TransformedTargetRegressor):
        return model.regressor_.predict(X)
    if isinstance(model, xgboost.XGBModel):
        return model.predict(X, output_margin=True)
    if isinstance(model, catboost.CatBoost):
        return model.predict(X, prediction_type="RawFormulaVal")
    if isinstance(model, lightgbm.LGBMModel):
        total = model.predict(X, raw_score=True)
        if model.boosting_type == "rf":  # its raw score is the trees' sum, but it predicts from their mean
            return total / model.n_iter_
        return total
    if isinstance(model, ensemble.HistGradientBoostingRegressor):  # it has no public margin, and its one link is log
        return np.log(model.predict(X))
    if isinstance(model, ensemble.IsolationForest):  # the score is -2 ** -(path length / usual length), Liu et al. 2008
        n_rows = model.max_samples_
        usual_length = 2 * (np.log(n_rows - 1) + np.euler_gamma) - 2 * (n_rows - 1) / n_rows
        return -np.log2(-model.score_samples(X)) * usual_length
    return model.decision_function(X)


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
