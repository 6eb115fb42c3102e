"""Models without readable trees are analysed on their library's own margins."""

from functools import partial

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import by_target, own_margins, own_predictions
from partial_dependences import mean_square, terms_by_definition
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor, TweedieRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

from treeviz import compute, plot_pdp
from treeviz.results.measure import Unit

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"a": RANDOM.normal(size=120), "b": RANDOM.normal(size=120), "c": RANDOM.integers(0, 5, 120)})
SIGNAL = X["a"] * X["b"] + X["a"] + X["c"] / 4
FLAGS, CLASSES, POSITIVE = SIGNAL > 0.5, np.digitize(SIGNAL, [0, 1]), np.exp(SIGNAL / 2)
ROWS = X[:8]
LINEAR_TREES = {"linear_tree": True, "n_estimators": 4, "min_child_samples": 8, "verbose": -1}


def text_classifier(**options):
    """It splits on statistics of column c, so its trees cannot be read."""
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return catboost.CatBoostClassifier(iterations=8, depth=3, cat_features=("c",), **quiet, **options)


def assert_strengths(model, margins_of, unit):
    result = compute.interactions(model, ROWS)
    assert result.measure.unit is unit
    assert "through predict" in repr(result)
    strengths = result.to_frame()["strength"]
    for pair, values in terms_by_definition(margins_of, ROWS).items():
        if len(pair) == 2:
            found = strengths[[key[-2:] == pair for key in strengths.index]]
            assert_allclose(found, np.sqrt(mean_square(values)), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "y", "unit"),
    [
        (text_classifier(), FLAGS, Unit.LOG_ODDS),
        (text_classifier(), CLASSES, Unit.MARGIN),
        (lightgbm.LGBMClassifier(**LINEAR_TREES), CLASSES, Unit.MARGIN),
        (lightgbm.LGBMClassifier(sigmoid=2, **LINEAR_TREES), FLAGS, Unit.MARGIN),
        (xgboost.XGBClassifier(booster="gblinear", n_estimators=5), CLASSES, Unit.MARGIN),
        (GradientBoostingClassifier(n_estimators=3, init=LogisticRegression()), CLASSES, Unit.MARGIN),
        (LogisticRegression(), FLAGS, Unit.LOG_ODDS),
        (LogisticRegression(), CLASSES, Unit.MARGIN),
        (TransformedTargetRegressor(KNeighborsRegressor(), func=np.log1p, inverse_func=np.expm1), POSITIVE, Unit.LOG),
    ],
)
def test_pairs_and_raw_curves_are_those_of_the_librarys_margins(model, y, unit):
    model.fit(X, y)
    assert_strengths(model, partial(own_margins, model), unit)
    curve = compute.pdp(model, ROWS, "a", grid=[1.0], scale="raw")
    assert curve.measure.unit is unit
    expected = own_margins(model, ROWS.assign(a=1.0)).mean(axis=0)
    assert_allclose(by_target(curve.to_frame()["average"], 1)[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (xgboost.XGBClassifier(booster="gblinear", n_estimators=300), X["a"] + X["b"] > 0),  # probabilities reach 1
        (LogisticRegression(C=1e6), X["a"] + X["b"] > 0),
        (PoissonRegressor(), POSITIVE),
        (GammaRegressor(), POSITIVE),
        (TweedieRegressor(link="log"), POSITIVE),
        (TweedieRegressor(), SIGNAL),
    ],
)
def test_a_link_alone_makes_no_interaction(model, y):
    model.fit(X, y)
    rows = 3 * X[:20]
    assert not compute.interactions(model, rows).to_frame()["strength"].any()
    assert compute.effects(model, rows).to_frame()["fidelity"].iloc[-1] == pytest.approx(1)
    assert not compute.pdp(model, rows, ("a", "b"), method="interaction").to_frame()["average"].any()


def test_a_calibrator_makes_no_interaction():
    model = CalibratedClassifierCV(text_classifier(), cv=2, ensemble=False).fit(X, FLAGS)
    assert_strengths(model, partial(own_margins, model.calibrated_classifiers_[0].estimator), Unit.MARGIN)


def test_a_class_that_catboost_never_saw_has_no_interaction():
    model = text_classifier(classes_count=4, loss_function="MultiClass").fit(X, CLASSES)
    assert not compute.interactions(model, ROWS, target=3).to_frame()["strength"].any()


class Squared(lightgbm.LGBMRegressor):
    def predict(self, X):
        return super().predict(X) ** 2


@pytest.mark.parametrize(
    "model",
    [
        Squared(objective="poisson", **LINEAR_TREES),
        TransformedTargetRegressor(KNeighborsRegressor(), transformer=StandardScaler()),
        TransformedTargetRegressor(PoissonRegressor(), func=np.log1p, inverse_func=np.expm1),
    ],
)
def test_a_model_without_margins_stays_on_the_predictions_scale(model):
    model.fit(X, POSITIVE)
    assert_strengths(model, partial(own_predictions, model), Unit.RESPONSE)
    with pytest.raises(ValueError, match="A margin cannot be given"):
        compute.pdp(model, ROWS, "a", scale="raw")


def test_own_margins_include_offsets():
    model = xgboost.XGBRegressor(booster="gblinear", objective="count:poisson", n_estimators=5).fit(X, POSITIVE)
    offset = np.arange(8) / 8
    curve = compute.pdp(model, ROWS, "a", grid=[1.0], scale="raw", offset=offset).to_frame()["average"]
    assert_allclose(curve, model.predict(ROWS.assign(a=1.0), output_margin=True, base_margin=offset).mean(), 1e-5)


def test_the_interaction_map_refuses_the_response_scale_only_under_a_link():
    model, options = LogisticRegression().fit(X, FLAGS), {"feature": ("a", "b"), "method": "interaction"}
    with pytest.raises(ValueError, match="leave scale out"):
        compute.pdp(model, ROWS, scale="response", **options)
    with pytest.raises(ValueError, match="leave scale out"):
        plot_pdp(model, ROWS, scale="response", ax=Figure().subplots(), **options)
    result = compute.pdp(model, ROWS, **options)
    with pytest.raises(TypeError, match="scale= would need computing again"):
        plot_pdp(result, scale="response")
    ax = plot_pdp(model, ROWS, ax=Figure().subplots(), **options)
    assert "log-odds" in ax.collections[0].colorbar.ax.get_ylabel().lower()
    plain = KNeighborsRegressor().fit(X, SIGNAL)
    assert compute.pdp(plain, ROWS, scale="response", **options).scale == "response"
