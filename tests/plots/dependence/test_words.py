"""What the pictures say, as strings."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from drawing import MODEL, Y, said
from drawing import X as SMALL_X
from languages import untranslated
from matplotlib.figure import Figure
from scenes import fitted, scenes
from scenes.dependence import SCENES
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv


def test_labels_and_formats_are_the_users():
    model, _, (X, y), _ = fitted("ames")
    options = {"feature_labels": {"Gr_Liv_Area": "Living area"}, "target_label": "price", "value_format": "${x:,.0f}"}
    assert {"Living area", "Predicted price", r"\$200,000"} <= set(
        said(tv.plot_pdp, model, X, "Gr_Liv_Area", **options)
    )
    model, _, (X, y), _ = fitted("credit")
    assert "Probability of repaid" in said(tv.plot_pdp, model, X, "Age", y=y, class_labels={"good": "repaid"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "kind", "expected"),
    [
        (
            "ames",
            "pdp-observed",
            [
                "Predicted Sale_Price",
                "Smoothed",
                "Observed trend",
                "other features held fixed",
                "no error here",
            ],
        ),
        ("ames", "pdp-ale", ["Effect on predicted value", "ALE"]),
        ("ames", "pdp-ratio", ["Predicted value, relative to Year_Built = 19"]),
        ("ames", "pdp-marginal", ["Mean Sale_Price", "Predicted", "Observed"]),
        ("credit", "pdp-marginal", ["Share of good"]),
        ("credit", "pdp-two-way", ["Probability of good", "Faded"]),
        ("credit", "pdp", ["Probability of good", "missing"]),
        ("200-categories", "pdp-categories", ["other categories not shown"]),
    ],
)
def test_a_figure_names_its_measure_and_what_it_leaves_out(table, kind, expected):
    words = " ".join(said(scenes(table)[kind]))
    assert [phrase for phrase in expected if phrase not in words] == []


def test_categories_that_the_grid_left_out_count_as_not_shown():
    X = pd.DataFrame({"kind": [f"kind {number}" for number in range(300)]})
    model = make_pipeline(OneHotEncoder(), Ridge()).fit(X, np.arange(300))
    assert "290 other categories not shown." in said(tv.plot_pdp, model, X, "kind", top=10)


@pytest.mark.parametrize(
    ("model", "label"),
    [
        (xgboost.XGBRegressor(objective="survival:cox", n_estimators=2), "Hazard ratio"),
        (xgboost.XGBRanker(n_estimators=2), "Ranking score"),
    ],
)
def test_y_is_not_drawn_on_another_scale(model, label):
    X, y = np.arange(20.0)[:, None], np.arange(1, 21)
    model.fit(X, y, **({"group": [20]} if label == "Ranking score" else {}))
    ax = tv.plot_pdp(model, X, 0, y=y, rug=False)
    assert ax.get_ylabel() == label
    assert (len(ax.lines), len(ax.collections)) == (1, 0)
    assert "another scale" in ax.texts[0].get_text()


def test_several_quantiles_are_named_and_share_one_y():
    X, y = np.arange(40.0)[:, None], np.arange(40.0)
    model = xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.05, 0.5, 0.95], n_estimators=2)
    words = said(tv.plot_pdp, model.fit(X, y), X, 0, y=y)
    assert {"5% quantile", "50% quantile", "95% quantile", "Observed rows"} <= set(words)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCENES)
def test_every_phrase_comes_from_the_catalogue(kind):
    _, _, (X, y), _ = fitted("penguins")
    names = [*X, *y.unique(), *X["island"].unique(), "north", "east", "south", "west", "champion", "challenger"]
    assert untranslated(lambda: scenes("penguins")[kind](ax=Figure().subplots()), names) == []


def test_probabilities_read_as_percents_and_their_changes_as_points():
    model = DecisionTreeClassifier(max_depth=1).fit(SMALL_X, SMALL_X["width"] > 0.5)
    assert {"0%", "100%"} <= set(said(tv.plot_pdp, model, SMALL_X, "width"))
    assert "100 pts" in said(tv.plot_pdp, model, SMALL_X, "width", reference=0)
    assert "100 pts" in said(tv.plot_pdp, model, SMALL_X, ("width", "depth"), reference=(0, 0))
    assert any(text.endswith(" pts") for text in said(tv.plot_contributions, model, SMALL_X, row=0))


def test_ale_and_partial_dependence_from_one_reference_share_a_true_label():
    results = {
        method: tv.compute.pdp(MODEL, SMALL_X, "width", method=method, reference=0.5) for method in ("pdp", "ale")
    }
    ax = Figure().subplots()
    for method, result in results.items():
        tv.plot_pdp(result, label=method, ax=ax)
    expected = "Change in predicted value from width = 0.5"
    assert ax.get_ylabel().replace("\n", " ") == expected
    assert expected in said(tv.plot_pdp, results)


def test_the_legend_of_a_hue_lists_only_its_groups():
    hue = np.where(SMALL_X["depth"] > 0.5, "deep", "flat")
    ax = tv.plot_pdp(MODEL, SMALL_X, "width", y=Y, method="marginal", hue=hue, ax=Figure().subplots())
    assert ax.get_legend_handles_labels()[1] == ["deep", "flat"]
    assert "hollow: observed" in ax.get_ylabel().replace("\n", " ")


def test_a_quantile_is_not_said_to_miss_the_mean():
    model = xgboost.XGBRegressor(n_estimators=2, objective="reg:quantileerror", quantile_alpha=0.9).fit(SMALL_X, Y)
    note = "Observed values are averages, which this model does not aim at."
    assert note in " ".join(said(tv.plot_pdp, model, SMALL_X, "width", y=Y, method="marginal"))
    assert note not in " ".join(said(tv.plot_pdp, MODEL, SMALL_X, "width", y=Y, method="marginal"))


def test_a_log_axis_has_no_tick_for_missing_values_so_a_note_names_them():
    ax = Figure().subplots()
    ax.set_xscale("log")
    X = SMALL_X.assign(width=np.r_[np.nan, 50, np.linspace(0.01, 1, 58)])
    tv.plot_pdp(MODEL, X, "width", grid=[0.01, 0.5, 1, 50, np.nan], ax=ax)
    assert 50 < ax.lines[1].get_xdata()[0] < ax.get_xlim()[1]
    assert ax.texts[-1].get_text().replace("\n", " ") == "The marks set apart at one end are for missing width."
