"""A plot's arguments that say how to draw, checked before anything is drawn."""

import traceback
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap, is_color_like
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from treeviz import _checks as checks
from treeviz._checks import listing, suggestion
from treeviz._data.categories import is_missing
from treeviz._plots.layout.history import history_of
from treeviz._plots.style import colors
from treeviz._plots.style.style import Style
from treeviz._text.labels import Labels
from treeviz.results.measure import Target

_SCATTER_ALIASES = {"sizes": "s", "c": "color"}
_POSITIONS = ("x", "y", "xy", "width", "bounds", "data", "xdata", "ydata")


class AxesInUseError(ValueError):
    """The Axes holds a picture that cannot be read together with the new one."""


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
    ) -> None:
        check_axes(ax)
        _check_color(color)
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
        self.bar_kws = _checked_keywords("bar_kws", bar_kws, Rectangle((0, 0), 1, 1))
        self.line_kws = _checked_keywords("line_kws", line_kws, Line2D([], []))
        self.scatter_kws = _checked_scatter_keywords(scatter_kws)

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

    def ramp(self, style: Style, *, signed: bool = False, for_marks: bool = False) -> Colormap:
        """The colour map of `palette`, or else ours for ordered values, or for `signed` ones around zero."""
        if self.palette is not None:
            return colors.read_colormap(self.palette)
        if signed:
            return colors.balanced_ramp(style.axes_color, style.series(0, 2), style.series(1, 2))
        return colors.ramp(style.axes_color, self.color, for_marks)

    def draw(self, chart: Callable[..., None], *arguments: Any, targets: Sequence[Target] = ()) -> Axes:
        """Calls `chart(ax, style, self, *arguments)`, in a new figure if pyplot's current Axes cannot take it."""
        ax, style = self.start(targets)
        try:
            chart(ax, style, self, *arguments)
        except AxesInUseError:
            if self.ax is not None or history_of(ax).is_facet:
                raise
            _new_figure()
            ax, style = self.start(targets)
            chart(ax, style, self, *arguments)
        return ax

    def start(self, targets: Sequence[Target] = ()) -> tuple[Axes, Style]:
        """The Axes, made if need be, and its style. Given `targets`, the style's palette has a colour for each."""
        palette = self.palette
        if targets:
            palette = palette_for_targets(palette, targets, 1)
        elif palette is not None:
            palette = colors.read_palette(palette, 2 if isinstance(palette, str | Colormap) else 1, ())
        ax = _axes_or_current(self.ax)
        check_axes(ax)
        history_of(ax).is_facet = _is_called_by_seaborn_grid()
        return ax, Style.of(ax, self.labels, self.color, palette)


def _is_called_by_seaborn_grid() -> bool:
    """Whether a FacetGrid is mapping this plot. It leaves no mark on its Axes, so only the call stack can tell."""
    return any(frame.f_globals.get("__name__") == "seaborn.axisgrid" for frame, _ in traceback.walk_stack(None))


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
    """The given Axes or pyplot's current one."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    if not plt.get_fignums():
        _new_figure()
    return plt.gca()


def _new_figure() -> None:
    import matplotlib.pyplot as plt  # only here, as a user who passes ax= may not want pyplot

    plt.figure(layout="constrained")


def one_target(targets: Sequence[Target], what: str) -> Target:
    if len(targets) > 1:
        keys = listing(target.key for target in targets)
        raise ValueError(f"{what} shows one target, but there are {len(targets)}; pass target= as one of {keys}")
    return targets[0]


def _check_color(color: Any) -> None:
    if color is not None and not is_color_like(color):
        raise ValueError(
            f"color={color!r} is not a colour; pass one that matplotlib knows, such as 'teal' or '#0072B2'"
        )


def palette_for_targets(palette: Any, targets: Sequence[Target], min_colors: int = 2) -> list[Any] | None:
    """The user's palette as a list, with a colour for each of the model's targets."""
    if palette is None:
        return None
    n_colors = max(min_colors, targets[0].n_columns if targets else 0)
    if isinstance(palette, Mapping) and targets:
        own = colors.read_palette(palette, len(targets), [target.key for target in targets])
        by_column = dict(zip((target.column for target in targets), own, strict=True))
        defaults = colors.default_palette(n_colors, "white")
        return [by_column.get(column, default) for column, default in enumerate(defaults)]
    return colors.read_palette(palette, n_colors, ())


def _checked_keywords(argument: str, keywords: Mapping[str, Any] | None, sample: Artist) -> dict[str, Any]:
    """A copy of a `*_kws` dict with full names as keys, after trying it on a spare artist."""
    try:
        full = normalize_kwargs(dict(keywords or {}), type(sample))
        sample.set(**full)
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{argument} must hold properties of a matplotlib {type(sample).__name__}: {error}") from None
    if placing := [name for name in _POSITIONS if name in full]:
        raise ValueError(f"{argument} cannot set {placing[0]!r}, which the data decide; leave it out")
    if isinstance(sample, Patch) and "color" in full:  # as in `bar`, it means the fill
        full.setdefault("facecolor", full.pop("color"))
    return full
