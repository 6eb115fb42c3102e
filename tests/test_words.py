"""What the pictures say, as strings."""

import io
import re
import shutil
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from legibility import faults, texts
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scenes import fitted, in_pipeline, scenes
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from zoo import KINDS

import treeviz as tv
from treeviz import compute, datasets
from treeviz._plots.style.fonts import Font
from treeviz._text.labels import Labels


def said(plot, *arguments, **options):
    return texts(plot(*arguments, **options, ax=Figure().subplots()).figure)


def test_the_shelves_tree():
    X = pd.DataFrame([(i, j) for i in range(3) for j in range(3)], columns=["Номер на полке", "Номер полки"])
    model = DecisionTreeClassifier(random_state=0).fit(X, [0, 0, 0, 0, 0, 1, 0, 0, 1])
    assert {*X.columns, "Gini 0.346", "Gini 0.444", "≤ 1", "> 1", "9 rows"} <= set(
        said(tv.plot_tree_graph, model, X, impurity=True)
    )
    ax = tv.plot_importances(model, normalize=False)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Номер полки", "Номер на полке"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([16 / 81, 4 / 27])
    assert ax.get_xlabel() == "Fall in impurity"


def test_the_boston_path_and_waterfall(boston):
    model = DecisionTreeRegressor(max_depth=3, random_state=256).fit(*boston)
    ax = tv.plot_contributions(model, boston[0], row=367, top=3)
    labels = ["Average", "LSTAT = 13.33", "RM = 3.863", "DIS = 1.511", "9 other features", "Prediction"]
    assert [label.get_text() for label in ax.get_yticklabels()] == labels
    assert {"22.53", "+3.42", "−2.60", "−0.44", "0", "22.91", "Row 367.", "Raises it"} <= set(texts(ax.figure))
    assert [bar.get_x() + bar.get_width() for bar in ax.patches][-1] == pytest.approx(22.9052, abs=1e-4)
    assert {"RM (here 3.863)", "≤ 6.94 (−2.60)", "19.9", "22.9"} <= set(
        said(tv.plot_tree_graph, model, boston[0], row=367)
    )


def test_a_one_hot_column_is_one_bar():
    X = pd.DataFrame({"c": list("abc")})
    model = in_pipeline(DecisionTreeRegressor(), X).fit(X, [0, 9, 0])
    assert {"c = b", "+6.00", "3", "9"} <= set(said(tv.plot_contributions, model, X, row=1))
    assert {"c", "= b", "≠ b"} <= set(said(tv.plot_tree_graph, model))


def test_log_odds_are_named_and_given_as_probabilities():
    model = xgboost.XGBClassifier(n_estimators=1).fit(np.zeros((4, 1)), [0, 0, 0, 1])
    words = said(tv.plot_contributions, model, np.zeros((1, 1)))
    assert {"Average (25%)", "−1.1", "25%", "Probability of class 1, by path contributions"} <= set(words)
    assert "The amounts on the right are log-odds" in " ".join(words)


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


def test_the_users_text_stays_text():
    names = ["a_$_b_$", 'R&D <5 "x"', "<b>\\N</b>"]
    X = pd.DataFrame(
        {names[0]: [0, 1] * 4, names[1]: ["$0-$10", "$0-$10", "$10+", "$10+"] * 2, names[2]: np.repeat([1, 5], 4)}
    )
    y = pd.Series(np.arange(8.0), name="$a$")
    model = in_pipeline(DecisionTreeRegressor(), X).fit(X, y)
    figure = Figure(figsize=(14, 8), layout="constrained")
    axes = figure.subplots(2, 2).ravel()
    tv.plot_tree_graph(model, X, y, ax=axes[0])
    tv.plot_contributions(model, X, row=0, ax=axes[1])
    tv.plot_pdp(model, X, names[0], y=y, value_format="${x:.0f}$", ax=axes[2])
    tv.plot_importances(model, ax=axes[3])
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    expected = {*names, "= $0-$10", 'R&D <5 "x" = $0-$10', "Predicted $a$", "$2$"}
    assert expected <= set(ElementTree.fromstring(svg.getvalue()).itertext())
    assert expected <= set(texts(figure))

    graph = compute.tree_graph(model).to_graphviz()
    assert r'label="R&amp;D <5 \"x\"\n' in graph.source
    assert r'label="<b>\\N</b>\n' in graph.source
    if shutil.which("dot"):
        assert {*names, "= $0-$10"} <= set(ElementTree.fromstring(graph.pipe(format="svg")).itertext())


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


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("ames", "importances-both", ["Impurity (MDI)", "Permutation (MDA)", "Share of total importance"]),
        (
            "ames",
            "pdp-observed",
            ["Predicted Sale_Price", "LOESS", "Observed trend", "Mean if all rows had this value"],
        ),
        ("ames", "pdp-ale", ["Local effect (ALE) on predicted value"]),
        ("ames", "intervals", ["90% out-of-bag interval: holds the true value in", "of 733 rows", "True, outside"]),
        ("ames", "coverage", ["Nominal 90%", "All rows", "90% out-of-bag interval"]),
        ("ames", "tree", ["of 20, the closest to the forest"]),
        ("credit", "pdp", ["Probability of good", "missing"]),
        ("credit", "coverage", ["Venn–Abers bounds", "Observed share of good"]),
        ("credit-booster", "beeswarm", ["Path contribution to log-odds of good", "missing"]),
        ("200-categories", "pdp-categories", ["rarer categories not shown"]),
        ("500-features", "importances", ["486 other features"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


def test_the_trees_spread_is_not_called_an_interval_and_training_rows_are_named():
    model, train, _, _ = fitted("ames")
    words = " ".join(said(tv.plot_intervals, model, *train))
    assert "Spread of the trees (middle 90%)" in words
    assert "2,197 training rows" in words
    assert "interval" not in words.lower()
    assert "Shuffled on training rows" in " ".join(said(tv.plot_importances, model, *train, n_repeats=1))


def test_sampled_dots_are_declared():
    X = np.random.default_rng(0).random((6000, 2))
    model = DecisionTreeRegressor(max_depth=3).fit(X, X[:, 0])
    assert "Dots: a sample of 5,000 of 6,000 rows." in said(tv.plot_contributions, model, X)


def test_labels_and_formats_are_the_users():
    model, _, (X, y), _ = fitted("ames")
    options = {"feature_labels": {"Gr_Liv_Area": "Living area"}, "target_label": "price", "value_format": "${x:,.0f}"}
    assert {"Living area", "Predicted price", "$200,000"} <= set(said(tv.plot_pdp, model, X, "Gr_Liv_Area", **options))
    model, _, (X, y), _ = fitted("credit")
    assert "Probability of repaid" in said(tv.plot_pdp, model, X, "Age", y=y, class_labels={"good": "repaid"})


def test_several_targets_ask_for_one():
    model, _, (X, _), _ = fitted("penguins")
    with pytest.raises(ValueError, match="pass target= as one of 'Adelie', 'Chinstrap', 'Gentoo'"):
        tv.plot_contributions(model, X)
    assert f"Probability of {model.predict(X[:1])[0]}, by path contributions" in said(
        tv.plot_contributions, model, X[:1]
    )


TITLES = ["What matters", "How the top features act", "tree", "Why this prediction", "How sure it is"]


def sections(figure):
    titles = " ".join(ax.get_title("left") for ax in figure.axes).replace("\n", " ")
    return [title for title in TITLES if title in titles]


@pytest.mark.parametrize("table", ["ames", "credit"])
@pytest.mark.parametrize("library", ["pipeline", "histogram", "xgboost", "lightgbm", "catboost"])
def test_the_report_speaks_in_the_users_terms(table, library):
    X, y = getattr(datasets, f"load_{table}")()
    text, is_class = list(X.select_dtypes(exclude="number")), table == "credit"
    if library == "pipeline":
        model = fitted(table)[0]
    elif library == "catboost":
        X = X.fillna(dict.fromkeys(text, "unknown"))
        model = (
            KINDS["cat-binary" if is_class else "cat"]
            .make(0)
            .set_params(cat_features=text, one_hot_max_size=2, iterations=20)
            .fit(X[:2000], y[:2000])
        )
    else:
        name = {
            "histogram": ("histogram", "histogram-binary"),
            "xgboost": ("xgb", "xgb-binary"),
            "lightgbm": ("lgb", "lgb-labels"),
        }[library][is_class]
        y = (y == "good").astype(int) if library == "xgboost" and is_class else y
        model = KINDS[name].make(0).fit(X.astype(dict.fromkeys(text, "category"))[:2000], y[:2000])
    figure = tv.plot_report(
        model, X[2500:], y[2500:], calibration=None if library == "pipeline" else (X[2000:2500], y[2000:2500])
    )
    assert sections(figure) == [title for title in TITLES if (title, library) != ("tree", "catboost")]
    assert not re.search(r"__|\bx\d|≤ 0\.5\b|nan|inf\b", " ".join(texts(figure)))
    assert faults(figure) == []


def test_the_report_leaves_out_what_cannot_be_given():
    X = np.random.default_rng(0).random((50, 2))
    assert sections(tv.plot_report(LinearRegression().fit(X, X[:, 0]), X, X[:, 0])) == TITLES[:2]
    small = tv.plot_report(DecisionTreeRegressor().fit(X, X[:, 0]), X, fig=Figure(figsize=(4, 3)))
    assert "No room for" in " ".join(texts(small))


@given(
    st.lists(st.text("ab_ W", min_size=1, max_size=70), min_size=1, max_size=8, unique=True),
    st.integers(50, 150),
    st.integers(1, 2),
)
def test_shortened_names_fit_and_stay_distinct(names, width, n_lines):
    font = Font(("DejaVu Sans",), 8)
    names = [f"Common stem of all {name} and a common end" for name in names]
    fitted_names = font.fit_all(names, width, n_lines)
    assert len(set(fitted_names)) == len(names)
    assert all(font.width(name) <= width and name.count("\n") < n_lines for name in fitted_names)


@given(st.lists(st.floats(-1e10, 1e10), min_size=1, max_size=5), st.sampled_from([None, "${x:,.0f}", "{:.2f}"]))
def test_no_amount_reads_as_a_signed_zero(numbers, value_format):
    for text in Labels(value_format=value_format).amounts(numbers):
        assert text[0] not in "+−" or re.search("[1-9]", text)
