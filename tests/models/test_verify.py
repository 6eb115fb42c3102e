"""The check of the trees that were read against the model's own predict."""

import lightgbm
import numpy as np
import pytest
import xgboost
from boosters import BOOSTERS, LIGHT, NUMBERS, y
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from zoo import KINDS

from treeviz import compute


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (xgboost.XGBRegressor(n_estimators=3000, max_depth=1, learning_rate=0.001), 1e6 + 30 * y),
        (xgboost.XGBRegressor(n_estimators=200, objective="reg:gamma"), 1e9 * np.exp(y)),
        (xgboost.XGBRegressor(n_estimators=30, booster="dart", rate_drop=0.3), 1e6 + y),
        (xgboost.XGBClassifier(n_estimators=500, max_depth=2, base_score=0.99999), y > -2),
        (xgboost.XGBClassifier(n_estimators=500, max_depth=2, learning_rate=0.02), (y > 0) + 1 * (y > 1)),
        (lightgbm.LGBMRegressor(n_estimators=1000, **LIGHT), 1e12 * y),
    ],
    ids=["offset", "gamma", "dart", "rare-class", "classes", "lightgbm"],
)
@pytest.mark.slow
def test_rounding_in_a_long_sum_is_no_mismatch(model, target):
    model.fit(NUMBERS, target)
    rows = NUMBERS.assign(d=0.0)
    own = model.predict_proba(rows)[:, 1] if hasattr(model, "predict_proba") else model.predict(rows)
    ours = compute.what_if(model, NUMBERS, "d", [0.0], target=1 if hasattr(model, "predict_proba") else None)
    assert_allclose(ours["predicted"], own, rtol=1e-4, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("offset", [0, 1e5])
@pytest.mark.parametrize("name", [*BOOSTERS, "forest"])
def test_a_model_fitted_again_after_prepare_is_refused(name, offset):
    model = RandomForestRegressor(3) if name == "forest" else BOOSTERS[name](None)
    prepared = compute.prepare(model.fit(NUMBERS, offset + y))
    model.fit(NUMBERS, offset + y[::-1])
    with pytest.raises(ValueError, match=r"do not reproduce its own predictions.*prepare it again"):
        compute.contributions(prepared, NUMBERS)


@pytest.mark.parametrize("name", ["forest", "xgb", "lgb", "cat", "xgb-binary", "lgb-labels", "cat-binary"])
def test_a_subclass_that_predicts_otherwise_is_used_through_its_predict(name):
    model, rows, _ = KINDS[name].fit(0)
    base, method = type(model), "predict_proba" if hasattr(model, "predict_proba") else "predict"
    model.__class__ = type("Damped", (base,), {method: lambda self, X: 0.99 * getattr(base, method)(self, X)})
    with pytest.raises(ValueError, match="this Damped do not reproduce its own predictions"):
        compute.contributions(model, rows)
    own = getattr(model, method)(rows.assign(d=0.0))
    ours = compute.what_if(model, rows, "d", [0.0], target=None if own.ndim == 1 else model.classes_[1])
    assert_allclose(ours["predicted"], own if own.ndim == 1 else own[:, 1], rtol=1e-6)
