"""Writes the committed pictures: the tutorial's, and the gallery's with a Markdown index that reads on a git host.

The gallery's pictures are copied from the built site, so build that first.
"""

import ast
import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

DOCS = Path(__file__).parent
GALLERY = DOCS.parent / "gallery"
BUILT = DOCS / "examples"

# A block of Python and, if one follows it directly, the path of its picture.
TUTORIAL_STEP = re.compile(r"```python\n(.*?)```\s*(?:!\[[^\]]*\]\(([^)]+)\))?", re.DOTALL)


def run_tutorial(variables: dict) -> dict[str, Figure]:
    """Run the tutorial's code in `variables`, and return its figures by the paths of their pictures."""
    figures = {}
    for code, picture in TUTORIAL_STEP.findall((DOCS / "tutorial.md").read_text("utf-8")):
        exec(code, variables)
        if picture:
            figures[picture] = variables["fig"]
    return figures


def export_tutorial() -> None:
    figures = run_tutorial({})
    empty_folder(DOCS / "tutorial")
    for picture, figure in figures.items():
        figure.savefig(DOCS / picture, dpi=150)


def export_gallery() -> None:
    empty_folder(GALLERY / "images")
    parts = ["# Gallery", "Each picture comes from the script above it. `python run.py gallery` writes this page."]
    for header in sorted(GALLERY.glob("*/GALLERY_HEADER.txt")):
        title, summary = title_and_summary(header.read_text("utf-8"))
        parts += [f"## {title}", summary]
        for script in sorted(header.parent.glob("plot_*.py")):
            parts += export_script(script)
    (GALLERY / "README.md").write_text("\n\n".join(parts) + "\n", "utf-8")


def export_script(script: Path) -> list[str]:
    """Copy a script's pictures into gallery/images/, and return its paragraphs of the index."""
    title, summary = title_and_summary(ast.get_docstring(ast.parse(script.read_text("utf-8"))))
    section = script.parent.name
    parts = [f"### {title}", f"{summary} ([{script.name}]({section}/{script.name}))"]
    pictures = sorted((BUILT / section / "images").glob(f"sphx_glr_{script.stem}_???_1_50x.png"))
    for number, picture in enumerate(pictures, 1):
        path = picture_path(script, number)
        shutil.copyfile(picture, GALLERY / path)
        parts.append(f'<img src="{path}" alt="{title}" width="760">')
    return parts


def picture_path(script: Path, number: int) -> str:
    """Where in gallery/ a script's picture is kept: images/report_1.png for the first of plot_1_report.py."""
    name = re.sub(r"^plot_\d+_", "", script.stem)
    return f"images/{name}_{number}.png"


def title_and_summary(text: str) -> tuple[str, str]:
    """An underlined reStructuredText title and the paragraph below it, as Markdown."""
    title, _underline, *lines = text.splitlines()
    return title, " ".join(lines).strip().replace("``", "`")


def empty_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


if __name__ == "__main__":
    plt.switch_backend("agg")
    export_gallery()
    export_tutorial()
