"""Trees that between them fill every table, with labels of many types."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, SplineTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

STEP = np.arange(48)
DAYS = pd.date_range("2024-03-20", periods=48, tz="Europe/Berlin")
NUMBERS = pd.DataFrame({"a": np.where(STEP % 7 == 0, np.nan, STEP / 4), "b": STEP % 5}, DAYS)
LABELS = pd.DataFrame(
    {
        "day": DAYS,
        "wait": pd.to_timedelta(STEP % 6, "h"),
        "band": pd.cut(STEP % 4, 2),
        "mixed": [1, "one", 2.5] * 16,
        "pair": [(1, 2), (1, 2), (3, 4), (5, 6)] * 12,
    }
).set_axis(pd.MultiIndex.from_arrays([DAYS, STEP % 3]))


class Formula(RegressorMixin, BaseEstimator):
    feature_names_in_, n_features_in_ = LABELS.columns.to_numpy(object), 5

    def fit(self, X):
        self.is_fitted_ = True
        return self

    def predict(self, X):
        steps = X["day"] > DAYS[20], X["wait"] > pd.Timedelta("2h"), X["band"] == LABELS["band"].iloc[0]
        return np.c_[*steps, X["mixed"] == "one", X["pair"].isin([(3, 4)])] @ [8.0, 6, 5, 4, 9]


def drawing(**options):
    return lambda result, figure: tv.plot_tree_graph(result, ax=figure.subplots(), **options)


def examples():
    full, grade = NUMBERS.fillna(0), np.array(["low", "mid", "top"])[STEP // 16]
    forest = RandomForestClassifier(3, max_depth=2, random_state=0).fit(NUMBERS, grade)
    booster = GradientBoostingClassifier(n_estimators=2, max_depth=2).fit(full, grade)
    two_outputs = np.c_[STEP > 20, STEP % 5 > 1]
    both = DecisionTreeClassifier(max_depth=2).fit(full.to_numpy(), two_outputs)
    small = DecisionTreeRegressor(max_depth=2, random_state=0)
    binned = make_pipeline(KBinsDiscretizer(3, strategy="uniform"), small).fit(full, STEP)
    splines = make_pipeline(SplineTransformer(), DecisionTreeRegressor(max_depth=2, random_state=0)).fit(full, STEP)
    matrix = sparse.csr_matrix(full)
    return {
        "forest": (compute.tree_graph(forest, NUMBERS, grade, row=7), drawing(splits="data")),
        "booster": (compute.tree_graph(booster, full, grade, target="mid"), drawing(splits="data")),
        "tuples": (compute.tree_graph(both, feature_names=[("a", 1), 2]), drawing(impurity=True)),
        "bins": (compute.tree_graph(binned, full), drawing(row=3)),
        "splines": (compute.tree_graph(splines), drawing()),
        "sparse": (compute.tree_graph(DecisionTreeRegressor(max_depth=2).fit(matrix, STEP), matrix), drawing(row=3)),
        "surrogate": (
            compute.tree_graph(Formula().fit(LABELS), LABELS, tree="surrogate", max_leaves=16),
            drawing(row=5),
        ),
    }
