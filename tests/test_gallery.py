"""Every gallery script runs and draws legible figures, and the committed index lists them all."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from legibility import faults

GALLERY = Path(__file__).parent.parent / "gallery"


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted(GALLERY.glob("plot_*.py")), ids=lambda path: path.stem)
def test_script(script, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)
    runpy.run_path(str(script))
    assert [faults(plt.figure(number)) for number in plt.get_fignums()] == [[]] * len(plt.get_fignums())
    pictures = list(GALLERY.glob(f"images/{script.stem.removeprefix('plot_')}_?.png"))
    assert len(pictures) == len(plt.get_fignums()) > 0
    assert all(picture.name in (GALLERY / "README.md").read_text("utf-8") for picture in pictures)
