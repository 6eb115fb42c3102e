"""`tree="surrogate"` against brute force and the model's own predict."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import assert_conditions_route, own_predictions
from rules import rule_of_each_row
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor
from zoo import KINDS

from treeviz import _checks as checks
from treeviz import compute
from treeviz.compute._tree import surrogate as surrogate_module


class Formula(RegressorMixin, BaseEstimator):
    """A model with no trees, which predicts by a function of the table."""

    def __init__(self, function):
        self.function = function

    def fit(self, X):
        self.feature_names_in_, self.n_features_in_ = np.array(X.columns, object), X.shape[1]
        return self

    def predict(self, X):
        return np.asarray(self.function(X), float)


def surrogate(model, X, **options):
    return compute.tree_graph(model, X, tree="surrogate", **options)


def held_out(n_rows):
    seed = checks.random_state(0).randint(2**31)
    return np.random.default_rng(seed).permutation(n_rows) < n_rows / 4


def assert_agrees_with_brute_force(model, X, weights, max_leaves=8, as_read=None):
    graph = surrogate(model, X, sample_weight=weights, max_leaves=max_leaves)
    rules, predicted, is_test = graph.to_rules(), own_predictions(model, X), held_out(len(X))
    assert graph.tree == "surrogate"
    assert len(rules) <= max_leaves
    as_read = X if as_read is None else as_read
    assert_conditions_route(graph.to_frame(), as_read)

    rule, values = rule_of_each_row(rules, as_read), rules.iloc[:, 2:].to_numpy()
    for position, value in enumerate(values):
        fitted = (rule == position) & ~is_test
        assert_allclose(value, np.average(predicted[fitted], axis=0, weights=weights[fitted]), rtol=1e-4, atol=1e-5)
    expected = r2_score(
        predicted[is_test], values[rule[is_test]], sample_weight=weights[is_test], multioutput="variance_weighted"
    )
    assert graph.fidelity == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(KINDS)[::5])
def test_values_and_fidelity_over_the_zoo(name):
    model, X, _ = KINDS[name].fit(0)
    assert_agrees_with_brute_force(model, X, np.random.default_rng(0).uniform(0.1, 3, len(X)))


@pytest.mark.slow
@settings(max_examples=15, deadline=None)
@given(seed=st.integers(0, 10_000), max_leaves=st.integers(2, 30))
def test_values_and_fidelity_with_categories_flags_and_missing_values(seed, max_leaves):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": rng.choice([-np.inf, -1.5, 0.25, 3, np.inf, np.nan], 60),
            "b": rng.choice([0, 1, np.nan], 60),
            "c": rng.choice(np.array([*"pqrstuv", None]), 60),
        }
    )
    effects = {name: dict(zip(sorted(set(map(str, X[name]))), rng.normal(size=9), strict=False)) for name in X}
    model = Formula(lambda X: sum(np.array([effects[name].get(str(v), 2) for v in X[name]]) for name in X)).fit(X)
    as_read = X.assign(b=X["b"].map({0: "0", 1: "1"}))
    assert_agrees_with_brute_force(model, X, rng.uniform(0.1, 3, 60), max_leaves, as_read)


def test_on_plain_numbers_it_is_the_tree_that_scikit_learn_fits():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=list("abc"))
    model = LinearRegression().fit(X, X @ [3, 2, 1])
    predicted, is_test = model.predict(X), held_out(len(X))
    expected = DecisionTreeRegressor(max_leaf_nodes=8).fit(X[~is_test], predicted[~is_test])
    assert surrogate(model, X).fidelity == pytest.approx(expected.score(X[is_test], predicted[is_test]))
    assert surrogate(model, X, random_state=1).fidelity != surrogate(model, X).fidelity
    assert compute.tree_graph(expected).fidelity is None


@pytest.mark.parametrize(
    ("values", "predictions", "expected"),
    [
        (list("pqrstu"), [0, 9, 0, 9, 0, 9], ["x in {p, r, t}", "x in {q, s, u}"]),
        ([1, 2, 8, np.nan], [0, 0, 9, 0], ["x ≤ 5 or missing", "x > 5"]),
        ([1, 2, 8, np.nan], [0, 0, 0, 9], ["x is present", "x is missing"]),
        ([10**12 + k for k in range(4)], [0, 0, 1, 1], ["x ≤ 1,000,000,000,001", "x > 1,000,000,000,001"]),
        ([1e-12, 3e-12], [1e9, 1e9 + 1e-3], ["x ≤ 2e−12", "x > 2e−12"]),
        ([False, True], [0, 1e-20], ["x = False", "x = True"]),
        ([1, 2], [0.1, 0.1], ["all rows"]),
    ],
)
def test_a_step_is_found_exactly(values, predictions, expected):
    X = pd.DataFrame({"x": values * 12})
    prediction_of = dict(zip(map(str, X["x"]), predictions * 12, strict=True))
    graph = surrogate(Formula(lambda X: [prediction_of[str(value)] for value in X["x"]]).fit(X), X)
    assert sorted(graph.to_rules()["rule"]) == sorted(expected)
    assert graph.fidelity == pytest.approx(1, abs=1e-4)


def test_a_column_of_identifiers_is_not_split_on():
    X = pd.DataFrame({"id": [f"k{k}" for k in range(2000)], "x": np.random.default_rng(0).random(2000)})
    assert set(surrogate(Formula(lambda X: X["x"]).fit(X), X).to_frame()["feature"].dropna()) == {"x"}


def test_a_sparse_table_gives_what_a_dense_one_does():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6)) * (rng.random((200, 6)) < 0.4)
    model = Ridge().fit(X, X @ [5, -4, 3, 0, 0, 0])
    pd.testing.assert_frame_equal(
        surrogate(model, sparse.csr_matrix(X), max_leaves=4).to_frame(), surrogate(model, X, max_leaves=4).to_frame()
    )


def test_texts_are_split_on_their_words():
    texts = ["good film", "bad film", "good play", "bad play", "a film"] * 10
    model = make_pipeline(CountVectorizer(), DecisionTreeRegressor()).fit(texts, [1, 0, 1, 0, 0] * 10)
    assert surrogate(model, texts).to_rules()["rule"].tolist() == ["text: good = 0", "text: good = 1"]


def test_a_chosen_class_is_fitted_alone():
    X = pd.DataFrame({"x": np.arange(90.0)})
    model = LogisticRegression().fit(X, np.repeat(list("pqr"), 30))
    assert list(surrogate(model, X).to_rules())[2:] == ["value_p", "value_q", "value_r"]
    assert 50 < surrogate(model, X, target="r", max_leaves=2).to_frame()["threshold"][0] < 70
    assert 20 < surrogate(model, X, target="p", max_leaves=2).to_frame()["threshold"][0] < 40


def test_rows_of_no_weight_are_counted_but_change_nothing():
    X = pd.DataFrame({"x": np.arange(60.0), "w": [1] * 40 + [0] * 20})
    model = Formula(lambda X: X["x"] ** 2).fit(X[["x"]])
    weighted, short = surrogate(model, X, sample_weight="w"), surrogate(model, X[["x"]][:40])
    assert weighted.fidelity == short.fidelity
    assert weighted.to_rules()["value"].tolist() == short.to_rules()["value"].tolist()
    assert weighted.to_rules()["n"].sum() == 60


def test_offsets_are_left_out():
    X, exposure = pd.DataFrame({"a": [0, 0, 1, 1] * 5}), np.array([1, 3, 1, 3] * 5)
    model = XGBRegressor(objective="count:poisson", n_estimators=60, learning_rate=1, n_jobs=1)
    model.fit(X, exposure * np.where(X["a"], 8, 2), base_margin=np.log(exposure))
    for offset in (0, np.log(exposure)):
        assert_allclose(surrogate(model, X, offset=offset).to_rules()["value"], [2, 8], rtol=1e-3)


def test_a_long_table_is_sampled_but_counted_whole(monkeypatch):
    monkeypatch.setattr(surrogate_module, "MAX_ROWS", 40)
    X = pd.DataFrame({"x": np.arange(100.0)})
    root = surrogate(Formula(lambda X: X["x"]).fit(X), X).to_frame().iloc[0]
    assert (root["n"], root["weight"]) == (100, 30)
