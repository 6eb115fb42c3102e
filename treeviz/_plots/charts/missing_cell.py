"""The cell that missing values get on a heat map's numeric axis."""

import numpy as np

from treeviz._plots.charts.axis_range import Span
from treeviz._plots.style.ticks import Range

MISSING_HALF_WIDTH = 0.05  # as a share of the range of the numbers


def missing_cell_ends(span: Span) -> Range:
    half_width = MISSING_HALF_WIDTH * span.length
    return span.missing_at - half_width, span.missing_at + half_width


def with_missing_cell(
    span: Span, edges: np.ndarray, cells: np.ndarray, is_missing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges and the rows' cells, after adding a blank cell and one for the missing values where `span` puts them.

    A row whose cell is negative has none.
    """
    ends = missing_cell_ends(span)
    if span.is_missing_first:
        shifted = np.where(cells < 0, cells, cells + 2)
        return np.r_[ends, edges], np.where(is_missing, 0, shifted)
    return np.r_[edges, ends], np.where(is_missing, len(edges), cells)
