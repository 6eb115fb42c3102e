"""XGBoost's older files, its missing values, and models with nothing in them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from oracles import assert_explained, by_target
from zoo import XGBOOST

from treeviz import compute
from treeviz._models.readers.xgboost_trees import read_ubjson

DATA = Path(__file__).parents[2] / "data"
OLD_X = pd.DataFrame({"size": pd.Categorical([1, 2, 3, 4] * 2), "colour": pd.Categorical(["red"] * 4 + ["blue"] * 4)})
EXACT = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0, "enable_categorical": True}


def old_model(name="values"):
    return xgboost.Booster(model_file=DATA / f"xgboost_2_1_{name}.json")


def test_a_file_from_version_2_1_takes_its_labels_from_the_dtype():
    booster = old_model()
    assert_allclose(compute.contributions(booster, OLD_X).prediction, [1000, 1100, 1010, 1050, 0, 100, 10, 50])
    sizes = compute.pdp(booster, OLD_X[4:], "size").to_frame()["average"]
    assert sizes.to_dict() == pytest.approx({1: 0, 2: 100, 3: 10, 4: 50})
    assert compute.pdp(booster, OLD_X[:4], "colour").to_frame()["average"]["red"] == pytest.approx(1040)
    assert_allclose(compute.what_if(booster, OLD_X[[False, True] * 4], "size", [3])["predicted"], [1010, 1010, 10, 10])
    assert_explained(booster, OLD_X, ["size", "colour"], predict=booster.inplace_predict)


def test_a_classifier_from_version_2_1_has_one_intercept_for_all_classes():
    booster = old_model("classes")
    margins = compute.contributions(booster, OLD_X).prediction
    assert_allclose(by_target(margins, len(OLD_X)), booster.inplace_predict(OLD_X, predict_type="margin"), atol=1e-6)


def test_a_file_without_labels_refuses_columns_whose_codes_cannot_be_right():
    with pytest.raises(ValueError, match=r"stores no labels for column 'colour'.*the category dtype"):
        compute.contributions(old_model(), OLD_X.astype({"colour": object}))
    one_size = OLD_X.assign(size=pd.Categorical([4] * 8))
    with pytest.raises(ValueError, match="'size' has 1 categories, but the model was fitted on at least"):
        compute.contributions(old_model(), one_size)


@pytest.mark.skipif(XGBOOST < (3, 1), reason="older versions store no labels to compare with")
@pytest.mark.parametrize("missing", [0, 1])
def test_a_missing_code_is_refused_where_the_categories_are_numbered_otherwise(missing):
    table = pd.DataFrame({"c": pd.Categorical(list("pqr") * 5)})
    model = xgboost.XGBRegressor(missing=missing, **EXACT).fit(table, [0, 10, 100] * 5)
    assert_explained(model, table, ["c"])
    assert_allclose(compute.contributions(model, table.astype(object)).prediction, model.predict(table), atol=1e-5)
    fewer = pd.DataFrame({"c": pd.Categorical(["q", "r"])})
    with pytest.raises(ValueError, match=f"has missing={missing}, .* column 'c' does not number its categories"):
        compute.contributions(model, fewer)


@pytest.mark.parametrize("labels", [[b"x", b"y"], ["ab", "éé"]])
def test_labels_may_be_bytes_or_end_in_accents(labels):
    table = pd.DataFrame({"c": pd.Categorical(labels * 5)})
    try:
        model = xgboost.XGBRegressor(**EXACT).fit(table, [0, 100] * 5)
    except TypeError:
        pytest.skip("this version of XGBoost cannot be fitted on bytes")
    assert_allclose(compute.contributions(model, table[:2]).prediction, [0, 100])


def test_a_missing_value_is_compared_in_float32():
    model = xgboost.XGBRegressor(missing=-999.9, **EXACT).fit([[1], [2], [-999.9]], [0, 9, 9])
    values = np.array([1, -999.9, np.float32(-999.9), np.nan])
    assert compute.prepare(model).adapter.is_read_as_missing(values, 0).tolist() == [False, True, True, True]


def test_an_empty_booster_is_not_fitted():
    with pytest.raises(ValueError, match=r"^this Booster is not fitted; make one"):
        compute.prepare(xgboost.Booster())


def test_a_booster_of_no_rounds_predicts_its_intercept():
    rows = np.array([[0.0], [1.0]])
    booster = xgboost.train({"base_score": 3}, xgboost.DMatrix(rows, [0, 1]), 0)
    assert compute.pdp(booster, rows, 0).to_frame()["average"].tolist() == [3, 3]


def test_soft_labels_are_the_truth_of_a_logistic_booster():
    rows, y = np.array([[0.0], [1.0]]), pd.DataFrame([0.25, 1.0])
    booster = xgboost.train({"objective": "binary:logistic"}, xgboost.DMatrix(rows, y), 1)
    assert compute.prepare(booster).outputs.truth(y).tolist() == [[0.75, 0.25], [0, 1]]


def test_ubjson_of_every_kind_of_value():
    one, two, four = (b"L" + length.to_bytes(8, "big") for length in (1, 2, 4))
    numbers = b"[$l#" + two + np.array([1, 256], ">i4").tobytes()
    mixed = b"[#" + four + b"TZS" + two + b"hid" + np.array(1, ">f4").tobytes()
    document = read_ubjson(b"{" + one + b"a" + numbers + one + b"b" + mixed + b"}")
    assert document["a"].tolist() == [1, 256]
    assert document["b"] == [True, None, "hi", 1.0]
