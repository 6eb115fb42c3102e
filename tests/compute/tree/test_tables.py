"""A tree's public tables: its conditions as numbers, selecting, saving, and writing them by hand."""

import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from zoo import encoded, make_table

import treeviz
from treeviz import compute
from treeviz.results.measure import Measure


def meets(line, column):
    passes = column.notna() & (line.relation not in ("is_missing", "is_other"))
    if line.relation in ("in", "not_in"):
        passes &= column.isin(line.categories) == (line.relation == "in")
    if pd.notna(line.low):
        passes &= (operator.ge if line.includes_low else operator.gt)(column, line.low)
    if pd.notna(line.high):
        passes &= (operator.le if line.includes_high else operator.lt)(column, line.high)
    return passes | (column.isna() & (line.or_missing or line.relation == "is_missing"))


@settings(max_examples=6, deadline=None)
@given(seed=st.integers(0, 1000))
def test_after_a_load_the_conditions_select_the_rows_of_each_node(seed, tmp_path_factory):
    X, y = make_table(seed, text="category")
    model = encoded(DecisionTreeRegressor(max_depth=4, random_state=0)).fit(X, y)
    path, graph = tmp_path_factory.mktemp("tree") / "file", compute.tree_graph(model, X)
    graph.save(path, data=False)
    loaded = treeviz.load(path)
    pd.testing.assert_frame_equal(loaded.to_rules(), graph.to_rules())
    assert not {"data", "truth"} & set(loaded.tables)

    passes = model[-1].decision_path(model[:-1].transform(X)).toarray().astype(bool)
    for node, lines in loaded.conditions(merged=True).groupby("node"):
        selected = np.all([meets(line, X[line.feature]) for line in lines.itertuples()], axis=0)
        assert selected.tolist() == passes[:, node].tolist()
    edges = loaded.conditions()
    assert len(edges) == model[-1].tree_.node_count - 1
    for line in edges.itertuples():
        node = line.Index[0]
        at_parent = passes[:, loaded.tables["nodes"]["parent"][node]]
        assert (at_parent & meets(line, X[line.feature])).tolist() == passes[:, node].tolist()


def test_either_class_can_be_selected_from_a_binary_tree():
    model = DecisionTreeClassifier(max_depth=1).fit([[0], [0], [0], [0], [1]], list("nnnyy"))
    graph = compute.tree_graph(model)
    assert graph.to_rules()["value"].tolist() == [0.25, 1]
    assert graph.select(target="n").to_rules()["value"].tolist() == [0.75, 0]
    with pytest.raises(TypeError, match="compute it again"):
        graph.select(rows=[0])


def stump(parent=(-1, 0, 0), **changes):
    tables = {
        "nodes": pd.DataFrame({"parent": parent, "n": [3, 1, 2], "weight": [3, 1, 2]}),
        "splits": pd.DataFrame({"feature": ["age"], "cut": [30]}),
        "values": pd.DataFrame([3.0, 1, 4]),
    }
    return compute.TreeGraph(tables | changes, Measure("prediction"))


def test_three_tables_make_a_tree():
    assert stump().to_rules().to_numpy().tolist() == [["age ≤ 30", 1, 1], ["age > 30", 2, 4]]
    on_a_date = pd.DataFrame({"feature": ["day"], "cut": 19723, "time": pd.Timestamp("2024"), "includes_cut": True})
    assert stump(splits=on_a_date).to_rules()["rule"].tolist() == ["day < 2024-01-01", "day ≥ 2024-01-01"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parent": (-1, 0, 1)}, "pairs of children"),
        ({"parent": (-1, 2, 2)}, "after their parents"),
        ({"parent": (1, 0, 0)}, "list the root"),
        ({"splits": pd.DataFrame({"feature": ["age"], "cut": [30]}, [1])}, "each node that has children"),
        ({"splits": pd.DataFrame({"feature": ["job"], "cut": np.nan, "categories": [("a",)]})}, "'features' must"),
        ({"values": pd.DataFrame({"y": [3.0, 1, 4]})}, "each target's key"),
        ({"rows": pd.DataFrame({"leaf": [0]})}, "must hold leaves"),
        ({"sample": pd.DataFrame({"weight": [1]})}, "same rows"),
    ],
)
def test_tables_that_make_no_tree_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        stump(**changes)
