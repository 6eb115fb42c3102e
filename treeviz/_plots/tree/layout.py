"""Chooses which nodes of a tree fit in a rectangle, and where they go."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

_FAILURES_BEFORE_GIVING_UP = 40

Size = tuple[float, float]  # across the levels, and along them


@dataclass(frozen=True)
class Slot:
    """One box of the drawing, with the label on the edge that leads to it."""

    node: int
    role: str  # "split", "leaf", "closed" or "skip"
    resumes_at: int = -1  # for a skip: the node where the path goes on
    follows_skip: bool = False  # its parent is not shown


Children = dict[Slot, list[Slot]]


@dataclass(frozen=True)
class Layout:
    root: Slot
    children: Children
    across: dict[Slot, float]  # each slot's centre
    level: dict[Slot, int]
    breadth: float
    label_depths: list[float]  # for each level
    box_depths: list[float]


@dataclass(frozen=True)
class Planner:
    left: np.ndarray
    sizes: np.ndarray  # rows per node
    measure: Callable[[Slot], tuple[Size, Size]]  # of the label and of the box
    gap: Size
    room: Size
    max_depth: float
    depth: np.ndarray

    def arrange(self, opened: set[int], skip: Slot | None) -> Layout:
        """A tidy drawing: subtrees are pushed together until their outlines touch, and a parent sits midway."""

        def slot_of(node: int) -> Slot:
            if skip is not None and node == skip.node:
                return skip
            role = "split" if node in opened else "leaf" if self.left[node] < 0 else "closed"
            return Slot(int(node), role, follows_skip=skip is not None and node == skip.resumes_at)

        order, children, level = [slot_of(0)], {}, {slot_of(0): 0}
        for slot in order:  # grows as it is read
            first = self.left[slot.node]
            below = {"split": (first, first + 1), "skip": (slot.resumes_at,)}.get(slot.role, ())
            children[slot] = [slot_of(node) for node in below]
            level.update(dict.fromkeys(children[slot], level[slot] + 1))
            order += children[slot]

        outlines: dict[Slot, list[tuple[float, float]]] = {}
        offset = {order[0]: 0.0}
        label_depths, box_depths = [0.0] * (level[order[-1]] + 1), [0.0] * (level[order[-1]] + 1)
        for slot in reversed(order):
            label, box = self.measure(slot)
            half, own = max(label[0], box[0]) / 2, level[slot]
            label_depths[own], box_depths[own] = max(label_depths[own], label[1]), max(box_depths[own], box[1])
            parts = [outlines.pop(child) for child in children[slot]]
            if len(parts) == 2:
                apart = (max(a[1] - b[0] for a, b in zip(*parts, strict=False)) + self.gap[0]) / 2
                offset[children[slot][0]], offset[children[slot][1]] = -apart, apart
                parts = [_joined(parts[0], parts[1], apart)]
            else:
                offset.update(dict.fromkeys(children[slot], 0.0))
            outlines[slot] = [(-half, half), *(parts[0] if parts else ())]

        low, high = min(a for a, _ in outlines[order[0]]), max(b for _, b in outlines[order[0]])
        across = {order[0]: -low}
        for slot in order:
            across.update({child: across[slot] + offset[child] for child in children[slot]})
        return Layout(order[0], children, across, level, high - low, label_depths, box_depths)

    def length(self, layout: Layout) -> float:
        return sum(layout.label_depths) + sum(layout.box_depths) + self.gap[1] * (len(layout.box_depths) - 1)

    def fits(self, layout: Layout) -> bool:
        return layout.breadth <= self.room[0] and self.length(layout) <= self.room[1]

    def plan(self, path: Sequence[int]) -> Layout:
        """Opens the path, then the branches with the most rows, until the room is used."""
        opened, skip = self._open_path(path)
        best = self.arrange(opened, skip)
        waiting = [(-self.sizes[slot.node], slot.node) for slot in best.children if slot.role == "closed"]
        heapq.heapify(waiting)
        failures = 0
        while waiting and failures < _FAILURES_BEFORE_GIVING_UP:
            _, node = heapq.heappop(waiting)
            if self.depth[node] >= self.max_depth:
                continue
            trial = self.arrange(opened | {node}, skip)
            if not self.fits(trial):
                failures += 1
                continue
            best, failures = trial, 0
            opened.add(node)
            for child in (int(self.left[node]), int(self.left[node]) + 1):
                if self.left[child] >= 0:
                    heapq.heappush(waiting, (-self.sizes[child], child))
        return best

    def _open_path(self, path: Sequence[int]) -> tuple[set[int], Slot | None]:
        splits = list(path[:-1])
        most = int(min(len(splits), self.room[1] // max(self.gap[1], 1), self.max_depth))
        for n_kept in range(most, -1, -1):
            n_last = n_kept // 2
            n_first, resumed = n_kept - n_last, len(splits) - n_last
            skip = Slot(splits[n_first], "skip", path[resumed]) if n_kept < len(splits) else None
            opened = {*splits[:n_first], *splits[resumed:]}
            if n_kept == 0 or self.fits(self.arrange(opened, skip)):
                break
        return opened, skip


def _joined(
    left: list[tuple[float, float]], right: list[tuple[float, float]], apart: float
) -> list[tuple[float, float]]:
    shared = [(a[0] - apart, b[1] + apart) for a, b in zip(left, right, strict=False)]
    longer, shift = (left, -apart) if len(left) > len(right) else (right, apart)
    return shared + [(low + shift, high + shift) for low, high in longer[len(shared) :]]
