"""The sizes and themes in which every scene must be legible.

TREEVIZ_EVERY_FIGURE=1 draws all nine combinations of size and theme, which takes too long for CI.
Without it the themes take turns, and the awkward tables are drawn only at the first size.
"""

import contextlib
import os
from itertools import product

import matplotlib.pyplot as plt
import pytest
import seaborn
from legibility import faults
from matplotlib.figure import Figure
from scenes import TABLES, scene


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


def sizes_and_themes(table, sizes, turn=0):
    """The pairs of size and theme to draw a table in. `turn` picks the theme that comes first."""
    if os.environ.get("TREEVIZ_EVERY_FIGURE"):
        return list(product(sizes, THEMES))
    sizes, themes = list(sizes), list(THEMES)
    if table not in ("ames", "credit", "penguins"):
        sizes = sizes[:1]
    return [(size, themes[k % len(themes)]) for k, size in enumerate(sizes, turn + TABLES.index(table))]


def every_figure(scenes):
    """Parametrises a test by table, kind of scene, size and theme."""
    figures = [
        (table, kind, size, theme)
        for table in TABLES
        for turn, kind in enumerate(scenes)
        for size, theme in sizes_and_themes(table, SIZES, turn)
    ]
    return pytest.mark.parametrize(("table", "kind", "size", "theme"), figures)


def faults_of_scene(make, table, size, theme):
    with THEMES[theme]():
        figure, ax = SIZES[size]()
        scene(make, table)(ax=ax)
        return faults(figure)
