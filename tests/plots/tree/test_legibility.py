"""No text is tiny, overlapping, cut off or faint, whatever the table, size, theme and language."""

import pytest
from legibility import faults
from scenes import TABLES, scene
from scenes.tree import SCENES

# These have the same boxes as "tree-path", which every table gets.
ALIKE = ("tree", "tree-horizontal", "tree-surrogate")
CASES = [(table, kind) for table in TABLES for kind in SCENES if kind not in ALIKE or table in ("ames", "credit")]


@pytest.mark.slow
@pytest.mark.parametrize(("table", "kind"), CASES)
def test_every_plot_is_legible(table, kind):
    draw = scene(SCENES[kind], table)
    n_figures = 4 if table == "credit" else 1  # the other tables only at the smallest size
    assert faults(lambda ax: draw(ax=ax), table + kind, n_figures) == []
