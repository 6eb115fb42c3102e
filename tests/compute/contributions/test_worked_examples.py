"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute


def test_by_default_symmetric_features_get_equal_credit():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = DecisionTreeRegressor().fit(X, [0, 0, 0, 100])
    assert_allclose(compute.contributions(model, X, row=3).to_frame(), [[37.5, 37.5]])
    assert sorted(compute.contributions(model, X, row=3, method="path").to_frame().iloc[0]) == [25, 50]


def test_one_boston_row_through_a_small_tree(boston):
    X, y = boston
    model = DecisionTreeRegressor(max_depth=3, random_state=256).fit(X, y)
    result = compute.contributions(model, X, row=367, method="path")
    credit = result.to_frame().loc[367]
    assert_allclose([result.base[0], result.prediction[0]], [22.5328, 22.9052], atol=1e-4)
    assert credit[credit != 0].to_dict() == pytest.approx({"RM": -2.5991, "LSTAT": 3.4161, "DIS": -0.4446}, abs=1e-4)

    path = compute.tree_graph(model, X, row=367).to_frame().query("on_path").sort_values("depth")
    assert [text.split()[:2] for text in path["condition"][1:]] == [["RM", "≤"], ["LSTAT", "≤"], ["DIS", ">"]]
    assert_allclose(path["threshold"][:3], [6.941, 14.4, 1.38485], atol=1e-4)


@pytest.mark.parametrize("method", ["path", "shap"])
def test_the_identity_matrix(method):
    X, y = np.eye(100), np.arange(100)
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    assert model.get_depth() == 99
    result = compute.contributions(model, X, method=method)
    assert_allclose(result.base, 49.5)
    assert_allclose(result.base + result.to_frame().sum(axis=1), y, atol=1e-6)
