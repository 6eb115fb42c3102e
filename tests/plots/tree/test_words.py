"""What the pictures say, as strings."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from drawing import said
from languages import untranslated
from legibility import faults, texts
from lightgbm import LGBMRegressor
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scenes import scenes
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from zoo import ACCENTED, KINDS, encoded, make_table

import treeviz as tv
from treeviz import compute
from treeviz.compute._tree import tree_graph


def test_the_shelves_tree():
    X = pd.DataFrame([(i, j) for i in range(3) for j in range(3)], columns=["Номер на полке", "Номер полки"])
    model = DecisionTreeClassifier(random_state=0).fit(X, [0, 0, 0, 0, 0, 1, 0, 0, 1])
    assert {*(f"{name}?" for name in X), "Gini 0.346", "Gini 0.444", "≤ 1", "> 1", "9 rows"} <= set(
        said(tv.plot_tree_graph, model, X, impurity=True)
    )
    ax = tv.plot_importances(model, normalize=False)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Номер полки", "Номер на полке"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([16 / 81, 4 / 27])
    assert ax.get_xlabel() == "Use in training (fall in impurity)"


def test_a_huge_tree_marks_what_it_hides():
    X = np.arange(4096)[:, None]
    ax = tv.plot_tree_graph(DecisionTreeRegressor().fit(X, X[:, 0]))
    hidden = [int(text.split()[0].replace(",", "")) for text in texts(ax.figure) if text.endswith(" leaves")]
    assert sum(hidden) == 4096
    assert faults(ax.figure) == []
    shallow = said(tv.plot_tree_graph, DecisionTreeRegressor().fit(X, X[:, 0]), max_depth=1)
    assert shallow.count("2,048 leaves") == 2


def test_a_long_path_skips_its_middle_but_reaches_the_leaf():
    X, y = np.eye(60), 1.5 ** np.arange(60)
    words = said(tv.plot_tree_graph, DecisionTreeRegressor().fit(X, y), X, row=0)
    assert any(re.match(r"\d+ more splits", text) for text in words)
    assert "1" in words


@pytest.mark.parametrize("labels", [[1, 2, 3], [-1, 1], ["yes", "no"], list(range(10, 22))])
def test_classes_keep_their_labels_and_colours(labels):
    X = np.arange(len(labels))[:, None]
    model = DecisionTreeClassifier().fit(X, labels)
    legend = tv.plot_tree_graph(model, ax=Figure().subplots()).get_legend()
    colours = {
        text.get_text(): to_hex(patch.get_facecolor())
        for text, patch in zip(legend.texts, legend.get_patches(), strict=True)
    }
    assert set(colours) == set(map(str, labels))
    assert len(set(colours.values())) == len(labels)
    for label in labels[:3]:
        ax = tv.plot_pdp(model, X, 0, target=label, ax=Figure().subplots())
        assert to_hex(ax.lines[0].get_color()) == colours[str(label)]
        assert ax.get_ylabel().endswith(f" {label}")


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "tree", ["The most typical of 20 trees", "As drawn, it captures"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


def stump(values, name="x"):
    X = pd.DataFrame({name: values * 10})
    return DecisionTreeRegressor(max_depth=1).fit(X, X[name] != values[0]), X


@pytest.mark.parametrize("name", ["MonthsSincePurchase", "Kraftfahrzeughaftpflichtversicherungsbeitrag"])
@pytest.mark.parametrize("orientation", ["vertical", "horizontal"])
def test_a_box_grows_before_its_word_breaks(name, orientation):
    ax = tv.plot_tree_graph(*stump([0, 1], name), orientation=orientation, ax=Figure((8, 5)).subplots())
    assert f"{name}?" in texts(ax.figure)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1, 2], {"= 0", "≥ 1"}),
        ([0, 1, 500], {"= 0", "≥ 1"}),
        ([1, 2, 3], {"≤ 1", "≥ 2"}),
        ([0, 0.5, 2], {"≤ 0.2", "> 0.2"}),
        ([-1, 0, 1], {"≤ −1", "> −1"}),
        ([1500, 1501, 1600], {"≤ 1,500", "> 1,500"}),
    ],
)
def test_counts_read_as_a_person_says_them(values, expected):
    assert expected <= set(said(tv.plot_tree_graph, *stump(values)))


def test_two_categories_are_each_named():
    X = pd.DataFrame({"Records": ["no", "yes"]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(X, [0, 1])
    assert {"= no", "= yes"} <= set(said(tv.plot_tree_graph, model, X))


def test_or_missing_is_said_only_where_values_are_missing():
    X = pd.DataFrame({"group": [0, 0, 0, 1, 1], "x": [1.5, 9.5, np.nan, 1.5, 9.5]})
    imputer = SimpleImputer(strategy="constant", fill_value=9.5)
    model = make_pipeline(imputer, DecisionTreeRegressor()).fit(X, [0, 5, 5, 100, 105])
    assert sorted(text for text in said(tv.plot_tree_graph, model, X) if text.startswith(">")) == [
        "> 5.5",
        "> 5.5 or missing",
    ]
    assert "missing" not in " ".join(said(tv.plot_tree_graph, model))
    assert compute.tree_graph(model, X).to_frame()["condition"].str.endswith("or missing").sum() == 2


def test_feature_formats_word_thresholds_and_the_marked_row():
    words = said(tv.plot_tree_graph, *stump([1000.5, 1400.5]), row=1, feature_formats={"x": "{x:,.1f} m²"})
    assert {"≤ 1,200.0 m²", "x? (here 1,400.5 m²)"} <= set(words)


@pytest.mark.parametrize("max_depth", [0, 1, 2, None])
def test_a_surrogate_states_the_fidelity_of_what_is_drawn(max_depth):
    X = pd.DataFrame({"x": np.random.default_rng(0).random(200)})
    graph = compute.tree_graph(LinearRegression().fit(X, X["x"]), X, tree="surrogate", max_leaves=6)
    nodes, predicted = graph.to_frame(), graph.tables["held_out_predictions"][0]

    def drawn_value(x, node=0):  # the model predicts x itself
        children = nodes.index[nodes["parent"] == node]
        if children.empty or nodes["depth"][node] == max_depth:
            return nodes["value"][node]
        return drawn_value(x, children[1] if x > nodes["threshold"][node] else children[0])

    expected = r2_score(predicted, [drawn_value(x) for x in predicted])
    stated = re.search(r"captures (\d+)%", " ".join(said(tv.plot_tree_graph, graph, max_depth=max_depth, note=False)))
    assert int(stated[1]) == round(100 * max(expected, 0))


def test_a_sample_is_owned_up_to(monkeypatch):
    monkeypatch.setattr(tree_graph, "ROWS_FOR_TYPICAL", 10)
    X, y = make_table(0)
    words = " ".join(said(tv.plot_tree_graph, RandomForestClassifier(2, max_depth=1).fit(X, y > 0), X))
    assert "chosen on a sample of 10 rows" in words


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "options"),
    [
        (encoded(RandomForestClassifier(2, random_state=0)), {"row": 3, "impurity": True}),
        (encoded(RandomForestClassifier(2, random_state=0)), {"splits": "data", "tree": "surrogate"}),
        (encoded(RandomForestClassifier(2, random_state=0)), {"kind": "rules", "row": 3}),
        (LGBMRegressor(n_estimators=2, min_data_per_group=2, verbose=-1), {"splits": "data", "row": 3}),
    ],
)
def test_no_phrase_bypasses_the_catalogue(model, options):
    X, signal = make_table(0, text="category")
    y = (signal > 0).astype(int)
    model.fit(X, y)

    def draw():
        return tv.plot_tree_graph(model, X, y, **options, ax=Figure((12, 8)).subplots())

    assert untranslated(draw, names=[*X, *"wyz", ACCENTED]) == []


def test_with_many_outputs_the_picture_says_which_it_shows_and_follows():
    model = DecisionTreeRegressor().fit([[0], [1]], [[0, 0, 0, 0], [1, 2, 3, 4]])
    words = " ".join(said(tv.plot_tree_graph, model, [[0], [1]], row=1))
    assert all(text in words for text in ("output 2: 3", "(+0.500)", "change in output 0.", "3 of 4 targets"))


def test_missing_values_come_before_a_negation_and_a_class_is_a_percent():
    X = pd.DataFrame({"job": ["fixed", "fixed", "free", "part", np.nan]})
    model = make_pipeline(OneHotEncoder(), DecisionTreeClassifier(max_depth=1)).fit(X, list("aabbb"))
    assert {"is missing or ≠ fixed", "60%"} <= set(said(tv.plot_tree_graph, model, X, target="b"))
    graph = compute.tree_graph(model, X)
    assert "is missing or ≠ fixed" in graph.to_graphviz().source
    assert "job ≠ fixed or missing" in set(graph.to_frame()["condition"])


def test_a_derived_columns_name_is_worded_in_the_figures_language():
    model, X, _ = KINDS["splines"].fit(0)
    graph = pickle.loads(pickle.dumps(compute.tree_graph(model, X)))
    assert any(" spline " in name for name in graph.to_frame()["feature"].dropna())
    with tv.config_context(language="ru"):
        source = graph.to_graphviz().source
    assert ", сплайн " in source
    assert "spline" not in source


def test_a_class_that_is_a_number_is_kept_apart_from_its_share():
    model = DecisionTreeClassifier(max_depth=1).fit([[0], [0], [0], [0], [1]], [1, 1, 1, 2, 2])
    assert "1: 75%" in texts(tv.plot_tree_graph(model, ax=Figure().subplots()).figure)
    assert "1: 75%" in compute.tree_graph(model).to_graphviz().source


@pytest.mark.parametrize("max_depth", [1, None])
def test_a_forests_tree_states_how_well_what_is_drawn_agrees_with_the_forest(max_depth):
    X = np.random.default_rng(0).random((200, 2))
    forest = RandomForestRegressor(5, max_depth=2, max_features=1, random_state=0).fit(X, X.sum(axis=1))
    graph = compute.tree_graph(forest, X)
    own = forest[graph.tree]
    nodes = own.decision_path(X).indices.reshape(200, 3)[:, max_depth or 2]
    expected = r2_score(forest.predict(X), own.tree_.value[nodes, 0, 0])
    assert f"captures {expected:.0%} of" in " ".join(said(tv.plot_tree_graph, graph, max_depth=max_depth))
    assert graph.fidelity == pytest.approx(r2_score(forest.predict(X), own.predict(X)))


def test_a_low_axes_gets_one_line_boxes_with_the_prediction_first():
    X = pd.DataFrame({"age": np.arange(40.0) + 0.25})
    model = DecisionTreeRegressor(max_depth=2).fit(X, 100 + X["age"] // 10)
    words = texts(tv.plot_tree_graph(model, X, ax=Figure((7, 1.5), layout="constrained").subplots()).figure)
    assert {"101.5 · age?", "100 · 10 rows", "103 · 10 rows"} <= set(words)


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, DecisionTreeClassifier])
def test_three_leaves_with_their_data_and_a_path_fit_a_small_figure(kind):
    X = pd.DataFrame({"age": np.arange(60.0) + 0.25})
    y = (X["age"] // 20).astype(int)
    figure = tv.plot_tree_graph(kind().fit(X, y), X, y, row=50, splits="data", ax=Figure((6, 4)).subplots()).figure
    assert " ".join(texts(figure)).count("20 rows") == 3
    assert faults(figure) == []
