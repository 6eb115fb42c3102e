"""A plot's arguments for its compute function, and whether a result that was given agrees with them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from treeviz.compute._common.result import Result

T = TypeVar("T")
R = TypeVar("R", bound=Result)

_WITHOUT_EFFECT = ("n_jobs", "progress", "max_memory")


@dataclass(frozen=True, eq=False)
class _Default:
    """A parameter's default value. It looks like that value, but tells that the caller did not pass it."""

    value: Any

    def __repr__(self) -> str:
        return repr(self.value)

    def __eq__(self, other: object) -> bool:
        return bool(self.value == other)

    def __hash__(self) -> int:
        return hash(self.value)


def unset(value: T) -> T:
    """The default of a parameter that goes to `Options`."""
    return cast(T, _Default(value))


class Options:
    """The arguments of a plot that are for its compute function."""

    def __init__(self, **given: Any) -> None:
        self.values = {name: value.value if isinstance(value, _Default) else value for name, value in given.items()}
        self.passed = {
            name: value for name, value in given.items() if value is not None and not isinstance(value, _Default)
        }

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def check_against(
        self,
        results: Iterable[R],
        settings: Callable[[R], Mapping[str, Any]],
        plot: Callable[..., Any] | None = None,
    ) -> None:
        """Refuses what was passed and would need a result to be computed again.

        `settings` gives what a result was computed with: for each name a value, or a test of the passed value.
        What a result does not record is accepted only at its default in the signature of `plot`.
        """
        defaults = {}
        if plot is not None:
            defaults = {name: each.default for name, each in inspect.signature(plot).parameters.items()}
        for result in results:
            known = {name: each.value for name, each in defaults.items() if isinstance(each, _Default)}
            known.update(settings(result))
            for name, value in self.passed.items():
                if name not in _WITHOUT_EFFECT and not (name in known and _agrees(value, known[name])):
                    raise needs_computing(name, result)


def _agrees(value: Any, setting: Any) -> bool:
    if inspect.isfunction(setting) and value is not setting:
        return bool(setting(value))
    if isinstance(value, str | Mapping) or not np.iterable(value):
        return not isinstance(setting, np.ndarray) and bool(value == setting)
    return bool(np.iterable(setting) and np.array_equal(np.array(value, dtype=object), np.array(setting, dtype=object)))


def refuse_unused(picture: str, **arguments: Any) -> None:
    """Refuses any of these arguments that the caller passed, as `picture`, such as "a beeswarm", makes no use of it."""
    for name in Options(**arguments).passed:
        raise ValueError(f"{name}= has no effect on {picture}; leave it out")


def a_result(kind: type[Result]) -> str:
    """For an error: "a Contributions result", "an Importances result"."""
    article = "an" if kind.__name__[0] in "AEIOU" else "a"
    return f"{article} {kind.__name__} result"


def needs_computing(argument: str, result: Result) -> TypeError:
    return TypeError(
        f"{argument}= would need computing again, but {a_result(type(result))} was given; "
        "pass it to the compute function, or pass the model here"
    )
