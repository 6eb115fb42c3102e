"""`plot_contributions`: reads its arguments, computes, and hands the results to one of the pictures."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._data.categories import is_categorical, readable
from treeviz._data.dataset import read_labels
from treeviz._data.groups import MAX_GROUPS, group_rows
from treeviz._data.periods import cut_periods, read_times
from treeviz._data.table import read_table
from treeviz._data.times import axis_numbers, has_labels
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import feature_values
from treeviz._plots.call import Call, by_groups
from treeviz._plots.charts.axis_range import check_drawable
from treeviz._plots.contributions import request
from treeviz._plots.contributions.amounts import unit_in_english
from treeviz._plots.contributions.bar_chart import draw_bar_chart
from treeviz._plots.contributions.beeswarm import draw_beeswarm
from treeviz._plots.contributions.dots import Shading, is_ordered
from treeviz._plots.contributions.heat_map import draw_row_map
from treeviz._plots.contributions.one_feature import categories_of, draw_scatter, draw_strips, feature_rows
from treeviz._plots.contributions.over_time import draw_over_time
from treeviz._plots.contributions.waterfall import draw_waterfall
from treeviz._plots.drawing import Drawing, palette_for_targets
from treeviz._plots.style.colors import read_colormap
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute._common.groups import grouped_credit, read_groups
from treeviz.compute._common.study import Study, load_study
from treeviz.compute._common.weighting import stratified_sample
from treeviz.compute._contributions.averages import (
    affordable_rows,
    explain_group,
    is_quick,
    sample_periods,
    with_own_columns,
)
from treeviz.compute._contributions.base import choose_scale
from treeviz.compute._contributions.contributions import feature_table, find_rival
from treeviz.compute._contributions.one_row import explain_row, one_class
from treeviz.compute._interactions.interactions import strongest_partner
from treeviz.results.comparison import Comparison
from treeviz.results.contributions import Contributions
from treeviz.results.contributions_io import is_explanation
from treeviz.results.measure import Note, find_target

_MAX_PARTNER_GROUPS = 5
_AUTO_ROWS = 1000


@fill_parameters(compute.contributions)
def plot_contributions(
    model: Any,
    X: Any = None,
    *,
    data: Any = None,
    hue: Any = None,
    over: Any = None,
    freq: Any = None,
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
    n_rows: int | str | None = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str | None = None,
    feature: Hashable = None,
    aggregate: str | None = None,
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

    Bars and dependence plots can compare several series. The other pictures hold one.

    Parameters
    ----------
    model : fitted model, Contributions, shap.Explanation, or a dict of them
        A dict gives a series per label. With a result, nothing is computed again. An Explanation does not tell its
        method or scale; to name them, pass it through `Contributions.from_values`.
    hue : str, or array of shape (rows,), optional
        A column's name, or one value per row, that splits the rows into at most ten groups. For bars, many
        numbers or dates are cut into quartiles. In a dependence plot, ordered values get a colour bar, and
        ``"auto"`` stands for the feature that interacts most with `feature`, unless a column has that name.
    over : str, or array of shape (rows,), optional
        Draw the mean contributions per period of these dates or numbers: a column's name, the index's name, or one
        value per row. The model need not read them. Under a link, the line of their sum is the mean margin.
    background : table of shape (rows, features), optional
        Reference rows with X's columns, from whose mean prediction the contributions lead. A waterfall of many rows
        also reads from them the columns that `offset` and `sample_weight` name.
    scale : {"raw", "response", "ratio"}, optional
        Margins, the prediction's own units, or factors. By default a waterfall of log-odds has probabilities at its
        ends and odds factors between them, or runs in probabilities if there is a `background`. A waterfall of many
        rows against a background is in the prediction's own units under any link.
    versus : class label, optional
        Under a softmax, explain the log-odds against this class. A waterfall with no `background` sets `target`, or
        else the predicted class, against the runner-up. If the odds against that class move the other way than
        the probability does, the next likeliest takes its place.
    n_rows : int, None or "auto", default "auto"
        The most rows to compute for a picture of many rows. From a longer table a seeded sample is taken, which keeps
        the groups of `hue` and the categories of `feature`. None uses all, as sums always do. "auto" is 1,000. A
        beeswarm of SHAP values without a background halves that, to no fewer than 250, while rows × tree nodes exceed
        a billion. `over` and a waterfall of many rows use all rows where that takes only seconds. Else the first keeps
        at least 100 rows of each period, and the second samples the background too.
    kind : {"waterfall", "bar", "beeswarm", "heatmap", "dependence"}, optional
        The default is a waterfall for one row, a beeswarm for many, or bars if they have several targets, and
        dependence if `feature` is given. A waterfall of many rows leads to their mean prediction. A heat map has
        a column per row, in the order of Ward's clustering.
    feature : str or int, optional
        Draw this feature's contributions against its values.
    aggregate : {"mean_abs", "mean", "sum"}, optional
        How bars sum up many rows, by default ``"mean_abs"``. Factors get geometric means, and have no sum.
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
        Properties of the trend line, or of the line of predictions in a heat map or over time,
        as matplotlib's ``Line2D`` takes them.

    Returns
    -------
    Axes

    Notes
    -----
    The base is called an average only if it is a mean prediction: that of a background on the response scale, or
    that of the training rows under a model that estimates the mean with no link, offsets, weights or resampling.
    Any other is a "Starting point". Bagged forests, XGBoost and CatBoost do not show whole-number fit weights in
    their trees, so their base is also a "Starting point" if the mean prediction of X is clearly another. The
    contributions are SHAP values, unless the note names another method.

    A waterfall marks a classifier's own cut-off, and has a row for the offset. With ``versus=``, its ends are the
    probability of the one class given that it is one of the two, and its note has their probabilities among all
    classes. A result has only the scale that it was computed on. One that was computed for one ``target=`` holds no
    rival, so its waterfall shows the margin, and is refused in a row where that moves against the probability.

    A beeswarm has grey crosses for missing numbers, and a key of up to five categories if there is room. Against a
    feature, categories and up to 15 distinct values get their means. A column that reaches beyond ±1e300 is
    refused, unless only far outliers do. Comparisons take one target, and no list.

    Between two groups, and over time:

    - If ``offset=`` and ``sample_weight=`` name columns that both tables have, each group uses its own, and the
      change in offsets gets a bar. Offsets passed as an array belong to X alone, so the start is then at an offset
      of zero.
    - Under a link, or where all rows would take more than seconds, each group is sampled to ``n_rows``, and the
      note says so. The sample runs evenly through the sorted predictions, which keeps the ends close to the true
      means. Small bars are less certain; ``n_rows=None`` uses every row.
    - Over time, the five largest features get a colour, unless you pass ``top=`` or ``order=``. ``scale="ratio"``
      gives geometric means.
    - An empty period leaves a gap, and rows without a date are left out. The note counts both.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_contributions
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ax = plot_contributions(DecisionTreeRegressor().fit(X, [0, 1, 3, 4]), X, row=2)
    """
    arguments = dict(locals())
    if isinstance(model, Mapping):
        arguments["model"] = {
            key: Contributions.from_values(each) if is_explanation(each) else each for key, each in model.items()
        }
    elif is_explanation(model):
        arguments["model"] = model = Contributions.from_values(model)
    # A column that is really named "auto" wins.
    is_auto = isinstance(hue, str) and hue == "auto" and not isinstance(model, Contributions)
    names = getattr(data if X is None else X, "columns", ()) if feature_names is None else feature_names
    is_auto = is_auto and "auto" not in list(names)
    if is_auto and feature is None:
        raise ValueError("hue='auto' colours by the strongest partner of one feature; pass feature=, or hue a column")
    load = (lambda passed: load_study({**passed, "hue": None})) if is_auto else load_study
    selects = ("row", "target", "versus", "hue", "over")
    analysis = compute.contributions
    call = Call(plot_contributions, arguments, analysis, Contributions, selects=selects, takes_folds=False, load=load)
    kind = request.choose_kind(call)
    hue_values = _data_of(call.results[0], hue)[hue] if call.results and isinstance(hue, str) else call.hue
    if hue_values is not None and not (kind == "dependence" and _is_shaded(hue_values, palette)):
        group_rows(hue_values)  # refuses too many groups before the work starts

    outlines = call.members.map(partial(_outline, call.options))
    if kind == "beeswarm" and "kind" not in call.passed and len(outlines.first.targets) > 1:
        kind = "bar"  # the one picture that holds several targets
    columns = [] if feature is None else request.read_feature(outlines, feature)
    in_strips = bool(columns) and has_labels(columns[0])
    request.check_used(call, kind, in_strips)
    request.check_names(call.drawing, outlines.results, columns if in_strips else [])
    if kind != "waterfall":  # which chooses a class
        request.check_targets(kind, outlines.map(lambda outline: outline.targets), hue is not None)

    if isinstance(n_rows, str):
        checks.one_of("n_rows", n_rows, ("auto", None))
        n_rows = _AUTO_ROWS
    most_rows = None if n_rows is None else checks.at_least("n_rows", n_rows, 1)
    if kind in ("bridge", "over"):
        return _plot_means(call, kind, most_rows, checks.seed(random_state))

    members = call.members
    if call.studies and row is None and aggregate != "sum":
        if kind == "beeswarm" and "n_rows" not in call.passed:
            most_rows = min(affordable_rows(study, _AUTO_ROWS, method) for study in call.studies)
        members = _sampled(call, columns if in_strips else [], most_rows, checks.seed(random_state))
        hue_values = members.first.data.hue if hue_values is not None else None  # type: ignore[union-attr]
    comparison = members.map(partial(_explain, call, kind == "waterfall"))
    request.check_targets(kind, comparison.map(lambda result: result.targets), hue is not None)
    comparison.require_same(
        "units", unit_in_english, "pass scale='response' with background=, or draw them in separate Axes"
    )
    if kind != "dependence":
        return _plot_all_features(call.drawing, _split(comparison, hue_values), kind, aggregate or "mean_abs")

    name = columns[0].name
    if is_auto and isinstance(study := members.first, Study):
        hue_values = _partner(study, name, comparison.first.targets[0].key, call.labels)
        if hue_values is None:
            comparison = comparison.map(partial(_with_note, code="contributions.note_no_partner", feature=name))
    return _plot_one_feature(call.drawing, comparison, name, in_strips, trend, hue_values)


def _with_note(result: Contributions, code: str, **values: Any) -> Contributions:
    return replace(result, notes=[*result.notes, Note(code, values)])


def _data_of(result: Contributions, hue: str | None = None) -> pd.DataFrame:
    """The features' values, which must hold `hue` if it is given."""
    if "data" not in result.tables:
        raise ValueError(
            "this result lacks the features' values, as it was saved with data=False or made without data=; "
            "pass one that has them, or leave out feature= and a hue= that names a column"
        )
    if hue is None or hue in (names := list(result.tables["data"])):
        return result.tables["data"]
    if hue == "auto":
        raise TypeError("hue='auto' needs the model, to find the strongest partner; pass the model and X, or a column")
    raise ValueError(
        f"hue={hue!r} is not a feature of this result{checks.suggestion(hue, names)}; "
        f"pass one value per row, or one of {checks.listing(names)}"
    )


def _outline(options: Mapping[str, Any], member: Study | Contributions) -> request.Outline:
    target, versus = options.get("target"), options.get("versus")
    if isinstance(member, Contributions):
        features, group_of, all_targets = member.features, member.group_of, member.targets
        targets = all_targets if target is None else [all_targets[find_target(all_targets, target)]]
        if "softmax_factor" not in member.baseline or len(all_targets) == 1:
            versus = None  # `select` refuses any but the result's own
    else:
        if versus is not None:  # refuses other links than a softmax
            choose_scale(member.predictor, options.get("scale"), "background" in member.tables, versus)
        group_of = read_groups(member.feature_names, options.get("groups"))
        features, _ = grouped_credit(member.predictor.features, group_of)
        all_targets, targets = member.outputs.targets, member.outputs.choose(target)

    def read(name: Hashable) -> pd.Series | None:
        table = feature_table(member, [name]) if isinstance(member, Study) else _data_of(member)
        return readable(table[name], is_categorical(table[name])) if name in table else None

    rival = None if versus is None else find_rival(all_targets, target, versus)
    return request.Outline(features, group_of, [each for each in targets if each != rival], read)


def _sampled(
    call: Call[Contributions], categories: Sequence[pd.Series], n_rows: int | None, seed: int
) -> Comparison[Study | Contributions]:
    """The series with the same sample of rows for every model. It keeps the groups of `hue`, and the `categories`."""
    data, order = call.studies[0].data, call.drawing.order
    if n_rows is None or len(data) <= n_rows:
        return call.members
    strata = [] if data.hue is None or data.hue.nunique() > MAX_GROUPS else [data.hue]
    if (values := next((each for each in categories if len(each) == len(data)), None)) is not None:
        # Those that `order` leaves out need no rows of their own.
        strata.append(values.cat.codes.where(values.isin(order) | values.isna(), -2) if order else values.cat.codes)
    rows, weights = stratified_sample(data.row_weights, strata, n_rows, seed)
    return call.members.map(lambda member: member.take(rows, weights) if isinstance(member, Study) else member)


def _explain(call: Call[Contributions], is_waterfall: bool, member: Study | Contributions) -> Contributions:
    """One series' contributions, for all of its rows whatever `hue` is."""
    if isinstance(member, Study):
        result = explain_row(member, **call.options) if is_waterfall else call.analyse(member)
        if len(member.data) == (n_rows := len(call.studies[0].data)):
            return result
        return _with_note(result, "contributions.note_rows", sample=len(member.data), count=n_rows)

    rows, target = None, call.options.get("target")
    if "row" in call.options:
        rows = [checks.position("row", call.options["row"], len(member.index), "rows")]
        if member.weights is not None:  # a row counts by itself, even if its weight is 0
            member = replace(member, tables={name: each for name, each in member.tables.items() if name != "weights"})
    result = member.select(rows=rows, versus=call.options.get("versus"))
    if call.options.get("scale") == "raw":
        result = replace(result, settings={**result.settings, "scale": "raw"})
    return one_class(result, target) if is_waterfall else result.select(target=target)


def _partner(study: Study, feature: Hashable, target: Hashable, labels: Labels) -> pd.Series | None:
    """The values of the feature that interacts most with `feature`, or None if none does."""
    names = study.feature_names
    if feature not in names:
        raise ValueError(f"hue='auto' needs a column of X, but a Pipeline's step makes {feature!r}; pass hue a column")
    partner = strongest_partner(study, names.index(feature), target)
    if partner is None:
        return None
    values = feature_values(study.predictor, study.data.table, partner).rename(names[partner])
    if is_ordered(values) or (counts := values.value_counts()).size <= _MAX_PARTNER_GROUPS:
        return values
    # The user did not choose this column, so its rarer values share a group where a chosen one would be refused.
    kept = sorted(counts.index[: _MAX_PARTNER_GROUPS - 1], key=lambda value: (isinstance(value, str), value))
    others = labels.say("contributions.legend_others", count=len(counts) - len(kept))
    merged = values.astype(object).where(values.isin(kept) | values.isna(), others)
    return merged.astype(pd.CategoricalDtype([*kept, others]))


def _is_shaded(hue: pd.Series, palette: Any) -> bool:
    """Whether a ramp colours the dots. A dict of colours asks for a series per value."""
    return is_ordered(hue) and not (isinstance(palette, Mapping) and hue.nunique() <= MAX_GROUPS)


def _check_ramp(drawing: Drawing) -> None:
    if drawing.palette is not None:
        read_colormap(drawing.palette)


def _split(comparison: Comparison[Contributions], hue: pd.Series | None) -> Comparison[Contributions]:
    whole = comparison.first
    return comparison if hue is None else by_groups(hue, lambda rows: whole.select(rows=rows), weights=whole.weights)


def _plot_all_features(drawing: Drawing, comparison: Comparison[Contributions], kind: str, aggregate: str) -> Axes:
    first = comparison.first
    is_stacked = len(first.targets) > 1
    has_many_rows = comparison.is_grouped or any(len(result.index) > 1 for result in comparison.results)
    if aggregate == "sum" and has_many_rows and first.scale == "ratio":
        raise ValueError("factors do not add up over rows; pass aggregate='mean', or leave scale='ratio' out")
    if kind in ("beeswarm", "heatmap"):
        _check_ramp(drawing)
    elif comparison.is_single and drawing.label is None and not is_stacked and not isinstance(drawing.palette, Mapping):
        palette_for_targets(drawing.palette, ())  # it needs a colour for down and one for up
    elif kind == "bar" and not is_stacked:
        drawing.check_palette(comparison.keys)

    if kind != "bar":
        return drawing.draw(
            {"waterfall": draw_waterfall, "beeswarm": draw_beeswarm, "heatmap": draw_row_map}[kind], first
        )
    return drawing.draw(draw_bar_chart, comparison, aggregate, targets=first.targets if is_stacked else ())


def _plot_means(call: Call[Contributions], kind: str, n_rows: int | None, seed: int) -> Axes:
    """A waterfall of many rows, or the means over time. Small differences matter here, so a sample is a last resort."""
    member = call.members.first
    if isinstance(member, Study):
        if kind == "bridge" and "background" in member.tables:
            member = with_own_columns(member, *map(call.passed.get, ("background", "offset", "sample_weight")))
        if "n_rows" not in call.passed and is_quick(member):
            n_rows = None
    if kind == "over":
        return _plot_over_time(call, n_rows, seed)
    result = (
        explain_group(member, n_rows, seed, **call.options)
        if isinstance(member, Study)
        else _explain(call, False, member)
    )
    return _plot_all_features(call.drawing, Comparison.of(result), "waterfall", "mean")


def _plot_over_time(call: Call[Contributions], n_rows: int | None, seed: int) -> Axes:
    member = call.members.first
    over = member.data.over if isinstance(member, Study) else _times_of(member, call.passed["over"])
    assert over is not None
    periods, known = cut_periods(over, call.passed.get("freq")), np.flatnonzero(over.notna())
    if isinstance(member, Study):
        study = member.take(known)
        if n_rows is not None:
            study = sample_periods(study, periods.of(over)[known], call.options.get("target"), n_rows, seed)
        result, own = call.analyse(study), study.data.over
    else:
        result, own = _explain(call, False, member).select(rows=known), over.iloc[known]
    if len(known) < len(over):
        result = _with_note(result, "performance.note_no_period", count=len(over) - len(known))
    if len(result.index) < len(known):
        result = _with_note(result, "contributions.note_rows", sample=len(result.index), count=len(known))
    return call.drawing.draw(draw_over_time, result, periods, own)


def _times_of(result: Contributions, over: Any) -> pd.Series | None:
    if not isinstance(over, str):
        rows = read_table(pd.DataFrame(np.zeros(len(result.index)), result.index))
        return read_times(read_labels(over, rows, "over"))
    if over in result.tables.get("data", ()):
        return read_times(result.tables["data"][over])
    if over not in result.index.names:
        raise ValueError(f"over={over!r} is not a feature of this result, nor its index; pass one value per row")
    return read_times(result.index.get_level_values(over).to_series())


def _plot_one_feature(
    drawing: Drawing,
    comparison: Comparison[Contributions],
    name: Hashable,
    in_strips: bool,
    trend: Any,
    hue: pd.Series | None,
) -> Axes:
    shading = None
    if hue is not None and _is_shaded(hue, drawing.palette):
        shading = Shading(hue)
        _check_ramp(drawing)
    else:
        comparison = _split(comparison, hue)
        drawing.check_palette(comparison.keys)
    features = [feature_rows(result, name) for result in comparison.results]
    if in_strips:
        drawing.check_order(categories_of([each.values for each in features]))  # `row` may have left fewer
        return drawing.draw(draw_strips, comparison, features, shading)
    check_drawable(name, np.concatenate([axis_numbers(each.values) for each in features]))
    return drawing.draw(draw_scatter, comparison, features, trend, shading)
