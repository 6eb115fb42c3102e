"""The colour map of dots."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, ListedColormap

from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style


def dot_colormap(style: Style, drawing: Drawing, follows_color: bool = True) -> Colormap:
    """The user's, or viridis without the end that would vanish into the background."""
    if drawing.palette is not None or (follows_color and drawing.color is not None):
        return drawing.colormap()
    is_dark = colors.luminance(style.axes_color) < 0.2
    ends = (0.22, 1.0) if is_dark else (0.0, 0.9)
    return ListedColormap(colormaps["viridis"](np.linspace(*ends, 256)), "viridis_for_dots")
