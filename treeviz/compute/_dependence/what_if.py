"""Predictions with one feature changed."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._checks import find_feature
from treeviz._docstrings import fill_parameters
from treeviz._models.verify import verify
from treeviz.compute._common.loading import load, take_row
from treeviz.compute._common.result import index_with_targets
from treeviz.compute._common.runner import Runner, rows_per_chunk, slices
from treeviz.compute._dependence.values import read_values, set_features


@fill_parameters()
def what_if(
    model: Any,
    X: Any,
    feature: Hashable,
    values: Any,
    *,
    row: int | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    offset: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Predict for each row with one feature set to each of some values.

    Parameters
    ----------
    values : list
        What to set the feature to. None or NaN means a missing value.
    row : int, optional
        Use only the row at this position.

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
    predictor, data = load(model, X, offset=offset, feature_names=feature_names, n_jobs=n_jobs)
    predictor.require_response("what_if", "use pdp with scale='raw'")
    targets = predictor.outputs.choose(target)
    position = find_feature(predictor.features.names, feature)
    wanted = read_values(predictor, data.table, position, values, "values")
    data = take_row(predictor, data, row)
    n_pairs = len(data) * len(wanted)
    checks.memory(2 * n_pairs * len(targets), max_memory, "pass fewer values, fewer rows of X or one row=")
    first_row = np.zeros(len(wanted), np.int64)
    verify(predictor, set_features(data, first_row, [position], [wanted]))

    columns = [each.column for each in targets]
    predicted = np.empty((len(targets), n_pairs))
    with runner.tracking(n_pairs) as advance:
        for pairs in slices(n_pairs, rows_per_chunk(predictor.row_size)):
            rows, chosen = np.divmod(np.arange(pairs.start, pairs.stop), len(wanted))
            changed = set_features(data, rows, [position], [wanted[chosen]])
            predicted[:, pairs] = runner.predict(predictor, changed)[:, columns].T
            advance(len(rows))
    index = pd.MultiIndex.from_product([data.index.to_flat_index(), wanted], names=["row", "value"])
    return pd.DataFrame({"predicted": predicted.ravel()}, index_with_targets(index, targets))
