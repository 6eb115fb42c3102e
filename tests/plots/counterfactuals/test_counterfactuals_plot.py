"""The picture of the options: its marks, its words and its manners."""

import pytest
from baselines import matches_baseline
from drawing import MODEL, X, Y, pixels
from habits import broken_habits
from languages import untranslated
from legibility import faults
from made_counterfactuals import RESULTS
from manners import assert_refused
from matplotlib.figure import Figure

from treeviz import compute, plot_counterfactuals


def draw(result, size=(8, 5), **options):
    return plot_counterfactuals(result, ax=Figure(size, layout="constrained").subplots(), **options)


def words(texts):
    return [" ".join(text.get_text().split()) for text in texts]


@matches_baseline
def test_counterfactuals():
    figure = Figure((11, 9), layout="constrained")
    for ax, result in zip(figure.subplots(3, 2).ravel(), RESULTS.values(), strict=True):
        plot_counterfactuals(result, ax=ax)
    return figure


def test_each_option_is_an_arrow_from_old_to_new():
    ax = draw(RESULTS["loan"], feature_formats={"amount": "€{x:,.0f}"}, class_labels={"bad": "declined"})
    assert words(ax.get_yticklabels()) == [
        "Now: declined",
        "amount: €1,500 → €1,100",
        "months: 60 → 36 and income: 80 → 112.5",
        "job: part-time → fixed",
        "assets: missing → 4,000",
    ]
    assert [list(line.get_xdata()) for line in ax.lines[2:]] == [
        *([0.31, new] for new in (0.52, 0.503, 0.68, 0.55)),
        [0.5, 0.5],
    ]
    assert words(ax.texts)[:6] == ["31%", "52%", "50.3%", "68%", "55%", "Cut-off 50%"]
    assert ax.get_xlabel() == "Probability of good"


def test_old_and_new_never_read_alike():
    assert words(draw(RESULTS["price"]).get_yticklabels())[1:] == [
        "sold: 2024-03-01 → 2021-07-15",
        "area: 1.23412 → 1.23409 and district: harbour → hills",
    ]


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("none", "No change of one or two features, among the values in these rows, reaches the goal."),
        ("met", "This row already meets the goal."),
        ("grid", "None of the changes that were tried reaches the goal."),
    ],
)
def test_the_picture_says_why_there_is_no_option(name, sentence):
    assert sentence in words(draw(RESULTS[name]).texts)


def test_the_picture_counts_what_it_leaves_out():
    assert words(draw(RESULTS["loan"], top=1).texts)[-1].startswith("3 more not shown.")
    assert words(draw(RESULTS["loan"].without_data()).get_yticklabels())[1:3] == ["amount", "months and income"]


def test_every_word_is_translated():
    names = ["area", "district", "harbour", "hills", "sold", "price"]
    assert untranslated(lambda: draw(RESULTS["price"]), names) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["loan", "price", "species", "none"])
def test_every_picture_is_legible(name):
    assert faults(lambda ax: plot_counterfactuals(RESULTS[name], ax=ax), name, 2) == []


@pytest.mark.slow
def test_the_axes_keeps_every_habit():
    assert broken_habits(lambda ax: plot_counterfactuals(RESULTS["price"], ax=ax)) == []


def test_a_model_gives_the_same_picture_as_its_result():
    options = {"row": int(Y.argmin()), "goal": float(Y.mean())}
    result = compute.counterfactuals(MODEL, X, **options)
    assert len(result.to_frame())
    assert pixels(draw(MODEL, X=X, **options).figure) == pixels(draw(result).figure)


def test_bad_input_draws_nothing():
    assert_refused(lambda ax: plot_counterfactuals(MODEL, X, goal=1, ax=ax), TypeError, "row is missing")
    assert_refused(lambda ax: plot_counterfactuals({"a": MODEL}, X, row=0, ax=ax), TypeError, "its own ax=")
    assert_refused(lambda ax: plot_counterfactuals(RESULTS["loan"], goal=0.9, ax=ax), TypeError, "computing again")
    left, right = Figure().subplots(1, 2, sharey=True)
    plot_counterfactuals(RESULTS["loan"], ax=left)
    with pytest.raises(ValueError, match="sharey"):
        plot_counterfactuals(RESULTS["price"], ax=right)
