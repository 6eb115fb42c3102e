"""Refuses results that cannot be drawn together, and arguments that their picture cannot use."""

import numpy as np

from treeviz._checks import listing
from treeviz._data.groups import MAX_GROUPS
from treeviz._plots.charts.axis_range import LARGEST_DRAWN
from treeviz._plots.dependence.series import View
from treeviz._plots.dependence.words import has_y, method_in_english, reference_in_english, unit_in_english
from treeviz._plots.drawing import Drawing, one_target
from treeviz.results.comparison import Comparison
from treeviz.results.dependence import Grid, PartialDependence

HEAT_MAP_FIX = "draw one feature at a time, or give each heat map its own Axes"


def check_comparable(comparison: Comparison[PartialDependence]) -> None:
    comparison.require_same("features", lambda result: listing(grid.name for grid in result.grids))
    if len(comparison.first.grids) == 2:
        comparison.require_single("A heat map", HEAT_MAP_FIX)
    comparison.require_same("units", unit_in_english)
    comparison.require_same("references", reference_in_english, "compute them with the same reference=")
    comparison.require_same("methods", method_in_english)
    comparison.require_same(
        "kinds of feature", lambda result: "categories" if result.grids[0].is_categorical else "numbers"
    )
    _check_same_subject(comparison)
    for first, *others in comparison.series.values():
        if not all(result.agrees_with("grid", first.grids[0].index) for result in others):
            raise ValueError(
                "the results in a list are on different grids, so they have no mean; "
                "compute them with the same grid=, or pass the models"
            )


def _check_same_subject(comparison: Comparison[PartialDependence]) -> None:
    """Only names are compared: one library may know the classes as 0 and 1, and a result without y has no name."""
    for targets in zip(*(result.targets for result in comparison.results), strict=True):
        names = [target.output_name if target.class_position is None else target.label for target in targets]
        distinct = dict.fromkeys(name for name in names if isinstance(name, str))
        if len(distinct) > 1:
            raise ValueError(
                f"series with different targets cannot be compared, but these predict {listing(distinct)}; "
                "draw them in separate Axes"
            )


def check_arguments(grids: list[Grid], view: View, drawing: Drawing, *, has_curves: bool, has_backdrop: bool) -> None:
    """Refuses the arguments that the picture of these grids cannot use."""
    is_two_way, has_categories = len(grids) == 2, any(grid.is_categorical for grid in grids)
    if view.needs_curves and (is_two_way or not has_curves):
        raise ValueError(
            f"{view.curves_argument} needs the rows' own curves: one feature, method='pdp' and n_curves above 0"
        )
    if view.smooth and (is_two_way or has_categories):
        raise ValueError("smooth=True needs one numeric feature; leave it out")
    if drawing.order is not None and not has_categories:
        raise ValueError("order= chooses categories, but the feature is numeric; to choose its values pass grid=")

    def refuse_unused(picture: str, *names: str) -> None:
        given = {"top": drawing.top, "rug": view.rug, "line_kws": drawing.line_kws, "scatter_kws": drawing.scatter_kws}
        for name in filter(given.get, names):
            raise ValueError(f"{name}= has no effect on {picture}; leave it out")

    if not has_categories:
        refuse_unused("a heat map of numbers" if is_two_way else "a curve", "top")
    if is_two_way:
        refuse_unused("a heat map", "rug", "line_kws", "scatter_kws")
    elif has_categories:
        refuse_unused("a picture of categories", "rug")
    elif not has_backdrop:
        refuse_unused("a curve without y's dots", "scatter_kws")
    if not view.shows_average:
        refuse_unused("kind='individual'", "line_kws")
        if has_categories:
            refuse_unused("kind='individual'", "scatter_kws")


def check_drawable(comparison: Comparison[PartialDependence], view: View, drawing: Drawing) -> None:
    first, results = comparison.first, comparison.results
    is_two_way = len(first.grids) == 2
    has_backdrop = any(result.method == "pdp" and has_y(result) for result in results)
    has_curves = all("curves" in result.tables for result in results)
    check_arguments(first.grids, view, drawing, has_curves=has_curves, has_backdrop=has_backdrop)
    needs_sample = view.rug or (drawing.scatter_kws and not first.grids[0].is_categorical)
    if needs_sample and not any("sample" in result.tables for result in results):
        raise ValueError(
            f"{'rug' if view.rug else 'scatter_kws'}= needs the table 'sample', which save(data=False) leaves out; "
            "leave the argument out, or save the result with its data"
        )
    if view.needs_curves and comparison.has_folds:
        raise ValueError(f"{view.curves_argument} shows rows, but a list is shown as its mean and range; pass a dict")

    is_crowded = len(comparison.keys) > 1 and len(comparison.keys) * len(first.targets) > MAX_GROUPS
    if is_two_way:
        one_target(first.targets, "A heat map")
    elif is_crowded:
        one_target(first.targets, f"A comparison of {len(comparison.keys)} series")
    for grid in (grid for result in comparison.results for grid in result.grids if not grid.is_categorical):
        largest = np.abs(grid.points.to_numpy(float)).max(initial=0)
        if largest > LARGEST_DRAWN:
            raise ValueError(
                f"{grid.name!r} reaches ±{largest:.3g}, which is too large for a matplotlib axis; "
                "pass a grid= of smaller values, or rescale the column"
            )
