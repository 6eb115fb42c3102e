"""How sure the model is of each prediction."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.table import Table
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target
from treeviz._text import number_format
from treeviz.compute._common import checks
from treeviz.compute._common.binding import bind
from treeviz.compute._common.result import Result, index_with_targets, target_positions
from treeviz.compute._common.runner import Runner
from treeviz.compute._common.training_rows import SeenRows, detect_training_rows, verified_bags
from treeviz.compute._intervals import bounds

_METHODS = ("trees", "oob", "split", "adaptive", "venn-abers")
_ROWS_FOR_ADAPTIVE = 200


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Result):
    """A lower and an upper bound for each row.

    Attributes
    ----------
    method : {"trees", "oob", "split", "adaptive", "venn-abers"}
    level : float or None
        The share of rows that the bounds aim to hold; None for ``"venn-abers"``.
    """

    method: str
    level: float | None
    _predicted: np.ndarray  # (rows, targets), as are the next three
    _lower: np.ndarray
    _upper: np.ndarray
    _true: np.ndarray | None
    _index: pd.Index
    _targets: list[Target]
    _seen_rows: str | None = None  # set if the rows were used in fitting or calibrating
    _calibrated_on_training: bool = False

    @property
    def _covered(self) -> np.ndarray | None:
        if self._true is None or self._targets[0].class_position is not None:
            return None
        slack = 1e-12 * np.abs(self._true)  # a bound that equals the true value must not miss it by rounding
        return np.asarray((self._lower <= self._true + slack) & (self._true - slack <= self._upper))

    @property
    def coverage(self) -> float | None:
        """The share of true values inside their bounds. None without y, and for a classifier."""
        covered = self._covered
        return None if covered is None else float(covered.mean())

    def to_frame(self) -> pd.DataFrame:
        """For each row: ``true``, ``predicted``, ``error``, ``lower``, ``upper``, ``deviation`` and ``covered``."""
        predicted, lower, upper = (values.T.ravel() for values in (self._predicted, self._lower, self._upper))
        true = np.full(len(predicted), np.nan) if self._true is None else self._true.T.ravel()
        covered = self._covered
        unknown = pd.arrays.BooleanArray(np.zeros(len(true), bool), np.ones(len(true), bool))
        columns = {
            "true": true,
            "predicted": predicted,
            "error": true - predicted,
            "lower": lower,
            "upper": upper,
            "deviation": (upper - lower) / np.where(predicted == 0, np.nan, np.abs(predicted)),
            "covered": unknown if covered is None else covered.T.ravel(),
        }
        return pd.DataFrame(columns, index_with_targets(self._index, self._targets))

    def _summary(self) -> str:
        level = "" if self.level is None else f" at {number_format.percent(self.level)}"
        coverage = self.coverage
        held = "" if coverage is None else f", covering {number_format.percent(coverage)}"
        seen = f" ({self._seen_rows})" if self._seen_rows else ""
        return f"{self.method}{level}, {number_format.count(len(self._index), 'row')}{held}{seen}"

    def _select(self, target: Any) -> "Intervals":
        kept = target_positions(self._targets, target)
        if len(kept) == len(self._targets):
            return self
        return replace(
            self,
            _predicted=self._predicted[:, kept],
            _lower=self._lower[:, kept],
            _upper=self._upper[:, kept],
            _true=None if self._true is None else self._true[:, kept],
            _targets=[self._targets[k] for k in kept],
        )


def intervals(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    level: float = 0.9,
    method: str | None = None,
    train: tuple[Any, Any] | None = None,
    calibration: tuple[Any, Any] | None = None,
    feature_names: Sequence[Hashable] | None = None,
    target: Hashable = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: int = checks.MAX_MEMORY,
    progress: bool | None = None,
) -> Intervals:
    """Put bounds around each prediction.

    Parameters
    ----------
    model : fitted estimator, Pipeline or booster
    X : table of shape (rows, features)
    y : array of shape (rows,), optional
        The true values, to see how well the bounds held.
    level : float
        The share of rows that the bounds should hold, between 0 and 1.
    method : {"trees", "oob", "split", "adaptive", "venn-abers"}, optional
        By default, the best that `train` and `calibration` allow; see :doc:`/methods`.
    train : (X, y), optional
        The rows that a bagged forest was fitted on, in the same order.
    calibration : (X, y), optional
        Rows that the model was not fitted on.
    feature_names, target, random_state, n_jobs, max_memory, progress
        See :doc:`/arguments`.

    Returns
    -------
    Intervals

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from treeviz import compute
    >>> model = DecisionTreeRegressor().fit([[0], [1]], [0, 100])
    >>> held_out = [[0]] * 9, range(1, 10)
    >>> compute.intervals(model, [[1]], calibration=held_out).to_frame()[["lower", "upper"]]
       lower  upper
    0   91.0  109.0
    """
    level, seed = checks.level(level), checks.random_state(random_state).randint(2**31)
    if method is not None:
        checks.one_of("method", method, _METHODS)
    runner = Runner(n_jobs, progress)
    bound = bind(model, X, y, feature_names, n_jobs)
    bound.require_response("An interval", "fit the model with a built-in objective")
    targets, table = bound.outputs.choose(target), bound.table
    columns = [each.column for each in targets]
    checks.memory(7 * len(table) * len(targets), max_memory, "pass fewer rows of X or one target=")
    true = None if bound.y is None else bound.outputs.truth(bound.y)[:, columns]
    source = _source(bound, method, train, calibration)
    known = None if source is None else bound.other_rows(train if source == "train" else calibration, f"{source}=")
    method = method or _best_method(bound, source, known)

    seen = None if true is None else detect_training_rows(bound.predictor, table, runner)
    is_leaky = False
    if known is None:
        predicted = bound.predict(runner, table)[:, columns]
        lower, upper = bounds.spread_of_trees(bound, columns, level, runner)
    else:
        other, truth = known
        instead = "pass held-out rows as calibration="
        bags = verified_bags(bound.predictor, other, truth, runner, "train=", instead) if source == "train" else None
        own = bounds.CalibrationSet.of(bound, other, truth, columns, bags, runner)
        predicted, lower, upper = _calibrated(bound, method, own, columns, level, seed, runner)
        if true is not None and seen is None and _are_same_rows(table, true, own):
            seen = SeenRows.TRAINING if source == "train" else SeenRows.CALIBRATION
        is_leaky = source == "calibration" and detect_training_rows(bound.predictor, other, runner) is not None
    if is_leaky:
        warnings.warn(
            "calibration= holds rows that the model was fitted on, so the bounds are too narrow; "
            "pass held-out rows, or for a bagged forest pass the training rows as train=",
            stacklevel=2,
        )
    shown_level = None if method == "venn-abers" else level
    return Intervals(method, shown_level, predicted, lower, upper, true, table.index, targets, seen, is_leaky)


def _calibrated(
    bound: Bound, method: str, known: bounds.CalibrationSet, columns: list[int], level: float, seed: int, runner: Runner
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The predictions, and the lower and upper bounds."""
    if method == "oob":
        return bounds.OutOfBag(bound, known, columns, level, runner)(bound.table)
    predicted = bound.predict(runner, bound.table)[:, columns]
    if method == "adaptive":
        return predicted, *bounds.adaptive(bound, predicted, known, level, seed, runner)
    if method == "split":
        return predicted, *bounds.split(predicted, known, level)
    return predicted, *bounds.venn_abers(predicted, known)


def has_spread(bound: Bound) -> bool:
    trees = bound.prepared.trees
    return trees is not None and trees.averaged and bound.ensemble.with_outputs([0]).n_trees > 1


def _source(bound: Bound, method: str | None, train: Any, calibration: Any) -> str | None:
    """Which argument's rows the method calibrates on."""
    is_classifier = bound.outputs.classes is not None
    name = bound.prepared.name
    if method in ("oob", "split", "adaptive") and is_classifier:
        raise ValueError(
            f"method={method!r} is for regression, but this {name} is a classifier; pass method='venn-abers'"
        )
    if method == "venn-abers" and not is_classifier:
        raise ValueError(f"method='venn-abers' is for classifiers; for this {name} pass 'oob', 'split' or 'adaptive'")
    if method == "trees" or (method is None and train is None and calibration is None):
        if not has_spread(bound):
            raise ValueError(
                f"this {name} is not a forest, so its trees' spread gives no interval; "
                "pass rows that it was not fitted on as calibration=(X, y)"
            )
        return None
    if calibration is not None and method != "oob":
        return "calibration"
    if train is not None and method not in ("split", "adaptive"):
        return "train"
    needs = {
        "oob": "train=(X, y), the rows that the forest was fitted on",
        "venn-abers": "train=(X, y) or calibration=(X, y)",
    }
    raise ValueError(
        f"method={method!r} needs {needs.get(str(method), 'calibration=(X, y), rows that the model was not fitted on')}"
    )


def _best_method(bound: Bound, source: str | None, known: tuple[Table, np.ndarray] | None) -> str:
    if known is None:
        return "trees"
    if bound.outputs.classes is not None:
        return "venn-abers"
    if source == "train":
        return "oob"
    return "adaptive" if len(known[0]) >= _ROWS_FOR_ADAPTIVE else "split"


def _are_same_rows(table: Table, true: np.ndarray, known: bounds.CalibrationSet) -> bool:
    if not np.array_equal(true, known.truth) or table.is_sparse != known.table.is_sparse:
        return False
    if table.is_sparse:
        return not (table.data != known.table.data).nnz
    first, second = (each.take(slice(100)).data.astype(str).to_numpy() for each in (table, known.table))
    return bool(pd.DataFrame(first).equals(pd.DataFrame(second)))
