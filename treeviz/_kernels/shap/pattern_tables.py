"""SHAP values by looking them up, for the leaves with few features on their path.

A row fails a feature if it turns off the leaf's path at one of that feature's splits. What a leaf gives a row depends
only on the set of features that the row fails, and against a background on how many of its rows fail each set. These
sets are bit patterns: work out the values for each pattern in a table, and let every row look its own pattern up.
A background then costs rows + background, not their product.

The leaves of a small subtree share one table. Its patterns have a bit for each feature above the subtree, set
if the row fails it, and then a bit for each split in the subtree, set if the row turns right.
"""

from typing import Any

import numpy as np

from treeviz._kernels.jit import Indices, Int, Integer, Matrix, OutMatrix, helper, kernel
from treeviz._kernels.nodes import column_of
from treeviz._kernels.shap.edges import Edges, rows_taking
from treeviz._kernels.shap.leaf_tables import N_SCRATCH_ROWS, fill_against_background, fill_path_dependent
from treeviz._kernels.shap.quadrature import Rules
from treeviz._kernels.simd import LANES, add_where_set

MAX_FEATURES = 12  # against a background, a table's cost triples with each
MAX_SHARED_BITS = 8


@kernel
def add_from_tables(
    edges: Edges,
    sets: Indices,
    rows: Matrix,
    n_rows: Int,
    background: Matrix,
    n_background: Int,
    most_features: Int,
    most_shared_bits: Int,
    shapley_weights: Matrix,
    rules: Rules,
    credit: OutMatrix,
) -> None:
    """Adds what the leaves with up to `most_features` on their path give.

    The values are summed over the background, using `shapley_weights`. With no background rows they are the
    path-dependent ones, using `rules`. `rows`, `background` and `credit` are laid out as `Columns` are.
    """
    most_patterns = 1 << most_features
    patterns = np.empty(max(rows.shape[1], background.shape[1]), np.uint16)
    words = np.empty((most_features, len(patterns) // LANES), np.uint64)
    # For the path: each level's edge and its bit in the patterns, and each position's row in the table.
    edge_at = np.empty(len(edges) + 1, np.uint32)
    bit_at = np.empty(len(edges) + 1, np.uint16)
    table_row_at = np.empty(most_features, np.uint16)
    # For the subtree.
    table = np.empty((most_features, most_patterns))
    table_features = np.empty(most_features, np.uint32)
    counts = np.empty(most_patterns)
    # For one of its leaves.
    failures = np.empty(most_patterns, np.uint16)
    leaf_counts, covers = np.empty(most_patterns), np.empty(most_features)
    scratch, shares = np.empty((N_SCRATCH_ROWS, most_patterns)), np.empty((most_features, most_patterns))

    first = 0
    while first < len(edges):
        top = edges[first]
        if top.n_features > most_features:
            first += top.size
            continue
        edge_at[top.level] = first
        table_row_at[top.position], table_features[top.position] = top.position, top.feature
        n_bits = top.n_features + top.size // 2
        if not top.ends_at_leaf and n_bits > most_shared_bits:
            first += 1
            continue

        n_patterns = 1 << n_bits
        _find_patterns(edges, edge_at, top.level, n_bits, sets, background, words, patterns)
        _clear(counts, n_patterns)
        for row in range(n_background):
            counts[patterns[row]] += 1.0

        for table_row in range(n_bits):
            _clear(table[table_row], n_patterns)
        n_table_rows: Integer = np.int64(top.n_features)
        next_bit = n_table_rows
        for index in range(first, first + top.size):
            edge = edges[index]
            edge_at[edge.level] = index
            if index > first and not edge.is_right:  # a new split, whose right edge will find these still in place
                own_row = _find_or_append(table_features, n_table_rows, edge.feature)
                n_table_rows = max(n_table_rows, own_row + 1)
                bit_at[edge.level], table_row_at[edge.position] = next_bit, own_row
                next_bit += 1
            if not edge.ends_at_leaf:
                continue

            n_features, value = np.int64(edge.n_features), edge.value
            _find_failures(edges, edge_at, bit_at, top, edge.level, n_patterns, failures)
            if n_background:
                _clear(leaf_counts, 1 << n_features)
                for pattern in range(n_patterns):
                    leaf_counts[failures[pattern]] += counts[pattern]
                fill_against_background(n_features, leaf_counts, shapley_weights, scratch, shares)
            else:
                _find_covers(edges, edge_at, edge.level, covers)
                fill_path_dependent(n_features, covers, rules, scratch, shares)
            for position in range(n_features):
                table_row = table_row_at[position]
                for pattern in range(n_patterns):
                    table[table_row, pattern] += value * shares[position, failures[pattern]]

        _find_patterns(edges, edge_at, top.level, n_bits, sets, rows, words, patterns)
        for table_row in range(n_table_rows):
            feature = table_features[table_row]
            for row in range(n_rows):
                credit[feature, row] += table[table_row, patterns[row]]
        first += top.size


@helper
def _clear(numbers: np.ndarray, length: Integer) -> None:
    for index in range(length):
        numbers[index] = 0.0


@helper
def _find_or_append(items: np.ndarray, length: Integer, item: Any) -> Any:
    """The item's place among the first `length`, or else after them, where it is then put."""
    place = 0
    while place < length and items[place] != item:
        place += 1
    items[place] = item
    return place


@helper
def _find_patterns(
    edges: np.ndarray,
    edge_at: np.ndarray,
    top_level: Any,
    n_bits: Integer,
    sets: np.ndarray,
    columns: np.ndarray,
    words: np.ndarray,
    patterns: np.ndarray,
) -> None:
    """Each row's pattern for the subtree below the path's edge at `top_level`. `words` is scratch for each bit."""
    n_blocks = columns.shape[1] // LANES
    for bit in range(n_bits):
        for block in range(n_blocks):
            words[bit, block] = 0
    for level in range(1, top_level + 1):
        edge = edges[edge_at[level]]
        _mark_rows_turning_off(edge, sets, columns, words, np.int64(edge.position))
    first = edge_at[top_level]
    split_bit: Integer = np.int64(edges[first].n_features)
    for index in range(first + 1, first + edges[first].size):
        if not edges[index].is_right:
            _mark_rows_turning_off(edges[index], sets, columns, words, split_bit)
            split_bit += 1

    for row in range(n_blocks * LANES):
        patterns[row] = 0
    for bit in range(n_bits):
        for block in range(n_blocks):
            add_where_set(patterns, block, block, words[bit, block], 1 << bit)


@helper
def _mark_rows_turning_off(edge: Any, sets: np.ndarray, columns: np.ndarray, words: np.ndarray, bit: Integer) -> None:
    n_blocks = columns.shape[1] // LANES
    start = np.int64(column_of(edge)) * n_blocks
    for block in range(n_blocks):
        words[np.uint64(bit), block] |= ~rows_taking(edge, columns, start + block, sets)


@helper
def _find_failures(
    edges: np.ndarray,
    edge_at: np.ndarray,
    bit_at: np.ndarray,
    top: Any,
    leaf_level: Any,
    n_patterns: Integer,
    failures: np.ndarray,
) -> None:
    """For each pattern of a subtree, the set of features that it fails on the way to one of the leaves."""
    above_subtree = (1 << top.n_features) - 1
    for pattern in range(n_patterns):
        failures[pattern] = pattern & above_subtree
    for level in range(top.level + 1, leaf_level + 1):
        edge = edges[edge_at[level]]
        turn_bit, feature_bit = 1 << bit_at[level], 1 << edge.position
        needed_turn = turn_bit if edge.is_right else 0
        for pattern in range(n_patterns):
            failures[pattern] |= feature_bit if pattern & turn_bit != needed_turn else 0


@helper
def _find_covers(edges: np.ndarray, edge_at: np.ndarray, leaf_level: Any, covers: np.ndarray) -> None:
    """For each feature on the path, the product of the cover shares at its splits."""
    for level in range(1, leaf_level + 1):
        edge = edges[edge_at[level]]
        covers[edge.position] = edge.share * (covers[edge.position] if edge.earlier_level else 1.0)
