"""How the prediction moves with one or two features."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import listing
from treeviz._data.times import axis_numbers
from treeviz._docstrings import fill_parameters
from treeviz.compute._common.runner import slices
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._common.weighting import weighted_quantile, weighted_sample
from treeviz.compute._dependence.methods import METHODS
from treeviz.compute._dependence.problem import (
    Estimate,
    Layout,
    Problem,
    TooFewRowsError,
    choose_reference,
    distinct_values,
    locate_rows,
)
from treeviz.results.dependence import NO_POINT, SAMPLE_COLUMNS, PartialDependence, grid_index
from treeviz.results.measure import Measure, Note, Unit
from treeviz.results.result import label_index, with_targets
from treeviz.results.smoothing import loess

_BAND_LEVELS = (0.1, 0.9)
_BAND_NUMBERS = 2**16  # sorted at a time, so that the curves are never copied whole
_SAMPLED_ROWS = 5000
_TAIL = 0.005  # In the tails a trend is a guess from a few rows, which readers take for a finding.
_FLAT_SHARE, _FLAT_VALUES = 0.2, 10  # of the rows, and their distinct values
_PROBED_POINTS = 200
_NOISE = 1e-12  # Sums over leaves can leave this share of the largest prediction where the truth is zero.


@fill_parameters()
def pdp(
    model: Any,
    X: Any,
    feature: Hashable | tuple[Hashable, Hashable],
    *,
    y: Any = None,
    row: int | None = None,
    method: str = "pdp",
    grid: Any = None,
    grid_resolution: int | None = None,
    centered: bool = False,
    reference: Any = None,
    scale: str | None = None,
    n_curves: int = 200,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> PartialDependence:
    """Average the predictions for all rows, with a feature set to each of its values in turn.

    Parameters
    ----------
    feature : column, or tuple of two columns
        A column's name, or its position unless the columns are named by integers. Dates and durations count as
        numbers. With ``"marginal"`` it may name a column of X that the model does not read.
    y : array of shape (rows,) or (rows, outputs), or str, optional
        The true values, or the name of their column. ``"marginal"`` compares the predictions with them.
        With ``"pdp"`` they are only a backdrop for `plot_pdp`: the other features differ along them, so
        a distance from the curve is no error of the model. They are left out where they are not on the
        prediction's scale, as with a margin, a hazard ratio or a ranking score.
    row : int, optional
        Give the own curve of the row at this position in place of the mean. The grid is still that of all of X.
    method : {"pdp", "ale", "marginal", "interaction"}, default "pdp"
        ``"pdp"`` is partial dependence. ``"ale"`` is accumulated local effects, which suit a numeric feature
        that is correlated with others. ``"marginal"`` is actual against expected: no row is changed, and each
        category or bin of equal weight gets its mean prediction and its mean y, both per unit of exposure
        under a log link with offsets. ``"interaction"`` is what a pair adds to its two features' own
        effects, on the scale on which the trees add up and without offsets.
    grid : list, or a pair of lists for two features, optional
        The values to use. The default is every distinct value in X. With ``"marginal"``, each row counts
        towards the nearest.
    grid_resolution : int, optional
        Use this many quantiles, bins, or categories: those that hold most of the effect. The default is 50
        each for two features, 31 for ``"ale"``, 10 bins for ``"marginal"``, 100 where each value needs a
        pass through the model, and 1,000 where a model with a link tells more values than that apart.
    centered : bool, default False
        Subtract the value at the first grid point.
    reference : number or category, or a pair for two features, optional
        Subtract the value here or, with ``scale="ratio"``, divide by it. It need not be a grid point.
        NaN means the missing value.
    scale : {"response", "raw", "ratio"}, optional
        The prediction (a probability, for a classifier), a booster's margin, or the prediction divided by
        its value at `reference`, which defaults to the median or the heaviest category. The default is
        ``"response"``, but under a link ``"interaction"`` gives margins, and refuses ``"response"``.
    n_curves : int, default 200
        How many rows' own curves to keep. ``lower`` and ``upper`` are their 10% and 90% points, weighted if
        the rows are.

    Returns
    -------
    PartialDependence
        Its `to_frame` has one row per grid value, with NaN last for the missing value. A bin is stated at
        the mean of its values.

    Notes
    -----
    - ``lower`` and ``upper`` are the 10% and 90% points of ``.curves``, and ``count`` is the number of rows nearest
      each value. With weights, the curves are distinct rows of positive weight, and the points are weighted
      quantiles.
    - A number that the model reads as missing is the missing point of the default grid: XGBoost's ``missing=``,
      LightGBM's ``zero_as_missing``, ``SimpleImputer(missing_values=...)``. ``grid=`` and ``what_if`` keep the
      number.
    - With ``"marginal"``, a bin is stated at its weighted mean. ``average`` is its mean prediction, ``observed``
      its mean y (NaN without y), and ``weight`` its sample weight, not its exposure. ``lower`` and ``upper`` are
      NaN.
    - The bins of ``"marginal"`` keep equal values together, so there may be fewer than asked for.
    - ALE is centred on 0. A group's ALE uses only the intervals that hold its rows.
    - ``"interaction"`` takes no reference.
    - The reference v need not be a grid point, but for ALE it must lie within the grid. NaN is the missing value,
      and two features take a pair. Each row's own curve is set against its own value at v.
    - ALE multiplies the ratios of its intervals. With ``"marginal"``, the reference is v's bin, and actual and
      expected are both divided by its expected value.
    - A classifier's ratios are of probabilities, not of odds. The value at the reference must be positive.

    References
    ----------
    Friedman (2001). Greedy function approximation: a gradient boosting machine. Annals of Statistics 29(5).

    Goldstein, Kapelner, Bleich and Pitkin (2015). Peeking inside the black box: visualizing statistical learning
    with plots of individual conditional expectation. Journal of Computational and Graphical Statistics 24(1).

    Apley and Zhu (2020). Visualizing the effects of predictor variables in black box supervised learning models.
    Journal of the Royal Statistical Society, Series B 82(4).

    Friedman and Popescu (2008). Predictive learning via rule ensembles. Annals of Applied Statistics 2(3).

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> compute.pdp(model, X, 0).to_frame()["average"].tolist()
    [1.0, 11.0]
    >>> compute.pdp(model, X, 0, reference=1).to_frame()["average"].tolist()
    [-10.0, 0.0]
    """
    arguments = dict(locals())
    check_options(SimpleNamespace(**arguments))
    problem = Problem(load_with_feature(arguments), arguments)
    return solve(problem, choose_layout([problem]))


def load_with_feature(arguments: Mapping[str, Any]) -> Study:
    """Actual against expected only groups the rows, so its feature is loaded as `by` is, which may be any column."""
    feature, X = arguments.get("feature"), arguments.get("X")
    columns = getattr(X, "column_names" if hasattr(X, "num_columns") else "columns", ())  # the first is Arrow's
    is_grouping = arguments.get("method") == "marginal" and isinstance(feature, str) and feature in columns
    return load_study({**arguments, "by": feature if is_grouping else None})


def check_options(options: SimpleNamespace) -> None:
    """Checks the arguments that are neither the model nor per-row data."""
    checks.one_of("method", options.method, list(METHODS))
    if options.scale is not None:
        checks.one_of("scale", options.scale, ("response", "raw", "ratio"))
    checks.at_least("n_curves", options.n_curves, 0)
    checks.random_state(options.random_state)
    if options.feature is None:
        raise TypeError("feature is missing; pass a column of X, or a tuple of two")
    if options.row is not None and options.method != "pdp":
        raise ValueError(f"row= gives one row's curve, but method={options.method!r} needs many; leave one out")
    if options.grid_resolution is not None:
        checks.at_least("grid_resolution", options.grid_resolution, 2)
        if options.grid is not None:
            raise ValueError("grid= and grid_resolution= both set the grid; pass one of them")
    centered = options.centered
    is_flag = isinstance(centered, bool | np.bool_) or (checks.is_integer(centered) and centered in (0, 1))
    if centered is not None and not is_flag:
        raise ValueError(
            f"centered must be True or False, got {centered!r}; to centre on that value pass reference={centered!r}"
        )
    if options.scale == "ratio" and centered and options.reference is None:
        raise ValueError(
            "centered=True subtracts the first value, but scale='ratio' divides; "
            "leave centered out, and choose the value to divide by with reference="
        )
    if options.method == "interaction" and (centered or options.reference is not None or options.scale == "ratio"):
        raise ValueError(
            "method='interaction' is centred on the rows already; leave out centered=, reference= and scale='ratio'"
        )


def choose_layout(problems: Sequence[Problem], for_groups: bool = False) -> Layout:
    """One grid and one reference for several models on the same rows or, with `for_groups`, for parts of the rows."""
    first = problems[0]
    for problem in problems:
        if problem.names != first.names:
            raise ValueError(
                f"feature={first.options.feature!r} is {listing(first.names)} in one model but "
                f"{listing(problem.names)} in another; pass the column's name"
            )
    propose, _ = METHODS[first.options.method]
    proposals = [(propose(problem), problem) for problem in problems]
    # These grids suit every model: categories if any model reads them so, and then the fewest points.
    ranks = [(-sum(grid.is_categorical for grid in grids), math.prod(map(len, grids))) for grids, _ in proposals]
    grids, chooser = proposals[ranks.index(min(ranks))]
    return Layout(
        grids=grids,
        reference=choose_reference(chooser, grids),
        seed=checks.seed(first.options.random_state),
        pooled=first.values[0] if for_groups else None,
    )


def solve(problem: Problem, layout: Layout) -> PartialDependence:
    """The result on a layout, which the series of one picture share."""
    if not problem.data.row_weights.any():
        raise TooFewRowsError("every row has a weight of zero")
    _, method = METHODS[problem.options.method]
    estimate = method(problem, layout)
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
        return columns | {"cell": cells.astype(np.int32)} if len(curves) else columns

    tables = {}
    kinds = ["ordered" if grid.is_ordered else "categorical" if grid.is_categorical else "numeric" for grid in grids]
    described = {"kind": kinds, "n_left_out": [grid.n_left_out for grid in grids]}
    tables["features"] = features = pd.DataFrame(described, label_index(problem.names, "feature"))
    if layout.reference is not None:
        features["reference"] = pd.Series([value[0] for value in layout.reference], features.index, object)
    if options.method in ("pdp", "ale") and len(grids) == 1 and not grids[0].is_categorical:
        for name, value in _flat_ends(problem, problem.values[0] if layout.pooled is None else layout.pooled).items():
            features[name] = pd.Series([value], features.index, object)
    if options.row is not None:
        own = {name: each.array[[options.row]] for name, each in zip(SAMPLE_COLUMNS, problem.values, strict=False)}
        predicted = relative(problem.grid_predictor.predict(problem.grid_predictor.data))
        tables["row"] = table(problem.grid_predictor.data.index, {"predicted": predicted}).assign(
            **{name: value.repeat(len(targets)) for name, value in own.items()}
        )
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
        x, trend = _trend(axis_numbers(problem.values[0]), problem.truth, weights)
        if targets[0].class_position is None:
            tables["sample_observed"] = table(tables["sample"].index, {"observed": relative(problem.truth[sampled])})
        else:  # A class gets no dots: they would all lie at 0 or 1, and the view might show only one of the two.
            trend = trend.clip(0, 1)
        x = x if grids[0].time is None else grids[0].time.from_days(x)
        tables["trend"] = table(pd.Index(x, name=grids[0].name), {"observed": relative(trend)})

    # The largest table comes last, when the other work has given its memory back.
    columns = at_cells(estimate.predictions.cell_of) | _grid_columns(problem, estimate)
    columns |= {name: relative(values) for name, values in estimate.observed.items()}
    tables = {"average": table(grid_index(grids, as_levels=len(targets) > 1), columns), **tables}

    notes = [*problem.study.notes, *estimate.notes]
    if has_backdrop:
        if problem.study.gap is None:  # a gap between the means is an error of the model
            notes.append(Note("dependence.note_not_a_fit"))
    elif options.method != "ale" and len(grids) == 1 and problem.data.y is not None and not estimate.observed:
        notes.append(Note("dependence.note_other_scale"))
    scale = "raw" if problem.is_raw else "ratio" if options.scale == "ratio" else "response"
    quantity = options.method if estimate.exposure is None else "marginal_per_exposure"
    quantity = quantity if options.row is None else "row"
    unit = problem.predictor.prepared.margin_unit if problem.is_raw else Unit.RESPONSE
    settings = settings_of(vars(options), scale=options.scale or scale, centered=bool(options.centered))
    del estimate, columns
    return PartialDependence(tables, Measure(quantity, targets, scale, unit), notes, settings)


def _flat_ends(problem: Problem, values: pd.Series) -> dict[str, Any]:
    """The last value before the trees' first split and the first past their last, where many rows lie beyond them."""
    ends: dict[str, Any] = {}
    numbers = axis_numbers(values)
    # A few quantiles tell whether all values are worth a look.
    for max_points in (_PROBED_POINTS, None) if problem.grid_predictor.uses_kernel else ():
        points = distinct_values(values, max_points)
        if len(points) < _FLAT_VALUES:
            break
        changes = np.flatnonzero(np.diff(problem.grid_predictor.cells_of(points)))
        if len(changes) < 2:  # with one split the whole curve would be shaded, and the step says it all
            break
        places, ends = axis_numbers(points), {}
        for name, beyond in (("flat_until", slice(changes[0], None, -1)), ("flat_from", slice(changes[-1] + 1, None))):
            stretch = places[beyond]
            n_rows = np.count_nonzero((numbers >= stretch.min()) & (numbers <= stretch.max()))
            slack = 0 if max_points is None else 2 / max_points
            if len(stretch) >= _FLAT_VALUES and n_rows / np.isfinite(numbers).sum() > _FLAT_SHARE - slack:
                ends[name] = points[beyond][0]
        if not ends:
            break
    return ends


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
    columns: dict[str, np.ndarray] = {
        "count": np.bincount(places[has_point], minlength=n_points).astype(np.int32),
        "weight": np.bincount(places[has_point], problem.data.row_weights[has_point], n_points),
    }
    if estimate.unsupported is not None:
        columns["implausible"] = np.r_[estimate.unsupported, np.full(int(grid.has_missing), np.nan)].astype(np.float32)
    if grid.bin_ends is not None:  # The last bin is open.
        columns["bin_end"] = pd.Series(grid.bin_ends).reindex(range(n_points)).to_numpy()
    return columns


def _trend(x: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A LOESS line through y, without its tails."""
    usable = np.isfinite(x) & (weights > 0)
    if not usable.any():
        return x[:0], truth[:0]
    trend_x, trend = loess(x, truth, weights)
    low, high = (weighted_quantile(x[usable], weights[usable], level) for level in (_TAIL, 1 - _TAIL))
    is_supported = (trend_x >= low) & (trend_x <= high)
    return trend_x[is_supported], trend[is_supported]
