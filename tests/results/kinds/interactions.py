"""Interactions and effects, with awkward labels."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from treeviz import compute

DAYS = pd.date_range("2024-03-29", periods=3, tz="Europe/Berlin")
LEVELS = [DAYS, pd.interval_range(0, 2), ["p", 7], [0.5, 2.0, np.nan]]
X = pd.MultiIndex.from_product(LEVELS, names=["day", "band", "code", "size"]).to_frame(index=False)
X["band"] = X["band"].astype(pd.CategoricalDtype(LEVELS[1], ordered=True))
X.index = pd.date_range("2024-01-01", periods=len(X), tz="Asia/Tokyo")


class Formula(RegressorMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.feature_names_in_, self.n_features_in_ = X.columns.to_numpy(object), X.shape[1]
        return self

    def predict(self, X):
        late, high, is_p = (X["day"] > DAYS[0]), X["band"] == LEVELS[1][1], X["code"] == "p"
        return (9 * late + 5 * high + 3 * is_p + 2 * X["size"].fillna(1) + 3 * late * is_p).to_numpy(float)


def bars(result, fig, **options):
    tv.plot_interactions(result, ax=fig.subplots(), **options)


def panels(result, fig, **options):
    tv.plot_effects(result, fig=fig, **options)


def examples():
    cube = np.indices((3, 2, 2)).reshape(3, -1).T
    tree = DecisionTreeClassifier(random_state=0).fit(cube, np.array(["p", "q", "r"])[cube.sum(axis=1) % 4 % 3])
    table = pd.DataFrame(cube, [(k, "row") for k in range(len(cube))], [("a", 1), 7, "c"])
    formula = Formula().fit(X)
    return {
        "classes": (compute.interactions(tree, table, n_rows=10), bars),
        "shap": (compute.interactions(tree, table, method="shap", target="q"), partial(bars, kind="matrix")),
        "no pairs": (compute.interactions(DecisionTreeClassifier(max_depth=1).fit(cube, cube[:, 0]), table), bars),
        "labels": (compute.effects(formula, X, sample_weight=1 + np.arange(len(X)) % 2), panels),
        "effects of classes": (compute.effects(tree, table, top=3), partial(panels, target="q")),
        "no terms": (compute.effects(tree, table[:1]), partial(panels, target="q")),
    }
