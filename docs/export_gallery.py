"""Copies the pictures of the built site into gallery/, with a Markdown index that reads on a git host."""

import ast
import shutil
from pathlib import Path

GALLERY = Path(__file__).parent.parent / "gallery"
BUILT = Path(__file__).parent / "examples" / "images"


def export() -> None:
    images = GALLERY / "images"
    shutil.rmtree(images, ignore_errors=True)
    images.mkdir()
    parts = ["# Gallery", "Each picture comes from the script above it. `python run.py gallery` writes this page."]
    for script in sorted(GALLERY.glob("plot_*.py")):
        title, _, *text = (ast.get_docstring(ast.parse(script.read_text("utf-8"))) or "").splitlines()
        summary = " ".join(text).strip().replace("``", "`")
        parts += [f"## {title}", f"{summary} ([{script.name}]({script.name}))"]
        for number, picture in enumerate(sorted(BUILT.glob(f"sphx_glr_{script.stem}_???_1_50x.png")), 1):
            name = f"{script.stem.removeprefix('plot_')}_{number}.png"
            shutil.copyfile(picture, images / name)
            parts.append(f'<img src="images/{name}" alt="{title}" width="760">')
    (GALLERY / "README.md").write_text("\n\n".join(parts) + "\n", "utf-8")


if __name__ == "__main__":
    export()
