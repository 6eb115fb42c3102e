"""The results that one report shows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._data.names import find_feature
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind
from treeviz.compute._common.runner import Runner
from treeviz.compute._contributions.contributions import Contributions, contributions
from treeviz.compute._dependence.pdp import PartialDependence, pdp
from treeviz.compute._importances.importances import importances
from treeviz.compute._importances.impurity import has_impurity
from treeviz.compute._importances.permutation import can_permute
from treeviz.compute._importances.result import Importances
from treeviz.compute._intervals.intervals import intervals
from treeviz.compute._intervals.result import Intervals
from treeviz.compute._intervals.spread import has_spread
from treeviz.compute._tree.tree_graph import TreeGraph, tree_graph

_N_FEATURES = 3


@dataclass(frozen=True)
class ReportData:
    """None, or nothing, where the model or the arguments cannot support a panel."""

    model_name: str
    targets: list[Target]
    n_rows: int
    importances: Importances | None
    effects: list[PartialDependence]
    chose_features: bool
    tree: TreeGraph | None
    contributions: Contributions | None
    intervals: Intervals | None


def compute_report(
    model: Any,
    X: Any,
    y: Any,
    train: Any,
    calibration: Any,
    row: int | None,
    features: Sequence[Hashable] | None,
    target: Hashable,
    level: float,
    sample_weight: Any,
    random_state: Any,
    shared: dict[str, Any],
) -> ReportData:
    checks.level(level)
    bound = bind(model, X, y, shared["feature_names"], shared["n_jobs"])
    model, outputs = bound.prepared, bound.outputs
    targets = outputs.choose(target)
    if outputs.n_outputs > 1 and len(targets) > 1:
        raise ValueError(
            f"a report shows one output, but the model has {outputs.n_outputs}; "
            f"pass target={targets[0].key!r} or another"
        )
    if features is not None:
        features = [bound.names[find_feature(bound.names, each)] for each in checks.one_or_many(features)]
    predicted = bound.predict(Runner(shared["n_jobs"]), bound.table)
    own = predicted[:, [each.column for each in targets]]
    if row is None:  # among several classes, the row of median confidence
        row = int(np.argsort(own.max(axis=1), kind="stable")[(len(own) - 1) // 2])
    row = checks.position("row", row, len(own), "rows")
    rows_target = targets[int(own[row].argmax())].key
    weighted: dict[str, Any] = shared | {"target": target, "sample_weight": sample_weight, "random_state": random_state}

    bounds = None
    if outputs.has_response and (train is not None or calibration is not None or has_spread(bound.predictor)):
        known = {"train": train, "calibration": calibration, "random_state": random_state}
        bounds = intervals(model, X, y, level=level, target=rows_target, **known, **shared)
    methods = _importance_methods(bound, Dataset(bound.table, bound.y))
    ranking = importances(model, X, y, method=methods, **weighted) if methods else None
    chosen = features if features is not None else _top_features(bound, ranking)
    scale = "response" if outputs.has_response else "raw"
    # y is passed on only for its name.
    effects = [replace(pdp(model, X, each, y=y, scale=scale, **weighted), _observed=None) for each in chosen]
    tree = reasons = None
    if bound.has_trees:
        tree_target = target if bound.ensemble.values.shape[1] == bound.ensemble.n_outputs else rows_target
        tree = tree_graph(model, X, y, target=tree_target, random_state=random_state, **shared)
    if bound.has_trees or bound.adapter.own_measure:
        method = "path" if bound.has_trees else "shap"
        reasons = contributions(model, X, row=row, method=method, target=rows_target, **shared)
        reasons = replace(reasons, _targets=outputs.choose(rows_target))
    if not (ranking or effects or tree or reasons or bounds):
        raise ValueError("there is nothing to show for this model; pass y, or some features=")
    chose_features = features is None and ranking is not None
    return ReportData(model.name, targets, len(own), ranking, effects, chose_features, tree, reasons, bounds)


def _importance_methods(bound: Bound, data: Dataset) -> list[str]:
    """Permutation comes first, as impurity favours features with many values."""
    speaks_of_users_columns = bound.players()[0] == bound.names
    if can_permute(bound.predictor, data):
        return ["permutation"] + ["impurity"] * (has_impurity(bound.predictor) and speaks_of_users_columns)
    return (
        ["impurity"]
        if has_impurity(bound.predictor)
        else [bound.adapter.own_measure]
        if bound.adapter.own_measure
        else []
    )


def _top_features(bound: Bound, ranking: Importances | None) -> list[Hashable]:
    ranked = [] if ranking is None else [name for name in ranking.to_frame().index if name in bound.names]
    return (ranked or bound.names)[:_N_FEATURES]
