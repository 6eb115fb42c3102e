"""A numeric feature's contributions against its values, with a trend through them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patheffects import withStroke

from treeviz._data.sampling import sample_rows
from treeviz._plots.charts.axis_range import Span, limited_view, mark_missing, widened
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.series import SeriesStyle, series_styles
from treeviz._plots.contributions.amounts import (
    amount_axis,
    amount_label,
    measure_in_english,
    result_notes,
    sample_notes,
)
from treeviz._plots.contributions.dots import Dots, Shading, dot_colormap, rows_to_draw
from treeviz._plots.contributions.one_feature import FeatureRows
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz._text.series import legend_title
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions
from treeviz.results.smoothing import dense_range, loess, polynomial

_DOT_ALPHA = 0.5
_TREND_NAMES = {
    "loess": "contributions.legend_loess",
    "mean": "contributions.legend_mean",
    "polynomial": "contributions.legend_polynomial",
}
_ROWS_FOR_TREND = 50_000
_ROWS_PER_LOCAL_FIT = 30
# Contributions have little noise and sharp bends, so a local fit takes few of the rows where it can.
_SPANS = (0.12, 0.7)
_MAX_COUNTED_VALUES = 15  # with no more than these, each value's mean is the trend
_LONGEST_EMPTY_SHARE = 0.25  # of the range: the trend does not cross a longer stretch without rows


def draw_scatter(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    comparison: Comparison[Contributions],
    features: Sequence[FeatureRows],
    trend: Any,
    shading: Shading | None,
) -> None:
    """`features` has the rows of each series. `shading` colours the dots of a lone one."""
    labels, results, first = style.labels, comparison.results, comparison.first
    xlabel = labels.feature(features[0].name)
    begin(ax, style, Picture("a scatter of contributions", x=str(features[0].name), y=measure_in_english(first)))
    styles = series_styles(ax, style, drawing, comparison)
    all_x = [each.values.to_numpy(float) for each in features]
    drawn_rows = [rows_to_draw(len(x)) for x in all_x]
    drawn_x = np.concatenate([x[rows] for x, rows in zip(all_x, drawn_rows, strict=True)])
    span = Span.of(features[0].name, drawn_x, drawn_x, bool(np.isnan(drawn_x).any()), features[0].time).put_on(
        ax.xaxis, style
    )

    dots = Dots(ax, style, drawing, len(drawn_x), enlargement=1.6)
    with limited_view(ax, x=widened(*span.ends)):
        amount_axis(ax.yaxis, style, first)
        for feature, x, rows, series in zip(features, all_x, drawn_rows, styles, strict=True):
            _draw_dots(dots, span, x, first.on_scale(feature.amounts), rows, series, shading)
            line = None if trend is None else fit_trend(x, feature.amounts, feature.weights, trend)
            if line is not None:
                name = labels.say(_TREND_NAMES[line["method"].iloc[0]], degree=trend)
                y = first.on_scale(line["y"].to_numpy())
                _draw_trend(dots, line["x"].to_numpy(), y, name, series, shading is None)
            if series.label is not None:
                dots.add_key(series.label, series.color, series.marker, "none" if line is None else series.linestyle)
            elif shading is None and line is not None:
                dots.add_key(labels.say("contributions.legend_rows"), series.color, series.marker)

    # Several models see the same rows, which are to be counted once.
    counted = all_x[0] if comparison.is_dict else np.concatenate(all_x)
    notes = [
        *result_notes(labels, comparison),
        *sample_notes(labels, len(drawn_x), sum(map(len, all_x))),
        *_unseen_notes(labels, span, counted),
    ]
    ylabel = amount_label(labels, results)
    finish(ax, style, drawing, xlabel=xlabel, ylabel=ylabel, notes=notes, legend_title=legend_title(comparison, labels))


def _unseen_notes(labels: Labels, span: Span, x: np.ndarray) -> list[str]:
    """About the rows that are out of view, and those that no view could show."""
    drawable = x[~np.isinf(x)]
    notes = span.notes(labels, drawable, len(drawable))
    if n_infinite := len(x) - len(drawable):
        notes.append(labels.say("contributions.note_infinite", count=n_infinite, feature=labels.feature(span.name)))
    return notes


def _draw_dots(
    dots: Dots, span: Span, x: np.ndarray, y: np.ndarray, rows: np.ndarray, series: SeriesStyle, shading: Shading | None
) -> None:
    """The dots of those rows. The ones whose x is missing are artists of their own, as a later call may move them."""

    def draw(chosen: np.ndarray) -> list[PathCollection]:
        at = np.nan_to_num(x[chosen], nan=span.missing_at)
        if shading is None:
            return [dots.plain(at, y[chosen], series.color, series.marker, _DOT_ALPHA)]
        return shading.draw(dots, at, y[chosen], chosen, dot_colormap(dots.style, dots.drawing, follows_color=False))

    drawn = draw(rows[np.isfinite(x[rows])])
    if np.isnan(x[rows]).any():
        mark_missing(*draw(rows[np.isnan(x[rows])]))
    if shading is not None:
        shading.add_color_bar(dots, drawn[0])


def _draw_trend(dots: Dots, x: np.ndarray, y: np.ndarray, name: str, series: SeriesStyle, is_colored: bool) -> None:
    """The line has a halo, by which it stands out from its dots. A named series' line has the shade of its dots."""
    ax, style, drawing = dots.ax, dots.style, dots.drawing
    keywords: dict[str, Any] = {"color": style.text_color, "linestyle": series.linestyle, "marker": "", "zorder": 3}
    if series.label is None:
        keywords["label"] = once(ax, name)
    elif is_colored:
        keywords["color"] = colors.mix(series.color, style.text_color, 0.3)
    width = drawing.line_kws.get("linewidth", style.line_width)
    keywords["path_effects"] = [withStroke(linewidth=width + style.line_width, foreground=style.axes_color, alpha=0.6)]
    ax.plot(x, y, **keywords | drawing.line_kws)


def fit_trend(x: np.ndarray, amounts: np.ndarray, weights: np.ndarray | None, trend: str | int) -> pd.DataFrame | None:
    """A line's `x`, `y` and `method`, as far as the rows are dense. None if they are so at one value only."""
    if weights is None:
        weights = np.ones(len(x))
    rows = np.flatnonzero(np.isfinite(x) & (weights > 0))
    rows = rows[sample_rows(len(rows), _ROWS_FOR_TREND)]
    x, amounts, weights = x[rows], amounts[rows], weights[rows]
    low, high = dense_range(x)
    if not low < high:
        return None
    if not isinstance(trend, str):
        at, fit = polynomial(x, amounts, trend, weights, (low, high))
        return pd.DataFrame({"x": at, "y": fit, "method": "polynomial"})
    inside = (x >= low) & (x <= high)
    return _local_trend(x[inside], amounts[inside], weights[inside])


def _local_trend(x: np.ndarray, amounts: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    distinct, codes = np.unique(x, return_inverse=True)
    if len(distinct) <= min(_MAX_COUNTED_VALUES, len(x) / 2):
        # A line through a count's common values would overshoot its rare ones.
        means = np.bincount(codes, weights * amounts) / np.bincount(codes, weights)
        return pd.DataFrame({"x": distinct, "y": means, "method": "mean"})

    span = float(np.clip(_ROWS_PER_LOCAL_FIT / len(x), *_SPANS))
    at, fits = loess(x, amounts[:, np.newaxis], weights, span)
    fit = np.clip(fits[:, 0], amounts.min(), amounts.max())  # a local line can overshoot a step
    if len(x) >= _ROWS_PER_LOCAL_FIT:
        is_empty = np.diff(distinct) > _LONGEST_EMPTY_SHARE * np.ptp(distinct)
        for start, end in zip(distinct[:-1][is_empty], distinct[1:][is_empty], strict=True):
            fit[(at > start) & (at < end)] = np.nan
    return pd.DataFrame({"x": at, "y": fit, "method": "loess"})
