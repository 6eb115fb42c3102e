"""The values in a model's own trees are what their caption says."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import assert_conditions_route
from rules import rule_of_each_row
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor, XGBRFClassifier, XGBRFRegressor
from zoo import make_table, make_target

from treeviz import compute, config_context
from treeviz._models.pipeline.lineage import Lookup
from treeviz.compute._tree import tree_graph

X, SIGNAL = make_table(0, gaps=False)


def values_by_row(graph):
    rules = graph.to_rules()
    return rules["value"].to_numpy()[rule_of_each_row(rules, X)]


def test_the_trees_of_a_softmax_forest_average_to_its_margins():
    model = XGBRFClassifier(n_estimators=2, max_depth=2, n_jobs=1).fit(X, np.digitize(SIGNAL, [-1.5, -1]))
    graphs = [compute.tree_graph(model, X, tree=tree, target=2) for tree in range(2)]
    margins = model.predict(X, output_margin=True)[:, 2]
    assert_allclose(np.mean(list(map(values_by_row, graphs)), axis=0), margins, atol=1e-5)
    assert "Margin of class 2." in graphs[0].to_graphviz().source


def test_with_offsets_a_forests_tree_has_no_intercept():
    model = XGBRFRegressor(n_estimators=2, max_depth=2, base_score=7, n_jobs=1).fit(X, SIGNAL, base_margin=X["b"])
    graphs = [compute.tree_graph(model, X, tree=tree, offset=X["b"]) for tree in range(2)]
    assert_allclose(sum(map(values_by_row, graphs)) / 2, model.predict(X, base_margin=np.zeros(len(X))), atol=1e-5)
    assert "Offsets are left out." in graphs[0].to_graphviz().source


def test_a_calibrated_forests_tree_shows_its_own_shares():
    forest = RandomForestClassifier(3, max_depth=2, random_state=0)
    model = CalibratedClassifierCV(forest, ensemble=False, cv=2).fit(X, make_target(SIGNAL, "binary"))
    graph = compute.tree_graph(model, X, tree=1)
    member = model.calibrated_classifiers_[0].estimator[1]
    assert_allclose(values_by_row(graph), member.predict_proba(X.to_numpy())[:, 1])
    assert "before calibration" in graph.to_graphviz().source


def test_under_a_cut_off_the_boxes_name_no_winning_class():
    forest = RandomForestClassifier(2, max_depth=2, random_state=0)
    model = FixedThresholdClassifier(forest, threshold=0.1).fit(X, make_target(SIGNAL, "binary"))
    assert "Probability of class 1." in compute.tree_graph(model, X).to_graphviz().source


def test_one_model_per_output_shows_that_outputs_tree():
    model = MultiOutputRegressor(DecisionTreeRegressor(max_depth=2)).fit(X, np.c_[SIGNAL, X["b"]])
    assert_allclose(values_by_row(compute.tree_graph(model, X, target=1)), model.predict(X)[:, 1])


def test_the_trees_of_a_vote_add_up_and_keep_their_librarys_rules():
    members = [("tree", DecisionTreeRegressor(max_depth=2)), ("booster", XGBRegressor(n_estimators=1, n_jobs=1))]
    model = VotingRegressor(members, weights=[1, 3]).fit(X, SIGNAL)
    graphs = [compute.tree_graph(model, X, tree=tree) for tree in range(2)]
    intercepts = model.predict(X) - sum(map(values_by_row, graphs))
    assert_allclose(intercepts, intercepts[0], atol=1e-5)
    assert "What this tree adds" in graphs[0].to_graphviz().source
    assert_conditions_route(compute.tree_graph(model, tree=1).to_frame().assign(n=graphs[1].to_frame()["n"]), X)


def test_weights_and_a_sample_choose_the_typical_tree(monkeypatch):
    model = RandomForestRegressor(8, max_depth=2, random_state=0).fit(X, SIGNAL)
    errors = np.array([(tree.predict(X.to_numpy()) - model.predict(X)) ** 2 for tree in model])
    for weights in np.random.default_rng(0).random((3, len(X))) ** 20:
        assert compute.tree_graph(model, X, sample_weight=weights).tree == np.argmin(errors @ weights)
    monkeypatch.setattr(tree_graph, "ROWS_FOR_TYPICAL", 1)
    chosen = {compute.tree_graph(model, X, random_state=seed).tree for seed in range(5)}
    assert len(chosen) > 1 and chosen <= set(errors.argmin(axis=0))
    assert compute.tree_graph(model, X).to_frame()["n"][0] == len(X)


@pytest.mark.slow
def test_one_hot_columns_cost_a_few_labels_each(monkeypatch):
    table = pd.DataFrame({"c": [f"k{k}" for k in range(200)]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(table, 1.1 ** np.arange(200))
    looked_up, look_up = [], Lookup.__call__
    monkeypatch.setattr(Lookup, "__call__", lambda self, values: looked_up.append(len(values)) or look_up(self, values))
    nodes = compute.tree_graph(model, table).to_frame()
    assert 0 < sum(looked_up) < 5 * 200
    assert_conditions_route(nodes, table)


def test_a_model_without_trees_is_pointed_to_the_surrogate():
    with pytest.raises(ValueError, match="tree='surrogate'"):
        compute.tree_graph(Ridge().fit(X, SIGNAL), X)


def test_dot_words_conditions_as_the_picture_does_and_in_the_chosen_language():
    table = pd.DataFrame({"Fireplaces": [0, 1, 2, 3] * 500})
    graph = compute.tree_graph(DecisionTreeRegressor().fit(table, [0, 5.5, 6, 6] * 500), table)
    assert graph.to_frame()["condition"][1] == "Fireplaces ≤ 0"
    assert all(f'label="{text}"' in graph.to_graphviz().source for text in ("= 0", "≥ 1", "= 1", "≥ 2"))
    with config_context(language="de"):
        assert r"5,5\n500 Zeilen" in graph.to_graphviz().source
