"""The model as its few strongest main effects and pairs, with the share of it that they carry."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._docstrings import fill_parameters
from treeviz._models.missing_numbers import feature_values
from treeviz._models.predictor import Predictor
from treeviz.compute._common.loading import load
from treeviz.compute._common.result import seed_setting
from treeviz.compute._common.runner import Runner
from treeviz.compute._interactions.effects_result import Effects, Term
from treeviz.compute._interactions.h_statistic import Decomposition, decompose
from treeviz.compute._interactions.interactions import interactions
from treeviz.compute._interactions.main_curves import with_curves
from treeviz.compute._interactions.pair_source import Selection
from treeviz.compute._interactions.request import DEFAULT_ROWS, make_request, weighted_sum

_MIN_GAIN = 1e-12  # in fidelity; less is rounding error

# Terms' centred values at the rows, by the positions of their features.
Candidates = dict[tuple[int, ...], np.ndarray]
# From all the candidates, the centred margins and the rows' shares, to the chosen ones in order.
Pick = Callable[[Candidates, np.ndarray, np.ndarray], Candidates]


@fill_parameters(interactions)
def effects(
    model: Any,
    X: Any,
    *,
    top: int = 6,
    n_rows: int | None = DEFAULT_ROWS,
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
    terms: Sequence[tuple[int, ...]] | None = None,
    n_rows: int | None = DEFAULT_ROWS,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Effects:
    """`effects` for a model that is loaded already.

    `terms`, each the positions of one or two features, are taken in their order in place of the best `top`.
    """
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
    if terms is None:
        decomposition = decompose(request, Selection())
        pick = partial(_best_terms, top=top)
    else:
        given = list(dict.fromkeys(tuple(sorted(term)) for term in terms))
        features = sorted({feature for term in given for feature in term})
        decomposition = decompose(request, Selection(features=features, pairs=given))
        pick = partial(_given_terms, given=given)
    by_target = [_measure_terms(decomposition, position, pick) for position in range(len(request.targets))]
    used = {name for own_terms in by_target for term in own_terms for name in term.features}
    table = decomposition.request.data.table
    term_values = {
        name: feature_values(predictor, table, feature).copy()
        for feature, name in enumerate(predictor.features.names)
        if name in used
    }
    by_target = with_curves(decomposition.request, by_target, term_values)
    return Effects(
        _terms=by_target,
        _feature_values=term_values,
        _shares=decomposition.request.shares,
        _scope=decomposition.table.scope,
        _settings={"top": top, "n_rows": n_rows, **seed_setting(random_state)},
    )


def _measure_terms(decomposition: Decomposition, position: int, pick: Pick) -> list[Term]:
    """The terms of the target at that position. There are none if its margin does not vary."""
    table, shares = decomposition.table, decomposition.request.shares
    residual = decomposition.request.centered(decomposition.margins[position])
    variance = table.variances[position]
    if not variance:
        return []

    keys: list[tuple[int, ...]] = [(feature,) for feature in table.features.tolist()]
    keys += [tuple(pair) for pair in table.pairs[table.measured.kept].tolist()]
    candidates = dict(zip(keys, [*table.measured.mains[position], *table.measured.values[position]], strict=True))
    terms = []
    for features, values in pick(candidates, residual, shares).items():
        residual = residual - values
        term = Term(
            features=tuple(table.names[feature] for feature in features),
            values=values.copy(),
            strength=float(np.sqrt(weighted_sum(values**2, shares))),
            fidelity=float(1 - weighted_sum(residual**2, shares) / variance),
        )
        terms.append(term)
    return terms


def _best_terms(candidates: Candidates, margins: np.ndarray, shares: np.ndarray, *, top: int) -> Candidates:
    """Greedy forward selection, with every coefficient held at 1."""
    keys = list(candidates)
    values = np.reshape(list(candidates.values()), (len(keys), len(margins)))
    mean_squares = weighted_sum(values**2, shares)
    variance = weighted_sum(margins**2, shares)
    residual = margins
    chosen: list[int] = []
    for _ in range(min(top, len(keys))):
        gains = (2 * weighted_sum(values, shares * residual) - mean_squares) / variance
        gains[chosen] = -np.inf
        best = int(np.argmax(gains >= gains.max() - _MIN_GAIN))  # of equal terms, the first
        if gains[best] <= _MIN_GAIN:
            break
        chosen.append(best)
        residual = residual - values[best]
    return {keys[place]: values[place] for place in chosen}


def _given_terms(
    candidates: Candidates, margins: np.ndarray, shares: np.ndarray, *, given: list[tuple[int, ...]]
) -> Candidates:
    """A term that no tree holds is flat."""
    return {term: candidates.get(term, np.zeros(len(margins))) for term in given}
