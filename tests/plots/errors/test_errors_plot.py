"""The picture of the segments: its marks, its words and its manners."""

import numpy as np
import pytest
from baselines import matches_baseline
from drawing import MODEL, X, Y, pixels
from habits import broken_habits
from languages import untranslated
from legibility import faults
from made_errors import RESULTS
from manners import assert_refused
from matplotlib.figure import Figure

from treeviz import compute, plot_errors, plot_tree_graph


def draw(name, size=(8, 5), **options):
    return plot_errors(RESULTS[name], ax=Figure(size, layout="constrained").subplots(), **options)


def words(texts):
    return [" ".join(text.get_text().split()) for text in texts]


@matches_baseline
def test_errors():
    figure = Figure((11, 7), layout="constrained")
    for ax, result in zip(figure.subplots(2, 2).ravel(), RESULTS.values(), strict=True):
        plot_errors(result, ax=ax)
    return figure


def test_a_squared_error_is_drawn_in_the_targets_units():
    ax = draw(
        "prices", value_format="{x:,.0f} €", feature_labels={"sold": "date"}, feature_formats={"area": "{x:.0f} m²"}
    )
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(np.sqrt([6e9, 2.5e9, 3e9, 9e8]))
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx(np.sqrt([6e9 * 0.8, 6e9 / 0.8]))
    assert ax.lines[0].get_xdata()[0] == 30_000
    assert ax.get_xlabel() == "Typical error in price (RMSE)"
    assert words(ax.get_yticklabels()) == [
        "area > 180 m² and district in {harbour, hills}",
        "60 m² < area ≤ 180 m² and date ≥ 2020-07-01",
        "area is missing",
        "All rows",
    ]
    assert words(ax.texts)[:3] == [
        "Too low · 6% of rows predicted 312,000 €, actual 371,000 €",
        "Too high · 12% of rows predicted 224,000 €, actual 197,000 €",
        "Noisy, no clear bias · 4% of rows predicted 201,000 €, actual 204,000 €",
    ]


def test_a_classifiers_words_name_the_class():
    ax = draw("churn")
    assert ax.get_xlabel() == "Error in chance of churn (Brier score)"
    assert words(ax.texts)[0] == "Hard to call, no clear bias · 30% of rows predicted 42%, actual 43%"
    ax = draw("classes", class_labels={"steep": "dear"})
    assert words(ax.texts)[0] == "Too high · 20% of rows dear: predicted 31%, actual 8%"
    assert "more}" in words(ax.get_yticklabels())[0] and "training rows" in words(ax.texts)[1]


def test_the_picture_says_what_it_leaves_out():
    assert words(draw("none").texts)[0] == "No group of rows has clearly larger errors than the rest."
    for ax in draw("prices", top=1), draw("prices", (8, 1.8)):
        assert len(ax.patches) == 2 and "2 more" in words(ax.texts)[-1]


def test_every_word_is_translated():
    names = ["area", "district", "harbour", "hills", "sold", "price"]
    assert untranslated(lambda: draw("prices"), names) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", RESULTS)
def test_every_picture_is_legible(name):
    assert faults(lambda ax: plot_errors(RESULTS[name], ax=ax), name, 3) == []


@pytest.mark.slow
def test_the_axes_keeps_every_habit():
    assert broken_habits(lambda ax: plot_errors(RESULTS["prices"], ax=ax)) == []


def test_a_model_gives_the_same_picture_as_its_result():
    table = X.assign(late=np.arange(len(X)) > len(X) / 2, y=Y)
    table["y"] += 10 * Y.std() * table["late"]
    ax = plot_errors(MODEL, data=table, y="y", features="late", ax=Figure().subplots())
    result = compute.errors(MODEL, table, "y", features="late")
    assert words(ax.get_yticklabels()) == ["late = True", "All rows"]
    assert pixels(ax.figure) == pixels(plot_errors(result, ax=Figure().subplots()).figure)


def test_bad_input_draws_nothing():
    assert_refused(lambda ax: plot_errors(MODEL, X[:30], Y[:30], ax=ax), ValueError, "at least 40 rows")
    assert_refused(lambda ax: plot_errors({"a": MODEL}, X, Y, ax=ax), TypeError, "its own ax=")
    assert_refused(lambda ax: plot_errors(RESULTS["none"], max_depth=2, ax=ax), TypeError, "computing again")


def test_other_rows_are_never_relabelled():
    left, right = Figure().subplots(1, 2, sharey=True)
    plot_errors(RESULTS["prices"], ax=left)
    with pytest.raises(ValueError, match="sharey"):
        plot_errors(RESULTS["churn"], ax=right)
    with pytest.raises(ValueError, match="already shows a tree"):
        plot_errors(RESULTS["churn"], ax=plot_tree_graph(MODEL, max_depth=0, ax=Figure().subplots()))
