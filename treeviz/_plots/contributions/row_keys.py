"""A small legend on a row of a beeswarm, which names that row's categories beside its dots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from treeviz._plots.style.fonts import Font
from treeviz._plots.style.room import axes_size
from treeviz._plots.style.style import Style

_MOST_TAKEN = 0.42  # the share of the Axes' width that may be cleared for a key
_LONGEST_NAME = 11  # ems
# In ems
_SPACING: dict[str, Any] = {
    "borderpad": 0.15,
    "borderaxespad": 0.25,
    "handlelength": 0.8,
    "handletextpad": 0.25,
    "columnspacing": 0.6,
}
_CLEARANCE = 0.8  # between a key and the dots


@dataclass(frozen=True)
class KeyedRow:
    """A row that needs a key: how far its dots reach, and what to name, the most important first."""

    low: float
    high: float
    names: Sequence[str]


@dataclass(frozen=True)
class KeyPlace:
    """The side of its row that a key takes, and the names that fit there."""

    is_right: bool
    names: list[str]


def place_keys(
    ax: Axes, style: Style, rows: Sequence[KeyedRow], view: tuple[float, float]
) -> tuple[list[KeyPlace], tuple[float, float]]:
    """A place for each row's key, and the view, widened to the right where a row leaves too little room."""
    font, width = style.small_font, axes_size(ax)[0]
    longest = min(_LONGEST_NAME * font.size, max(_MOST_TAKEN * width - _key_width(font, [""]), 3 * font.size))
    names = [font.fit_all(row.names, longest) for row in rows]
    needs = [_key_width(font, _that_fit(font, each, _MOST_TAKEN * width)) / width for each in names]

    low, high = view
    for _ in rows:  # widening for one row shrinks the share that the others have on the left
        for row, need in zip(rows, needs, strict=True):
            if max(row.low - low, high - row.high) < need * (high - low):
                high = low + (row.high - low) / (1 - min(need, 0.7))

    places = []
    for row, each in zip(rows, names, strict=True):
        left, right = (room / (high - low) * width + 0.01 for room in (row.low - low, high - row.high))
        on_left, on_right = _that_fit(font, each, left), _that_fit(font, each, right)
        is_right = right >= left or (len(on_right) == len(on_left) and _key_width(font, on_right) <= right)
        places.append(KeyPlace(is_right, on_right if is_right else on_left))
    return places, (low, high)


def _that_fit(font: Font, names: list[str], width: float) -> list[str]:
    """The first names, and at least one."""
    count = len(names)
    while count > 1 and _key_width(font, names[:count]) > width:
        count -= 1
    return names[:count]


def _key_width(font: Font, names: Sequence[str]) -> float:
    per_name = _SPACING["handlelength"] + _SPACING["handletextpad"] + _SPACING["columnspacing"]
    around = 2 * _SPACING["borderpad"] + _SPACING["borderaxespad"] + _CLEARANCE - _SPACING["columnspacing"]
    return float(sum(map(font.width, names)) + (len(names) * per_name + around) * font.size)


def draw_key(ax: Axes, style: Style, y: float, is_right: bool, entries: Sequence[tuple[str, Any, str]]) -> None:
    """Each entry is a name, a colour and a marker."""
    font = style.small_font
    handles = [
        Line2D([], [], color=color, marker=marker, markersize=0.65 * font.size, markeredgewidth=0, linestyle="none")
        for _, color, marker in entries
    ]
    key = Legend(
        ax,
        handles,
        [""] * len(entries),
        loc="center right" if is_right else "center left",
        bbox_to_anchor=(1 if is_right else 0, y),
        bbox_transform=ax.get_yaxis_transform(),
        ncols=len(entries),
        fontsize=font.size,
        labelcolor=style.text_color,
        frameon=True,
        facecolor=style.axes_color,
        edgecolor=style.grey,
        **_SPACING,
    )
    # Given as labels, names that start with an underscore would be dropped.
    for text, (name, _, _) in zip(key.get_texts(), entries, strict=True):
        text.set_text(name)
    key.get_frame().set_linewidth(style.line_width / 4)
    key.set_in_layout(False)
    ax.add_artist(key)
