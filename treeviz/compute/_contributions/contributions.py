"""Prediction = base + one contribution per feature."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.categories import readable
from treeviz._data.table import Rows, Table
from treeviz._kernels import shapley, walk
from treeviz._kernels.simd import LANES
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target
from treeviz._models.quantities import Unit
from treeviz._text import number_format
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind, chosen_rows
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.runner import Runner, Task, slices

_OWN_SHAP_ROWS = 5000


@dataclass(frozen=True)
class FeatureValues:
    """The values to show beside the contributions."""

    table: Table
    position_of: dict[Hashable, int]
    categorical: frozenset[int]
    made_by_steps: dict[Hashable, np.ndarray]

    def take(self, rows: Rows) -> "FeatureValues":
        made = {name: values[rows] for name, values in self.made_by_steps.items()}
        return replace(self, table=self.table.take(rows), made_by_steps=made)

    def of(self, name: Hashable) -> pd.Series | None:
        if name in self.position_of:
            position = self.position_of[name]
            return readable(self.table.column(position), position in self.categorical)
        return pd.Series(self.made_by_steps[name]) if name in self.made_by_steps else None


@dataclass(frozen=True, eq=False, repr=False)
class Contributions(Result):
    """How much each feature moved each prediction away from the base.

    Attributes
    ----------
    method : {"path", "shap"}
    scale : {"response", "raw"}
        Where base, contributions and prediction lie: in the prediction's own units, or on a
        booster's margin, such as log-odds.
    """

    method: str
    scale: str
    _values: np.ndarray  # (targets, rows, features)
    _bases: np.ndarray
    _features: list[Hashable]
    _index: pd.Index
    _targets: list[Target]
    _data: FeatureValues
    _unit: Unit = Unit.RESPONSE  # of the raw scale
    _responses: np.ndarray | None = None  # on the raw scale: (targets, base then rows) in the prediction's units
    _weights: np.ndarray | None = None

    @property
    def base(self) -> np.ndarray:
        """The model's average prediction in fitting, once per row of the frame."""
        return np.repeat(self._bases, len(self._index))

    @property
    def prediction(self) -> np.ndarray:
        """Base plus contributions, once per row of the frame."""
        return np.asarray(self.base + self._values.sum(axis=2).ravel())

    def to_frame(self) -> pd.DataFrame:
        """One row per row of X, and one column per feature."""
        index = index_with_targets(self._index, self._targets)
        columns = pd.Index(self._features, tupleize_cols=False)
        return pd.DataFrame(self._values.reshape(len(index), -1), index, columns, copy=True)

    def _summary(self) -> str:
        sizes = (
            f"{number_format.count(len(self._index), 'row')} × {number_format.count(len(self._features), 'feature')}"
        )
        targets = f" × {len(self._targets)} targets" * (len(self._targets) > 1)
        return f"{self.method}, {sizes}{targets}, on the {self._unit or self.scale} scale"

    @cached_property
    def _totals(self) -> dict[str, np.ndarray]:
        """Each aggregate over the rows: (targets, features)."""
        weights = np.ones(len(self._index)) if self._weights is None else self._weights
        chunks = slices(len(weights), 4096)
        total = np.sum([weights[rows] @ self._values[:, rows] for rows in chunks], axis=0)
        size = np.sum([weights[rows] @ np.abs(self._values[:, rows]) for rows in chunks], axis=0)
        return {"mean_abs": size / weights.sum(), "mean": total / weights.sum(), "sum": total}

    def _select(self, row: Any = None, target: Any = None) -> "Contributions":
        chosen = self
        if row is not None:
            row = checks.position("row", row, len(self._index), "rows")
            responses = None if self._responses is None else self._responses[:, [0, row + 1]]
            values, index, data = self._values[:, [row]], self._index[[row]], self._data.take([row])
            chosen = replace(self, _values=values, _index=index, _data=data, _responses=responses, _weights=None)
        kept = target_positions(self._targets, target)
        if len(kept) == len(self._targets):
            return chosen
        only = slice(kept[0], kept[0] + 1)
        responses = None if chosen._responses is None else chosen._responses[only]
        return replace(
            chosen,
            _values=chosen._values[only],
            _bases=self._bases[only],
            _targets=self._targets[only],
            _responses=responses,
        )


def contributions(
    model: Any,
    X: Any,
    *,
    row: int | None = None,
    method: str = "path",
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Contributions:
    """Split each prediction into a base and one amount per feature.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features)
    row : int, optional
        Explain only the row at this position.
    method : {"path", "shap"}
        ``"path"`` credits each split's feature with the change in value along the row's path.
        ``"shap"`` is exact path-dependent TreeSHAP.
    sample_weight : array of shape (rows,), optional
        Weights the sums and means that `plot_contributions` draws.
    feature_names, target, n_jobs, max_memory, progress
        See :doc:`/arguments`.

    Returns
    -------
    Contributions

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = DecisionTreeRegressor().fit(X, [0, 2, 10, 12])
    >>> result = compute.contributions(model, X, row=2, feature_names=["a", "b"])
    >>> result.to_frame()
         a    b
    2  5.0 -1.0
    >>> result.base, result.prediction
    (array([6.]), array([10.]))
    """
    checks.one_of("method", method, ("path", "shap"))
    runner = Runner(n_jobs, progress)
    bound = bind(model, X, None, feature_names, n_jobs)
    require_contributions(bound, method)
    targets, weights = bound.outputs.choose(target), checks.weights(sample_weight, bound.table)
    table, index = chosen_rows(bound, row)
    if row is not None:
        weights = None
        bound.verify(table)
    names, players = bound.players()
    checks.memory(len(targets) * len(table) * len(names), max_memory, "pass fewer rows of X, one row= or one target=")

    values = np.empty((len(targets), len(table), len(names)))
    for rows, part, bases in explain(bound, table, method, targets, players, len(names), runner):  # noqa: B007
        values[:, rows] = part
    link, responses = bound.outputs.link, None
    if not link.is_identity and bound.outputs.has_response:
        responses = _responses(bound, table, runner)[[each.column for each in targets]]
    scale, data = "response" if link.is_identity else "raw", _feature_values(bound, table)
    return Contributions(method, scale, values, bases, names, index, targets, data, link.unit, responses, weights)


def require_contributions(bound: Bound, method: str) -> None:
    if bound.adapter.own_measure is None:
        bound.prepared.require_trees("Contributions")
    elif method != "shap":
        bound.prepared.require_trees("Path contributions", "Pass method='shap', which CatBoost computes itself.")


def explain(
    bound: Bound, table: Table, method: str, targets: list[Target], players: np.ndarray, n_players: int, runner: Runner
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For each chunk: its rows, their contributions (targets, rows, players), and the targets' bases."""
    outputs = sorted({target.raw_column for target in targets})
    places = [outputs.index(target.raw_column) for target in targets]
    signs = np.array([target.sign for target in targets])
    if not bound.has_trees:
        with runner.tracking(len(table)) as advance:
            for rows in slices(len(table), _OWN_SHAP_ROWS):
                own = bound.adapter.own_shap(bound.inputs(table.take(rows)))[:, :, outputs][:, :, places] * signs
                credit = np.zeros((n_players, len(own), len(targets)))
                np.add.at(credit, players, own[:, :-1].swapaxes(0, 1))
                yield rows, credit.T, own[0, -1]
                advance(len(own))
        return

    ensemble = bound.ensemble.with_outputs(outputs)
    own_players = players[ensemble.columns]
    bases = ensemble.expected()[places] * signs
    is_shap = method == "shap"
    kernel = shapley.shap_values if is_shap else walk.path_contributions

    def make_task(rows: slice) -> Task:
        return partial(kernel, ensemble, bound.matrix(table.take(rows)), own_players, n_players)

    for rows, credit in runner.map_rows(
        len(table),
        make_task,
        row_cost=max(len(ensemble.nodes), 1) * ensemble.values.shape[1] if is_shap else ensemble.row_cost,
        row_numbers=bound.width + n_players * len(outputs),
        multiple=LANES if is_shap else 1,
    ):
        yield rows, credit.transpose(2, 0, 1)[places] * signs[:, None, None] + 0.0, bases


def _responses(bound: Bound, table: Table, runner: Runner) -> np.ndarray:
    if bound.has_trees:
        base = bound.ensemble.expected()
    else:
        base = bound.adapter.own_shap(bound.inputs(table.take([0])))[0, -1]
    return np.vstack([bound.outputs.to_response(base[None]), bound.predict(runner, table)]).T


def _feature_values(bound: Bound, table: Table) -> FeatureValues:
    made = bound.step_outputs(table, [k for k, column in enumerate(bound.lineage) if column.owner is None])
    values = {bound.lineage[k].name: each.to_numpy() for k, each in made.items()}
    position_of = {name: position for position, name in enumerate(bound.names)}
    # A copy, so that the result does not change when the user's table does.
    return FeatureValues(replace(table, data=table.data.copy()), position_of, frozenset(bound.categorical), values)
