"""Shares a page out among the report's sections. Sizes are in points, from the page's top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass

_MIN_WIDTH, _MIN_HEIGHT = 185.0, 155.0  # of a section with its heading
_MAX_ASPECT = 0.75  # a row's height over the page's width
_COLUMN_SPACING, _ROW_SPACING = 18.0, 8.0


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

    columns: int = 1
    height: float = 1.0


def n_that_fit(area: Box) -> int:
    return _max_rows(area) * _max_columns(area)


def n_rows_in_two_columns(needs: Sequence[Need]) -> int:
    return len(_flow(needs, 2, 2))


def arrange(needs: Sequence[Need], area: Box) -> list[list[Box]]:
    """Rows of boxes on one grid, a box for each section in turn. There must be no more than `n_that_fit`."""
    grids = [_grid(needs, area, n, span) for n in range(1, _max_columns(area) + 1) for span in (2, 1)]

    def room(rows: list[list[Box]]) -> list[float]:
        """That of the most cramped section decides."""
        pairs = zip(needs, (box for row in rows for box in row), strict=True)
        return sorted(min(box.width / (need.columns * _MIN_WIDTH), box.height / _MIN_HEIGHT) for need, box in pairs)

    return max((rows for rows in grids if len(rows) <= _max_rows(area)), key=room)


def _flow(needs: Sequence[Need], n_columns: int, max_span: int) -> list[list[int]]:
    """The columns that each section spans, row by row. The last of a row takes those that are left."""
    rows: list[list[int]] = []
    for need in needs:
        span = min(need.columns, max_span, n_columns)
        if not rows or sum(rows[-1]) + span > n_columns:
            rows.append([])
        rows[-1].append(span)
    return [[*row[:-1], n_columns - sum(row[:-1])] for row in rows]


def _grid(needs: Sequence[Need], area: Box, n_columns: int, max_span: int) -> list[list[Box]]:
    spans, waiting = _flow(needs, n_columns, max_span), iter(needs)
    heights = [max(next(waiting).height for _ in row) for row in spans]
    unit = min((area.height - _ROW_SPACING * (len(spans) - 1)) / sum(heights), _MAX_ASPECT * area.width)
    pitch = (area.width + _COLUMN_SPACING) / n_columns
    rows, top = [], area.top
    for row, height in zip(spans, heights, strict=True):
        lefts = [area.left + pitch * sum(row[:place]) for place in range(len(row))]
        widths = [pitch * span - _COLUMN_SPACING for span in row]
        rows.append([Box(left, top, width, unit * height) for left, width in zip(lefts, widths, strict=True)])
        top += unit * height + _ROW_SPACING
    return rows


def _max_rows(area: Box) -> int:
    return max(1, int((area.height + _ROW_SPACING) / (_MIN_HEIGHT + _ROW_SPACING)))


def _max_columns(area: Box) -> int:
    return max(1, int((area.width + _COLUMN_SPACING) / (_MIN_WIDTH + _COLUMN_SPACING)))
