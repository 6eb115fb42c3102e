"""Offsets, ratios and groups, and what a result tells its pictures."""

from dataclasses import replace

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import own_margins, own_predictions
from scipy.special import expit, logit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier
from zoo import KINDS, forest, make_table, shared_fit

from treeviz import compute
from treeviz.compute._common.study import load_study

LINKS = {
    "xgb": np.positive,
    "xgb-gamma": np.exp,
    "xgb-binary": expit,
    "xgb-classes": lambda margins: softmax(margins, axis=-1),
    "lgb-tweedie": np.exp,
    "cat-poisson": np.exp,
    "cat-binary": expit,
    "cat-statistics": np.positive,
}


def margins_at(model, X, offset):
    """(rows, margins), from the library."""
    if isinstance(model, xgboost.XGBModel):
        return model.predict(X, base_margin=offset, output_margin=True).reshape(offset.shape)
    if isinstance(model, catboost.CatBoost):
        pool = catboost.Pool(X, cat_features=["c"], baseline=offset)
        return model.predict(pool, prediction_type="RawFormulaVal").reshape(offset.shape)
    return own_margins(model, X) + offset  # LightGBM leaves its init_score to the caller


@pytest.mark.slow
@settings(max_examples=20)
@given(st.sampled_from(sorted(LINKS)), st.sampled_from(["path", "shap", "background"]), st.integers(0, 99))
def test_offsets_go_into_the_base(name, method, seed):
    model, X, _ = shared_fit(KINDS[name], 0)
    options = {"background": X[:7]} if method == "background" else {"method": method}
    if not KINDS[name].is_sum:
        options = {"method": "shap"}
    offset = np.random.default_rng(seed).normal(size=own_margins(model, X).shape)
    result = compute.contributions(model, X, offset=offset, **options)
    margins = margins_at(model, X, offset)
    assert_allclose(result.prediction, margins.T.ravel(), atol=1e-5)
    assert_allclose(result.to_frame(), compute.contributions(model, X, **options).to_frame())
    rows = result.tables["rows"]
    assert_allclose(rows["offset"], offset.T.ravel(), atol=1e-12)
    if result.scale == "raw":
        assert_allclose(rows["response"], LINKS[name](margins).T.ravel(), rtol=1e-5)
        assert_allclose(
            result.tables["baseline"]["response"].to_numpy(),
            LINKS[name]((rows["base"] - rows["offset"]).to_numpy()[:: len(X)]),
        )
    one = compute.contributions(model, X, offset=offset, row=3, **options)
    assert_allclose(result.select(rows=[3]).base, one.base)


@pytest.mark.parametrize("name", ["xgb-gamma", "xgb-binary", "lgb-tweedie", "cat-binary"])
def test_a_background_row_is_evaluated_at_the_explained_rows_offset(name):
    model, X, _ = shared_fit(KINDS[name], 0)
    rows, background, offset = X[:4], X[4:], np.array([[-1], [0], [2.5], [-1]])
    result = compute.contributions(model, rows, background=background, offset=offset, scale="response")
    bases = [LINKS[name](margins_at(model, background, np.full((len(background), 1), each))).mean() for each in offset]
    assert_allclose(result.base, bases, rtol=1e-5)
    assert_allclose(result.tables["rows"].eval("base - offset"), bases[1], rtol=1e-5)
    assert_allclose(result.prediction, LINKS[name](margins_at(model, rows, offset)).ravel(), rtol=1e-5)


@pytest.mark.parametrize("name", ["xgb-gamma", "histogram-poisson", "log-target", "xgb-binary", "cat-flags"])
@pytest.mark.parametrize("method", ["path", "background"])
def test_factors_multiply_to_the_prediction_or_its_odds(name, method):
    model, X, _ = shared_fit(KINDS[name], 0)
    result = compute.contributions(
        model, X, scale="ratio", **({"background": X} if method == "background" else {"method": method})
    )
    expected = own_predictions(model, X).T.ravel()
    if hasattr(model, "predict_proba"):
        expected = expected / (1 - expected)
    assert result.scale == "ratio"
    assert_allclose(result.base * result.to_frame().prod(axis=1), expected, rtol=1e-5)
    assert_allclose(result.prediction, expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["forest", "xgb-classes", "gradient-exponential", "lgb-sqrt"])
def test_other_links_have_no_factors(name):
    model, X, _ = shared_fit(KINDS[name], 0)
    with pytest.raises(ValueError, match="needs a log or logit link"):
        compute.contributions(model, X, scale="ratio")


@pytest.mark.parametrize("name", ["one-hot", "xgb-classes", "cat-statistics"])
def test_a_group_is_the_sum_of_its_members(name):
    model, X, _ = shared_fit(KINDS[name], 0)
    apart = compute.contributions(model, X, method="shap").to_frame()
    result = compute.contributions(model, X, method="shap", groups={"b": ["d", "b"]})
    pd.testing.assert_frame_equal(result.to_frame(), apart.assign(b=apart["b"] + apart["d"]).drop(columns="d"))
    assert result.group_of["b"] in result.features
    assert_allclose(result.tables["data"]["a"], X["a"])


@pytest.mark.parametrize(
    ("name", "options", "is_average"),
    [
        ("forest", {}, True),
        ("xgb", {"method": "shap"}, True),
        ("xgb", {"offset": 0}, False),
        ("forest-binary", {}, False),  # its classes were weighted
        ("forest-binary", {"background": True}, True),
        ("xgb-binary", {}, False),
        ("xgb-binary", {"background": True}, False),
        ("xgb-binary", {"background": True, "scale": "response"}, True),
        ("xgb-gamma", {"scale": "ratio"}, False),
    ],
)
def test_only_a_mean_prediction_is_an_average(name, options, is_average):
    model, X, _ = shared_fit(KINDS[name], 0)
    if "background" in options:
        options = options | {"background": X}
    assert compute.contributions(model, X, **options).baseline["is_average"] == is_average


@pytest.mark.parametrize(
    ("name", "scale", "place"),
    [
        ("forest-binary", None, np.positive),
        ("xgb-binary", None, logit),
        ("xgb-binary", "response", np.positive),
        ("gradient-exponential", None, lambda probability: logit(probability) / 2),
    ],
)
def test_a_cutoff_is_placed_on_the_results_scale(name, scale, place):
    model, X, _ = shared_fit(KINDS[name], 0)
    study = load_study({"model": model, "X": X, "background": X})
    assert "cutoff" not in compute.contributions(study, None).baseline
    study = replace(study, predictor=replace(study.predictor, outputs=replace(study.outputs, threshold=0.8)))
    for target, probability in zip(model.classes_, (0.2, 0.8), strict=True):
        baseline = compute.contributions(study, None, scale=scale, target=target).baseline
        assert_allclose([baseline["cutoff"], baseline["cutoff_position"]], [probability, place(probability)])


def test_changing_what_a_result_gives_leaves_the_result_alone():
    model, X, _ = shared_fit(KINDS["forest"], 0)
    result = compute.contributions(model, X, row=0)
    frame = result.to_frame()
    frame.iloc[:] = 0
    result.base[:] = 0
    assert_allclose(result.prediction, model.predict(X[:1]))


@pytest.mark.slow
@pytest.mark.parametrize("how", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("name", ["histogram-binary", "xgb-binary", "forest-binary"])
def test_contributions_end_at_the_calibrated_probability(name, how):
    frozen = pytest.importorskip("sklearn.frozen")
    inner, X, y = shared_fit(KINDS[name], 0)
    model = CalibratedClassifierCV(frozen.FrozenEstimator(inner), method=how).fit(X, y)
    for column, target in enumerate(model.classes_):
        expected = model.predict_proba(X)[:, column]
        assert_allclose(compute.contributions(model, X, target=target).tables["rows"]["response"], expected, atol=1e-5)
        result = compute.contributions(model, X, background=X, scale="response", target=target)
        assert_allclose(result.prediction, expected, atol=1e-5)
        assert_allclose(result.base, expected.mean(), atol=1e-5)
    assert_allclose(compute.contributions(model, X).to_frame(), compute.contributions(inner, X).to_frame())


def test_a_threshold_around_a_forest_gives_the_forests_values_and_its_cutoff():
    X, signal = make_table(0, gaps=False)
    model = FixedThresholdClassifier(forest(0, RandomForestClassifier), threshold=0.8).fit(X, signal > signal.mean())
    result = compute.contributions(model, X)
    pd.testing.assert_frame_equal(result.to_frame(), compute.contributions(model.estimator_, X).to_frame())
    assert result.baseline["cutoff_position"] == 0.8


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_members_with_class_weights_have_no_average(class_weight):
    X, y = np.arange(8.0)[:, None], np.arange(8) > 5
    tree = DecisionTreeClassifier(class_weight=class_weight)
    for model in (BaggingClassifier(tree, 2, bootstrap=False), VotingClassifier([("tree", tree)], voting="soft")):
        assert compute.contributions(model.fit(X, y), X).baseline["is_average"] == (class_weight is None)


def test_a_mean_and_a_variance_each_add_up_on_the_response_scale():
    X, y = make_table(0, 80)
    model = catboost.CatBoostRegressor(
        loss_function="RMSEWithUncertainty", iterations=5, depth=2, verbose=0, allow_writing_files=False
    ).fit(X, y)
    result = compute.contributions(model, X[:3], background=X[:9], scale="response")
    assert result.scale == "response"
    assert_allclose(result.base, model.predict(X[:9]).mean(axis=0).repeat(3))
    assert_allclose(result.base + result.to_frame().sum(axis=1), model.predict(X[:3]).T.ravel())


def test_one_row_with_offsets_adds_up_against_a_background():
    from xgboost import XGBRegressor

    generator = np.random.default_rng(0)
    X, offset = generator.normal(size=(60, 2)), generator.normal(size=60)
    y = generator.poisson(np.exp(X[:, 0] + offset))
    model = XGBRegressor(objective="count:poisson", n_estimators=5).fit(X, y, base_margin=offset)
    result = compute.contributions(model, X, row=7, offset=offset, background=X[:9], scale="response")
    assert result.prediction == pytest.approx(model.predict(X, base_margin=offset)[[7]], rel=1e-5)
