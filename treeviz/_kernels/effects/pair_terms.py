"""Rewrites trees as terms whose sums are the main effects and the pure pair interactions.

A leaf adds to the partial dependence on features j and k wherever x passes the path's tests on those two.
What it adds is its value times the weight of the background rows that pass all the other tests, which bit
sets count. Adding that to the rows leaf by leaf would take a step for each pair on the path. Instead each
split takes the leaves on one side back from the rows that turn the other way, which is one step for each
feature on the path: a term. `pair_values` adds the terms up.

A branch is one side of a split. It stands for the rows that pass it and all tests on the same feature above it.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from treeviz._kernels import simd
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import (
    Floats,
    Indices,
    Int,
    Integer,
    Matrix,
    OutFloats,
    OutIndices,
    OutIntMatrix,
    OutInts,
    OutMatrix,
    OutWords,
    array,
    helper,
    kernel,
)
from treeviz._kernels.layouts import Columns
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf
from treeviz._kernels.simd import LANES

# A split's terms follow those of the split before it. Its own term, of its feature alone, is the main effect's.
SPLIT = np.dtype([("node", np.uint32), ("left_branch", np.uint32), ("own_term", np.uint32), ("end", np.uint32)])
ALL_ROWS = 0  # the branch of a feature that no split has tested yet
NUMBERS_PER_TERM = 3  # its size, in float64 numbers

LEFT, RIGHT = 0, 1
_DONE = 2  # after both sides of a split
# A node that waits to be counted, and the number of features above it.
_PENDING = np.dtype([("node", np.int64), ("level", np.int64), ("n_on_path", np.int64)])
# A node of the current path, with its feature's position among those of the path.
_LEVEL = np.dtype([("node", np.int64), ("next_side", np.int64), ("first_term", np.int64), ("position", np.int64)])


@dataclass(frozen=True)
class Terms:
    """The terms of some trees, for one output. The splits are in depth-first order."""

    splits: np.ndarray
    branches: np.ndarray  # for each term, the other feature's branch
    amounts: np.ndarray  # (terms, 2): what the rows in that branch get if they turn left, and if right
    pair_of: np.ndarray  # each term's place in `pairs`
    pairs: np.ndarray  # lower feature × n_features + higher feature; a main effect has its feature twice


def count_terms(ensemble: Ensemble, features: np.ndarray) -> np.ndarray:
    """(trees, 3): each tree's splits, its terms, and the most features on one of its paths."""
    sizes = np.zeros((ensemble.n_trees, 3), np.int64)
    stack, feature_at = np.empty(ensemble.depth + 2, _PENDING), np.empty(ensemble.depth + 1, np.int64)
    _count_terms(ensemble.nodes, ensemble.roots, features, stack, feature_at, sizes)
    return sizes


def find_terms(
    ensemble: Ensemble,
    sizes: np.ndarray,
    features: np.ndarray,
    n_features: int,
    background: Columns,
    weights: np.ndarray | None,
) -> Terms:
    """The terms of an ensemble with one output.

    `sizes` is from `count_terms`, and `features` gives each matrix column's feature.
    """
    import pandas as pd  # here, so that the process of `ahead` need not load it

    n_rows = background.n_rows
    ensemble.require(background.values.T)
    ensemble.require_owners(features, n_features)
    if weights is not None and len(weights) != n_rows:
        raise ValueError(f"{len(weights)} weights for {n_rows} rows")
    n_splits, n_terms, _ = sizes.sum(axis=0)
    splits = np.empty(n_splits, SPLIT)
    branches = np.empty(n_terms, np.uint32)
    amounts = np.zeros((n_terms, 2))
    keys = np.empty(n_terms, np.int64)
    depth, most_on_path = ensemble.depth, sizes[:, 2].max(initial=0)
    all_rows = np.packbits(np.arange(background.values.shape[1]) < n_rows, bitorder="little").view(np.uint64)
    passing = np.zeros((2 * depth + 2, len(all_rows)), np.uint64)
    failing = np.zeros((3 * depth + 3, len(all_rows)), np.uint64)
    passing[ALL_ROWS] = failing[0] = all_rows
    _find_terms(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        ensemble.values.ravel(),
        features,
        n_features,
        background.values,
        np.empty(0) if weights is None else weights,
        passing,
        failing,
        np.empty((most_on_path, most_on_path)),
        np.empty(most_on_path),
        np.empty(most_on_path, np.int64),
        np.empty(most_on_path, np.int64),
        np.empty(depth + 1, _LEVEL),
        splits,
        branches,
        amounts,
        keys,
    )
    amounts *= ensemble.scale[0] / (n_rows if weights is None else weights.sum())
    pair_of, pairs = pd.factorize(keys)  # hashes, where np.unique would sort

    kept = _nonzero_terms(splits, amounts)
    splits["own_term"] = np.searchsorted(kept, splits["own_term"])
    splits["end"] = np.searchsorted(kept, splits["end"])
    return Terms(
        splits=splits,
        branches=branches[kept],
        amounts=amounts.take(kept, axis=0),
        pair_of=pair_of[kept].astype(np.uint32),
        pairs=pairs,
    )


def _nonzero_terms(splits: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """The terms to keep. In a deep tree many leaves have no background row near them, and add nothing."""
    is_kept = (amounts[:, LEFT] != 0) | (amounts[:, RIGHT] != 0)
    # Each of a split's terms also takes its main effect away.
    has_main_effect = is_kept[splits["own_term"]]
    is_kept |= has_main_effect.repeat(np.diff(splits["end"], prepend=0))
    is_kept[splits["own_term"]] = True
    return np.flatnonzero(is_kept)


@kernel
def _count_terms(
    nodes: Nodes,
    roots: Indices,
    features: Indices,
    stack: Annotated[np.ndarray, array(_PENDING, written=True)],
    feature_at: OutInts,
    sizes: OutIntMatrix,
) -> None:
    for tree in range(len(roots)):
        n_splits = n_terms = most_on_path = top = 0
        entry = stack[0]
        entry.node, entry.level, entry.n_on_path = roots[tree], 0, 0
        while top >= 0:
            entry = stack[top]
            node, level, n_on_path = nodes[entry.node], entry.level, entry.n_on_path
            if is_leaf(node):
                top -= 1
                continue
            feature = features[column_of(node)]
            feature_at[level] = feature
            first_level = 0
            while feature_at[first_level] != feature:
                first_level += 1
            if first_level == level:
                n_on_path += 1
            n_splits += 1
            n_terms += n_on_path
            most_on_path = max(most_on_path, n_on_path)
            top += 1
            sibling = stack[top]
            entry.node, entry.level, entry.n_on_path = node.left, level + 1, n_on_path
            sibling.node, sibling.level, sibling.n_on_path = node.left + 1, level + 1, n_on_path
        sizes[tree, 0], sizes[tree, 1], sizes[tree, 2] = n_splits, n_terms, most_on_path


@helper
def _weight_outside(
    failing: np.ndarray, group: Integer, passing: np.ndarray, first: Integer, second: Integer, weights: np.ndarray
) -> float:
    """The weight of the rows in `failing[group]` that are in neither of two branches."""
    rows, one, other = np.uint64(group), np.uint64(first), np.uint64(second)
    count, total = 0, 0.0
    for block in range(passing.shape[1]):
        bits = failing[rows, block] & ~(passing[one, block] | passing[other, block])
        count += simd.count_bits(bits)
        while len(weights) and bits:
            total += weights[block * LANES + simd.lowest_bit(bits)]
            bits &= bits - np.uint64(1)
    return total if len(weights) else np.float64(count)


@kernel
def _find_terms(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    values: Floats,
    features: Indices,
    n_features: Int,
    padded: Matrix,
    weights: Floats,
    passing: OutWords,
    failing: OutWords,
    sums: OutMatrix,
    failing_only: OutFloats,
    feature_at: OutInts,
    branch_at: OutInts,
    path: Annotated[np.ndarray, array(_LEVEL, written=True)],
    splits: Annotated[np.ndarray, array(SPLIT, written=True)],
    branches: OutIndices,
    amounts: OutMatrix,
    keys: OutInts,
) -> None:
    """The features on the current path are numbered by position, in the order in which they first appear.

    From `passing` to `path` all is scratch. `passing` has the rows of each branch, and last no rows. `failing` has,
    for each level, the rows that fail 0, 1 and 2 features. For two positions, `sums` adds up over the leaves so far
    value × the weight of the rows that fail no features but these.
    """
    n_blocks, no_rows = passing.shape[1], len(passing) - 1
    n_splits = n_terms = n_on_path = 0
    for tree in range(len(roots)):
        root, level = roots[tree], 0
        top = path[0]
        top.node, top.next_side = root, LEFT
        while level >= 0:
            current = path[level]
            node, side = nodes[current.node], current.next_side
            if is_leaf(node):
                value = values[current.node] - values[root]  # a shift changes no effect, and spares digits
                failing_none = _weight_outside(failing, 3 * level, passing, no_rows, no_rows, weights)
                for high in range(n_on_path):
                    branch = branch_at[high]
                    only = _weight_outside(failing, 3 * level + 1, passing, branch, branch, weights)
                    failing_only[high], alone = only, failing_none + only
                    sums[high, high] += value * alone
                    for low in range(high):
                        both = _weight_outside(failing, 3 * level + 2, passing, branch, branch_at[low], weights)
                        sums[high, low] += value * (alone + failing_only[low] + both)
                level -= 1
                continue

            left_branch = 2 * level + 1
            if side == LEFT:
                feature = np.int64(features[column_of(node)])
                position = 0
                while position < n_on_path and feature_at[position] != feature:
                    position += 1
                if position == n_on_path:
                    feature_at[position], branch_at[position] = feature, ALL_ROWS
                    n_on_path += 1
                    for other in range(n_on_path):
                        sums[position, other] = 0.0
                current.first_term, current.position = n_terms, position
                for other in range(n_on_path):
                    branches[n_terms + other] = branch_at[other]
                    partner = feature_at[other]
                    keys[n_terms + other] = min(feature, partner) * n_features + max(feature, partner)
                split = splits[n_splits]
                split.node, split.left_branch = current.node, left_branch
                split.own_term, split.end = n_terms + position, n_terms + n_on_path
                n_splits += 1
                n_terms += n_on_path
                for block in range(n_blocks):
                    right = bits_going_right(node, padded, np.int64(column_of(node)) * n_blocks + block, sets)
                    rows = passing[branch_at[position], block]
                    passing[left_branch, block], passing[left_branch + 1, block] = rows & ~right, rows & right

            first_term, position = current.first_term, current.position
            earlier_branch = branches[first_term + position]
            is_first_split = earlier_branch == ALL_ROWS
            for other in range(n_on_path):
                term, total = first_term + other, sums[max(position, other), min(position, other)]
                if_left, if_right = amounts[term, LEFT], amounts[term, RIGHT]
                # The growth of the sum while one side is walked is taken from the rows that turn the other way.
                if side == LEFT:
                    if_right += total
                elif side == RIGHT:
                    if_right -= total
                    if_left += total
                else:
                    if_left -= total
                # Where a pair first meets, all rows get its growth below, less the other feature's main effect.
                if is_first_split and side != RIGHT:
                    excess = total - sums[other, other]
                    if side == LEFT:
                        excess = -excess
                    if_left += excess
                    if_right += excess
                amounts[term, LEFT], amounts[term, RIGHT] = if_left, if_right

            if side == _DONE:
                branch_at[position] = earlier_branch
                if is_first_split:
                    n_on_path -= 1
                level -= 1
                continue

            branch_at[position] = left_branch + side
            here, other_branch = np.uint64(3 * level), np.uint64(left_branch + 1 - side)
            for block in range(n_blocks):
                lost = passing[other_branch, block]
                fewer = np.uint64(0)
                for n_failed in range(3):
                    rows = failing[here + np.uint64(n_failed), block]
                    failing[here + np.uint64(3 + n_failed), block] = (rows & ~lost) | (fewer & lost)
                    fewer = rows
            current.next_side += 1
            level += 1
            below = path[level]
            below.node, below.next_side = node.left + side, LEFT
