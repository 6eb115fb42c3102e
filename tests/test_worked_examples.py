"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treeviz import compute


@pytest.fixture(scope="module")
def boston_forest(boston):
    return RandomForestRegressor(random_state=256).fit(*boston)


def test_shelves():
    X = pd.DataFrame([(i, j) for i in range(3) for j in range(3)], columns=["Номер на полке", "Номер полки"])
    model = DecisionTreeClassifier(random_state=0).fit(X, np.isin(np.arange(9), [5, 8]).astype(int))
    nodes = compute.tree_graph(model).to_frame()
    assert_allclose(nodes["impurity"][nodes["feature"].notna()], [28 / 81, 4 / 9])
    result = compute.importances(model)
    assert_allclose(result.raw_impurity[X.columns], [4 / 27, 16 / 81])
    assert_allclose(result.to_frame()["impurity"][X.columns], [3 / 7, 4 / 7])
    assert list(result.to_frame().index) == ["Номер полки", "Номер на полке"]


def test_one_boston_row_through_a_small_tree(boston):
    X, y = boston
    model = DecisionTreeRegressor(max_depth=3, random_state=256).fit(X, y)
    result = compute.contributions(model, X, row=367)
    credit = result.to_frame().loc[367]
    assert_allclose([result.base[0], result.prediction[0]], [22.5328, 22.9052], atol=1e-4)
    assert credit[credit != 0].to_dict() == pytest.approx({"RM": -2.5991, "LSTAT": 3.4161, "DIS": -0.4446}, abs=1e-4)

    path = compute.tree_graph(model, X, row=367).to_frame().query("on_path").sort_values("depth")
    assert [text.split()[:2] for text in path["condition"][1:]] == [["RM", "≤"], ["LSTAT", "≤"], ["DIS", ">"]]
    assert_allclose(path["threshold"][:3], [6.941, 14.4, 1.38485], atol=1e-4)


def test_rooms_and_status_lead_in_boston(boston, boston_forest):
    frame = compute.importances(boston_forest, *boston).to_frame()
    assert list(frame.columns) == ["impurity", "permutation", "permutation_std"]
    for method in ("impurity", "permutation"):
        assert set(frame[method].nlargest(2).index) == {"RM", "LSTAT"}


def test_centred_dependence_on_rooms(boston, boston_forest):
    X, _ = boston
    average = compute.pdp(boston_forest, X, "RM", centered=True).to_frame()["average"]
    assert len(average) == 446
    assert average.iloc[0] == 0
    stacked = pd.concat([X] * 446).assign(RM=np.repeat(np.unique(X["RM"]), len(X)))
    brute = boston_forest.predict(stacked).reshape(446, -1).mean(axis=1)
    assert_allclose(average, brute - brute[0], atol=1e-9)


def test_what_if_a_boston_house_had_more_rooms(boston, boston_forest):
    X, rooms = boston[0], [3.863, 4.8, 7]
    frame = compute.what_if(boston_forest, X, "RM", rooms, row=367)
    assert list(frame.index) == [(367, value) for value in rooms]
    assert_allclose(frame["predicted"], boston_forest.predict(X.iloc[[367] * 3].assign(RM=rooms)))


def test_percentiles_of_the_boston_trees(boston, boston_forest):
    X, y = (each.iloc[364:367] for each in boston)
    frame = compute.intervals(boston_forest, X, y, level=0.95, method="trees").to_frame()
    lower, upper = np.percentile([tree.predict(X.to_numpy()) for tree in boston_forest], [2.5, 97.5], axis=0)
    predicted = boston_forest.predict(X)
    expected = {
        "true": y,
        "predicted": predicted,
        "error": y - predicted,
        "lower": lower,
        "upper": upper,
        "deviation": (upper - lower) / predicted,
        "covered": (lower <= y) & (y <= upper),
    }
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))


@pytest.mark.parametrize("method", ["path", "shap"])
def test_the_identity_matrix(method):
    X, y = np.eye(100), np.arange(100)
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    assert model.get_depth() == 99
    result = compute.contributions(model, X, method=method)
    assert_allclose(result.base, 49.5)
    assert_allclose(result.base + result.to_frame().sum(axis=1), y, atol=1e-6)


def test_a_forest_is_shown_by_the_tree_that_agrees_best_with_it(boston, boston_forest):
    X = boston[0][:100]
    predicted = boston_forest.predict(X)
    distances = [np.sum((tree.predict(X.to_numpy()) - predicted) ** 2) for tree in boston_forest]
    graph = compute.tree_graph(boston_forest, X)
    assert graph.tree == np.argmin(distances)
    member, nodes = boston_forest[graph.tree], graph.to_frame()
    assert_array_equal(nodes["n"], member.decision_path(X.to_numpy()).toarray().sum(axis=0))
    assert_allclose(nodes["weight"], member.tree_.weighted_n_node_samples)
    assert_allclose(nodes["value"], member.tree_.value[:, 0, 0])


def test_a_boosters_trees_are_counted_within_the_target(boston):
    X, y = boston
    model = GradientBoostingClassifier(n_estimators=2, max_depth=1).fit(X, np.digitize(y, [15, 25]) + 1)
    nodes = compute.tree_graph(model, tree=1, target=3).to_frame()
    assert_allclose(nodes["value"][1:], model.learning_rate * model.estimators_[1, 2].tree_.value[1:, 0, 0])


def test_a_tree_of_one_leaf():
    X, y = [[0], [1]], [7, 7]
    model = DecisionTreeRegressor().fit(X, y)
    assert len(compute.tree_graph(model, X, y).to_frame()) == 1
    assert_array_equal(compute.importances(model, X, y, method=["impurity", "permutation", "shap"]).to_frame(), 0)
    assert_array_equal(compute.pdp(model, X, 0, y=y).to_frame()[["average", "lower", "upper"]], 7)
    assert_array_equal(compute.contributions(model, X).to_frame(), 0)
