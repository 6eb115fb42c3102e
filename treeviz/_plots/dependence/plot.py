"""Partial dependence: a curve, sorted dots, or a heat map."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from treeviz import compute
from treeviz._plots.arguments import axes_or_current, one_target, result_from
from treeviz._plots.charts.row_chart import refuse_shared_rows
from treeviz._plots.dependence.categories import draw_categories
from treeviz._plots.dependence.curves import draw_curves
from treeviz._plots.dependence.heat_map import draw_heat_map, read_colormap
from treeviz._plots.dependence.one_way import Options
from treeviz._plots.panel import Panel
from treeviz._plots.style.style import Style, checked_colors, checked_keywords
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import PartialDependence
from treeviz.compute._common import checks


def plot_pdp(
    model_or_result: Any,
    /,
    X: Any = None,
    feature: Hashable | tuple[Hashable, Hashable] = None,
    *,
    y: Any = None,
    method: str = "pdp",
    grid: Any = None,
    grid_resolution: int | None = None,
    centered: bool = False,
    scale: str = "response",
    n_curves: int = 200,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str = "average",
    smooth: bool = False,
    top: int | None = None,
    feature_labels: Mapping[Any, str] | None = None,
    class_labels: Mapping[Any, str] | None = None,
    target_label: str | None = None,
    value_format: ValueFormat | None = None,
    color: Any = None,
    palette: Any = None,
    line_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the prediction moves with a feature.

    A numeric feature gets a curve, a categorical one sorted dots, and a pair a heat map. Given
    `y`, the observed values lie behind.

    Parameters
    ----------
    model_or_result : fitted model, or PartialDependence
    X, feature, y, method, grid, grid_resolution, centered, scale, n_curves
        As in `treeviz.compute.pdp`.
    kind : {"average", "individual", "both"}
        The mean over the 10–90% band of the rows' own curves, those curves, or the mean over them.
    smooth : bool
        Add a LOESS line through the mean.
    line_kws : dict, optional
        Properties of the mean's line or dots.
    feature_names, target, sample_weight, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.
    top, feature_labels, class_labels, target_label, value_format, color, palette, ax
        See :doc:`/arguments`. For a heat map, `palette` is a colour map.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_pdp
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ax = plot_pdp(DecisionTreeRegressor().fit(X, [0, 1, 3, 4]), X, 0)
    """
    arguments = dict(locals())
    words = Labels(feature_labels, class_labels, target_label, value_format)
    checks.one_of("kind", kind, ("average", "individual", "both"))
    options = Options(kind, smooth, top, checked_keywords("line_kws", line_kws, Line2D([], [])))
    result = result_from(model_or_result, PartialDependence, compute.pdp, arguments, ("feature", "target"))
    if result is model_or_result:
        result = result._select(target)
        names = [each.name for each in result._grids]
        if feature is not None and (list(feature) if isinstance(feature, tuple | list) else [feature]) != names:
            raise TypeError(
                f"feature={feature!r} would need computing again: this result is for {names}; pass the model"
            )
    is_two_way = len(result._grids) == 2
    if kind != "average" and (is_two_way or not len(result._predictions.curves)):
        raise ValueError(f"kind={kind!r} needs the rows' own curves: one feature, method='pdp' and n_curves above 0")
    if smooth and (is_two_way or result._grids[0].is_categorical):
        raise ValueError("smooth=True needs one numeric feature; leave it out")
    if is_two_way:
        one_target(result._targets, "A heat map")
    colormap = read_colormap(palette) if is_two_way else None
    color, palette = checked_colors(color, None if is_two_way else palette, result._targets, 1)
    if any(each.is_categorical for each in result._grids):
        refuse_shared_rows(ax)
    ax = axes_or_current(ax)
    return draw_pdp(result, ax, Style.of(ax, words, color, palette), options, colormap).finish()


def draw_pdp(result: PartialDependence, ax: Axes, look: Style, options: Options, colormap: Any = None) -> Panel:
    if len(result._grids) == 2:
        return draw_heat_map(result, ax, look, options.top, colormap)
    return (draw_categories if result._grids[0].is_categorical else draw_curves)(result, ax, look, options)
