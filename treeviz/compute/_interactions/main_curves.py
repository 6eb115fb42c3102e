"""Turns numeric features' main effects at the rows into curves."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from treeviz._data.categories import is_categorical
from treeviz.compute._dependence.grid import Grid
from treeviz.compute._dependence.grid_predictor import GridPredictor
from treeviz.compute._dependence.steps import find_steps, predict_with_steps
from treeviz.compute._dependence.support import Support
from treeviz.compute._interactions.effects_result import MainCurve, Term
from treeviz.compute._interactions.request import Request


def with_curves(
    request: Request, by_target: list[list[Term]], values_of: Mapping[Hashable, pd.Series]
) -> list[list[Term]]:
    support = Support(request.predictor, request.data, request.seed)

    def with_curve(term: Term, position: int) -> Term:
        values = values_of[term.features[0]]
        if len(term.features) == 2 or is_categorical(values) or not np.isfinite(values).any():
            return term
        return replace(term, curve=_curve(request, support, term, position, values))

    return [[with_curve(term, position) for term in terms] for position, terms in enumerate(by_target)]


def _curve(request: Request, support: Support, term: Term, position: int, values: pd.Series) -> MainCurve:
    (name,) = term.features
    predictor, feature = request.predictor, request.predictor.features.names.index(name)
    numbers = values.to_numpy(np.float32 if values.dtype == np.float16 else None)  # an Index cannot hold float16
    is_finite = np.isfinite(numbers)
    points, first_rows = np.unique(numbers[is_finite], return_index=True)
    heights = term.values[is_finite][first_rows]
    unsupported = support.unsupported_share(feature, values, points.astype(float))
    margins = GridPredictor(
        predictor=predictor,
        data=request.data,
        runner=request.runner,
        features=[feature],
        targets=[request.targets[position]],
        is_raw=True,
    )
    if not margins.uses_kernel or len(points) == 1:
        return MainCurve(points.astype(float), heights, unsupported, None)

    grid = Grid(name=name, points=pd.Index(points), has_missing=False)
    steps = find_steps(predictor.require_trees("Steps"), feature, grid, values)
    predictions, steps = predict_with_steps(margins, grid, steps)
    centre = predictions.by_point[0, 0] - heights[0]
    nearest = grid.locate(pd.Series(steps.probes))
    return MainCurve(steps.x, predictions.average[steps.cells, 0] - centre, unsupported[nearest], steps.is_point)
