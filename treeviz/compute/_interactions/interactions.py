"""The strength of every pair's interaction, and the model as its few strongest main effects and pairs."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.categories import holds_vectors, is_categorical, require_values
from treeviz._docstrings import fill_parameters
from treeviz._models.outputs import ModelTarget
from treeviz._models.predictor import feature_values
from treeviz.compute._common.study import Study, load_study, settings_of
from treeviz.compute._dependence.grid_predictor import GridPredictor
from treeviz.compute._dependence.steps import find_steps, predict_with_steps
from treeviz.compute._dependence.support import Support
from treeviz.compute._interactions.h_statistic import Selection, decompose
from treeviz.compute._interactions.pairs import DEFAULT_ROWS, MeasuredPairs, Sample, shap_pairs, weighted_sum
from treeviz.results.dependence import MAX_UNSUPPORTED, Grid
from treeviz.results.interactions import Effects, Interactions
from treeviz.results.result import label_index, stack_targets, with_targets

_COLUMNS = {"h": ["strength", "h2", "share"], "shap": ["strength", "share"]}
_MIN_GAIN = 1e-12  # in fidelity; less is rounding error
_LINE_COLUMNS = ("value", "effect", "is_step", "is_point", "is_supported")
_EMPTY_LINE = (np.empty(0), np.empty(0), *np.empty((3, 0), bool))  # gives a table without lines its dtypes

Term = tuple[int, ...]  # the positions of one or two features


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

    These models go through ``predict`` and still give their own margins, also to ``effects``, and to ``pdp`` with
    ``method="interaction"`` or ``scale="raw"``:

    - XGBoost, LightGBM, CatBoost and scikit-learn's gradient boosting, unless a subclass has a ``predict`` of its
      own.
    - ``LogisticRegression``, and Poisson, gamma and Tweedie regressors with a log link, unless their target is
      transformed.
    - Any other regressor inside a transformed target that is not a plain scaler, and CatBoost inside one
      calibrator.

    The rows used, with their weights, are also those that F averages over. A strength that rounding explains reads
    0: for trees, one below 1e-12 of the model's scale. A pair's names are in X's column order, and ``features=``
    changes no number.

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
    for place in measured.kept:
        first, second = measured.source.features[measured.source.pairs[place]].tolist()
        partner = int(second if first == feature else first)
        if measured.measures[:, 0, place].any() and not holds_vectors(study.data.table, partner):
            return partner
    return None


@fill_parameters(interactions)
def effects(
    model: Any,
    X: Any,
    *,
    top: int = 6,
    terms: Sequence[Any] | None = None,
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
    terms : list, optional
        The terms to take, in this order, in place of the best `top`: each a column, or a tuple of one or two.

    Returns
    -------
    Effects

    Notes
    -----
    The candidates are every feature's centred partial dependence at the rows' own values, and the 200
    strongest pairs of `interactions`. A model that is not a sum of trees, or whose Pipeline mixes columns,
    goes through ``predict``, on at most 100 rows and the eight most important features.

    References
    ----------
    Friedman, J. H. and Popescu, B. E. (2008). Predictive learning via rule ensembles. The Annals of Applied
    Statistics, 2(3).

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 4, 10, 14])
    >>> result = compute.effects(model, X, feature_names=["a", "b"])
    >>> result.to_frame().round(3).to_dict("index")
    {('a',): {'strength': 5.0, 'fidelity': 0.862}, ('b',): {'strength': 2.0, 'fidelity': 1.0}}
    >>> result.tables["curves"].loc["a", ["value", "effect"]].to_numpy().tolist()
    [[0.0, -5.0], [1.0, 5.0]]
    """
    arguments = dict(locals())
    study = load_study(arguments)
    checks.at_least("top", top, 1)
    sample = Sample(study, n_rows, target, random_state, max_memory)
    given = None if terms is None else _find_terms(study.feature_names, terms)
    features = None if given is None else sorted({feature for term in given for feature in term})
    for feature in features or ():
        require_values(sample.data.table, feature, study.feature_names[feature])
    measured = decompose(sample, Selection(features, pairs=given))
    chosen = [_choose_terms(measured, position, top, given) for position in range(len(sample.targets))]
    settings = settings_of(arguments, top=top if given is None else None)
    return Effects(_term_tables(measured, chosen), *measured.source.describe("effect"), settings)


def _find_terms(names: list[Hashable], terms: Any) -> list[Term]:
    found = []
    for term in checks.one_or_many(terms):
        features = term if isinstance(term, tuple | list) and term not in names else [term]
        found.append(tuple(sorted(checks.find_feature(names, each, "terms") for each in features)))
    if not found or not all(len(set(term)) == len(term) in (1, 2) for term in found):
        raise ValueError(f"terms must list columns or pairs of them, such as ['a', ('a', 'b')], got {terms!r}")
    return list(dict.fromkeys(found))


def _choose_terms(measured: MeasuredPairs, position: int, top: int, given: list[Term] | None) -> dict[Term, np.ndarray]:
    """The terms of the target at that position, with their values at the rows. A constant margin has none."""
    source, sample, variance = measured.source, measured.source.sample, measured.source.variances[position]
    keys: list[Term] = [(feature,) for feature in source.features.tolist()]
    keys += [tuple(pair) for pair in source.features[source.pairs[measured.kept]].tolist()]
    values = np.vstack([measured.mains[position], measured.values[position]])
    if not variance:
        return {}
    if given is not None:  # a term that no tree holds is flat
        return {term: values[keys.index(term)].copy() if term in keys else np.zeros(values.shape[1]) for term in given}

    # Greedy forward selection, with every coefficient held at 1.
    mean_squares = sample.mean(values**2)
    residual = source.margins[position] - sample.mean(source.margins[position])
    vectors = {feature for feature in source.features.tolist() if holds_vectors(sample.data.table, feature)}
    undrawable = [place for place, term in enumerate(keys) if vectors.intersection(term)]
    chosen: list[int] = []
    for _ in range(min(top, len(keys))):
        gains = (2 * weighted_sum(values, sample.shares * residual) - mean_squares) / variance
        gains[chosen + undrawable] = -np.inf
        best = int(np.argmax(gains >= gains.max() - _MIN_GAIN))  # of equal terms, the first
        if gains[best] <= _MIN_GAIN:
            break
        chosen.append(best)
        residual = residual - values[best]
    return {keys[place]: values[place].copy() for place in chosen}


def _term_tables(measured: MeasuredPairs, chosen: list[dict[Term, np.ndarray]]) -> dict[str, Any]:
    source, sample = measured.source, measured.source.sample
    names, rows = source.names, sample.data.index
    labels = {term: tuple(names[feature] for feature in term) for terms in chosen for term in terms}
    used = sorted({feature for term in labels for feature in term})
    columns = {feature: feature_values(sample.predictor, sample.data.table, feature) for feature in used}
    numeric = {(feature,) for feature, each in columns.items() if not is_categorical(each) and np.isfinite(each).any()}
    support = Support(sample.predictor, sample.data, sample.seed)

    by_row = np.full((len(chosen), len(rows), len(labels)), np.nan)
    term_tables, line_tables = [], []
    for position, (target, terms) in enumerate(zip(sample.targets, chosen, strict=True)):
        residual = source.margins[position] - sample.mean(source.margins[position])
        scores, lines = [], {}
        for term, values in terms.items():
            by_row[position, :, list(labels).index(term)] = values
            residual = residual - values
            scores.append((np.sqrt(sample.mean(values**2)), 1 - sample.mean(residual**2) / source.variances[position]))
            if term in numeric:
                lines[names[term[0]]] = _line(sample, support, target, term[0], columns[term[0]], values)
        index = label_index([labels[term] for term in terms], "term")
        term_tables.append(pd.DataFrame(np.reshape(scores, (-1, 2)), index, ["strength", "fidelity"]))
        joined = [np.concatenate(parts) for parts in zip(_EMPTY_LINE, *lines.values(), strict=True)]
        index = label_index(list(lines), "feature").repeat([len(line[0]) for line in lines.values()])
        line_tables.append(pd.DataFrame(dict(zip(_LINE_COLUMNS, joined, strict=True)), index, copy=False))

    data = pd.DataFrame({feature: column.array for feature, column in columns.items()}, rows)
    data.columns = label_index([names[feature] for feature in used])
    all_rows, all_terms = with_targets(rows, sample.targets), label_index(list(labels.values()), "term")
    return {
        "terms": stack_targets(term_tables, sample.targets),
        "lines": stack_targets(line_tables, sample.targets),
        "by_row": pd.DataFrame(by_row.reshape(len(all_rows), len(labels)), all_rows, all_terms, copy=False),
        "data": data,
        "weights": None if sample.data.weights is None else pd.DataFrame({"weight": sample.data.weights}, rows),
    }


def _line(
    sample: Sample, support: Support, target: ModelTarget, feature: int, values: pd.Series, effect: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The `_LINE_COLUMNS` of a numeric feature's main effect, with the trees' steps if they can be read."""
    numbers = values.to_numpy(np.float32 if values.dtype == np.float16 else None)  # an Index cannot hold float16
    is_finite = np.isfinite(numbers)
    points, first_rows = np.unique(numbers[is_finite], return_index=True)
    heights = effect[is_finite][first_rows]
    is_supported = support.unsupported_share(feature, values, points.astype(float)) <= MAX_UNSUPPORTED
    margins = GridPredictor(
        predictor=sample.predictor,
        data=sample.data,
        runner=sample.runner,
        features=[feature],
        targets=[target],
        is_raw=True,
    )
    if not margins.uses_kernel or len(points) == 1:
        return points.astype(float), heights, np.zeros(len(points), bool), np.ones(len(points), bool), is_supported

    grid = Grid(name=sample.study.feature_names[feature], points=pd.Index(points), has_missing=False)
    steps = find_steps(sample.predictor.require_trees("Steps"), feature, grid, values)
    predictions, steps = predict_with_steps(margins, grid, steps)
    heights = predictions.average[steps.cells, 0] - (predictions.by_point[0, 0] - heights[0])
    nearest = grid.locate(pd.Series(steps.probes))
    return steps.x, heights, np.ones(len(heights), bool), steps.is_point, is_supported[nearest]
