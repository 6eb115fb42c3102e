"""A numeric feature's contributions against its values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patheffects import withStroke

from treeviz._plots.charts.axis_range import Span, limited_view, mark_missing, widened
from treeviz._plots.charts.frame import Picture, begin, finish, once
from treeviz._plots.charts.series import SeriesStyle, series_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.contributions.amounts import amount_axis
from treeviz._plots.contributions.dots import Dots, Shading, rows_to_draw
from treeviz._plots.contributions.one_feature import FeatureRows
from treeviz._plots.contributions.styles import dot_colormap
from treeviz._plots.contributions.words import amount_label, background_notes, measure_in_english, sample_notes
from treeviz._plots.drawing import Drawing
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz.compute import Contributions
from treeviz.compute._contributions.summaries import Trend, fit_trend

_DOT_ALPHA = 0.5


def draw_scatter(
    ax: Axes,
    style: Style,
    drawing: Drawing,
    comparison: Comparison[Contributions],
    features: Sequence[FeatureRows],
    trend: str | int | None = "loess",
    shading: Shading | None = None,
    notes: Sequence[str] = (),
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
            _draw_dots(dots, span, x, first._on_scale(feature.amounts), rows, series, shading)
            line = None if trend is None else fit_trend(x, feature.amounts, feature.weights, trend)
            if line is not None:
                _draw_trend(ax, style, drawing, replace(line, y=first._on_scale(line.y)), series, shading is None)
            if series.label is not None:
                dots.add_key(series.label, series.color, series.marker, "none" if line is None else series.linestyle)
            elif shading is None and line is not None:
                dots.add_key(labels.say("contributions.legend_rows"), series.color, series.marker)

    # Several models see the same rows, which are to be counted once.
    counted = all_x[0] if comparison.is_dict else np.concatenate(all_x)
    notes = [
        *notes,
        *background_notes(labels, results),
        *sample_notes(labels, len(drawn_x), sum(map(len, all_x))),
        *_unseen_notes(labels, span, counted),
        *comparison.notes(labels),
    ]
    ylabel = amount_label(labels, results)
    finish(ax, style, drawing, xlabel=xlabel, ylabel=ylabel, notes=notes, legend_title=comparison.title(labels))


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


def _draw_trend(ax: Axes, style: Style, drawing: Drawing, trend: Trend, series: SeriesStyle, is_colored: bool) -> None:
    """The line has a halo, by which it stands out from its dots. A named series' line has the shade of its dots."""
    keywords: dict[str, Any] = {"color": style.text_color, "linestyle": series.linestyle, "marker": "", "zorder": 3}
    if series.label is None:
        keywords["label"] = once(ax, _trend_name(style.labels, trend))
    elif is_colored:
        keywords["color"] = colors.mix(series.color, style.text_color, 0.3)
    width = drawing.line_kws.get("linewidth", style.line_width)
    keywords["path_effects"] = [withStroke(linewidth=width + style.line_width, foreground=style.axes_color, alpha=0.6)]
    ax.plot(trend.x, trend.y, **keywords | drawing.line_kws)


def _trend_name(labels: Labels, trend: Trend) -> str:
    if trend.degree is not None:
        return labels.say("contributions.legend_polynomial", degree=trend.degree)
    return labels.say("contributions.legend_mean" if trend.joins_means else "contributions.legend_loess")
