"""What the path-dependent SHAP kernels share: a product of factors, carried down a path for 64 rows.

On a path, each feature has a factor z(1 − t) + o·t. z is the product of the cover shares at the feature's
splits, and o is 1 if the row follows all of them. A leaf's Shapley value for a feature is the integral, over
t in [0, 1], of the leaf's value × the product of all factors × that feature's ratio (o − z) / factor.
That is a polynomial, so Gauss–Legendre quadrature with half as many points as the path has features is exact,
and it stays stable on deep trees.

The kernels keep scratch for each level of the path, about the feature of that level's edge. Level 0 is the
state of a feature that has not been split: every row follows it, and its factor is 1.
"""

import functools
from typing import Annotated, Any

import numpy as np

from treeviz._kernels.jit import Integer, array, helper
from treeviz._kernels.simd import ALL_LANES, STRIPS, load, scratch, store, where_set

POINT = np.dtype([("t", np.float64), ("weight", np.float64), ("lost_ratio", np.float64)])  # the ratio where o is 0
# A row that has followed the edge's feature so far is either kept at the edge, or lost.
LEVEL = np.dtype(
    [
        ("edge", np.uint64),  # its index
        ("kept", np.uint64),  # o, a bit per row
        ("lost", np.uint64),
        ("cover", np.float64),  # z
        ("change_if_lost_earlier", np.float64),
    ]
)
# For a level and a point.
FACTOR = np.dtype(
    [
        ("inverse", np.float64),  # 1 / factor, where o is 1
        ("ratio", np.float64),  # where o is 1
        ("kept_change", np.float64),  # see `change_of`
        ("lost_change", np.float64),
        ("kept_credit", np.float64),  # see `credit_of`
        ("lost_credit", np.float64),
    ]
)

Rules = Annotated[np.ndarray, array(POINT, 2)]
Levels = Annotated[np.ndarray, array(LEVEL, written=True)]
Factors = Annotated[np.ndarray, array(FACTOR, 2, written=True)]


@functools.cache
def rules_for(most_features: int) -> np.ndarray:
    """Row k holds the k-point rule on [0, 1], up to the rule that a path with that many features needs."""
    most_points = (most_features + 1) // 2
    rules = np.zeros((most_points + 1, max(most_points, 1)), POINT)
    for size in range(1, most_points + 1):
        points, weights = np.polynomial.legendre.leggauss(size)
        rules["t"][size, :size] = (points + 1) / 2
        rules["weight"][size, :size] = weights / 2
    rules["lost_ratio"] = -1 / (1 - rules["t"])
    return rules


def path_scratch(depth: int, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The levels, the factors, and two arrays with 64 rows' numbers for each level and point.

    The first is the product of the factors down to there. The second is value × product, summed over the leaves below.
    """
    n_points = rules.shape[1]
    levels = np.zeros(depth + 1, LEVEL)
    levels["kept"], levels["cover"] = ALL_LANES, 1.0
    factors = np.zeros((depth + 1, n_points), FACTOR)
    factors["inverse"] = 1.0
    products = scratch((depth + 1) * n_points)
    products[:n_points] = 1.0
    return levels, factors, products, scratch((depth + 1) * n_points)


@helper
def points_needed(edge: Any) -> Any:
    """For all the paths through an edge."""
    return np.uint32((edge.most_features + 1) // 2)


@helper
def first_strip(factors: np.ndarray, level: Any) -> Any:
    """Where a level starts in an array with 64 numbers for each level and point. A point takes STRIPS strips."""
    return np.int64(level) * factors.shape[1] * STRIPS


@helper
def extend_path(
    edge: Any, taking: Any, rules: np.ndarray, n_points: Any, levels: np.ndarray, factors: np.ndarray
) -> None:
    """Fill in the level of an edge, which the rows in `taking` would take."""
    level, earlier_level = edge.level, edge.earlier_level
    here, earlier = levels[level], levels[earlier_level]
    cover = earlier.cover * edge.share
    here.cover = cover
    here.kept, here.lost = earlier.kept & taking, earlier.kept & ~taking
    value = edge.value if edge.ends_at_leaf else 1.0
    here.change_if_lost_earlier = value * edge.share

    # The feature's factor and ratio take the place of those from its earlier splits.
    for point in range(n_points):
        rule, factor, old = rules[n_points, point], factors[level, point], factors[earlier_level, point]
        t, weight, lost_ratio, old_inverse, old_ratio = rule.t, rule.weight, rule.lost_ratio, old.inverse, old.ratio
        if_lost = cover * (1 - t)
        inverse = 1 / (if_lost + t)
        ratio = (1 - cover) * inverse
        factor.inverse, factor.ratio = inverse, ratio
        factor.kept_change = value * old_inverse * (if_lost + t)
        factor.lost_change = value * old_inverse * if_lost
        factor.kept_credit = weight * (ratio - old_ratio)
        factor.lost_credit = weight * (lost_ratio - old_ratio)


@helper
def lanes_of(here: Any, strip: Integer) -> Any:
    """For a strip of rows at a level: 1 where kept, 1 where lost, and the product's change for the others."""
    lost_earlier = ~(here.kept | here.lost)
    return (
        where_set(here.kept, strip, 1.0),
        where_set(here.lost, strip, 1.0),
        where_set(lost_earlier, strip, here.change_if_lost_earlier),
    )


@helper
def change_of(lanes: Any, factor: Any) -> Any:
    """What an edge multiplies the product by. At a leaf, that includes its value."""
    is_kept, is_lost, others = lanes
    return others + is_kept * factor.kept_change + is_lost * factor.lost_change


@helper
def credit_of(lanes: Any, factor: Any) -> Any:
    """How much an edge changes its feature's ratio, times the point's weight."""
    is_kept, is_lost, _ = lanes
    return is_kept * factor.kept_credit + is_lost * factor.lost_credit


@helper
def multiply_down(level: Any, n_points: Any, levels: np.ndarray, factors: np.ndarray, products: np.ndarray) -> None:
    """The product at a level, from that of the level above."""
    above, here = first_strip(factors, level - 1), first_strip(factors, level)
    for strip in range(STRIPS):
        lanes = lanes_of(levels[level], strip)
        for point in range(n_points):
            place = np.int64(point) * STRIPS + strip
            store(products, here + place, load(products, above + place) * change_of(lanes, factors[level, point]))


@helper
def hand_up(below: Any, sums: np.ndarray, place: Integer, is_right: bool) -> None:
    """Add a finished edge's sum to that of the edge above, which its left child is the first to write."""
    store(sums, place, below + load(sums, place) if is_right else below)
