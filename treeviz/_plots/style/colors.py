"""Mixing and contrast of colours, palettes and colour maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_rgb

RGB = tuple[float, float, float]

# For more series than the colour cycle has: Okabe and Ito's colours, then Paul Tol's.
CLASSES = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#882255", "#999933", "#332288", "#44AA99", "#DDCC77", "#AA4499"),
)
_MIN_CONTRAST = 5.0
_MIN_MARK_CONTRAST = 2.4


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
    """The text colour if it can be read on that background, else black or white."""
    if contrast(text_color, axes_color) >= _MIN_CONTRAST:
        return text_color
    return max(("black", "white"), key=lambda other: contrast(other, axes_color))


def default_palette(n_colors: int, axes_color: Any) -> list[RGB]:
    """Distinct colours that suit colour-blind readers, lightened on a dark background."""
    if n_colors > len(CLASSES):
        return read_palette("husl", n_colors, ())
    if not is_dark(axes_color):
        return [to_rgb(color) for color in CLASSES[:n_colors]]
    return [mix(color, "white", max(0.0, 0.4 - 2 * luminance(color))) for color in CLASSES[:n_colors]]


def read_palette(palette: Any, n_colors: int, keys: Sequence[Any]) -> list[RGB]:
    """At least `n_colors` colours from a name, a list, a colour map, or a dict that is looked up by `keys`."""
    if isinstance(palette, str):
        return _named_palette(palette, n_colors)
    if isinstance(palette, Mapping):
        if absent := [key for key in keys if key not in palette]:
            raise ValueError(f"palette has no colour for {absent[0]!r}; give one for each of {list(keys)}")
        palette = [palette[key] for key in keys] or list(palette.values())
    elif isinstance(palette, Colormap):
        palette = list(palette(np.linspace(0, 1, max(n_colors, 2))))
    listed = list(palette) if np.iterable(palette) else []
    if not all(map(is_color_like, listed)) or len(listed) < n_colors:
        raise ValueError(f"palette must hold at least {n_colors} colours, got {palette!r}")
    return [to_rgb(color) for color in listed]


def _named_palette(name: str, n_colors: int) -> list[RGB]:
    import seaborn  # slow to import, and seldom needed

    try:
        return list(seaborn.color_palette(name, n_colors))
    except (ValueError, KeyError):
        raise ValueError(f"palette={name!r} is not known; pass a seaborn palette's name or a list of colours") from None


def read_colormap(palette: Any) -> Colormap:
    """A colour map from itself, its name, or the colours to blend."""
    if isinstance(palette, Colormap):
        return palette
    if isinstance(palette, str) and palette in colormaps:
        return colormaps[palette]
    n_colors = 9 if isinstance(palette, str) else 2
    return LinearSegmentedColormap.from_list("palette", read_palette(palette, n_colors, ()))


def is_dark(color: Any) -> bool:
    return luminance(color) < 0.2


def ramp(axes_color: Any, color: Any = None, for_marks: bool = False) -> Colormap:
    """Viridis or the shades of a colour, running away from the background. For marks, it begins well clear of it."""
    shades = colormaps["viridis_r"]
    if color is not None:
        shades = LinearSegmentedColormap.from_list(
            "shades", [mix(color, "white", 0.8), color, mix(color, "black", 0.6)]
        )
    steps = shades(np.linspace(0, 1, 64))[:: -1 if is_dark(axes_color) else 1]
    if for_marks:
        steps = steps[np.argmax([contrast(step, axes_color) >= _MIN_MARK_CONTRAST for step in steps]) :]
    return LinearSegmentedColormap.from_list("ramp", steps)


def balanced_ramp(axes_color: Any, down: Any, up: Any) -> Colormap:
    """Near the background at the middle, and equally far from it at both ends."""
    ink = "white" if is_dark(axes_color) else "black"

    def side(color: Any) -> list[RGB]:
        shades = [mix(color, end, share) for end in (axes_color, ink) for share in np.linspace(0, 1, 50)]
        return [min(shades, key=lambda shade: abs(contrast(shade, axes_color) - goal)) for goal in (1.7, 3.2, 6.5)]

    return LinearSegmentedColormap.from_list("balanced", [*side(down)[::-1], mix(axes_color, ink, 0.03), *side(up)])
