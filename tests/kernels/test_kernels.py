"""The kernels on trees made by hand: sound, huge, deep and damaged.

To look for reads out of bounds, run this file with NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR.
"""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from random_trees import N_COLUMNS, ODD_VALUES, brute, leaf_of, packed, random_tree
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from treeviz import compute
from treeviz._kernels import counts, walk
from treeviz._kernels.effects import dependence
from treeviz._kernels.permutation import shuffled_predictions
from treeviz._kernels.quantiles import LeafMembers
from treeviz._kernels.shap import shapley

seeds = st.integers(0, 10_000)


def check_every_kernel(trees, rows, width=1):
    ensemble = packed(trees, width)
    matrix, n_used = np.ascontiguousarray(rows[:, ensemble.columns]), len(ensemble.columns)
    own, expected = np.arange(n_used, dtype=np.uint32), brute(trees, rows)
    assert_allclose(walk.predict(ensemble, matrix), expected, atol=1e-9)
    for explain in (walk.path_contributions, shapley.shap_values):
        assert_allclose(ensemble.expected() + explain(ensemble, matrix, own, n_used).sum(axis=1), expected, atol=1e-9)

    is_last = np.arange(N_COLUMNS) == ensemble.columns[-1]
    _, shuffled = shuffled_predictions(ensemble, np.array([matrix, matrix[::-1]]), own, n_used, walk.ALL_TREES)
    assert_allclose(shuffled[0, -1], brute(trees, np.where(is_last, rows[::-1], rows)), atol=1e-9)

    grid, by_column = np.array([0, 1, 32, np.nan]), np.ascontiguousarray(matrix.T)
    axes = [dependence.Axis(np.array([n_used - 1]), grid[:, None], 0 if is_last[0] else 3)]
    curves = np.stack([brute(trees, np.where(is_last, value, rows)) for value in grid], axis=1)
    assert_allclose(dependence.curves(ensemble, by_column, axes), curves, atol=1e-9)
    assert_allclose(dependence.summed(ensemble, by_column, axes, None), curves.sum(axis=0), atol=1e-9)


@pytest.mark.slow
@given(seeds, st.lists(st.integers(0, 25), min_size=1, max_size=3), st.integers(1, 2), st.sampled_from([1, 64, 270]))
def test_every_kernel_on_random_trees_and_odd_values(seed, sizes, width, n_rows):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, size, width) for size in sizes]
    check_every_kernel(trees, rng.choice(ODD_VALUES, (n_rows, N_COLUMNS)), width)


def is_sound(tree):
    """Whether a walk from the root stays inside the arrays, and ends."""
    pending, n_visits = [0], 0
    while pending and n_visits < len(tree.left):
        node, n_visits = pending.pop(), n_visits + 1
        if not 0 <= node < len(tree.left) or (tree.left[node] >= 0 and not 0 <= tree.feature[node] < N_COLUMNS):
            return False
        pending += [tree.left[node], tree.right[node]] * int(tree.left[node] >= 0)
    return not pending and tree.set_index.max() < len(tree.sets)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    seeds,
    st.lists(
        st.tuples(
            st.sampled_from(["left", "right", "feature", "set_index"]),
            st.integers(0, 8),
            st.integers(-2, 10) | st.sampled_from([2**31, 2**32 + 1, 2**63 - 1, -(2**63)]),
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_a_tampered_tree_is_refused_or_still_read_rightly(seed, changes):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, 1), random_tree(rng, 4)]
    for field, node, value in changes:
        getattr(trees[1], field)[node] = value
    if is_sound(trees[1]):
        check_every_kernel(trees, rng.choice(ODD_VALUES, (5, N_COLUMNS)))
    else:
        with pytest.raises(ValueError, match="tree 1 of the model is damaged"):
            packed(trees)


def test_arrays_that_do_not_fit_together_are_refused():
    tree = random_tree(np.random.default_rng(0), 4)
    fields = ("left", "right", "feature", "threshold", "missing_left", "cover", "value", "set_index")
    damaged = [replace(tree, **{name: getattr(tree, name)[:-1]}) for name in fields]
    damaged += [replace(tree, output=1), replace(tree, output=-1), replace(tree, sets=None)]
    damaged += [replace(tree, value=np.ones((9, 2))), replace(tree, **{k: getattr(tree, k)[:0] for k in fields})]
    for each in damaged:
        with pytest.raises(ValueError, match="tree 1 of the model is damaged"):
            packed([tree, each])


def test_mismatched_arguments_never_reach_a_kernel():
    ensemble = packed([random_tree(np.random.default_rng(0), 30)])
    good, narrow, own = np.zeros((5, 4)), np.zeros((5, 3)), np.arange(4, dtype=np.uint32)
    axes = [dependence.Axis(np.array([1]), np.zeros((1, 1)), 1)]
    leaves, everyone = walk.leaves(ensemble, good), np.ones((1, 5), bool)
    members = LeafMembers.collect(leaves, everyone, np.zeros(5), len(ensemble.nodes))
    for call in [
        lambda: walk.predict(ensemble, narrow),
        lambda: walk.predict(ensemble, good, everyone[:, :4]),
        lambda: walk.path_contributions(ensemble, narrow, own, 4),
        lambda: walk.path_contributions(ensemble, good, own[:3], 4),
        lambda: walk.path_contributions(ensemble, good, own, 3),
        lambda: shapley.shap_values(ensemble, narrow, own, 4),
        lambda: shapley.shap_values(ensemble, good, own[:3], 4),
        lambda: shapley.shap_values(ensemble, good, own, 3),
        lambda: shuffled_predictions(ensemble, np.array([narrow] * 2), own, 4, walk.ALL_TREES),
        lambda: shuffled_predictions(ensemble, np.array([good] * 2), own, 2, walk.ALL_TREES),
        lambda: shuffled_predictions(ensemble, np.array([good] * 2), own, 4, everyone[:, :4]),
        lambda: dependence.curves(ensemble, narrow.T.copy(), axes),
        lambda: dependence.summed(ensemble, good.T.copy(), axes, np.ones(4)),
        lambda: LeafMembers.collect(leaves, everyone, np.zeros(4), len(ensemble.nodes)),
        lambda: LeafMembers.collect(leaves, everyone, np.zeros(5), 1),
        lambda: members.quantiles(leaves, everyone[:, :4], (0.5,)),
    ]:
        with pytest.raises(ValueError, match=r"shape|weights for|do not belong|must give each"):
            call()


@pytest.mark.parametrize(("field", "value"), [("children_left", 0), ("children_right", 99), ("feature", 99)])
def test_a_damaged_model_is_refused_before_its_own_predict_runs(field, value):
    model = DecisionTreeRegressor().fit([[0], [1], [2]], [0, 1, 3])
    getattr(model.tree_, field)[0] = value
    with pytest.raises(ValueError, match=r"damaged.*fit or load it again"):
        compute.contributions(model, [[0]])


def test_large_trees_packed_in_threads_and_walked_in_sorted_order():
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, 4200), random_tree(rng, 4300)] * 13
    ensemble, rows = packed(trees, n_threads=2, keep_origin=True), rng.choice(ODD_VALUES, (130, N_COLUMNS))
    assert ensemble.nodes.tobytes() == packed(trees).nodes.tobytes()
    expected = [[leaf_of(tree, row) for row in rows] for tree in trees[:2]] * 13
    assert_array_equal(ensemble.origin[walk.leaves(ensemble, rows)], expected)


@pytest.mark.parametrize("n_rows", [1, 63, 64, 65, 300])
def test_bit_masks_count_the_rows_in_each_leaf(n_rows):
    rng = np.random.default_rng(n_rows)
    tree, rows = random_tree(rng, 40), rng.choice(ODD_VALUES, (n_rows, N_COLUMNS))
    ensemble = packed([tree], keep_origin=True)
    expected = np.bincount([leaf_of(tree, row) for row in rows], minlength=81)
    assert_array_equal(counts.leaf_counts(ensemble, rows.T, np.full(N_COLUMNS, -1)), expected[ensemble.origin])


@pytest.mark.parametrize(("n_trees", "n_leaves"), [(1, 1), (3, 2), (64, 200), (65, 200), (200, 60)])
def test_quantiles_of_the_rows_that_share_a_leaf(n_trees, n_leaves):
    rng = np.random.default_rng(0)
    offsets = n_leaves * np.arange(n_trees)[:, None]
    own = (offsets + rng.permuted(np.tile(np.arange(200) % n_leaves, (n_trees, 1)), axis=1)).astype(np.uint32)
    y, in_bag, counted = rng.normal(size=200), rng.random(own.shape) < 0.8, rng.random((n_trees, 40)) < 0.9
    levels = (0.0123, 0.4567, 0.9876)
    found = LeafMembers.collect(own, in_bag, y, n_trees * n_leaves).quantiles(own[:, :40].copy(), counted, levels)
    for row in range(40):
        shares = (own == own[:, [row]]) & in_bag & counted[:, [row]]
        reached = np.cumsum((shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)).sum(axis=0)[np.argsort(y)])
        expected = np.sort(y)[np.searchsorted(reached, np.array(levels) * reached[-1])]
        assert_array_equal(found[row], expected if shares.any() else np.nan)


@pytest.mark.slow
def test_a_tree_thousands_of_levels_deep():
    X, y = np.arange(2500.0)[:, None], np.arange(2500.0) % 2
    model = DecisionTreeRegressor().fit(X, y)
    assert model.get_depth() > 2000
    nodes = compute.tree_graph(model, X, row=1250).to_frame()
    assert nodes["depth"].max() == model.get_depth()
    assert_array_equal(nodes["on_path"], model.decision_path(X[[1250]]).toarray()[0])
    assert_allclose(compute.pdp(model, X[:2], 0, grid=X[:, 0]).to_frame()["average"], y, atol=1e-9)
    for method in ("path", "shap"):
        assert_allclose(compute.contributions(model, X, method=method).prediction, y, atol=1e-9)
    assert compute.importances(model, X, y).to_frame()["permutation"].item() == pytest.approx(0.5, abs=0.05)


def test_read_only_and_strided_tables():
    X = np.random.default_rng(0).random((40, 6))
    model = RandomForestRegressor(3, random_state=0).fit(X[:, ::2], X[:, 0])
    X.flags.writeable = False
    for table in (X[:, ::2], X[::-1, ::2], np.asfortranarray(X[:, ::2])):
        assert_allclose(compute.contributions(model, table, method="shap").prediction, model.predict(table))
