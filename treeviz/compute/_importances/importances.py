"""How much each feature matters to the model as a whole."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treeviz import _checks as checks
from treeviz._data.dataset import Dataset
from treeviz._data.sampling import sample_weighted_rows
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.groups import read_groups
from treeviz.compute._common.loading import load_optional_rows
from treeviz.compute._common.result import seed_setting
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows
from treeviz.compute._importances.correlation import auto_groups, correlated_sets
from treeviz.compute._importances.default import default_method, offer_of
from treeviz.compute._importances.impurity import has_impurity
from treeviz.compute._importances.methods import METHODS, read_methods
from treeviz.compute._importances.request import Request, Scores
from treeviz.compute._importances.result import Importances
from treeviz.compute._importances.shuffler import shuffles

SHAP_ROWS = 1000
_MAX_CORRELATED = 40  # more features than a picture has bars


@fill_parameters()
def importances(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    method: str | Sequence[str] | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
    n_rows: int | None = SHAP_ROWS,
    groups: Mapping[Hashable, Sequence[Hashable]] | str | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    offset: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Importances:
    """Measure how much each feature matters.

    Parameters
    ----------
    X : table of shape (rows, features), optional
        The rows to shuffle or to explain, best ones that the model has not seen. Impurity needs none.
    method : str or list of str, optional
        ``"impurity"`` (MDI), ``"permutation"`` (MDA; needs X and y), ``"oob"`` (permutation on the
        training rows, each with only the trees that did not see it), ``"shap"`` (mean absolute
        SHAP value; needs X), ``"conditional"`` (permutation among rows that are alike in the other
        features), or CatBoost's own ``"prediction_change"``.

        The default is impurity for the model alone, SHAP with X, and permutation with X and y. If
        these are found to hold the training rows, it is ``"oob"`` where that can serve, and else
        SHAP, unless `scoring` is given. The default's frame has impurity too.
    scoring : str or scorer, optional
        A scikit-learn scorer for permutation. The default suits the model's objective: squared error, the
        Brier score, the pinball or expectile loss, a survival model's negative log-likelihood, or a ranker's
        share of pairs of rows in the wrong order.
    n_repeats : int, default 5
        Shuffles per feature.
    n_rows : int or None, default 1000
        The most rows that SHAP explains. From a longer table a seeded sample is taken. None uses all.
        Shuffling always uses all.
    groups : dict or "auto", optional
        ``{name: [columns]}``. A group is shuffled and credited as one feature. ``"auto"`` joins features
        whose absolute Spearman correlation is at least 0.7, by average linkage, on 20 to 5,000 rows of X.
        It passes over unordered categories with more than two values.

    Returns
    -------
    Importances
        One importance per feature and method.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> model = DecisionTreeRegressor().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4])
    >>> compute.importances(model, feature_names=["a", "b"]).to_frame()
             impurity
    feature
    a             0.9
    b             0.1
    """
    predictor, data = load_optional_rows(
        model, X, y=y, sample_weight=sample_weight, offset=offset, feature_names=feature_names, n_jobs=n_jobs
    )
    return importances_of(
        predictor,
        data,
        method=method,
        scoring=scoring,
        n_repeats=n_repeats,
        n_rows=n_rows,
        groups=groups,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )


@dataclass(frozen=True)
class Choice:
    """The methods to show, and whether the model saw the rows to shuffle."""

    methods: list[str]
    is_default: bool
    seen_rows: SeenRows | None


def choose(predictor: Predictor, data: Dataset | None, method: Any, scoring: Any, runner: Runner) -> Choice:
    if method is None:
        offer = offer_of(predictor, data, scoring, runner)
        return Choice(read_methods(predictor, data, default_method([offer])), True, offer.seen_rows)
    methods = read_methods(predictor, data, method)
    if data is None or not {"permutation", "conditional"} & set(methods):
        return Choice(methods, False, None)
    return Choice(methods, False, detect_training_rows(predictor, data.table, runner))


def importances_of(
    predictor: Predictor,
    data: Dataset | None,
    *,
    method: str | Sequence[str] | Choice | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
    n_rows: int | None = SHAP_ROWS,
    max_shuffled_rows: int | None = None,
    groups: Mapping[Hashable, Sequence[Hashable]] | str | None = None,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Importances:
    """`importances` of a model and rows that are loaded already.

    Training rows are recognised only as a whole. So a caller that splits them passes the `Choice` that it made on all,
    and one that wants a sample passes all and `max_shuffled_rows`.
    """
    n_repeats = checks.at_least("n_repeats", n_repeats, 1)
    n_rows = None if n_rows is None else checks.at_least("n_rows", n_rows, 1)
    generator = checks.random_state(random_state)
    runner = Runner(n_jobs, progress)
    choice = method if isinstance(method, Choice) else choose(predictor, data, method, scoring, runner)
    targets = predictor.outputs.choose(target)
    named_groups = resolve_groups(predictor, data, groups, max_memory)

    orders = None
    shuffled_rows: slice | np.ndarray = slice(None)
    if data is not None and any(METHODS[name].shuffles for name in choice.methods):
        n_shuffled = len(data)
        if max_shuffled_rows is not None and n_shuffled > max_shuffled_rows:
            sample = sample_weighted_rows(data.row_weights, max_shuffled_rows, checks.seed(random_state))
            shuffled_rows, n_shuffled = sample, len(sample)
        checks.memory(n_repeats * (len(predictor.features.names) + n_shuffled // 2), max_memory, "lower n_repeats")
        orders = shuffles(n_shuffled, n_repeats, generator)
    elif scoring is not None:
        raise ValueError("scoring= applies to permutation importance only; pass X, y and method='permutation'")
    request = Request(
        predictor=predictor,
        data=data,
        target=None if target is None else targets[0],
        group_of=read_groups(predictor.features.names, named_groups),
        scoring=scoring,
        orders=orders,
        shuffled_rows=shuffled_rows,
        n_rows=n_rows,
        seed=checks.seed(random_state) if "shap" in choice.methods else 0,
        runner=runner,
    )
    methods = choice.methods
    # A calibrator's impurity would describe only the classifier inside.
    if choice.is_default and has_impurity(predictor) and not predictor.prepared.wraps_classifier:
        methods = list(dict.fromkeys([*methods, "impurity"]))
    scores = {name: METHODS[name].compute(request) for name in methods}

    settings = {"n_repeats": n_repeats, "n_rows": n_rows, "target": target, **seed_setting(random_state)}
    if groups is not None:
        settings["groups"] = groups if isinstance(groups, str) else named_groups
    if isinstance(scoring, str):
        settings["scoring"] = scoring
    return _assemble(request, choice, scores, named_groups, settings)


def resolve_groups(
    predictor: Predictor, data: Dataset | None, groups: Any, max_memory: int
) -> dict[Hashable, list[Hashable]]:
    """The members of each group."""
    if isinstance(groups, str) and groups == "auto":
        return auto_groups(predictor, data, max_memory)
    if groups is not None and not isinstance(groups, Mapping):
        raise TypeError(f"groups must be a dict from a name to a list of columns, or 'auto', got {groups!r}")
    return {name: checks.one_or_many(members) for name, members in (groups or {}).items()}


def _assemble(
    request: Request,
    choice: Choice,
    scores: dict[str, Scores],
    groups: dict[Hashable, list[Hashable]],
    settings: dict[str, Any],
) -> Importances:
    predictor = request.predictor
    columns, repeats = {}, {}
    for name, each in scores.items():
        columns[name] = each.values
        if each.repeats is not None:
            columns[f"{name}_std"] = each.repeats.std(axis=1, ddof=0)
            columns[f"{name}_se"], columns[f"{name}_clear"] = each.se, each.is_clear
            repeats[name] = each.repeats
    frame = pd.concat(columns, axis=1, sort=False).rename_axis("feature")
    frame = frame.sort_values(list(scores), ascending=False, kind="stable")
    for name in repeats:  # a step's outputs have an impurity, but are not shuffled
        frame[f"{name}_clear"] = frame[f"{name}_clear"].eq(True)

    raw_impurity, is_gain = None, False
    if "impurity" in scores and isinstance(predictor, TreePredictor):
        raw_impurity = _in_order(scores["impurity"].unscaled, frame.index)
        is_gain = predictor.trees.criterion is None
    return Importances(
        _frame=frame,
        _methods=choice.methods,
        _is_default=choice.is_default,
        _shuffles={name: each.shuffles for name, each in scores.items() if each.shuffles is not None},
        groups=groups,
        repeats={name: _in_order(each, frame.index) for name, each in repeats.items()},
        raw_impurity=raw_impurity,
        _loss=next((scores[name].loss for name in repeats), None),
        _scorer=settings.get("scoring"),
        _is_gain=is_gain,
        _seen_rows=choice.seen_rows,
        _n_sampled=scores["shap"].n_sampled if "shap" in scores else None,
        _correlated=_correlated(request, frame, choice.methods),
        _targets=request.targets,
        _unit=predictor.outputs.link.unit,
        _settings=settings,
    )


def _correlated(request: Request, frame: pd.DataFrame, methods: Sequence[str]) -> list[list[Hashable]]:
    """Sets among the leading features that the model uses, which can stand in for each other."""
    affected = [name for name in methods if name in ("permutation", "oob", "shap")]
    if request.data is None or not affected:
        return []
    used = frame.index[frame[affected[0]].abs() > 0][:_MAX_CORRELATED]
    features = [request.members[name][0] for name in used if len(request.members.get(name, ())) == 1]
    return correlated_sets(request.predictor, request.data, features)


def _in_order(values: Any, features: pd.Index) -> Any:
    """A Series or a frame in the order of the features, of which it may lack some."""
    return values.reindex(features[features.isin(values.index)])
