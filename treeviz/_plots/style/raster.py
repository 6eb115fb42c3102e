"""Rasterises dense marks at print resolution in PDF and SVG, where matplotlib would take the screen's 100 dpi."""

import copy
from functools import partial, update_wrapper
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.collections import PathCollection
from matplotlib.transforms import Affine2D

_PRINT_DPI = 300


def keep_rasters_sharp(ax: Axes) -> None:
    marks: list[Any] = [*ax.collections, *ax.lines]
    for artist in marks:
        if artist.get_rasterized():
            artist.draw = update_wrapper(partial(_draw_for_print, artist), type(artist).draw)


def _draw_for_print(artist: Any, renderer: Any) -> None:
    draw = type(artist).draw
    is_vector = isinstance(renderer, MixedModeRenderer) and renderer.option_scale_image()
    if not (is_vector and artist.get_rasterized() and renderer.dpi < _PRINT_DPI):
        draw(artist, renderer)
        return
    box, zoom = artist.axes.bbox, _PRINT_DPI / 72  # A vector renderer counts in points.
    to_pixels = Affine2D().translate(-box.x0, -box.y0).scale(zoom)
    enlarged = copy.copy(artist)
    enlarged.set_clip_on(False)
    if isinstance(artist, PathCollection):
        enlarged.set_offset_transform(artist.get_offset_transform() + to_pixels)
        enlarged.set_transform(Affine2D().scale(zoom))
    else:
        enlarged.set_transform(artist.get_transform() + to_pixels)
    canvas = RendererAgg(int(zoom * box.width) + 1, int(zoom * box.height) + 1, _PRINT_DPI)
    draw(enlarged, canvas)
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    rows = np.flatnonzero(pixels[..., 3].any(axis=1))
    if len(rows):
        image = pixels[rows[0] : rows[-1] + 1]
        size = Affine2D().scale(image.shape[1] / zoom, image.shape[0] / zoom)
        renderer.draw_image(renderer.new_gc(), box.x0, box.y0 + rows[0] / zoom, image, size)
