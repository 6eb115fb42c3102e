"""A small tree that scikit-learn fits to the model's predictions, restated in the user's columns."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.categories import readable
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._data.table import Table, read_table
from treeviz._data.times import in_days, time_of
from treeviz._models.outputs import ModelTarget, target_margins
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz._models.splits.reading import column_major
from treeviz._models.splits.splits import KnownValues, Splits
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.study import Study
from treeviz.compute._tree.surrogate_splits import describe_split, encode_columns, encode_sparse
from treeviz.compute._tree.tables import (
    model_tables,
    reached_by_missing,
    row_tables,
    split_table,
    stored_sparsely,
    target_table,
)
from treeviz.results.measure import Measure, Note, Unit
from treeviz.results.nodes import Shape

MAX_ROWS = 100_000  # to fit on and to hold out, together
MIN_ROWS = 8  # so that two are held out
_MIN_GAIN = 1e-14  # in squared error, for predictions between -1 and 1; less is rounding noise


def fit_surrogate(
    study: Study, max_leaves: int, target: Hashable, seed: int, max_memory: int, features: list[int] | None = None
) -> tuple[dict[str, Any], Measure, list[Note]]:
    """The tables, the measure and the notes of a `TreeGraph`."""
    predictor, data = study.predictor, study.rows
    if data is None:
        raise ValueError("tree='surrogate' is fitted to the model's predictions for some rows; pass X")
    n_counted = np.count_nonzero(data.row_weights)
    if n_counted < MIN_ROWS:
        raise ValueError(
            f"tree='surrogate' needs at least {MIN_ROWS} rows with a positive weight, as it holds a quarter out, "
            f"but X has {n_counted}; pass more rows, and mark one with row="
        )
    chosen = predictor.outputs.choose(target)
    targets = predictor.outputs.targets if target is None or predictor.outputs.is_binary else chosen
    sample = sample_weighted_rows(data.row_weights, MAX_ROWS, seed)
    n_nodes = 2 * min(max_leaves, len(sample))
    checks.memory((n_nodes + len(sample)) * (8 + len(targets)), max_memory, "pass fewer rows or one target")

    predictions, unit = _predict(predictor, data.take(sample).at_zero_offset(), targets, study.runner)
    weights = data.row_weights[sample]
    is_held_out = np.random.default_rng(seed).permutation(len(sample)) < len(sample) / 4
    is_fitted = ~is_held_out

    training = sample[is_fitted]
    columns = _Columns(predictor, data.table)
    if features is not None:
        if predictor.prepared.takes_documents:
            raise ValueError(
                "this model reads whole texts, and its surrogate splits on their words; leave features= out"
            )
        columns.used = features
    shape, all_splits, values, leaves = _grow(
        columns, training, predictions[is_fitted], weights[is_fitted], max_leaves, seed
    )
    means, variances, totals = _node_moments(shape, leaves[training], predictions[is_fitted], weights[is_fitted])
    splitting, meets_missing = np.flatnonzero(shape.left >= 0), np.zeros(len(shape), bool)
    reached = {feature: reached_by_missing(shape, leaves, own) for feature, own in values.items() if own.hasnans}
    for node, splits in zip(splitting, all_splits, strict=True):
        meets_missing[node] = splits.feature in reached and reached[splits.feature][node]

    index = pd.RangeIndex(len(shape), name="node")
    nodes = {"parent": shape.parent, "n": shape.count(leaves), "weight": totals, "impurity": variances}
    tables = {
        "nodes": pd.DataFrame(nodes, index),
        "splits": split_table(all_splits, list(splitting[:, None]), meets_missing),
        "values": target_table(means, targets, index),
        **model_tables(study, all_splits, criterion="squared_error"),
        **row_tables(study, leaves, values, seed),
        "held_out": pd.DataFrame({"leaf": leaves[sample[is_held_out]], "weight": weights[is_held_out]}),
        "held_out_predictions": target_table(predictions[is_held_out], targets),
    }
    notes = [Note("tree.note_fitted_on_sample", {"count": len(sample)})] if len(sample) < n_counted else []
    if data.offset is not None:
        notes.append(Note("tree.note_offsets"))
    return tables, Measure("mean_prediction", chosen, "response" if unit is Unit.RESPONSE else "raw", unit), notes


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


class _Columns:
    """The columns that the surrogate may split on: those that the model reads."""

    names: Sequence[Hashable]

    def __init__(self, predictor: Predictor, table: Table) -> None:
        features = predictor.features
        if predictor.prepared.takes_documents:  # no rule can be made of whole texts, so their words stand in
            self.table = read_table(predictor.inputs(table))
            self.names, self._categorical = features.input_names, set()
            self.used = list(range(self.table.width))
        else:
            self.table = table
            self.names, self._categorical = features.names, features.categorical
            self.used = sorted({source for column in features.lineage for source in column.sources})
        self._by_column = column_major(self.table)
        self._known: dict[int, KnownValues] = {}

    def values(self, feature: int, rows: np.ndarray | slice) -> pd.Series:
        return readable(self._by_column.column(feature).iloc[rows], feature in self._categorical)

    def to_encode(self, feature: int, rows: np.ndarray) -> pd.Series:
        values = self.values(feature, rows)
        time = None if feature in self._categorical else time_of(values)  # times taken for labels stay labels
        return values if time is None else pd.Series(in_days(values, time))

    def known(self, feature: int) -> KnownValues:
        if feature not in self._known:
            values = self.values(feature, slice(None)).copy()
            self._known[feature] = KnownValues(values, None if feature in self._categorical else time_of(values))
        return self._known[feature]


def _grow(
    columns: _Columns, rows: np.ndarray, predictions: np.ndarray, weights: np.ndarray, max_leaves: int, seed: int
) -> tuple[Shape, list[Splits], dict[Hashable, pd.Series], np.ndarray]:
    """The shape, its splits in order, their features' values, and the leaf of every row of X.

    `predictions` and `weights` belong to the training `rows`.
    """
    from sklearn.tree import DecisionTreeRegressor

    if columns.table.is_sparse:
        matrix = encode_sparse(columns.table.data[rows][:, columns.used])
        owners = np.arange(len(columns.used))
    else:
        values = [columns.to_encode(feature, rows) for feature in columns.used]
        matrix, owners = encode_columns(values, predictions, weights)

    # One scale for all targets keeps their shares of the variance, and suits the tree's fixed tolerances.
    centred = predictions - predictions.mean(axis=0)
    scaled = centred / (np.abs(centred).max() or 1.0)
    regressor = DecisionTreeRegressor(
        max_leaf_nodes=min(max_leaves, len(rows)), min_impurity_decrease=_MIN_GAIN, random_state=seed
    )
    regressor.fit(matrix, scaled, sample_weight=weights / weights.mean())

    passes = regressor.decision_path(matrix).tocsc()
    rows_by_node = np.split(rows[passes.indices], passes.indptr[1:-1])
    fitted, feature_of = regressor.tree_, np.array(columns.used)[owners]

    # Go through the fitted tree level by level, and send every row of X down the splits as they are worded.
    all_splits, by_feature = [], {}
    leaves = np.zeros(len(columns.table), np.int64)
    fitted_nodes, parent = [0], [-1]
    for node, fitted_node in enumerate(fitted_nodes):  # grows as it is read
        children = [fitted.children_left[fitted_node], fitted.children_right[fitted_node]]
        if children[0] < 0:
            continue
        feature = int(feature_of[fitted.feature[fitted_node]])
        known = columns.known(feature)
        left_rows, right_rows = (rows_by_node[child] for child in children)
        splits, goes_right = describe_split(columns.names[feature], known, left_rows, right_rows)
        all_splits.append(splits)
        by_feature[splits.feature] = stored_sparsely(known.values) if columns.table.is_sparse else known.values

        first_child = len(fitted_nodes)
        is_here = leaves == node
        leaves[is_here] = np.where(goes_right[is_here], first_child + 1, first_child)
        fitted_nodes += children
        parent += [node, node]
    return Shape(np.array(parent)), all_splits, by_feature, leaves
