"""The rows that bounds are calibrated on, and the conformal rule that the methods share."""

import math
from dataclasses import dataclass

import numpy as np

from treeviz._data.table import Table
from treeviz._kernels import walk
from treeviz._models.predictor import Predictor
from treeviz.compute._common.bags import Bags, verified_bags
from treeviz.compute._common.runner import Runner
from treeviz.compute._intervals.request import Request, Source


@dataclass(frozen=True, kw_only=True)
class CalibrationSet:
    """Rows with true values. With bags, they are predicted by only the trees that did not see them."""

    table: Table
    truth: np.ndarray  # (rows, targets)
    predicted: np.ndarray
    bags: Bags | None = None

    @property
    def usable(self) -> np.ndarray:
        """The rows that have a prediction."""
        return np.ones(len(self.table), bool) if self.bags is None else self.bags.has_tree


def calibration_set(request: Request) -> CalibrationSet:
    predictor, rows = request.main.predictor, request.main.calibration_rows
    assert rows is not None
    assert rows.y is not None
    if request.source is Source.TRAIN:
        truth = predictor.outputs.truth(rows.y, "y of train=")
        return out_of_bag_set(predictor, rows.table, truth, request.columns, request.runner)
    predicted = request.runner.predict(predictor, rows)[:, request.columns]
    return CalibrationSet(table=rows.table, truth=request.calibration_truth(), predicted=predicted)


def out_of_bag_set(
    predictor: Predictor, table: Table, truth: np.ndarray, columns: list[int], runner: Runner
) -> CalibrationSet:
    """From a bagged forest's training rows. `truth` has all targets, of which `columns` are kept."""
    bags = verified_bags(predictor, table, truth, runner, "train=", "pass held-out rows as calibration=")
    margins = walk.raw_output(predictor.require_trees("Out-of-bag rows").ensemble, bags.leaves, ~bags.in_bag)
    predicted = predictor.outputs.to_response(margins)
    return CalibrationSet(table=table, truth=truth[:, columns], predicted=predicted[:, columns], bags=bags)


def conformal_rank(n_scores: int, level: float, what: str = "calibration rows") -> int:
    """The position, from 0, of the ⌈(n + 1) × level⌉-th smallest score."""
    rank = max(1, math.ceil(round((n_scores + 1) * level, 9)))  # 10 × 0.9 must not come out above 9
    if rank > n_scores:
        needed = math.ceil(round(level / (1 - level), 6))
        raise ValueError(
            f"level={level:g} needs at least {needed:,} {what}, but there are {n_scores:,}; "
            "pass more rows or a lower level"
        )
    return rank - 1


def conformal_widening(lower: np.ndarray, upper: np.ndarray, truth: np.ndarray, rank: int) -> np.ndarray:
    """How far both bounds must move out, for each target, to hold the rows up to that rank. It can be negative."""
    scores = np.maximum(lower - truth, truth - upper)
    return np.asarray(np.partition(scores, rank, axis=0)[rank])


def including(lower: np.ndarray, upper: np.ndarray, point: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The bounds, stretched to reach the point. One that is NaN becomes the point."""
    return np.fmin(lower, point), np.fmax(upper, point)
