"""A small tree that is fitted to the model's predictions, in the user's columns."""

import numpy as np

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.runner import Runner
from treeviz.compute._tree.nodes import HeldOutRows, Nodes, NodeValues, Origin, ValueKind
from treeviz.compute._tree.request import Request, keep_rows
from treeviz.compute._tree.result import TreeGraph
from treeviz.compute._tree.shape import Shape
from treeviz.compute._tree.surrogate_growing import grow_tree
from treeviz.results.measure import Unit

MAX_ROWS = 100_000  # to fit on and to hold out, together
_MIN_ROWS = 8  # so that two are held out


def fit_surrogate(predictor: Predictor, data: Dataset | None, request: Request) -> TreeGraph:
    if data is None:
        raise ValueError("tree='surrogate' is fitted to the model's predictions for some rows; pass X")
    n_counted = np.count_nonzero(data.row_weights)
    if n_counted < _MIN_ROWS:
        raise ValueError(
            f"tree='surrogate' needs at least {_MIN_ROWS} rows with a positive weight, as it holds a quarter out, "
            f"but X has {n_counted}; pass more rows, and mark one with row="
        )
    chosen = predictor.outputs.choose(request.target)
    targets = predictor.outputs.targets if request.target is None or predictor.outputs.is_binary else chosen
    sample = sample_weighted_rows(data.row_weights, MAX_ROWS, request.seed)
    n_nodes = 2 * min(request.max_leaves, len(sample))
    checks.memory((n_nodes + len(sample)) * (8 + len(targets)), request.max_memory, "pass fewer rows or one target")

    predictions, unit = _predict(predictor, data.take(sample).at_zero_offset(), targets, request.runner)
    weights = data.row_weights[sample]
    is_held_out = np.random.default_rng(request.seed).permutation(len(sample)) < len(sample) / 4
    is_fitted = ~is_held_out

    training = sample[is_fitted]
    grown = grow_tree(predictor, data.table, training, predictions[is_fitted], weights[is_fitted], request)
    shape, leaves = grown.shape, grown.leaves

    means, variances, totals = _node_moments(shape, leaves[training], predictions[is_fitted], weights[is_fitted])
    nodes = Nodes(
        shape=shape,
        splits=grown.splits,
        column_of=np.cumsum(shape.left >= 0) - 1,
        entry_of=np.zeros(len(shape), np.int64),
        n_rows=np.full(len(shape), np.nan),
        weight=totals,
        impurity=variances,
        criterion="squared_error",
        meets_missing=np.zeros(len(shape), bool),
    )
    values = NodeValues(
        array=means,
        all_targets=targets,
        targets=chosen,
        kind=ValueKind.MEAN_PREDICTION,
        unit=unit,
        may_name_class=request.target is None and predictor.outputs.threshold is None,
        lacks_offsets=data.offset is not None,
    )
    held_out = HeldOutRows(
        leaves=leaves[sample[is_held_out]], predictions=predictions[is_held_out], weights=weights[is_held_out]
    )
    origin = Origin(number=None, n_sampled=len(sample) if len(sample) < n_counted else None, held_out=held_out)
    rows = keep_rows(predictor, data, leaves, grown.columns, request.seed)
    return TreeGraph(_nodes=nodes.with_rows(rows), _values=values, _origin=origin, _rows=rows)


def _predict(
    predictor: Predictor, data: Dataset, targets: list[ModelTarget], runner: Runner
) -> tuple[np.ndarray, Unit]:
    """(rows, targets): the predictions, or the margins of a model whose link is unknown."""
    if isinstance(predictor, TreePredictor) and not predictor.outputs.has_response:
        return target_margins(runner.margins(predictor, data), targets), Unit.MARGIN
    predictor.require_response("A surrogate", "fit the model with a built-in objective")
    predictions = runner.predict(predictor, data)[:, [each.column for each in targets]]
    if n_unusable := int((~np.isfinite(predictions)).any(axis=1).sum()):
        raise ValueError(f"the model's prediction is missing or infinite for {n_unusable:,} rows; leave those rows out")
    return predictions, Unit.RESPONSE


def _node_moments(
    shape: Shape, leaves: np.ndarray, predictions: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's mean predictions, their variance averaged over the targets, and its weight."""
    totals = shape.count(leaves, weights)
    means = np.column_stack([shape.count(leaves, weights * column) for column in predictions.T]) / totals[:, None]
    # Squares are taken about the root's mean, lest a large level drown them.
    mean_squares = shape.count(leaves, weights * ((predictions - means[0]) ** 2).mean(axis=1)) / totals
    variances = np.maximum(mean_squares - ((means - means[0]) ** 2).mean(axis=1), 0)
    return means, variances, totals
