"""Finds text that is tiny, slanted, overlapping, cut off or faint, in what a figure really draws."""

import warnings
from unittest.mock import patch

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.text import Text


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


def texts(figure):
    """The drawn strings, each on one line."""
    return [text.get_text().replace("\n", " ") for text in _drawn(figure)[0]]


def _brightness(rgb):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in rgb]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


def faults(figure):
    with warnings.catch_warnings(record=True, action="always") as caught:
        seen, pixels = _drawn(figure)
    found, point = [str(each.message) for each in caught if each.category is UserWarning], figure.dpi / 72
    for text, box in seen.items():
        x0, y0, x1, y1 = box.extents
        if text.get_fontsize() < 7 or text.get_rotation() % 90:
            found.append(f"tiny or slanted: {text}")
        if min(x0, y0, figure.bbox.x1 - x1, figure.bbox.y1 - y1) < -point:
            found.append(f"cut off: {text}")
            continue
        behind = pixels[max(int(y0), 0) : int(y1) + 1, max(int(x0), 0) : int(x1) + 1]
        pair = _brightness(to_rgb(text.get_color())), _brightness(np.median(behind, axis=(0, 1)))
        if max(pair) / min(pair) < 4.5:
            found.append(f"faint: {text}")
    labels, boxes = list(seen), np.array([box.extents for box in seen.values()]).reshape(-1, 4)
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    pairs = np.argwhere(np.triu(shared.min(axis=2) > point, 1))
    return found + [f"overlap: {labels[a]} and {labels[b]}" for a, b in pairs]
