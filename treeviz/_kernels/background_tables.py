"""SHAP against a background for the leaves with few features on their path, at a cost of rows + background.

A row fails a feature if it turns off the leaf's path at one of that feature's splits. A hybrid of a row and a
background row reaches the leaf only if it takes from each the features that the other fails, so their Shapley
values depend on the two sets of failures alone. These are bit patterns: count the background's, work out the
values for each pattern in a table, and let every row look its own pattern up.

The leaves of a small subtree share one table. Its patterns have a bit for each feature above the subtree, set
if the row fails it, and then a bit for each split in the subtree, set if the row turns right.
"""

from typing import Any

import numpy as np

from treeviz._kernels.edges import Edges, rows_taking
from treeviz._kernels.jit import Indices, Int, Integer, Matrix, OutMatrix, helper, kernel
from treeviz._kernels.nodes import column_of
from treeviz._kernels.simd import LANES, add_where_set, count_bits

MOST_FEATURES = 12  # a table's cost triples with each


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
    credit: OutMatrix,
) -> None:
    """Adds what the leaves with up to `most_features` on their path give, summed over the background.

    `rows`, `background` and `credit` have a row per column or feature, padded to whole runs of 64.
    """
    n_entries = 1 << most_features
    table = np.empty((most_features, n_entries))  # for each of the subtree's features and each pattern
    counts = np.empty(n_entries)
    failures = np.empty(n_entries, np.uint16)
    work = np.empty((4, n_entries))
    patterns = np.empty(max(rows.shape[1], background.shape[1]), np.uint16)
    words = np.empty((most_features, len(patterns) // LANES), np.uint64)
    table_features = np.empty(most_features, np.uint32)
    # For each level of the path: its edge, its bit, and its feature's row in the table.
    edge_at = np.empty(len(edges) + 1, np.uint32)
    bit_at = np.empty(len(edges) + 1, np.uint16)
    table_row_at = np.empty(len(edges) + 1, np.uint16)

    first = 0
    while first < len(edges):
        top = edges[first]
        if top.n_features > most_features:
            first += top.size
            continue
        edge_at[top.level], table_features[top.position] = first, top.feature
        bit_at[top.level] = table_row_at[top.level] = top.position
        n_bits = top.n_features + top.size // 2
        if not top.ends_at_leaf and n_bits > most_shared_bits:
            first += 1
            continue

        n_patterns = 1 << n_bits
        _find_patterns(edges, edge_at, top.level, n_bits, sets, background, words, patterns)
        for pattern in range(n_patterns):
            counts[pattern] = 0.0
        for row in range(n_background):
            counts[patterns[row]] += 1.0

        for table_row in range(n_bits):
            for pattern in range(n_patterns):
                table[table_row, pattern] = 0.0
        n_table_rows: Integer = np.int64(top.n_features)
        n_bits_used = n_table_rows
        for index in range(first, first + top.size):
            edge = edges[index]
            edge_at[edge.level] = index
            if index > first and not edge.is_right:  # a new split, whose right edge will find these at its level
                table_row = 0
                while table_row < n_table_rows and table_features[table_row] != edge.feature:
                    table_row += 1
                table_features[table_row] = edge.feature
                n_table_rows = max(n_table_rows, table_row + 1)
                bit_at[edge.level], table_row_at[edge.level] = n_bits_used, table_row
                n_bits_used += 1
            if edge.ends_at_leaf:
                on_path = _find_failures(edges, edge_at, bit_at, table_row_at, top, edge, n_patterns, failures)
                _add_leaf(edge.value, on_path, n_table_rows, n_patterns, failures, counts, shapley_weights, work, table)

        _find_patterns(edges, edge_at, top.level, n_bits, sets, rows, words, patterns)
        for table_row in range(n_table_rows):
            feature = table_features[table_row]
            for row in range(n_rows):
                credit[feature, row] += table[table_row, patterns[row]]
        first += top.size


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
    n_runs = columns.shape[1] // LANES
    for bit in range(n_bits):
        for run in range(n_runs):
            words[bit, run] = 0
    for level in range(1, top_level + 1):
        edge = edges[edge_at[level]]
        _mark_rows_turning_off(edge, sets, columns, words, np.int64(edge.position))
    first = edge_at[top_level]
    split_bit: Integer = np.int64(edges[first].n_features)
    for index in range(first + 1, first + edges[first].size):
        if not edges[index].is_right:
            _mark_rows_turning_off(edges[index], sets, columns, words, split_bit)
            split_bit += 1

    for row in range(n_runs * LANES):
        patterns[row] = 0
    for bit in range(n_bits):
        for run in range(n_runs):
            add_where_set(patterns, run, run, words[bit, run], 1 << bit)


@helper
def _mark_rows_turning_off(edge: Any, sets: np.ndarray, columns: np.ndarray, words: np.ndarray, bit: Integer) -> None:
    n_runs = columns.shape[1] // LANES
    start = np.int64(column_of(edge)) * n_runs
    for run in range(n_runs):
        words[np.uint64(bit), run] |= ~rows_taking(edge, columns, start + run, sets)


@helper
def _find_failures(
    edges: np.ndarray,
    edge_at: np.ndarray,
    bit_at: np.ndarray,
    table_row_at: np.ndarray,
    top: Any,
    leaf: Any,
    n_patterns: Integer,
    failures: np.ndarray,
) -> Any:
    """The features of one leaf that each pattern fails, a bit per table row. Returns the bits of all its features."""
    on_path = (1 << top.n_features) - 1
    for pattern in range(n_patterns):
        failures[pattern] = pattern & on_path
    for level in range(top.level + 1, leaf.level + 1):
        turn_bit, feature_bit = 1 << bit_at[level], 1 << table_row_at[level]
        needed_turn = turn_bit if edges[edge_at[level]].is_right else 0
        on_path |= feature_bit
        for pattern in range(n_patterns):
            failures[pattern] |= feature_bit if pattern & turn_bit != needed_turn else 0
    return on_path


@helper
def _add_leaf(
    value: float,
    on_path: Integer,
    n_table_rows: Integer,
    n_patterns: Integer,
    failures: np.ndarray,
    counts: np.ndarray,
    shapley_weights: np.ndarray,
    work: np.ndarray,
    table: np.ndarray,
) -> None:
    """Adds one leaf's Shapley values to the table.

    A row loses on each feature that it fails, and gains on each that the background row fails. Its gain on one
    feature is its gain from all background rows, less that from those which pass the feature. The latter are the
    background rows that go with a row which fails this feature too.
    """
    leaf_counts, losses, gains, gains_with_one_less = work[0], work[1], work[2], work[3]
    for failed in range(on_path + 1):
        leaf_counts[failed] = 0.0
    for pattern in range(n_patterns):
        leaf_counts[failures[pattern]] += counts[pattern]

    for failed in range(on_path + 1):
        if failed & ~on_path:
            continue
        n_failed, passed = count_bits(failed), on_path & ~failed
        loss = leaf_counts[0] * shapley_weights[n_failed, 0]
        gain = gain_with_one_less = 0.0
        other = passed
        while other:  # each set of failures that a background row can have beside this one
            n_other, count = np.uint64(count_bits(other)), leaf_counts[np.uint64(other)]
            loss += count * shapley_weights[np.uint64(n_failed), n_other]
            gain += count * shapley_weights[n_other, np.uint64(n_failed)]
            gain_with_one_less += count * shapley_weights[n_other, np.uint64(max(n_failed - 1, 0))]
            other = (other - 1) & passed
        losses[failed], gains[failed], gains_with_one_less[failed] = loss, gain, gain_with_one_less

    for table_row in range(n_table_rows):
        bit = np.uint16(1 << table_row)
        if not on_path & bit:
            continue
        for pattern in range(n_patterns):
            own = failures[pattern]
            earned = -losses[own] if own & bit else gains[own] - gains_with_one_less[own | bit]
            table[table_row, pattern] += value * earned
