"""Exact path-dependent TreeSHAP, by the integral in `quadrature`.

One depth-first pass carries the product of the factors down and the leaves' sums up. A feature's ratio at a leaf
is the sum of its changes at the feature's edges, so each edge credits its change × the sum of the leaves below.
For many rows and shallow trees, `pattern_tables` gives the same values sooner.
"""

from typing import Any

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Cube, Indices, Integer, OutCube, OutMatrix, helper, kernel
from treeviz._kernels.layouts import Columns, from_blocks, in_blocks
from treeviz._kernels.nodes import column_of
from treeviz._kernels.shap.edges import Edges, edge_batches, rows_taking
from treeviz._kernels.shap.pattern_tables import MAX_SHARED_BITS, add_from_tables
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
from treeviz._kernels.simd import LANES, STRIPS, load, scratch, store

_ROWS_PER_PATTERN = 12  # from here on, looking up saves more than filling the tables costs


def tables_are_faster(ensemble: Ensemble, n_rows: int) -> bool:
    """They are where several leaves can share one, and enough rows look their values up in it."""
    return ensemble.depth <= MAX_SHARED_BITS and n_rows >= _ROWS_PER_PATTERN * 2**ensemble.depth


def shap_values(
    ensemble: Ensemble, matrix: np.ndarray, features: np.ndarray, n_features: int, *, by_tables: bool = False
) -> np.ndarray:
    """(rows, features, outputs), where `features` says which feature is credited for each matrix column."""
    ensemble.require(matrix)
    explain = _by_tables if by_tables else _by_quadrature
    values = np.empty((len(matrix), n_features, ensemble.n_outputs))
    for output in range(ensemble.n_outputs):
        values[:, :, output] = explain(ensemble.with_outputs([output]), matrix, features, n_features)
    return values


def _by_tables(ensemble: Ensemble, matrix: np.ndarray, features: np.ndarray, n_features: int) -> np.ndarray:
    if ensemble.depth > MAX_SHARED_BITS:
        raise ValueError(f"tables serve trees of up to {MAX_SHARED_BITS} levels, but these have {ensemble.depth}")
    rows = Columns.of(matrix)
    credit = np.zeros((n_features, rows.values.shape[1]))
    nothing = np.empty((0, 0))
    for edges in edge_batches(ensemble, features, n_features):
        add_from_tables(
            edges,
            ensemble.sets,
            rows.values,
            rows.n_rows,
            nothing,  # no background
            0,
            MAX_SHARED_BITS,  # no path has more features than the trees have levels
            MAX_SHARED_BITS,
            nothing,
            rules_for(MAX_SHARED_BITS),
            credit,
        )
    return credit[:, : len(matrix)].T


def _by_quadrature(ensemble: Ensemble, matrix: np.ndarray, features: np.ndarray, n_features: int) -> np.ndarray:
    blocks = in_blocks(matrix)
    credit = scratch(len(blocks) * n_features).reshape(len(blocks), n_features, LANES)
    for edges in edge_batches(ensemble, features, n_features):
        rules = rules_for(int(edges["most_features"].max()))
        _add_shap(edges, ensemble.sets, blocks, rules, *path_scratch(ensemble.depth, rules), credit)
    return from_blocks(credit, len(matrix))


@kernel
def _add_shap(
    edges: Edges,
    sets: Indices,
    blocks: Cube,
    rules: Rules,
    levels: Levels,
    factors: Factors,
    products: OutMatrix,
    sums: OutMatrix,
    credit: OutCube,
) -> None:
    n_blocks, n_columns, _ = blocks.shape
    n_features, n_points = credit.shape[1], np.uint32(0)
    for block in range(n_blocks):
        for index in range(len(edges)):
            edge = edges[index]
            if edge.level == 1:
                n_points = points_needed(edge)
            levels[edge.level].edge = index
            taking = rows_taking(edge, blocks, block * n_columns + np.int64(column_of(edge)), sets)
            extend_path(edge, taking, rules, n_points, levels, factors)
            if not edge.ends_at_leaf:
                multiply_down(edge.level, n_points, levels, factors, products)
                continue

            _credit_edge(edge, True, block * n_features, n_points, levels, factors, products, sums, credit)
            while edge.is_right and edge.level > 1:
                edge = edges[levels[edge.level - np.uint32(1)].edge]
                _credit_edge(edge, False, block * n_features, n_points, levels, factors, products, sums, credit)


@helper
def _credit_edge(
    edge: Any,
    ends_at_leaf: bool,
    first_feature: Integer,
    n_points: Any,
    levels: np.ndarray,
    factors: np.ndarray,
    products: np.ndarray,
    sums: np.ndarray,
    credit: np.ndarray,
) -> None:
    """Credit an edge whose leaves have all been seen. `ends_at_leaf` is a constant, so each case gets its own loop."""
    level, is_right = edge.level, edge.is_right
    above, here = first_strip(factors, level - 1), first_strip(factors, level)
    own_credit = (first_feature + edge.feature) * STRIPS
    for strip in range(STRIPS):
        lanes = lanes_of(levels[level], strip)
        earned = load(credit, own_credit + strip)
        for point in range(n_points):
            factor, place = factors[level, point], np.int64(point) * STRIPS + strip
            below = (
                load(products, above + place) * change_of(lanes, factor) if ends_at_leaf else load(sums, here + place)
            )
            earned = earned + below * credit_of(lanes, factor)
            hand_up(below, sums, above + place, is_right)
        store(credit, own_credit + strip, earned)
