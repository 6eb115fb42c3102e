"""Shares a page out among the report's sections. Sizes are in points, from the page's top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

MIN_WIDTH, MIN_HEIGHT = 185.0, 150.0  # of a section with its title
_COLUMN_SPACING, _ROW_SPACING = 14.0, 8.0


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    def below(self, height: float) -> "Box":
        """What is left under a strip of that height."""
        return Box(self.left, self.top + height, self.width, self.height - height)


@dataclass(frozen=True)
class Need:
    """The room that a section would like, beside that of a plain one."""

    width: float = 1.0
    height: float = 1.0


def n_that_fit(area: Box) -> int:
    return _most_rows(area) * _most_columns(area)


def arrange(needs: Sequence[Need], area: Box) -> list[Box]:
    """A box for each section, in reading order. There must be no more than `n_that_fit`."""
    rows = _choose_rows(needs, area)
    heights = [max(need.height for need in row) for row in rows]
    height_unit = (area.height - _ROW_SPACING * (len(rows) - 1)) / sum(heights)
    boxes, top = [], area.top
    for row, height in zip(rows, heights, strict=True):
        # Each gets the least width, and a part of the rest by its need.
        free = area.width - _COLUMN_SPACING * (len(row) - 1)
        least = min(MIN_WIDTH, free / len(row))
        spare_unit = (free - least * len(row)) / sum(need.width for need in row)
        left = area.left
        for need in row:
            boxes.append(Box(left, top, least + spare_unit * need.width, height_unit * height))
            left += boxes[-1].width + _COLUMN_SPACING
        top += height_unit * height + _ROW_SPACING
    return boxes


def _most_rows(area: Box) -> int:
    return max(1, int((area.height + _ROW_SPACING) / (MIN_HEIGHT + _ROW_SPACING)))


def _most_columns(area: Box) -> int:
    return max(1, int((area.width + _COLUMN_SPACING) / (MIN_WIDTH + _COLUMN_SPACING)))


def _choose_rows(needs: Sequence[Need], area: Box) -> list[Sequence[Need]]:
    """Of all ways to break the sections into rows, that in which the most cramped one has the most room."""
    candidates = []
    for n_rows in range(1, min(len(needs), _most_rows(area)) + 1):
        for breaks in combinations(range(1, len(needs)), n_rows - 1):
            rows = [needs[start:end] for start, end in pairwise((0, *breaks, len(needs)))]
            if max(map(len, rows)) <= _most_columns(area):
                candidates.append(rows)

    def room(rows: list[Sequence[Need]]) -> list[float]:
        height = area.height / sum(max(need.height for need in row) for row in rows) / MIN_HEIGHT
        widths = [area.width / sum(need.width for need in row) / MIN_WIDTH for row in rows]
        return sorted([height, *widths])

    return max(candidates, key=room)
