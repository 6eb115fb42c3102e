"""y beside the curves of a numeric feature: as the actual means of bins, or as a backdrop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz._plots.charts.axis_range import Span, mark_missing
from treeviz._plots.charts.frame import once
from treeviz._plots.charts.markers import MAX_VECTOR_DOTS, add_key
from treeviz._plots.dependence.rows import clear_of_missing, drawable_numbers
from treeviz._plots.dependence.series import Series, has_neutral_y, shares_observations
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style


def observed_marks(style: Style, series: Sequence[Series]) -> list[tuple[Series, dict[str, Any]]]:
    """The series whose y is drawn, each with its hollow marker. A y that all share is drawn once."""
    if has_neutral_y(series):
        return [(series[0], hollow_marker(style, style.text_color))]
    observed = [each for each in series if each.observed is not None]
    return [(each, hollow_marker(style, each.style.color, each.style.marker)) for each in observed]


def hollow_marker(style: Style, color: Any, marker: str = "D") -> dict[str, Any]:
    return {
        "color": color,
        "marker": marker,
        "markerfacecolor": "none",
        "markersize": 0.9 * style.marker_size,
        "markeredgewidth": 0.6 * style.line_width,
        "linestyle": "none",
        "zorder": 3.5,
    }


def add_observed_key(ax: Axes, style: Style, text: str, is_shared: bool) -> None:
    marker = hollow_marker(style, style.text_color) if is_shared else hollow_marker(style, style.muted, "o")
    add_key(ax, text, **marker)


def draw_actual(ax: Axes, style: Style, span: Span, series: Sequence[Series], has_key: bool) -> np.ndarray:
    """The mean of y in each bin. Returns the heights that should be in view."""
    heights = [np.empty(0)]
    for each, marker in observed_marks(style, series):
        x, means = each.grid.points.to_numpy(float), each.observed
        assert means is not None
        ax.plot(x, means[: len(x)], **marker)
        heights += [means[: len(x)][span.holds(x)], _draw_missing_mean(ax, span, each, marker)]
    if has_key and len(heights) > 1:
        add_observed_key(ax, style, style.labels.say("dependence.legend_actual"), has_neutral_y(series))
    return np.concatenate(heights)


def _draw_missing_mean(ax: Axes, span: Span, series: Series, marker: dict[str, Any]) -> np.ndarray:
    means = series.observed
    if means is None or not series.grid.has_missing:
        return np.empty(0)
    mark_missing(*ax.plot([span.missing_at], means[-1:], **marker))
    return means[-1:]


def draw_backdrop(
    ax: Axes, style: Style, drawing: Drawing, span: Span, series: Sequence[Series]
) -> tuple[np.ndarray, list[str]]:
    """y's trend and, if there is only one y, its dots. Returns the heights that should be in view, and the notes."""
    marks = observed_marks(style, series)
    if not marks:
        return np.empty(0), []
    is_shared = shares_observations(series)
    thin: dict[str, Any] = {"linewidth": 0.7 * style.line_width, "alpha": 0.85 if has_neutral_y(series) else 0.5}
    dashes = (0, (3, 2))
    heights = []
    for each, marker in marks:
        linestyle = dashes if is_shared else each.style.linestyle
        for fold in each.folds:
            if fold._observed is not None:
                x = clear_of_missing(span, fold._observed.trend_x)
                trend = fold._observed.trend[:, each.target]
                ax.plot(
                    np.where(np.isinf(x), np.nan, x),
                    trend,
                    color=marker["color"],
                    linestyle=linestyle,
                    marker="",
                    zorder=2.5,
                    **thin,
                )
                heights.append(trend[span.holds(x)])
        heights.append(_draw_missing_mean(ax, span, each, marker))
    text = style.labels.say("dependence.legend_observed_trend")
    add_key(ax, text, color=style.text_color, linestyle=dashes if is_shared else "-", **thin)

    # A class's dots would all lie at 0 or 1, and the view might show only one of the two.
    is_class = series[0].result._targets[0].class_position is not None
    has_dots = is_shared and not is_class and len(series[0].folds) == 1
    notes = _draw_dots(ax, style, drawing, span, series[0]) if has_dots else []
    return np.concatenate(heights), notes


def _draw_dots(ax: Axes, style: Style, drawing: Drawing, span: Span, series: Series) -> list[str]:
    """Returns the notes."""
    result = series.result
    assert result._observed is not None
    x = clear_of_missing(span, drawable_numbers(result._sample.values[0]))
    y = result._observed.sample[:, series.target]
    keywords = drawing.scatter_keywords(
        s=(0.45 * style.marker_size) ** 2,
        color=style.grey,
        alpha=float(np.clip(10 / np.sqrt(len(x)), 0.15, 0.7)),
        linewidths=0,
        zorder=1,
        rasterized=len(x) > MAX_VECTOR_DOTS,
        label=once(ax, style.labels.say("dependence.legend_observed_rows")),
    )
    is_finite, is_missing = np.isfinite(x), np.isnan(x)
    ax.scatter(x[is_finite], y[is_finite], **keywords)
    if series.grid.has_missing:
        del keywords["label"]
        mark_missing(ax.scatter(np.full(is_missing.sum(), span.missing_at), y[is_missing], **keywords))
    if len(x) == result._sample.n_rows:
        return []
    return [style.labels.say("dependence.note_sample", shown=len(x), total=result._sample.n_rows)]
