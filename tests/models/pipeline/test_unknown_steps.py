"""Steps that tell neither their outputs nor their width, and tables too small to show what a step does."""

import category_encoders
import numpy as np
import pandas as pd
import pytest
from oracles import conditions
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute


class Stateless(TransformerMixin, BaseEstimator):
    def __init__(self, function):
        self.function = function

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return self.function(X)


@pytest.mark.parametrize("vectorizer", [CountVectorizer, TfidfVectorizer])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_column_flattened_for_a_vectorizer(vectorizer, is_nested):
    X = pd.DataFrame({"review": ["good", "bad"] * 4})
    steps = make_pipeline(SimpleImputer(strategy="constant"), FunctionTransformer(np.ravel), vectorizer())
    steps = make_column_transformer((steps, ["review"])) if is_nested else steps
    model = make_pipeline(steps, DecisionTreeRegressor()).fit(X, [0, 10] * 4)
    assert compute.pdp(model, X, "review").to_frame()["average"].to_dict() == {"bad": 10, "good": 0}
    assert compute.contributions(model, X, row=1).to_frame().to_dict("list") == {"review": [5]}


def test_two_steps_of_unknown_width_keep_their_sources():
    X = pd.DataFrame({"a": [0.0, 1] * 4, "b": [0.0, 0, 1, 1] * 2})
    widen, double = Stateless(lambda X: np.c_[X, X["a"] * X["b"]]), Stateless(lambda X: 2 * X)
    model = make_pipeline(widen, double, DecisionTreeRegressor()).fit(X, 10 * X["a"])
    assert compute.pdp(model, X, "a").to_frame()["average"].tolist() == [0, 10]


def dummies(X):
    return pd.get_dummies(X).reindex(columns=["n", "Records_maybe", "Records_no", "Records_yes"], fill_value=False)


ENCODERS = {
    "one-hot-named": lambda: category_encoders.OneHotEncoder(use_cat_names=True),
    "one-hot": category_encoders.OneHotEncoder,
    "ordinal": category_encoders.OrdinalEncoder,
    "binary": category_encoders.BinaryEncoder,
    "catboost": category_encoders.CatBoostEncoder,
    "own-dummies": lambda: FunctionTransformer(dummies),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ENCODERS)
def test_one_row_alone_is_explained_as_it_is_within_the_table(name):
    X = pd.DataFrame({"Records": ["no", "yes", "maybe"] * 4, "n": np.arange(12.0)})
    model = make_pipeline(ENCODERS[name](), DecisionTreeRegressor(max_depth=2, random_state=0))
    model.fit(X, np.array([0, 10, 3] * 4))
    alone, within = compute.contributions(model, X.iloc[[1]]), compute.contributions(model, X, row=1)
    assert_frame_equal(alone.to_frame(), within.to_frame())
    assert list(alone.to_frame()) == ["Records", "n"]
    if name != "own-dummies":
        on_records = [[text for text in conditions(model, rows) if "Records" in text] for rows in (X.iloc[[1]], X)]
        assert on_records[0] == on_records[1]
