"""Reads scikit-survival's models by their attributes. That library is under the GPL, and is never imported."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from treeviz._models.links import EXP, IDENTITY, LOG_LOG
from treeviz._models.outputs import NOT_NEGATIVE, ZERO_TO_ONE, Loss, LossKind, Meaning, Outputs
from treeviz._models.readers.base import Adapter, TreeSum, as_columns
from treeviz._models.readers.sklearn_forests import DecisionTreesAdapter
from treeviz.results.measure import Quantity

_RISK = Meaning(quantity=Quantity.RISK_SCORE, loss=Loss(LossKind.CONCORDANCE), is_on_y_scale=False, is_mean=False)
_SURVIVAL = replace(_RISK, quantity=Quantity.SURVIVAL_PROBABILITY, support=ZERO_TO_ONE)
_TIME = replace(_RISK, quantity=Quantity.SURVIVAL_TIME, support=NOT_NEGATIVE)
_MAX_CURVE_POINTS = 2**14  # in one call of the model, which makes a whole curve for each row


class SurvivalAdapter(Adapter):
    """Any survival model. Its one output is what `predict` gives, or the probability of surviving to a time."""

    def __init__(self, estimator: Any, target: Any = None) -> None:
        self._meaning = _RISK if getattr(estimator, "_predict_risk_score", True) else _TIME
        self._time: float | None = None
        self._step = 0  # of the model's curves, at that time
        if not (target is None or (isinstance(target, Real) and target == 0)):  # 0 is the default output's key
            self._step = self._find_step(estimator, target)
            self._meaning, self._time = _SURVIVAL, int(target) if target == int(target) else float(target)
        super().__init__(estimator)
        self.outputs = Outputs(link=self.outputs.link, meanings=(self._meaning,), time=self._time)

    def _find_step(self, estimator: Any, time: Any) -> int:
        instead = f"leave target= out for its {self._meaning.quantity.replace('_', ' ')}"
        name = type(estimator).__name__
        if getattr(estimator, "low_memory", False):
            raise ValueError(f"this {name} kept no survival curves; fit it with low_memory=False, or {instead}")
        try:
            times = estimator.unique_times_
        except (AttributeError, ValueError):
            raise ValueError(f"this {name}, as it was fitted, predicts no survival curves; {instead}") from None
        first = times[self._first_event(estimator)]
        if isinstance(time, bool) or not isinstance(time, Real) or not first <= time <= times[-1]:
            raise ValueError(
                f"target={time!r} is no time that this {name} has learned about; pass one number from {first:.15g} "
                f"to {times[-1]:.15g}, in the units of y, for the probability of surviving to it, or {instead}"
            )
        return int(np.searchsorted(times, float(time), side="right")) - 1

    def _first_event(self, estimator: Any) -> int:
        """Its position among the model's times. Before it, every row survives."""
        return int(np.argmax(getattr(estimator, "is_event_time_", True)))

    def predict_unchanged(self, model: Any, data: Any, offset: np.ndarray | None = None) -> np.ndarray:
        makes_curves = self._time is not None or hasattr(self.estimator, "is_event_time_")
        if not makes_curves:
            return as_columns(model.predict(data))
        predicted = np.empty((data.shape[0], 1))
        size = max(1, _MAX_CURVE_POINTS // len(self.estimator.unique_times_))
        for start in range(0, len(predicted), size):
            rows = slice(start, start + size)
            part = getattr(data, "iloc", data)[rows]
            if self._time is None:
                predicted[rows, 0] = model.predict(part)
            else:
                predicted[rows, 0] = model.predict_survival_function(part, return_array=True)[:, self._step]
        return predicted


class SurvivalForestAdapter(SurvivalAdapter, DecisionTreesAdapter):
    """One survival tree, or the mean of several. Each node's curves are read as one number."""

    def _is_tree(self, member: Any) -> bool:
        return hasattr(member, "tree_")

    def _read(self) -> TreeSum:
        self.is_bagged = getattr(self.estimator, "bootstrap", False)
        self.n_training_rows = self.estimator._n_samples if self.is_bagged else None
        self.is_constrained = True  # a risk or a probability does not lie among the rows' times
        # The log-rank test judges splits, and gives a node no impurity.
        trees = [
            replace(self._tree(position, self._values(member)[:, None]), impurity=None)
            for position, member in enumerate(self.members)
        ]
        return TreeSum(trees, np.zeros(1), np.array([1 / len(trees)]), averaged=True)

    def _values(self, member: Any) -> np.ndarray:
        curves = member.tree_.value  # (nodes, times, 2): the cumulative hazard, and the survival
        if self._time is not None:
            return np.array(curves[:, self._step, 1])
        if member.low_memory:
            return np.array(curves[:, 0, 0])
        # The risk score is the sum of the hazard over the event times. einsum does not copy the curves.
        return np.asarray(np.einsum("nt,t->n", curves[:, :, 0], member.is_event_time_.astype(float)))

    def bags(self) -> list[np.ndarray]:
        return list(self.estimator.estimators_samples_)


class SurvivalBoosterAdapter(SurvivalAdapter, DecisionTreesAdapter):
    """The trees add up a log hazard ratio, which is the risk score, or else the log of a time."""

    def _first_event(self, estimator: Any) -> int:
        return int(np.argmax(_baseline_hazard(estimator) > 0))

    def _read(self) -> TreeSum:
        model, base = self.estimator, np.zeros(1)
        weights = getattr(model, "_scale", np.ones(len(self.members)))  # dropout gives each tree its own
        link = EXP if self._meaning is _TIME else IDENTITY
        if self._time is not None:  # with the sign turned, a higher margin means a higher probability
            link, weights, base = LOG_LOG, -weights, -np.log(_baseline_hazard(model)[[self._step]])
        self.outputs = Outputs(link=link)
        trees = [self._tree(k, weights[k] * member.tree_.value[:, 0]) for k, member in enumerate(self.members)]
        return TreeSum(trees, base, np.array([float(model.learning_rate)]), criterion="squared_error")


def _baseline_hazard(booster: Any) -> np.ndarray:
    """The cumulative hazard of a row whose risk score is 0, at each of the model's times."""
    return np.asarray(booster._baseline_model.cum_baseline_hazard_.y)


def adapt_survival(estimator: Any, target: Any) -> Adapter:
    classes = {base.__name__ for base in type(estimator).__mro__}
    if classes & {"SurvivalTree", "RandomSurvivalForest", "ExtraSurvivalTrees"}:
        return SurvivalForestAdapter(estimator, target)
    if "GradientBoostingSurvivalAnalysis" in classes:
        return SurvivalBoosterAdapter(estimator, target)
    adapter = SurvivalAdapter(estimator, target)
    adapter.is_known_library = False
    return adapter
