"""`interactions` against the definitions, and its arguments."""

import pickle
from functools import partial
from itertools import combinations
from math import factorial

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import own_margins, own_predictions
from pandas.testing import assert_frame_equal
from partial_dependences import SQUARE, mean_square, terms_by_definition
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, make_table

from treeviz import compute
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.study import load_study
from treeviz.compute._interactions import pairs
from treeviz.compute._interactions.interactions import strongest_partner

X, Y = make_table(0, 150)
FOREST = RandomForestRegressor(5, max_depth=5, random_state=0).fit(X, Y)
METHODS = pytest.mark.parametrize("method", ["h", "shap"])


def square_tree(y):
    return DecisionTreeRegressor(random_state=0).fit(SQUARE, y)


def assert_matches_definition(model, rows, margins_of, weights=None, tolerance=1e-9):
    result = compute.interactions(model, rows, sample_weight=weights)
    terms = terms_by_definition(margins_of, rows, weights)
    frame, by_row = result.to_frame(), result.by_row
    for pair in combinations(rows, 2):
        pure = terms[pair]
        if pair not in by_row:
            assert_allclose(pure, 0, atol=tolerance)
            continue
        assert_allclose(by_row[pair], pure.T.ravel(), atol=tolerance)
        own = frame.xs(pair, level=["feature_1", "feature_2"], drop_level=False)
        assert_allclose(own["strength"], np.sqrt(mean_square(pure, weights)), atol=tolerance)
        joint = mean_square(pure + terms[pair[:1]] + terms[pair[1:]], weights)
        assert_allclose(own["h2"] * joint, mean_square(pure, weights), atol=10 * tolerance)


@pytest.mark.parametrize(
    ("y", "strength", "h2"), [([0, 4, 10, 14], 0, 0), ([0, 0, 0, 10], 2.5, 1 / 3), ([0, 10, 10, 0], 5, 1)]
)
def test_worked_examples(y, strength, h2):
    frame = compute.interactions(square_tree(y), SQUARE).to_frame()
    assert frame.index.tolist() == [("a", "b")]
    assert frame.index.names == ["feature_1", "feature_2"]
    assert frame.iloc[0].to_dict() == pytest.approx({"strength": strength, "h2": h2, "share": h2})


@pytest.mark.slow
def test_worked_example_of_shap():
    result = compute.interactions(square_tree([0, 0, 0, 10]), SQUARE, method="shap")
    assert_allclose(result.by_row["a", "b"], [2.5, -2.5, -2.5, 2.5])
    assert result.to_frame().iloc[0].to_dict() == pytest.approx({"strength": 2.5, "share": 1 / 3})


@pytest.mark.slow
@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_model(name):
    kind = KINDS[name]
    model, rows, _ = kind.fit(0)
    margins_of = partial(own_margins if kind.is_sum or name == "logistic" else own_predictions, model)
    if kind.is_sum and compute.contributions(model, rows[:1]).scale == "response":
        margins_of = partial(own_predictions, model)
    weights = np.random.default_rng(0).integers(0, 4, 14) if len(name) % 2 else None
    assert_matches_definition(model, rows[:14], margins_of, weights, kind.tolerance if kind.is_sum else 1e-6)


@pytest.mark.slow
@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(1, 70), st.booleans())
def test_random_forests_rows_and_weights(seed, n_rows, is_weighted):
    table, y = make_table(seed, 140)
    model = RandomForestRegressor(2, random_state=seed).fit(table[70:], y[70:])
    weights = np.random.default_rng(seed).exponential(size=n_rows) if is_weighted else None
    assert_matches_definition(model, table[:n_rows], model.predict, weights)


def expected_value(tree, row, known, node=0):
    """The path-dependent game: a split on an unknown feature is averaged by cover."""
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0:
        return tree.value[node, 0, -1]
    if tree.feature[node] in known:
        return expected_value(tree, row, known, left if row[tree.feature[node]] <= tree.threshold[node] else right)
    cover = tree.weighted_n_node_samples
    return sum(cover[child] * expected_value(tree, row, known, child) for child in (left, right)) / cover[node]


def shap_interaction(tree, row, j, k):
    others = [feature for feature in range(len(row)) if feature not in (j, k)]
    total = 0.0
    for size in range(len(others) + 1):
        weight = factorial(size) * factorial(len(others) - size) / factorial(len(others) + 1)
        for known in combinations(others, size):
            both, first, second, neither = (
                expected_value(tree, row, known + more) for more in [(j, k), (j,), (k,), ()]
            )
            total += weight * (both - first - second + neither)
    return total


def test_shap_pairs_match_their_definition_for_a_class_with_weights_and_chosen_features():
    table, y = make_friedman1(60, 5, random_state=0)
    table = table.astype(np.float32)
    model = RandomForestClassifier(2, max_depth=5, random_state=0).fit(table, y > np.median(y))
    rows, weights = table[:4], [1, 2, 0, 3]
    options = {"features": [3, 0, 1], "sample_weight": weights, "target": False, "feature_names": list("abcde")}
    result = compute.interactions(model, rows, method="shap", **options)
    assert sorted(result.by_row) == [("a", "b"), ("a", "d"), ("b", "d")]
    for j, k in combinations([0, 1, 3], 2):
        pair = ("abcde"[j], "abcde"[k])
        expected = -np.mean([[shap_interaction(each.tree_, row, j, k) for row in rows] for each in model], axis=0)
        assert_allclose(result.by_row[pair], expected, atol=1e-12)
        assert result.to_frame().loc[pair, "strength"] == pytest.approx(np.average(abs(expected), weights=weights))


def test_shap_pairs_of_several_classes_agree_with_xgboost():
    model = xgboost.XGBClassifier(n_estimators=3, max_depth=3).fit(X, np.digitize(Y, [-1, 1]))
    theirs = model.get_booster().predict(xgboost.DMatrix(X), pred_interactions=True)
    by_row = compute.interactions(model, X, method="shap").by_row
    for j, k in combinations(range(3), 2):
        assert_allclose(by_row[X.columns[j], X.columns[k]], 2 * theirs[:, :, j, k].T.ravel(), atol=1e-5)


@METHODS
def test_a_link_and_offsets_make_no_interaction(method):
    exposure = np.log(np.arange(len(X)) % 3 + 1)
    model = xgboost.XGBRegressor(n_estimators=8, max_depth=1, objective="count:poisson")
    model.fit(X, np.exp(Y / 3 + exposure), base_margin=exposure)
    result = compute.interactions(model, X.assign(exposure=exposure), method=method, offset="exposure")
    assert result.to_frame().empty
    assert result.by_row.shape == (len(X), 0)


def test_predict_finds_exactly_no_interaction_in_an_additive_model():
    rows = X.fillna(0)
    model = GradientBoostingRegressor(n_estimators=3, max_depth=1, init=LinearRegression()).fit(rows, Y)
    assert not compute.interactions(model, rows[:20]).to_frame()["strength"].any()


def test_predict_undoes_a_log_link():
    rows = X.fillna(0)
    poisson = lightgbm.LGBMRegressor(objective="poisson", linear_tree=True, num_leaves=2, n_estimators=9, verbose=-1)
    poisson.fit(rows, np.exp(Y / 3))
    assert_matches_definition(poisson, rows[:10], partial(poisson.predict, raw_score=True))


@METHODS
def test_friedmans_one_interaction_comes_first_by_far(method):
    table, y = make_friedman1(1500, 8, random_state=0)
    model = xgboost.XGBRegressor(n_estimators=60, max_depth=3).fit(table, y)
    names = [f"x{k}" for k in range(8)]
    strength = compute.interactions(model, table, method=method, n_rows=200, feature_names=names).to_frame()["strength"]
    assert strength.index[0] == ("x0", "x1")
    assert strength.iloc[0] > 3 * strength.iloc[1]
    assert strength.is_monotonic_decreasing


@pytest.mark.slow
@METHODS
def test_many_pairs_are_streamed_and_the_strongest_kept(method, monkeypatch):
    table, y = make_friedman1(300, 30, random_state=0)
    model = RandomForestClassifier(6, random_state=0).fit(table, np.digitize(y, [12, 16]))
    held = compute.interactions(model, table[:70], method=method)
    monkeypatch.setattr(pairs, "_HELD_NUMBERS", 0)
    monkeypatch.setattr(pairs, "_PAIRS_AT_ONCE", 150)
    streamed = compute.interactions(model, table[:70], method=method)
    assert_frame_equal(streamed.to_frame(), held.to_frame())
    assert_frame_equal(streamed.by_row, held.by_row)
    largest = held.to_frame()["strength"].groupby(["feature_1", "feature_2"]).max()
    assert len(largest) > 200
    assert_array_equal(largest[held.by_row.columns], largest.nlargest(200))


@pytest.mark.slow
@METHODS
def test_workers_change_nothing(method, monkeypatch):
    table, y = make_friedman1(1500, 6, random_state=0)
    model = compute.prepare(RandomForestRegressor(7, random_state=0).fit(table, y))
    run = partial(compute.interactions, model, table, method=method, n_rows=300)
    alone, together = run(n_jobs=1), run(n_jobs=3)
    assert_frame_equal(together.to_frame(), alone.to_frame(), check_exact=True)
    assert_frame_equal(together.by_row, alone.by_row, check_exact=True)

    # A process or a cluster gets its tasks pickled.
    monkeypatch.setattr(Runner, "run", lambda self, tasks: [pickle.loads(pickle.dumps(task))() for task in tasks])
    assert_frame_equal(run(n_jobs=2).by_row, alone.by_row, check_exact=True)


def test_a_sample_is_seeded_stated_and_has_weight():
    weights = np.arange(len(X)) % 3
    result = compute.interactions(FOREST, X, n_rows=40, sample_weight=weights)
    rows = result.by_row.index
    assert "a sample of 40 of 150 rows" in repr(result)
    assert weights[rows].all()
    assert_frame_equal(
        result.to_frame(), compute.interactions(FOREST, X.loc[rows], sample_weight=weights[rows]).to_frame()
    )
    assert rows.equals(compute.interactions(FOREST, X, n_rows=40, sample_weight=weights).by_row.index)
    assert not rows.equals(
        compute.interactions(FOREST, X, n_rows=40, sample_weight=weights, random_state=1).by_row.index
    )
    assert "sample" not in repr(compute.interactions(FOREST, X, n_rows=None))


def test_chosen_features_keep_their_numbers_and_the_tables_order():
    whole = compute.interactions(FOREST, X).to_frame()
    assert_frame_equal(compute.interactions(FOREST, X, features=["d", "a"]).to_frame(), whole.loc[[("a", "d")]])


def test_predict_takes_the_top_features_and_says_so():
    table = np.random.default_rng(0).normal(size=(120, 10))
    y = table[:, 2:].sum(axis=1) + 3 * table[:, 8] * table[:, 9]
    model = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(table, y)
    result = compute.interactions(model, table, feature_names=list("abcdefghij"))
    assert "a sample of 100 of 120 rows, the top 8 features only, through predict" in repr(result)
    assert sorted(result.by_row) == list(combinations("cdefghij", 2))
    assert result.to_frame().index[0] == ("i", "j")


@pytest.mark.parametrize("model", [DecisionTreeRegressor(random_state=0), LinearRegression()])
def test_sparse_tables_give_the_same(model):
    table = X.fillna(0).to_numpy()[:30]
    model.fit(table, Y[:30])
    assert_frame_equal(
        compute.interactions(model, sparse.csr_matrix(table)).by_row, compute.interactions(model, table).by_row
    )


@METHODS
def test_several_targets_add_a_level_and_survive_pickling(method):
    model = RandomForestClassifier(3, max_depth=4, random_state=0).fit(X, pd.cut(Y, 3, labels=["p", "q", "r"]))
    result = pickle.loads(pickle.dumps(compute.interactions(model, X, method=method)))
    one = compute.interactions(model, X, method=method, target="q")
    assert result.to_frame().index.names == ["target", "feature_1", "feature_2"]
    assert_frame_equal(result.to_frame().loc["q"], one.to_frame())
    assert_frame_equal(result.by_row.loc["q"], one.by_row, check_like=True)


def test_the_strongest_partner():
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 4)))
    model = DecisionTreeRegressor().fit(table, 5 * table[0] * table[2] + table[0] * table[1] + 9 * table[3])
    study = load_study({"model": model, "X": table})
    assert [strongest_partner(study, feature) for feature in range(4)] == [2, 0, 0, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "friedman"}, "pass one of 'h', 'shap'"),
        ({"features": "a"}, "at least two columns"),
        ({"features": ["a", "z"]}, "'z' is not a column"),
        ({"n_rows": 0}, "n_rows must be a whole number"),
        ({"max_memory": 1000}, "lower n_rows"),
        ({"max_memory": 1000, "method": "shap"}, "lower n_rows"),
        ({"offset": 0}, "offset"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        compute.interactions(FOREST, X, **options)


def test_shap_needs_trees():
    with pytest.raises(ValueError, match="Pass method='h'"):
        compute.interactions(LinearRegression().fit(SQUARE, range(4)), SQUARE, method="shap")
