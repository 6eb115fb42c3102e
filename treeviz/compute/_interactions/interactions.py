"""The strength of every pair's interaction."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import Predictor
from treeviz.compute._common.loading import load
from treeviz.compute._common.result import seed_setting
from treeviz.compute._common.runner import Runner
from treeviz.compute._interactions.h_statistic import decompose, h_pairs
from treeviz.compute._interactions.pair_source import Selection
from treeviz.compute._interactions.request import DEFAULT_ROWS, Request, find_features, make_request
from treeviz.compute._interactions.result import Interactions
from treeviz.compute._interactions.shap_pairs import shap_pairs
from treeviz.compute._interactions.strongest import PairTable


@dataclass(frozen=True)
class Method:
    compute: Callable[[Request, Any], PairTable]  # its second argument is `features=`
    columns: tuple[str, ...]  # the names of its measures, but for the variance


METHODS = {
    "h": Method(compute=h_pairs, columns=("strength", "h2")),
    "shap": Method(compute=shap_pairs, columns=("strength",)),
}


@fill_parameters()
def interactions(
    model: Any,
    X: Any,
    *,
    method: str = "h",
    features: Sequence[Hashable] | None = None,
    n_rows: int | None = DEFAULT_ROWS,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Interactions:
    """Measure how strongly each pair of features interacts.

    The numbers are on the scale on which the trees add up, so a link function alone makes no interaction.
    Pairs that share no path in any tree have none, and are left out.

    Parameters
    ----------
    method : {"h", "shap"}, default "h"
        ``"h"`` takes the pure interaction F_jk − F_j − F_k, where F is the centred partial dependence at
        the rows' own values. ``strength`` is its root mean square, and ``h2`` is Friedman's H²: its mean
        square over that of F_jk. ``"shap"`` takes the exact path-dependent SHAP interaction values, and
        ``strength`` is the mean absolute value of φ_jk + φ_kj. With either, ``share`` is the variance of the
        pair's interaction over that of the prediction. Shares of dependent features need not add up.
    features : list, optional
        Two or more columns. Only the pairs among them are measured.
    offset : float, array of shape (rows,) or (rows, classes), or str, optional
        The rows' offsets, or the name of the table's column that holds them. They are checked, but are no
        part of any effect.

    Returns
    -------
    Interactions

    Notes
    -----
    If the model is not a sum of trees, or its Pipeline mixes columns, ``"h"`` goes through ``predict``. It
    then uses at most 100 rows and, unless `features` is given, the eight most important features.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 0, 0, 10])
    >>> result = compute.interactions(model, X, feature_names=["a", "b"])
    >>> result.to_frame().round(3).to_dict("index")
    {('a', 'b'): {'strength': 2.5, 'h2': 0.333, 'share': 0.333}}
    >>> result.by_row["a", "b"].tolist()
    [2.5, -2.5, -2.5, 2.5]
    """
    predictor, data = load(
        model, X, sample_weight=sample_weight, offset=offset, feature_names=feature_names, n_jobs=n_jobs
    )
    return interactions_of(
        predictor,
        data,
        method=method,
        features=features,
        n_rows=n_rows,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )


def interactions_of(
    predictor: Predictor,
    data: Dataset,
    *,
    method: str = "h",
    features: Sequence[Hashable] | None = None,
    n_rows: int | None = DEFAULT_ROWS,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Interactions:
    """`interactions` for a model that is loaded already."""
    checks.one_of("method", method, tuple(METHODS))
    request = make_request(
        predictor,
        data,
        n_rows=n_rows,
        target=target,
        random_state=random_state,
        max_memory=max_memory,
        runner=Runner(n_jobs, progress),
    )
    chosen = None if features is None else checks.one_or_many(features)
    table = METHODS[method].compute(request, chosen)
    measures = table.measured.measures
    columns = {name: measures[:, place] for place, name in enumerate(METHODS[method].columns)}
    columns["share"] = measures[:, -1] / np.where(table.variances > 0, table.variances, np.nan)[:, None]
    return Interactions(
        method=method,
        _names=table.names,
        _measured_features=table.measured_features,
        _pairs=table.pairs,
        _measures=columns,
        _kept=table.measured.kept,
        _by_row=table.measured.values,
        _scope=table.scope,
        _settings={"method": method, "features": chosen, "n_rows": n_rows, **seed_setting(random_state)},
    )


def measured_names(predictor: Predictor, method: str, features: Any) -> list[Hashable]:
    """The names that a result can have pairs of, known before it is computed."""
    names = predictor.features.credit()[0] if method == "shap" else predictor.features.names
    wanted = find_features(names, None if features is None else checks.one_or_many(features))
    return names if wanted is None else [names[position] for position in wanted]


def strongest_partner(
    predictor: Predictor, data: Dataset, feature: int, *, target: Hashable = None, runner: Runner
) -> int | None:
    """The feature that interacts most with `feature`, as `interactions` would rank them. None if none does."""
    request = make_request(
        predictor, data, n_rows=DEFAULT_ROWS, target=target, random_state=0, max_memory=checks.MAX_MEMORY, runner=runner
    )
    table = decompose(request, Selection(partner=feature)).table
    if not table.measured.measures[:, 0].any():
        return None
    first, second = table.pairs[table.measured.kept[0]]
    return int(second if first == feature else first)
