"""Small cases whose answers can be worked out by hand, and the textbook ones on the Boston table."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import GradientBoostingClassifier

from treeviz import compute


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
