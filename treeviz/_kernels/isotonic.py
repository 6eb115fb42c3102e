"""The isotonic fits behind Venn–Abers bounds, for every place that a new score can take.

The method is that of Vovk, Petej and Fedorova (2015): a fit is a slope of the lower hull of the
cumulative sums, and moving the new point one place along changes that hull at one corner.
"""

import numpy as np

from treeviz._kernels.jit import Floats, OutFloats, helper, kernel


def fits_with_positive(counts: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """Entry i: the fit at a new positive row that joins the i-th distinct score; the last is beyond all."""
    x = np.concatenate([[-1.0, 0.0], np.cumsum(counts)])
    y = np.concatenate([[-1.0, 0.0], np.cumsum(positives)])
    fits = np.ones(len(counts) + 1)
    _slide(x, y, fits)
    return fits


@helper
def _turn(ax: float, ay: float, bx: float, by: float, cx: float, cy: float) -> float:
    """Positive if a, b, c bend to the left."""
    return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)


@kernel
def _slide(x: Floats, y: Floats, fits: OutFloats) -> None:
    # The lower hull as a stack, leftmost corner on top.
    hull_x, hull_y = np.empty(len(x) + 1), np.empty(len(x) + 1)
    top = -1
    for point in range(len(x) - 1, -1, -1):
        while top > 0 and _turn(x[point], y[point], hull_x[top], hull_y[top], hull_x[top - 1], hull_y[top - 1]) <= 0:
            top -= 1
        top += 1
        hull_x[top], hull_y[top] = x[point], y[point]
    for place in range(len(fits) - 1):
        fits[place] = (hull_y[top - 1] - hull_y[top]) / (hull_x[top - 1] - hull_x[top])
        moved_x, moved_y = x[place + 2] - 1, y[place + 2] - 1
        if _turn(hull_x[top], hull_y[top], hull_x[top - 1], hull_y[top - 1], moved_x, moved_y) >= 0:
            continue
        top -= 1
        while top > 0 and _turn(moved_x, moved_y, hull_x[top], hull_y[top], hull_x[top - 1], hull_y[top - 1]) <= 0:
            top -= 1
        top += 1
        hull_x[top], hull_y[top] = moved_x, moved_y
