"""Every gallery script runs and draws legible figures, and the committed index lists them all."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from legibility import problems

GALLERY = Path(__file__).parent.parent / "gallery"
SCRIPTS = sorted(GALLERY.glob("*/plot_*.py"))


def name_of(script):
    return re.sub(r"^plot_\d+_", "", script.stem)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning:<run_path>")  # treeviz's warnings point at the calling script
@pytest.mark.parametrize("script", SCRIPTS, ids=name_of)
def test_script_draws_its_committed_pictures_legibly(script, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)
    runpy.run_path(str(script))

    figures = [plt.figure(number) for number in plt.get_fignums()]
    pictures = list(GALLERY.glob(f"images/{name_of(script)}_?.png"))
    assert len(pictures) == len(figures) > 0
    for figure in figures:
        assert problems(figure) == []


def test_scripts_have_distinct_names():
    assert len({name_of(script) for script in SCRIPTS}) == len(SCRIPTS) > 0


def test_index_lists_every_script_and_picture():
    index = (GALLERY / "README.md").read_text("utf-8")
    linked_scripts = [GALLERY / path for path in re.findall(r"\]\((\S+\.py)\)", index)]
    shown_pictures = {GALLERY / path for path in re.findall(r'<img src="(\S+)"', index)}
    assert linked_scripts == SCRIPTS
    assert shown_pictures == set(GALLERY.glob("images/*.png"))
