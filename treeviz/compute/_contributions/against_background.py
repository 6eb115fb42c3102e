"""Exact interventional SHAP: the mean, over the background rows, of the Shapley values against each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.table import naming_table
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.layouts import Columns
from treeviz._kernels.shap.background import background_shap, path_sizes, steps_per_tree
from treeviz._kernels.simd import LANES
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import FIXED_PARTS, Task, rows_per_chunk, slices
from treeviz.compute._contributions.request import Explanation, Request
from treeviz.compute._contributions.response_scale import Rescaler

_MIN_STEPS = 2e7  # below this, a task costs more than it saves
_MAX_STEPS = 3e8  # about a quarter of a second, as Ctrl-C is heard only between tasks
_MAX_WEIGHTS = 2**19  # in the rescaling of one block of pairs
_TASKS_PER_WORKER = 2  # at a time; each holds a result for a whole chunk of rows


@dataclass(frozen=True)
class _TaskSize:
    """How much one task takes on. It does not depend on the workers, so neither does the sum of the tasks."""

    n_rows: int
    n_background: int
    n_trees: int


def explain_against_background(request: Request) -> Explanation:
    """The work is cut by trees before it is cut by rows, as a leaf's table serves any number of rows."""
    instead = ""
    if request.predictor.adapter.has_own_shap:
        instead = "Leave background= out and pass method='shap', which its library computes itself."
    predictor = request.predictor.require_trees("Contributions against a background", instead)
    assert request.background is not None
    with naming_table("background"):
        margins = request.runner.margins(predictor, request.background)
    return Explanation(reference_margins=margins, chunks=_chunks(request, predictor, request.background, margins))


def _chunks(
    request: Request, predictor: TreePredictor, background: Dataset, background_margins: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    size = _task_size(request, predictor, len(background))
    features = request.credited[predictor.ensemble.columns]
    parts = [
        (Columns.of(predictor.matrix(background.table.take(rows))), background_margins[rows])
        for rows in slices(len(background), size.n_background)
    ]
    # For each margin that is wanted, those whose values go into it
    is_mixed = request.in_responses and not predictor.outputs.link.is_elementwise
    inputs = [range(predictor.outputs.n_margins) if is_mixed else [margin] for margin in request.margins]
    trees_of = {margin: _groups_of_trees(predictor.ensemble, margin, size.n_trees) for margin in set().union(*inputs)}
    tasks_per_chunk = len(parts) * sum(len(trees_of[margin]) for margins in inputs for margin in margins)

    def make_tasks(data: Dataset) -> Iterator[tuple[int, Task]]:
        """Each task for some rows, after the place of the margin that it is for."""
        matrix = predictor.matrix(data.table)
        rows = Columns.of(matrix)
        rescaler = Rescaler.of(predictor, matrix, data) if request.in_responses else None
        for others, other_margins in parts:
            weights = None if rescaler is None else rescaler.pair_weights(other_margins, request.margins)
            for place, margins in enumerate(inputs):
                for margin in margins:
                    own = None if weights is None else weights[place][margin]
                    for trees in trees_of[margin]:
                        yield place, partial(background_shap, trees, rows, others, features, request.n_features, own)

    with request.runner.tracking(len(request.data)) as advance:
        for chunk in slices(len(request.data), size.n_rows):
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


def _groups_of_trees(ensemble: Ensemble, margin: int, size: int) -> list[Ensemble]:
    single = ensemble.with_outputs([margin])
    return [single.with_trees(trees) for trees in slices(single.n_trees, size)]


def _task_size(request: Request, predictor: TreePredictor, n_background: int) -> _TaskSize:
    ensemble = predictor.ensemble.with_outputs(request.margins[:1])
    sizes = path_sizes(ensemble, request.credited[ensemble.columns], request.n_features)
    weights_per_pair = predictor.outputs.n_margins * (
        1 if predictor.outputs.link.is_elementwise else len(request.margins)
    )
    most_pairs = _MAX_WEIGHTS // weights_per_pair if request.in_responses else math.inf
    n_rows = min(len(request.data), rows_per_chunk(max(predictor.row_size, request.n_features * len(request.margins))))
    n_background = min(n_background, rows_per_chunk(predictor.row_size))
    while True:
        steps = max(1.0, steps_per_tree(sizes, n_rows, n_background, is_weighted=request.in_responses))
        fits = steps <= _MAX_STEPS and n_rows * n_background <= most_pairs
        if fits or max(n_rows, n_background) <= LANES:
            break
        if n_rows > n_background:
            n_rows = _half_in_whole_runs(n_rows)
        else:
            n_background = _half_in_whole_runs(n_background)
    worth_a_task = max(ensemble.n_trees / FIXED_PARTS, _MIN_STEPS / steps)
    return _TaskSize(n_rows, n_background, max(1, min(math.ceil(worth_a_task), int(_MAX_STEPS / steps))))


def _half_in_whole_runs(n_rows: int) -> int:
    return math.ceil(n_rows / (2 * LANES)) * LANES
