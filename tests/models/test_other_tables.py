"""Tables beside X, and single rows: their categories must mean what X's do."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute

X = pd.DataFrame({"a": np.arange(120.0) % 7, "g": pd.Categorical(["x", "y", "z", None] * 30)})
Y = X["a"] + 3 * X["g"].cat.codes
TEXT = X.assign(g=X["g"].astype(object).fillna("none"))
CODES = X.assign(g=X["g"].cat.codes)


def cat(**options):
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return catboost.CatBoostRegressor(iterations=4, depth=2, cat_features=("g",), **quiet, **options)


def encoded(*steps):
    columns = make_column_transformer((make_pipeline(*steps), ["g"]), remainder="passthrough")
    return make_pipeline(columns, DecisionTreeRegressor(max_depth=3))


def test_catboost_refuses_a_background_of_codes():
    model = cat(one_hot_max_size=9).fit(TEXT, Y)
    with pytest.raises(
        ValueError, match=r"in background, column 'g' holds values such as 0, but in X such as 'x'.*no codes"
    ):
        compute.contributions(model, TEXT[:1], background=CODES)
    with pytest.raises(ValueError, match="in background, column 'g' holds values such as 'x'"):
        compute.contributions(model, CODES[:1], background=TEXT)


@pytest.mark.parametrize("model", [cat(one_hot_max_size=9), cat(), VotingRegressor([("cat", cat())])])
def test_catboost_refuses_calibration_rows_of_codes(model):
    with pytest.raises(ValueError, match="in calibration=, column 'g' holds values such as 0"):
        compute.intervals(model.fit(TEXT, Y), TEXT, calibration=(CODES, Y))


def test_catboost_takes_numbers_for_the_text_that_spells_them():
    spelled = CODES.astype({"g": str})
    model = cat(one_hot_max_size=9).fit(spelled, Y)
    assert_allclose(compute.contributions(model, spelled[:1], background=CODES).base, model.predict(spelled).mean())


@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=3, categorical_features="from_dtype"),
        xgboost.XGBRegressor(n_estimators=3, enable_categorical=True),
        lightgbm.LGBMRegressor(n_estimators=3, verbose=-1),
        encoded(OneHotEncoder()),
        encoded(OrdinalEncoder()),
        encoded(SimpleImputer(strategy="constant", fill_value="none"), OneHotEncoder()),
    ],
)
def test_a_series_may_lack_its_category(model):
    expected = model.fit(X, Y).predict(X[3:4])
    assert_allclose(compute.contributions(model, X[:1], background=X.iloc[3]).base, expected, 1e-6)
    assert_allclose(compute.contributions(model, X.iloc[3]).prediction, expected, 1e-6)


def test_errors_name_the_background():
    model = HistGradientBoostingRegressor(max_iter=3, categorical_features="from_dtype").fit(X, Y)
    with pytest.raises(ValueError, match="in background, column 'g' holds 0"):
        compute.contributions(model, X, background=CODES)
    with pytest.raises(ValueError, match="in background, column 'a' does not hold numbers"):
        compute.contributions(model, X, background=X.assign(a=X["a"].astype(object).where(X.index != 1, "?")))
    with pytest.raises(ValueError, match=r"background must be one table.*without y"):
        compute.contributions(model, X, background=(X, Y))
