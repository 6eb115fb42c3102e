"""Exact path-dependent SHAP interaction values, φ_jk + φ_kj, for chosen pairs of features.

A leaf's value for a pair is the integral in `quadrature` with both features' ratios in it. As in `shapley`, each
edge credits the change that it makes to its own feature's ratio, here once for each other feature on its path.
"""

from typing import Annotated

import numpy as np
import pandas as pd

from treeviz._kernels.edges import Edges, edge_batches, next_level, rows_taking
from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Cube, Indices, Int, Ints, OutCube, OutMatrix, array, kernel
from treeviz._kernels.nodes import column_of
from treeviz._kernels.quadrature import Factors, Levels, Rules, go_down, hand_up, path_scratch, rules_for, strip_index
from treeviz._kernels.simd import LANES, STRIPS, in_blocks, load, scratch, store, where_set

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
    return credit.transpose(0, 2, 1).reshape(len(blocks) * LANES, len(pairs))[: len(matrix)]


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
    """`ratios` is scratch for the rows' ratios at each level and point, and `changes` for an edge's weighted sum."""
    n_blocks, n_columns, _ = blocks.shape
    n_pairs, n_points = credit.shape[1], 0
    # For each position among the path's features: the feature, and the level of its last edge.
    feature_at = np.empty(len(levels), np.uint32)
    last_level = np.empty(len(levels), np.uint32)
    for block in range(n_blocks):
        for index in range(len(edges)):
            edge = edges[index]
            if edge.level == 1:
                n_points = (edge.most_features + 1) // 2
            levels[edge.level].edge = index
            feature_at[edge.position], last_level[edge.position] = edge.feature, edge.level
            taking = rows_taking(edge, blocks, block * n_columns + np.int64(column_of(edge)), sets)
            go_down(edge, taking, rules, n_points, levels, factors, products, sums)
            follows = levels[edge.level].follows
            for strip in range(STRIPS):
                is_kept, is_lost = where_set(follows, strip, 1.0), where_set(~follows, strip, 1.0)
                for point in range(n_points):
                    lost_ratio = rules[np.uint64(n_points), point].lost_ratio
                    ratio = is_kept * factors[edge.level, point].ratio + is_lost * lost_ratio
                    store(ratios, strip_index(factors, edge.level, point, strip), ratio)

            for level in range(edge.level, next_level(edges, index) - 1, -1):
                finished = edges[levels[level].edge]
                for point in range(n_points):
                    weight = rules[np.uint64(n_points), point].weight
                    for strip in range(STRIPS):
                        new_ratio = load(ratios, strip_index(factors, level, point, strip))
                        old_ratio = load(ratios, strip_index(factors, finished.earlier_level, point, strip))
                        below = hand_up(finished, factors, sums, point, strip)
                        store(changes, point * STRIPS + strip, below * (new_ratio - old_ratio) * weight)

                for position in range(finished.n_features):
                    other = feature_at[position]
                    lower, higher = min(finished.feature, other), max(finished.feature, other)
                    pair = pair_table[table_row[lower], table_column[higher]]
                    if pair == _NOT_WANTED:  # as is a feature with itself
                        continue
                    other_level = last_level[position]
                    for strip in range(STRIPS):
                        place = (block * n_pairs + pair) * STRIPS + strip
                        earned = load(credit, place)
                        for point in range(n_points):
                            other_ratio = load(ratios, strip_index(factors, other_level, point, strip))
                            earned = earned + load(changes, point * STRIPS + strip) * other_ratio
                        store(credit, place, earned)
                last_level[finished.position] = finished.earlier_level
