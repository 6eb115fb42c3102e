"""No text is tiny, overlapping, cut off or faint, whatever the table, size and theme."""

import pytest
from canvases import every_figure, faults_of_scene
from scenes.intervals import SCENES


@pytest.mark.slow
@every_figure(SCENES)
def test_every_plot_is_legible(table, kind, size, theme):
    assert faults_of_scene(SCENES[kind], table, size, theme) == []
