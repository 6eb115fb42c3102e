"""The command line."""

import subprocess
import sys

import matplotlib.pyplot as plt
import pytest
from legibility import problems

import treeviz
from treeviz.__main__ import _fit_demo


@pytest.mark.slow
def test_the_demo_command_writes_a_report(tmp_path):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "treeviz", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert run().stdout == "Wrote report.png\n"
    assert plt.imread(tmp_path / "report.png").shape[:2] == (1753, 1240)
    assert "end the name in .png" in run("report.txt").stderr


@pytest.mark.slow
def test_the_demo_page_is_legible():
    model, X, y, options = _fit_demo()
    assert problems(treeviz.plot_report(model, X, y, **options)) == []
