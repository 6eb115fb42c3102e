"""Exact path-dependent TreeSHAP.

Along a path, each player has a factor z(1 − t) + o·t: z is the product of the cover shares at its
splits, and o is 1 if the row follows all of them. A Shapley value is an integral over t in [0, 1]
of the product of the other players' factors. That is a polynomial, so Gauss–Legendre quadrature
with half as many points as there are players on a path is exact, and it stays stable on deep
trees. One depth-first pass carries the product down and the leaves' sums up.
"""

import functools

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Floats, Indices, Int, Ints, Matrix, OutMatrix, kernel
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf
from treeviz._kernels.simd import LANES, STRIPS, filled, load, scratch, store, where_set

_NODES_PER_CALL = 1_000_000  # Python hears Ctrl-C only between calls


def shap_values(ensemble: Ensemble, matrix: np.ndarray, players: np.ndarray, n_players: int) -> np.ndarray:
    """(rows, players, outputs), where `players` says who is credited for each matrix column."""
    ensemble.require(matrix)
    ensemble.require_owners(players, n_players)
    points, weights = _quadratures((min(ensemble.depth, n_players) + 1) // 2)
    credit = np.zeros((len(matrix), n_players, ensemble.n_outputs))
    trees_per_call = max(1, _NODES_PER_CALL * ensemble.n_trees // max(len(ensemble.nodes), 1))
    for output in range(ensemble.n_outputs):
        single = ensemble.with_outputs([output])
        sums = np.zeros((len(matrix), n_players))
        for start in range(0, single.n_trees, trees_per_call):
            roots = single.roots[start : start + trees_per_call]
            _add_shap(
                single.nodes,
                single.sets,
                roots,
                _most_players(single.nodes, roots, single.depth, players, n_players),
                single.values.ravel(),
                single.shares,
                single.depth,
                matrix,
                players,
                points,
                weights,
                scratch(matrix.shape[1]),
                scratch(n_players),
                scratch((single.depth + 1) * points.shape[1]),
                scratch((single.depth + 1) * points.shape[1]),
                sums,
            )
        credit[:, :, output] = sums * single.scale
    return credit


@functools.cache
def _quadratures(most: int) -> tuple[np.ndarray, np.ndarray]:
    """Row k holds the k-point rule on [0, 1]."""
    from scipy.special import roots_sh_legendre

    points, weights = np.zeros((2, most + 1, max(most, 1)))
    for size in range(1, most + 1):
        points[size, :size], weights[size, :size] = roots_sh_legendre(size)
    return points, weights


@kernel
def _most_players(nodes: Nodes, roots: Indices, depth: Int, players: Indices, n_players: Int) -> np.ndarray:
    """For each tree, the most distinct players on one path."""
    most = np.zeros(len(roots), np.int64)
    splits_of = np.zeros(n_players, np.int64)
    path, entered = np.empty(depth + 2, np.int64), np.empty(depth + 2, np.int64)
    for tree in range(len(roots)):
        level, distinct = 0, 0
        path[0], entered[0] = roots[tree], 0
        while level >= 0:
            node = nodes[path[level]]
            if is_leaf(node):
                most[tree] = max(most[tree], distinct)
                level -= 1
                continue
            player = players[column_of(node)]
            if entered[level] == 2:
                splits_of[player] -= 1
                distinct -= splits_of[player] == 0
                level -= 1
                continue
            if entered[level] == 0:
                distinct += splits_of[player] == 0
                splits_of[player] += 1
            path[level + 1], entered[level + 1] = node.left + entered[level], 0
            entered[level] += 1
            level += 1
    return most


@kernel
def _add_shap(
    nodes: Nodes,
    sets: Indices,
    roots: Indices,
    most_players: Ints,
    values: Floats,
    shares: Floats,
    depth: Int,
    matrix: Matrix,
    players: Indices,
    points: Matrix,
    weights: Matrix,
    block: OutMatrix,
    credit: OutMatrix,
    product: OutMatrix,
    below: OutMatrix,
    sums: OutMatrix,
) -> None:
    """`product` and `below` (value × product, summed over the leaves seen so far) have a row per level and point."""
    n_rows, n_columns = matrix.shape
    n_players, most_points = sums.shape[1], points.shape[1]
    strips_per_level = most_points * STRIPS
    follows = np.empty(n_players, np.uint64)  # o, one bit per row
    cover = np.empty(n_players)  # z
    for each in range(n_players):
        follows[each], cover[each] = ~np.uint64(0), 1.0
    for strip in range(strips_per_level):
        store(product, strip, filled(1.0))
    turning = np.empty((depth + 1, 2), np.uint64)  # the rows that still followed the node's player, by their turn
    cover_before = np.empty(depth + 1)
    path, entered = np.empty(depth + 1, np.int64), np.empty(depth + 1, np.int64)
    # At an edge, a row that had followed the player is either kept or lost. These are per level and point.
    credit_kept, credit_lost = np.empty(len(product)), np.empty(len(product))
    change_kept, change_lost = np.empty(len(product)), np.empty(len(product))

    for first in range(0, n_rows, LANES):
        n_lanes = min(LANES, n_rows - first)
        for lane in range(n_lanes):
            for column in range(n_columns):
                block[column, lane] = matrix[first + lane, column]
        for tree in range(len(roots)):
            n_points = (most_players[tree] + 1) // 2
            level = 0 if n_points else -1
            path[0], entered[0] = roots[tree], 0
            while level >= 0:
                node = nodes[path[level]]
                player, side = players[column_of(node)], entered[level]
                if side == 0:
                    right = bits_going_right(node, block, np.int64(column_of(node)), sets)
                    turning[level, 0], turning[level, 1] = follows[player] & ~right, follows[player] & right
                    cover_before[level] = cover[player]

                if side == 2:  # both children are done: hand their sum to the edge above
                    cover[player], follows[player] = cover_before[level], turning[level, 0] | turning[level, 1]
                    level -= 1
                    if level < 0:
                        break
                    player, side = players[column_of(nodes[path[level]])], entered[level] - 1
                    kept, lost, start = turning[level, side], turning[level, 1 - side], level * most_points
                    for strip in range(STRIPS):
                        if_kept = if_lost = filled(0.0)
                        for step in range(start, start + n_points):
                            here, place = np.uint64(step), step * STRIPS + strip
                            amount = load(below, place + strips_per_level)
                            store(below, place, amount + load(below, place) if side else amount)
                            if_kept = if_kept + amount * credit_kept[here]
                            if_lost = if_lost + amount * credit_lost[here]
                        earned = if_kept * where_set(kept, strip, 1.0) + if_lost * where_set(lost, strip, 1.0)
                        store(credit, player * STRIPS + strip, load(credit, player * STRIPS + strip) + earned)
                    continue

                entered[level] += 1
                kept, lost, start = turning[level, side], turning[level, 1 - side], level * most_points
                child = node.left + side
                share, old, ends = shares[child], cover_before[level], is_leaf(nodes[child])
                new, value = old * share, values[child] if ends else 1.0
                # The player's factor, and its credit (o − z) / factor, replace those from its earlier splits.
                for point in range(n_points):
                    here = np.uint64(start + point)
                    t, weight = points[n_points, point], weights[n_points, point]
                    over_old, new_factor = 1 / (old * (1 - t) + t), new * (1 - t) + t
                    credit_kept[here] = weight * ((1 - new) / new_factor - (1 - old) * over_old)
                    credit_lost[here] = -weight * over_old / (1 - t)
                    change_kept[here] = value * new_factor * over_old
                    change_lost[here] = value * new * (1 - t) * over_old

                for strip in range(STRIPS):
                    is_kept, is_lost = where_set(kept, strip, 1.0), where_set(lost, strip, 1.0)
                    others = where_set(~(kept | lost), strip, value * share)
                    if ends:  # two loops are faster than one with this test inside
                        earned = load(credit, player * STRIPS + strip)
                        for step in range(start, start + n_points):
                            here, place = np.uint64(step), step * STRIPS + strip
                            change = others + is_kept * change_kept[here] + is_lost * change_lost[here]
                            amount = load(product, place) * change
                            store(below, place, amount + load(below, place) if side else amount)
                            earned = earned + amount * (is_kept * credit_kept[here] + is_lost * credit_lost[here])
                        store(credit, player * STRIPS + strip, earned)
                    else:
                        for step in range(start, start + n_points):
                            here, place = np.uint64(step), step * STRIPS + strip
                            change = others + is_kept * change_kept[here] + is_lost * change_lost[here]
                            store(product, place + strips_per_level, load(product, place) * change)
                if not ends:
                    cover[player], follows[player] = new, kept
                    level += 1
                    path[level], entered[level] = child, 0

        for each in range(n_players):
            for lane in range(n_lanes):
                sums[first + lane, each] += credit[each, lane]
        for strip in range(n_players * STRIPS):
            store(credit, strip, filled(0.0))
