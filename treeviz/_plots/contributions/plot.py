"""`plot_contributions`: reads its arguments, and hands the results to one of the pictures."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._data.groups import group_rows, is_continuous
from treeviz._docstrings import fill_parameters
from treeviz._plots.charts.axis_range import check_drawable
from treeviz._plots.comparison import Comparison, by_groups
from treeviz._plots.contributions.bar_chart import draw_bar_chart
from treeviz._plots.contributions.beeswarm import draw_beeswarm
from treeviz._plots.contributions.dots import Shading
from treeviz._plots.contributions.hue import hue_of_result, is_auto, partner_hue
from treeviz._plots.contributions.one_feature import Outline, feature_rows, has_strips, read_values
from treeviz._plots.contributions.request import Request
from treeviz._plots.contributions.scatter import draw_scatter
from treeviz._plots.contributions.strips import categories_of, draw_strips
from treeviz._plots.contributions.waterfall import draw_waterfall
from treeviz._plots.drawing import Drawing, palette_for_targets
from treeviz._plots.options import Options, unset
from treeviz._plots.sources import Sources, read_sources
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute import Contributions
from treeviz.compute._common.groups import grouped_credit, read_groups
from treeviz.compute._common.result import target_positions
from treeviz.compute._common.runner import Runner
from treeviz.compute._contributions.contributions import contributions_of, find_rival
from treeviz.compute._contributions.feature_values import FeatureValues, keep_feature_values
from treeviz.compute._contributions.one_row import explain_row, one_class
from treeviz.compute._contributions.sampling import stratified_sample
from treeviz.compute._contributions.scales import choose_scale

_DEFAULT_ROWS = 1000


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
    versus: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    n_rows: int | None = unset(_DEFAULT_ROWS),
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str | None = None,
    feature: Hashable = None,
    aggregate: str = unset("mean_abs"),
    trend: str | int | None = unset("loess"),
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
    scale : {"raw", "response", "ratio"}, optional
        Margins, the prediction's own units, or factors. By default a waterfall of log-odds has probabilities at its
        ends and odds factors between them, or runs in probabilities if there is a `background`.
    versus : class label, optional
        Under a softmax, explain the log-odds against this class. A waterfall with no `background` sets `target`, or
        else the predicted class, against the runner-up. If the odds against that class move the other way than
        the probability does, the next likeliest takes its place.
    n_rows : int or None, default 1000
        The most rows to compute for a picture of many rows. From a longer table a seeded sample is taken, which keeps
        the groups of `hue` and the categories of `feature`. None uses all, as sums always do.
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
    choices = Options(aggregate=aggregate, trend=trend)
    request = Request(kind=kind, feature=feature, row=row, has_hue=hue is not None, **choices.values)
    sampling = Options(n_rows=n_rows, random_state=random_state)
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
        row=row,
        method=method,
        background=background,
        scale=scale,
        groups=groups,
        target=target,
        versus=versus,
        max_memory=max_memory,
    )
    options.check_against(sources.given, _settings)
    kind = request.choose_kind(_most_rows(sources), len(sources.members.results))
    hue_values = hue_of_result(model, hue) if is_result and hue is not None else sources.hue
    if hue_values is not None:
        group_rows(hue_values)  # refuses too many groups before the work starts

    outlines = sources.members.map(lambda source: _outline(source, options, has_values=feature is not None))
    columns = [] if feature is None else read_values(outlines, feature)
    in_strips = bool(columns) and has_strips(columns, order is not None)
    keywords = {"bar_kws": bar_kws, "line_kws": line_kws, "scatter_kws": scatter_kws}
    request.check_used(kind, in_strips, top=top, order=order, **choices.passed, **sampling.passed, **keywords)
    if not sources.loaded:
        sampling.check_against(sources.given, lambda result: {})
    _check_names(drawing, outlines.results, columns if in_strips else [])
    if kind != "waterfall":  # which chooses a class
        request.check_targets(kind, outlines.map(lambda outline: outline.targets))

    notes = []
    if sources.loaded and row is None and request.aggregate != "sum":
        n_all = len(sources.loaded[0][1])
        categories = next((values for values in columns if in_strips and len(values) == n_all), None)
        sources = _sampled(sources, categories, drawing.order, **sampling.values)
        hue_values = sources.hue
        if (n_sampled := len(sources.loaded[0][1])) < n_all:
            notes.append(drawing.labels.say("contributions.note_rows", sample=n_sampled, count=n_all))

    comparison = sources.members.map(lambda source: _explain(source, options, runner, kind == "waterfall"))
    request.check_targets(kind, comparison.map(lambda result: result._targets))
    request.check_results(kind, comparison)
    if kind != "dependence":
        return _plot_all_features(drawing, _split(comparison, hue_values), kind, request.aggregate, notes)

    name = columns[0].name
    if wants_partner:
        hue_values = partner_hue(*sources.loaded[0], comparison.first, name, runner, drawing.labels)
        if hue_values is None:
            notes.append(drawing.labels.say("contributions.note_no_partner", feature=drawing.labels.feature(name)))
    return _plot_one_feature(drawing, comparison, name, in_strips, request.trend, hue_values, notes)


def _settings(result: Contributions) -> dict[str, Any]:
    """What a result was computed with. `row`, `target` and `versus` select from it."""

    def has_scale(scale: Any) -> bool:
        has_no_link = result.scale == "response" and result._reference is None
        return bool(scale == result.scale or (scale == "raw" and has_no_link))

    def has_groups(groups: Any) -> bool:
        return bool(read_groups(list(result._data.position_of), groups) == result._data.group_of)

    def has_rival(versus: Any) -> bool:
        if result._rival is not None:
            return result._rival.target.answers_to(versus)
        return result._softmax_factor is not None and len(result._targets) > 1

    selecting = dict.fromkeys(["row", "target"], lambda value: True)
    return {"method": result.method, "scale": has_scale, "groups": has_groups, "versus": has_rival, **selecting}


def _most_rows(sources: Sources) -> int:
    lengths = [len(result._index) for result in sources.given] + [len(data) for _, data in sources.loaded]
    return max(lengths)


def _outline(source: Any, options: Options, has_values: bool) -> Outline:
    target, versus = options["target"], options["versus"]
    values: FeatureValues | None
    if isinstance(source, Contributions):
        features, group_of, values = source._features, source._data.group_of, source._data
        all_targets = source._targets + ([source._rival.target] if source._rival else [])
        targets = [source._targets[position] for position in target_positions(source._targets, target)]
    else:
        predictor, data = source
        if versus is not None:
            choose_scale(predictor, options["scale"], options["background"] is not None, versus)  # refuses other links
        group_of = read_groups(predictor.features.names, options["groups"])
        features, _ = grouped_credit(predictor.features, group_of)
        values = keep_feature_values(predictor, data.table, group_of) if has_values else None
        all_targets, targets = predictor.outputs.targets, predictor.outputs.choose(target)
    rival = None if versus is None else find_rival(all_targets, target, versus)
    return Outline(features, group_of, [each for each in targets if each != rival], all_targets, values)


def _check_names(drawing: Drawing, outlines: Sequence[Outline], categories: Sequence[pd.Series]) -> None:
    """Refuses a misspelt name in `order` or in a dict of labels. `order` lists the `categories`, if there are any."""
    features = list(dict.fromkeys(name for outline in outlines for name in outline.features))
    members = [name for outline in outlines for name in outline.group_of]
    drawing.labels.check_keys(features + members, [target for outline in outlines for target in outline.all_targets])
    if categories:
        drawing.check_order(categories_of(categories))
        return
    for name in drawing.order or ():
        if name not in features:
            outlines[0].refuse_grouped(name)
    drawing.check_order(features)


def _sampled(
    sources: Sources, categories: pd.Series | None, order: list[Hashable] | None, n_rows: int | None, random_state: Any
) -> Sources:
    """The sources with the same sample of rows for every model."""
    seed, data = checks.seed(random_state), sources.loaded[0][1]
    if n_rows is None or len(data) <= checks.at_least("n_rows", n_rows, 1):
        return sources
    strata = [] if data.hue is None or is_continuous(data.hue) else [data.hue]
    if categories is not None:
        codes = categories.cat.codes
        if order is not None:  # those that are left out need no rows of their own
            codes = codes.where(categories.isin(order) | categories.isna(), -2)
        strata.append(codes)
    rows, weights = stratified_sample(data.row_weights, strata, n_rows, seed)

    def take(source: Any) -> Any:
        if isinstance(source, Contributions):
            return source
        return source[0], replace(source[1].take(rows), weights=weights)

    return Sources(sources.members.map(take))


def _explain(source: Any, options: Options, runner: Runner, is_waterfall: bool) -> Contributions:
    """One source's contributions, for all of its rows whatever `hue` is."""
    if not isinstance(source, Contributions):
        predictor, data = source
        return (explain_row if is_waterfall else contributions_of)(predictor, data, runner, **options.values)
    result = source._select(options["row"], versus=options["versus"])
    if options["scale"] == "raw":
        result = replace(result, _asked_raw=True)
    return one_class(result, options["target"]) if is_waterfall else result._select(target=options["target"])


def _split(comparison: Comparison[Contributions], hue: pd.Series | None) -> Comparison[Contributions]:
    if hue is None:
        return comparison
    return by_groups(hue, comparison.first._take, weights=comparison.first._weights)


def _plot_all_features(
    drawing: Drawing, comparison: Comparison[Contributions], kind: str, aggregate: str, notes: list[str]
) -> Axes:
    first = comparison.first
    is_stacked = len(first._targets) > 1
    if kind == "beeswarm":
        drawing.colormap()  # refuses a palette that makes none
    elif comparison.is_single and drawing.label is None and not is_stacked and not isinstance(drawing.palette, Mapping):
        palette_for_targets(drawing.palette, ())  # it needs a colour for down and one for up
    elif kind == "bar" and not is_stacked:
        drawing.check_palette(comparison.keys)

    if kind == "waterfall":
        return drawing.draw(draw_waterfall, first)
    if kind == "beeswarm":
        return drawing.draw(draw_beeswarm, first, notes)
    return drawing.draw(draw_bar_chart, comparison, aggregate, notes, targets=first._targets if is_stacked else ())


def _plot_one_feature(
    drawing: Drawing,
    comparison: Comparison[Contributions],
    name: Hashable,
    in_strips: bool,
    trend: Any,
    hue: pd.Series | None,
    notes: list[str],
) -> Axes:
    shading = None
    if hue is not None and is_continuous(hue):
        shading = Shading.of(hue)
        check_drawable(shading.name or "hue", shading.values)
        drawing.colormap()  # refuses a palette that makes none
    else:
        comparison = _split(comparison, hue)
        drawing.check_palette(comparison.keys)
    features = [feature_rows(result, name, in_strips) for result in comparison.results]
    if in_strips:
        drawing.check_order(categories_of([each.values for each in features]))  # `row` may have left fewer
        return drawing.draw(draw_strips, comparison, features, shading, notes)
    check_drawable(name, np.concatenate([each.values.to_numpy(float) for each in features]))
    return drawing.draw(draw_scatter, comparison, features, trend, shading, notes)
