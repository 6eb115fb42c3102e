"""What plot_interactions draws and says, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
from drawing import pixels
from habits import broken_habits
from languages import untranslated
from manners import assert_refused
from matplotlib import style
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz import compute
from treeviz._plots.style.colors import contrast

X = pd.DataFrame(np.indices((2, 2, 2, 2)).reshape(4, -1).T, columns=list("abcd"))
Y = 4 * X["a"] * X["b"] + 12 * X["b"] * X["c"] + X["d"]
MODEL = DecisionTreeRegressor(random_state=0).fit(X, Y)
CLASSIFIER = DecisionTreeClassifier(random_state=0).fit(X, np.array(["p", "q", "r"])[X["a"] + X["b"]])
RESULT = compute.interactions(MODEL, X)
VARIANCE = np.var(Y)
KINDS = pytest.mark.parametrize("kind", ["bar", "matrix"])


def draw(*arguments, **options):
    return tv.plot_interactions(*arguments, **options, ax=Figure(layout="constrained").subplots())


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def sentences(ax):
    return " ".join(" ".join(text.get_text() for text in ax.texts if " " in text.get_text()).split())


def test_bars_show_the_pairs_that_interact():
    ax = draw(MODEL, X, target_label="y", feature_labels={"c": "cost in $"})
    assert ticks(ax.yaxis) == [r"b × cost in \$", "a × b"]
    assert_allclose([bar.get_width() for bar in ax.patches], np.array([9, 1]) / VARIANCE)
    assert " ".join(ax.get_xlabel().split()) == "Share of the variation in predicted y"
    assert [text.get_text() for text in ax.texts] == ["24.8%", "2.8%"]
    assert sentences(ax) == ""
    assert "SHAP" in sentences(draw(MODEL, X, method="shap"))


@pytest.mark.parametrize("method", ["h", "shap"])
def test_a_negligible_pair_looks_negligible(method):
    model = DecisionTreeRegressor().fit(X, 10 * X["a"] + X["a"] * X["b"])
    ax = draw(model, X, method=method)
    assert 0 < ax.patches[0].get_width() < 0.03 * ax.get_xlim()[1]
    assert draw(model, X, method=method, kind="matrix").collections[0].get_clim() == (0, 0.1)


@pytest.mark.parametrize(
    "options",
    [{"order": [("a", "z")]}, {"order": ["a", "z"], "kind": "matrix"}, {"features": ["a", "z"], "method": "shap"}],
)
def test_a_misspelt_name_is_refused_before_the_computation(options, monkeypatch):
    monkeypatch.setattr("treeviz.compute._interactions.interactions.Sample", None)
    assert_refused(lambda ax: tv.plot_interactions(MODEL, X, ax=ax, **options), ValueError, "'z'")


def test_top_and_order_are_binding():
    ax = draw(RESULT, top=1)
    assert (ticks(ax.yaxis), sentences(ax)) == (["b × c"], "1 weaker pair is not shown.")
    ax = draw(RESULT, order=[("b", "a"), ("a", "d")])
    assert ticks(ax.yaxis) == ["a × b", "a × d"]
    assert_allclose([bar.get_width() for bar in ax.patches], [1 / VARIANCE, 0])


def test_the_matrix_holds_each_pair_once_with_its_number():
    ax = draw(RESULT, kind="matrix", order=["c", "a", "b"])
    assert ticks(ax.yaxis) == ["a", "b"]
    assert [text.get_text() for text in ax.texts] == ["24.8%", "2.8%", "c", "a"]
    assert_allclose((VARIANCE * ax.collections[0].get_array()).filled(-1), [[0, -1], [9, 1]])
    assert ticks(draw(RESULT, kind="matrix").yaxis) == ["c", "a"]


@pytest.mark.parametrize("theme", ["default", "dark_background"])
def test_a_stronger_pair_stands_out_more_from_the_background(theme):
    with style.context(theme):
        ax = draw(RESULT, kind="matrix")
    contrasts = [contrast(ax.collections[0].to_rgba(share), ax.get_facecolor()) for share in (0, 0.1, 0.2)]
    assert contrasts == sorted(set(contrasts))


def test_classes_and_further_calls_share_the_rows():
    ax = draw(CLASSIFIER, X)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["p", "q", "r"]
    assert_allclose([bar.get_width() for bar in ax.patches], [1 / 3, 1, 1 / 3])

    ax = draw(RESULT, label="first")
    tv.plot_interactions(
        DecisionTreeRegressor().fit(X, 8 * X["a"] * X["b"]), X, label="second", target_label="y", ax=ax
    )
    assert ticks(ax.yaxis) == ["b × c", "a × b"]
    assert (round(ax.patches[-1].get_center()[1]), ax.patches[-1].get_width()) == (1, pytest.approx(1 / 3))


@KINDS
@pytest.mark.parametrize(("depth", "subject"), [(1, "Each feature acts on its own"), (None, "No pair of features")])
def test_only_a_model_whose_paths_have_one_feature_is_said_to_be_additive(kind, depth, subject):
    model = DecisionTreeRegressor(max_depth=depth).fit(X, X["a"] + 0.1 * X["b"])
    assert sentences(draw(model, X, kind=kind)).startswith(subject)
    assert "of the measured features" in sentences(draw(MODEL, X, kind=kind, features=["a", "d"]))


def test_a_sample_and_predict_are_stated():
    assert sentences(draw(MODEL, X, n_rows=12, top=9)) == "A sample of 12 of 16 rows."
    assert "from the model's predictions" in sentences(draw(LinearRegression().fit(X, Y), X))
    assert sentences(draw(MODEL, X, n_rows=12, note=False)) == ""


@KINDS
def test_a_result_gives_the_same_picture_as_its_model(kind):
    from_result = draw(compute.interactions(CLASSIFIER, X), kind=kind, target="q", method="h")
    assert pixels(from_result.figure) == pixels(draw(CLASSIFIER, X, kind=kind, target="q").figure)


@KINDS
def test_every_word_is_translated(kind):
    assert untranslated(lambda: draw(MODEL, X, kind=kind, n_rows=12, top=2), names=X.columns) == []


@pytest.mark.slow
@KINDS
def test_the_axes_stays_an_ordinary_one(kind):
    assert broken_habits(lambda ax, **options: tv.plot_interactions(RESULT, kind=kind, ax=ax, **options)) == []


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((RESULT,), {"kind": "heat"}, ValueError, "pass one of 'bar', 'matrix'"),
        ((RESULT,), {"method": "shap"}, TypeError, "would need computing again"),
        ((RESULT, X), {}, TypeError, "would need computing again"),
        ((RESULT,), {"kind": "matrix", "bar_kws": {"alpha": 1}}, ValueError, "bar_kws= has no effect"),
        ((RESULT,), {"feature_labels": {"A": "age"}}, ValueError, "did you mean 'a'"),
        ((MODEL, X[:1]), {"method": "shap"}, ValueError, "does not vary"),
        ((RESULT,), {"order": ["a", "b"]}, ValueError, "must list pairs"),
        ((RESULT,), {"order": [("a", "z")]}, ValueError, "order has 'z'"),
        ((RESULT,), {"kind": "matrix", "top": 1}, ValueError, "at least two features"),
        ((MODEL, X), {"features": ["a", "b"], "order": [("b", "c")]}, ValueError, "not among the measured"),
        ((CLASSIFIER, X), {"kind": "matrix"}, ValueError, "pass target="),
        (({"one": RESULT},), {}, TypeError, "call it once for each"),
        ((compute.effects(MODEL, X),), {}, TypeError, "Interactions result"),
    ],
)
def test_bad_calls_draw_nothing(arguments, options, error, message):
    assert_refused(lambda ax: tv.plot_interactions(*arguments, **options, ax=ax), error, message)
