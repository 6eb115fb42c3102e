"""What the report says, as strings."""

import re

import numpy as np
import pytest
from languages import untranslated
from legibility import faults, texts
from matplotlib.figure import Figure
from scenes import fitted
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from zoo import KINDS, XGBOOST

import treeviz as tv
from treeviz import datasets

TITLES = ["How good is it?", "What matters?", "How does it act?", "in rules?", "Why this prediction", "How sure is it?"]


def sections(figure):
    titles = " ".join(text.get_text() for text in figure.texts if text.get_fontweight() == "bold").replace("\n", " ")
    return sorted((title for title in TITLES if title in titles), key=titles.index)


def said(figure):
    return " ".join(texts(figure))


@pytest.mark.slow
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
        typed = X.astype(dict.fromkeys(text, "category"))
        model = KINDS[name].make(0).fit(typed[:2000], y[:2000])
        if library == "xgboost" and XGBOOST < (3, 1):  # it stores no labels, so it needs the dtypes of fitting
            X = typed
    figure = tv.plot_report(
        model, X[2500:], y[2500:], calibration=None if library == "pipeline" else (X[2000:2500], y[2000:2500])
    )
    assert sections(figure) == TITLES
    assert not re.search(r"__|\bx\d|≤ 0\.5\b|nan|inf\b", " ".join(texts(figure)))
    assert faults(figure) == []


@pytest.mark.slow
def test_the_report_leaves_out_what_cannot_be_given():
    X = np.random.default_rng(0).random((50, 2))
    page = tv.plot_report(LinearRegression().fit(X, X[:, 0]), X, row=3)
    assert sections(page) == TITLES[2:4]
    assert "No single row is explained: this model is not a sum of trees. No intervals" in said(page)
    small = tv.plot_report(DecisionTreeRegressor().fit(X, X[:, 0]), X, fig=Figure(figsize=(4, 3)))
    assert "No room for" in said(small)


@pytest.mark.slow
def test_the_heading_says_what_the_numbers_rest_on():
    model, train, (X, y), _ = fitted("ames")
    options = {"value_format": "${x:,.0f}", "feature_formats": {"Gr_Liv_Area": "{x:,.0f} ft²"}}
    page = tv.plot_report(model, X, y, train=train, title="$5 & $6 <review>", features=["Gr_Liv_Area"], **options)
    words = said(page)
    assert page.get_suptitle() == r"\$5 & \$6 <review>"
    assert "Model: RandomForestRegressor. 733 rows, with no weights or offsets." in words
    assert f"(R²): {model.score(X, y):.1%} (training: {model.score(*train):.1%})" in words
    assert "2,000 ft²" in words
    flattered = tv.plot_report(model, *train, sample_weight=np.ones(len(train[0])), features=[])
    assert "2,197 rows, weighted, with no offsets. These are its training rows" in said(flattered)
    assert TITLES[2] not in sections(flattered)


@pytest.mark.slow
def test_a_long_title_is_wrapped_and_a_figures_own_title_stays():
    X = np.random.default_rng(0).random((60, 2))
    model = HistGradientBoostingRegressor(max_iter=3).fit(X, X[:, 0])
    name = "the total amount that was paid over the whole of the contract"
    page = tv.plot_report(model, X, X[:, 0], target_label=name)
    assert page.get_suptitle().replace("\n", " ") == f"How the HistGradientBoostingRegressor predicts {name}"
    titled = Figure(figsize=(8.27, 11.69))
    titled.suptitle("Mine", size=20)
    assert tv.plot_report(model, X, X[:, 0], fig=titled).get_suptitle() == "Mine"
    assert faults(page) == faults(titled) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["xgb-classes", "forest"])
def test_every_word_comes_from_the_catalogue(name):
    model, X, y = KINDS[name].fit(0)
    names = [*X.columns, *"wxyzé", type(model).__name__]
    assert untranslated(lambda: tv.plot_report(model, X, y), names) == []


@pytest.mark.slow
def test_chosen_effects_that_do_not_fit_are_counted_beside_the_other_caveats():
    X = np.random.default_rng(0).random((150, 14))
    page = tv.plot_report(LinearRegression().fit(X, X.sum(axis=1)), X, features=range(14), fig=Figure(figsize=(7, 5)))
    assert re.search(r"A sample of 100 of 150 rows\. Room for \d+ of the 14 chosen effects", said(page))
