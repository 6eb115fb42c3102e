"""Bad arguments are refused with the cause and the fix."""

import numpy as np
import pytest
from drawing import MODEL, X, Y, draw, pixels
from manners import assert_refused
from matplotlib.figure import Figure

from treeviz import compute, plot_importances

IMPURITY = compute.importances(MODEL)
SHUFFLED = compute.importances(MODEL, X, Y, method="permutation", n_repeats=2, random_state=3)
SCORED = compute.importances(MODEL, X, Y, method="permutation", n_repeats=2, scoring="r2")
GROUPED = compute.importances(MODEL, groups={"area": ["width", "height"]})
HALVES = np.arange(60) % 2

BAD_KEYWORDS = [
    ({"y": Y[:5]}, ValueError, "60 rows but y has 5"),
    ({"top": 0}, ValueError, "top must be"),
    ({"normalize": False}, ValueError, "is for impurity importance alone"),
    ({"feature_labels": ["a"]}, TypeError, "dict"),
    ({"order": "width"}, TypeError, "order must be a list"),
    ({"order": []}, ValueError, "at least one"),
    ({"order": ["width", "width"]}, ValueError, "more than once"),
    ({"legend": "upper left"}, TypeError, "legend must be True or False"),
    ({"note": 5}, TypeError, "note must be"),
    ({"color": "nocolour"}, ValueError, "is not a colour"),
    ({"palette": 5}, ValueError, "palette must hold"),
    ({"bar_kws": {"girth": 2}}, ValueError, "bar_kws"),
    ({"bar_kws": {"width": 2}}, ValueError, "the data decide"),
    ({"data": X}, TypeError, "X and data"),
    ({"hue": HALVES[:7]}, ValueError, "60 rows but hue has 7"),
    ({"hue": "colour"}, ValueError, "not a column"),
    ({"hue": np.arange(60).astype(str)}, ValueError, "60 groups.*FacetGrid"),
    ({"hue": HALVES, "method": "impurity"}, ValueError, "no rows affect"),
    ({"method": "shap", "n_repeats": 5}, ValueError, "n_repeats= has no effect on bars of shap"),
    ({"n_rows": 10}, ValueError, "n_rows= has no effect"),
    ({"method": "impurity", "target": 0}, ValueError, "target= has no effect"),
    ({"feature_labels": {"Width": "W"}}, ValueError, "did you mean 'width'"),
    ({"order": ["widht"], "scoring": "never computed", "method": "permutation"}, ValueError, "did you mean 'width'"),
    ({"hue": HALVES, "method": "oob"}, ValueError, "all training rows"),
    ({"hue": HALVES, "palette": {0: "red"}}, ValueError, "no colour for 1"),
    ({"hue": HALVES, "model": {"a": MODEL}}, ValueError, "cannot be combined with a dict"),
    ({"offset": 0}, (TypeError, ValueError), "offset"),
]
BAD_FIRST_ARGUMENTS = [
    ({}, ValueError, "dict of models is empty"),
    ([], ValueError, "list of models or results is empty"),
    ({"a": []}, ValueError, "list of models or results is empty"),
    ({"a": {"b": MODEL}}, TypeError, "dict of lists"),
    (dict.fromkeys(range(11), IMPURITY), ValueError, "more than 10"),
    ({"a": IMPURITY, "b": compute.contributions(MODEL, X[:2])}, TypeError, "got a Contributions result"),
    ({"a": IMPURITY, "b": SHUFFLED}, ValueError, "different methods"),
    ({"a": SCORED, "b": SHUFFLED}, ValueError, "different units.*'a' has scoring='r2'"),
    ({"a": compute.importances(MODEL, X, Y), "b": compute.importances(MODEL, X[:30], Y[:30])}, ValueError, "methods"),
    ([IMPURITY, GROUPED], ValueError, "same features"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("keywords", "error", "message"), BAD_KEYWORDS)
def test_a_bad_keyword_is_named_and_nothing_is_drawn(keywords, error, message):
    assert_refused(lambda ax: draw("importances", ax, **keywords), error, message)


@pytest.mark.slow
@pytest.mark.parametrize(("given", "error", "message"), BAD_FIRST_ARGUMENTS)
def test_series_that_cannot_be_compared_are_refused(given, error, message):
    assert_refused(lambda ax: plot_importances(given, ax=ax), error, message)


@pytest.mark.parametrize(
    "keywords",
    [{"n_repeats": 5}, {"random_state": 1}, {"method": "shap"}, {"scoring": "r2"}, {"X": X}, {"hue": HALVES}],
    ids=lambda keywords: next(iter(keywords)),
)
def test_a_result_refuses_what_it_was_not_computed_with(keywords):
    message = f"{next(iter(keywords))}= would need computing again"
    assert_refused(lambda ax: plot_importances(SHUFFLED, ax=ax, **keywords), TypeError, message)


def test_a_result_accepts_what_it_was_computed_with():
    agreeing = {"method": "permutation", "n_repeats": 2, "random_state": 3, "n_jobs": 1}
    plain = plot_importances(SHUFFLED, ax=Figure().subplots())
    assert pixels(plot_importances(SHUFFLED, **agreeing, ax=Figure().subplots()).figure) == pixels(plain.figure)
    assert plot_importances(GROUPED, groups={"area": ("width", "height")}).patches


def test_a_polar_axes_is_refused():
    ax = Figure().add_subplot(projection="polar")
    with pytest.raises(ValueError, match="polar"):
        plot_importances(IMPURITY, ax=ax)
    assert not ax.has_data()
