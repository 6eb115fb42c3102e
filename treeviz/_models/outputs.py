"""What a model predicts: its targets, what each of them means, and the link from the trees' sum to them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from treeviz._checks import listing
from treeviz._data.table import as_numbers
from treeviz._models.links import IDENTITY, Link, LinkKind
from treeviz.results.measure import Quantity, Target, find_target

# Rounding restores the exact ties of a forest's votes, which our order of summing blurs.
PROBABILITY_DIGITS = 13


class LossKind(StrEnum):
    """How predictions are judged against y when the user names no scorer."""

    SQUARED_ERROR = "squared_error"
    BRIER = "brier"
    PINBALL = "pinball"
    EXPECTILE = "expectile"  # squared error, weighted by alpha above the prediction and by 1 - alpha below
    COX = "cox"  # the partial likelihood; y is the time, negative if censored
    AFT = "aft"  # the likelihood of an accelerated failure time model
    CONCORDANCE = "concordance"  # 1 - Harrell's concordance; y is whether the event was seen, and the time
    RANKING = "ranking"
    NONE = "none"  # nothing compares this output with y


@dataclass(frozen=True)
class Loss:
    """A loss with its settings."""

    kind: LossKind = LossKind.SQUARED_ERROR
    parameter: float | None = None  # alpha for PINBALL and EXPECTILE, the scale for AFT
    distribution: str | None = None  # for AFT: "normal", "logistic" or "extreme"


ANY_NUMBER = (-math.inf, math.inf)
NOT_NEGATIVE = (0.0, math.inf)
ZERO_TO_ONE = (0.0, 1.0)


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """All that is known of one output of a model. The defaults describe a plain regression."""

    quantity: Quantity = Quantity.VALUE
    alpha: float | None = None  # which quantile or expectile
    support: tuple[float, float] = ANY_NUMBER  # the lowest and the highest value that makes sense
    loss: Loss = Loss()
    is_on_y_scale: bool = True  # so y may be drawn beside it, compared with it and given intervals
    is_mean: bool = True  # it estimates the mean of y
    variance_power: float | None = None  # of the deviance that it was fitted with: 1 Poisson, 2 gamma, or a Tweedie's


PROBABILITY = Meaning(quantity=Quantity.PROBABILITY, support=ZERO_TO_ONE, loss=Loss(LossKind.BRIER))
SHARE = Meaning(quantity=Quantity.SHARE, support=ZERO_TO_ONE, loss=Loss(LossKind.BRIER))


@dataclass(frozen=True, kw_only=True)
class ModelTarget(Target, Meaning):
    """A target, with where the trees hold it."""

    raw_column: int
    sign: int = 1  # -1 where the trees add up the other class's log-odds


def target_margins(margins: np.ndarray, targets: Sequence[ModelTarget]) -> np.ndarray:
    """(rows, targets) from (rows, margins): each target's margin, with its sign."""
    return np.column_stack([target.sign * margins[:, target.raw_column] for target in targets])


@dataclass(frozen=True)
class Outputs:
    """All that a model predicts, and how its margins become those predictions."""

    n_outputs: int = 1
    link: Link = IDENTITY
    classes: tuple[np.ndarray, ...] | None = None  # for each output
    is_binary_margin: bool = False  # one margin stands for the second of two classes
    meanings: tuple[Meaning, ...] = (Meaning(),)  # one for each output, or one for all
    output_names: tuple[str | None, ...] | None = None
    shares_y: bool = False  # the outputs describe one column of y, as several quantiles do
    takes_soft_labels: bool = False  # y may be the probability of the second class
    target_border: float | None = None  # y may be a number, which stands for the second class if above this
    threshold: float | None = None  # the probability above which the second class is predicted, if not 0.5
    time: float | None = None  # the output is the probability of surviving to this time, which is its key

    @classmethod
    def classifier(cls, classes: Sequence[Any], link: Link = IDENTITY, *, is_binary_margin: bool = False) -> "Outputs":
        """The outputs of a model that gives probabilities. `classes` holds the labels of each output."""
        labels = tuple(np.asarray(each) for each in classes)
        return cls(len(classes), link, labels, is_binary_margin, (PROBABILITY,))

    def meaning_of(self, output: int) -> Meaning:
        return self.meanings[0] if len(self.meanings) == 1 else self.meanings[output]

    @property
    def quantity(self) -> Quantity:
        """What the first output is."""
        return self.meanings[0].quantity

    @property
    def is_on_y_scale(self) -> bool:
        return all(meaning.is_on_y_scale for meaning in self.meanings)

    @property
    def is_mean(self) -> bool:
        return all(meaning.is_mean for meaning in self.meanings)

    @property
    def takes_events(self) -> bool:
        """Whether y is scikit-survival's: an event and a time for each row."""
        return self.meanings[0].loss.kind is LossKind.CONCORDANCE

    @property
    def is_binary(self) -> bool:
        return self.classes is not None and self.n_outputs == 1 and len(self.classes[0]) == 2

    @property
    def n_margins(self) -> int:
        return self.n_outputs if self.is_binary_margin else len(self.targets)

    @property
    def has_response(self) -> bool:
        return self.link.kind is not LinkKind.UNKNOWN

    def to_response(self, raw: np.ndarray) -> np.ndarray:
        """Predictions with one column per target, from margins on the last axis."""
        predicted = self.link(raw)
        return with_complements(predicted) if self.is_binary_margin else predicted

    @cached_property
    def targets(self) -> list[ModelTarget]:
        """One for each column of the predictions."""
        targets: list[ModelTarget] = []
        for output, name in enumerate(self.output_names or (None,) * self.n_outputs):
            whole = ModelTarget(
                key=output if self.time is None else self.time,
                column=output,
                output=output,
                raw_column=output,
                output_name=name,
                n_outputs=self.n_outputs,
                shares_y=self.shares_y,
                **vars(self.meaning_of(output)),
            )
            if self.classes is None:
                targets.append(whole)
            else:
                targets += self._class_targets(whole, self.classes[output].tolist(), first_column=len(targets))
        return [replace(target, n_columns=len(targets)) for target in targets]

    def _class_targets(self, whole: ModelTarget, labels: list[Hashable], first_column: int) -> list[ModelTarget]:
        targets = []
        for position, label in enumerate(labels):
            key = label if self.n_outputs == 1 else (whole.output, label)
            column = first_column + position
            target = replace(whole, key=key, column=column, label=label, class_position=position)
            if not self.is_binary_margin:
                target = replace(target, raw_column=column)
            elif position == 0:
                target = replace(target, sign=-1)
            targets.append(target)
        return targets

    def choose(self, key: Any) -> list[ModelTarget]:
        """The targets that `target=key` stands for."""
        if key is not None:
            return [self.targets[find_target(self.targets, key)]]
        return self.targets[1:] if self.is_binary else self.targets

    def named_after(self, y: pd.DataFrame) -> "Outputs":
        """The same outputs, with the names of y's columns."""
        if self.takes_events:
            events_and_times(y)  # refuses any other y
            return self
        names = tuple(name if isinstance(name, str) else None for name in y.columns)
        if len(names) == self.n_outputs:
            return replace(self, output_names=names)
        if len(names) == 1 and self.shares_y:
            return replace(self, output_names=names * self.n_outputs)
        if len(names) == 1 or self._holds_time_bounds(y):
            return self
        raise ValueError(f"y has {len(names)} columns but the model has {self.n_outputs} outputs; pass its own y")

    def truth(self, y: pd.DataFrame, argument: str = "y") -> np.ndarray:
        """y laid out as the predictions are: for a classifier, 1 in the column of the true class."""
        if self.takes_events:  # as for Cox's loss, a censored time is negative
            events, times = events_and_times(y).T
            return np.where(events == 1, times, -times)[:, None]
        if self.shares_y and y.shape[1] == 1:
            y = y.iloc[:, [0] * self.n_outputs]
        if self._holds_time_bounds(y):
            raise ValueError(
                f"{argument} holds a lower and an upper bound of each time, which only permutation importance can "
                f"use; leave {argument} out, or pass one column of observed times"
            )
        if y.shape[1] != self.n_outputs:
            raise ValueError(
                f"{argument} has {y.shape[1]} columns but the model has {self.n_outputs} outputs; "
                "pass one column per output"
            )
        _refuse_missing(y, argument)
        if self.classes is None:
            values = _numbers(y, argument)
            if not np.isfinite(values).all():
                raise ValueError(f"{argument} holds infinite values; leave those rows out")
            return values
        if self.takes_soft_labels and all(each.dtype.kind == "f" and each.between(0, 1).all() for _, each in y.items()):
            return with_complements(_numbers(y, argument))
        if self.target_border is not None and not y.iloc[:, 0].isin(self.classes[0]).all():
            return with_complements((_numbers(y, argument) > self.target_border).astype(float))
        return np.hstack([_one_hot(y.iloc[:, k], labels, argument) for k, labels in enumerate(self.classes)])

    def _holds_time_bounds(self, y: pd.DataFrame) -> bool:
        return y.shape[1] == 2 and self.meanings[0].loss.kind is LossKind.AFT

    def time_bounds(self, y: pd.DataFrame, argument: str = "y") -> np.ndarray:
        """The lower and upper bound of each survival time, from two columns or from one of observed times."""
        _refuse_missing(y, argument)
        bounds = _numbers(y, argument)[:, [0, -1]]
        if y.shape[1] == 2:
            bounds[bounds[:, 1] == -1, 1] = np.inf  # CatBoost's way to write "no upper bound"
        lower, upper = bounds.T
        if y.shape[1] > 2 or not (np.isfinite(lower) & (lower >= 0) & (upper >= lower) & (upper > 0)).all():
            raise ValueError(
                f"{argument} must hold positive survival times: one column of observed times, "
                "or a lower and an upper bound, with an upper bound of inf for a censored row"
            )
        return bounds


def events_and_times(y: pd.DataFrame) -> np.ndarray:
    """(rows, 2): 1 for an event and 0 for a censored row, and the time."""
    _refuse_missing(y, "y")
    values = _numbers(y, "y")
    if y.shape[1] != 2 or not (np.isin(values[:, 0], (0, 1)) & np.isfinite(values[:, 1]) & (values[:, 1] >= 0)).all():
        raise ValueError(
            "a survival model's y holds first whether the event was seen, and then a time that is not negative; "
            "pass a structured array as in fitting, or a table of those two columns"
        )
    return values


def _refuse_missing(y: pd.DataFrame, argument: str) -> None:
    n_missing = int(y.isna().to_numpy().any(axis=1).sum())
    if n_missing:
        raise ValueError(f"{argument} is missing in {n_missing:,} rows; leave those rows out")


def _numbers(y: pd.DataFrame, argument: str) -> np.ndarray:
    try:
        return np.column_stack([as_numbers(column, name) for name, column in y.items()])
    except ValueError:
        raise ValueError(f"the model predicts numbers but {argument} holds other values; pass its own y") from None


def with_complements(probability: np.ndarray) -> np.ndarray:
    """Each column p on the last axis becomes the two columns 1 - p and p."""
    return np.stack([1 - probability, probability], axis=-1).reshape(*probability.shape[:-1], -1)


def _one_hot(column: pd.Series, classes: np.ndarray, argument: str) -> np.ndarray:
    codes, labels = pd.factorize(column)
    position = {label: k for k, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels if label not in position]:
        raise ValueError(
            f"{argument} holds {listing(unknown)}, but the model's classes are {listing(classes)}; "
            "pass the labels that it was fitted on"
        )
    return np.asarray(np.eye(len(classes))[[position[label] for label in labels]][codes])
