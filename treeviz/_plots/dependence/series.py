"""Turns results for one feature into series: one for each model or group, and each target."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from treeviz._plots.charts.frame import once
from treeviz._plots.charts.series import Curve, SeriesStyle, next_styles
from treeviz._plots.comparison import Comparison
from treeviz._plots.dependence.view import View
from treeviz._plots.dependence.words import curve_name
from treeviz._plots.drawing import Drawing
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import number_axis, ratio_axis
from treeviz._text.labels import Labels
from treeviz.compute._dependence.grid import Grid, midpoints
from treeviz.compute._dependence.result import PartialDependence
from treeviz.compute._dependence.support import MAX_UNSUPPORTED
from treeviz.results.measure import Target

_MAX_TARGETS = 12
_MAX_OBSERVED_TARGETS = 6  # with y, each target is drawn twice


@dataclass(frozen=True)
class Series:
    """One target of one model or group. Its arrays have one entry per grid point, the missing one last."""

    folds: list[PartialDependence]  # or one result
    target: int
    style: SeriesStyle
    is_one_of_several_calls: bool  # or so it seems, as it is its call's only series and has a label=

    @property
    def result(self) -> PartialDependence:
        return self.folds[0]

    @property
    def grid(self) -> Grid:
        return self.result._grids[0]

    @property
    def _by_fold(self) -> pd.DataFrame:
        """(points, folds). A fold with no rows in a bin has NaN there, which pandas passes over."""
        return pd.DataFrame(np.column_stack([fold._predictions.by_point[:, self.target] for fold in self.folds]))

    @property
    def average(self) -> np.ndarray:
        return np.asarray(self._by_fold.mean(axis=1))

    @property
    def fold_range(self) -> np.ndarray | None:
        """(2, points)"""
        if len(self.folds) == 1:
            return None
        by_fold = self._by_fold
        return np.array([by_fold.min(axis=1), by_fold.max(axis=1)])

    @cached_property
    def observed(self) -> np.ndarray | None:
        """The mean of y."""
        means = [fold._observed.by_point[:, self.target] for fold in self.folds if fold._observed is not None]
        if not means or np.isnan(means).all():
            return None
        if len(means) == 1:
            return np.asarray(means[0])
        return np.asarray(pd.DataFrame(np.column_stack(means)).mean(axis=1))

    @cached_property
    def curve(self) -> Curve:
        """A numeric feature's mean and the range of its folds: as steps where every fold has them."""
        x, is_point, cells = self._vertices
        by_fold = pd.DataFrame(
            np.column_stack(
                [fold._predictions.average[own, self.target] for fold, own in zip(self.folds, cells, strict=True)]
            )
        )
        shares = [fold._unsupported for fold in self.folds if fold._unsupported is not None]
        is_pale = None
        if shares:
            middles = x if is_point is None else np.where(is_point, x, np.r_[midpoints(x), x[-1]])
            is_pale = np.mean(shares, axis=0)[self.grid.locate(pd.Series(middles))] > MAX_UNSUPPORTED
        mean = by_fold.mean(axis=1).to_numpy()
        missing = mean[-1] if self.grid.has_missing else None
        curve = Curve(x, mean[: len(x)], self.style, missing=missing, is_point=is_point, is_pale=is_pale)
        if len(self.folds) == 1:
            return curve
        return with_band(curve, np.array([by_fold.min(axis=1), by_fold.max(axis=1)]))

    @property
    def curve_cells(self) -> np.ndarray:
        """The first fold's cell at each vertex of the curve, and then at the missing point."""
        return self._vertices[2][0]

    @cached_property
    def _vertices(self) -> tuple[np.ndarray, np.ndarray | None, list[np.ndarray]]:
        points = self.grid.points.to_numpy(float)
        on_grid = [fold._predictions.cell_of for fold in self.folds]
        steps = [fold._steps for fold in self.folds if fold._steps is not None]
        if len(steps) < len(self.folds):
            return points, None, on_grid
        # The steps of all folds. At one x, a grid point comes before the step that follows it.
        x, is_step = np.unique(np.hstack([[each.x, ~each.is_point] for each in steps]), axis=1)
        is_point = is_step == 0
        cells = [
            np.r_[each.cells_at(x, is_point), own[len(points) :]] for each, own in zip(steps, on_grid, strict=True)
        ]
        return x, is_point, cells

    def cells(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self.result._predictions.cell_of[points])

    def band(self, cells: np.ndarray) -> np.ndarray:
        """(2, cells): the 10% and 90% points of the rows' own curves."""
        return self.result._band(cells)[..., self.target]

    def individuals(self, cells: np.ndarray) -> np.ndarray:
        """(rows, cells)"""
        return np.asarray(self.result._predictions.curves[:, cells, self.target])


def with_band(curve: Curve, bounds: np.ndarray) -> Curve:
    """`bounds` has two rows, with a column for each vertex and then one for the missing point."""
    low, high = bounds[:, : len(curve.x)]
    return replace(curve, low=low, high=high, missing_range=None if curve.missing is None else tuple(bounds[:, -1]))


def targets_that_color(comparison: Comparison[PartialDependence], drawing: Drawing) -> list[Target]:
    """The targets, if colours stand for them and not for models, groups or labels."""
    targets = comparison.first._targets
    if comparison.is_dict or comparison.is_grouped or (len(targets) == 1 and drawing.label is not None):
        return []
    return targets


def series_keys(comparison: Comparison[PartialDependence]) -> list[Hashable]:
    """Each series' key in a palette that is a dict."""
    return [key for key in comparison.keys for _ in _shown_targets(comparison.first)]


def _shown_targets(result: PartialDependence) -> list[int]:
    """All of them, or those that the feature moves most."""
    average = pd.DataFrame(result._predictions.average)
    movement = (average.max() - average.min()).to_numpy()
    most = _MAX_TARGETS if result._observed is None else _MAX_OBSERVED_TARGETS
    return sorted(np.argsort(-movement, kind="stable")[:most].tolist())


def target_notes(result: PartialDependence, labels: Labels) -> list[str]:
    n_shown = len(_shown_targets(result))
    if n_shown == len(result._targets):
        return []
    return [labels.say("dependence.note_targets", shown=n_shown, total=len(result._targets))]


def make_series(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[PartialDependence], view: View
) -> list[Series]:
    labels, first = style.labels, comparison.first
    shown = _shown_targets(first)
    members, names = [], []
    for entry, entry_name in zip(comparison.entries, comparison.names(labels), strict=True):
        for position in shown:
            target_name = labels.target(entry.result._targets[position]) if len(first._targets) > 1 else None
            members.append((entry.results, position))
            names.append(labels.listing(filter(None, (entry_name, target_name))) or None)

    targets = targets_that_color(comparison, drawing)
    colors = [style.target(targets[position], targets) for position in shown] if len(targets) > 1 else None
    styles = next_styles(ax, style, drawing, series_keys(comparison), names, colors, first._targets[0])
    has_keys = view.needs_curves or view.smooth or comparison.has_folds or first._observed is not None
    if has_keys and view.shows_average and styles[0].label is None:
        styles[0] = replace(styles[0], label=once(ax, curve_name(first, labels)))
    is_labelled = drawing.label is not None and len(members) == 1
    return [
        Series(folds, position, series_style, is_labelled)
        for (folds, position), series_style in zip(members, styles, strict=True)
    ]


def shares_observations(series: Sequence[Series]) -> bool:
    """Whether all series were computed with the same y, which is then drawn only once."""
    means = [each.observed for each in series]
    return all(mean is not None and np.array_equal(mean, means[0], equal_nan=True) for mean in means)  # type: ignore[arg-type]


def has_neutral_y(series: Sequence[Series]) -> bool:
    """Whether y is drawn in the text's colour. If another call may bring another y, it has its series' colour."""
    return shares_observations(series) and not series[0].is_one_of_several_calls


def neutral_level(result: PartialDependence) -> float | None:
    """The value that means no effect, where the numbers are effects."""
    if result.scale == "ratio":
        return 1.0
    return 0.0 if result._reference is not None or result.method in ("ale", "interaction") else None


def value_axis(axis: Axis, style: Style, result: PartialDependence, lowest: float) -> None:
    """Sets the ticks of the axis that shows the values, of which `lowest` is the lowest in view."""
    if result.scale == "ratio" and lowest > 0:
        ratio_axis(axis, style)
    elif result.scale == "ratio":  # a log scale would lose the zeros
        number_axis(axis, style)
    else:
        # The margin, and the room for the strip, get no ticks for values that cannot occur.
        is_share = result._targets[0].class_position is not None and not result._unit and neutral_level(result) is None
        within = (0.0, 1.0) if is_share else None
        number_axis(axis, style, value_formatter(result, style.labels), within=within)


def value_formatter(result: PartialDependence, labels: Labels) -> Callable[[float], str] | None:
    if result.scale == "ratio":
        return None
    if neutral_level(result) is None:
        return labels.formatter(result._unit, result._targets)
    return labels.change_formatter(result._unit, result._targets)
