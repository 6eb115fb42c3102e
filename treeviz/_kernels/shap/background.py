"""Exact interventional SHAP against background rows: shares the leaves out between the two kernels."""

import functools
import math

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.layouts import Columns
from treeviz._kernels.shap.background_walk import add_from_walk
from treeviz._kernels.shap.edges import edge_batches
from treeviz._kernels.shap.pattern_tables import MAX_FEATURES, MAX_SHARED_BITS, add_from_tables
from treeviz._kernels.shap.quadrature import rules_for
from treeviz._kernels.simd import LANES, STRIP_WIDTH, scratch

_NO_WEIGHTS = np.empty((0, 0))
_ROWS_PER_PATTERN = 16  # with fewer, a shared table costs more to fill than it saves
_SURVIVAL = 0.6  # roughly the share of pairs that stay alive for each feature of a path
_STEPS_PER_LIVING_PAIR = 12


def background_shap(
    ensemble: Ensemble,
    rows: Columns,
    background: Columns,
    features: np.ndarray,
    n_features: int,
    pair_weights: np.ndarray | None = None,
) -> np.ndarray:
    """(rows, features): Shapley values summed over the background rows, for an ensemble with one output.

    `features` gives each column's feature. `pair_weights` (rows, background rows) multiplies each pair's values.
    """
    ensemble.require(rows.values.T)
    ensemble.require(background.values.T)
    if pair_weights is None:
        most_in_table = most_features_in_table(rows.n_rows, background.n_rows)
    elif pair_weights.shape == (rows.n_rows, background.n_rows):
        most_in_table = 0  # a table serves many pairs at once, so it cannot weigh them
    else:
        raise ValueError(f"the weights have shape {pair_weights.shape}, not {(rows.n_rows, background.n_rows)}")
    affordable_bits = int(math.log2((rows.n_rows + background.n_rows) / _ROWS_PER_PATTERN))
    most_shared_bits = min(most_in_table, MAX_SHARED_BITS, affordable_bits)

    both = (rows.values, rows.n_rows, background.values, background.n_rows)
    credit = np.zeros((n_features, rows.values.shape[1]))
    for edges in edge_batches(ensemble, features, n_features):
        longest = int(edges["most_features"].max())
        shapley_weights = _shapley_weights(longest)
        if most_in_table:
            add_from_tables(
                edges, ensemble.sets, *both, most_in_table, most_shared_bits, shapley_weights, rules_for(0), credit
            )
        if longest > most_in_table:
            add_from_walk(
                edges,
                ensemble.sets,
                ensemble.depth,
                *both,
                most_in_table + 1,
                shapley_weights,
                _NO_WEIGHTS if pair_weights is None else pair_weights,
                scratch(math.ceil(longest / STRIP_WIDTH) * STRIP_WIDTH).reshape(LANES, -1),
                credit,
            )
    return credit[:, : rows.n_rows].T


def most_features_in_table(n_rows: int, n_background: int) -> int:
    """The most features that a leaf's path can have for a table to be faster than the walk."""
    sizes = np.arange(1, MAX_FEATURES + 1)
    is_faster = _table_steps(sizes, n_rows, n_background) < _walk_steps(sizes, n_rows, n_background)
    return int(sizes[is_faster].max(initial=0))


def path_sizes(ensemble: Ensemble, features: np.ndarray, n_features: int) -> np.ndarray:
    """The number of features on each leaf's path, in the largest tree of an ensemble with one output."""
    largest = ensemble.with_trees(np.argsort(ensemble.sizes)[-1:])
    for edges in edge_batches(largest, features, n_features):
        return np.asarray(edges["n_features"][edges["ends_at_leaf"]], np.int64)
    return np.empty(0, np.int64)


def steps_per_tree(sizes: np.ndarray, n_rows: int, n_background: int, *, is_weighted: bool) -> float:
    """Roughly the work for a tree whose leaves have these numbers of features on their paths."""
    steps = _walk_steps(sizes, n_rows, n_background)
    if not is_weighted:
        in_table = sizes <= most_features_in_table(n_rows, n_background)
        steps[in_table] = _table_steps(sizes[in_table], n_rows, n_background)
    return float(steps.sum())


def _table_steps(sizes: np.ndarray, n_rows: int, n_background: int) -> np.ndarray:
    return np.asarray(2 * 3.0**sizes + n_rows * sizes + 2 * n_background)


def _walk_steps(sizes: np.ndarray, n_rows: int, n_background: int) -> np.ndarray:
    n_blocks = math.ceil(n_rows / LANES) * math.ceil(n_background / LANES)
    living_pairs = n_rows * n_background * _SURVIVAL**sizes
    return np.asarray(2 * LANES * n_blocks + _STEPS_PER_LIVING_PAIR * living_pairs)


@functools.cache
def _shapley_weights(most_features: int) -> np.ndarray:
    """Entry [a, b] is (a − 1)! b! / (a + b)!, or 0 if a is 0.

    In a game that is won when a given players are all in and b others are all out, each of the a gets this much.
    """
    weights = np.zeros((most_features + 1, most_features + 1))
    for n_in in range(1, most_features + 1):
        for n_out in range(most_features + 1):
            weights[n_in, n_out] = 1 / (n_in * math.comb(n_in + n_out, n_in))
    return weights
