"""The model as its few strongest main effects and pairs, with the share of it that they carry."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import Predictor
from treeviz.compute._common import checks
from treeviz.compute._common.loading import load
from treeviz.compute._common.runner import Runner
from treeviz.compute._interactions.effects_result import Effects, Term
from treeviz.compute._interactions.h_statistic import Decomposition, decompose
from treeviz.compute._interactions.interactions import interactions
from treeviz.compute._interactions.request import DEFAULT_ROWS, make_request, sample_settings, weighted_sum

_LEAST_GAIN = 1e-12  # in fidelity; less is rounding error


@fill_parameters(interactions)
def effects(
    model: Any,
    X: Any,
    *,
    top: int = 6,
    n_rows: int | None = 1000,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Effects:
    """Approximate the model by a few main effects and pair interactions, and measure how well they do.

    The terms are chosen one at a time: each is the main effect or pure pair interaction that most lowers the
    variance of what is left of the margin. ``strength`` is a term's root mean square, and ``fidelity`` is
    1 − var(margin − the terms so far) / var(margin).

    Parameters
    ----------
    top : int, default 6
        The most terms to choose. There are fewer if no further term raises the fidelity.

    Returns
    -------
    Effects

    Notes
    -----
    The candidates are every feature's centred partial dependence at the rows' own values, and the 200
    strongest pairs of `interactions`. A model that is not a sum of trees, or whose Pipeline mixes columns,
    goes through ``predict``, on at most 100 rows and the eight most important features.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 4, 10, 14])
    >>> compute.effects(model, X, feature_names=["a", "b"]).to_frame().round(3).to_dict("index")
    {('a',): {'strength': 5.0, 'fidelity': 0.862}, ('b',): {'strength': 2.0, 'fidelity': 1.0}}
    """
    predictor, data = load(
        model, X, sample_weight=sample_weight, offset=offset, feature_names=feature_names, n_jobs=n_jobs
    )
    return effects_of(
        predictor,
        data,
        top=top,
        n_rows=n_rows,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )


def effects_of(
    predictor: Predictor,
    data: Dataset,
    *,
    top: int = 6,
    n_rows: int | None = DEFAULT_ROWS,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Effects:
    """`effects` for a model that is loaded already."""
    top = checks.at_least("top", top, 1)
    request = make_request(
        predictor,
        data,
        n_rows=n_rows,
        target=target,
        random_state=random_state,
        max_memory=max_memory,
        runner=Runner(n_jobs, progress),
    )
    decomposition = decompose(request, None)
    terms = [_choose_terms(decomposition, position, top) for position in range(len(request.targets))]
    used = {name for own_terms in terms for term in own_terms for name in term.features}
    table = decomposition.request.data.table
    feature_values = {
        name: predictor.features.values(feature, table).copy()
        for feature, name in enumerate(predictor.features.names)
        if name in used
    }
    return Effects(
        _terms=terms,
        _feature_values=feature_values,
        _shares=decomposition.request.shares,
        _scope=decomposition.table.scope,
        _settings={"top": top, **sample_settings(n_rows, random_state)},
    )


def _choose_terms(decomposition: Decomposition, position: int, top: int) -> list[Term]:
    """Greedy forward selection for the target at that position, with every coefficient held at 1."""
    table, shares = decomposition.table, decomposition.request.shares
    features_of = [*table.features[:, None], *table.pairs[table.measured.kept]]
    candidates = np.vstack([table.measured.mains[position], table.measured.values[position]])
    mean_squares = weighted_sum(candidates**2, shares)
    residual = decomposition.request.centered(decomposition.margins[position])
    variance = weighted_sum(residual**2, shares)
    if variance <= decomposition.rounding[position] ** 2:
        return []

    terms = []
    is_chosen = np.zeros(len(candidates), bool)
    for _ in range(min(top, len(candidates))):
        gains = (2 * weighted_sum(candidates, shares * residual) - mean_squares) / variance
        gains[is_chosen] = -np.inf
        best = int(np.argmax(gains >= gains.max() - _LEAST_GAIN))  # of equal terms, the first
        if gains[best] <= _LEAST_GAIN:
            break
        is_chosen[best] = True
        residual = residual - candidates[best]
        term = Term(
            features=tuple(table.names[feature] for feature in features_of[best]),
            values=candidates[best].copy(),
            strength=float(np.sqrt(mean_squares[best])),
            fidelity=float(1 - weighted_sum(residual**2, shares) / variance),
        )
        terms.append(term)
    return terms
