"""Finds the nearest option for each feature and each pair, and keeps the nearest of those."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np

from treeviz._models.predictor import TreePredictor
from treeviz.compute._common.runner import rows_per_chunk, slices
from treeviz.compute._common.study import Study
from treeviz.compute._counterfactuals.candidates import Candidates, changed_rows
from treeviz.compute._counterfactuals.goal import Goal
from treeviz.compute._counterfactuals.trees import RowTrees

GRID_SIZE = 40  # values per feature, for a pair that goes through `predict`

_CELLS_AT_ONCE = 2**18
_ROWS_AT_ONCE = 4096  # for the model's own predict
_DOUBT = 1e-5  # of the predictions' size; a model's own sums may be in single precision
_DIGITS = 12  # so that 0.1 + 0.2 is no nearer or farther than 0.3


@dataclass(frozen=True)
class Option:
    """`donors` has, for each feature that changes, a row of X with its new value."""

    distance: float
    donors: dict[int, int]


class Search:
    """The search for one row. `is_exhaustive` holds until some pair had to be thinned to a grid."""

    def __init__(self, study: Study, row: int, goal: Goal, candidates: Sequence[Candidates]) -> None:
        self._study, self._row, self._goal = study, row, goal
        self._candidates = [each for each in candidates if len(each.donors)]
        self._trees = None
        if isinstance(study.predictor, TreePredictor):
            self._trees = RowTrees(study, study.predictor, row, self._candidates)
            self._candidates = list(filter(self._trees.reads, self._candidates))
        self.is_exhaustive = True

    def run(self, max_changes: int, top: int | None) -> list[Option]:
        options: list[Option] = []
        alone: dict[int, float] = {}
        sizes = range(1, max_changes + 1)
        with self._study.runner.tracking(sum(math.comb(len(self._candidates), size) for size in sizes)) as advance:
            for changing in (each for size in sizes for each in combinations(self._candidates, size)):
                # An option must beat each of its features alone, and the last of a full list.
                bound = min(alone.get(each.feature, math.inf) for each in changing)
                if len(options) == top:
                    bound = min(bound, options[-1].distance)
                if option := self._nearest(changing, bound):
                    options = sorted([*options, option], key=lambda each: each.distance)[:top]
                    if len(changing) == 1:
                        alone[changing[0].feature] = option.distance
                advance(1)
        return options

    def _nearest(self, changing: Sequence[Candidates], bound: float) -> Option | None:
        """The nearest change of just these features that meets the goal, if it is nearer than `bound`."""
        spare = bound - sum(each.distances.min() for each in changing)
        if spare <= 0:
            return None
        chosen = [np.flatnonzero(each.distances - each.distances.min() < spare) for each in changing]
        trees = self._trees if self._trees is not None and self._trees.are_separate(changing) else None
        if trees is not None:
            chosen = [trees.distinct(changing, which, points) for which, points in enumerate(chosen)]
        elif len(changing) == 2 and any(len(each.donors) > GRID_SIZE for each in changing):
            chosen = [np.intersect1d(points, _grid(each)) for each, points in zip(changing, chosen, strict=True)]
            self.is_exhaustive = False
        if not all(map(len, chosen)):
            return None

        predictor, best = self._study.predictor, None
        at_once = _CELLS_AT_ONCE // len(predictor.outputs.targets) if trees else self._rows_at_once
        for part in slices(len(chosen[0]), max(1, at_once // math.prod(map(len, chosen[1:])))):
            best = self._nearest_in(changing, [chosen[0][part], *chosen[1:]], bound, trees) or best
            bound = best.distance if best else bound
        return best

    def _nearest_in(
        self, changing: Sequence[Candidates], block: Sequence[np.ndarray], bound: float, trees: RowTrees | None
    ) -> Option | None:
        """The same within one block of candidates, whose combinations are the cells."""

        def donors_of(cells: np.ndarray) -> dict[int, np.ndarray]:
            places = np.unravel_index(cells, [len(points) for points in block])
            return {each.feature: each.donors[block[k][places[k]]] for k, each in enumerate(changing)}

        by_feature = [each.distances[points] for each, points in zip(changing, block, strict=True)]
        distances = reduce(np.add.outer, by_feature).ravel().round(_DIGITS)
        is_open = distances < bound
        is_met = np.zeros(len(distances), bool)
        if trees is not None:
            predictions = trees.predict(changing, block)
            slack, doubt = self._goal.slack(predictions), _DOUBT * np.abs(predictions).max()
            is_met = is_open & (slack > doubt)
            is_open &= (np.abs(slack) <= doubt) & (distances < distances.min(initial=np.inf, where=is_met))

        # The model itself judges what the trees leave open, nearest first.
        cells = np.flatnonzero(is_open)
        cells = cells[np.argsort(distances[cells], kind="stable")]
        for part in slices(len(cells), self._rows_at_once):
            changed = changed_rows(self._study.data, self._row, donors_of(cells[part]))
            is_met[cells[part]] = self._goal.ask(changed)[1]
            if is_met[cells[part]].any():
                break
        if not is_met.any():
            return None
        cell = np.where(is_met, distances, np.inf).argmin(axis=0, keepdims=True)
        return Option(float(distances[cell[0]]), {feature: int(rows[0]) for feature, rows in donors_of(cell).items()})

    @property
    def _rows_at_once(self) -> int:
        return min(_ROWS_AT_ONCE, rows_per_chunk(self._study.predictor.row_size))


def _grid(candidates: Candidates) -> np.ndarray:
    """Evenly spaced candidates from the lowest to the highest, and the missing one."""
    missing = np.arange(candidates.n_present, len(candidates.donors))
    n_spaced = min(candidates.n_present, GRID_SIZE - len(missing))
    return np.r_[np.linspace(0, candidates.n_present - 1, n_spaced).round().astype(np.int64), missing]
