"""The user's columns as numbers that scikit-learn's tree can split, and its splits back in the user's columns.

Every value becomes a rank. That loses no digits in float32, and gives missing values and categories a place.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treeviz._data.categories import MAX_LABELS
from treeviz._data.times import in_days
from treeviz._models.splits.splits import (
    CategorySplits,
    KnownValues,
    NumberSplits,
    Splits,
    is_count,
    is_flag,
    shortest,
    smaller_sides,
    starts_at_zero,
)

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


def describe_split(
    feature: Hashable, known: KnownValues, left_rows: np.ndarray, right_rows: np.ndarray
) -> tuple[Splits, np.ndarray]:
    """The one split that parts these rows so, and for every row of the table whether it sends it right.

    A value that none of these rows has, be it a category or missing, goes with the larger side.
    """
    is_missing = known.values.isna().to_numpy()
    unseen_right = len(right_rows) > len(left_rows)
    missing_right = unseen_right
    if is_missing[left_rows].any() or is_missing[right_rows].any():
        missing_right = bool(is_missing[right_rows].any())
    stated_missing = np.array([missing_right]) if known.has_nan else None
    left_rows, right_rows = left_rows[~is_missing[left_rows]], right_rows[~is_missing[right_rows]]

    splits: Splits
    if time := known.time:
        days = in_days(known.values, time)
        threshold = _between(days[left_rows], days[right_rows])
        if np.isfinite(threshold):
            threshold = time.roundest(days[left_rows].max(), days[right_rows].min())
        splits = NumberSplits(
            feature=feature,
            thresholds=np.array([np.nan]),
            shown=np.array([threshold]),
            missing_right=stated_missing,
            strict=True,
            time=time,
        )
        goes_right = days >= threshold
    elif known.is_category or is_flag(known.distinct):
        codes = known.values.cat.codes.to_numpy() if known.is_category else (known.values == 1).to_numpy(np.int64)
        label_right = np.full(len(known.distinct), unseen_right)
        label_right[codes[left_rows]] = False
        label_right[codes[right_rows]] = True
        listed, listed_right = smaller_sides(label_right[None, :])
        splits = CategorySplits(
            feature=feature,
            labels=tuple(known.distinct.tolist()),
            listed=listed,
            listed_right=listed_right,
            missing_right=stated_missing,
        )
        goes_right = label_right[codes]
    else:
        values = known.values.to_numpy(float)
        threshold = _between(values[left_rows], values[right_rows])
        thresholds = np.array([threshold])
        cuts = np.searchsorted(known.distinct.astype(float), thresholds, side="right")
        splits = NumberSplits(
            feature=feature,
            thresholds=np.where(np.isinf(thresholds), np.nan, thresholds),
            shown=shortest(thresholds, known.distinct, cuts, len(values)),
            missing_right=stated_missing,
            is_count=is_count(known.distinct, len(values)),
            starts_at_zero=starts_at_zero(known.distinct),
        )
        goes_right = (values > threshold) | (threshold == -np.inf)
    return splits, np.where(is_missing, missing_right, goes_right)


def _between(left: np.ndarray, right: np.ndarray) -> float:
    """A threshold midway between two sets of numbers. It is infinite if one side has only missing values."""
    if len(right) == 0:
        return np.inf
    if len(left) == 0:
        return -np.inf
    low, high = float(left.max()), float(right.min())
    if low == -np.inf:
        return -float(np.finfo(np.float32).max)
    middle = low / 2 + high / 2
    return middle if middle < high else low
