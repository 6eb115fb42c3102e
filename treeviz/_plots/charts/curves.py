"""Lines with bands, and the strip that shows where the rows lie."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span, mark_missing
from treeviz._plots.charts.series import Curve
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.colors import mix
from treeviz._plots.style.style import Style

RUG_HEIGHT = 0.06  # as a share of the Axes' height
BAND_ALPHA = 0.22
PALE = 0.35  # the share of its colour that a pale stretch keeps
_MAX_MARKED_POINTS = 12
_RUG_BINS = 60
_VEIL_OVERHANG = 0.7  # points


@dataclass(frozen=True)
class _Rug:
    """A strip that is drawn: its feature, each call's values above their weights, and its artists."""

    name: Hashable
    parts: list[np.ndarray]
    artists: list[Artist]


def draw_curves(
    ax: Axes, style: Style, curves: Sequence[Curve], span: Span | None = None, line_kws: Mapping[str, Any] | None = None
) -> list[Line2D]:
    """Draws each curve whole, and returns the lines. A curve of few points gets a marker on each."""
    lines = []
    for curve in curves:
        keywords: dict[str, Any] = {"color": curve.style.color, "linestyle": curve.style.linestyle, "zorder": 3}
        marks: dict[str, Any] = {"marker": curve.style.marker, "markersize": 0.8 * style.marker_size}
        is_point = np.ones(len(curve.x), bool) if curve.is_point is None else curve.is_point
        if is_point.sum() <= _MAX_MARKED_POINTS:
            keywords |= marks
        keywords |= {"label": curve.style.label} | dict(line_kws or {})
        steps: dict[str, Any] = {} if curve.is_point is None else {"drawstyle": "steps-post", "markevery": is_point}
        lines += ax.plot(curve.x, curve.y, **steps | keywords)
        if curve.is_pale is not None and curve.is_pale.any():
            _veil(ax, style, lines[-1], curve.pale_stretches, is_point & curve.is_pale, is_point & ~curve.is_pale)
        color = keywords["color"]
        if curve.low is not None and curve.high is not None:
            band: dict[str, Any] = {"facecolor": color, "linewidth": 0, "zorder": 2, "step": "post" if steps else None}
            for where, strength in ((curve.solid_stretches, 1), (curve.pale_stretches, PALE)):
                if where.any():
                    ax.fill_between(curve.x, curve.low, curve.high, where, alpha=strength * BAND_ALPHA, **band)
            if len(curve.x) == 1:
                _draw_range(ax, style, curve.x[0], (curve.low[0], curve.high[0]), color)
        if span is not None and curve.missing is not None:
            alone: dict[str, Any] = marks | keywords | {"linestyle": "none", "label": None}
            mark_missing(*ax.plot([span.missing_at], [curve.missing], **alone))
            if curve.missing_range is not None:
                mark_missing(_draw_range(ax, style, span.missing_at, curve.missing_range, color))
    return lines


def _veil(
    ax: Axes, style: Style, line: Line2D, where: np.ndarray, pale_marks: np.ndarray, solid_marks: np.ndarray
) -> None:
    """Pales a line by drawing over it in the background's colour, so that the line itself stays whole."""
    x, y = np.asarray(line.get_xydata()).T
    veil: dict[str, Any] = {"color": style.axes_color, "alpha": 1 - PALE, "zorder": line.get_zorder()}
    width = line.get_linewidth() + _VEIL_OVERHANG
    ax.plot(x, np.where(where, y, np.nan), "-", marker="", drawstyle=line.get_drawstyle(), linewidth=width, **veil)
    if line.get_marker() not in ("None", "none", ""):  # the veil has cut through the markers
        marks: dict[str, Any] = {"marker": line.get_marker(), "markersize": line.get_markersize(), "linestyle": "none"}
        for chosen, share in ((pale_marks, PALE), (solid_marks, 1)):
            color = mix(style.axes_color, line.get_color(), share)
            ax.plot(x[chosen], y[chosen], color=color, zorder=line.get_zorder(), **marks)


def _draw_range(ax: Axes, style: Style, x: float, ends: tuple[float, float], color: Any) -> Line2D:
    """The band at a lone point."""
    width = 1.3 * style.marker_size
    return ax.plot([x, x], ends, "-", color=color, alpha=BAND_ALPHA, linewidth=width, solid_capstyle="butt")[0]


def draw_rug(
    ax: Axes,
    style: Style,
    span: Span,
    values: np.ndarray,
    weights: np.ndarray | None = None,
) -> None:
    """A low histogram along the bottom of the Axes, of the rows or of their weight.

    It takes the place of an earlier call's, and shows the rows of both. The same rows count once.
    """
    history = history_of(ax)
    parts = [np.stack([values, np.ones(len(values)) if weights is None else weights])]
    earlier = history.rug
    if earlier is not None and earlier.name == span.name and all(artist.axes is ax for artist in earlier.artists):
        parts += [part for part in earlier.parts if not np.array_equal(part, parts[0], equal_nan=True)]
        for artist in earlier.artists:
            artist.remove()
    values, weights = np.hstack(parts)
    history.rug = _Rug(span.name, parts, _draw_histogram(ax, style, span, values, weights))


def _draw_histogram(ax: Axes, style: Style, span: Span, values: np.ndarray, weights: np.ndarray) -> list[Artist]:
    finite = (np.abs(values) <= LARGEST_DRAWN) & ~span.is_hidden(values)
    places, (low,) = span.scaled(values[finite]), span.scaled([span.low])
    centres, bins = np.unique(places, return_inverse=True)
    width = span.scaled_length / _RUG_BINS
    if span.holds(span.unscaled(centres)).sum() > _RUG_BINS:
        if span.whole and span.scale == "linear":
            width = float(np.ceil(width))  # or else bins would hold one whole number and two in turn
        steps, bins = np.unique(np.floor((places - low) / width + 1e-9), return_inverse=True)
        centres = low + width * (steps + 0.5)
    totals = np.bincount(bins, weights[finite], len(centres))
    centres, totals = centres[totals > 0], totals[totals > 0]
    missing_total = weights[np.isnan(values)].sum() if span.has_missing else 0.0
    largest = max(totals.max(initial=0), missing_total)

    def height(total: Any) -> Any:
        return RUG_HEIGHT * (0.08 + 0.92 * total / largest)  # a single row still shows

    sides = zip(span.unscaled(centres - width / 2), span.unscaled(centres + width / 2), height(totals), strict=True)
    boxes = [[(left, 0), (left, top), (right, top), (right, 0)] for left, right, top in sides]
    across = ax.get_xaxis_transform()
    rug = PolyCollection(boxes, facecolor=style.grey, linewidth=0, zorder=1.5, antialiased=False)
    rug.set_transform(across)
    ax.add_collection(rug, autolim=False)
    if not missing_total:
        return [rug]
    bar = Line2D([span.missing_at] * 2, [0, height(missing_total)], linestyle="-", marker="", transform=across)
    bar.set(color=style.grey, linewidth=0.7 * style.marker_size, solid_capstyle="butt", zorder=1.5)
    mark_missing(ax.add_artist(bar))
    return [rug, bar]
