"""The methods: path contributions, TreeSHAP with and without a background, and the library's own SHAP values."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._data.table import naming_table
from treeviz._kernels import walk
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.layouts import Columns
from treeviz._kernels.shap import shapley
from treeviz._kernels.shap.background import background_shap, path_sizes, steps_per_tree
from treeviz._kernels.simd import LANES
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import FIXED_PARTS, Runner, Task, rows_per_chunk, slices
from treeviz.compute._contributions.response_scale import Rescaler

_SPEEDUP_BY_TABLES = 2
# Up to these sizes, and from that many nodes on, the workers share out the trees and not the rows.
_FEW_ROWS, _FEW_VALUES, _MANY_NODES = 4 * LANES, 2**20, 20_000
_MAX_STEPS = 1e8  # rows × nodes in a task: about a quarter of a second, as Ctrl-C is heard only between tasks

Kernel = Callable[[Ensemble, np.ndarray, np.ndarray, int], np.ndarray]
_MAX_LIBRARY_ROWS = 1000  # Python hears Ctrl-C only between calls
_MIN_PAIR_STEPS = 2e7  # below this, a task costs more than it saves
_MAX_PAIR_STEPS = 3e8  # about a quarter of a second, as Ctrl-C is heard only between tasks
_MAX_WEIGHTS = 2**19  # in the rescaling of one block of pairs
_TASKS_PER_WORKER = 2  # at a time; each holds a result for a whole chunk of rows


@dataclass(frozen=True, kw_only=True)
class Request:
    """Some rows to explain."""

    predictor: Predictor
    data: Dataset
    targets: list[ModelTarget]
    credited: np.ndarray  # for each input column, the feature that gets its credit
    n_features: int
    runner: Runner
    background: Dataset | None = None
    in_responses: bool = False  # rescale each pair of a row and a background row to the prediction's own units

    @property
    def margins(self) -> list[int]:
        """The margins that the targets need. Both classes of a binary margin share one."""
        return sorted({target.raw_column for target in self.targets})

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """From (rows, features, needed margins) to (targets, rows, features)."""
        place_of = {margin: place for place, margin in enumerate(self.margins)}
        chosen = values.transpose(2, 0, 1)[[place_of[target.raw_column] for target in self.targets]]
        chosen *= np.array([target.sign for target in self.targets])[:, None, None]
        chosen += 0.0  # turns −0 into 0
        return chosen


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The work is done as the chunks are read."""

    # (reference rows, all margins). The base is their mean; without a background there is one.
    reference_margins: np.ndarray
    chunks: Iterator[tuple[slice, np.ndarray]]  # some rows, and their contributions as (targets, rows, features)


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
    has_many_nodes = row_cost >= _MANY_NODES
    if by_tables:
        row_cost = math.ceil(row_cost / _SPEEDUP_BY_TABLES)
    explain = partial(shapley.shap_values, by_tables=by_tables)
    # Workers that shared out the rows would each fill every table.
    n_rows = len(request.data) if by_tables else min(len(request.data), _FEW_ROWS)
    is_one_chunk = n_rows == len(request.data) and has_many_nodes
    has_slow_blocks = LANES * row_cost > _MAX_STEPS and ensemble.n_trees >= FIXED_PARTS and not by_tables
    if (is_one_chunk or has_slow_blocks) and n_rows * request.n_features * ensemble.n_outputs <= _FEW_VALUES:
        n_parts = max(FIXED_PARTS, math.ceil(n_rows * row_cost / _MAX_STEPS))
        return _explain_in_parts(request, predictor, explain, n_rows, n_parts)
    return _explain(request, predictor, explain, row_cost=row_cost, multiple=LANES)


def _explain_in_parts(
    request: Request, predictor: TreePredictor, kernel: Kernel, n_rows: int, n_parts: int
) -> Explanation:
    """Shares out the trees. A single row would keep one worker busy, and all of a deep forest makes too long a task."""
    ensemble = predictor.ensemble.with_outputs(request.margins)

    def chunks() -> Iterator[tuple[slice, np.ndarray]]:
        matrix_of, features = predictor.matrix_by_rows(request.data.table), request.credited[ensemble.columns]
        parts = [ensemble.with_trees(slice(first, None, n_parts)) for first in range(n_parts)]
        with request.runner.tracking(len(request.data)) as advance:
            for rows in slices(len(request.data), n_rows):
                matrix = matrix_of(rows)
                tasks = [partial(kernel, part, matrix, features, request.n_features) for part in parts]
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
    # For CatBoost models whose trees cannot be read. The adapter refuses values that do not add up.
    return Explanation(reference_margins=_own_shap(request, slice(1))[:, -1], chunks=_library_chunks(request))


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


def explain_against_background(request: Request) -> Explanation:
    """The work is cut by trees before it is cut by rows, as a leaf's table serves any number of rows."""
    instead = ""
    if request.predictor.adapter.has_own_shap:
        instead = "Leave background= out, for the SHAP values that its library computes itself."
    predictor = request.predictor.require_trees("Contributions against a background", instead)
    assert request.background is not None
    with naming_table("background"):
        margins = request.runner.margins(predictor, request.background)
    return Explanation(
        reference_margins=margins, chunks=_background_chunks(request, predictor, request.background, margins)
    )


def _background_chunks(
    request: Request, predictor: TreePredictor, background: Dataset, background_margins: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    n_rows, n_background, n_trees = _task_size(request, predictor, background)
    features = request.credited[predictor.ensemble.columns]
    shares = background.row_weights / background.row_weights.mean()
    parts = [
        (Columns.of(predictor.matrix(background.table.take(rows))), background_margins[rows], shares[rows])
        for rows in slices(len(background), n_background)
    ]
    # For each margin that is wanted, those whose values go into it
    is_mixed = request.in_responses and not predictor.outputs.link.is_elementwise
    inputs = [range(predictor.outputs.n_margins) if is_mixed else [margin] for margin in request.margins]
    singles = {margin: predictor.ensemble.with_outputs([margin]) for margin in set().union(*inputs)}
    trees_of = {margin: list(map(each.with_trees, slices(each.n_trees, n_trees))) for margin, each in singles.items()}
    tasks_per_chunk = len(parts) * sum(len(trees_of[margin]) for margins in inputs for margin in margins)

    def make_tasks(data: Dataset) -> Iterator[tuple[int, Task]]:
        """Each task for some rows, after the place of the margin that it is for."""
        matrix = predictor.matrix(data.table)
        rows = Columns.of(matrix)
        rescaler = Rescaler(predictor, matrix, data) if request.in_responses else None
        for others, other_margins, other_shares in parts:
            has_offsets = background.offset is not None
            weights = None if rescaler is None else rescaler.pair_weights(other_margins, request.margins, has_offsets)
            for place, margins in enumerate(inputs):
                for margin in margins:
                    own = None if weights is None else weights[place][margin]
                    if background.weights is not None:
                        own = other_shares * (np.ones((len(data), 1)) if own is None else own)
                    for trees in trees_of[margin]:
                        yield place, partial(background_shap, trees, rows, others, features, request.n_features, own)

    with request.runner.tracking(len(request.data)) as advance:
        for chunk in slices(len(request.data), n_rows):
            data = request.data.take(chunk)
            totals = np.zeros((len(data), request.n_features, len(request.margins)))
            pending = make_tasks(data)
            while wave := list(islice(pending, _TASKS_PER_WORKER * request.runner.n_workers)):
                places, tasks = zip(*wave, strict=True)
                for place, values in zip(places, request.runner.run(tasks), strict=True):
                    totals[:, :, place] += values
                advance(len(data) * len(wave) / tasks_per_chunk)
            totals /= len(background)
            yield chunk, request.by_target(totals)


def _task_size(request: Request, predictor: TreePredictor, background: Dataset) -> tuple[int, int, int]:
    """The rows, background rows and trees of a task. They ignore the workers, so that the sum of the tasks does."""
    ensemble = predictor.ensemble.with_outputs(request.margins[:1])
    sizes = path_sizes(ensemble, request.credited[ensemble.columns], request.n_features)
    weights_per_pair = predictor.outputs.n_margins * (
        1 if predictor.outputs.link.is_elementwise else len(request.margins)
    )
    is_weighted = request.in_responses or background.weights is not None
    max_pairs = _MAX_WEIGHTS // weights_per_pair if is_weighted else math.inf
    n_rows = min(len(request.data), rows_per_chunk(max(predictor.row_size, request.n_features * len(request.margins))))
    n_background = min(len(background), rows_per_chunk(predictor.row_size))
    while True:
        steps = max(1.0, steps_per_tree(sizes, n_rows, n_background, is_weighted=is_weighted))
        fits = steps <= _MAX_PAIR_STEPS and n_rows * n_background <= max_pairs
        if fits or max(n_rows, n_background) <= LANES:
            break
        if n_rows > n_background:
            n_rows = math.ceil(n_rows / (2 * LANES)) * LANES
        else:
            n_background = math.ceil(n_background / (2 * LANES)) * LANES
    worth_a_task = max(ensemble.n_trees / FIXED_PARTS, _MIN_PAIR_STEPS / steps)
    return n_rows, n_background, max(1, min(math.ceil(worth_a_task), int(_MAX_PAIR_STEPS / steps)))
