"""`plot_intervals`: reads its arguments, and refuses what cannot be drawn."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._data.dataset import read_labels
from treeviz._data.table import read_table
from treeviz._docstrings import fill_parameters
from treeviz._plots.comparison import by_groups
from treeviz._plots.drawing import Drawing, one_target
from treeviz._plots.intervals.draw import draw_intervals
from treeviz._plots.intervals.marks import uses_class_color
from treeviz._plots.intervals.series import MIN_ROWS
from treeviz._plots.intervals.words import target_in_english
from treeviz._plots.options import Options, refuse_unused, unset
from treeviz._plots.sources import read_sources
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Intervals
from treeviz.compute._intervals.intervals import intervals_of
from treeviz.compute._intervals.quantile import QuantileModels, load_models

_TO_COMPARE = "pass kind='coverage'"
_NEEDS_Y = "kind='coverage' compares the bounds with true values; pass y"


@fill_parameters(compute.intervals)
def plot_intervals(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    data: Any = None,
    hue: Any = None,
    level: float | None = None,
    method: str | None = None,
    train: tuple[Any, ...] | None = None,
    calibration: tuple[Any, ...] | None = None,
    by: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    offset: Any = None,
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str = "intervals",
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    feature_formats: Mapping[Any, ValueFormat] | None = None,
    label: str | None = None,
    legend: bool = True,
    note: bool | str = True,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how sure the model is of each prediction.

    Up to 40 rows get a labelled range each, if their labels fit. More are sorted by prediction: up to 100 keep
    a range each, and beyond that they share a band, which is smoothed where the width varies from row to row.
    A classifier's bounds are drawn against the model's own probability. Class sets get a bar per class for
    their mean size, beside the share of them that hold the true class.

    Parameters
    ----------
    model : fitted model, tuple of three quantile models, Intervals, or a dict or list of them
        A tuple is one model: (low, middle, high). With ``kind="coverage"``, a dict gives a series per label, and
        a list, of folds or seeds, gives their mean and range. With a result, nothing is computed again.
    hue : array of shape (rows,), or str, optional
        With ``kind="coverage"``, a series for each group of rows: one value per row, or a column's name. A number
        with many values is cut into quartiles. Groups of fewer than five rows are left out, and named in the note.
    kind : {"intervals", "coverage"}, default "intervals"
        ``"coverage"`` needs y. It shows how often the bounds held in each group of `by`, or else in each fifth of
        the predictions, or for class sets in each class. For bounds on a probability it is a reliability diagram.
        The error bars are 95% Wilson intervals.
    palette : str, list or dict, optional
        A seaborn palette's name, a list of colours, or a dict by class or series. For a regressor's bounds, its
        second colour marks the true values that they miss.
    line_kws : dict, optional
        Properties of the predictions' line or marks, or of the coverage's dots, as ``Line2D`` takes them.
    scatter_kws : dict, optional
        Properties of the true values' dots, as ``Axes.scatter`` takes them.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from treeviz import plot_intervals
    >>> X, y = [[k] for k in range(30)], [k % 7 for k in range(30)]
    >>> model = RandomForestRegressor(random_state=0).fit(X, y)
    >>> ax = plot_intervals(model, [[3.5], [20.5]], train=(X, y))
    """
    drawing = Drawing(
        Labels(feature_labels, class_labels, target_label, value_format, feature_formats),
        ax=ax,
        color=color,
        palette=palette,
        label=label,
        legend=legend,
        note=note,
        line_kws=line_kws,
        scatter_kws=scatter_kws,
        has_data=data is not None,
    )
    checks.one_of("kind", kind, ("intervals", "coverage"))
    is_result = isinstance(model, Intervals)
    sources = read_sources(
        model,
        X,
        result_type=Intervals,
        data=data,
        y=y,
        hue=None if is_result else hue,
        offset=offset,
        feature_names=feature_names,
        n_jobs=n_jobs,
        loader=partial(load_models, by=by),
    )
    options = Options(
        level=level,
        method=method,
        train=train,
        calibration=calibration,
        by=by,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )
    options.check_against(sources.given, _settings, plot_intervals)
    if kind == "intervals":
        sources.members.require_single("A picture of intervals", _TO_COMPARE)
        if hue is not None:
            raise ValueError(f"A picture of intervals holds one series, but got hue=; to compare, {_TO_COMPARE}")
        if "sets" in (method, *(result.method for result in sources.given)):
            refuse_unused("a picture of class sets", line_kws=line_kws, scatter_kws=scatter_kws)
        if y is None and all(result._true is None for result in sources.given):
            refuse_unused("intervals without y", scatter_kws=scatter_kws)
    else:
        refuse_unused("a picture of coverage", scatter_kws=scatter_kws)
        if y is None and sources.loaded:
            raise ValueError(_NEEDS_Y)
    for result in sources.given:
        drawing.labels.check_keys(result._feature_names, result._targets)
    for loaded, _ in sources.loaded:
        predictor = loaded.loaded[0][0] if isinstance(loaded, QuantileModels) else loaded
        drawing.labels.check_keys(predictor.features.names, predictor.outputs.targets)

    comparison = sources.compute(
        lambda loaded, dataset: intervals_of(loaded, dataset, offset=offset, **options.values),
        least_rows=MIN_ROWS,
        split=Intervals._take,
    )
    if is_result and hue is not None:
        comparison = by_groups(_hue_of_result(hue, model), model._take, MIN_ROWS)
    comparison = comparison.map(lambda result: _checked(result._select(target), kind))
    comparison.require_same("targets", target_in_english)

    targets = comparison.first._targets if uses_class_color(drawing, comparison) else []
    if not targets:
        drawing.check_palette(comparison.keys)
    return drawing.draw(draw_intervals, comparison, kind, targets=targets)


def _settings(result: Intervals) -> dict[str, Any]:
    """What a result was computed with. `target=` chooses among its targets."""

    def has_level(level: Any) -> bool:
        return isinstance(level, Real) and result.level is not None and math.isclose(level, result.level)

    return {
        "level": has_level,
        "method": result.method,
        "by": lambda by: isinstance(by, str) and result._groups is not None and by == result._groups.name,
        "random_state": result._random_state,
        "target": lambda target: True,
    }


def _hue_of_result(hue: Any, result: Intervals) -> pd.Series:
    if isinstance(hue, str):
        raise TypeError(f"hue={hue!r} names a column, but a result keeps no table; pass one value per row")
    return read_labels(hue, read_table(pd.DataFrame(np.zeros(len(result._index)), result._index)))


def _checked(result: Intervals, kind: str) -> Intervals:
    if result.method != "sets":
        one_target(result._targets, "An interval plot")
    if kind == "coverage" and result._true is None:
        raise ValueError(_NEEDS_Y)
    return result
