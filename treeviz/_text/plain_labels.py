"""What features, classes and amounts are called, as plain text."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from treeviz._data.categories import is_missing
from treeviz._text.number_format import MINUS, is_number
from treeviz._text.phrases import Phrases
from treeviz._text.target_labels import TargetLabels
from treeviz.results.derived_names import Derivation, DerivedName
from treeviz.results.measure import Quantity, Target, Unit

_SHARES = {Quantity.PROBABILITY, Quantity.SHARE, Quantity.SURVIVAL_PROBABILITY}
_DERIVATIONS = {
    Derivation.TRANSFORMED: "common.transformed",
    Derivation.SPLINE: "common.spline",
    Derivation.BIN: "common.bin",
}


class FeatureLabels(Phrases):
    """The names of features and rows, and a feature's values."""

    def feature(self, name: Hashable) -> str:
        if self.feature_labels and name in self.feature_labels:
            return self.user_text(self.feature_labels[name])
        if isinstance(name, DerivedName):
            return self.say(_DERIVATIONS[name.derivation], name=self.feature(name.source), number=name.number)
        return self.literal(name)

    def row(self, index_label: Any) -> str:
        parts = index_label if isinstance(index_label, tuple) else (index_label,)
        return self.listing(self.literal(part).removesuffix(" 00:00:00") for part in parts)

    def feature_formatter(self, name: Hashable) -> Callable[[float], str] | None:
        """The user's format for a feature, if they gave one."""
        if self.feature_formats and name in self.feature_formats:
            return partial(self._formatted, self.feature_formats[name])
        return None

    def feature_value(self, name: Hashable, value: Any, is_category: bool = False) -> str:
        if is_missing(value) or not is_number(value):
            return self.category(value)
        if formatter := self.feature_formatter(name):
            return formatter(value)
        return self.category(value) if is_category else self.numbers.cell(value, name)

    def feature_equals(self, name: Hashable, value: Any, is_category: bool = False) -> str:
        if is_missing(value):
            return self.say("common.feature_missing", feature=self.feature(name))
        return f"{self.feature(name)} = {self.feature_value(name, value, is_category)}"


class AmountLabels(Phrases):
    """Predictions and their changes. Given `targets`, probabilities are percents and changes are percentage points."""

    def is_percent(self, unit: Unit, targets: Sequence[Target]) -> bool:
        """Whether the numbers are probabilities or shares, for which the user gave no format."""
        quantities = {target.quantity for target in targets}
        return bool(quantities) and quantities <= _SHARES and unit == Unit.RESPONSE and self.value_format is None

    def formatter(self, unit: Unit = Unit.RESPONSE, targets: Sequence[Target] = ()) -> Callable[[float], str] | None:
        """For ticks: percents, or the user's format, which is for the target's units and not for a raw scale."""
        if self.is_percent(unit, targets):
            return self.numbers.percent_tick
        if self.value_format is None or unit != Unit.RESPONSE:
            return None
        return partial(self._formatted, self.value_format)

    def change_formatter(self, unit: Unit, targets: Sequence[Target]) -> Callable[[float], str] | None:
        """For ticks that are differences between predictions."""
        return self._points_tick if self.is_percent(unit, targets) else self.formatter(unit)

    def _points_tick(self, change: float) -> str:
        points = self.numbers.fixed(100 * change, 8, trim=True)
        return points if points == "0" else self.say("common.points", change=points)

    def value(self, number: float, unit: Unit = Unit.RESPONSE) -> str:
        if math.isnan(number):
            return self.missing
        formatter = self.formatter(unit) or self.numbers.number
        return formatter(number)

    def prediction(self, number: float, targets: Sequence[Target]) -> str:
        """A prediction in the target's units, or as a percent if it is a probability."""
        return self.numbers.percent(number) if self.is_percent(Unit.RESPONSE, targets) else self.value(number)

    def level(self, number: float, step: float, unit: Unit = Unit.RESPONSE, targets: Sequence[Target] = ()) -> str:
        """A value to three digits, or with as many more as it takes to show changes of the size `step`."""
        if self.is_percent(unit, targets):
            decimals = -math.floor(math.log10(step)) if step > 1e-6 else 1
            return self.numbers.percent(number, max(decimals, 0), trim=False)
        if abs(number) <= 1e-15 * step:  # rounding noise
            number = 0.0
        if self.formatter(unit) or number == 0 or not step > 1e-13 * abs(number):
            return self.value(number, unit)
        extra_digits = math.floor(math.log10(abs(number))) - math.floor(math.log10(step))
        return self.numbers.number(number, 3 + max(extra_digits, 0))

    def amounts(
        self,
        numbers: Sequence[float],
        unit: Unit = Unit.RESPONSE,
        targets: Sequence[Target] = (),
        *,
        signed: bool = True,
    ) -> list[str]:
        """A column of amounts with equal decimals, none of which reads "+0"."""
        if self.is_percent(unit, targets):
            points = self.amounts([100 * number for number in numbers], signed=signed)
            return [self.say("common.points", change=text) for text in points]
        largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0.0)
        return [self._amount(number, largest, unit, signed) for number in numbers]

    def _amount(self, number: float, largest: float, unit: Unit, signed: bool) -> str:
        if not math.isfinite(number):
            return self.value(number, unit)
        size = abs(number) if abs(number) > 1e-12 * largest else 0.0
        text = self.value(size, unit) if self.formatter(unit) else self.numbers.beside(size, largest)
        if text == self.value(0.0, unit):
            return text
        if number < 0:
            return MINUS + text.removeprefix("+")
        return "+" + text.removeprefix("+") if signed else text


class PlainLabels(FeatureLabels, TargetLabels, AmountLabels):
    """All the words and number formats of one call. Plots use the subclass `Labels`."""

    def check_keys(self, features: Iterable[Hashable], targets: Iterable[Target] = ()) -> None:
        """Refuses a key that differs from a name only in case, spaces or punctuation.

        Other unknown keys pass, because one dict often serves several models.
        """
        features = list(features)
        classes = [target.label for target in targets if target.class_position is not None]
        for argument, names in (("feature_labels", features), ("feature_formats", features), ("class_labels", classes)):
            given = getattr(self, argument)
            lacking = {_letters(name): name for name in names if name not in given and _letters(name)}
            for key in given:
                if _letters(key) in lacking and key not in names:
                    raise ValueError(
                        f"{argument} has the unknown key {key!r}; did you mean {lacking[_letters(key)]!r}?"
                    )


def _letters(name: Hashable) -> str:
    """A name without its case, spaces and punctuation. A number keeps its sign and point: -1 is no slip for 1."""
    return "".join(filter(str.isalnum, name.casefold())) if isinstance(name, str) else str(name)
