"""The strength of every pair's interaction."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._docstrings import fill_parameters
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._interactions.h_statistic import Selection, decompose
from treeviz.compute._interactions.pairs import DEFAULT_ROWS, MeasuredPairs, Sample
from treeviz.compute._interactions.shap_pairs import shap_pairs
from treeviz.results.interactions import Interactions
from treeviz.results.result import label_index, stack_targets, with_targets

_COLUMNS = {"h": ["strength", "h2", "share"], "shap": ["strength", "share"]}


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

    References
    ----------
    Friedman, J. H. and Popescu, B. E. (2008). Predictive learning via rule ensembles. The Annals of Applied
    Statistics, 2(3).

    Lundberg, S. M. et al. (2020). From local explanations to global understanding with explainable AI for trees.
    Nature Machine Intelligence, 2.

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
    arguments = dict(locals())
    study = load_study(arguments)
    checks.one_of("method", method, tuple(_COLUMNS))
    sample = Sample(study, n_rows, target, random_state, max_memory)
    chosen = None if features is None else checks.one_or_many(features)
    _, wanted = find_features(study, method, chosen)
    measured = decompose(sample, Selection(wanted)) if method == "h" else shap_pairs(sample, wanted)
    tables = _tables(measured, _COLUMNS[method])
    return Interactions(tables, *measured.source.describe(method), settings_of(arguments, features=chosen))


def _tables(measured: MeasuredPairs, columns: list[str]) -> dict[str, pd.DataFrame]:
    source, targets = measured.source, measured.source.sample.targets
    names = label_index(source.names, "feature")
    pairs = pd.MultiIndex([names, names], source.features[source.pairs].T, names=["feature_1", "feature_2"])
    by_target = []
    for measures, variance in zip(measured.measures, source.variances, strict=True):
        order = np.argsort(-measures[0], kind="stable")
        ranked = measures.T[order]
        ranked[:, -1] /= variance or np.nan  # from the pair's variance to its share
        by_target.append(pd.DataFrame(ranked, pairs[order], columns, copy=False))
    rows = with_targets(source.sample.data.index, targets)
    values = measured.values.transpose(1, 0, 2).reshape(len(measured.kept), len(rows)).T
    return {
        "pairs": stack_targets(by_target, targets),
        "features": pd.DataFrame({"is_measured": np.isin(np.arange(len(names)), source.measured)}, names),
        "by_row": pd.DataFrame(values, rows, pairs[measured.kept], copy=False),
    }


def find_features(study: Study, method: str | None, features: Any) -> tuple[list[Hashable], list[int] | None]:
    """The names that a method can pair, and the sorted positions among them of `features=`, if that was given."""
    names = study.predictor.features.credit()[0] if method == "shap" else study.feature_names
    if features is None:
        return names, None
    positions = sorted({checks.find_feature(names, each, "features") for each in checks.one_or_many(features)})
    if len(positions) < 2:
        raise ValueError(f"features must name at least two columns to make a pair, got {features!r}; None uses all")
    return names, positions


def strongest_partner(study: Study, feature: int, target: Hashable = None) -> int | None:
    """The feature that interacts most with `feature`, as `interactions` would rank them. None if none does."""
    measured = decompose(Sample(study, DEFAULT_ROWS, target, 0, checks.MAX_MEMORY), Selection(partner=feature))
    if not measured.measures[:, 0].any():
        return None
    first, second = measured.source.features[measured.source.pairs[measured.kept[0]]]
    return int(second if first == feature else first)
