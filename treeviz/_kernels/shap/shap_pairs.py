"""Exact path-dependent SHAP interaction values, φ_jk + φ_kj, for chosen pairs of features.

A leaf's value for a pair is the integral in `quadrature` with both features' ratios in it. As in `shapley`, each
edge credits the change that it makes to its own feature's ratio, here once for each other feature on its path.
"""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Cube, Indices, Int, Integer, Ints, OutCube, OutMatrix, array, helper, kernel
from treeviz._kernels.layouts import from_blocks, in_blocks
from treeviz._kernels.nodes import column_of
from treeviz._kernels.shap.edges import Edges, edge_batches, rows_taking
from treeviz._kernels.shap.quadrature import (
    Factors,
    Levels,
    Rules,
    change_of,
    credit_of,
    extend_path,
    first_strip,
    hand_up,
    lanes_of,
    multiply_down,
    path_scratch,
    points_needed,
    rules_for,
)
from treeviz._kernels.simd import LANES, STRIPS, load, scratch, store, where_set

_NOT_WANTED = -1


def pairs_on_paths(ensemble: Ensemble, features: np.ndarray, n_features: int) -> np.ndarray:
    """(pairs, 2): the features that share a path in an ensemble with one output, sorted and the lower one first."""
    found = np.empty(0, np.int64)
    pending: list[np.ndarray] = []
    for edges in edge_batches(ensemble, features, n_features):
        keys = np.empty(edges["n_features"].sum(), np.int64)
        n_keys = _list_pairs(edges, n_features, keys)
        pending.append(pd.unique(keys[:n_keys]))  # hashes, where np.unique would sort
        if sum(map(len, pending)) > len(found):  # merging this seldom keeps both time and memory linear
            found, pending = pd.unique(np.concatenate([found, *pending])), []
    return np.column_stack(np.divmod(np.unique(np.concatenate([found, *pending])), n_features))


def shap_pairs(
    ensemble: Ensemble, matrix: np.ndarray, features: np.ndarray, n_features: int, pairs: np.ndarray
) -> np.ndarray:
    """(rows, pairs), for an ensemble with one output. `pairs` holds distinct pairs, the lower feature first."""
    ensemble.require(matrix)
    lookup = _pair_lookup(pairs, n_features)
    blocks = in_blocks(matrix)
    credit = scratch(len(blocks) * len(pairs)).reshape(len(blocks), len(pairs), LANES)
    for edges in edge_batches(ensemble, features, n_features):
        rules = rules_for(int(edges["most_features"].max()))
        levels, factors, products, sums = path_scratch(ensemble.depth, rules)
        ratios, changes = scratch(len(sums)), scratch(rules.shape[1])
        _add_pairs(
            edges, ensemble.sets, blocks, rules, levels, factors, products, sums, ratios, changes, *lookup, credit
        )
    return from_blocks(credit, len(matrix))


def _pair_lookup(pairs: np.ndarray, n_features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A table of the pairs' positions, and each feature's row and column in it.

    Features that are in no pair share row 0 and column 0, so the table stays small however wide X is.
    """
    lower, higher = pairs.T
    if not np.all((lower >= 0) & (lower < higher) & (higher < n_features)):
        raise ValueError(f"the pairs must give each two features below {n_features}, the lower one first")
    row_of, column_of_feature = np.zeros((2, n_features), np.int64)
    for number_of, members in ((row_of, np.unique(lower)), (column_of_feature, np.unique(higher))):
        number_of[members] = np.arange(1, len(members) + 1)
    table = np.full((row_of.max() + 1, column_of_feature.max() + 1), _NOT_WANTED, np.int32)
    table[row_of[lower], column_of_feature[higher]] = np.arange(len(pairs))
    return table, row_of, column_of_feature


@kernel
def _list_pairs(edges: Edges, n_features: Int, keys: Annotated[np.ndarray, array(np.int64, written=True)]) -> int:
    """Writes lower feature × n_features + higher feature wherever a pair forms, and returns how often that was."""
    feature_at = np.empty(n_features, np.int64)
    n_keys = 0
    for edge in edges:
        if edge.earlier_level or edge.is_right:  # the pairs are those of an edge before it
            continue
        feature = np.int64(edge.feature)
        feature_at[edge.position] = feature
        for position in range(edge.position):
            other = feature_at[position]
            keys[n_keys] = min(feature, other) * n_features + max(feature, other)
            n_keys += 1
    return n_keys


@kernel
def _add_pairs(
    edges: Edges,
    sets: Indices,
    blocks: Cube,
    rules: Rules,
    levels: Levels,
    factors: Factors,
    products: OutMatrix,
    sums: OutMatrix,
    ratios: OutMatrix,
    changes: OutMatrix,
    pair_table: Annotated[np.ndarray, array(np.int32, 2)],
    table_row: Ints,
    table_column: Ints,
    credit: OutCube,
) -> None:
    """`ratios` is scratch for the rows' ratios at each level and point, and `changes` for each point."""
    n_blocks, n_columns, _ = blocks.shape
    n_pairs, n_points = credit.shape[1], np.uint32(0)
    # For each position among the path's features: the feature, and the level of its last edge.
    feature_at = np.empty(len(levels), np.uint32)
    last_level = np.empty(len(levels), np.uint32)
    for block in range(n_blocks):
        for index in range(len(edges)):
            edge = edges[index]
            if edge.level == 1:
                n_points = points_needed(edge)
            levels[edge.level].edge = index
            feature_at[edge.position], last_level[edge.position] = edge.feature, edge.level
            taking = rows_taking(edge, blocks, block * n_columns + np.int64(column_of(edge)), sets)
            extend_path(edge, taking, rules, n_points, levels, factors)
            if not edge.ends_at_leaf:
                multiply_down(edge.level, n_points, levels, factors, products)
                _record_ratios(edge.level, rules, n_points, levels, factors, ratios)
                continue

            while True:
                _record_changes(edge, n_points, levels, factors, products, sums, changes)
                for position in range(edge.n_features):
                    other = feature_at[position]
                    pair = pair_table[table_row[min(edge.feature, other)], table_column[max(edge.feature, other)]]
                    if pair != _NOT_WANTED:  # a feature with itself never is wanted
                        other_ratios = first_strip(factors, last_level[position])
                        _credit_pair(changes, ratios, other_ratios, n_points, credit, block * n_pairs + pair)
                last_level[edge.position] = edge.earlier_level
                if not edge.is_right or edge.level == 1:
                    break
                edge = edges[levels[edge.level - np.uint32(1)].edge]


@helper
def _record_ratios(
    level: Any, rules: np.ndarray, n_points: Any, levels: np.ndarray, factors: np.ndarray, ratios: np.ndarray
) -> None:
    here, kept = first_strip(factors, level), levels[level].kept
    for strip in range(STRIPS):
        follows, strays = where_set(kept, strip, 1.0), where_set(~kept, strip, 1.0)
        for point in range(n_points):
            ratio = follows * factors[level, point].ratio + strays * rules[n_points, point].lost_ratio
            store(ratios, here + np.int64(point) * STRIPS + strip, ratio)


@helper
def _record_changes(
    edge: Any,
    n_points: Any,
    levels: np.ndarray,
    factors: np.ndarray,
    products: np.ndarray,
    sums: np.ndarray,
    changes: np.ndarray,
) -> None:
    """For an edge whose leaves have all been seen, set `changes` to their sum × the change in its feature's ratio."""
    level, is_right, ends_at_leaf = edge.level, edge.is_right, edge.ends_at_leaf
    above, here = first_strip(factors, level - 1), first_strip(factors, level)
    for strip in range(STRIPS):
        lanes = lanes_of(levels[level], strip)
        for point in range(n_points):
            factor, place = factors[level, point], np.int64(point) * STRIPS + strip
            below = (
                load(products, above + place) * change_of(lanes, factor) if ends_at_leaf else load(sums, here + place)
            )
            store(changes, place, below * credit_of(lanes, factor))
            hand_up(below, sums, above + place, is_right)


@helper
def _credit_pair(
    changes: np.ndarray, ratios: np.ndarray, first_ratio: Integer, n_points: Any, credit: np.ndarray, block: Integer
) -> None:
    for strip in range(STRIPS):
        earned = load(credit, block * STRIPS + strip)
        for point in range(n_points):
            place = np.int64(point) * STRIPS + strip
            earned = earned + load(changes, place) * load(ratios, first_ratio + place)
        store(credit, block * STRIPS + strip, earned)
