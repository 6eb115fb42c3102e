"""SHAP values from the model's own library, for CatBoost models whose trees cannot be read."""

from collections.abc import Iterator

import numpy as np

from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._contributions.request import Explanation, Request

_MAX_ROWS = 1000  # Python hears Ctrl-C only between calls


def explain_by_library(request: Request) -> Explanation:
    """The adapter refuses values that do not add up to the model's own margins."""
    first_row = _own_shap(request, slice(1))
    return Explanation(reference_margins=first_row[:, -1], chunks=_chunks(request))


def _chunks(request: Request) -> Iterator[tuple[slice, np.ndarray]]:
    size = min(_MAX_ROWS, rows_per_chunk(request.predictor.row_size * request.predictor.outputs.n_margins))
    with request.runner.tracking(len(request.data)) as advance:
        for rows in slices(len(request.data), size):
            by_column = _own_shap(request, rows)[:, :-1, request.margins]
            by_feature = np.zeros((len(by_column), request.n_features, len(request.margins)))
            np.add.at(by_feature.swapaxes(0, 1), request.credited, by_column.swapaxes(0, 1))
            yield rows, request.by_target(by_feature)
            advance(len(by_column))


def _own_shap(request: Request, rows: slice) -> np.ndarray:
    """(rows, input columns and then the base, margins)"""
    inputs = request.predictor.inputs(request.data.table.take(rows))
    return request.predictor.adapter.own_shap(inputs, request.runner.n_threads)
