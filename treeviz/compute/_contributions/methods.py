"""The methods: path contributions, path-dependent TreeSHAP, and SHAP values from the model's own library."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from treeviz import _checks as checks
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.shap import shapley
from treeviz._kernels.simd import LANES
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import FIXED_PARTS, Task, rows_per_chunk, slices
from treeviz.compute._contributions.against_background import explain_against_background
from treeviz.compute._contributions.request import Explanation, Request

_SPEEDUP_BY_TABLES = 2
# Up to these sizes, and from that many nodes on, the workers share out the trees and not the rows.
_FEW_ROWS, _FEW_VALUES, _MANY_NODES = 4 * LANES, 2**20, 50_000
_MAX_STEPS = 1e8  # rows × nodes in a task: about a quarter of a second, as Ctrl-C is heard only between tasks

Kernel = Callable[[Ensemble, np.ndarray, np.ndarray, int], np.ndarray]
_MAX_LIBRARY_ROWS = 1000  # Python hears Ctrl-C only between calls


def explain_by_path(request: Request) -> Explanation:
    """Credits each split's feature with the change in value along the row's path."""
    instead = ""
    if request.predictor.adapter.has_own_shap:
        instead = "Pass method='shap', which its library computes itself."
    predictor = request.predictor.require_trees("Path contributions" if instead else "Contributions", instead)
    return _explain(request, predictor, walk.path_contributions, row_cost=predictor.ensemble.row_cost, multiple=1)


def explain_by_tree_shap(request: Request) -> Explanation:
    """Path-dependent TreeSHAP: at an unknown feature's splits, a row is shared out as the training rows were."""
    predictor = request.predictor.require_trees("Contributions")
    ensemble = predictor.ensemble.with_outputs(request.margins)
    row_cost = max(int(ensemble.sizes.sum()), 1) * ensemble.values.shape[1]
    # Chosen for all rows at once: the two ways round differently, and the chunks depend on n_jobs.
    by_tables = shapley.tables_are_faster(ensemble, len(request.data))
    if by_tables:
        row_cost = math.ceil(row_cost / _SPEEDUP_BY_TABLES)
    n_rows = min(len(request.data), _FEW_ROWS)
    has_few_rows = len(request.data) <= _FEW_ROWS and row_cost >= _MANY_NODES
    has_slow_blocks = LANES * row_cost > _MAX_STEPS and ensemble.n_trees >= FIXED_PARTS and not by_tables
    if (has_few_rows or has_slow_blocks) and n_rows * request.n_features * ensemble.n_outputs <= _FEW_VALUES:
        n_parts = max(FIXED_PARTS, math.ceil(n_rows * row_cost / _MAX_STEPS))
        return _explain_in_parts(request, predictor, ensemble, n_parts)
    return _explain(
        request, predictor, partial(shapley.shap_values, by_tables=by_tables), row_cost=row_cost, multiple=LANES
    )


def _explain_in_parts(request: Request, predictor: TreePredictor, ensemble: Ensemble, n_parts: int) -> Explanation:
    """Shares out the trees. A single row would keep one worker busy, and all of a deep forest makes too long a task."""

    def chunks() -> Iterator[tuple[slice, np.ndarray]]:
        matrix_of, features = predictor.matrix_by_rows(request.data.table), request.credited[ensemble.columns]
        parts = [ensemble.with_trees(slice(first, None, n_parts)) for first in range(n_parts)]
        with request.runner.tracking(len(request.data)) as advance:
            for rows in slices(len(request.data), _FEW_ROWS):
                matrix = matrix_of(rows)
                tasks = [partial(shapley.shap_values, part, matrix, features, request.n_features) for part in parts]
                yield rows, request.by_target(np.sum(request.runner.run(tasks), axis=0))
                advance(len(matrix))

    return Explanation(reference_margins=predictor.ensemble.expected()[None], chunks=chunks())


def _explain(
    request: Request, predictor: TreePredictor, kernel: Kernel, *, row_cost: int, multiple: int
) -> Explanation:
    ensemble = predictor.ensemble.with_outputs(request.margins)
    features = request.credited[ensemble.columns]
    matrix_of = predictor.matrix_by_rows(request.data.table)

    def make_task(rows: slice) -> Task:
        return partial(kernel, ensemble, matrix_of(rows), features, request.n_features)

    chunks = request.runner.map_rows(
        len(request.data),
        make_task,
        row_cost=row_cost,
        row_numbers=predictor.row_size + request.n_features * ensemble.n_outputs,
        multiple=multiple,
    )
    return Explanation(
        reference_margins=predictor.ensemble.expected()[None],
        chunks=((rows, request.by_target(values)) for rows, values in chunks),
    )


def explain_by_library(request: Request) -> Explanation:
    """For CatBoost models whose trees cannot be read. The adapter refuses values that do not add up."""
    first_row = _own_shap(request, slice(1))
    return Explanation(reference_margins=first_row[:, -1], chunks=_library_chunks(request))


def _library_chunks(request: Request) -> Iterator[tuple[slice, np.ndarray]]:
    size = min(_MAX_LIBRARY_ROWS, rows_per_chunk(request.predictor.row_size * request.predictor.outputs.n_margins))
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


def explain_by_shap(request: Request) -> Explanation:
    if request.background is not None:
        return explain_against_background(request)
    require_shap(request.predictor)
    if isinstance(request.predictor, TreePredictor):
        return explain_by_tree_shap(request)
    return explain_by_library(request)


def require_shap(predictor: Predictor) -> None:
    """Refuse a model whose trees cannot be read, unless its library gives SHAP values itself."""
    if not predictor.adapter.has_own_shap:
        predictor.require_trees("Contributions")


# Each refuses at once a model that it cannot explain.
METHODS: dict[str, Callable[[Request], Explanation]] = {"path": explain_by_path, "shap": explain_by_shap}


def choose_method(method: str | None, has_background: bool) -> str:
    if method is None:
        return "shap"
    checks.one_of("method", method, tuple(METHODS))
    if has_background and method != "shap":
        raise ValueError(f"method={method!r} takes no background; pass method='shap', or leave background= out")
    return method
