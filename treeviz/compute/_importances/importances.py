"""How much each feature matters to the model as a whole."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.names import find_feature
from treeviz._kernels import walk
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target
from treeviz._models.quantities import Quantity, Unit
from treeviz._text import number_format
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind
from treeviz.compute._common.result import Result
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import detect_training_rows, verified_bags
from treeviz.compute._contributions.contributions import explain, require_contributions
from treeviz.compute._importances.impurity import impurity_importance
from treeviz.compute._importances.permutation import Shuffler, shuffles
from treeviz.compute._importances.scoring import Scorer, SquaredLoss

_METHODS = ("impurity", "permutation", "oob", "shap", "prediction_change")


@dataclass(frozen=True, eq=False, repr=False)
class Importances(Result):
    """One importance per feature and method.

    Attributes
    ----------
    repeats : dict of DataFrame
        For ``"permutation"`` and ``"oob"``: one row per feature and one column per shuffle.
    raw_impurity : Series or None
        Impurity importance before it is scaled to sum to 1: the mean over a forest's trees, or a
        booster's total gain.
    """

    _frame: pd.DataFrame
    repeats: dict[str, pd.DataFrame] = field(default_factory=dict)
    raw_impurity: pd.Series | None = None
    _loss: str = "Rise in squared error"
    _is_gain: bool = False
    _seen_rows: str | None = None  # set if the permuted rows were seen in fitting
    _targets: Sequence[Target] = ()
    _unit: Unit = Unit.RESPONSE  # of SHAP values on a raw scale

    def to_frame(self) -> pd.DataFrame:
        """One row per feature, the most important first, and one column per method."""
        return self._frame.copy()

    @property
    def _methods(self) -> list[str]:
        return [name for name in self._frame.columns if name in _METHODS]

    def _summary(self) -> str:
        leaders = ", ".join(map(str, self._frame.index[:3]))
        seen = f", on {self._seen_rows}" if self._seen_rows else ""
        features = number_format.count(len(self._frame), "feature")
        return f"{' and '.join(self._methods)} of {features}{seen}; first {leaders}"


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
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Importances:
    """Measure how much each feature matters.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features), optional
    y : array of shape (rows,) or (rows, outputs), optional
    method : str or list of str, optional
        ``"impurity"`` (MDI), ``"permutation"`` (MDA; needs X and y), ``"oob"`` (permutation on the
        training rows, each with only the trees that did not see it), ``"shap"`` (mean absolute
        SHAP value; needs X), or CatBoost's own ``"prediction_change"``. The default is impurity,
        and permutation too if X and y are given.
    scoring : str or scorer, optional
        A scikit-learn scorer for permutation. The default is squared error, or the Brier score.
    n_repeats : int
        Shuffles per feature.
    groups : dict, optional
        ``{name: [columns]}``. A group is shuffled and credited as one feature.
    feature_names, target, sample_weight, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.

    Returns
    -------
    Importances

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
    n_repeats, generator = checks.at_least("n_repeats", n_repeats, 1), checks.random_state(random_state)
    runner = Runner(n_jobs, progress)
    bound = bind(model, X, y, feature_names, n_jobs, needs_rows=False)
    methods = _methods(bound, method)
    targets = bound.outputs.choose(target)
    group_of = _read_groups(bound, groups)
    shuffling = [name for name in methods if name in ("permutation", "oob")]
    if scoring is not None and not shuffling:
        raise ValueError("scoring= applies to permutation importance only; pass X, y and method='permutation'")
    if sample_weight is not None and not bound.has_rows:
        raise ValueError("sample_weight was given without X; pass both")
    weights = checks.weights(sample_weight, bound.table) if bound.has_rows else None
    if shuffling:
        checks.memory(n_repeats * (len(bound.names) + len(bound.table) // 2), max_memory, "lower n_repeats")
        orders = shuffles(len(bound.table), n_repeats, generator)

    credited, players = _grouped_players(bound, group_of)
    columns: dict[str, pd.Series] = {}
    repeats: dict[str, pd.DataFrame] = {}
    raw_impurity, loss = None, Importances._loss
    for name in methods:
        if name == "impurity":
            shares, raw = impurity_importance(bound.prepared.require_trees("This")[0], players, len(credited))
            columns[name], raw_impurity = pd.Series(shares, credited), pd.Series(raw, credited, name="raw_impurity")
        elif name == "prediction_change":
            shares = np.bincount(players, bound.adapter.own_importances() / 100, len(credited))
            columns[name] = pd.Series(shares, credited)
        elif name == "shap":
            columns[name] = pd.Series(_mean_shap(bound, targets, players, len(credited), weights, runner), credited)
        else:
            narrowed = None if target is None else targets[0]
            repeats[name], loss = _permute(bound, name, scoring, narrowed, weights, group_of, orders, runner)
            columns[name], columns[f"{name}_std"] = repeats[name].mean(axis=1), repeats[name].std(axis=1, ddof=0)

    frame = pd.concat(columns, axis=1, sort=False).rename_axis("feature")
    frame = frame.sort_values(methods, ascending=False, kind="stable")
    return Importances(
        frame,
        {name: _in_order(each, frame.index) for name, each in repeats.items()},
        None if raw_impurity is None else _in_order(raw_impurity, frame.index),
        _loss=loss,
        _is_gain=raw_impurity is not None and bound.prepared.require_trees("This")[0].criterion is None,
        _seen_rows=detect_training_rows(bound.predictor, bound.table, runner) if "permutation" in methods else None,
        _targets=targets,
        _unit=bound.outputs.link.unit,
    )


def _grouped_players(bound: Bound, group_of: dict[Hashable, Hashable]) -> tuple[pd.Index, np.ndarray]:
    """As `Bound.players`, with each group as one player."""
    names, players = bound.players()
    places, credited = pd.Index([group_of.get(name, name) for name in names], tupleize_cols=False).factorize()
    return credited, places[players].astype(np.uint32)


def _in_order(values: Any, features: pd.Index) -> Any:
    return values.reindex(features[features.isin(values.index)])


def has_impurity(bound: Bound) -> bool:
    trees = bound.prepared.trees
    return trees is not None and all(tree.gain is not None or tree.impurity is not None for tree in trees.trees[:1])


def can_permute(bound: Bound) -> bool:
    return bound.outputs.has_response and (
        bound.y is not None or (bound.has_rows and bound.outputs.quantity is Quantity.ANOMALY)
    )


def _methods(bound: Bound, method: Any) -> list[str]:
    if method is None:
        methods = ["impurity"] * has_impurity(bound) + ["permutation"] * can_permute(bound)
        methods = methods or [bound.adapter.own_measure or "permutation"]
    else:
        methods = list(method) if isinstance(method, list | tuple) and method else [method]
    for name in methods:
        checks.one_of("method", name, _METHODS)
        if name == "impurity" and not has_impurity(bound):
            instead = "Pass X and y for permutation importance."
            if bound.adapter.own_measure is None:
                bound.prepared.require_trees("Impurity importance", instead)
            raise ValueError(f"this {bound.prepared.name} stores no impurity or gain. {instead}")
        if name == "prediction_change" and bound.adapter.own_measure != name:
            raise ValueError("method='prediction_change' is CatBoost's own measure; pass 'impurity' or 'permutation'")
        if name == "shap":
            require_contributions(bound, name)
            if not bound.has_rows:
                raise ValueError("method='shap' needs rows; pass X")
        if name in ("permutation", "oob"):
            bound.require_response("Permutation importance", "pass method='impurity' or 'shap'")
            if not can_permute(bound):
                raise ValueError(
                    f"{name} importance of this {bound.prepared.name} needs rows and their true values; pass X and y"
                )
    return list(dict.fromkeys(methods))


def _read_groups(bound: Bound, groups: Any) -> dict[Hashable, Hashable]:
    """The group of each feature that is in one."""
    if groups is None:
        return {}
    if not isinstance(groups, Mapping):
        raise TypeError(f"groups must be a dict from a name to a list of columns, got {type(groups).__name__}")
    group_of: dict[Hashable, Hashable] = {}
    for group, members in groups.items():
        members = checks.one_or_many(members)
        if not members:
            raise ValueError(f"group {group!r} is empty; list its columns or leave it out")
        for member in members:
            name = bound.names[find_feature(bound.names, member, f"in group {group!r},")]
            if group_of.setdefault(name, group) != group:
                raise ValueError(f"column {name!r} is in the groups {group_of[name]!r} and {group!r}; keep it in one")
    if clash := [group for group in groups if group in bound.names and group not in group_of]:
        raise ValueError(f"group {clash[0]!r} has the name of a column outside it; give the group another name")
    return group_of


def _mean_shap(
    bound: Bound, targets: list[Target], players: np.ndarray, n_players: int, weights: np.ndarray | None, runner: Runner
) -> np.ndarray:
    weights = np.ones(len(bound.table)) if weights is None else weights
    total = np.zeros((1, n_players))
    for rows, values, _ in explain(bound, bound.table, "shap", targets, players, n_players, runner):
        # Added row by row, so that the chunks' sizes, and with them n_jobs, leave no trace.
        total = np.cumsum(np.vstack([total, np.abs(values).mean(axis=0) * weights[rows, None]]), axis=0)[-1:]
    return np.asarray(total[0] / weights.sum())


def _permute(
    bound: Bound,
    method: str,
    scoring: Any,
    target: Target | None,
    weights: np.ndarray | None,
    group_of: dict[Hashable, Hashable],
    orders: np.ndarray,
    runner: Runner,
) -> tuple[pd.DataFrame, str]:
    """The repeats, and the name of what they measure."""
    is_unsupervised = bound.outputs.quantity is Quantity.ANOMALY
    truth = bound.predict(runner, bound.table) if is_unsupervised or bound.y is None else bound.outputs.truth(bound.y)
    counted = walk.ALL_TREES
    if method == "oob":
        bags = verified_bags(
            bound.predictor, bound.table, truth, runner, "X", "use method='permutation' on held-out rows"
        )
        counted, weights = ~bags.in_bag, bags.has_tree * (1.0 if weights is None else weights)
    measure = (
        SquaredLoss.of(bound, truth, target, weights)
        if scoring is None
        else Scorer(bound, scoring, truth, target, weights)
    )
    if method == "oob" and measure.needs_model:
        raise ValueError(
            "method='oob' cannot use a function that takes the whole model; pass a scorer's name or make_scorer(...)"
        )
    members: dict[Hashable, list[int]] = {}
    for position, name in enumerate(bound.names):
        members.setdefault(group_of.get(name, name), []).append(position)
    rises = Shuffler(bound, runner, orders, counted).rises(list(members.values()), measure)
    repeats = pd.DataFrame(rises + 0.0, pd.Index(list(members), tupleize_cols=False)).rename_axis(columns="repeat")
    return repeats, "Squared change in anomaly score" if is_unsupervised and scoring is None else measure.label
