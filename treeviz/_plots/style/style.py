"""The fonts and colours of one plot, taken from rcParams when it is called."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import is_color_like, to_rgba
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch

from treeviz._models.outputs import Target
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._text.labels import Labels

_POSITIONS = ("x", "y", "xy", "width", "bounds", "data", "xdata", "ydata")
MARKERS = "osD^vP<>Xph*"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))


@dataclass(frozen=True)
class Style:
    """A plot's words, font and colours. `color` and `palette` are the user's, if they gave any."""

    labels: Labels
    font: Font  # that of the ticks
    text_color: Any
    axes_color: Any
    figure_color: Any
    cycle: Sequence[Any]
    line_width: float
    marker_size: float
    color: Any = None
    palette: Sequence[Any] | None = None

    @classmethod
    def of(cls, ax: Axes, labels: Labels, color: Any = None, palette: Sequence[Any] | None = None) -> "Style":
        figure: Any = ax.figure
        style = cls.of_figure(figure, labels)
        axes_color = _opaque([ax.get_facecolor(), style.figure_color])
        return replace(style, axes_color=axes_color, color=color, palette=palette)

    @classmethod
    def of_figure(cls, figure: Figure | SubFigure, labels: Labels) -> "Style":
        """For text that lies on the figure itself."""
        figure_color = _opaque([figure.get_facecolor(), figure.figure.get_facecolor()])
        return cls(
            labels=labels,
            font=Font.from_rc("ytick.labelsize"),
            text_color=colors.legible(rcParams["text.color"], figure_color),
            axes_color=figure_color,
            figure_color=figure_color,
            cycle=color_cycle(),
            line_width=rcParams["lines.linewidth"],
            marker_size=rcParams["lines.markersize"],
        )

    def on_page(self) -> "Style":
        """For an Axes whose own background is not drawn."""
        return replace(self, axes_color=self.figure_color)

    @property
    def small_font(self) -> Font:
        return self.font.sized(0.85 * self.font.size)

    @property
    def muted(self) -> Any:
        """For notes: quieter than other text, yet still easy to read."""
        quieter = colors.mix(self.text_color, self.figure_color, 0.27)
        return quieter if colors.contrast(quieter, self.figure_color) >= 5 else self.text_color

    @property
    def grey(self) -> Any:
        return colors.mix(self.text_color, self.axes_color, 0.55)

    def series(self, position: int, n_series: int = 1) -> Any:
        """A colour of the palette or of the colour cycle. A cycle that is too short gives way to distinct colours."""
        if self.palette:
            return self.palette[position % len(self.palette)]
        n_series = max(n_series, position + 1)
        if n_series <= len(self.cycle):
            return self.cycle[position]
        return colors.default_palette(n_series, self.axes_color)[position]

    @property
    def main(self) -> Any:
        return self.series(0) if self.color is None else self.color

    def sign(self, amount: float) -> Any:
        """Down and up have the first two colours, so that a push towards a class has that class's colour."""
        if self.color is not None:
            return self.color
        return self.series(1 if amount > 0 else 0, 2)

    def target(self, target: Target, targets: Sequence[Target]) -> Any:
        if self.color is not None and len(targets) == 1:
            return self.color
        return self.series(target.column, target.n_columns)


def color_cycle() -> list[Any]:
    return list(rcParams["axes.prop_cycle"].by_key().get("color", [rcParams["text.color"]]))


def _opaque(layers: Sequence[Any]) -> Any:
    """The first colour that is not see-through. A transparent figure is taken to suit its text."""
    for layer in layers:
        if to_rgba(layer)[3] > 0.5:
            return to_rgba(layer)[:3]
    return "white" if colors.luminance(rcParams["text.color"]) < 0.5 else "black"


def check_color(color: Any) -> None:
    if color is not None and not is_color_like(color):
        raise ValueError(
            f"color={color!r} is not a colour; pass one that matplotlib knows, such as 'teal' or '#0072B2'"
        )


def checked_colors(color: Any, palette: Any, targets: Sequence[Target], n_least: int = 2) -> tuple[Any, Any]:
    """The user's colour, and their palette as a list with a colour for each of the model's targets."""
    check_color(color)
    if palette is None:
        return color, None
    n_colors = max(n_least, targets[0].n_columns if targets else 0)
    if isinstance(palette, Mapping) and targets:
        own = colors.read_palette(palette, len(targets), [target.key for target in targets])
        by_column = dict(zip((target.column for target in targets), own, strict=True))
        defaults = colors.default_palette(n_colors, "white")
        return color, [by_column.get(column, default) for column, default in enumerate(defaults)]
    return color, colors.read_palette(palette, n_colors, ())


def checked_keywords(argument: str, keywords: Mapping[str, Any] | None, sample: Artist) -> dict[str, Any]:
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
