"""The losses by which permutation importance is measured."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.table import Table
from treeviz._models.bound import Bound
from treeviz._models.outputs import Target


@dataclass(frozen=True)
class SquaredLoss:
    """Squared error, which on class probabilities is the Brier score."""

    truth: np.ndarray
    row_weights: np.ndarray  # sum to 1
    column_weights: np.ndarray
    label: str
    needs_model = False

    @classmethod
    def of(cls, bound: Bound, truth: np.ndarray, target: Target | None, weights: np.ndarray | None) -> "SquaredLoss":
        outputs = bound.outputs
        columns = np.zeros(truth.shape[1])
        for each in outputs.targets if target is None else [target]:
            is_one_of_two = outputs.classes is not None and len(outputs.classes[each.output]) == 2
            columns[each.column] = 1.0 if target is not None else (0.5 if is_one_of_two else 1.0) / outputs.n_outputs
        rows = np.ones(len(truth)) if weights is None else weights
        name = "Brier score" if outputs.classes is not None else "squared error"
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
    """A scikit-learn scorer. It is handed our predictions where they suffice, and else the model itself."""

    def __init__(
        self, bound: Bound, scoring: Any, truth: np.ndarray, target: Target | None, weights: np.ndarray | None
    ) -> None:
        from treeviz._models.readers.sklearn import methods_asked_for
        from treeviz.compute._importances.replay import replay

        self._scorer, self._bound, self._target = _read_scorer(scoring), bound, target
        self._rows = slice(None) if weights is None else weights > 0
        # Weights of 0 and 1 only choose rows, which works with metrics that take no weights too.
        kept = np.ones(1) if weights is None else weights[self._rows]
        self._options = {} if (kept == 1).all() else {"sample_weight": kept}

        asks_for = methods_asked_for(self._scorer)
        is_replayable = "predict" in asks_for or "predict_proba" in asks_for
        # Without trees there is no time to save, and the model may have a threshold of its own.
        is_own_judge = not bound.has_trees and target is None and hasattr(bound.prepared.original, "score")
        self.needs_model = is_own_judge or not is_replayable
        if self.needs_model and target is not None:
            raise ValueError(
                "target= cannot narrow a scoring function that takes the whole model; leave one of them out"
            )

        classes = bound.outputs.classes
        if target is None:
            self._y = replay(classes).predict(truth)
        elif classes is None:
            self._y = truth[:, target.column]
        else:  # one class against the rest
            self._y, classes = truth[:, target.column].astype(int), (np.arange(2),)
        self._replay = replay(classes)
        name = scoring.replace("_", " ") if isinstance(scoring, str) else "score"
        self.label = f"Rise in {name[4:]}" if name.startswith("neg ") else f"Fall in {name}"

    def loss(self, predicted: np.ndarray) -> float:
        if self._target is not None:
            predicted = predicted[:, [self._target.column]]
            if self._bound.outputs.classes is not None:
                predicted = np.hstack([1 - predicted, predicted])
        return -self._score(self._replay, predicted[self._rows])

    def loss_of_model(self, table: Table) -> float:
        prepared, rows = self._bound.prepared, self._bound.as_given(table.take(self._rows))
        was_array = table.names is None and prepared.fitted_names is None and isinstance(rows, pd.DataFrame)
        return -self._score(prepared.original, rows.to_numpy() if was_array else rows)

    def _score(self, model: Any, rows: Any) -> float:
        name = self._bound.prepared.name
        try:
            score = self._scorer(model, rows, self._y[self._rows], **self._options)
        except (AttributeError, TypeError, ValueError) as error:
            reason = str(error).replace(type(model).__name__, name)
            raise ValueError(
                f"scoring= cannot judge this {name}: {reason}\n"
                "Pass a scorer that suits the model, or leave scoring= out."
            ) from error
        if not isinstance(score, Real) or not np.isfinite(float(score)):
            raise ValueError(
                f"scoring= must give one number, but on these rows it gave {score!r}; pass other rows or another scorer"
            )
        return float(score)


def _read_scorer(scoring: Any) -> Any:
    from sklearn import metrics

    if not callable(scoring) and not (isinstance(scoring, str) and scoring in metrics.get_scorer_names()):
        raise ValueError(
            f"scoring={scoring!r} is not known; pass one name from sklearn.metrics.get_scorer_names(), "
            "or a scorer from sklearn.metrics.make_scorer"
        )
    if getattr(scoring, "__module__", "").startswith("sklearn.metrics") and hasattr(scoring, "__name__"):
        raise ValueError(
            f"scoring={scoring.__name__} is a metric, not a scorer; wrap it in sklearn.metrics.make_scorer"
        )
    return metrics.get_scorer(scoring)
