"""Colours that suit colour-blind readers, on light and dark backgrounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import is_color_like, to_rgb

RGB = tuple[float, float, float]

# Okabe and Ito's colours, then Paul Tol's. The first two also mean "down" and "up", so that in a
# binary classifier a push towards a class has that class's colour.
CLASSES = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#882255", "#999933", "#332288", "#44AA99", "#DDCC77", "#AA4499"),
)
_LEAST_CONTRAST = 5.0


def mix(first: Any, second: Any, share: float) -> RGB:
    """`share` of the way from the first colour to the second."""
    red, green, blue = np.array(to_rgb(first)) * (1 - share) + np.array(to_rgb(second)) * share
    return float(red), float(green), float(blue)


def luminance(color: Any) -> float:
    channels = np.array(to_rgb(color))
    linear = np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)
    return float(np.dot(linear, (0.2126, 0.7152, 0.0722)))


def contrast(first: Any, second: Any) -> float:
    levels = luminance(first) + 0.05, luminance(second) + 0.05
    return max(levels) / min(levels)


def legible(text_color: Any, axes_color: Any) -> Any:
    """The ink if it can be read on the paper, else black or white."""
    if contrast(text_color, axes_color) >= _LEAST_CONTRAST:
        return text_color
    return max(("black", "white"), key=lambda other: contrast(other, axes_color))


def default_palette(n_colors: int, axes_color: Any) -> list[RGB]:
    if n_colors > len(CLASSES):
        return read_palette("husl", n_colors, ())
    is_dark = luminance(axes_color) < 0.2
    return [mix(color, "white", max(0.0, 0.4 - 2 * luminance(color)) * is_dark) for color in CLASSES[:n_colors]]


def read_palette(palette: Any, n_colors: int, labels: Sequence[Any]) -> list[RGB]:
    import seaborn

    if isinstance(palette, Mapping):
        if absent := [label for label in labels if label not in palette]:
            raise ValueError(f"palette has no colour for {absent[0]!r}; give one for each of {list(labels)}")
        palette = [palette[label] for label in labels] or list(palette.values())
    if hasattr(palette, "N"):  # a Colormap
        palette = list(palette(np.linspace(0, 1, max(n_colors, 2))))
    if not isinstance(palette, str):
        if not all(map(is_color_like, palette)) or len(palette) < n_colors:
            raise ValueError(f"palette must hold at least {n_colors} colours, got {palette!r}")
        return [to_rgb(color) for color in palette]
    try:
        return list(seaborn.color_palette(palette, n_colors))
    except (ValueError, KeyError):
        raise ValueError(
            f"palette={palette!r} is not known; pass a seaborn palette's name or a list of colours"
        ) from None
