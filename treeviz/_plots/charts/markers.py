"""Markers: the dots that are drawn as a line's markers, and the keys that stand for marks in the legend."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from treeviz._plots.charts.frame import once

MAX_VECTOR_DOTS = 500  # more are rasterised, so that a PDF stays small

_MARKER_PROPERTIES = {
    "s": "markersize",
    "color": "color",
    "alpha": "alpha",
    "marker": "marker",
    "facecolor": "markerfacecolor",
    "edgecolor": "markeredgecolor",
    "linewidth": "markeredgewidth",
    "zorder": "zorder",
    "rasterized": "rasterized",
}


def as_marker_properties(scatter_kws: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords of `scatter`, by their full names, as those of a Line2D's markers. Refuses any that have none."""
    if unknown := set(scatter_kws) - set(_MARKER_PROPERTIES):
        raise ValueError(
            f"this picture's scatter_kws cannot set {min(unknown)!r}; pass any of {', '.join(_MARKER_PROPERTIES)}"
        )
    properties = {_MARKER_PROPERTIES[name]: value for name, value in scatter_kws.items()}
    if "markersize" in properties:
        properties["markersize"] = float(np.sqrt(np.mean(properties["markersize"])))  # `s` is an area
    return properties


def add_key(ax: Axes, text: str, **properties: Any) -> None:
    """An empty line, which shows only in the legend."""
    keywords: dict[str, Any] = {"marker": "", "linestyle": "-", **properties}
    remove_lines([line for line in ax.lines if not np.size(line.get_xdata())], text)
    ax.plot([], [], label=once(ax, text), **keywords)


def remove_lines(lines: Iterable[Line2D], label: str | None) -> None:
    """Removes an earlier call's key or reference line. Drawn anew, it follows all the series in the legend."""
    for line in [line for line in lines if line.get_label() == label]:
        line.remove()
