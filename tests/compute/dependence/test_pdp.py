"""Partial dependence, accumulated local effects and what_if against the model's own predict."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from oracles import by_target, own_predictions, with_value
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from zoo import KINDS, make_table

from treeviz import compute
from treeviz._kernels import counts
from treeviz.compute._common import runner
from treeviz.compute._dependence import grid_predictor


def average(model, X, feature, **options):
    return compute.pdp(model, X, feature, **options).to_frame()["average"]


def brute_curves(model, X, feature, grid):
    """(grid, rows, targets)"""
    stacked = X.iloc[np.tile(np.arange(len(X)), len(grid))].reset_index(drop=True)
    stacked[feature] = pd.Series(np.repeat(list(grid), len(X)) if feature != "c" else pd.Index(grid).repeat(len(X)))
    stacked = stacked.astype({"c": X["c"].dtype}) if "c" in X else stacked
    return own_predictions(model, stacked).reshape(len(grid), len(X), -1)


def test_all_rows_count_and_not_the_trees_cover():
    X = np.array([[0, 0]] * 3 + [[0, 1], [1, 0]] + [[1, 1]] * 3)
    assert_allclose(average(DecisionTreeRegressor().fit(X, X @ [10, 4]), X, 0), [2, 12])


@pytest.mark.parametrize(("values", "dtype"), [([1, 2, np.nan], float), ([1, 2, 3], int), ([1, 2, 3], np.float32)])
def test_each_distinct_value_is_a_point_and_missing_is_last(values, dtype):
    X = np.array(values, dtype)[:, None]
    model = DecisionTreeRegressor().fit(X, [10, 20, 30])
    if model.get_n_leaves() < 3:
        pytest.skip("this scikit-learn cannot split one value from a gap")
    frame = compute.pdp(model, X[::-1], 0).to_frame()
    assert list(frame.columns) == ["average", "lower", "upper", "count"]
    assert_array_equal(frame.index, values)
    assert_allclose(frame[["average", "count"]], [[10, 1], [20, 1], [30, 1]])


def test_a_flag_has_two_points():
    X = np.array([[False], [True]])
    assert average(DecisionTreeClassifier().fit(X, [0, 1]), X, 0).to_dict() == {False: 0, True: 1}


def test_target_is_a_class_label():
    X = [[0], [1], [2]]
    assert_allclose(average(DecisionTreeClassifier().fit(X, [0, 1, 2]), X, 0, target=2), [0, 0, 1])
    assert_allclose(average(DecisionTreeClassifier().fit(X, [1, 2, 3]), X, 0, target=1), [1, 0, 0])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["histogram", "xgb", "xgb-values", "lgb", "cat"])
def test_leaves_counted_with_bit_masks(name, monkeypatch):
    kind = KINDS[name]
    model, _, _ = kind.fit(0)
    X, _ = make_table(1, 333, gaps=kind.gaps, text=kind.text)
    monkeypatch.setattr(counts, "_MIN_STEPS", 0)
    calls, leaf_counts = [], counts.leaf_counts
    monkeypatch.setattr(counts, "leaf_counts", lambda *arguments: calls.append(1) or leaf_counts(*arguments))
    for feature in ("a", "c", "d"):
        ours = average(model, X, feature)
        grid = ours.index.get_level_values(-1).unique()
        assert_allclose(by_target(ours, len(grid)), brute_curves(model, X, feature, grid).mean(axis=1), atol=1e-5)
    pairs = average(model, X, ("c", "a"), grid_resolution=3, target=0)
    tables = (with_value(with_value(X, "c", c), "a", a) for c, a in pairs.index)
    assert_allclose(pairs, [own_predictions(model, each)[:, 0].mean() for each in tables], atol=1e-5)
    assert len(calls) == 4


@pytest.mark.parametrize("name", ["forest", "histogram-labels", "one-hot-rare", "union", "lgb-zero-missing", "splines"])
def test_a_grid_of_over_a_thousand_points(name):
    model, X, _ = KINDS[name].fit(0)
    X, grid = X[:12], np.arange(-600, 601) / 200
    result = compute.pdp(model, X, "d", grid=grid)
    curves = brute_curves(model, X, "d", grid)
    assert_allclose(by_target(result.to_frame()["average"], len(grid)), curves.mean(axis=1), atol=1e-9)
    assert_allclose(result.curves, curves.T.reshape(-1, len(grid)), atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["forest-values", "histogram-binary", "pca", "logistic"])
def test_many_chunks_waves_and_parts(name, monkeypatch):
    for module, constant, value in [
        (runner, "_CHUNK_BYTES", 700),
        (runner, "_WAVE_BYTES", 1),
        (grid_predictor, "_STEPS_PER_TASK", 1),
    ]:
        monkeypatch.setattr(module, constant, value)
    model, X, _ = KINDS[name].fit(0)
    weights, grid = np.arange(len(X)), [-0.2, 0.3]
    curves = brute_curves(model, X, "a", grid)
    ours = average(model, X, "a", grid=grid, sample_weight=weights, n_curves=0, n_jobs=2)
    assert_allclose(by_target(ours, 2), np.average(curves, axis=1, weights=weights))
    assert_allclose(compute.pdp(model, X, "a", grid=grid, n_jobs=2).curves, curves.T.reshape(-1, 2), atol=1e-12)
    assert_allclose(compute.what_if(model, X, "a", grid)["predicted"], curves.T.ravel())


def test_centring_subtracts_each_curves_first_value():
    model, X, _ = KINDS["forest"].fit(0)
    result = compute.pdp(model, X, "d", centered=True, n_curves=7)
    frame = result.to_frame()
    curves = brute_curves(model, X, "d", frame.index)[..., 0]
    curves = pd.DataFrame((curves - curves[0]).T, X.index)
    sampled = curves.loc[result.curves.index]
    assert len(sampled) == 7
    assert_allclose(result.curves, sampled, atol=1e-12)
    assert_allclose(frame["average"], curves.mean(), atol=1e-12)
    assert_allclose(frame[["lower", "upper"]].T, sampled.quantile([0.1, 0.9]), atol=1e-12)


@pytest.mark.parametrize(("target", "sign"), [(1, 1), (0, -1)])
def test_the_raw_scale_is_the_margin(target, sign):
    model, X, _ = KINDS["histogram-binary"].fit(0)
    result = compute.pdp(model, X, "b", scale="raw", target=target)
    assert result.scale == "raw"
    margins = [sign * model.decision_function(X.assign(b=value)).mean() for value in range(6)]
    assert_allclose(result.to_frame()["average"], margins)


def test_a_given_grid_is_sorted_and_counts_the_nearest_rows():
    X = pd.DataFrame({"x": [0, 1, 2, 3, 9, np.nan]})
    model = DecisionTreeRegressor().fit(X, [0, 10, 20, 30, 90, -1])
    frame = compute.pdp(model, X, "x", grid=[20, None, 0.25, 3, 3]).to_frame()
    assert_array_equal(frame.index, [0.25, 3, 20, np.nan])
    assert_allclose(frame["average"], model.predict(frame.index.to_frame()), atol=1e-12)
    assert list(frame["count"]) == [2, 3, 0, 1]


def test_given_categories_keep_their_order():
    model, X, _ = KINDS["one-hot"].fit(0)
    ours = average(model, X, "c", grid=["z", "w"])
    assert list(ours.index) == ["z", "w"]
    assert_allclose(ours, [model.predict(with_value(X, "c", label)).mean() for label in "zw"])


def test_grid_sizes():
    X = np.random.default_rng(0).permuted(np.tile(np.arange(201.0), (2, 1)), axis=1).T
    model = DecisionTreeRegressor(max_depth=3).fit(X, X.sum(axis=1))
    assert list(average(model, X, 0, grid_resolution=5).index) == [0, 50, 100, 150, 200]
    assert len(average(model, X, 0)) == 201
    assert len(average(model, X, (0, 1))) == 50 * 50
    assert len(average(LinearRegression().fit(X, X[:, 0]), X, 0)) == 100


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_are_thinned_by_quantiles_and_may_be_new(zone):
    X = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=29, tz=zone).insert(29, pd.NaT)})
    day_of_month = FunctionTransformer(lambda frame: frame["day"].dt.day.fillna(0).to_frame())
    model = make_pipeline(day_of_month, DecisionTreeRegressor()).fit(X, [*range(1, 30), 0])
    assert_allclose(average(model, X, "day", grid_resolution=3), [1, 15, 29, 0], atol=1e-12)
    assert_allclose(average(model, X, "day", grid=["2030-05-20", "2021-01-07"]), [7, 20])
    new = [pd.Timestamp("2030-05-20", tz=zone), None]
    assert_allclose(compute.what_if(model, X, "day", new, row=0)["predicted"], [20, 0])
    with pytest.raises(ValueError, match=r"'day' holds times .* so values must too"):
        compute.what_if(model, X, "day", ["soon"])


def test_two_way_with_a_grid_for_each():
    model, X, _ = KINDS["histogram-binary"].fit(0)
    frame = compute.pdp(model, X, ("d", "a"), grid=([-1, 0, 1], [0.2, np.nan])).to_frame()
    assert frame.index.names == ["d", "a"]
    assert frame["count"].sum() == len(X)
    expected = [model.predict_proba(X.assign(d=d, a=a))[:, 1].mean() for d in (-1, 0, 1) for a in (0.2, np.nan)]
    assert_allclose(frame["average"], expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("extra-trees", ["high", "low", "mid"]),
        ("forest-values", [0, 1]),
        ("forest-outputs", [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)]),
    ],
)
def test_several_targets_gain_an_outer_index_level(name, keys):
    model, X, y = KINDS[name].fit(0)
    for frame_for in (
        lambda **target: compute.pdp(model, X, "b", y=y, **target).to_frame(),
        lambda **target: compute.pdp(model, X, ("a", "b"), grid_resolution=2, **target).to_frame(),
        lambda **target: compute.contributions(model, X, **target).to_frame(),
        lambda **target: compute.intervals(model, X, y, **target).to_frame(),
        lambda **target: compute.what_if(model, X, "b", [1, 4], **target),
    ):
        whole = frame_for()
        assert whole.index.names[0] == "target"
        assert list(whole.index.get_level_values(0).unique()) == keys
        pd.testing.assert_frame_equal(whole.droplevel(0), pd.concat([frame_for(target=key) for key in keys]))


def correlated(n_rows=400):
    rng = np.random.default_rng(0)
    a = rng.normal(size=n_rows)
    return pd.DataFrame({"a": a, "b": a + rng.normal(scale=0.05, size=n_rows)})


def test_local_effects_of_a_line_beside_a_close_copy():
    X = correlated()
    model = LinearRegression().fit(X, 2 * X["a"])
    effect = average(model, X, "a", method="ale")
    assert_allclose(effect, 2 * (effect.index - X["a"].mean()), atol=1e-9)
    assert_allclose(average(model, X, "b", method="ale"), 0, atol=1e-9)
    assert_allclose(average(model, X, "a", method="ale", centered=True), effect - effect.iloc[0])


def test_local_effects_equal_brute_force_with_weights_and_gaps():
    X = correlated()
    X.loc[::9, "a"] = np.nan
    model = HistGradientBoostingClassifier(max_iter=5).fit(X, X["b"] * X["a"] > 0.3)
    weights = np.random.default_rng(0).random(len(X))
    effect = average(model, X, "a", method="ale", grid_resolution=6, sample_weight=weights)
    edges, steps = effect.index.to_numpy(), [0]
    for k in range(1, 6):
        inside = X["a"].between(edges[k - 1], edges[k], "both" if k == 1 else "right")
        low, high = (model.predict_proba(X[inside].assign(a=edge))[:, 1] for edge in edges[k - 1 : k + 1])
        steps.append(np.average(high - low, weights=weights[inside]))
    curve, present = np.cumsum(steps), X["a"].notna()
    assert_allclose(effect, curve - np.average(np.interp(X["a"][present], edges, curve), weights=weights[present]))


def test_local_effects_leave_out_rows_of_no_weight():
    X = correlated()
    model, kept = LinearRegression().fit(X, 2 * X["a"]), X["a"] > 0
    weighted = average(model, X, "a", method="ale", sample_weight=kept.astype(float))
    pd.testing.assert_series_equal(weighted, average(model, X[kept], "a", method="ale"))


@pytest.mark.parametrize("name", ["forest", "lgb-forest", "one-hot", "logistic"])
def test_what_if_keeps_the_order_of_rows_and_values(name):
    model, X, _ = KINDS[name].fit(0)
    values = [0.3, np.nan, -1, 0.3]
    frame = compute.what_if(model, X, "a", values)
    assert frame.index.names[-2:] == ["row", "value"]
    assert list(frame.index.get_level_values("row")[:5]) == [120] * 4 + [121]
    assert_allclose(frame["predicted"], brute_curves(model, X, "a", values).T.ravel(), atol=1e-6)


@pytest.mark.parametrize("kind", [RandomForestRegressor, xgboost.XGBRegressor])
def test_a_sparse_table_and_one_row_of_it(kind):
    rng = np.random.default_rng(0)
    dense = rng.integers(0, 3, (50, 3)).astype(float)
    X = sparse.csr_matrix(dense)
    model = kind(n_estimators=3, random_state=0).fit(X, dense @ [1, 2, 3])
    changed = np.array([model.predict(sparse.csr_matrix(np.c_[dense[:, :2], [value] * 50])) for value in range(3)])
    assert_allclose(average(model, X, 2), changed.mean(axis=1), atol=1e-5)
    predicted = compute.what_if(model, X, 2, [0, 1, 2], row=7)["predicted"]
    assert_allclose(predicted.loc[7], changed[:, 7], atol=1e-5)
    assert list(compute.contributions(model, X, row=-1).to_frame().index) == [49]
