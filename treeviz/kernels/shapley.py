"""Exact path-dependent TreeSHAP.

Along a path, each player has a factor z(1 − t) + o·t: z is the product of the cover shares at its
splits, and o is 1 if the row follows all of them. A Shapley value is an integral over t in [0, 1]
of the product of the other players' factors. That is a polynomial, so Gauss–Legendre quadrature
with half as many points as there are players on a path is exact, and it stays stable on deep
trees. One depth-first pass carries the product down and the leaves' sums up.
"""

import functools

import numpy as np

from treeviz.kernels.ensemble import Ensemble
from treeviz.kernels.jit import Floats, Indices, Int, Ints, Matrix, OutMatrix, kernel
from treeviz.kernels.nodes import Nodes, column_of, goes_right, is_leaf

LANES = 64  # rows that go through a tree together; a constant, so that the inner loops become vector code
_NODES_PER_CALL = 1_000_000  # Python hears Ctrl-C only between calls


def shap_values(ensemble: Ensemble, matrix: np.ndarray, players: np.ndarray, n_players: int) -> np.ndarray:
    """(rows, players, outputs), where `players` says who is credited for each matrix column."""
    ensemble.require(matrix)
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
    sums: OutMatrix,
) -> None:
    n_rows, n_columns = matrix.shape
    n_players, most_points = sums.shape[1], points.shape[1]
    lanes = np.zeros((n_columns, LANES))
    credit = np.zeros((n_players, LANES))
    follows = np.ones((n_players, LANES))  # o
    cover = np.ones(n_players)  # z
    product = np.ones(((depth + 1) * most_points, LANES))
    below = np.zeros(((depth + 1) * most_points, LANES))  # the sum of value × product over the leaves seen so far
    # Per level: the rows that still followed the node's player, split by the way that they turn.
    turning = np.zeros((2 * (depth + 1), LANES))
    cover_before = np.ones(depth + 1)
    path, entered = np.empty(depth + 1, np.int64), np.empty(depth + 1, np.int64)
    credit_kept, credit_lost = np.empty((depth + 1, most_points)), np.empty((depth + 1, most_points))
    times_kept, times_lost = np.empty(most_points), np.empty(most_points)

    for first in range(0, n_rows, LANES):
        n_lanes = min(LANES, n_rows - first)
        for lane in range(n_lanes):
            for column in range(n_columns):
                lanes[column, lane] = matrix[first + lane, column]
        for tree in range(len(roots)):
            n_points = (most_players[tree] + 1) // 2
            level = 0 if n_points else -1
            path[0], entered[0] = roots[tree], 0
            while level >= 0:
                node = nodes[path[level]]
                split_column = column_of(node)
                player, side = players[split_column], entered[level]
                left, right = np.uint64(2 * level), np.uint64(2 * level + 1)
                if side == 0:
                    cover_before[level] = cover[player]
                    for lane in range(LANES):
                        following = follows[player, lane]
                        turns_right = following if goes_right(node, lanes[split_column, lane], sets) else 0.0
                        turning[left, lane], turning[right, lane] = following - turns_right, turns_right
                    for point in range(n_points):
                        here = np.uint64(level * most_points + point)
                        for lane in range(LANES):
                            below[here, lane] = 0.0
                elif side == 2:
                    cover[player] = cover_before[level]
                    for lane in range(LANES):
                        follows[player, lane] = turning[left, lane] + turning[right, lane]
                    level -= 1
                    if level >= 0:
                        player = players[column_of(nodes[path[level]])]
                        kept = np.uint64(2 * level + entered[level] - 1)
                        lost = kept ^ np.uint64(1)
                        for point in range(n_points):
                            here = np.uint64(level * most_points + point)
                            deeper = here + np.uint64(most_points)
                            if_kept, if_lost = credit_kept[level, point], credit_lost[level, point]
                            for lane in range(LANES):
                                amount = below[deeper, lane]
                                below[here, lane] += amount
                                rate = turning[kept, lane] * if_kept + turning[lost, lane] * if_lost
                                credit[player, lane] += amount * rate
                    continue

                entered[level] += 1
                child = node.left + side
                kept = np.uint64(2 * level + side)
                lost = kept ^ np.uint64(1)
                share, old = shares[child], cover_before[level]
                new = old * share
                # The player's factor, and its credit (o − z) / factor, replace those from its earlier splits.
                for point in range(n_points):
                    t, weight = points[n_points, point], weights[n_points, point]
                    over_old, new_factor = 1 / (old * (1 - t) + t), new * (1 - t) + t
                    times_kept[point] = new_factor * over_old - share
                    times_lost[point] = new * (1 - t) * over_old - share
                    credit_kept[level, point] = weight * ((1 - new) / new_factor - (1 - old) * over_old)
                    credit_lost[level, point] = weight * (-1 / (1 - t) - (1 - old) * over_old)
                if is_leaf(nodes[child]):
                    value = values[child]
                    for point in range(n_points):
                        here = np.uint64(level * most_points + point)
                        grow, shrink = times_kept[point], times_lost[point]
                        if_kept, if_lost = credit_kept[level, point], credit_lost[level, point]
                        for lane in range(LANES):
                            keeps, loses = turning[kept, lane], turning[lost, lane]
                            amount = value * product[here, lane] * (share + keeps * grow + loses * shrink)
                            below[here, lane] += amount
                            credit[player, lane] += amount * (keeps * if_kept + loses * if_lost)
                    continue
                for point in range(n_points):
                    here = np.uint64(level * most_points + point)
                    deeper = here + np.uint64(most_points)
                    grow, shrink = times_kept[point], times_lost[point]
                    for lane in range(LANES):
                        factor = share + turning[kept, lane] * grow + turning[lost, lane] * shrink
                        product[deeper, lane] = product[here, lane] * factor
                cover[player] = new
                for lane in range(LANES):
                    follows[player, lane] = turning[kept, lane]
                level += 1
                path[level], entered[level] = child, 0

        for player_index in range(n_players):
            for lane in range(n_lanes):
                sums[first + lane, player_index] += credit[player_index, lane]
            for lane in range(LANES):
                credit[player_index, lane] = 0.0
