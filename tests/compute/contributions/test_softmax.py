"""Under a softmax: the log-odds between two classes, and probabilities against a background."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from oracles import own_margins
from scipy.integrate import quad_vec
from scipy.special import expit, softmax
from shapley_games import values_by_pair
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier
from zoo import KINDS, make_table, shared_fit

from treeviz import compute
from treeviz.compute._contributions.response_scale import _mean_softmax_gradients


def fitted(name):
    if name != "adaboost":  # whose softmax scales the margins
        return shared_fit(KINDS[name], 0)[:2]
    X, signal = make_table(0, gaps=False)
    X = X.select_dtypes("number")
    return AdaBoostClassifier(n_estimators=8, random_state=0).fit(X, np.digitize(signal, [-0.5, 0.5])), X


@pytest.mark.parametrize("name", ["xgb-classes", "lgb-labels", "adaboost"])
@pytest.mark.parametrize("how", ["shap", "path", "background"])
def test_versus_explains_the_models_own_log_odds(name, how):
    model, X = fitted(name)
    options = {"background": X[:7]} if how == "background" else {"method": how}
    first, rival, last = model.classes_
    probabilities = model.predict_proba(X)
    odds = probabilities[:, [0, 2]] / probabilities[:, [1]]
    result = compute.contributions(model, X, versus=rival, **options)
    assert list(result.to_frame().index.unique("target")) == [first, last]
    assert_allclose(result.prediction, np.log(odds).T.ravel(), atol=1e-5)
    factors = compute.contributions(model, X, target=last, versus=rival, scale="ratio", **options)
    assert_allclose(factors.base * factors.to_frame().prod(axis=1), odds[:, 1], rtol=1e-5)
    assert_allclose(np.log(factors.to_frame()), result.to_frame().loc[last], atol=1e-12)


@pytest.mark.parametrize("name", ["xgb-classes", "adaboost"])
def test_probabilities_add_up_over_the_features_and_cancel_over_the_classes(name):
    model, X = fitted(name)
    result = compute.contributions(model, X[:5], background=X[5:], scale="response")
    assert result.scale == "response"
    assert_allclose(result.prediction, model.predict_proba(X[:5]).T.ravel(), atol=1e-6)
    assert_allclose(result.base, model.predict_proba(X[5:]).mean(axis=0).repeat(5), atol=1e-6)
    assert_allclose(result.to_frame().to_numpy().reshape(3, -1).sum(axis=0), 0, atol=1e-9)
    one = compute.contributions(model, X[:5], background=X[5:], scale="response", target=model.classes_[1])
    assert_allclose(one.to_frame(), result.to_frame().loc[model.classes_[1]], atol=1e-12)


def test_each_margins_values_are_weighted_by_the_mean_gradient():
    model, X = fitted("lgb-labels")
    rows, background = X[:3], X[3:7]
    offset = np.random.default_rng(0).normal(size=(3, 3))
    start, end = own_margins(model, background) + offset[:, None], (own_margins(model, rows) + offset)[:, None]

    def gradient(position):
        p = softmax(start + position * (end - start), axis=-1)
        return p[..., None] * (np.eye(3) - p[..., None, :])

    by_pair = values_by_pair(lambda table: own_margins(model, table), rows, background)
    expected = np.einsum("rbkc,crbf->krf", quad_vec(gradient, 0, 1)[0], by_pair) / len(background)
    result = compute.contributions(model, rows, background=background, scale="response", offset=offset)
    assert_allclose(result.to_frame(), expected.reshape(9, -1), atol=1e-7)
    assert_allclose(result.prediction, softmax(end[:, 0], axis=1).T.ravel(), atol=1e-7)


def test_the_top_feature_is_nearly_always_that_of_the_probabilitys_shapley_values():
    model, X = fitted("lgb-labels")
    rows, background = X[:20], X[20:]
    exact = values_by_pair(model.predict_proba, rows, background).mean(axis=2).reshape(-1, X.shape[1])
    ours = compute.contributions(model, rows, background=background, scale="response").to_frame().to_numpy()
    assert np.mean(np.abs(ours).argmax(axis=1) == np.abs(exact).argmax(axis=1)) >= 0.9


@settings(max_examples=40, derandomize=True)
@given(arrays(float, (2, 4, 1, 1), elements=st.floats(-1, 1)), st.sampled_from([1e-9, 1, 30, 1e4]))
def test_the_gradients_add_up_however_far_apart_the_margins_are(ends, size):
    start, end = size * ends
    gradients = _mean_softmax_gradients(start, end, wanted=[0, 3])
    rise = softmax(end, axis=0) - softmax(start, axis=0)
    assert_allclose((gradients * (end - start)).sum(axis=1), rise[[0, 3]], atol=1e-9)


def test_two_classes_get_the_secant_of_the_sigmoid():
    start, end = np.array([[0, -7.0], [0, 12.0]])[..., None, None]
    assert _mean_softmax_gradients(start, end, wanted=[1])[0, 1].item() == pytest.approx((expit(12) - expit(-7)) / 19)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"versus": 7}, "versus=7 is not another class; pass one of 0, 1, 2"),
        ({"versus": 1, "target": 1}, "versus=1 is not another class; pass one of 0, 2"),
        ({"versus": 1, "scale": "response"}, "leave out either"),
        ({"scale": "ratio"}, "pass versus="),
    ],
)
def test_the_error_names_the_cause_and_the_fix(options, message):
    with pytest.raises(ValueError, match=message):
        compute.contributions(*fitted("xgb-classes"), **options)


def test_another_mix_of_margins_has_no_response_scale():
    inner, X, y = shared_fit(KINDS["xgb-classes"], 0)
    model = CalibratedClassifierCV(inner, ensemble=False, cv=2).fit(X, y)
    with pytest.raises(ValueError, match=r"mixes its margins.*leave scale out"):
        compute.contributions(model, X, background=X, scale="response")
    assert compute.contributions(model, X, background=X).scale == "raw"
