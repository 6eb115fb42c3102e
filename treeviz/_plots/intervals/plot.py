"""Bounds around predictions, and how well they held."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from treeviz import compute
from treeviz._plots.arguments import axes_or_current, one_target, result_from
from treeviz._plots.charts.row_chart import refuse_shared_rows
from treeviz._plots.intervals.coverage import draw_coverage
from treeviz._plots.intervals.ranges import MOST_LABELLED_ROWS, draw_ranges
from treeviz._plots.style.style import Style, checked_colors, checked_keywords
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Intervals
from treeviz.compute._common import checks


def plot_intervals(
    model_or_result: Any,
    /,
    X: Any = None,
    y: Any = None,
    *,
    level: float = 0.9,
    method: str | None = None,
    train: tuple[Any, Any] | None = None,
    calibration: tuple[Any, Any] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str = "intervals",
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how sure the model is of each prediction.

    Up to 40 rows get a labelled range each; more get a band over the rows sorted by prediction.

    Parameters
    ----------
    model_or_result : fitted model, or Intervals
    X, y, level, method, train, calibration
        As in `treeviz.compute.intervals`.
    kind : {"intervals", "coverage"}
        ``"coverage"`` needs y. It shows how often the bounds held in each fifth of the
        predictions, or for a classifier a reliability diagram.
    line_kws : dict, optional
        Properties of the predictions' line or dots.
    feature_names, target, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.
    class_labels, target_label, value_format, color, palette, ax
        See :doc:`/arguments`. For a regressor, `palette` gives the colours of the bounds and of the misses.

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
    arguments = dict(locals())
    words = Labels(None, class_labels, target_label, value_format)
    checks.one_of("kind", kind, ("intervals", "coverage"))
    line_kws = checked_keywords("line_kws", line_kws, Line2D([], []))
    result = result_from(model_or_result, Intervals, compute.intervals, arguments, ("target",))
    if result is model_or_result:
        result = result._select(target)
    is_class = one_target(result._targets, "An interval plot").class_position is not None
    if kind == "coverage" and result._true is None:
        raise ValueError("kind='coverage' compares the bounds with true values; pass y")
    color, palette = checked_colors(color, palette, result._targets if is_class else ())
    if not is_class if kind == "coverage" else len(result._index) <= MOST_LABELLED_ROWS:
        refuse_shared_rows(ax)
    ax = axes_or_current(ax)
    draw = draw_coverage if kind == "coverage" else draw_ranges
    return draw(result, ax, Style.of(ax, words, color, palette), line_kws).finish()
