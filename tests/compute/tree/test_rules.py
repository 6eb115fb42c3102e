"""`to_rules`: the rules part the table as the tree does."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from rules import rule_of_each_row
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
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


def catboost(depth=3, **options):
    options |= {"l2_leaf_reg": 0, "random_strength": 0, "bootstrap_type": "No"}  # so that it grows to its depth
    return CatBoostRegressor(1, depth=depth, thread_count=1, verbose=0, allow_writing_files=False, **options)


FOUR = pd.DataFrame({"a": [1, 2, 3, 4] * 10, "town": list("wxyz") * 10})
RANGES = ["a ≤ 1", "1 < a ≤ 2", "2 < a ≤ 3", "a > 3"]
TOWNS = [f"town = {town}" for town in "wxyz"]


@pytest.mark.parametrize(
    ("model", "column", "expected"),
    [
        (catboost(), "a", RANGES),
        (catboost(cat_features=["town"], one_hot_max_size=4), "town", TOWNS),
        (make_pipeline(OneHotEncoder(sparse_output=False), catboost()), "town", TOWNS),
        (
            make_pipeline(KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform"), catboost()),
            "a",
            ["a < 1.75", "1.75 ≤ a < 2.5", "2.5 ≤ a < 3.25", "a ≥ 3.25"],
        ),
    ],
)
def test_catboost_has_only_the_leaves_that_can_be_reached(model, column, expected):
    X = FOUR[[column]]
    graph = compute.tree_graph(model.fit(X, FOUR["a"] ** 2), X, row=3)
    frame, nodes = graph.to_rules(), graph.to_frame()
    assert frame.sort_values("value")["rule"].tolist() == expected
    assert frame["n"].tolist() == [10] * 4
    assert len(nodes) == 7
    assert nodes["n"][nodes["on_path"]].idxmin() == frame["value"].idxmax()


def test_an_empty_leaf_stays_if_a_new_row_could_reach_it():
    X = pd.DataFrame({"a": [0, 5, 5] * 10, "b": [0, 0, 5] * 10})
    model = catboost(2).fit(X, X["a"] + X["b"])
    assert sorted(rules(model, X)["n"]) == [0, 10, 10, 10]
    assert len(rules(model)) == 4


@settings(max_examples=10)
@given(seed=st.integers(0, 1000))
def test_catboosts_rules_are_those_that_some_combination_of_values_meets(seed):
    rng = np.random.default_rng(seed)
    values = {"a": [1, 2, 3, 4, np.nan], "b": [0.5, 1.5, 2.5], "town": list("wxyz")}
    every = pd.MultiIndex.from_product(values.values(), names=list(values)).to_frame(index=False)
    X = every.sample(50, random_state=seed)
    model = catboost(6, cat_features=["town"], one_hot_max_size=4).fit(X, rng.normal(size=50))
    frame = rules(model, every)
    assert frame["n"].min() > 0
    intercepts = model.predict(every) - frame["value"].to_numpy()[rule_of_each_row(frame, every)]
    assert_allclose(intercepts, intercepts[0], atol=1e-9)
    assert rules(model, X)["rule"].tolist() == frame["rule"].tolist()


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("a, b", '"a, b"'),
        ("", '""'),
        ("missing", '"missing"'),
        ("a ", '"a "'),
        ("Trinidad and Tobago", '"Trinidad and Tobago"'),
        ('5" {x}', r'"5\" {x}"'),
        ("São Paulo (SP)", "São Paulo (SP)"),
    ],
)
def test_a_label_that_could_be_misread_is_quoted(label, shown):
    X = pd.DataFrame({"t": [label, "x", "y", "z"]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(X, [0, 0, 5, 20])
    assert rules(model, X)["rule"].iloc[0] == f"t in {{{shown}, x}}"
