"""Turns a method's numbers into the tables of a `PartialDependence`, relative to the reference if there is one."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from treeviz.compute._common.runner import slices
from treeviz.compute._common.study import settings_of
from treeviz.compute._common.weighting import weighted_quantile, weighted_sample
from treeviz.compute._dependence.problem import Estimate, Layout, Problem, locate_rows
from treeviz.results.dependence import NO_POINT, SAMPLE_COLUMNS, Grid, PartialDependence, grid_index
from treeviz.results.measure import Measure, Note, Unit
from treeviz.results.result import label_index, with_targets
from treeviz.results.smoothing import loess

_BAND_LEVELS = (0.1, 0.9)
_BAND_NUMBERS = 2**16  # sorted at a time, so that the curves are never copied whole
_SAMPLED_ROWS = 5000
_TAIL = 0.005  # In the tails a trend is a guess from a few rows, which readers take for a finding.
_NOISE = 1e-12  # Sums over leaves can leave this share of the largest prediction where the truth is zero.


def make_result(problem: Problem, layout: Layout, estimate: Estimate) -> PartialDependence:
    options, targets, grids, weights = problem.options, problem.targets, estimate.grids, problem.data.row_weights
    curves, relative = _relative_to_reference(estimate, is_ratio=options.scale == "ratio")
    lower, upper = _band(curves, estimate.curve_weights)
    by_cell = {"average": relative(estimate.predictions.average), "lower": lower, "upper": upper}

    def table(index: pd.Index, columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """Each column is (lines, targets), or (lines,) if it is the same for all targets."""
        n_targets = len(targets)
        flat = {name: each.T.ravel() if each.ndim == 2 else np.tile(each, n_targets) for name, each in columns.items()}
        return pd.DataFrame(flat, with_targets(index, targets), copy=False)

    def at_cells(cells: np.ndarray) -> dict[str, np.ndarray]:
        columns = {name: values.T.take(cells, axis=1).T for name, values in by_cell.items()}
        return columns | {"cell": cells} if len(curves) else columns

    columns = at_cells(estimate.predictions.cell_of) | _grid_columns(problem, estimate)
    columns |= {name: relative(values) for name, values in estimate.observed.items()}
    tables = {"average": table(grid_index(grids, as_levels=len(targets) > 1), columns)}
    tables["features"] = _features_table(grids, layout.reference)
    if (steps := estimate.steps) is not None:
        tables["steps"] = table(pd.Index(steps.x, name="start"), at_cells(steps.cells) | {"is_point": steps.is_point})
    if len(curves):
        index = with_targets(problem.data.index[estimate.curve_rows], targets)
        tables["curves"] = pd.DataFrame(curves.transpose(2, 0, 1).reshape(len(index), -1), index, copy=False)

    shown_weights = weights if estimate.exposure is None else weights * estimate.exposure
    sampled, sample_weights = weighted_sample(shown_weights, _SAMPLED_ROWS, layout.seed)
    sample = {name: values.array[sampled] for name, values in zip(SAMPLE_COLUMNS, problem.values, strict=False)}
    tables["sample"] = pd.DataFrame(sample | {"weight": sample_weights / sample_weights.sum() * shown_weights.sum()})
    totals = {"n_rows": len(weights), "n_nonzero": np.count_nonzero(weights), "is_weighted": np.ptp(weights) > 0}
    tables["totals"] = pd.DataFrame(totals, index=[0])

    has_backdrop = options.method == "pdp" and bool(estimate.observed)
    if has_backdrop and not grids[0].is_categorical and problem.truth is not None:
        x, trend = _trend(problem.values[0].to_numpy(float), problem.truth, weights)
        if targets[0].class_position is None:
            tables["sample_observed"] = table(tables["sample"].index, {"observed": relative(problem.truth[sampled])})
        else:  # A class gets no dots: they would all lie at 0 or 1, and the view might show only one of the two.
            trend = trend.clip(0, 1)
        tables["trend"] = table(pd.Index(x, name=grids[0].name), {"observed": relative(trend)})

    notes = [*problem.study.notes, *estimate.notes]
    if has_backdrop:
        notes.append(Note("dependence.note_not_a_fit"))
    elif options.method != "ale" and len(grids) == 1 and problem.data.y is not None and not estimate.observed:
        notes.append(Note("dependence.note_other_scale"))
    scale = "raw" if problem.is_raw else "ratio" if options.scale == "ratio" else "response"
    quantity = options.method if estimate.exposure is None else "marginal_per_exposure"
    unit = problem.predictor.prepared.margin_unit if problem.is_raw else Unit.RESPONSE
    settings = settings_of(vars(options), scale=options.scale or scale, centered=bool(options.centered))
    return PartialDependence(tables, Measure(quantity, targets, scale, unit), notes, settings)


def _relative_to_reference(estimate: Estimate, is_ratio: bool) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """The curves, each against its own value at the reference, and what sets other numbers against the mean there."""
    predictions, base = estimate.predictions, estimate.at_reference
    if base is None:
        return predictions.curves, lambda values: values
    level = base.average[0]
    if not is_ratio:
        return predictions.curves - base.curves, lambda values: values - level
    noise = _NOISE * np.nanmax(np.abs(predictions.average), axis=0)
    if (level <= noise).any():
        raise ValueError(
            f"scale='ratio' divides by the prediction at the reference, which must be positive but is "
            f"{level.min():.3g}; pass another reference=, or scale='response'"
        )
    return predictions.curves / np.where(base.curves > noise, base.curves, np.nan), lambda values: values / level


def _band(curves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The 10% and 90% points of the curves: (2, cells, targets)."""
    band = np.full((len(_BAND_LEVELS), *curves.shape[1:]), np.nan)
    for target in range(curves.shape[2]):
        # A row whose own prediction at the reference is zero has no ratios.
        rows = np.flatnonzero(~np.isnan(curves[:, 0, target]))
        for cells in slices(curves.shape[1], max(1, _BAND_NUMBERS // len(rows))) if len(rows) else ():
            part = curves[rows, cells, target]
            if np.ptp(weights[rows]) > 0:
                band[:, cells, target] = [weighted_quantile(part, weights[rows], level) for level in _BAND_LEVELS]
            else:  # This is `np.quantile`, whose partitioning takes several times as long as sorting.
                part.sort(axis=0)
                ranks = np.multiply(_BAND_LEVELS, len(rows) - 1)
                below, above = part[np.floor(ranks).astype(int)], part[np.ceil(ranks).astype(int)]
                band[:, cells, target] = below + (above - below) * (ranks % 1)[:, None]
    return band


def _grid_columns(problem: Problem, estimate: Estimate) -> dict[str, np.ndarray]:
    """The columns of the main table that say where the rows lie."""
    n_points, grid = len(estimate.predictions.cell_of), estimate.grids[0]
    places = locate_rows(estimate.grids, problem.values)
    has_point = places != NO_POINT
    columns = {
        "count": np.bincount(places[has_point], minlength=n_points),
        "weight": np.bincount(places[has_point], problem.data.row_weights[has_point], n_points),
    }
    if estimate.unsupported is not None:
        columns["implausible"] = np.r_[estimate.unsupported, np.full(int(grid.has_missing), np.nan)]
    if grid.bin_ends is not None:  # The last bin is open.
        columns["bin_end"] = pd.Series(grid.bin_ends).reindex(range(n_points)).to_numpy()
    return columns


def _features_table(grids: list[Grid], reference: list[pd.Index] | None) -> pd.DataFrame:
    kinds = ["ordered" if grid.is_ordered else "categorical" if grid.is_categorical else "numeric" for grid in grids]
    columns = {"kind": kinds, "n_left_out": [grid.n_left_out for grid in grids]}
    table = pd.DataFrame(columns, label_index([grid.name for grid in grids], "feature"))
    if reference is not None:
        table["reference"] = pd.Series([value[0] for value in reference], table.index, object)
    return table


def _trend(x: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A LOESS line through y, without its tails."""
    usable = np.isfinite(x) & (weights > 0)
    if not usable.any():
        return x[:0], truth[:0]
    trend_x, trend = loess(x, truth, weights)
    low, high = (weighted_quantile(x[usable], weights[usable], level) for level in (_TAIL, 1 - _TAIL))
    is_supported = (trend_x >= low) & (trend_x <= high)
    return trend_x[is_supported], trend[is_supported]
