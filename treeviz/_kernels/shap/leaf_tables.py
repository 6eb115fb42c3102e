"""One leaf's Shapley values for every set of features that a row can fail. See `pattern_tables`.

The features are those of the leaf's path, by their position on it, and a set of them is a number with a bit for each.
Both functions write `shares[position, failed]`: that feature's Shapley value, if the leaf's own value were 1.
"""

import numpy as np

from treeviz._kernels.jit import Integer, helper
from treeviz._kernels.simd import count_bits

N_SCRATCH_ROWS = 3


@helper
def fill_against_background(
    n_features: Integer, counts: np.ndarray, shapley_weights: np.ndarray, scratch: np.ndarray, shares: np.ndarray
) -> None:
    """Summed over the background, of whose rows `counts` says how many fail each set.

    A hybrid of a row and a background row reaches the leaf only if it takes from each the features that the other
    fails. So they must fail none in common; the row then loses on each feature that it fails, and gains on each
    that the other fails. Its gain on one feature is its gain from all background rows, less that from those which
    pass the feature. The latter are the ones that go with a row which fails this feature too.
    """
    losses, gains, gains_with_one_less = scratch[0], scratch[1], scratch[2]
    n_sets = 1 << n_features
    for failed in range(n_sets):
        n_failed, passed = np.uint64(count_bits(failed)), n_sets - 1 - failed
        one_less = np.uint64(max(count_bits(failed) - 1, 0))
        loss = counts[0] * shapley_weights[n_failed, 0]
        gain = gain_with_one_less = 0.0
        other = passed
        while other:  # steps through the subsets of `passed`
            n_other, count = np.uint64(count_bits(other)), counts[np.uint64(other)]
            loss += count * shapley_weights[n_failed, n_other]
            gain += count * shapley_weights[n_other, n_failed]
            gain_with_one_less += count * shapley_weights[n_other, one_less]
            other = (other - 1) & passed
        losses[failed], gains[failed], gains_with_one_less[failed] = loss, gain, gain_with_one_less

    for position in range(n_features):
        bit = 1 << position
        for failed in range(n_sets):
            gain = gains[failed] - gains_with_one_less[np.uint64(failed | bit)]
            shares[position, failed] = -losses[failed] if failed & bit else gain


@helper
def fill_path_dependent(
    n_features: Integer, covers: np.ndarray, rules: np.ndarray, scratch: np.ndarray, shares: np.ndarray
) -> None:
    """By the integral in `quadrature`, where `covers` holds each feature's z.

    Let Z be the product of the failed features' z, and L(failed) the integral of (1 − t) ** (their number − 1) × the
    passed features' factors. A failed feature gets −Z L(failed), and a passed one (1 − z) Z L(failed and itself).
    """
    failed_covers, integrals, products = scratch[0], scratch[1], scratch[2]
    n_sets, n_points = 1 << n_features, (n_features + 1) // 2
    failed_covers[0] = 1.0
    for position in range(n_features):
        _add_feature(failed_covers, position, 1.0, covers[position])

    for failed in range(n_sets):
        integrals[failed] = 0.0
    for point in range(n_points):
        t, weight = rules[n_points, point].t, rules[n_points, point].weight
        products[0] = weight / (1 - t)
        for position in range(n_features):
            _add_feature(products, position, covers[position] * (1 - t) + t, 1 - t)
        for failed in range(n_sets):
            integrals[failed] += products[failed]

    for position in range(n_features):
        bit, gain = 1 << position, 1 - covers[position]
        for failed in range(n_sets):
            amount = failed_covers[failed] * integrals[np.uint64(failed | bit)]
            shares[position, failed] = -amount if failed & bit else gain * amount


@helper
def _add_feature(products: np.ndarray, position: Integer, if_passed: float, if_failed: float) -> None:
    """Extend products for the sets of the earlier features to twice as many sets, with and without this one."""
    n_sets = 1 << position
    for failed in range(n_sets):
        products[np.uint64(n_sets + failed)] = products[failed] * if_failed
        products[failed] *= if_passed
