"""Phrases in the language of one call, and what keeps text as text in them."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from treeviz._config import Config, current_config
from treeviz._data.categories import is_missing
from treeviz._text.catalogue import fill_template, find_template, read_catalogue, short_form, with_short
from treeviz._text.number_format import NumberFormat, ValueFormat, apply_format, checked_format

# All but the line break. No font has them, and XML forbids most, which would spoil a whole SVG file.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Phrases:
    """The language and the user's names and formats for one call, checked and copied when it is made."""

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

    def literal(self, text: Any) -> str:
        """Text from the data."""
        return str(text)

    def user_text(self, text: Any) -> str:
        """Text that the user passed."""
        return str(text)

    def _template(self, template: str) -> str:
        return template

    def say(self, key: str, **values: str | float) -> str:
        """A phrase of the catalogue. Strings are inserted as they are, and `count` chooses the plural form.

        Its short form is the phrase "<key>_short", if there is one, filled with the short forms of the values.
        """
        short_key, replaced = f"{key}_short", self.config.phrases
        if short_key not in replaced and (key in replaced or short_key not in read_catalogue("en")):
            short_key = key
        short_values = {name: short_form(value) if isinstance(value, str) else value for name, value in values.items()}
        return with_short(self._filled(key, values), self._filled(short_key, short_values))

    def _filled(self, key: str, values: Mapping[str, str | float]) -> str:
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

    def category(self, value: Any) -> str:
        return self.missing if is_missing(value) else self.literal(self.numbers.label(value))

    def _formatted(self, style: ValueFormat, number: float) -> str:
        if not math.isfinite(number):
            return self.missing if math.isnan(number) else self.numbers.number(number)
        return self.user_text(apply_format(style, number, self.numbers))


def _copied_dict(argument: str, given: Any) -> dict[Any, Any]:
    if given is None:
        return {}
    if not hasattr(given, "items"):
        raise TypeError(f"{argument} must be a dict from what the model calls it to what to show, got {given!r}")
    return dict(given.items())


def printable(text: str) -> str:
    """Control characters are spelt as in Python, so that labels which differ in one still look different."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape(text: str) -> str:
    return text.replace("$", r"\$")


def has_math(text: str) -> bool:
    """Whether the dollar signs pair up, which is how matplotlib tells mathtext from a price."""
    n_dollars = text.count("$") - text.count(r"\$")
    return n_dollars > 0 and n_dollars % 2 == 0


def escape_unpaired(text: str) -> str:
    """Text that may hold mathtext. A lone dollar sign is escaped, lest it pair up with one in a longer sentence."""
    if has_math(text):
        return text
    return escape(text.replace(r"\$", "$"))
