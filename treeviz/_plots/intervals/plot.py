"""`plot_intervals`: reads its arguments, refuses what cannot be drawn, and chooses the picture."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._data.groups import group_rows
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call, by_groups
from treeviz._plots.drawing import Drawing, one_target
from treeviz._plots.intervals.bounds import draw_band, draw_over, draw_ranges, labels_fit
from treeviz._plots.intervals.coverage import MIN_ROWS, draw_coverage, draw_sets
from treeviz._plots.intervals.probability import draw_certainty, draw_reliability
from treeviz._plots.intervals.words import target_in_english
from treeviz._plots.style.style import Style
from treeviz._text.labels import ValueFormat
from treeviz.compute._intervals.quantile import load_models
from treeviz.results.comparison import Comparison
from treeviz.results.intervals import Intervals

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
    over: Any = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    offset: Any = None,
    random_state: Any = None,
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
    their mean size, beside the share of them that hold the true class. With `over`, the bounds, the predictions
    and the true values are drawn in time order instead, and the note counts the rows that have no time.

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

    Notes
    -----
    A classifier gets a band for each of the six largest groups of ``by``, and coverage shows the twelve largest.
    Given y for 25 rows or more, and other rows to calibrate on, X's own shares are drawn beside the band. With
    ``over``, rows that share a date get a range each. For a regressor's coverage, a later call or a facet that
    shares y takes the first call's bins. ``value_format`` does not change a classifier's percents.

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> from treeviz import plot_intervals
    >>> X, y = [[k] for k in range(30)], [k % 7 for k in range(30)]
    >>> model = RandomForestRegressor(random_state=0).fit(X, y)
    >>> ax = plot_intervals(model, [[3.5], [20.5]], train=(X, y))
    """
    call = Call(plot_intervals, locals(), compute.intervals, Intervals, selects=("target", "hue"), load=load_models)
    checks.one_of("kind", kind, ("intervals", "coverage"))
    if kind == "intervals":
        call.members.require_single("A picture of intervals", "pass kind='coverage'", has_hue=hue is not None)
        if "sets" in (method, *(result.method for result in call.results)):
            call.refuse_unused("a picture of class sets", "line_kws", "scatter_kws", "over")
        if not call.has_y and all("truth" not in result.tables for result in call.results):
            call.refuse_unused("intervals without y", "scatter_kws")
    else:
        call.refuse_unused("a picture of coverage", "scatter_kws", "over")
        if not call.has_y and call.studies:
            raise ValueError(_NEEDS_Y)
    if call.hue is not None:
        group_rows(call.hue)  # refuses too many groups before the work starts

    comparison = call.members.map(lambda member: call.analyse(member).select(target=target))
    if call.hue is not None:  # the groups are parts of one result, so that all rows calibrate
        whole = comparison.first
        comparison = by_groups(call.hue, lambda rows: whole.select(rows=rows), MIN_ROWS)
    for result in comparison.results:
        if result.method != "sets":
            one_target(result.targets, "An interval plot")
        if kind == "coverage" and result.coverage is None and "reliability" not in result.tables:
            raise ValueError(f"{_NEEDS_Y} when you compute the result, and do not save it with data=False")
    comparison.require_same("targets", target_in_english)

    is_named = comparison.is_dict or comparison.is_grouped or label is not None
    has_class_color = comparison.first.is_classifier and comparison.first.method != "sets" and not is_named
    if not has_class_color:
        call.drawing.check_palette(comparison.keys)
    return call.drawing.draw(_draw, comparison, kind, targets=comparison.first.targets if has_class_color else [])


def _draw(ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[Intervals], kind: str) -> None:
    """Draws the picture that suits the kind of plot, the model and the number of rows."""
    result = comparison.first
    if result.method == "sets":
        draw = draw_coverage if kind == "coverage" else draw_sets
    elif kind == "coverage":
        draw = draw_reliability if result.is_classifier else draw_coverage
    elif "over" in result.tables:
        draw = draw_over
    elif labels_fit(ax, style, len(result.index)):
        draw = draw_ranges
    else:
        draw = draw_certainty if result.is_classifier else draw_band
    draw(ax, style, drawing, comparison)
