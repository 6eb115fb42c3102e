"""The rows beside a curve: where they lie along the feature, and their y, as the means of bins or as a backdrop."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz._data.times import axis_numbers
from treeviz._plots.charts.axis_range import LARGEST_DRAWN, Span, mark_missing
from treeviz._plots.charts.frame import once
from treeviz._plots.charts.series import MAX_VECTOR_DOTS, add_key
from treeviz._plots.dependence.series import Series
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz.results.comparison import Comparison
from treeviz.results.dependence import SAMPLE_COLUMNS, PartialDependence


def pool_rows(comparison: Comparison[PartialDependence]) -> tuple[np.ndarray, np.ndarray, int]:
    """The sampled values of all series, their weights, and how many rows they stand for. Shared rows count once."""
    values: list[np.ndarray] = [np.empty(0)]
    weights, n_rows = [np.empty(0)], 0
    for result in comparison.results:
        own = sampled_numbers(result)
        is_shared = not comparison.is_grouped and any(np.array_equal(own, each, equal_nan=True) for each in values)
        if len(own) and not is_shared:
            values.append(own)
            weights.append(result.tables["sample"]["weight"].to_numpy())
            n_rows += rows_behind_sample(result)
    return np.concatenate(values), np.concatenate(weights), n_rows


def sampled_numbers(result: PartialDependence, position: int = 0) -> np.ndarray:
    """A feature's values in the sample, if the result has one. Those too large for an axis count as infinite."""
    if "sample" not in result.tables:
        return np.empty(0)
    numbers = axis_numbers(result.tables["sample"][SAMPLE_COLUMNS[position]])
    return np.where(np.abs(numbers) > LARGEST_DRAWN, np.copysign(np.inf, numbers), numbers)


def rows_behind_sample(result: PartialDependence) -> int:
    return int(result.tables["totals"]["n_nonzero"].sum()) if "sample" in result.tables else 0


def clear_of_missing(span: Span, numbers: np.ndarray) -> np.ndarray:
    """Numbers past the grid's end would pass for missing values if those stand there. They are made infinite."""
    if not span.has_missing:
        return numbers
    is_past = numbers < span.low if span.is_missing_first else numbers > span.high
    return np.where(is_past, np.inf, numbers)


def span_of(
    result: PartialDependence, position: int, points: np.ndarray, sample: np.ndarray, has_missing: bool
) -> Span:
    """The view may end between two points, so that it loses no rows but those in the tails."""
    on_grid = sample[(sample >= points.min(initial=np.inf)) & (sample <= points.max(initial=-np.inf))]
    grid, is_curve = result.grids[position], result.settings.get("grid") is None
    span = Span.of(grid.name, np.append(points, on_grid), sample, has_missing, grid.time, is_curve)
    if "row" in result.tables and np.isfinite(own := axis_numbers(result.tables["row"][SAMPLE_COLUMNS[position]])[0]):
        return replace(span, low=min(span.low, own), high=max(span.high, own))
    return span


def _shares_y(series: Sequence[Series]) -> bool:
    """Whether all series were computed with the same y, which is then drawn only once."""
    means = [each.observed for each in series]
    trends = {frozenset(trend.to_numpy().tobytes() for trend in each.trends) for each in series}
    return len(trends) == 1 and all(mean is not None and np.array_equal(mean, means[0], True) for mean in means)  # type: ignore[arg-type]


def has_neutral_y(series: Sequence[Series]) -> bool:
    """Whether y is drawn in the text's colour. If another call may bring another y, it has its series' colour."""
    return _shares_y(series) and not series[0].is_one_of_several_calls


def observed_marks(style: Style, series: Sequence[Series]) -> list[tuple[Series, dict[str, Any]]]:
    """The series whose y is drawn, each with its hollow marker. A y that all share is drawn once."""
    if has_neutral_y(series):
        return [(series[0], _hollow_marker(style, style.text_color))]
    observed = [each for each in series if each.observed is not None]
    return [(each, _hollow_marker(style, each.style.color, each.style.marker)) for each in observed]


def _hollow_marker(style: Style, color: Any, marker: str = "D") -> dict[str, Any]:
    sizes = {"markersize": 0.9 * style.marker_size, "markeredgewidth": 0.6 * style.line_width}
    return {"color": color, "marker": marker, "markerfacecolor": "none", "linestyle": "none", "zorder": 3.5} | sizes


def add_observed_key(ax: Axes, style: Style, text: str, is_shared: bool) -> None:
    marker = _hollow_marker(style, style.text_color) if is_shared else _hollow_marker(style, style.muted, "o")
    add_key(ax, text, **marker)


def bar_look(style: Style, marker: dict[str, Any]) -> dict[str, Any]:
    """Of the error bars through these markers."""
    return {"color": marker["color"], "linewidth": 0.6 * style.line_width, "linestyle": "-", "zorder": 2.5}


def near(bounds: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The part of error bars that should be in view. That of a few rows could dwarf all else."""
    reach = np.nanmax(means) - np.nanmin(means) or np.inf
    return np.asarray(np.clip(bounds, np.nanmin(means) - reach, np.nanmax(means) + reach))


def draw_actual(
    ax: Axes, style: Style, span: Span, series: Sequence[Series], has_key: bool
) -> tuple[np.ndarray, list[str]]:
    """The mean of y in each bin, with its error bar. Returns the heights that should be in view, and the notes."""
    heights, notes = [np.empty(0)], []
    for each, marker in observed_marks(style, series):
        x, means, bounds = each.grid.numbers, each.observed, each.observed_bounds
        assert means is not None
        ax.plot(x, means[: len(x)], **marker)
        heights += [means[: len(x)][span.holds(x)], _draw_missing_mean(ax, span, each, marker)]
        if bounds is not None:
            ax.vlines(x, *bounds[:, : len(x)], **bar_look(style, marker))
            if each.grid.has_missing:
                mark_missing(*ax.plot([span.missing_at] * 2, bounds[:, -1], marker="", **bar_look(style, marker)))
            is_in_view = np.append(span.holds(x), True)[: len(means)]
            heights.append(near(bounds, means)[:, is_in_view].ravel())
            notes = [style.labels.say("dependence.note_error_bars")]
    if has_key and len(heights) > 1:
        add_observed_key(ax, style, style.labels.say("dependence.legend_actual"), has_neutral_y(series))
    return np.concatenate(heights), notes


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
    is_shared = _shares_y(series)
    thin: dict[str, Any] = {"linewidth": 0.7 * style.line_width, "alpha": 0.85 if has_neutral_y(series) else 0.5}
    dashes = (0, (3, 2))
    heights = []
    for each, marker in marks:
        linestyle = dashes if is_shared else each.style.linestyle
        for trend in each.trends:
            x, y = clear_of_missing(span, axis_numbers(trend.index)), trend.to_numpy()
            look = {"color": marker["color"], "linestyle": linestyle, "marker": "", "zorder": 2.5}
            ax.plot(np.where(np.isinf(x), np.nan, x), y, **look, **thin)
            heights.append(y[span.holds(x)])
        heights.append(_draw_missing_mean(ax, span, each, marker))
    text = style.labels.say("dependence.legend_observed_trend")
    add_key(ax, text, color=style.text_color, linestyle=dashes if is_shared else "-", **thin)

    result = series[0].result
    if not (is_shared and len(series[0].folds) == 1 and "sample_observed" in result.tables):
        return np.concatenate(heights), []
    x, y = clear_of_missing(span, sampled_numbers(result)), result.tables["sample_observed"]["observed"].to_numpy()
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
    if series[0].grid.has_missing:
        del keywords["label"]
        mark_missing(ax.scatter(np.full(is_missing.sum(), span.missing_at), y[is_missing], **keywords))
    n_rows = rows_behind_sample(result)
    notes = [style.labels.say("dependence.note_sample", shown=len(x), total=n_rows)] if len(x) < n_rows else []
    return np.concatenate(heights), notes
