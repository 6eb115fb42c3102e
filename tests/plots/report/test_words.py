"""What the report says, as strings."""

import re

import numpy as np
import pytest
from legibility import faults, texts
from matplotlib.figure import Figure
from scenes import fitted
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS

import treeviz as tv
from treeviz import datasets

TITLES = ["What matters", "How the top features act", "tree", "Why this prediction", "How sure it is"]


def sections(figure):
    titles = " ".join(ax.get_title("left") for ax in figure.axes).replace("\n", " ")
    return [title for title in TITLES if title in titles]


@pytest.mark.slow
@pytest.mark.parametrize("table", ["ames", "credit"])
@pytest.mark.parametrize("library", ["pipeline", "histogram", "xgboost", "lightgbm", "catboost"])
def test_the_report_speaks_in_the_users_terms(table, library):
    X, y = getattr(datasets, f"load_{table}")()
    text, is_class = list(X.select_dtypes(exclude="number")), table == "credit"
    if library == "pipeline":
        model = fitted(table)[0]
    elif library == "catboost":
        X = X.fillna(dict.fromkeys(text, "unknown"))
        model = (
            KINDS["cat-binary" if is_class else "cat"]
            .make(0)
            .set_params(cat_features=text, one_hot_max_size=2, iterations=20)
            .fit(X[:2000], y[:2000])
        )
    else:
        name = {
            "histogram": ("histogram", "histogram-binary"),
            "xgboost": ("xgb", "xgb-binary"),
            "lightgbm": ("lgb", "lgb-labels"),
        }[library][is_class]
        y = (y == "good").astype(int) if library == "xgboost" and is_class else y
        model = KINDS[name].make(0).fit(X.astype(dict.fromkeys(text, "category"))[:2000], y[:2000])
    figure = tv.plot_report(
        model, X[2500:], y[2500:], calibration=None if library == "pipeline" else (X[2000:2500], y[2000:2500])
    )
    assert sections(figure) == [title for title in TITLES if (title, library) != ("tree", "catboost")]
    assert not re.search(r"__|\bx\d|≤ 0\.5\b|nan|inf\b", " ".join(texts(figure)))
    assert faults(figure) == []


def test_the_report_leaves_out_what_cannot_be_given():
    X = np.random.default_rng(0).random((50, 2))
    assert sections(tv.plot_report(LinearRegression().fit(X, X[:, 0]), X, X[:, 0])) == TITLES[:2]
    small = tv.plot_report(DecisionTreeRegressor().fit(X, X[:, 0]), X, fig=Figure(figsize=(4, 3)))
    assert "No room for" in " ".join(texts(small))
