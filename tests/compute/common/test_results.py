"""Results behave as plain values."""

import pickle

import pandas as pd
import pytest
from calls import NEEDS, X, call, y
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS

from treeviz import compute

every_result = pytest.mark.parametrize("function", [name for name in NEEDS if name != "what_if"])


@pytest.mark.slow
@every_result
@pytest.mark.parametrize("name", ["forest", "one-hot-rare", "ordinal", "log-target", "lgb-labels"])
def test_results_pickle_and_describe_themselves(function, name):
    model, rows, truth = KINDS[name].fit(0)
    changes = {"y": truth} if "y" in NEEDS[function] else {}
    changes |= {"calibration": (rows, truth)} if function == "intervals" else {}
    result = call(function, model, X=rows, **changes)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).to_frame(), result.to_frame())
    assert repr(result).startswith(f"<{type(result).__name__}: ")
    assert len(repr(result)) < 120
    assert 2 < result._repr_html_().count("<tr") < 18


def test_names_are_escaped_in_html():
    model = RandomForestRegressor(2).fit(X.to_numpy(), y)
    page = compute.importances(model, feature_names=["<i>", "b", "c"])._repr_html_()
    assert "<i>" not in page
    assert "&lt;i&gt;" in page


@every_result
def test_a_result_shares_nothing_with_its_table_or_its_frames(function):
    rows, truth = X.copy(), y.copy()
    result = call(function, X=rows, **{"y": truth} if "y" in NEEDS[function] else {})
    pd.testing.assert_frame_equal(rows, X)
    before, frame = result.to_frame().copy(), result.to_frame()
    rows.iloc[:], truth[:], frame.index.name = 0, 0, "changed"
    frame.iloc[:, 0] = 0
    pd.testing.assert_frame_equal(result.to_frame(), before)


def test_a_tree_of_one_leaf():
    X, y = [[0], [1]], [7, 7]
    model = DecisionTreeRegressor().fit(X, y)
    assert len(compute.tree_graph(model, X, y).to_frame()) == 1
    assert_array_equal(compute.importances(model, X, y, method=["impurity", "permutation", "shap"]).to_frame(), 0)
    assert_array_equal(compute.pdp(model, X, 0, y=y).to_frame()[["average", "lower", "upper"]], 7)
    assert_array_equal(compute.contributions(model, X).to_frame(), 0)
