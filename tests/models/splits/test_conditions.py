"""How splits are worded."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from oracles import assert_conditions_route, conditions
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

from treeviz import compute

STUMPS = {
    "tree": lambda: DecisionTreeRegressor(max_depth=1),
    "scaled": lambda: make_pipeline(StandardScaler(), DecisionTreeRegressor(max_depth=1)),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=1, max_depth=1, min_samples_leaf=1),
    "xgboost": lambda: XGBRegressor(n_estimators=1, max_depth=1),
    "lightgbm": lambda: LGBMRegressor(n_estimators=1, num_leaves=2, min_child_samples=1, verbose=-1),
}
every_stump = pytest.mark.parametrize("stump", STUMPS)


def fitted(model, values, y, name="x"):
    X = pd.DataFrame({name: values * 10})
    return model.fit(X, y * 10), X


@every_stump
def test_whole_numbers_get_a_whole_threshold(stump):
    model, X = fitted(STUMPS[stump](), [0, 1, 2, 3, 4], [0, 0, 0, 1, 1], "Garage_Cars")
    assert conditions(model, X) == ["Garage_Cars ≤ 2", "Garage_Cars > 2"]
    assert conditions(model)[0].removesuffix(" or missing") in ("Garage_Cars ≤ 2.5", "Garage_Cars < 3")


@pytest.mark.slow
@every_stump
@pytest.mark.parametrize(
    ("values", "name", "shown"),
    [
        ([0.1, 0.2813, 0.3377, 0.9], "x", "0.3"),
        ([-5.0, -0.26, -0.11, 4.0], "x", "−0.2"),
        ([1e9, 1.9e9, 2.3e9, 4e9], "x", "2,000,000,000"),
        ([1950, 1999, 2000, 2010], "Year_Built", "1999"),
    ],
)
def test_a_threshold_has_the_fewest_digits_that_route_the_rows_alike(stump, values, name, shown):
    model, X = fitted(STUMPS[stump](), values, [0, 0, 1, 1], name)
    assert conditions(model, X) == [f"{name} ≤ {shown}", f"{name} > {shown}"]


@pytest.mark.parametrize("stump", ["scaled", "histogram", "xgboost", "lightgbm"])
@pytest.mark.parametrize("values", [[1e-9, 1.2e-9, 1.3e-9, 2e-9], [1e9, 1e9 + 128, 1e9 + 256, 1e9 + 384]])
def test_tiny_and_huge_values_keep_the_digits_that_matter(stump, values):
    model, X = fitted(STUMPS[stump](), values, [0, 0, 1, 1])
    nodes = compute.tree_graph(model, X).to_frame()
    assert nodes["n"].tolist() == [40, 20, 20]
    assert_conditions_route(nodes, X)


@every_stump
def test_a_split_on_gaps_says_so(stump):
    model, X = fitted(STUMPS[stump](), [1, 2, np.nan, np.nan], [0, 0, 1, 1])
    assert sorted(conditions(model, X)) == ["x is missing", "x is present"]
    assert "inf" not in str(conditions(model))


def test_a_split_on_gaps_says_so_without_rows():
    model = DecisionTreeClassifier().fit([[1], [2], [np.nan], [np.nan]], [0, 0, 1, 1])
    assert conditions(model) == ["x0 is present", "x0 is missing"]


@pytest.mark.parametrize(("y", "operators"), [([0, 0, 1], "≤>"), ([0, 1, 1], "<≥")])
def test_lightgbms_splits_beside_zero_read_as_zero(y, operators):
    model, X = fitted(STUMPS["lightgbm"](), [-0.5, 0, 0.5], y)
    assert conditions(model, X) == conditions(model) == [f"x {operator} 0" for operator in operators]


def test_an_encoders_category_for_gaps_reads_as_missing():
    model, X = fitted(make_pipeline(OneHotEncoder(), STUMPS["tree"]()), ["a", "b", np.nan], [9, 0, 0])
    assert conditions(model, X) == conditions(model) == ["x = b or missing", "x = a"]


def test_a_scaler_is_undone():
    model = STUMPS["scaled"]().fit([[20], [40]], [0, 1])
    assert compute.tree_graph(model).to_frame()["threshold"][0] == 30
    assert conditions(model) == conditions(model, [[20], [40]]) == ["x0 ≤ 30", "x0 > 30"]


def test_an_imputer_reads_as_or_missing():
    model, X = fitted(make_pipeline(SimpleImputer(), STUMPS["tree"]()), [1, 8, 9, np.nan], [0, 1, 1, 1])
    assert conditions(model, X) == ["x ≤ 3", "x > 3 or missing"]
    assert conditions(model) == ["x ≤ 3.5", "x > 3.5 or missing"]


@pytest.mark.parametrize("function", [np.log1p, lambda X: np.log(X + 1), lambda X: -np.sqrt(X)])
def test_a_monotone_function_is_undone(function):
    model, X = fitted(make_pipeline(FunctionTransformer(function), STUMPS["tree"]()), [0, 99, 100, 900], [0, 0, 1, 1])
    assert sorted(conditions(model, X)) == ["x > 99", "x ≤ 99"]
    assert compute.tree_graph(model).to_frame()["threshold"][0] == pytest.approx(99.5, abs=0.01)


def test_a_function_that_cannot_be_undone_is_marked():
    model, X = fitted(make_pipeline(FunctionTransformer(np.abs), STUMPS["tree"]()), [-3, -1, 1, 3], [1, 0, 0, 1])
    assert conditions(model, X) == ["x (transformed) ≤ 2", "x (transformed) > 2"]


@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder(), TargetEncoder(target_type="continuous")])
@pytest.mark.parametrize("labels", [["$0-$10", "mid", "é"], [10, 20, 30]])
def test_encoders_show_labels(encoder, labels):
    model, X = fitted(make_pipeline(encoder, STUMPS["tree"]()), labels, [9, 0, 0])
    assert sorted(conditions(model, X)) == sorted(conditions(model)) == [f"x = {labels[0]}", f"x ≠ {labels[0]}"]
