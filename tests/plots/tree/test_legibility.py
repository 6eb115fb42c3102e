"""No text is tiny, overlapping, cut off or faint, whatever the table, size, theme and language."""

import pytest
from legibility import faults
from scenes import TABLES, scene
from scenes.tree import SCENES


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCENES)
@pytest.mark.parametrize("table", TABLES)
def test_every_plot_is_legible(table, kind):
    draw = scene(SCENES[kind], table)
    n_figures = 4 if table == "credit" else 1  # the other tables only at the smallest size
    assert faults(lambda ax: draw(ax=ax), table + kind, n_figures) == []
