"""Plots stay legible when the figure changes, and beside each other."""

import pytest
from legibility import faults, texts
from matplotlib.figure import Figure
from scenes import scenes


@pytest.mark.slow
def test_the_tree_refits_when_the_figure_shrinks():
    figure = Figure(figsize=(10, 8), layout="constrained")
    scenes("long-names")["tree"](ax=figure.subplots())
    before = texts(figure)
    figure.set_size_inches(4, 3)
    assert faults(figure) == []
    assert texts(figure) != before


@pytest.mark.slow
def test_plots_keep_clear_of_each_other_with_no_engine():
    figure = Figure(figsize=(12, 6))
    kinds = ("importances", "waterfall", "pdp-two-way", "beeswarm", "tree", "coverage")
    for kind, ax in zip(kinds, figure.subplots(2, 3).ravel(), strict=True):
        scenes("ames")[kind](ax=ax).set_title(kind)
    assert faults(figure) == []


def test_the_helper_finds_each_fault():
    figure = Figure(figsize=(4, 3))
    figure.text(0.1, 0.9, "small", fontsize=5)
    figure.text(0.1, 0.7, "pale", color="0.8")
    figure.text(0.97, 0.5, "beyond")
    figure.text(0.1, 0.3, "one")
    figure.text(0.11, 0.3, "other")
    assert [fault.split(":")[0] for fault in faults(figure)] == ["tiny or slanted", "faint", "cut off", "overlap"]
