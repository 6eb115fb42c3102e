"""The user's columns as numbers that scikit-learn's tree can split.

Every value becomes a rank. That loses no digits in float32, and gives missing values and categories a place.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import MAX_LABELS

_SINGLED_OUT = 12  # how many of the commonest categories can be split off alone
_MAX_ORDERS = 10  # how many targets sort the categories


def encode_sparse(matrix: Any) -> Any:
    """The stored values as ranks, with zero staying zero and missing values last."""
    distinct, ranks = np.unique(np.r_[0.0, matrix.data], return_inverse=True)
    ranks = ranks[1:] - np.searchsorted(distinct, 0.0)
    return sparse.csr_matrix((ranks.astype(np.float32), matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def encode_columns(
    columns: Sequence[pd.Series], predictions: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A matrix with one or more encodings of each column, and the position of the column behind each."""
    encodings, owners = [], []
    for position, column in enumerate(columns):
        if isinstance(column.dtype, pd.CategoricalDtype):
            own = _encode_categories(column.cat.codes.to_numpy(np.int64) + 1, predictions, weights)
        else:
            own = _encode_numbers(column.to_numpy(float))
        encodings += [encoding.astype(np.float32) for encoding in own]
        owners += [position] * len(own)
    return np.array(encodings).T, np.array(owners)


def _encode_numbers(values: np.ndarray) -> list[np.ndarray]:
    """With missing values last and, if there are any, once more with them first: they may join either side."""
    ranks = np.unique(values, return_inverse=True)[1]
    is_missing = np.isnan(values)
    return [ranks, np.where(is_missing, -1, ranks)] if is_missing.any() else [ranks]


def _encode_categories(codes: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Ranked by each target's mean, among which orders the best subsets lie, and a flag for each common one."""
    by_frequency = np.argsort(-np.bincount(codes), kind="stable")
    # The rarest share one place, or a column of identifiers would fit any prediction.
    groups = np.minimum(np.argsort(by_frequency), MAX_LABELS)[codes]
    group_weights = np.bincount(groups, weights)
    encodings = []
    for target in np.argsort(-predictions.var(axis=0), kind="stable")[:_MAX_ORDERS]:
        means = np.bincount(groups, weights * predictions[:, target]) / group_weights
        encodings.append(np.unique(means, return_inverse=True)[1][groups])
    return encodings + [groups == group for group in range(min(len(group_weights), _SINGLED_OUT))]
