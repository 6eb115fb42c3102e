"""A model's own quantiles as bounds, against its own predict."""

import math
from functools import cache

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from exposures import claims
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute

(X, Y, _), (HELD, HELD_Y, HELD_OFFSET), (NEW, NEW_Y, NEW_OFFSET) = claims(0), claims(1, 99), claims(2, 60)
COLUMNS = ["lower", "predicted", "upper"]


@cache
def fitted(name):
    if name == "xgboost":
        return xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.5, 0.9], n_estimators=9).fit(
            X, Y
        )
    if name == "catboost":
        loss = "MultiQuantile:alpha=0.1,0.45,0.7,0.9"
        return catboost.CatBoostRegressor(9, 0.5, 3, loss_function=loss, verbose=0, allow_writing_files=False).fit(X, Y)
    return (
        lightgbm.LGBMRegressor(objective="quantile", alpha=0.1, n_estimators=9, verbose=-1).fit(X, Y),
        QuantileRegressor(quantile=0.5, alpha=0).fit(X, Y),
        HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=9).fit(X, Y),
    )


def own_quantiles(model, rows, **options):
    if isinstance(model, tuple):
        return np.column_stack([each.predict(rows) for each in model])
    return model.predict(rows, **options)


def conformalised(new, held, y, level):
    new, held = np.sort(new, axis=1), np.sort(held, axis=1)
    scores = np.sort(np.maximum(held[:, 0] - y, y - held[:, -1]))
    widening = scores[math.ceil(round((len(y) + 1) * level, 9)) - 1]
    lower, upper = np.minimum(new[:, 0] - widening, new[:, 1]), np.maximum(new[:, -1] + widening, new[:, 1])
    return np.c_[lower.clip(0), new[:, 1], upper.clip(0)]  # y is a count


@pytest.mark.slow
@pytest.mark.parametrize("name", ["xgboost", "catboost", "tuple"])
def test_plain_quantiles_are_the_models_own(name):
    model = fitted(name)
    result = compute.intervals(model, NEW, NEW_Y)
    expected = np.sort(own_quantiles(model, NEW), axis=1)[:, [0, 1, -1]]
    assert (result.method, result.level) == ("quantile", 0.8)
    assert_allclose(result.to_frame()[COLUMNS], expected, atol=1e-5)
    assert result.to_frame().index.equals(NEW.index)
    assert_allclose(result.to_frame()["true"], NEW_Y)


@pytest.mark.parametrize("name", ["xgboost", "catboost", "tuple"])
@pytest.mark.parametrize("level", [0.3, 0.95])
def test_conformalised_quantiles_equal_their_definition(name, level):
    model = fitted(name)
    result = compute.intervals(model, NEW, calibration=(HELD, HELD_Y), level=level)
    expected = conformalised(own_quantiles(model, NEW), own_quantiles(model, HELD), HELD_Y, level)
    assert (result.method, result.level) == ("quantile", level)
    assert_allclose(result.to_frame()[COLUMNS], expected, atol=1e-5)


def test_quantiles_with_offsets():
    model = fitted("xgboost")
    new, held = (np.tile(each[:, None], 3) for each in (NEW_OFFSET, HELD_OFFSET))
    result = compute.intervals(model, NEW, offset=new, calibration=(HELD, HELD_Y, held), level=0.9)
    quantiles = own_quantiles(model, NEW, base_margin=new), own_quantiles(model, HELD, base_margin=held)
    assert_allclose(result.to_frame()[COLUMNS], conformalised(*quantiles, HELD_Y, 0.9), atol=1e-5)


def test_crossed_intercepts_are_sorted_and_counted():
    settings = {"objective": "reg:quantileerror", "quantile_alpha": [0.05, 0.5, 0.95], "learning_rate": 0}
    model = xgboost.XGBRegressor(n_estimators=1, **settings).fit(X, Y)
    if tuple(map(int, xgboost.__version__.split(".")[:2])) < (3, 1):
        pytest.skip("an intercept per output needs XGBoost 3.1")
    model = model.set_params(base_score=[5.0, 6.0, 3.0]).fit(X, Y)
    result = compute.intervals(model, NEW[:2])
    assert_allclose(result.to_frame()[COLUMNS], [[3, 5, 6]] * 2)
    assert repr(result) == "<Intervals: 5%–95% quantiles, 2 rows, 2 with crossed quantiles>"


@pytest.mark.slow
@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=8))
def test_any_three_models_are_sorted_row_by_row(rows):
    values, table = np.array(rows, float), np.arange(len(rows))[:, None]
    result = compute.intervals(tuple(DecisionTreeRegressor().fit(table, each) for each in values.T), table)
    assert_allclose(result.to_frame()[COLUMNS], np.sort(values, axis=1))
    assert sum(note.values["count"] for note in result.notes) == sum(list(row) != sorted(row) for row in rows)
    assert result.level is None


def test_target_chooses_the_prediction_and_other_methods_take_each_quantile():
    model, held = fitted("catboost"), (HELD, HELD_Y)
    expected = np.sort(model.predict(NEW), axis=1)[:, [0, 2, 3]]
    assert_allclose(compute.intervals(model, NEW, target=2).to_frame()[COLUMNS], expected)
    frame = compute.intervals(model, NEW, NEW_Y, calibration=held, method="split").to_frame()
    assert list(frame.index.unique("target")) == [0, 1, 2, 3]


def test_a_level_that_plain_quantiles_cannot_give_is_refused():
    model = fitted("tuple")
    with pytest.raises(ValueError, match=r"level=0.9 cannot be met, as the quantiles span 0.8; pass .*calibration="):
        compute.intervals(model, NEW, level=0.9)
    with pytest.raises(ValueError, match="do not store their quantiles"):
        compute.intervals((DecisionTreeRegressor().fit(X, Y),) * 3, NEW, level=0.9)
    assert compute.intervals(model, NEW, level=0.8).level == 0.8
    assert compute.intervals(model, NEW, calibration=(HELD, HELD_Y)).level == 0.8


def test_a_level_can_choose_inner_quantiles():
    settings = {"objective": "reg:quantileerror", "quantile_alpha": [0.05, 0.25, 0.5, 0.75, 0.95]}
    model = xgboost.XGBRegressor(n_estimators=3, **settings).fit(X, Y)
    result = compute.intervals(model, NEW, level=0.5)
    assert_allclose(result.to_frame()[COLUMNS], np.sort(model.predict(NEW), axis=1)[:, 1:4], atol=1e-5)
    assert "25%–75% quantiles" in repr(result)


@pytest.mark.parametrize(
    ("choose", "method", "message"),
    [
        (lambda low, middle, high: (low, high), None, "three quantile models"),
        (lambda low, middle, high: (low, high, middle), None, "0.1, 0.9, 0.5, but must rise"),
        (lambda low, middle, high: (low, middle, high), "split", "a tuple of models is for method='quantile'"),
        (lambda low, middle, high: low, "quantile", "needs several quantiles"),
        (lambda low, middle, high: (low, LogisticRegression().fit(X, Y > 2), high), None, "the middle one"),
        (lambda low, middle, high: (low, middle, fitted("xgboost")), None, "the high one"),
    ],
)
def test_the_error_names_the_cause_and_the_fix(choose, method, message):
    with pytest.raises(ValueError, match=message):
        compute.intervals(choose(*fitted("tuple")), NEW, method=method)
