"""Offsets, the support of y, and outputs that are not on its scale."""

import lightgbm
import numpy as np
import pytest
from exposures import LIBRARIES, claims, poisson_booster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import TweedieRegressor
from sklearn.tree import DecisionTreeRegressor
from zoo_objectives import TASK_OF, fitted, is_installed

from treeviz import compute
from treeviz._models.objectives import Family

COLUMNS = ["lower", "predicted", "upper"]


@pytest.mark.slow
@pytest.mark.parametrize("library", LIBRARIES)
@given(seed=st.integers(1, 3), n_rows=st.sampled_from([9, 19, 49]))
def test_each_table_has_its_own_offsets_and_no_count_is_negative(library, seed, n_rows):
    model, predict = poisson_booster(library)
    (held, y, held_offset), (X, _, offset) = claims(seed, n_rows), claims(9, 20)
    half_width = np.sort(np.abs(y - predict(held, held_offset)))[(n_rows + 1) * 9 // 10 - 1]
    predicted = predict(X, offset)
    expected = np.c_[np.maximum(predicted - half_width, 0), predicted, predicted + half_width]
    found = compute.intervals(model, X, offset=offset, calibration=(held, y, held_offset))
    assert_allclose(found.to_frame()[COLUMNS], expected, atol=1e-4)


@pytest.mark.slow
def test_offsets_by_name_and_as_a_number():
    model, predict = poisson_booster("xgboost")
    (held, y, held_offset), (X, true, offset) = claims(1, 400), claims(2, 1000)
    by_value = compute.intervals(model, X, true, offset=offset, calibration=(held, y, held_offset))
    named = held.assign(n=y, log=held_offset)
    by_name = compute.intervals(model, X.assign(n=true, log=offset), "n", offset="log", calibration=(named, "n"))
    assert by_name.to_frame().equals(by_value.to_frame())
    assert (by_name.method, by_name.to_frame()["lower"].min()) == ("adaptive", 0)
    assert by_name.coverage == pytest.approx(0.9, abs=0.04)
    rates = compute.intervals(model, X, offset=0, calibration=(held[:50], (y / np.exp(held_offset))[:50]))
    assert_allclose(rates.to_frame()["predicted"], predict(X, np.zeros(len(X))), rtol=1e-5)
    with pytest.raises(ValueError, match=r"pass calibration=\(X, y, offset\)"):
        compute.intervals(model, X, offset=offset, calibration=(held, y))


@pytest.mark.slow
def test_offsets_shift_the_spread_of_a_forest():
    X, y, offset = claims(0)
    model = lightgbm.LGBMRegressor(boosting_type="rf", n_estimators=5, subsample=0.5, subsample_freq=1, verbose=-1).fit(
        X, y
    )
    plain, shifted = (
        compute.intervals(model, X, method="trees", offset=each).to_frame()[COLUMNS] for each in (None, offset)
    )
    assert_allclose(shifted, plain + offset[:, None])


def test_offsets_reach_a_classifiers_bounds():
    (X, y, offset), (held, held_y, held_offset) = claims(0), claims(1)
    model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(X, y > 2, init_score=offset)
    margins = (model.predict(held, raw_score=True) + held_offset)[:, None]
    known = {"offset": held_offset, "calibration": (held, held_y > 2, held_offset)}
    found = compute.intervals(model, held, method="venn-abers", **known).to_frame()
    assert_allclose(found["predicted"], 1 / (1 + np.exp(-margins[:, 0])))
    assert found.sort_values("predicted")[["lower", "upper"]].diff().min().min() >= 0


LIMITS = {"positive": (0, np.inf), "time": (0, np.inf), "fraction": (0, 1)}
UNBOUNDED = ("reg:squaredlogerror", "MAPE", "RMSPE")


@pytest.mark.slow
@pytest.mark.parametrize("family", Family)
def test_every_objective_gets_bounds_within_its_support_or_a_refusal(family):
    for name in (name for own, name in TASK_OF if own is family and is_installed(name)):
        model, X, y = fitted(family, name)
        task = TASK_OF[family, name]
        if task in ("censored", "bounds", "grades") or name == "cross_entropy_lambda":
            with pytest.raises(ValueError, match="is not on the scale of y"):
                compute.intervals(model, X, calibration=(X, y))
            continue
        X, y = X[:19], y[:19]  # too few to be known for training rows
        frame = compute.intervals(model, X, y, calibration=(X, y), level=0.95).to_frame()
        assert (frame["lower"] <= frame["upper"]).all(), name
        assert frame["covered"].isna().all() or frame["covered"].all(), name
        if task in LIMITS and name not in UNBOUNDED:
            assert frame[["lower", "upper"]].stack().between(*LIMITS[task]).all(), name


def test_the_cause_is_named_before_calibration_is_suggested():
    with pytest.raises(ValueError, match=r"\(hazard ratio\) is not on the scale of y"):
        compute.intervals(*fitted(Family.XGBOOST, "survival:cox"))


def test_a_variance_gets_no_interval_but_its_mean_does():
    model, X, y = fitted(Family.CATBOOST, "RMSEWithUncertainty")
    X, y = X[:19], y[:19]
    assert_allclose(compute.intervals(model, X, calibration=(X, y)).to_frame()["predicted"], model.predict(X)[:, 0])
    with pytest.raises(ValueError, match=r"\(variance\) is not on the scale of y"):
        compute.intervals(model, X, calibration=(X, y), target=1)


@pytest.mark.parametrize(("func", "inverse", "lowest"), [(np.log, np.exp, 0), (np.log1p, np.expm1, -1)])
def test_a_log_target_has_a_lowest_value(func, inverse, lowest):
    model = TransformedTargetRegressor(DecisionTreeRegressor(), func=func, inverse_func=inverse)
    model.fit([[0], [1]], [1, 100])
    frame = compute.intervals(model, [[0], [1]], calibration=([[1]] * 8 + [[0]], [110] * 8 + [lowest / 2])).to_frame()
    assert_allclose(frame[COLUMNS], [[lowest, 1, 11], [90, 100, 110]])


def test_a_y_outside_the_usual_support_is_not_cut_off():
    model = TweedieRegressor(power=0, alpha=0).fit([[0], [1]], [1, 3])
    frame = compute.intervals(model, [[0]], calibration=([[0]] * 9, [-4] * 9)).to_frame()
    assert_allclose(frame[COLUMNS], [[-4, 1, 6]], atol=1e-3)


def test_no_bound_on_counts_is_negative_even_where_the_prediction_is():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 3))
    y = rng.poisson(np.exp(X[:, 0] - 1))
    model = lightgbm.LGBMRegressor(n_estimators=40, verbose=-1).fit(X[:300], y[:300])
    frame = compute.intervals(model, X[600:], calibration=(X[300:600], y[300:600])).to_frame()
    assert frame["predicted"].min() < 0
    assert frame["lower"].min() == 0
    with_a_refund = np.r_[-1, y[301:600]]
    assert compute.intervals(model, X[600:], calibration=(X[300:600], with_a_refund)).to_frame()["lower"].min() < 0
