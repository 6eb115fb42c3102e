"""Random trees made by hand, and their predictions by brute force."""

import numpy as np

from treeviz._kernels.ensemble import Tree, pack

N_COLUMNS = 4
ODD_VALUES = [0, 1, 2, 3, 31, 32, 63, 64, -1, 0.5, 1e300, np.inf, -np.inf, np.nan]


def random_tree(rng, n_splits, width=1):
    """Column 0 is split by sets of categories, the others by thresholds."""
    n_nodes = 2 * n_splits + 1
    left, open_leaves = np.full(n_nodes, -1), [0]
    for child in range(1, n_nodes, 2):
        left[open_leaves.pop(rng.integers(len(open_leaves)))] = child
        open_leaves += [child, child + 1]
    feature = rng.integers(N_COLUMNS, size=n_nodes)
    return Tree(
        left,
        np.where(left < 0, -1, left + 1),
        feature,
        rng.choice([0, 0.5, 1, 2, 40, np.inf], n_nodes),
        rng.random(n_nodes) < 0.5,
        rng.integers(0, 4, n_nodes).astype(float),
        rng.normal(size=(n_nodes, width)),
        set_index=np.where(feature == 0, rng.integers(3, size=n_nodes), -1),
        sets=rng.integers(2**32, size=(3, rng.integers(3)), dtype=np.uint32),
    )


def leaf_of(tree, row):
    node = 0
    while tree.left[node] >= 0:
        value = row[tree.feature[node]]
        if np.isnan(value):
            goes_left = tree.missing_left[node]
        elif tree.set_index[node] >= 0:
            words = tree.sets[tree.set_index[node]]
            goes_left = 0 <= value < 32 * len(words) and int(words[int(value) // 32]) >> int(value) % 32 & 1
        else:
            goes_left = value <= tree.threshold[node]
        node = tree.left[node] if goes_left else tree.right[node]
    return node


def brute(trees, rows):
    return np.array([sum(tree.value[leaf_of(tree, row)] for tree in trees) for row in rows])


def packed(trees, width=1, **options):
    return pack(trees, N_COLUMNS, np.zeros(width), np.ones(width), **options)
