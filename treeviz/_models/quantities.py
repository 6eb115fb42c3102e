"""What is known of one output of a model: what it is, where it can lie, and the loss that judges it."""

import math
from dataclasses import dataclass
from enum import StrEnum

from treeviz.results.measure import Quantity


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
