"""Measures a proposed segment on rows that the search did not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from treeviz._models.outputs import LossKind, ModelTarget
from treeviz.compute._common.losses import DefaultLoss

_TAIL = 0.025  # the chance of a false segment, on the one side that is tested
_VERDICT_TAIL = 0.005  # stricter, as a few errors on one side may be why the segment was confirmed
_MIN_ROWS = 5
_MAX_CAPPED, _MAX_CAPPED_SHARE = 10, 0.02
_MIN_BIAS = 0.1  # less than this share of the typical error, and of the observed mean, is not worth a word


class Mean(NamedTuple):
    """A weighted mean, with its standard error and the effective number of rows."""

    value: float
    error: float
    n: float

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> "Mean":
        shares = weights / weights.sum()
        value, n = float(shares @ values), float(1 / (shares @ shares))
        return cls(value, float(np.linalg.norm(shares * (values - value)) * np.sqrt(n / max(n - 1, 1))), n)

    def margin(self, tail: float) -> float:
        return float(-stdtrit(max(self.n - 1, 1), tail) * self.error)


@dataclass(frozen=True)
class Rows:
    """Some rows' predictions and true values, both (rows, all targets), with their loss and weights."""

    predicted: np.ndarray
    truth: np.ndarray
    loss: np.ndarray
    weights: np.ndarray
    surprise: np.ndarray | None  # a classifier's loss beyond what its own probabilities imply

    @classmethod
    def of(cls, loss: DefaultLoss, predicted: np.ndarray, weights: np.ndarray) -> "Rows":
        """`loss` must weigh the rows equally."""
        is_exact = np.isclose(predicted, loss.truth, rtol=1e-12, atol=0).all(axis=1)  # rounding is no error
        by_row = np.where(is_exact, 0, loss.by_row(predicted) * len(predicted))
        surprise = None
        if loss.kind is LossKind.BRIER:
            chances = predicted[:, [target.column for target in loss.targets]]
            surprise = by_row - (chances * (1 - chances)) @ loss.target_weight
        return cls(predicted, loss.truth, by_row, weights, surprise)

    def take(self, rows: np.ndarray) -> "Rows":
        surprise = None if self.surprise is None else self.surprise[rows]
        return Rows(self.predicted[rows], self.truth[rows], self.loss[rows], self.weights[rows], surprise)

    def capped_loss(self) -> np.ndarray:
        """A few huge errors would hide any pattern. A classifier has none, and its largest may be all its events."""
        if self.surprise is not None:
            return self.loss
        position = len(self.loss) - 1 - min(_MAX_CAPPED, int(_MAX_CAPPED_SHARE * len(self.loss)))
        return np.asarray(np.minimum(self.loss, np.partition(self.loss, position)[position]))


def confirmed_loss(rows: Rows, is_inside: np.ndarray, n_tried: int) -> dict[str, float] | None:
    """The segment's loss with its interval, if that is clearly above the other rows'."""
    if not _MIN_ROWS <= np.count_nonzero(is_inside) <= len(is_inside) - _MIN_ROWS:
        return None
    capped = rows.capped_loss()
    inside, outside = (Mean.of(capped[part], rows.weights[part]) for part in (is_inside, ~is_inside))
    whole = Mean.of(capped, rows.weights)
    # Losses are skewed, so Welch's error is too small for a large segment, and the pooled one for a small segment.
    pooled = whole.error * np.sqrt(whole.n * (1 / inside.n + 1 / outside.n))
    gap = Mean(
        inside.value - outside.value, max(np.hypot(inside.error, outside.error), pooled), min(inside.n, outside.n)
    )
    if gap.value <= gap.margin(_TAIL / n_tried):
        return None

    loss = Mean.of(rows.loss[is_inside], rows.weights[is_inside])
    factor = np.exp(loss.margin(_TAIL) / loss.value)  # an interval for the logarithm follows the skew
    if loss.value / factor <= np.average(rows.loss[~is_inside], weights=rows.weights[~is_inside]):
        return None
    return {"loss": loss.value, "lower": loss.value / factor, "upper": loss.value * factor}


def verdict(rows: Rows, targets: Sequence[ModelTarget], n_segments: int) -> dict[str, Any]:
    """How the model errs in a segment's rows, and the means of the target that is most clearly off."""
    tail = _VERDICT_TAIL / n_segments
    lines = []
    for target in targets:
        predicted, truth = rows.predicted[:, target.column], rows.truth[:, target.column]
        residuals = _residuals(target, truth - predicted)
        bias, observed = Mean.of(residuals, rows.weights), np.average(truth, weights=rows.weights)
        scale = np.sqrt(np.average(residuals**2, weights=rows.weights))
        if target.is_mean:  # for a rare outcome, a bias that is small beside the noise can still double the rate
            scale = min(scale, abs(observed) if target.class_position is None else min(observed, 1 - observed))
        needed = max(bias.margin(tail / len(targets)), _MIN_BIAS * scale, np.finfo(np.float32).tiny)
        line = {"target": target.key, "predicted": np.average(predicted, weights=rows.weights), "observed": observed}
        lines.append((abs(bias.value) / needed, "too low" if bias.value > 0 else "too high", line))
    clarity, side, line = max(lines, key=lambda each: each[0])
    if rows.surprise is not None and _is_too_sure(rows, targets, tail):
        return line | {"verdict": "too sure"}
    return line | {"verdict": side if clarity > 1 else "noisy"}


def _is_too_sure(rows: Rows, targets: Sequence[ModelTarget], tail: float) -> bool:
    """Whether high probabilities are too high and low ones too low, by more than all are shifted one way.

    The loss beyond what the probabilities imply is (y - p)(1 - 2p). About the mean of p, it splits into these two.
    """
    columns = [target.column for target in targets]
    predicted, errors = rows.predicted[:, columns], (rows.truth - rows.predicted)[:, columns]
    level, bias, loss = (np.average(each, axis=0, weights=rows.weights) for each in (predicted, errors, errors**2))
    spread = Mean.of((2 * (errors - bias) * (level - predicted)).sum(axis=1), rows.weights)
    shift = np.maximum(bias * (1 - 2 * level), bias**2).sum()
    return bool(spread.value > max(spread.margin(tail), shift, _MIN_BIAS * loss.sum()))


def _residuals(target: ModelTarget, errors: np.ndarray) -> np.ndarray:
    """What averages zero where the model is right. A 90% quantile is meant to lie above most rows."""
    kind, alpha = target.loss.kind, target.loss.parameter or 0
    if kind is LossKind.PINBALL:
        return np.where(errors == 0, 0, alpha - (errors < 0))
    return np.asarray(np.abs(alpha - (errors < 0)) * errors) if kind is LossKind.EXPECTILE else errors
