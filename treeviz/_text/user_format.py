"""The number formats that users pass: `value_format` and the entries of `feature_formats`."""

import copy
import re
import string
from collections.abc import Callable
from typing import Any

from treeviz._text.number_format import MINUS, NumberFormat

# A matplotlib Formatter is such a function.
ValueFormat = str | Callable[[float], str]

_PERCENT_FIELD = re.compile(r"%%|%[-+ #0]*\d*(?:\.\d+)?[a-zA-Z]")


class _LocalFormatter(string.Formatter):
    """`str.format`, with a locale's separators in the fields. The text around them stays as typed."""

    def __init__(self, numbers: NumberFormat) -> None:
        self.numbers = numbers

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.endswith("d"):  # ticks and thresholds are floats even where the feature is a count
            value = round(value)
        return self.numbers.localised(format(value, format_spec))


def apply_format(style: ValueFormat, value: float, numbers: NumberFormat) -> str:
    """The value in the user's format. A minus goes in front of it all, as in "−$5", and zero has no sign."""
    text = _apply(style, abs(value), numbers)
    if text == _apply(style, 0.0, numbers):
        return text.removeprefix("+")
    if value < 0:
        return MINUS + text.removeprefix("+")
    return text


def _apply(style: ValueFormat, size: float, numbers: NumberFormat) -> str:
    if not isinstance(style, str):
        return str(style(size))
    if "{" in style:
        return _LocalFormatter(numbers).format(style, size, x=size)
    return _PERCENT_FIELD.sub(lambda field: _percent_field(field[0], size, numbers), style)


def _percent_field(field: str, size: float, numbers: NumberFormat) -> str:
    return "%" if field == "%%" else numbers.localised(field % size)


def checked_format(argument: str, style: Any) -> ValueFormat:
    """The format, ready for use. One that fails, or that writes different numbers alike, is refused."""
    if hasattr(style, "create_dummy_axis"):  # some of matplotlib's Formatters work only on an axis
        style = copy.copy(style)
        style.create_dummy_axis()
    try:
        varies = apply_format(style, 1234.5, NumberFormat()) != apply_format(style, -8.7e7, NumberFormat())
    except Exception:  # a user's function may raise anything
        varies = False
    if not varies:
        raise ValueError(
            f"{argument}={style!r} does not format a number; "
            'pass a string such as "${x:,.0f}", a function or a matplotlib Formatter'
        )
    return style
