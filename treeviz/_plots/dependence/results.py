"""Gets a result for each series, on one grid, and refuses those that cannot be drawn together."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._data.dataset import Dataset
from treeviz._data.groups import MAX_GROUPS, group_rows
from treeviz._models.predictor import Predictor
from treeviz._plots.charts.axis_range import LARGEST_DRAWN
from treeviz._plots.comparison import Comparison
from treeviz._plots.dependence.heat_map_sides import ordered_feature
from treeviz._plots.dependence.view import View
from treeviz._plots.dependence.words import method_in_english, reference_in_english, unit_in_english
from treeviz._plots.drawing import Drawing, one_target
from treeviz._plots.options import refuse_unused
from treeviz._plots.sources import Sources
from treeviz.compute._common.runner import Runner
from treeviz.compute._dependence.analysis import dependence_of, shared_layout
from treeviz.compute._dependence.grid import Grid
from treeviz.compute._dependence.options import DependenceOptions
from treeviz.compute._dependence.request import TooFewRowsError, find_features
from treeviz.compute._dependence.result import PartialDependence

_HEAT_MAP_FIX = "draw one feature at a time, or give each heat map its own Axes"


def known_settings(result: PartialDependence) -> dict[str, Any]:
    """What a result was computed with: for each argument its value, or a test of a value."""
    grids = result._grids

    def per_feature(given: Any) -> list[Any]:
        return list(given) if len(grids) == 2 and np.iterable(given) else [given]

    def has_features(feature: Any) -> bool:
        names = [grid.name for grid in grids]
        return [feature] == names or (isinstance(feature, tuple | list) and list(feature) == names)

    def has_grid(given: Any) -> bool:
        lists = per_feature(given)
        if len(lists) != len(grids) or not all(np.iterable(points) for points in lists):
            return False
        return all(_same_values(points, grid.index) for points, grid in zip(lists, grids, strict=True))

    def has_reference(given: Any) -> bool:
        return result._reference is not None and _same_values(per_feature(given), result._reference)

    def is_selectable(target: Any) -> bool:
        return True  # selecting it gives the error, if there is one

    tests = {"feature": has_features, "grid": has_grid, "reference": has_reference, "target": is_selectable}
    return result._settings | tests


def _same_values(first: Any, second: Any) -> bool:
    return bool(pd.Index(list(first), object).equals(pd.Index(list(second), object)))


def without_models_lacking(sources: Sources, feature: Any) -> tuple[Sources, list[Hashable]]:
    """The sources less the models of a dict that lack the feature, and their keys. If all lack it, all stay."""

    def lacks_feature(member: Any) -> bool:
        if isinstance(member, PartialDependence):
            return False
        try:
            find_features(member[0].features.names, feature)
        except ValueError:
            return True
        return False

    entries = sources.members.entries
    if len(entries) == 1:
        return sources, []
    lacking = [entry.key for entry in entries if all(map(lacks_feature, entry.results))]
    if len(lacking) == len(entries):
        return sources, []
    kept = [entry for entry in entries if entry.key not in lacking]
    return Sources(replace(sources.members, entries=kept)), lacking


def compute_series(
    sources: Sources, options: DependenceOptions, runner: Runner, view: View, drawing: Drawing
) -> Comparison[PartialDependence]:
    """Every model or group gets the same grid and reference, chosen from all the rows."""
    hue = sources.hue
    if hue is not None:
        group_rows(hue)  # refuses too many groups before the work starts
    layout = shared_layout(sources.loaded, options, runner, for_groups=hue is not None)
    if len(layout.grids) == 2:
        replace(sources.members, is_grouped=hue is not None).require_single("A heat map", _HEAT_MAP_FIX)
    has_y = options.method == "pdp" and any(data.y is not None for _, data in sources.loaded)
    check_arguments(
        layout.grids, view, drawing, has_curves=options.method == "pdp" and options.n_curves > 0, has_y=has_y
    )
    if drawing.order is not None and not sources.given:
        ordered_feature(layout.grids, drawing)

    def analyse(predictor: Predictor, data: Dataset) -> PartialDependence | None:
        try:
            return dependence_of(predictor, data, options, runner, layout)
        except TooFewRowsError:
            if hue is None:
                raise
            return None

    return sources.compute(analyse, least_rows=2 if options.method == "ale" else 1)


def check_comparable(comparison: Comparison[PartialDependence]) -> None:
    comparison.require_same("features", lambda result: listing(grid.name for grid in result._grids))
    if len(comparison.first._grids) == 2:
        comparison.require_single("A heat map", _HEAT_MAP_FIX)
    comparison.require_same("units", unit_in_english)
    comparison.require_same("references", reference_in_english, "compute them with the same reference=")
    comparison.require_same("methods", method_in_english)
    comparison.require_same(
        "kinds of feature", lambda result: "categories" if result._grids[0].is_categorical else "numbers"
    )
    _check_same_subject(comparison)
    for entry in comparison.entries:
        if not all(_same_values(result._grid_index, entry.result._grid_index) for result in entry.results[1:]):
            raise ValueError(
                "the results in a list are on different grids, so they have no mean; "
                "compute them with the same grid=, or pass the models"
            )


def _check_same_subject(comparison: Comparison[PartialDependence]) -> None:
    """Only names are compared: one library may know the classes as 0 and 1, and a result without y has no name."""
    for targets in zip(*(result._targets for result in comparison.results), strict=True):
        names = [target.output_name if target.class_position is None else target.label for target in targets]
        distinct = dict.fromkeys(name for name in names if isinstance(name, str))
        if len(distinct) > 1:
            raise ValueError(
                f"series with different targets cannot be compared, but these predict {listing(distinct)}; "
                "draw them in separate Axes"
            )


def check_arguments(grids: list[Grid], view: View, drawing: Drawing, *, has_curves: bool, has_y: bool) -> None:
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

    line_kws, scatter_kws = drawing.line_kws or None, drawing.scatter_kws or None
    if not has_categories:
        refuse_unused("a heat map of numbers" if is_two_way else "a curve", top=drawing.top)
    if is_two_way:
        refuse_unused("a heat map", rug=view.rug or None, line_kws=line_kws, scatter_kws=scatter_kws)
    elif has_categories:
        refuse_unused("a picture of categories", rug=view.rug or None)
    elif not has_y:
        refuse_unused("a curve without y's dots", scatter_kws=scatter_kws)
    if not view.shows_average:
        refuse_unused("kind='individual'", line_kws=line_kws, scatter_kws=scatter_kws if has_categories else None)


def check_drawable(comparison: Comparison[PartialDependence], view: View, drawing: Drawing) -> None:
    first, results = comparison.first, comparison.results
    is_two_way = len(first._grids) == 2
    has_y = any(result.method == "pdp" and result._observed is not None for result in results)
    check_arguments(
        first._grids, view, drawing, has_curves=all(len(each._curve_index) for each in results), has_y=has_y
    )
    if view.needs_curves and comparison.has_folds:
        raise ValueError(f"{view.curves_argument} shows rows, but a list is shown as its mean and range; pass a dict")

    is_crowded = len(comparison.entries) > 1 and len(comparison.entries) * len(first._targets) > MAX_GROUPS
    if is_two_way:
        one_target(first._targets, "A heat map")
    elif is_crowded:
        one_target(first._targets, f"A comparison of {len(comparison.entries)} series")
    for grid in (grid for result in comparison.results for grid in result._grids if not grid.is_categorical):
        largest = np.abs(grid.points.to_numpy(float)).max(initial=0)
        if largest > LARGEST_DRAWN:
            raise ValueError(
                f"{grid.name!r} reaches ±{largest:.3g}, which is too large for a matplotlib axis; "
                "pass a grid= of smaller values, or rescale the column"
            )
