"""A curve is the model's own mean prediction at every place, and not only at the rows' values."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

GAP = pd.DataFrame({"a": [0, 1, 2, 100]})
STEP = [0, 0, 0, 1]


def plot(*arguments, **options):
    return tv.plot_pdp(*arguments, **options, ax=Figure().subplots())


def heights(vertices, places):
    return np.interp(places, *np.transpose(vertices))


def jumps(vertices):
    x, y = np.transpose(vertices)
    assert (np.diff(x)[np.diff(y) != 0] == 0).all()
    return x[1:][np.abs(np.diff(y)) > 1e-9]


def mean_predictions(predict, X, places):
    stacked = pd.concat([X.assign(a=place) for place in places])
    return predict(stacked).reshape(len(places), -1).mean(axis=1)


def test_every_layer_steps_at_the_threshold():
    model = DecisionTreeRegressor().fit(GAP, STEP)
    ax = plot(model, GAP, "a", kind="both", band=True, centered=True)
    individuals, band, _ = ax.collections
    panel = tv.plot_effects(model, GAP, fig=Figure()).axes[0].lines[1]
    for path in (ax.lines[0].get_path(), panel.get_path(), *individuals.get_paths()):
        assert jumps(path.vertices).tolist() == [51]
    assert {(51, 0), (51, 1)} <= set(map(tuple, band.get_paths()[0].vertices))
    assert ax.lines[0].get_xydata()[ax.lines[0].get_markevery(), 0].tolist() == [0, 1, 2, 100]


def test_the_users_own_grid_is_joined_by_lines():
    line = plot(DecisionTreeRegressor().fit(GAP, STEP), GAP, "a", grid=[2, 100]).lines[0]
    assert line.get_path().vertices.tolist() == [[2, 0], [100, 1]]


@pytest.mark.parametrize(
    ("step", "threshold", "tolerance"),
    [
        (StandardScaler(), 51, 1e-4),
        (FunctionTransformer(np.log1p), np.sqrt(3 * 101) - 1, 1e-4),
        (FunctionTransformer(lambda table: np.abs(table - 1)), 51, 0.5),  # it cannot be undone
    ],
)
def test_a_threshold_is_in_the_users_units(step, threshold, tolerance):
    model = make_pipeline(step, DecisionTreeRegressor()).fit(GAP, STEP)
    assert_allclose(jumps(plot(model, GAP, "a").lines[0].get_path().vertices), [threshold], atol=tolerance)


MODELS = {
    "forest": lambda: RandomForestRegressor(4, random_state=0),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=4, n_jobs=1),
    "link": lambda: lightgbm.LGBMRegressor(objective="poisson", n_estimators=4, min_child_samples=2, verbose=-1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), dtype=st.sampled_from([np.float32, np.float64]), has_missing=st.booleans())
def test_the_curve_is_the_mean_prediction_between_the_rows(name, seed, dtype, has_missing):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(80, 2)).round(1).astype(dtype), columns=["a", "b"])
    y = np.exp(X["a"] + X["b"] * X["a"] / 3)
    X.loc[: 3 if has_missing else -1, "a"] = np.nan
    models, X = [MODELS[name]().fit(X[first::2], y[first::2].copy()) for first in (0, 1)], X[:12]
    places = rng.uniform(X["a"].min(), X["a"].max(), 40)
    expected = np.array([mean_predictions(model.predict, X, places) for model in models])
    assert_allclose(heights(plot(models[0], X, "a").lines[0].get_path().vertices, places), expected[0], atol=1e-4)
    assert_allclose(heights(plot(models, X, "a").lines[0].get_path().vertices, places), expected.mean(0), atol=1e-4)


@pytest.mark.parametrize("target", [0, 1])
def test_a_panel_of_effects_is_the_centred_margin(target):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(X, X["a"] + X["b"] / 2 > 0)
    X, places = X[:20], np.linspace(-0.9, 0.9, 50)

    def margins(table):
        return (2 * target - 1) * model.predict(table, raw_score=True)

    line = tv.plot_effects(model, X, target=target, top=1, fig=Figure()).axes[0].lines[1]
    expected = mean_predictions(margins, X, places) - mean_predictions(margins, X, X["a"]).mean()
    assert_allclose(heights(line.get_path().vertices, places), expected, atol=1e-9)


def test_of_very_many_steps_those_at_a_common_value_stay():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": np.r_[rng.normal(size=6000), np.zeros(100)]})
    model = DecisionTreeRegressor().fit(X, 50 * (X["a"] == 0) + rng.normal(size=len(X)))
    line = plot(model, X, "a").lines[0]
    assert len(line.get_xdata()) < 2500
    assert max(line.get_ydata()) == pytest.approx(compute.pdp(model, X, "a").to_frame()["average"][0])
