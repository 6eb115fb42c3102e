"""SHAP against a background, pair by pair: for deep leaves, and wherever each pair has a weight of its own.

64 rows and 64 background rows go down a tree together. A pair stays alive while no feature of the path is failed by
both of them, as some hybrid of the two then gets there. Each row holds a bit set of its living background rows,
and a subtree is skipped once all sets are empty. See `pattern_tables` for failures.
"""

from typing import Any

import numpy as np

from treeviz._kernels.jit import Indices, Int, Integer, Matrix, OutMatrix, helper, kernel
from treeviz._kernels.nodes import column_of
from treeviz._kernels.shap.edges import Edges, rows_taking
from treeviz._kernels.simd import (
    ALL_LANES,
    LANES,
    STRIP_WIDTH,
    add_where_set,
    filled,
    load,
    lowest_bit,
    mask_where_set,
    rows_in_block,
    store,
    where_set,
)

_ROWS, _BACKGROUND = 0, 1
_ONE = np.uint64(1)


@kernel
def add_from_walk(
    edges: Edges,
    sets: Indices,
    depth: Int,
    rows: Matrix,
    n_rows: Int,
    background: Matrix,
    n_background: Int,
    fewest_features: Int,
    shapley_weights: Matrix,
    pair_weights: Matrix,
    by_position: OutMatrix,
    credit: OutMatrix,
) -> None:
    """Adds what the leaves with at least `fewest_features` on their path give, summed over the background.

    `rows`, `background` and `credit` are laid out as `Columns` are. `pair_weights`
    is (rows, background), or empty for ones. `by_position` is scratch of shape (64, whole strips), in which credit
    gathers by position on the path, so that one vector addition serves all of a pair's features.
    """
    n_strips = by_position.shape[1] // STRIP_WIDTH
    feature_at = np.zeros(by_position.shape[1], np.uint32)
    alive = np.empty((depth + 1, LANES), np.uint64)
    # At each level, for the rows and for the background: those that pass the edge's feature so far, a bit each...
    passing = np.empty((depth + 1, 2), np.uint64)
    # ...and for each of them the positions that it fails, a strip's worth to a number, and last their count.
    failures = np.zeros((depth + 1, 2, n_strips + 1, LANES), np.uint16)
    passing[0, _ROWS] = passing[0, _BACKGROUND] = ALL_LANES
    row_blocks, background_blocks = rows.shape[1] // LANES, background.shape[1] // LANES

    for row_block in range(row_blocks):
        first_row = row_block * LANES
        for background_block in range(background_blocks):
            first_other = background_block * LANES
            everyone = rows_in_block(background_block, n_background)
            for lane in range(LANES):
                alive[0, lane] = everyone if first_row + lane < n_rows else np.uint64(0)

            index = 0
            while index < len(edges):
                edge = edges[index]
                if edge.most_features < fewest_features:
                    index += edge.size
                    continue
                column = np.int64(column_of(edge))
                taking = rows_taking(edge, rows, column * row_blocks + row_block, sets)
                passing[edge.level, _ROWS] = passing[edge.earlier_level, _ROWS] & taking
                taking = rows_taking(edge, background, column * background_blocks + background_block, sets)
                passing[edge.level, _BACKGROUND] = passing[edge.earlier_level, _BACKGROUND] & taking
                # A row that fails the feature keeps only the background rows that pass it.
                failing_rows, passing_others = ~passing[edge.level, _ROWS], passing[edge.level, _BACKGROUND]
                living_rows = mask_where_set(alive, edge.level - 1, edge.level, failing_rows, passing_others)
                if not living_rows:
                    index += edge.size
                    continue

                _record_failures(edge, passing, failures)
                if feature_at[edge.position] != edge.feature:
                    _move_credit(by_position, edge.position, feature_at, first_row, credit)
                    feature_at[edge.position] = edge.feature
                if edge.ends_at_leaf:
                    _credit_leaf(
                        edge,
                        living_rows,
                        alive,
                        failures,
                        shapley_weights,
                        pair_weights,
                        first_row,
                        first_other,
                        by_position,
                    )
                index += 1

        for position in range(len(feature_at)):
            _move_credit(by_position, np.uint32(position), feature_at, first_row, credit)


@helper
def _record_failures(edge: Any, passing: np.ndarray, failures: np.ndarray) -> None:
    n_strips = failures.shape[2] - 1
    blocks_per_level = 2 * (n_strips + 1)
    own_strip, own_bit = edge.position // STRIP_WIDTH, 1 << (edge.position % STRIP_WIDTH)
    for side in range(2):
        newly_failing = passing[edge.earlier_level, side] & ~passing[edge.level, side]
        first_block = edge.level * blocks_per_level + side * (n_strips + 1)
        for strip in range(n_strips):
            block = first_block + strip
            add_where_set(
                failures, block - blocks_per_level, block, newly_failing, own_bit if strip == own_strip else 0
            )
        counts_block = first_block + n_strips
        add_where_set(failures, counts_block - blocks_per_level, counts_block, newly_failing, 1)


@helper
def _move_credit(
    by_position: np.ndarray, position: Any, feature_at: np.ndarray, first_row: Integer, credit: np.ndarray
) -> None:
    """Hand what has gathered at a position to the feature that has held it."""
    feature = feature_at[position]
    for lane in range(LANES):
        credit[feature, np.uint64(first_row + lane)] += by_position[lane, position]
        by_position[lane, position] = 0.0


@helper
def _credit_leaf(
    edge: Any,
    living_rows: Any,
    alive: np.ndarray,
    failures: np.ndarray,
    shapley_weights: np.ndarray,
    pair_weights: np.ndarray,
    first_row: Integer,
    first_other: Integer,
    by_position: np.ndarray,
) -> None:
    """For each living pair, the row gains on the features that the other fails, and loses on those that it fails."""
    level, count = edge.level, np.uint64(failures.shape[2] - 1)
    for strip in range((edge.n_features + STRIP_WIDTH - 1) // STRIP_WIDTH):
        rows_left = living_rows
        while rows_left:
            row = lowest_bit(rows_left)
            rows_left &= rows_left - _ONE
            n_failed = failures[level, _ROWS, count, row]
            earned, loss = filled(0.0), 0.0
            others_left = alive[level, row]
            while others_left:
                other = lowest_bit(others_left)
                others_left &= others_left - _ONE
                n_other = failures[level, _BACKGROUND, count, other]
                weight = 1.0
                if len(pair_weights):
                    weight = pair_weights[np.uint64(first_row) + row, np.uint64(first_other) + other]
                gain = weight * shapley_weights[n_other, n_failed]
                earned = earned + where_set(failures[level, _BACKGROUND, strip, other], 0, gain)
                loss += weight * shapley_weights[n_failed, n_other]
            earned = earned - where_set(failures[level, _ROWS, strip, row], 0, loss)
            place = np.int64(row * count) + strip
            store(by_position, place, load(by_position, place) + earned * edge.value)
