"""Chooses the row that a report explains, and the rows that it is compared with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._models.outputs import ModelTarget
from treeviz.compute._common.study import Study
from treeviz.results.measure import Quantity

_HIGH_QUANTILE = 0.95  # far from the average, yet no outlier
_LOW_IS_NOTABLE = (Quantity.ANOMALY, Quantity.SURVIVAL_PROBABILITY)
_BACKGROUND_ROWS = 100


def choose_row(study: Study, targets: Sequence[ModelTarget]) -> tuple[int, str]:
    """The position in X of a row that is worth explaining, and the key of the sentence that says why."""
    rows = np.flatnonzero(study.data.row_weights)
    scores = study.predictions[:, [target.column for target in targets]].max(axis=1)
    rows, first = rows[np.argsort(scores[rows], kind="stable")], targets[0]
    if first.class_position is None:
        quantile = 1 - _HIGH_QUANTILE if first.quantity in _LOW_IS_NOTABLE else _HIGH_QUANTILE
        row, why = rows[round(quantile * (len(rows) - 1))], "report.note_row_unusual"
    elif len(targets) > 1:
        row, why = rows[len(rows) // 2], "report.note_row_typical"
    elif len(flagged := rows[_is_flagged(study, first)[rows]]):
        row, why = flagged[len(flagged) // 2], "report.note_row_flagged"
    else:
        row, why = rows[-1], "report.note_row_highest"
    return int(row if study.positions is None else study.positions[row]), why


def _is_flagged(study: Study, target: ModelTarget) -> np.ndarray:
    outputs, predictions = study.outputs, study.predictions
    if outputs.threshold is not None:
        return np.asarray((predictions[:, 1] >= outputs.threshold) == target.class_position)
    classes = [each.column for each in outputs.targets if each.output == target.output]
    return np.asarray(predictions[:, classes].argmax(axis=1) == target.class_position)


def representative_rows(study: Study, target: ModelTarget) -> Dataset:
    """One row for each slice of the sorted predictions, with that slice's weight.

    Their mean prediction is close to that of all rows. A random sample's would be far off for a rare class.
    """
    weights, predicted = study.data.row_weights, study.predictions[:, target.column]
    rows = np.flatnonzero(weights)
    slices = np.array_split(rows[np.argsort(predicted[rows], kind="stable")], min(_BACKGROUND_ROWS, len(rows)))
    means = [np.average(predicted[each], weights=weights[each]) for each in slices]
    chosen = [each[np.abs(predicted[each] - mean).argmin()] for each, mean in zip(slices, means, strict=True)]
    return replace(study.data.take(np.array(chosen)), weights=np.array([weights[each].sum() for each in slices]))
