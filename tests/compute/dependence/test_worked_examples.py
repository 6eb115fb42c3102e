"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute


@pytest.mark.slow
def test_centred_dependence_on_rooms(boston, boston_forest):
    X, _ = boston
    average = compute.pdp(boston_forest, X, "RM", centered=True).to_frame()["average"]
    assert len(average) == 446
    assert average.iloc[0] == 0
    stacked = pd.concat([X] * 446).assign(RM=np.repeat(np.unique(X["RM"]), len(X)))
    brute = boston_forest.predict(stacked).reshape(446, -1).mean(axis=1)
    assert_allclose(average, brute - brute[0], atol=1e-9)


def test_what_if_a_boston_house_had_more_rooms(boston, boston_forest):
    X, rooms = boston[0], [3.863, 4.8, 7]
    frame = compute.what_if(boston_forest, X, "RM", rooms, row=367)
    assert list(frame.index) == [(367, value) for value in rooms]
    assert_allclose(frame["predicted"], boston_forest.predict(X.iloc[[367] * 3].assign(RM=rooms)))


@pytest.fixture(scope="module")
def claims():
    """Rates of 2 and 8 per unit of exposure."""
    X = pd.DataFrame({"a": [0, 0, 1, 1] * 5})
    exposure = np.array([1, 3, 1, 3] * 5)
    y = exposure * np.where(X["a"], 8, 2)
    model = xgboost.XGBRegressor(objective="count:poisson", n_estimators=60, learning_rate=1)
    return model.fit(X, y, base_margin=np.log(exposure)), X, y, np.log(exposure)


def test_claim_counts_and_rates(claims):
    model, X, _, offset = claims

    def average(**options):
        return compute.pdp(model, X, "a", **options).to_frame()["average"]

    assert_allclose(average(offset=0), [2, 8], rtol=1e-3)
    assert_allclose(average(offset=offset), [4, 16], rtol=1e-3)
    assert_allclose(average(offset=offset, scale="ratio", reference=0), [1, 4], rtol=1e-3)
    assert_allclose(average(offset=offset, scale="ratio", reference=0, method="ale"), [1, 4], rtol=1e-3)


def test_actual_against_expected_is_per_unit_of_exposure(claims):
    model, X, y, offset = claims
    frame = compute.pdp(model, X, "a", y=y, offset=offset, method="marginal").to_frame()
    assert_allclose(frame[["average", "observed", "count", "weight"]], [[2, 2, 10, 10], [8, 8, 10, 10]], rtol=1e-3)
    frame = compute.pdp(model, X, "a", y=1.1 * y, offset=offset, method="marginal", scale="ratio").to_frame()
    assert_allclose(frame[["average", "observed"]], [[1, 1.1], [4, 4.4]], rtol=1e-3)


def test_marginal_means_carry_the_effect_of_a_correlated_feature():
    X = np.array([[0, 0]] * 3 + [[0, 1], [1, 0]] + [[1, 1]] * 3)
    y = X @ [10, 4]
    frame = compute.pdp(DecisionTreeRegressor().fit(X, y), X, 0, y=y, method="marginal").to_frame()
    assert_allclose(frame[["average", "observed"]], [[1, 1], [13, 13]])


def test_the_pure_interaction_of_a_product():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    result = compute.pdp(DecisionTreeRegressor().fit(X, [0, 0, 0, 10]), X, (0, 1), method="interaction")
    assert_allclose(result.to_frame()["average"], [2.5, -2.5, -2.5, 2.5])
