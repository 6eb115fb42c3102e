"""The command line."""

import subprocess
import sys

import matplotlib.pyplot as plt
import pytest


@pytest.mark.slow
def test_the_demo_command_writes_a_report(tmp_path):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "treeviz", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert run().stdout == "Wrote report.png\n"
    assert plt.imread(tmp_path / "report.png").shape[:2] == (1753, 1240)
    assert "end the name in .png" in run("report.txt").stderr
