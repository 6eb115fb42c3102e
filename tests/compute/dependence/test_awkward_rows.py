"""Missing-value markers, weights, huge numbers and outputs that y cannot be compared with."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute
from treeviz.compute._common.weighting import weighted_sample

PAIRS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
EXACT = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0, "min_child_weight": 0}
EXACT_LIGHTGBM = EXACT | {"min_child_samples": 1, "min_data_in_bin": 1, "verbose": -1}


@pytest.mark.parametrize(
    ("model", "marker"),
    [
        (xgboost.XGBRegressor(missing=-999, **EXACT), -999),
        (make_pipeline("passthrough", xgboost.XGBRegressor(missing=-0.1, **EXACT)), -0.1),
        (lightgbm.LGBMRegressor(zero_as_missing=True, **EXACT_LIGHTGBM), 0),
        (make_pipeline(SimpleImputer(missing_values=-999, add_indicator=True), DecisionTreeRegressor()), -999),
    ],
)
@pytest.mark.parametrize("method", ["pdp", "marginal"])
def test_a_number_that_the_model_reads_as_missing_is_the_missing_point(model, marker, method):
    X = pd.DataFrame({"n": [1, 2, marker]})
    model.fit(X, [0, 9, 9])
    frame = compute.pdp(model, X, "n", method=method).to_frame()
    assert_array_equal(frame.index, [1, 2, np.nan])
    assert_allclose(frame[["average", "count"]], [[0, 1], [9, 1], [9, 1]], atol=1e-5)
    assert list(compute.pdp(model, X, "n", method="ale").to_frame().index) == [1, 2]
    assert_array_equal(compute.contributions(model, X).tables["data"]["n"], [1, 2, np.nan])
    assert_array_equal(compute.effects(model, X).tables["data"]["n"], [1, 2, np.nan])
    assert X["n"].tolist() == [1, 2, marker]


@pytest.mark.parametrize("n_curves", [200, 10**9])
def test_four_weighted_rows_give_four_curves(n_curves):
    model = DecisionTreeRegressor().fit(PAIRS, [0, 1, 10, 11])
    result = compute.pdp(model, PAIRS, 0, sample_weight=[1, 1, 1, 5], n_curves=n_curves)
    assert result.curves.to_numpy().tolist() == [[0, 10], [1, 11], [0, 10], [1, 11]]
    heavy = compute.pdp(model, PAIRS, 0, sample_weight=[1, 1, 1, 50], n_curves=n_curves).to_frame()
    assert heavy[["lower", "upper"]].to_numpy().tolist() == [[1, 1], [11, 11]]


def test_a_weighted_sample_has_distinct_rows_and_stands_for_all():
    weights = np.r_[np.zeros(10), np.ones(4000), np.full(4, 1000.0)]
    rows, own_weights = weighted_sample(weights, 400, seed=0)
    assert len(np.unique(rows)) == 400
    assert rows.min() >= 10
    assert own_weights[rows >= 4010].sum() / own_weights.sum() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("method", ["pdp", "ale", "marginal"])
def test_the_largest_floats(method):
    X = pd.DataFrame({"x": np.repeat([-1.7e308, -1.6e308, 1.6e308, 1.7e308], 3)})
    y = np.repeat([0.0, 0, 6, 6], 3)
    model = lightgbm.LGBMRegressor(**EXACT_LIGHTGBM).fit(X.clip(-1, 1), y)
    frame = compute.pdp(model, X, "x", y=y, method=method).to_frame()
    assert list(frame["count"]) == [3, 3, 3, 3]
    assert_allclose(np.diff(frame["average"]), [0, 6, 0], atol=1e-6)


def test_under_a_link_the_default_grid_stops_at_a_thousand_points_that_the_trees_tell_apart():
    x = np.arange(1.0, 1501)[:, None]

    def n_points(tree, **options):
        model = TransformedTargetRegressor(tree, func=np.log, inverse_func=np.exp).fit(x, x[:, 0])
        return len(compute.pdp(model, x, 0, n_curves=0, **options).to_frame())

    assert n_points(DecisionTreeRegressor()) == 1000
    assert n_points(DecisionTreeRegressor(), scale="raw") == 1500
    assert n_points(DecisionTreeRegressor(), grid_resolution=1200) == 1200
    assert n_points(DecisionTreeRegressor(max_depth=3)) == 1500


def test_survival_times_are_not_compared_with_a_hazard_ratio():
    X = np.arange(20.0)[:, None]
    days = 400 - 10 * X[:, 0]
    model = xgboost.XGBRegressor(objective="survival:cox", n_estimators=2).fit(X, days)
    frame = compute.pdp(model, X, 0, y=days, method="marginal").to_frame()
    assert frame["observed"].isna().all()
    assert_allclose(frame["average"], model.predict(X).reshape(10, 2).mean(axis=1), rtol=1e-5)
