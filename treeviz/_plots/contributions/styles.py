"""The colours of series, and the colour map of dots."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap

from treeviz._plots.charts.series import SeriesStyle, next_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz.compute import Contributions


def series_styles(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Contributions]) -> list[SeriesStyle]:
    """A style per series. A lone, unnamed one has the colour that its class has in every plot."""
    target = comparison.first._targets[0]
    own_colors = None
    if comparison.is_single and drawing.label is None and drawing.color is None and not ax.has_data():
        if isinstance(drawing.palette, Mapping) and target.key in drawing.palette:
            own_colors = [drawing.palette[target.key]]
        elif drawing.palette is None and target.column > 0:  # the first class has the cycle's next colour anyway
            own_colors = [style.target(target, [target])]
    return next_styles(ax, style, drawing, comparison.keys, comparison.names(style.labels), own_colors)


def dot_colormap(style: Style, drawing: Drawing, follows_color: bool = True) -> Colormap:
    """The user's, or viridis without the end that would vanish into the background."""
    if drawing.palette is not None or (follows_color and drawing.color is not None):
        return drawing.colormap()
    is_dark = colors.luminance(style.axes_color) < 0.2
    ends = (0.22, 1.0) if is_dark else (0.0, 0.9)
    return ListedColormap(colormaps["viridis"](np.linspace(*ends, 256)), "viridis_for_dots")
