"""Restates main effects in the prediction's own units, since log-odds mean nothing to a report's reader."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from treeviz._data.times import axis_numbers
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import feature_values
from treeviz.compute._common.study import Study
from treeviz.compute._dependence.pdp import pdp
from treeviz.results.dependence import MAX_UNSUPPORTED, NO_POINT, PartialDependence
from treeviz.results.interactions import Effects
from treeviz.results.measure import Measure
from treeviz.results.result import label_index


def in_responses(margin: Effects, names: Sequence[Hashable], study: Study, target: ModelTarget, seed: int) -> Effects:
    """Each feature's centred partial dependence on the study's rows, and how much of the prediction they explain.

    `margin` is returned as it is if a feature has more categories than a curve can hold.
    """
    shares = study.data.row_weights / study.data.row_weights.sum()
    residual = study.predictions[:, target.column] - shares @ study.predictions[:, target.column]
    variance = shares @ residual**2
    data, by_row, scores, lines = [], [], [], []
    for name in names:
        values = feature_values(study.predictor, study.data.table, study.feature_names.index(name))
        curve = pdp(study, None, name, scale="response", n_curves=0, target=target.key, random_state=seed)
        places = curve.grids[0].locate(values)
        if (places == NO_POINT).any() or not variance:
            return margin
        levels = curve.tables["average"]["average"].to_numpy()[places]
        mean = shares @ levels
        residual = residual - (levels - mean)
        data.append(values.array)
        by_row.append(levels - mean)
        scores.append((np.sqrt(shares @ by_row[-1] ** 2), 1 - shares @ residual**2 / variance))
        if not curve.grids[0].is_categorical and len(curve.grids[0].points):
            lines.append(_line(curve, mean))

    terms, rows = label_index([(name,) for name in names], "term"), study.data.index
    tables = {
        "terms": pd.DataFrame(scores, terms, ["strength", "fidelity"]),
        "lines": pd.concat([margin.tables["lines"].iloc[:0], *lines]),
        "by_row": pd.DataFrame(np.column_stack(by_row), rows, terms),
        "data": pd.DataFrame(dict(enumerate(data)), rows).set_axis(label_index(names), axis=1),
        "weights": pd.DataFrame({"weight": shares}, rows),
    }
    return Effects(tables, Measure("effect", [target]), margin.notes, {})


def _line(curve: PartialDependence, mean: float) -> pd.DataFrame:
    """One feature's part of the table "lines"."""
    (grid,), average = curve.grids, curve.tables["average"]
    table = curve.tables.get("steps", average.iloc[: len(grid.points)])
    values = axis_numbers(table.index)
    implausible = average.get("implausible", pd.Series(0, average.index)).to_numpy()[grid.locate(pd.Series(values))]
    columns = {
        "value": values,
        "effect": table["average"].to_numpy() - mean,
        "is_step": "steps" in curve.tables,
        "is_point": table["is_point"].to_numpy() if "is_point" in table else True,
        "is_supported": ~(implausible > MAX_UNSUPPORTED),
    }
    return pd.DataFrame(columns, label_index([grid.name], "feature").repeat(len(table)))
