"""How far a rise in loss would differ on other rows.

A shuffle pairs each row with a donor, so a row affects the rise twice: by the value that it receives, and by the one
that it gives. Rows are dealt into random blocks, and the variance is read from each block's influence on the rise.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_MAX_BLOCKS = 1000  # bounds the memory; in a shorter table each row is a block
_SCORED_BLOCKS = 20  # each costs a call of the scorer per feature
_MIN_ROWS_TO_SCORE_BLOCKS = 1000

# The loss on some pairs, given each one's repeat and row.
PairLoss = Callable[[np.ndarray, np.ndarray], float]


class Rises(NamedTuple):
    """Each array has an entry per group of features."""

    repeats: np.ndarray  # (groups, repeats)
    se: np.ndarray
    relative_se: np.ndarray  # of the rise over the baseline, which is uncertain too
    n_blocks: np.ndarray  # on which the errors rest

    @classmethod
    def zeros(cls, n_groups: int, n_repeats: int) -> "Rises":
        return cls(np.zeros((n_groups, n_repeats)), np.zeros(n_groups), np.zeros(n_groups), np.full(n_groups, np.inf))

    def put(self, groups: list[int], part: "Rises") -> None:
        for whole, values in zip(self, part, strict=True):
            whole[groups] = values


def _deal(n_rows: int, n_blocks: int) -> np.ndarray:
    """Each row's block. Dealing in turn would make the blocks of a sorted table too alike."""
    return np.random.default_rng(0).permutation(np.arange(n_rows, dtype=np.uint32) % n_blocks)


def _errors(
    rise: np.ndarray, influence: np.ndarray, baseline: float, baseline_influence: np.ndarray, counted_twice: np.ndarray
) -> list[np.ndarray]:
    """The standard errors of the rise and of its ratio to the baseline. An influence is (..., blocks)."""
    scale = abs(baseline) or np.nan
    errors = []
    for each in (influence, influence - np.multiply.outer(rise / scale, baseline_influence)):
        total = np.square(each).sum(axis=-1)
        # A pair's own noise is in two blocks, so it is at most half of the total.
        errors.append(np.sqrt(np.maximum(total - counted_twice, total / 2)))
    return [errors[0], errors[1] / scale]


class RowTally:
    """Adds up the rises of a loss that is a mean over rows. The weights sum to 1, and are in all losses and rises."""

    def __init__(self, orders: np.ndarray, weights: np.ndarray, row_losses: np.ndarray, n_groups: int) -> None:
        self._orders, self._weights, self._row_losses = orders, weights, row_losses
        self._block = _deal(len(weights), _MAX_BLOCKS)
        self._repeats = np.zeros((n_groups, len(orders)))
        self._by_block = np.zeros((n_groups, min(len(weights), _MAX_BLOCKS)))
        self._squares, self._products = np.zeros((2, n_groups))

    def add(self, groups: slice, rows: slice, rises: np.ndarray) -> None:
        """`rises` is (repeats, groups, rows)."""
        received = rises.sum(axis=0)
        self._repeats[groups] += rises.sum(axis=2).T
        self._squares[groups] += np.einsum("rgi,rgi->g", rises, rises)
        self._products[groups] += np.einsum("gi,i->g", received, self._weights[rows])
        sums = self._by_block[groups].reshape(-1)  # add.at is quick in one dimension only
        starts = np.arange(0, len(sums), self._by_block.shape[1])[:, None]
        np.add.at(sums, (starts + self._block[rows]).ravel(), received.ravel())
        for donors, given in zip(self._orders[:, rows], rises, strict=True):
            np.add.at(sums, (starts + self._block[donors]).ravel(), given.ravel())

    def rises(self) -> Rises:
        weights, n_repeats = self._weights, len(self._orders)
        rise, baseline = self._repeats.mean(axis=1), self._row_losses.sum()
        own = np.bincount(self._block, weights)
        given = sum(np.bincount(self._block[donors], weights, len(own)) for donors in self._orders) / n_repeats
        influence = self._by_block / n_repeats - np.outer(rise, own + given)
        baseline_influence = np.bincount(self._block, self._row_losses) - baseline * own
        pairs = self._squares - 2 * rise * self._products + n_repeats * rise**2 * np.square(weights).sum()
        n_blocks = 1 / np.square(own).sum()  # Kish's effective number
        correction = np.sqrt(n_blocks / (n_blocks - 1)) if n_blocks > 1 + 1e-9 else np.nan
        se, relative_se = _errors(rise, influence, baseline, baseline_influence, pairs / n_repeats**2)
        return Rises(self._repeats, correction * se, correction * relative_se, np.full(len(rise), n_blocks))


class BlockScores:
    """For a loss that takes all rows at once: it is computed again on the pairs that have a row in each block.

    In a short table those may lack a class, so all the other pairs are scored instead, as in a jackknife.
    """

    def __init__(self, orders: np.ndarray, baseline: float, unshuffled: PairLoss) -> None:
        self._n_repeats, self._n_rows = orders.shape
        self._baseline = baseline
        n_blocks = min(self._n_rows, _SCORED_BLOCKS)
        block = _deal(self._n_rows, n_blocks).astype(np.uint8)
        self._blocks, self._donor_blocks, self._n_blocks = block, block[orders], n_blocks
        self._leaves_out = self._n_rows < _MIN_ROWS_TO_SCORE_BLOCKS
        # A scorer such as total profit grows with the number of rows.
        twice = _or_nan(unshuffled, np.zeros(2 * self._n_rows, int), np.tile(np.arange(self._n_rows), 2))
        self._is_total = baseline != 0 and bool(np.isclose(twice, 2 * baseline, atol=0))
        self._baselines = self._by_block(unshuffled)

    def _by_block(self, loss: PairLoss) -> np.ndarray:
        losses = np.empty(self._n_blocks)
        for block in range(self._n_blocks):
            is_scored = ((self._blocks == block) | (self._donor_blocks == block)) != self._leaves_out
            repeats, rows = np.nonzero(is_scored)
            losses[block] = _or_nan(loss, repeats, rows) * (self._n_rows / max(len(rows), 1) if self._is_total else 1)
        return losses

    def rises(self, shuffled: PairLoss) -> Rises:
        """Of one group."""
        rows = np.arange(self._n_rows)
        repeats = np.array([shuffled(np.full_like(rows, k), rows) for k in range(self._n_repeats)]) - self._baseline
        by_block = np.array([self._by_block(shuffled) - self._baselines, self._baselines])
        by_block = by_block[:, np.isfinite(by_block[0])]
        n_scored = by_block.shape[1]
        if n_scored < 2:
            return Rises(repeats[None], *np.full((3, 1), np.nan))
        outside = 1 - 1 / self._n_blocks  # the share of rows; its square is that of the pairs
        share = outside**2 if self._leaves_out else 1 - outside**2
        scale = share * np.sqrt((self._n_blocks - 1) / (n_scored - 1) / outside**3)
        influence, baseline_influence = scale * (by_block - by_block.mean(axis=1, keepdims=True))
        noise = repeats.var(ddof=1) / len(repeats) if len(repeats) > 1 else 0.0
        se, relative_se = _errors(
            repeats.mean(keepdims=True), influence[None], self._baseline, baseline_influence, np.array(noise)
        )
        return Rises(repeats[None], se, relative_se, np.array([n_scored]))


def _or_nan(loss: PairLoss, repeats: np.ndarray, rows: np.ndarray) -> float:
    """A loss may be undefined on a part of the rows, which is no fault of the user's."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return loss(repeats, rows) if len(rows) else np.nan
        except (ArithmeticError, LookupError, ValueError):
            return np.nan
