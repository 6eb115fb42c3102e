"""Checks on the arguments that several functions share, and the words of their errors."""

import difflib
from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

MAX_MEMORY = 2**32


def listing(values: Iterable[Any], most: int = 12) -> str:
    """Values for an error message."""
    items = [value.item() if isinstance(value, np.generic) else value for value in values]
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def find_feature(names: Sequence[Hashable], feature: Any, argument: str = "feature") -> int:
    """A name, or a position unless the columns are named by integers."""
    if isinstance(feature, Hashable) and not isinstance(feature, bool) and feature in names:
        return list(names).index(feature)
    named_by_integers = any(isinstance(name, int | np.integer) for name in names)
    if isinstance(feature, int | np.integer) and not isinstance(feature, bool) and not named_by_integers:
        if -len(names) <= feature < len(names):
            return int(feature) % len(names)
        raise ValueError(f"{argument}={feature} is out of range; pass a name, or a position from 0 to {len(names) - 1}")
    raise ValueError(
        f"{argument} {feature!r} is not a column{suggestion(feature, names)}; pass one of {listing(names)}"
    )


def suggestion(name: Any, candidates: Sequence[Hashable]) -> str:
    by_text = {str(candidate).lower(): candidate for candidate in candidates}
    close = difflib.get_close_matches(str(name).lower(), by_text, n=1)
    return f" (did you mean {by_text[close[0]]!r}?)" if close else ""


def one_of(argument: str, value: Any, choices: Sequence[Any]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{argument}={value!r} is not known; pass one of {listing(choices)}")


def one_or_many(columns: Any) -> list[Any]:
    return [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else list(columns)


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def at_least(argument: str, value: Any, least: int) -> int:
    if not is_integer(value) or value < least:
        raise ValueError(f"{argument} must be a whole number of at least {least}, got {value!r}")
    return int(value)


def position(argument: str, value: Any, length: int, what: str) -> int:
    if not is_integer(value):
        hint = "; for an index label use X.index.get_loc(label)" if argument == "row" else ""
        raise TypeError(f"{argument} must be one integer position, got {value!r}{hint}")
    if not -length <= value < length:
        raise ValueError(
            f"{argument}={value} is out of range for {length:,} {what}; pass a position from 0 to {length - 1}"
        )
    return int(value) % length


def level(value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not 0 < value < 1:
        meant = float(value) if is_number and 1 < value < 100 else 90
        raise ValueError(f"level must be between 0 and 1, got {value!r}; for {meant:g}% pass level={meant / 100:g}")
    return float(value)


def memory(n_numbers: int, max_memory: Any, remedy: str) -> None:
    """Refuse a result of that many float64 numbers if it passes the limit."""
    if not isinstance(max_memory, Real) or not float(max_memory) > 0:
        raise ValueError(f"max_memory must be a positive number of bytes, got {max_memory!r}")
    if 8 * n_numbers > float(max_memory):
        raise ValueError(
            f"the result would take {8 * n_numbers:,} bytes, above max_memory={float(max_memory):,.0f}; "
            f"{remedy}, or raise max_memory"
        )


def random_state(value: Any) -> np.random.RandomState:
    """A generator of our own, so that NumPy's global one is never drawn from."""
    if isinstance(value, np.random.Generator):
        value = int(value.integers(2**32))
    if isinstance(value, np.random.RandomState):
        return value
    if value is not None and not (is_integer(value) and 0 <= value < 2**32):
        raise ValueError(
            f"random_state must be an integer from 0 to 2**32 - 1, a NumPy generator or None, got {value!r}"
        )
    return np.random.RandomState(value)


def seed(value: Any) -> int:
    """One integer drawn from `random_state=`, to seed all that is random in a call."""
    return int(random_state(value).randint(2**31))
