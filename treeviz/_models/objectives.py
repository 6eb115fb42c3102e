"""The table of objectives: what a model fitted with each of them outputs, and through which link."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from treeviz._models.links import (
    EXP,
    IDENTITY,
    MEAN_AND_VARIANCE,
    SIGMOID,
    SOFTMAX,
    SOFTPLUS,
    STEP,
    UNKNOWN,
    Link,
    sigmoid,
)
from treeviz._models.outputs import (
    ANY_NUMBER,
    NOT_NEGATIVE,
    PROBABILITY,
    SHARE,
    ZERO_TO_ONE,
    Loss,
    LossKind,
    Meaning,
    Outputs,
)
from treeviz.results.measure import Quantity


class Family(Enum):
    """Models that name their objectives alike. scikit-learn's "poisson" differs between trees and boosting."""

    XGBOOST = "XGBoost"
    LIGHTGBM = "LightGBM"
    CATBOOST = "CatBoost"
    TREES = "scikit-learn's trees and forests"
    BOOSTING = "scikit-learn's gradient boosting"
    OTHERS = "Other scikit-learn models"


@dataclass(frozen=True)
class Objective:
    """Objectives of one family whose outputs mean the same."""

    names: str  # separated by spaces
    meaning: Meaning
    link: Link = IDENTITY
    takes_soft_labels: bool = False
    second_meaning: Meaning | None = None  # of a second output, which describes the same y

    @property
    def is_classification(self) -> bool:
        return self.meaning in (PROBABILITY, SHARE)

    def classifier(self, classes: Sequence[Any], n_margins: int) -> Outputs:
        """The outputs of a classifier. `classes` holds the labels of each output."""
        outputs = Outputs.classifier(classes, self.link, is_binary_margin=n_margins == len(classes))
        if self.meaning.quantity is Quantity.MARGIN:
            margin = replace(self.meaning, loss=Loss(LossKind.NONE))
            return replace(outputs, link=UNKNOWN, meanings=(margin,))
        if self.is_classification:
            return replace(outputs, meanings=(self.meaning,), takes_soft_labels=self.takes_soft_labels)
        return outputs

    def regressor(self, n_outputs: int = 1, alphas: Sequence[float] = ()) -> Outputs:
        """The outputs of a model that predicts numbers. Only quantiles and expectiles read `alphas`."""
        if self.is_classification:  # a regressor's predict gives the probability, as a number like any other
            return Outputs(n_outputs, self.link, meanings=(_FRACTION,))
        if self.second_meaning is not None:
            return Outputs(n_outputs, self.link, meanings=(self.meaning, self.second_meaning), shares_y=True)
        if self.meaning.quantity in (Quantity.QUANTILE, Quantity.EXPECTILE):
            kind = self.meaning.loss.kind
            meanings = tuple(replace(self.meaning, alpha=alpha, loss=Loss(kind, alpha)) for alpha in alphas)
            return Outputs(n_outputs, self.link, meanings=meanings, shares_y=len(alphas) > 1)
        return Outputs(n_outputs, self.link, meanings=(self.meaning,))

    def with_variance_power(self, power: float) -> "Objective":
        """A Tweedie objective, with the model's own power."""
        return replace(self, meaning=replace(self.meaning, variance_power=power))

    def with_time_distribution(self, distribution: str, scale: float) -> "Objective":
        """An accelerated failure time objective, with the settings that its loss needs."""
        return replace(self, meaning=replace(self.meaning, loss=Loss(LossKind.AFT, scale, distribution)))


def _unlike_y(quantity: Quantity, loss: LossKind, support: tuple[float, float] = ANY_NUMBER) -> Meaning:
    """An output that is not on the scale of y."""
    return Meaning(quantity=quantity, support=support, loss=Loss(loss), is_on_y_scale=False, is_mean=False)


# Squared error suits every estimate of y's centre, whichever loss it was fitted with.
_MEAN = Meaning()
_POISSON = Meaning(support=NOT_NEGATIVE, variance_power=1.0)
_GAMMA = Meaning(support=NOT_NEGATIVE, variance_power=2.0)
_TWEEDIE = Meaning(support=NOT_NEGATIVE)  # each model has its own power
_FRACTION = Meaning(support=ZERO_TO_ONE)
_CENTRE = Meaning(is_mean=False)  # a median, or another robust centre
_QUANTILE = Meaning(quantity=Quantity.QUANTILE, loss=Loss(LossKind.PINBALL), is_mean=False)
_EXPECTILE = Meaning(quantity=Quantity.EXPECTILE, loss=Loss(LossKind.EXPECTILE), is_mean=False)
_TIME = Meaning(quantity=Quantity.SURVIVAL_TIME, support=NOT_NEGATIVE, loss=Loss(LossKind.AFT), is_mean=False)
_RANKING = _unlike_y(Quantity.RANKING_SCORE, LossKind.RANKING)
_VARIANCE = _unlike_y(Quantity.VARIANCE, LossKind.NONE, NOT_NEGATIVE)
_MARGIN = _unlike_y(Quantity.MARGIN, LossKind.SQUARED_ERROR)

# An objective of the user's own, or one that is newer than this table.
CUSTOM = Objective("", _MARGIN)
# The same in a regressor, whose `predict` and `score` take the margin for an estimate of y.
CUSTOM_REGRESSION = Objective("", replace(_MARGIN, is_on_y_scale=True))

OBJECTIVES: dict[Family, list[Objective]] = {
    Family.XGBOOST: [
        Objective("reg:squarederror reg:linear", _MEAN),
        Objective("reg:absoluteerror reg:pseudohubererror", _CENTRE),
        Objective("reg:squaredlogerror", replace(_CENTRE, support=(-1.0, math.inf))),
        Objective("count:poisson", _POISSON, EXP),
        Objective("reg:gamma", _GAMMA, EXP),
        Objective("reg:tweedie", _TWEEDIE, EXP),
        Objective("reg:logistic", _FRACTION, SIGMOID),
        Objective("reg:quantileerror", _QUANTILE),
        Objective("reg:expectileerror", _EXPECTILE),
        Objective("binary:logistic binary:logitraw", PROBABILITY, SIGMOID, takes_soft_labels=True),
        Objective("binary:hinge", SHARE, STEP),
        Objective("multi:softprob multi:softmax", PROBABILITY, SOFTMAX),
        Objective("survival:cox", _unlike_y(Quantity.HAZARD_RATIO, LossKind.COX, NOT_NEGATIVE), EXP),
        Objective("survival:aft", _TIME, EXP),
        Objective("rank:ndcg rank:map rank:pairwise", _RANKING),
    ],
    # A fitted LightGBM model stores these names, whichever of their aliases it was given.
    Family.LIGHTGBM: [
        Objective("regression", _MEAN),
        Objective("regression_l1 huber fair mape", _CENTRE),
        Objective("poisson", _POISSON, EXP),
        Objective("gamma", _GAMMA, EXP),
        Objective("tweedie", _TWEEDIE, EXP),
        Objective("cross_entropy", _FRACTION, SIGMOID),
        Objective(
            "cross_entropy_lambda", _unlike_y(Quantity.INTENSITY, LossKind.SQUARED_ERROR, NOT_NEGATIVE), SOFTPLUS
        ),
        Objective("quantile", _QUANTILE),
        Objective("binary multiclassova", PROBABILITY, SIGMOID),
        Objective("multiclass", PROBABILITY, SOFTMAX),
        Objective("lambdarank rank_xendcg", _RANKING),
    ],
    Family.CATBOOST: [
        Objective("RMSE MultiRMSE MultiRMSEWithMissingValues", _MEAN),
        Objective("MAE MAPE RMSPE Huber Lq LogCosh", _CENTRE),
        Objective("Poisson", _POISSON, EXP),
        Objective("Tweedie", _TWEEDIE, EXP),
        Objective("Quantile MultiQuantile", _QUANTILE),
        Objective("LogLinQuantile", replace(_QUANTILE, support=NOT_NEGATIVE), EXP),
        Objective("Expectile", _EXPECTILE),
        Objective("RMSEWithUncertainty", _MEAN, MEAN_AND_VARIANCE, second_meaning=_VARIANCE),
        Objective("Logloss Focal MultiLogloss MultiClassOneVsAll", PROBABILITY, SIGMOID),
        Objective("CrossEntropy MultiCrossEntropy", PROBABILITY, SIGMOID, takes_soft_labels=True),
        Objective("MultiClass", PROBABILITY, SOFTMAX),
        Objective("Cox", _unlike_y(Quantity.LOG_HAZARD_RATIO, LossKind.COX)),
        Objective("SurvivalAft", _unlike_y(Quantity.LOG_TIME, LossKind.AFT)),
        Objective(
            "YetiRank YetiRankPairwise PairLogit PairLogitPairwise LambdaMart StochasticFilter StochasticRank "
            "QueryRMSE QuerySoftMax QueryCrossEntropy GroupQuantile",
            _RANKING,
        ),
    ],
    Family.TREES: [
        Objective("squared_error friedman_mse", _MEAN),
        Objective("absolute_error", _CENTRE),
        Objective("poisson", _POISSON),
        Objective("gini entropy log_loss", PROBABILITY),
    ],
    Family.BOOSTING: [
        Objective("squared_error", _MEAN),
        Objective("absolute_error huber", _CENTRE),
        Objective("poisson", _POISSON, EXP),
        Objective("gamma", _GAMMA, EXP),
        Objective("quantile", _QUANTILE),
        Objective("log_loss", PROBABILITY, SIGMOID),  # with more than two classes, softmax
        Objective("exponential", PROBABILITY, sigmoid(2)),
    ],
    # These go by their class. But for IsolationForest they are used through `predict`, which applies their links.
    Family.OTHERS: [
        Objective("PoissonRegressor", _POISSON),
        Objective("GammaRegressor", _GAMMA),
        Objective("TweedieRegressor", _TWEEDIE),
        Objective("QuantileRegressor", _QUANTILE),
        Objective("HuberRegressor AdaBoostRegressor", _CENTRE),
        Objective("IsolationForest", _unlike_y(Quantity.ANOMALY, LossKind.NONE, (-1.0, 0.0))),
    ],
}


def find_objective(family: Family, name: Any, default: Objective = CUSTOM) -> Objective:
    """The table's row for an objective, or `default` if it has none."""
    for objective in OBJECTIVES[family]:
        if name in objective.names.split():
            return objective
    return default
