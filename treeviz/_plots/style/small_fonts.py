"""Smaller text for the plots that lay out a whole figure, and so choose their own size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context, rcParams
from matplotlib.figure import Figure, SubFigure

from treeviz._plots.style.fonts import SMALLEST, Font

_FONT_KEYS = ("font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
_LENGTH_KEYS: tuple[Any, ...] = (
    *("lines.markersize", "axes.labelpad", "axes.titlepad"),
    *("xtick.major.pad", "ytick.major.pad", "xtick.major.size", "ytick.major.size"),
)


@contextmanager
def fonts_at_most(size: float, fig: Figure | SubFigure) -> Iterator[None]:
    """Axes added to the figure inside the block have axis labels of at most that size, and the rest in proportion."""
    own_sizes = {key: Font.from_rc(key).size for key in _FONT_KEYS}
    factor = min(1.0, max(size, SMALLEST) / own_sizes["axes.labelsize"])
    settings: dict[Any, float] = {key: max(factor * own, min(own, SMALLEST)) for key, own in own_sizes.items()}
    settings["legend.title_fontsize"] = settings["legend.fontsize"]
    settings |= {key: factor * rcParams[key] for key in _LENGTH_KEYS}
    earlier = set(fig.axes)
    with rc_context(settings):
        yield
        # Ticks are made when the figure is drawn, and would take their size from the user's rcParams.
        for panel in set(fig.axes) - earlier:
            for ax in (panel, *panel.child_axes):
                for name in ("x", "y"):
                    if "labelsize" not in getattr(ax, f"{name}axis").get_tick_params():
                        ax.tick_params(name, labelsize=settings[f"{name}tick.labelsize"])  # type: ignore[arg-type]
