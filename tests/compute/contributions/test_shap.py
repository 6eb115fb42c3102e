"""TreeSHAP against Shapley values by enumeration, and against the boosters' own."""

from math import comb

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from shapley_games import shapley_values
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, make_table

from treeviz import compute
from treeviz._kernels.shap import edges, shapley


def enumerated(trees, matrix, players):
    """(outputs, rows, players) for the mean of scikit-learn trees."""
    matrix = np.asarray(matrix, np.float32)

    def expected(tree, known, node=0):
        left, right, cover = tree.children_left[node], tree.children_right[node], tree.weighted_n_node_samples
        if left < 0:
            return np.tile(tree.value[node].ravel(), (len(matrix), 1))
        share = cover[left] / cover[node]
        if players[tree.feature[node]] in known:
            values = matrix[:, [tree.feature[node]]].astype(float)
            share = np.where(np.isnan(values), tree.missing_go_to_left[node], values <= tree.threshold[node])
        return share * expected(tree, known, left) + (1 - share) * expected(tree, known, right)

    return shapley_values(lambda s: np.mean([expected(each.tree_, s).T for each in trees], axis=0), max(players) + 1)


def shap(model, X, **options):
    return compute.contributions(model, X, method="shap", **options).to_frame().to_numpy().reshape(-1, *np.shape(X))


@settings(max_examples=12)
@given(seed=st.integers(0, 999), n_columns=st.integers(1, 5), depth=st.integers(1, 7), n_rows=st.integers(1, 140))
def test_random_trees_with_gaps_and_weights(seed, n_columns, depth, n_rows):
    rng = np.random.default_rng(seed)
    X = rng.choice([0, 1, 2, 3, 4, np.nan], (140, n_columns))
    model = DecisionTreeRegressor(max_depth=depth, random_state=0).fit(X[:60], rng.random((60, 2)), rng.random(60))
    assert_allclose(shap(model, X[-n_rows:]), enumerated([model], X[-n_rows:], range(n_columns)), atol=1e-12)


@pytest.mark.parametrize("name", ["forest", "forest-values", "extra-trees"])
def test_forests_and_each_of_their_targets(name):
    model, X, _ = KINDS[name].fit(0)
    expected = enumerated(model, X, range(3))
    assert_allclose(shap(model, X), expected, atol=1e-12)
    last = getattr(model, "classes_", range(len(expected)))[-1]
    assert_allclose(shap(model, X, target=last), expected[-1:], atol=1e-12)


def test_the_columns_made_from_one_are_one_player():
    model, X, _ = KINDS["one-hot"].fit(0)
    made = model[0].get_feature_names_out()
    players = [1 if name.startswith("cat") else X.columns.get_loc(name[-1]) for name in made]
    assert_allclose(shap(model, X), enumerated(model[-1], model[0].transform(X), players), atol=1e-12)


def test_native_categories_with_gaps():
    X, y = make_table(0, 200, text="category")
    X = X[["c", "a", "b", "d"]]
    model = HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=5, categorical_features=["c"]).fit(X, y)
    matrix = X.assign(c=X["c"].cat.codes.replace(-1, np.nan)).to_numpy(float)

    def expected(tree, known, position=0):
        node = tree.nodes[position]
        if node["is_leaf"]:
            return np.full(len(X), node["value"])
        share = tree.nodes[node["left"]]["count"] / node["count"]
        if node["feature_idx"] in known:
            values = matrix[:, node["feature_idx"]]
            share = values <= node["num_threshold"]
            if node["is_categorical"]:
                bits = int(tree.raw_left_cat_bitsets[node["bitset_idx"], 0])
                share = np.isin(values, [code for code in range(4) if bits >> code & 1])
            share = np.where(np.isnan(values), node["missing_go_to_left"], share)
        return share * expected(tree, known, node["left"]) + (1 - share) * expected(tree, known, node["right"])

    assert model._predictors[0][0].nodes["is_categorical"].any()
    values = shapley_values(lambda known: sum(expected(tree, known) for (tree,) in model._predictors), 4)
    assert_allclose(shap(model, X)[0], values, atol=1e-12)


def test_importance_is_the_weighted_mean_size_with_a_group_as_one_player():
    model, X, _ = KINDS["forest-values"].fit(0)
    weights = np.arange(len(X))
    result = compute.importances(model, X, method="shap", groups={"pair": ["b", "d"]}, sample_weight=weights)
    expected = np.average(np.abs(enumerated(model, X, [0, 1, 1])).mean(axis=0), axis=0, weights=weights)
    assert_allclose(result.to_frame()["shap"][["a", "pair"]], expected)


def boosters_own(model, X):
    """(rows, outputs, columns and then the base)"""
    if isinstance(model, xgboost.XGBModel):
        own = model.get_booster().predict(xgboost.DMatrix(X, enable_categorical=True), pred_contribs=True)
    elif isinstance(model, catboost.CatBoost):
        own = model.get_feature_importance(catboost.Pool(X, cat_features=["c"]), type="ShapValues", thread_count=1)
    else:
        own = model.predict(X, pred_contrib=True)
    return np.reshape(own, (len(X), -1, X.shape[1] + 1))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("xgb", "xgb-pruned", "xgb-gamma", "xgb-binary", "xgb-classes", "xgb-values"),
        *("lgb", "lgb-zero-missing", "lgb-tweedie", "lgb-labels"),
        *("cat", "cat-depthwise", "cat-binary", "cat-labels", "cat-values", "cat-statistics"),
    ],
)
def test_the_boosters_own_values(name):
    model, X, _ = KINDS[name].fit(0)
    own = boosters_own(model, X).swapaxes(0, 1)
    assert_allclose(shap(model, X), own[..., :-1], atol=1e-5)
    assert_allclose(compute.contributions(model, X, method="shap").base, own[..., -1].ravel(), atol=1e-5)


@pytest.mark.parametrize(("classes", "target", "column", "sign"), [(2, 1, 0, 1), (2, 0, 0, -1), (3, 2, 2, 1)])
def test_catboosts_default_model_through_its_own_routines(classes, target, column, sign):
    X, signal = make_table(0, gaps="numeric", text=object)
    model = catboost.CatBoostClassifier(12, cat_features=["c"], verbose=0, allow_writing_files=False, thread_count=1)
    model.fit(X, signal.argsort().argsort() * classes // len(X))
    assert "its own predict" in repr(compute.prepare(model))
    own = sign * boosters_own(model, X)[:, column]
    result = compute.contributions(model, X, method="shap", target=target)
    assert result.scale == "raw"
    assert_allclose(np.c_[result.to_frame(), result.base], own, atol=1e-9)
    sizes = compute.importances(model, X, method="shap", target=target).to_frame()["shap"]
    assert_allclose(sizes[X.columns], np.abs(own[:, :-1]).mean(axis=0))
    with pytest.raises(ValueError, match="Pass method='shap'"):
        compute.contributions(model, X, method="path")


def test_each_value_at_depth_100():
    """A chain of 100 splits, against the polynomial form of the Shapley weights, whose terms never cancel."""
    X = np.vstack([np.eye(100), np.zeros(100)])
    model = DecisionTreeRegressor(random_state=0).fit(X, np.r_[np.arange(100.0) + 100, 0])
    tree, row = model.tree_, (np.arange(100) % 37 == 5).astype(float)
    assert model.get_depth() == 100
    expected, stack = np.zeros(100), [(0, [])]
    while stack:
        node, path = stack.pop()
        if tree.children_left[node] >= 0:
            for side, child in enumerate((tree.children_left[node], tree.children_right[node])):
                share = tree.n_node_samples[child] / tree.n_node_samples[node]
                stack.append((child, [*path, (tree.feature[node], share, float(row[tree.feature[node]] == side))]))
            continue
        weights = [1 / (len(path) * comb(len(path) - 1, size)) for size in range(len(path))]
        before, after = [np.ones(1)], [np.ones(1)]
        for first, last in zip(path, path[::-1], strict=True):
            before.append(np.convolve(before[-1], first[1:]))
            after.append(np.convolve(after[-1], last[1:]))
        for k, (feature, share, follows) in enumerate(path):
            by_size = np.convolve(before[k], after[len(path) - 1 - k])
            expected[feature] += tree.value[node, 0, 0] * (follows - share) * (by_size @ weights)
    assert_allclose(shap(model, [row])[0, 0], expected, atol=1e-9)


def test_a_large_forest_is_taken_a_few_trees_at_a_time(monkeypatch):
    X, y = make_table(0)
    model = RandomForestRegressor(5, max_depth=4, random_state=0).fit(X, y)
    monkeypatch.setattr(edges, "_EDGES_PER_BATCH", 70)
    assert_allclose(shap(model, X), enumerated(model, X, range(3)), atol=1e-12)


def test_many_rows_look_their_values_up_whatever_the_workers():
    model, X, _ = KINDS["forest-values"].fit(0)
    many = pd.concat([X] * 60)
    assert shapley.tables_are_faster(compute.prepare(model).ensemble, len(many))
    alone = shap(model, many, n_jobs=1)
    assert_allclose(alone[:, -len(X) :], enumerated(model, X, range(3)), atol=1e-12)
    assert_array_equal(alone, shap(model, many, n_jobs=3))


def test_path_contributions_credit_each_step_to_its_split():
    model, X, _ = KINDS["forest"].fit(0)
    expected = np.zeros(X.shape)
    for member in model:
        tree = member.tree_
        for row, visited in enumerate(member.decision_path(X.to_numpy(np.float32), check_input=False).toarray()):
            path = np.flatnonzero(visited)
            np.add.at(expected[row], tree.feature[path[:-1]], np.diff(tree.value[path, 0, 0]) / len(model))
    complete = X.notna().all(axis=1)  # older versions of decision_path misroute gaps
    frame = compute.contributions(model, X, method="path").to_frame()
    pd.testing.assert_frame_equal(frame[complete], pd.DataFrame(expected, X.index, X.columns)[complete])


def test_catboosts_own_routine_gets_chunks_and_only_the_workers_asked_for(monkeypatch):
    model, X, _ = KINDS["cat-statistics"].fit(0)
    calls, original = [], catboost.CatBoost.get_feature_importance

    def spy(self, data, **options):
        calls.append((data.num_row(), options["thread_count"]))
        return original(self, data, **options)

    monkeypatch.setattr(catboost.CatBoost, "get_feature_importance", spy)
    many = pd.concat([X] * 30)
    result = compute.contributions(model, many, method="shap", n_jobs=1)
    assert max(calls) == (1000, 1)
    assert {n_threads for _, n_threads in calls} == {1}
    assert_allclose(result.prediction, model.predict(many))
