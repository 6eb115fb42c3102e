"""SHAP against a background, on each scale, against Shapley values of the model's own predict."""

import json
import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import own_margins, own_predictions
from scipy import sparse
from shapley_games import values_by_pair
from sklearn.compose import TransformedTargetRegressor
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, shared_fit

from treeviz import compute
from treeviz.compute._contributions import methods

PAIRS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
# Their trees split on mixes of the user's columns, which then get the credit.
MIXING = {"pca", "polynomial", "knn-imputer"}
SUMS = sorted(name for name, kind in KINDS.items() if kind.is_sum and name not in MIXING)


def values_of(result, X):
    return result.to_frame()[X.columns].to_numpy().reshape(-1, *X.shape)


@pytest.mark.parametrize(
    ("background", "values", "base"), [([0], [5, 5], 0), ([2], [0, 10], 0), ([0, 1, 2, 3], [3.75, 3.75], 2.5)]
)
def test_a_product_of_two_flags(background, values, base):
    model = DecisionTreeRegressor().fit(PAIRS, [0, 0, 0, 10])
    result = compute.contributions(model, PAIRS, row=3, background=PAIRS.iloc[background])
    assert (result.method, result.scale) == ("shap", "response")
    assert_allclose(result.to_frame(), [values])
    assert_allclose([result.base, result.prediction], [[base], [10]])


def check_against_own_predict(name, seed):
    model, X, _ = shared_fit(KINDS[name], seed)
    rows, background = X[:5], X[5:12]
    result = compute.contributions(model, rows, background=background)
    own = own_margins if result.scale == "raw" else own_predictions
    tolerance = 10 * KINDS[name].tolerance
    expected = values_by_pair(lambda table: own(model, table), rows, background).mean(axis=2)
    assert_allclose(values_of(result, rows), expected, atol=tolerance, rtol=tolerance)
    assert_allclose(result.base, own(model, background).mean(axis=0).repeat(5), atol=tolerance, rtol=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["forest-outputs", "histogram", "xgb-classes", "xgb-vector-leaves", "lgb", "cat-flags", "one-hot", "splines"],
)
def test_the_values_are_those_of_the_models_own_predict(name):
    if not KINDS[name].is_sum:
        pytest.skip("this version of its library does not store what contributions need")
    check_against_own_predict(name, 0)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.sampled_from(SUMS))
def test_any_model_of_the_zoo(name):
    check_against_own_predict(name, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["xgb-binary", "xgb-flags", "lgb-tweedie", "lgb-ova", "gradient-exponential", "isolation", "log-target"]
)
def test_each_pair_is_rescaled_to_the_prediction(name):
    model, X, _ = shared_fit(KINDS[name], 0)
    rows, background = X[:5], X[5:12]
    result = compute.contributions(model, rows, background=background, scale="response")
    assert result.scale == "response"
    assert_allclose(result.prediction, own_predictions(model, rows).T.ravel(), rtol=1e-5)
    assert_allclose(result.base, own_predictions(model, background).mean(axis=0).repeat(5), rtol=1e-5)

    def differences(own):
        return own(model, rows).T[:, :, None] - own(model, background).T[:, None]

    run, rise = differences(own_margins), differences(own_predictions)
    by_pair = values_by_pair(lambda table: own_margins(model, table), rows, background)
    assert np.abs(by_pair[run == 0]).max(initial=0) < 1e-6  # so the slope at ties plays no part here
    factors = rise / np.where(run == 0, 1, run)
    assert_allclose(values_of(result, rows), (by_pair * factors[..., None]).mean(axis=2), atol=1e-4)


def logit_booster(weight_of_b):
    """Its margin is 4a + weight × b."""
    model = xgboost.XGBRegressor(n_estimators=2, max_depth=1, learning_rate=1, reg_lambda=0, base_score=0)
    saved = model.fit(PAIRS, 4 * PAIRS["a"] + weight_of_b * PAIRS["b"]).get_booster().save_raw("json")
    content = json.loads(saved)
    content["learner"]["objective"]["name"] = "binary:logistic"
    content["learner"]["learner_model_param"]["base_score"] = "0.5"
    return xgboost.Booster(model_file=bytearray(json.dumps(content), "utf-8"))


@pytest.mark.parametrize("weight_of_b", [-4, -4 + 5e-7, -4 + 1e-5])
def test_where_margins_tie_or_nearly_do_the_factor_is_the_slope(weight_of_b):
    result = compute.contributions(logit_booster(weight_of_b), PAIRS, row=3, background=PAIRS[:1], scale="response")
    assert_allclose(result.to_frame(), [[1, -1]], atol=1e-5)
    assert_allclose(result.base, 0.5)


@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
def test_the_slope_of_a_transformed_target_on_any_scale(size):
    model = TransformedTargetRegressor(
        DecisionTreeRegressor(), func=lambda y: size * np.sqrt(y), inverse_func=lambda z: (z / size) ** 2
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(PAIRS, (3.0 + PAIRS["a"] - PAIRS["b"]) ** 2)
    if size < 1:  # a tree does not split on so little, so its leaves are set
        model.regressor_ = DecisionTreeRegressor().fit(PAIRS, 3.0 + PAIRS["a"] - PAIRS["b"])
        model.regressor_.tree_.value[:] *= size
    result = compute.contributions(model, PAIRS, row=3, background=PAIRS[:1], scale="response")
    assert_allclose(result.to_frame(), [[6, -6]], rtol=1e-7)


def test_a_step_between_two_close_margins_is_not_lost():
    model = TransformedTargetRegressor(
        DecisionTreeRegressor(), func=np.positive, inverse_func=np.floor, check_inverse=False
    )
    model.fit(PAIRS, [0, 1, 2, 3])
    leaves = model.regressor_.apply(PAIRS)
    model.regressor_.tree_.value[leaves, 0, 0] = [1 - 1e-9, 1, 1, 1]
    result = compute.contributions(model, PAIRS, background=PAIRS, scale="response")
    assert_allclose(result.prediction, [0, 1, 1, 1], atol=1e-6)


def test_the_other_class_gets_the_opposite_values():
    model, X, _ = shared_fit(KINDS["xgb-binary"], 0)
    first, second = (compute.contributions(model, X, background=X, scale="response", target=k) for k in model.classes_)
    assert_array_equal(first.to_frame(), -second.to_frame())
    assert_allclose(first.prediction, model.predict_proba(X)[:, 0], atol=1e-6)


@pytest.mark.parametrize("scale", [None, "response"])
def test_neither_the_cutting_of_the_work_nor_the_workers_change_the_values(scale, monkeypatch):
    model, X, _ = shared_fit(KINDS["xgb-flags"], 0)
    X = pd.concat([X] * 4)
    options = {"background": X[10:], "scale": scale, "offset": np.random.default_rng(0).normal(size=(len(X), 2))}
    whole = compute.contributions(model, X, **options).to_frame()
    monkeypatch.setattr(methods, "_MAX_PAIR_STEPS", 1)
    alone, shared = (compute.contributions(model, X, n_jobs=n_jobs, **options).to_frame() for n_jobs in (1, 3))
    assert_array_equal(alone, shared)
    assert_allclose(alone, whole, atol=1e-12)


def test_a_background_is_matched_to_x_as_x_is_to_the_model():
    model, X, _ = shared_fit(KINDS["xgb"], 0)
    expected = compute.contributions(model, X, background=X[20:]).to_frame()
    shuffled = X[20:].iloc[::-1, ::-1]
    reordered = shuffled.assign(c=shuffled["c"].cat.reorder_categories(X["c"].cat.categories[::-1]))
    for background in (shuffled, reordered):
        assert_allclose(compute.contributions(model, X, background=background).to_frame(), expected, atol=1e-12)
    with_offsets = X.assign(shift=0.5)
    result = compute.contributions(model, with_offsets, background=with_offsets[20:], offset="shift")
    assert_allclose(result.to_frame(), expected, atol=1e-12)


def test_a_sparse_background_and_one_of_a_single_row():
    model = DecisionTreeRegressor().fit(PAIRS.to_numpy(), [0, 0, 0, 10])
    result = compute.contributions(model, sparse.csr_array(PAIRS), background=sparse.csr_array(PAIRS), row=3)
    assert_allclose(result.to_frame(), [[3.75, 3.75]])
    assert "background_row" not in compute.contributions(model, PAIRS.to_numpy(), background=[[1, 0]]).tables
    named = PAIRS.set_axis(list("pqrs"))
    result = compute.contributions(model.fit(PAIRS, [0, 0, 0, 10]), named, background=named.loc["r"], row=3)
    assert_allclose(result.to_frame(), [[0, 10]])
    assert result.tables["background_row"]["label"].item() == "r"
    assert compute.contributions(model, PAIRS, background=PAIRS[2:3]).tables["background_row"]["label"].item() == 2
    assert repr(result) == "<Contributions: shap against 1 background row, 1 row × 2 features, on the response scale>"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("forest", lambda X: {"background": X[:0]}, "background.*no rows"),
        ("forest", lambda X: {"background": X.drop(columns="b")}, "background.*'b'"),
        ("forest", lambda X: {"background": X, "method": "path"}, "takes no background"),
        ("forest", lambda X: {"background": X, "row": 0, "max_memory": 100}, "the background.*a sample"),
        ("forest", lambda X: {"background": X, "max_memory": 100}, "fewer rows of X"),
        ("forest", lambda X: {"background": 100}, "background"),
        ("one-hot-rare", lambda X: {"background": X.assign(c="new")}, "new"),
        ("xgb-binary", lambda X: {"scale": "response"}, "pass background=X"),
        ("xgb-classes", lambda X: {"scale": "response"}, "pass background=X"),
        ("cat-statistics", lambda X: {"background": X}, "Leave background= out"),
        ("logistic", lambda X: {"background": X}, "cannot be given for this LogisticRegression"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(name, options, message):
    model, X, _ = shared_fit(KINDS[name], 0)
    with pytest.raises((TypeError, ValueError), match=message):
        compute.contributions(model, X, **options(X))


@pytest.mark.slow
def test_processes_give_the_same_values_as_threads():
    model, X, _ = shared_fit(KINDS["log-target"], 0)
    expected = compute.contributions(model, X, background=X, scale="response")
    with joblib.parallel_config(backend="loky", n_jobs=2):
        result = compute.contributions(model, X, background=X, scale="response")
    assert_array_equal(pickle.loads(pickle.dumps(result)).to_frame(), expected.to_frame())
