"""Pipelines and wrappers answer in the user's own columns, labels and units."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from oracles import assert_explained, conditions, with_value
from sklearn import preprocessing as prep
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, VotingRegressor
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor
from zoo import ACCENTED, TAKES_POLARS, encoded, forest, make_table

from treeviz import compute

X, y = make_table(0, text=object)


def one_hot():
    return prep.OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def test_one_hot_columns_fold_into_one_contribution():
    table = pd.DataFrame({"c": ["a", "b", "c"]})
    model = make_pipeline(prep.OneHotEncoder(), DecisionTreeRegressor()).fit(table, [0, 9, 0])
    result = compute.contributions(model, table, row=1)
    assert (result.base.tolist(), result.to_frame().to_dict("list")) == ([3], {"c": [6]})
    assert conditions(model) == ["c ≠ b", "c = b"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "selection",
    [["c"], [1], [-3], slice("c", "c"), slice(1, 2), X.columns == "c", X.columns[1:2], make_column_selector("c")],
    ids=lambda selection: type(selection).__name__,
)
def test_every_kind_of_column_selection(selection):
    columns = make_column_transformer((one_hot(), selection), (prep.StandardScaler(), []), remainder="passthrough")
    assert_explained(make_pipeline(columns, "passthrough", forest(0)).fit(X, y), X, ["c"])


def nested(model):
    first = make_column_transformer((SimpleImputer(strategy="most_frequent"), ["c"]), remainder=prep.RobustScaler())
    second = make_column_transformer((one_hot(), [0]), remainder=make_pipeline(SimpleImputer(), prep.MinMaxScaler()))
    return make_pipeline(make_pipeline(first, second), make_pipeline(prep.StandardScaler(), model))


@pytest.mark.slow
@pytest.mark.parametrize("output", ["default", "pandas", *["polars"] * TAKES_POLARS])
def test_nested_pipelines_with_every_output(output):
    assert_explained(nested(forest(0)).set_output(transform=output).fit(X, y), X)


@pytest.mark.slow
def test_pandas_output_set_globally():
    with sklearn.config_context(transform_output="pandas"):
        inner = encoded(forest(0), one_hot(), prep.PowerTransformer())
        model = TransformedTargetRegressor(inner, transformer=prep.QuantileTransformer(n_quantiles=9)).fit(X, y)
        assert_explained(model, X)


@pytest.mark.slow
def test_searches_and_frozen_estimators_are_unwrapped():
    frozen = pytest.importorskip("sklearn.frozen").FrozenEstimator
    search = RandomizedSearchCV(forest(0), {"max_depth": [2, 3]}, n_iter=2, cv=2)
    columns = encoded(None)[0].fit(X)
    assert_explained(frozen(make_pipeline(frozen(columns), search).fit(X, y)), X)


def test_a_search_fitted_again_after_prepare_is_refused():
    search = GridSearchCV(encoded(forest(0)), {}, cv=2).fit(X, y)
    prepared = compute.prepare(search)
    search.fit(X, -y)
    with pytest.raises(ValueError, match="prepare it again"):
        compute.contributions(prepared, X)


def test_a_log_target_adds_up_on_the_log_scale():
    model = TransformedTargetRegressor(encoded(forest(0)), func=np.log1p, inverse_func=np.expm1).fit(X, y + 10)
    result = compute.contributions(model, X)
    assert result.scale == "raw"
    assert_allclose(np.expm1(result.prediction), model.predict(X))


def as_categories(rows):
    return rows.astype({name: pd.CategoricalDtype(["w", "y", "z", ACCENTED]) for name in rows if name.endswith("c")})


@pytest.mark.slow
@pytest.mark.parametrize("prefixed", [False, True])
@pytest.mark.parametrize(
    "booster",
    [
        XGBRegressor(n_estimators=2, max_depth=3, enable_categorical=True),
        LGBMRegressor(n_estimators=2, min_child_samples=5, min_data_per_group=2, verbose=-1),
        HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=5, categorical_features="from_dtype"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_cast_to_category_before_a_booster(booster, prefixed):
    scaled = make_column_transformer((prep.StandardScaler(), ["a", "d"]), remainder="passthrough")
    first = scaled.set_output(transform="pandas") if prefixed else "passthrough"
    model = make_pipeline(first, prep.FunctionTransformer(as_categories), booster).fit(X, y)
    assert_explained(model, X)
    assert set(compute.tree_graph(model).to_frame()["feature"].dropna()) <= set(X)


def test_a_fill_before_catboost():
    booster = CatBoostRegressor(
        iterations=2, cat_features=["c"], one_hot_max_size=9, verbose=0, allow_writing_files=False
    )
    assert_explained(
        make_pipeline(prep.FunctionTransformer(lambda rows: rows.fillna({"c": "?"})), booster).fit(X, y), X
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [
        lambda rows: rows.fillna({"a": -9, "c": "unknown"}),
        lambda rows: rows.assign(b=np.log1p(rows["b"]), d=rows["d"].clip(-1, 1)),
        lambda rows: rows.assign(c=rows["c"].str.upper().replace({"W": "Y"}).astype(object)),
        lambda rows: rows.assign(c=rows["c"].map({"w": 1, "y": 2, ACCENTED: 3})),
        lambda rows: rows[["d", "c", "b", "a"]],
        lambda rows: rows.assign(c=rows["c"].isin(["w", "z"])),
    ],
    ids=["fill", "numbers", "labels", "codes", "order", "flag"],
)
def test_a_function_that_rewrites_columns_is_read_through(function):
    assert_explained(make_pipeline(prep.FunctionTransformer(function), encoded(forest(0))).fit(X, y), X)


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [
        lambda rows: pd.get_dummies(as_categories(rows)),
        lambda rows: rows.drop(columns="c").rename(columns=str.upper),
        lambda rows: rows[["d", "a"]].to_numpy(),
    ],
    ids=["dummies", "renamed", "array"],
)
def test_columns_are_recognised_under_other_names(function):
    assert_explained(make_pipeline(prep.FunctionTransformer(function), forest(0)).fit(X, y), X)


def test_a_column_made_from_dates_is_marked():
    table = pd.DataFrame({"sold": pd.date_range("2020-01-01", periods=60)})
    month = prep.FunctionTransformer(lambda rows: rows.assign(sold=rows["sold"].dt.month))
    model = make_pipeline(month, DecisionTreeRegressor()).fit(table, table["sold"].dt.month)
    assert conditions(model, table) == ["sold ≤ 2020-01-31", "sold > 2020-01-31"]
    years = pd.DataFrame({"sold": pd.date_range("2020-01-01", periods=60, freq="10D")})  # months are not in date order
    assert conditions(model, years) == ["sold (transformed) ≤ 1.5", "sold (transformed) > 1.5"]
    assert compute.contributions(model, table, row=0).to_frame()["sold"].item() == pytest.approx(-29 / 60)


@pytest.mark.parametrize("function", [lambda rows: rows - rows.mean(), lambda rows: rows.fillna(rows.mean())])
def test_a_step_that_reads_the_other_rows_is_refused(function):
    model = make_pipeline(prep.FunctionTransformer(function), forest(0)).fit(X[["a", "d"]], y)
    with pytest.raises(
        ValueError, match="FunctionTransformer transforms a row differently depending on the other rows"
    ):
        compute.pdp(model, X, "a")


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [int, "Int64", str])
def test_numbers_cast_to_text_before_an_encoder(dtype):
    table = X.astype({"b": dtype})
    text = make_pipeline(prep.FunctionTransformer(lambda rows: rows.astype(str)), one_hot())
    model = make_pipeline(make_column_transformer((text, ["b"])), forest(0)).fit(table, y)
    assert_explained(model, table, ["b"])


class Engineer(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.assign(product=X["a"] * X["d"], b=X["b"] + X["d"], d=X["d"] * 100)


def test_engineered_columns_have_their_own_names():
    columns = make_column_transformer((one_hot(), ["c"]), remainder=prep.StandardScaler())
    model = make_pipeline(Engineer(), columns, DecisionTreeRegressor(random_state=0)).fit(X, y)
    features = set(compute.tree_graph(model, X).to_frame()["feature"].dropna())
    assert features == {"a", "c", "d", "product", "b (transformed)"}
    assert list(compute.contributions(model, X).to_frame()) == ["a", "c", "b", "d", "product"]
    average = compute.pdp(model, X, "d", grid=[1]).to_frame()["average"]
    assert_allclose(average, model.predict(X.assign(d=1)).mean())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "names"),
    [
        (PCA(2), ["pca0", "pca1"]),
        (prep.PolynomialFeatures(interaction_only=True, include_bias=False), ["b", "d", "b d"]),
        (prep.Normalizer(), ["b", "d"]),
        (prep.FunctionTransformer(lambda rows: rows.prod(axis=1).to_frame("*".join(rows))), ["b*d"]),
    ],
)
def test_mixed_columns_are_named_without_prefixes(step, names):
    columns = make_column_transformer((prep.StandardScaler(), ["b", "d"])).set_output(transform="pandas")
    model = make_pipeline(columns, step, forest(0)).fit(X, y)
    assert list(compute.contributions(model, X).to_frame()) == ["a", "c", *names]
    assert "__" not in str(conditions(model, X) + conditions(model))
    assert set(compute.importances(model, X, y, method="permutation").to_frame().index) == set(X)


REVIEWS = pd.DataFrame({"review": ["good price", "bad price", "good", "bad"], "price": [1, 1, 1, 1]})


def test_a_vectorized_column_keeps_its_credit():
    columns = make_column_transformer((CountVectorizer(stop_words=["bad"]), "review"), remainder="passthrough")
    model = make_pipeline(columns, DecisionTreeRegressor()).fit(REVIEWS, [4, 0, 4, 0])
    assert conditions(model, REVIEWS) == ["review: good ≤ 0.5", "review: good > 0.5"]
    assert compute.contributions(model, REVIEWS, row=0).to_frame().to_dict("list") == {"review": [2], "price": [0]}


@pytest.mark.parametrize("texts", [list(REVIEWS["review"]), REVIEWS["review"].rename("text")])
def test_a_pipeline_that_takes_texts_credits_the_words(texts):
    model = make_pipeline(TfidfVectorizer(stop_words=["bad"]), DecisionTreeRegressor()).fit(texts, [4, 0, 4, 0])
    credit = compute.contributions(model, texts, row=0).to_frame().iloc[0]
    assert credit.to_dict() == {"text: good": 2, "text: price": 0}
    assert compute.importances(model).to_frame()["impurity"].to_dict() == {"text: good": 1, "text: price": 0}


class Doubled(Pipeline):
    def predict(self, X):
        return 2 * super().predict(X)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        VotingRegressor([("ridge", encoded(Ridge())), ("forest", encoded(forest(0)))]),
        CalibratedClassifierCV(encoded(forest(0, RandomForestClassifier)), cv=2),
        encoded(SVC()),
        Doubled(encoded(forest(0)).steps),
    ],
    ids=lambda model: type(model).__name__,
)
def test_other_estimators_go_through_their_own_predict(model):
    digits = [{"w": "01", "y": "02", "z": "03", ACCENTED: "04"}.get(label) for label in X["c"]]  # gaps become None
    table = X.assign(c=pd.Series(digits, dtype=object))
    model.fit(table, (y > 0).astype(int))
    predict = (lambda rows: model.predict_proba(rows)[:, 1]) if hasattr(model, "predict_proba") else model.predict
    assert_allclose(compute.what_if(model, table, "d", [0])["predicted"], predict(table.assign(d=0)))
    average = compute.pdp(model, table, "c").to_frame()["average"]
    assert_allclose(average.iloc[0], predict(with_value(table, "c", "01")).mean())
    with pytest.raises(ValueError, match="Permutation importance"):
        compute.contributions(model, table)
