"""Hand-worked cases of routing, sums and class labels."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from treeviz import compute

PAIRS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
ONE_ROUND = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0}


def test_scikit_learn_rounds_the_input_to_float32():
    model = DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    assert compute.contributions(model, [[0.5], [0.5 + 1e-9], [0.5000001]]).prediction.tolist() == [0, 0, 1]


def test_xgboost_sends_a_row_on_the_threshold_right():
    model = XGBRegressor(**ONE_ROUND).fit([[0], [0.1]], [0, 1])
    assert compute.contributions(model, [[0.1], [0.0999999]]).prediction.tolist() == [1, 0]


def test_a_path_of_depth_99_adds_up():
    X, y = np.eye(100), np.arange(100)
    result = compute.contributions(DecisionTreeRegressor().fit(X, y), X)
    assert_allclose(result.base, 49.5)
    assert_allclose(result.base + result.to_frame().sum(axis=1), y, atol=1e-6)


def test_histogram_boosting_credits_the_category_column_that_it_moved_first():
    X = pd.DataFrame({"n": 1.0, "c": pd.Categorical(np.repeat(["a", "b", "c"], 30))})
    model = HistGradientBoostingRegressor(max_iter=1, learning_rate=1, categorical_features="from_dtype")
    model.fit(X, 9 * (X["c"] == "b"))
    result = compute.contributions(model, X, row=30)
    assert_allclose([*result.base, *result.to_frame().loc[30, ["c", "n"]]], [3, 6, 0])
    assert compute.importances(model).to_frame()["impurity"].to_dict() == {"c": 1, "n": 0}


def test_columns_are_matched_by_name():
    model = DecisionTreeRegressor().fit(PAIRS, 10 * PAIRS["a"])
    row = pd.DataFrame({"b": [0], "a": [1]})
    assert compute.contributions(model, row).to_frame().iloc[0].to_dict() == {"a": 5, "b": 0}
    with pytest.raises(ValueError, match="lacks the column 'a'"):
        compute.contributions(model, row[["b"]])


def test_a_boosters_base_is_in_log_odds_and_its_dependence_in_probability():
    X = np.ones((4, 1))
    model = XGBClassifier(base_score=0.25).fit(X, [0, 0, 0, 1])
    result = compute.contributions(model, X)
    assert_allclose(result.base, -1.0986, atol=1e-4)
    assert result.scale == "raw"
    assert "log-odds" in repr(result)
    assert_allclose(compute.pdp(model, X, 0).to_frame()["average"], 0.25, atol=1e-6)


def test_xgboost_importance_is_total_gain():
    model = XGBRegressor(**ONE_ROUND).fit(PAIRS, [0, 2, 10, 12])
    assert compute.importances(model).raw_impurity.to_dict() == pytest.approx({"a": 100, "b": 4})


@pytest.mark.filterwarnings("error")
def test_a_tree_of_one_leaf():
    X = [[0], [1]]
    model = DecisionTreeRegressor().fit(X, [7, 7])
    assert compute.tree_graph(model, X).to_frame()["value"].tolist() == [7]
    columns = ["permutation", "permutation_std", "permutation_se", "permutation_clear", "impurity"]
    assert compute.importances(model, X, [7, 7]).to_frame().to_dict("records") == [dict.fromkeys(columns, 0)]
    assert compute.pdp(model, X, 0).to_frame()["average"].tolist() == [7, 7]


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 1], ["yes", "no"], [True, False], list(range(12, 0, -1))])
def test_target_is_a_label_not_a_position(labels):
    X = np.arange(len(labels))[:, None]
    model = DecisionTreeClassifier().fit(X, labels)
    for label in labels[0], labels[-1]:
        assert compute.contributions(model, X, target=label).prediction == pytest.approx(np.equal(labels, label) * 1.0)
    with pytest.raises(ValueError, match=f"target=99 is not available; pass one of {min(labels)!r}"):
        compute.contributions(model, X, target=99)


@pytest.mark.slow
def test_a_scikit_learn_model_imports_no_other_library_of_models():
    script = """
import sys
from sklearn.tree import DecisionTreeRegressor
from treeviz import compute
compute.importances(DecisionTreeRegressor().fit([[0], [1]], [0, 1]))
print({"xgboost", "lightgbm", "catboost", "polars"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
