"""Shuffles one group of features at a time, and measures how much the loss rises."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.permutation import shuffled_predictions
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import Predictor, TreePredictor
from treeviz.compute._common.losses import DefaultLoss
from treeviz.compute._common.runner import Runner, Task, mask_for, slices
from treeviz.compute._importances.scoring import Scorer

_NUMBERS_FOR_SCORER = 2**24
_DETOUR_COST = 4  # a repeat, in plain walks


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

    predictor: Predictor
    data: Dataset
    runner: Runner
    orders: np.ndarray  # (repeats, rows)
    counted: np.ndarray  # (trees, rows), or empty for all trees

    def rises(self, groups: Sequence[Sequence[int]], loss: DefaultLoss | Scorer) -> np.ndarray:
        """(groups, repeats). A group that no tree reads stays at 0."""
        predictor = self.predictor
        if not isinstance(predictor, TreePredictor) or _needs_model(loss):
            return self._by_whole_tables(groups, loss)

        rises = np.zeros((len(groups), len(self.orders)))
        in_kernel: dict[int, np.ndarray] = {}
        mixed = []  # a step mixes these groups with other features, so the Pipeline must run again
        for position, group in enumerate(groups):
            columns = predictor.columns_set_by(group)
            if columns is None:
                mixed.append(position)
            elif len(columns):
                in_kernel[position] = columns
        if in_kernel:
            rises[list(in_kernel)] = self._by_kernel(predictor, list(in_kernel.values()), loss)
        if mixed:
            rises[mixed] = self._by_whole_tables([groups[position] for position in mixed], loss)
        return rises

    def _by_kernel(
        self, predictor: TreePredictor, columns: Sequence[np.ndarray], loss: DefaultLoss | Scorer
    ) -> np.ndarray:
        if isinstance(loss, DefaultLoss) and loss.is_mean_over_rows:
            return np.asarray(sum(part for _, part in self._chunks(predictor, columns, loss))).T

        # This loss needs all rows at once, so the groups take turns.
        n_repeats, n_rows, n_targets = len(self.orders), len(self.data), len(predictor.outputs.targets)
        baseline = self._loss_of(self.data, loss)
        rises = []
        for batch in slices(len(columns), max(1, _NUMBERS_FOR_SCORER // (n_repeats * n_rows * n_targets))):
            predicted = np.empty((n_repeats, batch.stop - batch.start, n_rows, n_targets))
            for rows, part in self._chunks(predictor, columns[batch], None):
                predicted[:, :, rows] = part
            rises += [[loss(repeat) - baseline for repeat in group] for group in predicted.swapaxes(0, 1)]
        return np.array(rises)

    def _chunks(
        self, predictor: TreePredictor, columns: Sequence[np.ndarray], loss: DefaultLoss | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Each chunk of rows with its part of the rise in loss or, without a loss, its shuffled predictions."""
        ensemble, n_versions = predictor.ensemble, len(self.orders) + 1
        group_of_column = np.full(len(ensemble.columns), len(columns), np.uint32)
        for group, members in enumerate(columns):
            group_of_column[members] = group
        shift, matrix_of = predictor.margin_shift(self.data), predictor.matrix_by_rows(self.data.table)

        def make_task(rows: slice) -> Task:
            own_and_donors = np.r_[np.arange(rows.start, rows.stop), self.orders[:, rows].ravel()]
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
                rise=None if loss is None else loss.of_rows(rows).rise,
            )

        return self.runner.map_rows(
            len(self.data),
            make_task,
            row_cost=ensemble.row_cost * n_versions * _DETOUR_COST,
            row_numbers=n_versions * (predictor.row_size + 2 * len(columns) * len(predictor.outputs.targets)),
            summed=True,
        )

    def _by_whole_tables(self, groups: Sequence[Sequence[int]], loss: DefaultLoss | Scorer) -> np.ndarray:
        rises = np.empty((len(groups), len(self.orders)))
        with self.runner.tracking(rises.size) as advance:
            baseline = self._loss_of(self.data, loss)
            for group, repeat in np.ndindex(rises.shape):
                table = self.data.table.shuffled(groups[group], self.orders[repeat])
                rises[group, repeat] = self._loss_of(self.data.with_table(table), loss) - baseline
                advance(1)
        return rises

    def _loss_of(self, data: Dataset, loss: DefaultLoss | Scorer) -> float:
        if isinstance(loss, Scorer) and loss.needs_model:
            return loss.of_model(data.table)
        return loss(self.runner.predict(self.predictor, data, counted=self.counted))


def _needs_model(loss: DefaultLoss | Scorer) -> bool:
    return isinstance(loss, Scorer) and loss.needs_model


def _shuffle_chunk(
    *,
    ensemble: Ensemble,
    versions: np.ndarray,
    group_of_column: np.ndarray,
    n_groups: int,
    counted: np.ndarray,
    shift: np.ndarray | None,
    outputs: Outputs,
    rise: Callable[[np.ndarray, np.ndarray], np.ndarray] | None,
) -> np.ndarray:
    margins, shuffled = shuffled_predictions(ensemble, versions, group_of_column, n_groups, counted)
    if shift is not None:
        margins += shift
        shuffled += shift
    if rise is None:
        return outputs.to_response(shuffled)
    return rise(outputs.to_response(margins), outputs.to_response(shuffled))
