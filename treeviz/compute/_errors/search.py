"""Looks for short rules whose rows have a high score. It only proposes them: other rows must confirm them."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from treeviz.compute._errors.columns import Column
from treeviz.results.conditions import Region, merged_conditions
from treeviz.results.errors import Clauses

_MAX_ATTEMPTS = 8  # for each score
# A condition must part its rows with a squared t above this many times the log of the number of conditions tried.
# Among as many independent ones, the best would reach 2 by chance; neighbouring thresholds are far from independent.
_PENALTY = 1.5


class Cut(NamedTuple):
    """A condition: the bins of a column that pass."""

    column: Column
    chosen: np.ndarray


Rule = list[Cut]


def rows_in(rule: Rule) -> np.ndarray:
    """Whether each row of X meets the rule."""
    return np.asarray(np.logical_and.reduce([chosen[column.bins] for column, chosen in rule]))


def clauses(rule: Rule) -> Clauses:
    merged: dict[Column, np.ndarray] = {}
    for column, chosen in rule:
        merged[column] = merged.get(column, chosen) & chosen
    regions: dict[Hashable, Region] = {column.name: column.region(chosen) for column, chosen in merged.items()}
    return merged_conditions(regions)


class Search:
    """Collects disjoint `rules`. All arrays belong to the rows that are searched."""

    def __init__(
        self, columns: Sequence[Column], loss: np.ndarray, weights: np.ndarray, max_depth: int, min_rows: int
    ) -> None:
        self.columns, self.weights = columns, weights / weights.mean()
        self.max_depth, self.min_rows = max_depth, min_rows
        self.loss = self._standardised(loss)
        self.rules: list[Rule] = []

    def add_rules(self, score: np.ndarray, min_z: float = 0, min_loss_z: float = 0) -> None:
        """Takes the rule with the highest score, sets its rows aside, and so on.

        A rule is kept if its score and its loss are that many standard errors above the mean.
        """
        self.score = self._standardised(score)
        is_free = np.ones(len(score), bool)
        for rule in self.rules:
            is_free &= ~self._passes(rule)
        for _ in range(_MAX_ATTEMPTS):
            found = self._grow(is_free)
            if not found or self._z(found, self.score) < min_z:
                break
            rule = self._apart_from_earlier(found)
            is_kept = bool(rule) and self._z(rule, self.score) > min_z and self._z(rule, self.loss) > min_loss_z
            if is_kept:
                self.rules.append(rule)
            is_free &= ~self._passes(rule if is_kept else found)

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        centred = values - np.average(values, weights=self.weights)
        spread = np.sqrt(np.average(centred**2, weights=self.weights))
        return np.asarray(centred / spread if spread > 1e-9 * np.abs(values).max() else np.zeros(len(values)))

    def _passes(self, rule: Rule) -> np.ndarray:
        passes = np.ones(len(self.weights), bool)
        for column, chosen in rule:
            passes &= chosen[column.searched]
        return passes

    def _z(self, rule: Rule, values: np.ndarray) -> float:
        """How far the rule's rows lie above the mean, in standard errors of their own."""
        passes = self._passes(rule)
        if np.count_nonzero(passes) < self.min_rows:
            return -np.inf
        weights, score = self.weights[passes], values[passes]
        variance = max(np.average((score - np.average(score, weights=weights)) ** 2, weights=weights), 1)
        return float(weights @ score / np.sqrt(variance * (weights @ weights)))

    def _grow(self, is_free: np.ndarray) -> Rule:
        rule: Rule = []
        while len(rule) < self.max_depth and (cut := self._best_cut(is_free & self._passes(rule))):
            rule.append(cut)
        # Each condition is chosen again given the others, which sharpens it, or drops it if it adds nothing.
        for _ in range(len(rule) if len(rule) > 1 else 0):
            del rule[0]
            if cut := self._best_cut(is_free & self._passes(rule)):
                rule.append(cut)
        return rule

    def _best_cut(self, is_inside: np.ndarray) -> Cut | None:
        """The condition that makes these rows stand out most from all, among those that part them beyond chance."""
        rows = np.flatnonzero(is_inside)
        if len(rows) <= self.min_rows:
            return None
        weights, score = self.weights[rows], self.score[rows]
        terms = [None, weights, weights**2, weights * score]
        all_weight, all_squares = weights.sum(), weights @ weights
        mean = weights @ score / all_weight
        variance = weights @ (score - mean) ** 2 / all_weight
        if variance < 1e-12:
            return None

        best, best_merit = None, float(self._merit(mean, all_weight, all_squares))
        for column in self.columns:
            bins = column.searched[rows].astype(np.intp)
            sums = np.array([np.bincount(bins, term, column.n_bins) for term in terms])
            with np.errstate(divide="ignore", invalid="ignore"):
                choices, log_counts = column.choices(sums[3] / sums[1])
                n, weight, squares, total = sums @ choices.T
                other_weight = all_weight - weight
                gap = total / weight - (mean * all_weight - total) / other_weight
                gap_variance = variance * (squares / weight**2 + (all_squares - squares) / other_weight**2)
                cost = _PENALTY * (log_counts + np.log(2 * len(self.columns)))
                is_valid = (n >= self.min_rows) & (n < len(rows)) & (gap > np.sqrt(cost * gap_variance))
                merit = np.where(is_valid, self._merit(total / weight, weight, squares) - cost, -np.inf)
            if merit.max() > best_merit:
                best, best_merit = Cut(column, choices[merit.argmax()]), merit.max()
        return best

    def _merit(self, mean: np.ndarray, weight: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """The squared z of a group's mean score against all other rows, or 0 if it is below theirs."""
        others = np.maximum(1 - weight / len(self.weights), 1 / len(self.weights))
        return np.asarray(np.maximum(mean, 0) ** 2 * weight**2 / squares / others)

    def _apart_from_earlier(self, rule: Rule) -> Rule:
        """With the opposite of one condition of each earlier rule that it overlaps. Empty if that gets too long."""
        for earlier in self.rules:
            if (rows_in(rule) & rows_in(earlier)).any():
                options = [_narrowed(rule, Cut(column, ~chosen)) for column, chosen in earlier]
                options = [option for option in options if len(option) <= self.max_depth]
                if not options:
                    return []
                rule = max(options, key=lambda option: self._z(option, self.score))
        return rule


def _narrowed(rule: Rule, new: Cut) -> Rule:
    """The rule with one more condition, and without those that this implies."""
    return [*(cut for cut in rule if cut.column is not new.column or (new.chosen & ~cut.chosen).any()), new]
