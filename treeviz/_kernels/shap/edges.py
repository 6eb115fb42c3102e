"""The trees as a list of edges in depth-first order, each with what the SHAP kernels need to know of its path.

An edge leads from a split to one of its children. A path is the edges from the root down to an edge, that one
included. A feature may own several of the matrix's columns, and counts once on a path however often it is split.
"""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np

from treeviz._kernels.ensemble import Ensemble
from treeviz._kernels.jit import Floats, Indices, Integer, OutIndices, Real, array, helper, kernel
from treeviz._kernels.nodes import Nodes, bits_going_right, column_of, is_leaf

EDGE = np.dtype(
    [
        ("threshold", np.float64),  # the split's, as is `key`: an edge routes rows as a node does
        ("value", np.float64),  # what the child adds to the raw output
        ("share", np.float64),  # the child's part of the split's cover
        ("key", np.uint32),
        ("feature", np.uint32),
        ("level", np.uint32),  # 1 below the root; level 0 stands for the empty path
        ("earlier_level", np.uint32),  # of the nearest edge above on the same feature, or 0
        ("position", np.uint32),  # of its feature among the path's features, in order of first use
        ("n_features", np.uint32),  # on its path
        ("most_features", np.uint32),  # on any path through it
        ("size", np.uint32),  # itself and the edges below it, which follow it in the list
        ("is_right", np.bool_),
        ("ends_at_leaf", np.bool_),
    ],
    align=True,
)
_EDGES_PER_BATCH = 8192  # few enough to stay in cache

Edges = Annotated[np.ndarray, array(EDGE)]


def edge_batches(ensemble: Ensemble, features: np.ndarray, n_features: int) -> Iterator[np.ndarray]:
    """The edges of an ensemble with one output, a few trees at a time. `features` gives each column's feature."""
    ensemble.require_owners(features, n_features)
    if ensemble.n_outputs != 1:
        raise ValueError(f"the trees' outputs have shape {ensemble.base.shape}; take one output at a time")
    trees_per_batch = max(1, _EDGES_PER_BATCH // ensemble.sizes.max(initial=1))
    for start in range(0, ensemble.n_trees, trees_per_batch):
        trees = slice(start, start + trees_per_batch)
        edges = np.empty(ensemble.sizes[trees].sum(), EDGE)
        n_edges = _list_edges(
            ensemble.nodes,
            ensemble.roots[trees],
            ensemble.values.ravel(),
            ensemble.scale[0],
            ensemble.shares,
            features,
            np.zeros(n_features, np.uint32),
            np.empty(ensemble.depth + 1, np.uint32),
            np.empty(ensemble.depth + 1, np.uint32),
            edges,
        )
        if n_edges:
            yield edges[:n_edges]


@helper
def rows_taking(edge: Any, values: np.ndarray, block: Integer, sets: np.ndarray) -> Any:
    """A bit for each of the `block`-th 64 values that its split would send along the edge."""
    right = bits_going_right(edge, values, block, sets)
    return right if edge.is_right else ~right


@kernel
def _list_edges(
    nodes: Nodes,
    roots: Indices,
    values: Floats,
    scale: Real,
    shares: Floats,
    features: Indices,
    last_level: OutIndices,
    edge_at: OutIndices,
    split_at: OutIndices,
    edges: Annotated[np.ndarray, array(EDGE, written=True)],
) -> int:
    """Returns how many there are. Three are scratch: each feature's last level, and each level's edge and split."""
    n_edges = 0
    for root in roots:
        if is_leaf(nodes[root]):
            continue
        level, goes_right = 1, False
        split_at[level] = root
        while level > 0:
            split = nodes[split_at[level]]
            child = split.left + np.uint32(goes_right)
            edge = edges[n_edges]
            edge_at[level] = n_edges
            n_edges += 1

            edge.threshold, edge.key = split.threshold, split.key
            edge.value, edge.share = values[child] * scale, shares[child]
            edge.is_right, edge.ends_at_leaf = goes_right, is_leaf(nodes[child])
            edge.feature = features[column_of(split)]
            edge.level, edge.earlier_level = level, last_level[edge.feature]
            last_level[edge.feature] = level
            n_above = edges[edge_at[level - 1]].n_features if level > 1 else np.uint32(0)
            if edge.earlier_level:
                edge.position, edge.n_features = edges[edge_at[edge.earlier_level]].position, n_above
            else:
                edge.position, edge.n_features = n_above, n_above + 1
            edge.most_features = edge.n_features

            if not edge.ends_at_leaf:
                level, goes_right = level + 1, False
                split_at[level] = child
                continue

            # Climb to the nearest split whose right side is still to do.
            goes_right = True
            while level > 0:
                finished = edges[edge_at[level]]
                finished.size = n_edges - edge_at[level]
                last_level[finished.feature] = finished.earlier_level
                if level > 1:
                    above = edges[edge_at[level - 1]]
                    above.most_features = max(above.most_features, finished.most_features)
                if not finished.is_right:
                    break
                level -= 1
    return n_edges
