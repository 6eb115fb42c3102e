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
import pandas as pd

from treeviz._kernels import simd
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Floats, Indices, Int, Matrix, OutIndices, OutMatrix, array, kernel
from treeviz._kernels.layouts import Columns
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf
from treeviz._kernels.simd import LANES

# A split's terms follow those of the split before it. Its own term, of its feature alone, is the main effect's.
SPLIT = np.dtype([("node", np.uint32), ("left_branch", np.uint32), ("own_term", np.uint32), ("end", np.uint32)])
ALL_ROWS = 0  # the branch of a feature that no split has tested yet
NUMBERS_PER_TERM = 3  # its size, in float64 numbers

LEFT, RIGHT = 0, 1
_DONE = 2  # after both sides of a split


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
    _count_terms(ensemble.nodes, ensemble.roots, ensemble.depth, features, sizes)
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
    _find_terms(
        ensemble.nodes,
        ensemble.sets,
        ensemble.roots,
        ensemble.values.ravel(),
        ensemble.depth,
        sizes[:, 2].max(initial=0),
        features,
        n_features,
        background.values,
        n_rows,
        np.empty(0) if weights is None else weights,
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
    depth: Int,
    features: Indices,
    sizes: Annotated[np.ndarray, array(np.int64, 2, written=True)],
) -> None:
    stack = np.empty((depth + 2, 3), np.int64)  # a node, its level, and the number of features above it
    feature_at = np.empty(depth + 1, np.int64)
    for tree in range(len(roots)):
        top = 0
        stack[0, 0], stack[0, 1], stack[0, 2] = roots[tree], 0, 0
        while top >= 0:
            node, level, n_on_path = nodes[stack[top, 0]], stack[top, 1], stack[top, 2]
            top -= 1
            if is_leaf(node):
                continue
            feature_at[level] = features[column_of(node)]
            first_level = 0
            while feature_at[first_level] != feature_at[level]:
                first_level += 1
            if first_level == level:
                n_on_path += 1
            sizes[tree, 0] += 1
            sizes[tree, 1] += n_on_path
            if n_on_path > sizes[tree, 2]:
                sizes[tree, 2] = n_on_path
            for side in range(2):
                top += 1
                stack[top, 0], stack[top, 1], stack[top, 2] = node.left + side, level + 1, n_on_path


@kernel
def _find_terms(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    values: Floats,
    depth: Int,
    most_on_path: Int,
    features: Indices,
    n_features: Int,
    padded: Matrix,
    n_rows: Int,
    weights: Floats,
    splits: Annotated[np.ndarray, array(SPLIT, written=True)],
    branches: OutIndices,
    amounts: OutMatrix,
    keys: Annotated[np.ndarray, array(np.int64, written=True)],
) -> None:
    """The features on the current path are numbered by position, in the order in which they first appear."""
    n_blocks = padded.shape[1] // LANES
    no_rows = 2 * depth + 1
    passing = np.empty((no_rows + 1, n_blocks), np.uint64)  # the rows of each branch
    failing = np.empty((3 * depth + 3, n_blocks), np.uint64)  # per level, the rows that fail 0, 1 and 2 features
    for block in range(n_blocks):
        rows = simd.rows_in_block(block, n_rows)
        passing[ALL_ROWS, block], passing[no_rows, block] = rows, 0
        failing[0, block], failing[1, block], failing[2, block] = rows, 0, 0

    # Summed over the leaves so far: value × the weight of the rows that fail no features but these two.
    sums = np.empty((most_on_path, most_on_path))
    failing_only = np.empty(most_on_path)
    feature_at, branch_at = np.empty(most_on_path, np.int64), np.empty(most_on_path, np.int64)
    path, next_side = np.empty(depth + 1, np.int64), np.empty(depth + 1, np.int64)
    first_term_at, position_at = np.empty(depth + 1, np.int64), np.empty(depth + 1, np.int64)
    n_splits = n_terms = n_on_path = 0

    # Nested, because a helper would count references to the arrays at each call, which takes longer than the work.
    def weight_outside(group: int, first: int, second: int) -> float:
        """The weight of the rows in `failing[group]` that are in neither of two branches."""
        rows, one, other = np.uint64(group), np.uint64(first), np.uint64(second)
        if not len(weights):
            count = 0
            for block in range(n_blocks):
                count += simd.count_bits(failing[rows, block] & ~(passing[one, block] | passing[other, block]))
            return float(count)
        total = 0.0
        for block in range(n_blocks):
            bits = failing[rows, block] & ~(passing[one, block] | passing[other, block])
            while bits:
                total += weights[block * LANES + simd.lowest_bit(bits)]
                bits &= bits - np.uint64(1)
        return total

    for root in roots:
        level = 0
        path[0], next_side[0] = root, LEFT
        while level >= 0:
            node, side = nodes[path[level]], next_side[level]
            if is_leaf(node):
                value = values[path[level]] - values[root]  # a shift changes no effect, and spares digits
                failing_none = weight_outside(3 * level, no_rows, no_rows)
                for high in range(n_on_path):
                    branch = branch_at[high]
                    failing_only[high] = weight_outside(3 * level + 1, branch, branch)
                    alone = failing_none + failing_only[high]
                    sums[high, high] += value * alone
                    for low in range(high):
                        both = weight_outside(3 * level + 2, branch, branch_at[low])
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
                first_term_at[level], position_at[level] = n_terms, position
                for other in range(n_on_path):
                    branches[n_terms + other] = branch_at[other]
                    partner = feature_at[other]
                    keys[n_terms + other] = min(feature, partner) * n_features + max(feature, partner)
                split = splits[n_splits]
                split.node, split.left_branch = path[level], left_branch
                split.own_term, split.end = n_terms + position, n_terms + n_on_path
                n_splits += 1
                n_terms += n_on_path
                for block in range(n_blocks):
                    right = bits_going_right(node, padded, np.int64(column_of(node)) * n_blocks + block, sets)
                    rows = passing[branch_at[position], block]
                    passing[left_branch, block], passing[left_branch + 1, block] = rows & ~right, rows & right

            first_term, position = first_term_at[level], position_at[level]
            earlier_branch = branches[first_term + position]
            is_first_split = earlier_branch == ALL_ROWS
            for other in range(n_on_path):
                term, total = first_term + other, sums[max(position, other), min(position, other)]
                # The growth of the sum while one side is walked is taken from the rows that turn the other way.
                if side == LEFT:
                    amounts[term, RIGHT] += total
                elif side == RIGHT:
                    amounts[term, RIGHT] -= total
                    amounts[term, LEFT] += total
                else:
                    amounts[term, LEFT] -= total
                # Where a pair first meets, all rows get its growth below, less the other feature's main effect.
                if is_first_split and side != RIGHT:
                    excess = total - sums[other, other]
                    if side == LEFT:
                        excess = -excess
                    amounts[term, LEFT] += excess
                    amounts[term, RIGHT] += excess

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
            next_side[level] += 1
            level += 1
            path[level], next_side[level] = node.left + side, LEFT
