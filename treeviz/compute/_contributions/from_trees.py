"""The methods that need only the trees: path contributions and path-dependent SHAP."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from treeviz._kernels import shapley, walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.simd import LANES
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import Task
from treeviz.compute._contributions.job import Explanation, Job

_SPEEDUP_BY_TABLES = 2

Kernel = Callable[[Ensemble, np.ndarray, np.ndarray, int], np.ndarray]


def explain_by_path(job: Job) -> Explanation:
    """Credits each split's feature with the change in value along the row's path."""
    instead = ""
    if job.predictor.adapter.own_measure is not None:
        instead = "Pass method='shap', which CatBoost computes itself."
    predictor = job.predictor.require_trees("Path contributions" if instead else "Contributions", instead)
    return _explain(job, predictor, walk.path_contributions, row_cost=predictor.ensemble.row_cost, multiple=1)


def explain_by_tree_shap(job: Job) -> Explanation:
    """Shapley values where an unknown feature's splits share a row out as they did the training rows."""
    predictor = job.predictor.require_trees("Contributions")
    ensemble = predictor.ensemble.with_outputs(job.margins)
    row_cost = max(int(ensemble.sizes.sum()), 1) * ensemble.values.shape[1]
    # Chosen for all rows at once: the two ways round differently, and the chunks depend on n_jobs.
    by_tables = shapley.tables_are_faster(ensemble, len(job.data))
    if by_tables:
        row_cost = math.ceil(row_cost / _SPEEDUP_BY_TABLES)
    return _explain(
        job, predictor, partial(shapley.shap_values, by_tables=by_tables), row_cost=row_cost, multiple=LANES
    )


def _explain(job: Job, predictor: TreePredictor, kernel: Kernel, *, row_cost: int, multiple: int) -> Explanation:
    ensemble = predictor.ensemble.with_outputs(job.margins)
    features = job.credited[ensemble.columns]

    def make_task(rows: slice) -> Task:
        return partial(kernel, ensemble, predictor.matrix(job.data.table.take(rows)), features, job.n_features)

    chunks = job.runner.map_rows(
        len(job.data),
        make_task,
        row_cost=row_cost,
        row_numbers=predictor.row_size + job.n_features * ensemble.n_outputs,
        multiple=multiple,
    )
    return Explanation(
        reference_margins=predictor.ensemble.expected()[None],
        chunks=((rows, job.by_target(values)) for rows, values in chunks),
    )
