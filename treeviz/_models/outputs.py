"""What a model predicts: its targets, and the link from the trees' sum to them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from treeviz._data.table import as_numbers, listing
from treeviz._models.quantities import Quantity, Unit


@dataclass(frozen=True)
class Link:
    """Maps raw outputs, on the last axis, to predictions. `unit` is what readers call the raw scale."""

    function: Callable[[np.ndarray], np.ndarray] | None = None
    unit: Unit = Unit.RESPONSE

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.function is None else self.function(raw)

    @property
    def is_identity(self) -> bool:
        return self.function is None


def _sigmoid(raw: np.ndarray, factor: float) -> np.ndarray:
    from scipy.special import expit

    return np.asarray(expit(factor * raw))


def _softmax(raw: np.ndarray, factor: float) -> np.ndarray:
    powers = np.exp(factor * (raw - raw.max(axis=-1, keepdims=True)))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def softplus(raw: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, raw))


def logit(probability: Any) -> np.ndarray:
    return np.asarray(np.log(probability) - np.log1p(-probability))


def sigmoid(factor: float = 1.0) -> Link:
    return Link(partial(_sigmoid, factor=factor), Unit.LOG_ODDS if factor == 1 else Unit.MARGIN)


def softmax(factor: float = 1.0) -> Link:
    return Link(partial(_softmax, factor=factor), Unit.MARGIN)


IDENTITY = Link()
EXP = Link(np.exp, Unit.LOG)
UNKNOWN = Link(np.positive, Unit.MARGIN)  # a custom objective: only its margins can be shown


@dataclass(frozen=True)
class Target:
    """One column of predictions: an output, or one class of it."""

    key: Hashable  # what `target=` takes
    column: int  # among the predictions
    output: int
    raw_column: int
    sign: int = 1  # -1 where the trees add up the other class's log-odds
    quantity: Quantity = Quantity.VALUE
    label: Hashable = None
    class_position: int | None = None
    output_name: str | None = None
    n_outputs: int = 1
    n_columns: int = 1
    alpha: float | None = None  # which quantile or expectile

    def answers_to(self, key: Any) -> bool:
        if _same(key, self.key):
            return True
        if self.output_name is None or (self.class_position is not None and self.n_outputs == 1):
            return False
        return _same(key, self.output_name if self.class_position is None else (self.output_name, self.label))


def _same(given: Any, known: Any) -> bool:
    return isinstance(given, Hashable) and given in {known}


def find_target(targets: Sequence[Target], key: Any) -> int:
    for position, target in enumerate(targets):
        if target.answers_to(key):
            return position
    raise ValueError(f"target={key!r} is not available; pass one of {listing(t.key for t in targets)}")


@dataclass(frozen=True)
class Outputs:
    n_outputs: int = 1
    link: Link = IDENTITY
    classes: tuple[np.ndarray, ...] | None = None  # for each output
    is_binary_margin: bool = False  # one raw output stands for the second of two classes
    quantity: Quantity = Quantity.VALUE
    output_names: tuple[str | None, ...] | None = None

    @classmethod
    def classifier(cls, classes: Sequence[Any], link: Link = IDENTITY, *, is_binary_margin: bool = False) -> "Outputs":
        return cls(
            len(classes), link, tuple(np.asarray(labels) for labels in classes), is_binary_margin, Quantity.PROBABILITY
        )

    @property
    def has_response(self) -> bool:
        return self.link.function is not UNKNOWN.function

    def to_response(self, raw: np.ndarray) -> np.ndarray:
        """Predictions with one column per target."""
        return with_complements(self.link(raw)) if self.is_binary_margin else self.link(raw)

    @cached_property
    def targets(self) -> list[Target]:
        found: list[Target] = []
        for output, name in enumerate(self.output_names or (None,) * self.n_outputs):
            shared: dict[str, Any] = {"quantity": self.quantity, "output_name": name, "n_outputs": self.n_outputs}
            if self.classes is None:
                found.append(Target(output, output, output, output, **shared))
                continue
            for position, label in enumerate(self.classes[output].tolist()):
                key = label if self.n_outputs == 1 else (output, label)
                raw_column, sign = (output, 2 * position - 1) if self.is_binary_margin else (len(found), 1)
                found.append(
                    Target(key, len(found), output, raw_column, sign, label=label, class_position=position, **shared)
                )
        return [replace(target, n_columns=len(found)) for target in found]

    @property
    def is_binary(self) -> bool:
        return self.classes is not None and self.n_outputs == 1 and len(self.classes[0]) == 2

    def choose(self, key: Any) -> list[Target]:
        """The targets that `target=key` stands for."""
        if key is not None:
            return [self.targets[find_target(self.targets, key)]]
        return self.targets[1:] if self.is_binary else self.targets

    def named_after(self, y: pd.DataFrame) -> "Outputs":
        if y.shape[1] != self.n_outputs and y.shape[1] != 1:
            raise ValueError(f"y has {y.shape[1]} columns but the model has {self.n_outputs} outputs; pass its own y")
        if y.shape[1] != self.n_outputs:
            return self
        return replace(self, output_names=tuple(name if isinstance(name, str) else None for name in y.columns))

    def truth(self, y: pd.DataFrame, argument: str = "y") -> np.ndarray:
        """y laid out as the predictions are: for a classifier, 1 in the column of the true class."""
        if y.shape[1] != self.n_outputs:
            raise ValueError(
                f"{argument} has {y.shape[1]} columns but the model has {self.n_outputs} outputs; "
                "pass one column per output"
            )
        if n_missing := int(y.isna().to_numpy().any(axis=1).sum()):
            raise ValueError(f"{argument} is missing in {n_missing:,} rows; leave those rows out")
        if self.classes is not None:
            return np.hstack([_one_hot(y.iloc[:, k], labels, argument) for k, labels in enumerate(self.classes)])
        try:
            values = np.column_stack([as_numbers(column, name) for name, column in y.items()])
        except ValueError:
            raise ValueError(f"the model predicts numbers but {argument} holds other values; pass its own y") from None
        if not np.isfinite(values).all():
            raise ValueError(f"{argument} holds infinite values; leave those rows out")
        return values


def with_complements(probability: np.ndarray) -> np.ndarray:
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
