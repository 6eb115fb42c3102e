"""Chooses the reader for a scikit-learn estimator, or for any estimator that follows its conventions."""

from typing import Any

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.tree import BaseDecisionTree

from treeviz._models.objectives import CUSTOM, Family, find_objective
from treeviz._models.outputs import Outputs
from treeviz._models.readers.base import Adapter, WholeAdapter, library_of_predict
from treeviz._models.readers.sklearn_boosting import GradientAdapter, HistogramAdapter
from treeviz._models.readers.sklearn_forests import BAGGING, AdaBoostAdapter, ForestAdapter, IsolationAdapter
from treeviz.results.measure import Unit

_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)


def is_linear_with_link(estimator: Any) -> bool:
    if library_of_predict(estimator) != "sklearn":
        return False
    if isinstance(estimator, linear_model.TweedieRegressor):
        return bool(estimator.link == "log" or (estimator.link == "auto" and estimator.power > 0))
    return isinstance(
        estimator, linear_model.LogisticRegression | linear_model.PoissonRegressor | linear_model.GammaRegressor
    )


class LinearAdapter(WholeAdapter):
    """Logistic regression, or a regressor with a log link. Its `outputs` have no link, so each target has a margin."""

    @property
    def margin_unit(self) -> Unit:
        if self.outputs.classes is None:
            return Unit.LOG
        return Unit.LOG_ODDS if self.outputs.is_binary else Unit.MARGIN

    def own_margins(self, data: Any) -> np.ndarray:
        if self.outputs.classes is None:
            return np.asarray(np.log(self.predict(data)))
        margins = super().own_margins(data)
        return np.hstack([-margins, margins]) if self.outputs.is_binary else margins


def adapt(estimator: Any) -> Adapter:
    """The adapter that reads the estimator's trees, or else one that uses its `predict`."""
    if isinstance(estimator, _HISTOGRAM):
        return HistogramAdapter(estimator)
    if isinstance(estimator, (BaseDecisionTree, *_FORESTS, *BAGGING)):
        return ForestAdapter(estimator)
    if isinstance(estimator, _GRADIENT):
        return GradientAdapter(estimator)
    if isinstance(estimator, ensemble.AdaBoostClassifier):
        return AdaBoostAdapter(estimator)
    if isinstance(estimator, ensemble.IsolationForest):
        return IsolationAdapter(estimator)
    adapter = LinearAdapter(estimator) if is_linear_with_link(estimator) else WholeAdapter(estimator)
    adapter.outputs = _outputs_by_class(estimator) or adapter.outputs
    if isinstance(estimator, ensemble.AdaBoostRegressor):
        adapter.refusal = "predicts a weighted median of its members, which is not a sum of trees"
    return adapter


def _outputs_by_class(estimator: Any) -> Outputs | None:
    """What a regressor without readable trees predicts, if the table of objectives lists its class."""
    for base in type(estimator).__mro__:
        objective = find_objective(Family.OTHERS, base.__name__)
        if objective is CUSTOM or not base.__module__.startswith("sklearn."):
            continue
        if base.__name__ == "TweedieRegressor":
            if estimator.power < 1:  # y may then be negative
                return None
            objective = objective.with_variance_power(float(estimator.power))
        return objective.regressor(alphas=[getattr(estimator, "quantile", 0.5)])
    return None
