"""What features, classes and amounts are called, as plain text."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from treeviz._config import Config, current_config
from treeviz._data.categories import is_missing
from treeviz._text.catalogue import capital, fill_template, find_template
from treeviz._text.measures import measure_keys
from treeviz._text.number_format import MINUS, NumberFormat, is_number
from treeviz._text.user_format import ValueFormat, apply_format, checked_format
from treeviz.results.derived_names import Derivation, DerivedName
from treeviz.results.measure import Quantity, Target, Unit

_SHARES = {Quantity.PROBABILITY, Quantity.SHARE}
_LEVEL_NAMES = {Quantity.QUANTILE: "common.quantile", Quantity.EXPECTILE: "common.expectile"}
_DERIVATIONS = {
    Derivation.TRANSFORMED: "common.transformed",
    Derivation.SPLINE: "common.spline",
    Derivation.BIN: "common.bin",
}


@dataclass(frozen=True)
class PlainLabels:
    """The words and number formats of one call, fixed when it is made. Plots use the subclass `Labels`."""

    feature_labels: Mapping[Any, str] | None = None
    class_labels: Mapping[Any, str] | None = None
    target_label: str | None = None
    value_format: ValueFormat | None = None
    feature_formats: Mapping[Any, ValueFormat] | None = None
    config: Config = field(default_factory=current_config)

    def __post_init__(self) -> None:
        for argument in ("feature_labels", "class_labels", "feature_formats"):
            object.__setattr__(self, argument, _copied_dict(argument, getattr(self, argument)))
        if self.value_format is not None:
            object.__setattr__(self, "value_format", checked_format("value_format", self.value_format))
        formats = (self.feature_formats or {}).items()
        checked = {name: checked_format(f"feature_formats[{name!r}]", style) for name, style in formats}
        object.__setattr__(self, "feature_formats", checked)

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

    # Text

    def literal(self, text: Any) -> str:
        """Text from the data."""
        return str(text)

    def user_text(self, text: Any) -> str:
        """Text that the user passed."""
        return str(text)

    def _template(self, template: str) -> str:
        return template

    def say(self, key: str, **values: str | float) -> str:
        """A phrase of the catalogue. Strings are inserted as they are, and `count` chooses the plural form."""
        count = values.get("count")
        template = find_template(
            key, self.config.language, self.config.phrases, None if isinstance(count, str) else count
        )
        texts = {name: self._placeholder_text(value) for name, value in values.items()}
        return fill_template(self._template(template), texts)

    def _placeholder_text(self, value: str | float) -> str:
        if isinstance(value, str):
            return value
        return self.numbers.integer(value) if float(value).is_integer() else self.numbers.number(value)

    def listing(self, texts: Iterable[str]) -> str:
        return ", ".join(texts)

    @property
    def missing(self) -> str:
        return self.say("common.missing")

    @cached_property
    def numbers(self) -> NumberFormat:
        return NumberFormat(self.config.language)

    # Features and rows

    def feature(self, name: Hashable) -> str:
        if self.feature_labels and name in self.feature_labels:
            return self.user_text(self.feature_labels[name])
        if isinstance(name, DerivedName):
            return self.say(_DERIVATIONS[name.derivation], name=self.feature(name.source), number=name.number)
        return self.literal(name)

    def category(self, value: Any) -> str:
        return self.missing if is_missing(value) else self.literal(self.numbers.label(value))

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

    # Targets

    def target(self, target: Target) -> str:
        """A short name, to tell several targets apart."""
        is_of_one_y = target.shares_y or target.n_outputs == 1  # the columns of a y may all have one level
        if is_of_one_y and target.quantity in _LEVEL_NAMES and target.alpha is not None:
            return self.level_name(target)
        if target.class_position is None:
            return self._output(target)
        if self.class_labels and target.label in self.class_labels:
            label = self.user_text(self.class_labels[target.label])
        else:
            label = self.category(target.label)
        return label if target.n_outputs == 1 else f"{self._output(target)} = {label}"

    def level_name(self, target: Target) -> str:
        """Which quantile or expectile a target is: "95% quantile"."""
        assert target.alpha is not None
        return self.say(_LEVEL_NAMES[target.quantity], level=self.numbers.percent_tick(target.alpha))

    def _output(self, target: Target) -> str:
        if target.output_name:
            return self.literal(target.output_name)
        return self.say("common.output", position=str(target.output))

    def subject(self, targets: Sequence[Target]) -> str:
        """What is predicted, such as "Sale_Price" or "bad"."""
        if name := self._subject_name(targets):
            return name
        if targets[0].quantity is Quantity.ANOMALY:
            return self.say("common.anomaly_score")
        return self.say("common.value" if targets[0].class_position is None else "common.each_class")

    def _subject_name(self, targets: Sequence[Target]) -> str | None:
        """None if the targets have no one name."""
        first = targets[0]
        if first.class_position is not None and len(targets) == 1:
            return self._class_name(first)
        if self.target_label:
            return self.user_text(self.target_label)
        if first.class_position is not None or first.quantity is Quantity.ANOMALY:
            return None
        if first.output_name and all(target.output_name == first.output_name for target in targets):
            return self.literal(first.output_name)
        is_one_of_several = len(targets) == 1 and first.n_outputs > 1 and first.quantity is Quantity.VALUE
        return self._output(first) if is_one_of_several else None

    def _class_name(self, target: Target) -> str:
        name = self.target(target)
        if self.target_label:
            return f"{self.user_text(self.target_label)} = {name}"
        speaks_for_itself = isinstance(target.label, str) or target.label in (self.class_labels or {})
        if speaks_for_itself or target.n_outputs > 1:
            return name
        if target.output_name:
            return f"{self.literal(target.output_name)} = {name}"
        return self.say("common.class", label=name)

    def measure(self, targets: Sequence[Target], unit: Unit = Unit.RESPONSE) -> str:
        """The quantity and its scale, as inside a sentence: "predicted Sale_Price", "log-odds of bad"."""
        # A model's outputs may differ in kind, as a mean and a variance do.
        quantities = {target.quantity for target in targets}
        quantity = quantities.pop() if len(quantities) == 1 else Quantity.VALUE
        levels = {target.alpha for target in targets}
        level = levels.pop() if len(levels) == 1 else None
        subject = self._subject_name(targets)
        if quantity is Quantity.MARGIN and targets[0].class_position is not None:  # a custom objective's classes
            quantity, unit = Quantity.PROBABILITY, Unit.MARGIN

        name_key, scale_key = measure_keys(quantity, unit, has_subject=bool(subject), has_level=level is not None)
        name = self.say(name_key, subject=subject or "", level=self.numbers.percent_tick(level or 0))
        return name if scale_key is None else self.say(scale_key, measure=name)

    def odds(self, targets: Sequence[Target]) -> str:
        subject = self._subject_name(targets)
        return self.say("measure.odds", subject=subject) if subject else self.say("measure.odds_unnamed")

    def axis_label(self, targets: Sequence[Target], unit: Unit = Unit.RESPONSE) -> str:
        return capital(self.measure(targets, unit))

    def change_label(self, targets: Sequence[Target], unit: Unit = Unit.RESPONSE) -> str:
        return self.say("measure.axis_change", measure=self.measure(targets, unit))

    # Amounts. Given their `targets`, probabilities are percents and their changes are percentage points.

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

    def _formatted(self, style: ValueFormat, number: float) -> str:
        if not math.isfinite(number):
            return self.missing if math.isnan(number) else self.numbers.number(number)
        return self.user_text(apply_format(style, number, self.numbers))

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


def _letters(name: Hashable) -> str:
    """A name without its case, spaces and punctuation. A number keeps its sign and point: -1 is no slip for 1."""
    return "".join(filter(str.isalnum, name.casefold())) if isinstance(name, str) else str(name)


def _copied_dict(argument: str, given: Any) -> dict[Any, Any]:
    if given is None:
        return {}
    if not hasattr(given, "items"):
        raise TypeError(f"{argument} must be a dict from what the model calls it to what to show, got {given!r}")
    return dict(given.items())
