"""No text is tiny, overlapping, cut off or faint, whatever the plot, table, size and theme.

TREEVIZ_EVERY_FIGURE=1 draws all nine combinations of size and theme, which takes too long for CI.
Without it the themes take turns, and the awkward tables are drawn only at the first size.
"""

import contextlib
import os
from itertools import product

import matplotlib.pyplot as plt
import pytest
import seaborn
from legibility import faults, texts
from matplotlib.figure import Figure
from scenes import TABLES, fitted, scenes

import treeviz as tv


def in_grid():
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots(2, 2).ravel()
    for ax in axes[[0, 1, 2]]:
        ax.set(xticks=[], yticks=[])
    return figure, axes[3]


def alone(size):
    figure = Figure(figsize=size)
    return figure, figure.subplots()


@contextlib.contextmanager
def seaborn_talk():
    with plt.rc_context():
        seaborn.set_theme(context="talk")
        yield


SIZES = {"4x3 in a grid": in_grid, "6.4x4.8": lambda: alone((6.4, 4.8)), "page": lambda: alone((8.27, 11.69))}
THEMES = {"default": plt.rc_context, "dark": lambda: plt.style.context("dark_background"), "seaborn": seaborn_talk}


def settings(table, sizes, turn):
    if os.environ.get("TREEVIZ_EVERY_FIGURE"):
        return list(product(sizes, THEMES))
    chosen = list(sizes)[: None if table in ("ames", "credit", "penguins") else 1]
    return [(size, list(THEMES)[k % 3]) for k, size in enumerate(chosen, turn + TABLES.index(table))]


@pytest.mark.parametrize("table", TABLES)
def test_every_plot_is_legible(table):
    found = []
    for turn, (kind, plot) in enumerate(scenes(table).items()):
        for size, theme in settings(table, SIZES, turn):
            with THEMES[theme]():
                figure, ax = SIZES[size]()
                plot(ax=ax)
                found += [f"{kind}, {size}, {theme}: {fault}" for fault in faults(figure)[:2]]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("table", TABLES)
def test_the_report_is_legible(table):
    model, train, (X, y), _ = fitted(table)
    known = {} if table == "credit-booster" else {"train": train}
    for size, theme in settings(table, [(8.27, 11.69), (6.4, 4.8), (11.69, 8.27)], 0):
        with THEMES[theme]():
            assert faults(tv.plot_report(model, X, y, **known, fig=Figure(figsize=size))) == [], (size, theme)


@pytest.mark.parametrize("layout", ["constrained", "tight", None])
def test_plots_refit_when_the_figure_shrinks(layout):
    for kind in ("tree", "importances-both", "waterfall", "pdp-two-way-categories", "intervals"):
        figure = Figure(figsize=(10, 8), layout=layout)
        scenes("long-names")[kind](ax=figure.subplots())
        before = texts(figure)
        figure.set_size_inches(4, 3)
        assert faults(figure) == [], kind
        assert texts(figure) != before


@pytest.mark.parametrize("layout", ["constrained", None])
def test_plots_keep_clear_of_each_other(layout):
    figure = Figure(figsize=(12, 6), layout=layout)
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
