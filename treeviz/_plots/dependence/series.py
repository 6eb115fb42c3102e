"""Turns results for one feature into series: one for each model or group, and each target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import same_color
from matplotlib.lines import Line2D

from treeviz import _checks as checks
from treeviz._plots.charts.curves import BAND_ALPHA
from treeviz._plots.charts.frame import once
from treeviz._plots.charts.series import Curve, SeriesStyle, add_key, legend_label, next_styles
from treeviz._plots.dependence.words import curve_name, has_y
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, ratio_axis
from treeviz._text.labels import Labels
from treeviz._text.series import series_names
from treeviz.results.comparison import Comparison
from treeviz.results.dependence import MAX_UNSUPPORTED, Grid, PartialDependence, midpoints
from treeviz.results.measure import Target

_MAX_TARGETS = 12
_MAX_OBSERVED_TARGETS = 6  # with y, each target is drawn twice


@dataclass(frozen=True, kw_only=True)
class View:
    """Which layers a picture of one feature has."""

    kind: str = "average"
    smooth: bool = False
    band: bool = False
    rug: bool | None = None  # if the user does not say, a curve has one
    has_keys_for_y: bool = True  # the legend tells the model's marks from y's; if not, the axis label does

    def __post_init__(self) -> None:
        checks.one_of("kind", self.kind, ("average", "individual", "both"))
        for argument, value in (("band", self.band), ("rug", self.rug)):
            if value not in (True, False, None):
                raise TypeError(f"{argument} must be True or False, got {value!r}")

    @property
    def shows_average(self) -> bool:
        return self.kind != "individual"

    @property
    def shows_individuals(self) -> bool:
        return self.kind != "average"

    @property
    def needs_curves(self) -> bool:
        return self.shows_individuals or self.band


@dataclass(frozen=True, eq=False)
class Series:
    """One target of one model or group."""

    folds: list[PartialDependence]  # or one result; each has only this target
    target: int  # its position among the targets that were drawn from
    style: SeriesStyle
    is_one_of_several_calls: bool  # or so it seems, as it is its call's only series and has a label=

    @property
    def result(self) -> PartialDependence:
        return self.folds[0]

    @property
    def grid(self) -> Grid:
        return self.result.grids[0]

    @cached_property
    def average(self) -> np.ndarray:
        """(3, points): the folds' mean, lowest and highest value."""
        return _across_folds([fold.tables["average"]["average"] for fold in self.folds])

    @cached_property
    def observed(self) -> np.ndarray | None:
        """The mean of y at each point, or None if there is no y on this target's scale."""
        means = [fold.tables["average"]["observed"] for fold in self.folds if has_y(fold)]
        is_known = not np.isnan(means).all() or any(trend.notna().any() for trend in self.trends)
        return _across_folds(means)[0] if means and is_known else None

    @property
    def observed_bounds(self) -> np.ndarray | None:
        """(2, points): the 95% interval of `observed`. Folds that differ in their rows have no common one."""
        bounds = [fold.tables["average"].reindex(columns=["observed_lower", "observed_upper"]) for fold in self.folds]
        is_known = bounds[0].notna().any(axis=None) and all(map(bounds[0].equals, bounds))
        return bounds[0].to_numpy(float).T if is_known else None

    @property
    def own_row(self) -> tuple[pd.Series, float] | None:
        """With `row=`: its value of the feature, and its prediction."""
        rows = [fold.tables["row"] for fold in self.folds if "row" in fold.tables]
        return (rows[0]["value"], float(np.mean([row["predicted"] for row in rows]))) if rows else None

    @property
    def trends(self) -> list[pd.Series]:
        return [fold.tables["trend"]["observed"] for fold in self.folds if "trend" in fold.tables]

    @cached_property
    def curve(self) -> Curve:
        """A numeric feature's mean and the range of its folds: as steps where every fold has them."""
        x, is_point, _ = self._vertices
        by_fold = _across_folds([self.at_vertices("average", fold) for fold in range(len(self.folds))])
        tables = [fold.tables["average"] for fold in self.folds]
        is_pale = None
        if shares := [table["implausible"] for table in tables if "implausible" in table]:
            middles = x if is_point is None else np.where(is_point, x, np.r_[midpoints(x), x[-1]])
            is_pale = np.mean(shares, axis=0)[np.searchsorted(midpoints(self.grid.numbers), middles)] > MAX_UNSUPPORTED
        missing = by_fold[0, -1] if self.grid.has_missing else None
        curve = Curve(x, by_fold[0, : len(x)], self.style, missing=missing, is_point=is_point, is_pale=is_pale)
        return curve if len(self.folds) == 1 else curve.with_band(by_fold[1:])

    def at_vertices(self, column: str, fold: int = 0) -> np.ndarray:
        """A column of a fold's table at each vertex of the curve, and then at the missing point."""
        tables, (_, is_point, lines) = self.folds[fold].tables, self._vertices
        on_grid = np.asarray(tables["average"][column])
        if is_point is None:
            return on_grid
        return np.append(tables["steps"][column].to_numpy()[lines[fold]], on_grid[len(self.grid.points) :])

    @cached_property
    def _vertices(self) -> tuple[np.ndarray, np.ndarray | None, list[np.ndarray]]:
        """Their x and, for steps, whether each is a grid point, and its line in each fold's table of steps."""
        if not all("steps" in fold.tables for fold in self.folds):
            return self.grid.numbers, None, []
        steps = [fold.tables["steps"] for fold in self.folds]
        # The steps of all folds. At one x, a grid point comes before the step that follows it.
        x, is_step = np.unique(np.hstack([[each.index, each["is_point"] == 0] for each in steps]), axis=1)
        lines = []
        for each in steps:
            first, last = each.index.searchsorted(x), each.index.searchsorted(x, side="right") - 1
            lines.append(np.where(is_step, last, np.minimum(first, last)))
        return x, is_step == 0, lines

    def individuals(self, cells: np.ndarray) -> np.ndarray:
        """The rows' own curves: (rows, cells)."""
        curves = self.result.tables["curves"]
        return np.asarray(curves.to_numpy()[:, curves.columns.get_indexer(cells)])


def _across_folds(columns: Sequence[Any]) -> np.ndarray:
    """The mean, the lowest and the highest. A fold with no rows in a bin has NaN there, and is passed over."""
    values = np.array(columns, float)
    n_known = np.count_nonzero(~np.isnan(values), axis=0)
    mean = np.nansum(values, axis=0) / np.where(n_known, n_known, np.nan)
    return np.array([mean, np.fmin.reduce(values), np.fmax.reduce(values)])


def targets_that_color(comparison: Comparison[PartialDependence], drawing: Drawing) -> Sequence[Target]:
    """The targets, if colours stand for them and not for models, groups or labels."""
    targets = comparison.first.targets
    if not (comparison.is_dict or comparison.is_grouped):
        return [] if len(targets) == 1 and drawing.label is not None else targets
    is_by_series = isinstance(drawing.palette, Mapping) and all(key in drawing.palette for key in comparison.keys)
    return targets if len(targets) > 1 and not is_by_series else []


def shown_targets(result: PartialDependence) -> list[int]:
    """All of them, or those that the feature moves most."""
    average = result.tables["average"]["average"].to_numpy().reshape(len(result.targets), -1)
    movement = np.fmax.reduce(average, axis=1) - np.fmin.reduce(average, axis=1)
    n_shown = _MAX_OBSERVED_TARGETS if has_y(result) else _MAX_TARGETS
    return sorted(np.argsort(-movement, kind="stable")[:n_shown].tolist())


def target_notes(results: Sequence[PartialDependence], labels: Labels) -> list[str]:
    """The caveats that depend on which targets are shown, and what the numbers are if that is not plain."""
    notes, first = [], results[0]
    if all(result.measure.quantity == "row" for result in results):
        notes.append(labels.say("dependence.note_row"))
    if all(result.method == "ale" for result in results):
        notes.append(labels.say("dependence.note_ale"))
    with_actual = [result for result in results if result.method == "marginal" and has_y(result)]
    if not all(target.is_mean for result in with_actual for target in result.targets):
        notes.append(labels.say("dependence.note_not_a_mean"))
    if (n_shown := len(shown_targets(first))) < len(first.targets):
        notes.append(labels.say("dependence.note_targets", shown=n_shown, total=len(first.targets)))
    return notes


def make_series(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[PartialDependence], view: View
) -> list[Series]:
    labels, first = style.labels, comparison.first
    shown = shown_targets(first)
    members, names, own_names = [], [], series_names(comparison, labels)
    for folds, series_name in zip(comparison.series.values(), own_names, strict=True):
        for position in shown:
            target_name = labels.target(folds[0].targets[position]) if len(first.targets) > 1 else None
            members.append(([fold.select(target=fold.targets[position].key) for fold in folds], position))
            names.append(labels.listing(filter(None, (series_name, target_name))) or None)

    targets = targets_that_color(comparison, drawing)
    colors: Any = [style.target(targets[position], targets) for position in shown] if len(targets) > 1 else None
    if colors and (comparison.is_dict or comparison.is_grouped):
        # Colour stands for the class and dashes for the model, so the legend needs no key for each pair.
        looks = next_styles(ax, style, drawing, comparison.keys, own_names, [style.text_color] * len(own_names))
        is_dots = first.grids[0].is_categorical
        for look in filter(lambda look: look.label, looks):
            mark = {"marker": look.marker, "linestyle": "none"} if is_dots else {"linestyle": look.linestyle}
            add_key(ax, str(look.label), color=look.color, **mark)
        for position, color in zip(shown, colors, strict=True):
            add_key(ax, legend_label(labels.target(targets[position])), color=color, **_strip(style))
        pairs = zip(product(looks, colors), names, strict=True)
        styles = [replace(look, color=color, label=f"_{name}") for (look, color), name in pairs]
    else:
        keys = [key for key in comparison.keys for _ in shown]
        if isinstance(keys[0], pd.Interval) and drawing.palette is None:  # ranges have an order
            n_ranges = len(keys) - (keys[-1] is None)
            colors = [*drawing.ramp(style, for_marks=True)(np.linspace(0, 1, n_ranges)), style.grey][: len(keys)]
        styles = next_styles(ax, style, drawing, keys, names, colors, first.targets[0])
    has_keys = view.needs_curves or view.smooth or comparison.has_folds or has_y(first) or "row" in first.tables
    if has_keys and view.shows_average and styles[0].label is None:
        styles[0] = replace(styles[0], label=once(ax, curve_name(members[0][0][0], labels)))
    is_labelled = drawing.label is not None and len(members) == 1
    return [Series(*member, look, is_labelled) for member, look in zip(members, styles, strict=True)]


def _strip(style: Style) -> dict[str, Any]:
    return {"linewidth": 0.7 * style.font.size, "solid_capstyle": "butt"}


def individual_color(style: Style, drawing: Drawing, series: Series, n_series: int, view: View) -> Any:
    """Single rows are grey, unless their colour has to tell series apart or is all that `color=` can apply to."""
    is_chosen = not view.shows_average and (drawing.color is not None or drawing.palette is not None)
    return series.style.color if n_series > 1 or drawing.label is not None or is_chosen else style.grey


def draw_own_row(ax: Axes, style: Style, x: Any, y: Any, color: Any) -> list[Line2D]:
    """Marks where the row of `row=` is now."""
    ring = {"marker": "o", "markersize": 1.6 * style.marker_size, "markeredgecolor": style.text_color}
    add_key(ax, style.labels.say("dependence.legend_own_value"), color=color, linestyle="none", **ring)
    return ax.plot(x, y, color=color, linestyle="none", zorder=5, **ring)


def add_shared_keys(ax: Axes, style: Style, drawing: Drawing, series: Sequence[Series], view: View) -> list[str]:
    """Returns the notes that stand in for keys in a small Axes."""
    notes = []
    labels, first = style.labels, series[0]
    is_categorical = first.grid.is_categorical
    color = first.style.color if len(series) == 1 else style.muted
    strip = {"color": color, "alpha": BAND_ALPHA, **_strip(style)}

    if counts := {len(each.folds) for each in series} - {1}:
        key = "dependence.legend_range_counted" if len(counts) == 1 else "dependence.legend_range"
        add_key(ax, labels.say(key, count=max(counts)), **({"color": color} if is_categorical else strip))
    if view.band:
        add_key(ax, labels.say("dependence.legend_band"), **strip)
    if view.shows_individuals:
        look = {"marker": "|", "linestyle": "none"} if is_categorical else {"linewidth": style.line_width / 3}
        thin = individual_color(style, drawing, first, 1, view) if len(series) == 1 else color
        if style.is_small and same_color(thin, style.grey):
            notes.append(labels.say("dependence.note_individuals"))
        else:
            add_key(ax, labels.say("dependence.legend_individuals"), color=thin, **look)

    # Beside y, the series must be named as the model's, even where they have names of their own.
    if any(each.observed is not None for each in series) and view.shows_average and view.has_keys_for_y:
        mark = {"marker": "o", "linestyle": "none"} if is_categorical else {}
        add_key(ax, curve_name(first.result, labels), color=style.muted, **mark)
    return notes


def neutral_level(result: PartialDependence) -> float | None:
    """The value that means no effect, where the numbers are effects."""
    if result.scale == "ratio":
        return 1.0
    return 0.0 if result.reference is not None or result.method in ("ale", "interaction") else None


def value_axis(axis: Axis, style: Style, result: PartialDependence, lowest: float) -> None:
    """Sets the ticks of the axis that shows the values, of which `lowest` is the lowest in view."""
    if result.scale == "ratio" and lowest > 0:
        ratio_axis(axis, style)
    elif result.scale == "ratio":  # a log scale would lose the zeros
        number_axis(axis, style)
    else:
        # The margin, and the room for the strip, get no ticks for values that cannot occur.
        is_class = result.targets[0].class_position is not None
        within = (0.0, 1.0) if is_class and not result.measure.unit and neutral_level(result) is None else None
        number_axis(axis, style, value_formatter(result, style.labels), within=within)


def value_formatter(result: PartialDependence, labels: Labels) -> Callable[[float], str] | None:
    if result.scale == "ratio":
        return None
    if neutral_level(result) is None:
        return labels.formatter(result.measure.unit, result.targets)
    return labels.change_formatter(result.measure.unit, result.targets)
