"""No text is tiny, overlapping, cut off or faint, whatever the table, size, theme and language."""

import pytest
from legibility import faults
from scenes import TABLES, scene
from scenes.contributions import SCENES


def faults_of(kind, table, n_figures):
    draw = scene(SCENES[kind], table)
    return faults(lambda ax: draw(ax=ax), table + kind, n_figures)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCENES)
def test_every_plot_is_legible(kind):
    assert faults_of(kind, "credit-booster", 2) == []


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_awkward_tables_are_legible_in_a_small_axes(table):
    kinds = list(SCENES)
    if table != "long-names":
        kinds = kinds[TABLES.index(table) % 7 :: 7]
    assert [fault for kind in kinds for fault in faults_of(kind, table, 1)] == []
