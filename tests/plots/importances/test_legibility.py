"""No text is tiny, overlapping, cut off or faint, whatever the table, size, theme and language."""

import pytest
from legibility import faults
from scenes import TABLES, scene
from scenes.importances import SCENES

REAL = ("ames", "credit")


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_every_plot_is_legible(table):
    kinds = list(SCENES)
    if table not in (*REAL, "long-names"):
        kinds = [kinds[TABLES.index(table) % 3]]
    for kind in kinds:
        draw = scene(SCENES[kind], table)
        assert faults(lambda ax, draw=draw: draw(ax=ax), table + kind, 4 if table in REAL else 1) == []
