"""The isotonic fits behind Venn–Abers bounds, for every place that a new score can take.

The method is that of Vovk, Petej and Fedorova (2015): a fit is a slope of the lower hull of the
cumulative sums, and moving the new point one place along changes that hull at one corner.
"""

import numpy as np

from treeviz._kernels.jit import Floats, OutFloats, helper, kernel

Point = tuple[float, float]


def fits_with_positive(counts: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """Entry i: the fit at a new positive row that joins the i-th distinct score; the last is beyond all."""
    x = np.concatenate([[-1.0, 0.0], np.cumsum(counts)])
    y = np.concatenate([[-1.0, 0.0], np.cumsum(positives)])
    fits = np.ones(len(counts) + 1)
    _slide(x, y, fits)
    return fits


@helper
def _bends_left(a: Point, b: Point, c: Point) -> float:
    """Positive if the way from a through b to c bends to the left, and negative if to the right."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@helper
def _corner(hull: np.ndarray, index: int) -> Point:
    return hull[index, 0], hull[index, 1]


@helper
def _push(hull: np.ndarray, top: int, point: Point) -> int:
    """Put a point on the hull's left end, in place of the corners that it hides. Returns the new top."""
    while top > 0 and _bends_left(point, _corner(hull, top), _corner(hull, top - 1)) <= 0:
        top -= 1
    hull[top + 1, 0], hull[top + 1, 1] = point
    return top + 1


@kernel
def _slide(x: Floats, y: Floats, fits: OutFloats) -> None:
    hull = np.empty((len(x) + 1, 2))  # the lower hull as a stack, leftmost corner on top
    top = -1
    for index in range(len(x) - 1, -1, -1):
        top = _push(hull, top, (x[index], y[index]))
    for place in range(len(fits) - 1):
        first, second = _corner(hull, top), _corner(hull, top - 1)
        fits[place] = (second[1] - first[1]) / (second[0] - first[0])
        # Moving the new row past the next score moves that score's point back by one row, a positive one.
        moved = (x[place + 2] - 1, y[place + 2] - 1)
        if _bends_left(first, second, moved) < 0:  # it lies below the hull
            top = _push(hull, top - 1, moved)
