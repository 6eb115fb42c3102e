"""Grows the surrogate with scikit-learn, and restates it in the user's columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import readable
from treeviz._data.table import Table, read_table
from treeviz._models.predictor import Predictor
from treeviz._models.splits.known import KnownValues
from treeviz._models.splits.reading import column_major
from treeviz._models.splits.splits import Splits
from treeviz._models.splits.times import Time, in_days, time_of
from treeviz.compute._tree.request import Request, stored_sparsely
from treeviz.compute._tree.shape import Shape
from treeviz.compute._tree.surrogate_inputs import encode_columns, encode_sparse
from treeviz.compute._tree.surrogate_splits import describe_split

_MIN_GAIN = 1e-14  # in squared error, for predictions between -1 and 1; less is rounding noise


@dataclass(frozen=True, kw_only=True)
class GrownTree:
    shape: Shape
    splits: list[Splits]  # one for each node that is no leaf, in order
    columns: list[pd.Series | None]  # for each split, its column in X
    leaves: np.ndarray  # of every row of X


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

    def _time(self, feature: int, values: pd.Series) -> Time | None:
        """Times that the model takes for labels stay labels."""
        return None if feature in self._categorical else time_of(values)

    def to_encode(self, feature: int, rows: np.ndarray) -> pd.Series:
        values = self.values(feature, rows)
        time = self._time(feature, values)
        return values if time is None else pd.Series(in_days(values, time))

    def known(self, feature: int) -> KnownValues:
        if feature not in self._known:
            values = self.values(feature, slice(None)).copy()
            self._known[feature] = KnownValues(values, self._time(feature, values))
        return self._known[feature]


def grow_tree(
    predictor: Predictor, table: Table, rows: np.ndarray, predictions: np.ndarray, weights: np.ndarray, request: Request
) -> GrownTree:
    """`predictions` and `weights` belong to the table's training `rows`."""
    from sklearn.tree import DecisionTreeRegressor

    columns = _Columns(predictor, table)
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
        max_leaf_nodes=min(request.max_leaves, len(rows)), min_impurity_decrease=_MIN_GAIN, random_state=request.seed
    )
    regressor.fit(matrix, scaled, sample_weight=weights / weights.mean())

    passes = regressor.decision_path(matrix).tocsc()
    rows_by_node = np.split(rows[passes.indices], passes.indptr[1:-1])
    return _restate(regressor.tree_, np.array(columns.used)[owners], rows_by_node, columns)


def _restate(fitted: Any, feature_of: np.ndarray, rows_by_node: list[np.ndarray], columns: _Columns) -> GrownTree:
    """Goes through scikit-learn's tree level by level, and sends every row of X down the splits as they are worded."""
    all_splits, split_columns = [], []
    leaves = np.zeros(len(columns.table), np.int64)
    fitted_nodes, left, parent, depth = [0], [], [-1], [0]
    for node, fitted_node in enumerate(fitted_nodes):  # grows as it is read
        children = [fitted.children_left[fitted_node], fitted.children_right[fitted_node]]
        if children[0] < 0:
            left.append(-1)
            continue
        feature = int(feature_of[fitted.feature[fitted_node]])
        known = columns.known(feature)
        left_rows, right_rows = (rows_by_node[child] for child in children)
        splits, goes_right = describe_split(columns.names[feature], known, left_rows, right_rows)
        all_splits.append(splits)
        split_columns.append(stored_sparsely(known.values) if columns.table.is_sparse else known.values)

        first_child = len(fitted_nodes)
        is_here = leaves == node
        leaves[is_here] = np.where(goes_right[is_here], first_child + 1, first_child)
        left.append(first_child)
        fitted_nodes += children
        parent += [node, node]
        depth += [depth[node] + 1, depth[node] + 1]
    shape = Shape(ids=np.arange(len(left)), left=np.array(left), parent=np.array(parent), depth=np.array(depth))
    return GrownTree(shape=shape, splits=all_splits, columns=split_columns, leaves=leaves)
