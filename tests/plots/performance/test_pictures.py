"""What the pictures show and say, and what they refuse."""

import numpy as np
import pytest
from drawing import said
from echoes import CLASSIFIER, REGRESSOR, amounts, events, rows
from habits import broken_habits
from languages import untranslated
from legibility import faults
from made_performances import PICTURES, churn
from manners import assert_refused
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

from treeviz import compute, plot_performance

FOUR = rows([0.1, 0.4, 0.6, 0.9]), [0, 1, 0, 1]
THREE_CLASSES = DecisionTreeClassifier().fit(FOUR[0], [0, 1, 2, 2])


def text(*arguments, **options):
    return " ".join(said(plot_performance, *arguments, **options))


def test_fit_shows_the_rows_and_states_the_error_beside_guessing():
    X, y = rows([1, 3, 5, 7]), [0, 4, 4, 8]
    ax = plot_performance(REGRESSOR, X, y, ax=Figure().subplots())
    assert ax.collections[0].get_offsets().tolist() == [[1, 0], [3, 4], [5, 4], [7, 8]]
    assert "Typically off by 1.00, and guessing by 2.83. Explains 88% of the variation." in text(REGRESSOR, X, y)
    assert "Dots: a sample of 3,000." in text(REGRESSOR, *amounts(0, 3001))


def test_confusion_follows_the_threshold():
    ax = plot_performance(CLASSIFIER, *FOUR, threshold=0.3, ax=Figure().subplots())
    cells = {each.get_position(): each.get_text() for each in ax.texts[-4:]}
    assert cells == {(0, 0): "1\n50%", (1, 0): "1\n50%", (0, 1): "0\n0%", (1, 1): "2\n100%"}
    assert "Right 75% of the time, and guessing 50%. Cut-off: 30%." in text(CLASSIFIER, *FOUR, threshold=0.3)


def test_a_payoff_marks_the_best_cut_off():
    options = {"payoff": {"tp": 10, "fp": -3}, "value_format": "{x:.0f} €"}
    ax = plot_performance(CLASSIFIER, *FOUR, **options, ax=Figure().subplots())
    assert ax.lines[1].get_xydata().tolist() == [[0.25, 17]]
    assert "The best cut-off here, 25%, flags 75% and gains 17 €." in text(CLASSIFIER, *FOUR, **options)


def test_groups_by_a_column_that_the_model_does_not_read_even_with_one_class():
    X = rows([0.1, 0.4, 0.6, 0.9, 0.7, 0.8], sex=list("ffffmm"))
    y = [0, 1, 0, 1, 1, 1]
    assert "Rows flagged (gap: 50 pts)" in text(CLASSIFIER, X, y, hue="sex")
    for kind in ("calibration", "threshold", "gain"):
        assert {"sex", "f", "m"} <= set(said(plot_performance, CLASSIFIER, X, y, hue="sex", kind=kind))


def test_folds_give_their_mean_and_range():
    ax = plot_performance([churn(1), churn(0.5)], scoring="recall", ax=Figure().subplots())
    assert ax.lines[0].get_xdata() == pytest.approx([0.4125])
    assert ax.collections[-1].get_segments()[0][:, 0] == pytest.approx([0.275, 0.55])


def test_periods_without_a_score_and_rows_without_a_period_are_stated():
    X, y = rows([0.1, 0.4, 0.6, 0.9, 0.5]), [0, 1, 1, 1, 0]
    words = text(CLASSIFIER, X, y, over=[1, 1, 3, 3, np.nan], freq=1)
    assert "is in no period. 1 period has no rows. 1 period has too few cases for a score." in words
    assert "Cases caught" in text(CLASSIFIER, *events(0, 50), over=np.arange(50) % 2, scoring="recall")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (REGRESSOR, {"kind": "confusion"}, "needs a classifier; for this model pass one of 'fit', 'gain', 'scores'"),
        (REGRESSOR, {"kind": "gain", "y": [-1, 0, 1, 2]}, "never negative"),
        (CLASSIFIER, {"kind": "fit"}, "needs a regressor"),
        (CLASSIFIER, {"kind": "roc"}, "not known"),
        (CLASSIFIER, {"y": [0, 0, 0, 0]}, "two classes"),
        (CLASSIFIER, {"threshold": 1.5}, "from 0 to 1"),
        (CLASSIFIER, {"kind": "gain", "over": [1, 1, 2, 2]}, "over= has no effect"),
        (CLASSIFIER, {"kind": "confusion", "hue": [1, 1, 2, 2]}, "holds one series"),
        (THREE_CLASSES, {"kind": "threshold"}, "pass target= as one of 0, 1, 2"),
        ({"a": CLASSIFIER, "b": REGRESSOR}, {}, "different targets"),
    ],
)
def test_refusals_draw_nothing(model, options, message):
    assert_refused(lambda ax: plot_performance(model, FOUR[0], **{"y": FOUR[1]} | options, ax=ax), ValueError, message)


def test_a_result_is_not_computed_again():
    result = compute.performance(CLASSIFIER, *FOUR, threshold=0.3)
    assert text(result, threshold=0.3) == text(CLASSIFIER, *FOUR, threshold=0.3)
    assert_refused(lambda ax: plot_performance(result, threshold=0.4, ax=ax), TypeError, "computing again")


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
def test_every_picture_is_legible_and_translated(name):
    result, kind = PICTURES[name]
    assert faults(lambda ax: plot_performance(result, kind=kind, ax=ax), name, 2) == []
    names = ["price", "churn", "yes", "no", "new", "old", "day"]
    assert untranslated(lambda: plot_performance(result, kind=kind, ax=Figure().subplots()), names) == []


@pytest.mark.slow
def test_the_axes_keeps_every_habit():
    assert broken_habits(lambda ax: plot_performance(churn(), ax=ax)) == []
