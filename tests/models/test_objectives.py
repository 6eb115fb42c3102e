"""The table of objectives, against what models fitted with them really predict."""

import copy
import re

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from boosters import LIGHT, QUIET
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import by_target, own_predictions
from scipy.special import expit, softmax
from sklearn import ensemble, linear_model
from zoo import squared_error_objective
from zoo_objectives import ALPHA, TARGETS, TASK_OF, X, fitted, is_installed

from treeviz import compute
from treeviz._models.links import LinkKind
from treeviz._models.objectives import OBJECTIVES, Family, find_objective
from treeviz._models.outputs import Loss, LossKind
from treeviz.results.measure import Quantity

BOOSTERS = (Family.XGBOOST, Family.LIGHTGBM, Family.CATBOOST)
ROWS = [(family, objective) for family, objectives in OBJECTIVES.items() for objective in objectives]
EVERY_NAME = [(family, name) for family, name in TASK_OF if is_installed(name)]
FIRST_NAMES = [(family, row.names.split()[0]) for family, row in ROWS if is_installed(row.names.split()[0])]


def predicted_by_library(model, name, rows):
    """(rows, targets), as the library's manual says to get the prediction."""
    if isinstance(model, xgboost.Booster):
        return model.inplace_predict(rows)[:, None]
    if name == "binary:logitraw":
        return expit(model.predict(rows, output_margin=True))[:, None]
    if name == "LogLinQuantile":
        return model.predict(rows, prediction_type="Exponent")[:, None]
    return own_predictions(model, rows)


def shown(model, rows, **options):
    """Our predictions for the rows as they are."""
    adapter = compute.prepare(model).adapter
    columns = [target.column for target in adapter.outputs.choose(None)]
    return adapter.predict(rows, **options)[:, columns]


def test_every_objective_in_the_table_has_a_model():
    listed = {(family, name) for family, objective in ROWS for name in objective.names.split()}
    assert listed - set(TASK_OF) == {(Family.CATBOOST, "QueryCrossEntropy")}  # it is fitted only on a GPU
    assert set(TASK_OF) <= listed


def test_the_table_lists_every_objective_that_xgboost_offers():
    with pytest.raises(xgboost.core.XGBoostError) as error:
        xgboost.train({"objective": "none"}, xgboost.DMatrix(X, TARGETS["value"]), 1)
    offered = set(re.findall(r"Objective candidate: (\S+)", str(error.value)))
    assert len(offered) >= 20
    assert offered <= {name for family, name in TASK_OF if family is Family.XGBOOST}


@pytest.mark.slow
@pytest.mark.parametrize(("family", "name"), EVERY_NAME)
def test_a_model_outputs_what_its_row_says(family, name):
    model, rows, y = fitted(family, name)
    own = predicted_by_library(model, name, rows.assign(b=3))
    prepared = compute.prepare(model)
    assert_allclose(by_target(compute.what_if(prepared, rows, "b", [3])["predicted"], len(rows)), own, 1e-5, 1e-5)

    target = prepared.outputs.choose(None)[0]
    assert target.quantity is find_objective(family, name).meaning.quantity
    powers = {"poisson": 1, "gamma": 2, "tweedie": 1.3}
    assert target.variance_power == next((power for word, power in powers.items() if word in name.lower()), None)
    first = predicted_by_library(model, name, rows)[:, 0]
    assert target.support[0] <= first.min() <= first.max() <= target.support[1]
    if target.quantity is Quantity.VALUE and target.is_mean:
        assert first.mean() == pytest.approx(y.reshape(len(y), -1)[:, 0].mean(), abs=0.1)
    if target.quantity in (Quantity.QUANTILE, Quantity.EXPECTILE):
        assert target.alpha == target.loss.parameter == pytest.approx(ALPHA)
        assert np.mean(y <= first) > 0.6
    if target.loss.kind is LossKind.COX:  # a higher hazard is a shorter time
        assert np.corrcoef(first, np.abs(y))[0, 1] < -0.3
    if target.loss.kind is LossKind.AFT:
        assert target.loss == Loss(LossKind.AFT, 0.5, "logistic")
        times = np.exp(first) if target.quantity is Quantity.LOG_TIME else first
        assert np.median(times) == pytest.approx(np.median(TARGETS["time"]), rel=0.3)


def predicted_with_offset(model, rows, offset):
    """The margins, by the library's own way of adding an offset."""
    if isinstance(model, xgboost.Booster):
        return model.inplace_predict(rows, predict_type="margin", base_margin=offset)
    if isinstance(model, xgboost.XGBModel):
        return model.predict(rows, output_margin=True, base_margin=offset)
    if isinstance(model, lightgbm.LGBMModel):
        return model.predict(rows, raw_score=True).reshape(offset.shape) + offset
    return catboost.CatBoost.predict(model, catboost.Pool(rows, baseline=offset))


@pytest.mark.slow
@pytest.mark.parametrize(("family", "name"), [case for case in FIRST_NAMES if case[0] in BOOSTERS])
@settings(max_examples=2)
@given(seed=st.integers(0, 10_000))
def test_an_offset_moves_the_margins_as_in_the_library(family, name, seed):
    model, rows, _ = fitted(family, name)
    adapter = compute.prepare(model).adapter
    offset = np.random.default_rng(seed).normal(size=(len(rows), adapter.outputs.n_margins))
    own = predicted_with_offset(model, rows, offset).reshape(offset.shape)
    margins = compute.contributions(model, rows, method="path")
    total = by_target(margins.base + margins.to_frame().sum(axis=1), len(rows))
    assert_allclose(total + adapter.margin_shift(offset), own, atol=1e-5)
    expected = adapter.outputs.to_response(own)
    assert_allclose(adapter.predict(rows, offset), expected, 1e-5, 1e-5)
    assert_allclose(adapter.predict_unchanged(model, rows, offset), expected, 1e-5, 1e-5)


@pytest.mark.slow
def test_a_lightgbm_forest_adds_the_offset_to_its_mean():
    model = lightgbm.LGBMRegressor(boosting_type="rf", n_estimators=4, subsample=0.7, subsample_freq=1, **LIGHT)
    model.fit(X, TARGETS["value"])
    assert_allclose(shown(model, X, offset=np.ones((len(X), 1)))[:, 0], model.predict(X) + 1)


@pytest.mark.parametrize(("family", "name"), FIRST_NAMES)
def test_a_links_kind_is_exact(family, name):
    link = compute.prepare(fitted(family, name)[0]).outputs.link
    margins = np.array([[-2.0, 0.5], [-1.0, 1.0], [3.0, 4.0]])
    exact = {LinkKind.IDENTITY: margins, LinkKind.LOG: np.exp(margins), LinkKind.LOGIT: expit(margins)}
    exact[LinkKind.SOFTMAX] = softmax(margins, axis=1)
    for kind, expected in exact.items():
        assert np.allclose(link(margins), expected) == (link.kind is kind)
    if link.is_elementwise:
        assert_allclose(link(margins)[:, 0], link(margins - np.array([0, 5]))[:, 0])
        assert_allclose(link(margins)[:, 1], link(margins + np.array([5, 0]))[:, 1])
        assert (np.diff(link(margins), axis=0) >= 0).all()


LIGHTGBM_ALIASES = {
    "regression": "regression_l2 l2 mean_squared_error mse l2_root root_mean_squared_error rmse",
    "regression_l1": "l1 mean_absolute_error mae",
    "mape": "mean_absolute_percentage_error",
    "cross_entropy": "xentropy",
    "cross_entropy_lambda": "xentlambda",
    "multiclass": "softmax",
    "multiclassova": "multiclass_ova ova ovr",
    "rank_xendcg": "xendcg xe_ndcg xe_ndcg_mart xendcg_mart",
}


@pytest.mark.parametrize("name", LIGHTGBM_ALIASES)
def test_lightgbms_aliases_mean_the_same(name):
    model, rows, y = fitted(Family.LIGHTGBM, name)
    expected = compute.prepare(model).outputs
    for alias in LIGHTGBM_ALIASES[name].split():
        parameters = LIGHT | {"objective": alias, "num_class": expected.n_margins}
        booster = lightgbm.train(parameters, lightgbm.Dataset(rows, y, group=[len(y)]), 1)
        outputs = compute.prepare(booster).outputs
        assert (outputs.meanings, outputs.link.kind) == (expected.meanings, expected.link.kind)


def test_quantiles_of_every_library_share_one_y():
    y = pd.DataFrame({"price": TARGETS["value"]})
    extreme = xgboost.XGBRegressor(n_estimators=2, objective="reg:quantileerror", quantile_alpha=np.array([ALPHA, 0.9]))
    for model in extreme.fit(X, y), fitted(Family.CATBOOST, "MultiQuantile")[0]:
        outputs = compute.prepare(model).outputs.named_after(y)
        targets = [(each.key, each.alpha, each.output_name) for each in outputs.targets]
        assert targets == [(0, ALPHA, "price"), (1, 0.9, "price")]
        assert_allclose(outputs.truth(y), np.c_[y, y])
        with pytest.raises(ValueError, match="pass one of 0, 1"):
            outputs.choose("price")


def test_histogram_boosting_names_its_quantile_and_a_normal_tweedie_may_be_negative():
    model = ensemble.HistGradientBoostingRegressor(loss="quantile", quantile=0.1, max_iter=1).fit(X, TARGETS["value"])
    assert compute.prepare(model).outputs.targets[0].loss == Loss(LossKind.PINBALL, 0.1)
    normal = linear_model.TweedieRegressor(power=0).fit(X, TARGETS["value"])
    assert compute.prepare(normal).outputs.targets[0].support == (-np.inf, np.inf)


def test_survival_times_may_be_bounds():
    outputs = compute.prepare(fitted(Family.CATBOOST, "SurvivalAft")[0]).outputs
    bounds = pd.DataFrame([[1, 2], [3, -1], [4, np.inf]])
    assert outputs.named_after(bounds).time_bounds(bounds).tolist() == [[1, 2], [3, np.inf], [4, np.inf]]
    assert outputs.time_bounds(pd.DataFrame([5])).tolist() == [[5, 5]]
    with pytest.raises(ValueError, match="must hold positive survival times"):
        outputs.time_bounds(pd.DataFrame([[2, 1]]))
    with pytest.raises(ValueError, match="pass one column of observed times"):
        outputs.truth(bounds)


class CatBoostSquaredError:
    def calc_ders_range(self, margins, truth, weights):
        return [(truth[row] - margins[row], -1.0) for row in range(len(truth))]


def custom_models():
    y = TARGETS["value"]
    yield xgboost.XGBRegressor(n_estimators=2, objective=squared_error_objective).fit(X, y), True
    light = lightgbm.LGBMRegressor(n_estimators=2, objective=squared_error_objective, **LIGHT).fit(X, y)
    yield light, True
    yield light.booster_, False
    cat = catboost.CatBoostRegressor(2, loss_function=CatBoostSquaredError(), eval_metric="RMSE", **QUIET)
    yield cat.fit(X, y), True


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_a_custom_objective_is_a_margin_and_still_works():
    for model, is_on_y_scale in custom_models():
        target = compute.prepare(model).outputs.targets[0]
        assert (target.quantity, target.is_on_y_scale, target.is_mean) == (Quantity.MARGIN, is_on_y_scale, False)
        assert_allclose(compute.what_if(model, X, "b", [3])["predicted"], model.predict(X.assign(b=3)), atol=1e-5)


@pytest.mark.parametrize(
    ("family", "name"), [(Family.XGBOOST, "count:poisson"), (Family.LIGHTGBM, "poisson"), (Family.CATBOOST, "Poisson")]
)
def test_an_objective_that_the_table_lacks_is_a_margin(monkeypatch, family, name):
    model, rows, _ = fitted(family, name)
    monkeypatch.setitem(OBJECTIVES, family, [])
    assert compute.prepare(model).outputs.quantity is Quantity.MARGIN
    assert_allclose(compute.contributions(model, rows).prediction, np.log(model.predict(rows)), atol=1e-5)


def test_log_odds_from_a_regressor_are_a_margin():
    model = xgboost.XGBRegressor(n_estimators=2, objective="binary:logitraw").fit(X, TARGETS["binary"])
    assert compute.prepare(model).outputs.quantity is Quantity.MARGIN
    assert_allclose(compute.contributions(model, X).prediction, model.predict(X), atol=1e-5)


def test_the_threshold_is_that_of_the_models_predict():
    cat = copy.deepcopy(fitted(Family.CATBOOST, "Logloss")[0])
    cat.set_probability_threshold(0.8)
    for model in cat, fitted(Family.XGBOOST, "binary:logitraw")[0]:
        threshold = compute.prepare(model).outputs.threshold
        assert threshold > 0.6
        assert_allclose(shown(model, X)[:, 0] > threshold, model.predict(X))
