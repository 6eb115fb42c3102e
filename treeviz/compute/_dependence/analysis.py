"""Runs a dependence analysis on loaded models: the table of methods, the shared layout, and the result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._data.dataset import Dataset
from treeviz._models.predictor import Predictor
from treeviz.compute._common.result import seed_setting
from treeviz.compute._common.runner import Runner
from treeviz.compute._dependence import ale, interaction, marginal, partial
from treeviz.compute._dependence.grid import NO_POINT, Grid, locate_rows
from treeviz.compute._dependence.observed import rows_to_show
from treeviz.compute._dependence.options import DependenceOptions
from treeviz.compute._dependence.reference import choose_reference, relative_to_reference
from treeviz.compute._dependence.request import Estimate, Layout, Request, TooFewRowsError
from treeviz.compute._dependence.result import PartialDependence, RowSample
from treeviz.results.measure import Unit


@dataclass(frozen=True, kw_only=True)
class Method:
    """How a method chooses its grids, and how it computes on them."""

    grids: Callable[[Request], list[Grid]]
    estimate: Callable[[Request, Layout], Estimate]


METHODS = {
    "pdp": Method(grids=partial.partial_grids, estimate=partial.partial_dependence),
    "ale": Method(grids=ale.ale_grids, estimate=ale.accumulated_effects),
    "marginal": Method(grids=marginal.marginal_grids, estimate=marginal.marginal_means),
    "interaction": Method(grids=interaction.interaction_grids, estimate=interaction.pure_interaction),
}


def dependence_of(
    predictor: Predictor, data: Dataset, options: DependenceOptions, runner: Runner, layout: Layout | None = None
) -> PartialDependence:
    """`pdp` for a loaded model. Series that are to be compared take one `shared_layout`."""
    if not data.row_weights.any():
        raise TooFewRowsError("every row has a weight of zero")
    request = Request(predictor=predictor, data=data, options=options, runner=runner)
    if layout is None:
        layout = _choose_layout([request])
    estimate = _method(options).estimate(request, layout)
    estimate = relative_to_reference(estimate, is_ratio=options.scale == "ratio")
    return _make_result(request, layout, estimate)


def shared_layout(
    loaded: Sequence[tuple[Predictor, Dataset]], options: DependenceOptions, runner: Runner, *, for_groups: bool = False
) -> Layout:
    """One grid and one reference for several models on the same rows or, with `for_groups`, for parts of the rows."""
    requests = [Request(predictor=predictor, data=data, options=options, runner=runner) for predictor, data in loaded]
    return replace(_choose_layout(requests), pooled=requests[0].values[0] if for_groups else None)


def _method(options: DependenceOptions) -> Method:
    checks.one_of("method", options.method, list(METHODS))
    return METHODS[options.method]


def _choose_layout(requests: Sequence[Request]) -> Layout:
    options = requests[0].options
    for request in requests:
        if request.names != requests[0].names:
            raise ValueError(
                f"feature={options.feature!r} is {listing(requests[0].names)} in one model but "
                f"{listing(request.names)} in another; pass the column's name"
            )
    proposals = [(_method(options).grids(request), request) for request in requests]
    grids, chooser = min(proposals, key=lambda proposal: _preference(proposal[0]))
    seed = checks.seed(options.random_state)
    return Layout(grids=grids, reference=choose_reference(chooser, grids), seed=seed)


def _preference(grids: list[Grid]) -> tuple[int, int]:
    """Lowest for the grids that suit every model: categories if any model reads them so, then the fewest points."""
    return -sum(grid.is_categorical for grid in grids), math.prod(len(grid) for grid in grids)


def _make_result(request: Request, layout: Layout, estimate: Estimate) -> PartialDependence:
    data, options, grid_predictor = request.data, request.options, request.grid_predictor
    weights = data.row_weights
    n_points = math.prod(len(grid) for grid in estimate.grids)
    places = locate_rows(estimate.grids, request.values)
    has_point = places != NO_POINT

    shown_weights = weights if estimate.exposure is None else weights * estimate.exposure
    sampled, sample_weights = rows_to_show(shown_weights, layout.seed)
    sample = RowSample(
        values=[values.iloc[sampled].copy() for values in request.values],
        weights=sample_weights / sample_weights.sum() * shown_weights.sum(),
        n_rows=int(np.count_nonzero(weights)),
    )
    scale = "raw" if grid_predictor.is_raw else "response"
    is_on_y_scale = any(target.is_on_y_scale for target in grid_predictor.targets)
    return PartialDependence(
        method=options.method,
        scale="ratio" if options.scale == "ratio" else scale,
        _grids=estimate.grids,
        _predictions=estimate.predictions,
        _steps=estimate.steps,
        _unsupported=estimate.unsupported,
        _counts=np.bincount(places[has_point], minlength=n_points),
        _weights=np.bincount(places[has_point], weights[has_point], n_points),
        _curve_index=data.index[estimate.curve_rows],
        _curve_weights=estimate.curve_weights,
        _targets=grid_predictor.targets,
        _unit=request.predictor.prepared.margin_unit if grid_predictor.is_raw else Unit.RESPONSE,
        _sample=sample,
        _n_rows=len(data),
        _reference=None if layout.reference is None else tuple(value[0] for value in layout.reference),
        _observed=estimate.observed,
        _is_weighted=bool(np.ptp(weights) > 0),
        _is_per_exposure=estimate.exposure is not None,
        _is_y_off_scale=data.y is not None and (grid_predictor.is_raw or not is_on_y_scale),
        _n_centring_rows=estimate.n_centring_rows,
        _settings=_plain_settings(options, grid_predictor.is_raw),
    )


def _plain_settings(options: DependenceOptions, is_raw: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "method": options.method,
        "grid_resolution": options.grid_resolution,
        "centered": bool(options.centered),
        "scale": "raw" if is_raw else str(options.scale),
        "n_curves": options.n_curves,
    }
    return settings | seed_setting(options.random_state)
