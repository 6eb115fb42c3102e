"""Codes for what a model's numbers mean. Results hold these, and figures look up the words for them."""

import math
from dataclasses import dataclass
from enum import StrEnum


class Quantity(StrEnum):
    """What one column of predictions is."""

    VALUE = "value"  # the target itself, in its own units
    PROBABILITY = "probability"
    SHARE = "share"  # of the rows that are given the class, for a classifier with no probabilities
    ANOMALY = "anomaly"
    QUANTILE = "quantile"  # of the target, at `Target.alpha`
    EXPECTILE = "expectile"  # likewise
    VARIANCE = "variance"  # of the target
    HAZARD_RATIO = "hazard_ratio"
    LOG_HAZARD_RATIO = "log_hazard_ratio"
    SURVIVAL_TIME = "survival_time"
    LOG_TIME = "log_time"
    RANKING_SCORE = "ranking_score"
    INTENSITY = "intensity"  # of an event whose probability is 1 - exp(-intensity)
    MARGIN = "margin"  # of an objective whose link is unknown


class Unit(StrEnum):
    """The scale that some numbers lie on: the prediction's own, or that of the margins behind a link."""

    RESPONSE = ""
    LOG_ODDS = "log-odds"
    LOG = "log"
    SQUARE_ROOT = "square root"
    MARGIN = "margin"
    TRANSFORMED = "transformed"
    PATH_LENGTH = "path length"


class LossKind(StrEnum):
    """How predictions are judged against y when the user names no scorer."""

    SQUARED_ERROR = "squared_error"
    BRIER = "brier"
    PINBALL = "pinball"
    EXPECTILE = "expectile"  # squared error, weighted by alpha above the prediction and by 1 - alpha below
    COX = "cox"  # the partial likelihood; y is the time, negative if censored
    AFT = "aft"  # the likelihood of an accelerated failure time model
    RANKING = "ranking"
    NONE = "none"  # nothing compares this output with y


@dataclass(frozen=True)
class Loss:
    """A loss with its settings."""

    kind: LossKind = LossKind.SQUARED_ERROR
    parameter: float | None = None  # alpha for PINBALL and EXPECTILE, the scale for AFT
    distribution: str | None = None  # for AFT: "normal", "logistic" or "extreme"


ANY_NUMBER = (-math.inf, math.inf)
NOT_NEGATIVE = (0.0, math.inf)
ZERO_TO_ONE = (0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """All that is known of one output of a model. The defaults describe a plain regression."""

    quantity: Quantity = Quantity.VALUE
    alpha: float | None = None  # which quantile or expectile
    support: tuple[float, float] = ANY_NUMBER  # the lowest and the highest value that makes sense
    loss: Loss = Loss()
    is_on_y_scale: bool = True  # so y may be drawn beside it, compared with it and given intervals
    is_mean: bool = True  # it estimates the mean of y
    variance_power: float | None = None  # of the deviance that it was fitted with: 1 Poisson, 2 gamma, or a Tweedie's


PROBABILITY = Meaning(quantity=Quantity.PROBABILITY, support=ZERO_TO_ONE, loss=Loss(LossKind.BRIER))
SHARE = Meaning(quantity=Quantity.SHARE, support=ZERO_TO_ONE, loss=Loss(LossKind.BRIER))
