"""What a later call must keep true of the earlier ones."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn
from drawing import MODEL, X, Y, pixels
from made_intervals import made_intervals
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv


@pytest.mark.parametrize("palette", [None, ["red", "green", "blue"]])
def test_later_series_do_not_repeat_the_colour_of_the_first_ones_class(palette):
    result = tv.compute.pdp(DecisionTreeClassifier(max_depth=1).fit(X, X["width"] > 0.5), X, "width")
    ax = Figure().subplots()
    for _ in range(2 if palette else 3):
        tv.plot_pdp(result, palette=palette, ax=ax)
    colors = [to_hex(line.get_color()) for line in ax.lines]
    assert colors[0] == to_hex("green" if palette else "C1")
    assert len(set(colors)) == len(colors) > 1


def test_each_calls_actual_means_have_its_colour():
    ax = Figure().subplots()
    for rows, color in ((slice(30), "red"), (slice(30, None), "blue")):
        tv.plot_pdp(MODEL, X[rows], "width", y=Y[rows], method="marginal", label=color, color=color, ax=ax)
    hollow = [line for line in ax.lines if line.get_markerfacecolor() == "none" and len(line.get_xdata())]
    assert [line.get_color() for line in hollow] == ["red", "blue"]


def test_a_curve_stays_in_view_when_a_neighbour_widens_the_shared_axis():
    skewed = pd.DataFrame({"x": np.r_[np.linspace(0, 1, 299), 100]})
    model = LinearRegression().fit(skewed, skewed["x"])
    left, right = Figure().subplots(1, 2, sharex=True)
    tv.plot_pdp(model, skewed, "x", grid=[0, 0.5, 0.9, 100], ax=left)
    assert left.get_ylim()[1] < 2
    tv.plot_pdp(model, skewed[:10], "x", grid=[0, 5], ax=right)
    assert 5 <= left.get_ylim()[1] < 10


def test_keys_follow_all_the_series_in_the_legend():
    curves, coverage = Figure().subplots(1, 2)
    for label in "ab":
        tv.plot_pdp(MODEL, X, "width", band=True, label=label, ax=curves)
        tv.plot_intervals(made_intervals(), kind="coverage", label=label, ax=coverage)
    assert curves.get_legend_handles_labels()[1] == ["a", "b", "Middle 80% of rows"]
    assert coverage.get_legend_handles_labels()[1] == ["a", "b", "Aim: 90%"]


def test_another_feature_is_refused_and_the_axes_can_still_be_added_to():
    ax = tv.plot_pdp(MODEL, X, "width", ax=Figure().subplots())
    before = pixels(ax.figure)
    with pytest.raises(ValueError, match=r"already shows .*'width'.*'height'.*pass another ax="):
        tv.plot_pdp(MODEL, X, "height", ax=ax)
    assert pixels(ax.figure) == before
    tv.plot_pdp(MODEL, X[:30], "width", ax=ax)
    ax.clear()
    assert tv.plot_pdp(MODEL, X, "height", ax=ax).get_xlabel() == "height"


def test_twins_must_agree_on_the_axis_that_they_share():
    ax = tv.plot_pdp(MODEL, X, "width", ax=Figure().subplots())
    with pytest.raises(ValueError, match="the twin of this Axes already shows"):
        tv.plot_pdp(MODEL, X, "height", ax=ax.twinx())
    assert tv.plot_pdp(MODEL, X, "width", method="ale", ax=ax.twinx()).has_data()
    other = tv.plot_pdp(MODEL, X, "width", ax=Figure().subplots())
    assert tv.plot_pdp(MODEL, X, "height", ax=other.twiny()).get_xlabel() == "height"


def test_a_facet_that_is_taken_is_refused_rather_than_drawn_elsewhere():
    grid = seaborn.FacetGrid(X.assign(half=X.index % 2), col="half")
    grid.map_dataframe(tv.plot_pdp, model=MODEL, feature="width")
    with pytest.raises(ValueError, match="already shows"):
        grid.map_dataframe(tv.plot_pdp, model=MODEL, feature="height")
    assert plt.get_fignums() == [grid.figure.number]
