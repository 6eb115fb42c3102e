"""Predictions with one feature changed."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.names import find_feature
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind, chosen_rows
from treeviz.compute._common.result import index_with_targets
from treeviz.compute._common.runner import Runner, rows_per_chunk, slices
from treeviz.compute._dependence.grid import read_values, set_features


def what_if(
    model: Any,
    X: Any,
    feature: Hashable,
    values: Any,
    *,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Predict for each row with one feature set to each of some values.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features)
    feature : column
    values : list
    row : int, optional
        Use only the row at this position.
    feature_names, target, n_jobs, max_memory, progress
        See :doc:`/arguments`.

    Returns
    -------
    DataFrame
        The index is (row, value), and the one column is ``predicted``: for a classifier, a probability.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> compute.what_if(model, X, 0, [0, 1], row=1)["predicted"].tolist()
    [2.0, 12.0]
    """
    runner = Runner(n_jobs, progress)
    bound = bind(model, X, None, feature_names, n_jobs)
    bound.require_response("what_if", "use pdp with scale='raw'")
    targets, position = bound.outputs.choose(target), find_feature(bound.names, feature)
    wanted = read_values(bound, position, bound.values(position), values, "values")
    table, labels = chosen_rows(bound, row)
    n_pairs = len(table) * len(wanted)
    checks.memory(2 * n_pairs * len(targets), max_memory, "pass fewer values, fewer rows of X or one row=")
    bound.verify(set_features(table, np.zeros(len(wanted), int), [position], [wanted]))

    predicted = np.empty((len(targets), n_pairs))
    with runner.tracking(n_pairs) as advance:
        for pairs in slices(n_pairs, rows_per_chunk(bound.width)):
            rows, chosen = np.divmod(np.arange(pairs.start, pairs.stop), len(wanted))
            changed = set_features(table, rows, [position], [wanted[chosen]])
            predicted[:, pairs] = bound.predict(runner, changed)[:, [each.column for each in targets]].T
            advance(len(rows))
    index = pd.MultiIndex.from_product([labels.to_flat_index(), wanted], names=["row", "value"])
    return pd.DataFrame({"predicted": predicted.ravel()}, index_with_targets(index, targets))
