"""Links: the functions that turn a model's margins into its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from treeviz._models.quantities import Unit


class LinkKind(Enum):
    """What may be assumed of a link."""

    IDENTITY = auto()
    LOG = auto()  # the prediction is exactly exp(margin)
    LOGIT = auto()  # the prediction is exactly 1 / (1 + exp(-margin))
    SOFTMAX = auto()
    MONOTONE = auto()  # any other monotone function of each margin alone
    OTHER = auto()  # a prediction may depend on several margins
    UNKNOWN = auto()  # a classifier with a custom objective: only its margins can be shown


@dataclass(frozen=True)
class Link:
    """Maps margins, on the last axis, to predictions. `unit` is the scale that the margins lie on."""

    function: Callable[[np.ndarray], np.ndarray] | None
    unit: Unit
    kind: LinkKind = LinkKind.OTHER

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.function is None else self.function(raw)

    @property
    def is_identity(self) -> bool:
        return self.kind is LinkKind.IDENTITY

    @property
    def is_elementwise(self) -> bool:
        """Whether each prediction is a monotone function of one margin."""
        return self.kind in (LinkKind.IDENTITY, LinkKind.LOG, LinkKind.LOGIT, LinkKind.MONOTONE)


def _sigmoid(raw: np.ndarray, factor: float) -> np.ndarray:
    from scipy.special import expit  # slow to import, and regressors do not need it

    return np.asarray(expit(factor * raw))


def _softmax(raw: np.ndarray, factor: float) -> np.ndarray:
    powers = np.exp(factor * (raw - raw.max(axis=-1, keepdims=True)))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def softplus(raw: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, raw))


def logit(probability: Any) -> np.ndarray:
    return np.asarray(np.log(probability) - np.log1p(-probability))


def sigmoid(factor: float = 1.0) -> Link:
    """The logistic function of factor × margin. Only with a factor of 1 are the margins log-odds."""
    function = partial(_sigmoid, factor=factor)
    if factor == 1:
        return Link(function, Unit.LOG_ODDS, LinkKind.LOGIT)
    return Link(function, Unit.MARGIN, LinkKind.MONOTONE)


def softmax(factor: float = 1.0) -> Link:
    """The softmax of factor × margins."""
    return Link(partial(_softmax, factor=factor), Unit.MARGIN, LinkKind.SOFTMAX)


IDENTITY = Link(None, Unit.RESPONSE, LinkKind.IDENTITY)
EXP = Link(np.exp, Unit.LOG, LinkKind.LOG)
UNKNOWN = Link(None, Unit.MARGIN, LinkKind.UNKNOWN)
