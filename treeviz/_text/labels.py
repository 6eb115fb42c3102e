"""What features, classes and amounts are called in a figure."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.ticker import Formatter

from treeviz._models.outputs import Target
from treeviz._models.quantities import Quantity
from treeviz._text import number_format

ValueFormat = str | Formatter | Callable[[float], str]


@dataclass(frozen=True)
class Labels:
    feature_labels: Mapping[Any, str] | None = None
    class_labels: Mapping[Any, str] | None = None
    target_label: str | None = None
    value_format: ValueFormat | None = None

    def __post_init__(self) -> None:
        for name in ("feature_labels", "class_labels"):
            labels = getattr(self, name)
            if labels is not None and not hasattr(labels, "items"):
                raise TypeError(f"{name} must be a dict from what the model calls it to what to show, got {labels!r}")
            object.__setattr__(self, name, {} if labels is None else dict(labels.items()))
        if self.value_format is not None:
            try:
                varies = self.value(1234.5) != self.value(-8.7e7)
            except Exception:  # a user's function may raise anything
                varies = False
            if not varies:
                raise ValueError(
                    f"value_format={self.value_format!r} does not format a number; "
                    'pass a string such as "${x:,.0f}", a function or a matplotlib Formatter'
                )

    def feature(self, name: Hashable) -> str:
        return str((self.feature_labels or {}).get(name, name))

    def target(self, target: Target) -> str:
        """A short name, to tell several targets apart."""
        output = target.output_name or f"output {target.output}"
        if target.class_position is None:
            return output
        label = str((self.class_labels or {}).get(target.label, number_format.label(target.label)))
        return label if target.n_outputs == 1 else f"{output} = {label}"

    def subject(self, targets: Sequence[Target]) -> str:
        """What is predicted, such as "Sale_Price" or "bad"."""
        first = targets[0]
        if first.quantity is Quantity.ANOMALY:
            return self.target_label or "anomaly score"
        if first.class_position is None:
            own = self.target(first) if len(targets) == 1 and first.n_outputs > 1 else None
            return self.target_label or own or (first.output_name if len(targets) == 1 else None) or "value"
        if len(targets) > 1:
            return self.target_label or "each class"
        name = self.target(first)
        is_bare = (
            not isinstance(first.label, str) and first.label not in (self.class_labels or {}) and first.n_outputs == 1
        )
        if self.target_label or (is_bare and first.output_name):
            return f"{self.target_label or first.output_name} = {name}"
        return f"class {name}" if is_bare else name

    def measure(self, targets: Sequence[Target], unit: str = "") -> str:
        """The quantity and its scale in lower case, such as "predicted Sale_Price" or "log-odds of bad"."""
        first, subject = targets[0], self.subject(targets)
        if first.quantity is Quantity.ANOMALY:
            return "path length (shorter is more unusual)" if unit else f"{subject} (lower is more unusual)"
        if first.class_position is not None:
            return {"share": "share predicted as", "probability": f"{unit or 'probability'} of"}[
                first.quantity
            ] + f" {subject}"
        return f"predicted {subject}" + (f" ({unit} scale)" if unit else "")

    def formatter(self, unit: str = "") -> Callable[[float], str] | None:
        """The user's format, which is for the target's units and not for a raw scale."""
        return None if self.value_format is None or unit else self.value

    def value(self, number: float, unit: str = "") -> str:
        if self.value_format is None or unit:
            return number_format.number(number)
        text = self._formatted(abs(number))
        return f"−{text}" if number < 0 and text != self._formatted(0.0) else text

    def _formatted(self, number: float) -> str:
        style: Any = self.value_format
        if not isinstance(style, str):
            return str(style(number))
        return style.format(number, x=number) if "{" in style else style % number

    def level(self, number: float, step: float, unit: str = "") -> str:
        """A value to three digits, or with as many more as it takes to show changes of the size `step`."""
        number = number if abs(number) > 1e-15 * step else 0.0
        if self.formatter(unit) or number == 0 or step <= 1e-13 * abs(number):
            return self.value(number, unit)
        extra = math.floor(math.log10(abs(number))) - math.floor(math.log10(step))
        return number_format.number(number, 3 + max(extra, 0))

    def amounts(self, numbers: Sequence[float], unit: str = "", *, signed: bool = True) -> list[str]:
        """A column of amounts with equal decimals, none of which reads "+0"."""
        largest = max(map(abs, numbers), default=0.0)
        texts = []
        for number in numbers:
            size = abs(number) if abs(number) > 1e-12 * largest else 0.0
            text = self.value(size, unit) if self.formatter(unit) else _beside(size, largest)
            is_zero = text == self.value(0.0, unit)
            texts.append(text if is_zero else ("−" if number < 0 else "+" * signed) + text)
        return texts


def _beside(size: float, largest: float) -> str:
    if size == 0 or not 1e-3 <= largest < 1e6:
        return number_format.number(size)
    decimals = 2 - math.floor(math.log10(largest))
    rounded = round(size, decimals)
    return f"{rounded:,.{max(decimals, 0)}f}" if rounded else number_format.number(size, 1)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def value_in_words(column: pd.Series, position: int, name: Hashable) -> str:
    """What follows a feature's name: "= 3" or "is missing"."""
    value = column.iloc[position]
    if pd.isna(value):
        return "is missing"
    return f"= {number_format.label(value) if column.dtype == 'category' else number_format.cell(value, name)}"


def row_name(label: Any) -> str:
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label).removesuffix(" 00:00:00")
