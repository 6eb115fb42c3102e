"""What the pictures say, as strings."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from contribution_pictures import LOG_EXPOSURE, X, classifier, plot, poisson
from drawing import said
from languages import untranslated
from legibility import texts
from scenes import fitted, in_pipeline, scenes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv


def test_the_boston_path_and_waterfall(boston):
    model = DecisionTreeRegressor(max_depth=3, random_state=256).fit(*boston)
    ax = tv.plot_contributions(model, boston[0], row=367, top=3, method="path")
    labels = ["Average", "LSTAT = 13.33", "RM = 3.863", "DIS = 1.511", "9 other features", "Prediction"]
    assert [label.get_text() for label in ax.get_yticklabels()] == labels
    assert {
        "22.53",
        "+3.42",
        "−2.60",
        "−0.44",
        "0",
        "22.91",
        "Predicted value in row 367",
        "Method: contributions along the trees' paths.",
    } <= set(texts(ax.figure))
    assert [bar.get_x() + bar.get_width() for bar in ax.patches][-1] == pytest.approx(22.9052, abs=1e-4)
    assert {"RM? (here 3.863)", "≤ 6.94 (−2.60)", "19.9", "22.9"} <= set(
        said(tv.plot_tree_graph, model, boston[0], row=367)
    )


@pytest.mark.parametrize("value", [20240301, 20241120, 42.0345])
def test_a_value_has_the_digits_that_tell_it_from_its_neighbours(value):
    result = tv.compute.Contributions.from_values([[1.0]], 0, pd.DataFrame({"day": [value]}))
    assert f"day = {value}" in said(tv.plot_contributions, result)


def test_a_one_hot_column_is_one_bar():
    X = pd.DataFrame({"c": list("abc")})
    model = in_pipeline(DecisionTreeRegressor(), X).fit(X, [0, 9, 0])
    assert {"c = b", "+6.00", "3", "9"} <= set(said(tv.plot_contributions, model, X, row=1))
    assert {"c?", "= b", "≠ b"} <= set(said(tv.plot_tree_graph, model))


def test_log_odds_are_named_and_given_as_probabilities():
    model = xgboost.XGBClassifier(n_estimators=1, base_score=0.25).fit(np.zeros((4, 1)), [0, 0, 0, 1])
    words = said(tv.plot_contributions, model, np.zeros((1, 1)))
    assert {"Starting point", "×1.00", "25%"} <= set(words)
    assert "Probability of class 1 in row 0" in words
    assert "Each step multiplies the odds." in words


def test_sampled_dots_are_declared():
    X = np.random.default_rng(0).random((6000, 2))
    model = DecisionTreeRegressor(max_depth=3).fit(X, X[:, 0])
    assert "Dots: a sample of 5,000 of 6,000 rows." in said(tv.plot_contributions, model, X, n_rows=None)
    assert "A sample of 1,000 of 6,000 rows." in said(tv.plot_contributions, model, X)


def test_several_targets_ask_for_one():
    model, _, (X, _), _ = fitted("penguins")
    with pytest.raises(ValueError, match="pass target= as one of 'Adelie', 'Chinstrap', 'Gentoo'"):
        tv.plot_contributions(model, X, kind="beeswarm")
    assert f"Probability of {model.predict(X[:1])[0]} in row {X.index[0]}" in said(tv.plot_contributions, model, X[:1])


@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        ("credit-booster", "beeswarm", ["Contribution to log-odds of good", "missing"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        lambda: plot(poisson(), X, row=0, offset=LOG_EXPOSURE, scale="ratio", top=2),
        lambda: plot(classifier(), X, row=0, background=X[:9]),
        lambda: plot(classifier(3), X, row=0),
        lambda: plot(classifier(3), X, row=0, scale="raw"),
        lambda: plot(classifier(), X, n_rows=50),
        lambda: plot(classifier(), X, n_rows=50, kind="heatmap"),
        lambda: plot(classifier(), X, n_rows=50, kind="waterfall", background=X),
        lambda: plot(classifier(), X, over="age", top=2),
        lambda: plot(classifier(), X, kind="bar", hue="debt"),
        lambda: plot(classifier(), X, feature="age", trend=2),
        lambda: plot(classifier(), X, feature="job", hue=X["age"].to_numpy(), top=2),
    ],
)
def test_every_word_comes_from_the_catalogue(draw):
    assert untranslated(draw, names=[*X.columns, *X["job"].cat.categories]) == []


@pytest.mark.slow
def test_the_note_can_be_replaced_or_left_out():
    def words(note):
        return set(texts(plot(classifier(), X, order=["age"], note=note).figure))

    assert words(True) - words(False) == {"3 other features are not shown."}
    assert words("Draft") - words(False) == {"Draft"}
