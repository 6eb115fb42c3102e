"""Why the model predicts what it does, for one row or many."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from treeviz import compute
from treeviz._data.names import find_feature
from treeviz._plots.arguments import axes_or_current, one_target, result_from
from treeviz._plots.charts.row_chart import refuse_shared_rows
from treeviz._plots.contributions.bars import draw_bars, draw_waterfall
from treeviz._plots.contributions.dots import draw_beeswarm, draw_dependence, is_categorical
from treeviz._plots.style.style import Style, checked_colors, checked_keywords
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Contributions
from treeviz.compute._common import checks


def plot_contributions(
    model_or_result: Any,
    /,
    X: Any = None,
    *,
    row: int | None = None,
    method: str | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str | None = None,
    feature: Hashable = None,
    aggregate: str = "mean_abs",
    trend: str | int | None = "loess",
    top: int | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    color: Any = None,
    palette: Any = None,
    bar_kws: Mapping[str, Any] | None = None,
    line_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the features move predictions away from the average.

    Parameters
    ----------
    model_or_result : fitted model, or Contributions
    X, row, method
        As in `treeviz.compute.contributions`.
    kind : {"waterfall", "bar", "beeswarm", "dependence"}, optional
        The default is a waterfall for one row, a beeswarm for many, and dependence if `feature` is given.
    feature : column, optional
        Draw this feature's contributions against its values.
    aggregate : {"mean_abs", "mean", "sum"}
        How bars sum up many rows.
    trend : "loess", int or None
        The line through a dependence plot: LOESS, a polynomial of that degree, or none.
    bar_kws, line_kws : dict, optional
        Properties of the bars, and of the trend line.
    feature_names, target, sample_weight, n_jobs, max_memory, progress
        See :doc:`/arguments`.
    top, feature_labels, class_labels, target_label, value_format, color, palette, ax
        See :doc:`/arguments`. With one target, `palette` gives the colours for down and up.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_contributions
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ax = plot_contributions(DecisionTreeRegressor().fit(X, [0, 1, 3, 4]), X, row=2)
    """
    arguments = dict(locals()) | dict.fromkeys(("background", "scale", "groups", "offset"))
    words = Labels(feature_labels, class_labels, target_label, value_format)
    checks.one_of("kind", kind, (None, "waterfall", "bar", "beeswarm", "dependence"))
    checks.one_of("aggregate", aggregate, ("mean_abs", "mean", "sum"))
    if not (trend in ("loess", None) or (checks.is_integer(trend) and trend >= 1)):  # type: ignore[operator]
        raise ValueError(f"trend must be 'loess', a polynomial degree of at least 1, or None, got {trend!r}")
    if kind is not None and (kind == "dependence") != (feature is not None):
        raise ValueError("kind='dependence' and feature= go together; pass both or neither")
    bar_kws = checked_keywords("bar_kws", bar_kws, Rectangle((0, 0), 1, 1))
    line_kws = checked_keywords("line_kws", line_kws, Line2D([], []))
    result = result_from(model_or_result, Contributions, compute.contributions, arguments, ("row", "target"))
    if result is model_or_result:
        result = result._select(row, target)
    n_rows = len(result._index)
    kind = kind or ("dependence" if feature is not None else "waterfall" if n_rows == 1 else "beeswarm")
    if kind == "waterfall":
        if n_rows > 1:
            raise ValueError(f"a waterfall explains one row, but there are {n_rows:,}; pass row=")
        result = predicted_class(result)
    if kind != "bar":
        one_target(result._targets, f"kind={kind!r}")
    position = -1 if feature is None else find_feature(result._features, feature)
    if kind == "dependence" and result._data.of(result._features[position]) is None:
        raise ValueError(f"the values of {feature!r} exist only inside the Pipeline; choose another feature or kind")
    color, palette = checked_colors(color, palette, result._targets if len(result._targets) > 1 else ())
    if kind != "dependence" or is_categorical(result, position):
        refuse_shared_rows(ax)

    ax = axes_or_current(ax)
    look = Style.of(ax, words, color, palette)
    if kind == "waterfall":
        return draw_waterfall(result, ax, look, top, bar_kws).finish()
    if kind == "bar":
        return draw_bars(result, ax, look, top, aggregate, bar_kws).finish()
    if kind == "beeswarm":
        return draw_beeswarm(result, ax, look, top).finish()
    return draw_dependence(result, ax, look, position, top, trend, line_kws).finish()


def predicted_class(result: Contributions) -> Contributions:
    """Of one row's several classes, the one that the model predicts."""
    first = result._targets[0]
    if first.class_position is None or first.n_outputs > 1:
        return result
    return result._select(target=result._targets[int(np.argmax(result.prediction))].key)
