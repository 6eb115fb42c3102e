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
from treeviz._kernels.simd import STRIPS, load, scratch, store, where_set

POINT = np.dtype([("t", np.float64), ("weight", np.float64), ("lost_ratio", np.float64)])  # the ratio where o is 0
LEVEL = np.dtype([("edge", np.int64), ("follows", np.uint64), ("cover", np.float64)])  # o, a bit per row, and z
# For a level and a point. A row that followed the feature so far is either kept at this edge or lost.
FACTOR = np.dtype(
    [
        ("inverse", np.float64),  # 1 / factor, where o is 1
        ("ratio", np.float64),  # where o is 1
        ("kept_change", np.float64),  # what the product is multiplied by
        ("lost_change", np.float64),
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
    levels["follows"], levels["cover"] = np.iinfo(np.uint64).max, 1.0
    factors = np.zeros((depth + 1, n_points), FACTOR)
    factors["inverse"] = 1.0
    products = scratch((depth + 1) * n_points)
    products[:n_points] = 1.0
    return levels, factors, products, scratch((depth + 1) * n_points)


@helper
def strip_index(factors: np.ndarray, level: Any, point: Integer, strip: Integer) -> Any:
    """Where a strip lies in an array with 64 numbers for each level and point."""
    return (np.int64(level) * factors.shape[1] + point) * STRIPS + strip


@helper
def go_down(
    edge: Any,
    taking: Any,
    rules: np.ndarray,
    n_points: Integer,
    levels: np.ndarray,
    factors: np.ndarray,
    products: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Extend the path by an edge, which the rows in `taking` would take. At a leaf, the product starts a sum."""
    here, earlier = levels[edge.level], levels[edge.earlier_level]
    kept, lost = earlier.follows & taking, earlier.follows & ~taking
    cover = earlier.cover * edge.share
    here.follows, here.cover = kept, cover
    value = edge.value if edge.ends_at_leaf else 1.0

    # The feature's factor takes the place of the one from its earlier splits.
    for point in range(n_points):
        t = rules[np.uint64(n_points), point].t
        factor, old_inverse = factors[edge.level, point], factors[edge.earlier_level, point].inverse
        if_lost = cover * (1 - t)
        factor.inverse = 1 / (if_lost + t)
        factor.ratio = (1 - cover) * factor.inverse
        factor.kept_change = value * old_inverse * (if_lost + t)
        factor.lost_change = value * old_inverse * if_lost

    target = sums if edge.ends_at_leaf else products
    for strip in range(STRIPS):
        is_kept, is_lost = where_set(kept, strip, 1.0), where_set(lost, strip, 1.0)
        change_if_lost_earlier = where_set(~(kept | lost), strip, value * edge.share)
        for point in range(n_points):
            factor = factors[edge.level, point]
            change = change_if_lost_earlier + is_kept * factor.kept_change + is_lost * factor.lost_change
            above = load(products, strip_index(factors, edge.level - 1, point, strip))
            store(target, strip_index(factors, edge.level, point, strip), above * change)


@helper
def hand_up(edge: Any, factors: np.ndarray, sums: np.ndarray, point: Integer, strip: Integer) -> Any:
    """A finished edge's sum, which is also added to the sum of the edge above. The left edge is the first to add."""
    own = load(sums, strip_index(factors, edge.level, point, strip))
    above = strip_index(factors, edge.level - 1, point, strip)
    store(sums, above, own + load(sums, above) if edge.is_right else own)
    return own
