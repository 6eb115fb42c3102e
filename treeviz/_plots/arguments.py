"""Turns a plot function's first argument into a result, and finds the Axes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from matplotlib.axes import Axes

from treeviz._data.table import listing
from treeviz._models.outputs import Target
from treeviz.compute._common import checks
from treeviz.compute._common.result import Result

R = TypeVar("R", bound=Result)

_WITHOUT_EFFECT = ("n_jobs", "progress", "max_memory")


def result_from(
    given: Any, kind: type[R], compute: Callable[..., R], arguments: Mapping[str, Any], selectors: Sequence[str] = ()
) -> R:
    """`arguments` are the plot function's locals. Those that `compute` takes are handed on to it."""
    check_axes(arguments["ax"])
    if arguments.get("top") is not None:
        checks.at_least("top", arguments["top"], 1)
    parameters = list(inspect.signature(compute).parameters.values())[1:]
    if not isinstance(given, Result):
        return compute(given, **{each.name: arguments[each.name] for each in parameters})
    if not isinstance(given, kind):
        raise TypeError(f"this plot takes a model or a {kind.__name__} result, got a {type(given).__name__} result")
    for each in parameters:
        value, default = arguments[each.name], None if each.default is each.empty else each.default
        is_default = value is default or (isinstance(value, str | int | float) and value == default)
        if not is_default and each.name not in (*selectors, *_WITHOUT_EFFECT):
            raise TypeError(
                f"{each.name}= would need computing again, but a {kind.__name__} result was given; "
                f"pass it to compute.{compute.__name__}, or pass the model here"
            )
    return given


def check_axes(ax: Any) -> None:
    if ax is not None and not isinstance(ax, Axes):
        raise TypeError(
            f"ax must be one matplotlib Axes, got {type(ax).__name__}; from a grid, pass one such as axes[0]"
        )


def axes_or_current(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.gca()


def one_target(targets: Sequence[Target], what: str) -> Target:
    if len(targets) > 1:
        keys = listing(target.key for target in targets)
        raise ValueError(f"{what} shows one target, but there are {len(targets)}; pass target= as one of {keys}")
    return targets[0]
