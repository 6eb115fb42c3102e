"""Checks a plot function's arguments, before anything is drawn."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from treeviz._data.names import suggestion
from treeviz._data.table import listing
from treeviz._models.outputs import Target
from treeviz._plots.style import colors
from treeviz._plots.style.history import history_of
from treeviz._plots.style.style import Style, check_color, checked_colors, checked_keywords, color_cycle
from treeviz._text.labels import Labels
from treeviz._text.number_format import is_missing
from treeviz.compute._common import checks
from treeviz.compute._common.result import Result

T = TypeVar("T")
R = TypeVar("R", bound=Result)

_WITHOUT_EFFECT = ("n_jobs", "progress", "max_memory")
_SCATTER_ALIASES = {"sizes": "s", "c": "color"}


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


def a_result(kind: type[Result]) -> str:
    """For an error: "a Contributions result", "an Importances result"."""
    article = "an" if kind.__name__[0] in "AEIOU" else "a"
    return f"{article} {kind.__name__} result"


def needs_computing(argument: str, result: Result) -> TypeError:
    return TypeError(
        f"{argument}= would need computing again, but {a_result(type(result))} was given; "
        "pass it to the compute function, or pass the model here"
    )


class Drawing:
    """The arguments of a plot that say how to draw. Making one checks them."""

    def __init__(
        self,
        labels: Labels,
        *,
        ax: Axes | None = None,
        top: int | None = None,
        order: Iterable[Hashable] | None = None,
        color: Any = None,
        palette: Any = None,
        label: Any = None,
        legend: bool = True,
        note: bool | str | None = True,
        bar_kws: Mapping[str, Any] | None = None,
        line_kws: Mapping[str, Any] | None = None,
        scatter_kws: Mapping[str, Any] | None = None,
        has_data: bool = False,
    ) -> None:
        check_axes(ax)
        check_color(color)
        if not isinstance(legend, bool | np.bool_):
            raise TypeError(f"legend must be True or False, got {legend!r}; to move it, call ax.legend(loc=...)")
        if not isinstance(note, bool | np.bool_ | str | None):
            raise TypeError(f"note must be True, False or the text to show, got {note!r}")
        for text in (label, note):
            labels.user_text(text)  # refuses bad mathtext
        if palette is not None:
            colors.read_palette(palette, 1, ())

        self.labels, self.ax, self.color, self.palette = labels, ax, color, palette
        self.label, self.legend, self.note = label, legend, note
        self.top = None if top is None else checks.at_least("top", top, 1)
        self.order = None if order is None else _read_order(order)
        self.bar_kws = checked_keywords("bar_kws", bar_kws, Rectangle((0, 0), 1, 1))
        self.line_kws = checked_keywords("line_kws", line_kws, Line2D([], []))
        self.scatter_kws = _checked_scatter_keywords(scatter_kws)
        self._has_data = has_data

    def scatter_keywords(self, **defaults: Any) -> dict[str, Any]:
        """Keywords for `ax.scatter`: ours, and over them the user's."""
        keywords = normalize_kwargs(defaults, PathCollection)
        if {"color", "facecolor"} & set(self.scatter_kws):
            for name in ("c", "cmap", "norm", "vmin", "vmax", "color", "facecolor"):
                keywords.pop(name, None)
        return keywords | self.scatter_kws

    def check_order(self, names: Sequence[Hashable]) -> list[int]:
        """The positions among `names` of those in `order`."""
        if self.order is None:
            return []
        position_of = {None if is_missing(name) else name: position for position, name in enumerate(names)}
        positions = []
        for name in self.order:
            key = None if is_missing(name) else name
            if key not in position_of:
                raise ValueError(
                    f"order has {name!r}, which is not in this plot{suggestion(name, names)}; "
                    f"choose from {listing(names)}"
                )
            positions.append(position_of[key])
        return positions

    def check_palette(self, keys: Sequence[Hashable]) -> None:
        """Refuses a palette that lacks a colour for one of these series."""
        if self.palette is not None:
            self.palette_colors(keys)

    def palette_colors(self, keys: Sequence[Hashable], first: int = 0) -> list[Any]:
        """The palette's colour for each series, after `first` earlier ones. A lone series goes by its label."""
        if isinstance(self.palette, Mapping):
            n_series = len(keys)
            if all(key is None for key in keys):  # with no key, the dict's colours are taken in order
                keys = [self.label] if n_series == 1 and self.label in self.palette else []
            return colors.read_palette(self.palette, n_series, keys)[:n_series]
        is_listed = not isinstance(self.palette, str | Colormap)
        palette = colors.read_palette(self.palette, len(keys) if is_listed else first + len(keys), ())
        return [palette[(first + position) % len(palette)] for position in range(len(keys))]

    def colormap(self, diverging: bool = False) -> Colormap:
        """The colour map of `palette`, or the shades of `color`, or one that can be read in grey."""
        if self.palette is not None:
            return colors.read_colormap(self.palette)
        if diverging:
            cycle = color_cycle()
            return colors.diverging(*(cycle if len(cycle) > 1 else colors.CLASSES)[:2])
        return colormaps["viridis"] if self.color is None else colors.shades_of(self.color)

    def start(self, targets: Sequence[Target] = ()) -> tuple[Axes, Style]:
        """The Axes, made if need be, and its style. Given `targets`, the style's palette has a colour for each."""
        palette = self.palette
        if targets:
            palette = checked_colors(None, palette, targets, 1)[1]
        elif palette is not None:
            palette = colors.read_palette(palette, 2 if isinstance(palette, str | Colormap) else 1, ())
        ax = _axes_or_current(self.ax)
        check_axes(ax)
        # This is how FacetGrid.map_dataframe calls: into the current Axes of a figure that it lays out itself.
        figure: Any = ax.figure
        is_laid_out = isinstance(figure.figure.get_layout_engine(), PlaceHolderLayoutEngine)
        history_of(ax).is_facet = self._has_data and self.ax is None and self.color is not None and is_laid_out
        return ax, Style.of(ax, self.labels, self.color, palette)


def _read_order(order: Any) -> list[Hashable]:
    if isinstance(order, str | set | frozenset) or not np.iterable(order):
        raise TypeError(f"order must be a list of the features or categories to show, got {order!r}")
    names = list(order)
    if not names or not all(isinstance(name, Hashable) for name in names):
        raise ValueError(f"order must list at least one feature or category by name, got {names!r}")
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"order has {repeated!r} more than once; list each name once")
    return names


def _checked_scatter_keywords(keywords: Mapping[str, Any] | None) -> dict[str, Any]:
    """A copy with full names as keys, after trying it on a spare Axes."""
    if keywords is None:
        return {}
    try:
        full = normalize_kwargs(dict(keywords), PathCollection)
        full = {_SCATTER_ALIASES.get(name, name): value for name, value in full.items()}
        is_mapped = {"cmap", "norm", "vmin", "vmax"} & set(full) and "color" not in full
        Figure().subplots().scatter([0], [0], c=[1] if is_mapped else None, **full)
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"scatter_kws must hold keywords of matplotlib's scatter: {error}") from None
    return full


def check_axes(ax: Any) -> None:
    if ax is None:
        return
    if not isinstance(ax, Axes):
        raise TypeError(
            f"ax must be one matplotlib Axes, got {type(ax).__name__}; from a grid, pass one such as axes[0]"
        )
    if ax.name != "rectilinear":
        raise ValueError(f"ax is a {ax.name} Axes, but this plot needs an ordinary one; create it without projection=")


def _axes_or_current(ax: Axes | None) -> Axes:
    """The given Axes or pyplot's current one. A figure that we create has constrained layout."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    if not plt.get_fignums():
        plt.figure(layout="constrained")
    return plt.gca()


def one_target(targets: Sequence[Target], what: str) -> Target:
    if len(targets) > 1:
        keys = listing(target.key for target in targets)
        raise ValueError(f"{what} shows one target, but there are {len(targets)}; pass target= as one of {keys}")
    return targets[0]
