"""The SHAP kernels against the definitions, on random trees with categories, missing values and grouped columns."""

from dataclasses import replace
from functools import cache
from itertools import combinations
from math import comb
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from random_trees import N_COLUMNS, ODD_VALUES, packed, random_tree
from shapley_games import shapley_values

from treeviz._kernels import walk
from treeviz._kernels.ensemble import Tree, pack
from treeviz._kernels.layouts import Columns
from treeviz._kernels.nodes import FLAG_BITS, LEAF
from treeviz._kernels.shap import background, shap_pairs, shapley
from treeviz._kernels.shap.background import background_shap

seeds = st.integers(0, 10_000)
tree_sizes = st.lists(st.integers(0, 25), min_size=1, max_size=3)
groupings = st.sampled_from([(0, 1, 2, 3), (3, 1, 0, 2), (0, 1, 1, 2), (1, 0, 1, 0)])


def random_case(seed, sizes, grouping):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, size) for size in sizes]
    ensemble = packed(trees)
    return rng, trees, ensemble, np.array(grouping, np.uint32)[ensemble.columns]


def matrix_of(ensemble, rows):
    return np.ascontiguousarray(rows[:, ensemble.columns])


def path_dependent_game(ensemble, matrix, features):
    """Rows follow the splits on the known features, and are shared out by cover at the others."""

    def turns_right(node):
        stump = ensemble.nodes[[node, node, node]].copy()
        stump["left"], stump["threshold"][1:], stump["key"][1:] = [1, 1, 2], np.inf, LEAF
        alone = replace(ensemble, nodes=stump, roots=np.zeros(1, np.uint32), depth=1)
        return walk.leaves(alone, matrix)[0] == 2

    turns = {node: turns_right(node) for node in np.flatnonzero(ensemble.nodes["key"] & LEAF == 0)}

    def expected(node, known):
        if node not in turns:
            return np.full(len(matrix), ensemble.values[node, 0])
        left = ensemble.nodes["left"][node]
        is_known = features[ensemble.nodes["key"][node] >> FLAG_BITS] in known
        right_share = turns[node] if is_known else ensemble.shares[left + 1]
        return (1 - right_share) * expected(left, known) + right_share * expected(left + 1, known)

    return cache(lambda known: sum(expected(root, known) for root in ensemble.roots))


def interaction(game, first, second, n_features):
    others = [feature for feature in range(n_features) if feature not in (first, second)]
    total = 0.0
    for size in range(len(others) + 1):
        for known in map(frozenset, combinations(others, size)):
            joint = game(known | {first, second}) - game(known | {first}) - game(known | {second}) + game(known)
            total += joint / ((n_features - 1) * comb(n_features - 2, size))
    return total


@settings(max_examples=25)
@given(seeds, tree_sizes, groupings, st.sampled_from([1, 64, 130]))
def test_path_dependent_values_and_pairs(seed, sizes, grouping, n_rows):
    rng, _, ensemble, features = random_case(seed, sizes, grouping)
    matrix = matrix_of(ensemble, rng.choice(ODD_VALUES, (n_rows, N_COLUMNS)))
    game = path_dependent_game(ensemble, matrix, features)
    for by_tables in {False, ensemble.depth <= 8}:
        values = shapley.shap_values(ensemble, matrix, features, N_COLUMNS, by_tables=by_tables)[:, :, 0]
        assert_allclose(values, shapley_values(game, N_COLUMNS), atol=1e-10)

    pairs = np.array(list(combinations(range(N_COLUMNS), 2)))
    expected = np.column_stack([interaction(game, *pair, N_COLUMNS) for pair in pairs])
    assert_allclose(shap_pairs.shap_pairs(ensemble, matrix, features, N_COLUMNS, pairs), expected, atol=1e-10)
    some = rng.permutation(len(pairs))[:3]
    found = shap_pairs.shap_pairs(ensemble, matrix, features, N_COLUMNS, pairs[some])
    assert_allclose(found, expected[:, some], atol=1e-10)


@settings(max_examples=25)
@given(seeds, tree_sizes, groupings)
def test_the_pairs_that_share_a_path(seed, sizes, grouping):
    _, trees, ensemble, features = random_case(seed, sizes, grouping)

    def pairs_below(tree, node, above):
        if tree.left[node] < 0:
            return set(combinations(sorted(above), 2))
        above = above | {grouping[tree.feature[node]]}
        return pairs_below(tree, tree.left[node], above) | pairs_below(tree, tree.right[node], above)

    expected = sorted(set().union(*(pairs_below(tree, 0, set()) for tree in trees)))
    pairs = shap_pairs.pairs_on_paths(ensemble, features, N_COLUMNS)
    assert_array_equal(pairs, np.reshape(expected, (-1, 2)))
    matrix = np.zeros((3, len(features)))
    assert shap_pairs.shap_pairs(ensemble, matrix, features, N_COLUMNS, pairs).shape == (3, len(pairs))


def values_by_pair(ensemble, rows, others, features, n_features):
    """(rows, background rows, features)"""

    def game(known):
        hybrids = np.where(np.isin(features, list(known)), rows[:, None], others[None])
        return walk.predict(ensemble, hybrids.reshape(-1, len(features))).reshape(len(rows), len(others))

    return shapley_values(game, n_features)


@pytest.mark.slow
@pytest.mark.parametrize("most_in_table", [0, 2, 8], ids=["walk", "both", "tables"])
@settings(max_examples=20)
@given(seeds, tree_sizes, groupings, st.sampled_from([(1, 1), (64, 3), (70, 130), (3, 5000)]))
def test_values_against_a_background(most_in_table, seed, sizes, grouping, lengths):
    rng, _, ensemble, features = random_case(seed, sizes, grouping)
    rows, others = (matrix_of(ensemble, rng.choice(ODD_VALUES, (length, N_COLUMNS))) for length in lengths)
    by_pair = values_by_pair(ensemble, rows, others, features, N_COLUMNS)
    arguments = (ensemble, Columns.of(rows), Columns.of(others), features, N_COLUMNS)
    with patch.object(background, "most_features_in_table", return_value=most_in_table):
        assert_allclose(background_shap(*arguments), by_pair.sum(axis=1), atol=1e-8)
    weights = rng.normal(size=lengths)
    assert_allclose(background_shap(*arguments, weights), np.einsum("rb,rbf->rf", weights, by_pair), atol=1e-8)


def chain(n_features):
    """A tree that gives 1 if all of its features are above 0.5, and else 0."""
    n_nodes = 2 * n_features + 1
    nodes = np.arange(n_nodes)
    left = np.where((nodes % 2 == 0) & (nodes < n_nodes - 1), nodes + 1, -1)
    value = (nodes == n_nodes - 1).astype(float)[:, None]
    tree = Tree(left, left + 1, nodes // 2, np.full(n_nodes, 0.5), np.ones(n_nodes, bool), np.ones(n_nodes), value)
    return pack([tree], n_features, np.zeros(1), np.ones(1))


@pytest.mark.parametrize("n_features", [12, 16, 17, 70])
def test_paths_with_many_features(n_features):
    ensemble, features = chain(n_features), np.arange(n_features, dtype=np.uint32)
    rows, others = np.ones((200, n_features)), np.ones((300, n_features))
    rows[:, -2], others[:, [0, -1]] = 0, 0
    expected = np.zeros(n_features)
    expected[[0, -2, -1]] = 1 / 6, -1 / 3, 1 / 6
    for most_in_table in (0, 12):
        with patch.object(background, "most_features_in_table", return_value=most_in_table):
            found = background_shap(ensemble, Columns.of(rows), Columns.of(others), features, n_features)
        assert_allclose(found / 300, np.tile(expected, (200, 1)), atol=1e-12)
    # By symmetry, a row that passes every split gives each feature an equal part.
    found = shapley.shap_values(ensemble, np.ones((1, n_features)), features, n_features)
    assert_allclose(found, (1 - 0.5**n_features) / n_features)


def test_mismatched_arguments_never_reach_a_kernel():
    ensemble, features = chain(4), np.arange(4, dtype=np.uint32)
    matrix, pairs = np.zeros((5, 4)), np.array([[0, 1]])
    good, narrow = Columns.of(matrix), Columns.of(matrix[:, :3])
    two_outputs = packed([random_tree(np.random.default_rng(0), 30, 2)], 2)
    for call in [
        lambda: shapley.shap_values(chain(9), np.zeros((5, 9)), np.zeros(9, np.uint32), 1, by_tables=True),
        lambda: background_shap(ensemble, narrow, good, features, 4),
        lambda: background_shap(ensemble, good, narrow, features, 4),
        lambda: background_shap(ensemble, good, good, features, 3),
        lambda: background_shap(ensemble, good, good, features, 4, np.ones((5, 4))),
        lambda: background_shap(two_outputs, good, good, features, 4),
        lambda: shap_pairs.shap_pairs(ensemble, matrix[:, :3], features, 4, pairs),
        lambda: shap_pairs.shap_pairs(ensemble, matrix, features, 4, pairs[:, ::-1]),
        lambda: shap_pairs.shap_pairs(ensemble, matrix, features, 4, pairs + 3),
        lambda: shap_pairs.pairs_on_paths(ensemble, features[:3], 4),
    ]:
        with pytest.raises(ValueError, match=r"shape|must give each|levels"):
            call()
