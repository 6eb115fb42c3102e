"""No text is tiny, overlapping, cut off or faint, whatever the table, size, theme and language."""

import os

import pytest
from legibility import faults
from scenes import TABLES, scene
from scenes.dependence import SCENES

# Each kind is drawn for one table, and the tables take turns, unless every figure is asked for.
EVERY_PAIR = [(table, kind) for table in TABLES for kind in SCENES]
SOME_PAIRS = [(TABLES[(turn + 4) % len(TABLES)], kind) for turn, kind in enumerate(SCENES)]


@pytest.mark.slow
@pytest.mark.parametrize(("table", "kind"), EVERY_PAIR if os.environ.get("TREEVIZ_EVERY_FIGURE") else SOME_PAIRS)
def test_every_plot_is_legible(table, kind):
    draw = scene(SCENES[kind], table)
    assert faults(lambda ax: draw(ax=ax), table + kind, n_figures=2) == []
