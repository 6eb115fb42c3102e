"""Ramps follow the background."""

import numpy as np
import pytest

from treeviz._plots.style.colors import balanced_ramp, contrast, ramp

BACKGROUNDS = ["white", "black", "#eaeaf2"]


def contrasts(colormap, background):
    return np.array([contrast(color, background) for color in colormap(np.linspace(0, 1, 9))])


@pytest.mark.parametrize("background", BACKGROUNDS)
@pytest.mark.parametrize("color", [None, "teal", "gold"])
def test_an_ordered_ramp_runs_away_from_the_background(background, color):
    for_marks = contrasts(ramp(background, color, for_marks=True), background)
    assert for_marks[0] > 2
    assert (np.diff(for_marks) > 0).all()


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_equal_sizes_of_either_sign_stand_out_equally(background):
    steps = contrasts(balanced_ramp(background, "C0", "C1"), background)
    assert steps == pytest.approx(steps[::-1], rel=0.1)
    assert (np.diff(steps[4:]) > 0).all()
