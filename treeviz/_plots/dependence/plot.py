"""`plot_pdp`: reads its arguments, and chooses between curves, sorted dots and a heat map."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from treeviz import _checks as checks
from treeviz import compute
from treeviz._docstrings import fill_parameters
from treeviz._plots.charts.markers import as_marker_properties
from treeviz._plots.comparison import Comparison
from treeviz._plots.dependence.categories import categories_of, draw_categories
from treeviz._plots.dependence.curves import draw_numeric
from treeviz._plots.dependence.heat_map import draw_pair
from treeviz._plots.dependence.heat_map_sides import ordered_feature
from treeviz._plots.dependence.results import (
    check_comparable,
    check_drawable,
    compute_series,
    known_settings,
    without_models_lacking,
)
from treeviz._plots.dependence.series import series_keys, targets_that_color
from treeviz._plots.dependence.view import View
from treeviz._plots.drawing import Drawing
from treeviz._plots.layout.history import history_of
from treeviz._plots.options import Options, refuse_unused, unset
from treeviz._plots.sources import read_sources
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels, ValueFormat
from treeviz.compute._common.runner import Runner
from treeviz.compute._dependence.options import DEFAULT_SCALE, DependenceOptions, check_centered
from treeviz.compute._dependence.result import PartialDependence


@fill_parameters(compute.pdp)
def plot_pdp(
    model: Any,
    X: Any = None,
    feature: Hashable | tuple[Hashable, Hashable] = None,
    *,
    data: Any = None,
    y: Any = None,
    hue: Any = None,
    method: str = unset("pdp"),
    grid: Any = None,
    grid_resolution: int | None = None,
    centered: bool = unset(False),
    reference: Any = None,
    scale: str = unset(DEFAULT_SCALE),
    n_curves: int = unset(200),
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = unset(0),
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
    kind: str = "average",
    smooth: bool = False,
    band: bool = False,
    rug: bool = unset(True),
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

    A numeric feature gets a curve, a categorical one sorted dots, and a pair a heat map, which is
    hatched where there are few or no rows. To see how well the model fits along a feature, pass
    `y` with ``method="marginal"``.

    The curve shows the steps that the trees make, at their thresholds. With `grid` or `grid_resolution`,
    another method, or a model whose trees cannot be read apart from the other features, its points are
    joined by straight lines. It is pale where the other features make a value implausible for most rows.
    Of too many categories, those that hold most of the effect are shown.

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
    rug : bool, default True
        Under a curve, draw a strip that shows where the rows lie or, with weights, their weight.
    line_kws : dict, optional
        Properties of the mean's line or dots, as matplotlib's ``Line2D`` takes them.
    scatter_kws : dict, optional
        Properties of the dots, as matplotlib's ``Axes.scatter`` takes them: those of `y` beside a
        curve, or those of the categories.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import plot_pdp
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ax = plot_pdp(DecisionTreeRegressor().fit(X, [0, 1, 3, 4]), X, 0, hue=["a", "b", "a", "b"])
    """
    labels = Labels(feature_labels, class_labels, target_label, value_format, feature_formats)
    drawing = Drawing(
        labels,
        ax=ax,
        top=top,
        order=order,
        color=color,
        palette=palette,
        label=label,
        legend=legend,
        note=note,
        line_kws=line_kws,
        scatter_kws=scatter_kws,
        has_data=data is not None,
    )
    view = View(kind=kind, smooth=smooth, band=band, rug=Options(rug=rug).passed.get("rug"))
    options = Options(
        feature=feature,
        method=method,
        grid=grid,
        grid_resolution=grid_resolution,
        centered=centered,
        reference=reference,
        scale=scale,
        n_curves=n_curves,
        target=target,
        random_state=random_state,
        max_memory=max_memory,
    )
    check_centered(options["centered"])
    sources = read_sources(
        model,
        X,
        result_type=PartialDependence,
        data=data,
        y=y,
        hue=hue,
        sample_weight=sample_weight,
        offset=offset,
        feature_names=feature_names,
        n_jobs=n_jobs,
    )
    options.check_against(sources.given, known_settings, plot_pdp)

    for result in sources.given:
        labels.check_keys([grid.name for grid in result._grids], result._targets)
    for predictor, _ in sources.loaded:
        labels.check_keys(predictor.features.names, predictor.outputs.choose(target))

    comparison, notes = sources.members, []
    if sources.loaded:
        settings = DependenceOptions(**options.values)
        if not view.needs_curves:
            refuse_unused("a picture without the rows' own curves or their band", n_curves=n_curves or None)
            settings = replace(settings, n_curves=0)
        sources, lacking = without_models_lacking(sources, feature)
        if lacking:
            notes.append(labels.say("dependence.note_lacking", models=labels.listing(map(labels.user_text, lacking))))
        runner = Runner(n_jobs, progress)
        comparison = compute_series(sources, settings, runner, view, drawing) if sources.loaded else sources.members
    return draw_pdp(drawing, comparison.map(lambda result: result._select(target)), view, notes)


def draw_pdp(
    drawing: Drawing, comparison: Comparison[PartialDependence], view: View, notes: Sequence[str] = ()
) -> Axes:
    """Checks that the results can be drawn, and only then draws them."""
    check_comparable(comparison)
    check_drawable(comparison, view, drawing)
    first = comparison.first
    notes = [*notes, *comparison.notes(drawing.labels)]
    if len(first._grids) == 2:
        ordered_feature(first._grids, drawing)
        colormap = drawing.colormap(diverging=first.method == "interaction")
        return drawing.draw(draw_pair, first, colormap, notes)

    if first._grids[0].is_categorical:
        drawing.check_order(categories_of(comparison.results))
        as_marker_properties(drawing.scatter_kws)
    targets = targets_that_color(comparison, drawing)
    if not targets:
        drawing.check_palette(series_keys(comparison))
    return drawing.draw(_draw_one_way, comparison, view, notes, targets=targets)


def _draw_one_way(
    ax: Axes, style: Style, drawing: Drawing, comparison: Comparison[PartialDependence], view: View, notes: list[str]
) -> None:
    first = comparison.first
    # The legend of a hue, ours or a FacetGrid's, is about the groups alone.
    if first.method == "marginal" and (comparison.is_grouped or history_of(ax).is_facet):
        view = replace(view, has_keys_for_y=False)
    draw = draw_categories if first._grids[0].is_categorical else draw_numeric
    draw(ax, style, drawing, comparison, view, notes)
