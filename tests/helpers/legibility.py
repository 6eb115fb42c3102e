"""Finds text that is tiny, slanted, overlapping, cut off or faint, in what a figure really draws.

`faults(draw, key)` tries a picture in several sizes, themes and languages. TREEVIZ_EVERY_FIGURE=1 draws every
combination of them, which takes too long for CI.
"""

import contextlib
import os
import warnings
import zlib
from itertools import product
from unittest.mock import patch

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text

import treeviz


def _drawn(figure):
    """Each drawn Text with its box, and the pixels behind the letters."""
    canvas, seen, draw = FigureCanvasAgg(figure), {}, Text.draw
    if figure.get_layout_engine() is not None:  # as savefig does
        figure.draw_without_rendering()

    def spy(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            seen[text] = Text.get_window_extent(text, renderer).frozen()

    with patch.object(Text, "draw", spy), patch.object(RendererAgg, "draw_text"):
        canvas.draw()
    return seen, np.flipud(np.asarray(canvas.buffer_rgba()))[..., :3] / 255


def drawn_text(figure):
    """The drawn strings."""
    return [text.get_text() for text in _drawn(figure)[0]]


def texts(figure):
    """The drawn strings, each on one line."""
    return [text.replace("\n", " ") for text in drawn_text(figure)]


def _brightness(rgb):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in rgb]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


def _contrast(text, box, pixels):
    x0, y0, x1, y1 = np.maximum(box.extents, 0).astype(int)
    behind = np.median(pixels[y0 : y1 + 1, x0 : x1 + 1], axis=(0, 1))
    *color, alpha = to_rgba(text.get_color(), text.get_alpha())
    pair = _brightness(alpha * np.array(color) + (1 - alpha) * behind), _brightness(behind)
    return max(pair) / min(pair)


def problems(figure):
    """A line for each text that is unfit for print, and for each missing glyph or failed layout."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        seen, pixels = _drawn(figure)
    found = [str(each.message) for each in caught if each.category is UserWarning]
    point = figure.dpi / 72
    for text, box in seen.items():
        if text.get_fontsize() < 7 or text.get_rotation() % 90:
            found.append(f"tiny or slanted: {text}")
        if min(box.x0, box.y0, figure.bbox.x1 - box.x1, figure.bbox.y1 - box.y1) < -point:
            found.append(f"cut off: {text}")
        elif _contrast(text, box, pixels) < 4.5:
            found.append(f"faint: {text}")
    labels, boxes = list(seen), np.array([box.extents for box in seen.values()]).reshape(-1, 4)
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    pairs = np.argwhere(np.triu(shared.min(axis=2) > point, 1))
    return found + [f"overlap: {labels[a]} and {labels[b]}" for a, b in pairs]


def _in_grid():
    axes = Figure(figsize=(8, 6), layout="constrained").subplots(2, 2).ravel()
    for ax in axes[:3]:
        ax.set(xticks=[], yticks=[])
    return axes[3]


def _journal_column():
    sizes = ["font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize"]
    matplotlib.rcParams.update(dict.fromkeys([*sizes, "legend.title_fontsize"], 7))
    return Figure(figsize=(89 / 25.4, 2.6), dpi=150, layout="constrained").subplots()


def _seaborn_theme(style):
    import seaborn

    seaborn.set_theme(style=style)


SIZES = {
    "4x3 in a grid": _in_grid,
    "89 mm at 7 pt": _journal_column,
    "6.4x4.8 with no engine": lambda: Figure(figsize=(6.4, 4.8)).subplots(),
    "page": lambda: Figure(figsize=(8.27, 11.69), dpi=72, layout="constrained").subplots(),
}
THEMES = {
    "default": lambda: None,
    "dark": lambda: matplotlib.style.use("dark_background"),
    "darkgrid": lambda: _seaborn_theme("darkgrid"),
    "whitegrid": lambda: _seaborn_theme("whitegrid"),
}
LANGUAGES = ("en", "ru", "de")


@contextlib.contextmanager
def canvas(size, theme="default", language="en"):
    """An Axes of that size, with the theme and the language in force."""
    with matplotlib.rc_context(), treeviz.config_context(language=language):
        THEMES[theme]()
        yield SIZES[size]()


def settings(key="", n_figures=4):
    """Combinations of size, theme and language. Four cover each of them once, and `key` varies how they pair up."""
    if os.environ.get("TREEVIZ_EVERY_FIGURE"):
        return list(product(SIZES, THEMES, LANGUAGES))
    turn, themes = zlib.crc32(key.encode()), list(THEMES)
    combinations = [
        (size, themes[(turn + step) % len(themes)], LANGUAGES[(turn + step) % len(LANGUAGES)])
        for step, size in enumerate(SIZES)
    ]
    return combinations[:n_figures]


def faults(draw, key="", n_figures=4):
    """The problems of `draw(ax)`, each with its size, theme and language. The smallest sizes come first.

    Given a finished Figure in place of `draw`, its own problems.
    """
    if isinstance(draw, Figure):
        return problems(draw)
    found = []
    for setting in settings(key, n_figures):
        with canvas(*setting) as ax:
            draw(ax)
            found += [f"{', '.join(setting)}: {problem}" for problem in problems(ax.figure)]
    return found
