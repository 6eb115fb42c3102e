"""Carries SHAP values against a background from the margins to the prediction's own units.

A pair's values add up to the difference of its two margins. Multiplied by the slope of the line through the two
points of the link, they add up to the difference of its two predictions. Under softmax a probability depends
on every margin, and the slopes are its mean gradient on the straight line between the two rows' margins.
"""

import math
from collections.abc import Sequence

import numpy as np

from treeviz._data.dataset import Dataset
from treeviz._kernels import walk
from treeviz._models.links import Link
from treeviz._models.outputs import Outputs
from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import rows_per_chunk, slices

# Both are parts of the margins' reach.
_SLOPE_STEP = 1e-5
_NEAR_TIE = 1e-7  # any closer, and rounding spoils the difference of two predictions
_ROUNDING = 1e-9  # how far a slope may miss that difference, as a part of the predictions
_SMOOTH = 0.1  # how far the slopes on the two sides of a point may differ, as a part of their size
_QUADRATURE_ERROR = 1e-9
_MAX_NODES = 128
_MIN_SQUARED_RUN = 1e-6  # on a shorter line the quadrature is exact, and a correction would only add rounding


class Rescaler:
    """The weights of some rows' pairs with any background rows. Arrays are (rows, 1, margins)."""

    def __init__(self, predictor: TreePredictor, matrix: np.ndarray, data: Dataset) -> None:
        self.link, reach = predictor.outputs.link, predictor.ensemble.reach()
        shift = predictor.margin_shift(data)  # what the offsets add
        self.shift = np.zeros((1, 1, len(reach))) if shift is None else shift[:, None]
        self.margins = walk.predict(predictor.ensemble, matrix)[:, None] + self.shift
        self.responses = self.link(self.margins)
        self.slopes = _slopes(self.link, self.margins, _SLOPE_STEP * reach)
        self.near_tie = _NEAR_TIE * reach

    def pair_weights(
        self, background_margins: np.ndarray, wanted: Sequence[int], has_offsets: bool
    ) -> list[dict[int, np.ndarray]]:
        """For each wanted prediction, the weights (rows, background rows) of each margin that it depends on.

        Unless the background `has_offsets` of its own, its rows are evaluated at the explained row's.
        """
        other_margins = background_margins[None] if has_offsets else background_margins + self.shift
        if (factor := self.link.softmax_factor) is not None:
            ends = (np.moveaxis(factor * each, -1, 0).copy() for each in (other_margins, self.margins))
            return [dict(enumerate(factor * each)) for each in _mean_softmax_gradients(*ends, wanted=list(wanted))]
        secants = self._secants(other_margins)
        return [{margin: np.ascontiguousarray(secants[:, :, margin])} for margin in wanted]

    def _secants(self, other_margins: np.ndarray) -> np.ndarray:
        other_responses = self.link(other_margins)
        run, rise = self.margins - other_margins, self.responses - other_responses
        # The slope cannot stand in across a step of the link, however close the margins are.
        slack = _ROUNDING * np.maximum(np.abs(self.responses), np.abs(other_responses))
        is_tie = (np.abs(run) <= self.near_tie) & (np.abs(rise - self.slopes * run) <= slack)
        weights = np.broadcast_to(self.slopes, run.shape).copy()
        return np.asarray(np.divide(rise, run, out=weights, where=~is_tie & (run != 0)))


def _mean_softmax_gradients(start: np.ndarray, end: np.ndarray, *, wanted: list[int]) -> np.ndarray:
    """(wanted classes, classes, rows, background rows), by Gauss–Legendre quadrature. The ends have classes first."""
    from scipy.special import softmax  # slow to import

    run = end - start
    run -= run.mean(axis=0)  # a softmax ignores a common shift
    # The integrand's poles lie at least π / spread from the line, which sets how fast the error falls.
    spread = max(float(np.ptp(run, axis=0).max()), 1.0)
    n_nodes = math.ceil(-math.log(_QUADRATURE_ERROR) / (2 * math.asinh(2 * math.pi / spread))) + 1
    nodes, weights = np.polynomial.legendre.leggauss(min(n_nodes, _MAX_NODES))
    gradients = np.zeros((len(wanted), *run.shape))
    for node, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        probabilities = softmax(start + node * run, axis=0)
        own = weight * probabilities[wanted]
        gradients -= own[:, None] * probabilities
        gradients[range(len(wanted)), wanted] += own

    # What the quadrature misses goes along the line, so that the values add up however far apart the margins are.
    missed = (softmax(end, axis=0) - softmax(start, axis=0))[wanted] - (gradients * run).sum(axis=1)
    squared_run = (run**2).sum(axis=0)
    gradients += (missed / np.where(squared_run > _MIN_SQUARED_RUN, squared_run, np.inf))[:, None] * run
    return gradients


def _slopes(link: Link, margins: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The link's slope at each margin. Beside a step, a corner or the end of its domain: the gentler side's."""
    here = link(margins)
    with np.errstate(invalid="ignore", divide="ignore"):
        after = (link(margins + step) - here) / step
        before = (here - link(margins - step)) / step
        is_smooth = np.abs(after - before) < _SMOOTH * np.abs(after + before)
    gentler = np.where((np.abs(after) < np.abs(before)) | np.isnan(before), after, before)
    return np.where(is_smooth, (after + before) / 2, gentler)


def mean_responses(
    outputs: Outputs, background_margins: np.ndarray, weights: np.ndarray | None, shifts: np.ndarray
) -> np.ndarray:
    """(shifts, all targets): the background's mean prediction with each shift added to its margins."""
    distinct, place = np.unique(shifts, axis=0, return_inverse=True)
    means = [
        np.average(outputs.to_response(background_margins + distinct[some, None]), 1, weights)
        for some in slices(len(distinct), rows_per_chunk(background_margins.size))
    ]
    return np.asarray(np.concatenate(means)[place.ravel()])
