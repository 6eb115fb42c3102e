"""The loss that suits a model's objective, by which its predictions are judged against y."""

from dataclasses import dataclass, replace

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import LossKind, ModelTarget, Outputs
from treeviz.compute._common import loss_formulas
from treeviz.results.measure import Quantity

_SQUARED = (LossKind.SQUARED_ERROR, LossKind.BRIER, LossKind.NONE)
_OF_ALL_ROWS = {LossKind.COX: loss_formulas.cox, LossKind.RANKING: loss_formulas.misordered_pairs}


@dataclass(frozen=True)
class DefaultLoss:
    """A loss on given rows. Call it on predictions of shape (rows, all targets); lower is better."""

    targets: list[ModelTarget]  # those that are judged
    target_weight: np.ndarray
    truth: np.ndarray  # laid out as the predictions are, or the two bounds of each survival time
    row_weights: np.ndarray  # sum to 1

    @property
    def kind(self) -> LossKind:
        return self.targets[0].loss.kind

    @property
    def is_mean_over_rows(self) -> bool:
        """False for a loss that compares rows with each other, which cannot be taken in chunks."""
        return self.kind not in _OF_ALL_ROWS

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
        formula = _OF_ALL_ROWS[self.kind]
        return formula(_on_loss_scale(target, predicted), self.truth[:, target.column], self.row_weights)

    def _by_row(self, target: ModelTarget, predicted: np.ndarray) -> np.ndarray:
        loss, values = target.loss, _on_loss_scale(target, predicted)
        if loss.kind in _SQUARED:
            return np.asarray((values - self.truth[:, target.column]) ** 2)
        assert loss.parameter is not None
        if loss.kind is LossKind.AFT:
            return loss_formulas.failure_time(values, self.truth, loss.parameter, loss.distribution or "normal")
        formula = loss_formulas.pinball if loss.kind is LossKind.PINBALL else loss_formulas.expectile
        return formula(self.truth[:, target.column] - values, loss.parameter)


def _on_loss_scale(target: ModelTarget, predicted: np.ndarray) -> np.ndarray:
    """The target's predictions. The survival losses take logs."""
    values = predicted[..., target.column]
    takes_logs = target.loss.kind in (LossKind.COX, LossKind.AFT)
    if takes_logs and target.quantity in (Quantity.HAZARD_RATIO, Quantity.SURVIVAL_TIME):
        return np.asarray(np.log(values))
    return values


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
    return outputs.truth(data.y)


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
    _require_comparable_rows(targets[0], truth[weights > 0])
    return DefaultLoss(targets, target_weight, truth, weights / weights.sum())


def _require_comparable_rows(target: ModelTarget, truth: np.ndarray) -> None:
    if target.loss.kind is LossKind.COX and not (truth > 0).any():
        raise ValueError("y holds no event, only censored (negative) times, so Cox's loss is undefined; pass more rows")
    if target.loss.kind is LossKind.RANKING and np.ptp(truth[:, target.column]) == 0:
        raise ValueError("y holds one grade only, so there is no order to compare a ranking with; pass more rows")
