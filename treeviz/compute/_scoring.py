"""The losses by which permutation importance is measured."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz.models.bound import Bound
from treeviz.models.head import Target
from treeviz.models.table import Table


@dataclass(frozen=True)
class SquaredLoss:
    """Squared error, which on class probabilities is the Brier score."""

    truth: np.ndarray
    row_weights: np.ndarray  # sum to 1
    column_weights: np.ndarray
    label: str

    @classmethod
    def of(cls, bound: Bound, truth: np.ndarray, target: Target | None, weights: np.ndarray | None) -> "SquaredLoss":
        head = bound.head
        columns = np.zeros(truth.shape[1])
        for each in head.targets if target is None else [target]:
            is_one_of_two = head.classes is not None and len(head.classes[each.output]) == 2
            columns[each.column] = 1.0 if target is not None else (0.5 if is_one_of_two else 1.0) / head.n_outputs
        rows = np.ones(len(truth)) if weights is None else weights
        name = "Brier score" if head.classes is not None else "squared error"
        return cls(truth, rows / rows.sum(), columns, f"Rise in {name}")

    def of_rows(self, rows: slice) -> "SquaredLoss":
        return replace(self, truth=self.truth[rows], row_weights=self.row_weights[rows])

    def loss(self, predicted: np.ndarray) -> float:
        return float(np.einsum("rc,r,c->", (predicted - self.truth) ** 2, self.row_weights, self.column_weights))

    def rise(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Factored, so that a prediction that did not move adds exactly 0."""
        weighted = (after - before) * (self.row_weights[:, None] * self.column_weights)
        return np.asarray(np.einsum("...rc,...rc->...", weighted, after + (before - 2 * self.truth)))


class Scorer:
    """A scikit-learn scorer. Its standard ones are handed our predictions; any other gets the model itself."""

    def __init__(
        self, bound: Bound, scoring: Any, truth: np.ndarray, target: Target | None, weights: np.ndarray | None
    ) -> None:
        from sklearn import metrics

        from treeviz.compute._replay import replay

        if (
            isinstance(scoring, str)
            and scoring not in metrics.get_scorer_names()
            or not (isinstance(scoring, str) or callable(scoring))
        ):
            raise ValueError(
                f"scoring={scoring!r} is not known; pass one name from sklearn.metrics.get_scorer_names(), "
                "or a scorer from sklearn.metrics.make_scorer"
            )
        if getattr(scoring, "__module__", "").startswith("sklearn.metrics") and hasattr(scoring, "__name__"):
            raise ValueError(
                f"scoring={scoring.__name__} is a metric, not a scorer; wrap it in sklearn.metrics.make_scorer"
            )
        self._scorer = metrics.get_scorer(scoring)
        self._bound, self._target = bound, target
        self._rows = slice(None) if weights is None else weights > 0
        self._options = {} if weights is None else {"sample_weight": weights[self._rows]}
        is_standard = type(self._scorer).__module__.startswith("sklearn.")
        self.needs_model = not is_standard or (
            not bound.has_trees and target is None and hasattr(bound.prepared.original, "score")
        )
        if self.needs_model and target is not None:
            raise ValueError(
                "target= cannot narrow a scoring function that takes the whole model; leave one of them out"
            )
        classes = bound.head.classes
        if target is not None:
            self._y = truth[:, target.column] if classes is None else truth[:, target.column].astype(int)
            classes = None if classes is None else (np.arange(2),)
        else:
            self._y = truth if classes is None else replay(classes).predict(truth)
            self._y = self._y[:, 0] if self._y.ndim == 2 and self._y.shape[1] == 1 else self._y
        self._replay = replay(classes)
        name = scoring.replace("_", " ") if isinstance(scoring, str) else "score"
        self.label = f"Rise in {name[4:]}" if name.startswith("neg ") else f"Fall in {name}"

    def loss(self, predicted: np.ndarray) -> float:
        if self._target is not None:
            predicted = predicted[:, [self._target.column]]
            if self._bound.head.classes is not None:
                predicted = np.hstack([1 - predicted, predicted])
        return -float(self._scorer(self._replay, predicted[self._rows], self._y[self._rows], **self._options))

    def loss_of_model(self, table: Table) -> float:
        rows = self._bound.as_given(table.take(self._rows))
        return -float(self._scorer(self._bound.prepared.original, rows, self._y[self._rows], **self._options))
