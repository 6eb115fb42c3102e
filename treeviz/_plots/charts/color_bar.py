"""A labelled colour bar beside an Axes."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar

from treeviz._plots.layout.history import history_of
from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.fonts import Font, count_lines
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import FittedLocator, NumberFormatter, round_ticks

_MAX_LABEL_LINES = 4
_PAD, _WIDTH = 0.6, 0.8  # ems


def add_color_bar(
    ax: Axes,
    style: Style,
    mappable: ScalarMappable,
    label: str,
    formatter: Callable[[float], str] | None = None,
    name: Hashable = None,
    ticks: Mapping[float, str] | None = None,
) -> Colorbar:
    """The bar is an inset, so the Axes keeps its place in the grid and stays in line with those that share an axis."""
    history, font = history_of(ax), style.font
    label_font = Font.from_rc("axes.labelsize")
    length = axes_size(ax)[1] - 2 * font.line
    if count_lines(label_font.wrap(label, length)) > _MAX_LABEL_LINES:  # it may overhang rather than be cut
        length += 2 * font.line
    axis_labels = map(style.labels.literal, (history.picture.x, history.picture.y)) if history.picture else []
    label = label_font.fit_all([label, *axis_labels], length, _MAX_LABEL_LINES)[0]
    numbers = NumberFormatter(style.labels, formatter, name)
    likely_ticks: Any = next(iter(round_ticks(*mappable.get_clim())), [])
    texts = numbers.format_ticks(likely_ticks) if ticks is None else list(ticks.values())

    start = history.right_width + _PAD * font.size
    tick_width = max(map(font.width, texts), default=0.0)
    history.right_width = start + (_WIDTH + 1) * font.size + tick_width + label_font.height(label)
    width = axes_size(ax)[0]
    inset = ax.inset_axes((1 + start / width, 0, _WIDTH * font.size / width, 1))

    figure: Any = ax.figure
    bar: Colorbar = figure.colorbar(mappable, cax=inset, label=label)
    inset.spines[:].set_visible(False)
    inset.tick_params(length=2, pad=2)
    if ticks is None:
        bar.locator, bar.formatter = FittedLocator(), numbers
    else:
        bar.set_ticks(list(ticks), labels=texts)
    if bar.solids is not None:
        bar.solids.set_alpha(1)  # faint dots would make a faint bar
    return bar
