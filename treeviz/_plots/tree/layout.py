"""Chooses which nodes of a tree fit in a rectangle, and where they go.

The levels follow one another along the tree's length, and the boxes of a level lie across its breadth.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

_FAILURES_BEFORE_GIVING_UP = 40

# How far a subtree reaches to either side of its root, on each of its levels.
Outline = list[tuple[float, float]]


class Extent(NamedTuple):
    breadth: float
    length: float


class Role(Enum):
    SPLIT = auto()
    LEAF = auto()
    CLOSED = auto()  # stands for a whole branch
    SKIP = auto()  # stands for the middle of a long path


@dataclass(frozen=True)
class NodeBox:
    """One box of the drawing, with the label on the edge that leads to it."""

    node: int
    role: Role
    resumes_at: int = -1  # for a skip: the node where the path goes on
    follows_skip: bool = False  # its parent is not shown


@dataclass(frozen=True, kw_only=True)
class Layout:
    children: dict[NodeBox, list[NodeBox]]  # of every box, level by level
    level: dict[NodeBox, int]
    centre: dict[NodeBox, float]  # across the breadth
    label_lengths: np.ndarray  # for each level
    box_lengths: np.ndarray
    extent: Extent


@dataclass(frozen=True, kw_only=True)
class Planner:
    left: np.ndarray
    depth: np.ndarray
    sizes: np.ndarray  # rows per node
    measure: Callable[[NodeBox], tuple[Extent, Extent]]  # of the label and of the box
    spacing: Extent  # the least between boxes and between levels
    room: Extent
    max_depth: float

    def plan(self, path: Sequence[int]) -> Layout:
        """Opens the path, then the branches with the most rows, until the room is used."""
        opened, skip = self._open_path(path)
        best = self.arrange(opened, skip)
        waiting = [(-self.sizes[box.node], box.node) for box in best.children if box.role is Role.CLOSED]
        heapq.heapify(waiting)
        n_failures = 0
        while waiting and n_failures < _FAILURES_BEFORE_GIVING_UP:
            _, node = heapq.heappop(waiting)
            if self.depth[node] >= self.max_depth:
                continue
            trial = self.arrange(opened | {node}, skip)
            if not self.fits(trial):
                n_failures += 1
                continue
            best, n_failures = trial, 0
            opened.add(node)
            for child in self._children(node):
                if self.left[child] >= 0:
                    heapq.heappush(waiting, (-self.sizes[child], child))
        return best

    def fits(self, layout: Layout) -> bool:
        return layout.extent.breadth <= self.room.breadth and layout.extent.length <= self.room.length

    def shows_all(self, layout: Layout) -> bool:
        """Whether it fits, and hides nothing above `max_depth`."""
        hiding = (box for box in layout.children if box.role in (Role.CLOSED, Role.SKIP))
        return self.fits(layout) and all(self.depth[box.node] >= self.max_depth for box in hiding)

    def _children(self, node: int) -> tuple[int, int]:
        return int(self.left[node]), int(self.left[node]) + 1

    def _open_path(self, path: Sequence[int]) -> tuple[set[int], NodeBox | None]:
        """As many of the path's first and last splits as fit, and the box that stands for those between."""
        splits = list(path[:-1])
        most_levels = max(self.room.length, 0) // self.spacing.length
        for n_kept in range(int(min(len(splits), most_levels, self.max_depth)), -1, -1):
            n_last = n_kept // 2
            n_first, resumed = n_kept - n_last, len(splits) - n_last
            skip = NodeBox(splits[n_first], Role.SKIP, path[resumed]) if n_kept < len(splits) else None
            opened = {*splits[:n_first], *splits[resumed:]}
            if self.fits(self.arrange(opened, skip)):
                break
        return opened, skip

    def arrange(self, opened: set[int], skip: NodeBox | None) -> Layout:
        """A tidy drawing: subtrees are pushed together until their outlines touch, and a parent sits midway."""
        children, level = self._boxes(opened, skip)
        root, n_levels = next(iter(children)), max(level.values()) + 1
        label_lengths, box_lengths = [0.0] * n_levels, [0.0] * n_levels
        outlines: dict[NodeBox, Outline] = {}
        shift: dict[NodeBox, float] = {}  # from the parent's centre
        for box in reversed(children):
            label, own = self.measure(box)
            label_lengths[level[box]] = max(label_lengths[level[box]], label.length)
            box_lengths[level[box]] = max(box_lengths[level[box]], own.length)
            below: Outline = []
            if box.role is Role.SPLIT:
                first, second = children[box]
                half_distance, below = _side_by_side(outlines.pop(first), outlines.pop(second), self.spacing.breadth)
                shift[first], shift[second] = -half_distance, half_distance
            elif box.role is Role.SKIP:
                (only,) = children[box]
                shift[only], below = 0.0, outlines.pop(only)
            half = max(label.breadth, own.breadth) / 2
            outlines[box] = [(-half, half), *below]

        low = min(start for start, _ in outlines[root])
        high = max(end for _, end in outlines[root])
        centre = {root: -low}
        for box, own_children in children.items():
            for child in own_children:
                centre[child] = centre[box] + shift[child]
        length = sum(label_lengths) + sum(box_lengths) + self.spacing.length * (n_levels - 1)
        return Layout(
            children=children,
            level=level,
            centre=centre,
            label_lengths=np.array(label_lengths),
            box_lengths=np.array(box_lengths),
            extent=Extent(high - low, length),
        )

    def _boxes(self, opened: set[int], skip: NodeBox | None) -> tuple[dict[NodeBox, list[NodeBox]], dict[NodeBox, int]]:
        """Each box's children and level."""

        def box_of(node: int) -> NodeBox:
            if skip is not None and node == skip.node:
                return skip
            role = Role.SPLIT if node in opened else Role.LEAF if self.left[node] < 0 else Role.CLOSED
            return NodeBox(node, role, follows_skip=skip is not None and node == skip.resumes_at)

        order = [box_of(0)]
        children, level = {}, {order[0]: 0}
        for box in order:  # grows as it is read
            below: Sequence[int] = ()
            if box.role is Role.SPLIT:
                below = self._children(box.node)
            elif box.role is Role.SKIP:
                below = [box.resumes_at]
            children[box] = [box_of(node) for node in below]
            level.update(dict.fromkeys(children[box], level[box] + 1))
            order += children[box]
        return children, level


def _side_by_side(first: Outline, second: Outline, spacing: float) -> tuple[float, Outline]:
    """Half the least distance between two subtrees' roots, and their joint outline about the midpoint."""
    levels = list(zip(first, second, strict=False))
    half = (max(end - start for (_, end), (start, _) in levels) + spacing) / 2
    shared = [(start - half, end + half) for (start, _), (_, end) in levels]
    longer, shift = (first, -half) if len(first) > len(second) else (second, half)
    return half, shared + [(start + shift, end + shift) for start, end in longer[len(shared) :]]
