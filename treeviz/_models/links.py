"""Links: the functions that turn a model's margins into its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np

from treeviz.results.measure import Unit

MIN_EXPECTILE_STEP = 1e-6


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
    softmax_factor: float | None = None  # times the difference of two classes' margins gives their log-odds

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


def _log_log(raw: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(-np.exp(-raw)))


def _step(raw: np.ndarray) -> np.ndarray:
    return (raw > 0).astype(float)


def _signed_square(raw: np.ndarray) -> np.ndarray:
    return np.asarray(raw * np.abs(raw))


def _stacked_expectiles(raw: np.ndarray) -> np.ndarray:
    """XGBoost keeps expectiles in order: each margin after the first gives the step up to the next one."""
    steps = softplus(raw[..., 1:]) + MIN_EXPECTILE_STEP
    return np.cumsum(np.concatenate([raw[..., :1], steps], axis=-1), axis=-1)


def _mean_and_variance(raw: np.ndarray) -> np.ndarray:
    """The second margin is the log of the standard deviation."""
    return np.stack([raw[..., 0], np.exp(2 * raw[..., 1])], axis=-1)


def _anomaly_score(path_length: np.ndarray, typical: float) -> np.ndarray:
    # With one row per tree there are no paths, and scikit-learn takes every row for typical.
    relative = path_length / typical if typical else np.ones_like(path_length)
    return -(2.0**-relative)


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
    return Link(partial(_softmax, factor=factor), Unit.MARGIN, LinkKind.SOFTMAX, factor)


def anomaly_score(typical_path_length: float) -> Link:
    """An isolation forest's `score_samples`, from the mean path length."""
    return Link(partial(_anomaly_score, typical=typical_path_length), Unit.PATH_LENGTH, LinkKind.MONOTONE)


IDENTITY = Link(None, Unit.RESPONSE, LinkKind.IDENTITY)
EXP = Link(np.exp, Unit.LOG, LinkKind.LOG)
SIGMOID = sigmoid()
SOFTMAX = softmax()
SOFTPLUS = Link(softplus, Unit.MARGIN, LinkKind.MONOTONE)
LOG_LOG = Link(_log_log, Unit.MARGIN, LinkKind.MONOTONE)
STEP = Link(_step, Unit.MARGIN, LinkKind.MONOTONE)
SIGNED_SQUARE = Link(_signed_square, Unit.SQUARE_ROOT, LinkKind.MONOTONE)
SORTED = Link(np.sort, Unit.MARGIN, LinkKind.OTHER)
STACKED_EXPECTILES = Link(_stacked_expectiles, Unit.MARGIN, LinkKind.OTHER)
MEAN_AND_VARIANCE = Link(_mean_and_variance, Unit.MARGIN, LinkKind.MONOTONE)
UNKNOWN = Link(None, Unit.MARGIN, LinkKind.UNKNOWN)
