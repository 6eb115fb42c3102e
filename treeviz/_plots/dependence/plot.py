"""`plot_pdp`: gets the results, refuses what cannot be drawn, and chooses between curves, dots and a heat map."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._checks import listing
from treeviz._data.groups import MAX_GROUPS
from treeviz._docstrings import fill_parameters
from treeviz._plots.call import Call, by_groups
from treeviz._plots.charts.axis_range import LARGEST_DRAWN
from treeviz._plots.charts.series import as_marker_properties
from treeviz._plots.dependence.categories import categories_of, draw_categories
from treeviz._plots.dependence.curves import draw_numeric
from treeviz._plots.dependence.heat_map import draw_pair, ordered_feature
from treeviz._plots.dependence.series import View, shown_targets, target_notes, targets_that_color
from treeviz._plots.dependence.words import has_y, method_in_english, reference_in_english, unit_in_english
from treeviz._plots.drawing import Drawing, one_target
from treeviz._plots.layout.history import history_of
from treeviz._plots.style.colors import read_colormap
from treeviz._plots.style.style import Style
from treeviz._text.labels import ValueFormat
from treeviz._text.series import series_notes
from treeviz.compute._common.study import Study
from treeviz.compute._dependence.pdp import check_options, choose_layout, load_with_feature, solve
from treeviz.compute._dependence.problem import Problem, TooFewRowsError, find_features
from treeviz.results.comparison import Comparison
from treeviz.results.dependence import Grid, PartialDependence

_HEAT_MAP_FIX = "draw one feature at a time, or give each heat map its own Axes"


@fill_parameters(compute.pdp)
def plot_pdp(
    model: Any,
    X: Any = None,
    feature: Hashable | tuple[Hashable, Hashable] = None,
    *,
    data: Any = None,
    y: Any = None,
    hue: Any = None,
    row: int | None = None,
    method: str | None = None,
    grid: Any = None,
    grid_resolution: int | None = None,
    centered: bool | None = None,
    reference: Any = None,
    scale: str | None = None,
    n_curves: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str = "average",
    smooth: bool = False,
    band: bool = False,
    rug: bool | None = None,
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
    line_kws: Mapping[str, Any] | None = None,
    scatter_kws: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how the prediction moves with a feature.

    A number or a date gets a curve, a categorical feature sorted dots, and a pair a heat map, which
    is pale where there are few or no rows. To see how well the model fits along a feature, pass `y`
    with ``method="marginal"``: the observed means get 95% error bars. With `row`, the picture is that
    row's own, and marks its value.

    The curve shows the steps that the trees make, at their thresholds. With dates, `grid`, `grid_resolution`,
    another method, or a model whose trees cannot be read apart from the other features, its points are
    joined by straight lines. It is pale where the other features make a value implausible for most rows,
    and shaded where over a fifth of the rows lie before the first split or past the last. Long tails are out
    of view beyond the 1st and 99th percentiles. Of too many categories, those that hold most of the effect
    are shown.

    Models and groups that are compared share one grid and one reference, chosen from all the rows.

    Parameters
    ----------
    model : fitted model, PartialDependence, or a dict or list of them
        A dict gives a series per label. A list, of folds or seeds, gives their mean and range, and
        can be a dict's value. With a result, nothing is computed again.
    kind : {"average", "individual", "both"}, default "average"
        The mean, the sampled rows' own curves, or the mean over them.
    smooth : bool, default False
        Add a LOESS line through the mean.
    band : bool, default False
        Shade from the 10% to the 90% point of the rows' own curves. It shows how the rows differ,
        and is no confidence band.
    rug : bool, optional
        Under a curve, draw a strip that shows where the rows lie or, with weights, their weight. By default
        a curve has one.
    line_kws : dict, optional
        Properties of the mean's line or dots, as matplotlib's ``Line2D`` takes them.
    scatter_kws : dict, optional
        Properties of the dots, as matplotlib's ``Axes.scatter`` takes them: those of `y` beside a
        curve, or those of the categories.

    Returns
    -------
    Axes

    Notes
    -----
    To find the pale values, treeviz predicts the feature from the others on up to 1,000 rows, and cuts the rows
    into up to nine groups by that prediction. A value is implausible for a group if it lies outside the range of
    the group's own values. With ``hue``, each series is judged on its own rows.

    That check needs 90 rows, and looks at the 100 other features that the trees split most. A value that is merely
    rare is not pale: the strip shows that. A shaded stretch needs ten distinct values, trees with at least two
    splits on the feature, and a Pipeline that does not mix it with others.

    If you set a log scale before the call, the strip and the map follow it, and the note counts the rows at 0 or
    below. Set afterwards, it drops the "missing" tick. Ratios are drawn on a log axis, unless a value in view is
    not positive. The note on rows out of view stays after ``set_xlim``.

    With several models and several classes, colour stands for the class and dashes for the model. At most 12
    targets are drawn, or 6 with y. Values beyond 1e300 are computed, but not drawn.

    Heat maps cannot be compared, and the limit of ten series counts series × targets. Models take the coarsest of
    their default grids. Results in a list must share a grid, and take neither ``band=`` nor individual curves. ALE
    and partial dependence compare if they have the same ``reference=``.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_pdp
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ax = plot_pdp(DecisionTreeRegressor().fit(X, [0, 1, 3, 4]), X, 0, hue=["a", "b", "a", "b"])
    """
    call = Call(plot_pdp, locals(), compute.pdp, PartialDependence, load=load_with_feature)
    drawing, labels = call.drawing, call.labels
    view = View(kind=kind, smooth=smooth, band=band, rug=rug)
    lacking = [key for key, folds in call.members.series.items() if all(_lacks_feature(m, feature) for m in folds)]
    if len(lacking) == len(call.members.keys):  # computing will say why
        lacking = []
    kept = {key: folds for key, folds in call.members.series.items() if key not in lacking}
    call.members = replace(call.members, series=kept)
    comparison = _compute(call, view) if call.studies else call.compute()
    comparison = comparison.map(lambda result: result.select(target=target))
    _check_comparable(comparison)
    _check_drawable(comparison, view, drawing)

    first, notes = comparison.first, series_notes(comparison, labels)
    if lacking:
        notes.insert(0, labels.say("dependence.note_lacking", models=labels.listing(map(labels.user_text, lacking))))
    notes += target_notes(comparison.results, labels)
    if len(first.grids) == 2:
        ordered_feature(first.grids, drawing)
        if drawing.palette is not None:
            read_colormap(drawing.palette)  # refuses one that is no ramp
        return drawing.draw(draw_pair, first, notes)

    if first.grids[0].is_categorical:
        drawing.check_order(categories_of(comparison.results))
        as_marker_properties(drawing.scatter_kws)
    targets = targets_that_color(comparison, drawing)
    if not targets:
        drawing.check_palette([key for key in comparison.keys for _ in shown_targets(first)])
    return drawing.draw(_draw_one_way, comparison, view, notes, targets=targets)


def _lacks_feature(member: Any, feature: Any) -> bool:
    try:
        return isinstance(member, Study) and member.data.by is None and not find_features(member.feature_names, feature)
    except ValueError:
        return True


def _compute(call: Call[PartialDependence], view: View) -> Comparison[PartialDependence]:
    """Every model or group gets the same grid and reference, chosen from all the rows."""
    options = {"feature": None, **(compute.pdp.__kwdefaults__ or {}), **call.options}
    check_options(SimpleNamespace(**options))
    if options["row"] is not None:
        call.refuse_unused("one row's curve", "hue", "n_curves")
    if not view.needs_curves:
        if call.options.get("n_curves"):
            call.refuse_unused("a picture without the rows' own curves or their band", "n_curves")
        options["n_curves"] = 0
    problems = {study: Problem(study, options) for study in call.studies}
    hue, is_pdp = call.hue, options["method"] == "pdp"
    layout = choose_layout(list(problems.values()), for_groups=hue is not None)

    # What cannot be drawn is refused before the work starts.
    if len(layout.grids) == 2:
        call.members.require_single("A heat map", _HEAT_MAP_FIX, has_hue=hue is not None)
    has_curves = is_pdp and options["n_curves"] > 0 and options["row"] is None
    has_backdrop = is_pdp and (call.has_y or "y" in call.passed)
    _check_arguments(layout.grids, view, call.drawing, has_curves, has_backdrop, call.members.has_folds)
    if not call.results:
        ordered_feature(layout.grids, call.drawing)
    if hue is None:
        return call.members.map(lambda each: solve(problems[each], layout) if isinstance(each, Study) else each)

    def solve_group(rows: np.ndarray) -> PartialDependence | None:
        try:
            return solve(Problem(call.studies[0].take(rows), options), layout)
        except TooFewRowsError:
            return None

    return by_groups(hue, solve_group, 2 if options["method"] == "ale" else 1, call.studies[0].data.weights)


def _draw_one_way(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[PartialDependence], view: View, notes: list[str]
) -> None:
    first = comparison.first
    # The legend of a hue, ours or a FacetGrid's, is about the groups alone.
    if first.method == "marginal" and (comparison.is_grouped or history_of(ax).is_facet):
        view = replace(view, has_keys_for_y=False)
    draw = draw_categories if first.grids[0].is_categorical else draw_numeric
    draw(ax, style, drawing, comparison, view, notes)


def _check_comparable(comparison: Comparison[PartialDependence]) -> None:
    comparison.require_same("features", lambda result: listing(grid.name for grid in result.grids))
    if len(comparison.first.grids) == 2:
        comparison.require_single("A heat map", _HEAT_MAP_FIX)
    comparison.require_same("units", unit_in_english)
    comparison.require_same("references", reference_in_english, "compute them with the same reference=")
    comparison.require_same("methods", method_in_english)
    comparison.require_same(
        "kinds of feature", lambda result: "categories" if result.grids[0].is_categorical else "numbers"
    )
    for first, *others in comparison.series.values():
        if not all(result.agrees_with("grid", first.grids[0].index) for result in others):
            raise ValueError(
                "the results in a list are on different grids, so they have no mean; "
                "compute them with the same grid=, or pass the models"
            )
    # Only names are compared: one library may know the classes as 0 and 1, and a result without y has no name.
    for targets in zip(*(result.targets for result in comparison.results), strict=True):
        names = [target.output_name if target.class_position is None else target.label for target in targets]
        distinct = dict.fromkeys(name for name in names if isinstance(name, str))
        if len(distinct) > 1:
            raise ValueError(
                f"series with different targets cannot be compared, but these predict {listing(distinct)}; "
                "draw them in separate Axes"
            )


def _check_arguments(
    grids: list[Grid], view: View, drawing: Drawing, has_curves: bool, has_dots: bool, has_folds: bool
) -> None:
    """Refuses the arguments that the picture of these grids cannot use."""
    is_two_way, has_categories = len(grids) == 2, any(grid.is_categorical for grid in grids)
    if view.needs_curves:
        argument = f"kind={view.kind!r}" if view.shows_individuals else "band=True"
        if is_two_way or not has_curves:
            raise ValueError(
                f"{argument} needs the rows' own curves: one feature, method='pdp' and n_curves above 0, without row="
            )
        if has_folds:
            raise ValueError(f"{argument} shows rows, but a list is shown as its mean and range; pass a dict")
    if view.smooth and (is_two_way or has_categories):
        raise ValueError("smooth=True needs one numeric feature; leave it out")
    if drawing.order is not None and not has_categories:
        raise ValueError("order= chooses categories, but the feature is numeric; to choose its values pass grid=")

    given = {"top": drawing.top, "rug": view.rug, "line_kws": drawing.line_kws, "scatter_kws": drawing.scatter_kws}
    for applies, picture, names in (
        (not has_categories, "a heat map of numbers" if is_two_way else "a curve", ["top"]),
        (is_two_way, "a heat map", ["rug", "line_kws", "scatter_kws"]),
        (has_categories, "a picture of categories", ["rug"]),
        (not has_categories and not has_dots, "a curve without y's dots", ["scatter_kws"]),
        (not view.shows_average, "kind='individual'", ["line_kws", "scatter_kws"] if has_categories else ["line_kws"]),
    ):
        for name in filter(given.get, names if applies else []):
            raise ValueError(f"{name}= has no effect on {picture}; leave it out")


def _check_drawable(comparison: Comparison[PartialDependence], view: View, drawing: Drawing) -> None:
    first, results = comparison.first, comparison.results
    is_two_way = len(first.grids) == 2
    has_backdrop = any(result.method == "pdp" and has_y(result) for result in results)
    has_curves = all("curves" in result.tables for result in results)
    _check_arguments(first.grids, view, drawing, has_curves, has_backdrop, comparison.has_folds)
    needs_sample = view.rug or (drawing.scatter_kws and not first.grids[0].is_categorical)
    if needs_sample and not any("sample" in result.tables for result in results):
        raise ValueError(
            f"{'rug' if view.rug else 'scatter_kws'}= needs the table 'sample', which save(data=False) leaves out; "
            "leave the argument out, or save the result with its data"
        )

    is_crowded = len(comparison.keys) > 1 and len(comparison.keys) * len(first.targets) > MAX_GROUPS
    if is_two_way or is_crowded:
        one_target(first.targets, "A heat map" if is_two_way else f"A comparison of {len(comparison.keys)} series")
    for grid in (grid for result in comparison.results for grid in result.grids if not grid.is_categorical):
        largest = np.abs(grid.numbers).max(initial=0)
        if largest > LARGEST_DRAWN:
            raise ValueError(
                f"{grid.name!r} reaches ±{largest:.3g}, which is too large for a matplotlib axis; "
                "pass a grid= of smaller values, or rescale the column"
            )
