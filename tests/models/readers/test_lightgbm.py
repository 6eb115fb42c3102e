"""LightGBM's prediction settings, and models with nothing in them."""

import lightgbm
import numpy as np
import pytest
from boosters import LIGHT, NUMBERS, y
from numpy.testing import assert_allclose
from oracles import by_target, own_predictions

from treeviz import compute

STOP = {"pred_early_stop": True, "pred_early_stop_freq": 1, "pred_early_stop_margin": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "target", "options"),
    [
        (lightgbm.LGBMClassifier, y > 0, {}),
        (lightgbm.LGBMClassifier, np.digitize(y, [-1, 1]), {}),
        (lightgbm.LGBMRanker, y > 0, {"group": [len(y)]}),
    ],
    ids=["binary", "classes", "ranker"],
)
def test_a_model_that_stops_predicting_early_goes_through_its_own_predict(kind, target, options):
    model = kind(n_estimators=8, learning_rate=0.5, **LIGHT, **STOP).fit(NUMBERS, target, **options)
    own = own_predictions(model, NUMBERS.assign(b=3))
    assert_allclose(by_target(compute.what_if(model, NUMBERS, "b", [3])["predicted"], len(y)), own)
    with pytest.raises(ValueError, match=r"set_params\(pred_early_stop=False\)"):
        compute.contributions(model, NUMBERS)

    model.set_params(pred_early_stop=False)
    assert not np.allclose(own_predictions(model, NUMBERS.assign(b=3)), own)
    assert compute.prepare(model).ensemble is not None


def test_regression_never_stops_early():
    model = lightgbm.LGBMRegressor(n_estimators=8, **LIGHT, **STOP).fit(NUMBERS, y)
    assert_allclose(compute.contributions(model, NUMBERS).prediction, model.predict(NUMBERS))


def test_a_booster_of_no_rounds_predicts_zero():
    booster = lightgbm.Booster(LIGHT | {"objective": "regression"}, lightgbm.Dataset(NUMBERS, y))
    assert not compute.pdp(booster, NUMBERS, "b").to_frame()["average"].any()
