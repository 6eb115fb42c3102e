"""How much each feature matters to the model as a whole."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from treeviz._data.dataset import Dataset
from treeviz._docstrings import fill_parameters
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common import checks
from treeviz.compute._common.groups import read_groups
from treeviz.compute._common.loading import load_optional_rows
from treeviz.compute._common.result import seed_setting
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import detect_training_rows
from treeviz.compute._importances.methods import METHODS, choose_methods
from treeviz.compute._importances.request import Request, Scores
from treeviz.compute._importances.result import Importances
from treeviz.compute._importances.shuffler import shuffles


@fill_parameters()
def importances(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    method: str | Sequence[str] | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
    groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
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
        SHAP value; needs X), or CatBoost's own ``"prediction_change"``. The default is impurity,
        and permutation too if X and y are given.
    scoring : str or scorer, optional
        A scikit-learn scorer for permutation. The default suits the model's objective: squared error, the
        Brier score, the pinball or expectile loss, a survival model's negative log-likelihood, or a ranker's
        share of pairs of rows in the wrong order.
    n_repeats : int, default 5
        Shuffles per feature.
    groups : dict, optional
        ``{name: [columns]}``. A group is shuffled and credited as one feature.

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
        groups=groups,
        target=target,
        random_state=random_state,
        n_jobs=n_jobs,
        max_memory=max_memory,
        progress=progress,
    )


def importances_of(
    predictor: Predictor,
    data: Dataset | None,
    *,
    method: str | Sequence[str] | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
    groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Importances:
    """`importances` of a model and rows that are loaded already."""
    n_repeats = checks.at_least("n_repeats", n_repeats, 1)
    generator = checks.random_state(random_state)
    runner = Runner(n_jobs, progress)
    methods = choose_methods(predictor, data, method)
    targets = predictor.outputs.choose(target)
    group_of = read_groups(predictor.features.names, groups)

    orders = None
    if data is not None and any(METHODS[name].shuffles for name in methods):
        checks.memory(n_repeats * (len(predictor.features.names) + len(data) // 2), max_memory, "lower n_repeats")
        orders = shuffles(len(data), n_repeats, generator)
    elif scoring is not None:
        raise ValueError("scoring= applies to permutation importance only; pass X, y and method='permutation'")
    request = Request(
        predictor=predictor,
        data=data,
        target=None if target is None else targets[0],
        group_of=group_of,
        scoring=scoring,
        orders=orders,
        runner=runner,
    )
    scores = {name: METHODS[name].compute(request) for name in methods}

    settings: dict[str, Any] = {"n_repeats": n_repeats, "target": target, **seed_setting(random_state)}
    if groups is not None:
        settings["groups"] = {name: checks.one_or_many(members) for name, members in groups.items()}
    if isinstance(scoring, str):
        settings["scoring"] = scoring
    return _assemble(request, scores, settings)


def _assemble(request: Request, scores: dict[str, Scores], settings: dict[str, Any]) -> Importances:
    predictor = request.predictor
    columns, repeats = {}, {}
    for name, each in scores.items():
        columns[name] = each.values
        if each.repeats is not None:
            columns[f"{name}_std"] = each.repeats.std(axis=1, ddof=0)
            repeats[name] = each.repeats
    frame = pd.concat(columns, axis=1, sort=False).rename_axis("feature")
    frame = frame.sort_values(list(scores), ascending=False, kind="stable")

    raw_impurity, is_gain = None, False
    if "impurity" in scores and isinstance(predictor, TreePredictor):
        raw_impurity = _in_order(scores["impurity"].unscaled, frame.index)
        is_gain = predictor.trees.criterion is None
    seen_rows = None
    if "permutation" in scores and request.data is not None:
        seen_rows = detect_training_rows(predictor, request.data.table, request.runner)
    return Importances(
        _frame=frame,
        _methods=list(scores),
        repeats={name: _in_order(each, frame.index) for name, each in repeats.items()},
        raw_impurity=raw_impurity,
        _loss=next((scores[name].loss for name in repeats), None),
        _scorer=settings.get("scoring"),
        _is_gain=is_gain,
        _seen_rows=seen_rows,
        _targets=request.targets,
        _unit=predictor.outputs.link.unit,
        _settings=settings,
    )


def _in_order(values: Any, features: pd.Index) -> Any:
    """A Series or a frame in the order of the features, of which it may lack some."""
    return values.reindex(features[features.isin(values.index)])
