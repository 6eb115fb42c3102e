"""The rise in loss when a feature is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.permutation import shuffled_predictions
from treeviz._models.bound import Bound
from treeviz._models.outputs import Outputs
from treeviz.compute._common.runner import Runner, Task, mask_for, slices
from treeviz.compute._importances.scoring import Scorer, SquaredLoss

_NUMBERS_FOR_SCORER = 2**24
_DETOUR_COST = 4  # a repeat, in plain walks


def shuffles(n_rows: int, n_repeats: int, random_state: np.random.RandomState) -> np.ndarray:
    """Each repeat's donor rows, drawn as scikit-learn draws them so that the two can be compared."""
    generator = np.random.RandomState(random_state.randint(2**31))
    orders = np.empty((n_repeats, n_rows), np.uint32)
    step, order = np.arange(n_rows), np.arange(n_rows)
    for repeat in range(n_repeats):
        generator.shuffle(step)
        orders[repeat] = order = order[step]
    return orders


@dataclass(frozen=True)
class Shuffler:
    bound: Bound
    runner: Runner
    orders: np.ndarray
    counted: np.ndarray  # (trees, rows), or empty for all trees

    def rises(self, groups: Sequence[Sequence[int]], measure: SquaredLoss | Scorer) -> np.ndarray:
        """(groups, repeats)"""
        rises = np.zeros((len(groups), len(self.orders)))
        slots = [None if measure.needs_model else self.bound.columns_set_by(group) for group in groups]
        fast = {position: own for position, own in enumerate(slots) if own is not None and len(own)}
        if fast and isinstance(measure, SquaredLoss):
            rises[list(fast)] = self._loss_rises(list(fast.values()), measure)
        elif fast and isinstance(measure, Scorer):
            rises[list(fast)] = self._score_falls(list(fast.values()), measure)
        slow = [position for position, own in enumerate(slots) if own is None]
        if slow:
            rises[slow] = self._by_whole_tables([groups[position] for position in slow], measure)
        return rises

    def _chunks(self, slots: Sequence[np.ndarray], finish: Any, extra: Any) -> Any:
        """Runs `finish(outputs, raw, shuffled raw, extra(rows))` on every chunk."""
        bound, ensemble, n_versions = self.bound, self.bound.ensemble, len(self.orders) + 1
        groups = np.full(len(ensemble.columns), len(slots), np.uint32)
        for group, own in enumerate(slots):
            groups[own] = group

        def make_task(rows: slice) -> Task:
            wanted = np.r_[np.arange(rows.start, rows.stop), self.orders[:, rows].ravel()]
            versions = bound.matrix(bound.table.take(wanted)).reshape(n_versions, rows.stop - rows.start, -1)
            counted = mask_for(self.counted, rows)
            return partial(
                _shuffle_chunk, ensemble, versions, groups, len(slots), counted, finish, bound.outputs, extra(rows)
            )

        return self.runner.map_rows(
            len(bound.table),
            make_task,
            row_cost=ensemble.row_cost * n_versions * _DETOUR_COST,
            row_numbers=n_versions * (bound.width + 2 * len(slots) * len(bound.outputs.targets)),
            summed=True,
        )

    def _loss_rises(self, slots: Sequence[np.ndarray], loss: SquaredLoss) -> np.ndarray:
        return np.asarray(sum(part for _, part in self._chunks(slots, _added_loss, loss.of_rows))).T

    def _score_falls(self, slots: Sequence[np.ndarray], scorer: Scorer) -> np.ndarray:
        """A scorer needs all rows at once, so the groups take turns."""
        shape = (len(self.bound.table), len(self.bound.outputs.targets))
        baseline = scorer.loss(self.bound.predict(self.runner, self.bound.table, counted=self.counted))
        falls = []
        for batch in slices(len(slots), max(1, _NUMBERS_FOR_SCORER // (len(self.orders) * shape[0] * shape[1]))):
            predicted = np.empty((len(self.orders), batch.stop - batch.start, *shape))
            for rows, part in self._chunks(slots[batch], _responses, lambda rows: None):
                predicted[:, :, rows] = part
            falls += [[scorer.loss(each) - baseline for each in group] for group in predicted.swapaxes(0, 1)]
        return np.array(falls)

    def _by_whole_tables(self, groups: Sequence[Sequence[int]], measure: SquaredLoss | Scorer) -> np.ndarray:
        def loss(table: Any) -> float:
            if isinstance(measure, Scorer) and measure.needs_model:
                return measure.loss_of_model(table)
            return measure.loss(self.bound.predict(self.runner, table, counted=self.counted))

        rises = np.empty((len(groups), len(self.orders)))
        with self.runner.tracking(rises.size) as advance:
            baseline = loss(self.bound.table)
            for group, repeat in np.ndindex(rises.shape):
                rises[group, repeat] = loss(self.bound.table.shuffled(groups[group], self.orders[repeat])) - baseline
                advance(1)
        return rises


def _shuffle_chunk(
    ensemble: Ensemble,
    versions: np.ndarray,
    groups: np.ndarray,
    n_groups: int,
    counted: np.ndarray,
    finish: Any,
    outputs: Outputs,
    extra: Any,
) -> Any:
    return finish(outputs, *shuffled_predictions(ensemble, versions, groups, n_groups, counted), extra)


def _added_loss(outputs: Outputs, raw: np.ndarray, shuffled: np.ndarray, loss: SquaredLoss) -> np.ndarray:
    return loss.rise(outputs.to_response(raw), outputs.to_response(shuffled))


def _responses(outputs: Outputs, raw: np.ndarray, shuffled: np.ndarray, nothing: None) -> np.ndarray:
    return outputs.to_response(shuffled)
