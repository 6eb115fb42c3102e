"""Columns with names that are long and alike, with values that no axis can hold, or with free text."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from treeviz import compute

STEM = "customer_behavioural_score_rolling_twelve_month_average_"
ENDS = ["age", "income", "urban"]
NAMES = [STEM + end for end in ENDS]
X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (200, 3)).round(2), columns=NAMES)
AGE, INCOME, URBAN = X.to_numpy().T
MODEL = HistGradientBoostingRegressor(max_iter=20, min_samples_leaf=3).fit(X, AGE + 3 * AGE * INCOME + AGE * URBAN)


def ends_in(text):
    return re.findall(f"[_…]({'|'.join(ENDS)})", text.replace("\n", ""))


def small_axes():
    return Figure(figsize=(4, 2)).subplots()


@pytest.mark.parametrize("kind", ["waterfall", "bar"])
def test_a_shortened_row_keeps_the_end_of_its_name_and_its_value(kind):
    rows = pd.DataFrame([[1, 1, 0.5]], columns=NAMES)
    ax = tv.plot_contributions(MODEL, rows, row=0, kind=kind, top=3, ax=Figure(figsize=(3.5, 3.5)).subplots())
    texts = [" ".join(tick.get_text().split()) for tick in ax.get_yticklabels()]
    assert {text.partition("…")[2] for text in texts if "…" in text} == {"age = 1", "income = 1", "urban = 0.5"}


def test_a_shortened_pair_keeps_the_ends_of_both_names():
    ax = tv.plot_interactions(MODEL, X, top=2, ax=small_axes())
    assert [ends_in(tick.get_text()) for tick in ax.get_yticklabels()] == [["age", "income"], ["age", "urban"]]


def test_shortened_axis_labels_keep_the_ends_of_their_names():
    effects = compute.effects(MODEL, X, top=3)
    fig = tv.plot_effects(effects, top=3, fig=Figure(figsize=(4.5, 1.8)))
    shown = [{*ends_in(ax.get_xlabel()), *ends_in(ax.get_title("left"))} for ax in fig.axes]
    assert shown == [{name.removeprefix(STEM) for name in term} for term in effects.to_frame().index]
    ax = tv.plot_contributions(MODEL, X, feature=NAMES[0], hue=NAMES[1], ax=small_axes())
    assert ends_in(ax.child_axes[0].get_ylabel()) == ["income"]


@pytest.mark.parametrize(
    ("plot", "options"),
    [
        (tv.plot_effects, {}),
        (tv.plot_contributions, {"feature": NAMES[0]}),
        (tv.plot_contributions, {"feature": NAMES[1], "hue": "auto"}),
    ],
)
def test_huge_numbers_are_refused_unless_they_are_outliers(plot, options):
    before = plt.get_fignums()
    with pytest.raises(ValueError, match=r"age' reaches ±1\.\d+e\+308, which is too large"):
        plot(MODEL, X.assign(**{NAMES[0]: AGE * 1.5e308}), **options)
    assert plt.get_fignums() == before
    figure = plot(MODEL, X.assign(**{NAMES[0]: np.r_[1e308, AGE[1:]]}), **options).figure
    assert max(figure.axes[0].get_xlim()) < 2


def effects_of_labels(labels):
    """The effects of a model that adds a label's number, and multiplies it by a."""
    table = pd.DataFrame({"text": [f"review {label}" for label in labels], "a": np.resize([-1, 1], len(labels))})
    step = FunctionTransformer(lambda rows: rows.assign(text=rows["text"].str[7:].astype(int)))
    y = labels + table["a"] * (labels - labels.mean()) / 2
    return compute.effects(make_pipeline(step, DecisionTreeRegressor()).fit(table, y), table, top=2)


def test_free_text_shows_all_rows_sorted_by_their_effect():
    effects = effects_of_labels(np.repeat(np.arange(50), 2)[::-1][:98] + np.r_[1, np.zeros(97, int)])
    fig = tv.plot_effects(effects, fig=Figure())
    main, pair = fig.axes
    curve = max(main.lines, key=lambda line: len(line.get_xdata()))
    assert_allclose(curve.get_xydata(), np.c_[(np.arange(98) + 0.5) / 98, np.sort(effects.tables["by_row"].iloc[:, 0])])
    assert {" ".join(ax.get_xlabel().split()) for ax in fig.axes} == {"text: rows by effect"}
    slopes = [np.sign(np.diff(line.get_ydata())) for line in pair.lines if len(line.get_ydata()) > 2]
    assert [set(each) for each in slopes] == [{-1}, {1}]
    assert "sorted by their effect" in " ".join(fig.get_supxlabel().split())


def test_many_labels_are_named_if_a_few_hold_most_rows():
    main = tv.plot_effects(effects_of_labels(np.r_[np.zeros(38, int), np.arange(62)]), fig=Figure()).axes[0]
    assert "review 0" in [" ".join(tick.get_text().split()) for tick in main.get_yticklabels()]
