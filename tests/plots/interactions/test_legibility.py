"""No text is tiny, overlapping, cut off or faint, whatever the table, size, theme and language."""

import pytest
from legibility import faults
from scenes.interactions import SCENES
from scenes.tables import scene

TABLES = ("ames", "credit-booster", "penguins", "long-names", "200-categories", "huge", "no-split")


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCENES)
@pytest.mark.parametrize("table", TABLES)
def test_every_plot_is_legible(table, kind):
    draw = scene(SCENES[kind], table)
    assert faults(lambda ax: draw(ax=ax), f"{table} {kind}", n_figures=3 if table == "ames" else 1) == []
