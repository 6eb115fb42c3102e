"""Sphinx settings."""

import re
import runpy
from importlib import metadata
from pathlib import Path

from sphinx.application import Sphinx

project = "treeviz"
release = metadata.version("treeviz")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_gallery.gen_gallery"]
html_theme = "furo"
html_title = "treeviz"
html_show_copyright = False
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_preserve_defaults = False
napoleon_use_param = False
napoleon_use_ivar = True
sphinx_gallery_conf = {
    # The headers are GALLERY_HEADER.txt: as .rst the first would lose to the README.md beside it.
    "examples_dirs": "../gallery",
    "gallery_dirs": "examples",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
    "show_signature": False,
    "abort_on_example_error": True,
    "run_stale_examples": True,
    "parallel": 2,
    "capture_repr": (),
    "image_srcset": ["1.5x"],
}

# The page on styling lists the English phrases.
_root = Path(__file__).parent.parent
_english = [
    f"[{file.stem}]\n" + re.search(r"\[en\]\n(.*?)^\[", file.read_text("utf-8"), re.DOTALL | re.MULTILINE)[1]
    for file in sorted(_root.glob("treeviz/_text/catalogues/*.toml"))
]
(_root / "build").mkdir(exist_ok=True)
(_root / "build/phrases.toml").write_text("".join(_english), "utf-8")

_objectives = runpy.run_path(str(_root / "docs/objective_tables.py"))["objective_tables"]()
(_root / "build/objectives.md").write_text(_objectives, "utf-8")


def _use_built_pictures(app: Sphinx, page: str, source: list[str]) -> None:
    """A page names a gallery picture's committed copy, which a git host can show. The site shows the one just built."""

    def built(match: re.Match[str]) -> str:
        docs = _root / "docs"
        found = docs.glob(f"examples/*/images/sphx_glr_plot_?_{match[1]}_{match[2]:0>3}_1_50x.png")
        return next((path.relative_to(docs).as_posix() for path in found), match[0])

    source[0] = re.sub(r"\.\./gallery/images/(\w+)_(\d+)\.png", built, source[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", _use_built_pictures)
