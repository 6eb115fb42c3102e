"""What a change must achieve: a class, any other class, or a prediction to reach."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from treeviz._checks import listing
from treeviz._data.dataset import Dataset
from treeviz._models.outputs import PROBABILITY_DIGITS, ModelTarget
from treeviz._models.predictor import Predictor
from treeviz.compute._common.study import Study

_PROBED_ROWS = 2000


@dataclass(frozen=True)
class Goal:
    """With a `direction`, the target must reach `level`. Otherwise the decision must join or leave one class."""

    predictor: Predictor
    target: ModelTarget  # the prediction that is reported
    classes: list[ModelTarget]  # those of the target's output; none for a regressor
    level: float = math.nan
    direction: int = 0
    class_position: int = 0
    leaves_class: bool = False

    @property
    def wanted(self) -> Hashable:
        """The class to reach, if it is a particular one."""
        return None if self.direction or self.leaves_class else self.classes[self.class_position].label

    def slack(self, predictions: np.ndarray) -> np.ndarray:
        """How far each row of the model's predictions is past the goal. Near zero, only `ask` can tell."""
        if self.direction:
            return np.asarray(self.direction * (predictions[:, self.target.column] - self.level))
        if (threshold := self.predictor.outputs.threshold) is not None:
            return np.asarray((predictions[:, 1] - threshold) * (1 if self.class_position else -1))
        rivals = [each.column for each in self.classes]
        own = rivals.pop(self.class_position)
        lead = predictions[:, own] - predictions[:, rivals].max(axis=1)
        return np.asarray(-lead if self.leaves_class else lead)

    def ask(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """The model's own predictions for the rows, and whether each row meets the goal."""
        predictions = self.predictor.own_predictions(data)
        if self.direction:
            return predictions, self.slack(predictions) >= 0
        return predictions, (self.decide(data, predictions) == self.class_position) != self.leaves_class

    def decide(self, data: Dataset, predictions: np.ndarray) -> np.ndarray:
        """The position of the class that the model gives each row."""
        if (own := self.predictor.own_decisions(data.table)) is not None:
            return own
        outputs = self.predictor.outputs
        if outputs.threshold is not None:
            return np.asarray(
                predictions[:, 1].round(PROBABILITY_DIGITS) >= round(outputs.threshold, PROBABILITY_DIGITS), int
            )
        return np.asarray(predictions[:, [each.column for each in self.classes]].argmax(axis=1))

    def decisions(self, data: Dataset, predictions: np.ndarray) -> list[Hashable]:
        """Each row's class, which is None for a regressor."""
        if not self.classes:
            return [None] * len(data)
        return [self.classes[position].label for position in self.decide(data, predictions)]


def read_goal(study: Study, row: Dataset, goal: Any, target: Hashable) -> Goal:
    predictor, outputs = study.predictor, study.outputs
    if target is None and outputs.n_outputs > 1:
        keys = listing(each.key for each in outputs.targets)
        raise ValueError(f"this model has several outputs, and a goal is for one; pass target=, one of {keys}")
    chosen = outputs.choose(target)
    classes = [each for each in outputs.targets if each.output == chosen[0].output and each.class_position is not None]
    labels = [each.label for each in classes]
    predictions = predictor.own_predictions(row)
    found = Goal(predictor, chosen[0], classes)

    if classes:
        is_label = isinstance(goal, Hashable) and goal in set(labels)
        position = labels.index(goal if is_label else found.decisions(row, predictions)[0])
        if len(chosen) > 1:
            found = replace(found, target=classes[position])
        if goal is None and len(classes) == 2:
            return replace(found, class_position=1 - position, level=_cut_off(study, found))
        if goal is None or is_label:
            return replace(found, class_position=position, leaves_class=not is_label, level=_cut_off(study, found))
        if not (isinstance(goal, Real) and 0 <= float(goal) <= 1):
            raise ValueError(
                f"goal={goal!r} is neither a class nor a probability; pass one of {listing(labels)}, "
                "or a number from 0 to 1"
            )

    now = predictions[0, found.target.column]
    if not isinstance(goal, Real) or not math.isfinite(goal):
        raise ValueError(
            f"a regressor needs a number to reach, got goal={goal!r}; this row's prediction is {now:.6g}, "
            "so pass a goal= above or below that"
        )
    return replace(found, level=float(goal), direction=1 if float(goal) >= now else -1)


def _cut_off(study: Study, goal: Goal) -> float:
    """The target's probability at which the decision turns, or NaN if there is none or it is not known."""
    if len(goal.classes) > 2:
        return math.nan
    if (threshold := study.outputs.threshold) is not None:
        return round(threshold if goal.target.class_position else 1 - threshold, 10)
    if not study.predictor.adapter.is_known_library:
        rows = study.data.take(slice(_PROBED_ROWS))
        predictions = study.predictor.own_predictions(rows)
        likeliest = predictions[:, [each.column for each in goal.classes]].argmax(axis=1)
        if (goal.decide(rows, predictions) != likeliest).any():
            return math.nan
    return 0.5
