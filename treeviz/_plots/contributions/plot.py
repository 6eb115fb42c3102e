"""`plot_contributions`: reads its arguments, and hands the results to one of the pictures."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz import compute
from treeviz._data.groups import group_rows, is_continuous
from treeviz._docstrings import fill_parameters
from treeviz._plots.charts.axis_range import check_drawable
from treeviz._plots.comparison import Comparison, by_groups
from treeviz._plots.contributions.bar_chart import draw_bar_chart, features_of
from treeviz._plots.contributions.beeswarm import draw_beeswarm
from treeviz._plots.contributions.dots import Shading
from treeviz._plots.contributions.hue import hue_of_result, is_auto, partner_hue
from treeviz._plots.contributions.one_feature import read_feature, with_times_in_days
from treeviz._plots.contributions.request import Request
from treeviz._plots.contributions.scatter import draw_scatter
from treeviz._plots.contributions.strips import categories_of, draw_strips
from treeviz._plots.contributions.waterfall import draw_waterfall, predicted_class
from treeviz._plots.drawing import Drawing, palette_for_targets
from treeviz._plots.options import Options
from treeviz._plots.sources import Sources, read_sources
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Contributions
from treeviz.compute._common import checks
from treeviz.compute._common.groups import read_groups
from treeviz.compute._common.runner import Runner
from treeviz.compute._contributions.contributions import contributions_of


@fill_parameters(compute.contributions)
def plot_contributions(
    model: Any,
    X: Any = None,
    *,
    data: Any = None,
    hue: Any = None,
    row: int | None = None,
    method: str | None = None,
    background: Any = None,
    scale: str | None = None,
    groups: Mapping[Hashable, Any] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str | None = None,
    feature: Hashable = None,
    aggregate: str = "mean_abs",
    trend: str | int | None = "loess",
    top: int | None = None,
    order: Sequence[Hashable] | None = None,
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
    bar_kws: Mapping[str, Any] | None = None,
    line_kws: Mapping[str, Any] | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the features move predictions away from their base.

    Bars and dependence plots can compare several series. A waterfall and a beeswarm hold one.

    Parameters
    ----------
    model : fitted model, Contributions, or a dict of them
        A dict gives a series per label. With a result, nothing is computed again.
    hue : str, or array of shape (rows,), optional
        A column's name, or one value per row, that splits the rows into at most ten groups. A number with
        many values is cut into quartiles for bars, and gets a colour bar in a dependence plot. There,
        ``"auto"`` stands for the feature that interacts most with `feature`, unless a column has that name.
    kind : {"waterfall", "bar", "beeswarm", "dependence"}, optional
        The default is a waterfall for one row, a beeswarm for many, and dependence if `feature` is given.
    feature : str or int, optional
        Draw this feature's contributions against its values.
    aggregate : {"mean_abs", "mean", "sum"}, default "mean_abs"
        How bars sum up many rows. Factors get geometric means, and have no sum.
    trend : "loess", int or None, default "loess"
        The line through a dependence plot: LOESS, a polynomial of that degree, or none. It stops where the
        rows thin out.
    order : list, optional
        The features or categories to show, in this order. A waterfall still sums the others in a last row.
    legend : bool, default True
        Whether to draw the legend, the colour bar and a beeswarm's keys, where there is something to tell apart.
    palette : str, list, dict or Colormap, optional
        The colours of the series or classes, or those for down and up in a waterfall or one row's bars.
        Where dots are coloured by a number, a colour map.
    line_kws : dict, optional
        Properties of the trend line, as matplotlib's ``Line2D`` takes them.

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
    drawing = Drawing(
        Labels(feature_labels, class_labels, target_label, value_format, feature_formats),
        ax=ax,
        top=top,
        order=order,
        color=color,
        palette=palette,
        label=label,
        legend=legend,
        note=note,
        bar_kws=bar_kws,
        line_kws=line_kws,
        scatter_kws=scatter_kws,
        has_data=data is not None,
    )
    request = Request(kind=kind, feature=feature, aggregate=aggregate, trend=trend, row=row, has_hue=hue is not None)
    runner = Runner(n_jobs, progress)
    is_result = isinstance(model, Contributions)
    wants_partner = not is_result and not isinstance(model, Mapping) and is_auto(hue, data if X is None else X)
    if wants_partner and feature is None:
        raise ValueError("hue='auto' colours by the strongest partner of one feature; pass feature=, or hue a column")
    sources = read_sources(
        model,
        X,
        result_type=Contributions,
        data=data,
        hue=None if is_result or wants_partner else hue,
        sample_weight=sample_weight,
        offset=offset,
        feature_names=feature_names,
        n_jobs=n_jobs,
        takes_folds=False,
    )
    options = Options(
        row=row, method=method, background=background, scale=scale, groups=groups, target=target, max_memory=max_memory
    )
    options.check_against(sources.given, _settings)
    kind = request.choose_kind(_most_rows(sources), len(sources.members.results))
    hue_values = hue_of_result(model, hue) if is_result and hue is not None else sources.hue
    if hue_values is not None:
        group_rows(hue_values)  # refuses too many groups before the work starts

    comparison = _compute(sources, options, runner)
    if kind == "waterfall":
        comparison = comparison.map(predicted_class)
    request.check_results(kind, comparison)
    if kind != "dependence":
        return _plot_all_features(drawing, _split(comparison, hue_values), kind, aggregate)

    notes = []
    if wants_partner:
        name = read_feature(comparison, feature)[0].name
        hue_values = partner_hue(*sources.loaded[0], comparison.first, name, runner, drawing.labels)
        if hue_values is None:
            notes.append(drawing.labels.say("contributions.note_no_partner", feature=drawing.labels.feature(name)))
    return _plot_one_feature(drawing, comparison, request, hue_values, notes)


def _settings(result: Contributions) -> dict[str, Any]:
    """What a result was computed with. `row` and `target` select from it."""

    def has_scale(scale: Any) -> bool:
        return bool(scale == result.scale or (scale == "response" and result._fell_back_to_margins))

    def has_groups(groups: Any) -> bool:
        return bool(read_groups(list(result._data.position_of), groups) == result._data.group_of)

    def selects(value: Any) -> bool:
        return True

    return {"method": result.method, "scale": has_scale, "groups": has_groups, "row": selects, "target": selects}


def _most_rows(sources: Sources) -> int:
    lengths = [len(result._index) for result in sources.given] + [len(data) for _, data in sources.loaded]
    return max(lengths)


def _compute(sources: Sources, options: Options, runner: Runner) -> Comparison[Contributions]:
    """Each source's contributions, for all of its rows whatever `hue` is."""

    def explain(source: Any) -> Contributions:
        if isinstance(source, Contributions):
            return source._select(options["row"], options["target"])
        predictor, data = source
        return contributions_of(predictor, data, runner, **options.values)

    return sources.members.map(explain)


def _split(comparison: Comparison[Contributions], hue: pd.Series | None) -> Comparison[Contributions]:
    if hue is None:
        return comparison
    return by_groups(hue, comparison.first._take, weights=comparison.first._weights)


def _plot_all_features(drawing: Drawing, comparison: Comparison[Contributions], kind: str, aggregate: str) -> Axes:
    first = comparison.first
    drawing.check_order(features_of(comparison.results))
    is_stacked = len(first._targets) > 1
    if kind == "beeswarm":
        drawing.colormap()  # refuses a palette that makes none
    elif comparison.is_single and drawing.label is None and not is_stacked and not isinstance(drawing.palette, Mapping):
        palette_for_targets(drawing.palette, ())  # it needs a colour for down and one for up
    elif kind == "bar" and not is_stacked:
        drawing.check_palette(comparison.keys)

    ax, style = drawing.start(first._targets if is_stacked else ())
    if kind == "waterfall":
        draw_waterfall(ax, style, drawing, first)
    elif kind == "beeswarm":
        draw_beeswarm(ax, style, drawing, first)
    else:
        draw_bar_chart(ax, style, drawing, comparison, aggregate)
    return ax


def _plot_one_feature(
    drawing: Drawing, comparison: Comparison[Contributions], request: Request, hue: pd.Series | None, notes: list[str]
) -> Axes:
    shading = None
    if hue is not None and is_continuous(hue):
        shading = Shading.of(hue)
        check_drawable(shading.name or "hue", shading.values)
        drawing.colormap()  # refuses a palette that makes none
    else:
        comparison = _split(comparison, hue)
        drawing.check_palette(comparison.keys)
    features = read_feature(comparison, request.feature)
    if drawing.order is None:
        features = with_times_in_days(features)
    if features[0].is_categorical:
        drawing.check_order(categories_of(features))
    elif drawing.order is not None:
        raise ValueError(f"order= lists features or categories, but {features[0].name!r} is a number; leave order out")
    else:
        check_drawable(features[0].name, np.concatenate([each.values.to_numpy(float) for each in features]))

    ax, style = drawing.start()
    if features[0].is_categorical:
        draw_strips(ax, style, drawing, comparison, features, shading, notes)
    else:
        draw_scatter(ax, style, drawing, comparison, features, request.trend, shading, notes)
    return ax
