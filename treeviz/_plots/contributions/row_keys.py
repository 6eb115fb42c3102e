"""A small legend on a row of a beeswarm, which names that row's categories beside its dots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from treeviz._plots.layout.room import axes_size
from treeviz._plots.style.fonts import Font
from treeviz._plots.style.style import Style
from treeviz._plots.style.ticks import Range

# Shares of the Axes' width that may be cleared: for a key's entries, and for its first one in a very narrow Axes
_MAX_TAKEN, _MAX_CLEARED = 0.48, 0.7
_SHORTEST_NAME = 6  # ems
_CLEARANCE = 0.6  # ems between a key and the centre of the nearest dot
# In ems
_SPACING: dict[str, Any] = {
    "borderpad": 0.15,
    "borderaxespad": 0.25,
    "handlelength": 0.8,
    "handletextpad": 0.25,
    "columnspacing": 0.6,
}


@dataclass(frozen=True)
class KeyEntry:
    """A category's name and the look of its dots, with its code and its mean contribution."""

    name: str
    color: Any
    marker: Any
    code: int = 0
    mean: float = 0.0


@dataclass(frozen=True, kw_only=True)
class RowKey:
    """The key of the row at `y`, whose dots reach from `low` to `high`. The most important entry is first."""

    y: float
    low: float
    high: float
    entries: list[KeyEntry]
    is_right: bool = True


def fit_keys(ax: Axes, style: Style, keys: Sequence[RowKey], view: Range) -> tuple[list[RowKey], Range]:
    """Each key on the freer side of its row with the entries that fit there, and the view, widened if need be."""
    font, width = style.small_font, axes_size(ax)[0]
    keys = [_with_short_names(font, key, _MAX_TAKEN * width) for key in keys]
    needed_shares = [_width(font, _that_fit(font, key.entries, _MAX_TAKEN * width)) / width for key in keys]

    low, high = view
    for _ in keys:  # widening for one row shrinks the share that the others have on the left
        for key, share in zip(keys, needed_shares, strict=True):
            if max(key.low - low, high - key.high) < share * (high - low):
                high = low + (key.high - low) / (1 - min(share, _MAX_CLEARED))

    fitted = []
    points_per_unit = width / (high - low) * (1 + 1e-6)  # rounding must not undo the widening
    for key in keys:
        left, right = (key.low - low) * points_per_unit, (high - key.high) * points_per_unit
        entries = _that_fit(font, key.entries, max(left, right))
        fitted.append(replace(key, entries=entries, is_right=right >= min(left, _width(font, entries))))
    return fitted, (low, high)


def _with_short_names(font: Font, key: RowKey, width: float) -> RowKey:
    """Each name is shortened until it would fit alone. A shortened one thus has no neighbour that it could resemble."""
    frame = _width(font, [replace(key.entries[0], name="")])
    longest = max(width - frame, _SHORTEST_NAME * font.size)
    return replace(key, entries=[replace(entry, name=font.fit(entry.name, longest)) for entry in key.entries])


def _that_fit(font: Font, entries: list[KeyEntry], width: float) -> list[KeyEntry]:
    """The first entries, and at least one."""
    count = len(entries)
    while count > 1 and _width(font, entries[:count]) > width:
        count -= 1
    return entries[:count]


def _width(font: Font, entries: Sequence[KeyEntry]) -> float:
    ems = 2 * _SPACING["borderpad"] + _SPACING["borderaxespad"] + _CLEARANCE
    ems += len(entries) * (_SPACING["handlelength"] + _SPACING["handletextpad"])
    ems += (len(entries) - 1) * _SPACING["columnspacing"]
    return float(ems * font.size + sum(font.width(entry.name) for entry in entries))


def draw_key(ax: Axes, style: Style, key: RowKey) -> None:
    """The entries read from left to right as their dots do."""
    size = style.small_font.size
    entries = sorted(key.entries, key=lambda entry: entry.mean)
    dot: dict[str, Any] = {"markersize": 0.65 * size, "markeredgewidth": 0, "linestyle": "none"}
    legend = Legend(
        ax,
        [Line2D([], [], color=entry.color, marker=entry.marker, **dot) for entry in entries],
        [""] * len(entries),
        loc="center right" if key.is_right else "center left",
        bbox_to_anchor=(1 if key.is_right else 0, key.y),
        bbox_transform=ax.get_yaxis_transform(),
        ncols=len(entries),
        fontsize=size,
        labelcolor=style.text_color,
        frameon=True,
        facecolor=style.axes_color,
        edgecolor=style.grey,
        **_SPACING,
    )
    # Given as labels, names that start with an underscore would be dropped.
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set_text(entry.name)
    legend.get_frame().set_linewidth(style.line_width / 4)
    legend.set_in_layout(False)
    ax.add_artist(legend)
