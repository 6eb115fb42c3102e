"""Leaves out the branches that nothing can reach.

CatBoost makes one split across a whole level, even where an earlier split has already decided it.
"""

from dataclasses import replace

import numpy as np

from treeviz._models.splits.bins import bin_ranges
from treeviz._models.splits.conditions import Relation, merged_conditions
from treeviz.compute._tree.nodes import Nodes, Regions
from treeviz.compute._tree.shape import Shape
from treeviz.results.derived_names import BinName


def prune(nodes: Nodes) -> tuple[Nodes, np.ndarray]:
    """The nodes that can be reached, and their former positions. A split with one such side gives way to that side."""
    shape = nodes.shape
    is_unused = (nodes.weight == 0) & ~(nodes.n_rows > 0)  # by the training rows, and by those of X
    if not is_unused.any():
        return nodes, np.arange(len(shape))

    kept, left = [], []
    waiting: list[tuple[int, Regions]] = [(0, {})]
    for node, regions in waiting:  # breadth first; the list grows as it is read
        children = _reachable_children(nodes, node, regions, is_unused)
        while len(children) == 1:
            node, regions = children[0]
            children = _reachable_children(nodes, node, regions, is_unused)
        kept.append(node)
        left.append(len(waiting) if children else -1)
        waiting += children

    arrays = ("column_of", "entry_of", "n_rows", "weight", "impurity", "meets_missing")
    taken = {name: getattr(nodes, name)[kept] for name in arrays}
    return replace(nodes, shape=Shape.from_children(shape.ids[kept], np.array(left)), **taken), np.array(kept)


def _reachable_children(nodes: Nodes, node: int, regions: Regions, is_unused: np.ndarray) -> list[tuple[int, Regions]]:
    first = int(nodes.shape.left[node])
    if first < 0:
        return []
    children = [(child, nodes.regions_of(child, regions)) for child in (first, first + 1)]
    feature = nodes.feature(node)
    return [(child, own) for child, own in children if not is_unused[child] or _has_values(own, feature)]


def _has_values(regions: Regions, feature: object) -> bool:
    """Whether any known value of the feature meets all the conditions on it."""
    if isinstance(feature, BinName):
        source = feature.source
        bins = {name: each for name, each in regions.items() if isinstance(name, BinName) and name.source == source}
        conditions = bin_ranges(bins)
    else:
        conditions = merged_conditions(regions[feature])
    return all(condition.relation is not Relation.IS_OTHER for condition in conditions)
