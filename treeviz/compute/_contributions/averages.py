"""The rows behind the pictures of mean contributions: a waterfall between two groups, and the means over time."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._data.dataset import is_one_number, read_offset
from treeviz._kernels.shap.background import path_sizes, steps_per_tree
from treeviz._models.alignment import read_rows
from treeviz._models.links import LinkKind
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.loading import named_weights
from treeviz.compute._common.study import Study
from treeviz.compute._contributions.contributions import contributions
from treeviz.results.contributions import Contributions
from treeviz.results.measure import Note

# A few seconds: rows × nodes, and steps against a background
_MAX_QUICK_NODES, _MAX_QUICK_STEPS = 1e9, 4e9
_MIN_ROWS_PER_PERIOD = 100
_MIN_SAMPLED_ROWS = 250  # fewer make a thin beeswarm


def with_own_columns(study: Study, background: Any, offset: Any, sample_weight: Any) -> Study:
    """Gives the background the offsets and weights in its own columns, so that a waterfall starts at its true mean."""
    predictor, data = study.predictor, study.tables["background"]
    table = read_rows(predictor.prepared, background, "background")
    if isinstance(offset, str) and offset in (names := list(table.names or ())):
        offset = table.column(names.index(offset))
        data = replace(data, offset=read_offset(offset, table, study.outputs.n_margins, "offset of background"))
    elif is_one_number(offset):
        data = replace(data, offset=read_offset(offset, table, study.outputs.n_margins))
    if isinstance(sample_weight, str):
        data = replace(data, weights=named_weights(predictor, background, sample_weight, "background"))
    return replace(study, tables={"background": data})


def explain_group(
    study: Study, n_rows: int | None, seed: int, *, scale: str | None = None, versus: Hashable = None, **options: Any
) -> Contributions:
    """`contributions` for a waterfall of many rows. Against a background, they are in the prediction's own units."""
    outputs, notes = study.outputs, []
    background, column = study.tables.get("background"), outputs.choose(options.get("target"))[0].column
    can_rescale = outputs.has_response and (outputs.link.is_elementwise or outputs.link.kind is LinkKind.SOFTMAX)
    if scale is None and versus is None and background is not None and can_rescale:
        scale = "response"

    if n_rows is not None:
        if len(study.data) > n_rows:
            rows, weights = _even_sample(study.predictions[:, column], study.data.row_weights, n_rows, seed)
            notes.append(Note("contributions.note_rows", {"sample": len(rows), "count": len(study.data)}))
            study = study.take(rows, weights)
        if background is not None and len(background) > n_rows:
            predictions = study.runner.predict(study.predictor, background)[:, column]
            rows, weights = _even_sample(predictions, background.row_weights, n_rows, seed)
            notes.append(Note("contributions.note_background_sample", {"sample": len(rows), "count": len(background)}))
            sample = replace(background.take(rows), weights=weights if np.ptp(weights) else None)
            study = replace(study, tables={"background": sample})
    result = contributions(study, None, scale=scale, versus=versus, **options)
    return replace(result, notes=[*result.notes, *notes])


def is_quick(study: Study) -> bool:
    """Whether all rows cost little, as they do for shallow trees. Under a link, pairs with a background do not."""
    predictor, background = study.predictor, study.tables.get("background")
    if not isinstance(predictor, TreePredictor):
        return False
    ensemble, (names, credited) = predictor.ensemble, predictor.features.credit()
    if background is None:
        return len(study.data) * int(ensemble.sizes.sum()) <= _MAX_QUICK_NODES
    ensemble = ensemble.with_outputs([0])
    sizes = path_sizes(ensemble, credited[ensemble.columns], len(names))
    steps = steps_per_tree(sizes, len(study.data), len(background), is_weighted=background.weights is not None)
    return study.outputs.link.is_identity and steps * ensemble.n_trees <= _MAX_QUICK_STEPS


def affordable_rows(study: Study, n_rows: int, method: str | None) -> int:
    """A beeswarm's default number of rows, halved while SHAP is slow. An unpruned forest grows with its own rows."""
    n_rows = min(n_rows, len(study.data))
    if isinstance(study.predictor, TreePredictor) and method != "path" and "background" not in study.tables:
        n_nodes = int(study.predictor.ensemble.sizes.sum())
        while n_rows // 2 >= _MIN_SAMPLED_ROWS and n_rows * n_nodes > _MAX_QUICK_NODES:
            n_rows //= 2
    return n_rows


def sample_periods(study: Study, periods: np.ndarray, target: Hashable, n_rows: int, seed: int) -> Study:
    """A sample that keeps each period's weight and mean prediction. `periods` has a number for each row."""
    distinct, counts = np.unique(periods, return_counts=True)
    size = max(n_rows // len(distinct), _MIN_ROWS_PER_PERIOD)
    if counts.max() <= size:
        return study
    predictions, weights = study.predictions[:, study.outputs.choose(target)[0].column], study.data.row_weights.copy()
    for position, rows in enumerate(np.split(np.argsort(periods, kind="stable"), np.cumsum(counts)[:-1])):
        if np.count_nonzero(weights[rows]) > size:
            chosen, own = _even_sample(predictions[rows], weights[rows], size, seed + position)
            weights[rows] = 0
            weights[rows[chosen]] = own
    sample = np.flatnonzero(weights)
    return study.take(sample, weights[sample])


def _even_sample(predictions: np.ndarray, weights: np.ndarray, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and their weights. Taken at even steps of weight along the sorted predictions, they keep the mean."""
    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(predictions)), predictions))
    ends = np.cumsum(weights[order])
    step = ends[-1] / size
    rows, counts = np.unique(order[np.searchsorted(ends, (np.arange(size) + rng.random()) * step)], return_counts=True)
    return rows, counts * step
