"""Every kind of result is the same after a save and a load."""

import functools
import runpy
from pathlib import Path

import pandas as pd
import pytest
from drawing import pixels
from matplotlib.figure import Figure

import treeviz

KINDS = sorted(path.stem for path in Path(__file__).with_name("kinds").glob("*.py"))


@functools.cache
def examples_of(kind):
    return runpy.run_path(str(Path(__file__).with_name("kinds") / f"{kind}.py"))["examples"]()


def drawn(draw, result):
    figure = Figure(figsize=(6, 4.5), dpi=60)
    draw(result, figure)
    return pixels(figure)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_result_is_whole_and_draws_the_same_pixels(kind, tmp_path):
    for name, (result, draw) in examples_of(kind).items():
        result.save(tmp_path / "file")
        loaded = treeviz.load(tmp_path / "file")
        assert (type(loaded), repr(loaded), loaded.measure) == (type(result), repr(result), result.measure), name
        assert list(loaded.tables) == list(result.tables), name
        for key, table in result.tables.items():
            pd.testing.assert_frame_equal(loaded.tables[key], table, check_exact=True, check_freq=False, obj=key)
        assert drawn(draw, loaded) == drawn(draw, result), name


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_without_its_data_a_result_has_no_row_labels_and_draws_or_says_why(kind, tmp_path):
    for result, draw in examples_of(kind).values():
        result.save(tmp_path / "file", data=False)
        loaded = treeviz.load(tmp_path / "file")
        assert list(loaded.index) == list(range(len(loaded.index)))
        try:
            draw(loaded, Figure())
        except (TypeError, ValueError) as error:
            assert "data=False" in str(error)
