"""The table of rules and the partition say what the model predicts."""

import re

import numpy as np
import pandas as pd
import pytest
from drawing import pixels, said
from hypothesis import given, settings
from hypothesis import strategies as st
from legibility import faults, texts
from lightgbm import LGBMRegressor
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

AGES = pd.DataFrame({"age": np.arange(100.0) + 0.25})
STEP = np.where(AGES["age"] < 20, 50.0, 10.0)


def in_days(X):
    return X.apply(lambda column: (column - pd.Timestamp(0)).dt.days)


def mixed_table(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "number": np.where(rng.random(80) < 0.2, np.nan, rng.random(80)),
            "label": rng.choice(list("abcde"), 80),
            "date": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 300, 80), "D"),
            "binned": rng.random(80),
        }
    )
    return X, rng.normal(size=80)


def tree_of(X, y, features, **options):
    steps = {
        "number": "passthrough",
        "label": OneHotEncoder(sparse_output=False),
        "date": FunctionTransformer(in_days),
        "binned": KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform"),
    }
    columns = make_column_transformer(*((steps[name], [name]) for name in features))
    return make_pipeline(columns, DecisionTreeRegressor(random_state=0, **options)).fit(X, y)


def test_a_rule_has_its_share_its_prediction_and_what_was_observed():
    model = DecisionTreeRegressor().fit(AGES, STEP)
    words = said(tv.plot_tree_graph, model, AGES, STEP + 3, kind="rules", row=50)
    assert {"age ≤ 20", "20%", "50", "53", "age > 20", "80%", "10", "13"} <= set(words)
    assert "Bold: row 50." in " ".join(words)


def test_observed_shares_follow_the_weights():
    model, y = DecisionTreeClassifier().fit(AGES, STEP > 20), np.arange(100) % 2 == 0
    words = said(tv.plot_tree_graph, model, AGES, y, kind="rules", sample_weight=np.where(y, 3, 1))
    assert words.count("75%") == 2


@pytest.mark.parametrize("size", [(7, 1.6), (2.2, 6), (3, 2.5), (9, 7)])
def test_the_rules_cover_all_rows_at_any_shape(size):
    model = DecisionTreeRegressor(random_state=0).fit(AGES, AGES["age"] ** 2)
    figure = tv.plot_tree_graph(model, AGES, kind="rules", ax=Figure(size, layout="constrained").subplots()).figure
    rules = [text.replace("≤", "<=") for text in texts(figure) if "age" in text]
    selected = np.array([AGES.eval(rule) for rule in rules])
    assert len(rules) > 2
    assert (selected.sum(axis=0) == 1).all()
    assert [text for text in texts(figure) if text.endswith("%")] == [f"{n}%" for n in selected.sum(axis=1)]
    assert faults(figure) == []


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.permutations(["number", "label", "date", "binned"]), st.integers(0, 99))
def test_each_dot_lies_in_a_rectangle_of_its_prediction(names, seed):
    X, y = mixed_table(seed)
    model = tree_of(X, y, names[:2], max_leaf_nodes=9)
    ax = tv.plot_tree_graph(model, X, y, kind="partition", features=names[:2], ax=Figure().subplots())
    rectangles, _, dots = ax.collections
    x, height = (np.asarray(dots.get_offsets()) - 1e-9).T  # a date on the threshold belongs to the earlier ones
    holds = np.array([path.contains_points(np.c_[x, height]) for path in rectangles.get_paths()])
    assert (holds.sum(axis=0) == 1).all()
    np.testing.assert_allclose(rectangles.get_array()[holds.argmax(axis=0)], model.predict(X))


def test_earlier_splits_are_heavier():
    X = pd.DataFrame({"a": [0.0, 0, 2, 2], "b": [0.0, 4, 0, 4]})
    lines = tv.plot_tree_graph(DecisionTreeRegressor().fit(X, [0, 0, 8, 9]), kind="partition", ax=Figure().subplots())
    first, second = lines.collections[1].get_segments()
    assert (first[:, 0].tolist(), second[:, 1].tolist(), second[0, 0]) == ([1, 1], [2, 2], 1)
    assert np.diff(lines.collections[1].get_linewidths()) < 0


def test_one_feature_gives_steps_over_the_dots():
    ax = tv.plot_tree_graph(
        DecisionTreeRegressor().fit(AGES, STEP), AGES, STEP + 1, kind="partition", ax=Figure().subplots()
    )
    x, y = ax.lines[0].get_data()
    assert (x[1:3].tolist(), y.tolist()) == ([19.75, 19.75], [50, 50, 10, 10])
    np.testing.assert_array_equal(ax.collections[0].get_offsets(), np.c_[AGES, STEP + 1])


def test_what_a_boosters_tree_adds_is_not_drawn_over_the_true_values():
    model = LGBMRegressor(n_estimators=2, min_child_samples=5, verbose=-1).fit(AGES, STEP)
    ax = tv.plot_tree_graph(model, AGES, STEP, tree=1, kind="partition", ax=Figure().subplots())
    assert (ax.get_ylabel(), len(ax.collections)) == ("Added by this tree", 0)


def test_a_tree_of_more_features_is_refused_with_a_call_that_works():
    X, y = mixed_table(0)
    model = tree_of(X, y, ["number", "label", "date"])
    with pytest.raises(ValueError, match="tree='surrogate' and features=") as refusal:
        tv.plot_tree_graph(model, X, kind="partition", ax=Figure().subplots())
    features = re.search(r"features=\('(\w+)', '(\w+)'\)", str(refusal.value)).groups()
    ax = tv.plot_tree_graph(model, X, kind="partition", tree="surrogate", features=features, ax=Figure().subplots())
    assert {ax.get_xlabel(), ax.get_ylabel()} == set(features)
    assert set(compute.tree_graph(model, X, tree="surrogate", features=features).tables["splits"]["feature"]) <= {
        *features
    }


@pytest.mark.parametrize("kind", ["rules", "partition"])
@pytest.mark.parametrize("features", [["date", "label"], ["binned", "number"]])
def test_a_saved_result_draws_the_same(kind, features, tmp_path):
    X, y = mixed_table(1)
    graph = compute.tree_graph(tree_of(X, y + 3 * (X["label"] == "a"), features, max_leaf_nodes=6), X, y, row=2)
    graph.save(tmp_path / "all")
    graph.save(tmp_path / "bare", data=False)
    first, second, bare = (
        tv.plot_tree_graph(each, kind=kind, ax=Figure().subplots()).figure
        for each in (graph, tv.load(tmp_path / "all"), tv.load(tmp_path / "bare"))
    )
    assert pixels(first) == pixels(second)
    assert all(name in " ".join(texts(bare)) for name in features)


def test_a_partition_has_no_note_on_counts_and_a_chart_of_dates_ends_in_dates():
    X, y = mixed_table(0)
    graph = compute.tree_graph(tree_of(X, y, ["date"], max_depth=1), X[:50], y[:50], row=0)
    assert "Counts" not in " ".join(said(tv.plot_tree_graph, graph, kind="partition"))
    words = said(tv.plot_tree_graph, graph, splits="data")
    assert {"Counts are of the 50 rows given.", f"{X['date'][:50].min():%Y-%m-%d}"} <= set(words)
