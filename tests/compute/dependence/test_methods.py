"""Offsets, references, actual against expected and the pure interaction, against the models' own predictions."""

from functools import cache

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import by_target, own_margins, own_predictions, with_value
from scipy.special import expit, softmax
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, make_table, shared_fit

from treeviz import compute

SEEDS = st.integers(0, 2**16)
QUICK = settings(max_examples=3, deadline=None, derandomize=True)
LINKS = {
    "xgb": lambda margins: margins,
    "xgb-gamma": np.exp,
    "xgb-binary": expit,
    "xgb-classes": lambda margins: softmax(margins, axis=1),
    "lgb-tweedie": np.exp,
    "lgb-labels": lambda margins: softmax(margins, axis=1),
    "lgb-linear": lambda margins: margins,
    "cat-poisson": np.exp,
    "cat-binary": expit,
}


@cache
def fitted(name):
    model, X, y = shared_fit(KINDS[name], 0)
    return model, compute.prepare(model), X, y


def frame_of(*arguments, **options):
    return compute.pdp(*arguments, **options).to_frame()


def margins_with_offset(model, X, offset):
    if isinstance(model, xgboost.XGBModel):
        return model.predict(X, output_margin=True, base_margin=offset).reshape(offset.shape)
    if isinstance(model, catboost.CatBoost):
        return model.predict(X, prediction_type="RawFormulaVal").reshape(offset.shape) + offset
    assert isinstance(model, lightgbm.LGBMModel)
    return model.predict(X, raw_score=True).reshape(offset.shape) + offset


@pytest.mark.slow
@pytest.mark.parametrize("name", LINKS)
@QUICK
@given(seed=SEEDS)
def test_offsets_are_added_to_each_rows_margin(name, seed):
    model, prepared, X, _ = fitted(name)
    rng = np.random.default_rng(seed)
    offset = rng.normal(size=own_predictions(model, X).shape)
    weights, grid = rng.random(len(X)), [0, 2, 5]
    margins = np.array([margins_with_offset(model, X.assign(b=value), offset) for value in grid])
    curves = np.array([LINKS[name](each) for each in margins])
    options = {"grid": grid, "offset": offset, "sample_weight": weights}

    result = compute.pdp(prepared, X, "b", **options)
    assert_allclose(by_target(result.to_frame()["average"], 3), np.average(curves, 1, weights), rtol=1e-4, atol=1e-5)
    assert_allclose(result.curves, curves.T.reshape(-1, 3), rtol=1e-4, atol=1e-5)
    predicted = compute.what_if(prepared, X, "b", grid, offset=offset)["predicted"]
    assert_allclose(predicted, curves.T.ravel(), rtol=1e-4, atol=1e-5)

    is_low = (X["b"] <= 2).to_numpy()
    steps = [
        np.average((curves[1] - curves[0])[is_low], 0, weights[is_low]),
        np.average((curves[2] - curves[1])[~is_low], 0, weights[~is_low]),
    ]
    effect = by_target(frame_of(prepared, X, "b", method="ale", **options)["average"], 3)
    assert_allclose(np.diff(effect, axis=0), steps, rtol=1e-4, atol=1e-5)
    if KINDS[name].is_sum:
        raw = frame_of(prepared, X, "b", scale="raw", **options)["average"]
        assert_allclose(by_target(raw, 3), np.average(margins, 1, weights), atol=1e-5)


def test_the_first_class_has_the_opposite_margin_with_offsets():
    _, prepared, X, _ = fitted("xgb-binary")
    first, second = (frame_of(prepared, X, "b", scale="raw", offset=2, target=key)["average"] for key in (0, 1))
    assert_allclose(first, -second)


def test_columns_may_be_named():
    _, prepared, X, y = fitted("lgb-tweedie")
    weights, offset = np.arange(len(X)), np.linspace(-0.1, 0.1, len(X))
    table = X.assign(claims=y, weight=weights, log_exposure=offset)
    named = frame_of(prepared, table, "b", method="marginal", y="claims", sample_weight="weight", offset="log_exposure")
    direct = frame_of(prepared, X, "b", method="marginal", y=y, sample_weight=weights, offset=offset)
    pd.testing.assert_frame_equal(named, direct)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["forest", "histogram-labels", "lgb-tweedie", "pca"])
@pytest.mark.parametrize("reference", [0.2, 0.1234, 99, np.nan])
def test_a_reference_on_or_off_the_grid(name, reference):
    model, prepared, X, _ = fitted(name)
    plain, centred = (compute.pdp(prepared, X, "a", reference=each) for each in (None, reference))
    base = own_predictions(model, X.assign(a=reference))
    n_points = plain.curves.shape[1]
    expected = by_target(plain.to_frame()["average"], n_points) - base.mean(axis=0)
    assert_allclose(by_target(centred.to_frame()["average"], n_points), expected, atol=1e-9)
    assert_allclose(centred.curves, plain.curves - base.T.reshape(-1, 1), atol=1e-9)


def test_ratios_default_to_the_median_and_the_heaviest_category():
    model, prepared, X, _ = fitted("lgb-tweedie")
    weights = np.where(X["c"] == "z", 50.0, 1.0)
    by_category = frame_of(prepared, X, "c", scale="ratio", sample_weight=weights)["average"]
    means = [np.average(model.predict(with_value(X, "c", label)), weights=weights) for label in ("w", "z")]
    assert_allclose(by_category[["w", "z"]], [means[0] / means[1], 1])

    result, plain = compute.pdp(prepared, X, "b", scale="ratio"), compute.pdp(prepared, X, "b")
    median = np.quantile(X["b"], 0.5, method="lower")
    assert result.scale == "ratio"
    assert_allclose(result.to_frame()["average"], plain.to_frame()["average"] / plain.to_frame()["average"][median])
    assert_allclose(result.curves, plain.curves.div(plain.curves[median], axis=0))


def test_a_pair_takes_a_pair_of_references():
    model, prepared, X, _ = fitted("lgb-tweedie")
    ratios = frame_of(prepared, X, ("b", "c"), scale="ratio", reference=(2.5, "y"))["average"]
    base = model.predict(with_value(X, "c", "y").assign(b=2.5)).mean()
    assert_allclose(ratios, frame_of(prepared, X, ("b", "c"))["average"] / base)


def test_a_row_that_is_zero_at_the_reference_has_no_ratios():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = DecisionTreeRegressor().fit(X, [0, 2, 4, 6])
    frame = frame_of(model, X, 0, scale="ratio", reference=0)
    assert_allclose(frame[["average", "lower", "upper"]], [[1, 1, 1], [5, 3, 3]])
    with pytest.raises(ValueError, match="must be positive but is 0; pass another reference="):
        compute.pdp(model, X[:1], 0, scale="ratio", reference=0)


def test_local_effects_are_zero_at_a_reference_between_points():
    X = np.random.default_rng(0).normal(size=(200, 1))
    effect = frame_of(LinearRegression().fit(X, 2 * X[:, 0]), X, 0, method="ale", reference=0.123)["average"]
    assert_allclose(effect, 2 * (effect.index - 0.123))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["forest", "histogram-labels", "xgb-quantiles", "one-hot", "logistic"])
@QUICK
@given(seed=SEEDS)
def test_marginal_means_are_those_of_each_values_rows(name, seed):
    model, prepared, X, y = fitted(name)
    weights = np.random.default_rng(seed).random(len(X))
    predicted = own_predictions(model, X)
    truth = y[:, None] == model.classes_ if hasattr(model, "classes_") else np.tile(y[:, None], predicted.shape[1])
    for feature in {"a", "c"} & set(X):
        frame = frame_of(prepared, X, feature, y=y, method="marginal", sample_weight=weights)
        values = frame.index.get_level_values(-1).unique()
        masks = [X[feature].isna() if pd.isna(value) else X[feature] == value for value in values]
        for column, amounts in (("average", predicted), ("observed", truth)):
            expected = [np.average(amounts[mask], 0, weights[mask]) for mask in masks]
            assert_allclose(by_target(frame[column], len(values)), expected, atol=1e-5)
        assert list(frame["count"].iloc[: len(values)]) == [mask.sum() for mask in masks]
        assert_allclose(frame["weight"].iloc[: len(values)], [weights[mask].sum() for mask in masks])


def test_bins_have_equal_weight_and_keep_equal_values_together():
    x = np.arange(100.0)[:, None]
    model = LinearRegression().fit(x, x[:, 0])
    frame = frame_of(model, x, 0, y=x[:, 0] ** 2, method="marginal")
    assert list(frame) == ["average", "lower", "upper", "count", "observed", "weight"]
    assert_allclose(frame.index, np.arange(4.5, 100, 10))
    assert_allclose(frame["average"], frame.index)
    assert_allclose(frame["observed"], (x**2).reshape(10, 10).mean(axis=1))

    weights = np.where(x[:, 0] < 25, 3, 1)
    frame = frame_of(model, x, 0, method="marginal", sample_weight=weights, grid_resolution=2)
    assert frame[["count", "weight"]].to_numpy().tolist() == [[25, 75], [75, 75]]
    assert frame["observed"].isna().all()
    assert list(frame_of(model, np.minimum(x, 40), 0, method="marginal")["count"]) == [10, 10, 10, 10, 60]


def test_dates_are_binned_too():
    X = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=30)})
    day_of_month = FunctionTransformer(lambda frame: frame["day"].dt.day.to_frame())
    model = make_pipeline(day_of_month, DecisionTreeRegressor()).fit(X, range(1, 31))
    frame = frame_of(model, X, "day", method="marginal")
    assert_allclose(frame["average"], np.arange(2, 30, 3))
    assert [day.day for day in frame.index] == list(range(2, 30, 3))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["forest", "histogram-binary", "lgb-labels", "one-hot", "pca", "logistic"])
def test_the_pure_interaction_equals_its_definition(name):
    model, prepared, X, _ = fitted(name)
    X, weights = X[:10], np.arange(1, 11)
    first = "c" if "c" in X else "b"
    result = compute.pdp(prepared, X, (first, "a"), method="interaction", grid_resolution=2, sample_weight=weights)
    predict = own_margins if result.scale == "raw" else own_predictions

    def uncentred(pairs):
        tables = []
        for u, v in pairs:
            tables += [with_value(X, first, u).assign(a=v), with_value(X, first, u), X.assign(a=v)]
        means = np.average(predict(model, pd.concat(tables)).reshape(len(pairs), 3, len(X), -1), 2, weights)
        return means[:, 0] - means[:, 1] - means[:, 2]

    frame = result.to_frame()
    grid = list((frame.index.droplevel(0) if frame.index.nlevels == 3 else frame.index).unique())
    expected = uncentred(grid) - np.average(uncentred(list(zip(X[first], X["a"], strict=True))), 0, weights)
    assert result.scale == ("raw" if name in ("histogram-binary", "lgb-labels", "logistic") else "response")
    assert_allclose(by_target(frame["average"], len(grid)), expected, atol=1e-6)


@pytest.mark.slow
def test_a_link_alone_makes_no_interaction():
    X, signal = make_table(0, 2500)
    model = HistGradientBoostingRegressor(loss="poisson", max_depth=1, max_iter=20).fit(X, np.exp(signal / 3))
    assert_array_equal(frame_of(model, X, ("a", "d"), method="interaction")["average"], 0)
