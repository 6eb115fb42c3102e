"""Adds up the terms of `pair_terms` at some rows: every main effect, and the pure interactions of chosen pairs."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from treeviz._kernels.effects.pair_terms import ALL_ROWS, LEFT, RIGHT, SPLIT, Terms
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Indices, Ints, Matrix, OutMatrix, array, kernel
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of
from treeviz._kernels.simd import LANES, STRIPS, filled, load, scratch, store, where_set


def pair_values(
    ensemble: Ensemble,
    parts: Sequence[Terms],
    places: Sequence[np.ndarray],
    n_pairs: int,
    features: np.ndarray,
    n_features: int,
    matrix: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The main effects (features, rows) and the pure interactions (pairs, rows), each up to a constant.

    For each part, `places` gives the place of its `pairs` in the result, or -1 for one that is not wanted.
    """
    ensemble.require(matrix)
    ensemble.require_owners(features, n_features)
    mains, pairs = np.empty((n_features, len(matrix))), np.empty((n_pairs, len(matrix)))
    block, in_branch = scratch(matrix.shape[1]), scratch(2 * ensemble.depth + 1)
    in_branch[ALL_ROWS] = 1.0
    for start in range(0, len(matrix), LANES):
        rows = slice(start, start + LANES)
        n_lanes = len(matrix[rows])
        block[:, :n_lanes] = matrix[rows].T
        block_mains, block_pairs = scratch(n_features), scratch(n_pairs)
        for terms, own_places in zip(parts, places, strict=True):
            _add_terms(
                ensemble.nodes,
                ensemble.sets,
                features,
                terms.splits,
                terms.branches,
                terms.amounts,
                terms.pair_of,
                own_places,
                block,
                in_branch,
                block_mains,
                block_pairs,
            )
        mains[:, rows], pairs[:, rows] = block_mains[:, :n_lanes], block_pairs[:, :n_lanes]
    return mains, pairs


@kernel
def _add_terms(
    nodes: Nodes,
    sets: Indices,
    features: Indices,
    splits: Annotated[np.ndarray, array(SPLIT)],
    branches: Indices,
    amounts: Matrix,
    pair_of: Indices,
    places: Ints,
    block: Matrix,
    in_branch: OutMatrix,
    mains: OutMatrix,
    pairs: OutMatrix,
) -> None:
    """`in_branch` has a row for each branch on the path, with 1 in the lanes of the rows that are in it."""
    start = np.uint32(0)
    for position in range(len(splits)):
        split = splits[position]
        node = nodes[split.node]
        going_right = bits_going_right(node, block, np.int64(column_of(node)), sets)
        # Strips are numbered through the whole array.
        earlier, own_main = branches[split.own_term] * STRIPS, features[column_of(node)] * STRIPS
        left, right = split.left_branch * STRIPS, (split.left_branch + 1) * STRIPS
        main_left, main_right = amounts[split.own_term, LEFT], amounts[split.own_term, RIGHT]
        for strip in range(STRIPS):
            arriving = load(in_branch, earlier + strip)
            to_left = arriving * where_set(~going_right, strip, 1.0)
            to_right = arriving * where_set(going_right, strip, 1.0)
            store(in_branch, left + strip, to_left)
            store(in_branch, right + strip, to_right)
            store(mains, own_main + strip, load(mains, own_main + strip) + to_left * main_left + to_right * main_right)

        # A pure interaction leaves the main effect out, in the other feature's branch or not.
        less_left, less_right = filled(-main_left), filled(-main_right)
        for term in range(np.uint64(start), np.uint64(split.end)):
            place = places[pair_of[term]] * STRIPS
            if place < 0:
                continue
            other, if_left, if_right = branches[term] * STRIPS, amounts[term, LEFT], amounts[term, RIGHT]
            for strip in range(STRIPS):
                in_other = load(in_branch, other + strip)
                total = load(pairs, place + strip)
                total = total + load(in_branch, left + strip) * (in_other * if_left + less_left)
                total = total + load(in_branch, right + strip) * (in_other * if_right + less_right)
                store(pairs, place + strip, total)
        start = split.end
