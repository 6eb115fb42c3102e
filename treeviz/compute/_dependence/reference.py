"""States a result relative to its value at one point: as differences, or as ratios."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical
from treeviz.compute._common.weighting import weighted_quantile
from treeviz.compute._dependence.grid import Grid
from treeviz.compute._dependence.request import Estimate, Request
from treeviz.compute._dependence.values import is_list, read_values, time_dtype

_NOISE = 1e-12  # of the largest prediction; sums over leaves can leave this much of a true zero


def choose_reference(request: Request, grids: list[Grid]) -> list[pd.Index] | None:
    """Each feature's reference value, as an index of one."""
    options = request.options
    if options.reference is not None:
        return _given_reference(request)
    if options.scale == "ratio":
        return [_typical_value(request, position) for position in range(len(grids))]
    if options.centered:
        return [grid.index[:1] for grid in grids]
    return None


def _given_reference(request: Request) -> list[pd.Index]:
    given = request.options.reference
    if len(request.features) == 1:
        if is_list(given):
            raise ValueError(f"reference must be one value of {request.names[0]!r}, got {given!r}")
        given = [given]
    elif not isinstance(given, tuple | list) or len(given) != 2 or any(is_list(value) for value in given):
        raise ValueError(f"for two features, reference must be a pair of values, one for each; got {given!r}")
    return [
        read_values(request.predictor, request.data.table, feature, [value], "reference")
        for feature, value in zip(request.features, given, strict=True)
    ]


def _typical_value(request: Request, position: int) -> pd.Index:
    """The weighted median, or the heaviest category. It is missing only if every value is."""
    values, weights = request.values[position], request.data.row_weights
    if is_categorical(values):
        numbers = values.cat.codes.to_numpy()
        usable = (numbers >= 0) & (weights > 0)
    else:
        numbers = values.to_numpy()
        usable = np.isfinite(numbers) & (weights > 0)
    if not usable.any():
        return pd.Index([np.nan])
    median = weighted_quantile(numbers[usable], weights[usable], 0.5).item()
    if not is_categorical(values):
        return pd.Index([median])
    is_time = time_dtype(request.predictor, request.data.table, request.features[position]) is not None
    code = median if is_time else np.bincount(numbers[usable], weights[usable]).argmax()
    return values.cat.categories[[code]].astype(object)


def relative_to_reference(estimate: Estimate, is_ratio: bool) -> Estimate:
    """Each row's curve is set against its own value, and y against the mean prediction."""
    predictions, base = estimate.predictions, estimate.at_reference
    if base is None:
        return estimate
    level = base.average[0]
    if is_ratio:
        noise = _NOISE * np.nanmax(np.abs(predictions.average), axis=0)
        if (level <= noise).any():
            raise ValueError(
                f"scale='ratio' divides by the prediction at the reference, which must be positive but is "
                f"{level.min():.3g}; pass another reference=, or scale='response'"
            )
        curves = predictions.curves / np.where(base.curves > noise, base.curves, np.nan)
    else:
        curves = predictions.curves - base.curves

    def against_level(values: np.ndarray) -> np.ndarray:
        return np.asarray(values / level if is_ratio else values - level)

    return replace(
        estimate,
        predictions=replace(predictions, average=against_level(predictions.average), curves=curves),
        observed=None if estimate.observed is None else estimate.observed.map(against_level),
    )
