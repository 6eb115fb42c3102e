"""What holds for the calibrated bounds of every model in the zoo."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import by_target, own_predictions
from zoo import KINDS, shared_fit

from treeviz import compute

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", KINDS)
def test_bounds_surround_the_models_own_prediction_and_hold_their_level(name):
    model, X, y = shared_fit(KINDS[name], 0)
    result = compute.intervals(model, X, y, calibration=(X, y), level=0.8)
    frame = result.to_frame()
    if result.method != "quantile":
        assert_allclose(by_target(frame["predicted"], len(X)), own_predictions(model, X), rtol=1e-5, atol=1e-5)
    if result.method == "observed":
        assert ((frame["lower"] >= 0) & (frame["lower"] < frame["upper"]) & (frame["upper"] <= 1)).all()
    else:
        assert frame["predicted"].between(frame["lower"], frame["upper"]).all()
        assert result.coverage >= 0.8


def with_offsets(name, model, X, offset):
    if name.startswith("xgb"):
        return model.predict(X, base_margin=offset)
    is_log_link = KINDS[name].task == "positive"
    return model.predict(X) * np.exp(offset) if is_log_link else model.predict(X) + offset


@pytest.mark.parametrize(
    "name", ["xgb", "xgb-gamma", "xgb-custom", "lgb", "lgb-tweedie", "lgb-linear", "cat-poisson", "cat-statistics"]
)
@settings(max_examples=3)
@given(seed=st.integers(0, 99))
def test_any_offsets_move_the_prediction_and_the_errors(name, seed):
    model, X, y = shared_fit(KINDS[name], 0)
    offset = np.random.default_rng(seed).normal(size=len(X))
    predicted = with_offsets(name, model, X, offset)
    half_width = np.sort(np.abs(y - predicted)[:29])[26]
    result = compute.intervals(model, X[29:], offset=offset[29:], calibration=(X[:29], y[:29], offset[:29]))
    assert_allclose(result.to_frame()["upper"], predicted[29:] + half_width, rtol=1e-4, atol=1e-5)
