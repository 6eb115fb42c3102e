"""Shuffles one group of features at a time, and measures how much the loss rises."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.permutation import shuffled_predictions
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.losses import DefaultLoss
from treeviz.compute._common.runner import Task, mask_for, slices
from treeviz.compute._common.scoring import Scorer
from treeviz.compute._common.study import Study
from treeviz.compute._importances.standard_errors import BlockScores, PairLoss, Rises, RowTally

_MAX_HELD_PREDICTIONS = 2**24  # for a loss that takes all rows at once
_REPEAT_COST = 4  # of one shuffle of all features, in plain predictions


def shuffles(n_rows: int, n_repeats: int, random_state: np.random.RandomState) -> np.ndarray:
    """Each repeat's donor rows, drawn as scikit-learn draws them so that the two can be compared."""
    generator = np.random.RandomState(random_state.randint(2**31))
    orders = np.empty((n_repeats, n_rows), np.uint32)
    step, order = np.arange(n_rows), np.arange(n_rows)
    for repeat in range(n_repeats):
        generator.shuffle(step)
        order = order[step]
        orders[repeat] = order
    return orders


@dataclass(frozen=True)
class Shuffler:
    """Only features are shuffled: each row keeps its y, weight and offset."""

    study: Study
    loss: DefaultLoss | Scorer
    counted: np.ndarray  # (trees, rows), or empty for all trees

    @cached_property
    def baseline(self) -> float:
        """The loss with nothing shuffled."""
        if isinstance(self.loss, Scorer) and self.loss.needs_model:
            return self.loss.of_model(self.study.data.table)
        return self.loss(self._predicted)

    @cached_property
    def _predicted(self) -> np.ndarray:
        study = self.study
        if not self.counted.size:
            return study.predictions
        return study.runner.predict(study.predictor, study.data, counted=self.counted)

    @property
    def _needs_model(self) -> bool:
        return isinstance(self.loss, Scorer) and self.loss.needs_model

    def rises(self, groups: Sequence[Sequence[int]], orders: np.ndarray) -> Rises:
        """`orders` is (repeats, rows). A group that no tree reads stays at 0."""
        predictor = self.study.predictor
        if not isinstance(predictor, TreePredictor) or self._needs_model:
            return self._by_whole_tables(groups, orders)

        in_kernel: dict[int, np.ndarray] = {}
        mixed = []  # a step mixes these groups with other features, so the Pipeline must run again
        for position, group in enumerate(groups):
            columns = predictor.columns_set_by(group)
            if columns is None:
                mixed.append(position)
            elif len(columns):
                in_kernel[position] = columns
        rises = Rises.zeros(len(groups), len(orders))
        if in_kernel:
            rises.put(list(in_kernel), self._by_kernel(predictor, list(in_kernel.values()), orders))
        if mixed:
            rises.put(mixed, self._by_whole_tables([groups[position] for position in mixed], orders))
        return rises

    def _by_kernel(self, predictor: TreePredictor, columns: Sequence[np.ndarray], orders: np.ndarray) -> Rises:
        loss = self.loss
        if isinstance(loss, DefaultLoss) and loss.is_mean_over_rows:
            tally = RowTally(orders, loss.row_weights, loss.by_row(self._predicted), len(columns))
            for rows, part in self._chunks(predictor, columns, orders, loss):
                tally.add(slice(None), rows, part)
            return tally.rises()

        # This loss needs all rows at once, so the groups take turns.
        n_targets = len(predictor.outputs.targets)
        blocks, rises = self._blocks(orders), Rises.zeros(len(columns), len(orders))
        for batch in slices(len(columns), max(1, _MAX_HELD_PREDICTIONS // (orders.size * n_targets))):
            predicted = np.empty((len(orders), batch.stop - batch.start, len(self.study.data), n_targets))
            for rows, part in self._chunks(predictor, columns[batch], orders, None):
                predicted[:, :, rows] = part
            for group, each in enumerate(predicted.swapaxes(0, 1), batch.start):
                rises.put([group], blocks.rises(self._loss_of_predictions(each)))
        return rises

    def _chunks(
        self, predictor: TreePredictor, columns: Sequence[np.ndarray], orders: np.ndarray, loss: DefaultLoss | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Each chunk of rows with its rows' rises in loss or, without a loss, its shuffled predictions."""
        ensemble, n_versions = predictor.ensemble, len(orders) + 1
        group_of_column = np.full(len(ensemble.columns), len(columns), np.uint32)
        for group, members in enumerate(columns):
            group_of_column[members] = group
        shift, matrix_of = predictor.margin_shift(self.study.data), predictor.matrix_by_rows(self.study.data.table)

        def make_task(rows: slice) -> Task:
            own_and_donors = np.r_[np.arange(rows.start, rows.stop), orders[:, rows].ravel()]
            matrix = matrix_of(own_and_donors)
            return partial(
                _shuffle_chunk,
                ensemble=ensemble,
                versions=matrix.reshape(n_versions, rows.stop - rows.start, -1),
                group_of_column=group_of_column,
                n_groups=len(columns),
                counted=mask_for(self.counted, rows),
                shift=None if shift is None else shift[rows],
                outputs=predictor.outputs,
                by_row=None if loss is None else loss.of_rows(rows).by_row,
            )

        return self.study.runner.map_rows(
            len(self.study.data),
            make_task,
            row_cost=ensemble.row_cost * n_versions * _REPEAT_COST,
            row_numbers=n_versions * (predictor.row_size + 2 * len(columns) * len(predictor.outputs.targets)),
            summed=True,
        )

    def _by_whole_tables(self, groups: Sequence[Sequence[int]], orders: np.ndarray) -> Rises:
        loss = self.loss
        with self.study.runner.tracking(len(groups)) as advance:
            if isinstance(loss, DefaultLoss) and loss.is_mean_over_rows:
                row_losses = loss.by_row(self._predicted)
                tally = RowTally(orders, loss.row_weights, row_losses, len(groups))
                for position, group in enumerate(groups):
                    by_row = np.array([loss.by_row(self._predict(group, order)) - row_losses for order in orders])
                    tally.add(slice(position, position + 1), slice(None), by_row[:, None])
                    advance(1)
                return tally.rises()

            blocks, rises = self._blocks(orders), Rises.zeros(len(groups), len(orders))
            for position, group in enumerate(groups):
                if self._needs_model:
                    shuffled = self._loss_of_model(group, orders)
                else:
                    shuffled = self._loss_of_predictions(np.array([self._predict(group, order) for order in orders]))
                rises.put([position], blocks.rises(shuffled))
                advance(1)
            return rises

    def _predict(self, group: Sequence[int], order: np.ndarray) -> np.ndarray:
        data = self.study.data.with_table(self.study.data.table.shuffled(group, order))
        return self.study.runner.predict(self.study.predictor, data, counted=self.counted)

    def _blocks(self, orders: np.ndarray) -> BlockScores:
        if self._needs_model:
            return BlockScores(orders, self.baseline, self._loss_of_model([], orders))
        unshuffled = np.broadcast_to(self._predicted, (len(orders), *self._predicted.shape))
        return BlockScores(orders, self.baseline, self._loss_of_predictions(unshuffled))

    def _loss_of_predictions(self, predicted: np.ndarray) -> PairLoss:
        """`predicted` is (repeats, rows, targets)."""
        return lambda repeats, rows: self.loss.of_rows(rows)(predicted[repeats, rows])

    def _loss_of_model(self, group: Sequence[int], orders: np.ndarray) -> PairLoss:
        def loss(repeats: np.ndarray, rows: np.ndarray) -> float:
            assert isinstance(self.loss, Scorer)
            with_donors = self.study.data.table.take(np.r_[rows, orders[repeats, rows]])
            swapped = with_donors.shuffled(group, np.roll(np.arange(len(with_donors)), len(rows)))
            return self.loss.of_rows(rows).of_model(swapped.take(slice(len(rows))))

        return loss


def _shuffle_chunk(
    *,
    ensemble: Ensemble,
    versions: np.ndarray,
    group_of_column: np.ndarray,
    n_groups: int,
    counted: np.ndarray,
    shift: np.ndarray | None,
    outputs: Outputs,
    by_row: Callable[[np.ndarray], np.ndarray] | None,
) -> np.ndarray:
    margins, shuffled = shuffled_predictions(ensemble, versions, group_of_column, n_groups, counted)
    if shift is not None:
        margins += shift
        shuffled += shift
    if by_row is None:
        return outputs.to_response(shuffled)
    rises = by_row(outputs.to_response(shuffled))
    rises -= by_row(outputs.to_response(margins))  # a prediction that did not move gives exactly 0
    return rises
