"""The flat ensemble, and the packer that builds it from a library's trees.

The packer checks every index, so the other kernels can trust what it returns.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treeviz._kernels.ahead import compile_ahead
from treeviz._kernels.nodes import FLAG_BITS, NODE
from treeviz._kernels.packing import NOT_A_TREE, PENDING, pack_tree

_NODES_PER_THREAD = 100_000
_NO_INTS = np.empty(0, np.int64)
_NO_INDICES = np.empty(0, np.uint32)


@dataclass  # not frozen, which would make each of a booster's many trees three times as slow to build
class Tree:
    """One tree in its library's node order, with the root first.

    A value goes left if it is at most the threshold or, at a category split, if its code is in the set.
    """

    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    cover: np.ndarray
    value: np.ndarray  # (nodes, outputs); only leaves are read
    output: int = 0  # the first output that it adds to
    set_index: np.ndarray | None = None  # each node's row in `sets`, or -1
    sets: np.ndarray | None = None  # (sets, words) of 32 bits
    n_rows: np.ndarray | None = None
    impurity: np.ndarray | None = None
    gain: np.ndarray | None = None
    saw_missing: np.ndarray | None = None  # splits which show that the training rows had missing values


@dataclass(frozen=True)
class DistinctSplits:
    """The distinct splits that the nodes make, found when first needed."""

    nodes: np.ndarray

    @cached_property
    def found(self) -> tuple[np.ndarray, np.ndarray]:
        """One node for each distinct split, sorted by column, and each node's place among them."""
        pairs = self.nodes["key"] + 0j
        pairs.imag = self.nodes["threshold"]  # complex numbers sort far faster than records
        _, first, split_of = np.unique(pairs, return_index=True, return_inverse=True)
        return self.nodes[first], split_of


@dataclass(frozen=True)
class Ensemble:
    """Raw output = base + scale × the sum of the trees' leaves."""

    nodes: np.ndarray
    sets: np.ndarray
    roots: np.ndarray
    sizes: np.ndarray  # each tree's number of nodes
    outputs: np.ndarray  # each tree's first output
    values: np.ndarray  # (nodes, width); an inner node holds the cover-weighted mean of its leaves
    shares: np.ndarray  # each node's part of its parent's cover
    depth: int
    base: np.ndarray
    scale: np.ndarray
    columns: np.ndarray  # the model's input column behind each matrix column; unused ones are left out
    origin: np.ndarray  # each node's number in its library's tree, if asked for
    distinct_splits: DistinctSplits

    @property
    def n_outputs(self) -> int:
        return len(self.base)

    @property
    def n_trees(self) -> int:
        return len(self.roots)

    @property
    def row_cost(self) -> int:
        """Roughly the steps that one row takes through all trees."""
        return max(self.n_trees, 1) * (self.depth + 1)

    def expected(self) -> np.ndarray:
        """The cover-weighted mean of the raw output."""
        total = np.zeros(self.n_outputs)
        np.add.at(total, self.outputs[:, None] + np.arange(self.values.shape[1]), self.values[self.roots])
        return self.base + self.scale * total

    def reach(self) -> np.ndarray:
        """For each raw output, a positive number of about the size that it can have."""
        total = self.n_trees * np.abs(self.values).sum(axis=0) / max(len(self.values), 1)
        reach = np.abs(self.base) + np.abs(self.scale) * total
        return np.where(reach > 0, reach, 1.0)

    def scale_of_one(self, n_trees: int) -> np.ndarray:
        """What makes a whole prediction of one tree's leaf, in a forest of that many."""
        return np.asarray(self.scale / (1 / n_trees))  # exactly 1 for a plain mean, unlike a product

    @property
    def outputs_share_trees(self) -> bool:
        """Whether each leaf holds a value for every one of several outputs."""
        return bool(self.values.shape[1] > 1)

    def with_trees(self, trees: slice | np.ndarray) -> "Ensemble":
        roots, outputs = self.roots[trees].copy(), self.outputs[trees].copy()  # kernels take contiguous arrays
        return replace(self, roots=roots, sizes=self.sizes[trees], outputs=outputs)

    def with_outputs(self, wanted: Sequence[int]) -> "Ensemble":
        """The same model for some of its outputs only."""
        chosen = list(wanted)
        if chosen == list(range(self.n_outputs)):
            return self
        narrowed = replace(self, base=self.base[chosen], scale=self.scale[chosen])
        if self.outputs_share_trees:
            return replace(narrowed, values=np.ascontiguousarray(self.values[:, chosen]))
        position = np.full(self.n_outputs, -1)
        position[chosen] = np.arange(len(chosen))
        return replace(narrowed, outputs=position[self.outputs]).with_trees(position[self.outputs] >= 0)

    def require(self, matrix: np.ndarray) -> None:
        """Check a matrix's shape, which kernels trust."""
        if matrix.ndim != 2 or matrix.shape[1] != len(self.columns):
            raise ValueError(f"the trees read {len(self.columns)} columns, but the matrix has shape {matrix.shape}")

    def require_owners(self, owners: np.ndarray, n_owners: int) -> None:
        """Check each column's feature or group, which kernels use as an index."""
        if owners.shape != self.columns.shape or owners.max() >= n_owners:
            raise ValueError(f"the owners must give each of {len(self.columns)} columns a number below {n_owners}")


def pack(
    trees: Sequence[Tree],
    n_columns: int,
    base: np.ndarray,
    scale: np.ndarray,
    *,
    n_threads: int = 1,
    keep_origin: bool = False,
) -> Ensemble:
    """Lay the trees out for the kernels. Raises ValueError if they are not consistent."""
    if n_threads > 1:
        compile_ahead()
    width = trees[0].value.shape[1] if trees else 1
    starts = np.cumsum([0, *(len(tree.left) for tree in trees)])
    if starts[-1] >= 2**32 or not 0 < n_columns < 2 ** (32 - FLAG_BITS):
        raise ValueError("the model is too large: treeviz holds up to 2**32 nodes and 2**29 columns")
    for position, tree in enumerate(trees):
        if not _is_consistent(tree, width, len(base)):
            raise _damaged(position)
    sets, set_starts = _join_sets(trees)
    nodes, values, shares = _allocate(starts[-1], width)
    origin = np.zeros(starts[-1], np.uint32) if keep_origin else _NO_INDICES
    most_nodes = np.diff(starts).max(initial=0)

    def pack_some(positions: Iterator[int]) -> tuple[int, np.ndarray]:
        depth, used = 0, np.zeros(n_columns, np.uint32)
        stack, splits = np.empty(most_nodes + 1, PENDING), np.empty(most_nodes, np.uint32)
        for position in positions:
            tree = trees[position]
            tree_depth = pack_tree(
                np.asarray(tree.left, np.int64),
                np.asarray(tree.right, np.int64),
                np.asarray(tree.feature, np.int64),
                np.asarray(tree.threshold, np.float64),
                np.asarray(tree.missing_left, np.uint8),
                np.asarray(tree.cover, np.float64),
                np.asarray(tree.value, np.float64),
                set_starts[position],
                starts[position],
                nodes,
                values,
                shares,
                origin,
                used,
                stack,
                splits,
            )
            if tree_depth == NOT_A_TREE:
                raise _damaged(position)
            depth = max(depth, tree_depth)
        return depth, used

    n_threads = max(1, min(n_threads, starts[-1] // _NODES_PER_THREAD))
    waiting = iter(range(len(trees)))  # shared, so that a thread that starts late takes fewer
    # Threads rather than joblib, as all write into the same arrays.
    with ThreadPoolExecutor(n_threads) as pool:
        pending = [pool.submit(pack_some, waiting) for _ in range(n_threads - 1)]
        depths, used = zip(pack_some(waiting), *(future.result() for future in pending), strict=True)
    columns = _drop_unused_columns(nodes, np.any(used, axis=0))
    return Ensemble(
        nodes=nodes,
        sets=sets,
        roots=starts[:-1].astype(np.uint32),
        sizes=np.diff(starts),
        outputs=np.array([tree.output for tree in trees], np.int64),
        values=values,
        shares=shares,
        depth=max(depths),
        base=base,
        scale=scale,
        columns=columns,
        origin=origin,
        distinct_splits=DistinctSplits(nodes),
    )


def _allocate(n_nodes: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes, values and shares. One block gets huge pages sooner than three, and page faults are much of packing."""
    node_numbers = NODE.itemsize // 8
    block = np.empty(n_nodes * (node_numbers + width + 1))
    nodes, values, shares = np.split(block, [n_nodes * node_numbers, n_nodes * (node_numbers + width)])
    return nodes.view(NODE), values.reshape(n_nodes, width), shares


def _damaged(position: int) -> ValueError:
    return ValueError(f"tree {position} of the model is damaged: its nodes do not form a tree; fit or load it again")


def _is_consistent(tree: Tree, width: int, n_outputs: int) -> bool:
    """Whether its arrays fit together. `pack_tree` checks the indices in them."""
    n_nodes = len(tree.left)
    per_node = (tree.right, tree.feature, tree.threshold, tree.missing_left, tree.cover)
    if tree.set_index is not None:
        if tree.sets is None or len(tree.set_index) != n_nodes:
            return False
        if tree.set_index.max(initial=-1) >= len(tree.sets):
            return False
    return (
        n_nodes > 0
        and set(map(len, per_node)) == {n_nodes}
        and tree.value.shape == (n_nodes, width)
        and width in (1, n_outputs)
        and 0 <= tree.output <= n_outputs - width
    )


def _join_sets(trees: Sequence[Tree]) -> tuple[np.ndarray, list[np.ndarray]]:
    """All category sets in one array, and for each tree where its nodes' sets start."""
    blocks, starts, filled = [_NO_INDICES], [], 0
    for tree in trees:
        if tree.set_index is None or tree.sets is None:
            starts.append(_NO_INTS)
            continue
        n_sets, n_words = tree.sets.shape
        block = np.zeros((n_sets, 1 + max(n_words, 1)), np.uint32)
        block[:, 0] = n_words  # see `goes_right`
        block[:, 1 : 1 + n_words] = tree.sets
        index = tree.set_index.astype(np.int64)
        starts.append(np.where(index < 0, -1, filled + index * block.shape[1]))
        blocks.append(block.ravel())
        filled += block.size
    return np.concatenate(blocks), starts


def _drop_unused_columns(nodes: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Renumber the columns, so that a wide sparse table is never made dense beyond what the trees read."""
    if not used.any():
        used[0] = True  # a leaf reads column 0
    if not used.all():
        n_unused_before = np.cumsum(~used) - ~used
        nodes["key"] -= (n_unused_before << FLAG_BITS).astype(np.uint32)[nodes["key"] >> FLAG_BITS]
    return np.flatnonzero(used)
