"""SHAP values from the model's own library, for CatBoost models whose trees cannot be read."""

from collections.abc import Iterator

import numpy as np

from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._contributions.job import Explanation, Job

_MOST_ROWS = 1000  # Python hears Ctrl-C only between calls


def explain_by_library(job: Job) -> Explanation:
    """The adapter refuses values that do not add up to the model's own margins."""
    first_row = _own_shap(job, slice(1))
    return Explanation(reference_margins=first_row[:, -1], chunks=_chunks(job))


def _chunks(job: Job) -> Iterator[tuple[slice, np.ndarray]]:
    size = min(_MOST_ROWS, rows_per_chunk(job.predictor.row_size * job.predictor.outputs.n_margins))
    with job.runner.tracking(len(job.data)) as advance:
        for rows in slices(len(job.data), size):
            by_column = _own_shap(job, rows)[:, :-1, job.margins]
            by_feature = np.zeros((len(by_column), job.n_features, len(job.margins)))
            np.add.at(by_feature.swapaxes(0, 1), job.credited, by_column.swapaxes(0, 1))
            yield rows, job.by_target(by_feature)
            advance(len(by_column))


def _own_shap(job: Job, rows: slice) -> np.ndarray:
    """(rows, input columns and then the base, margins)"""
    inputs = job.predictor.inputs(job.data.table.take(rows))
    return job.predictor.adapter.own_shap(inputs, job.runner.n_threads)
