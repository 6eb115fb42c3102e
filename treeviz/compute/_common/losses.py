"""The loss that suits a model's objective, by which its predictions are judged against y."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import LossKind, ModelTarget, Outputs, events_and_times
from treeviz.results.measure import Quantity

_MIN_LIKELIHOOD = 1e-12  # as in XGBoost: one hopeless row must not make the mean infinite
_SCORE_DIGITS = 11
_SQUARED = (LossKind.SQUARED_ERROR, LossKind.BRIER, LossKind.NONE)


def pinball(error: np.ndarray, alpha: float) -> np.ndarray:
    """Each row's loss, where `error` is y minus the predicted quantile."""
    return np.asarray(np.maximum(alpha * error, (alpha - 1) * error))


def expectile(error: np.ndarray, alpha: float) -> np.ndarray:
    """Each row's loss, where `error` is y minus the predicted expectile."""
    return np.asarray(np.where(error < 0, 1 - alpha, alpha) * error**2)


def failure_time(log_time: np.ndarray, bounds: np.ndarray, scale: float, distribution: str) -> np.ndarray:
    """Each row's negative log-likelihood under an accelerated failure time model. `bounds` is (rows, 2)."""
    from scipy import stats  # slow to import

    noise = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}[distribution]
    lower, upper = bounds.T
    with np.errstate(divide="ignore", over="ignore"):  # a lower bound may be 0
        z_lower = (np.log(lower) - log_time) / scale
        z_upper = (np.log(upper) - log_time) / scale
        likelihood = noise.cdf(z_upper) - noise.cdf(z_lower)
        is_observed = lower == upper
        likelihood[..., is_observed] = noise.pdf(z_lower[..., is_observed]) / (scale * lower[is_observed])
    return np.asarray(-np.log(np.maximum(likelihood, _MIN_LIKELIHOOD)))


def cox(log_hazard: np.ndarray, signed_time: np.ndarray, weights: np.ndarray) -> float:
    """The negative log partial likelihood per event, with Breslow's rule for ties. A censored time is negative."""
    weights = weights / weights[weights > 0].mean()  # their unit would add a constant to the loss
    _, time_rank = np.unique(np.abs(signed_time), return_inverse=True)
    log_hazard = log_hazard - log_hazard.max()
    hazard_by_time = np.bincount(time_rank, weights * np.exp(log_hazard))
    hazard_at_risk = np.cumsum(hazard_by_time[::-1])[::-1]
    is_event = (signed_time > 0) & (weights > 0)
    losses = np.log(hazard_at_risk[time_rank[is_event]]) - log_hazard[is_event]
    return float(np.average(losses, weights=weights[is_event]))


def misordered_pairs(score: np.ndarray, grade: np.ndarray, weights: np.ndarray, is_exact: Any = True) -> float:
    """Of the pairs of rows with different grades, the share whose scores are in the other order. A tie counts half.

    Each pair is counted at the highest bit in which the ranks of its grades differ, so one sort per bit is enough.
    It counts only if its lower grade `is_exact`, and not a lower bound.
    """
    # Rounding restores the ties that the order of summing the trees blurs.
    rounded = np.round(score / (np.abs(score).max() or 1.0), _SCORE_DIGITS)
    _, score_rank = np.unique(rounded, return_inverse=True)
    _, grade_rank = np.unique(grade, return_inverse=True)
    misordered = 0.0
    for bit in range(int(grade_rank.max()).bit_length()):
        block_start = (grade_rank >> (bit + 1)) * len(score)
        is_higher = (grade_rank >> bit) % 2 == 1
        # A cell holds the rows that agree in the higher bits and in their score.
        cells, cell_of_row = np.unique(block_start + score_rank, return_inverse=True)
        higher = np.bincount(cell_of_row, weights * is_higher)
        higher_before = np.cumsum(higher) - higher
        first_cell = np.searchsorted(cells, block_start)
        outscored = higher_before[cell_of_row] - higher_before[first_cell] + higher[cell_of_row] / 2
        misordered += np.sum((weights * is_exact * outscored)[~is_higher])
    from_grade_on = np.cumsum(np.bincount(grade_rank, weights)[::-1])[::-1]
    all_pairs = np.bincount(grade_rank, weights * is_exact)[:-1] @ from_grade_on[1:]
    return float(misordered / all_pairs)


def discordance(lasting: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> float:
    """1 - Harrell's concordance, for a score that rises with the time. `outcomes` holds the events and the times."""
    return misordered_pairs(lasting, _order_of_ends(outcomes), weights, outcomes[:, 0])


def _order_of_ends(outcomes: np.ndarray) -> np.ndarray:
    """A row that is censored at the time of an event has outlasted it."""
    return np.asarray(2 * np.unique(outcomes[:, 1], return_inverse=True)[1] + (outcomes[:, 0] == 0))


def has_comparable_pair(outcomes: np.ndarray) -> bool:
    order = _order_of_ends(outcomes)
    return bool((order[outcomes[:, 0] == 1] < order.max(initial=0)).any())


OF_ALL_ROWS: dict[LossKind, Callable[..., float]] = {
    LossKind.COX: cox,
    LossKind.RANKING: misordered_pairs,
    LossKind.CONCORDANCE: discordance,
}


@dataclass(frozen=True)
class DefaultLoss:
    """A loss on given rows. Call it on predictions of shape (rows, all targets); lower is better."""

    targets: list[ModelTarget]  # those that are judged
    target_weight: np.ndarray
    truth: np.ndarray  # laid out as the predictions are, or two columns that describe each survival time
    row_weights: np.ndarray  # sum to 1

    @property
    def kind(self) -> LossKind:
        return self.targets[0].loss.kind

    @property
    def is_mean_over_rows(self) -> bool:
        """False for a loss that compares rows with each other, which cannot be taken in chunks."""
        return self.kind not in OF_ALL_ROWS

    def __call__(self, predicted: np.ndarray) -> float:
        return float(self.target_weight @ [self._of_target(target, predicted) for target in self.targets])

    def of_rows(self, rows: slice | np.ndarray) -> "DefaultLoss":
        """These rows' part of the whole loss."""
        return replace(self, truth=self.truth[rows], row_weights=self.row_weights[rows])

    def by_row(self, predicted: np.ndarray) -> np.ndarray:
        """Each row's part of a loss that is a mean over rows. `predicted` may have leading axes."""
        parts = zip(self.targets, self.target_weight, strict=True)
        return np.asarray(
            sum(self._by_row(target, predicted) * (weight * self.row_weights) for target, weight in parts)
        )

    def _of_target(self, target: ModelTarget, predicted: np.ndarray) -> float:
        if self.is_mean_over_rows:
            return float(np.sum(self._by_row(target, predicted) * self.row_weights))
        truth = self.truth if self.kind is LossKind.CONCORDANCE else self.truth[:, target.column]
        return OF_ALL_ROWS[self.kind](_on_loss_scale(target, predicted), truth, self.row_weights)

    def _by_row(self, target: ModelTarget, predicted: np.ndarray) -> np.ndarray:
        loss, values = target.loss, _on_loss_scale(target, predicted)
        if loss.kind in _SQUARED:
            return np.asarray((values - self.truth[:, target.column]) ** 2)
        assert loss.parameter is not None
        if loss.kind is LossKind.AFT:
            return failure_time(values, self.truth, loss.parameter, loss.distribution or "normal")
        formula = pinball if loss.kind is LossKind.PINBALL else expectile
        return formula(self.truth[:, target.column] - values, loss.parameter)


def _on_loss_scale(target: ModelTarget, predicted: np.ndarray) -> np.ndarray:
    """The target's predictions. The survival losses take logs, and concordance wants what rises with the time."""
    values = predicted[..., target.column]
    takes_logs = target.loss.kind in (LossKind.COX, LossKind.AFT)
    if takes_logs and target.quantity in (Quantity.HAZARD_RATIO, Quantity.SURVIVAL_TIME):
        return np.asarray(np.log(values))
    return -values if target.quantity is Quantity.RISK_SCORE else values


def judged_targets(outputs: Outputs, target: ModelTarget | None = None) -> list[ModelTarget]:
    """The chosen target, or else all that can be compared with y. If none can, all."""
    if target is not None:
        return [target]
    return [each for each in outputs.targets if each.loss.kind is not LossKind.NONE] or outputs.targets


def loss_truth(outputs: Outputs, data: Dataset) -> np.ndarray:
    """y as `default_loss` takes it."""
    assert data.y is not None
    if outputs.meaning_of(0).loss.kind is LossKind.AFT:
        return outputs.time_bounds(data.y)
    return events_and_times(data.y) if outputs.takes_events else outputs.truth(data.y)


def default_loss(
    outputs: Outputs, truth: np.ndarray, weights: np.ndarray | None = None, target: ModelTarget | None = None
) -> DefaultLoss:
    """The objective's loss, averaged over the outputs. `target` narrows it to one, or to a class against the rest."""
    targets = judged_targets(outputs, target)
    target_weight = np.full(len(targets), 1 / len({each.output for each in targets}))
    if target is None and outputs.classes is not None:
        # The Brier score of two classes counts the error once, though both columns hold it.
        is_one_of_two = np.array([len(outputs.classes[each.output]) == 2 for each in targets])
        target_weight[is_one_of_two] /= 2
    if weights is None:
        weights = np.ones(len(truth))
    first, counted = targets[0], truth[weights > 0]
    if first.loss.kind is LossKind.COX and not (counted > 0).any():
        raise ValueError("y holds no event, only censored (negative) times, so Cox's loss is undefined; pass more rows")
    if outputs.takes_events and not has_comparable_pair(counted):
        raise ValueError("y holds no event that another row outlasted, so concordance is undefined; pass more rows")
    if first.loss.kind is LossKind.RANKING and np.ptp(counted[:, first.column]) == 0:
        raise ValueError("y holds one grade only, so there is no order to compare a ranking with; pass more rows")
    return DefaultLoss(targets, target_weight, truth, weights / weights.sum())
