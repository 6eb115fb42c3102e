"""Rules of a tree that splits on a discretizer's one-hot bins."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute

pytestmark = pytest.mark.filterwarnings("ignore:The current default behavior, quantile_method")


def test_bins_are_merged_into_ranges():
    X = pd.DataFrame({"a": [0.0, 5, 15, 25, 35, 40]})
    model = make_pipeline(KBinsDiscretizer(4, strategy="uniform"), DecisionTreeRegressor()).fit(X, [9, 9, 1, 4, 1, 1])
    rules = compute.tree_graph(model).to_rules()
    assert dict(zip(rules["rule"], rules["value"], strict=True)) == {
        "a < 10": 9,
        "20 ≤ a < 30": 4,
        "10 ≤ a < 20 or a ≥ 30": 1,
    }


def test_an_edge_on_a_bin_reads_as_a_range_of_the_column():
    X = pd.DataFrame({"a": [0.0, 5, 15, 25, 35, 40]})
    model = make_pipeline(KBinsDiscretizer(4, strategy="uniform"), DecisionTreeRegressor()).fit(X, [9, 9, 1, 4, 1, 1])
    graph = compute.tree_graph(model, X)
    assert set(graph.to_frame()["condition"]) == {"", "a < 10", "a ≥ 10", "20 ≤ a < 30", "a < 20 or ≥ 30"}
    assert set(graph.to_frame()["feature"].dropna()) == {"a"}
    assert all(text in graph.to_graphviz().source for text in ("a?", "≥ 20 and < 30", "< 20 or ≥ 30"))


@pytest.mark.parametrize("encode", ["onehot", "onehot-dense"])
def test_each_rule_selects_the_rows_of_its_leaf(encode):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=101), "b": rng.integers(0, 30, 101) / 10})  # the edges are values
    X.loc[:9, "a"] = np.nan
    steps = SimpleImputer(), StandardScaler(), KBinsDiscretizer(5, encode=encode)
    model = make_pipeline(*steps, DecisionTreeRegressor(max_depth=5, random_state=0)).fit(X, rng.normal(size=101))
    leaves = model[-1].apply(model[:-1].transform(X))
    for leaf, rule in compute.tree_graph(model, X).to_rules()["rule"].items():
        query = re.sub("([ab])([^ab]*) or missing", r"\1\2 or \1 != \1", rule)
        query = query.replace("≤", "<=").replace("≥", ">=").replace("−", "-")
        assert X.eval(query).tolist() == (leaves == leaf).tolist(), rule
