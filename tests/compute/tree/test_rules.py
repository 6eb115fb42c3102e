"""`to_rules`: the rules part the table as the tree does."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from rules import rule_of_each_row
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor
from zoo import encoded, make_table

from treeviz import compute, config_context


def rules(model, X=None, **options):
    return compute.tree_graph(model, X, **options).to_rules()


def test_the_middle_rule_names_its_feature_once_with_both_bounds():
    X = pd.DataFrame({"X": [1, 2, 3]})
    model = DecisionTreeRegressor().fit(X, [0, 5, 20])
    with config_context(language="de"):  # frames stay English
        frame = rules(model)
    assert frame.to_dict("list") == {"rule": ["X ≤ 1.5", "1.5 < X ≤ 2.5", "X > 2.5"], "n": [1] * 3, "value": [0, 5, 20]}
    assert rules(model, X)["rule"].tolist() == ["X ≤ 1", "1 < X ≤ 2", "X > 2"]


def test_one_hot_splits_merge_into_a_set():
    X = pd.DataFrame({"Job": ["fixed", "partime", "free", "others"]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(X, [0, 0, 5, 20])
    assert rules(model, X)["rule"].tolist() == ["Job in {fixed, partime}", "Job = free", "Job = others"]


def test_a_tree_of_one_leaf_has_one_rule():
    assert rules(DecisionTreeRegressor().fit([[0], [1]], [3, 3])).to_numpy().tolist() == [["all rows", 2, 3]]


def test_several_classes_get_a_column_each():
    frame = rules(DecisionTreeClassifier().fit([[0], [1], [2]], ["p", "q", "r"]))
    assert list(frame) == ["rule", "n", "value_p", "value_q", "value_r"]
    assert_allclose(frame.iloc[:, 2:], np.eye(3))


ONE_TREE = {
    "one-hot": lambda: encoded(DecisionTreeRegressor(max_depth=6, random_state=0)),
    "xgboost": lambda: XGBRegressor(n_estimators=1, enable_categorical=True, n_jobs=1),
    "xgboost, a number for missing": lambda: XGBRegressor(
        n_estimators=1, enable_categorical=True, missing=0.2, n_jobs=1
    ),
    "lightgbm, zero missing": lambda: LGBMRegressor(
        n_estimators=1, min_child_samples=2, min_data_per_group=2, zero_as_missing=True, n_jobs=1, verbose=-1
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ONE_TREE)
@settings(max_examples=5, deadline=None)
@given(seed=st.integers(0, 1000))
def test_each_row_meets_one_rule_whose_value_is_the_models_prediction(kind, seed):
    X, y = make_table(seed, text="category")
    model = ONE_TREE[kind]().fit(X, y)
    frame = rules(model, X)
    intercepts = model.predict(X) - frame["value"].to_numpy()[rule_of_each_row(frame, X)]
    assert_allclose(intercepts, intercepts[0], atol=1e-5)
