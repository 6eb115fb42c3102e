"""The plain series that charts draw, what tells one from another, and their keys in the legend."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import same_color
from matplotlib.lines import Line2D

from treeviz._plots.charts.frame import once
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import cell_size
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import MARKERS, Style
from treeviz._text.series import series_names
from treeviz.results.comparison import Comparison
from treeviz.results.measure import Target

_DASHES = (
    *("-", "--", ":", "-."),
    *((0, (7, 2)), (0, (4, 1.2, 1, 1.2, 1, 1.2)), (0, (2, 2)), (0, (8, 1.5, 2.5, 1.5)), (0, (1, 3)), (0, (3, 4))),
)
_HATCHES = (None, "////", "....", "\\\\\\\\", "xxxx", "||||", "----", "++++", "oo", "//")
MAX_VECTOR_DOTS = 5000  # more are rasterised, so that a PDF stays small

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


@dataclass(frozen=True)
class SeriesStyle:
    """How one series looks, as a line, as dots or as bars, and its name in the legend."""

    color: Any
    linestyle: Any = "-"
    marker: str = "o"
    hatch: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Curve:
    """A line, with a band from `low` to `high`, and its height where x is missing."""

    x: np.ndarray
    y: np.ndarray
    style: SeriesStyle
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    missing: float | None = None
    missing_range: tuple[float, float] | None = None
    is_point: np.ndarray | None = None  # makes it steps, each level up to the next x; only these can have markers
    is_pale: np.ndarray | None = None

    def with_band(self, bounds: np.ndarray) -> "Curve":
        """`bounds` has two rows, with a column for each vertex and then one for the missing point."""
        low, high = bounds[:, : len(self.x)]
        return replace(self, low=low, high=high, missing_range=None if self.missing is None else tuple(bounds[:, -1]))

    @property
    def pale_stretches(self) -> np.ndarray:
        """The vertices that its pale parts run through."""
        is_pale = np.zeros(len(self.x), bool) if self.is_pale is None else self.is_pale
        return np.asarray(is_pale | np.r_[False, is_pale[:-1]])

    @property
    def solid_stretches(self) -> np.ndarray:
        is_solid = np.ones(len(self.x), bool) if self.is_pale is None else ~self.is_pale
        return np.asarray(is_solid | np.r_[False, is_solid[:-1]])


@dataclass(frozen=True)
class RowValues:
    """One value per labelled row, or NaN for none, with whiskers from `low` to `high`."""

    values: np.ndarray
    style: SeriesStyle
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    colors: Sequence[Any] | None = None  # per row, in place of the style's
    left: np.ndarray | None = None  # where bars start, if not at zero


def next_styles(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    keys: Sequence[Hashable] = (None,),
    names: Sequence[str | None] = (None,),
    colors: Sequence[Any] | None = None,
    target: Target | None = None,
) -> list[SeriesStyle]:
    """A style for each of a call's series, unlike those of earlier calls. A palette that is a dict goes by `keys`.

    A lone, unnamed series of a `target` has the colour that this class has in every plot.
    """
    history, first = history_of(ax), _first_position(ax, drawing, len(keys))
    is_lone = list(keys) == [None] and drawing.label is None and drawing.color is None and not ax.has_data()
    if colors is None and is_lone and target is not None and target.n_columns > 1:
        palette = drawing.palette if isinstance(drawing.palette, Mapping) else {}
        history.class_color = palette[target.key] if target.key in palette else style.target(target, [target])
        colors = [history.class_color]
    elif colors is None:
        colors = _colors(ax, style, drawing, keys, first)
        if history.class_color is not None and any(same_color(color, history.class_color) for color in colors):
            colors = _colors(ax, style, drawing, keys, first + len(keys))
    styles = []
    for position, (color, text) in enumerate(zip(colors, _legend_texts(ax, drawing, names), strict=True), first):
        styles.append(
            SeriesStyle(
                color=color,
                linestyle=_DASHES[position % len(_DASHES)],
                marker=MARKERS[position % len(MARKERS)],
                hatch=_HATCHES[position % len(_HATCHES)],
                label=text,
            )
        )
    return styles


def series_styles(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Any]) -> list[SeriesStyle]:
    """A style for each series of a comparison whose results have one target."""
    names = series_names(comparison, style.labels)
    target = comparison.first.targets[0]
    # A regressor's second output would otherwise take the colour that marks misses and rises.
    has_own_color = target.class_position is not None or isinstance(drawing.palette, Mapping)
    return next_styles(ax, style, drawing, comparison.keys, names, target=target if has_own_color else None)


def _first_position(ax: Axes, drawing: Drawing, n_series: int) -> int:
    """How many series come before this call's."""
    history = history_of(ax)
    first = history.n_series if ax.has_data() else 0
    history.n_series = first + n_series
    if not history.is_facet or drawing.label is None:
        return first
    # A level of a FacetGrid's hue looks the same in each facet, even in one that lacks earlier levels.
    figure: Any = ax.figure
    levels = history_of(figure.axes[0]).series_labels
    if str(drawing.label) not in levels:
        levels.append(str(drawing.label))
    return levels.index(str(drawing.label)) * n_series


def _colors(ax: Axes, style: Style, drawing: Drawing, keys: Sequence[Hashable], first: int) -> list[Any]:
    if len(keys) == 1 and drawing.color is not None:
        return [drawing.color]
    if drawing.palette is not None:
        return drawing.palette_colors(keys, first)
    if history_of(ax).is_facet or len(keys) > len(style.cycle):
        return [style.series(first + position, first + len(keys)) for position in range(len(keys))]
    return [_next_color(ax) for _ in keys]


def _next_color(ax: Axes) -> Any:
    """Takes a colour from the Axes' own cycle, as seaborn does, by drawing an empty line."""
    (line,) = ax.plot([], [], scalex=False, scaley=False)
    line.remove()
    return line.get_color()


def _legend_texts(ax: Axes, drawing: Drawing, names: Sequence[str | None]) -> list[str | None]:
    labels = drawing.labels
    if drawing.label is not None:
        if history_of(ax).is_facet and len(names) == 1:
            return [str(drawing.label)]  # seaborn finds the artist by this very string
        if str(drawing.label).startswith("_"):  # as in matplotlib, this keeps the series out of the legend
            return [None] * len(names)
        label = labels.user_text(drawing.label)
        names = [label] if len(names) == 1 else [labels.listing([label, name or ""]) for name in names]
    font = Font.from_rc("legend.fontsize")
    fitted = font.fit_all([name or "" for name in names], max(cell_size(ax)[0] - 6 * font.size, 8 * font.size), 2)
    return [legend_label(text) or None for text in fitted]


def legend_label(text: str) -> str:
    """A legend skips labels that start with an underscore, so those get a zero-width space first."""
    return "\u200b" + text if text.startswith("_") else text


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
