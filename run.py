"""Runs the project's tasks, each after setting up what it needs in a virtual environment.

Usage: python run.py TASK [ARGUMENTS]

  demo        write report.png, or the file that is named
  test        run the tests; arguments go to pytest
  lint        run ruff and mypy
  baselines   draw the images in baseline_images/ anew
  site        build the Sphinx site in build/site
  gallery     build the site, and refresh gallery/images/, gallery/README.md and docs/report.png
  benchmarks  run the benchmarks (Python 3.12 or later); arguments name some of the scripts in benchmarks/
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BENCHMARKS = sorted(path.stem for path in (ROOT / "benchmarks").glob("*.py") if path.stem != "common")


def environment(extras: str, folder: str = ".venv") -> str:
    """The Python of an environment that holds treeviz with those extras."""
    python = ROOT / folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(ROOT / folder, with_pip=True)
    call(str(python), "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]" if extras else ".")
    return str(python)


def call(*command: str, folder: Path = ROOT) -> None:
    if status := subprocess.run(command, cwd=folder).returncode:
        sys.exit(status)


def main(task: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 12 if task == "benchmarks" else 11):
        sys.exit("treeviz needs Python 3.11 or later, and its benchmarks' peers 3.12 or later.")
    if task == "demo":
        call(environment(""), "-m", "treeviz", *arguments, folder=Path.cwd())
    elif task == "test":
        workers = "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"
        call(environment("test"), "-m", "pytest", *workers, *arguments)
    elif task == "lint":
        python = environment("lint")
        for tool in (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",)):
            call(python, "-m", *tool)
    elif task == "baselines":
        call(environment("test"), "-m", "pytest", "-m", "mpl_image_compare", "--mpl-generate-path=baseline_images")
    elif task in ("site", "gallery"):
        python = environment("docs,test")
        call(python, "-m", "sphinx", "-W", "--keep-going", "-q", "docs", "build/site")
        if task == "gallery":
            call(python, "docs/export_gallery.py")
            call(python, "-m", "treeviz", "docs/report.png")
    elif task == "benchmarks":
        python = environment("benchmarks", ".venv-benchmarks")
        # Otherwise a second process would be compiling while the first benchmark is timed.
        call(python, "-c", "from treeviz._kernels.ahead import compile_all; compile_all()")
        for name in arguments or BENCHMARKS:
            call(python, f"benchmarks/{name}.py")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
