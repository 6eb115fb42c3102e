"""The fonts and colours of one plot, taken from rcParams when it is called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure, SubFigure

from treeviz._plots.layout.room import is_small
from treeviz._plots.style import colors
from treeviz._plots.style.fonts import Font
from treeviz._text.labels import Labels
from treeviz.results.measure import Target

MARKERS = "osD^vP<>Xph*"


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
    is_small: bool = False  # The Axes is so small that the words must give way to the data.

    @classmethod
    def of(cls, ax: Axes, labels: Labels, color: Any = None, palette: Sequence[Any] | None = None) -> "Style":
        figure: Any = ax.figure
        style = cls.of_figure(figure, labels)
        axes_color = _opaque([ax.get_facecolor(), style.figure_color])
        return replace(style, axes_color=axes_color, color=color, palette=palette, is_small=is_small(ax))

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

    def on_figure(self) -> "Style":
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
